"""Find the hosts' chats, and read their records a part at a time."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from cursor_guardrail import open_regular
from fg_cli.auditlog import stamp
from fg_hosts.catalogue import HOSTS
from fg_hosts.chat_databases import DatabaseChat
from fg_hosts.chats import Chat, Json, chat_kinds

PART_SIZE = 16 << 20  # A longer chat is shared among the cores.
LONGEST_RECORD = 64 << 20
NOT_PUBLISHED = "its format is not published"
CLOSED_ENDINGS = {".zst": "it is compressed", ".txt": NOT_PUBLISHED}


class Part(NamedTuple):
    """The records of a file that start within a range of its bytes."""

    host: str
    path: str
    start: int
    end: int
    changed: str  # when the file last was, which dates a record that has no time
    key: str = ""  # which chat, where the file is a database of many


class Unread(NamedTuple):
    host: str
    path: str
    why: str


@dataclass
class Store:
    """One host's chats, and how much of them could be read."""

    folder: str
    chats: int = 0
    size: int = 0
    broken: int = 0  # lines that are cut off, or are not JSON
    unknown: int = 0  # records of a kind or a shape that the reader does not know


@dataclass
class Survey:
    since: str
    stores: dict[str, Store] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)

    def add_store(self, kind: type[Chat]) -> None:
        self.stores[kind.name] = Store(kind.home())
        for name in kind.FOLDERS:
            for path in self.files_in(os.path.join(kind.home(), name), kind):
                try:
                    self.add_chat(kind.name, path)
                except OSError as error:
                    self.unread.append(Unread(kind.name, path, cause_of(error)))
        if issubclass(kind, DatabaseChat):
            self.add_databases(kind)
        closed = filter(os.path.exists, kind.closed_stores())
        self.unread += [Unread(kind.name, path, NOT_PUBLISHED) for path in closed]

    def add_databases(self, kind: type[DatabaseChat]) -> None:
        for path in kind.databases():
            try:
                chats = kind.chats_in(path)
            except OSError as error:
                self.unread.append(Unread(kind.name, path, cause_of(error)))
                continue
            for key, size, changed in chats:
                if stamp(changed) >= self.since:
                    self.parts.append(Part(kind.name, path, 0, size, stamp(changed), key))
                    self.stores[kind.name].chats += 1
                    self.stores[kind.name].size += size

    def files_in(self, top: str, kind: type[Chat]) -> Iterator[str]:
        def note(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):
                self.unread.append(Unread(kind.name, error.filename, cause_of(error)))

        visited = set()
        for folder, folders, files in os.walk(top, onerror=note, followlinks=True):
            # People link a project's folder to another's, to keep its chats after a rename.
            if (real := os.path.realpath(folder)) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders.sort()
            for path in sorted(os.path.join(folder, file) for file in files):
                if re.fullmatch(kind.FILES, path[len(top) + 1 :].replace(os.sep, "/")):
                    yield path

    def add_chat(self, host: str, path: str) -> None:
        status, ending = os.stat(path), os.path.splitext(path)[1]
        changed = stamp(status.st_mtime)
        if changed < self.since:
            return
        if ending in CLOSED_ENDINGS:
            self.unread.append(Unread(host, path, CLOSED_ENDINGS[ending]))
            return
        os.close(open_regular(path, os.O_RDONLY))
        size = status.st_size
        step = max(1, size) if is_one_record(path) else PART_SIZE
        for start in range(0, size, step):
            self.parts.append(Part(host, path, start, min(start + step, size), changed))
        self.stores[host].chats += 1
        self.stores[host].size += size


def survey(since: str) -> Survey:
    found = Survey(since)
    for kind in chat_kinds().values():
        found.add_store(kind)
    for name, host in HOSTS.items():
        if name not in found.stores and os.path.isdir(host.home()):
            found.unread.append(Unread(name, host.home(), "fg cannot read its chats"))
    return found


def cause_of(error: OSError) -> str:
    return (error.strerror or type(error).__name__).lower()


def is_one_record(path: str) -> bool:
    return path.endswith(".json")


def next_line(file: BinaryIO) -> bytes:
    """Of a line that is too long to hold, only the start is returned."""
    line = rest = file.readline(LONGEST_RECORD)
    while len(rest) == LONGEST_RECORD and not rest.endswith(b"\n"):
        rest = file.readline(LONGEST_RECORD)
    return line


def lines_of(part: Part) -> Iterator[bytes]:
    kind = chat_kinds()[part.host]
    if issubclass(kind, DatabaseChat):
        yield from kind.lines_in(part.path, part.key)
        return
    with open(open_regular(part.path, os.O_RDONLY), "rb", buffering=1 << 20) as file:
        if is_one_record(part.path):
            yield file.read(LONGEST_RECORD)
            return
        if part.start:
            file.seek(part.start - 1)
            next_line(file)  # It started in the part before.
        while file.tell() < part.end and (line := next_line(file)):
            if not line.isspace():
                yield line


def parsed(line: bytes) -> Json | None:
    try:
        record = json.loads(line.decode("utf-8", "replace").lstrip("\ufeff\0"))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
