"""What a command would print, where the line or a small look at the disk tells. Later commands take that as input."""

from __future__ import annotations

import posixpath
import re

from cursor_guardrail import inside
from fg_shell.command import EVERY, SOME, UNKNOWN, Command, Options
from fg_shell.expand import Scope, glob
from fg_shell.parse import unescape
from fg_shell.wrappers import decoded

PASSES_LINES = frozenset(["cat", "tee", "sort", "uniq", "head", "tail", "tac", "tr", ">", ">>"])


def output(command: Command, scope: Scope) -> str | None:
    name, words = command.name, command.words
    if name == "echo":
        flags = next(
            (at for at, word in enumerate(words) if at and word not in ("-n", "-e", "-ne", "-en")),
            len(words),
        )
        text = " ".join(words[flags:]) + "\n"
        return unescape(text) if any("e" in word for word in words[1:flags]) else text
    if name == "printf":
        return printf([word for word in words[1:] if word != "--"], scope)
    if name == "pwd":
        return command.cwd or "."
    if name == "git" and "--show-toplevel" in words:
        return next((root for root in scope.roots if inside(command.cwd, root)), command.cwd or ".")
    operands = Options(words, "-n -p" if name in ("head", "tail", "mktemp") else "").operands
    if name in PASSES_LINES:
        lines = command.input if name != "cat" or not operands else None
        return lines.replace(EVERY, SOME) if lines and name in ("head", "tail") else lines
    if name == "base64" and Options(words).has("-d -D --decode") and command.input:
        return decoded(command.input, "utf-8")
    if name == "mktemp":
        return "/tmp/" + UNKNOWN
    if name in ("realpath", "readlink") and operands:
        return command.place(operands[-1])
    if name in ("dirname", "basename") and operands and operands[0] != UNKNOWN:
        return posixpath.split(operands[0].rstrip("/"))[name == "basename"] or "."
    if name in ("which", "command") and operands:
        return f"{UNKNOWN}/{operands[-1]}"
    if name in ("ls", "grep", "egrep", "find", "fd", "fdfind"):
        return listed(command, operands, scope)
    return None


def listed(command: Command, operands: list[str], scope: Scope) -> str | None:
    if command.name == "ls":
        if Options(command.words).has("-d") or any(
            getattr(word, "pattern", "") for word in operands
        ):
            return "\n".join(operands)
        folder, patterns = (
            operands[0] if operands else ".",
            ("*", ".*") if Options(command.words).has("-a -A") else "*",
        )
        paths = [path for pattern in patterns for path in glob(f"{folder}/{pattern}", scope)]
        return "\n".join([SOME if operands else EVERY, *map(posixpath.basename, paths)])
    if command.name.endswith("grep"):
        if (
            command.input is None
            or len(operands) != 1
            or not (word := operands[0].strip("^$").replace("\\", ""))
        ):
            return None
        keep = not Options(command.words).has("-v")
        return (
            "\n".join(line for line in command.input.split("\n") if (word in line) == keep) or None
        )
    from fg_shell.find import Find

    return "\n".join(Find(command, scope).results())


def printf(words: list[str], scope: Scope) -> str:
    pieces = re.split(r"%[-+ #\d.]{0,9}[a-zA-Z]", unescape(words[0])) if words else [""]
    values, slots, lines = words[1:], len(pieces) - 1, []
    for at in range(0, len(values) or 1, slots) if slots else [0]:
        filled = [*values[at : at + slots], *[""] * len(pieces)]
        lines.append("".join(piece + value for piece, value in zip(pieces, filled)))
        scope.budget.spend(len(lines[-1]) + slots)
    return "".join(lines)
