"""Stop a tool from unregistering the guard in a host's settings, or from setting its off switch."""

from __future__ import annotations

from cursor_guardrail import READ, Action, Finding, tool_effects


def check(action: Action) -> list[Finding]:
    # The shell check puts a line's effects to the same rule, in the order of its commands.
    changes = [effect for effect in tool_effects(action) if effect.verb != READ]
    if not changes:
        return []
    from fg_rules.host_config import config_findings

    return [finding for effect in changes for finding in config_findings(action, effect)]
