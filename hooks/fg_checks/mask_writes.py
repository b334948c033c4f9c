"""An agent that was shown a mask may write it back, and so destroy the real value. Stop that."""

from __future__ import annotations

from cursor_guardrail import Action, Finding, leaves, tool_effects


def check(action: Action) -> list[Finding]:
    # The shell check puts a line's effects to the same rule, in the order of its commands.
    if action.kind not in ("write", "mcp"):
        return []
    written = [f"{effect.text}{effect.old}" for effect in tool_effects(action)]
    arguments = [text for _, text in leaves(action.args)]
    if not any("[" in text for text in written + arguments):
        return []
    from fg_rules.mask_writes import tool_findings

    return tool_findings(action)
