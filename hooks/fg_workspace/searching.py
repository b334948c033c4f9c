"""Follow a search as its tool would, to find the credential files and keys that it prints from."""

from __future__ import annotations

import os

from cursor_guardrail import (
    Fields,
    Known,
    Search,
    Secret,
    find_keys,
    is_credential,
    open_regular,
    peek,
    spellings,
)
from fg_workspace.folders import Deadline, Listing, listings_of, walk
from fg_workspace.patterns import Globs, Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

FIRST_READ = 1 << 16
LATER_READS = 1 << 22
OVERLAP = 1 << 16
BATCH = 1 << 20
FILES_AT_ONCE = 64
READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Printed(Fields):
    """What a search would print from."""

    credential_files: Sequence[str] = ()
    keys: Mapping[str, Sequence[Secret]] = {}  # by the ordinary file that holds them


def would_print(
    search: Search, place: str, deadline: Deadline, known: Known | None, names_only: bool
) -> Printed:
    """Follow a search of one folder or one ordinary file.

    Ordinary files are looked into only with `known`. `names_only` is as for a view.
    """
    place = spellings(place)[-1]
    if not os.path.isabs(place):
        return Printed()
    if os.path.isdir(place):
        return FolderSearch(search, place, deadline).printed(known, names_only)
    if not known:
        return Printed()
    scan = KeyScan(search, deadline, known)
    scan.add_file(place)
    return Printed(keys=scan.finish())


def printed_lines(
    lines: Sequence[str], pattern: Pattern, inverted: bool, context: tuple[int, int]
) -> list[int]:
    """The numbers of the lines that a search may print, with `context` before and after each."""
    before, after = context
    numbers: list[int] = []
    for at, line in enumerate(lines):
        if pattern.test(line) is not inverted:
            first = max(at - before, numbers[-1] + 1 if numbers else 0)
            numbers += range(first, min(at + after + 1, len(lines)))
    return numbers


def prints_hidden(search: Search, path: str, names_only: bool) -> bool:
    """Would a search print any of a credential file that its view does not show?"""
    from fg_workspace.excerpts import credential_excerpt

    excerpt = credential_excerpt(path, names_only)
    if not excerpt:
        return True
    pattern = Pattern(search.pattern, search.ignore_case)
    lines = [row.text for row in excerpt.rows]
    numbers = printed_lines(lines, pattern, search.inverted, (search.context, search.context))
    return any(excerpt.rows[number].hides for number in numbers)


def start_of(path: str) -> bytes:
    try:
        descriptor = os.open(path, READING)
    except OSError:
        return b""
    try:
        return os.read(descriptor, FIRST_READ)
    except OSError:
        return b""
    finally:
        os.close(descriptor)


def pieces_of(path: str, deadline: Deadline) -> Iterator[bytes]:
    """A text file's bytes, in pieces that overlap. Search tools print no lines of a binary file."""
    try:
        with open(open_regular(path, os.O_RDONLY), "rb") as file:
            piece = file.read(FIRST_READ)
            if b"\0" in piece:
                return
            while more := file.read(LATER_READS):
                deadline.check(path)
                piece = piece[-OVERLAP:] + more
                yield piece
            if file.tell() <= FIRST_READ:
                yield piece
    except OSError:
        return


def lines_around(text: str, secret: Secret, context: int) -> str:
    start = secret.start
    end = secret.end - 1
    for _ in range(context + 1):
        start = max(0, text.rfind("\n", 0, start))
        end = text.find("\n", end + 1)
        if end < 0:
            end = len(text)
        if start == 0 and end == len(text):
            break
    return text[start:end]


class KeyScan:
    """Finds the keys that a search would print. Small files are scanned many at a time."""

    def __init__(self, search: Search, deadline: Deadline, known: Known | None) -> None:
        self.search = search
        self.pattern = Pattern(search.pattern, search.ignore_case)
        self.deadline = deadline
        self.known = known
        self.needed = [text.encode() for text in ([""] if search.inverted else self.pattern.needed)]
        self.waiting: list[tuple[str, bytes]] = []
        self.waiting_size = 0
        self.printed: dict[str, list[Secret]] = {}

    def add_folder(self, folder: str, names: list[str]) -> None:
        for first in range(0, len(names), FILES_AT_ONCE):
            self.deadline.check(folder)
            self.add_files(folder, names[first : first + FILES_AT_ONCE])

    def add_files(self, folder: str, names: list[str]) -> None:
        """Most files are small, and most hold no match, so those are told at once."""
        starts = {name: start_of(folder + name) for name in names}
        matches = self.may_match(b"\n".join(starts.values()))
        for name, start in starts.items():
            if len(start) == FIRST_READ:
                self.add_file(folder + name)
            elif matches and b"\0" not in start:
                self.add(folder + name, start)

    def add_file(self, path: str) -> None:
        for piece in pieces_of(path, self.deadline):
            self.add(path, piece)

    def may_match(self, data: bytes) -> bool:
        low = data.lower()
        return any(needed in low for needed in self.needed)

    def add(self, path: str, data: bytes) -> None:
        if self.may_match(data):
            self.waiting.append((path, data))
            self.waiting_size += len(data)
        if self.waiting_size > BATCH:
            self.flush()

    def flush(self) -> None:
        waiting = self.waiting
        self.waiting = []
        self.waiting_size = 0
        if len(waiting) > 1:
            together = b"\n".join(data for _, data in waiting)
            if not find_keys(together.decode("utf-8", "replace"), self.known):
                return
        for path, data in waiting:
            self.scan(path, data.decode("utf-8", "replace"))

    def scan(self, path: str, text: str) -> None:
        for key in find_keys(text, self.known):
            self.deadline.check(path)
            lines = lines_around(text, key, self.search.context)
            if self.pattern.prints_from(lines, self.search.inverted):
                self.printed.setdefault(path, []).append(key)

    def finish(self) -> dict[str, list[Secret]]:
        """The keys, by the ordinary file that holds them."""
        self.flush()
        return {path: keys for path, keys in self.printed.items() if not is_credential(path)}


