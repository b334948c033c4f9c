"""Which lines of the audit log need a person to act."""

from __future__ import annotations

from cursor_guardrail import GUARD_BYPASSED, SECRET_OUTPUT, SECRET_TOOL, SECRET_WRITE
from fg_cli.auditlog import Line, items
from fg_cli.history import passed_unchecked
from fg_rules.catalogue import ADVISORY_UNAVAILABLE

# What became of a secret. One that is WRITTEN was stopped too, but it was the agent that typed it.
EXPOSED, WRITTEN, KEPT = "exposed", "written", "kept"
# How a secret gets out, by the rule that saw it, the gravest first
ROUTES = {
    "secret.push": "Pushed to a remote",
    SECRET_OUTPUT.id: "Reached the model in a tool's output",
    "secret.prompt": "Reached the model in a prompt",
    "secret.file": "Reached the model in a file that it read",
    SECRET_TOOL.id: "Used by the model in a command or tool call",
    SECRET_WRITE.id: "Written to a file by the model",
    "secret.commit": "Committed to git",
    "credential.commit": "Staged, committed or pushed in a credential file",
}


def secret_rule(line: Line) -> str:
    rules = items(line, "rules")
    return next((rule for rule in ROUTES if rule in rules), "")


def fate_of_secrets(line: Line) -> str:
    """Nothing, if the line is about no secret."""
    if not (rule := secret_rule(line)):
        return ""
    if line["decision"] not in ("deny", "mask"):
        return EXPOSED
    return WRITTEN if rule in (SECRET_TOOL.id, SECRET_WRITE.id) else KEPT


def missed_checks(line: Line) -> list[str]:
    """The checks that an action went ahead without."""
    missed = []
    if passed_unchecked(line):
        missed.append("FireGuard gave no verdict")
    if line["decision"] != "deny":
        rules = items(line, "rules")
        if ADVISORY_UNAVAILABLE.id in rules:
            missed.append("No advisories for a package")
        if "limit.size" in rules and line.get("kind") != "output":
            missed.append("Too large to check")
    return missed


def is_bypass(line: Line) -> bool:
    return GUARD_BYPASSED.id in items(line, "rules")


def is_notable(line: Line) -> bool:
    """Nearly all lines are plain passes, of which there is nothing to tell."""
    return line["decision"] != "allow" or bool(line.get("rules")) or passed_unchecked(line)


def concerns_of(line: Line) -> list[str]:
    found = {
        "rotate": fate_of_secrets(line) == EXPOSED,
        "unchecked": bool(missed_checks(line)),
        "bypassed": is_bypass(line),
    }
    return [name for name, holds in found.items() if holds]
