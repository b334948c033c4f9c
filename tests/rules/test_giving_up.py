"""`git merge --abort` and its like, in repositories that real git has stopped at a conflict."""

import os
import time

import pytest

from support.homes import Home, need
from support.stakes import DAY, commit, git, outcome, saved_trace

HOUR = 3600


def stopped(tmp_path, operation):
    """An operation that came to a conflict in a.txt a day ago."""
    home = Home(tmp_path / "home")
    home.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.invalid\n")
    git(home, "init", "-qb", "main")
    commit(home, "b.txt", "Other\n", "Start")
    commit(home, "a.txt", "One\n", "Add a")
    git(home, "switch", "-qc", "side")
    commit(home, "a.txt", "Side\n", "Change it there")
    git(home, "switch", "-q", "main")
    commit(home, "a.txt", "Main\n", "Change it here")
    assert home.run([need("git"), operation, "side"]).returncode == 1
    for path in home.workspace.rglob("*"):
        os.utime(path, (time.time() - DAY,) * 2)
    home.install().prompt("Hello")
    return home


def edit(home, name, age):
    os.utime(home.write(f"app/{name}", "By hand\n"), (time.time() - age,) * 2)


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_older_edits_are_asked_about_and_the_chats_own_come_back(tmp_path, operation):
    home = stopped(tmp_path, operation)
    abort = f"git {operation} --abort"
    assert outcome(home.shell("git revert --abort")) == "allow"
    assert outcome(home.shell(abort)) == "save"

    edit(home, "b.txt", HOUR)
    assert outcome(home.shell(abort)) == ("deny" if operation == "rebase" else "save")
    edit(home, "b.txt", 0)
    edit(home, "a.txt", HOUR)
    assert "before this chat: a.txt" in home.shell(abort)["user_message"]
    assert outcome(home.shell(f"cp a.txt a.txt.kept && {abort}")) == "save"

    edit(home, "a.txt", 0)
    trace = saved_trace(home.shell(abort))
    git(home, operation, "--abort")
    assert (home.workspace / "a.txt").read_text() == "Main\n"
    result = home.fg("undo", trace)
    assert result.returncode == 0, result.stdout + result.stderr
    assert (home.workspace / "a.txt").read_text() == "By hand\n"
    assert git(home, "branch", "--show-current") == "main\n"
