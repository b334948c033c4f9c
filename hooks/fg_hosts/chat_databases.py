"""Chats that a host keeps together, in an SQLite file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from cursor_guardrail import open_regular
from fg_hosts.chats import Chat


class Listed(NamedTuple):
    key: str
    size: int
    changed: float


class DatabaseChat(Chat):
    """Its methods raise OSError for a database that cannot be read."""

    @classmethod
    def databases(cls) -> list[str]:
        raise NotImplementedError

    @classmethod
    def chats_in(cls, path: str) -> list[Listed]:
        raise NotImplementedError

    @classmethod
    def lines_in(cls, path: str, key: str) -> Iterator[bytes]:
        """One chat's records, each as JSON."""
        raise NotImplementedError


def rows(path: str, query: str, *values: str) -> Iterator[tuple[Any, ...]]:
    """Texts come as bytes, since a row need not be valid UTF-8."""
    try:
        import sqlite3
    except ImportError:
        raise OSError(0, "this Python has no sqlite3") from None

    os.close(open_regular(path, os.O_RDONLY))
    # Even a reader creates a write-ahead log beside the file, unless that is called immutable.
    # Where the host has left one, it holds the latest rows.
    access = "mode=ro" if os.path.exists(os.path.realpath(path) + "-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?{access}", uri=True)) as database:
            database.text_factory = bytes
            yield from database.execute(query, values)
    except (sqlite3.Error, UnicodeError) as error:
        raise OSError(0, str(error)) from None
