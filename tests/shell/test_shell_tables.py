"""The walker loads some modules only for the programs that it knows them to serve."""

from fg_shell.builtin import BUILTINS
from fg_shell.starters import STARTERS
from fg_shell.walker import CHANGES_THE_SHELL
from fg_shell.wrappers import STARTS_OTHERS


def test_every_starter_is_reached():
    assert {name for starter in STARTERS for name in starter.programs} == STARTS_OTHERS


def test_every_builtin_is_reached():
    assert set(BUILTINS) == CHANGES_THE_SHELL
