"""What doctor can tell about an install by reading: its registration, files, settings and modes."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cursor_guardrail import KEY, PROJECT, Settings, which
from fg_cli import bytecode, certificates, exceptions_file, payload, project, settings_file, vendor
from fg_cli.errors import Problem
from fg_cli.installs import Install
from fg_cli.interpreter import ask
from fg_cli.ownership import is_here, own_handlers
from fg_cli.receipt import RECEIPT, Receipt
from fg_cli.registration import Registration
from fg_cli.settings_file import nearest
from fg_hosts.activity import inactive
from fg_hosts.configs import parse, started
from fg_rules.catalogue import GROUPS, meaning

OK, WARNING, PROBLEM = "ok", "warning", "problem"


@dataclass
class Result:
    check: str
    status: str
    message: str
    fix: str = ""


def reinstall(install: Install) -> str:
    return f"Run {install.command('install')}."


def registration(install: Install, settings: Settings) -> Iterator[Result]:
    host, path = install.host, install.file
    file = Registration(install)
    if file.before is None:
        yield Result("registration", PROBLEM, f"{path} is missing.", reinstall(install))
        return
    config, reasons = parse(host, file.text)
    for reason in reasons:
        mended = "BOM" in reason or "trailing comma" in reason or not file.root
        fix = reinstall(install) if mended else "Mend that in an editor."
        yield Result("registration", PROBLEM, f"{host.title} drops all of {path}: {reason}.", fix)
    for note in file.shadowed():
        yield Result("registration", WARNING, note, "Merge the two.")
    if vendor.commands([file, *vendor.other_file(install)]):
        yield Result(
            "registration",
            PROBLEM,
            f"The vendor's hook is registered in {host.title}.",
            reinstall(install),
        )
    elif config:
        faults = list(entries(install, config, settings))
        yield from faults
        if not (faults or reasons):
            yield Result("registration", OK, f"{path} loads, with all {len(host.events)} events.")
    elif not reasons:
        yield Result("registration", PROBLEM, f"{path} registers no hook.", reinstall(install))


def entries(install: Install, config: dict[str, Any], settings: Settings) -> Iterator[Result]:
    """Each kind of fault once, with the events that have it."""
    host, shapes, own = install.host, set(), own_handlers(install, config)
    faults: dict[tuple[str, str, str], list[str]] = {}
    for event in host.events:
        handlers = [(path, handler) for path, handler in own if path[1] == event]
        found = (
            []
            if len(handlers) == 1
            else [(PROBLEM, "is registered twice" if handlers else "is not registered", "")]
        )
        for path, handler in handlers:
            found += entry_faults(
                install, event, handler, config["hooks"][event][path[2]], settings
            )
            shapes.add(host.command(handler).replace(f" {event}", "").replace(f"'{event}'", ""))
        for fault in dict.fromkeys(found):
            faults.setdefault(fault, []).append(event)
    for (status, what, fix), events in faults.items():
        message = f"In {install.file}, the hook {what}: {', '.join(events)}."
        yield Result("registration", status, message, fix or reinstall(install))
    if len(shapes) > 1:
        yield Result(
            "registration",
            PROBLEM,
            f"The entries in {install.file} differ in command.",
            reinstall(install),
        )


def entry_faults(
    install: Install, event: str, handler: dict[str, Any], entry: dict[str, Any], settings: Settings
) -> Iterator[tuple[str, str, str]]:
    host = install.host
    start = started(host.command(handler))
    if start and not is_here(install, start):
        yield PROBLEM, f"starts {start.script}, and not the copy in {install.live_folder}", ""
    if start and install.scope == "project" and not start.optional:
        yield WARNING, "can block everything on a branch that lacks its script", ""
    if entry.get("matcher", "") not in ("", "*", ".*", host.matchers.get(event)):
        # Install sets the matcher of its own entry, but a group's may serve other tools too.
        fix = "Remove the matcher from that entry." if host.nested else ""
        yield PROBLEM, "has a matcher that lets actions by", fix
    if event not in host.gates:
        return
    timeout = handler.get(host.timeout_key)
    if host.timeout_key and not (
        isinstance(timeout, (int, float)) and timeout > settings.deadline * host.timeout_unit
    ):
        yield (
            PROBLEM,
            f"has no timeout above the {settings.deadline:g} s that a request and a dialog may take",
            "",
        )
    for key, value in host.fail_closed.items() if install.scope != "project" else ():
        if key not in handler:
            yield PROBLEM, f"lacks {key}, so a crash lets the action pass", ""
        elif handler[key] != value:
            yield (
                WARNING,
                f"has {key} turned off, so a crash lets the action pass",
                f"Set it to {str(value).lower()}.",
            )


def code(install: Install) -> Iterator[Result]:
    current = payload.fingerprints(payload.bundle())
    laid = Receipt.load(install.folder).laid or current
    missing, changed = payload.damage(install.folder, laid)
    if (install.folder / RECEIPT).exists() and not Receipt.is_in(install.folder):
        changed.append(RECEIPT)
    for names, state in ((missing, "Missing from"), (changed, "Changed since the install, in")):
        if names:
            yield Result(
                "files",
                PROBLEM,
                f"{state} {install.folder}: {', '.join(names)}.",
                reinstall(install),
            )
    if not (missing or changed):
        yield Result("files", OK, f"All {len(laid)} files in {install.folder} are as installed.")
        if laid != current:
            yield Result(
                "files",
                WARNING,
                "The hook is from another release than this command.",
                reinstall(install),
            )


def cache(install: Install) -> Iterator[Result]:
    if damaged := bytecode.damaged(payload.sources(install.folder)):
        names = ", ".join(source.relative_to(install.folder).as_posix() for source in damaged)
        message = f"The cached bytecode is damaged, in {install.folder}: {names}."
        yield Result("files", PROBLEM, message, reinstall(install))


def modes(install: Install) -> Iterator[Result]:
    if sys.platform == "win32":
        return
    inner = [
        path for pattern in ("*.py", "fg_*", "fg_*/*.py") for path in install.folder.glob(pattern)
    ]
    paths = [install.file.parent, install.file, install.folder, install.config, *inner]
    statuses = {path: path.stat() for path in paths if path.exists()}
    shared = install.scope == "system"

    def fault(message: str, command: str, culprits: list[Path]) -> Iterator[Result]:
        if culprits:
            fix = f"Run `{command} {shlex.join(map(str, culprits))}`."
            yield Result("modes", PROBLEM, f"{message} {', '.join(map(str, culprits))}.", fix)

    writable = [
        path for path, status in statuses.items() if status.st_mode & (0o022 if shared else 0o002)
    ]
    yield from fault("Other users can change", "chmod go-w", writable)
    if shared:
        unowned = [path for path, status in statuses.items() if status.st_uid and not install.root]
        yield from fault("Root does not own", "chown root", unowned)
        yield from fault(
            "Users cannot read",
            "chmod a+rX",
            [p for p, s in statuses.items() if not s.st_mode & 0o004],
        )
    elif (
        install.scope == "user"
        and install.config in statuses
        and statuses[install.config].st_mode & 0o077
    ):
        yield from fault(
            "The mode should be 0600, to keep other users out of", "chmod 600", [install.config]
        )


def values(install: Install, settings: Settings) -> Iterator[Result]:
    written, configure = (
        settings_file.values(settings_file.read(install.config) or ""),
        install.command("configure"),
    )
    if settings.missing and install.scope == "project":
        message = (
            f"Everything is blocked: {' and '.join(settings.missing)} must be in the environment."
        )
        yield Result("settings", PROBLEM, message, "Export that where the agent starts.")
    elif settings.problem:
        fix = f"Run {configure}, or edit the file."
        yield Result("settings", PROBLEM, f"Everything is blocked: {settings.problem}", fix)
    else:
        backend = (
            "local rules only"
            if settings.local
            else f"FireGuard, failing {settings.by_name['FIRERAVEN_FAIL_MODE']}"
        )
        yield Result("settings", OK, f"{install.config} is valid: {backend}.")
    if KEY in written and install.scope == "project":
        fix = "Remove it, set it in the environment, and rotate it if it was committed."
        yield Result(
            "settings",
            PROBLEM,
            f"{install.config} holds a key, and is part of the repository.",
            fix,
        )
    elif KEY in written and settings.local:
        fix = f"Run {install.command('configure FG_BACKEND=fireguard')}, or remove the key."
        yield Result(
            "settings", PROBLEM, "A key is set but unused, because FG_BACKEND is local.", fix
        )
    borrowed = [name for name in (KEY, PROJECT) if settings.by_name[name] and name not in written]
    if borrowed and install.scope != "project":
        message = f"Only this shell's environment gives {' and '.join(borrowed)}, and the agent's may not."
        yield Result("settings", WARNING, message, f"Run {configure}.")
    yield from spelling(install, settings)
    exceptions_file.load(settings.exceptions_path)


def spelling(install: Install, settings: Settings) -> Iterator[Result]:
    for name in dict.fromkeys(settings.unknown):
        ours = name.startswith(("FG_", "FIRERAVEN_")) or nearest(name)
        if ours and not vendor.is_setting(name):
            message = f"{name[:60]} in {install.config} is not a setting, so it does nothing.{nearest(name)}"
            yield Result("settings", PROBLEM, message, "Correct that line, or remove it.")
    if disabled := settings.disabled:
        unknown = [rule for rule in disabled if rule not in GROUPS and not meaning(rule)]
        note = f" No bundled rule is named {' or '.join(unknown)}." if unknown else ""
        message = f"FG_DISABLE switches off {', '.join(disabled)}.{note}"
        yield Result("settings", WARNING, message, "`fg-hooks allow` makes narrower exceptions.")


def activity(install: Install) -> Iterator[Result]:
    for found in inactive(install.host, install.scope, install.root):
        yield Result("active", WARNING if found.warning else PROBLEM, found.reason, found.fix)
    if install.scope == "project" and (hidden := project.hidden_from_git(install)):
        yield Result("active", WARNING, hidden, project.UNIGNORE)
    if install.host.name == "cursor" and install.scope == "project":
        if not ask(which("python3")):
            message = "`python3` is not a working Python 3.9 or newer, so the project's hook lets everything pass."
            yield Result(
                "active",
                PROBLEM,
                message,
                "Put one on PATH, or run `fg-hooks install` for this user.",
            )
        if any(map(os.path.islink, (install.file, install.file.parent))):
            message = f"Cursor refuses a project's hooks behind a symlink: {install.file}."
            yield Result("active", PROBLEM, message, "Put the file itself there.")


def roots(install: Install, settings: Settings) -> Iterator[Result]:
    if fault := certificates.fault(install, settings):
        yield Result("certificates", PROBLEM, *fault)


def read_all(install: Install, settings: Settings) -> Iterator[Result]:
    steps = {
        "registration": registration(install, settings),
        "files": code(install),
        "modes": modes(install),
        "settings": values(install, settings),
        "active": activity(install),
        "certificates": roots(install, settings),
    }
    for check, results in steps.items():
        try:
            yield from results
        except (Problem, OSError) as error:
            message = str(error).removesuffix(" Nothing was changed.")
            fix = (
                reinstall(install)
                if check == "files"
                else "Mend that file, and run `fg-hooks doctor` again."
            )
            yield Result(check, PROBLEM, message, fix)
