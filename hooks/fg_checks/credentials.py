"""Know the user's own secrets, and make credential files usable unseen. See docs/secrets.md."""

from __future__ import annotations

from cursor_guardrail import CREDENTIAL_READ, SECRET_FILE, Action, Finding
from fg_workspace import known


def known_values(action: Action) -> dict[str, str]:
    return known.known_values(action.roots, action.cwd)


def is_ordinary(path: str) -> bool:
    from fg_workspace import ordinary

    return ordinary.is_ordinary(path)


def revise(action: Action, findings: list[Finding]) -> list[Finding]:
    if not any(finding.rule in (CREDENTIAL_READ.id, SECRET_FILE.id) for finding in findings):
        return findings
    from fg_rules.views import with_views

    return with_views(action, findings)
