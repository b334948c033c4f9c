"""A host's events as jobs: its registered command, without the shell that it puts around it."""

import json
import shlex

from measuring import Job

from support import hostkit

# The hosts that the tests' kit does not play: their file, and their tools for a shell and a read
LATER_HOSTS = {
    "opencode": (".config/opencode/hooks/fg.json", "bash", "read", "filePath"),
    "qwen": (".qwen/settings.json", "run_shell_command", "read_file", "file_path"),
}


def unwrapped(command):
    return shlex.split(command[-1].removesuffix(" || exit 2"))


class Cursor:
    def __init__(self, home):
        self.home = home

    def event(self, event, **fields):
        payload = self.home.payload(event, **fields)
        # Cursor's two events of one call share an id, and a repeated id would be a cached verdict.
        del payload["tool_use_id"]
        return Job(self.home, unwrapped(self.home.command(event)), json.dumps(payload))

    def prompt(self, text):
        return self.event("beforeSubmitPrompt", prompt=text)

    def shell(self, command):
        return self.event("beforeShellExecution", command=command, cwd=str(self.home.workspace))

    def read(self, path):
        with open(path, encoding="utf-8") as file:
            return self.event("beforeReadFile", file_path=path, content=file.read())

    def output(self, text):
        return self.event("afterShellExecution", command="make", output=text)


class Agent(hostkit.Agent):
    def send(self, event, data, env):
        return Job(self.home, unwrapped(self.command(event)), json.dumps(data), env)


class LaterAgent(Agent):
    def __init__(self, home, host):
        super().__init__(home, "claude")
        file, self.shell_tool, self.read_tool, self.path_key = LATER_HOSTS[host]
        self.file = home.path / file

    def shell(self, command):
        return self.tool(self.shell_tool, {"command": command})

    def read(self, path):
        return self.tool(self.read_tool, {self.path_key: path})

    def output(self, text):
        response = text if self.shell_tool == "bash" else {"llmContent": text}
        return self.tool(self.shell_tool, {"command": "make"}, self.after, tool_response=response)


def agent(home, host):
    if host == "cursor":
        return Cursor(home)
    if host in LATER_HOSTS:
        return LaterAgent(home, host)
    return Agent(home, host)
