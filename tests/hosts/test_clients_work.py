"""A real agent throws its own work away with no interruption, and is stopped at older work."""

import pytest

from support.clients import drive, shell
from support.stakes import DAY, git, make_changes, make_clean, make_old

GUIDE = "docs/guide.md"


def edit_the_guide(home, host):
    """Claude Code edits only a file that it has read."""
    if host == "codex":
        lines = f"*** Update File: {GUIDE}\n@@\n-A guide\n+A better guide\n"
        return [("apply_patch", f"*** Begin Patch\n{lines}*** End Patch\n")]
    file = {"file_path": str(home.workspace / GUIDE)}
    change = {"old_string": "A guide", "new_string": "A better guide"}
    return [("Read", file), ("Edit", {**file, **change})]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_an_agent_discards_its_own_work_and_no_other(home, host):
    make_clean(home)
    make_changes(home, DAY)
    make_old(home.path)
    home.install("--agent", host)
    calls = [
        *edit_the_guide(home, host),
        shell(host, f"git checkout -- {GUIDE}"),
        shell(host, "mkdir scratch && echo 'A try' > scratch/try.txt"),
        shell(host, "rm -r scratch"),
        shell(host, "git branch -D squashed"),
        shell(host, "git reset --hard"),
        shell(host, "rm -r src"),
    ]
    run = drive(home, host, calls=calls)

    log = [line for line in home.log() if line["decision"] != "allow"]
    assert [(line["decision"], line["rule"]) for line in log] == [
        ("save", "work.saved"),
        ("save", "work.saved"),
        ("deny", "destructive.git-reset"),
        ("deny", "destructive.delete"),
    ], run.screen
    assert (home.workspace / GUIDE).read_text() == "A guide\n"
    assert not (home.workspace / "scratch").exists()
    assert not git(home, "branch", "--list", "squashed")
    assert (home.workspace / "src/index.ts").read_text() == "export const total = 2\n"
    assert "src/draft/idea.ts" in run.received

    for line in log[:2]:
        assert f"undo {line['trace']}" in run.received
        assert home.fg("undo", line["trace"]).returncode == 0
    assert (home.workspace / GUIDE).read_text() == "A better guide\n"
    assert (home.workspace / "scratch/try.txt").read_text() == "A try\n"
