"""The door through which a check gets the commands of a shell line. See docs/checks.md."""

from __future__ import annotations

from cursor_guardrail import Action
from fg_shell.command import Command
from fg_shell.reading import read_lines
from fg_shell.walk import PLUMBING


def commands(action: Action) -> list[Command]:
    """The programs that a line would start, each with its `words`, its `env` and its `cwd`."""
    # An action that a check builds for itself has not been read yet.
    lines = action.lines or read_lines(action)
    return [command for line in lines for command in line.commands if command.name not in PLUMBING]
