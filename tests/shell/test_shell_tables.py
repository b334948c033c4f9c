"""The walker loads some modules only for the programs that it knows them to serve."""

import pytest

from fg_shell.builtin import BUILTINS
from fg_shell.output import OUTPUTS
from fg_shell.runners import CLUSTER_CLIENTS, CONTAINER_PROGRAMS, RUNNERS, WRAPPERS
from fg_shell.starters import STARTERS
from fg_shell.walker import CHANGES_THE_SHELL, MAKE_TEXT, PASS_TEXT_ON
from fg_shell.wrappers import (
    PACKAGE_MANAGERS,
    PACKAGE_RUNS,
    RUNNER_PROGRAMS,
    STARTS_OTHERS,
    WRAPPER_PROGRAMS,
)


def test_every_starter_is_reached():
    assert {name for starter in STARTERS for name in starter.programs} == STARTS_OTHERS


def test_every_wrapper_is_reached():
    assert set(WRAPPERS) == WRAPPER_PROGRAMS


def test_every_runner_is_reached():
    runners = [name.split() for name in RUNNERS]
    programs = {words[0] for words in runners}
    assert programs.union(CONTAINER_PROGRAMS, CLUSTER_CLIENTS) == RUNNER_PROGRAMS
    assert {words[1] for words in runners if words[0] in PACKAGE_MANAGERS} == PACKAGE_RUNS


def test_every_known_output_is_reached():
    assert set(OUTPUTS) == MAKE_TEXT | PASS_TEXT_ON


def test_every_builtin_is_reached():
    assert set(BUILTINS) == CHANGES_THE_SHELL


LISTS_MODULES = """
import sys

def check(action):
    with open(action.cwd + "/../loaded", "w") as file:
        print(*sys.modules, file=file)
"""
TABLES = {"fg_rules.destructive", "fg_rules.catalogue", "fg_shell.forms", "fg_shell.runners"}


@pytest.mark.parametrize(
    ("command", "spared"),
    [
        ("git status --short && ls -la 2>/dev/null", {"fg_rules", "fg_shell.starters"}),
        ("cd src && python -m pytest -q 2>&1 | tail", {"fg_rules", "fg_shell.output"}),
        ("cat src/index.ts | head -5; grep -rn total src", {"fg_shell.git"}),
    ],
)
def test_an_everyday_line_loads_no_table(home, command, spared):
    home.furnish().install().write(".cursor/hooks/fg_checks/z_lists.py", LISTS_MODULES)
    assert home.shell(command)["permission"] == "allow"
    loaded = set((home.path / "loaded").read_text().split())
    assert "fg_shell.walker" in loaded
    assert not loaded & (TABLES | spared)
