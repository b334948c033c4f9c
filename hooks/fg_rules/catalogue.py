"""Every bundled rule, with its meaning, level and next step.

Denials are made from these rows, and `allow`, `log` and the test of the docs read them. The rules
that a lone copy of the hook applies are written in the hook.
"""

from __future__ import annotations

from cursor_guardrail import ASK, AUDIT, HOOK_RULES, WARN, Rule

CREDENTIAL_SEARCH = Rule("credential.search", "A search would print lines from a credential file.")
CREDENTIAL_PRINT = Rule("credential.print", "A command would print a credential.")
GUARD_COMMAND = Rule(
    "guard.command",
    "The agent would run one of the guard's own changing commands.",
    step="Only the user may run it, in their own terminal.",
)
GUARD_PLUGIN = Rule(
    "guard.plugin",
    "A plugin would be added to a coding agent, where it could approve what the guard denies.",
    level=ASK,
    step="Ask the user to review the plugin and add it themselves.",
)

# ---- Destructive commands

DESTRUCTIVE = Rule("destructive.", "A command would destroy work or data.", level=ASK)

# ---- Package advisories

ADVISORY_MALWARE = Rule("advisory.malware", "A package is recorded as malware.", level=ASK)
ADVISORY_WARNING = Rule(
    "advisory.warning", "A package has a known vulnerability or pitfall.", level=WARN
)
ADVISORY_UNAVAILABLE = Rule(
    "advisory.unavailable",
    "An advisory service gave no answer, so the install went ahead unchecked.",
    level=AUDIT,
)
ADVISORY_PRIVATE = Rule(
    "advisory.private", "A package from a private registry was not looked up.", level=AUDIT
)

# ---- The ingress

INGRESS_WEB_PAGE = Rule("ingress.web-page", "A request to the ingress came from a web page.")
INGRESS_TOKEN = Rule("ingress.token", "A request to the ingress lacked its token.")
INGRESS_TARGET = Rule("ingress.target", "A request would have left the ingress's one upstream.")
INGRESS_UNREADABLE = Rule("ingress.unreadable", "The ingress could not inspect a request.")

OTHER_RULES = [value for value in globals().values() if isinstance(value, Rule)]
RULES = {rule.id: rule for rule in (*HOOK_RULES, *OTHER_RULES)}
GROUPS = {rule.partition(".")[0] for rule in RULES}


def meaning(rule: str) -> str:
    """A bundled rule's meaning, or nothing for any other name."""
    known = RULES.get(rule) or RULES.get(rule.partition(".")[0] + ".")
    return known.meaning if known else ""
