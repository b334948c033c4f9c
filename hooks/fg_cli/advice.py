"""What install tells the user once its work is done."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from cursor_guardrail import KEY, PROJECT, Settings
from fg_cli import (
    agents,
    bytecode,
    certificates,
    checkup_files,
    cli_copy,
    contents,
    installs,
    project,
    settings_file,
    vendor,
)
from fg_cli.errors import Problem
from fg_cli.places import Install
from fg_cli.plan import Plan
from fg_cli.results import PROBLEM, reinstall
from fg_cli.rule_names import RuleNames

# ---- Of one install


def notes(plan: Plan) -> Iterator[str]:
    install = plan.install
    settings = plan.settings
    if plan.vendor_commands:
        yield "Took over from the vendor's hooks."
        yield from vendor.leftovers(install)
    yield from key_notes(install, settings, has_key=KEY in settings_file.values(plan.config))
    if install.in_project:
        yield from project_notes(install, settings)
    for found in install.host.inactive(install.scope, install.root):
        yield f"{found.reason} {found.fix}"
    if fault := certificates.fault(install, settings):
        yield f"{fault.message} {fault.fix}"
    for mistake in RuleNames([settings]).disable_faults(settings.disabled):
        yield f"In FG_DISABLE, {mistake}"
    if settings.missing:
        yield missing_key(install, settings)


def key_notes(install: Install, settings: Settings, has_key: bool) -> Iterator[str]:
    if has_key and settings.local:
        yield "The key in config.env is not used while FG_BACKEND is local."
    elif settings.local:
        verb = "configure FG_BACKEND=fireguard" if install.in_project else "configure"
        yield f"Only local rules apply. To use FireGuard too, run {install.command(verb)}."
    if settings.api_key and not has_key and not install.in_project:
        yield (
            "Only this shell's environment has the key, and the agent's may not. "
            f"Run {install.command('configure')}."
        )
    if install.is_system and (has_key or not settings.local):
        yield settings_file.shared_key_warning(install.live_folder / "config.env")


def project_notes(install: Install, settings: Settings) -> Iterator[str]:
    paths = (install.file, *install.companions, *reversed(contents.wanted(install)))
    *names, last = map(install.name_in_project, paths)
    yield f"Commit {', '.join(names)} and {last}. The hook runs wherever `python3` is on PATH."
    if not settings.local:
        yield f"Each teammate needs {KEY} and {PROJECT} in the agent's environment."
    if hidden := project.hidden_from_git(install):
        yield f"{hidden} {project.UNIGNORE}"


def missing_key(install: Install, settings: Settings) -> str:
    blocked = f"Everything is blocked until the key is set: {' and '.join(settings.missing)}"
    go_local = f"For local rules with no account, run {install.command('install --local')}."
    if install.in_project:
        return f"{blocked} must be in the environment.\n{go_local}"
    set_key = f"Run {install.command('configure')} to set the key."
    return f"{blocked} must be in {install.config}.\n{set_key} {go_local}"


# ---- Of the whole command


def closing_words(scope: str, root: str) -> Iterator[str]:
    """Where the command line is, and what this command did not cover, with the one that does."""
    yield from launcher_notes(scope, root)
    if scope == "user":
        yield from user_notes()
    for other in installs.others_in_force(scope):
        with contextlib.suppress(Problem, OSError):  # Doctor names what cannot be read.
            if is_damaged(other):
                yield f"The guard of {other.title} is damaged. {reinstall(other)}"
    for other in agents.unguarded(scope, root):
        yield f"{other.host.title} is on this machine, and is not guarded. {reinstall(other)}"


def launcher_notes(scope: str, root: str) -> Iterator[str]:
    copy = cli_copy.place(scope, root)
    launcher = copy.launcher
    if not launcher.exists():
        return
    is_staged = scope == "system" and bool(root)
    if not cli_copy.starts_fg(str(launcher)):
        yield (
            f"{launcher} is another program, and stays. "
            f"Where fg names `fg-hooks`, run `python3 {copy.entry}`."
        )
    elif is_staged or cli_copy.on_path(launcher):
        yield f"The command line is {launcher}."
    else:
        yield f"The command line is {launcher}. Add {launcher.parent} to PATH to call it by name."


def user_notes() -> Iterator[str]:
    user = os.environ.get("SUDO_USER", "root")
    if os.environ.get("USER") == "root" and user != "root":
        yield f"Under sudo this guards only root. To guard {user}, run it again without sudo."
    for other in vendor.still_running():
        danger = "whose updater can remove fg"
        yield f"{other.title} runs the vendor's hook, {danger}. {reinstall(other)}"


def is_damaged(install: Install) -> bool:
    """The denial that led here may be a project's or the system's, which need their own flags."""
    results = list(checkup_files.code(install))
    if install.is_system:
        results += checkup_files.cache(install)
    else:
        # Git ignores bytecode, and what a repository supplies is not safe to load, so it just goes.
        bytecode.forget(*contents.sources(install))
    return any(result.status == PROBLEM for result in results)
