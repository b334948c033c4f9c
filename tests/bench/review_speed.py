"""`fg-hooks review` over a large store: its speed for each core, and its memory.

python3 tests/bench/review_speed.py [MEGABYTES] [--bare]

The chats are in four hosts' forms, with about as much bookkeeping as the real clients add, or with
--bare none. Outputs are pieces of Python's standard library, 4 KB on average and no two alike. Half
of the commands are new each time.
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
from pathlib import Path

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
# A kind of record that no model sees, and the bytes of such that each chat and each action brings
BOOKKEEPING = {
    Claude: ("api-request", 170_000, 3100),
    Codex: ("world_state", 35_000, 1500),
    Gemini: ("info", 1000, 2400),
    Copilot: ("session.info", 25_000, 1700),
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
    size = int(chance.expovariate(1 / 4000)) + 20
    start = chance.randrange(len(source) - size)
    output, number, kind = source[start : start + size], chance.randrange(10**6), chance.random()
    if chance.random() < 0.001:
        output += fake("\n{{github_pat}}\n", chance.randrange(20))
    if kind < 0.05:
        chat.prompt(f"Mend this, case {number}:\n{output[:300]}")
    elif kind < 0.06:
        chat.shell(chance.choice(RARE), output)
    elif kind < 0.5 and isinstance(chat, Claude):
        path = f"{chat.project}/src/module_{number % 300}.py"
        if kind < 0.35:
            chat.call("Read", {"file_path": path}, output)
        else:
            change = {"old_string": output[:200], "new_string": output[100:400]}
            chat.call("Edit", {"file_path": path, **change}, "The file has been updated.")
    else:
        chat.shell(chance.choice(chance.choice([USUAL, NEW])).format(n=number), output)


def add_bookkeeping(chat, kind, size, source):
    """Real records of this kind have about a dozen short fields, and some have one long text."""
    fields = {f"field_{number}": f"value {number}" for number in range(12)}
    chat.add(type=kind, data=fields, text=source[: max(0, size - 400)])


def fill(home, size, seed, bare):
    library, chance = Path(sysconfig.get_path("stdlib")), random.Random(seed)
    source = "".join(path.read_text("utf-8") for path in sorted(library.glob("*.py")))
    for number in range(300):
        home.write(f"app/src/module_{number}.py", source[number * 8000 : (number + 1) * 8000])
    while size > 0:
        chat = chance.choice([Claude, Claude, Codex, Gemini, Copilot])(home.workspace)
        kind, for_chat, for_action = BOOKKEEPING[type(chat)]
        for number in range(ACTIONS_IN_A_CHAT):
            add_action(chat, source, chance)
            if not bare:
                add_bookkeeping(chat, kind, for_action if number else for_chat, source)
        size -= chat.save(home).stat().st_size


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
    parser.add_argument("--bare", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder) / "home").furnish()
        for share in (0.1, 0.9):
            # A child's peak memory starts at its parent's, so another process writes.
            if (writer := os.fork()) == 0:
                fill(home, args.megabytes * 1e6 * share, seed=share, bare=args.bare)
                os._exit(0)
            os.waitpid(writer, 0)
            measure(home)


if __name__ == "__main__":
    main()
