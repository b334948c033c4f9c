"""Play through a line's git commands in one repository, and note what each would let out."""

from __future__ import annotations

import os

from cursor_guardrail import Fields, resolve
from fg_rules.drafts import Drafts
from fg_rules.outgoing import NEW_BRANCH, Branches, Tip
from fg_rules.staging import Staging
from fg_shell.command import UNKNOWN, Command
from fg_shell.forms import Call
from fg_shell.git import Git
from fg_shell.git_discards import names_paths
from fg_workspace.repository import Repository
from fg_workspace.versions import Version, differing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

STAGE, COMMIT, PUSH = "stage", "commit", "push"


class Shipment(Fields):
    """The versions that one command would stage, commit or push."""

    verb: str
    command: Command
    versions: Sequence[Version]
    # Of a push
    tips: Sequence[Tip] = ()
    held: Sequence[str] = ()  # by the remote


class Replay:
    # Of the command at hand
    command: Command
    git: Git
    folder: str

    def __init__(self, repository: Repository, drafts: Drafts) -> None:
        self.repository = repository
        self.staging = Staging(repository, drafts)
        self.branches = Branches(repository)
        self.noted: list[Shipment] = []

    def follow(self, command: Command, git: Git, folder: str) -> None:
        self.command = command
        self.git = git
        self.folder = folder
        self.staging.turn_to(git, folder)
        FOLLOWERS[git.subcommand](self)

    def shipments(self) -> list[Shipment]:
        """What is staged counts only if it stays so: `git add -A && git reset .env` is sound."""
        added = self.staging.added
        shipments = []
        for each in self.noted:
            if each.verb == STAGE:
                each = each.but(versions=[v for v in each.versions if added.get(v.name) is v])
            shipments.append(each.but(versions=[v for v in each.versions if v.has_content]))
        return [each for each in shipments if each.versions]

    def note(self, verb: str, versions: dict[str, Version]) -> None:
        self.noted.append(Shipment(verb, self.command, list(versions.values())))

    def commit(self) -> None:
        if self.git.options.has("--short --porcelain --long"):  # Each implies a dry run.
            return
        changes = self.staging.commit()
        self.note(COMMIT, changes)
        self.branches.commit(changes, amends=self.git.options.has("--amend"))

    def push(self) -> None:
        remote = self.branches.remote_of(self.git)
        if remote != "." and not self.git.options.has("-n -d --delete"):
            self.send(self.branches.pushed(self.git, remote), self.branches.held_by(remote))

    def publish(self, command: Command) -> None:
        """All of the current branch goes to a new remote."""
        self.command = command
        self.send([self.branches.tip], [])

    def send(self, tips: Sequence[Tip], held: Sequence[str]) -> None:
        versions = self.branches.sent(tips, held)
        self.noted.append(Shipment(PUSH, self.command, versions, tips, held))

    def reset(self) -> None:
        git, staging = self.git, self.staging
        commit = self.leading_commit()
        paths = git.operands[1:] if commit else git.operands
        if paths:
            staging.unstage(paths)
            return
        if commit not in ("", "HEAD"):
            self.branches.reset(commit)
            staging.rewind(commit)
        if git.options.has("--hard"):
            staging.discard_all()
        elif not git.options.has("--soft"):
            staging.unstage(())

    def leading_commit(self) -> str:
        """The commit that the first operand names, unless it is a path."""
        operands = self.git.operands
        if len(operands) == len(self.git.after_dashes) or UNKNOWN in operands[0]:
            return ""
        if operands[0] == "HEAD":
            return "HEAD"
        if os.path.lexists(resolve(operands[0], self.folder)):
            return ""
        return self.branches.history.commit(operands[0])

    def checkout(self) -> None:
        git = self.git
        if not git.operands or git.options.has(NEW_BRANCH) or not names_paths(Call(self.command)):
            self.branches.switch(git)
            return
        commit = self.leading_commit()
        paths = git.operands[1:] if commit else git.operands
        self.staging.discard(paths)
        if commit:
            self.staging.unstage(paths)
            self.take_from(f"HEAD..{commit}", paths)

    def merge(self) -> None:
        if not self.git.options.has("--squash"):
            self.branches.merge(self.git)
            return
        for commit in filter(None, map(self.branches.history.commit, self.git.operands)):
            self.take_from(f"HEAD...{commit}", ())

    def take_from(self, commits: str, paths: Sequence[str]) -> None:
        wanted = self.staging.pathspecs(paths)
        versions = differing(self.repository, commits)
        self.staging.stage({each.name: each for each in versions if wanted.cover(each.name)})


FOLLOWERS: dict[str, Callable[[Replay], None]] = {
    **dict.fromkeys(("add", "stage"), lambda replay: replay.note(STAGE, replay.staging.add())),
    "update-index": lambda replay: replay.note(STAGE, replay.staging.update_index()),
    "commit": Replay.commit,
    "push": Replay.push,
    "reset": Replay.reset,
    "rm": lambda replay: replay.staging.remove(),
    "mv": lambda replay: replay.staging.move(),
    "restore": lambda replay: replay.staging.restore(),
    "stash": lambda replay: replay.staging.stash(),
    "clean": lambda replay: replay.staging.clean(),
    "checkout": Replay.checkout,
    "switch": lambda replay: replay.branches.switch(replay.git),
    **dict.fromkeys(("tag", "branch"), lambda replay: replay.branches.create(replay.git)),
    "rebase": lambda replay: replay.branches.merge(replay.git),
    "merge": Replay.merge,
    "cherry-pick": lambda replay: replay.branches.pick(replay.git),
}
