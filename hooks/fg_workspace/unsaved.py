"""The files at or below a path that git cannot give back."""

from __future__ import annotations

import os
import posixpath
import stat
from functools import lru_cache

from cursor_guardrail import HOME, Fields
from fg_workspace import outputs
from fg_workspace.folders import Deadline
from fg_workspace.git import names_in, repository_of
from fg_workspace.history import History
from fg_workspace.repository import SAME, Repository, Status, literally

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Sequence

# The kinds of file. Only the first two are surely work.
CHANGED, UNTRACKED, PROBABLY_OUTPUT, COMMITTED = "changed", "untracked", "output", "committed"
FEW_LOOKS = 3  # After so many looks at parts of a repository, one look at all of it is quicker.


class File(Fields):
    path: str
    kind: str
    top: str = ""  # of its repository
    staged: bool = False  # Its entry in the index is at stake, too.

    def changed_at(self) -> float:
        """For a file that is gone, its folder tells."""
        path = self.path
        while not os.path.lexists(path) and path != os.path.dirname(path):
            path = os.path.dirname(path)
        return os.lstat(path).st_mtime


class Tracked:
    """What git knows of a part of a work tree."""

    def __init__(self, repository: Repository | None) -> None:
        self.repository = repository
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.changes: dict[str, Status] = {}

    @classmethod
    def read(cls, repository: Repository, pathspecs: Sequence[str] = ()) -> Tracked:
        known, index, prefix = cls(repository), repository.index(pathspecs), repository.path("")
        known.files = {prefix + row[2:] for row in names_in(index)}
        for folder in {path.rpartition("/")[0] for path in known.files}:
            while len(folder) > len(repository.top) and folder not in known.folders:
                known.folders.add(folder)
                folder = folder.rpartition("/")[0]
        if known.files:
            changes = repository.changes(pathspecs, index=index)
            known.changes = {prefix + name: status for name, status in changes.items()}
        return known

    def file(self, path: str, in_output: bool) -> File | None:
        top = self.repository.top if self.repository else ""
        if path in self.files:
            return File(path, CHANGED if path in self.changes else COMMITTED, top)
        if path.endswith(outputs.GENERATED_FILE_ENDINGS):
            return None
        return File(path, PROBABLY_OUTPUT if in_output else UNTRACKED, top)


