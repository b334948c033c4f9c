"""Judge an action by the work that it would really destroy. See docs/work.md."""

from __future__ import annotations

import os
import time

from cursor_guardrail import (
    CREDENTIAL_REPLACE,
    DELETE,
    REPLACE,
    STATE,
    Action,
    Fields,
    Finding,
    Rule,
    TooLarge,
    is_credential,
    peek,
    printable,
    too_large,
    unique,
)
from fg_rules.catalogue import DESTRUCTIVE_DELETE, DESTRUCTIVE_OVERWRITE, WORK_SAVED
from fg_rules.file_threats import FileThreats
from fg_rules.threats import Scene, Threat
from fg_shell.forms import Call
from fg_shell.git_discards import may_lose_work, undone_diff
from fg_shell.scope import Scope
from fg_workspace.folders import Deadline
from fg_workspace.places import Places
from fg_workspace.repository import Unreadable
from fg_workspace.unsaved import COMMITTED, PROBABLY_OUTPUT, UNTRACKED, Disk, File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from fg_shell.command import Command
    from fg_shell.reading import Line, Step

MOST_NAMED = 5
SWEEP_SECONDS = 24 * 3600
FILE_RULES = (DESTRUCTIVE_DELETE, DESTRUCTIVE_OVERWRITE)


class Stakes(Fields):
    findings: Sequence[Finding]
    threats: Sequence[Threat] = ()  # what to save if the action passes
    unseen: Sequence[str] = ()  # folders to save too, which are looked into only then
    is_too_large: bool = False  # for a snapshot


def stakes_of(action: Action) -> Stakes:
    if not action.local_only:
        drop_expired_snapshots()
    places = Places(action.roots or [root for root in [action.cwd] if root])
    disk = Disk(places.roots, Deadline(action.started))
    began = action.memory.get("began", time.time())
    threats: list[Threat] = []
    findings: list[Finding] = []
    unseen: list[str] = []
    for line in [None, *action.lines]:
        files = FileThreats(Scene(places, disk, began))
        try:
            threats += line_threats(line, files) if line else tool_threats(action, files)
        except TooLarge as limit:
            findings.append(too_large(limit))
        findings += files.findings
        unseen += files.unseen
    weighing = Weighing(action, Scene(places, disk, began))
    if not action.settings.snapshots:
        threats = [threat for threat in threats if not threat.incidental]
    try:
        findings += weighing.findings(threats)
    except TooLarge as limit:
        findings.append(too_large(limit))
    return Stakes(findings, weighing.kept, unique(unseen), weighing.is_too_large)


def drop_expired_snapshots() -> None:
    """They must expire even if nothing more is saved. Once a day is often enough."""
    mark = STATE + "/snapshots.lock"  # The first save makes it.
    try:
        if abs(time.time() - os.stat(mark).st_mtime) > SWEEP_SECONDS:
            from fg_workspace import snapshots

            os.utime(mark)
            snapshots.sweep()
    except OSError:  # Nothing was ever saved, or the store is out of reach.
        pass


# ---- What would be destroyed


def tool_threats(action: Action, files: FileThreats) -> list[Threat]:
    try:
        return list(files.of_tool(action))
    except Unreadable as why:
        return [Threat(DESTRUCTIVE_DELETE, unknown=str(why))]


def is_gits(command: Command) -> bool:
    return command.name == "git" or (command.name == "patch" and bool(undone_diff(Call(command))))


def may_destroy(step: Step) -> bool:
    if is_gits(step.command):
        return may_lose_work(Call(step.command))
    return any(effect.verb in (DELETE, REPLACE) for effect in step.effects)


