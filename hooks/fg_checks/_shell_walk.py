"""The door through which a check gets the commands of a shell line. See docs/checks.md."""

from __future__ import annotations

from cursor_guardrail import Action
from fg_shell.command import Command
from fg_shell.walk import PLUMBING, walks


def commands(action: Action) -> list[Command]:
    """The programs that a line would start, each with its `words`, its `env` and its `cwd`."""
    found = (command for walker in walks(action) for command in walker.commands)
    return [command for command in found if command.name not in PLUMBING]