class Disk:
    """Looks at the disk for one action, and remembers what it has seen."""

    def __init__(self, roots: Sequence[str], deadline: Deadline) -> None:
        self.roots = roots
        self.deadline = deadline
        self.tops: dict[str, str] = {}
        self.repositories: dict[str, Repository] = {}
        self.entries_of = lru_cache(maxsize=None)(entries_of)
        self.looks: dict[str, int] = {}
        self.whole: dict[str, Tracked] = {}
        self.ignored_folders: dict[str, bool] = {}
        self.is_ignored: dict[str, bool] = {}  # by file
        self.outputs_above: dict[str, list[str]] = {}  # by folder

    def repository(self, folder: str) -> Repository | None:
        """The repository that a folder lies in."""
        top = repository_of(folder, self.tops)
        if not top:
            return None
        if top not in self.repositories:
            self.repositories[top] = Repository(top)
        return self.repositories[top]

    def files_at(self, path: str, is_untracked: bool = False) -> list[File]:
        """Each file at or below a real path, but for those that a tool can make again."""
        self.deadline.check(path)
        mode = mode_of(path)
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode)):
            return []
        repository = None if "/.git/" in path else self.repository(posixpath.dirname(path))
        if repository and repository.is_set("core.ignorecase"):
            path = as_on_disk(repository.top, repository.name(path), self.entries_of)
        folder = path.rpartition("/")[0]
        if folder not in self.outputs_above:
            above = self.folders_above(path, repository)
            self.outputs_above[folder] = list(filter(is_any_output, above))
        doubtful = self.outputs_above[folder]
        if is_untracked and not doubtful:
            tracked = Tracked(repository)
        else:
            tracked = self.tracked(repository, (doubtful or [path])[0])
        doubtful = [folder for folder in doubtful if folder not in tracked.folders]
        return self.files_below_output(path, tracked, doubtful)

    def files_below_output(self, path: str, tracked: Tracked, above: list[str]) -> list[File]:
        """`above` are the folders around the path that may be output, and hold nothing tracked."""
        if any(self.is_output(folder, tracked.repository) for folder in above):
            return []
        if is_real_folder(path):
            return list(self.files_in(path, tracked, bool(above)))
        file = tracked.file(path, bool(above))
        return [file] if file else []

    def folders_above(self, path: str, repository: Repository | None) -> list[str]:
        """Those between a path and the top of its repository or workspace, outermost first."""
        tops = [repository.top] if repository else []
        tops += [root for root in (*self.roots, HOME) if path.startswith(root + "/")]
        folders: list[str] = []
        folder = posixpath.dirname(path)
        while tops and len(folder) > max(map(len, tops)):
            folders.insert(0, folder)
            folder = posixpath.dirname(folder)
        return folders

    def tracked(self, repository: Repository | None, path: str) -> Tracked:
        if not repository:
            return Tracked(None)
        top = repository.top
        self.looks[top] = self.looks.get(top, 0) + 1
        if self.looks[top] <= FEW_LOOKS and path != top:
            return Tracked.read(repository, [literally(repository.name(path))])
        if top not in self.whole:
            self.whole[top] = Tracked.read(repository)
        return self.whole[top]

    def is_output(self, folder: str, repository: Repository | None) -> bool:
        """Is a folder in which nothing is tracked surely made by a tool?"""
        if outputs.is_generated(folder):
            return True
        if not (repository and outputs.is_usually_output(folder)):
            return False
        if folder not in self.ignored_folders:
            self.ignored_folders[folder] = bool(repository.ignored([folder]))
        return self.ignored_folders[folder]

    def files_in(self, top: str, tracked: Tracked, in_output: bool) -> Iterator[File]:
        waiting = [(top, tracked, in_output)]
        while waiting:
            folder, tracked, in_output = waiting.pop()
            self.deadline.check(folder)
            is_tracked = folder in tracked.folders or folder in self.roots
            if not is_tracked and self.is_output(folder, tracked.repository):
                continue
            in_output = in_output or (not is_tracked and outputs.is_usually_output(folder))
            entries = entries_of(folder)
            if ".git" in entries:
                del entries[".git"]
                tracked = self.tracked(self.repository(folder), folder)
                if self.holds_history(folder):
                    waiting.append((folder + "/.git", Tracked(None), in_output))
            for name, entry in entries.items():
                path = f"{folder}/{name}"
                self.deadline.check(path)
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((path, tracked, in_output))
                elif is_plain(entry) and (file := tracked.file(path, in_output)):
                    yield file

    def holds_history(self, top: str) -> bool:
        """A submodule or a linked worktree keeps its commits elsewhere. A clone may have none."""
        if top in self.roots or not os.path.isdir(top + "/.git"):
            return False
        return not History(self.repositories[top]).is_all_pushed()

    def ignored(self, files: Sequence[File]) -> set[str]:
        """The paths of those among these files that git ignores."""
        untracked = [file for file in files if file.top and file.kind == UNTRACKED]
        by_top: dict[str, list[str]] = {}
        for file in untracked:
            if file.path not in self.is_ignored:
                by_top.setdefault(file.top, []).append(file.path)
        for top, paths in by_top.items():
            self.deadline.check(top)
            found = self.repositories[top].ignored(paths, are_untracked=True)
            self.is_ignored.update({path: path in found for path in paths})
        return {file.path for file in untracked if self.is_ignored[file.path]}

    def changed_files(
        self, repository: Repository, changes: dict[str, Status], staged_too: bool
    ) -> Iterator[File]:
        """What is lost if git writes these files anew, and with `staged_too` their entries."""
        for name, status in changes.items():
            path = repository.path(name)
            staged = staged_too and status.staged != SAME
            if status.skipped or not (staged or status.changed != SAME):
                continue
            is_gone = not os.path.lexists(path) or is_real_folder(path)
            if is_gone:
                yield from self.in_the_way(path)
            # To undo a deletion loses nothing: the old text is committed, and there is no new one.
            only_deleted = is_gone and not (staged and status.staged != "D")
            kind = COMMITTED if only_deleted else CHANGED
            yield File(path, kind, repository.top, staged or status.is_unmerged)

    def in_the_way(self, path: str) -> list[File]:
        """What git removes to write a file here: all at the path, or a file in a folder's place."""
        while not os.path.lexists(path):
            path = posixpath.dirname(path)
            if is_real_folder(path):
                return []
        return self.files_at(path)


def mode_of(path: str) -> int:
    try:
        return os.lstat(path).st_mode
    except (OSError, ValueError):
        return 0


def is_real_folder(path: str) -> bool:
    return stat.S_ISDIR(mode_of(path))


def is_any_output(folder: str) -> bool:
    return outputs.is_usually_output(folder) or outputs.is_generated(folder)


def is_plain(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() or entry.is_file(follow_symlinks=False)


def entries_of(folder: str) -> dict[str, os.DirEntry[str]]:
    """A folder that cannot be read is as closed to the command as to fg."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}


def as_on_disk(top: str, name: str, names_of: Callable[[str], Collection[str]]) -> str:
    """Where the disk ignores case, a command may spell a name in a way that git does not know."""
    path = top
    for given in name.split("/"):
        names = names_of(path)
        if given not in names:
            given = next((name for name in names if name.lower() == given.lower()), given)
        path = posixpath.join(path, given)
    return path
