"""Find the credential files whose values are known, and make the notes that known.py keeps."""

from __future__ import annotations

import json
import os
import posixpath
import time
from collections import deque
from itertools import islice

from cursor_guardrail import HOME, credential_name, inside, resolve, unique
from fg_workspace.file_secrets import MANIFESTS, secrets_of_file
from fg_workspace.file_state import (
    AS_IT_IS,
    BASE64,
    DOLLARS,
    ESCAPED,
    IN_A_URL,
    UNSETTLED,
    USUAL_NAMES,
    decoded,
    file_text,
    settled_stamp,
    stamp,
)
from fg_workspace.outputs import GENERATED_FOLDERS, MARKERS, USUAL_FOLDERS
from fg_workspace.places import trees_of
from fg_workspace.readers import format_of, is_handwritten
from fg_workspace.roots import project_root
from fg_workspace.survey_git import common_folder, head_note, listed_by_git, paths_between

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence
    from typing import Any

    from cursor_guardrail import Json

LOGIN_FILES = (
    *(".aws/credentials", ".netrc", "_netrc", ".pgpass", ".my.cnf", ".git-credentials"),
    *(".gitconfig", ".config/git/credentials", ".config/gh/hosts.yml", ".npmrc", ".pypirc"),
    *(".cargo/credentials.toml", ".gem/credentials", ".docker/config.json", ".kube/config"),
    *(".terraform.d/credentials.tfrc.json", ".vault-token", ".cache/huggingface/token"),
    *(".databrickscfg", ".s3cfg", ".env"),
    *(".cursor/mcp.json", ".codeium/windsurf/mcp_config.json", ".copilot/mcp-config.json"),
)
MCP_CONFIGS = ("/mcp.json", "/.mcp.json")  # These are no credential files, but often hold a key.
LOGINS = [f"{HOME}/{name}" for name in LOGIN_FILES]
LEFT_OUT = {".git", ".hg", ".svn", *GENERATED_FOLDERS}
# In a home. macOS asks the user before a program may list some of these.
PERSONAL_FOLDERS = {
    *("Library", "AppData", "Applications", "Desktop", "Documents", "Downloads", "Movies"),
    *("Music", "Pictures", "Videos", "snap"),
}

# For one walk, which goes from the top down. What it leaves is walked at the next events.
MOST_FOLDERS, MOST_FOLDERS_LATER, MOST_SECONDS = 4000, 1000, 1
MOST_ENTRIES = 5000  # of one folder
MOST_FILES = 1000  # Each is read at every event.
MOST_BORROWED = 8  # files of other projects that outlast a walk
# At each event, the likely folders are looked at, and a few of the others.
MOST_LIKELY, MOST_OTHERS, LIKELY_DEPTH = 600, 60, 2
# The rest wait for the next walk. The more a walk costs, the later that is.
SOONEST_SECONDS, SECONDS_PER_FOLDER, LATEST_SECONDS = 30, 0.1, 3600
MOST_SEARCHED = 1 << 28  # characters, to find where all of one file's values stand

UNFINISHED = "the workspace has too many folders for one search, which goes on at the next events"
TOO_MANY = f"the workspace has more than {MOST_FILES:,} credential files, and the rest are not read"


