"""What git can tell the search for credential files sooner than a walk would."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import open_regular, peek, resolve
from fg_workspace.file_state import stamp
from fg_workspace.git import git, git_folder, names_in

LOG_END = 1 << 14  # bytes
DIFF_SECONDS = 0.5  # After that, a new walk is sooner done.


def common_folder(top: str) -> str:
    """Where a repository's config and its list of work trees are."""
    own = git_folder(top)
    return posixpath.normpath(resolve(peek(own + "/commondir").strip() or ".", own))


def last_commit(log: str) -> str:
    """Each line of a reflog starts with the old commit and the new one."""
    try:
        with open(open_regular(log, os.O_RDONLY), "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - LOG_END))
            commit = file.read().splitlines()[-1].split()[1]
    except (OSError, IndexError):
        return ""
    return commit.decode() if commit.isalnum() else ""


def head_note(top: str) -> tuple[str, int, str]:
    """The log of a work tree's HEAD, its stamp, and the commit that it ends on."""
    log = git_folder(top) + "/logs/HEAD"
    return log, stamp(log), last_commit(log)


def paths_between(top: str, old: str, new: str) -> list[str] | None:
    """The files that differ between two commits, or None if git cannot say."""
    if not (old and new):
        return None
    if old == new:  # as after a stash, or on a new branch
        return []
    command = ("diff-tree", "-r", "-z", "--name-only", old, new, "--")
    output = git(top, *command, seconds=DIFF_SECONDS, passing=(0,))
    return None if output is None else [posixpath.join(top, name) for name in names_in(output)]


def listed_by_git(top: str) -> list[str] | None:
    """A repository's files, or None if git cannot say.

    A folder that git does not enter ends in a slash: an ignored one, or another repository.
    """
    names = []
    for which in (("--cached", "--others"), ("--others", "--ignored", "--directory")):
        output = git(top, "ls-files", "-z", "--exclude-standard", *which)
        if output is None:
            return None
        names += names_in(output)
    for line in peek(top + "/.gitmodules").splitlines():
        key, _, name = line.partition("=")
        if key.strip() == "path":
            names.append(name.strip().strip('"') + "/")
    return [posixpath.join(top, name) for name in names]
