"""Time a save, imports included, in a process that has loaded the hook, and then its undo.

.tools/python3.X/bin/python tests/bench/snapshots.py
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.homes import PYTHON, ROOT, Home  # noqa: E402
from workspace.test_snapshots import Work  # noqa: E402

TIMED = """
import json, sys, time
sys.path.insert(0, sys.argv[1])
import cursor_guardrail
job = json.load(sys.stdin)
started, cpu = time.perf_counter(), time.process_time()
from fg_workspace.snapshots import GitKeep, Keep, discard, save
save("timed", ".", Keep(job["files"], [GitKeep(**one) for one in job["git"]]), "")
print(time.perf_counter() - started, time.process_time() - cpu)
if job["discard"]:
    discard("timed")
"""


def save_once(work, files, git=(), discard=True):
    """The seconds on the clock, and those of Python's own CPU time."""
    job = json.dumps({"files": list(map(str, files)), "git": git, "discard": discard})
    result = work.home.run([PYTHON, "-S", "-c", TIMED, ROOT / "hooks"], job)
    assert result.returncode == 0, result.stderr
    return [float(number) for number in result.stdout.split()]


def report(title, work, files, git=(), runs=15):
    clock, cpu = zip(*(save_once(work, files, git) for _ in range(runs)))
    print(
        f"{title:<52} median {statistics.median(clock) * 1000:6.1f} ms, "
        f"best {min(clock) * 1000:6.1f}, Python's CPU {statistics.median(cpu) * 1000:6.1f}"
    )


def small_files(work, folder, count):
    return [work.write(f"{folder}/{n % 10}/{n}.txt", f"line {n}\n" * 250) for n in range(count)]


def main(work):
    hundred = small_files(work, "hundred", 100)
    report("100 files of 2 KiB", work, hundred)
    report("5,000 files of 2 KiB", work, small_files(work, "many", 5000), runs=5)
    report("1 file of 190 MiB", work, [work.write("big", os.urandom(190 << 20))], runs=3)

    work.git("branch", "stays")
    work.git("commit", "-q", "--allow-empty", "-m", "lost")
    work.git("add", "hundred")
    staged = [str(path.relative_to(work.top)) for path in hundred]
    refs = {"refs/heads/main": work.git("rev-parse", "HEAD")}
    git = [{"top": str(work.top), "staged": staged, "refs": refs}]
    report("100 files, all staged, and a commit", work, hundred, git)

    save_once(work, hundred, git, discard=False)
    work.git("reset", "-q", "--hard", "HEAD~1")
    started = time.perf_counter()
    work.undo()
    milliseconds = (time.perf_counter() - started) * 1000
    print(f"{'its undo, as a whole command':<52} once   {milliseconds:6.1f} ms")

    for number in range(3000):
        work.pretend(f"t{number}", days_old=1, size=1000)
    report("100 files, into a store of 3,000 snapshots", work, hundred)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Work(Home(Path(scratch) / "home")))
