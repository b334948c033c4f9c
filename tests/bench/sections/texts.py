"""Large texts of real kinds, on each route into Claude Code's registered command."""

from functools import partial

import inputs
from events import agent
from measuring import LONG_PROMPT, SLOWEST_GATE, measure_gates

TITLE = "Large texts"
SIZE = inputs.MB // 2


def prompt(claude, text):
    return claude.prompt(text)


def read(claude, text):
    return claude.read(str(claude.home.write(f"app/data/{hash(text):x}.txt", text)))


def write(claude, text):
    return claude.write(f"{claude.cwd}/data/new.txt", text)


def output(claude, text):
    return claude.output(text)


def mcp_call(claude, text):
    return claude.mcp("store", {"lines": text.splitlines()})


ROUTES = {
    "Prompt": (prompt, inputs.KINDS),
    "Read": (read, ["lock file", "minified bundle"]),
    "Write": (write, ["notebook", "source code"]),
    "Output": (output, ["system log", "minified bundle"]),
    "MCP call, line by line": (mcp_call, ["source code"]),
}


def run(bench):
    claude = agent(bench.home("claude"), "claude")

    def job(route, kind, factor):
        return route(claude, inputs.text(kind, SIZE * factor)).with_any_verdict()

    cases = {
        f"{name}: {kind}": partial(job, route, kind)
        for name, (route, kinds) in ROUTES.items()
        for kind in kinds
    }
    costs, denials = measure_gates(cases, rounds=3)
    for name, (_, large) in costs.items():
        bench.hold(LONG_PROMPT if name.startswith("Prompt") else SLOWEST_GATE, name, large.ms)
    bench.show_growth("0.5 MB of", costs, **denials)
