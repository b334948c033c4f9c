"""Walk a folder to its end, and find the credential files in it."""

from __future__ import annotations

import os
import time

from cursor_guardrail import (
    TooLarge,
    clocks,
    find_secrets,
    is_credential,
    may_hold_credentials,
    peek,
    printable,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

# For all the looks of one action. A cold disk gets longer: the command would wait for it too.
WORKING_SECONDS = 1.4  # of CPU time, with that of git
WAITING_SECONDS = 30
NARROW_IT = "Name a smaller folder, or fewer files"
SMALL_TREE = 2000  # entries, below which it is quicker to look than to ask what may be left out
ANY_DEPTH = float("inf")
DEPENDENCY_FOLDERS = ("/node_modules/", "/site-packages/", "/dist-packages/")
GIT_OBJECTS = "/.git/objects"  # They are compressed, so no search shows what they hold.


class Deadline:
    """It counts from the `started` of an action, which all its looks share, or else from now."""

    def __init__(self, started: tuple[float, float] | None = None) -> None:
        self.began, self.worked_before = started or clocks()

    def has_passed(self) -> bool:
        waited = time.monotonic() - self.began
        if waited < WORKING_SECONDS:
            return False
        return waited > WAITING_SECONDS or clocks()[1] - self.worked_before > WORKING_SECONDS

    def check(self, place: str) -> None:
        if self.has_passed():
            waited = time.monotonic() - self.began
            unseen = f"{printable(place, 200)} and more were still unseen"
            raise TooLarge(f"after {waited:.1f} seconds of looking, {unseen}. {NARROW_IT}")


class Listing:
    """The files and the links to files in one folder. `folder` ends in a slash."""

    def __init__(self, folder: str, files: list[str], links: list[str]) -> None:
        self.folder = folder
        self.files = files
        self.links = links

    @property
    def is_dependency(self) -> bool:
        return any(mark in self.folder for mark in DEPENDENCY_FOLDERS)

    def credential_files(self) -> list[str]:
        names = self.links
        if may_hold_credentials(self.folder, " ".join(self.files)):
            names = self.files + self.links
        paths = [self.folder + name for name in names]
        if self.is_dependency:
            # Packages ship keys for their own tests. What a user leaves there is an env file.
            return list(filter(is_env_file_with_secret, paths))
        return list(filter(is_credential, paths))


def is_env_file_with_secret(path: str) -> bool:
    return "/.env" in path and is_credential(path) and bool(find_secrets(peek(path)))


def list_folder(folder: str, hidden: bool, follows_links: bool) -> tuple[Listing, list[str]]:
    """A folder's files, and the paths of the folders in it."""
    listing = Listing(folder.rstrip("/") + "/", [], [])
    inner = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not hidden and entry.name[0] == ".":
                    continue
                if entry.is_file(follow_symlinks=False):
                    listing.files.append(entry.name)
                elif is_folder(entry, follows_links):
                    inner.append(listing.folder + entry.name)
                elif follows_links and os.path.isfile(entry.path):
                    listing.links.append(entry.name)
    except (OSError, ValueError):
        pass  # A folder that cannot be read is as closed to the command as to fg.
    return listing, inner


def is_folder(entry: os.DirEntry[str], follows_links: bool) -> bool:
    return entry.is_dir(follow_symlinks=False) or (follows_links and os.path.isdir(entry.path))


def listings_of(top: str, names: list[str], deadline: Deadline) -> Iterator[Listing]:
    """The files that git has named below `top`, which ends in a slash."""
    by_folder: dict[str, list[str]] = {}
    for name in names:
        folder, slash, file = name.rpartition("/")
        by_folder.setdefault(top + folder + slash, []).append(file)
    for folder, files in by_folder.items():
        deadline.check(folder)
        yield Listing(folder, files, [])


def walk(
    top: str,
    deadline: Deadline,
    hidden: bool = True,
    follows_links: bool = False,
    depth: float = ANY_DEPTH,
    narrow: Callable[[list[str], bool], list[str]] = lambda folders, large: folders,
) -> Iterator[Listing]:
    """Every folder below `top`, nearest first.

    `narrow` picks, from each level, those that are entered. It is told whether the tree is large.
    """
    if not os.path.isabs(top):
        return
    level = [top]
    entries_seen = 0
    visited = set()
    while level and depth >= 1:
        below: list[str] = []
        for folder in level:
            deadline.check(folder)
            if follows_links:
                real = os.path.realpath(folder)
                if real in visited:
                    continue
                visited.add(real)
            listing, inner = list_folder(folder, hidden, follows_links)
            entries_seen += len(listing.files) + len(inner)
            below += [path for path in inner if not path.endswith(GIT_OBJECTS)]
            yield listing
        level = narrow(below, entries_seen + len(below) > SMALL_TREE)
        depth -= 1


def credential_files(
    top: str,
    deadline: Deadline,
    hidden: bool = True,
    follows_links: bool = False,
    depth: float = ANY_DEPTH,
) -> Iterator[str]:
    for listing in walk(top, deadline, hidden, follows_links, depth):
        yield from listing.credential_files()
