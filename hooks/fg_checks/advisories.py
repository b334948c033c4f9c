"""Warn about the packages that a command installs, and stop known malware.

Off unless FG_ADVISORIES is set.
"""

from __future__ import annotations

from cursor_guardrail import Action, Finding


def check(action: Action) -> list[Finding]:
    if action.kind != "shell" or not action.settings.advisories or action.local_only:
        return []
    from fg_advisories.command import command_findings

    return command_findings(action)
