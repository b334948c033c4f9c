"""Read the audit log across its rotated files, in every version of its format."""

from __future__ import annotations

import json
import os
import posixpath
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any, BinaryIO

from cursor_guardrail import AUDIT_FILES, AUDIT_LOG, open_regular, printable
from fg_cli.wording import from_home

Line = dict[str, Any]
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
DECISIONS = ("deny", "ask", "override", "mask", "save", "audit", "allow")


def stamp(seconds: float) -> str:
    """A moment as the log writes it. Such texts sort by time."""
    return time.strftime(TIME_FORMAT, time.gmtime(seconds))


def moment_of(line: Line) -> datetime:
    return datetime.fromisoformat(line["time"][:-1] + "+00:00")


def parsed(data: bytes) -> Line | None:
    """None for a line that a full disk cut short, or that is no decision."""
    try:
        line: Line = json.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
        is_dated = len(line["time"]) == 20 and 1970 <= moment_of(line).year < 2500
        if is_dated and isinstance(line["decision"], str):
            return line
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    return None


def open_files() -> Iterator[BinaryIO]:
    """Each file of the log once, newest first, and open only until the next is asked for.

    A rotation moves files the same way, so none can slip past the reader.
    """
    seen: list[os.stat_result] = []
    for path in [AUDIT_LOG, *(f"{AUDIT_LOG}.{number}" for number in range(1, AUDIT_FILES))]:
        if not os.path.isfile(path):
            continue
        try:
            fd = open_regular(path, os.O_RDONLY)
        except FileNotFoundError:  # It was rotated just now.
            continue
        with open(fd, "rb") as file:
            status = os.fstat(fd)
            if not any(os.path.samestat(status, other) for other in seen):
                seen.append(status)
                yield file


def read_backwards() -> Iterator[Line]:
    """Every whole line, newest first. Files are closed at once: Windows renames no open one."""
    for data in [file.read() for file in open_files()]:
        yield from filter(None, map(parsed, reversed(data.splitlines())))


def read_log() -> Iterator[Line]:
    """Every whole line, oldest first."""
    return reversed(list(read_backwards()))


def plain(value: object) -> str:
    text = str(value)
    if text.isprintable():
        return text
    return printable(text).replace("\n", " ")


def cell(line: Line, key: str) -> str:
    """A field as one line of printable text. It is empty if the line's version lacks it."""
    value = line.get(key)
    if isinstance(value, str) and value.isprintable():
        return value
    if isinstance(value, list):
        return " ".join(map(plain, value))
    return "" if value is None else plain(value)


def items(line: Line, key: str) -> list[str]:
    value = line.get(key)
    return list(map(plain, value)) if isinstance(value, list) else []


def tool_of(line: Line) -> str:
    """Prompts have no tool, and neither have Cursor's own events for a command or a read."""
    return cell(line, "tool") or cell(line, "kind")


def project_name(workspace: str) -> str:
    return posixpath.basename(workspace.rstrip("/")) or workspace


def short_path(line: Line) -> str:
    """The line's path, from its workspace or else from the home folder."""
    path, workspace = cell(line, "path"), cell(line, "workspace")
    if workspace and path.startswith(workspace + "/"):
        return path[len(workspace) + 1 :]
    return from_home(path)
