"""All that doctor can tell about an install without running it."""

from __future__ import annotations

from collections.abc import Iterator

from cursor_guardrail import Settings, which
from fg_cli import (
    certificates,
    checkup_entries,
    checkup_files,
    checkup_settings,
    companions,
    project,
)
from fg_cli.errors import Problem
from fg_cli.interpreter import ask
from fg_cli.places import Install
from fg_cli.results import MEND_THE_FILE, PROBLEM, WARNING, Result, reinstall
from fg_hosts.activity import Inactive


def as_result(found: Inactive) -> Result:
    return Result("active", WARNING if found.warning else PROBLEM, found.reason, found.fix)


def activity(install: Install) -> Iterator[Result]:
    yield from map(as_result, install.host.inactive(install.scope, install.root))
    if not install.in_project:
        return
    if hidden := project.hidden_from_git(install):
        yield Result("active", WARNING, hidden, project.UNIGNORE)
    has_python = bool(ask(which("python3")))
    yield from map(as_result, install.host.project_faults(install.root, has_python))


def roots(install: Install, settings: Settings) -> Iterator[Result]:
    if fault := certificates.fault(install, settings):
        yield fault


def surviving(check: str, results: Iterator[Result], fix: str = MEND_THE_FILE) -> Iterator[Result]:
    """A file that cannot be read ends only the check that needs it."""
    try:
        yield from results
    except (Problem, OSError) as error:
        yield Result(check, PROBLEM, str(error), fix)


def read_all(install: Install, settings: Settings) -> Iterator[Result]:
    yield from surviving("registration", checkup_entries.registration(install, settings))
    yield from surviving("files", checkup_files.code(install), reinstall(install))
    yield from surviving("files", companions.faults(install))
    yield from surviving("modes", checkup_files.modes(install))
    yield from surviving("settings", checkup_settings.values(install, settings))
    yield from surviving("active", activity(install))
    yield from surviving("certificates", roots(install, settings))
