"""Find the credential files whose values are known, and make the notes that known.py keeps."""

from __future__ import annotations

import json
import os
import posixpath
import time
from collections import deque
from itertools import islice

from cursor_guardrail import HOME, credential_name, inside, peek, resolve, unique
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
from fg_workspace.git import git, git_folder, names_in
from fg_workspace.outputs import GENERATED_FOLDERS, MARKERS, USUAL_FOLDERS
from fg_workspace.places import trees_of
from fg_workspace.readers import format_of
from fg_workspace.roots import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from cursor_guardrail import Json

LOGIN_FILES = (
    *(".aws/credentials", ".netrc", "_netrc", ".pgpass", ".my.cnf", ".git-credentials"),
    *(".gitconfig", ".config/git/credentials", ".config/gh/hosts.yml", ".npmrc", ".pypirc"),
    *(".cargo/credentials.toml", ".gem/credentials", ".docker/config.json", ".kube/config"),
    *(".terraform.d/credentials.tfrc.json", ".vault-token", ".cache/huggingface/token"),
    *(".databrickscfg", ".s3cfg", ".env"),
)
LEFT_OUT = {".git", ".hg", ".svn", *GENERATED_FOLDERS}
# In a home. macOS asks the user before a program may list some of these.
PERSONAL_FOLDERS = {
    *("Library", "AppData", "Applications", "Desktop", "Documents", "Downloads", "Movies"),
    *("Music", "Pictures", "Videos", "snap"),
}

# For one walk, which goes from the top down
MOST_FOLDERS, MOST_ENTRIES, MOST_FILES, MOST_SECONDS = 4000, 5000, 500, 2
# At each event, the likely folders are looked at, and a few of the others.
MOST_LIKELY, MOST_OTHERS, LIKELY_DEPTH = 600, 60, 2
# The rest wait for the next walk. The more a walk costs, the later that is.
SOONEST_SECONDS, SECONDS_PER_FOLDER, LATEST_SECONDS = 30, 0.1, 3600


class Walk:
    """The credential files below some folders, and the folders in which another may turn up."""

    def __init__(self, roots: Sequence[str]) -> None:
        self.roots = roots
        self.files: list[str] = []
        self.stamps: dict[str, int] = {}
        self.likely: dict[str, None] = {}
        self.give_up = time.monotonic() + MOST_SECONDS

    def is_over(self) -> bool:
        is_full = len(self.stamps) >= MOST_FOLDERS or len(self.files) >= MOST_FILES
        return is_full or time.monotonic() > self.give_up

    def descend(self, tops: Sequence[str]) -> None:
        waiting = deque((top, 0) for top in tops)
        while waiting:
            folder, depth = waiting.popleft()
            if depth and self.is_over():
                return
            if folder in self.stamps:
                continue
            if depth <= LIKELY_DEPTH:
                self.likely[folder] = None
            waiting.extend((inner, depth + 1) for inner in self.look_in(folder))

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

    def complete(self, repositories: Sequence[str]) -> None:
        """If the walk has reached a limit, let git name the rest."""
        if self.is_over():
            self.files += [path for top in repositories for path in listed_by_git(top)]

    def lifetime(self) -> float:
        """The seconds until the next walk."""
        if len(self.watched()) == len(self.stamps) and not self.is_over():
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
    return bool(credential_name(path) and format_of(path)) and os.path.isfile(path)


def is_worth_a_look(folder: str, name: str) -> bool:
    if folder == HOME:
        return not (name in LEFT_OUT or name in PERSONAL_FOLDERS or name.startswith("."))
    is_above_home = HOME.startswith(folder.rstrip("/") + "/")
    return not (name in LEFT_OUT or is_above_home)


def git_places(top: str) -> tuple[str, list[str]]:
    """A repository's config, and the files that change with its HEAD and its work trees."""
    own = git_folder(top)
    common = posixpath.normpath(resolve(peek(own + "/commondir").strip() or ".", own))
    return common + "/config", [own + "/logs/HEAD", common + "/worktrees"]


def listed_by_git(top: str) -> list[str]:
    """A repository's credential files, but for those in ignored folders. Git outruns a walk."""
    start, listed = top.rstrip("/") + "/", []
    for which in (("--cached", "--others"), ("--others", "--ignored", "--directory")):
        listed += names_in(git(top, "ls-files", "-z", "--exclude-standard", *which) or b"")
    paths = [start + name for name in listed if name and LEFT_OUT.isdisjoint(name.split("/"))]
    return list(filter(is_readable_credential, paths))[:MOST_FILES]


def unread() -> list[Any]:
    return [UNSETTLED, [], []]


def survey(roots: Sequence[str], notes: Json) -> Json:
    """Walk the workspace. The `notes` of files that are still there are kept."""
    roots = [posixpath.normpath(root) for root in map(resolve, roots) if os.path.isabs(root)]
    tops = unique(map(project_root, roots))
    places = [git_places(top) for top in tops]
    # An upgrade may read the files differently.
    watched = [__file__, *(path for _, paths in places for path in paths)]
    sources = {path: stamp(path) for path in watched}
    walk = Walk(roots)
    walk.descend(roots)
    trees = [tree for top in tops for tree in trees_of(top)]
    walk.descend(trees)
    walk.complete(unique([*tops, *trees]))
    logins = [f"{HOME}/{name}" for name in LOGIN_FILES]
    paths = [*walk.files, *(config for config, _ in places), *logins]
    return {
        "sources": sources,
        "expires": time.time() + walk.lifetime(),
        "folders": walk.watched(),
        "files": {path: notes.get(path) or unread() for path in paths},
        "tops": unique([*roots, *trees]),
    }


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
    for path in walk.files:
        notes["files"].setdefault(path, unread())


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
    for value, spellings in spellings_of(values).items():
        for encoding, spelling in spellings.items():
            if (at := text.find(spelling)) >= 0:
                places[value] = [at, at + len(spelling), values[value], encoding]
                break
        else:
            unspelled.append(values[value])
    # Masks are numbered in this order, so it is the one in which the note will give them.
    ordered = {value: values[value] for value in (*places, *values)}
    return ordered, [taken, list(places.values()), unique(unspelled)]
