"""Whether a test in a script file succeeds, where its words tell. None stands for doubt."""

from __future__ import annotations

import operator
import os

from fg_shell.command import UNKNOWN, Arg, Command
from fg_shell.expand import name_matches
from fg_shell.scope import Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Among a word's variables, it marks a value that was set by a command that may not have run.
IN_DOUBT = "?"
FIXED_OUTCOMES = {"true": True, ":": True, "false": False, "cd": True, "echo": True}
COMPARISONS = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}
BINARY = ("=", "==", "!=", "=~", *COMPARISONS)
FILE_TESTS = {"-e": os.path.exists, "-f": os.path.isfile, "-d": os.path.isdir}


def known_text(word: str, scope: Scope) -> str | None:
    """An argument that was not given is empty, and so is a flag that nothing has set."""
    names = word.variables if isinstance(word, Arg) else ()
    if IN_DOUBT in names:
        return None
    if UNKNOWN not in word:
        return word
    is_unset = all(name.isdigit() or name in scope.never_set for name in names)
    if isinstance(word, Arg) and names and is_unset and not word.sources:
        return word.replace(UNKNOWN, "")
    return None


def outcome(command: Command, scope: Scope) -> bool | None:
    if command.name not in ("test", "[", "[["):
        return FIXED_OUTCOMES.get(command.name) if is_sure(command.words[0], scope) else None
    words = [word for word in command.words[1:] if word not in ("]", "-a", "-o")]
    # The tree does not keep the && and || within [[ ]], so the clauses must agree.
    outcomes = {clause_outcome(clause, command, scope) for clause in clauses(words)}
    return outcomes.pop() if len(outcomes) == 1 else None


def is_sure(word: str, scope: Scope) -> bool:
    return known_text(word, scope) is not None


def clauses(words: Sequence[str]) -> list[Sequence[str]]:
    found = []
    start = 0
    while start < len(words):
        first = start + 1 if words[start] == "!" else start
        if "".join(words[first + 1 : first + 2]) in BINARY:
            end = first + 3
        elif "".join(words[first : first + 1]).startswith("-"):
            end = first + 2
        else:
            end = first + 1
        found.append(words[start:end])
        start = end
    return found


def clause_outcome(words: Sequence[str], command: Command, scope: Scope) -> bool | None:
    if words and words[0] == "!":
        inner = clause_outcome(words[1:], command, scope)
        return None if inner is None else not inner
    texts = [known_text(word, scope) for word in words]
    known = [text for text in texts if text is not None]
    if not known or len(known) != len(texts):
        return None
    if len(known) == 3:
        left, sign, right = known
        return compared(left, sign, right, takes_patterns=command.name == "[[")
    if len(known) == 2:
        return tested(known[0], known[1], command)
    return bool(known[0])


def tested(test: str, text: str, command: Command) -> bool | None:
    if test == "-z":
        return not text
    if test == "-n":
        return bool(text)
    if test in FILE_TESTS and not text:
        return False
    path = command.path(text)
    if test in FILE_TESTS and os.path.isabs(path) and FILE_TESTS[test](path):
        return True
    return None  # A file that is missing now may have been made by then.


def compared(left: str, sign: str, right: str, takes_patterns: bool) -> bool | None:
    if sign in ("=", "==", "!="):
        is_same = left == right or (takes_patterns and name_matches(left, right))
        return is_same != (sign == "!=")
    numbers = [text or "0" for text in (left, right)]
    if sign in COMPARISONS and all(text.isdecimal() and len(text) < 19 for text in numbers):
        return bool(COMPARISONS[sign](*map(int, numbers)))
    return None
