"""Drive the real Claude Code, Gemini CLI, Codex and Copilot CLI with a scripted model.

`drive` runs this file again inside a network namespace that has only loopback. There it starts the
model and any services, runs the client once as an unprivileged user with an empty environment, and
reports what the model was sent.
"""

import json
import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.homes import CASES, PYTHON, ROOT, TOOLS, need, wait_for
from support.scripted_model import ScriptedModel

MODULES = TOOLS / "node" / "node_modules"
MODEL_PORT = 18080  # Each run has its own namespace, so fixed ports never clash.
MODEL_URL = f"http://127.0.0.1:{MODEL_PORT}"
NOBODY = 65534


@dataclass
class Client:
    program: str
    flags: list
    approving: list  # the flags that let it run tools without asking
    variables: dict  # with its model's address for {url}
    node: object = "node"  # runs it, if it is a script


CLIENTS = {
    "claude": Client(
        "@anthropic-ai/claude-code-linux-x64/claude",
        flags=["--permission-mode", "manual"],
        approving=["--allowedTools=Bash,Read,Write,Edit,Grep,Agent,mcp__demo"],
        variables={
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": "{url}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "SHELL": "/bin/bash",  # Otherwise it takes zsh, where that is installed.
        },
    ),
    "gemini": Client(
        "@google/gemini-cli/bundle/gemini.js",
        flags=["-m", "gemini-2.5-pro"],
        approving=["--approval-mode", "yolo"],
        variables={
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": "{url}",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        },
    ),
    "codex": Client(
        "@openai/codex/bin/codex.js",
        flags=["exec"],
        approving=["-s", "danger-full-access"],
        variables={"MODEL_KEY": "dummy"},
    ),
    "copilot": Client(
        "@github/copilot-linux-x64/copilot",
        flags=["--disable-builtin-mcps", "--disable-client-telemetry"],
        approving=["--allow-all-tools"],
        variables={
            "COPILOT_PROVIDER_BASE_URL": "{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        },
    ),
}
# These take ten seconds to start, so they have a few full sessions of their own.
SLOW_CLIENTS = {
    "opencode": Client(
        "opencode-linux-x64/bin/opencode",
        flags=["run"],
        approving=["--dangerously-skip-permissions"],
        variables={
            "MODEL_URL": "{url}/v1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",  # It installs a library for plugins at its start.
        },
    ),
    "qwen": Client(
        "@qwen-code/qwen-code/cli-entry.js",
        flags=["--auth-type", "openai"],
        approving=["--approval-mode", "yolo"],
        variables={
            "OPENAI_API_KEY": "dummy",
            "OPENAI_BASE_URL": "{url}/v1",
            "OPENAI_MODEL": "scripted",
            "QWEN_USAGE_STATISTICS_ENABLED": "false",
        },
        node=TOOLS / "conda-node" / "bin" / "node",
    ),
}
ALL_CLIENTS = {**CLIENTS, **SLOW_CLIENTS}
OPENCODE_SETTINGS = {
    "model": "s/scripted",
    "enabled_providers": ["s"],
    "provider": {
        "s": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "{env:MODEL_URL}", "apiKey": "dummy"},
            "models": {"scripted": {}, "gpt-5-scripted": {}},  # Only a GPT is offered apply_patch.
        }
    },
}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False},
    "tools": {"useRipgrep": False},
}
CODEX_SETTINGS = (
    'model="gpt-5.5"',
    'model_provider="s"',
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    "features.apps=false",
    "features.plugins=false",
    "features.daemon_auto_start=false",
    'model_providers.s.name="s"',
    'model_providers.s.base_url="{url}/v1"',
    'model_providers.s.env_key="MODEL_KEY"',
    'model_providers.s.wire_api="responses"',
)
NAMESPACES = ("-n", "-p", "-f", "--kill-child", "--mount-proc")


def shell(host, command):
    """The model's call to a client's shell tool."""
    return {
        "claude": ("Bash", {"command": command}),
        "gemini": ("run_shell_command", {"command": command}),
        "codex": ("exec_command", {"cmd": command}),
        "copilot": ("bash", {"command": command, "description": "demo"}),
        "opencode": ("bash", {"command": command}),
        "qwen": ("run_shell_command", {"command": command}),
    }[host]


@dataclass
class Run:
    """What one session did."""

    requests: list  # the bodies that the model got
    served: list  # those for other routes
    stdout: str
    stderr: str
    code: int

    @property
    def received(self):
        return json.dumps(self.requests, ensure_ascii=False)

    @property
    def results(self):
        """What Claude Code said of each call, as text."""
        turns = [turn["content"] for turn in self.requests[-1]["messages"]]
        blocks = [block for turn in turns if isinstance(turn, list) for block in turn]
        results = [block["content"] for block in blocks if block["type"] == "tool_result"]
        return [result if isinstance(result, str) else json.dumps(result) for result in results]

    @property
    def screen(self):
        return self.stdout + self.stderr


