"""A mask that is written where its value belongs: into a file, or to a service."""

from __future__ import annotations

import re
from functools import cached_property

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
    is_credential,
    leaves,
    peek,
    printable,
    resolve,
    spellings,
    tool_effects,
    tool_words,
)
from fg_rules.catalogue import LIMIT_MASKED_EDIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.command import Command
    from fg_shell.reading import CommandEffect, Line

# A mask that is assigned, is a header's credential or a part of a URL, or stands alone, in quotes
# or not. Elsewhere it is prose.
BEFORE_A_VALUE = (
    r"""\A|[=:>][ \t]{0,9}\\?["'`]?|Bearer |Basic |://(?:[^\s\[]{0,200}[/?])?"""
    r"""|["'](?=\[\w{1,80}\]\\?["'])|(?:-p|--password |--token )"""
)
AS_A_VALUE = rf"(?m)(?:{BEFORE_A_VALUE}){MASK_FORM}(?![ \t]+\w)"
CONSTANT = r"(?<![\[\w])[A-Z][A-Z0-9_]{1,63}_\d{1,9}\b"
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
EDITED_TEXT_KEYS = ("old_string", "old_str", "oldText")
OLD_TEXT_KEYS = ("pattern", *EDITED_TEXT_KEYS)
LEAVE_MASKS = "Edit only the lines that must change, and leave the masked ones as they are."


class Masks:
    """Tells fg's masks from other text in brackets, such as a list of one constant."""

    def __init__(self, action: Action, surroundings: str = "") -> None:
        self.action = action
        self.surroundings = surroundings
        self.known = set(action.known.labels.values()) if action.known else set()

    @cached_property
    def viewed(self) -> set[str]:
        """The labels in the views of the workspace's credential files."""
        from fg_workspace.known import credential_files
        from fg_workspace.view import mask_labels

        paths = credential_files(self.action.roots, self.action.cwd)
        return {label for path in paths for label in mask_labels(path)} - LABELS

    @cached_property
    def constants(self) -> set[str]:
        return set(re.findall(CONSTANT, self.surroundings))

    def names_a_variable(self, label: str, number: str) -> bool:
        is_named = label in self.known or (label not in LABELS and label in self.viewed)
        return is_named and f"{label}_{number}" not in self.constants

    def labels(self, text: str, pattern: str = MASK_FORM) -> set[str]:
        found = set(re.findall(pattern, text))
        return {mask[0] for mask in found if mask[0] in LABELS or self.names_a_variable(*mask)}

    def as_values(self, text: str) -> set[str]:
        return self.labels(text, AS_A_VALUE)

    def was_shown(self, text: str) -> bool:
        """Does a text use, as a value, a mask that this chat has seen, or that a view shows?"""
        counts = self.action.memory.get("masks", {})
        return any(
            int(number) <= counts.get(label, 0) or self.names_a_variable(label, number)
            for label, number in set(re.findall(AS_A_VALUE, text))
        )


def written_findings(action: Action, effect: Effect) -> list[Finding]:
    """Judge a change to a file."""
    text = effect.text or ""
    if effect.verb == READ or not re.search(MASK_FORM, text + effect.old):
        return []
    path = resolve(effect.path, action.cwd)
    before = peek(path)
    masks = Masks(action, f"{before}\n{text}")
    if quoted := quoted_in_vain(masks, effect.old, before):
        return [failing_edit(quoted, path)]
    if not (labels := masks.labels(text)):
        return []
    expects_masks = path.lower().endswith((".md", ".txt", ".rst")) or masks.as_values(before)
    is_misplaced = masks.was_shown(text) and (is_credential(path) or not expects_masks)
    if not (is_misplaced or loses_value(masks, before, effect, labels)):
        return []
    return [misplaced_mask(path)]


def misplaced_mask(path: str) -> Finding:
    reason = f"This would write a mask into {printable(path, 200)}, in place of the real value."
    return CREDENTIAL_REPLACE.finding(reason, step=LEAVE_MASKS, path=spellings(path)[0])


def loses_value(masks: Masks, before: str, effect: Effect, labels: set[str]) -> bool:
    """Does the file hold a value under one of these labels, which the change would lose?"""
    text, known = effect.text or "", masks.action.known
    secrets = find_secrets(before, True, known=known)
    held = {secret.value for secret in secrets if secret.label in labels}
    if effect.verb == REPLACE:
        return bool(held - {secret.value for secret in find_secrets(text, True, known=known)})
    # An edit that quotes the real value knows what it replaces.
    if not held or any(value in effect.old for value in held):
        return False
    return bool(masks.as_values(text) - masks.as_values(effect.old))


def quoted_in_vain(masks: Masks, old: str, before: str) -> str:
    """The first mask that an edit seeks in a file that does not hold it."""
    held = set(re.findall(MASK_FORM, before))
    sought = [mask[0] for mask in re.finditer(MASK_FORM, old) if mask.groups() not in held]
    return next(filter(masks.labels, sought), "") if before else ""


def failing_edit(mask: str, path: str) -> Finding:
    """No answer of the user's could make it work, so nobody is asked."""
    reason = (
        f"This edit cannot match: {mask} is a mask, "
        f"and {printable(path, 200)} holds the real value in its place."
    )
    return LIMIT_MASKED_EDIT.finding(reason, path=spellings(path)[0])


def sent_finding() -> Finding:
    reason = "This would send a mask in place of the real value, and may overwrite that value."
    step = "Leave that field out, or ask the user to set it."
    return CREDENTIAL_REPLACE.finding(reason, step=step)


def tool_findings(action: Action) -> list[Finding]:
    effects = tool_effects(action)
    if action.kind == "mcp":
        old = "\n".join(text for key, text in leaves(action.args) if key in EDITED_TEXT_KEYS)
        if old and len(effects) == 1:
            effects = [Effect(effects[0].verb, effects[0].path, effects[0].text, old)]
    findings = [finding for effect in effects for finding in written_findings(action, effect)]
    names = tool_words(action.tool)
    if action.kind != "mcp" or findings or names & TALKING_WORDS:
        return findings
    texts = [text for key, text in leaves(action.args) if key not in OLD_TEXT_KEYS]
    if names & WRITING_WORDS and any(map(Masks(action, "\n".join(texts)).as_values, texts)):
        return [sent_finding()]
    return []


def given_texts(command: Command) -> list[str]:
    return [*command.words[1:], command.input or ""]


def sent_by_command(action: Action, command: Command) -> list[Finding]:
    talks = "".join(command.words[1:2]) in TALKING_SUBCOMMANDS
    if not talks and any(map(Masks(action, action.text).was_shown, given_texts(command))):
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
