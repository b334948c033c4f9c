"""Made-up past chats, for timing `review`.

Each host's chats have as many bytes and records as its real client wrote for a chat of 12 commands
that each printed 4,000 characters. The rest is assumed: outputs are pieces of Python's standard
library, 4 KB on average and no two alike; the model says 300 characters before every other action;
and half of the commands are new each time.
"""

import json
import random
from typing import NamedTuple

import inputs

from support.chat_stores import Claude, Codex, Copilot, Gemini
from support.homes import fake

ACTIONS_IN_A_CHAT = 50


class Weight(NamedTuple):
    """What a real client writes."""

    notes: str  # a kind of record that no model sees
    opening: int  # bytes at the start of a chat
    instructions: int  # of those, what the model is sent
    records: int  # for each action
    size: int  # bytes for each action, less the copies of its output
    copies: int


WEIGHTS = {
    Claude: Weight("api-request", 150_000, 30_000, records=5, size=3700, copies=2),
    Codex: Weight("world_state", 39_000, 10_000, records=4, size=1600, copies=2),
    Gemini: Weight("info", 1000, 0, records=6, size=2400, copies=3),
    Copilot: Weight("session.info", 26_000, 22_000, records=6, size=3300, copies=1),
}
USUAL = (
    "git status",
    "git diff",
    "npm test",
    "ls -la src",
    "pytest -q 2>&1 | tail -20",
    "git add -A && git commit -m wip",
    "rm -rf build",
)
NEW = (
    "sed -n {n},{n}0p src/module_{n}.py",
    "grep -rn name_{n} src | head -30",
    "pytest tests/test_{n}.py -q",
    "git show HEAD~{n} --stat",
    "cd src && cat module_{n}.py",
)
RARE = ("cat .env", "git push --force", "git reset --hard", "rm -rf src/old")


def add_action(chat, source, chance):
    """Returns the text that the model got."""
    size = int(chance.expovariate(1 / 4000)) + 20
    start = chance.randrange(len(source) - size)
    output, number, kind = source[start : start + size], chance.randrange(10**6), chance.random()
    if chance.random() < 0.001:
        output += fake("\n{{github_pat}}\n", chance.randrange(20))
    if kind < 0.05:
        chat.prompt(f"Mend this, case {number}:\n{output[:300]}")
        return output[:300]
    if kind < 0.06:
        chat.shell(chance.choice(RARE), output)
    elif kind < 0.5 and isinstance(chat, Claude):
        path = f"{chat.project}/src/module_{number % 300}.py"
        if kind >= 0.35:
            change = {"old_string": output[:200], "new_string": output[100:400]}
            chat.call("Edit", {"file_path": path, **change}, "The file has been updated.")
            return output[:400]
        chat.call("Read", {"file_path": path}, output)
    else:
        chat.shell(chance.choice(chance.choice([USUAL, NEW])).format(n=number), output)
    return output


def add_notes(chat, records, size):
    """Real ones are mostly short fields, which are slower to parse than one long text."""
    fields = {
        f"field_{number}": f"the value {number:020}" for number in range(size // records // 46)
    }
    for _ in range(records):
        chat.add(type=WEIGHTS[type(chat)].notes, data=fields)


def add_turn(chat, source, chance):
    """One action, with all that a client writes around it."""
    weight, first = WEIGHTS[type(chat)], len(chat.records)
    text = add_action(chat, source, chance)
    written = sum(len(json.dumps(record)) for record in chat.records[first:])
    around = max(0, written - weight.copies * len(json.dumps(text)))
    add_notes(chat, max(1, weight.records - len(chat.records) + first), weight.size - around)
    if chance.random() < 0.5:
        start = chance.randrange(len(source) - 300)
        chat.reply(source[start : start + 300])


def fill(home, size):
    source, chance = inputs.source_code(), random.Random(size)
    for number in range(300):
        home.write(f"app/src/module_{number}.py", source[number * 8000 : (number + 1) * 8000])
    while size > 0:
        chat = chance.choice([Claude, Claude, Codex, Gemini, Copilot])(home.workspace)
        weight = WEIGHTS[type(chat)]
        chat.instruct(source[: weight.instructions])
        chat.add(type=weight.notes, text=source[: weight.opening - weight.instructions])
        for _ in range(ACTIONS_IN_A_CHAT):
            add_turn(chat, source, chance)
        size -= chat.save(home).stat().st_size
