"""The texts that an action would leave in files, as far as it tells them. Nothing is run."""

from __future__ import annotations

import re

from cursor_guardrail import EDIT, REPLACE, Action, Effect, as_dict, resolve, tool_effects
from fg_advisories.dependencies import items_in
from fg_advisories.manifests import text_at, with_plain_spacing
from fg_advisories.records import text_of
from fg_workspace.pathspecs import real_place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.command import Command
    from fg_shell.reading import Line
    from fg_workspace.versions import Version


def edited(text: str, effect: Effect) -> str:
    """Some tools find the old text whatever its spacing. With none found, the new is added."""
    new, old = with_plain_spacing(effect.text or ""), with_plain_spacing(effect.old)
    if effect.verb == REPLACE:
        return new
    if old and old in text:
        return text.replace(old, new)
    if old.strip() and (match := re.search(r"\s+".join(map(re.escape, old.split())), text)):
        return text[: match.start()] + new.strip() + text[match.end() :]
    return f"{text}\n{new}"


def separate_edits(action: Action, effect: Effect) -> list[Effect]:
    """An MCP tool's effect has all of the call's texts in one. Its arguments keep them apart."""
    if action.kind == "write" or effect.verb != EDIT:
        return [effect]
    edits = []
    for change in map(as_dict, items_in(as_dict(action.args).get("edits")) or [action.args]):
        texts = {key[:3].lower(): text_of(change, key) for key in change}
        if "old" in texts and "new" in texts:
            edits.append(Effect(EDIT, effect.path, texts["new"], texts["old"]))
    return edits or [effect]


def by_tools(action: Action) -> dict[str, str]:
    texts: dict[str, str] = {}
    for whole in tool_effects(action):
        for effect in separate_edits(action, whole):
            if effect.verb in (EDIT, REPLACE) and effect.text is not None:
                path = real_place(resolve(effect.path, action.cwd))
                texts[path] = edited(texts.get(path) or text_at(path), effect)
    return texts


# ---- Shell lines


def patch_edits(patch: str) -> list[Effect]:
    """Those of a unified diff, or of an apply_patch text."""
    from fg_shell.patch import patch_effects

    headers = r"(?m)^--- .*\n\+\+\+ (?:b/)?([^\t\n]+).*"
    return patch_effects(re.sub(headers, r"*** Update File: \1", patch))


def text_of_version(version: Version) -> str:
    parts = [
        text_at(part) if isinstance(part, str) else with_plain_spacing(part.decode())
        for part in version.parts
    ]
    return "".join(parts)


def changes_in_place(command: Command, text: str, path: str) -> str:
    """A file's text after a command that edits it."""
    if command.name in ("sed", "gsed"):
        from fg_shell.sed_edits import after_sed

        return after_sed(command, text)
    for effect in patch_edits(command.input or ""):
        if real_place(command.path(effect.path)) == path:
            text = edited(text, effect)
    return text


def by_line(line: Line, watched: set[str]) -> dict[str, str]:
    """Of the watched files, and of any others that it fills."""
    from fg_rules.drafts import Drafts
    from fg_workspace.versions import Version

    drafts = Drafts(line)
    for step in line.steps:
        drafts.follow(step)
        changed = [each for each in step.effects if each.verb == EDIT and each.text is None]
        for path in watched.intersection(real_place(effect.path) for effect in changed):
            text = changes_in_place(step.command, text_of_version(drafts.source(path)), path)
            drafts.written[path] = Version(path, parts=[text.encode("utf-8", "replace")])
    return {
        path: text_of_version(version)
        for path, version in drafts.written.items()
        if path in watched or all(isinstance(part, bytes) for part in version.parts)
    }
