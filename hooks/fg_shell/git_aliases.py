"""What git runs for a subcommand that is not its own: an alias, as real git would find it."""

from __future__ import annotations

import os
import shlex
from functools import lru_cache

from cursor_guardrail import TooLarge, which
from fg_shell.command import Command
from fg_shell.git import Git
from fg_shell.scope import Budget, Scope
from fg_shell.script_files import run_text, script_scope
from fg_workspace.git import git as ask_git
from fg_workspace.git import names_in, repository_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.walking import Flow, Walking

COST_OF_ASKING = 50_000  # of the line's budget


def run_alias(walker: Walking, command: Command, scope: Scope) -> Flow:
    git = Git(command)
    if not git.may_be_alias:
        return None
    folder = command.place(git.folder or ".")
    top = repository_of(folder, {}) if os.path.isabs(folder) else ""
    aliases = {} if scope.remote else dict(configured(top, scope.budget))
    for setting in git.settings:
        name, _, value = setting.partition("=")
        aliases[name.lower()] = value
    if not (alias := aliases.get(f"alias.{git.subcommand.lower()}")):
        return None
    at = len(command.words) - len(git.words)
    if alias.startswith("!"):  # A shell runs it at the top of the work tree.
        inner = script_scope(command, top or folder, scope)
        inner.set_arguments(git.words[1:])
        return run_text(walker, alias[1:] + ' "$@"', inner)
    try:
        words = [*command.words[:at], *shlex.split(alias), *git.words[1:]]
    except ValueError:  # git refuses an unclosed quote too.
        return None
    return walker.run(words, command.env, scope, command.feeder)


@lru_cache(maxsize=8)
def configured(top: str, budget: Budget) -> dict[str, str]:
    """Each walk has a budget of its own, so an answer serves one walk alone."""
    budget.spend(COST_OF_ASKING)
    question = ("config", "-z", "--get-regexp", r"^alias\.")
    # With a broken configuration, git refuses the command too.
    listing = ask_git(top or os.sep, *question, passing=(0, 1, 128))
    if listing is None and which("git"):
        raise TooLarge("git did not say in time what its aliases are")
    rows = (row.partition("\n") for row in names_in(listing or b""))
    return {name: value for name, _, value in rows}
