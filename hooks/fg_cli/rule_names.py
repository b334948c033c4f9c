"""Which names are rules: the bundled ids, and those that the user's own checks give."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from cursor_guardrail import ALWAYS_ON, AUDIT_LOG, HERE, Settings, peek, printable, unique
from fg_rules.catalogue import GROUPS, RULES
from fg_rules.spelling import did_you_mean

QUOTED_NAME = r"""(?<=["'])[\w.-]+(?=["'])"""
# The fixed start of an id that a check puts together: f"team.{name}", or "team." + name.
QUOTED_START = r"""(?<=["'])\w[\w-]*\.[\w.-]*(?:(?=[{%])|(?<=[.-])(?=["']))"""
# These are raised where no exception is looked up.
NEVER_LIFTED = (*ALWAYS_ON, "ingress", "guard.bypassed")


def group_of(name: str) -> str:
    return name.partition(".")[0]


def own_checks(settings: Settings) -> Iterator[str]:
    """The text of each check that the user has put beside these settings."""
    folder = os.path.join(os.path.dirname(settings.path), "fg_checks")
    if not os.path.isdir(folder):
        return
    for name in os.listdir(folder):
        if name.endswith(".py") and not os.path.exists(os.path.join(HERE, "fg_checks", name)):
            yield peek(os.path.join(folder, name))


class RuleNames:
    """A check's ids are taken from its text, as it cannot be asked for them, and from the log."""

    def __init__(self, installs: Iterable[Settings]) -> None:
        source = "\n".join(text for settings in installs for text in own_checks(settings))
        self.quoted = set(re.findall(QUOTED_NAME, source))
        self.starts = tuple(re.findall(QUOTED_START, source))
        self.ids = {*RULES, *(name for name in self.quoted if "." in name.strip("."))}
        self.groups = {*GROUPS, *map(group_of, (*self.ids, *self.starts))}

    def is_rule(self, name: str) -> bool:
        if name in self.groups:
            return False
        if name in RULES or name in self.quoted or name.startswith(self.starts):
            return True
        return f'"rule": "{name}"' in peek(AUDIT_LOG)

    def fault(self, name: str, groups_too: bool = False) -> str:
        """Why an exception for this name would do nothing, or switching it off. Else nothing."""
        shown = printable(name, 60)
        if name in NEVER_LIFTED or group_of(name) in NEVER_LIFTED:
            return f"{shown} cannot be excepted or switched off."
        if self.is_rule(name) or (groups_too and name in self.groups):
            return ""
        if name in self.groups:
            members = ", ".join(sorted(each for each in self.ids if group_of(each) == name))
            return f"{shown} is a group, not a rule. Name one of its rules: {members}."
        hint = did_you_mean(name, self.ids | self.groups if groups_too else self.ids)
        return f"{shown} is not a rule.{hint or ' `fg-hooks rules` lists them.'}"

    def disable_faults(self, names: Iterable[str]) -> list[str]:
        """What is wrong with these names as the value of FG_DISABLE."""
        return [fault for name in unique(names) if (fault := self.fault(name, groups_too=True))]
