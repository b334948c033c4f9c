"""Drive the real Claude Code, Gemini CLI, Codex and Copilot CLI with a scripted model.

`drive` runs this file again inside a network namespace that has only loopback. There it starts the model and any
services, runs the client once as an unprivileged user with an empty environment, and reports what the model was sent.
"""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from support.homes import CASES, PYTHON, ROOT, TOOLS, need, wait_for
from support.scripted_model import ScriptedModel

MODULES = TOOLS / "node" / "node_modules"
MODEL_URL = "http://127.0.0.1:18080"  # Each run has its own namespace, so fixed ports never clash.
NOBODY = 65534
# The program, its usual flags, and the flags that let it run tools without asking.
CLIENTS = {
    "claude": (
        "@anthropic-ai/claude-code-linux-x64/claude",
        "--permission-mode manual",
        "--allowedTools=Bash,Read,Write,Edit,Grep,Agent,mcp__demo",
    ),
    "gemini": ("@google/gemini-cli/bundle/gemini.js", "-m gemini-2.5-pro", "--approval-mode yolo"),
    "codex": ("@openai/codex/bin/codex.js", "exec", "-s danger-full-access"),
    "copilot": (
        "@github/copilot-linux-x64/copilot",
        "--disable-builtin-mcps --disable-client-telemetry",
        "--allow-all-tools",
    ),
}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False},
    "tools": {"useRipgrep": False},
}
CODEX_SETTINGS = """model="gpt-5.5" model_provider="s" check_for_update_on_startup=false analytics.enabled=false
    features.apps=false features.plugins=false features.daemon_auto_start=false model_providers.s.name="s"
    model_providers.s.base_url="{url}/v1" model_providers.s.env_key="MODEL_KEY"
    model_providers.s.wire_api="responses" """
VARIABLES = {
    "claude": """ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL={url} CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
        DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1""",
    "gemini": """GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL={url} GEMINI_CLI_TRUST_WORKSPACE=true
        GEMINI_CLI_NO_RELAUNCH=true""",
    "codex": "MODEL_KEY=dummy",
    "copilot": """COPILOT_PROVIDER_BASE_URL={url}/v1 COPILOT_PROVIDER_API_KEY=dummy COPILOT_MODEL=scripted
        COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false""",
}


def shell(host, command):
    """The model's call to a client's shell tool."""
    return {
        "claude": ("Bash", {"command": command}),
        "gemini": ("run_shell_command", {"command": command}),
        "codex": ("exec_command", {"cmd": command}),
        "copilot": ("bash", {"command": command, "description": "demo"}),
    }[host]


class Run:
    """What one session did. `requests` are the bodies that the model got, and `served` those for other routes."""

    def __init__(self, requests, served, stdout, stderr, code):
        self.requests, self.served, self.stdout, self.stderr, self.code = (
            requests,
            served,
            stdout,
            stderr,
            code,
        )
        self.received = json.dumps(requests, ensure_ascii=False)
        self.screen = stdout + stderr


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
    """Run one session in home.workspace. The model makes `calls`, each (tool, arguments), one a turn, and then ends.

    approve: the client runs tools without asking. trust: Codex runs hooks that the user has not reviewed.
    url: where the client looks for its model. In `namespace`:
      beside: [(command, port)], programs that run beside the client; each is awaited on its port.
      routes: {end of a path: JSON reply}, further services at MODEL_URL.
      etc: a folder whose files the client sees in /etc.
    """
    program, usual, approving = CLIENTS[host]
    node = need("node")
    command = [
        *([node] if program.endswith(".js") else []),
        need(MODULES / program),
        *usual.split(),
    ]
    command += [*(approving.split() if approve else ()), *flags]
    if host == "codex":
        command += [
            word for setting in CODEX_SETTINGS.format(url=url).split() for word in ("-c", setting)
        ]
        command += [*(["--dangerously-bypass-hook-trust"] if trust else []), prompt]
    else:
        command += ["-p", prompt]
    if host == "gemini":
        file = home.path / ".gemini" / "settings.json"
        settings = json.loads(file.read_text()) if file.exists() else {}
        home.write(".gemini/settings.json", json.dumps({**GEMINI_SETTINGS, **settings}))
    temporary = home.path.parent / "tmp"
    temporary.mkdir(exist_ok=True)
    variables = dict(pair.split("=", 1) for pair in VARIABLES[host].format(url=url).split())
    job = {
        "command": command,
        "cwd": home.workspace,
        "env": {**home.env, "TMPDIR": str(temporary), **variables, **(env or {})},
        "calls": calls,
        "own": home.path.parent,
        "needs": [ROOT, Path(PYTHON).parent.parent, Path(node).resolve().parent],
        "ip": need("ip"),
        "root": os.geteuid() == 0,
        **namespace,
    }
    unshare = [
        need("unshare"),
        *([] if job["root"] else ["-r"]),
        "-n",
        "-p",
        "-f",
        "--kill-child",
        "--mount-proc",
    ]
    search = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": os.pathsep.join([str(ROOT / "tests"), str(CASES)]),
    }
    job = json.dumps(job, default=str)
    result = subprocess.run(
        [*unshare, sys.executable, __file__], input=job, env=search, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return Run(**json.loads(result.stdout))


# ---- Inside the namespace


def open_the_way(paths):
    """Let every user reach these folders. Closed folders above them are hidden, in this mount namespace only."""
    handles = {Path(path): os.open(path, os.O_RDONLY) for path in sorted(paths)}
    for folder in sorted(
        {above for path in handles for above in path.parents if not above.stat().st_mode & 1}
    ):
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
    options.update({"user": NOBODY, "group": NOBODY, "extra_groups": []} if job["root"] else {})
    with ScriptedModel(
        job["calls"], job.get("routes", {}), port=int(MODEL_URL.rpartition(":")[2])
    ) as model:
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
