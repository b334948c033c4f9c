"""Time the installed hook on destructive commands, in a repository of 50,000 files.

    .tools/python3.X/bin/python tests/bench/stakes.py

The commands are only judged, never run. CPU time includes that of the hook's children.
"""

import resource
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.homes import Home  # noqa: E402
from support.stakes import git, make_old, outcome  # noqa: E402

TRACKED = [f"src/part-{number // 50}/file-{number}.ts" for number in range(50_000)]
ABSENT = "rm -rf " + " ".join(f"gone/path-{number:06}" for number in range(61_000))


def furnish(home):
    home.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.invalid\n[gc]\nauto = 0\n")
    home.write("app/.gitignore", "node_modules/\n")
    for name in TRACKED:
        home.write(f"app/{name}", "export const total = 1\n")
    for number in range(2000):
        home.write(f"app/node_modules/package-{number // 20}/file-{number}.js", "1\n")
    make_old(home.workspace)
    git(home, "init", "-q")
    git(home, "add", ".")
    git(home, "commit", "-qm", "Start")
    home.install()
    home.prompt("Hello")


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(jobs, runs=11):
    """Run the jobs in turn. Prints their medians, and returns those of CPU time in ms."""
    cpu = {title: [] for title in jobs}
    clock = {title: [] for title in jobs}
    for _ in range(runs):
        for title, job in jobs.items():
            cpu_before, started = cpu_of_children(), time.perf_counter()
            job()
            clock[title].append((time.perf_counter() - started) * 1000)
            cpu[title].append((cpu_of_children() - cpu_before) * 1000)
    medians = {title: statistics.median(times) for title, times in cpu.items()}
    for title, median in medians.items():
        print(f"{title:<36} CPU {median:7.1f} ms, clock {statistics.median(clock[title]):7.1f} ms")
    return list(medians.values())


def main(home):
    def hook(line, expected="allow"):
        def job():
            assert outcome(home.shell(line, cwd=str(home.workspace))) == expected, line[:80]

        return job

    furnish(home)
    status, gate, reset, *_ = compare(
        {
            "git status, with no hook": partial(git, home, "status"),
            "the gate: git log": hook("git log"),
            "git reset --hard, clean": hook("git reset --hard"),
            "echo x > tracked-file": hook(f"echo x > {TRACKED[0]}"),
            "rm -rf node_modules": hook("rm -rf node_modules"),
        }
    )
    for name in TRACKED[::500]:
        home.write(f"app/{name}", "export const total = 2\n" * 40)
    saving, *_ = compare(
        {
            "git reset --hard, saving 100 files": hook("git reset --hard", "save"),
            "git stash && git reset --hard": hook("git stash && git reset --hard"),
        }
    )
    compare({"rm -rf, 1 MiB of absent paths": hook(ABSENT)}, runs=3)
    print(f"The verdict takes {reset:.0f} ms, and may take {1.5 * status + gate:.0f}.")
    print(f"The snapshot adds {saving - reset:.0f} ms, and may add 50.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Home(Path(folder) / "home"))
