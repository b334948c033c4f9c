"""Play a host other than Cursor: send payloads to its command, and read the reply as it would.

The forms are written out here, apart from the product's own tables, so that a slip in those shows.
"""

import functools
import json
from types import SimpleNamespace

import pytest

from support.homes import Home, fake

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/hooks/fg.json",
    "devin": ".config/devin/config.json",
    "windsurf": ".codeium/windsurf/hooks.json",
}
CLAUDE_EVENTS = ("UserPromptSubmit", "PreToolUse", "PostToolUse")
EVENTS = {
    "gemini": ("BeforeAgent", "BeforeTool", "AfterTool"),
    "copilot": ("userPromptSubmitted", "preToolUse", "postToolUse"),
    "windsurf": ("pre_user_prompt", "pre_run_command", "post_mcp_tool_use"),
}
SHELL_TOOLS = {"gemini": "run_shell_command", "copilot": "bash", "devin": "exec"}
READ_TOOLS = {"claude": "Read", "gemini": "read_file", "copilot": "view", "devin": "read"}
MCP_PREFIXES = {"gemini": "mcp_demo_", "copilot": "demo-"}
each_host = pytest.mark.parametrize("host", FILES)


def config_of(home, host):
    return (home.path / FILES[host].removesuffix("/fg.json")).parent / "hooks" / "config.env"


@functools.cache
def with_every_host(folder):
    """One HOME for all the tests that change no setting."""
    home = Home(folder / "every-host" / "home").furnish()
    home.write("app/src/key.ts", f"export const key = '{fake('{{github_pat}}')}'\n")
    return home.install(*(f"--agent={host}" for host in FILES))


@pytest.fixture
def shared(tmp_path_factory):
    return with_every_host(tmp_path_factory.getbasetemp())


@pytest.fixture
def agent(shared, host):
    return Agent(shared, host)


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


