"""Stop a tool from unregistering the guard in any host's settings, or from setting a host's off switch."""

from __future__ import annotations

from cursor_guardrail import READ, Action, Finding


def check(action: Action) -> list[Finding]:
    changes = [effect for effect in action.effects if effect.verb != READ]
    if not changes:
        return []
    from fg_rules.host_config import config_findings

    return [finding for effect in changes for finding in config_findings(action, effect)]
