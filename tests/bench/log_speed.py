"""Time the commands that read a full audit log: four files of 5 MiB.

.tools/python3.X/bin/python tests/bench/log_speed.py
"""

import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "cases"), str(TESTS.parent / "hooks")]

from support.homes import Home  # noqa: E402
from support.logs import fill  # noqa: E402
from support.standins import Server  # noqa: E402

RUNS = 3


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(name, home, *args):
    clock, cpu = [], []
    for _ in range(RUNS):
        started, used = time.perf_counter(), cpu_of_children()
        result = home.run(["fg-hooks", *args])
        assert result.returncode == 0, result.stderr
        clock.append(time.perf_counter() - started)
        cpu.append(cpu_of_children() - used)
    medians = f"{statistics.median(cpu):5.2f} s CPU {statistics.median(clock):5.2f} s clock"
    print(f"{name:24}{medians} {len(result.stdout):9,} bytes printed")


def main():
    with tempfile.TemporaryDirectory() as folder, Server() as collector:
        collector.answer = lambda request: collector.requests.clear() or (200, {})
        home = Home(Path(folder, "home")).install("--agent", "cursor")
        print(f"{fill(home):,} lines, median of {RUNS} runs")
        measure("log", home, "log")
        measure("log --html", home, "log", "--html")
        measure("export, all of it", home, "export", "--otlp", collector.url, "--from-start")
        measure("export, nothing new", home, "export", "--otlp", collector.url)


if __name__ == "__main__":
    main()
