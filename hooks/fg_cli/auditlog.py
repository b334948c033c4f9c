"""Read the audit log across its rotated files."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from typing import Any

from cursor_guardrail import AUDIT_FILES, AUDIT_LOG, open_regular

Line = dict[str, Any]
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def stamp(seconds: float) -> str:
    """A moment as the log writes it. Such texts sort by time."""
    return time.strftime(TIME_FORMAT, time.gmtime(seconds))


def parsed(text: str) -> Line | None:
    """None for a line that a full disk cut short."""
    try:
        line = json.loads(text)
    except ValueError:
        return None
    if not isinstance(line, dict):
        return None
    if isinstance(line.get("time"), str) and isinstance(line.get("decision"), str):
        return line
    return None


def read_log() -> Iterator[Line]:
    """Every whole line, oldest first."""
    rotated = [f"{AUDIT_LOG}.{number}" for number in reversed(range(1, AUDIT_FILES))]
    for path in [*rotated, AUDIT_LOG]:
        if not os.path.isfile(path):
            continue
        with open(open_regular(path, os.O_RDONLY), encoding="utf-8", errors="replace") as file:
            yield from filter(None, map(parsed, file))
