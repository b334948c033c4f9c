"""A throw-away HOME that runs the product as a user and a host would."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

import fake_secrets

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
# Filled by .ci/run: node/ (agent clients, MCP servers), peers/ (SDKs), pwsh/
TOOLS = ROOT / ".tools"
PYTHON = os.path.realpath(sys.executable)
STATE = "Library/Application Support/fg" if sys.platform == "darwin" else ".local/state/fg"


def need(program):
    """The path of an outside program. Without it a test skips, or in CI fails."""
    folders = [os.environ["PATH"], str(TOOLS / "pwsh"), "/usr/sbin"]
    if found := shutil.which(str(program), path=os.pathsep.join(folders)):
        return found
    reason = f"needs {program}, which .ci/run installs"
    if os.environ.get("CI"):
        pytest.fail(reason)
    raise pytest.skip.Exception(reason)


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def cases(name):
    return [json.loads(line) for line in (CASES / name).read_text(encoding="utf-8").splitlines()]


def fake(template, seed=None):
    """Fill each {{name}} with a credential made at run time, the same for the same arguments."""
    return fake_secrets.expand(template, random.Random(f"{seed}{template}"))


def wait_for(condition, seconds=20):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.02)
    return result


def denied(reply):
    return reply.get("permission") == "deny" or reply.get("continue") is False


class Home:
    """An empty HOME with a workspace at ~/app. Programs get no variable but those of `env`."""

    def __init__(self, path):
        self.path = Path(path)
        self.workspace = self.path / "app"
        self.bin = self.path.parent / "bin"  # first on PATH, for stand-in programs
        self.workspace.mkdir(parents=True)
        self.bin.mkdir(exist_ok=True)
        self.hooks = self.path / ".cursor" / "hooks"
        self.hooks_json = self.path / ".cursor" / "hooks.json"
        self.config = self.hooks / "config.env"
        self.state = self.path / STATE
        search = [
            self.bin,
            self.path / ".local" / "bin",
            os.path.dirname(PYTHON),
            "/usr/bin",
            "/bin",
        ]
        self.env = {
            "HOME": str(self.path),
            "PATH": os.pathsep.join(map(str, search)),
            "LANG": "C.UTF-8",
        }

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(text))
        return path

    def program(self, name, script):
        """Put a stand-in shell script on PATH."""
        path = self.bin / name
        path.write_text("#!/bin/sh\n" + script + "\n")
        path.chmod(0o755)

    def furnish(self):
        """Lay out the workspace that cases/actions.jsonl assumes."""
        env_file = fake("PORT=3000\nDATABASE_URL={{postgres_url}}\nAPI_KEY={{stripe_key}}\n")
        self.write("app/.env", env_file)
        self.write("app/.env.local", env_file)
        self.write("app/.env.example", "PORT=3000\nDATABASE_URL=\nAPI_KEY=\n")
        for name in ("src/index.ts", "build/app.js", "node_modules/demo/index.js"):
            self.write(f"app/{name}", "export const total = 1\n")
        self.write(".ssh/id_ed25519", fake("{{openssh_private_key}}\n"))
        self.write(".ssh/id_ed25519.pub", fake("{{ssh_public_key}}\n"))
        self.write(".aws/credentials", fake("[default]\naws_secret_access_key = {{aws_secret}}\n"))
        self.run([need("git"), "init", "-q"])
        return self

    def run(self, command, stdin=b"", cwd=None, env=None, **options):
        """Run a program with no terminal. Its output comes back as text."""
        options = {"capture_output": True, "timeout": 120, "start_new_session": True, **options}
        result = subprocess.run(
            list(map(str, command)),
            input=as_bytes(stdin),
            cwd=cwd or self.workspace,
            env={**self.env, **(env or {})},
            **options,
        )
        result.stdout = result.stdout.decode()
        result.stderr = result.stderr.decode()
        return result

    def fg(self, *args, **options):
        return self.run([PYTHON, ROOT / "fg", *args], **options)

    def install(self, *args):
        result = self.fg("install", "--local", *args)
        assert result.returncode == 0, result.stdout + result.stderr
        return self

    def copy_hook(self):
        """Put the hook in place by hand, with the checks but with no installer."""
        shutil.copytree(ROOT / "hooks", self.hooks, dirs_exist_ok=True)
        self.set(FG_BACKEND="local")
        return self

    def set(self, config=None, **values):
        with open(config or self.config, "a") as file:
            file.writelines(f"{name}={value}\n" for name, value in values.items())

    def command(self, event):
        """What Cursor would run: the registered command, or the bare script if there is none."""
        if not self.hooks_json.exists():
            return [PYTHON, self.hooks / "cursor_guardrail.py"]
        hooks = json.loads(self.hooks_json.read_text())["hooks"]
        entries = hooks.get(event) or hooks["beforeShellExecution"]
        commands = [entry["command"] for entry in entries]
        ours = next(command for command in commands if "cursor_guardrail.py" in command)
        return ["/bin/sh", "-c", ours]

    def send(self, data, event="beforeShellExecution", **options):
        """Give the hook raw bytes as Cursor would, and return its reply."""
        result = self.run(self.command(event), data, cwd=self.hooks.parent, **options)
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
        assert result.stdout.isascii()
        return json.loads(result.stdout)

    def payload(self, event, **fields):
        common = {
            "conversation_id": "chat-1",
            "cursor_version": "3.30.14",
            "workspace_roots": [str(self.workspace)],
        }
        return {"hook_event_name": event, **common, "tool_use_id": str(uuid.uuid4()), **fields}

    def event(self, event, env=None, **fields):
        return self.send(json.dumps(self.payload(event, **fields)), event, env=env)

    def prompt(self, text, **fields):
        return self.event("beforeSubmitPrompt", prompt=text, **fields)

    def shell(self, command, **fields):
        return self.event("beforeShellExecution", command=command, **{"cwd": "", **fields})

    def read(self, path, content="", **fields):
        return self.event("beforeReadFile", file_path=str(path), content=content, **fields)

    def tool(self, name, args, **fields):
        return self.event("preToolUse", tool_name=name, tool_input=args, **fields)

    def log(self):
        """The audit log's lines, without the CLI's own probes."""
        path = self.state / "audit.jsonl"
        if not path.exists():
            return []
        lines = map(json.loads, path.read_text().splitlines())
        return [line for line in lines if not line["probe"]]
