"""Time the registered commands in turn with their baselines: .tools/python3.X/bin/python tests/bench/hook_speed.py

It moves itself into a loopback-only network namespace, and installs the guard in a throw-away HOME.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.homes import ROOT, TOOLS, Home, need  # noqa: E402
from support.standins import FireGuard  # noqa: E402

MINIMAL_POST = """import json, sys, urllib.request as web
text = "Shell command to execute:\\n" + json.load(sys.stdin)["command"]
body = json.dumps({"messages_history": [{"role": "user", "content": text}], "execution_mode": "normal"}).encode()
print(json.load(web.urlopen(web.Request(sys.argv[1], body, {"X-Api-Key": sys.argv[2]})))["is_safe"])"""
SOURCE = (ROOT / "hooks" / "fg_cli" / "log.py").read_text()
COMMAND = "git status --short && npm test -- --coverage"


def installed(python, **settings):
    home = Home(Path(scratch.name) / f"home{len(os.listdir(scratch.name))}").furnish()
    home.env["PATH"] = f"{os.path.dirname(python)}:/usr/bin:/bin"
    assert home.run([python, ROOT / "fg", "install", "--local"]).returncode == 0
    home.set(**settings)
    return home


def raised(home, *events):
    """The processes that Cursor starts for these events, each given as (event, matcher's subject, fields)."""
    hooks = json.loads(home.hooks_json.read_text())["hooks"]
    return home, [
        (shlex.split(entry["command"]), home.payload(event, **fields))
        for event, subject, fields in events
        for entry in hooks.get(event, [])
        if re.search(entry.get("matcher", ""), subject)
    ]


def shell_gate(home):
    call = {"tool_name": "Shell", "tool_input": {"command": COMMAND}}
    return raised(
        home, ("preToolUse", "Shell", call), ("beforeShellExecution", COMMAND, {"command": COMMAND})
    )


def actions(python, service):
    local, asking = installed(python), installed(python, **service.settings, FG_CACHE_SEC=0)
    read, shell = {"file_path": "src/log.py", "content": SOURCE}, shell_gate(local)[1][0][1]
    after = ("afterShellExecution", COMMAND, {"command": COMMAND, "output": "14 passing\n" * 40})
    url = f"{service.url}{service.PREFIX}input_guardrails?conversation_id=1"
    rival = [
        need("node"),
        TOOLS / "node/node_modules/cc-safety-net/dist/bin/cc-safety-net.js",
        "hook",
        "--cursor",
    ]
    rival_event = local.payload(
        "preToolUse", tool_name="Shell", tool_input={"command": COMMAND}, cwd=str(local.workspace)
    )
    return {
        "bare start": (local, [([python, "-c", "pass"], {})]),
        "shell gate": shell_gate(local),
        "shell output audit": raised(local, after, ("postToolUse", "Shell", {})),
        "read": raised(
            local,
            ("preToolUse", "Read", {}),
            ("beforeReadFile", "Read", read),
            ("postToolUse", "Read", {}),
        ),
        "prompt": raised(
            local, ("beforeSubmitPrompt", "", {"prompt": "Why does the auth token expire early?"})
        ),
        "cached safe": shell_gate(installed(python, **service.settings, FG_CACHE_SEC=3600)),
        "cc-safety-net": (local, [(rival, rival_event)]),
        "minimal post": (local, [([python, "-c", MINIMAL_POST, url, service.key], shell)]),
        "with FireGuard": shell_gate(asking),
    }


def run(home, processes, prefix=()):
    """Seconds that the host waits, and what each process wrote to standard error."""
    inputs = [([*prefix, *command], json.dumps(payload).encode()) for command, payload in processes]
    options = {"env": home.env, "cwd": home.workspace, "capture_output": True, "check": True}
    start = time.perf_counter()
    results = [subprocess.run(command, input=data, **options) for command, data in inputs]
    seconds = time.perf_counter() - start
    assert not any(b"deny" in result.stdout for result in results)
    return seconds, [result.stderr.decode() for result in results]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--python", default="/usr/bin/python3")
parser.add_argument("--rounds", type=int, default=100)
parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
args = parser.parse_args()
if not args.inside:
    os.execvp("unshare", ["unshare", "-rn", sys.executable, *sys.argv, "--inside"])
subprocess.run([need("ip"), "link", "set", "lo", "up"], check=True)
scratch = tempfile.TemporaryDirectory()
with scratch, FireGuard() as service:
    table = actions(args.python, service)
    rounds = [
        {name: run(*action)[0] for name, action in table.items()} for _ in range(args.rounds + 1)
    ][1:]
    medians = {name: statistics.median(row[name] for row in rounds) for name in table}
    print(f"{'':20}{'ms':>7}{'ratio':>7}{'MB':>7}{'processes':>11}")
    for name, action in table.items():
        base = medians[
            "minimal post" if name in ("minimal post", "with FireGuard") else "bare start"
        ]
        peak = (
            max(int(text.split()[-1]) for text in run(*action, [need("time"), "-f", "%M"])[1])
            / 1024
        )
        traces = run(*action, [need("strace"), "-f", "-e", "trace=execve"])[1]
        started = sum(trace.count("execve(") for trace in traces)
        print(
            f"{name:20}{medians[name] * 1000:7.1f}{medians[name] / base:7.2f}{peak:7.1f}{started:11}"
        )
