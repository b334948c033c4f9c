"""Read and write fg_exceptions.json, and bring an older one up to date."""

from __future__ import annotations

import json
import os
import posixpath

from cursor_guardrail import (
    EXCEPTIONS_VERSION,
    HOME,
    fingerprint,
    inside,
    peek,
    read_exceptions,
    resolve,
    spellings,
    user_level,
)
from fg_cli.errors import Problem
from fg_hosts.catalogue import HOSTS

Row = dict[str, str]
PLACES = ("path", "workspace")


def fault_in(path: str) -> str:
    try:
        json.loads(peek(path))
    except json.JSONDecodeError as error:
        cause = "it must be plain JSON, with no comment or trailing comma"
        return f"{path} is damaged at or just before line {error.lineno}: {cause}."
    return f"{path} is damaged, or from a newer fg."


class Unreadable(Problem):
    def __init__(self, path: str) -> None:
        self.fault = f"{fault_in(path)} None of its exceptions holds until you mend or delete it."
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


def project_of(path: str) -> str:
    """The project whose committed install this file belongs to, or else nothing."""
    folder = os.path.dirname(path)
    root = os.path.dirname(os.path.dirname(folder))
    if user_level(resolve(os.path.dirname(folder))):
        return ""
    for host in HOSTS.values():
        if folder == host.folder("project", root) != host.folder("user"):
            return resolve(root)
    return ""


def relative_to(folder: str, place: str) -> str:
    """A whole path as it is seen from a folder. Nothing, if it does not lie in there."""
    for root in spellings(folder):
        if inside(place, root):
            return posixpath.normpath(place[len(root) :].lstrip("/"))
    return ""


def for_teammates(row: Row, project: str) -> Row:
    """A row with its paths taken from the project's root, which differs from clone to clone."""
    relative = {key: relative_to(project, row[key]) or row[key] for key in PLACES if key in row}
    # A project's guard runs only in that project.
    if relative.get("workspace") == ".":
        return {key: value for key, value in (row | relative).items() if key != "workspace"}
    return row | relative


def as_stored(path: str, row: Row) -> Row:
    """A new row as this file will hold it. A project's file does not name the author's home."""
    if not (project := project_of(path)):
        return row
    row = for_teammates({key: value for key, value in row.items() if key != "workspace"}, project)
    if in_home := relative_to(HOME, row.get("path", "")):
        row["path"] = "~/" + in_home
    return row


def save(path: str, rows: list[Row]) -> None:
    from pathlib import Path

    from fg_cli.files import write

    if project := project_of(path):
        rows = [for_teammates(row, project) for row in rows]
    text = json.dumps({"version": EXCEPTIONS_VERSION, "exceptions": rows}, indent=2) + "\n"
    if user_level(resolve(str(Path(path).parents[1]))):
        write(Path(path), text)
    else:
        write(Path(path), text, mode=0o644)  # Every user reads a system install's.


def migrate(path: str) -> None:
    """Replace version 1's hashes, which give a password away, and a project's whole paths."""
    try:
        rows = read_exceptions(path)
    except (FileNotFoundError, ValueError):
        return  # Doctor names a damaged file.
    project = project_of(path)
    if any("digest" in row or (project and row != for_teammates(row, project)) for row in rows):
        save(path, load(path))
