"""Measure the CPU time that a policy of 200 rules adds to the registered gate.

    .tools/python3.X/bin/python tests/bench/policy_speed.py [ROUNDS]

The guard is installed in a throw-away HOME. Runs with and without the policy take turns.
"""

import json
import os
import resource
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.homes import Home, denied  # noqa: E402

KINDS = (
    {"effect": "deny", "read": ["data/set@/**", "*.ext@"]},
    {"effect": "deny", "change": ["src/generated@/"]},
    {"effect": "ask", "run": ["npm run deploy@", "kubectl --context prod@*"]},
    {"effect": "deny", "run": ["git commit", "git push"], "branch": ["release@"]},
    {"effect": "warn", "tool": ["*delete@*"], "host": ["*.paste@.example"]},
)
EVENTS = {
    "command": ("beforeShellExecution", {"command": "git status --short && npm test"}),
    "command with a file": ("beforeShellExecution", {"command": "head src/index.ts"}),
    "read": ("beforeReadFile", {"file_path": "src/index.ts", "content": "total = 1"}),
    "MCP call": ("preToolUse", {"tool_name": "MCP:fetch", "tool_input": {"url": "https://a.test"}}),
    "prompt": ("beforeSubmitPrompt", {"prompt": "Add a test."}),
}


def policy_text():
    lines = []
    for number in range(200):
        rule = {**KINDS[number % len(KINDS)], "why": "The team has agreed on this."}
        lines += [f"// Rule {number}", json.dumps(rule).replace("@", str(number)) + ","]
    return "\n".join(['{"version": 1, "rules": [', *lines, "]}"])


def cpu_ms(home, event, fields):
    command = shlex.split(home.command(event)[-1])
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = home.run(command, json.dumps(home.payload(event, **fields)), cwd=home.hooks.parent)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert not denied(json.loads(result.stdout)), result.stdout
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def main():
    rounds = int(sys.argv[1]) if sys.argv[1:] else 40
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder) / "home").furnish().install()
        aside = home.write("policy.json", policy_text())
        in_place = home.workspace / ".fg-policy.json"
        os.rename(aside, in_place)
        print(f"first event after an edit: {cpu_ms(home, *EVENTS['command']):.1f} ms in all")
        for name, case in EVENTS.items():
            pairs = []
            for _ in range(rounds):
                with_policy = cpu_ms(home, *case)
                os.rename(in_place, aside)
                pairs.append((cpu_ms(home, *case), with_policy))
                os.rename(aside, in_place)
            without = statistics.median(pair[0] for pair in pairs)
            added = statistics.median(second - first for first, second in pairs)
            print(f"{name}: {without:.1f} ms without, {added:+.1f} ms with 200 rules")


if __name__ == "__main__":
    main()
