"""Write an edited file of hooks, or show the edit."""

from __future__ import annotations

import difflib
from pathlib import Path

from fg_cli import files
from fg_cli.errors import Problem
from fg_cli.installs import Install
from fg_cli.registration import Registration
from fg_cli.terminal import say


def preview_edit(file: Registration) -> None:
    old, new = (file.before or "").splitlines(), file.text.splitlines()
    for line in difflib.unified_diff(old, new, file.name, file.name, n=0, lineterm=""):
        say("  " + line)


def backup_base(install: Install, file: Registration) -> Path:
    """What a host file's backups are named after. A project's go where git ignores them."""
    return install.folder / file.path.name if install.scope == "project" else file.path


def save(install: Install, file: Registration) -> None:
    """Write a host's file, and say so."""
    if file.text != file.before:
        if files.read(file.path) != file.before:
            raise Problem(f"Another program changed {file.path} just now. Run this again.")
        kept = ""
        if file.before is not None:
            status, old = file.path.stat(), file.before.encode("utf-8", "surrogateescape")
            backup = files.back_up(backup_base(install, file), old, status.st_mode & 0o777)
            kept = f" The old file is {backup}."
        files.write(file.path, file.text, install.settings_mode if file.before is None else None)
        say(f"  Wrote {file.path}.{kept}")
    files.sweep(file.path)
