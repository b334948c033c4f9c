"""Whose is an entry in a host's file?

Other tools use the same script names. So what decides is where the script lies, what it holds, and
whether the command has the form that only install writes.
"""

from __future__ import annotations

import os
import re
from enum import Enum
from pathlib import Path
from typing import Any

from cursor_guardrail import peek
from fg_cli.places import Install
from fg_cli.receipt import Receipt
from fg_hosts.catalogue import HOSTS
from fg_hosts.configs import script_path
from fg_hosts.host import Handler
from fg_hosts.starts import (
    ISOLATED,
    POWERSHELL_STARTER,
    STARTER,
    Start,
    has_drive,
    is_absolute,
    is_fg_hook,
    lies_in,
    started,
)

VENDOR_FOLDER = "fireraven"
VENDOR_BOOTSTRAP = "_bootstrap.py"
VENDOR_NAMES = "|".join(name for host in HOSTS.values() for name in host.vendor_names)
VENDOR_SCRIPT = rf"(run_)?({VENDOR_NAMES})_guardrail\.(py|ps1)"


class Owner(Enum):
    FG = "fg"
    VENDOR = "vendor"
    OTHER = "other"


def owner(install: Install, command: Any, vendors_file: bool = False) -> Owner:
    """`vendors_file` is for a file of hooks that the vendor's installer made for itself."""
    if not (start := started(command)):
        return Owner.OTHER
    if install.host.fits(start) and is_ours(install, start):
        return Owner.FG
    if re.fullmatch(VENDOR_SCRIPT, start.name) and (vendors_file or is_vendors(install, start)):
        return Owner.VENDOR
    return Owner.OTHER


def own_handlers(install: Install, config: Any) -> list[Handler]:
    """fg's handlers in a parsed file."""
    host = install.host
    return [
        handler
        for handler in host.handlers(config)
        if owner(install, host.command(handler.body)) is Owner.FG
    ]


def place(install: Install, start: Start) -> str:
    return script_path(install.host, start, install.scope, install.root)


def is_here(install: Install, start: Start) -> bool:
    """Does it start a script in this install's own folder?"""
    script = place(install, start)
    return lies_in(script, str(install.folder)) or lies_in(script, str(install.live_folder))


def is_ours(install: Install, start: Start) -> bool:
    if is_here(install, start):
        hook = str(install.folder / install.host.script)
        if is_fg_hook(hook) or has_our_form(start):
            return True
        if is_windows_form(start) and Receipt.load(install.folder).laid:
            return True
        # Such an entry is dead, and would start fg's script once that is laid down.
        return not os.path.lexists(hook)
    # The home was moved, or the host's file came from another machine.
    script = place(install, start)
    gone = not peek(script)
    if has_our_form(start) and names_its_python(start) and script.endswith(f"/hooks/{start.name}"):
        return gone or is_fg_hook(script)
    return gone and in_hosts_folder(install, script)


def has_our_form(start: Start) -> bool:
    """Python in isolated mode, and then either fg's starter or a host's name."""
    if start.starter:
        return start.starter == f"{os.path.dirname(start.script)}/{STARTER}"
    return start.optional or (start.lead[-2:] == ISOLATED.split() and bool(start.arguments))


def names_its_python(start: Start) -> bool:
    """Outside a project, install gives Python's full path, or on Windows its launcher."""
    return bool(start.lead) and (is_absolute(start.lead[0]) or has_drive(start.script))


def is_windows_form(start: Start) -> bool:
    """Cursor's command on Windows, which the vendor writes too."""
    return start.lead[:2] == ["py", "-3"] or start.name == POWERSHELL_STARTER


def in_hosts_folder(install: Install, script: str) -> bool:
    """Does a script lie in the hooks folder of this host, in any home or project?"""
    names = filter(None, (install.host.user_folder, install.host.project_folder))
    return os.path.dirname(script).endswith(tuple(f"/{name}/hooks" for name in names))


def is_vendors(install: Install, start: Start) -> bool:
    if in_vendors_folder(start):
        return True
    script = place(install, start)
    if not (is_here(install, start) or in_hosts_folder(install, script)) or is_fg_hook(script):
        return False
    return not os.path.lexists(script) or has_vendors_files(script)


def in_vendors_folder(start: Start) -> bool:
    return f"/{start.script}".endswith(f"/hooks/{VENDOR_FOLDER}/{start.name}")


def has_vendors_files(script: str) -> bool:
    """Each of the vendor's scripts loads its code through _bootstrap.py, and reads config.env."""
    folder = os.path.dirname(script)
    if os.path.exists(os.path.join(folder, VENDOR_BOOTSTRAP)):
        return True
    if "from _bootstrap import" in peek(script):
        return True
    settings = peek(os.path.join(folder, "config.env"))
    return "FIRERAVEN_" in settings and "FG_" not in settings


def scripts_of_others(install: Install, config: Any) -> list[str]:
    """The files in this install's folder that other tools' entries start, by their names in it."""
    folder = os.path.realpath(install.folder)
    names = []
    for handler in install.host.handlers(config):
        command = install.host.command(handler.body)
        start = started(command)
        if not start or owner(install, command) is not Owner.OTHER:
            continue
        script = place(install, start)
        if not script or is_fg_hook(script):
            continue
        path = Path(os.path.realpath(os.path.dirname(script)), start.name)
        if path.is_relative_to(folder):
            names.append(path.relative_to(folder).as_posix())
    return names
