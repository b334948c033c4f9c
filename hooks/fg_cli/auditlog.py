"""Read the audit log across its rotated files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

from cursor_guardrail import AUDIT_FILES, AUDIT_LOG, open_regular


def read_log() -> Iterator[dict[str, Any]]:
    """Every whole line, oldest first. A line that a full disk cut short is passed over."""
    for path in [*(f"{AUDIT_LOG}.{number}" for number in range(AUDIT_FILES - 1, 0, -1)), AUDIT_LOG]:
        if not os.path.isfile(path):
            continue
        with open(open_regular(path, os.O_RDONLY), encoding="utf-8", errors="replace") as file:
            for text in file:
                try:
                    line = json.loads(text)
                except ValueError:
                    continue
                if isinstance(line, dict) and all(
                    isinstance(line.get(key), str) for key in ("time", "decision")
                ):
                    yield line
