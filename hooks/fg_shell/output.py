"""What a command would print, where the line or a small look at the disk tells.

Later commands take that as their input. None stands for output that is not known.
"""

from __future__ import annotations

import posixpath
import re

from cursor_guardrail import inside
from fg_shell.command import EVERY, SOME, UNKNOWN, Command, Options, is_from_glob
from fg_shell.expand import glob
from fg_shell.grammar import unescape
from fg_shell.scope import Scope
from fg_shell.wrappers import FINDERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

ECHO_FLAGS = ("-n", "-e", "-ne", "-en")
PRINTF_SLOT = r"%[-+ #\d.]{0,9}[a-zA-Z]"


def operands_of(command: Command) -> list[str]:
    return Options(command.words).operands


# ==== Text ========================================================================================


def echo(command: Command, scope: Scope) -> str:
    words = command.words
    first = 1
    while first < len(words) and words[first] in ECHO_FLAGS:
        first += 1
    text = " ".join(words[first:]) + "\n"
    if any("e" in flag for flag in words[1:first]):
        return unescape(text)
    return text


def printf(command: Command, scope: Scope) -> str:
    """The format is used again until the values run out."""
    form, *values = [word for word in command.words[1:] if word != "--"] or [""]
    *before_slots, ending = re.split(PRINTF_SLOT, unescape(form))
    slots = len(before_slots)
    if not slots:
        scope.budget.spend(len(ending))
        return ending
    lines = []
    for start in range(0, len(values) or 1, slots):
        row = values[start : start + slots]
        row += [""] * (slots - len(row))
        line = "".join(text + value for text, value in zip(before_slots, row)) + ending
        scope.budget.spend(len(line) + slots)
        lines.append(line)
    return "".join(lines)


def all_lines(command: Command, scope: Scope) -> str | None:
    return command.input


def some_lines(command: Command, scope: Scope) -> str | None:
    if not command.input:
        return command.input
    return command.input.replace(EVERY, SOME)


def cat(command: Command, scope: Scope) -> str | None:
    if operands_of(command):
        return None
    return command.input


def grep(command: Command, scope: Scope) -> str | None:
    """The pattern is taken as plain text."""
    options = Options(command.words)
    if command.input is None or len(options.operands) != 1:
        return None
    wanted = options.operands[0].strip("^$").replace("\\", "")
    if not wanted:
        return None
    inverted = options.has("-v")
    lines = [line for line in command.input.split("\n") if (wanted in line) != inverted]
    return "\n".join(lines) or None


def base64(command: Command, scope: Scope) -> str | None:
    if command.input and Options(command.words).has("-d -D --decode"):
        return decoded(command.input, "utf-8")
    return None


def decoded(text: str, encoding: str) -> str:
    from binascii import a2b_base64

    try:
        return a2b_base64(text).decode(encoding, "replace")
    except ValueError:
        return ""


# ==== Paths =======================================================================================


def pwd(command: Command, scope: Scope) -> str:
    return command.cwd or "."


def top_level(command: Command, scope: Scope) -> str:
    return next((root for root in scope.roots if inside(command.cwd, root)), pwd(command, scope))


def mktemp(command: Command, scope: Scope) -> str:
    return "/tmp/" + UNKNOWN


def realpath(command: Command, scope: Scope) -> str | None:
    if operands := operands_of(command):
        return command.place(operands[-1])
    return None


def part_of_path(command: Command, scope: Scope) -> str | None:
    operands = operands_of(command)
    if not operands or operands[0] == UNKNOWN:
        return None
    folder, name = posixpath.split(operands[0].rstrip("/"))
    if command.name == "basename":
        return name or "."
    return folder or "."


def which(command: Command, scope: Scope) -> str | None:
    if operands := operands_of(command):
        return f"{UNKNOWN}/{operands[-1]}"
    return None


def ls(command: Command, scope: Scope) -> str:
    options = Options(command.words)
    if options.has("-d") or any(map(is_from_glob, options.operands)):
        return "\n".join(options.operands)
    if options.operands:
        folder, share = options.operands[0], SOME
    else:
        folder, share = ".", EVERY
    paths = glob(f"{folder}/*", scope)
    if options.has("-a -A"):
        paths += glob(f"{folder}/.*", scope)
    return "\n".join([share, *map(posixpath.basename, paths)])


def find(command: Command, scope: Scope) -> str:
    from fg_shell.find import Find

    return "\n".join(Find(command, scope).results())


# Each name is in walker.PASS_TEXT_ON or MAKE_TEXT too, which say when to load this module.
OUTPUTS: dict[str, Callable[[Command, Scope], str | None]] = {
    "echo": echo,
    "printf": printf,
    **dict.fromkeys(["tee", "sort", "uniq", "tac", "tr", ">", ">>"], all_lines),
    "head": some_lines,
    "tail": some_lines,
    "cat": cat,
    "grep": grep,
    "egrep": grep,
    "base64": base64,
    "pwd": pwd,
    "git": top_level,
    "mktemp": mktemp,
    "realpath": realpath,
    "readlink": realpath,
    "dirname": part_of_path,
    "basename": part_of_path,
    "which": which,
    "command": which,
    "ls": ls,
    **dict.fromkeys(FINDERS, find),
}
