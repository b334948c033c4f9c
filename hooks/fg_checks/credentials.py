"""Know the user's own secrets, and make credential files usable unseen. See docs/secrets.md."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import WARN, Action, Finding, Record, inside
from fg_workspace import known
from fg_workspace.file_state import USUAL_NAMES


def known_values(action: Action) -> dict[str, str]:
    return known.known_values(action.roots, action.cwd)


def check(action: Action) -> list[Finding]:
    """It objects to nothing. A line that works in another project may print that one's secrets."""
    commands = [each for line in action.lines for each in line.commands if not each.remote]
    folders = {command.cwd for command in commands} - {action.cwd}
    paths = {f"{folder}/{name}" for folder in folders for name in USUAL_NAMES}
    paths.update(path for command in commands for path in command.loaded)
    outside = [path for path in sorted(map(posixpath.normpath, paths)) if is_outside(action, path)]
    if action.hypothetical or action.past:
        return []
    if outside:
        known.borrow(action.roots, outside)
    return gap_notice(action)


def gap_notice(action: Action) -> list[Finding]:
    """Once in a chat. To ask instead would stop every action in a large workspace."""
    if not (gap := known.GAPS.get(tuple(action.roots))) or action.is_probe:
        return []
    with Record("told", action.chat) as told:
        if gap in told:
            return []
        told[gap] = True
    reason = f"Some of your secrets may be known only by their shape: {gap}."
    return [Finding("limit.size", reason, "A smaller workspace avoids that.", WARN)]


def is_outside(action: Action, path: str) -> bool:
    is_own = any(inside(path, root) for root in action.roots)
    return not is_own and os.path.isabs(path) and os.path.isfile(path)


def is_ordinary(path: str) -> bool:
    from fg_workspace import ordinary

    return ordinary.is_ordinary(path)


def revise(action: Action, findings: list[Finding]) -> list[Finding]:
    if not any(finding.group in ("credential", "secret") for finding in findings):
        return findings
    from fg_rules.views import with_views

    return with_views(action, findings)
