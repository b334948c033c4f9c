"""The command lines by which hosts start the hook. Hosts trust them by their bytes."""

from __future__ import annotations

import shlex
import sys
from pathlib import PureWindowsPath
from typing import Any

from cursor_guardrail import which
from fg_cli.errors import Problem
from fg_cli.interpreter import ask
from fg_cli.ownership import own_handlers
from fg_cli.places import Install
from fg_hosts.starts import IF_PRESENT, ISOLATED, double_quote

NOT_IN_CHECKOUT = "fg: the hook of this project is not in this checkout, so it checks nothing."


def quote(word: str) -> str:
    """Gemini CLI expands $NAME in its settings, even inside quotes."""
    return shlex.quote(word).replace("$", "$''")


def posix_command(install: Install, python: str) -> str:
    scripts = [quote(str(install.live_folder / script)) for script in install.host.scripts]
    return " ".join([quote(python), ISOLATED, *scripts])


def windows_paths(install: Install, python: str) -> tuple[str, str]:
    script = install.live_folder / install.host.script
    return PureWindowsPath(python).as_posix(), script.as_posix()


def windows_command(install: Install, python: str, has_py: bool) -> str:
    return install.host.windows_command(install.scope, *windows_paths(install, python), has_py)


def named_python_command(install: Install, python: str) -> str:
    if command := install.host.named_python_command(*windows_paths(install, python)):
        return command
    raise Problem(
        f"{install.host.title} may run its hooks in one of several shells, and no way to quote "
        f"{python} suits them all. Name a Python whose path has no space or other sign, "
        "or leave --python out."
    )


def names_python(install: Install, config: Any, python: str) -> bool:
    """Do the entries in a parsed file already have the command that `--python` gives on Windows?"""
    named = install.host.named_python_command(*windows_paths(install, python))
    present = [install.host.command(handler.body) for handler in own_handlers(install, config)]
    return bool(named) and any(command.startswith(named) for command in present)


def absence_notice(install: Install, event: str) -> str:
    """Python that prints the host's own form of a notice."""
    reply = install.host.notice(event, NOT_IN_CHECKOUT)
    if isinstance(reply, str):
        return f"print({reply!r})"
    return f"print(__import__('json').dumps({reply!r}))"


def project_command(install: Install, event: str, program: str) -> str:
    """A command that passes, with a notice, when a checkout has taken its script away.

    The host keeps its entries then, and would take Python's exit 2 for a denial. Python itself
    looks for the script: that costs no process, and is one simple command in sh and in PowerShell,
    as long as the code holds no double quote, $, backtick or backslash.
    """
    folder = install.host.project_path(install.root)
    code = f"{IF_PRESENT} else {absence_notice(install, event)}"
    paths = [double_quote(f"{folder}/{script}") for script in install.host.scripts]
    return " ".join([program, ISOLATED, "-c", f'"{code}"', *paths])


def handler(
    install: Install, event: str, python: str, deadline: float, named: bool = False
) -> dict[str, Any]:
    """The object that registers the hook for an event. `named`: the user chose this Python."""
    host = install.host
    tail = "".join(" " + word for word in host.arguments(event))
    windows = ""
    if install.in_project:  # The same bytes, whichever system installs it.
        posix = project_command(install, event, "python3") + tail
        if host.windows_key:
            windows = project_command(install, event, "py -3") + tail
    elif sys.platform == "win32" and named:
        posix = windows = named_python_command(install, python) + tail
    elif sys.platform == "win32":
        windows = windows_command(install, python, has_py=bool(ask(which("py"), "-3"))) + tail
        posix = windows
    else:
        posix = posix_command(install, python) + tail
    # A teammate's machine may lack the command, and that must not block every action there.
    closed = not install.in_project
    return host.handler(event, posix, windows, host.timeout(deadline), closed)
