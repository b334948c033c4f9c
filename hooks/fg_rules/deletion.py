"""The folders that must not be deleted with all that is in them."""

from __future__ import annotations

import os
import posixpath
import re

from cursor_guardrail import HOME, Finding, inside, printable, resolve, spellings
from fg_rules.catalogue import DESTRUCTIVE_DELETE
from fg_shell.command import EVERY, SOME, UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from fg_shell.reading import CommandEffect

HOMES = spellings(HOME)
TEMP_FOLDERS = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm", "/var/folders")
WINDOWS_TEMP_FOLDERS = (":/temp/", ":/tmp/", ":/windows/temp/")  # after a drive's letter
CONTAINER_DATA = ("/var/lib/postgres", "/var/lib/mysql", "/data")
EVERYTHING = ("*", "**", ".*", ".[!.]*", ".??*", "*.*", EVERY)
GIT_SCRATCH = ("hooks", "rebase-merge", "rebase-apply", "sequencer", "worktrees", "rr-cache", "lfs")


def deletion_findings(effect: CommandEffect, roots: Sequence[str]) -> list[Finding]:
    """Judge a recursive deletion. `roots` are the workspace's folders, in every spelling."""
    emptied = emptied_folder(effect)
    path = emptied or effect.path
    written = posixpath.normpath(path)
    remote = effect.command.remote
    place = written if remote else spellings(path)[-1]
    # Deleting a link leaves its target alone, unless a final slash looks through it.
    if place != written and os.path.islink(path):
        place = written
    if not (stake := what_is_at_stake(place, remote, roots, bool(emptied))):
        return []
    shown = printable(re.sub(f"{SOME}|{EVERY}|{UNKNOWN}", "*", written), 200)
    if emptied:
        shown = f"everything in {shown}"
    return [DESTRUCTIVE_DELETE.finding(f"This would delete {shown}, {stake}.")]


def emptied_folder(effect: CommandEffect) -> str:
    """The folder, with a final slash, of which a word such as build/* takes all. Or nothing."""
    path = effect.path
    if pattern := getattr(effect.word, "pattern", ""):
        path = effect.command.path(pattern)
    if "/" not in path:
        path = "./" + path
    folder, _, name = path.rstrip("/").rpartition("/")
    if name in EVERYTHING and "*" not in folder:
        return folder + "/"
    return ""


def what_is_at_stake(path: str, remote: str, roots: Sequence[str], emptied: bool) -> str:
    """Why a path must not be deleted, if so. The home and the workspace outrank a temp folder."""
    if not path.strip("/") or path[1:] in (":", ":/"):
        return "the whole file system"
    if remote == "container":
        return "a container's stored data" if path.startswith(CONTAINER_DATA) else ""
    if any(inside(home, path) for home in HOMES):
        return "which holds all of the user's files"
    if path == "." or any(inside(root, path) for root in roots):
        return "the workspace, with all work that is not pushed"
    if path.startswith(UNKNOWN) and not path.endswith("/.git"):
        return ""
    return what_a_lesser_folder_holds(path, roots, emptied)


def what_a_lesser_folder_holds(path: str, roots: Sequence[str], emptied: bool) -> str:
    """The same, of a path that holds neither the home nor the workspace."""
    absolute = path.startswith("/") or path[1:2] == ":"
    ours = in_workspace(path, roots)
    if absolute and not ours and in_temp(path):
        return ""
    if is_history(path, roots):
        return "the repository's history"
    if ours or not (absolute or path.startswith("..")):
        return ""
    if emptied and in_temp(path + "/x"):
        return ""  # A temp folder may be emptied, though not deleted.
    return "which is outside the workspace"


def in_workspace(path: str, roots: Sequence[str]) -> bool:
    """A workspace that is the home, or holds it, does not give the home's own folders away."""
    for root in roots:
        if root != "/" and inside(path, root) and not (inside(HOME, root) and is_personal(path)):
            return True
    return False


def is_personal(path: str) -> bool:
    if posixpath.dirname(path) == HOME:
        return True
    return inside(path, HOME) and path[len(HOME) :].startswith("/.")


def is_history(path: str, roots: Sequence[str]) -> bool:
    """Is this a repository's .git, or a part of it that git cannot make again?"""
    repository, dot_git, rest = f"/{path}/".partition("/.git/")
    if not dot_git or "node_modules" in path:
        return False
    if rest.startswith(GIT_SCRATCH) or rest.endswith(".lock/"):
        return False
    return repository[1:] in ("", UNKNOWN, *roots) or (os.path.isabs(path) and os.path.exists(path))


def temp_folders() -> list[str]:
    chosen = [resolve(os.environ.get(name, "")) for name in ("TMPDIR", "TEMP", "TMP")]
    folders = [*TEMP_FOLDERS, *(folder for folder in chosen if folder.strip("/"))]
    return [spelling for folder in folders for spelling in spellings(folder)]


def in_temp(path: str) -> bool:
    """Is a path below a temp folder?

    One that holds the home, as in a sandbox, does not make the home scratch space.
    """
    low = path.lower()
    if "/appdata/local/temp/" in low or low[1:].startswith(WINDOWS_TEMP_FOLDERS):
        return True
    above = [temp for temp in temp_folders() if inside(path, temp) and not inside(temp, path)]
    if any(inside(path, home) for home in HOMES):
        return any(not inside(HOMES[-1], spellings(temp)[-1]) for temp in above)
    return bool(above)
