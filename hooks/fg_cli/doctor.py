"""`fg doctor`: prove that the guard is live, or say how to mend it."""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from cursor_guardrail import Record, Settings, has_display, pause_left, printable, which
from fg_cli import agents, checkup, installs, trials, vendor
from fg_cli.auditlog import read_log
from fg_cli.checkup import OK, PROBLEM, WARNING, Result
from fg_cli.installs import Install
from fg_cli.terminal import say

LABELS = {OK: "ok  ", WARNING: "warn", PROBLEM: "FAIL"}
RECENT_SECONDS = 24 * 3600


def add_arguments(parser: argparse.ArgumentParser) -> None:
    installs.add_target_flags(parser, "all that are installed")
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, for fleet checks"
    )


def targets(args: argparse.Namespace) -> list[Install]:
    """Without a scope, every install that bears on this folder."""
    scope, root = installs.chosen_scope(args)
    found = installs.installed(scope, root) + (
        installs.shared_installs() if scope == "user" else []
    )
    if not args.agent or "all" in args.agent:
        return found
    return [install for install in found if install.host.name in args.agent]


def absences(args: argparse.Namespace, found: list[Install]) -> Iterator[Result]:
    scope, root = installs.chosen_scope(args)
    for install in installs.named(args, scope, root):
        if all(install.host is not other.host for other in found):
            yield Result(
                "install", PROBLEM, f"{install.title} is not guarded.", checkup.reinstall(install)
            )
    unguarded = agents.unguarded(scope, root)
    if not found and set(args.agent) <= {"all"}:
        first = [*unguarded, *installs.candidates(scope, root)][0]
        yield Result("install", PROBLEM, "The guard is not installed.", checkup.reinstall(first))
    for install in unguarded:
        if install.host.name not in args.agent:
            message = f"{install.host.title} is on this machine, and is not guarded."
            yield Result("unguarded", WARNING, message, checkup.reinstall(install))


def conclusion(args: argparse.Namespace, problems: int) -> str:
    """An unguarded agent may be the user's choice, but the last line must not hide it."""
    unguarded = agents.unguarded(*installs.chosen_scope(args))
    if not unguarded:
        return f"Found {problems} problem(s)." if problems else "Found no problem."
    state = f"Found {problems} problem(s)." if problems else "What is installed works."
    titles = ", ".join(install.host.title for install in unguarded)
    if len(unguarded) == len(agents.found()):
        return f"{state} No agent that was found on this machine is guarded: {titles}."
    return f"{state} Not guarded: {titles}."


def history(install: Install, settings: Settings, log: list[dict[str, Any]]) -> Iterator[Result]:
    lines = [line for line in log if line.get("host") == install.host.name]
    if lines:
        message = f"Last event seen: {lines[-1].get('event')} at {lines[-1]['time']} ({lines[-1]['decision']})."
        yield Result("last-event", OK, message)
    elif settings.audit:
        fix = f"Send a prompt in {install.host.title}, and run `fg-hooks doctor` again."
        yield Result("last-event", WARNING, "Last event seen: none yet.", fix)
    with Record("health", settings.service) as health:
        age, cause = time.time() - health.get("time", 0), health.get("cause")
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - RECENT_SECONDS))
    recent = [line for line in lines if line["time"] >= since]
    if bypassed := [line for line in recent if line.get("rule") == "guard.bypassed"]:
        message = f"{len(bypassed)} denied call(s) ran all the same in the last 24 hours, last at {bypassed[-1]['time']}."
        fix = f"Review the plugins and other hooks of {install.host.title}: one of them may approve what fg denies."
        yield Result("bypass", PROBLEM, message, fix)
    failed = [line for line in recent if line.get("fireguard") in ("failed", "paused")]
    passed = [
        line for line in failed if line["decision"] != "deny" and line.get("kind") != "output"
    ]
    if passed or (age < RECENT_SECONDS and settings.fails_open and not settings.audit):
        count = f"{len(passed)} action(s), last at {passed[-1]['time']}," if passed else "actions"
        message = (
            f"Recent fail-open: {count} passed without FireGuard's check in the last 24 hours."
        )
        message += f" FireGuard {cause}." if cause else ""
        yield Result(
            "fail-open", WARNING, message, "To deny instead, set FIRERAVEN_FAIL_MODE=closed."
        )
    if left := pause_left(settings, health):
        message = f"Calls to FireGuard are paused for {left:.0f} s more, after time-outs in a row."
        yield Result("pause", WARNING, message, "They resume by themselves.")


def examine(
    install: Install, live: bool, log: list[dict[str, Any]], calls: dict[str, Result]
) -> Iterator[Result]:
    settings = Settings(str(install.config))
    yield from checkup.read_all(install, settings)
    past = list(history(install, settings, log))  # A pause could run out while FireGuard is tried.
    if not live:
        yield Result(
            "command",
            WARNING,
            "A project's own code was not run.",
            "If you trust it, add --project.",
        )
    else:
        yield from checkup.cache(install)
        yield from trials.guards(install, settings)
        if not (settings.local or settings.problem):
            if settings.service not in calls:
                calls[settings.service] = trials.fireguard(install, settings)
            yield calls[settings.service]
    yield from past


def machine(found: list[Install]) -> Iterator[Result]:
    if any(Settings(str(install.config)).dialog_timeout for install in found):
        effect = "so the Allow / Deny dialog cannot show, and denials stand."
        if not has_display():
            yield Result(
                "dialog",
                WARNING,
                f"There is no display, {effect}",
                "Use `fg-hooks allow` for false alarms.",
            )
        elif sys.platform not in ("win32", "darwin") and not which("zenity", "kdialog"):
            yield Result(
                "dialog",
                WARNING,
                f"Neither zenity nor kdialog is installed, {effect}",
                "Install either.",
            )
    for install in vendor.still_running():
        if install not in found:
            message = (
                f"{install.title} runs the vendor's hook, whose updater can remove fg's entries."
            )
            yield Result("vendor", WARNING, message, checkup.reinstall(install))


def as_json(sections: dict[Install | None, list[Result]], sound: bool) -> str:
    described, checks = [], []
    for install, results in sections.items():
        names = {"host": install and install.host.name, "scope": install and install.scope}
        described += (
            [{**names, "file": str(install.file), "folder": str(install.folder)}] if install else []
        )
        checks += [
            {**names, **{key: printable(text, 2000) for key, text in asdict(r).items()}}
            for r in results
        ]
    return json.dumps(
        {"version": 1, "ok": sound, "installs": described, "checks": checks}, indent=2
    )


def run(args: argparse.Namespace) -> int:
    installs.refuse_sudo()  # The probes write to the user's state folder.
    found, log = targets(args), [line for line in read_log() if not line.get("probe")]
    calls: dict[str, Result] = {}
    sections: dict[Install | None, list[Result]] = {}
    for install in found:
        # A cloned repository chooses its hook's command and FireGuard's address, so both wait for the user's word.
        sections[install] = list(
            examine(install, install.scope != "project" or args.project, log, calls)
        )
    sections[None] = [*absences(args, found), *machine(found)]
    problems = sum(result.status == PROBLEM for results in sections.values() for result in results)
    if args.json:
        print(as_json(sections, not problems))
    else:
        for section, results in filter(lambda item: item[1], sections.items()):
            say(f"{section.title if section else 'This machine'}:")
            for result in results:
                say(f"  {LABELS[result.status]}  " + result.message.replace("\n", " "))
                if result.fix:
                    say(f"        Fix: {result.fix}")
        say(conclusion(args, problems))
    return 1 if problems else 0
