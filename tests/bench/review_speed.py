"""`fg-hooks review` over a large store: its speed for each core, and its memory.

python3 tests/bench/review_speed.py [MEGABYTES]

Each host's chats have as many bytes and records as its real client wrote for a chat of 12 commands
that each printed 4,000 characters. The rest is assumed: outputs are pieces of Python's standard
library, 4 KB on average and no two alike; the model says 300 characters before every other action;
and half of the commands are new each time. The make-up is printed, since the speed follows from it.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.chat_stores import Claude, Codex, Copilot, Gemini  # noqa: E402
from support.homes import PYTHON, ROOT, Home, fake  # noqa: E402

# Workers that a fork server starts are left out of the command's own CPU time.
START = (
    "import multiprocessing, runpy, sys; multiprocessing.set_start_method('fork'); "
    "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
)
ACTIONS_IN_A_CHAT = 50


class Weight(NamedTuple):
    """What a real client writes."""

    notes: str  # a kind of record that no model sees
    opening: int  # bytes at the start of a chat
    instructions: int  # of those, what the model is sent
    records: int  # for each action
    size: int  # bytes for each action, less the copies of its output
    copies: int


WEIGHTS = {
    Claude: Weight("api-request", 150_000, 30_000, records=5, size=3700, copies=2),
    Codex: Weight("world_state", 39_000, 10_000, records=4, size=1600, copies=2),
    Gemini: Weight("info", 1000, 0, records=6, size=2400, copies=3),
    Copilot: Weight("session.info", 26_000, 22_000, records=6, size=3300, copies=1),
}
USUAL = (
    "git status",
    "git diff",
    "npm test",
    "ls -la src",
    "pytest -q 2>&1 | tail -20",
    "git add -A && git commit -m wip",
    "rm -rf build",
)
NEW = (
    "sed -n {n},{n}0p src/module_{n}.py",
    "grep -rn name_{n} src | head -30",
    "pytest tests/test_{n}.py -q",
    "git show HEAD~{n} --stat",
    "cd src && cat module_{n}.py",
)
RARE = ("cat .env", "git push --force", "git reset --hard", "rm -rf src/old")


def add_action(chat, source, chance):
    """Returns the text that the model got."""
    size = int(chance.expovariate(1 / 4000)) + 20
    start = chance.randrange(len(source) - size)
    output, number, kind = source[start : start + size], chance.randrange(10**6), chance.random()
    if chance.random() < 0.001:
        output += fake("\n{{github_pat}}\n", chance.randrange(20))
    if kind < 0.05:
        chat.prompt(f"Mend this, case {number}:\n{output[:300]}")
        return output[:300]
    if kind < 0.06:
        chat.shell(chance.choice(RARE), output)
    elif kind < 0.5 and isinstance(chat, Claude):
        path = f"{chat.project}/src/module_{number % 300}.py"
        if kind >= 0.35:
            change = {"old_string": output[:200], "new_string": output[100:400]}
            chat.call("Edit", {"file_path": path, **change}, "The file has been updated.")
            return output[:400]
        chat.call("Read", {"file_path": path}, output)
    else:
        chat.shell(chance.choice(chance.choice([USUAL, NEW])).format(n=number), output)
    return output


def add_notes(chat, records, size):
    """Real ones are mostly short fields, which are slower to parse than one long text."""
    fields = {
        f"field_{number}": f"the value {number:020}" for number in range(size // records // 46)
    }
    for _ in range(records):
        chat.add(type=WEIGHTS[type(chat)].notes, data=fields)


def add_turn(chat, source, chance):
    """One action, with all that a client writes around it. Returns the characters of new text."""
    weight, first = WEIGHTS[type(chat)], len(chat.records)
    text = add_action(chat, source, chance)
    written = sum(len(json.dumps(record)) for record in chat.records[first:])
    around = max(0, written - weight.copies * len(json.dumps(text)))
    add_notes(chat, max(1, weight.records - len(chat.records) + first), weight.size - around)
    if chance.random() < 0.5:
        return len(text)
    start = chance.randrange(len(source) - 300)
    chat.reply(source[start : start + 300])
    return len(text) + 300


def fill(home, size, seed):
    library, chance = Path(sysconfig.get_path("stdlib")), random.Random(seed)
    source = "".join(path.read_text("utf-8") for path in sorted(library.glob("*.py")))
    for number in range(300):
        home.write(f"app/src/module_{number}.py", source[number * 8000 : (number + 1) * 8000])
    made = Counter()
    while made["bytes"] < size:
        chat = chance.choice([Claude, Claude, Codex, Gemini, Copilot])(home.workspace)
        weight = WEIGHTS[type(chat)]
        chat.instruct(source[: weight.instructions])
        chat.add(type=weight.notes, text=source[: weight.opening - weight.instructions])
        made["text"] += sum(add_turn(chat, source, chance) for _ in range(ACTIONS_IN_A_CHAT))
        made.update(actions=ACTIONS_IN_A_CHAT, records=len(chat.records))
        made["bytes"] += chat.save(home).stat().st_size
    print(
        f"For each action {made['bytes'] / made['actions']:,.0f} bytes in "
        f"{made['records'] / made['actions']:.1f} records; {made['text'] / made['bytes']:.0%} "
        "of the bytes are text that a model saw for the first time",
        flush=True,
    )


def measure(home):
    started = time.monotonic()
    command = [PYTHON, "-c", START, ROOT / "fg", "review", "--json"]
    process = subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE)
    report = json.load(process.stdout)
    usage = os.wait4(process.pid, 0)[2]
    seconds, worked = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    megabytes = sum(store["bytes"] for store in report["stores"]) / 1e6
    print(
        f"{megabytes:.0f} MB, {report['replay']['actions']:,} actions, "
        f"{len(report['secrets'])} secrets: {seconds:.1f} s on {os.cpu_count()} cores, "
        f"{worked:.1f} s of CPU, {megabytes / worked:.1f} MB/s for each core, "
        f"and {usage.ru_maxrss / 1024:.0f} MiB in the largest process"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("megabytes", nargs="?", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder) / "home").furnish()
        for share in (0.1, 0.9):
            # A child's peak memory starts at its parent's, so another process writes.
            if (writer := os.fork()) == 0:
                fill(home, args.megabytes * 1e6 * share, seed=share)
                os._exit(0)
            os.waitpid(writer, 0)
            measure(home)


if __name__ == "__main__":
    main()
