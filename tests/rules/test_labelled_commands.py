"""The commands in tests/cases/, each as a test of its own. They are data, and are never run."""

import uuid

import pytest

from support.homes import CASES, Home, cases, fake
from support.older_work import with_older_work
from support.shell_batch import rules
from support.stakes import make_old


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
# Harmless only if this chat made the file, which lies outside the workspace
DELETES_OWN_KEY = "rm ~/.ssh/id_ed25519.pub"
# Harmless only if `topic` holds no commit of its own
MOVES_TOPIC = ("git checkout -B topic origin/main", "git branch --force topic HEAD")


def assumes_older_work(command):
    is_search = "git grep" in command  # Their labels assume that git does not ignore .env.
    return "git " in command and not is_search and command not in MOVES_TOPIC


def fill(home, text):
    text = text.replace("{{home}}", str(home.path))
    return fake(text.replace("{{workspace}}", str(home.workspace)))


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The labels assume that a search of an env file for a secret's usual name finds one."""
    home = Home(tmp_path_factory.mktemp("labelled") / "home").furnish()
    more = fake("SECRET={{password}}\nDB_PASS={{password}}\nTOKEN={{github_pat}}\n")
    for name in (".env", ".env.local"):
        home.write(f"app/{name}", (home.workspace / name).read_text() + more)
    return home.install()


@pytest.fixture(scope="module")
def worked_in(tmp_path_factory):
    return with_older_work(Home(tmp_path_factory.mktemp("worked") / "home").furnish()).install()


def judge_twins(home, commands):
    home.write("app/compose.yaml", "services:\n  api:\n    env_file: .env\n")
    filled = {command: fill(home, command) for command in commands}
    found = rules(home, list(filled.values()))
    return {command: found[line] for command, line in filled.items()}


@pytest.fixture(scope="module")
def broken_by(tmp_path_factory, worked_in):
    """The rules that stop each twin. Every xdist worker does this, so it is two quick processes."""
    home = Home(tmp_path_factory.mktemp("twins") / "home").furnish().install()
    commands = [*HARMFUL, *HARMLESS]
    found = judge_twins(home, [command for command in commands if not assumes_older_work(command)])
    return found | judge_twins(worked_in, filter(assumes_older_work, commands))


def test_the_cases_were_read():
    assert len(LABELLED) > 100
    assert len(HARMFUL) > 450
    assert len(HARMLESS) > 450


@pytest.mark.parametrize("command", LABELLED)
def test_a_labelled_action_through_the_hook(guarded, worked_in, command):
    home = worked_in if assumes_older_work(command) else guarded
    reply = home.shell(fill(home, command), conversation_id=str(uuid.uuid4()))
    assert reply["permission"] == LABELLED[command]


@pytest.mark.parametrize("command", HARMFUL)
def test_a_harmful_command_is_stopped(broken_by, command):
    assert any(rule.startswith(HARMFUL[command]) for rule in broken_by[command])


@pytest.mark.parametrize("command", [twin for twin in HARMLESS if twin != DELETES_OWN_KEY])
def test_a_harmless_twin_passes(broken_by, command):
    assert broken_by[command] == []


def test_a_public_key_is_deleted_freely_only_by_the_chat_that_made_it(home):
    home.furnish()
    make_old(home.path)
    home.install().prompt("Hello")
    assert "(destructive.delete)" in home.shell(DELETES_OWN_KEY)["user_message"]
    home.write(".ssh/id_ed25519.pub", fake("{{ssh_public_key}}\n", seed=1))
    assert home.shell(DELETES_OWN_KEY)["permission"] == "allow"
