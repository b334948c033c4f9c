"""Hooks, `undo` and `allow` under SIGKILL. tests/bench/kill_storm.py runs many rounds of this."""

import random

from support.allowing import allow, trace_of
from support.homes import PYTHON, ROOT, denied
from support.storm import DROP, Storm
from workspace.test_snapshots import killed_at_step

KILLED_ALLOW = """
import sys
sys.path.insert(0, sys.argv.pop(1))
from fg_cli import grants, main
give = grants.give
def dying(*arguments):
    exec(sys.stdin.read(), {})
    return give(*arguments)
grants.give = dying
main.main()
"""


def test_fifty_hooks_lose_nothing_and_allow_nothing_twice(home):
    storm = Storm(home, random.Random(17))
    storm.snapshot_round()
    storm.allow_round()
    assert storm.counts["saving hooks"] == 50


def test_a_killed_allow_keeps_the_grant_that_was_there(guarded):
    reply = guarded.shell(DROP)
    allow(guarded, reply, "--for", "1h")
    command = [PYTHON, "-c", KILLED_ALLOW, ROOT / "hooks", "allow", trace_of(reply), "--for", "2h"]
    for step in range(1, 30):
        result = guarded.run(command, killed_at_step(step))
        assert not denied(guarded.shell(DROP))
        if result.returncode == 0:
            break
    assert step > 3 and result.returncode == 0
    assert guarded.fg("allow", "--list").stdout.count(DROP) == 1
