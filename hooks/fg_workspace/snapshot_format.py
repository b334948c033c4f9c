"""What a snapshot is asked to keep, what it holds, and how that lies in one file.

    fg snapshot 1\\n
    the bytes of each file, each link's target and each git pack, end to end
    the manifest, as JSON, which gives each of those an extent: start, size and CRC-32
    the manifest's own extent, as three numbers of 16 hex digits

Paths are absolute, and no folder in them was a link when they were saved.
"""

from __future__ import annotations

import json
import os
import time
from zlib import crc32

from cursor_guardrail import Fields, open_regular

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import BinaryIO

    from cursor_guardrail import Json

VERSION = 1
MARK = b"fg snapshot "
DIGITS = 16
MAX_SIZE = 200 << 20
TOO_LARGE = "it is larger than 200 MiB"
CHUNK = 1 << 20
LARGEST_NUMBER, ALL_MODE_BITS, LAST_STAGE = 1 << 80, 0o7777, 3

FILE, LINK, FOLDER, ABSENT = "file", "link", "folder", "absent"


class CannotSave(Exception):
    """Nothing was saved. The message is a clause for the user: "the disk is full"."""


class Unreadable(Exception):
    """A snapshot is damaged, or from a newer fg. The message is a clause that says which."""


# ==== What to keep ================================================================================


class GitKeep(Fields):
    top: str  # a work tree's top folder, which may be a linked one or a submodule's
    staged: Sequence[str] = ()  # names below `top`: their index entries, or that they have none
    stashes: Sequence[str] = ()  # commit ids
    refs: Mapping[str, str] = {}  # a full name, or HEAD if detached -> the commit that it will lose
    # Where those refs will stand instead, if that is known. What they still hold is not packed.
    moves_to: Mapping[str, str] = {}
    new_stashes: Sequence[str] = ()  # about to be stored, so restoring drops them again


class Keep(Fields):
    files: Sequence[str] = ()  # absolute paths, which may be absent. A folder is never walked.
    repositories: Sequence[GitKeep] = ()


# ==== What is kept ================================================================================


class Extent(Fields):
    """Some bytes of a snapshot's file."""

    file: str
    start: int
    size: int
    checksum: int

    def as_json(self) -> list[int]:
        return [self.start, self.size, self.checksum]

    def read(self) -> bytes:
        with open(open_regular(self.file, os.O_RDONLY), "rb") as source:
            if self.start + self.size > os.fstat(source.fileno()).st_size:
                raise Unreadable("it is damaged")
            source.seek(self.start)
            data = source.read(self.size)
        if crc32(data) != self.checksum:
            raise Unreadable("it is damaged")
        return data


class SavedFile(Fields):
    path: str
    kind: str
    mode: int = 0
    mtime_ns: int = 0
    data: Extent | None = None  # a file's bytes, or a link's target


class IndexEntry(Fields):
    mode: str
    blob: str
    stage: int = 0
    intent_to_add: bool = False
    skip_worktree: bool = False


class SavedRepository(Fields):
    top: str
    common: str  # the git folder that has the objects and refs, and outlives a linked work tree
    branch: str  # the full name of the one that was checked out, or HEAD
    index: Mapping[str, Sequence[IndexEntry]]  # empty for a name that was not in the index
    stashes: Mapping[str, str]  # commit -> message, oldest first
    new_stashes: Sequence[str]
    refs: Mapping[str, str]  # empty for one that did not exist
    moves_to: Mapping[str, str]
    packs: Sequence[Extent] = ()


class Snapshot(Fields):
    workspace: str
    summary: str
    undoes: str  # Of one that undo made: the trace that it restored.
    files: Sequence[SavedFile]
    folders: Mapping[str, int]  # the mode of each folder that existed at or above those files
    repositories: Sequence[SavedRepository]


# ==== Writing =====================================================================================


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.end = time.monotonic() + seconds

    def left(self) -> float:
        """The seconds that remain. Raises CannotSave if none do."""
        left = self.end - time.monotonic()
        if left <= 0:
            raise CannotSave(f"it takes more than {self.seconds:g} seconds")
        return left


class Writer:
    """Fills a new file, which is open for reading too, within the limits of size and time."""

    def __init__(self, path: str, file: BinaryIO, deadline: Deadline) -> None:
        self.path = path
        self.file = file
        self.deadline = deadline
        self.size = file.write(b"%s%d\n" % (MARK, VERSION))
        self.room = MAX_SIZE

    def take_room(self, size: int) -> None:
        self.deadline.left()
        self.size += size
        self.room -= size
        if self.room < 0:
            raise CannotSave(TOO_LARGE)

    def add(self, chunks: Iterable[bytes]) -> Extent:
        start = self.size
        checksum = 0
        for chunk in chunks:
            self.take_room(len(chunk))
            self.file.write(chunk)
            checksum = crc32(chunk, checksum)
        return Extent(self.path, start, self.size - start, checksum)

    def adopt(self) -> Extent:
        """Take in what another program has appended to the file."""
        start = self.size
        checksum = 0
        self.file.seek(start)
        while chunk := self.file.read(CHUNK):
            self.take_room(len(chunk))
            checksum = crc32(chunk, checksum)
        return Extent(self.path, start, self.size - start, checksum)

    def finish(self, snapshot: Snapshot) -> None:
        manifest = as_json(snapshot).encode()
        self.file.write(manifest)
        for number in (self.size, len(manifest), crc32(manifest)):
            self.file.write(b"%0*x" % (DIGITS, number))
        self.file.flush()
        self.size += len(manifest) + 3 * DIGITS


