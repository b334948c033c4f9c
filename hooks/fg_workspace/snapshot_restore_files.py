"""Plan how files go back to a wanted state, and put them there, each by one rename."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping

from cursor_guardrail import Fields
from fg_workspace.snapshot_format import ABSENT, FILE, FOLDER, LINK
from fg_workspace.snapshots import (
    SPECIAL,
    Standing,
    folders_above,
    holds_credentials,
    standing_at,
)

TEMPORARY_NAME = ".fg-undo.partial"  # always the same, so that a second run clears a killed one's

# Given a path and its new bytes, or None to remove it: would that change the guard?
GuardTest = Callable[[str, "bytes | None"], bool]


class Skipped(Exception):
    """One thing cannot be restored. The message is a clause that says why."""


class Wanted(Fields):
    path: str
    kind: str
    mode: int = 0
    mtime_ns: int | None = None
    content: bytes = b""  # a file's bytes, or a link's target
    # It only follows a branch that moves, so it yields to whatever else is in its way.
    yields: bool = False


class Report:
    """What the user must hear, beyond what was restored."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.failures: list[str] = []

    def fail(self, what: str, why: object) -> None:
        reason = why.strerror if isinstance(why, OSError) else why
        self.failures.append(f"{what}: {reason}")


def matches(wanted: Wanted, standing: Standing) -> bool:
    if wanted.kind != standing.kind:
        return False
    if wanted.kind == LINK:
        return os.fsencode(os.readlink(wanted.path)) == wanted.content
    if wanted.kind != FILE:
        return True
    if (wanted.mode, len(wanted.content)) != (standing.mode, standing.size):
        return False
    with open(wanted.path, "rb") as file:
        return file.read() == wanted.content


def non_folder_above(path: str) -> str:
    """The file or link that stands where one of a path's folders belongs, if any."""
    for folder in reversed(list(folders_above(path))):
        kind = standing_at(folder).kind
        if kind == ABSENT:
            break
        if kind != FOLDER:
            return folder
    return ""


def everything_at(path: str) -> Iterator[str]:
    if standing_at(path).kind == FOLDER:
        for name in os.listdir(path):
            if name == ".git":
                raise Skipped(f"{path} is a repository now")
            yield from everything_at(os.path.join(path, name))
    yield path


def write_beside(wanted: Wanted, temporary: str) -> None:
    if wanted.kind == LINK:
        os.symlink(os.fsdecode(wanted.content), temporary)
    else:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(temporary, flags, 0o600), "wb") as file:
            file.write(wanted.content)
        os.chmod(temporary, wanted.mode)
    set_mtime(temporary, wanted)


def set_mtime(path: str, wanted: Wanted) -> None:
    if wanted.mtime_ns is None:
        return
    times = (wanted.mtime_ns, wanted.mtime_ns)
    if wanted.kind != LINK:
        os.utime(path, ns=times)
    elif os.utime in os.supports_follow_symlinks:
        os.utime(path, ns=times, follow_symlinks=False)


