"""Keep credentials out of git's index, its history and its remotes. See docs/scan.md."""

from __future__ import annotations

from cursor_guardrail import Action, Finding


def check(action: Action) -> list[Finding]:
    if action.past:
        return []
    findings: list[Finding] = []
    for line in action.lines:
        if not any(command.name in ("git", "gh") for command in line.commands):
            continue
        from fg_shell.git import ships

        if any(map(ships, line.commands)):
            from fg_rules.commits import commit_findings

            findings += commit_findings(action, line)
    return findings
