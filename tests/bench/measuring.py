"""How every figure of the table is measured, judged and printed."""

import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from support.homes import Home, as_bytes, need

DENIAL = "Blocked by fg"
FAILURE = r"\(setup\.(?!deadline)"  # A verdict that came too late shows in its time.
FACTORS = (1, 10)
SLOW_MS = 1000


class Target(NamedTuple):
    text: str
    limit: float
    unit: str
    worst: Callable = max  # `min`, where more is better


GATE_START = Target("A harmless command, a read and a prompt", 1.8, "bare starts")
OUTPUT_START = Target("A clean tool output", 1.7, "bare starts")
TIME_GROWTH = Target("The time for ten times the input", 12, "times")
MEMORY_GROWTH = Target("The memory for ten times the input", 12, "times")
LONG_PROMPT = Target("A prompt of 5 MB", 900, "ms")
SLOWEST_GATE = Target("The slowest gate, a snapshot aside", 2000, "ms")
LINE_DELAY = Target("A line through `mask` and `run`", 50, "ms")
STREAM_SPEED = Target("The speed of `mask` and `run`", 40, "MB/s", worst=min)
STREAM_MEMORY = Target("Their memory for ten times the input", 1.5, "times")
CLI_START = Target("`check`, `view`, `allow` and `--version`", 4, "bare starts")


class Cost(NamedTuple):
    ms: float  # of CPU time, with that of the children
    megabytes: float  # the peak of the largest process


@dataclass
class Job:
    """A process to time, and what shows that it did its work."""

    home: Home
    command: list
    stdin: object = b""  # Text or bytes go through a pipe, and a Path is opened.
    env: dict = field(default_factory=dict)
    codes: tuple = (0,)
    says: str = ""
    never: str = DENIAL  # a pattern
    before: Callable = lambda: None  # untimed, before each run
    denied_by: str = ""  # the rule that its last run named

    def but(self, **changes):
        return replace(self, **changes)

    def with_any_verdict(self):
        """Real text may hold what looks like a secret. Only a failure of the guard is wrong."""
        return self.but(codes=(0, 2), never=FAILURE)

    def run(self, through=()):
        """The CPU time in ms."""
        self.before()
        with tempfile.TemporaryFile() as output:
            process = self.start([*through, *self.command], output)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            said = output.read(1 << 20).decode(errors="replace")
        self.denied_by = "".join(re.findall(DENIAL + r" \(([\w.-]+)", said)[:1])
        is_right = process.returncode in self.codes and self.says in said
        is_right = is_right and not re.search(self.never, said)
        assert is_right, f"{self.command} exited {process.returncode}: {said[:1000]}"
        return (usage.ru_utime + usage.ru_stime) * 1000

    def start(self, command, output):
        options = {"stdout": output, "stderr": output, "cwd": self.home.workspace}
        options.update(env={**self.home.env, **self.env}, start_new_session=True)
        if isinstance(self.stdin, Path):
            with self.stdin.open("rb") as file:
                return subprocess.Popen(command, stdin=file, **options)
        process = subprocess.Popen(command, stdin=subprocess.PIPE, **options)
        with process.stdin:
            process.stdin.write(as_bytes(self.stdin))
        return process

    def under_time(self):
        """A child's peak starts at its parent's size, so the parent is GNU time, which is small."""
        with tempfile.NamedTemporaryFile("r") as report:
            ms = self.run([need("time"), "-f", "%M", "-o", report.name])
            return Cost(ms, int(report.read().split()[-1]) / 1024)


def measure(jobs, rounds):
    """The cost of each job, by its key.

    A first run fills the caches, and a second gives the memory. The jobs then take turns, so that
    all meet the same load, and each time is a median. A slow job is run only once.
    """
    costs = {key: job.under_time() for key, job in jobs.items()}
    quick = {key: job for key, job in jobs.items() if costs[key].ms < SLOW_MS}
    peaks = {key: job.under_time().megabytes for key, job in quick.items()}
    times = [{key: job.run() for key, job in quick.items()} for _ in range(rounds)]
    for key in quick:
        costs[key] = Cost(statistics.median(row[key] for row in times), peaks[key])
    return costs


def measure_growth(cases, rounds):
    """Each case makes a job for a factor. Gives its costs at the usual size, and at ten times."""
    jobs = {(name, factor): make(factor) for name, make in cases.items() for factor in FACTORS}
    costs = measure(jobs, rounds)
    return {name: tuple(costs[name, factor] for factor in FACTORS) for name in cases}


def measure_gates(cases, rounds):
    """The same, and the rule that denied each large input, since a refusal may be quick."""
    cases = {name: cache(make) for name, make in cases.items()}
    costs = measure_growth(cases, rounds)
    return costs, {"Denied by": {name: make(10).denied_by for name, make in cases.items()}}


def figure(value):
    if isinstance(value, str):
        return value
    if abs(value) >= 20:
        return f"{value:,.0f}"
    return f"{value:.1f}"


def show(heads, rows):
    print("\n| " + " | ".join(heads) + " |\n" + "|---" * len(heads) + "|")
    for row in rows:
        print("| " + " | ".join(figure(cell).replace("|", "\\|") for cell in row) + " |")


class Bench:
    """Makes the HOMEs, and keeps each figure that a target is about."""

    def __init__(self, scratch, python):
        self.scratch = scratch
        self.python = python
        self.figures = {}

    def empty_home(self):
        home = Home(Path(tempfile.mkdtemp(dir=self.scratch), "home"))
        home.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.invalid\n[gc]\nauto=0\n")
        return home

    def home(self, hosts="cursor"):
        """A small project with credentials, and the guard installed."""
        return self.empty_home().furnish().install("--python", self.python, "--agent", hosts)

    def bare_start(self, home):
        return Job(home, [self.python, "-c", "pass"])

    def hold(self, target, case, value):
        self.figures.setdefault(target, {})[case] = value

    def hold_growth(self, case, usual, large):
        ratios = large.ms / usual.ms, large.megabytes / usual.megabytes
        self.hold(TIME_GROWTH, case, ratios[0])
        self.hold(MEMORY_GROWTH, case, ratios[1])
        return ratios

    def show_growth(self, subject, costs, **columns):
        """A row for each pair of costs. `columns` gives further figures, by case."""
        heads = [subject, "ms", "Peak MB", "Ten times: ms", "Peak MB", "Time ratio", "Memory ratio"]
        rows = []
        for name, (usual, large) in costs.items():
            further = [column.get(name, "") for column in columns.values()]
            rows.append([name, *usual, *large, *self.hold_growth(name, usual, large), *further])
        show([*heads, *columns], rows)

    def show_targets(self):
        """Says whether all are met."""
        rows, all_met = [], True
        for target, figures in self.figures.items():
            case = target.worst(figures, key=figures.get)
            missed = sum(target.worst(x, target.limit) != target.limit for x in figures.values())
            result = f"**missed** in {missed} of {len(figures)}" if missed else "met"
            rows.append([target.text, f"{target.limit} {target.unit}", figures[case], case, result])
            all_met = all_met and not missed
        show(["Target", "Limit", "Worst", "Its case", "Result"], rows)
        return all_met
