"""The versions of files that a work tree, an index or a range of commits holds."""

from __future__ import annotations

import os
import re

from cursor_guardrail import Fields, open_regular
from fg_workspace.blobs import CHUNK, Blobs
from fg_workspace.git import names_in
from fg_workspace.repository import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=all")
# A commit's id, or the modes, blobs and name of a change. A merge has a colon for each parent.
RAW_ROW = r"\x01(\w+)|:+([\w ]+)\0([^\0]*)"
FILE_MODE = "100"  # how it starts. A link, a submodule and a deletion bring no file's text.


class Version(Fields):
    """A file's content: a blob, or else its `parts`. With neither, the file is gone or empty."""

    name: str
    blob: str = ""
    parts: Sequence[str | bytes] = ()  # the paths of files on disk, and bytes as they are
    is_partial: bool = False  # It has more, which only running a command would tell.
    commit: str = ""  # that brought it

    @property
    def has_content(self) -> bool:
        return bool(self.blob or self.parts or self.is_partial)

    def chunks(self, blobs: Blobs) -> Iterator[bytes]:
        if self.blob:
            return blobs.chunks(self.blob)
        return part_chunks(self.parts)


def part_chunks(parts: Iterable[str | bytes]) -> Iterator[bytes]:
    for part in parts:
        if isinstance(part, bytes):
            yield part
            continue
        with open(open_regular(part, os.O_RDONLY), "rb") as file:
            # Room for a whole chunk takes longer to get than a small file takes to read.
            size = min(CHUNK, max(os.fstat(file.fileno()).st_size, 1 << 12))
            while chunk := file.read(size):
                yield chunk


def stored(name: str, mode: str, blob: str, commit: str = "") -> Version:
    if not mode.startswith(FILE_MODE):
        return Version(name, commit=commit)
    return Version(name, blob, commit=commit)


class Changes:
    """What git's status says, below some pathspecs."""

    def __init__(self, repository: Repository, *arguments: str) -> None:
        self.staged: dict[str, Version] = {}
        self.changed: set[str] = set()  # tracked files that differ from the index
        self.untracked: set[str] = set()
        options = ("--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=all")
        for row in names_in(repository.ask("status", *options, *arguments)):
            self.read(row)

    def read(self, row: str) -> None:
        if row[0] == "1":
            _, letters, _, _, mode, _, _, blob, name = row.split(" ", 8)
            if letters[0] != ".":
                self.staged[name] = stored(name, mode, blob)
            if letters[1] != ".":
                self.changed.add(name)
        elif row[0] == "u":
            self.changed.add(row.split(" ", 10)[10])
        elif row[0] in "?!" and not row.endswith("/"):  # Those are other repositories.
            self.untracked.add(row[2:])


def versions_in(raw_diff: bytes) -> list[Version]:
    versions = []
    commit = ""
    for new_commit, change, name in re.findall(RAW_ROW, os.fsdecode(raw_diff)):
        commit = new_commit or commit
        if fields := change.split():
            last_mode = len(fields) // 2 - 1
            versions.append(stored(name, fields[last_mode], fields[-2], commit))
    return versions


def brought_by(repository: Repository, revisions: str, *options: str) -> list[Version]:
    """What each of some commits adds or changes, oldest first. `revisions` has one on each line."""
    form = ("--format=%x01%H", "--no-color", "--root", "-c", "--topo-order", "--reverse")
    log = ("--no-replace-objects", "log", *RAW_DIFF, *form, *options, "--ignore-missing", "--stdin")
    return versions_in(repository.ask(*log, given=revisions))


def staged_since(repository: Repository, commit: str) -> list[Version]:
    return versions_in(repository.ask("diff-index", "--cached", *RAW_DIFF, commit, "--"))


def differing(repository: Repository, commits: str) -> list[Version]:
    """`commits` is a range, as `git diff` takes it."""
    return versions_in(repository.ask("diff", *RAW_DIFF, commits, "--"))
