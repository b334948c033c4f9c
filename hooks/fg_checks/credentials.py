"""Know the user's own secrets, and make credential files usable unseen. See docs/secrets.md."""

from __future__ import annotations

from cursor_guardrail import Action, Finding
from fg_workspace import known


def known_values(action: Action) -> dict[str, str]:
    return known.known_values(action.roots, action.cwd)


def is_ordinary(path: str) -> bool:
    from fg_workspace import ordinary

    return ordinary.is_ordinary(path)


def revise(action: Action, findings: list[Finding]) -> list[Finding]:
    if not any(finding.group in ("credential", "secret") for finding in findings):
        return findings
    from fg_rules.views import with_views

    return with_views(action, findings)
