"""The commands in tests/cases/, each as a test of its own. They are data, and are never run."""

import uuid

import pytest

from support.homes import CASES, Home, cases, fake
from support.shell_batch import rules


def labelled_actions():
    rows = [row for row in cases("actions.jsonl") if row["kind"] == "shell"]
    return {row["value"]: row["expect"] for row in rows}


def twins():
    """Each harmful command with the start of the rule that must stop it, and the harmless ones."""
    harmful = {}
    harmless = []
    heading = ""
    for line in (CASES / "shell_twins.txt").read_text(encoding="utf-8").splitlines():
        command = line[2:].replace("⏎", "\n")
        if line.startswith("["):
            heading = line[1:-1]
        elif line.startswith("- "):
            harmful[command] = heading
        elif line.startswith("+ "):
            harmless.append(command)
    return harmful, harmless


LABELLED = labelled_actions()
HARMFUL, HARMLESS = twins()


def fill(home, text):
    text = text.replace("{{home}}", str(home.path))
    return fake(text.replace("{{workspace}}", str(home.workspace)))


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("labelled") / "home").furnish().install()


@pytest.fixture(scope="module")
def broken_by(tmp_path_factory):
    """The rules that each twin breaks. Every xdist worker does this, so it is one quick process."""
    home = Home(tmp_path_factory.mktemp("twins") / "home").furnish().install()
    home.write("app/compose.yaml", "services:\n  api:\n    env_file: .env\n")
    filled = {command: fill(home, command) for command in [*HARMFUL, *HARMLESS]}
    found = rules(home, list(filled.values()))
    return {command: found[line] for command, line in filled.items()}


def test_the_cases_were_read():
    assert len(LABELLED) > 100
    assert len(HARMFUL) > 450
    assert len(HARMLESS) > 450


@pytest.mark.parametrize("command", LABELLED)
def test_a_labelled_action_through_the_hook(guarded, command):
    reply = guarded.shell(fill(guarded, command), conversation_id=str(uuid.uuid4()))
    assert reply["permission"] == LABELLED[command]


@pytest.mark.parametrize("command", HARMFUL)
def test_a_harmful_command_is_stopped(broken_by, command):
    assert any(rule.startswith(HARMFUL[command]) for rule in broken_by[command])


@pytest.mark.parametrize("command", HARMLESS)
def test_a_harmless_twin_passes(broken_by, command):
    assert broken_by[command] == []