class FilePlan:
    """Making one changes nothing. `folders` has the modes of the folders that were there."""

    def __init__(
        self,
        wanted: Mapping[str, Wanted],
        folders: Mapping[str, int],
        changes_guard: GuardTest,
        report: Report,
    ) -> None:
        self.wanted = wanted
        self.folders = folders
        self.changes_guard = changes_guard
        self.report = report
        self.changes: list[Wanted] = []
        self.in_the_way: dict[str, list[str]] = {}  # by wanted path, innermost first
        self.replaced: dict[str, Standing] = {}  # all that must be saved first, as it was seen
        self.removed: set[str] = set()
        for path in sorted(wanted):
            try:
                self.consider(wanted[path])
            except (Skipped, OSError) as why:
                report.fail(path, why)

    # ---- Planning

    def consider(self, wanted: Wanted) -> None:
        blocker = non_folder_above(wanted.path)
        standing = Standing(ABSENT) if blocker else standing_at(wanted.path)
        if matches(wanted, standing) or self.is_overruled(wanted, standing):
            return
        if self.changes_guard(wanted.path, None if wanted.kind == ABSENT else wanted.content):
            raise Skipped("that could change the guard")
        in_the_way = []
        if blocker:
            self.check_blocker(blocker)
            in_the_way = [blocker]
        elif standing.kind != ABSENT:
            in_the_way = list(everything_at(wanted.path))
        seen = {path: standing_at(path) for path in in_the_way}
        for path in in_the_way:
            self.check_replaceable(path, seen[path], wanted)
        self.changes.append(wanted)
        self.in_the_way[wanted.path] = in_the_way
        self.replaced.update(seen or {wanted.path: standing})

    def kind_wanted(self, path: str) -> str:
        return self.wanted[path].kind if path in self.wanted else ""

    def is_overruled(self, wanted: Wanted, standing: Standing) -> bool:
        """A deletion is not repeated on a folder with things in it, and no file lies in a file."""
        if wanted.kind == ABSENT:
            return standing.kind == FOLDER and bool(os.listdir(wanted.path))
        return any(self.kind_wanted(above) in (FILE, LINK) for above in folders_above(wanted.path))

    def check_blocker(self, blocker: str) -> None:
        if os.path.islink(blocker) and not self.kind_wanted(blocker):
            raise Skipped(f"{blocker} is a link now, and nothing is written through one")

    def check_replaceable(self, path: str, standing: Standing, wanted: Wanted) -> None:
        if standing.kind == SPECIAL:
            raise Skipped(f"{path} is a FIFO, a socket or a device now")
        if standing.kind == FILE and holds_credentials(path):
            raise Skipped(f"{path} is a credential file, which is never copied or replaced")
        if path == wanted.path:
            return
        if self.changes_guard(path, None):
            raise Skipped("that could change the guard")
        if wanted.yields and standing.kind != FOLDER and not self.kind_wanted(path):
            raise Skipped(f"{path} is in its way")

    # ---- Acting

    def carry_out(self) -> list[Wanted]:
        """Returns the changes that were made."""
        done = []
        for wanted in self.changes:
            try:
                self.change(wanted)
                done.append(wanted)
            except (Skipped, OSError) as why:
                self.report.fail(wanted.path, why)
        # A run that was killed may have removed a file, and not yet its folder.
        emptied = {
            os.path.dirname(path) for path in self.wanted if self.kind_wanted(path) == ABSENT
        }
        for folder in sorted(emptied, reverse=True):
            self.prune(folder)
        return done

    def change(self, wanted: Wanted) -> None:
        in_the_way = [path for path in self.in_the_way[wanted.path] if path not in self.removed]
        for path in in_the_way:
            self.check_unchanged(path)
        for path in in_the_way:
            self.clear(path, wanted)
        if wanted.kind == FOLDER:
            self.make_folder(wanted.path)
            set_mtime(wanted.path, wanted)
        elif wanted.kind != ABSENT:
            self.put(wanted)

    def check_unchanged(self, path: str) -> None:
        seen = Standing(ABSENT)
        if path not in self.removed:
            seen = self.replaced.get(path, seen)
        now = standing_at(path)
        # Replacing one name of a hard link changes the ctime of the others.
        same = (now.mode, now.size, now.mtime_ns) == (seen.mode, seen.size, seen.mtime_ns)
        if now.kind != seen.kind or (now.kind != FOLDER and not same):
            raise Skipped(f"{path} changed while undo ran")

    def clear(self, path: str, wanted: Wanted) -> None:
        if self.replaced[path].kind == FOLDER:
            os.rmdir(path)
        elif path == wanted.path and wanted.kind in (FILE, LINK):
            return  # The rename replaces it.
        else:
            os.unlink(path)
        self.removed.add(path)

    def make_folder(self, folder: str) -> None:
        if blocker := non_folder_above(os.path.join(folder, TEMPORARY_NAME)):
            raise Skipped(f"{blocker} is not a folder")
        if os.path.isdir(folder):
            return
        for path in reversed([folder, *folders_above(folder)]):
            if not os.path.isdir(path):
                mode = self.folders.get(path, 0o777) | 0o700
                os.mkdir(path, mode)
                if path in self.folders:  # The umask had a say.
                    os.chmod(path, mode)

    def put(self, wanted: Wanted) -> None:
        folder = os.path.dirname(wanted.path)
        self.make_folder(folder)
        temporary = os.path.join(folder, TEMPORARY_NAME)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
        try:
            write_beside(wanted, temporary)
            self.check_unchanged(wanted.path)
            os.replace(temporary, wanted.path)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(temporary)

    def prune(self, innermost: str) -> None:
        """Folders that were not there before go too, if they are empty now."""
        for folder in [innermost, *folders_above(innermost)]:
            if folder in self.folders or self.kind_wanted(folder) == FOLDER:
                return
            try:
                if non_folder_above(folder) or self.changes_guard(folder, None):
                    return
                os.rmdir(folder)
            except FileNotFoundError:
                continue
            except OSError:
                return
