"""What can still be said of an action from an old chat, now that the state of its day is gone."""

from __future__ import annotations

import os
import time

from cursor_guardrail import AUDIT, DELETE, READ, Action, Finding, tool_effects
from fg_rules.file_threats import FileThreats
from fg_rules.stakes import Stakes
from fg_rules.threats import Scene
from fg_shell.forms import Call
from fg_shell.git_discards import may_lose_work
from fg_shell.verbs import was_found
from fg_workspace.folders import Deadline
from fg_workspace.outputs import GENERATED_FOLDERS, USUAL_FOLDERS
from fg_workspace.places import Places
from fg_workspace.unsaved import Disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fg_shell.reading import CommandEffect, Step

# What a verdict may depend on
WORK, SEARCHED, STAGED, TEXT, BRANCH = "work", "searched", "staged", "text", "branch"
BY_TODAYS_TEXT = ("credential.replace", "credential.search")


def past_stakes(action: Action) -> Stakes:
    """The deletions that ask whatever is in the folder."""
    places = Places(action.roots)
    files = FileThreats(Scene(places, Disk(places.roots, Deadline()), time.time()))
    for line in action.lines:
        for effect in (effect for step in line.steps for effect in step.effects):
            if effect.verb == DELETE and effect.recursive:
                files.is_forbidden(effect)
    return Stakes(files.findings)


def state_behind(finding: Finding) -> str:
    """What a finding depends on, if it might have been otherwise on the day."""
    if finding.group == "policy" and finding.level == AUDIT:
        return BRANCH
    return TEXT if finding.rule in BY_TODAYS_TEXT else ""


def states_needed(action: Action) -> Iterator[str]:
    """What the rules would have looked at, for an action that has been examined."""
    if any(effect.verb == DELETE for effect in tool_effects(action)):
        yield WORK
    if action.search:
        yield SEARCHED
    for line in action.lines:
        for step in line.steps:
            yield from needed_by_step(step, action)


def needed_by_step(step: Step, action: Action) -> Iterator[str]:
    if step.command.name == "git":
        call = Call(step.command)
        if may_lose_work(call):
            yield WORK
        elif call.git.subcommand in ("add", "commit", "push"):
            yield STAGED
    for effect in step.effects:
        if effect.verb == READ and reads_a_folder(effect):
            yield SEARCHED
        elif effect.verb == DELETE and effect.on_local_file and may_be_work(effect.place, action):
            yield WORK


def reads_a_folder(effect: CommandEffect) -> bool:
    """It searches one, reads what find finds in one, or copies, packs or sends one."""
    if effect.searched or effect.printed:
        return effect.recursive or was_found(effect.word)
    return was_found(effect.word) or os.path.isdir(effect.place)


def may_be_work(path: str, action: Action) -> bool:
    names = path.removeprefix(action.workspace).split("/")
    is_output = any(name in GENERATED_FOLDERS or name in USUAL_FOLDERS for name in names)
    return not (is_output or Places(action.roots).is_scratch(path))
