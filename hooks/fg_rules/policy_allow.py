"""Drop the findings that a policy's `allow` lifts: for one command or path, never for a line."""

from __future__ import annotations

from cursor_guardrail import ASK, DENY, READ, Action, Finding, resolve, spellings
from fg_rules.policy import BadPolicy, Policy
from fg_rules.policy_files import folder_of, workspace_of
from fg_rules.policy_keys import ALLOW, is_liftable, path_key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from fg_rules.policy import Row
    from fg_shell.command import Command


def revised(action: Action, files: Mapping[str, str], findings: list[Finding]) -> list[Finding]:
    if any(finding.group == "policy" and finding.level in (DENY, ASK) for finding in findings):
        # The view of a credential file would show a part of what the policy keeps back.
        findings = [finding.but(detail="") for finding in findings]
    for allowance in allowances(action, files):
        findings = [finding for finding in findings if not allowance.lifts(finding)]
    return findings


def allowances(action: Action, files: Mapping[str, str]) -> Iterator[Allowance]:
    for path, scope in files.items():
        try:
            policy = Policy(path, scope)
        except BadPolicy:
            continue  # A finding says so already.
        rules = [rule for rule in policy.rules if rule["effect"] == ALLOW]
        if rules and policy.may_loosen(action.settings):
            yield from (Allowance(action, policy, rule) for rule in rules)


class Allowance:
    """One `allow` rule, as it bears on one action."""

    def __init__(self, action: Action, policy: Policy, rule: Row) -> None:
        self.action = action
        self.policy = policy
        self.rule = rule

    def lifts(self, finding: Finding) -> bool:
        is_named = finding.rule in self.rule["rules"] or finding.group in self.rule["rules"]
        if not (is_named and is_liftable(finding.rule)):
            return False
        stakes = self.action.stakes
        if finding.group == "destructive" and stakes and stakes.is_too_large:
            return False  # What is allowed is saved first, and this cannot be.
        if not self.is_on_branch(finding):
            return False
        if self.has_paths(finding) or self.has_tool():
            return True
        return any(
            all(map(self.has_command, group)) for group in self.commands_of(finding) if group
        )

    def is_on_branch(self, finding: Finding) -> bool:
        if "branch" not in self.rule:
            return True
        from fg_rules.policy_branches import Branches

        return Branches(self.action).all_listed(self.rule["branch"], finding.command)

    def has_paths(self, finding: Finding) -> bool:
        """A finding that names no path is about all that its command or its tool changes."""
        key = path_key_of(finding.rule)
        if key not in self.rule:
            return False
        from fg_rules.policy_paths import PathMatcher

        paths = [finding.path]
        if not finding.path:
            own = [effect for effect in self.action.effects if effect.command is finding.command]
            paths = [effect.path for effect in own if (effect.verb == READ) == (key == "read")]
        matcher = PathMatcher(self.policy, workspace_of(self.action))
        real = [spellings(resolve(path, self.action.cwd))[-1] for path in paths]
        return bool(real) and all(matcher.covers(self.rule, key, path) for path in real)

    def has_tool(self) -> bool:
        from fg_rules.policy_names import has_name
        from fg_shell.destinations import tool_hosts

        if not self.policy.governs(workspace_of(self.action)):
            return False
        if self.action.tool and has_name(self.rule, "tool", self.action.tool):
            return True
        return not self.action.lines and self.has_hosts(tool_hosts(self.action))

    def has_hosts(self, hosts: Sequence[str]) -> bool:
        from fg_rules.policy_names import has_name

        return bool(hosts) and all(has_name(self.rule, "host", host) for host in hosts)

    def commands_of(self, finding: Finding) -> list[list[Command]]:
        """Groups of commands. To lift a finding, a rule must name all of one group."""
        from fg_rules.line import DOWNLOADERS
        from fg_shell.walk import PLUMBING

        commands = [command for line in self.action.lines for command in line.commands]
        if not finding.command:
            return [[command for command in commands if command.name not in PLUMBING]]
        if finding.rule == "destructive.download":
            return [[finding.command], [each for each in commands if each.name in DOWNLOADERS]]
        return [[finding.command]]

    def has_command(self, command: Command) -> bool:
        from fg_rules.policy_commands import Spellings
        from fg_shell.destinations import command_hosts

        if not self.policy.governs([spellings(folder_of(command))[-1]]):
            return False
        steps = [step for line in self.action.lines for step in line.steps]
        files = {each.word for step in steps if step.command is command for each in step.effects}
        if Spellings(command, files).fit(self.rule.get("run", ())):
            return True
        return "host" in self.rule and self.has_hosts(command_hosts(command))
