"""Stop shell commands that leak a credential, destroy work or change the guard. See docs/shell.md."""

from __future__ import annotations

from cursor_guardrail import Action, Finding, part


def check(action: Action) -> list[Finding]:
    if action.kind != "shell" and not (action.kind == "mcp" and {"command", "cmd"} & part(action.args).keys()):
        return []
    from fg_checks._shell_rules import Judge

    return Judge(action).run()
