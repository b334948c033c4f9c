"""Read and write fg_exceptions.json, and bring one of version 1 up to date."""

from __future__ import annotations

import json
from pathlib import Path

from cursor_guardrail import EXCEPTIONS_VERSION, fingerprint, read_exceptions, resolve, user_level
from fg_cli.errors import Problem
from fg_cli.files import write

Row = dict[str, str]


class Unreadable(Problem):
    def __init__(self, path: str) -> None:
        self.fault = f"{path} is damaged, or from a newer fg. Mend or delete it."
        super().__init__(f"{self.fault} Nothing was changed.")


def load(path: str) -> list[Row]:
    """A file's rows, in today's form."""
    try:
        rows = read_exceptions(path)
    except FileNotFoundError:
        return []
    except ValueError:
        raise Unreadable(path) from None
    for row in rows:
        if "digest" in row:
            row["fingerprint"] = fingerprint(row.pop("digest"))
    return rows


def save(path: str, rows: list[Row]) -> None:
    text = json.dumps({"version": EXCEPTIONS_VERSION, "exceptions": rows}, indent=2) + "\n"
    if user_level(resolve(str(Path(path).parents[1]))):
        write(Path(path), text)
    else:
        write(Path(path), text, mode=0o644)  # Every user reads a system install's.


def migrate(path: str) -> None:
    """Replace the hashes of version 1, from which a password could be guessed, in one write."""
    try:
        outdated = any("digest" in row for row in read_exceptions(path))
    except (FileNotFoundError, ValueError):
        return  # Doctor names a damaged file.
    if outdated:
        save(path, load(path))
