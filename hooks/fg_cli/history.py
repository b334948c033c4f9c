"""What doctor can tell from the past: the audit log, and the hook's record of FireGuard."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from cursor_guardrail import GUARD_BYPASSED, Record, Settings, pause_left
from fg_cli.auditlog import Line, stamp
from fg_cli.places import Install
from fg_cli.results import OK, PROBLEM, WARNING, Result

RECENT_SECONDS = 24 * 3600


def review(install: Install, settings: Settings, log: list[Line]) -> Iterator[Result]:
    lines = [line for line in log if line.get("host") == install.host.name]
    since = stamp(time.time() - RECENT_SECONDS)
    recent = [line for line in lines if line["time"] >= since]
    with Record("health", settings.service) as record:
        health = dict(record)
    yield from last_event(install, settings, lines)
    yield from bypasses(install, recent)
    yield from fail_opens(settings, recent, health)
    if left := pause_left(settings, health):
        message = f"Calls to FireGuard are paused for {left:.0f} s more, after time-outs in a row."
        yield Result("pause", WARNING, message, "They resume by themselves.")


def last_event(install: Install, settings: Settings, lines: list[Line]) -> Iterator[Result]:
    if lines:
        last = lines[-1]
        message = f"Last event seen: {last.get('event')} at {last['time']} ({last['decision']})."
        yield Result("last-event", OK, message)
    elif settings.audit:
        fix = f"Send a prompt in {install.host.title}, and run `fg-hooks doctor` again."
        yield Result("last-event", WARNING, "Last event seen: none yet.", fix)


def bypasses(install: Install, recent: list[Line]) -> Iterator[Result]:
    if bypassed := [line for line in recent if line.get("rule") == GUARD_BYPASSED.id]:
        message = (
            f"{len(bypassed)} denied call(s) ran all the same in the last 24 hours, "
            f"last at {bypassed[-1]['time']}."
        )
        fix = (
            f"Review the plugins and other hooks of {install.host.title}: "
            "one of them may approve what fg denies."
        )
        yield Result("bypass", PROBLEM, message, fix)


def passed_unchecked(line: Line) -> bool:
    unchecked = line.get("fireguard") in ("failed", "paused")
    return unchecked and line["decision"] != "deny" and line.get("kind") != "output"


def fail_opens(settings: Settings, recent: list[Line], health: dict[str, Any]) -> Iterator[Result]:
    failed_lately = time.time() - health.get("time", 0) < RECENT_SECONDS
    if passed := [line for line in recent if passed_unchecked(line)]:
        which = f"{len(passed)} action(s), last at {passed[-1]['time']},"
    elif failed_lately and settings.fails_open and not settings.audit:
        which = "actions"
    else:
        return
    message = f"Recent fail-open: {which} passed without FireGuard's check in the last 24 hours."
    if cause := health.get("cause"):
        message += f" FireGuard {cause}."
    yield Result("fail-open", WARNING, message, "To deny instead, set FIRERAVEN_FAIL_MODE=closed.")
