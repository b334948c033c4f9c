"""git's pathspecs, tried on names that need not exist yet."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase

from cursor_guardrail import resolve, spellings
from fg_workspace.history import MOST_PATHSPECS
from fg_workspace.repository import literally

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

MAGIC = r"(?s):\(([^)]*)\)(.*)|:([/!^]*):?(.*)"
SHORT_MAGIC = {"/": "top", "!": "exclude", "^": "exclude"}
WILDCARD = r"[*?[]"


def real_place(path: str) -> str:
    """A path with the links among its folders followed. git follows no link that is its end."""
    folder, name = posixpath.split(posixpath.normpath(path))
    return posixpath.join(spellings(folder)[-1], name)


def with_folders(name: str) -> Iterator[str]:
    """A name, each folder above it, and last the top, whose name is empty."""
    while name:
        yield name
        name = name.rpartition("/")[0]
    yield ""


def magic_of(word: str) -> tuple[list[str], str]:
    match = re.fullmatch(MAGIC, word)
    if not match:
        return [], word
    if match[1] is not None:
        return match[1].split(","), match[2]
    return [SHORT_MAGIC[sign] for sign in match[3]], match[4]


class Patterns:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self.globs: list[str] = []
        self.globs_in_any_case: list[str] = []

    def add(self, name: str, magic: list[str]) -> None:
        self.names.add(name)
        if "glob" in magic:
            name = name.replace("**/", "*")
        if "icase" in magic:
            self.globs_in_any_case += [name.lower(), name.lower() + "/*"]
        elif "literal" not in magic and re.search(WILDCARD, name):
            self.globs.append(name)

    def cover(self, name: str) -> bool:
        return (
            not self.names.isdisjoint(with_folders(name))
            or any(fnmatchcase(name, glob) for glob in self.globs)
            or any(fnmatchcase(name.lower(), glob) for glob in self.globs_in_any_case)
        )


class Pathspecs:
    """Those that a command is given in `folder`. None at all stands for every file."""

    def __init__(self, top: str, folder: str, words: Iterable[str]) -> None:
        self.top = top
        self.taken = Patterns()
        self.left_out = Patterns()
        for word in words:
            magic, path = magic_of(word)
            patterns = self.left_out if "exclude" in magic else self.taken
            start = top if "top" in magic else folder
            patterns.add(self.name_of(resolve(path, start)), magic)
        if not self.taken.names:
            self.taken.add(self.name_of(folder) if self.left_out.names else "", ["literal"])

    def name_of(self, path: str) -> str:
        """A path outside the work tree stays absolute, and so covers no name."""
        if spellings(path)[-1] == self.top:
            return ""
        return real_place(path).removeprefix(self.top.rstrip("/") + "/")

    def cover(self, name: str) -> bool:
        return self.taken.cover(name) and not self.left_out.cover(name)

    @property
    def bounds(self) -> tuple[str, ...]:
        """Plain pathspecs that cover all that these do, to spare git the rest of the tree."""
        names = set()
        for name in self.taken.names:
            head, *rest = re.split(WILDCARD, name)
            names.add(head.rpartition("/")[0] if rest else name)
        if "" in names or len(names) > MOST_PATHSPECS or self.taken.globs_in_any_case:
            return ()
        return tuple(literally(name.lstrip("/") or ".git") for name in sorted(names))
