"""The user's own secrets: in the workspace, in common login files and in the environment.

This runs at every event. So a record notes where each value stands, never the value or a hash of
it, and the readers are loaded only when something has changed. The record holds:

    v        its version
    sources  stamps of what makes all the rest stale, such as git's list of work trees
    heads    for each repository: the log of its HEAD, that log's stamp, and the commit
    tops     the folders that are walked
    expires  when the folders are walked again
    folders  stamps of the folders in which a new credential file would be noticed at once
    unseen   the folders that the walk has not reached yet
    gap      why some files may not be among these, if that is so
    files    for each credential file: its stamp; the start, end, label and encoding of each
             secret; and the labels of those that are put together from several places
    environ  for each variable that is one secret, its label; for each that cannot be one, nothing
"""

from __future__ import annotations

import os
import time

from cursor_guardrail import SHORTEST_VALUE, Record
from fg_workspace.file_state import decoded, file_text, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from cursor_guardrail import Json

VERSION = 2
# A variable of the environment is looked at only if its name has one of these, or its value a sign.
NAME_HINTS = (
    *("PASS", "PW", "SECRET", "TOKEN", "KEY", "AUTH", "CRED", "_PAT", "JWT", "BEARER", "COOKIE"),
    *("HOOK", "DSN", "CONN", "SALT", "PEPPER", "PSK", "_PIN", "MNEMONIC", "SEED", "HMAC"),
)
GAPS: dict[tuple[str, ...], str] = {}  # by workspace, as the last look left them


def known_values(roots: Sequence[str], cwd: str = "") -> dict[str, str]:
    """Each value, with its variable's name. The files right in `cwd` count wherever that is."""
    values: dict[str, str] = {}
    with Record("known", *roots) as notes:
        refresh(notes, roots, cwd)
        GAPS[tuple(roots)] = notes["gap"]
        for path, note in notes["files"].items():
            for value, label in file_values(path, note).items():
                values.setdefault(value, label)
        for value, label in environment_values(notes["environ"]).items():
            values.setdefault(value, label)
    return values


def credential_files(roots: Sequence[str], cwd: str = "") -> list[str]:
    """The files that known values come from. Some of them may not exist."""
    with Record("known", *roots) as notes:
        refresh(notes, roots, cwd)
    return list(notes["files"])


def borrow(roots: Sequence[str], paths: Sequence[str]) -> None:
    """Let these files from outside the workspace count too, until its next search."""
    from fg_workspace.survey import is_readable_credential, unread

    with Record("known", *roots) as notes:
        refresh(notes, roots, "")
        for path in filter(is_readable_credential, paths):
            notes["files"].setdefault(path, unread())


def changed(stamps: Mapping[str, int]) -> list[str]:
    return [path for path, noted in stamps.items() if stamp(path) != noted]


def refresh(notes: Json, roots: Sequence[str], cwd: str) -> None:
    """Bring the list of files up to date."""
    if notes.get("v") != VERSION or changed(notes["sources"]):
        notes.clear()
    for top, (log, noted, _) in notes.get("heads", {}).items():
        if stamp(log) != noted:
            from fg_workspace.survey import follow_head

            follow_head(notes, top)
    if time.time() >= notes.get("expires", 0):
        from fg_workspace.survey import survey

        notes.update(survey(roots, notes.get("files", {})), v=VERSION, environ={})
    elif notes["unseen"]:
        from fg_workspace.survey import go_on

        go_on(notes)
    stale = changed(notes["folders"])
    if stale or (cwd and cwd not in notes["folders"]):
        from fg_workspace.survey import look_again

        look_again(notes, stale, cwd)


def file_values(path: str, note: list[Any]) -> dict[str, str]:
    """A file's secrets. If it has changed, its note is written anew."""
    noted, places, unspelled = note
    text = file_text(path) if places or unspelled else ""
    if text is None or stamp(path) != noted:
        from fg_workspace.survey import read_anew

        values, note[:] = read_anew(path)
        return values
    values = {decoded(text[start:end], encoding): label for start, end, label, encoding in places}
    if unspelled:
        from fg_workspace.file_secrets import named_secrets

        found = named_secrets(path, text).items()
        values.update({value: label for value, label in found if label in unspelled})
    return values


def may_be_secret(name: str, value: str) -> bool:
    if len(value) < SHORTEST_VALUE or (value[0] == "/" and os.path.exists(value)):
        return False
    name = name.upper()
    if name == "PWD":  # the shell's folder, which may be gone
        return False
    return ("@" in value and ":" in value) or any(hint in name for hint in NAME_HINTS)


def environment_values(labels: dict[str, str]) -> dict[str, str]:
    values = {}
    for name, value in sorted(item for item in os.environ.items() if may_be_secret(*item)):
        # A value with one of these signs may have secrets inside it, so it is judged each time.
        key = f"{name} {len(value)}" if set(value).isdisjoint(":;@, \n") else ""
        if key not in labels:
            from fg_workspace.secret_values import variable_secrets

            found, label = variable_secrets(name, value)
            values.update(found)
            if key and label is not None:
                labels[key] = label
        elif labels[key]:
            values[value] = labels[key]
    return values
