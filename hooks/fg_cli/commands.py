"""The command lines by which hosts start the hook."""

from __future__ import annotations

import re
import shlex
import sys
from pathlib import PureWindowsPath
from typing import Any

from fg_cli.installs import Install
from fg_cli.interpreter import ask
from fg_hosts.configs import IF_PRESENT

ISOLATED = "-I -S"  # No variable, site folder or working folder can put code into the hook, and it starts sooner.
POWERSHELL = "powershell -NoProfile -NonInteractive -ExecutionPolicy Bypass -File"
FIXED_TIMEOUT = 600  # above the longest deadline that the settings allow
NOT_IN_CHECKOUT = "fg: the hook of this project is not in this checkout, so it checks nothing."


def quote(word: str) -> str:
    return shlex.quote(word).replace(
        "$", "$''"
    )  # Gemini CLI expands $NAME in its settings, even inside quotes.


def double_quote(path: str) -> str:
    return path if re.fullmatch(r"[\w.:/-]+", path) else f'"{path}"'


def scripts(install: Install) -> list[str]:
    return (
        ["fg_start.py", install.host.script]
        if install.host.name == "cursor"
        else [install.host.script]
    )


def windows_command(install: Install, python: str, py: bool) -> str:
    """Hosts use PowerShell, cmd or Git Bash. What suits all three is a bare program, and forward slashes."""
    if install.host.name == "cursor":  # Cursor runs a hook in the folder of its hooks.json.
        flags = f" {ISOLATED}" if install.scope == "system" else ""
        return (
            f"py -3{flags} hooks/cursor_guardrail.py"
            if py
            else f"{POWERSHELL} hooks/run_cursor_guardrail.ps1"
        )
    path = PureWindowsPath(python).as_posix()
    program = "py -3" if py else path if double_quote(path) == path else "python"
    return f"{program} {ISOLATED} {double_quote((install.live_folder / install.host.script).as_posix())}"


def absence_notice(install: Install, event: str) -> str:
    """Python that prints the host's own form of a notice."""
    reply = install.host.notice(event, NOT_IN_CHECKOUT)
    if isinstance(reply, str):
        return f"print({reply!r})"
    return f"print(__import__('json').dumps({reply!r}))"


def project_command(install: Install, event: str, program: str, windows: bool) -> str:
    """A command that passes, with a notice, when a checkout has taken its script away.

    The host keeps its entries then, and would take Python's exit 2 for a denial. Python itself
    looks for the script: that costs no process, and is one simple command in sh and in PowerShell,
    as long as the code holds no double quote, $, backtick or backslash.
    """
    folder = install.host.project_path(install.root, windows)
    code = f"{IF_PRESENT} else {absence_notice(install, event)}"
    paths = [double_quote(f"{folder}/{script}") for script in scripts(install)]
    return " ".join([program, ISOLATED, "-c", f'"{code}"', *paths])


def timeout(install: Install, deadline: float) -> int:
    return int(deadline) + 5 if install.host.name == "cursor" else FIXED_TIMEOUT


def handler(install: Install, event: str, python: str, deadline: float) -> dict[str, Any]:
    """The object that registers the hook for an event."""
    host, windows = install.host, ""
    if install.scope == "project":  # The same bytes, whichever system installs it.
        posix = project_command(install, event, "python3", False)
        windows = project_command(install, event, "py -3", True) if host.windows_key else ""
    elif sys.platform == "win32":
        posix = windows = windows_command(install, python, bool(ask("py", "-3")))
    else:
        posix = " ".join(
            [
                quote(python),
                ISOLATED,
                *(quote(str(install.live_folder / s)) for s in scripts(install)),
            ]
        )
    tail = "".join(" " + word for word in host.arguments(event))
    # A teammate's machine may lack the command, and that must not block every action there.
    closed = install.scope != "project"
    return host.handler(
        event, posix + tail, windows and windows + tail, timeout(install, deadline), closed
    )
