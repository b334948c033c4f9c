"""Write an edited file of hooks, or show the edit."""

from __future__ import annotations

import difflib
from pathlib import Path

from fg_cli import files
from fg_cli.errors import Problem
from fg_cli.places import Install
from fg_cli.registration import Registration
from fg_cli.terminal import say


def preview_edit(file: Registration) -> None:
    old = (file.before or "").splitlines()
    new = file.text.splitlines()
    for line in difflib.unified_diff(old, new, file.name, file.name, n=0, lineterm=""):
        say("  " + line)


def backup_base(install: Install, file: Registration) -> Path:
    """What a host file's backups are named after. A project's go where git ignores them."""
    if install.in_project:
        return install.folder / file.path.name
    return file.path


def replace(install: Install, file: Registration) -> None:
    if files.read(file.path) != file.before:
        raise Problem(f"Another program changed {file.path} just now. Run this again.")
    if file.before is None:
        files.write(file.path, file.text, install.settings_mode)
        say(f"  Wrote {file.path}.")
        return
    mode = files.permissions(file.path)
    backup = files.back_up(backup_base(install, file), files.encode(file.before), mode)
    files.write(file.path, file.text)
    say(f"  Wrote {file.path}. The old file is {backup}.")


def save(install: Install, file: Registration) -> None:
    """Write a host's file if it was edited, and say so."""
    if file.text != file.before:
        replace(install, file)
    files.sweep(file.path)
