"""An agent that was shown a mask may write it back, and so destroy the real value. Stop that."""

from __future__ import annotations

from cursor_guardrail import Action, Finding, leaves


def check(action: Action) -> list[Finding]:
    if action.kind not in ("write", "mcp"):
        return []
    texts = [effect.text or "" for effect in action.effects] + [
        text for _, text in leaves(action.args)
    ]
    if not any("[" in text for text in texts):
        return []
    from fg_rules.mask_writes import tool_findings

    return tool_findings(action)
