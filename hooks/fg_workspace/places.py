"""Where a path lies: in the workspace, in a temp folder, or elsewhere."""

from __future__ import annotations

import os
import posixpath
from functools import cached_property

from cursor_guardrail import HOME, inside, peek, resolve, spellings
from fg_workspace.git import git_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

HOMES = spellings(HOME)
TEMP_FOLDERS = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm", "/var/folders")
WINDOWS_TEMP_FOLDERS = (":/temp/", ":/tmp/", ":/windows/temp/")  # after a drive's letter


class Places:
    def __init__(self, roots: Sequence[str]) -> None:
        self.roots = [spelling for root in roots for spelling in spellings(resolve(root))]

    @cached_property
    def work_trees(self) -> list[str]:
        """The workspace includes the other work trees of its repositories."""
        return [
            spelling
            for root in self.roots
            for tree in trees_of(root)
            for spelling in spellings(tree)
        ]

    def in_workspace(self, path: str) -> bool:
        if any(holds(root, path) for root in self.roots):
            return True
        return any(holds(tree, path) for tree in self.work_trees)

    def is_scratch(self, path: str) -> bool:
        return not self.in_workspace(path) and in_temp(path)


def holds(root: str, path: str) -> bool:
    """A workspace that is the home, or holds it, does not give the home's own folders away."""
    return root != "/" and inside(path, root) and not (inside(HOME, root) and is_personal(path))


def is_personal(path: str) -> bool:
    if posixpath.dirname(path) == HOME:
        return True
    return inside(path, HOME) and path[len(HOME) :].startswith("/.")


def trees_of(root: str) -> list[str]:
    """The main work tree and the linked ones, by the notes that git keeps of them."""
    own = git_folder(root)
    common = posixpath.normpath(resolve(peek(own + "/commondir").strip() or ".", own))
    trees = [common.removesuffix("/.git")] if common.endswith("/.git") else []
    if os.path.isabs(common) and os.path.isdir(common + "/worktrees"):
        for name in os.listdir(common + "/worktrees"):
            notes = f"{common}/worktrees/{name}"
            if dot_git := peek(notes + "/gitdir").strip():
                trees.append(posixpath.dirname(posixpath.normpath(resolve(dot_git, notes))))
    return trees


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
