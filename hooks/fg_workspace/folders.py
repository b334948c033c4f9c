"""Walk a folder to its end, and find the credential files in it."""

from __future__ import annotations

import os
import time

from cursor_guardrail import (
    TooLarge,
    find_secrets,
    is_credential,
    may_hold_credentials,
    peek,
    printable,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

# For all the looks of one action. Waiting for a cold disk gets longer: the command would wait for it too.
WORKING_SECONDS, WAITING_SECONDS = 5, 30
SMALL_TREE = 2000  # entries, below which it is quicker to look than to ask what may be left out
DEPENDENCY_FOLDERS = ("/node_modules/", "/site-packages/", "/dist-packages/")


class Deadline:
    def __init__(self) -> None:
        self.began, self.worked = time.monotonic(), time.process_time()

    def check(self, place: str) -> None:
        waited = time.monotonic() - self.began
        if waited < WORKING_SECONDS:
            return
        if waited > WAITING_SECONDS or time.process_time() - self.worked > WORKING_SECONDS:
            raise TooLarge(
                f"after {waited:.0f} seconds of looking, {printable(place, 200)} and more were still unseen"
            )


class Listing:
    """The files and the links to files in one folder. `folder` ends in a slash."""

    def __init__(self, folder: str, files: list[str], links: list[str]) -> None:
        self.folder, self.files, self.links = folder, files, links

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
            return [
                path
                for path in paths
                if "/.env" in path and is_credential(path) and find_secrets(peek(path))
            ]
        return [path for path in paths if is_credential(path)]


def list_folder(folder: str, hidden: bool, follows_links: bool) -> tuple[Listing, list[str]]:
    """A folder's files, and the folders in it. One that cannot be read is as closed to the command as to fg."""
    listing, inner = Listing(folder.rstrip("/") + "/", [], []), []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not hidden and entry.name[0] == ".":
                    continue
                if entry.is_file(follow_symlinks=False):
                    listing.files.append(entry.name)
                elif entry.is_dir(follow_symlinks=False) or (
                    follows_links and os.path.isdir(entry.path)
                ):
                    inner.append(listing.folder + entry.name)
                elif follows_links and os.path.isfile(entry.path):
                    listing.links.append(entry.name)
    except (OSError, ValueError):
        pass
    return listing, inner


def walk(
    top: str,
    deadline: Deadline,
    hidden: bool = True,
    follows_links: bool = False,
    depth: float = float("inf"),
    narrow: Callable[[list[str], bool], list[str]] = lambda folders, large: folders,
) -> Iterator[Listing]:
    """Every folder below `top`, nearest first. `narrow` picks, from each level, those that are entered."""
    level = [top] if os.path.isabs(top) else []
    seen, visited = 0, set()
    while level and depth >= 1:
        below: list[str] = []
        for folder in level:
            deadline.check(folder)
            if follows_links:
                if (real := os.path.realpath(folder)) in visited:
                    continue
                visited.add(real)
            listing, inner = list_folder(folder, hidden, follows_links)
            seen += len(listing.files) + len(inner)
            below += [
                path for path in inner if not path.endswith("/.git/objects")
            ]  # They are compressed.
            yield listing
        level, depth = narrow(below, seen + len(below) > SMALL_TREE), depth - 1


def credential_files(
    top: str,
    deadline: Deadline,
    hidden: bool = True,
    follows_links: bool = False,
    depth: float = float("inf"),
) -> Iterator[str]:
    for listing in walk(top, deadline, hidden, follows_links, depth):
        yield from listing.credential_files()
