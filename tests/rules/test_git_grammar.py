"""git's options mean what they mean to each subcommand. Every command here is data."""

import pytest

from fg_shell.command import Command
from fg_shell.git import Git
from support.homes import Home
from support.older_work import with_older_work
from support.shell_batch import rules


def read(line):
    return Git(Command(line.split(), {}, "/app", []))


def test_gits_own_options_end_at_the_subcommand():
    git = read("git -C a -c x=1 -C b --git-dir=g --work-tree w switch -C topic -f main -- path")
    assert git.folder == "a/b"
    assert git.settings == ["x=1"]
    assert git.git_dir == "g"
    assert git.work_tree == "w"
    assert git.subcommand == "switch"
    assert git.options.value("-C") == "topic"
    assert git.operands == ["main", "path"]
    assert git.after_dashes == ["path"]


def test_git_alone():
    git = read("git --version")
    assert git.subcommand == ""
    assert git.operands == []


BROKEN = {
    "git blame -n .env": ["credential.read"],
    "git blame -L 1,2 src/index.ts": [],
    "git log -p -S .env": [],
    "git stash -m drop": [],
    "git clean -f -e -n": ["destructive.git-clean"],
    "git rm -n .env": [],
    "git restore -S ~/.cursor/hooks.json": [],
    "git restore -S -W ~/.cursor/hooks.json": ["destructive.git-discard", "guard.change"],
    "git -C src checkout index.ts": ["destructive.git-discard"],
    "git -C src checkout main": [],
    "git -C src grep --no-index API_KEY": [],
    "git -C src -C .. grep --no-index API_KEY": ["credential.search"],
}


@pytest.fixture(scope="module")
def broken_by(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("git") / "home").furnish()
    searches = [command for command in BROKEN if " grep " in command]
    found = rules(home, searches)  # while git does not yet ignore .env
    others = [command for command in BROKEN if command not in found]
    return found | rules(with_older_work(home), others)


@pytest.mark.parametrize("command", BROKEN)
def test_the_rules_share_the_grammar(broken_by, command):
    assert broken_by[command] == BROKEN[command]
