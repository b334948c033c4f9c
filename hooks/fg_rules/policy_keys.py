"""The effects and keys of a policy's rules, and what `allow` may lift by which of them."""

from __future__ import annotations

from cursor_guardrail import ALWAYS_ON, ASK, DENY, WARN

ALLOW = "allow"
EFFECTS = (DENY, ASK, WARN, ALLOW)
PATH_KEYS = ("read", "change")
SUBJECTS = (*PATH_KEYS, "run", "tool", "host")

NEVER_LIFTED = (*ALWAYS_ON, "guard", "ingress")
# These are about no command, tool or path, so no rule could name what they object to.
ABOUT_TEXT = ("secret.prompt", "personal.prompt", "secret.output")
ABOUT_READS = (
    *("credential.read", "credential.search", "secret.file"),
    *("credential.commit", "secret.commit", "secret.push"),
)
ABOUT_CHANGES = (
    *("credential.replace", "secret.write"),
    *("destructive.delete", "destructive.overwrite", "destructive.git-discard"),
)


def is_liftable(rule: str) -> bool:
    return rule.partition(".")[0] not in NEVER_LIFTED and rule not in ABOUT_TEXT


def path_key_of(rule: str) -> str:
    """The key whose paths lift a rule. Nothing, if the rule is about no path."""
    if rule in ABOUT_READS:
        return "read"
    return "change" if rule in ABOUT_CHANGES else ""
