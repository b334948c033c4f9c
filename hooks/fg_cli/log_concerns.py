"""Which lines of the audit log need a person to act."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from cursor_guardrail import GUARD_BYPASSED, SECRET_OUTPUT, SECRET_TOOL, SECRET_WRITE
from fg_cli.auditlog import Line, cell, items
from fg_cli.history import passed_unchecked
from fg_hosts.catalogue import HOSTS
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
    "credential.read": "Reached the model in a credential file",
    "credential.search": "Reached the model in lines of a credential file",
}
READ_RULES = ("credential.read", "credential.search")


@cache
def masks_output(host: str) -> bool:
    """The proxies do. Cursor, which has no dialect outside the hook, does not."""
    if host not in HOSTS:
        return True
    module = f"fg_hosts.{host}"
    return bool(find_spec(module)) and "output" in import_module(module).DIALECT.MASKS


def was_read_unmasked(line: Line) -> bool:
    """No further line tells of that, whereas a command's output gets one of its own."""
    kind = line.get("kind")
    if line["decision"] == "deny" or kind not in ("prompt", "read", "search"):
        return False
    return kind == "prompt" or not masks_output(cell(line, "host"))


def secret_rule(line: Line) -> str:
    rules = items(line, "rules")
    rule = next((rule for rule in ROUTES if rule in rules), "")
    return "" if rule in READ_RULES and not was_read_unmasked(line) else rule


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
