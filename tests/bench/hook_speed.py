"""Time the registered commands in turn with their baselines.

    .tools/python3.X/bin/python tests/bench/hook_speed.py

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
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.homes import ROOT, TOOLS, Home, need  # noqa: E402
from support.standins import FireGuard  # noqa: E402

MINIMAL_POST = """import json, sys, urllib.request as web
text = "Shell command to execute:\\n" + json.load(sys.stdin)["command"]
history = [{"role": "user", "content": text}]
body = json.dumps({"messages_history": history, "execution_mode": "normal"}).encode()
request = web.Request(sys.argv[1], body, {"X-Api-Key": sys.argv[2]})
print(json.load(web.urlopen(request))["is_safe"])"""
RIVAL = TOOLS / "node/node_modules/cc-safety-net/dist/bin/cc-safety-net.js"
SOURCE = (ROOT / "hooks" / "fg_cli" / "log.py").read_text()
COMMAND = "git status --short && npm test -- --coverage"
SHELL_CALL = {"tool_name": "Shell", "tool_input": {"command": COMMAND}}
BARE_START = "bare start"


@dataclass
class Process:
    command: list
    payload: dict


@dataclass
class Case:
    """The processes that one action starts, and the case that its time is compared with."""

    home: Home
    processes: list
    baseline: str = BARE_START


def installed(folder, python, **settings):
    home = Home(folder).furnish()
    home.env["PATH"] = f"{os.path.dirname(python)}:/usr/bin:/bin"
    assert home.run([python, ROOT / "fg", "install", "--local"]).returncode == 0
    home.set(**settings)
    return home


def raised(home, event, subject, **fields):
    """The processes that Cursor starts for an event. Its matchers are tried on `subject`."""
    entries = json.loads(home.hooks_json.read_text())["hooks"].get(event, [])
    return [
        Process(shlex.split(entry["command"]), home.payload(event, **fields))
        for entry in entries
        if re.search(entry.get("matcher", ""), subject)
    ]


def shell_gate(home):
    return [
        *raised(home, "preToolUse", "Shell", **SHELL_CALL),
        *raised(home, "beforeShellExecution", COMMAND, command=COMMAND),
    ]


def shell_audit(home):
    output = "14 passing\n" * 40
    return [
        *raised(home, "afterShellExecution", COMMAND, command=COMMAND, output=output),
        *raised(home, "postToolUse", "Shell"),
    ]


def file_read(home):
    return [
        *raised(home, "preToolUse", "Read"),
        *raised(home, "beforeReadFile", "Read", file_path="src/log.py", content=SOURCE),
        *raised(home, "postToolUse", "Read"),
    ]


def all_cases(scratch, python, service):
    local = installed(scratch / "local", python)
    asking = installed(scratch / "asking", python, **service.settings, FG_CACHE_SEC=0)
    caching = installed(scratch / "caching", python, **service.settings, FG_CACHE_SEC=3600)
    prompt = raised(local, "beforeSubmitPrompt", "", prompt="Why does the auth token expire early?")
    rival = Process(
        [need("node"), RIVAL, "hook", "--cursor"],
        local.payload("preToolUse", **SHELL_CALL, cwd=str(local.workspace)),
    )
    url = f"{service.url}{service.PREFIX}input_guardrails?conversation_id=1"
    post = Process([python, "-c", MINIMAL_POST, url, service.key], shell_gate(local)[0].payload)
    return {
        BARE_START: Case(local, [Process([python, "-c", "pass"], {})]),
        "shell gate": Case(local, shell_gate(local)),
        "shell output audit": Case(local, shell_audit(local)),
        "read": Case(local, file_read(local)),
        "prompt": Case(local, prompt),
        "cached safe": Case(caching, shell_gate(caching)),
        "cc-safety-net": Case(local, [rival]),
        "minimal post": Case(local, [post], baseline="minimal post"),
        "with FireGuard": Case(asking, shell_gate(asking), baseline="minimal post"),
    }


def run(case, prefix=()):
    """What each process wrote to standard error."""
    errors = []
    for process in case.processes:
        result = subprocess.run(
            [*prefix, *process.command],
            input=json.dumps(process.payload).encode(),
            env=case.home.env,
            cwd=case.home.workspace,
            capture_output=True,
            check=True,
        )
        assert b"deny" not in result.stdout
        errors.append(result.stderr.decode())
    return errors


def seconds(case):
    start = time.perf_counter()
    run(case)
    return time.perf_counter() - start


def peak_megabytes(case):
    return max(int(text.split()[-1]) for text in run(case, [need("time"), "-f", "%M"])) / 1024


def processes_started(case):
    traces = run(case, [need("strace"), "-f", "-e", "trace=execve"])
    return sum(trace.count("execve(") for trace in traces)


def report(cases, rounds):
    for case in cases.values():
        run(case)  # The first run fills caches.
    times = [{name: seconds(case) for name, case in cases.items()} for _ in range(rounds)]
    medians = {name: statistics.median(row[name] for row in times) for name in cases}
    print(f"{'':20}{'ms':>7}{'ratio':>7}{'MB':>7}{'processes':>11}")
    for name, case in cases.items():
        timing = f"{medians[name] * 1000:7.1f}{medians[name] / medians[case.baseline]:7.2f}"
        print(f"{name:20}{timing}{peak_megabytes(case):7.1f}{processes_started(case):11}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="/usr/bin/python3")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.inside:
        os.execvp("unshare", ["unshare", "-rn", sys.executable, *sys.argv, "--inside"])
    subprocess.run([need("ip"), "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory() as scratch, FireGuard() as service:
        report(all_cases(Path(scratch), args.python, service), args.rounds)


if __name__ == "__main__":
    main()
