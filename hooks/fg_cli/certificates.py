"""A Python with no root certificates reaches no service, so the hook would fail open."""

from __future__ import annotations

import contextlib
import shlex

from cursor_guardrail import Settings, which
from fg_cli.errors import Problem
from fg_cli.installs import Install
from fg_cli.interpreter import lacks_roots, lasting_python
from fg_cli.receipt import Receipt

ADD_ROOTS = (
    "With python.org's build for macOS, run `Install Certificates.command` "
    "in its folder in /Applications. On Linux, install the ca-certificates package."
)


def needed(settings: Settings) -> bool:
    return not settings.local or bool(settings.advisories)


def fault(install: Install, settings: Settings) -> tuple[str, str] | None:
    """What is wrong with the installed hook's Python, if anything is, and the fix."""
    python = which("python3") if install.scope == "project" else Receipt.load(install.folder).python
    if not (needed(settings) and python and lacks_roots(python)):
        return None
    message = f"{python} has no root certificates, so the hook cannot reach a service over https."
    if install.scope == "project":
        return message, f"{ADD_ROOTS} Or put another `python3` first on PATH."
    with contextlib.suppress(Problem):
        if not lacks_roots(other := lasting_python(shared=install.scope == "system", tls=True)):
            return (
                message,
                f"{ADD_ROOTS} Or run {install.command(f'install --python {shlex.quote(other)}')}.",
            )
    return message, ADD_ROOTS
