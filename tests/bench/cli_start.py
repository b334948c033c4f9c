"""Compare the CPU time of the everyday commands with that of a bare Python start.

.tools/python3.X/bin/python tests/bench/cli_start.py
"""

import resource
import statistics
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "cases"), str(TESTS.parent / "hooks")]

from support.allowing import trace_of  # noqa: E402
from support.homes import PYTHON, Home  # noqa: E402

ROUNDS = 21
BARE_START = "bare start"


def used_by_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def cpu_time(home, command):
    before = used_by_children()
    result = home.run(command)
    assert result.returncode == 0, result.stderr
    return used_by_children() - before


def main(folder):
    home = Home(folder / "home").furnish().install("--python", PYTHON)
    trace = trace_of(home.shell("dropdb app_test"))
    lines = ["--version", f"allow {trace}", "allow --list", "view .env", "check ls", "check make"]
    commands = {line: ["fg-hooks", *line.split()] for line in lines}
    commands = {BARE_START: [PYTHON, "-c", "pass"], **commands}
    times = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            times[name].append(cpu_time(home, command))
    medians = {name: statistics.median(times[name]) for name in times}
    for name, median in medians.items():
        print(f"{name:16} {median:6.1f} ms {median / medians[BARE_START]:4.1f} starts")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
