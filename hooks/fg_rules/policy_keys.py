"""The effects and keys of a policy's rules, what `allow` may lift, and subcommands' other names."""

from __future__ import annotations

from cursor_guardrail import ALWAYS_ON, ASK, DENY, WARN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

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
# The names that a program takes for one and the same subcommand
SYNONYMS = {
    "npm": (
        "install i in add",
        "uninstall remove rm r un unlink",
        "update up upgrade",
        "ci clean-install",
        "run run-script",
        "test t",
        "exec x",
    ),
    "pnpm": ("install i", "remove rm uninstall un", "update up upgrade", "run run-script"),
    "bun": ("install i", "add a", "remove rm"),
    "cargo": ("build b", "run r", "test t", "remove rm"),
    "gem": ("install i",),
    "composer": ("install i", "update u upgrade", "require r", "remove rm uninstall"),
    "brew": ("uninstall remove rm",),
    "helm": ("uninstall delete del un",),
    "pulumi": ("up update", "destroy down"),
    "git": ("add stage",),
}


def is_liftable(rule: str) -> bool:
    return rule.partition(".")[0] not in NEVER_LIFTED and rule not in ABOUT_TEXT


def path_key_of(rule: str) -> str:
    """The key whose paths lift a rule. Nothing, if the rule is about no path."""
    if rule in ABOUT_READS:
        return "read"
    return "change" if rule in ABOUT_CHANGES else ""


def synonyms(program: str, words: Sequence[str]) -> list[str]:
    """All the names of the subcommands that are among these words, as `npm i` is `npm install`."""
    groups = map(str.split, SYNONYMS.get(program, ()))
    return [name for names in groups if set(names).intersection(words) for name in names]
