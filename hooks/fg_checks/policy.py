"""Apply the policy files of the system, the user and the repository. See docs/policy.md."""

from __future__ import annotations

from cursor_guardrail import Action, Finding
from fg_workspace.policy_files import policy_files


def check(action: Action) -> list[Finding]:
    if not (files := policy_files(action)):
        return []
    from fg_checks.search import search_of
    from fg_rules.policy_findings import policy_findings

    return policy_findings(action.but(search=search_of(action)), files)


def revise(action: Action, findings: list[Finding]) -> list[Finding]:
    if not (files := policy_files(action)):
        return findings
    from fg_rules.policy_allow import revised

    return revised(action, files, findings)
