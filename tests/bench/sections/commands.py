"""The commands that take little input. Those that read much are in `streams` and `records`."""

import json

import inputs
from measuring import CLI_START, Job, measure, measure_growth, show

from support.advisory_standins import Advisories
from support.allowing import trace_of

TITLE = "The command line"
OTHERS = ("", "help", "allow --list", "undo --list", "rules", "trust --list", "configure --list")


def command(home, *words, **options):
    return Job(home, ["fg-hooks", *words], **options)


def starts(bench, home):
    trace = trace_of(home.shell("dropdb app_test"))
    everyday = {
        "`--version`": command(home, "--version"),
        "`allow TRACE`": command(home, "allow", trace),
        "`check ls`": command(home, "check", "ls"),
        "`view .env`": command(home, "view", ".env", says="PORT"),
    }
    others = {f"`{line or 'fg-hooks'}`": command(home, *line.split()) for line in OTHERS}
    costs = measure({"bare": bench.bare_start(home), **everyday, **others}, rounds=11)
    bare = costs.pop("bare").ms
    for name in everyday:
        bench.hold(CLI_START, name, costs[name].ms / bare)
    costs.update(measure(setting_up(bench), rounds=1))
    rows = [[name, cost.ms, cost.ms / bare, cost.megabytes] for name, cost in costs.items()]
    show(["Command", "ms", "Bare starts", "Peak MB"], rows)


def setting_up(bench):
    home, other = bench.home(), bench.home()
    servers = json.dumps({"mcpServers": {"demo": {"command": "node", "args": ["server.js"]}}})

    def unwrap():
        home.write(".cursor/mcp.json", servers)

    def install():
        other.install("--python", bench.python)

    return {
        "`install`, once more": command(home, "install", "--local", never="Traceback"),
        "`doctor`": command(home, "doctor", never="Traceback"),
        "`mcp-wrap`": command(home, "mcp-wrap", before=unwrap),
        "`uninstall`": command(other, "uninstall", before=install),
    }


def growing(bench, home, service):
    def view(name, text):
        return command(home, "view", home.write(f"app/{name}", text))

    def check(factor):
        return command(home, "check", "--prompt", inputs.text("system log", 10_000 * factor))

    def advisories(factor):
        names = [f"package-{number}@1.0.0" for number in range(10 * factor)]
        return command(home, "advisories", "--ecosystem", "npm", "--osv-url", service.url, *names)

    cases = {
        "`view` of 0.5 MB of a lock file": lambda n: view(
            f"{n}/package-lock.json", inputs.text("lock file", n * inputs.MB // 2)
        ),
        "`view` of 0.5 MB of Markdown": lambda n: view(
            f"{n}/notes.md", inputs.text("Markdown", n * inputs.MB // 2)
        ),
        "`view` of an env file with 100 secrets": lambda n: view(
            f"../elsewhere/{n}/.env", inputs.env_file(100 * n)
        ),
        "`check` of a prompt of 10 KB": check,
        "`advisories` for 10 packages": advisories,
    }
    bench.show_growth("Command", measure_growth(cases, rounds=3))


def run(bench):
    home = bench.home()
    starts(bench, home)
    with Advisories() as service:
        growing(bench, home, service)
