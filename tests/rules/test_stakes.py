"""A command is judged by what it would really destroy. The commands are data, and are never run."""

import pytest

from support.homes import Home, cases
from support.stakes import furnish, outcome

ROWS = cases("stakes.jsonl") + cases("stakes_siblings.jsonl")


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    return {
        state: furnish(Home(tmp_path_factory.mktemp(state) / "home"), state)
        for state in ("clean", "dirty", "own")
    }


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['state']}: {row['value']}")
def test_a_labelled_command(machines, row):
    home = machines[row["state"]]
    reply = home.shell(row["value"], cwd=str(home.workspace))
    assert outcome(reply) == row["expect"], reply
    assert "setup." not in reply.get("user_message", "")