class Agent:
    def __init__(self, home, host):
        self.home = home
        self.host = host
        self.cwd = str(home.workspace)
        self.on_prompt, self.before, self.after = EVENTS.get(host, CLAUDE_EVENTS)
        self.file = home.path / FILES[host]
        self.config = config_of(home, host)

    def set(self, **values):
        self.home.set(self.config, **values)
        return self

    def command(self, event):
        hooks = json.loads(self.file.read_text())["hooks"]
        entry = hooks.get(event, hooks[self.before])[-1]
        handler = entry["hooks"][0] if "hooks" in entry else entry
        return ["/bin/sh", "-c", handler.get("command") or handler["bash"]]

    def send(self, event, data, **options):
        """Run the hook. `json` is its reply, `notes` its progress lines, `reason` why it denied."""
        if isinstance(data, dict):
            data = json.dumps(data)
        result = self.home.run(self.command(event), data, **options)
        reply = SimpleNamespace(
            code=result.returncode, out=result.stdout, err=result.stderr, json={}, notes=[]
        )
        if self.host != "windsurf" and result.stdout:
            *reply.notes, reply.json = map(json.loads, result.stdout.splitlines())
            assert result.stdout.isascii() and (self.host == "copilot" or not reply.notes)
        reply.inner = reply.json.get("hookSpecificOutput", {})
        silence = "{}" if self.host == "gemini" else ""
        reply.neutral = reply.code == 0 and reply.out.strip() == silence and not reply.err
        reply.reason = self.reason(event, reply)
        return reply

    def reason(self, event, reply):
        if reply.code:
            return reply.err if reply.code == 2 and self.host != "copilot" else ""
        if event == self.on_prompt or self.host in ("gemini", "devin"):
            verb = "deny" if self.host == "gemini" else "block"
            return reply.json["reason"] if reply.json.get("decision") == verb else ""
        fields = reply.json if self.host == "copilot" else reply.inner
        if fields.get("permissionDecision") == "deny":
            return fields["permissionDecisionReason"]
        return ""

    def payload(self, event, **fields):
        if self.host == "windsurf":
            return {"agent_action_name": event, "trajectory_id": "chat-1", "tool_info": fields}
        if self.host == "copilot":
            return {"sessionId": "chat-1", "timestamp": 1, "cwd": self.cwd, **fields}
        place = {"cwd": self.cwd, "transcript_path": None}
        if self.host == "devin":
            place = {"prompt_id": "p-1"}
        return {"hook_event_name": event, "session_id": "chat-1", **place, **fields}

    def event(self, event, **fields):
        env = {"DEVIN_PROJECT_DIR": self.cwd} if self.host == "devin" else {}
        return self.send(event, self.payload(event, **fields), env=env)

    def prompt(self, text):
        if self.host == "windsurf":
            return self.event(self.on_prompt, user_prompt=text)
        return self.event(self.on_prompt, prompt=text)

    def tool(self, name, args, event=None, **fields):
        keys = ("toolName", "toolArgs") if self.host == "copilot" else ("tool_name", "tool_input")
        return self.event(event or self.before, **dict(zip(keys, (name, args))), **fields)

    def shell(self, command):
        if self.host == "windsurf":
            return self.event("pre_run_command", command_line=command, cwd=self.cwd)
        return self.tool(SHELL_TOOLS.get(self.host, "Bash"), {"command": command})

    def read(self, path):
        if self.host == "windsurf":
            return self.event("pre_read_code", file_path=path)
        if self.host == "codex":
            return self.shell(f"cat {path}")
        key = "path" if self.host == "copilot" else "file_path"
        return self.tool(READ_TOOLS[self.host], {key: path})

    def write(self, path, text, done=False):
        if self.host == "windsurf":
            edits = [{"old_string": "", "new_string": text}]
            return self.event(
                "post_write_code" if done else "pre_write_code", file_path=path, edits=edits
            )
        call = {
            "claude": ("Write", {"file_path": path, "content": text}),
            "codex": ("apply_patch", {"command": patch(f"*** Add File: {path}", "+" + text)}),
            "gemini": ("write_file", {"file_path": path, "content": text}),
            "copilot": ("create", {"path": path, "file_text": text}),
            "devin": ("write", {"file_path": path, "content": text}),
        }[self.host]
        return self.tool(*call, self.after if done else None)

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new}
        if self.host == "windsurf":
            return self.event("pre_write_code", file_path=path, edits=[change])
        call = {
            "claude": ("Edit", {"file_path": path, **change}),
            "codex": (
                "apply_patch",
                {"command": patch(f"*** Update File: {path}", "@@", "-" + old, "+" + new)},
            ),
            "gemini": ("replace", {"file_path": path, **change}),
            "copilot": ("edit", {"path": path, "old_str": old, "new_str": new}),
            "devin": ("edit", {"file_path": path, **change}),
        }[self.host]
        return self.tool(*call)

    def mcp(self, tool, args):
        if self.host == "windsurf":
            return self.event(
                "pre_mcp_tool_use",
                mcp_server_name="demo",
                mcp_tool_name=tool,
                mcp_tool_arguments=args,
            )
        name = MCP_PREFIXES.get(self.host, "mcp__demo__") + tool
        if self.host == "gemini":
            return self.tool(name, args, mcp_context={"server_name": "demo", "tool_name": tool})
        return self.tool(name, args)

    def output(self, text):
        """A tool has returned this text."""
        if self.host == "windsurf":
            return self.event(
                self.after, mcp_tool_name="echo", mcp_tool_arguments={}, mcp_result=text
            )
        name, result = {
            "claude": (
                "Bash",
                {"tool_response": {"stdout": text, "stderr": "", "interrupted": False}},
            ),
            "codex": ("Bash", {"tool_response": text}),
            "gemini": (
                "run_shell_command",
                {"tool_response": {"llmContent": text, "returnDisplay": text}},
            ),
            "copilot": (
                "bash",
                {"toolResult": {"resultType": "success", "textResultForLlm": text}},
            ),
            "devin": ("exec", {"tool_response": {"success": True, "output": text, "error": None}}),
        }[self.host]
        return self.tool(name, {"command": "make"}, self.after, **result)