class FolderSearch:
    """One search in one folder."""

    def __init__(self, search: Search, folder: str, deadline: Deadline) -> None:
        self.search = search
        self.folder = folder.rstrip("/") + "/"
        self.deadline = deadline
        self.pattern = Pattern(search.pattern, search.ignore_case)
        wanted = [glob for glob in search.globs if not glob.startswith("!")]
        unwanted = [glob[1:] for glob in search.globs if glob.startswith("!")]
        self.wanted = Globs(wanted, search.globs_ignore_case) if wanted else None
        self.unwanted = Globs(unwanted) if unwanted else None

    def printed(self, known: Known | None, names_only: bool) -> Printed:
        files: list[str] = []
        scan = KeyScan(self.search, self.deadline, known)
        for listing in map(self.narrowed, self.listings()):
            files += filter(self.prints_from, listing.credential_files())
            if known and not listing.is_dependency:
                scan.add_folder(listing.folder, listing.files + listing.links)
        keys = scan.finish()
        skipped = self.skipped_as_ignored([*files, *keys])
        files = [path for path in files if path not in skipped]
        hidden = []
        for path in files:
            self.deadline.check(path)
            if prints_hidden(self.search, path, names_only):
                hidden.append(path)
        return Printed(
            credential_files=hidden,
            keys={path: found for path, found in keys.items() if path not in skipped},
        )

    def matching_credentials(self) -> list[str]:
        """The credential files with any line that matches, hidden or not."""
        found = (self.narrowed(listing).credential_files() for listing in self.listings())
        files = [path for paths in found for path in paths if self.prints_from(path)]
        skipped = self.skipped_as_ignored(files)
        return [path for path in files if path not in skipped]

    def prints_from(self, path: str) -> bool:
        self.deadline.check(path)
        # Search tools read UTF-16 too. Without its zero bytes, such a file's ASCII is plain.
        return self.pattern.prints_from(peek(path).replace("\0", ""), self.search.inverted)

    def listings(self) -> Iterator[Listing]:
        if self.search.tracked_only:
            from fg_workspace import git

            if (names := git.tracked(self.folder)) is not None:
                return listings_of(self.folder, names, self.deadline)
        hidden = self.search.hidden or bool(self.wanted)
        follows_links = self.search.follows_links
        return walk(self.folder, self.deadline, hidden, follows_links, narrow=self.entered)

    def entered(self, folders: list[str], large: bool) -> list[str]:
        folders = [folder for folder in folders if not self.is_excluded(folder)]
        if self.search.ignored:
            return folders
        folders = [folder for folder in folders if not folder.endswith("/.git")]
        if not large:
            return folders
        from fg_workspace import git

        ignored = git.ignored(folders, even_if_tracked=True)
        return [folder for folder in folders if folder not in ignored or self.is_named(folder)]

    def narrowed(self, listing: Listing) -> Listing:
        folder = listing.folder
        files = self.selected(folder, listing.files)
        return Listing(folder, files, self.selected(folder, listing.links))

    def selected(self, folder: str, names: list[str]) -> list[str]:
        if self.wanted:
            names = [name for name in names if self.is_named(folder + name)]
        if self.unwanted:
            names = [name for name in names if not self.is_excluded(folder + name)]
        return names

    def is_named(self, path: str) -> bool:
        """A glob that names a file or a folder outranks .gitignore in ripgrep."""
        return self.is_covered(path, self.wanted)

    def is_excluded(self, path: str) -> bool:
        return self.is_covered(path, self.unwanted)

    def is_covered(self, path: str, globs: Globs | None) -> bool:
        if not globs:
            return False
        self.deadline.check(path)
        return globs.cover(path[len(self.folder) :])

    def skipped_as_ignored(self, paths: list[str]) -> set[str]:
        """What lies in an ignored folder is ignored too, unless the search starts in it."""
        if self.search.ignored or not paths:
            return set()
        from fg_workspace import git

        start = self.folder.rstrip("/")
        steps = {path: self.steps_to(path) for path in paths}
        asked = {step for way in steps.values() for step in way}
        ignored = git.ignored([start, *asked])
        if start in ignored:
            return set()
        return {path for path in paths if ignored.intersection(steps[path])}

    def steps_to(self, path: str) -> list[str]:
        """The folders on the way to a file, and the file, less those that a glob names."""
        ends = [at for at in range(len(self.folder), len(path)) if path[at] == "/"]
        return [path[:end] for end in (*ends, len(path)) if not self.is_named(path[:end])]
