"""The globs and regular expressions of search tools, tried so that none makes the hook slow."""

from __future__ import annotations

import re
from functools import cached_property

from cursor_guardrail import TooLarge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

POSIX_CLASSES = {
    "alnum": "A-Za-z0-9",
    "alpha": "A-Za-z",
    "blank": " \\t",
    "digit": "0-9",
    "lower": "a-z",
    "space": "\\s",
    "upper": "A-Z",
    "word": "\\w",
    "xdigit": "0-9A-Fa-f",
}
# One element of a regular expression: an escape, a class, a count or a character.
PIECE = r"(?s)\\[pPx]\{[^}]*\}|\\x..|\\[pP].|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\{[\d,]+\}|."
LITERAL_SIGNS = "_ !\"#%&',/:;=@~-"
# A repeated group can be very slow, and Python reads the others otherwise than search tools do.
NOT_FOR_PYTHON = r"\)[*+{]|\[:\w+:\]|\[\[|&&|--|~~"
MOST_GLOBS = 256
MOST_GLOB_TEXT = 20_000  # characters, in all the globs of one command
LONGEST_PATTERN = 20_000  # A longer one is not tried, and so may match any line.
MOST_STEPS = 10_000_000  # for one line: its length, to the power of the pattern's repeats


def brace_choices(glob: str) -> list[str]:
    """The globs that {a,b} stands for. Too many are taken as one that matches all they could."""
    done: list[str] = []
    waiting = [glob]
    while waiting:
        text = waiting.pop()
        braces = re.search(r"\{([^{}]*)\}", text)
        if not braces:
            done.append(text)
            continue
        if len(done) + len(waiting) > MOST_GLOBS:
            return [re.sub(r"\{.*\}", "*", glob)]
        head = text[: braces.start()]
        tail = text[braces.end() :]
        waiting += [head + choice + tail for choice in braces[1].split(",")]
    return done


class Globs:
    """Globs that match a relative path by its end, or by a folder above it."""

    def __init__(self, globs: Iterable[str], ignore_case: bool = False) -> None:
        from fnmatch import translate

        ways = []
        size = 0
        for glob in globs:
            for choice in brace_choices(glob):
                size += len(choice) + 1
                if size > MOST_GLOB_TEXT:
                    raise TooLarge(f"its globs come to more than {MOST_GLOB_TEXT:,} characters")
                end = choice.replace("**/", "").removeprefix("./").strip("/")
                ways += [translate(f"*/{end}"), translate(f"*/{end}/*")]
        matches_nothing = "(?!)"
        self.match = re.compile("|".join(ways) or matches_nothing, case_flag(ignore_case)).match

    def cover(self, path: str) -> bool:
        return bool(self.match("/" + path))


def case_flag(ignore_case: bool) -> int:
    return re.IGNORECASE if ignore_case else 0


def pieces_of(pattern: str) -> list[str]:
    """Most patterns have no piece of several characters, and are spared compiling PIECE."""
    if set(pattern).isdisjoint("\\[{"):
        return list(pattern)
    return re.findall(PIECE, pattern)


def is_literal(piece: str) -> bool:
    is_alphanumeric = piece[-1].isascii() and piece[-1].isalnum()
    if len(piece) == 1:
        return is_alphanumeric or piece in LITERAL_SIGNS
    is_escape = len(piece) == 2 and piece[0] == "\\"
    return is_escape and not (is_alphanumeric or piece[1] in "_<>")


def needed_texts(pattern: str) -> list[str]:
    """Texts, in lower case, of which every match holds at least one. An empty one says nothing."""
    if len(pattern) > LONGEST_PATTERN:
        return [""]
    if "(?x" in pattern:  # Its blanks and comments are no part of a match.
        return [""]
    runs = [""]  # of literal characters, in the alternative at hand
    alternatives = [runs]
    depth = 0
    for piece in pieces_of(pattern):
        if piece == "(":
            depth += 1
        elif piece == ")":
            depth -= 1
        if not depth and piece == "|":
            runs = [""]
            alternatives.append(runs)
        elif not depth and is_literal(piece):
            runs[-1] += piece[-1].lower()
        else:
            if piece[0] in "*?{":  # The character before it may be left out.
                runs[-1] = runs[-1][:-1]
            runs.append("")
    return [max(runs, key=len) for runs in alternatives]


def compiled_for_python(pattern: str, ignore_case: bool) -> re.Pattern[str] | None:
    if len(pattern) > LONGEST_PATTERN:
        return None
    plain = re.sub(r"\[:(\w+):\]", lambda name: POSIX_CLASSES.get(name[1], name[0]), pattern)
    plain = plain.replace("\\<", "\\b").replace("\\>", "\\b")
    if re.search(NOT_FOR_PYTHON, plain):
        return None
    try:
        return re.compile(plain, case_flag(ignore_case))
    except (re.error, OverflowError, RecursionError):
        return None


class Pattern:
    """A search's pattern. Where it cannot be tried on a line, the answer is that it may match."""

    def __init__(self, pattern: str, ignore_case: bool) -> None:
        self.literal = pattern
        self.needed = needed_texts(pattern)
        self.ignore_case = ignore_case
        self.repeats = max(sum(map(way.count, "*+{")) for way in pattern.split("|"))

    @cached_property
    def compiled(self) -> re.Pattern[str] | None:
        return compiled_for_python(self.literal, self.ignore_case)

    def may_be_in(self, text: str) -> bool:
        low = text.lower()
        return any(needed in low for needed in self.needed)

    def test(self, line: str) -> bool | None:
        """Does it match this line? None if that cannot be told."""
        if self.literal in line:
            return True
        if not self.may_be_in(line):
            return False
        if not self.compiled or len(line) ** min(self.repeats + 1, 9) > MOST_STEPS:
            return None
        return bool(self.compiled.search(line))

    def prints_from(self, text: str, inverted: bool = False) -> bool:
        lines = filter(None, text.replace("\r", "").split("\n"))
        return any(self.test(line) is not inverted for line in lines)
