"""The builtins that change the shell itself: its folder, its variables and its options."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import HOME, resolve, unique
from fg_shell.command import UNKNOWN, Arg, Command, Options, derived, sources_of
from fg_shell.expand import tilde
from fg_shell.scope import LONGEST_PATH, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from fg_shell.walking import Walking

MOST_PUSHED = 64  # folders that are kept below the newest on pushd's stack


# ==== Folders =====================================================================================


def cd(walker: Walking, command: Command, scope: Scope) -> None:
    operands = Options(command.words).operands
    folder = operands[-1] if operands else HOME
    if folder == "-":
        folder = scope.variables.get("OLDPWD", UNKNOWN)
    scope.variables["OLDPWD"] = scope.cwd
    place = command.place(folder)
    fails = is_missing(place, scope) and not may_have_made(walker, place)
    if fails:
        walker.failed_cd = command
        if walker.cd_fails:
            return
    others = [posixpath.normpath(resolve(folder, other)) for other in scope.elsewhere]
    if fails or scope.conditional or UNKNOWN in place:
        others += [scope.cwd, *scope.elsewhere]
    scope.budget.spend(20 * len(others))
    scope.cwd = place if len(place) < LONGEST_PATH else UNKNOWN
    scope.elsewhere = unique(others)


def is_missing(folder: str, scope: Scope) -> bool:
    if scope.remote or UNKNOWN in folder:
        return False
    return os.path.isabs(folder) and not os.path.isdir(folder)


def may_have_made(walker: Walking, folder: str) -> bool:
    """Does an earlier command name it, as `mkdir x`, `git clone URL/x.git` and `tar xf x.tgz` do?

    The name that counts is that of the first folder on its path that is missing.
    """
    parent = posixpath.dirname(folder)
    while parent != folder and not os.path.isdir(parent):
        folder = parent
        parent = posixpath.dirname(folder)
    return posixpath.basename(folder).partition(".")[0] in walker.names_so_far()


def pushd(walker: Walking, command: Command, scope: Scope) -> None:
    scope.folders = [*scope.folders[-MOST_PUSHED:], scope.cwd]
    cd(walker, command, scope)


def popd(walker: Walking, command: Command, scope: Scope) -> None:
    if scope.folders:
        scope.cwd = scope.folders[-1]
        scope.folders = scope.folders[:-1]
    else:
        scope.cwd = scope.variables.get("OLDPWD", UNKNOWN)


# ==== Variables and options =======================================================================


def set_builtin(walker: Walking, command: Command, scope: Scope) -> None:
    if scope.windows:  # cmd's `set` sets a variable.
        export(walker, command, scope)
    elif Options(command.words).has("-e") or "errexit" in command.words:
        walker.exits_on_error = True
    if not scope.conditional:
        scope.follow_tracing(command.words)


def unset(walker: Walking, command: Command, scope: Scope) -> None:
    scope.variables.update(dict.fromkeys(command.words[1:], ""))


def read(walker: Walking, command: Command, scope: Scope) -> None:
    names = Options(command.words, "-d -n -p -u").operands or ["REPLY"]
    value = Arg((command.input or UNKNOWN).strip("\n"))
    value.sources = command.stdin
    if len(names) > 1:
        value = derived(UNKNOWN, [value])
    scope.variables.update(dict.fromkeys(names, value))
    if len(names) > 1 and command.env.get("IFS") == "=" and command.feeder:
        first = scope.variables[names[0]] = Arg(UNKNOWN)
        first.sources = [walker.add(["cut", "-d=", "-f1"], scope, command.feeder)]
    scope.mark_as_list(names[0])  # One pass through the loop stands for every line.


def export(walker: Walking, command: Command, scope: Scope) -> None:
    """`export NAME`, or an `export` whose assignments come from an expansion."""
    scope.load(files_behind(command.words))
    given = {}
    for word in command.words[1:]:
        name, _, text = word.partition("=")
        given[name] = derived(tilde(text), [word])
    values = {}
    for name, new in given.items():
        value = new or scope.variables.get(name)
        if value and name.isidentifier():
            values[name.upper() if scope.windows else name] = value
    scope.export(values)


def files_behind(words: Sequence[str]) -> list[str]:
    """The files that `export $(grep -v '#' .env | xargs)` and the like take variables from."""
    feeders = unique(source for word in words for source in sources_of(word))
    seen = set(feeders)
    files = []
    for feeder in feeders:  # The list grows while it is read.
        last_word = feeder.words[-1]
        if len(feeder.words) > 1 and UNKNOWN not in last_word:
            files.append(feeder.path(last_word))
        for earlier in (*feeder.stdin, *sources_of(last_word)):
            if earlier not in seen:
                seen.add(earlier)
                feeders.append(earlier)
    return files


# Each name is in walker.CHANGES_THE_SHELL too, which says when to load this module.
BUILTINS: dict[str, Callable[[Walking, Command, Scope], None]] = {
    "cd": cd,
    "pushd": pushd,
    "popd": popd,
    "pop-location": popd,
    "set": set_builtin,
    "unset": unset,
    "export": export,
    "read": read,
    "mapfile": read,
    "readarray": read,
}
