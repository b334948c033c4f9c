"""The globs and the regular expressions of search tools, tried without letting one of them make the hook slow."""

from __future__ import annotations

import re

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
PIECE = r"(?s)\\[pPx]\{[^}]*\}|\\x..|\\[pP].|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\{[\d,]+\}|."
MOST_GLOBS = 256
STEPS = 10_000_000  # that one line may cost: its length, to the power of the pattern's repeats


def brace_choices(glob: str) -> list[str]:
    """The globs that {a,b} stands for. Too many are taken as one that matches whatever they could."""
    done, waiting = [], [glob]
    while waiting:
        text = waiting.pop()
        if not (braces := re.search(r"\{([^{}]*)\}", text)):
            done.append(text)
        elif len(done) + len(waiting) > MOST_GLOBS:
            return [re.sub(r"\{.*\}", "*", glob)]
        else:
            waiting += [
                text[: braces.start()] + choice + text[braces.end() :]
                for choice in braces[1].split(",")
            ]
    return done


class Globs:
    """Globs that match a relative path by its end, or by a folder above it."""

    def __init__(self, globs: Iterable[str], ignore_case: bool = False) -> None:
        from fnmatch import translate

        ways = []
        for glob in (choice for given in globs for choice in brace_choices(given)):
            glob = glob.replace("**/", "").removeprefix("./").strip("/")
            ways += [translate("*/" + glob), translate(f"*/{glob}/*")]
        self.match = re.compile("|".join(ways) or "(?!)", re.IGNORECASE if ignore_case else 0).match

    def cover(self, path: str) -> bool:
        return bool(self.match("/" + path))


def needed_texts(pattern: str) -> list[str]:
    """Texts of which every match holds at least one, in lower case. An empty one says that nothing is known."""
    ways: list[list[str]] = [[""]]
    depth = 0
    for piece in re.findall(PIECE, pattern):
        runs = ways[-1]
        depth += (piece == "(") - (piece == ")")
        literal = (
            piece[-1] if re.fullmatch(r"[\w !\"#%&',/:;=@~-]|\\[^\w<>]", piece, re.ASCII) else ""
        )
        if piece == "|" and not depth:
            ways.append([""])
        elif literal and not depth:
            runs[-1] += literal.lower()
        else:
            if piece[0] in "*?{":
                runs[-1] = runs[-1][:-1]
            runs.append("")
    return [""] if "(?x" in pattern else [max(runs, key=len) for runs in ways]


class Pattern:
    """A search's pattern. Where it cannot be tried on a line, the answer is that it may match."""

    def __init__(self, pattern: str, ignore_case: bool) -> None:
        self.literal, self.needed = pattern, needed_texts(pattern)
        self.repeats = max(len(re.findall("[*+{]", way)) for way in pattern.split("|"))
        plain = re.sub(r"\[:(\w+):\]", lambda name: POSIX_CLASSES.get(name[1], name[0]), pattern)
        plain = plain.replace("\\<", "\\b").replace("\\>", "\\b")
        self.compiled = None
        if not re.search(
            r"\)[*+{]|\[:\w+:\]|\[\[|&&|--|~~", plain
        ):  # slow, or read otherwise by Python
            try:
                self.compiled = re.compile(plain, re.IGNORECASE if ignore_case else 0)
            except (re.error, OverflowError, RecursionError):
                pass

    def may_be_in(self, text: str) -> bool:
        low = text.lower()
        return any(needed in low for needed in self.needed)

    def test(self, line: str) -> bool | None:
        if self.literal in line:
            return True
        if not self.may_be_in(line):
            return False
        if not self.compiled or len(line) ** min(self.repeats + 1, 9) > STEPS:
            return None
        return bool(self.compiled.search(line))

    def prints_from(self, text: str, inverted: bool = False) -> bool:
        return any(
            self.test(line) is not inverted for line in text.replace("\r", "").split("\n") if line
        )
