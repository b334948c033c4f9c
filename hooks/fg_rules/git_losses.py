"""What each of git's discards would destroy, in the state that the line has reached."""

from __future__ import annotations

import os

from cursor_guardrail import Rule, inside
from fg_rules import catalogue
from fg_rules.git_refs import Refs
from fg_rules.git_replay import FORCE, Replay
from fg_rules.threats import PROBABLY_SAFE, SAFE, Threat
from fg_shell.command import UNKNOWN, sources_of
from fg_shell.git import Git, is_path
from fg_workspace.git import git_folder
from fg_workspace.history import BRANCHES, TAGS
from fg_workspace.repository import SAME, Repository, literally
from fg_workspace.unsaved import File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

RULES = {
    "reset": catalogue.DESTRUCTIVE_GIT_RESET,
    "read-tree": catalogue.DESTRUCTIVE_GIT_RESET,
    "clean": catalogue.DESTRUCTIVE_GIT_CLEAN,
    "branch": catalogue.DESTRUCTIVE_GIT_BRANCH,
    "tag": catalogue.DESTRUCTIVE_GIT_BRANCH,
    "update-ref": catalogue.DESTRUCTIVE_GIT_BRANCH,
    "stash": catalogue.DESTRUCTIVE_GIT_STASH,
}
# git cannot stash amid a conflict, so the usual next step would fail.
GIVING_UP = catalogue.DESTRUCTIVE_GIT_DISCARD.but(
    step="Finish it with `--continue`, or copy those files aside in the same line, or ask the user."
)
# For each operation that can stop halfway, the files that git writes last when it does
STOP_MARKS = {
    "merge": ("MERGE_HEAD",),
    "cherry-pick": ("CHERRY_PICK_HEAD", "sequencer/todo"),
    "revert": ("REVERT_HEAD", "sequencer/todo"),
    "rebase": ("rebase-merge/done", "rebase-merge/stopped-sha", "rebase-apply/next"),
    "am": ("rebase-apply/next",),
}
WRITING_SECONDS = 2  # between the files that an operation writes and its mark


def rule_of(git: Git) -> Rule:
    if git.subcommand in STOP_MARKS:
        return GIVING_UP
    return RULES.get(git.subcommand, catalogue.DESTRUCTIVE_GIT_DISCARD)


