"""The effects that a shell line gives every check. Every command here is data, and is never run."""

import pytest

from cursor_guardrail import Action, Settings
from fg_checks.shell import read_action
from support.homes import Home
from support.shell_batch import judge

MOVE = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** End Patch"
EFFECTS = {
    "cat a; rm b; echo x > c; echo x >> d": ["read a", "delete b", "replace c", "edit d"],
    "rm -rf build": ["delete build"],
    "mv a b": ["read a", "delete a", "replace b"],
    "cp a src/": ["read a", "replace src//a"],
    "sort < a | tee b": ["read a", "replace b"],
    "cd src && sed -i s/a/b/ *.ts": ["edit src/index.ts"],
    "grep -n x a b": ["read a", "read b"],
    "rg x": ["read ."],
    "git -C src grep x -- a": ["read src/a"],
    "python3 -c \"import shutil; shutil.rmtree('a')\"": ["delete a"],
    f"apply_patch '{MOVE}'": ["read a", "delete a", "replace b", "edit b"],
    "scp box:/etc/hosts a": ["replace a"],
    "grep -l x a": [],
    "make > /dev/null 2>&1": [],
    "echo x >&2; echo x > /dev/stderr": [],
    "echo x | cat -": [],
    "ssh box 'cat /etc/hosts > /srv/a'": [],
    "docker exec app rm -rf /srv/a": [],
    "adb push - /sdcard/a": [],
}


@pytest.fixture(scope="module")
def effects_of(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("effects") / "home").furnish()
    return {
        command: [effect.replace(f"{home.workspace}/", "") for effect in result["effects"]]
        for command, result in zip(EFFECTS, judge(home, list(EFFECTS)))
    }


@pytest.mark.parametrize("command", EFFECTS)
def test_the_effects_of_a_line(effects_of, command):
    assert effects_of[command] == EFFECTS[command]


def read(line, folder):
    return read_action(Action("shell", Settings(""), line, cwd=str(folder)))


@pytest.mark.parametrize(
    ("line", "attribute", "value"),
    [
        ("echo hello > a", "text", "hello\n"),
        ("echo $UNSET > a", "text", None),
        ("cat ./a", "word", "./a"),
        ("cat a", "printed", True),
        ("tar cf - a", "printed", False),
        ("grep x a", "searched", True),
        ("grep -r x a", "recursive", True),
        ("rm -r a", "recursive", True),
        ("rm a", "recursive", False),
    ],
)
def test_what_an_effect_tells(tmp_path, line, attribute, value):
    (effect,) = read(line, tmp_path).effects
    assert getattr(effect, attribute) == value


def test_a_line_holds_each_command_in_order_with_its_effects(tmp_path):
    action = read("git stash && rm -r a b; ssh box rm /srv/c", tmp_path)
    (line,) = action.lines
    steps = [step for step in line.steps if step.command.name != "|"]
    assert [step.command.name for step in steps] == ["git", "rm", "ssh", "rm"]
    assert [[effect.word for effect in step.effects] for step in steps] == [
        [],
        ["a", "b"],
        [],
        ["/srv/c"],
    ]
    assert [step.command for step in line.steps] == list(line.commands)
    assert action.effects == steps[1].effects
