"""Write an edited file of hooks, or show the edit."""

from __future__ import annotations

import difflib

from fg_cli import files
from fg_cli.errors import Problem
from fg_cli.installs import Install
from fg_cli.registration import Registration
from fg_cli.terminal import say


def preview_edit(file: Registration) -> None:
    old, new = (file.before or "").splitlines(), file.text.splitlines()
    for line in difflib.unified_diff(old, new, file.name, file.name, n=0, lineterm=""):
        say("  " + line)


def save(install: Install, file: Registration) -> None:
    """Write a host's file, and say so. A project's backup goes where git ignores it."""
    if file.text != file.before:
        if files.read(file.path) != file.before:
            raise Problem(f"Another program changed {file.path} just now. Run this again.")
        beside = install.folder / file.path.name if install.scope == "project" else file.path
        if file.before is not None:
            files.write(files.backup_path(beside), file.before, file.path.stat().st_mode & 0o777)
        files.write(file.path, file.text, install.settings_mode if file.before is None else None)
        backup = "" if file.before is None else f" The old file is {files.backup_path(beside)}."
        say(f"  Wrote {file.path}.{backup}")
    files.sweep(file.path)
