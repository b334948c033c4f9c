"""The walker loads some modules only for the programs that it knows them to serve."""

from fg_shell.builtin import BUILTINS
from fg_shell.runners import CLUSTER_CLIENTS, CONTAINER_PROGRAMS, RUNNERS, WRAPPERS
from fg_shell.starters import STARTERS
from fg_shell.walker import CHANGES_THE_SHELL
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


def test_every_builtin_is_reached():
    assert set(BUILTINS) == CHANGES_THE_SHELL
