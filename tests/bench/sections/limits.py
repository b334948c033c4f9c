"""The slowest inputs within the limits: a payload of 32 MiB, and a shell line of 1 MiB."""

import json
from functools import partial

import inputs
from events import Cursor
from measuring import SLOWEST_GATE, measure_gates
from shell_speed import SHAPES, add_files, line

from cursor_guardrail import MAX_COMMAND

TITLE = "At the limits"
PAYLOAD_TEXT = 28 * inputs.MB  # As JSON, it nearly fills a payload.
SHOWN = 3  # of each sort, the slowest
TRIAL = 20_000  # bytes, at which they are picked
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
    """A text of about this size in a payload, where escapes make it longer."""
    count = size // len(json.dumps(unit.format("000000"))[1:-1])
    if "{}" not in unit:
        return unit * count
    return "".join(unit.format(f"{number:06}") for number in range(count))


def code(text):
    return "`" + repr(text)[1:-1].replace("`", "'") + "`"


def slowest(makers):
    """Of these makers of a job for a size, the names of those whose small trial takes longest."""
    trials = {name: make(TRIAL).run() for name, make in makers.items()}
    return sorted(trials, key=trials.get)[-SHOWN:]


def growing(make, size):
    return lambda factor: make(size // 10 * factor)


def run(bench):
    cursor = Cursor(bench.home())
    add_files(cursor.home)
    cursor.prompt("The first event fills the caches.").run()

    def prompt(make_text, subject, size):
        return cursor.prompt(make_text(subject, size)).with_any_verdict()

    def write(size):
        call = {"file_path": "data.txt", "content": inputs.text("source code", size)}
        return cursor.event("preToolUse", tool_name="Write", tool_input=call).with_any_verdict()

    def shell(shape, size):
        return cursor.shell(line(shape, size)).with_any_verdict()

    cases = {
        f"Prompt, 2.8 MB of {kind}": growing(partial(prompt, inputs.text, kind), PAYLOAD_TEXT)
        for kind in ("source code", "minified bundle")
    }
    cases["Write, 2.8 MB of source code"] = growing(write, PAYLOAD_TEXT)
    texts = {code(unit): partial(prompt, repeated, unit) for unit in AWKWARD}
    for name in slowest(texts):
        cases[f"Prompt, 2.8 MB of {name}"] = growing(texts[name], PAYLOAD_TEXT)
    lines = {code("…".join(filter(None, shape))): partial(shell, shape) for shape in SHAPES}
    for name in slowest(lines):
        cases[f"Line of up to 0.1 MiB: {name}"] = growing(lines[name], MAX_COMMAND)
    costs, denials = measure_gates(cases, rounds=1)
    for name, (usual, large) in costs.items():
        bench.hold(SLOWEST_GATE, name, usual.ms)
        bench.hold(SLOWEST_GATE, f"{name}, ten times", large.ms)
    bench.show_growth("Input", costs, **denials)
