"""The commands that read much: files, past chats and the audit log."""

import inputs
import past_chats
from measuring import FACTORS, Job, measure_growth

from support import logs
from support.stakes import git
from support.standins import Server

TITLE = "Files, chats and the log"
SIZE = 4 * inputs.MB
FILE_SIZE = 20_000


def with_files(bench, factor):
    """Equal shares of each kind of text, all staged."""
    home = bench.home()
    home.write("app/.gitignore", ".env*\n")
    for kind in inputs.KINDS:
        text = inputs.text(kind, SIZE * factor // len(inputs.KINDS))
        for start in range(0, len(text), FILE_SIZE):
            home.write(f"app/{kind}/{start}.txt", text[start : start + FILE_SIZE])
    git(home, "-c", "core.compression=1", "add", "-A")
    return home


def with_chats(bench, factor):
    home = bench.home()
    past_chats.fill(home, SIZE * factor)
    return home


def with_logs(bench):
    """A tenth of a full log, and a full one."""
    homes = {factor: bench.home() for factor in FACTORS}
    count = logs.fill(homes[10])
    lines = (homes[10].state / "audit.jsonl.1").read_text().splitlines(keepends=True)
    homes[1].write(homes[1].state / "audit.jsonl", "".join(lines[: count // 10]))
    return homes


def command(homes, line, **options):
    return lambda factor: Job(homes[factor], ["fg-hooks", *line.split()], **options)


def run(bench):
    files = {factor: with_files(bench, factor) for factor in FACTORS}
    chats = {factor: with_chats(bench, factor) for factor in FACTORS}
    finding = {"codes": (0, 1), "never": "Traceback"}
    cases = {
        "`scan`, of 4 MB in 200 files": command(files, "scan", **finding),
        "`scan --staged`, of the same": command(files, "scan --staged", **finding),
        "`review`, of 4 MB of chats": command(chats, "review", **finding),
    }
    costs = measure_growth(cases, rounds=1)
    speed = {
        name: 9 * SIZE / 1000 / (large.ms - usual.ms) for name, (usual, large) in costs.items()
    }
    logged = with_logs(bench)
    with Server() as collector:
        collector.answer = lambda request: collector.requests.clear() or (200, {})
        cases = {
            "`log`, of a tenth of a full log": command(logged, "log"),
            "`log --summary`": command(logged, "log --summary"),
            "`log --html`": command(logged, "log --html"),
            "`export`": command(logged, f"export --from-start --otlp {collector.url}"),
        }
        costs.update(measure_growth(cases, rounds=1))
    bench.show_growth("Command", costs, **{"MB/s for each core": speed})
