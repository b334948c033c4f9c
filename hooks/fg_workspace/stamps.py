"""Read a file, and tell cheaply whether it or a folder has changed since."""

from __future__ import annotations

import os
import time

from cursor_guardrail import open_regular

LARGEST_FILE = 1 << 20
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")  # as Windows PowerShell's > saves a file
SECOND = 1_000_000_000
MISSING, UNSETTLED = 0, -1


def stamp(path: str) -> int:
    """A number that changes when the path does. It is the time of the last change, or MISSING."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return MISSING
    # A program can set the first of these back, and on Windows the second is the time of creation.
    return max(status.st_mtime_ns, status.st_ctime_ns) + status.st_size + status.st_ino % 1000


def settled_stamp(path: str) -> int:
    """The stamp to keep, taken before reading. A change in the same clock tick would not show."""
    taken = stamp(path)
    tick = SECOND // 20 if taken % SECOND > SECOND // 500 else 2 * SECOND
    return UNSETTLED if abs(time.time_ns() - taken) < tick else taken


def file_text(path: str, largest: int = LARGEST_FILE) -> str | None:
    """A file's text with its line ends as they are, or None if it is too large or unreadable."""
    try:
        with open(open_regular(path, os.O_RDONLY), "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > largest:
                return None
            data = file.readall()
    except OSError:
        return None
    encoding = "utf-16" if data.startswith(UTF16_MARKS) else "utf-8"
    return data.decode(encoding, "replace").removeprefix("\ufeff")