def as_json(value: object) -> str:
    """A name's stray bytes are lone surrogates to Python, and JSON's escapes keep those."""

    def plain(record: Fields) -> object:
        return record.as_json() if isinstance(record, Extent) else vars(record)

    return json.dumps(value, default=plain, separators=(",", ":"))


# ==== Reading =====================================================================================


# A checksum shows that a manifest is as it was written, but not that fg wrote it.


def require(condition: bool) -> None:
    if not condition:
        raise ValueError


def is_number(value: object, limit: int = LARGEST_NUMBER) -> bool:
    return isinstance(value, int) and 0 <= value <= limit


def is_name(value: object) -> bool:
    """Could a file or a ref be called that? It raises ValueError for what cannot be encoded."""
    return isinstance(value, str) and b"\0" not in os.fsencode(value)


def is_place(value: str) -> bool:
    return is_name(value) and os.path.isabs(value)


def is_id(value: object) -> bool:
    """An object's id, or an entry's mode."""
    return isinstance(value, str) and not value.strip("0123456789abcdef")


def read_extent(path: str, numbers: Sequence[int]) -> Extent:
    require(all(map(is_number, numbers)))
    return Extent(path, *numbers)


def manifest_extent(path: str) -> Extent:
    with open(open_regular(path, os.O_RDONLY), "rb") as file:
        first_line = file.readline(len(MARK) + 8)
        require(first_line.startswith(MARK))
        version = int(first_line.removeprefix(MARK))
        if version > VERSION:
            raise Unreadable(f"it was made by a newer fg, in format {version}")
        file.seek(-3 * DIGITS, os.SEEK_END)
        return read_extent(path, [int(file.read(DIGITS), 16) for _ in range(3)])


def read_file(path: str, stored: Json) -> SavedFile:
    saved = SavedFile(**stored)
    require(is_place(saved.path) and os.path.normpath(saved.path) == saved.path)
    require(is_number(saved.mode, ALL_MODE_BITS) and is_number(abs(saved.mtime_ns)))
    if saved.kind in (FILE, LINK):
        return saved.but(data=read_extent(path, stored["data"]))
    require(saved.kind in (FOLDER, ABSENT) and saved.data is None)
    return saved


def read_entry(stored: Json) -> IndexEntry:
    entry = IndexEntry(**stored)
    require(is_id(entry.mode) and is_id(entry.blob) and is_number(entry.stage, LAST_STAGE))
    return entry


def read_repository(path: str, stored: Json) -> SavedRepository:
    saved = SavedRepository(**stored)
    require(is_place(saved.top) and is_place(saved.common) and isinstance(saved.new_stashes, list))
    require(all(map(is_name, [saved.branch, *saved.index, *saved.stashes.values()])))
    commits = [*saved.stashes, *saved.new_stashes, *saved.refs.values(), *saved.moves_to.values()]
    require(all(map(is_name, [*saved.refs, *commits])))
    return saved.but(
        index={name: list(map(read_entry, each)) for name, each in stored["index"].items()},
        packs=[read_extent(path, numbers) for numbers in stored.get("packs", ())],
    )


def read_snapshot(path: str) -> Snapshot:
    try:
        stored = json.loads(manifest_extent(path).read())
        snapshot = Snapshot(**stored)
        require(is_place(snapshot.workspace) and is_name(snapshot.undoes))
        require(isinstance(snapshot.summary, str))
        require(all(is_number(mode, ALL_MODE_BITS) for mode in snapshot.folders.values()))
        return snapshot.but(
            files=[read_file(path, file) for file in stored["files"]],
            repositories=[read_repository(path, one) for one in stored["repositories"]],
        )
    except PermissionError:
        raise Unreadable("this user may not read it") from None
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise Unreadable("it is damaged") from None


def joined_repository(first: SavedRepository, later: SavedRepository) -> SavedRepository:
    return first.but(
        index={**later.index, **first.index},
        stashes={**first.stashes, **later.stashes},
        new_stashes=[*first.new_stashes, *later.new_stashes],
        refs={**later.refs, **first.refs},
        moves_to={**later.moves_to, **first.moves_to},
        packs=[*first.packs, *later.packs],
    )


def joined(parts: Sequence[Snapshot]) -> Snapshot:
    """All that was saved under one trace. Of two versions, the earlier is from before the loss."""
    files: dict[str, SavedFile] = {}
    folders: dict[str, int] = {}
    repositories: dict[str, SavedRepository] = {}
    for part in parts:
        folders = {**part.folders, **folders}
        for file in part.files:
            files.setdefault(file.path, file)
        for repository in part.repositories:
            if first := repositories.get(repository.top):
                repository = joined_repository(first, repository)
            repositories[repository.top] = repository
    return parts[0].but(
        files=list(files.values()), folders=folders, repositories=list(repositories.values())
    )
