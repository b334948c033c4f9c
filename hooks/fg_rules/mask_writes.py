"""A mask that is written where its value belongs: into a file, or to a service."""

from __future__ import annotations

import re

from cursor_guardrail import (
    CREDENTIAL_REPLACE,
    EDIT,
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
    tool_effects,
    tool_words,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.command import Command
    from fg_shell.reading import CommandEffect, Line

# A mask that is assigned, is a header's credential or a URL's password, or stands alone. Elsewhere
# it is prose.
AS_A_VALUE = rf"""(?m)(?:\A|[=:>][ \t]{{0,9}}\\?["'`]?|Bearer |Basic ){MASK_FORM}(?![ \t]+\w)"""
AFTER_A_DELIMITER = r"(?<=[/|#])(?=\[)"  # as in sed's s/old/[TOKEN_1]/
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
TALKING_SUBCOMMANDS = ("pr", "issue", "mr")
OLD_TEXT_KEYS = ("pattern", "old_string", "oldText")
LEAVE_MASKS = "Edit only the lines that must change, and leave the masked ones as they are."


def labels_as_values(text: str) -> set[str]:
    return {label for label, _ in re.findall(AS_A_VALUE, text)} & LABELS


def was_shown(action: Action, text: str) -> bool:
    """Does a text use, as a value, a mask that this chat has seen?"""
    counts = action.memory.get("masks", {})
    masks = re.findall(AS_A_VALUE, text)
    return any(int(number) <= counts.get(label, 0) for label, number in masks)


def written_findings(action: Action, effect: Effect) -> list[Finding]:
    """Judge a change to a file."""
    text = effect.text or ""
    labels = {label for label, _ in re.findall(MASK_FORM, text)} & LABELS
    if effect.verb == READ or not labels:
        return []
    path = resolve(effect.path, action.cwd)
    before = peek(path)
    expects_masks = path.lower().endswith((".md", ".txt", ".rst")) or labels_as_values(before)
    if not loses_value(before, effect, labels) and (expects_masks or not was_shown(action, text)):
        return []
    reason = f"This would write a mask into {printable(path, 200)}, in place of the real value."
    return [CREDENTIAL_REPLACE.finding(reason, step=LEAVE_MASKS, path=spellings(path)[0])]


def loses_value(before: str, effect: Effect, labels: set[str]) -> bool:
    """Does the file hold a value under one of these labels, which the change would lose?"""
    text = effect.text or ""
    held = {secret.value for secret in find_secrets(before, True) if secret.label in labels}
    if effect.verb == REPLACE:
        return bool(held - {secret.value for secret in find_secrets(text, True)})
    # An edit that quotes the real value knows what it replaces.
    if not held or any(value in effect.old for value in held):
        return False
    return bool(labels_as_values(text) - labels_as_values(effect.old))


def sent_finding() -> Finding:
    reason = "This would send a mask in place of the real value, and may overwrite that value."
    step = "Leave that field out, or ask the user to set it."
    return CREDENTIAL_REPLACE.finding(reason, step=step)


def tool_findings(action: Action) -> list[Finding]:
    effects = tool_effects(action)
    findings = [finding for effect in effects for finding in written_findings(action, effect)]
    names = tool_words(action.tool)
    if action.kind != "mcp" or findings or names & TALKING_WORDS:
        return findings
    texts = [text for key, text in leaves(action.args) if key not in OLD_TEXT_KEYS]
    if names & WRITING_WORDS and any(map(labels_as_values, texts)):
        return [sent_finding()]
    return []


def given_texts(command: Command) -> list[str]:
    return [*command.words[1:], command.input or ""]


def sent_by_command(action: Action, command: Command) -> list[Finding]:
    talks = "".join(command.words[1:2]) in TALKING_SUBCOMMANDS
    if not talks and any(was_shown(action, text) for text in given_texts(command)):
        return [sent_finding()]
    return []


def written_by_command(action: Action, line: Line, effect: CommandEffect) -> list[Finding]:
    """Unlike `effect.text`, the text that is judged here may be only partly known."""
    command = effect.command
    if command.name in (">", ">>", "tee") and command.output is not None:
        return written_findings(action, Effect(effect.verb, effect.path, command.output))
    if command.name in ("cp", "mv"):
        writer = line.writer_of(command, command.words[-2])
        if not writer:
            return []
        return written_findings(action, Effect(effect.verb, effect.path, writer.output))
    # What it writes is somewhere in its own words, or in those of the commands that feed it.
    texts = [text for feeder in (command, *command.stdin) for text in given_texts(feeder)]
    assigned = [re.sub(AFTER_A_DELIMITER, "=", text) for text in texts]
    return written_findings(action, Effect(EDIT, effect.path, "\n".join(assigned)))
