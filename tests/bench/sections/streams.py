"""`mask`, `run`, and the masking of Claude Code's shell commands."""

import time
from functools import partial

import inputs
from events import agent
from measuring import LINE_DELAY, STREAM_MEMORY, STREAM_SPEED, Job, measure, measure_growth, show

from support.homes import fake
from support.proxies import Program

TITLE = "Streams"
SIZE = 2 * inputs.MB
MANY_VALUES = 200
MASK = "[GITHUB_TOKEN_1]"


def with_a_secret(kind, factor):
    """Its mask shows that the text was searched."""
    return fake("{{github_pat}}\n") + inputs.text(kind, SIZE * factor)


def text_file(home, kind, factor):
    return home.write(f"{kind}-{factor}.txt", with_a_secret(kind, factor))


def through_run(home, kind, factor):
    return Job(home, ["fg-hooks", "run", "--", "cat", text_file(home, kind, factor)], says=MASK)


def mask_pipe(home, kind, factor):
    return Job(home, ["fg-hooks", "mask"], with_a_secret(kind, factor), says=MASK)


def mask_file(home, kind, factor):
    return Job(home, ["fg-hooks", "mask"], text_file(home, kind, factor), says=MASK)


def claudes_shell(home):
    """The words that run a line as Claude Code does, once the session has started."""
    env_file = home.write(".claude/session-env/1/hook.sh", "")
    start = agent(home, "claude").event("SessionStart")
    start.but(env={"CLAUDE_ENV_FILE": str(env_file)}).run()
    prefix = env_file.read_text()
    assert prefix
    return lambda line: ["bash", "-c", prefix + line]


def starts(bench, home, in_claude):
    jobs = {
        "A bare start": bench.bare_start(home),
        "`mask`": Job(home, ["fg-hooks", "mask"], "hello\n"),
        "`run -- echo hello`": Job(home, ["fg-hooks", "run", "--", "echo", "hello"]),
        "`echo hello` in Claude Code's masked shell": Job(home, in_claude("echo hello")),
    }
    costs = measure(jobs, rounds=9)
    bare = costs.pop("A bare start").ms
    rows = [[name, cost.ms, cost.ms / bare, cost.megabytes] for name, cost in costs.items()]
    show(["Start", "ms", "Bare starts", "Peak MB"], rows)


def speeds(bench, home, in_claude):
    crowded = bench.home()
    crowded.write("app/.env", inputs.env_file(MANY_VALUES))
    cases = {f"`run`: {kind}": partial(through_run, home, kind) for kind in inputs.KINDS}
    for kind in ("source code", "service log"):
        cases[f"`run`, {MANY_VALUES} known values: {kind}"] = partial(through_run, crowded, kind)
    cases["`mask` from a pipe: source code"] = partial(mask_pipe, home, "source code")
    cases["`mask` from a file: source code"] = partial(mask_file, home, "source code")
    cases["Claude Code's shell: source code"] = lambda factor: Job(
        home, in_claude(f"cat '{text_file(home, 'source code', factor)}'"), says=MASK
    )
    costs, speed = measure_growth(cases, rounds=3), {}
    for name, (usual, large) in costs.items():
        speed[name] = 9 * SIZE / 1000 / (large.ms - usual.ms)
        bench.hold(STREAM_SPEED, name, speed[name])
        bench.hold(STREAM_MEMORY, name, large.megabytes / usual.megabytes)
    bench.show_growth("2 MB of", costs, **{"MB/s": speed})


def delay(program, text):
    """By the clock, in ms."""
    started = time.perf_counter()
    program.send(text.encode())
    program.line()
    return (time.perf_counter() - started) * 1000


def delays(bench, home):
    rows = []
    cut_key = "\n".join(fake("{{rsa_private_key}}").split("\n")[:3])
    for name, words in (("`mask`", ["mask"]), ("`run`", ["run", "--", "cat"])):
        with Program(home, ["fg-hooks", *words]) as program:
            delay(program, "The first line waits for the start.\n")
            lines = (fake("GET /health {{github_pat}}\n", number) for number in range(200))
            usual = sorted(delay(program, line) for line in lines)
            held = delay(program, cut_key + "\nGET /health\n")
        bench.hold(LINE_DELAY, name, max(*usual, held))
        rows.append([name, usual[len(usual) // 2], usual[-1], held])
    show(["Delay in ms", "A line with a secret", "The slowest of 200", "After half a key"], rows)


def run(bench):
    home = bench.home("claude")
    in_claude = claudes_shell(home)
    starts(bench, home, in_claude)
    speeds(bench, home, in_claude)
    delays(bench, home)
