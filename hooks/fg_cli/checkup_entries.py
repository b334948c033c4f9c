"""What doctor can tell by reading the host's file of hooks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cursor_guardrail import Settings, unique
from fg_cli import vendor
from fg_cli.ownership import is_here, own_handlers
from fg_cli.places import Install
from fg_cli.registration import Registration
from fg_cli.results import OK, PROBLEM, WARNING, Result, reinstall
from fg_hosts.configs import parse
from fg_hosts.host import Handler, Host
from fg_hosts.starts import started

CHECK = "registration"
MATCH_ALL = ("", "*", ".*")


@dataclass(frozen=True)
class EntryFault:
    status: str
    what: str  # It follows "the hook".
    fix: str = ""  # if install does not mend it


def registration(install: Install, settings: Settings) -> Iterator[Result]:
    host = install.host
    file = Registration(install)
    if file.before is None:
        yield Result(CHECK, PROBLEM, f"{file.path} is missing.", reinstall(install))
        return
    parsed = parse(host, file.text)
    for fault in parsed.faults:
        fix = "Mend that in an editor."
        if fault.mendable or not file.root:
            fix = reinstall(install)
        yield Result(CHECK, PROBLEM, f"{host.title} drops all of {file.path}: {fault.reason}.", fix)
    for note in file.shadowed():
        yield Result(CHECK, WARNING, note, "Merge the two.")
    if vendor.commands([file, *vendor.other_file(install)]):
        message = f"The vendor's hook is registered in {host.title}."
        yield Result(CHECK, PROBLEM, message, reinstall(install))
    elif parsed.config:
        results = list(entries(install, parsed.config, settings))
        yield from results
        if not (results or parsed.faults):
            yield Result(CHECK, OK, f"{file.path} loads, with all {len(host.events)} events.")
    elif not parsed.faults:
        yield Result(CHECK, PROBLEM, f"{file.path} registers no hook.", reinstall(install))


def entries(install: Install, config: dict[str, Any], settings: Settings) -> Iterator[Result]:
    """Each kind of fault once, with the events that have it."""
    host = install.host
    own = [handler for handler in own_handlers(install, config) if handler.event in host.events]
    events_with: dict[EntryFault, list[str]] = {}
    for event in host.events:
        handlers = [handler for handler in own if handler.event == event]
        for fault in unique(event_faults(install, handlers, settings)):
            events_with.setdefault(fault, []).append(event)
    for fault, events in events_with.items():
        message = f"In {install.file}, the hook {fault.what}: {', '.join(events)}."
        yield Result(CHECK, fault.status, message, fault.fix or reinstall(install))
    if len({command_without_event(host, handler) for handler in own}) > 1:
        message = f"The entries in {install.file} differ in command."
        yield Result(CHECK, PROBLEM, message, reinstall(install))


def command_without_event(host: Host, handler: Handler) -> str:
    command = host.command(handler.body)
    return command.replace(f" {handler.event}", "").replace(f"'{handler.event}'", "")


def event_faults(
    install: Install, handlers: list[Handler], settings: Settings
) -> Iterator[EntryFault]:
    if not handlers:
        yield EntryFault(PROBLEM, "is not registered")
    if len(handlers) > 1:
        yield EntryFault(PROBLEM, "is registered twice")
    for handler in handlers:
        yield from command_faults(install, handler)
        yield from matcher_faults(install.host, handler)
        if handler.event in install.host.gates:
            yield from timeout_faults(install.host, handler, settings.deadline)
            yield from fail_closed_faults(install, handler)


def command_faults(install: Install, handler: Handler) -> Iterator[EntryFault]:
    if not (start := started(install.host.command(handler.body))):
        return
    if not is_here(install, start):
        what = f"starts {start.script}, and not the copy in {install.live_folder}"
        yield EntryFault(PROBLEM, what)
    if install.in_project and not start.optional:
        yield EntryFault(WARNING, "can block everything on a branch that lacks its script")


def matcher_faults(host: Host, handler: Handler) -> Iterator[EntryFault]:
    if handler.entry.get("matcher", "") in (*MATCH_ALL, host.matchers.get(handler.event)):
        return
    # Install sets the matcher of its own entry, but a group's may serve other tools too.
    fix = "Remove the matcher from that entry." if host.nested else ""
    yield EntryFault(PROBLEM, "has a matcher that lets actions by", fix)


def timeout_faults(host: Host, handler: Handler, deadline: float) -> Iterator[EntryFault]:
    if not host.timeout_key:
        return
    timeout = handler.body.get(host.timeout_key)
    if not isinstance(timeout, (int, float)) or timeout <= deadline * host.timeout_unit:
        what = f"has no timeout above the {deadline:g} s that a request and a dialog may take"
        yield EntryFault(PROBLEM, what)


def fail_closed_faults(install: Install, handler: Handler) -> Iterator[EntryFault]:
    if install.in_project:
        return
    for key, value in install.host.fail_closed.items():
        if key not in handler.body:
            yield EntryFault(PROBLEM, f"lacks {key}, so a crash lets the action pass")
        elif handler.body[key] != value:
            what = f"has {key} turned off, so a crash lets the action pass"
            yield EntryFault(WARNING, what, f"Set it to {str(value).lower()}.")
