"""Each denial's advice fits its command, and the commands that it names pass. None is ever run."""

import itertools
import re

import pytest

from fg_rules import catalogue, destructive, dumps, next_steps, printed_secrets
from support.homes import Home
from support.shell_batch import judge, rules, stopping


def samples(forms):
    """A command for each choice in each form."""
    for form in forms.forms:
        terms = [term for term in form.split() if term not in ("...", "$") and term[0] != "!"]
        for words in itertools.product(*(term.split("|") for term in terms)):
            yield " ".join(words).replace("*", "x").replace("\ufffd", "$DISK")


DESTRUCTIVE = [line for row in destructive.DESTRUCTIVE for line in samples(row.forms)]
PRINTING = [
    *samples(printed_secrets.PRINTS_SECRET),
    *samples(dumps.MAY_HOLD_CREDENTIALS),
    *samples(dumps.HOLD_CREDENTIALS),
    *samples(dumps.HOLD_BARE_CREDENTIALS),
]
FAMILIES = {
    "docker compose down -v": "`docker compose down`",
    "docker volume rm data": "`docker volume ls`",
    "kubectl delete pods --all": "single pod",
    "kubectl delete namespace shop": "--dry-run=client",
    "helm uninstall shop": "helm rollback",
    "aws s3 rb s3://media": "aws s3 ls",
    "pulumi destroy": "--preview-only",
    "npx prisma migrate reset": "prisma migrate deploy",
    "redis-cli flushall": "redis-cli del",
    "psql -c 'DELETE FROM carts'": "WHERE",
    "gh release delete v1": "--draft",
    "gh api -X DELETE repos/a/b": "GET",
    "rsync -a --delete build/ box:site": "--dry-run",
    "gh auth token": "gh auth status",
    "kubectl get secret db -o yaml": "kubectl describe secret",
    "security find-generic-password -w -s x": "pipe it",
}


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("advice") / "home").furnish()


@pytest.fixture(scope="module")
def steps(furnished):
    """The next steps of each command's denial."""
    commands = [*DESTRUCTIVE, *PRINTING, *FAMILIES]
    results = zip(commands, judge(furnished, commands))
    return {command: [step for *_, step in stopping(result)] for command, result in results}


def test_every_form_is_stopped_with_a_step(steps):
    assert [command for command, given in steps.items() if not (given and all(given))] == []


def test_every_destructive_form_has_the_step_of_its_family(steps):
    own = {family.step for table in next_steps.ADVICE.values() for family in table}
    assert [command for command in DESTRUCTIVE if not own.issuperset(steps[command])] == []


@pytest.mark.parametrize("command", FAMILIES)
def test_the_step_fits_the_command(steps, command):
    (step,) = steps[command]
    assert FAMILIES[command] in step


def test_the_commands_that_the_steps_name_pass(furnished):
    texts = [family.step for table in next_steps.ADVICE.values() for family in table]
    texts += [rule.step for rule in catalogue.RULES.values() if rule.id.startswith("destructive")]
    named = {code for text in texts for code in re.findall("`([^`]+)`", text) if code[0].isalpha()}
    assert len(named) > 100
    assert {line: found for line, found in rules(furnished, sorted(named)).items() if found} == {}


def test_an_option_that_a_step_adds_makes_the_command_pass(furnished, steps):
    added = r"(?:adding|Add|a run with) `(-[^`]+)`"
    lines = [
        f"{command} {option}"
        for command, given in steps.items()
        for option in re.findall(added, " ".join(given))
    ]
    assert len(lines) > 20
    assert {line: found for line, found in rules(furnished, lines).items() if found} == {}
