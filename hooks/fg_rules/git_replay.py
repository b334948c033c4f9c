"""Play through the git commands that change what is unsaved in a repository. Nothing is run."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import Fields, Rule, resolve
from fg_rules.git_refs import Refs
from fg_rules.threats import Scene, Shelter, Threat
from fg_shell.command import UNKNOWN, Command
from fg_shell.git import Git
from fg_shell.git_discards import makes_stash
from fg_workspace.history import BRANCHES, TAGS, Commit
from fg_workspace.repository import SAME, Repository, Status
from fg_workspace.unsaved import File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

FORCE = "-f --force"


class Stash(Fields):
    """One that is there has a commit. One that the line makes has files."""

    commit: Commit | None = None
    files: Sequence[File] = ()
    is_doubtful: bool = False  # With nothing left to stash, git makes none.


class Replay:
    # Of the command at hand
    command: Command
    git: Git
    folder: str
    rule: Rule

    def __init__(self, scene: Scene, repository: Repository) -> None:
        self.scene = scene
        self.disk = scene.disk
        self.repository = repository
        self.refs = Refs(repository)
        self.added: dict[str, File] = {}  # by `git add`, and not yet committed
        self.is_unstaged = False  # Staged files may have become untracked.
        self.changes_ignores = False  # A .gitignore has changed, so ignored files may not be.
        self.stashes: list[Stash] | None = None
        self.applied: dict[Stash, Shelter] = {}  # the stashes whose changes are in the work tree
        self.in_tree = scene.in_tree.setdefault(repository.top, [])
        self.has_put_away = False
        self.incidental: list[Threat] = []  # what the command at hand loses in passing

    def turn_to(self, command: Command, git: Git, folder: str, rule: Rule) -> None:
        self.command = command
        self.git = git
        self.folder = folder
        self.rule = rule
        self.incidental = []

    def follow(self) -> list[Threat]:
        """Play a command through that is no discard."""
        FOLLOWERS[self.git.subcommand](self)
        return [threat.in_passing() for threat in self.incidental]

    # ---- Files

    def pathspecs(self, given: Sequence[str]) -> Sequence[str]:
        """None at all stands for every file."""
        is_unknown = any(UNKNOWN in word for word in given)
        return () if is_unknown or self.git.options.has("--pathspec-from-file") else given

    def changed(self, pathspecs: Sequence[str] = (), staged_too: bool = True) -> list[File]:
        changes = self.repository.changes(pathspecs, self.folder)
        return list(self.disk.changed_files(self.repository, changes, staged_too))

    def untracked(self, pathspecs: Sequence[str], ignored_too: bool) -> list[File]:
        names = self.repository.untracked(pathspecs, self.folder, ignored_too)
        paths = map(self.repository.path, names)
        return [file for path in paths for file in self.disk.files_at(path, is_untracked=True)]

    def recorded(self, changes: dict[str, Status], only_staged: bool) -> list[File]:
        """The changed files that a commit or a stash takes in whole."""
        taken = [
            name
            for name, status in changes.items()
            if not status.hidden and (status.changed == SAME or not only_staged)
        ]
        files = self.disk.changed_files(self.repository, changes, staged_too=True)
        # Of a file that has left the index, only that fact is taken.
        paths = {self.repository.path(name) for name in taken if changes[name].staged != "D"}
        return [file for file in files if file.path in paths]

    def note_ignores(self, files: Sequence[File]) -> None:
        self.changes_ignores |= any(file.path.endswith("/.gitignore") for file in files)

    def put_away(self, files: Sequence[File], may_fail: bool) -> None:
        self.scene.shelters.put_away(files, Shelter(self.command, may_fail))
        self.has_put_away = True

    # ---- Commands that only change the state

    def add(self) -> None:
        options, pathspecs = self.git.options, self.git.operands
        if options.has("-n -p -i -N --patch --intent-to-add") or not (pathspecs or options.names):
            return
        changes = self.repository.changes(self.pathspecs(pathspecs), self.folder)
        seen = {name: status for name, status in changes.items() if not status.hidden}
        files = list(self.disk.changed_files(self.repository, seen, staged_too=True))
        if not options.has("-u --update"):
            files += self.untracked(self.pathspecs(pathspecs), ignored_too=options.has(FORCE))
        self.added.update({file.path: file for file in files})

    def commit(self) -> None:
        options, pathspecs = self.git.options, self.git.operands
        if options.has("-p --patch --interactive") or self.pathspecs(pathspecs) != pathspecs:
            return
        changes = self.repository.changes(pathspecs, self.folder)
        files = self.recorded(changes, only_staged=not (pathspecs or options.has("-a --all")))
        if not pathspecs:
            files += self.added.values()
            self.added = {}
            self.in_tree.clear()
        self.put_away(files, may_fail=True)
        self.refs.new_commits.setdefault(self.refs.head, []).append(files)

    def unstage(self) -> None:
        self.is_unstaged = True

    def renames(self) -> list[tuple[str, str]]:
        """From where to where `git mv` moves."""
        paths = [posixpath.normpath(resolve(word, self.folder)) for word in self.git.operands]
        if len(paths) < 2 or any(UNKNOWN in path for path in paths):
            return []
        *sources, target = paths
        if os.path.isdir(target):
            return [(source, f"{target}/{posixpath.basename(source)}") for source in sources]
        return [(sources[0], target)]

    def rename(self) -> None:
        self.scene.moves += self.renames()

    def soft_reset(self) -> None:
        """The commits that it drops live on only in the work tree."""
        git = self.git
        self.is_unstaged |= not git.options.has("--soft")
        revision = "".join(git.operands[:1])
        if len(git.operands) == 1 and not git.after_dashes and self.refs.commit(revision):
            self.in_tree += self.moved_head(revision)

    def merge(self) -> None:
        for name in self.git.operands:
            self.refs.secure(f"merged {name}", self.refs.commit(name), Shelter(self.command))
            self.refs.new_commits.pop(BRANCHES + name, None)

    def push(self) -> None:
        if self.git.options.has("-d --delete -n"):
            return
        for refspec in self.git.operands[1:] or ["HEAD"]:
            if name := refspec.lstrip("+").partition(":")[0]:
                self.refs.secure(f"pushed {name}", self.refs.commit(name), Shelter(self.command))
                self.refs.new_commits.pop(
                    self.refs.head if name == "HEAD" else BRANCHES + name, None
                )

    def change_ref(self) -> None:
        """A safe `branch` or `tag`."""
        options, names = self.git.options, self.git.operands
        prefix = TAGS if self.git.subcommand == "tag" else BRANCHES
        if options.has("-d --delete"):
            for name in names:
                self.refs.move(prefix + name, "", self.command)
        elif names and options.names <= {"-a", "-m", "-s", "-t", "--track", "--no-track", "-q"}:
            is_rename = prefix == BRANCHES and options.has("-m -a")
            if not (is_rename or self.refs.tip(prefix + names[0])):
                self.create(prefix + names[0], "".join(names[1:2]))

    def create(self, ref: str, start: str) -> None:
        self.refs.create(ref, self.refs.commit(start or "HEAD"), self.command)
        if not start:
            self.refs.new_commits.pop(self.refs.head, None)  # The new ref holds them too.

    def switch(self) -> None:
        operands = self.git.operands
        if name := self.git.options.value("-b -c --create --orphan"):
            self.create(BRANCHES + name, "".join(operands[:1]))
            self.refs.switched_to = BRANCHES + name
            if operands:
                self.leave_head()
        elif len(operands) == 1:
            self.leave_head()
            if self.refs.tip(BRANCHES + operands[0]):
                self.refs.switched_to = BRANCHES + operands[0]

    def leave_head(self) -> None:
        """The commits of a detached HEAD stay behind, unless the new HEAD has them."""
        if self.refs.head != "HEAD":
            return
        target = self.refs.commit(self.git.operands[0])
        self.incidental += self.replaced("HEAD", target)

    def replaced(self, ref: str, target: str | None) -> list[Threat]:
        """A ref is moved to a commit, or deleted if there is none."""
        files = [file for commit in self.refs.new_commits.pop(ref, []) for file in commit]
        self.scene.shelters.expose(files)
        return [Threat(self.rule, files), *self.refs.losses(self.rule, ref, target, self.command)]

    # ---- Stashes

    def stash_list(self) -> list[Stash]:
        if self.stashes is None:
            self.stashes = [Stash(commit) for commit in self.refs.history.stashes()]
        return self.stashes

    def chosen_stashes(self) -> list[Stash]:
        verb, *named = self.git.operands
        number = "".join(filter(str.isdecimal, "".join(named)))[:9]
        if verb == "clear" or any(UNKNOWN in name for name in named):
            return list(self.stash_list())
        at = int(number or 0)
        return self.stash_list()[at : at + 1]

    def stash(self) -> None:
        verb = "".join(self.git.operands[:1])
        if verb in ("pop", "apply", "branch"):
            self.unstash(keeps=verb == "apply")
        elif makes_stash(self.git):
            self.new_stash(self.git.operands[1:] if verb == "push" else self.git.after_dashes)

    def new_stash(self, pathspecs: Sequence[str]) -> None:
        options = self.git.options
        if options.has("-p --patch") or any(UNKNOWN in word for word in pathspecs):
            return
        changes = self.repository.changes(pathspecs, self.folder)
        # git refuses to stash amid a conflict, beside `add -N`, or before the first commit.
        is_refused = any(each.is_unmerged or each.changed == "A" for each in changes.values())
        if is_refused or not self.refs.history.commit("HEAD"):
            return
        files = self.recorded(changes, only_staged=options.has("-S --staged"))
        if not pathspecs:
            files += self.added.values()
            self.in_tree.clear()
        if options.has("-u --include-untracked -a --all"):
            files += self.untracked(pathspecs, ignored_too=options.has("-a --all"))
        taken = {file.path for file in files}
        reset = self.disk.changed_files(self.repository, changes, staged_too=False)
        left = [file for file in reset if file.path not in taken]
        left += self.uncached(changes, taken)
        self.incidental.append(Threat(self.rule, left))
        if files:
            is_doubtful = self.scene.has_destroyed or self.has_put_away
            self.note_ignores(files)
            self.put_away(files, may_fail=bool(pathspecs))
            self.stash_list().insert(0, Stash(files=files, is_doubtful=is_doubtful))

    def uncached(self, changes: dict[str, Status], taken: set[str]) -> list[File]:
        """The files that have left the index but are still there, and are not taken."""
        gone = {name: status for name, status in changes.items() if status.staged == "D"}
        files = self.disk.changed_files(self.repository, gone, staged_too=True)
        return [file for file in files if file.path not in taken]

    def in_place_of(self, stash: Stash) -> list[Threat]:
        """The stash that a command takes instead, if the line's own was never made."""
        older = [each for each in self.stash_list() if each.commit and stash.is_doubtful]
        return [self.stash_threat(each).in_passing() for each in older[:1]]

    def unstash(self, keeps: bool) -> None:
        for stash in self.chosen_stashes()[:1]:
            if keeps:
                self.applied[stash] = Shelter(self.command)
                continue
            self.stash_list().remove(stash)
            self.scene.shelters.expose(stash.files)
            self.in_tree += self.in_place_of(stash)
            if stash.commit:
                self.in_tree.append(self.stash_threat(stash))

    def stash_threat(self, stash: Stash) -> Threat:
        commits = [stash.commit] if stash.commit else []
        return Threat(self.rule, stash.files, self.repository.top, stashes=commits)

    # ---- The branch that is checked out

    def moved_head(self, revision: str) -> list[Threat]:
        files, revision = self.refs.unmake(self.refs.head, revision)
        self.scene.shelters.expose(files)
        target = self.refs.commit(revision)
        return [
            Threat(self.rule, files),
            *self.refs.losses(self.rule, self.refs.head, target, self.command),
        ]


FOLLOWERS: dict[str, Callable[[Replay], None]] = {
    "add": Replay.add,
    "commit": Replay.commit,
    "stash": Replay.stash,
    "branch": Replay.change_ref,
    "tag": Replay.change_ref,
    "checkout": Replay.switch,
    "switch": Replay.switch,
    "merge": Replay.merge,
    "push": Replay.push,
    "reset": Replay.soft_reset,
    "mv": Replay.rename,
    "rm": Replay.unstage,
    "restore": Replay.unstage,
}
