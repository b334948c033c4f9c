"""The catalogue of rules against the docs and the tables."""

import re

import pytest

from fg_checks.shell import HARMLESS
from fg_rules import catalogue, destructive, printed_secrets, tampering
from fg_shell import effects, transfers
from fg_shell.forms import Forms
from support.homes import ROOT

# The docs give these groups one row each, as `setup.*`.
DOCUMENTED_AS_GROUPS = ("fireguard", "ingress", "setup")


def documented():
    """Every rule id that a page names in backticks, and each `group.*`."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    groups = "|".join(catalogue.GROUPS)
    return sorted(set(re.findall(rf"`((?:{groups})\.[a-z*-]+)`", text)))


DOCUMENTED = documented()


@pytest.mark.parametrize("rule", [rule for rule in DOCUMENTED if not rule.endswith(".*")])
def test_a_rule_in_the_docs_is_in_the_catalogue(rule):
    assert catalogue.meaning(rule)


@pytest.mark.parametrize("rule", catalogue.RULES)
def test_a_rule_in_the_catalogue_is_in_the_docs(rule):
    group = rule.partition(".")[0]
    if group in DOCUMENTED_AS_GROUPS:
        assert f"{group}.*" in DOCUMENTED
    else:
        assert rule in DOCUMENTED


@pytest.mark.parametrize("name", ["destructive", "destructive.", "destructive.nothing", "team.x"])
def test_any_other_name_has_no_meaning(name):
    assert catalogue.meaning(name) == ""


@pytest.mark.parametrize("program", HARMLESS)
def test_no_table_is_about_a_program_that_skips_the_rules(program):
    tables = [row.forms for row in destructive.DESTRUCTIVE]
    for module in (effects, transfers, printed_secrets, tampering):
        tables += [value for value in vars(module).values() if isinstance(value, Forms)]
    assert not any(table.of(program) for table in tables)
    assert program not in {*effects.LOWERINGS, *effects.TRANSFERS}


def test_every_program_that_transfers_files_gets_its_lowering_loaded():
    uploaders = {name for form in transfers.UPLOADS.forms for name in form.split()[0].split("|")}
    assert {*transfers.LOWERINGS, *transfers.SENT_FILES, *uploaders} == effects.TRANSFERS
    assert effects.TRANSFERS.isdisjoint(effects.LOWERINGS)