class Walk:
    """The credential files below some folders, and the folders in which another may turn up."""

    def __init__(self, roots: Sequence[str]) -> None:
        self.roots = roots
        self.files: list[str] = []
        self.stamps: dict[str, int] = {}
        self.likely: dict[str, None] = {}
        self.unseen: list[str] = []  # the folders that it has left, with all that is below them

    def descend(self, tops: Sequence[str], most: int = MOST_FOLDERS) -> None:
        most += len(self.stamps)
        give_up = time.monotonic() + MOST_SECONDS
        waiting = deque((top, 0) for top in tops)
        while waiting and len(self.stamps) < most and time.monotonic() < give_up:
            folder, depth = waiting.popleft()
            if folder in self.stamps:
                continue
            if depth <= LIKELY_DEPTH:
                self.likely[folder] = None
            waiting.extend((inner, depth + 1) for inner in self.look_in(folder))
        self.unseen += [folder for folder, _ in waiting if folder not in self.stamps]

    def look_in(self, folder: str) -> list[str]:
        """Note one folder's files, and return the folders in it that are worth a look."""
        self.stamps[folder] = settled_stamp(folder)
        files, folders = listing(folder)
        if not files.isdisjoint(MARKERS):
            return []
        start = folder.rstrip("/") + "/"
        found = [start + name for name in sorted(files) if is_readable_credential(start + name)]
        self.files += found
        if found or not files.isdisjoint(MANIFESTS):
            # Its parent is where the next package of a monorepo will be made.
            self.likely.update({folder: None, posixpath.dirname(folder): None})
        elif posixpath.basename(folder) in USUAL_FOLDERS and folder not in self.roots:
            return []  # Only now, as a package may be called build too.
        return [start + name for name in sorted(folders) if is_worth_a_look(folder, name)]

    def cover(self, repositories: Sequence[str]) -> list[str]:
        """Walk the roots, and then the work trees of their repositories, which it returns."""
        trees = [tree for top in repositories for tree in trees_of(top)]
        self.descend(self.roots)
        self.descend(trees, MOST_FOLDERS - len(self.stamps))
        for top in unique([*repositories, *trees]):
            self.complete(top)
        return trees

    def complete(self, top: str) -> None:
        """Let git name the files of the folders that are left. It outruns a walk."""
        left = {folder for folder in self.unseen if inside(folder, top)}
        if not left or (listed := listed_by_git(top)) is None:
            return
        listed = not_left_out(top, listed)
        self.files += filter(is_readable_credential, listed)
        closed = {path.rstrip("/") for path in listed if path.endswith("/")}
        rest = [folder for folder in left if lies_in(folder, closed)]
        rest += [folder for folder in closed if lies_in(folder, left)]
        self.unseen = [folder for folder in self.unseen if folder not in left]
        self.descend(sorted(rest), MOST_FOLDERS_LATER)

    def lifetime(self) -> float:
        """The seconds until the next walk."""
        if len(self.watched()) == len(self.stamps):
            return LATEST_SECONDS
        return SOONEST_SECONDS + SECONDS_PER_FOLDER * len(self.stamps)

    def watched(self) -> dict[str, int]:
        likely = [folder for folder in self.likely if folder in self.stamps]
        others = [folder for folder in self.stamps if folder not in self.likely]
        return {each: self.stamps[each] for each in likely[:MOST_LIKELY] + others[:MOST_OTHERS]}


def listing(folder: str) -> tuple[set[str], list[str]]:
    """The names of a folder's files, and of its folders. A link to a folder is not followed."""
    try:
        with os.scandir(folder) as found:
            entries = list(islice(found, MOST_ENTRIES))
        folders = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except (OSError, ValueError):
        return set(), []
    files = {entry.name for entry in entries}.difference(folders)
    if len(entries) == MOST_ENTRIES:
        files.update(USUAL_NAMES)
    return files, folders


def is_readable_credential(path: str) -> bool:
    is_named_so = path.endswith(MCP_CONFIGS) or (credential_name(path) and format_of(path))
    return bool(is_named_so) and os.path.isfile(path)


def is_worth_a_look(folder: str, name: str) -> bool:
    if folder == HOME:
        return not (name in LEFT_OUT or name in PERSONAL_FOLDERS or name.startswith("."))
    is_above_home = HOME.startswith(folder.rstrip("/") + "/")
    return not (name in LEFT_OUT or is_above_home)


def not_left_out(top: str, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if LEFT_OUT.isdisjoint(path[len(top) :].split("/"))]


def lies_in(path: str, folders: Collection[str]) -> bool:
    while path and path not in folders:
        path = path.rpartition("/")[0]
    return bool(path)


def unread() -> list[Any]:
    return [UNSETTLED, [], []]


def survey(roots: Sequence[str], earlier: Json) -> Json:
    """Walk the workspace. The `earlier` notes of files that are still there are kept."""
    roots = [posixpath.normpath(root) for root in map(resolve, roots) if os.path.isabs(root)]
    tops = unique(map(project_root, roots))
    commons = list(map(common_folder, tops))
    # An upgrade may read the files differently.
    watched = [__file__, *(common + "/worktrees" for common in commons)]
    notes: Json = {
        "sources": {path: stamp(path) for path in watched},
        "heads": {top: head_note(top) for top in tops},
    }
    walk = Walk(roots)
    trees = walk.cover(tops)
    unseen = set(walk.unseen)
    found = [*walk.files, *(path for path in earlier if lies_in(path, unseen))]
    paths = [*found, *(common + "/config" for common in commons), *LOGINS]
    paths += borrowed(earlier, {*paths, *roots, *trees})
    notes.update(
        expires=time.time() + walk.lifetime(),
        folders=walk.watched(),
        files={path: earlier.get(path) or unread() for path in paths},
        tops=unique([*roots, *trees]),
        unseen=walk.unseen,
    )
    if not (earlier and unseen):  # A later walk keeps what the first has found.
        notes["gap"] = UNFINISHED if unseen else ""
    add_files(notes, [])
    return notes


