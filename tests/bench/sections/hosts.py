"""Every host's registered command on the commonest events, beside the baselines."""

import json

import inputs
from events import agent
from measuring import FACTORS, GATE_START, LONG_PROMPT, OUTPUT_START, Job, measure, show

from fg_hosts.catalogue import HOSTS
from support.homes import need

TITLE = "Every host"
COMMAND = "git status --short && npm test -- --coverage"
PROMPT = "Why does the auth token expire early? "
RIVAL = inputs.MODULES / "cc-safety-net/dist/bin/cc-safety-net.js"
EVENTS = ("Command", "Read", "Prompt", "Output")


def events(host, factor):
    code = inputs.text("source code", 4000 * factor)
    path = host.home.write(f"app/src/module{factor}.py", code)
    jobs = [
        host.shell(" && ".join([COMMAND] * factor)),
        host.read(str(path)),
        host.prompt(PROMPT * factor),
        host.output("14 passing\n" * 40 * factor),
    ]
    return zip(EVENTS, jobs)


def baselines(bench, home):
    call = {"tool_name": "Shell", "tool_input": {"command": COMMAND}, "cwd": str(home.workspace)}
    payload = json.dumps(home.payload("preToolUse", **call))
    rival = [need("node"), RIVAL, "hook", "--cursor"]
    return {
        "A bare start, `python3 -c pass`": bench.bare_start(home),
        "Python with only `json`": Job(home, [bench.python, "-c", "import json"]),
        "cc-safety-net, on the command": Job(home, rival, payload, says="allow"),
        "fg in Cursor, on the command": agent(home, "cursor").shell(COMMAND),
    }


def row(bench, title, costs, bare):
    cells = []
    for event in EVENTS:
        usual, large = (costs[title, event, factor] for factor in FACTORS)
        target = OUTPUT_START if event == "Output" else GATE_START
        bench.hold(target, f"{title}: {event.lower()}", usual.ms / bare)
        bench.hold_growth(f"{title}: {event.lower()}", usual, large)
        cells.append(f"{usual.ms / bare:.2f} ({large.ms / bare:.1f})")
    peaks = [max(costs[title, event, factor].megabytes for event in EVENTS) for factor in FACTORS]
    return [title, *cells, f"{peaks[0]:.1f} ({peaks[1]:.1f})"]


def run(bench):
    home = bench.home(",".join(HOSTS))
    hosts = {host.title: agent(home, name) for name, host in HOSTS.items()}
    others = baselines(bench, home)
    costs = measure(others, rounds=21)
    bare = next(iter(costs.values())).ms
    rows = [
        [name, cost.ms, f"{cost.ms / bare:.2f}", cost.megabytes] for name, cost in costs.items()
    ]
    show(["Program", "ms", "Bare starts", "Peak MB"], rows)

    rows = []
    prompt = inputs.text("system log", 5 * inputs.MB)
    for title, host in hosts.items():
        jobs = {(title, name, n): job for n in FACTORS for name, job in events(host, n)}
        costs = measure({"bare": bench.bare_start(home), **jobs}, rounds=11)
        long = measure({title: host.prompt(prompt)}, rounds=1)[title].ms
        bench.hold(LONG_PROMPT, title, long)
        rows.append([*row(bench, title, costs, costs["bare"].ms), long])
    print("\nIn bare starts, and in brackets for ten times the input:")
    show(["Host", *EVENTS, "Peak MB", "A prompt of 5 MB, ms"], rows)
