"""`fg doctor`: prove that the guard is live, or say how to mend it."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from cursor_guardrail import Settings, has_display, printable, which
from fg_cli import (
    agents,
    checkup,
    checkup_files,
    checkup_plugin,
    checkup_policy,
    history,
    installs,
    locking,
    targets,
    trials,
    vendor,
)
from fg_cli.auditlog import Line, read_log
from fg_cli.places import Install
from fg_cli.results import OK, PROBLEM, WARNING, Result, reinstall
from fg_cli.terminal import GREEN, RED, YELLOW, paint, say
from fg_cli.wording import counted
from fg_hosts.catalogue import plugin

LABELS = {OK: "ok  ", WARNING: "warn", PROBLEM: "FAIL"}
COLOURS = {OK: GREEN, WARNING: YELLOW, PROBLEM: RED}


@dataclass
class Section:
    install: Install | None  # none for the machine as a whole
    results: list[Result]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    targets.add_flags(parser, "all that are installed")
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, for fleet checks"
    )


def chosen(args: argparse.Namespace) -> list[Install]:
    """Without a scope, every install that bears on this folder."""
    scope, root = targets.chosen_scope(args)
    found = installs.installed(scope, root) + installs.others_in_force(scope)
    if targets.names_hosts(args):
        return [install for install in found if install.host.name in args.agent]
    return found


def examine(
    install: Install, may_run: bool, log: list[Line], calls: dict[str, Result]
) -> Iterator[Result]:
    """`calls` holds FireGuard's answers by service, so that each is asked once for all hosts."""
    settings = Settings(str(install.config))
    yield from checkup.read_all(install, settings)
    # This is read first, as a pause could run out while FireGuard is tried.
    past = list(history.review(install, settings, log))
    if may_run:
        yield from try_out(install, settings, calls)
    else:
        fix = "If you trust it, add --project."
        yield Result("command", WARNING, "A project's own code was not run.", fix)
    yield from past


def try_out(install: Install, settings: Settings, calls: dict[str, Result]) -> Iterator[Result]:
    yield from checkup_files.cache(install)
    yield from trials.guards(install, settings)
    if settings.local or settings.problem:
        return
    if settings.service not in calls:
        calls[settings.service] = trials.fireguard(install, settings)
    yield calls[settings.service]


def absences(args: argparse.Namespace, found: list[Install]) -> Iterator[Result]:
    scope, root = targets.chosen_scope(args)
    guarded = [install.host for install in found]
    for install in targets.named(args.agent, scope, root):
        if install.host not in guarded:
            yield Result("install", PROBLEM, f"{install.title} is not guarded.", reinstall(install))
    unguarded = agents.unguarded(scope, root)
    if not found and set(args.agent) <= {targets.ALL}:
        likeliest = unguarded or installs.candidates(scope, root)
        yield Result("install", PROBLEM, "The guard is not installed.", reinstall(likeliest[0]))
    for install in unguarded:
        if install.host.name not in args.agent:
            message = f"{install.host.title} is on this machine, and is not guarded."
            yield Result("unguarded", WARNING, message, reinstall(install))


def dialog() -> Iterator[Result]:
    effect = "so the Allow / Deny dialog cannot show."
    if not has_display():
        fix = "To let a denied action pass, run the `fg-hooks allow TRACE` that its denial names."
        yield Result("dialog", WARNING, f"There is no display, {effect}", fix)
    elif sys.platform not in ("win32", "darwin") and not which("zenity", "kdialog"):
        message = f"Neither zenity nor kdialog is installed, {effect}"
        yield Result("dialog", WARNING, message, "Install either.")


def machine(found: list[Install]) -> Iterator[Result]:
    if any(Settings(str(install.config)).dialog_timeout for install in found):
        yield from dialog()
    yield from checkup_policy.policies([Settings(str(install.config)) for install in found])
    for install in vendor.still_running():
        if install not in found:
            danger = "whose updater can remove fg's entries"
            message = f"{install.title} runs the vendor's hook, {danger}."
            yield Result("vendor", WARNING, message, reinstall(install))


def as_json(sections: list[Section], sound: bool) -> str:
    described = []
    checks = []
    for section in sections:
        names: dict[str, str | None] = {"host": None, "scope": None}
        if install := section.install:
            names = {"host": install.host.name, "scope": install.scope}
            described.append({**names, "file": str(install.file), "folder": str(install.folder)})
        for result in section.results:
            texts = {key: printable(text, 2000) for key, text in asdict(result).items()}
            checks.append({**names, **texts})
    report = {"version": 1, "ok": sound, "installs": described, "checks": checks}
    return json.dumps(report, indent=2)


def show(section: Section) -> None:
    if not section.results:
        return
    say(f"{section.install.title}:" if section.install else "This machine:")
    for result in section.results:
        label = paint(LABELS[result.status], COLOURS[result.status])
        print(f"  {label}  " + printable(result.message, 4000).replace("\n", " "))
        if result.fix:
            say(f"        Fix: {result.fix}")


def conclusion(args: argparse.Namespace, problems: int) -> str:
    """An unguarded agent may be the user's choice, but the last line must not hide it."""
    unguarded = agents.unguarded(*targets.chosen_scope(args))
    if problems:
        state = f"Found {counted(problems, 'problem')}."
    elif unguarded:
        state = "What is installed works."
    else:
        state = "Found no problem."
    if not unguarded:
        return state
    titles = ", ".join(install.host.title for install in unguarded)
    if len(unguarded) == len(agents.found()):
        return f"{state} No agent that was found on this machine is guarded: {titles}."
    return f"{state} Not guarded: {titles}."


def run(args: argparse.Namespace) -> int:
    locking.refuse_sudo()  # The probes write to the user's state folder.
    found = chosen(args)
    log = [line for line in read_log() if not line.get("probe")]
    calls: dict[str, Result] = {}
    sections = []
    for install in found:
        # A cloned repository chooses its hook's command and FireGuard's address, so both wait for
        # the user's word.
        may_run = args.project or not install.in_project
        sections.append(Section(install, list(examine(install, may_run, log, calls))))
    for install in checkup_plugin.found(args):
        sections.append(Section(install, list(checkup_plugin.results(install))))
        if plugin.is_enabled():
            found.append(install)
    sections.append(Section(None, [*absences(args, found), *machine(found)]))
    statuses = [result.status for section in sections for result in section.results]
    problems = statuses.count(PROBLEM)
    if args.json:
        print(as_json(sections, sound=not problems))
    else:
        for section in sections:
            show(section)
        say(conclusion(args, problems))
    return 1 if problems else 0
