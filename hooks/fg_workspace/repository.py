"""The state of one git work tree and its index, as real git tells it."""

from __future__ import annotations

import codecs
import os
import posixpath
import re
import time
from functools import cached_property

from cursor_guardrail import Fields, which
from fg_workspace.git import git, names_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence

SECONDS = 5  # A cold disk is slow, and the command would wait for it too.
MOST_PATHSPECS = 500  # git tries each on every file, so that more take longer than none.
SAME = " "  # a side of git's status that has not changed
ENCRYPTING_FILTER = r"filter\.[^.]*(crypt|sops|agenix|strongbox)[^.]*\.(clean|process)"


class Unreadable(Exception):
    """The state cannot be read. The message says why, as a clause."""


class Status(Fields):
    """How a tracked file differs, in git's letters."""

    staged: str  # the index, from HEAD
    changed: str  # the file, from the index
    hidden: bool = False  # from git itself, which is told not to look at the file
    skipped: bool = False  # marked skip-worktree, so git's own discards leave it alone

    @property
    def is_unmerged(self) -> bool:
        return "U" in (self.staged, self.changed) or self.staged + self.changed in ("AA", "DD")


class Repository:
    """Names are relative to `top`. A pathspec is read from `folder`, as the command reads it."""

    def __init__(self, top: str, places: Mapping[str, str] = {}, seconds: float = 0) -> None:
        self.top = top
        self.places = places  # such as GIT_DIR, where its parts are not where git would look
        self.seconds = seconds or SECONDS  # for each answer
        self.is_late = False  # A git that hangs is waited for only once.

    @property
    def start(self) -> str:
        """The folder in which git is started."""
        return self.top

    def path(self, name: str) -> str:
        return posixpath.join(self.top, name)

    def name(self, path: str) -> str:
        return path[len(self.top) :].strip("/")

    @cached_property
    def config(self) -> dict[str, str]:
        listing = self.run(self.start, ("config", "-z", "--list"), "", (0,), {})
        rows = (row.partition("\n") for row in names_in(listing))
        return {key: value for key, _, value in rows}

    @cached_property
    def without_filters(self) -> dict[str, str]:
        """Comparing a file would start its filter. With none, it can only seem more changed."""
        drivers = {key.rpartition(".")[0] for key in self.config if key.startswith("filter.")}
        off = {"clean": "", "smudge": "", "process": "", "required": "false"}
        return {f"{driver}.{key}": value for driver in drivers for key, value in off.items()}

    def silence(self) -> Unreadable:
        if not which("git"):
            return Unreadable("git is not on the PATH")
        return Unreadable("git gave no answer")

    def ask(
        self, *arguments: str, folder: str = "", given: str = "", passing: Sequence[int] = (0,)
    ) -> bytes:
        if "core.worktree" in self.config and os.path.isdir(self.path(".git")):
            raise Unreadable("the repository keeps its files in another folder")
        return self.run(folder or self.start, arguments, given, passing, self.without_filters)

    def run(
        self,
        folder: str,
        arguments: Sequence[str],
        given: str,
        passing: Sequence[int],
        settings: Mapping[str, str],
    ) -> bytes:
        if self.is_late:
            raise self.silence()
        started = time.monotonic()
        output = git(
            folder,
            *arguments,
            given=os.fsencode(given),
            seconds=self.seconds,
            settings=settings,
            passing=passing,
            places=self.places,
        )
        if output is None:
            self.is_late = time.monotonic() - started >= self.seconds
            raise self.silence()
        return output

    def is_set(self, key: str) -> bool:
        return self.config.get(key, "false").lower() in ("true", "yes", "on", "1", "")

    def index(self, pathspecs: Sequence[str] = (), folder: str = "") -> bytes:
        """Each entry as a tag, a space and a name."""
        return self.ask("ls-files", "-z", "-v", "--full-name", "--", *pathspecs, folder=folder)

    def changes(
        self, pathspecs: Sequence[str] = (), folder: str = "", index: bytes | None = None
    ) -> dict[str, Status]:
        """The tracked files that differ from HEAD or from the index."""
        if len(pathspecs) > MOST_PATHSPECS and all(map(is_plain_name, pathspecs)):
            return self.changes_at([posixpath.join(folder or self.start, one) for one in pathspecs])
        # A submodule has filters of its own, so each is asked apart.
        options = ["--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=all"]
        rows = names_in(self.ask("status", *options, "--", *pathspecs, folder=folder))
        found = {row[3:]: Status(row[0], row[1]) for row in rows}
        if index is None:
            index = self.index(pathspecs, folder)
        for name, skipped in self.hidden_changes(index):
            staged = found[name].staged if name in found else SAME
            found[name] = Status(staged, "M", hidden=True, skipped=skipped)
        return found

    def changes_at(self, paths: Sequence[str]) -> dict[str, Status]:
        """The changes at or below these paths, picked from all."""
        wanted = set(map(posixpath.normpath, paths))
        picked = {}
        for name, status in self.changes().items():
            path = self.path(name)
            while path and path not in wanted:
                path = path.rpartition("/")[0]
            if path:
                picked[name] = status
        return picked

    def hidden_changes(self, index: bytes) -> Iterator[tuple[str, bool]]:
        """Status does not look at files that are marked assume-unchanged or skip-worktree."""
        marked = {
            os.fsdecode(name): tag != b"h"
            for tag, name in re.findall(b"\0([hsS]) ([^\0]*)", b"\0" + index)
        }
        present = {name for name in marked if os.path.isfile(self.path(name))}
        if not present:
            return
        for row in names_in(self.ask("ls-files", "-z", "--stage")):
            entry, _, name = row.partition("\t")
            if name in present and not holds_blob(self.path(name), entry.split()[1]):
                yield name, marked[name]

    def missing_from_index(
        self, commit: str, pathspecs: Sequence[str] = (), folder: str = ""
    ) -> list[str]:
        """The files that a commit has and the index lacks. A checkout writes over them."""
        options = ["--cached", "-z", "--name-only", "--no-renames", "--diff-filter=D"]
        return names_in(self.ask("diff-index", *options, commit, "--", *pathspecs, folder=folder))

    def untracked(self, pathspecs: Sequence[str], folder: str, ignored_too: bool) -> list[str]:
        options = ["-z", "--others", "--full-name"]
        if not ignored_too:
            options.append("--exclude-standard")
        names = names_in(self.ask("ls-files", *options, "--", *pathspecs, folder=folder))
        return [name for name in names if not name.endswith("/")]  # Those are other repositories.

    def cleaned(self, options: Sequence[str], pathspecs: Sequence[str], folder: str) -> list[str]:
        """The paths that `git clean` would remove, by its own dry run."""
        output = self.ask("clean", "--dry-run", *options, "--", *pathspecs, folder=folder)
        paths = []
        for name in re.findall(b"(?m)^Would remove (.*)$", output):
            if name.startswith(b'"'):
                name = codecs.escape_decode(name[1:-1])[0]
            paths.append(posixpath.normpath(posixpath.join(folder, os.fsdecode(name))))
        return paths

    def ignored(self, paths: Sequence[str], are_untracked: bool = False) -> set[str]:
        """Unless they are known to be untracked, git goes through its whole index for each."""
        options = ["--no-index"] if are_untracked else []
        given = "\0".join("./" + self.name(path) for path in paths)
        output = self.ask("check-ignore", "-z", "--stdin", *options, given=given, passing=(0, 1))
        return {self.path(name.removeprefix("./")) for name in names_in(output)}

    def encrypted(self, names: Iterable[str]) -> set[str]:
        """The files that a filter such as git-crypt's encrypts on their way into the index."""
        drivers = [key.split(".")[1] for key in self.config if re.fullmatch(ENCRYPTING_FILTER, key)]
        if not drivers:
            return set()
        given = "".join(name + "\0" for name in names)
        fields = names_in(self.ask("check-attr", "-z", "--stdin", "filter", given=given))
        return {name for name, driver in zip(fields[::3], fields[2::3]) if driver in drivers}

    def submodules(self, pathspecs: Sequence[str] = (), folder: str = "") -> list[str]:
        """The folders of those that are checked out."""
        if not os.path.exists(self.path(".gitmodules")):
            return []
        options = ["-z", "--stage", "--full-name"]
        rows = names_in(self.ask("ls-files", *options, "--", *pathspecs, folder=folder))
        tops = [self.path(row.partition("\t")[2]) for row in rows if row.startswith("160000")]
        return [top for top in tops if os.path.exists(top + "/.git")]


def holds_blob(path: str, blob: str) -> bool:
    import hashlib

    algorithm = "sha1" if len(blob) == 40 else "sha256"
    try:
        with open(path, "rb") as file:
            header = b"blob %d\0" % os.fstat(file.fileno()).st_size
            content = hashlib.new(algorithm, header, usedforsecurity=False)
            while chunk := file.read(1 << 20):
                content.update(chunk)
    except OSError:
        return False
    return content.hexdigest() == blob


def is_plain_name(pathspec: str) -> bool:
    """Does it name one path, from its folder downwards?"""
    return (
        pathspec[:1] not in ("", "/") and ".." not in pathspec and not set(pathspec) & set(":*?[\\")
    )


def literally(name: str) -> str:
    """A pathspec for just this name, and all that is below it."""
    return f":(top,literal){name}"