def command_line(host, prompt, flags, approve, trust, url):
    client = ALL_CLIENTS[host]
    command = [need(MODULES / client.program), *client.flags]
    if client.program.endswith(".js"):
        command.insert(0, need(client.node))
    if approve:
        command += client.approving
    command += flags
    if host == "opencode":
        return [*command, "--", prompt]
    if host != "codex":
        return [*command, "-p", prompt]
    for setting in CODEX_SETTINGS:
        command += ["-c", setting.format(url=url)]
    if trust:
        command.append("--dangerously-bypass-hook-trust")
    return [*command, prompt]


def set_up_gemini(home):
    file = home.path / ".gemini" / "settings.json"
    settings = json.loads(file.read_text()) if file.exists() else {}
    home.write(".gemini/settings.json", json.dumps({**GEMINI_SETTINGS, **settings}))


def run_apart(job):
    unshare = [need("unshare"), *NAMESPACES]
    if not job["root"]:
        unshare.append("-r")
    search = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": os.pathsep.join([str(ROOT / "tests"), str(CASES)]),
    }
    command = [*unshare, sys.executable, __file__]
    given = json.dumps(job, default=str)
    result = subprocess.run(command, input=given, env=search, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return Run(**json.loads(result.stdout))


def drive(
    home,
    host,
    prompt="hi",
    calls=(),
    *,
    approve=True,
    trust=True,
    flags=(),
    env=None,
    url=MODEL_URL,
    **namespace,
):
    """Run one session in home.workspace.

    calls: what the model calls before it ends, each (tool, arguments), one a turn.
    approve: the client runs tools without asking.
    trust: Codex runs hooks that the user has not reviewed.
    url: where the client looks for its model.
    In `namespace`:
      beside: [(command, port)], programs that run beside the client; each is awaited on its port.
      routes: {end of a path: JSON reply}, further services at MODEL_URL.
      etc: a folder whose files the client sees in /etc.
    """
    node = need("node")
    command = command_line(host, prompt, flags, approve, trust, url)
    if host == "gemini":
        set_up_gemini(home)
    temporary = home.path.parent / "tmp"
    temporary.mkdir(exist_ok=True)
    variables = {name: text.format(url=url) for name, text in ALL_CLIENTS[host].variables.items()}
    if host == "opencode":
        variables["OPENCODE_CONFIG_CONTENT"] = json.dumps(OPENCODE_SETTINGS)
    job = {
        "command": command,
        "cwd": home.workspace,
        "env": {**home.env, "TMPDIR": str(temporary), **variables, **(env or {})},
        "calls": calls,
        "own": home.path.parent,
        "needs": [ROOT, TOOLS.resolve(), Path(PYTHON).parent.parent, Path(node).resolve().parent],
        "ip": need("ip"),
        "root": os.geteuid() == 0,
        **namespace,
    }
    return run_apart(job)


# ---- Inside the namespace


def open_the_way(paths):
    """Let every user reach these folders. Closed ones above are hidden, in this namespace only."""
    handles = {Path(path): os.open(path, os.O_RDONLY) for path in sorted(paths)}
    closed = {above for path in handles for above in path.parents if not above.stat().st_mode & 1}
    for folder in sorted(closed):
        if folder.exists():
            subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", folder], check=True)
    for path, handle in handles.items():
        if not path.exists():
            path.mkdir(parents=True)
            subprocess.run(
                ["mount", "-c", "--rbind", f"/proc/{os.getpid()}/fd/{handle}", path], check=True
            )


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def session(job):
    options = {"cwd": job["cwd"], "env": job["env"], "stdin": subprocess.DEVNULL}
    if job["root"]:
        options.update(user=NOBODY, group=NOBODY, extra_groups=[])
    with ScriptedModel(job["calls"], job.get("routes", {}), MODEL_PORT) as model:
        for command, port in job.get("beside", ()):
            subprocess.Popen(command, stdout=sys.stderr, **options)  # It ends with the namespace.
            wait_for(lambda port=port: listening(port))
        client = subprocess.run(
            job["command"], capture_output=True, text=True, timeout=150, **options
        )
    return {
        "requests": model.asked,
        "served": model.served,
        "stdout": client.stdout,
        "stderr": client.stderr,
        "code": client.returncode,
    }


def main():
    job = json.load(sys.stdin)
    os.umask(0o022)
    subprocess.run([job["ip"], "link", "set", "lo", "up"], check=True)
    if "etc" in job:
        subprocess.run(
            ["mount", "-t", "overlay", "-o", f"lowerdir={job['etc']}:/etc", "overlay", "/etc"],
            check=True,
        )
    if not job["root"]:
        return session(job)
    open_the_way([job["own"], *job["needs"]])
    subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", job["own"]], check=True)
    try:
        return session(job)
    finally:
        subprocess.run(["chown", "-hR", "0:0", job["own"]])


if __name__ == "__main__":
    print(json.dumps(main()))
