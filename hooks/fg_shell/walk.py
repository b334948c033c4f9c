"""List the simple commands that an action's shell lines would run, in order."""

from __future__ import annotations

from cursor_guardrail import (
    DELETE,
    MAX_COMMAND,
    READ,
    REPLACE,
    Action,
    TooLarge,
    as_dict,
    resolve,
)
from fg_shell.command import Command, sources_of
from fg_shell.scope import Budget, Scope
from fg_shell.walker import Walker, may_list_files
from fg_shell.wrappers import FINDERS, SEARCHERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

PLUMBING = ("<", "<<", ">", ">>", "|")  # the names of the commands that are no programs
TAKE_NAMES_AS_INPUT = ("tar", "gtar", "bsdtar", "zip")


def server_argument(action: Action, *names: str) -> str:
    """The first of these arguments of an MCP call that holds text."""
    if action.kind == "mcp":
        for name in names:
            value = as_dict(action.args).get(name)
            if isinstance(value, str):
                return value
    return ""


def in_quotes(word: object) -> str:
    return "'" + str(word).replace("'", "'\\''") + "'"


def command_line(action: Action) -> str:
    """A shell action's line, or the line that an MCP call gives to a shell server."""
    if action.kind == "shell":
        return action.text
    line = server_argument(action, "command", "cmd")
    arguments = as_dict(action.args).get("args")
    if line and isinstance(arguments, list):
        return " ".join([line, *map(in_quotes, arguments)])
    return line


def command_lines(action: Action) -> list[str]:
    return [line for line in (command_line(action), *action.commands) if line]


def starting_folders(action: Action) -> Sequence[str]:
    if given := server_argument(action, "cwd", "workdir", "directory"):
        return [resolve(given, action.cwd)]
    return action.folders or [resolve(action.cwd)]


def walks(action: Action) -> list[Walker]:
    """Each line of an action, followed from every folder that it may start in."""
    found = []
    for text in command_lines(action):
        for folder in starting_folders(action):
            walker = walk_from(action, text, folder, cd_fails=False)
            found.append(walker)
            if walker.carries_on_after_failed_cd:
                found.append(walk_from(action, text, folder, cd_fails=True))
    return found


def finds_files(commands: Sequence[Command]) -> bool:
    """A search or git counts only where some command may take names from it."""
    if any(command.name in FINDERS for command in commands):
        return True
    if not any(map(may_list_files, commands)):
        return False
    return any(
        command.name in TAKE_NAMES_AS_INPUT or any(map(sources_of, command.words))
        for command in commands
    )


def walk_from(action: Action, text: str, folder: str, cd_fails: bool) -> Walker:
    """The disk is searched for what find would find only once a first walk shows a need."""
    if len(text) > MAX_COMMAND:
        raise TooLarge("the command is longer than 1 MiB")
    walker = walk_once(action, text, folder, cd_fails)
    must_look = not action.past and finds_files(walker.commands)
    if must_look and (verbs := {verb for one in walker.commands for verb in verbs_of(one)}):
        try:
            return walk_once(action, text, folder, cd_fails, verbs)
        except TooLarge as limit:
            walker.unfinished = limit
            walker.budget.leave_time_to_judge()
    return walker


def walk_once(
    action: Action, text: str, folder: str, cd_fails: bool, verbs: Collection[str] = ()
) -> Walker:
    """`verbs` are what an earlier walk has shown that it may do to the files that find finds."""
    roots = [resolve(root) for root in action.roots or [action.cwd] if root]
    walker = Walker(text, roots, Budget(len(text), action.started), cd_fails)
    scope = Scope(folder, walker.budget, roots)
    scope.looks = bool(verbs)
    scope.reads = READ in verbs
    if action.folder_before:
        scope.variables["OLDPWD"] = action.folder_before
    if last := walker.source(text, scope, None, None):
        last.shown = True
    show_joined_outputs(walker.commands)
    walker.incidental = scope.incidental
    walker.ends_in = [scope.cwd, *scope.elsewhere]
    return walker


def show_joined_outputs(commands: list[Command]) -> None:
    """Whatever feeds a joint that is shown, is shown. A joint comes after those that it joins."""
    for command in reversed(commands):
        if command.shown and command.name == "|":
            for writer in command.stdin:
                writer.shown = True


def verbs_of(command: Command) -> set[str]:
    """Whether it reads, deletes or replaces files. If none does, what find finds is no matter."""
    from fg_shell.effects import uses
    from fg_shell.search import Grep
    from fg_shell.verbs import PRINT

    if command.name in SEARCHERS:
        grep = Grep(command)
        if grep.paths and not grep.silent:
            return {READ}
    if command.name in (">", ">>"):
        return set()
    verbs = {READ if verb == PRINT else verb for verb, _ in uses(command)}
    return verbs & {READ, DELETE, REPLACE}
