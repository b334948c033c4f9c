"""A Python with no root certificates reaches no service, so the hook would fail open."""

from __future__ import annotations

import shlex

from cursor_guardrail import Settings, which
from fg_cli.errors import Problem
from fg_cli.interpreter import lacks_roots, lasting_python
from fg_cli.places import Install
from fg_cli.receipt import Receipt
from fg_cli.results import PROBLEM, Result

ADD_ROOTS = (
    "With python.org's build for macOS, run `Install Certificates.command` "
    "in its folder in /Applications. On Linux, install the ca-certificates package."
)


def needed(settings: Settings) -> bool:
    return not settings.local or bool(settings.advisories)


def python_of(install: Install) -> str:
    if install.in_project:
        return which("python3")
    return Receipt.load(install.folder).python


def fix(install: Install) -> str:
    if install.in_project:
        return f"{ADD_ROOTS} Or put another `python3` first on PATH."
    try:
        other = lasting_python(shared=install.is_system, tls=True)
    except Problem:
        return ADD_ROOTS
    if lacks_roots(other):
        return ADD_ROOTS
    command = install.command(f"install --python {shlex.quote(other)}")
    return f"{ADD_ROOTS} Or run {command}."


def fault(install: Install, settings: Settings) -> Result | None:
    """What is wrong with the installed hook's Python, if anything is."""
    python = python_of(install)
    if not (needed(settings) and python and lacks_roots(python)):
        return None
    message = f"{python} has no root certificates, so the hook cannot reach a service over https."
    return Result("certificates", PROBLEM, message, fix(install))
