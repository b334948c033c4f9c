"""Seeded damage to what is stored, and a way to run many commands on it in one process."""

import copy
import json

from support.homes import PYTHON, ROOT

ODD_VALUES = [
    None,
    0,
    -1,
    1.5,
    10**30,
    float("inf"),
    True,
    "",
    "\0",
    "\ud800",
    "../x",
    "-x",
    "a\nb",
]
ODD_VALUES += [[], [[]], [1], {}, {"a": 1}]
COMMANDS = """
import json, sys
sys.path.insert(0, sys.argv[1])
from fg_cli import main
for arguments in json.load(sys.stdin):
    main.run(main.parse(arguments))
"""


def slots(value):
    """Each list or object in a value, with each of its keys."""
    for key in list(value if isinstance(value, dict) else range(len(value))):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from slots(value[key])


def misshapen(value, dice, odd_values=ODD_VALUES):
    """A copy in which one part is gone, has another name, or is something else."""
    value = copy.deepcopy(value)
    parent, key = dice.choice(list(slots(value)))
    odd, chance = copy.deepcopy(dice.choice(odd_values)), dice.random()
    if chance < 0.1:
        del parent[key]
    elif chance < 0.2 and isinstance(parent, dict):
        parent[str(odd)] = parent.pop(key)
    else:
        parent[key] = odd
    return value


def garbled(data, dice):
    """Bytes that are cut short, or of which one is wrong."""
    at = dice.randrange(len(data))
    wrong = bytes([data[at] ^ dice.randrange(1, 256)])
    return data[:at] + dice.choice([b"", wrong + data[at + 1 :]])


def run_all(home, commands):
    """What these fg commands print. None may crash."""
    result = home.run([PYTHON, "-c", COMMANDS, ROOT / "hooks"], json.dumps(commands))
    assert result.returncode == 0, result.stderr[-2000:]
    return result.stdout + result.stderr