def borrowed(earlier: Iterable[str], own: Collection[str]) -> list[str]:
    """The last files from outside. A command that works there may still be running."""
    outside = [path for path in earlier if not lies_in(path, own)]
    return list(filter(os.path.isfile, outside))[-MOST_BORROWED:]


def add_files(notes: Json, paths: Iterable[str]) -> None:
    """Of too many, the logins and the files that people write by hand are kept first."""
    files = notes["files"]
    for path in paths:
        files.setdefault(path, unread())
    if len(files) > MOST_FILES:
        ranked = sorted(files, key=lambda path: (path not in LOGINS, not is_handwritten(path)))
        notes.update(files={path: files[path] for path in ranked[:MOST_FILES]}, gap=TOO_MANY)


def go_on(notes: Json) -> None:
    """Walk some of the folders that earlier events have left."""
    walk = Walk(notes["tops"])
    walk.descend(notes["unseen"], MOST_FOLDERS_LATER)
    notes["unseen"] = walk.unseen
    notes["expires"] += SECONDS_PER_FOLDER * len(walk.stamps)
    if not walk.unseen and notes["gap"] == UNFINISHED:
        notes["gap"] = ""
    add_files(notes, walk.files)


def follow_head(notes: Json, top: str) -> None:
    """A commit or a checkout may bring new files, and change the templates beside old ones."""
    *_, old = notes["heads"][top]
    *_, new = notes["heads"][top] = head_note(top)
    paths = paths_between(top, old, new)
    if paths is None:
        notes.update(expires=0, files={})
        return
    folders = set(map(posixpath.dirname, paths))
    for path in notes["files"]:
        if posixpath.dirname(path) in folders:
            notes["files"][path] = unread()
    add_files(notes, filter(is_readable_credential, not_left_out(top, paths)))


def look_again(notes: Json, changed: Sequence[str], cwd: str) -> None:
    """List the folders that have changed, and walk those in them that are new."""
    folders, walk = notes["folders"], Walk(notes["tops"])
    new: list[str] = []
    for folder in changed:
        walk.likely[folder] = None
        inner = [each for each in walk.look_in(folder) if each not in folders]
        if any(inside(folder, top) for top in notes["tops"]):
            new += [each for each in inner if stamp(each) >= folders[folder]]
    walk.descend(new)
    if cwd and cwd not in folders:
        walk.likely[cwd] = None
        walk.look_in(cwd)
    folders.update(walk.watched())
    if len(folders) > 2 * MOST_LIKELY:
        notes["expires"] = 0
    notes["unseen"] += walk.unseen
    add_files(notes, walk.files)


def spellings_of(values: Iterable[str]) -> dict[str, dict[str, str]]:
    """For each value, how a file may spell it in each encoding."""
    spellings = {value: {AS_IT_IS: value, ESCAPED: json.dumps(value)[1:-1]} for value in values}
    for written in spellings:
        for encoding in (IN_A_URL, DOLLARS, BASE64):
            meant = decoded(written, encoding)
            if meant != written and meant in spellings:
                spellings[meant][encoding] = written
    return spellings


def read_anew(path: str) -> tuple[dict[str, str], list[Any]]:
    """A file's secrets with their labels, and its note."""
    taken = settled_stamp(path)
    text = (file_text(path) if os.path.isfile(path) else "") or ""
    values = secrets_of_file(path, text) if text else {}
    places, unspelled = {}, []
    # They come in the file's order, so each of very many is sought only near the last.
    reach, last = MOST_SEARCHED // max(len(values), 1), 0
    for value, spellings in spellings_of(values).items():
        for encoding, spelling in spellings.items():
            if (at := text.find(spelling, max(0, last - reach), last + reach)) >= 0:
                last = at
                places[value] = [at, at + len(spelling), values[value], encoding]
                break
        else:
            unspelled.append(values[value])
    # Masks are numbered in this order, so it is the one in which the note will give them.
    ordered = {value: values[value] for value in (*places, *values)}
    return ordered, [taken, list(places.values()), unique(unspelled)]
