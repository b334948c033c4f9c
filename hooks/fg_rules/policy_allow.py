"""Drop the findings that a policy's `allow` lifts: for one command or path, never for a line."""

from __future__ import annotations

from cursor_guardrail import ASK, DENY, READ, Action, Finding, resolve, spellings
from fg_rules.policy import BadPolicy, Policy, folder_of, is_locked
from fg_rules.policy_keys import is_liftable, path_key_of
from fg_workspace.policy_files import workspace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from fg_rules.policy import Row
    from fg_shell.command import Command

UNTRUSTED = (
    "The repository's policy would allow this, but the user has not trusted it as it is now: "
    "see `fg-hooks trust --dry-run`."
)


def revised(action: Action, files: Mapping[str, str], findings: list[Finding]) -> list[Finding]:
    if any(finding.group == "policy" and finding.level in (DENY, ASK) for finding in findings):
        # The view of a credential file would show a part of what the policy keeps back.
        findings = [finding.but(detail="") for finding in findings]
    for allowance in allowances(action, files):
        if allowance.is_in_force:
            findings = [finding for finding in findings if not allowance.lifts(finding)]
        elif not is_locked(action.settings):
            findings = list(map(allowance.with_hint, findings))
    return findings


def allowances(action: Action, files: Mapping[str, str]) -> Iterator[Allowance]:
    for path, scope in files.items():
        try:
            policy = Policy(path, scope)
        except BadPolicy:
            continue  # A finding says so already.
        if rules := policy.allow_rules:
            is_in_force = policy.may_loosen(action.settings)
            yield from (Allowance(action, policy, rule, is_in_force) for rule in rules)


def commands_in(action: Action) -> list[Command]:
    return [command for line in action.lines for command in line.commands]


def starter_of(command: Command, action: Action) -> Command | None:
    """The command that starts another's script, or sends it to a host or a container."""
    from fg_shell.walk import PLUMBING

    if not (command.remote or command.in_file):
        return None
    commands = commands_in(action)
    for earlier in reversed(commands[: commands.index(command)]):
        is_inside = earlier.remote if command.remote else earlier.in_file
        if not (is_inside or earlier.name in PLUMBING):
            return earlier
    return None


class Allowance:
    """One `allow` rule, as it bears on one action."""

    def __init__(self, action: Action, policy: Policy, rule: Row, is_in_force: bool) -> None:
        self.action = action
        self.policy = policy
        self.rule = rule
        self.is_in_force = is_in_force

    def with_hint(self, finding: Finding) -> Finding:
        """A teammate would not know why the repository's `allow` does nothing."""
        if UNTRUSTED in finding.step or not self.lifts(finding):
            return finding
        return finding.but(step=f"{finding.step} {UNTRUSTED}".strip())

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
        return any(all(map(self.covers, group)) for group in self.commands_of(finding) if group)

    def is_on_branch(self, finding: Finding) -> bool:
        if "branch" not in self.rule:
            return True
        from fg_rules.policy_branches import Branches

        branches = Branches(self.action)
        if not finding.command:
            return branches.all_listed(self.rule["branch"], None)
        commands = self.alike(finding.command)
        return all(branches.all_listed(self.rule["branch"], each) for each in commands)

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

        commands = commands_in(self.action)
        if not finding.command:
            return [[command for command in commands if command.name not in PLUMBING]]
        alike = self.alike(finding.command)
        if finding.rule == "destructive.download":
            return [alike, [each for each in commands if each.name in DOWNLOADERS]]
        return [alike]

    def alike(self, command: Command) -> list[Command]:
        """Commands with the same words share one finding, wherever each of them runs."""
        words = list(command.words)
        return [each for each in commands_in(self.action) if list(each.words) == words] or [command]

    def covers(self, command: Command) -> bool:
        """What a script runs is allowed with it. What runs elsewhere needs its starter named."""
        if not command.remote and self.has_command(command):
            return True
        starter = starter_of(command, self.action)
        return starter is not None and self.covers(starter)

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
