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


def furnished(bench, factor):
    """A slow job runs only once, so its modules are compiled beforehand."""
    home = bench.home()
    home.run([bench.python, "-m", "compileall", home.path / ".local/share/fg"], check=True)
    add_files(home, factor)
    past_chats.fill(home, SIZE * factor)
    return home


def add_files(home, factor):
    """Equal shares of each kind of text, all staged."""
    home.write("app/.gitignore", ".env*\n")
    for kind in inputs.KINDS:
        text = inputs.text(kind, SIZE * factor // len(inputs.KINDS))
        for start in range(0, len(text), FILE_SIZE):
            home.write(f"app/data/{kind}/{start}.txt", text[start : start + FILE_SIZE])
    git(home, "-c", "core.compression=1", "add", "-A")


def add_logs(homes):
    """A tenth of a full log, and a full one."""
    count = logs.fill(homes[10])
    lines = (homes[10].state / "audit.jsonl.1").read_text().splitlines(keepends=True)
    homes[1].write(homes[1].state / "audit.jsonl", "".join(lines[: count // 10]))


def command(homes, line, **options):
    return lambda factor: Job(homes[factor], ["fg-hooks", *line.split()], **options)


def run(bench):
    homes = {factor: furnished(bench, factor) for factor in FACTORS}
    finding = {"codes": (0, 1), "never": "Traceback"}
    cases = {
        "`scan`, of 4 MB in 200 files": command(homes, "scan data", **finding),
        "`scan --staged`, of the same": command(homes, "scan --staged", **finding),
        "`review`, of 4 MB of chats": command(homes, "review", **finding),
    }
    costs = measure_growth(cases, rounds=1)
    speed = {
        name: 9 * SIZE / 1000 / (large.ms - usual.ms) for name, (usual, large) in costs.items()
    }
    add_logs(homes)
    with Server() as collector:
        collector.answer = lambda request: collector.requests.clear() or (200, {})
        cases = {
            "`log`, of a tenth of a full log": command(homes, "log"),
            "`log --summary`": command(homes, "log --summary"),
            "`log --html`": command(homes, "log --html"),
            "`export`": command(homes, f"export --from-start --otlp {collector.url}"),
        }
        costs.update(measure_growth(cases, rounds=1))
    bench.show_growth("Command", costs, **{"MB/s for each core": speed})
