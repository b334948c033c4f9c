"""What doctor can tell by reading an install's settings and exceptions."""

from __future__ import annotations

from collections.abc import Iterator

from cursor_guardrail import KEY, PROJECT, Settings, unique
from fg_cli import exceptions_file, settings_file, vendor
from fg_cli.places import Install
from fg_cli.results import MEND_THE_FILE, OK, PROBLEM, WARNING, Result
from fg_cli.rule_names import RuleNames

CHECK = "settings"


def values(install: Install, settings: Settings) -> Iterator[Result]:
    written = settings_file.values(settings_file.read(install.config) or "")
    yield validity(install, settings)
    if KEY in written:
        yield from stored_key(install, settings)
    if not install.in_project:
        yield from borrowed(install, settings, written)
    yield from misspelt(install, settings)
    yield from disabled(install, settings)
    try:
        exceptions_file.load(settings.exceptions_path)
    except exceptions_file.Unreadable as error:
        yield Result(CHECK, PROBLEM, error.fault, MEND_THE_FILE)


def validity(install: Install, settings: Settings) -> Result:
    if settings.missing and install.in_project:
        names = " and ".join(settings.missing)
        message = f"Everything is blocked: {names} must be in the environment."
        return Result(CHECK, PROBLEM, message, "Export that where the agent starts.")
    if settings.problem:
        fix = f"Run {install.command('configure')}, or edit the file."
        return Result(CHECK, PROBLEM, f"Everything is blocked: {settings.problem}", fix)
    if settings.local:
        return Result(CHECK, OK, f"{install.config} is valid: local rules only.")
    fail_mode = "open" if settings.fails_open else "closed"
    return Result(CHECK, OK, f"{install.config} is valid: FireGuard, failing {fail_mode}.")


def stored_key(install: Install, settings: Settings) -> Iterator[Result]:
    if install.in_project:
        message = f"{install.config} holds a key, and is part of the repository."
        fix = "Remove it, set it in the environment, and rotate it if it was committed."
        yield Result(CHECK, PROBLEM, message, fix)
    elif settings.local:
        fix = f"Run {install.command('configure FG_BACKEND=fireguard')}, or remove the key."
        yield Result(CHECK, PROBLEM, "A key is set but unused, because FG_BACKEND is local.", fix)


def borrowed(install: Install, settings: Settings, written: dict[str, str]) -> Iterator[Result]:
    in_force = {KEY: settings.api_key, PROJECT: settings.project_id}
    names = " and ".join(name for name, value in in_force.items() if value and name not in written)
    if names:
        message = f"Only this shell's environment gives {names}, and the agent's may not."
        yield Result(CHECK, WARNING, message, f"Run {install.command('configure')}.")


def misspelt(install: Install, settings: Settings) -> Iterator[Result]:
    for name in unique(settings.unknown):
        hint = settings_file.nearest(name)
        meant_for_fg = name.startswith(("FG_", "FIRERAVEN_")) or bool(hint)
        if meant_for_fg and not vendor.is_setting(name):
            message = f"{name[:60]} in {install.config} is not a setting, so it does nothing.{hint}"
            yield Result(CHECK, PROBLEM, message, "Correct that line, or remove it.")


def disabled(install: Install, settings: Settings) -> Iterator[Result]:
    known, working = RuleNames([settings]), []
    for name in unique(settings.disabled):
        if fault := known.fault(name, groups_too=True):
            fix = f"Correct it in {install.config}, or remove it."
            yield Result(CHECK, PROBLEM, f"In FG_DISABLE, {fault}", fix)
        else:
            working.append(name)
    if working:
        message = f"FG_DISABLE switches off {', '.join(working)}."
        yield Result(CHECK, WARNING, message, "`fg-hooks allow` makes narrower exceptions.")
