"""What `rules`, `trust` and doctor share: the policies that hold in this folder, in words."""

from __future__ import annotations

import os
import shlex

from cursor_guardrail import Action, Settings, resolve
from fg_rules.policy import Policy, is_locked
from fg_rules.policy_keys import SUBJECTS
from fg_workspace.policy_files import policy_files
from fg_workspace.roots import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_rules.policy import Row

IN_FORCE, UNTRUSTED, CHANGED, LOCKED = "in force", "untrusted", "changed", "locked"
WHY_IDLE = {
    UNTRUSTED: "it is not trusted",
    CHANGED: "it has changed since it was trusted",
    LOCKED: "only the system's own policy can loosen this install",
}


def root_here() -> str:
    return project_root(resolve(os.getcwd()))


def files_here(settings: Settings) -> dict[str, str]:
    return policy_files(Action("tool", settings, cwd=resolve(os.getcwd()), roots=[root_here()]))


def allow_state(policy: Policy, settings: Settings) -> str:
    """Whether its `allow` rules hold, or else why not. Its other rules always do."""
    if policy.may_loosen(settings):
        return IN_FORCE
    if is_locked(settings):
        return LOCKED
    return CHANGED if policy.trusted_pin else UNTRUSTED


def as_written(rule: Row) -> Row:
    written = {key: value for key, value in rule.items() if key not in ("line", "clues")}
    if "run" in rule:
        written["run"] = [" ".join(map(as_word, words)) for words in rule["run"]]
    return written


def as_word(word: str) -> str:
    return word if word.split() == [word] else shlex.quote(word)


def in_words(rule: Row) -> str:
    """All of a rule but its effect, on one line."""
    written = as_written(rule)
    parts = [f"{key} {', '.join(written[key])}" for key in SUBJECTS if key in written]
    text = "; ".join(parts)
    if "branch" in rule:
        text += f" (on {', '.join(rule['branch'])})"
    if "rules" in rule:
        text += f": lifts {', '.join(rule['rules'])}"
    return text.replace("\n", " ")
