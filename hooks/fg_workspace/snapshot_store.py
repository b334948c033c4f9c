"""The folder of snapshots: what is in it, what may enter, and what has to leave.

    TRACE.MICROSECONDS.SIZE.COVER.snapshot    one save. COVER is a digest of what it covers.
    RANDOM.partial                            one that is being written, or whose writer was killed
    TRACE.undoing                             its undo has begun, and not ended

The names say all that accounting needs, so it opens no file.
"""

from __future__ import annotations

import os
import time

import cursor_guardrail
from cursor_guardrail import Fields, lock, open_state
from fg_workspace.file_state import LAST_DATE
from fg_workspace.snapshot_format import CannotSave, Deadline, Snapshot, joined, read_snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

DAY = 24 * 3600
CAPACITY = 2 << 30
LIFE = 30 * DAY
SAFE_FOR = 7 * DAY
BLOCK = 4096  # the least that a file takes on most disks
WHOLE, PARTIAL, UNDOING = ".snapshot", ".partial", ".undoing"
LEFTOVER_LIFE = {PARTIAL: 3600, UNDOING: LIFE}
SHARING_VIOLATION = 32  # an error code of Windows


class Part(Fields):
    """One file of the store. A trace has several if different things were saved under it."""

    name: str
    trace: str
    created: float
    size: int

    @property
    def path(self) -> str:
        return f"{folder()}/{self.name}"


def folder() -> str:
    return cursor_guardrail.STATE + "/snapshots"


def names() -> list[str]:
    try:
        return os.listdir(folder())
    except (FileNotFoundError, NotADirectoryError):
        return []


def parts() -> list[Part]:
    """Oldest first. A file with any other name is not fg's, and is left alone."""
    found = []
    for name in names():
        try:
            trace, microseconds, size, _cover, ending = name.split(".")
            part = Part(name, trace, int(microseconds) / 1e6, int(size))
        except ValueError:
            continue
        if "." + ending == WHOLE and 0 <= part.created < LAST_DATE:
            found.append(part)
    return sorted(found, key=lambda part: part.created)


def by_trace() -> dict[str, list[Part]]:
    """Oldest first."""
    found: dict[str, list[Part]] = {}
    for part in parts():
        found.setdefault(part.trace, []).append(part)
    return found


def load(chosen: Sequence[Part]) -> Snapshot:
    return joined([read_snapshot(part.path) for part in chosen])


def has(trace: str, cover: str) -> bool:
    start = trace + "."
    ending = f".{cover}{WHOLE}"
    return any(name.startswith(start) and name.endswith(ending) for name in names())


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:  # Another hook was first, or Windows has it open. The next sweep tries again.
        pass


def discard(trace: str) -> None:
    for part in by_trace().get(trace, ()):
        remove(part.path)


def drop_leftovers() -> None:
    for name in names():
        life = LEFTOVER_LIFE.get(name[name.rfind(".") :])
        try:
            if life and time.time() - os.lstat(f"{folder()}/{name}").st_mtime > life:
                remove(f"{folder()}/{name}")
        except OSError:
            continue


def sweep(spared: str = "") -> list[Part]:
    """Drop expired snapshots, but for one trace, and what kills have left. Returns the rest."""
    drop_leftovers()
    expiry = time.time() - LIFE
    kept = []
    for part in parts():
        if part.created < expiry and part.trace != spared:
            remove(part.path)
        else:
            kept.append(part)
    return kept


def make_room(size: int, spared: str) -> None:
    """Evict the oldest, but only if that frees enough."""
    kept = sweep(spared)
    lacking = size + sum(max(part.size, BLOCK) for part in kept) - CAPACITY
    evicted = []
    for part in kept:
        if lacking <= 0 or time.time() - part.created < SAFE_FOR:
            break
        if part.trace != spared:
            evicted.append(part)
            lacking -= max(part.size, BLOCK)
    if lacking > 0:
        raise CannotSave(f"{folder()} is full, with 2 GiB of snapshots from the last 7 days")
    for part in evicted:
        remove(part.path)


class Draft:
    """A file that becomes a snapshot by one rename, or else is removed."""

    def __init__(self, trace: str, cover: str) -> None:
        self.trace = trace
        self.cover = cover
        self.microseconds = time.time_ns() // 1000
        self.path = f"{folder()}/{os.urandom(8).hex()}{PARTIAL}"

    def __enter__(self) -> Draft:
        self.lock_fd = open_state(folder() + ".lock", 0)
        return self

    def create(self) -> int:
        os.makedirs(folder(), 0o700, exist_ok=True)
        return open_state(self.path, os.O_EXCL)

    def publish(self, size: int, deadline: Deadline, spared: str) -> None:
        try:
            lock(self.lock_fd, deadline.left())
        except (BlockingIOError, PermissionError):
            raise CannotSave("another program keeps the snapshots locked") from None
        if not has(self.trace, self.cover):
            make_room(size, spared)
            name = f"{self.trace}.{self.microseconds}.{size}.{self.cover}{WHOLE}"
            self.rename(f"{folder()}/{name}", deadline)

    def rename(self, target: str, deadline: Deadline) -> None:
        """Windows renames no open file, and git or a virus scanner may hold it a moment longer."""
        while True:
            try:
                return os.replace(self.path, target)
            except OSError as error:
                if getattr(error, "winerror", 0) != SHARING_VIOLATION:
                    raise
            time.sleep(min(0.01, deadline.left()))

    def __exit__(self, *error: object) -> None:
        os.close(self.lock_fd)
        remove(self.path)


def undoing_mark(trace: str) -> str:
    return f"{folder()}/{trace}{UNDOING}"
