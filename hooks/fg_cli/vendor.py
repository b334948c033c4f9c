"""Take over from Fireraven's own hooks, which live in a host's hooks/ or hooks/fireraven/."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from cursor_guardrail import SETTINGS, setting_value
from fg_cli import settings_file
from fg_cli.errors import Problem
from fg_cli.installs import Install
from fg_cli.ownership import VENDOR_FOLDER as SUBFOLDER
from fg_cli.ownership import Owner, in_vendors_folder
from fg_cli.registration import Registration
from fg_hosts.catalogue import HOSTS
from fg_hosts.configs import started

FILES = [
    "_bootstrap.py",
    "core",
    "adapters",
    "assets",
    "config.example.env",
    "VERSION",
    "install_meta.json",
    "update.log",
    "state",
]


def is_setting(name: str) -> bool:
    return bool(
        re.fullmatch(
            r"FIRERAVEN_(HOOKS_\w+|UPDATE_CHECK\w*|\w*INSTALL(_DIR)?|CONFIG_PATH|AGENT|SCRIPTS_DIR)",
            name,
        )
    )


def other_file(install: Install) -> list[Registration]:
    """The vendor's own file of hooks, on a host where it does not share ours."""
    path = install.file.parent / install.host.vendor_file
    return [Registration(install, path)] if install.host.vendor_file and path.exists() else []


def commands(registrations: list[Registration]) -> list[str]:
    """The vendor's live commands."""
    return [command for file in registrations for command in file.commands([Owner.VENDOR])]


def in_subfolder(command: str) -> bool:
    start = started(command)
    return start is not None and in_vendors_folder(start)


def settings(install: Install) -> dict[str, str]:
    """The vendor's settings in its newer folder. In the older one, its config.env simply becomes ours."""
    found = {}
    for name, value in settings_file.values(
        settings_file.read(install.folder / SUBFOLDER / "config.env") or ""
    ).items():
        if name == "FIRERAVEN_FAIL_MODE":
            found[name] = "open" if value.lower() == "open" else "closed"  # as the vendor reads it
        elif name in SETTINGS:
            with contextlib.suppress(ValueError):
                found[name] = setting_value(name, value)
    return found


def leftovers(install: Install) -> Iterator[str]:
    if (install.folder / SUBFOLDER).is_dir():
        yield f"The vendor's files in {install.folder / SUBFOLDER} are no longer used, and you can delete them."
    if (install.folder / FILES[0]).exists():
        names = ", ".join(name for name in FILES if (install.folder / name).exists())
        yield f"The vendor's files in {install.folder} are no longer used, and you can delete them: {names}."
    for folder in (install.folder / SUBFOLDER, install.folder):
        if (folder / "state").is_dir() and (
            folder.name == SUBFOLDER or (folder / FILES[0]).exists()
        ):
            yield f"{folder / 'state'} holds raw prompts and file text that the vendor's hook stored."


def still_running() -> Iterator[Install]:
    """The hosts on which the vendor's hook is registered. Its self-update can remove fg's entries from Cursor."""
    for install in map(Install, HOSTS.values()):
        with contextlib.suppress(Problem):
            if commands([Registration(install), *other_file(install)]):
                yield install
