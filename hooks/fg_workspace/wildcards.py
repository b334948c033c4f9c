"""Patterns as in .gitignore, matched in any case and with no regular expression.

Nothing is compiled and nothing backtracks, so the time that a match takes is bounded by the
pattern's length times the text's, whoever wrote the pattern.
"""

from __future__ import annotations

from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence

ANY_FOLDERS = "**"
# Where a path pattern starts: at any depth, at the top, at the top or the root, or at the home
ANYWHERE, TOP, SLASH, AT_HOME = "anywhere", "top", "slash", "home"
NAMED_CLASSES = {"alnum": "a-z0-9", "alpha": "a-z", "digit": "0-9", "xdigit": "0-9a-f"}


class BadPattern(Exception):
    """The message says what is wrong with it, as a clause."""


def pieces(pattern: str) -> Iterator[str]:
    """Each star, question mark, class or character. A backslash stays before what it escapes."""
    at = 0
    while at < len(pattern):
        end = at + 1
        if pattern[at] == "\\":
            end += 1
        elif pattern[at] == "[":
            first = at + 2 if pattern.startswith(("[!", "[^"), at) else at + 1
            end = pattern.find("]", first + 1) + 1
        if not end:
            raise BadPattern("its [ is never closed")
        if end > len(pattern):
            raise BadPattern("it ends in a backslash")
        yield pattern[at:end]
        at = end


def in_class(char: str, members: str) -> bool:
    at = 0
    while at < len(members):
        is_range = members[at + 1 : at + 2] == "-" and at + 2 < len(members)
        last = at + 2 if is_range else at
        if members[at] <= char <= members[last]:
            return True
        at = last + 1
    return False


def takes(piece: str, char: str) -> bool:
    if piece.startswith(("[!", "[^")):
        return not in_class(char, piece[2:-1])
    if piece[0] == "[":
        return in_class(char, piece[1:-1])
    return piece == "?" or piece[-1] == char


class Wildcard:
    """A pattern for one name. Bit n of a state says that its first n pieces have been matched."""

    def __init__(self, pattern: str) -> None:
        pattern = pattern.lower()
        for name, members in NAMED_CLASSES.items():
            pattern = pattern.replace(f"[:{name}:]", members)
        self.pieces: list[str] = []  # without the stars
        self.stars = 0  # the states that a star follows
        self.runs = [""]  # of literal characters
        self.steps: dict[str, int] = {}  # by character: the states that it leads on from
        for piece in pieces(pattern):
            self.add(piece)
        self.longest_run = max(self.runs, key=len)

    def add(self, piece: str) -> None:
        if piece == "*":
            self.stars |= 1 << len(self.pieces)
        else:
            self.pieces.append(piece)
        if piece[0] in "*?[":
            self.runs.append("")
        else:
            self.runs[-1] += piece[-1]

    def fits(self, name: str) -> bool:
        name = name.lower()
        if len(self.runs) == 1:
            return name == self.runs[0]
        if len(name) < len(self.pieces) or self.longest_run not in name:
            return False
        if not (name.startswith(self.runs[0]) and name.endswith(self.runs[-1])):
            return False
        states = 1
        for char in name:
            if char not in self.steps:
                taking = [at for at, piece in enumerate(self.pieces) if takes(piece, char)]
                self.steps[char] = sum(1 << at for at in taking)
            states = (states & self.steps[char]) << 1 | states & self.stars
        return bool(states >> len(self.pieces))


wildcard = lru_cache(maxsize=1 << 12)(Wildcard)


def fits(name: str, pattern: str) -> bool:
    return wildcard(pattern).fits(name)


def is_listed(name: str, patterns: Sequence[str]) -> bool:
    """The last pattern that fits decides, and one that starts with ! says no."""
    for pattern in reversed(patterns):
        if fits(name, pattern.removeprefix("!")):
            return not pattern.startswith("!")
    return False


def clue(patterns: Iterable[str]) -> str:
    """The longest text, in lower case, that must be there for all of these patterns to fit."""
    return max((wildcard(pattern).longest_run for pattern in patterns), key=len, default="")


class PathPattern:
    """One line of a .gitignore. It may also start with ~/, or with a drive."""

    def __init__(self, line: str) -> None:
        self.negated = line.startswith("!")
        line = line.removeprefix("!")
        self.only_folders = line.endswith("/")
        self.origin = origin_of(line)
        self.names = [name for name in line.removeprefix("~/").split("/") if name not in ("", ".")]
        if self.names[-1:] == [ANY_FOLDERS]:  # It means what is inside, and not the folder itself.
            self.names.append("*")
        if self.origin == ANYWHERE:
            self.names.insert(0, ANY_FOLDERS)

    def progress(self, names: Sequence[str]) -> Iterator[set[int]]:
        """After each of a path's names, how many of its own may have been matched by then."""
        states = {0}
        for name in names:
            following = set()
            for at in self.past_empty_stars(states):
                if self.names[at] == ANY_FOLDERS:
                    following.add(at)
                elif fits(name, self.names[at]):
                    following.add(at + 1)
            states = following
            yield states

    def past_empty_stars(self, states: set[int]) -> list[int]:
        open_states: list[int] = []
        may_skip = False
        for at, name in enumerate(self.names):
            is_open = at in states or may_skip
            if is_open:
                open_states.append(at)
            may_skip = is_open and name == ANY_FOLDERS
        return open_states

    def depths(self, names: Sequence[str], start: int) -> list[int]:
        """The lengths of those beginnings of a path that it matches, if it is read from `start`."""
        progress = enumerate(self.progress(names[start:]), start + 1)
        return [depth for depth, states in progress if len(self.names) in states]

    def may_match_below(self, names: Sequence[str], starts: Mapping[str, Sequence[int]]) -> bool:
        if self.origin == ANYWHERE:
            return bool(starts[ANYWHERE])
        return any(all(self.progress(names[start:])) for start in starts[self.origin])


def origin_of(line: str) -> str:
    if line.startswith("~/"):
        return AT_HOME
    if line.startswith("/") or line[1:3] == ":/":
        return SLASH
    return TOP if "/" in line.rstrip("/") else ANYWHERE


path_pattern = lru_cache(maxsize=1 << 12)(PathPattern)


def is_covered(
    names: Sequence[str], lines: Sequence[str], starts: Mapping[str, Sequence[int]], is_folder: bool
) -> bool:
    """Do these lines cover a path, or a folder above it? `starts` places each origin in it."""
    covered: dict[int, bool] = {}  # by depth. The last line that matches there decides.
    for pattern in map(path_pattern, lines):
        for start in starts[pattern.origin]:
            for depth in pattern.depths(names, start):
                if depth < len(names) or is_folder or not pattern.only_folders:
                    covered[depth] = not pattern.negated
    return any(covered.values())
