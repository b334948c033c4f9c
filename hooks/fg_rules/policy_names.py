"""Match a tool's or a host's name against a policy's rule."""

from __future__ import annotations

from fg_workspace.wildcards import is_listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_rules.policy import Row


def has_name(rule: Row, key: str, name: str) -> bool:
    patterns = []
    for pattern in rule.get(key, ()):
        patterns.append(pattern)
        if key == "host" and pattern.startswith(("*.", "!*.")):  # It means the domain itself too.
            patterns.append(pattern.replace("*.", "", 1))
    return is_listed(name, patterns)
