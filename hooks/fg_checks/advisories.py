"""Warn about the packages that an action installs or adds to a manifest, and stop known malware.

Off unless FG_ADVISORIES is set.
"""

from __future__ import annotations

from cursor_guardrail import READ, Action, Finding


def check(action: Action) -> list[Finding]:
    if not action.settings.advisories or action.local_only:
        return []
    if action.kind != "shell" and all(effect.verb == READ for effect in action.effects):
        return []
    from fg_advisories.command import package_findings

    return package_findings(action)
