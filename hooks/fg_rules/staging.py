"""Play through what a line stages, unstages and commits in one repository. Nothing is run."""

from __future__ import annotations

import os
import posixpath
from functools import cached_property

from cursor_guardrail import inside, resolve
from fg_rules.drafts import Drafts
from fg_shell.command import UNKNOWN
from fg_shell.git import Git
from fg_workspace.git import names_in
from fg_workspace.pathspecs import Pathspecs, real_place, with_folders
from fg_workspace.repository import Repository
from fg_workspace.versions import Changes, Version, part_chunks, staged_since

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    Versions = dict[str, Version]

EXCLUDE_FILE = ".git/info/exclude"
CLEANS_LESS = "-n --dry-run -i --interactive -e --exclude -X"
ONLY_TRACKED = "-u --update -p --patch -e --edit"


def is_ignore_file(name: str) -> bool:
    return posixpath.basename(name) == ".gitignore" or name == EXCLUDE_FILE


class Staging:
    # Of the command at hand
    git: Git
    folder: str

    def __init__(self, repository: Repository, drafts: Drafts) -> None:
        self.repository = repository
        self.drafts = drafts
        self.head = "HEAD"
        self.listings: dict[tuple[str, ...], Changes] = {}
        self.added: Versions = {}  # by the line, and not yet committed
        self.tracks: dict[str, bool] = {}  # where the line has changed whether git does
        self.restored: list[Pathspecs] = []  # The line discards the changes of these files.
        self.cleaned: set[str] = set()  # the untracked files that the line has deleted,
        self.stashed: set[str] = set()  # and those that it has put away

    def turn_to(self, git: Git, folder: str) -> None:
        self.git = git
        self.folder = folder

    def pathspecs(self, words: Sequence[str]) -> Pathspecs:
        if self.is_vague(words):
            words = ()
        return Pathspecs(self.repository.top, self.folder, words)

    def is_vague(self, words: Sequence[str]) -> bool:
        is_listed = self.git.options.has("--pathspec-from-file --stdin")
        return is_listed or any(UNKNOWN in word for word in words)

    # ---- What is there

    def listing(self, *arguments: str) -> Changes:
        if arguments not in self.listings:
            self.listings[arguments] = Changes(self.repository, *arguments)
        return self.listings[arguments]

    def tracked_changes(self) -> Changes:
        """Any listing of the whole tree will do."""
        whole = [changes for asked, changes in self.listings.items() if asked[-1] == "--"]
        return whole[0] if whole else self.listing("-uno", "--")

    @cached_property
    def staged(self) -> Versions:
        """What was staged before the line, and still is."""
        return dict(self.tracked_changes().staged)

    def tracked(self, pathspecs: Pathspecs) -> set[str]:
        names = set(names_in(self.repository.ask("ls-files", "-z", "--", *pathspecs.bounds)))
        names.update(self.tracks)
        return {name for name in names if self.tracks.get(name, True) and pathspecs.cover(name)}

    def on_disk(self, names: Iterable[str]) -> Versions:
        path = self.repository.path
        return {name: self.drafts.version(path(name)).but(name=name) for name in sorted(names)}

    def work_files(self, pathspecs: Pathspecs, new_too: bool, forced: bool = False) -> Versions:
        """The files that differ from the index, as the work tree would have them."""
        has_new_rules = new_too and self.changes_ignore_files()
        if not new_too:
            changes = self.tracked_changes()
        elif forced or (has_new_rules and self.may_ignore_less()):
            changes = self.listing("-uall", "--ignored", "--", *pathspecs.bounds)
        else:
            changes = self.listing("-uall", "--", *pathspecs.bounds)
        tracked, doubtful = self.touched(pathspecs, changes)
        untracked = set(filter(pathspecs.cover, changes.untracked)) - tracked
        untracked -= self.cleaned | self.stashed
        if not new_too:
            return self.on_disk(tracked)
        if has_new_rules:
            doubtful |= untracked
        ignored = set() if forced else self.ignored(doubtful)
        return self.on_disk(tracked | (untracked | doubtful) - ignored)

    def touched(self, pathspecs: Pathspecs, changes: Changes) -> tuple[set[str], set[str]]:
        """The changed files that git tracks, and the other files that the line has touched."""
        changed = {name for name in changes.changed if not self.is_restored(name)}
        seen = [name for name in self.tracks if not (self.tracks[name] and self.is_restored(name))]
        drafted = self.drafts.names_below(self.repository.top)
        drafted = [name for name in drafted if ".git" not in name.split("/")]
        if self.drafts.removed:
            path = self.repository.path
            drafted += [name for name in changes.staged if self.drafts.is_removed(path(name))]
        names = set(filter(pathspecs.cover, [*changed, *drafted, *seen]))
        if names - changed - self.tracks.keys():
            tracked = names & self.tracked(pathspecs)
        else:
            tracked = {name for name in names if self.tracks.get(name, True)}
        return tracked, names - tracked

    def is_restored(self, name: str) -> bool:
        return any(pathspecs.cover(name) for pathspecs in self.restored)

    # ---- What would be ignored

    def changes_ignore_files(self) -> bool:
        paths = [*self.drafts.written, *self.drafts.removed]
        return any(is_ignore_file(self.repository.name(path)) for path in paths)

    def may_ignore_less(self) -> bool:
        """A line that only appends to an ignore file need not wait for a list of all it ignores."""
        for path in [*self.drafts.written, *self.drafts.removed]:
            if is_ignore_file(self.repository.name(path)) and os.path.exists(path):
                parts = self.drafts.version(path).parts
                if list(parts[:1]) != [path] or b"!" in b"".join(part_chunks(parts[1:])):
                    return True
        return False

    def ignored(self, names: set[str]) -> set[str]:
        if not names:
            return set()
        from fg_workspace.stand_in import ignored_under

        folders = {folder for name in names for folder in with_folders(posixpath.dirname(name))}
        files = [EXCLUDE_FILE, *(posixpath.join(folder, ".gitignore") for folder in folders)]
        rules = {
            name: b"".join(part_chunks(self.ignore_file(version)))
            for name, version in self.on_disk(files).items()
            if version.has_content
        }
        return ignored_under(rules, names, self.repository)

    def ignore_file(self, version: Version) -> Sequence[str | bytes]:
        """One whose new text cannot be told is taken to keep its rules."""
        path = self.repository.path(version.name)
        if version.is_partial and not version.parts and os.path.isfile(path):
            return [path]
        return version.parts

    # ---- Commands

    def stage(self, versions: Versions) -> Versions:
        self.added.update(versions)
        self.tracks.update(dict.fromkeys(versions, True))
        return versions

    def add(self) -> Versions:
        options, words = self.git.options, self.git.operands
        takes_all = options.has(f"-A --all -i --interactive {ONLY_TRACKED}") or self.is_vague(words)
        if options.has("-n --refresh") or not (words or takes_all):
            return {}
        new_too = not options.has(ONLY_TRACKED)
        versions = self.work_files(self.pathspecs(words), new_too, options.has("-f --force"))
        if options.has("-N --intent-to-add"):
            self.tracks.update(dict.fromkeys(versions, True))
            return {}
        return self.stage(versions)

    def update_index(self) -> Versions:
        if not self.git.options.has("--add"):
            return {}
        return self.stage(self.work_files(self.pathspecs(self.git.operands), True, forced=True))

    def remove(self) -> None:
        words = self.git.operands
        if words and not (self.is_vague(words) or self.git.options.has("-n")):
            for name in self.tracked(self.pathspecs(words)):
                self.added[name] = Version(name)
                self.tracks[name] = False
                if not self.git.options.has("--cached"):
                    self.drafts.remove(self.repository.path(name))

    def move(self) -> None:
        """It stages nothing that the index lacked, but what it moves is under a new name."""
        paths = [real_place(resolve(word, self.folder)) for word in self.git.operands]
        if len(paths) < 2 or self.is_vague(paths) or self.git.options.has("-n"):
            return
        *sources, target = paths
        for source in sources:
            if not inside(source, self.repository.top):
                return
            end = f"{target}/{posixpath.basename(source)}" if os.path.isdir(target) else target
            self.drafts.move(source, end)
            for name in self.tracked(self.pathspecs([source])):
                new_name = self.repository.name(end) + name[len(self.repository.name(source)) :]
                self.tracks.update({name: False, new_name: True})
                if version := self.added.get(name) or self.staged.get(name):
                    self.added[new_name] = version.but(name=new_name)
                self.added[name] = Version(name)

    def restore(self) -> None:
        options, words = self.git.options, self.git.operands
        if options.has("-S --staged"):
            self.unstage(words)
        if options.has("-W --worktree") or not options.has("-S --staged"):
            self.discard(words)

    def untracked(self, words: Sequence[str]) -> set[str]:
        """Only those that were there before the line, and that git does not ignore."""
        if self.is_vague(words) or self.changes_ignore_files():
            return set()
        pathspecs = self.pathspecs(words)
        return set(
            filter(pathspecs.cover, self.listing("-uall", "--", *pathspecs.bounds).untracked)
        )

    def stash(self) -> None:
        options, words = self.git.options, self.git.operands
        if words[:1] in (["pop"], ["apply"], ["branch"]):
            self.stashed.clear()
        elif words in ([], ["push"], ["save"]) and options.has("-u --include-untracked -a --all"):
            self.stashed |= self.untracked(())

    def clean(self) -> None:
        options = self.git.options
        if options.has("-f --force") and options.has("-d") and not options.has(CLEANS_LESS):
            self.cleaned |= self.untracked(self.git.operands or ["."])

    def discard(self, words: Sequence[str]) -> None:
        if not (self.is_vague(words) or self.git.options.has("-p --patch --ours --theirs")):
            self.restored.append(self.pathspecs(words))

    def unstage(self, words: Sequence[str]) -> None:
        if self.is_vague(words) or self.git.options.has("-p --patch"):
            return
        names = set(filter(self.pathspecs(words).cover, [*self.added, *self.staged]))
        if not names:
            return
        listing = self.repository.ask("ls-tree", "-rz", "--name-only", self.head, passing=(0, 128))
        committed = set(names_in(listing))
        for name in names:
            self.added.pop(name, None)
            self.staged.pop(name, None)
            self.tracks[name] = name in committed

    def rewind(self, commit: str) -> None:
        """HEAD moves, and the index stays as it is."""
        self.head = commit
        self.staged = {each.name: each for each in staged_since(self.repository, commit)}

    def discard_all(self) -> None:
        self.staged, self.added, self.tracks = {}, {}, {}
        self.discard(())

    def commit(self) -> Versions:
        """Returns what the commit changes."""
        options, words = self.git.options, self.git.operands
        names_files = bool(words) or self.is_vague(words)
        if names_files or options.has("-a --all -p --patch --interactive"):
            self.stage(self.work_files(self.pathspecs(words), new_too=False))
        taken = {**self.staged, **self.added}
        if names_files and not options.has("-i --include"):
            taken = {name: taken[name] for name in filter(self.pathspecs(words).cover, taken)}
        elif options.has("-o --only"):
            taken = {}
        for name in taken:
            self.added.pop(name, None)
            self.staged.pop(name, None)
        return taken