class Losses(Replay):
    def discard(self) -> list[Threat]:
        threats = DISCARDS[self.git.subcommand](self)
        self.note_ignores([file for threat in threats for file in threat.files])
        return [*threats, *(threat.in_passing() for threat in self.incidental)]

    # ---- Files

    def written_anew(self, revision: str, pathspecs: Sequence[str] = ()) -> list[Threat]:
        """The files and the index become what a revision has."""
        files = [*self.changed(pathspecs), *self.added.values()]
        if revision != "HEAD" and (commit := self.refs.commit(revision)):
            for name in self.repository.missing_from_index(commit, pathspecs, self.folder):
                files += self.disk.in_the_way(self.repository.path(name))
        if self.git.options.has("--recurse-submodules") or self.repository.is_set(
            "submodule.recurse"
        ):
            files += self.in_submodules(self.repository, pathspecs, self.folder)
        return [Threat(self.rule, files), *self.only_in_tree()]

    def only_in_tree(self) -> list[Threat]:
        """What earlier commands of the line have brought into the work tree."""
        moved = Threat(self.rule, self.scene.moved_into(self.repository.top)).in_passing()
        return [moved, *(threat.but(rule=self.rule) for threat in self.in_tree)]

    def in_submodules(self, outer: Repository, pathspecs: Sequence[str], folder: str) -> list[File]:
        files: list[File] = []
        for top in outer.submodules(pathspecs, folder):
            if inner := self.disk.repository(top):
                files += self.disk.changed_files(inner, inner.changes(), staged_too=True)
                files += self.in_submodules(inner, (), top)
        return files

    def reset(self) -> list[Threat]:
        revision = "".join(self.git.operands[:1]) or "HEAD"
        threats = []
        if self.git.options.has("--hard"):
            threats += self.written_anew(revision)
        elif self.git.options.has("--merge"):
            threats.append(Threat(self.rule, [file for file in self.changed() if file.staged]))
            threats += [threat.in_passing() for threat in self.only_in_tree()]
            self.incidental.append(Threat(self.rule, list(self.added.values())))
        else:  # --keep spares the files, but not what is staged.
            changes = self.repository.changes()
            twice = {
                name: one for name, one in changes.items() if SAME not in (one.staged, one.changed)
            }
            files = self.disk.changed_files(self.repository, twice, staged_too=True)
            self.incidental.append(Threat(self.rule, list(files)))
            self.unstage()
        if revision not in ("HEAD", "@"):
            threats += self.moved_head(revision)
        return threats

    def give_up(self) -> list[Threat]:
        """`--abort` or `--skip`. What the operation itself wrote is only saved, however old."""
        folder = git_folder(self.repository.top)
        marks = [f"{folder}/{name}" for name in STOP_MARKS[self.git.subcommand]]
        if not (times := [os.path.getmtime(mark) for mark in marks if os.path.exists(mark)]):
            return []
        files = self.changed()
        if self.git.subcommand != "rebase":  # The others spare a file that is only edited.
            files = [file for file in files if file.staged]
        elif self.git.options.has("--abort") and self.refs.head == "HEAD":
            self.incidental += self.replaced("HEAD", None)
        files += self.added.values()
        stopped = max(times)
        self.incidental.append(Threat(self.rule, files))
        edited = [file for file in files if abs(file.changed_at() - stopped) > WRITING_SECONDS]
        return [Threat(self.rule, edited)]

    def read_tree(self) -> list[Threat]:
        return self.written_anew("".join(self.git.operands[-1:]) or "HEAD")

    def checkout(self) -> list[Threat]:
        git = self.git
        revisions = git.operands[: len(git.operands) - len(git.after_dashes)]
        paths = git.after_dashes
        if git.subcommand == "checkout" and not (paths or git.options.has("-b -B")):
            revisions, paths = self.revisions_and_paths(revisions)
        revision = "".join(revisions[:1])
        if paths or git.options.has("--pathspec-from-file"):
            return self.restored(revision, paths)
        return self.forced_switch(revision or "HEAD")

    def revisions_and_paths(self, operands: list[str]) -> tuple[list[str], list[str]]:
        if not operands or self.refs.commit(operands[0]):
            return operands[:1], operands[1:]
        if len(operands) == 1 and not is_path(operands[0], self.folder):
            return operands, []  # It may be a branch that only a remote has.
        return [], operands

    def forced_switch(self, revision: str) -> list[Threat]:
        threats = []
        if self.git.options.has(FORCE + " --discard-changes"):
            threats += self.written_anew(revision)
        if name := self.git.options.value("-B -C --force-create"):
            threats += self.replaced(BRANCHES + name, self.refs.commit(revision))
            if revision != "HEAD":
                self.leave_head()
            self.refs.switched_to = BRANCHES + name
        else:
            self.switch()
        return threats

    def restored(self, revision: str, paths: Sequence[str]) -> list[Threat]:
        """With no revision, the files become what the index has."""
        if revision:
            return self.written_anew(revision, self.pathspecs(paths))
        files = self.changed(self.pathspecs(paths), staged_too=self.is_unstaged)
        if not self.is_unstaged:
            files = [file for file in files if file.path not in self.added]
        return [Threat(self.rule, files), *self.only_in_tree()]

    def restore(self) -> list[Threat]:
        revision = self.git.options.value("-s --source")
        if self.git.options.has("-S --staged"):
            revision = revision or "HEAD"
        return self.restored(revision, self.git.operands)

    def reversed_diff(self) -> list[Threat]:
        """A diff between two revisions holds nothing unsaved."""
        pathspecs = self.git.pathspecs_in(self.folder)
        revisions = [word for word in self.git.operands if word not in pathspecs]
        if len(revisions) > 1 or any(".." in word for word in revisions):
            return []
        files = self.changed(pathspecs, staged_too=bool(revisions))
        return [Threat(self.rule, files), *self.only_in_tree()]

    def checkout_index(self) -> list[Threat]:
        return self.restored("", self.git.operands)

    def remove(self) -> list[Threat]:
        pathspecs = self.pathspecs(self.git.operands)
        files = [*self.changed(pathspecs), *self.added.values()]
        for top in self.repository.submodules(pathspecs, self.folder):
            files += self.disk.files_at(top)
        return [Threat(self.rule, files), *self.only_in_tree()]

    def forced_rename(self) -> list[Threat]:
        """It names the files that it replaces, as `mv` does."""
        replaced = [result for _, result in self.renames() if inside(result, self.repository.top)]
        files = [file for path in replaced for file in self.disk.files_at(path)]
        if replaced:
            files += self.changed([literally(self.repository.name(path)) for path in replaced])
        threats = [Threat(self.rule, files), *self.only_in_tree()]
        self.rename()
        return [threat.in_passing() for threat in threats]

    def clean(self) -> list[Threat]:
        given = self.git.options
        needs_force = self.repository.config.get("clean.requireforce", "true").lower() == "true"
        if needs_force and not (given.has(FORCE) or self.git.settings):
            return []
        pathspecs = self.pathspecs(self.git.operands)
        paths = self.repository.cleaned(self.clean_options(), pathspecs, self.folder)
        files = [file for path in paths for file in self.disk.files_at(path, is_untracked=True)]
        if self.is_unstaged:
            changed = [file for file in self.changed() if inside(file.path, self.folder)]
            files += [file for file in changed if file.staged]
            self.incidental.append(Threat(self.rule, changed))  # Any may be untracked by now.
        else:
            files = [file for file in files if file.path not in self.added]
        return [Threat(self.rule, files), *self.only_in_tree()]

    def clean_options(self) -> list[str]:
        """Only those that choose the files, so that the dry run stays one."""
        given = self.git.options
        options = [name for name, _ in given.given if name in ("-f", "--force", "-d", "-x", "-X")]
        globs = [glob for glob in given.values("-e --exclude") if UNKNOWN not in glob]
        if self.changes_ignores and not given.has("-X"):
            options.append("-x")
        return options + [f"--exclude={glob}" for glob in globs]

    def remove_work_tree(self) -> list[Threat]:
        """Unforced, git refuses to lose anything but ignored files and a detached HEAD."""
        name = "".join(self.git.operands[1:2])
        if UNKNOWN in name:
            is_forced = self.git.options.has(FORCE)
            return [Threat(self.rule, unknown="the work tree is not known")] if is_forced else []
        top = os.path.realpath(os.path.join(self.folder, name))
        if not os.path.isdir(top):  # git also takes the last part of a work tree's path.
            trees = [tree for tree in self.scene.places.work_trees if tree.endswith("/" + name)]
            top = "".join(trees[:1])
        if not os.path.isfile(top + "/.git") or not (inner := self.disk.repository(top)):
            return []
        files = self.disk.files_at(top)
        commits = self.detached_in(inner)
        if not self.git.options.has(FORCE):
            ignored = self.disk.ignored(files)
            return [Threat(self.rule, [file for file in files if file.path in ignored]), *commits]
        files += self.disk.changed_files(inner, inner.changes(), staged_too=True)
        return [Threat(self.rule, files), *commits, *self.scene.only_in_trees([top])]

    def detached_in(self, work_tree: Repository) -> list[Threat]:
        """The commits that only another work tree's detached HEAD holds."""
        refs = Refs(work_tree)
        if refs.head != "HEAD":
            return []
        refs.holders = dict(self.refs.holders)
        return refs.losses(self.rule, "HEAD", None, self.command)

    def submodule(self) -> list[Threat]:
        verb, *paths = self.git.operands
        files = self.in_submodules(self.repository, self.pathspecs(paths), self.folder)
        if verb == "deinit":
            for top in self.repository.submodules(self.pathspecs(paths), self.folder):
                files = self.disk.files_at(top) + files
        return [Threat(self.rule, files)]

    # ---- Refs

    def deleted(self, refs: Sequence[str]) -> list[Threat]:
        return [threat for ref in refs for threat in self.replaced(ref, None)]

    def branch(self) -> list[Threat]:
        options, names = self.git.options, self.git.operands
        if options.has("-D -d --delete"):
            refs = [ref for name in names for ref in self.branches_named(name)]
            return self.deleted([ref for ref in refs if ref != self.refs.head])
        if not names:
            return []
        if options.has("-M -C -m -c --move --copy"):
            old = names[0] if len(names) > 1 else "HEAD"
            return self.replaced(BRANCHES + names[-1], self.refs.commit(old))
        return self.replaced(BRANCHES + names[0], self.refs.commit("".join(names[1:2]) or "HEAD"))

    def branches_named(self, name: str) -> list[str]:
        """A name that only running the line would tell may be that of any branch."""
        if UNKNOWN not in name:
            return [BRANCHES + name]
        feeders = list(sources_of(name))
        for feeder in feeders:
            feeders += feeder.stdin
        if any("--merged" in feeder.words for feeder in feeders):
            return []
        return self.refs.branches()

    def tag(self) -> list[Threat]:
        return self.deleted([TAGS + name for name in self.git.operands])

    def update_ref(self) -> list[Threat]:
        refs = [self.refs.head if ref == "HEAD" else ref for ref in self.git.operands[:1]]
        return self.deleted([ref for ref in refs if ref.startswith((BRANCHES, TAGS))])

    def drop_stash(self) -> list[Threat]:
        threats = []
        for stash in self.chosen_stashes():
            self.stash_list().remove(stash)
            self.scene.shelters.expose(stash.files)
            threats += self.in_place_of(stash)
            threat = self.stash_threat(stash)
            applied = self.applied.get(stash)
            safety = applied and applied.safety(self.command)
            if safety == SAFE:
                self.in_tree.append(threat)
            else:
                threats.append(threat.but(lenient=safety == PROBABLY_SAFE))
        return threats


DISCARDS: dict[str, Callable[[Losses], list[Threat]]] = {
    "reset": Losses.reset,
    "read-tree": Losses.read_tree,
    "clean": Losses.clean,
    "checkout": Losses.checkout,
    "switch": Losses.checkout,
    "restore": Losses.restore,
    "diff": Losses.reversed_diff,
    "checkout-index": Losses.checkout_index,
    "rm": Losses.remove,
    "mv": Losses.forced_rename,
    "worktree": Losses.remove_work_tree,
    "submodule": Losses.submodule,
    "branch": Losses.branch,
    "tag": Losses.tag,
    "update-ref": Losses.update_ref,
    "stash": Losses.drop_stash,
    **dict.fromkeys(STOP_MARKS, Losses.give_up),
}