def line_threats(line: Line, files: FileThreats) -> Iterator[Threat]:
    """Commands that destroy nothing matter only before one that does."""
    steps = list(line.steps)
    while steps and not may_destroy(steps[-1]):
        steps.pop()
    if any(is_gits(step.command) for step in steps):
        from fg_rules.git_threats import GitThreats

        git = GitThreats(files.scene)
    unfinished: TooLarge | None = None
    for step in steps:
        command = step.command
        line.budget.spend(0)
        earlier = len(files.findings)
        try:
            if is_gits(command):
                files.scene.disk.deadline.check(command.cwd)
                threats = list(git.of_command(command))
            else:
                threats = merged(files.of_step(step, Scope(command.cwd, line.budget, line.roots)))
        except Unreadable as why:
            threats = [Threat(DESTRUCTIVE_DELETE, unknown=str(why))]
        except TooLarge as limit:  # A later command may need no look.
            threats, unfinished = [], unfinished or limit
        files.findings[earlier:] = [each.but(command=command) for each in files.findings[earlier:]]
        for threat in [] if command.unlikely else threats:
            for reduced in files.scene.shelters.reduce(threat, command):
                yield reduced.but(command=command)
        files.scene.has_destroyed |= any(map(is_work, threats))
    if unfinished:
        raise unfinished


def merged(threats: Iterable[Threat]) -> list[Threat]:
    """A glob gives a threat for each file. Those that differ in nothing else become one."""
    kinds: list[tuple[Threat, list[File]]] = []
    last: dict[str, object] = {}
    for threat in threats:
        kind = {**vars(threat), "files": ()}
        if kind != last:
            kinds.append((threat, []))
            last = kind
        kinds[-1][1].extend(threat.files)
    return [threat.but(files=files) for threat, files in kinds]


# ---- What follows from that


def is_work(threat: Threat) -> bool:
    return bool(threat.commits or threat.stashes or work_files(threat))


def work_files(threat: Threat) -> list[File]:
    return [file for file in threat.files if file.kind != COMMITTED]


def is_blank(file: File) -> bool:
    """An empty file, such as a lock, is not worth a question."""
    return file.kind == UNTRACKED and os.path.isfile(file.path) and not os.path.getsize(file.path)


def holds_credentials(file: File) -> bool:
    return is_credential(file.path) and not os.path.islink(file.path) and bool(peek(file.path))


def in_words(things: Sequence[str]) -> str:
    things = unique(things)
    if len(things) > MOST_NAMED:
        return f"{', '.join(things[:MOST_NAMED])} and {len(things) - MOST_NAMED:,} more"
    return ", ".join(things)


def one_line(text: str, limit: int) -> str:
    return printable(text, limit).replace("\n", " ")


def shown_path(path: str, roots: Sequence[str]) -> str:
    inner = [path[len(root) + 1 :] for root in roots if path.startswith(root + "/")]
    return min([path, *inner], key=len)


def named(threats: Sequence[Threat], roots: Sequence[str]) -> str:
    """The commits, stashes and files of these threats, in a few words."""
    things = []
    for threat in threats:
        things += [f'commit {each.id[:7]} "{each.subject}"' for each in threat.commits]
        things += [f'the stash "{each.subject}"' for each in threat.stashes]
    things += sorted(shown_path(file.path, roots) for each in threats for file in work_files(each))
    things = unique(things)
    first = [one_line(thing, 90) for thing in things[:MOST_NAMED]]
    return in_words(first + things[MOST_NAMED:])


