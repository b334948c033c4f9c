"""Open a local script that a line starts, so that its commands become commands of the line.

A file that such a script starts in turn is not opened.
"""

from __future__ import annotations

import os

from cursor_guardrail import TooLarge, is_credential
from fg_shell.command import UNKNOWN, Command, program
from fg_shell.parse import parse
from fg_shell.scope import Passage, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from fg_shell.walking import Flow, Walking

LARGEST_FILE = 128 * 1024  # bytes
MOST_WORK = 500_000  # of the line's budget, for one script
POSIX_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")
# No word of a file has a place in the line.
ELSEWHERE = Passage(span=(0, 0), offset=-1)


def file_text(path: str, scope: Scope) -> str:
    """The text of a small, regular file. Nothing for any other, or where none is to be opened."""
    if scope.in_file or scope.remote or UNKNOWN in path or not os.path.isabs(path):
        return ""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > LARGEST_FILE:
            return ""
        with open(path, "rb") as file:
            data = file.read(LARGEST_FILE)
    except (OSError, ValueError):
        return ""
    scope.budget.spend(100 + len(data))
    if b"\0" in data:
        return ""
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def is_for_a_shell(text: str) -> bool:
    """A shell runs a file with no #! line itself."""
    if not text.startswith("#!"):
        return True
    words = text.partition("\n")[0].removeprefix("#!").split()
    return any(program(word) in POSIX_SHELLS for word in words)


def run_file(
    walker: Walking, command: Command, words: Sequence[str], scope: Scope, is_program: bool = False
) -> Flow:
    """Walk the script that the first word names. A program's #! line says what reads it."""
    path = command.place(words[0])
    if path in walker.written:
        text = walker.written[path].output or ""
    else:
        text = file_text(path, scope)
    if not text or scope.in_file or is_credential(path):
        return None
    if is_program and not is_for_a_shell(text):
        return None
    inner = script_scope(command, command.cwd, scope)
    inner.set_arguments(words[1:])
    inner.variables["BASH_SOURCE"] = inner.variables["0"] = words[0]
    if command.name in ("source", "."):
        inner.variables = {**scope.variables, **inner.variables, "0": "sh"}
    return run_text(walker, text, inner)


def script_scope(command: Command, folder: str, outer: Scope) -> Scope:
    """A new shell, which knows only the variables that are exported to it."""
    scope = outer.fork()
    scope.in_file = True
    scope.windows = False
    scope.passage = ELSEWHERE
    scope.cwd = folder
    scope.functions = {}
    scope.variables = {}
    scope.export(command.env)
    scope.set_arguments([])
    return scope


def run_text(walker: Walking, text: str, scope: Scope) -> Flow:
    """Text that does not parse is passed over, as is what lies beyond the work that it may cost."""
    budget = scope.budget
    kept_back = max(0, budget.left - MOST_WORK)
    budget.left -= kept_back
    depth = walker.depth
    scope.traps = []
    try:
        parsed = parse(text, depth, windows=False)
        if parsed.loose:
            return None
        flows = [walker.script(parsed.script, scope, None)]
        for code in list(scope.traps):
            scope.ended = ""
            flows.append(walker.code([code], scope, None, windows=False))
        return walker.join(flows, scope)
    except TooLarge:
        walker.depth = depth
        return None
    finally:
        budget.left += kept_back
        budget.spend(0)  # If it is the line's own budget that ran out, this ends the line.
