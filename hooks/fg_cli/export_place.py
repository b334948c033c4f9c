"""How far the log has been sent to one address, across restarts and rotations.

A file of the log is known by its first decision, since rotation changes its name. Each file has an
offset of its own, since a hook may still append to one that has just been rotated.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

from cursor_guardrail import STATE, digest, lock, open_state
from fg_cli import files
from fg_cli.auditlog import open_files, parsed
from fg_cli.errors import Problem
from fg_cli.terminal import complain

VERSION = 1
LOCK_SECONDS = 2


@dataclass
class Mark:
    sent: int  # the bytes of a file that the collector has answered for
    size: int  # its whole lines, when it was last seen


@dataclass
class Unsent:
    """The whole lines of one file that lie past its mark."""

    file: str
    start: int
    data: bytes


class Place:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.marks: dict[str, Mark] = {}  # oldest file first
        self.last_time = ""  # of the last decision that was sent
        self.not_before = 0.0  # what a Retry-After has asked for

    def load(self) -> None:
        if (data := files.read_bytes(self.path)) is None:
            return
        try:
            stored = json.loads(data)
            if stored["version"] > VERSION:
                raise Problem(f"{self.path} was written by a newer fg. Upgrade, or remove it.")
            marks = {
                file: Mark(int(mark["sent"]), int(mark["size"]))
                for file, mark in stored["files"].items()
            }
            self.last_time, self.not_before = str(stored["last_time"]), float(stored["not_before"])
            self.marks = marks
        except (ValueError, TypeError, KeyError, AttributeError):
            complain(f"{self.path} is damaged, so the whole log is sent again.")

    def save(self) -> None:
        stored = {
            "version": VERSION,
            "files": {file: asdict(mark) for file, mark in self.marks.items()},
            "last_time": self.last_time,
            "not_before": self.not_before,
        }
        files.write(self.path, json.dumps(stored) + "\n")

    def unsent(self) -> list[Unsent]:
        """One for each file that holds a decision, oldest first."""
        return [part for file in open_files() if (part := self.unsent_of(file))][::-1]

    def unsent_of(self, file: BinaryIO) -> Unsent | None:
        first = next((data for data in file if data.endswith(b"\n") and parsed(data)), None)
        if first is None:
            return None
        name = digest(first.hex())
        start = self.marks[name].sent if name in self.marks else 0
        file.seek(max(0, start - 1))
        if start <= 0 or file.read(1) != b"\n":  # It is new, or someone has edited it.
            start = file.seek(0)
        data = file.read()
        # A last line with no end is still being written.
        return Unsent(name, start, data[: data.rfind(b"\n") + 1])

    def is_outrun(self, parts: list[Unsent]) -> bool:
        """Is a file gone that had unsent lines, or that was the newest and so may have grown?"""
        present = {part.file for part in parts}
        unfinished = [file for file, mark in self.marks.items() if mark.sent < mark.size]
        return not present.issuperset([*unfinished, *list(self.marks)[-1:]])

    def take_in(self, parts: list[Unsent]) -> None:
        """Note the files that are there now, and forget the rest."""
        marks = {part.file: Mark(part.start, part.start + len(part.data)) for part in parts}
        if marks != self.marks:
            self.marks = marks
            self.save()


@contextlib.contextmanager
def holding(url: str) -> Iterator[Place]:
    """An address's place, for this process alone. The address is not stored: it may hold a key."""
    stem = f"{STATE}/export-{digest(url)}"
    fd = open_state(stem + ".lock", 0)
    try:
        try:
            lock(fd, LOCK_SECONDS)
        except (BlockingIOError, PermissionError):
            raise Problem("Another export to this address is running. This one ends.") from None
        place = Place(Path(stem + ".json"))
        files.sweep(place.path)
        place.load()
        yield place
    finally:
        os.close(fd)
