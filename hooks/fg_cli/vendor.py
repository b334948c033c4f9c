"""Take over from Fireraven's own hooks, which live in a host's hooks/ or hooks/fireraven/."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from cursor_guardrail import SETTINGS, setting_value
from fg_cli import settings_file
from fg_cli.errors import Problem
from fg_cli.ownership import VENDOR_BOOTSTRAP, VENDOR_FOLDER, Owner, in_vendors_folder
from fg_cli.places import Install
from fg_cli.registration import Registration
from fg_hosts.catalogue import HOSTS
from fg_hosts.starts import started

FILES = [
    VENDOR_BOOTSTRAP,
    "core",
    "adapters",
    "assets",
    "config.example.env",
    "VERSION",
    "install_meta.json",
    "update.log",
    "state",
]
SETTING_NAME = (
    r"FIRERAVEN_(HOOKS_\w+|UPDATE_CHECK\w*|\w*INSTALL(_DIR)?|CONFIG_PATH|AGENT|SCRIPTS_DIR)"
)


def is_setting(name: str) -> bool:
    return bool(re.fullmatch(SETTING_NAME, name))


def other_file(install: Install) -> list[Registration]:
    """The vendor's own file of hooks, on a host where it does not share ours."""
    path = install.file.parent / install.host.vendor_file
    if install.host.vendor_file and path.exists():
        return [Registration(install, path)]
    return []


def commands(registrations: list[Registration]) -> list[str]:
    """The vendor's live commands."""
    return [command for file in registrations for command in file.commands([Owner.VENDOR])]


def in_subfolder(command: str) -> bool:
    start = started(command)
    return start is not None and in_vendors_folder(start)


def settings(install: Install) -> dict[str, str]:
    """Its settings in its newer folder. In the older one, its config.env simply becomes ours."""
    text = settings_file.read(install.folder / VENDOR_FOLDER / "config.env") or ""
    found = {}
    for name, value in settings_file.values(text).items():
        if name == "FIRERAVEN_FAIL_MODE":
            found[name] = "open" if value.lower() == "open" else "closed"  # as the vendor reads it
        elif name in SETTINGS:
            with contextlib.suppress(ValueError):
                found[name] = setting_value(name, value)
    return found


def leftovers(install: Install) -> Iterator[str]:
    unused = "are no longer used, and you can delete them"
    newer = install.folder / VENDOR_FOLDER
    older = install.folder
    used = []
    if newer.is_dir():
        used.append(newer)
        yield f"The vendor's files in {newer} {unused}."
    if (older / VENDOR_BOOTSTRAP).exists():
        used.append(older)
        names = ", ".join(name for name in FILES if (older / name).exists())
        yield f"The vendor's files in {older} {unused}: {names}."
    for folder in used:
        state = folder / "state"
        if state.is_dir():
            yield f"{state} holds raw prompts and file text that the vendor's hook stored."


def still_running() -> Iterator[Install]:
    """Where the vendor's hook is registered. Its self-update can remove fg's entries in Cursor."""
    for install in map(Install, HOSTS.values()):
        with contextlib.suppress(Problem):
            if commands([Registration(install), *other_file(install)]):
                yield install
