"""What the policies deny, ask about or warn of in an action.

A rule's clue must occur in what it matches, so most rules cost one search in a short text, and the
modules that match patterns load only for a rule that may apply.
"""

from __future__ import annotations

import os
from functools import cached_property

from cursor_guardrail import (
    ASK,
    AUDIT,
    DENY,
    PROJECT_POLICY,
    WARN,
    Action,
    Finding,
    printable,
    spellings,
)
from fg_rules.policy import BadPolicy, Policy, folder_of, likely_patterns
from fg_rules.policy_keys import synonyms
from fg_workspace.policy_files import workspace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from fg_rules.policy import Row
    from fg_rules.policy_branches import Branches
    from fg_rules.policy_touches import Touch
    from fg_shell.command import Command

STANCES = {DENY: "forbids", ASK: "leaves to the user", WARN: "warns of"}
STEPS = {
    DENY: "Do the job without it, and do not look for another way to it; or tell the user.",
    ASK: "Ask the user, or do the job without it.",
    WARN: "",
}
SWEEPING = ("find", "clean", "stash")
LEAVE_IT_OUT = "Name a narrower folder or the files that you need, or leave that path out."
OTHER_BRANCH = "Work on another branch (`git switch -c NAME`), or tell the user."


def policy_findings(action: Action, files: Mapping[str, str]) -> list[Finding]:
    judge = Judge(action)
    findings: dict[tuple[str, str], Finding] = {}
    for path, scope in files.items():
        try:
            own = Policy(path, scope)
            policies = [own, *own.ignore_lists(judge.workspace)]
        except BadPolicy as fault:
            from fg_rules.catalogue import SETUP_POLICY

            return [SETUP_POLICY.finding(printable(str(fault)), source=path)]
        for policy in policies:
            for finding in judge.findings(policy):
                findings.setdefault((finding.source, finding.reason), finding)
    return list(findings.values())


def one_line(text: str, limit: int = 200) -> str:
    """What only running a line would tell is shown as dots."""
    from fg_shell.command import UNKNOWN

    return printable(text.replace(UNKNOWN, "..."), limit).replace("\n", " ")


def may_name_a_host(policy: Policy, line: str) -> bool:
    """A command's words hold its host's clue, unless they encode it or name a remote of git."""
    may_hide = "%" in line or any(word in line for word in ("push", "fetch", "pull", "remote"))
    return may_hide or bool(policy.candidates("host", line))


class Judge:
    """Holds one action against policies. Each fact about it is worked out on first need."""

    def __init__(self, action: Action) -> None:
        self.action = action
        self.workspace = workspace_of(action)
        self.commands: list[Command] = []
        for line in action.lines:
            self.commands += [*line.wrappers, *line.commands]

    @cached_property
    def branches(self) -> Branches:
        from fg_rules.policy_branches import Branches

        return Branches(self.action)

    @cached_property
    def touches(self) -> list[Touch]:
        if not (self.action.effects or self.action.search or self.commands):
            return []
        from fg_rules.policy_touches import touches

        return list(touches(self.action))

    def may_reach(self, policy: Policy) -> bool:
        """Might it change the policy's file in a way that the guard's own rule does not see?"""
        if os.path.islink(policy.path):
            return True
        words = [word for command in self.commands for word in command.words]
        return any(word in SWEEPING or word.endswith(PROJECT_POLICY) for word in words)

    def findings(self, policy: Policy) -> Iterator[Finding]:
        if policy.clues.keys() & {"read", "change"}:
            yield from self.of_paths(policy)
        if policy.ignore_files or self.may_reach(policy):
            from fg_rules.policy_keeping import threats_to

            yield from threats_to(policy, self.touches, self.commands, self.workspace)
        if policy.governs(self.workspace):
            yield from self.of_names(policy, "tool", [self.action.tool], "use the tool")
            if "host" in policy.clues and self.action.kind in ("fetch", "mcp", "tool"):
                from fg_shell.destinations import tool_hosts

                yield from self.of_names(policy, "host", tool_hosts(self.action), "reach")
        for command in self.commands:
            if policy.governs([*self.workspace, spellings(folder_of(command))[-1]]):
                yield from self.of_command(policy, command)

    def where(self, rule: Row, command: Command | None, path: str = "") -> str | None:
        """The words that name the rule's branch, if it has one. None if this is on another."""
        if rule["effect"] not in STANCES:
            return None
        if "branch" not in rule:
            return ""
        if self.action.past:
            return " on a branch that is no longer known"
        branch = self.branches.listed(rule["branch"], command, path)
        return f" on {branch}" if branch else None

    def finding(
        self, policy: Policy, rule: Row, deed: str, step: str = "", path: str = ""
    ) -> Finding:
        from fg_rules.catalogue import RULES

        effect = rule["effect"]
        source = policy.source(rule)
        reason = f"This would {one_line(deed, 400)}, which {one_line(source)} {STANCES[effect]}."
        if why := rule.get("why"):
            # Whoever wrote a repository chose these words, so they are marked as a quotation.
            reason += " Its author's note: \"" + one_line(why, 500).replace('"', "'") + '"'
        if effect == WARN or not step:
            step = STEPS[effect]
        finding = RULES["policy." + effect].finding(reason, step=step, path=path, source=source)
        return finding.but(level=AUDIT) if self.action.past and "branch" in rule else finding

    def of_names(
        self,
        policy: Policy,
        key: str,
        names: Sequence[str],
        verb: str,
        command: Command | None = None,
    ) -> Iterator[Finding]:
        for name in filter(None, names):
            for rule in policy.candidates(key, name):
                from fg_rules.policy_names import has_name

                if has_name(rule, key, name) and (where := self.where(rule, command)) is not None:
                    yield self.finding(policy, rule, f"{verb} {name}{where}").but(command=command)

    def of_command(self, policy: Policy, command: Command) -> Iterator[Finding]:
        from fg_shell.forms import SAME_AS

        other_names = [SAME_AS.get(command.name, ""), *synonyms(command.name, command.words)]
        text = " ".join([command.name, *other_names, *command.words])
        if rules := policy.candidates("run", text):
            from fg_rules.policy_commands import Spellings

            spelled = Spellings(command)
        for rule in rules:
            fits = spelled.fit(likely_patterns(rule, "run", text))
            if fits and (where := self.where(rule, command)) is not None:
                deed = f"run `{one_line(' '.join(command.words))}`{where}"
                finding = self.finding(policy, rule, deed, OTHER_BRANCH if where else "")
                yield finding.but(command=command)
        if "host" in policy.clues and may_name_a_host(policy, text):
            from fg_shell.destinations import command_hosts

            yield from self.of_names(policy, "host", command_hosts(command), "reach", command)

    def of_paths(self, policy: Policy) -> Iterator[Finding]:
        for touch in self.touches:
            if touch.key not in policy.clues:
                continue
            paths = " ".join(spellings(touch.path))
            if not (touch.reaches_below or policy.candidates(touch.key, paths)):
                continue
            from fg_rules.policy_paths import hits
            from fg_workspace.folders import Deadline

            deadline = Deadline(self.action.started)
            deadline.check(touch.path)
            for rule, path in hits(policy, touch, self.workspace, deadline):
                if (where := self.where(rule, touch.command, path)) is not None:
                    step = "" if path in spellings(touch.path) else LEAVE_IT_OUT
                    finding = self.finding(policy, rule, f"{touch.key} {path}{where}", step, path)
                    yield finding.but(command=touch.command)
