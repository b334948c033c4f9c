"""Judge an action by the work that it would destroy, and save that first. See docs/work.md."""

from __future__ import annotations

import os

from cursor_guardrail import DELETE, REPLACE, Action, Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from fg_shell.reading import Step

# The subcommands that never discard, and make up most of an agent's use of git
GIT_KEEPS = ("status", "diff", "log", "show", "add", "commit", "push", "pull", "fetch")


def may_destroy(step: Step) -> bool:
    command = step.command
    if command.name in ("git", "patch") and "".join(command.words[1:2]) not in GIT_KEEPS:
        from fg_shell.forms import Call
        from fg_shell.git_discards import may_lose_work

        if may_lose_work(Call(command)):
            return True
    for effect in step.effects:
        overwrites = (
            effect.verb == REPLACE and effect.on_local_file and os.path.lexists(effect.path)
        )
        if effect.verb == DELETE or overwrites:
            return True
    return False


def read_action(action: Action) -> Action:
    """The hook calls this once shell.py has read the lines, as it goes by the files' names."""
    deletes = any(effect.verb == DELETE for effect in action.effects)
    if not (deletes or any(may_destroy(step) for line in action.lines for step in line.steps)):
        return action
    if action.past:
        from fg_rules.past import past_stakes

        return action.but(stakes=past_stakes(action))
    from fg_rules.stakes import stakes_of

    return action.but(stakes=stakes_of(action))


def check(action: Action) -> Sequence[Finding]:
    return action.stakes.findings if action.stakes else []


def before_pass(action: Action, trace: str) -> list[Finding]:
    if action.hypothetical or not action.settings.snapshots:
        return []
    if not (action.stakes.threats or action.stakes.unseen):
        return []
    from fg_rules.saving import save

    return save(action, action.stakes, trace)
