"""The exceptions of several installs, taken as one list."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable

from cursor_guardrail import Fields, Record, Settings, digest, resolve, spellings, unique
from fg_cli.errors import Problem
from fg_cli.exceptions_file import PLACES, Row, as_stored, load, project_of, save
from fg_cli.versions import is_early
from fg_hosts.catalogue import HOSTS
from fg_hosts.installed import configs_in, has_files
from fg_workspace.roots import project_root

SUBJECTS = ("path", "command", "fingerprint")
LOCK_SECONDS = 10


class Entry(Fields):
    """One exception, with whole paths, and the installs that have it."""

    row: Row
    installs: list[Settings]

    @property
    def id(self) -> str:
        """The exceptions that were made from one denial share its trace."""
        return self.row.get("trace") or identity(self.row)[:8]


def identity(row: Row) -> str:
    """The same for two rows that lift the same, whenever and why they were made."""
    return digest(*(row.get(key, "") for key in ("rule", *SUBJECTS, "workspace")))


def whole(row: Row, settings: Settings) -> Row:
    places = [key for key in PLACES if row.get(key)]
    project = project_of(settings.path)
    limit = {"workspace": project} if project else {}
    return limit | row | {key: spellings(resolve(row[key], settings.project))[0] for key in places}


def project_configs() -> list[str]:
    """The config.env of each install that is committed in the project here."""
    roots = unique([os.getcwd(), project_root(os.getcwd())])
    return [
        os.path.join(folder, "config.env")
        for root in roots
        for host in HOSTS.values()
        if "project" in host.scopes
        and (folder := host.folder("project", root)) != host.folder("user")
        and has_files(host, folder)
    ]


def configs_in_force() -> list[str]:
    return unique([*configs_in("user"), *project_configs(), *configs_in("system")])


def title(settings: Settings) -> str:
    """An install's name for the user."""
    folder = os.path.dirname(settings.path)
    for host in HOSTS.values():
        for scope in host.scopes:
            if folder == host.folder(scope, settings.project if scope == "project" else ""):
                return host.title if scope == "user" else f"{host.title} ({scope})"
    return folder


def entries(installs: list[Settings]) -> list[Entry]:
    found: dict[str, Entry] = {}
    for settings in installs:
        for stored in load(settings.exceptions_path):
            row = whole(stored, settings)
            found.setdefault(identity(row), Entry(row, [])).installs.append(settings)
    return list(found.values())


def add(rows_by_install: dict[Settings, list[Row]], notes: Row) -> list[Entry]:
    """Store rows with today's date and these notes. One that is there already is renewed."""
    notes = {"date": time.strftime("%Y-%m-%d"), **{key: notes[key] for key in notes if notes[key]}}
    added = set()
    require_changeable(rows_by_install)
    with Record("exceptions", wait=LOCK_SECONDS):
        # All are read before any is written, so a damaged one changes nothing.
        stored = {settings: load(settings.exceptions_path) for settings in rows_by_install}
        for settings, rows in rows_by_install.items():
            kept = {identity(whole(row, settings)): row for row in stored[settings]}
            for row in rows:
                new = as_stored(settings.exceptions_path, row | notes)
                key = identity(whole(new, settings))
                kept[key] = kept.get(key, {}) | new
                added.add(key)
            save(settings.exceptions_path, list(kept.values()))
        return [entry for entry in entries(list(stored)) if identity(entry.row) in added]


def remove(installs: list[Settings], is_meant: Callable[[Entry], bool]) -> list[Entry]:
    with Record("exceptions", wait=LOCK_SECONDS):
        removed = list(filter(is_meant, entries(installs)))
        gone = {identity(entry.row) for entry in removed}
        holders = unique(settings for entry in removed for settings in entry.installs)
        require_changeable(holders)
        for settings in holders:
            rows = load(path := settings.exceptions_path)
            save(path, [row for row in rows if identity(whole(row, settings)) not in gone])
    return removed


def require_changeable(installs: Iterable[Settings]) -> None:
    for settings in installs:
        folder = os.path.dirname(settings.path)
        if not os.access(folder, os.W_OK):
            raise Problem(
                f"Only an administrator can change {settings.exceptions_path}. Nothing was changed."
            )
        if is_early(folder):
            raise Problem(
                f"The guard of {title(settings)} is an earlier release, which would misread the "
                "change. Upgrade it first: `fg-hooks doctor` gives the command."
            )
