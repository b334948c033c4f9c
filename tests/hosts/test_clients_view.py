"""A real agent works with .env and never sees its secrets."""

import secrets

import pytest

from support.clients import drive, shell
from support.stakes import git

VALUE = "Zq7" + secrets.token_hex(6)


def edit_by_the_mask(home, host):
    if host == "codex":
        lines = "*** Update File: config.py\n@@\n-key = '[WIDGET_1]'\n+key = None\n"
        return [("apply_patch", f"*** Begin Patch\n{lines}*** End Patch\n")]
    file = {"file_path": str(home.workspace / "config.py")}
    change = {"old_string": "key = '[WIDGET_1]'", "new_string": "key = None"}
    return [("Read", file), ("Edit", {**file, **change})]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_an_agent_learns_the_port_and_changes_it(home, host):
    git(home, "init", "-q")
    env_file = home.write("app/.env", f"PORT=3917\nWIDGET={VALUE}\n")
    home.write("app/config.py", f"key = '{VALUE}'\n")
    home.install("--agent", host)
    calls = [
        shell(host, "cat .env"),
        shell(host, "sed -i 's/^PORT=.*/PORT=4000/' .env"),
        shell(host, "echo 'WIDGET=[WIDGET_1]' >> .env"),
        shell(host, "~/.local/bin/fg-hooks view .env | sed 's/^/now /'"),
        *edit_by_the_mask(home, host),
    ]
    run = drive(home, host, calls=calls)

    assert "PORT=3917" in run.received and "now PORT=4000" in run.received, run.screen
    assert VALUE not in run.received
    assert env_file.read_text() == f"PORT=4000\nWIDGET={VALUE}\n"
    # Claude Code turns such an edit down before any hook runs, so it is told along with the mask.
    told = {"claude": "An edit that quotes a mask cannot match", "codex": "This edit cannot match"}
    assert told[host] in run.received
