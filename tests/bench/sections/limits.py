"""The slowest inputs within the limits: a payload of 32 MiB, and a shell line of 1 MiB."""

from functools import partial

import inputs
from events import Cursor
from measuring import SLOWEST_GATE, measure_growth
from shell_speed import SHAPES, line

from cursor_guardrail import MAX_COMMAND

TITLE = "At the limits"
PAYLOAD_TEXT = 28 * inputs.MB  # As JSON, it nearly fills a payload.
SHOWN = 3  # of each sort, the slowest
TRIAL = 50_000  # bytes, at which they are picked
# Each repeats the start of something that the secret rules seek. A {} counts up.
AWKWARD = [
    *["a", " ", "1", "1 ", "a.", "a@", "+1 ", "sk-", "ghp_", "-eyJ", "eyJa.eyJ", "AKIA", "7:AA"],
    *["://a:", "://a:b@", "a:b@", "curl -u a", "mysql -u ", "login ", 'auth("a", ', "\x1b[0mAKIA"],
    *["token=", "password is ", 'key="', "password=Zq81Lm{} ", "secret for a ", "PASSWORD='"],
    "kind: Secret\ndata: a: ",
    "-----END PRIVATE KEY-----",
    "-----BEGIN PRIVATE KEY-----",
    "-----BEGIN PRIVATE KEY-----\n",
    "\nQUJDREVGR0hJSktMTU5PUFFSU1RVVg",
]


def repeated(unit, size):
    if "{}" not in unit:
        return unit * (size // len(unit))
    return "".join(unit.format(number) for number in range(size // len(unit)))[:size]


def code(text):
    return "`" + repr(text)[1:-1].replace("`", "'") + "`"


def slowest(makers, size):
    """Of these makers of a job for a size, those whose small trial took longest, as cases."""
    trials = {name: make(TRIAL).with_any_verdict().run() for name, make in makers.items()}

    def job(name, factor):
        return makers[name](size // 10 * factor).with_any_verdict()

    return {name: partial(job, name) for name in sorted(trials, key=trials.get)[-SHOWN:]}


def run(bench):
    cursor = Cursor(bench.home())

    def real(kind, factor):
        return cursor.prompt(inputs.text(kind, PAYLOAD_TEXT // 10 * factor)).with_any_verdict()

    def awkward(unit, size):
        return cursor.prompt(repeated(unit, size))

    def shell(shape, size):
        return cursor.shell(line(shape, size))

    texts = {f"Prompt, 2.8 MB of {code(unit)}": partial(awkward, unit) for unit in AWKWARD}
    lines = {f"Line, 0.1 MiB of {code('…'.join(x))}": partial(shell, x) for x in SHAPES}
    cases = {
        "Prompt, 2.8 MB of source code": partial(real, "source code"),
        "Prompt, 2.8 MB of a minified bundle": partial(real, "minified bundle"),
        **slowest(texts, PAYLOAD_TEXT),
        **slowest(lines, MAX_COMMAND),
    }
    costs = measure_growth(cases, rounds=1)
    for name, (_, large) in costs.items():
        bench.hold(SLOWEST_GATE, f"{name}, ten times", large.ms)
    bench.show_growth("Input", costs)
