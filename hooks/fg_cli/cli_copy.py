"""The command line's own copy and its launcher.

They outlive the clone or the environment that installed them.
"""

from __future__ import annotations

import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from cursor_guardrail import CLI_HOME, LAUNCHER, peek
from fg_cli import files, payload
from fg_cli.receipt import Receipt
from fg_hosts.plugin_launcher import is_plugins
from fg_hosts.starts import ISOLATED

MARK = "Written by fg-hooks install."
ENTRY = b"""import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
try:
    from fg_cli.main import main
except Exception:  # Python trusts bytecode that was cut short, and this command is what mends it.
    sys.pycache_prefix, sys.dont_write_bytecode = os.devnull, True
    from fg_cli.main import main

if __name__ == "__main__":  # The workers of `review` load this file again.
    sys.exit(main())
"""


@dataclass
class Place:
    folder: Path
    launcher: Path

    @property
    def entry(self) -> Path:
        return self.folder / "fg"


def place(scope: str, root: str = "") -> Place:
    if scope != "system":
        return Place(Path(CLI_HOME), Path(LAUNCHER))
    if sys.platform == "win32":
        folder = Path(root or "C:/", "Program Files/fg")
        return Place(folder, folder / "fg-hooks.cmd")
    prefix = Path(root or "/", "usr/local")
    return Place(prefix / "lib/fg", prefix / "bin/fg-hooks")


def bundle() -> payload.Bundle:
    example = payload.example_settings().encode()
    return {**payload.bundle(payload.PACKAGES), "fg_cli/config.env.example": example, "fg": ENTRY}


def launcher_text(python: str, entry: Path) -> str:
    if sys.platform == "win32":
        command = f'"{python}" {ISOLATED} "{entry}"'.replace("%", "%%")
        # cmd reads a script in the console's code page, so a variable names the home folder.
        command = command.replace(str(Path.home()), "%USERPROFILE%")
        return f"@rem {MARK}\r\n@{command} %*\r\n"
    command = f"{shlex.quote(python)} {ISOLATED} {shlex.quote(str(entry))}"
    return f'#!/bin/sh\n# {MARK}\nexec {command} "$@"\n'


def is_ours(launcher: Path) -> bool:
    return MARK in peek(str(launcher))[:200] or is_plugins(str(launcher))


def starts_fg(program: str) -> bool:
    """Is this fg's command line: the launcher, a script of pip's, or a clone's `fg`?"""
    return is_ours(Path(program)) or "from fg_cli.main import main" in peek(program)


def install(python: str, scope: str = "user", root: str = "") -> None:
    """Lay both down. A launcher that pip or pipx put there is theirs, and stays."""
    copy = place(scope, root)
    payload.lay_down(copy.folder, bundle(), Receipt.load(copy.folder))
    payload.tidy(copy.folder)
    if is_ours(copy.launcher) or not copy.launcher.exists():
        live_entry = place(scope).entry  # where it will be once a stage is rolled out
        payload.put(copy.launcher, os.fsencode(launcher_text(python, live_entry)))
    files.sweep(copy.launcher)


def uninstall(scope: str, root: str) -> None:
    copy = place(scope, root)
    if is_ours(copy.launcher):
        copy.launcher.unlink()
    payload.take_away(copy.folder, bundle())


def on_path(launcher: Path) -> bool:
    return os.path.realpath(launcher.parent) in map(os.path.realpath, os.get_exec_path())