class Weighing:
    """Sorts what would be destroyed into what a snapshot makes up for, and what must be asked."""

    def __init__(self, action: Action, scene: Scene) -> None:
        self.saves = action.settings.snapshots
        self.scene = scene
        self.kept: list[Threat] = []
        self.is_older: dict[File, bool] = {}
        self.is_too_large = False

    def findings(self, threats: Sequence[Threat]) -> list[Finding]:
        findings = []
        copyable = []
        for threat in threats:
            secret = list(filter(holds_credentials, self.in_time(work_files(threat))))
            own = [self.unknown(threat.rule, threat.unknown)] if threat.unknown else []
            own += map(self.credential_finding, secret)
            findings += [finding.but(command=threat.command) for finding in own]
            if left_out := set(secret):
                threat = threat.but(files=[file for file in threat.files if file not in left_out])
            copyable.append(threat)
        at_stake = list(filter(is_work, copyable))
        groups: dict[tuple[Rule, Command | None], list[Threat]] = {}
        for threat in at_stake:
            groups.setdefault((threat.rule, threat.command), []).append(threat)
        self.ask_git_at_once(at_stake)
        for (rule, command), group in groups.items():
            self.scene.disk.deadline.check(command.cwd if command else ".")
            findings += [finding.but(command=command) for finding in self.asks(rule, group)]
        if at_stake and self.saves:
            findings += self.to_save(copyable, at_stake)
        return findings

    def in_time(self, files: list[File]) -> Iterator[File]:
        for file in files:
            self.scene.disk.deadline.check(file.path)
            yield file

    def ask_git_at_once(self, threats: list[Threat]) -> None:
        """A loop gives thousands of threats. The disk remembers what git says of their files."""
        files = [file for each in threats if not each.lenient for file in self.older_files(each)]
        try:
            self.scene.disk.ignored(files)
        except Unreadable:  # Each threat that needs the answer then says so.
            return

    def unknown(self, rule: Rule, why: str) -> Finding:
        reason = f"This may destroy unsaved work, and fg cannot tell, as {why}."
        return rule.finding(reason, step="Use a command that destroys nothing, or ask the user.")

    def credential_finding(self, file: File) -> Finding:
        shown = one_line(file.path, 200)
        reason = f"This would destroy {shown}, and its credentials may exist nowhere else."
        step = "Leave that file out, or ask the user."
        return CREDENTIAL_REPLACE.finding(reason, step=step, path=file.path)

    def asks(self, rule: Rule, threats: list[Threat]) -> list[Finding]:
        roots = self.scene.places.roots
        try:
            older = [self.older_part(threat) for threat in threats if not threat.lenient]
        except Unreadable as why:
            return [self.unknown(rule, str(why))]
        if any(map(is_work, older)):
            what = named(older, roots)
            return [rule.finding(f"This would destroy unsaved work from before this chat: {what}.")]
        if self.saves or rule in FILE_RULES:
            return []
        return [rule.finding(f"This would destroy unsaved work: {named(threats, roots)}.")]

    def older_files(self, threat: Threat) -> list[File]:
        work = [file for file in work_files(threat) if file.kind != PROBABLY_OUTPUT]
        for file in self.in_time(work):
            if file not in self.is_older:
                self.is_older[file] = not (self.scene.is_new(file.changed_at()) or is_blank(file))
        return [file for file in work if self.is_older[file]]

    def older_part(self, threat: Threat) -> Threat:
        is_new = self.scene.is_new
        files = self.older_files(threat)
        ignored = self.scene.disk.ignored(files)
        # A commit's time is cut to whole seconds.
        return threat.but(
            files=[file for file in files if file.path not in ignored],
            commits=[commit for commit in threat.commits if not is_new(commit.time + 1)],
            stashes=[stash for stash in threat.stashes if not is_new(stash.time + 1)],
        )

    def to_save(self, threats: list[Threat], at_stake: list[Threat]) -> list[Finding]:
        from fg_workspace import snapshots

        paths = unique(file.path for threat in at_stake for file in work_files(threat))
        what = named(at_stake, self.scene.places.roots)
        if why := snapshots.too_large(snapshots.Keep(paths)):
            self.is_too_large = True
            return [cannot_save(at_stake[0].rule, what, why)]
        self.kept = threats
        return [WORK_SAVED.finding(f"A snapshot is taken first, of {what}.")]


def cannot_save(rule: Rule, what: str, why: str) -> Finding:
    reason = f"This would destroy {what}, and no snapshot can be taken: {one_line(why, 300)}."
    return rule.finding(reason, step="Move it aside instead, or ask the user.")
