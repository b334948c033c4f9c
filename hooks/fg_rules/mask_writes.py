"""A mask that is written where its value belongs: into a file, or to a service."""

from __future__ import annotations

import re

from cursor_guardrail import (
    ASK,
    LABELS,
    MASK_FORM,
    READ,
    REPLACE,
    Action,
    Effect,
    Finding,
    find_secrets,
    leaves,
    peek,
    printable,
    resolve,
    spellings,
    tool_words,
)

# A mask that is assigned, is a header's credential or a URL's password, or stands alone. Elsewhere it is prose.
AS_A_VALUE = rf"""(?m)(?:\A|[=:>][ \t]{{0,9}}\\?["'`]?|Bearer |Basic ){MASK_FORM}(?![ \t]+\w)"""
WRITING_WORDS = {
    "create",
    "edit",
    "insert",
    "patch",
    "push",
    "put",
    "replace",
    "save",
    "set",
    "update",
    "upsert",
    "write",
}
TALKING_WORDS = {"comment", "issue", "message", "review"}
STEP = "Edit only the lines that must change, and leave the masked ones as they are."


def labels_as_values(text: str) -> set[str]:
    return {label for label, _ in re.findall(AS_A_VALUE, text)} & LABELS


def was_shown(action: Action, text: str) -> bool:
    """Does a text use, as a value, a mask that this chat has seen?"""
    counts = action.memory.get("masks", {})
    return any(
        int(number) <= counts.get(label, 0) for label, number in re.findall(AS_A_VALUE, text)
    )


def file_findings(action: Action, effect: Effect) -> list[Finding]:
    """Judge a change to a file. For a command that edits in place, `effect.text` is the command's own words."""
    text = effect.text or ""
    labels = {label for label, _ in re.findall(MASK_FORM, text)} & LABELS
    if effect.verb == READ or not labels:
        return []
    path = resolve(effect.path, action.cwd)
    before = peek(path)
    held = {secret.value for secret in find_secrets(before, True) if secret.label in labels}
    if effect.verb == REPLACE:
        lost = bool(held - {secret.value for secret in find_secrets(text, True)})
    else:
        # An edit that quotes the real value knows what it replaces.
        lost = (
            bool(held)
            and not any(value in effect.old for value in held)
            and was_assigned(text, effect.old)
        )
    is_prose = path.lower().endswith((".md", ".txt", ".rst"))
    if not lost and (is_prose or labels_as_values(before) or not was_shown(action, text)):
        return []
    reason = f"This would write a mask into {printable(path, 200)}, in place of the real value."
    return [Finding("credential.replace", reason, STEP, ASK, spellings(path)[0])]


def was_assigned(text: str, old: str) -> bool:
    return bool(labels_as_values(text) - labels_as_values(old))


def sent_finding() -> Finding:
    reason = "This would send a mask in place of the real value, and may overwrite that value."
    return Finding(
        "credential.replace", reason, "Leave that field out, or ask the user to set it.", ASK
    )


def tool_findings(action: Action) -> list[Finding]:
    findings = [finding for effect in action.effects for finding in file_findings(action, effect)]
    names = tool_words(action.tool)
    if action.kind != "mcp" or findings or names & TALKING_WORDS:
        return findings
    texts = [
        text for key, text in leaves(action.args) if key not in ("pattern", "old_string", "oldText")
    ]
    if names & WRITING_WORDS and any(map(labels_as_values, texts)):
        return [sent_finding()]
    return []
