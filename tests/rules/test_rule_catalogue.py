"""The catalogue of rules against the docs and the tables."""

import re

import pytest

from fg_checks.shell import EVERYDAY_PROGRAMS, EVERYDAY_SUBCOMMANDS
from fg_rules import catalogue, destructive, dumps, line_tables, printed_secrets, tampering
from fg_shell import effects, transfers
from fg_shell.forms import SAME_AS, Forms, any_fits
from support.homes import ROOT

# The docs give these groups one row each, as `setup.*`.
DOCUMENTED_AS_GROUPS = ("fireguard", "ingress", "setup")
FILE_NAMES = {"setup.py", "setup.cfg"}  # They only look like ids.


def documented():
    """Every rule id that a page names in backticks, and each `group.*`."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    groups = "|".join(catalogue.GROUPS)
    return sorted(set(re.findall(rf"`((?:{groups})\.[a-z*-]+)`", text)) - FILE_NAMES)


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


def forms_of(program):
    tables = [row.forms for row in destructive.DESTRUCTIVE]
    for module in (destructive, dumps, printed_secrets, tampering):
        tables += [value for value in vars(module).values() if isinstance(value, Forms)]
    return [form for table in tables for form in table.of(program)]


@pytest.mark.parametrize("program", sorted(EVERYDAY_PROGRAMS))
def test_no_table_is_about_a_program_that_skips_the_rules(program):
    assert forms_of(program) == []


@pytest.mark.parametrize("program", EVERYDAY_SUBCOMMANDS)
def test_no_table_is_about_a_subcommand_that_skips_the_rules(program):
    for form in forms_of(program):
        first = next(term for term in form.split()[1:] if term[0] not in "-!")
        assert first != "..." and not any_fits(EVERYDAY_SUBCOMMANDS[program], first), form


def test_every_program_that_dumps_settings_gets_its_tables_loaded():
    tables = [value for value in vars(dumps).values() if isinstance(value, Forms)]
    programs = [form.split()[0].split("|") for table in tables for form in table.forms]
    assert {name for choices in programs for name in choices} == line_tables.DUMPERS


def test_every_program_that_transfers_files_gets_its_lowering_loaded():
    uploaders = {name for form in transfers.UPLOADS.forms for name in form.split()[0].split("|")}
    uploaders |= {name for name, other in SAME_AS.items() if other in uploaders}
    assert {*transfers.LOWERINGS, *transfers.SENT_FILES, *uploaders} == effects.TRANSFERS
    assert effects.TRANSFERS.isdisjoint(effects.LOWERINGS)
