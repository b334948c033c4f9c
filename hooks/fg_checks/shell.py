"""Stop shell commands that leak a credential, destroy work or change the guard. See docs/shell.md."""

from __future__ import annotations

from cursor_guardrail import Action, Finding, as_dict


def check(action: Action) -> list[Finding]:
    for_a_server = action.kind == "mcp" and {"command", "cmd"} & as_dict(action.args).keys()
    if not (action.kind == "shell" or for_a_server or action.commands):
        return []
    from fg_rules.line import line_findings

    return line_findings(action)
