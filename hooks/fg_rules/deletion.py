"""The folders that must not be deleted with all that is in them."""

from __future__ import annotations

import os
import posixpath
import re

from cursor_guardrail import Fields, Finding, inside, printable, spellings
from fg_rules.catalogue import DESTRUCTIVE_DELETE
from fg_shell.command import EVERY, SOME, UNKNOWN
from fg_workspace.places import HOMES, Places, in_temp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from fg_shell.reading import CommandEffect

OUTSIDE = "which is outside the workspace"
CONTAINER_DATA = ("/var/lib/postgres", "/var/lib/mysql", "/data")
EVERYTHING = ("*", "**", ".*", ".[!.]*", ".??*", "*.*", EVERY)
GIT_SCRATCH = ("hooks", "rebase-merge", "rebase-apply", "sequencer", "worktrees", "rr-cache", "lfs")
# What git leaves at the top of .git in the course of a command, such as MERGE_HEAD
GIT_NOTES = ("_HEAD/", "MSG/", "MERGE_MODE/", "AUTO_MERGE/", ".lock/", ".log/", ".pid/", ".swp/")


class Forbidden(Fields):
    """A deletion that asks whatever is in the folder."""

    place: str
    finding: Finding
    is_outside: bool  # That is its only fault, so it may go if this chat made it.


def forbidden(effect: CommandEffect, places: Places) -> Forbidden | None:
    """Judge a recursive deletion by where it is."""
    if not effect.word and effect.command.name == "rm":  # To rimraf, it is the current folder.
        return None
    emptied = emptied_folder(effect)
    path = emptied or effect.path
    written = posixpath.normpath(path)
    remote = effect.command.remote
    place = written if remote else spellings(path)[-1]
    # Deleting a link leaves its target alone, unless a final slash looks through it.
    if place != written and os.path.islink(path):
        place = written
    if not (stake := what_is_at_stake(place, remote, places, bool(emptied))):
        return None
    shown = printable(re.sub(f"{SOME}|{EVERY}|{UNKNOWN}", "*", written), 200)
    if emptied:
        shown = f"everything in {shown}"
    finding = DESTRUCTIVE_DELETE.finding(f"This would delete {shown}, {stake}.")
    return Forbidden(place, finding, is_outside=stake is OUTSIDE)


def history_finding(path: str) -> Finding:
    reason = f"This would destroy {printable(path, 200)}, a part of the repository's history."
    return DESTRUCTIVE_DELETE.finding(reason, step="Use a git command for it, or ask the user.")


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


def what_is_at_stake(path: str, remote: str, places: Places, emptied: bool) -> str:
    """Why a path must not be deleted, if so. The home and the workspace outrank a temp folder."""
    if not path.strip("/") or path[1:] in (":", ":/"):
        return "the whole file system"
    if remote == "container":
        return "a container's stored data" if path.startswith(CONTAINER_DATA) else ""
    if any(inside(home, path) for home in HOMES):
        return "which holds all of the user's files"
    if path == "." or any(inside(root, path) for root in places.roots):
        return "the workspace, with all work that is not pushed"
    if path.startswith(UNKNOWN) and not path.endswith("/.git"):
        return ""
    return what_a_lesser_folder_holds(path, places, emptied)


def what_a_lesser_folder_holds(path: str, places: Places, emptied: bool) -> str:
    """The same, of a path that holds neither the home nor the workspace."""
    absolute = path.startswith("/") or path[1:2] == ":"
    ours = places.in_workspace(path)
    if absolute and not ours and in_temp(path):
        return ""
    if is_history(path, places.roots):
        return "the repository's history"
    if ours or not (absolute or path.startswith("..")):
        return ""
    if emptied and in_temp(path + "/x"):
        return ""  # A temp folder may be emptied, though not deleted.
    return OUTSIDE


def is_history(path: str, roots: Sequence[str]) -> bool:
    """Is this a repository's .git, or a part of it that git cannot make again?"""
    repository, dot_git, rest = f"/{path}/".partition("/.git/")
    if not dot_git or "node_modules" in path:
        return False
    if rest.startswith(GIT_SCRATCH) or rest.endswith(GIT_NOTES) or rest.startswith("info/"):
        return False
    return repository[1:] in ("", UNKNOWN, *roots) or (os.path.isabs(path) and os.path.exists(path))
