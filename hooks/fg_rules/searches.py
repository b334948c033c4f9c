"""Would a search in fact print from a credential file, or print a key from an ordinary one?"""

from __future__ import annotations

import os

from cursor_guardrail import (
    SECRET_FILE,
    Action,
    Finding,
    Search,
    Secret,
    find_keys,
    is_credential,
    open_regular,
    peek,
    printable,
    resolve,
    secret_findings,
    spellings,
)
from fg_workspace import git
from fg_workspace.folders import Deadline, Listing, walk
from fg_workspace.patterns import Globs, Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

NARROWER = "Search a narrower folder or file type, or list only the names of the files that match."
FIRST_READ, LATER_READS, OVERLAP, BATCH = 1 << 16, 1 << 23, 1 << 16, 1 << 20
READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def pieces_of(path: str, deadline: Deadline) -> Iterator[bytes]:
    """A text file's bytes, in pieces that overlap. Search tools print no lines from a binary file."""
    try:
        with open(open_regular(path, os.O_RDONLY), "rb") as file:
            piece = file.read(FIRST_READ)
            if b"\0" in piece:
                return
            while more := file.read(LATER_READS):
                deadline.check(path)
                yield (piece := piece[-OVERLAP:] + more)
            if file.tell() <= FIRST_READ:
                yield piece
    except OSError:
        return


def lines_around(text: str, secret: Secret, context: int) -> str:
    start, end = secret.start, secret.end - 1
    for _ in range(context + 1):
        start = max(0, text.rfind("\n", 0, start))
        end = text.find("\n", end + 1)
        if end < 0:
            end = len(text)
        if (start, end) == (0, len(text)):
            break
    return text[start:end]


class KeyScan:
    """Finds the keys that a search would print from ordinary files. Small files are scanned many at a time."""

    def __init__(self, search: Search, pattern: Pattern, deadline: Deadline) -> None:
        self.search, self.pattern, self.deadline = search, pattern, deadline
        self.needed = [b""] if search.inverted else [text.encode() for text in pattern.needed]
        self.waiting: list[tuple[str, bytes]] = []
        self.size = 0
        self.printed: dict[str, list[Secret]] = {}

    def add_folder(self, folder: str, names: list[str]) -> None:
        """Most files are small, and most folders hold no match, so those are told at once."""
        starts = {}
        for name in names:
            try:
                fd = os.open(folder + name, READING)
            except OSError:
                continue
            try:
                starts[name] = os.read(fd, FIRST_READ)
            except OSError:
                continue
            finally:
                os.close(fd)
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
        return any(map(data.lower().__contains__, self.needed))

    def add(self, path: str, data: bytes) -> None:
        if self.may_match(data):
            self.waiting.append((path, data))
            self.size += len(data)
        if self.size > BATCH:
            self.flush()

    def flush(self) -> None:
        waiting, self.waiting, self.size = self.waiting, [], 0
        if len(waiting) > 1 and not find_keys(
            b"\n".join(data for _, data in waiting).decode("utf-8", "replace")
        ):
            return
        for path, data in waiting:
            text = data.decode("utf-8", "replace")
            for key in find_keys(text):
                self.deadline.check(path)
                if self.pattern.prints_from(
                    lines_around(text, key, self.search.context), self.search.inverted
                ):
                    self.printed.setdefault(path, []).append(key)

    def findings(self) -> Iterator[Finding]:
        self.flush()
        for path, keys in self.printed.items():
            if not is_credential(path):
                where = f"This search would print a line of {printable(path, 200)} that"
                for finding in secret_findings(SECRET_FILE, keys, where, step=NARROWER):
                    finding.path = path
                    yield finding


class FolderSearch:
    """One search in one folder, followed as the tool would follow it."""

    def __init__(self, search: Search, folder: str, deadline: Deadline) -> None:
        self.search, self.folder, self.deadline = search, folder.rstrip("/") + "/", deadline
        self.pattern = Pattern(search.pattern, search.ignore_case)
        wanted = [glob for glob in search.globs if not glob.startswith("!")]
        unwanted = [glob[1:] for glob in search.globs if glob.startswith("!")]
        self.wanted = Globs(wanted, search.globs_ignore_case) if wanted else None
        self.unwanted = Globs(unwanted) if unwanted else None

    def is_named(self, path: str) -> bool:
        """A glob that names a file or a folder outranks .gitignore in ripgrep."""
        return self.wanted is not None and self.wanted.cover(path[len(self.folder) :])

    def is_excluded(self, path: str) -> bool:
        return self.unwanted is not None and self.unwanted.cover(path[len(self.folder) :])

    def selected(self, folder: str, names: list[str]) -> list[str]:
        if self.wanted:
            names = [name for name in names if self.is_named(folder + name)]
        if self.unwanted:
            names = [name for name in names if not self.is_excluded(folder + name)]
        return names

    def entered(self, folders: list[str], large: bool) -> list[str]:
        folders = [folder for folder in folders if not self.is_excluded(folder)]
        if self.search.ignored:
            return folders
        folders = [folder for folder in folders if not folder.endswith("/.git")]
        skipped = git.ignored(folders, even_if_tracked=True) if large else set()
        return [folder for folder in folders if folder not in skipped or self.is_named(folder)]

    def listings(self) -> Iterator[Listing]:
        search = self.search
        names = git.tracked(self.folder) if search.tracked_only else None
        if names is None:
            hidden = search.hidden or bool(self.wanted)
            yield from walk(
                self.folder, self.deadline, hidden, search.follows_links, narrow=self.entered
            )
            return
        by_folder: dict[str, list[str]] = {}
        for name in names:
            folder, slash, file = name.rpartition("/")
            by_folder.setdefault(self.folder + folder + slash, []).append(file)
        for folder, files in by_folder.items():
            self.deadline.check(folder)
            yield Listing(folder, files, [])

    def prints_from_credentials(self, path: str) -> bool:
        # Search tools read UTF-16 too. Without its zero bytes, such a file's ASCII is plain.
        return self.pattern.prints_from(peek(path).replace("\0", ""), self.search.inverted)

    def findings(self, keys_matter: bool) -> list[Finding]:
        findings, keys = [], KeyScan(self.search, self.pattern, self.deadline)
        for listing in self.listings():
            folder = listing.folder
            listing = Listing(
                folder, self.selected(folder, listing.files), self.selected(folder, listing.links)
            )
            for path in filter(self.prints_from_credentials, listing.credential_files()):
                reason = f"This search would print lines from the credential file {printable(path, 200)}."
                findings.append(Finding("credential.search", reason, NARROWER, path=path))
            if keys_matter and not listing.is_dependency:
                keys.add_folder(folder, listing.files + listing.links)
        return self.without_ignored([*findings, *keys.findings()])

    def without_ignored(self, findings: list[Finding]) -> list[Finding]:
        if self.search.ignored or not findings:
            return findings
        # What lies in an ignored folder is ignored too, but a folder that the search starts in is entered.
        steps = {finding.path: self.steps_to(finding.path) for finding in findings}
        asked = {step for path in steps.values() for step in path}
        ignored = git.ignored([self.folder.rstrip("/"), *asked])
        if self.folder.rstrip("/") in ignored:
            return findings
        return [finding for finding in findings if ignored.isdisjoint(steps[finding.path])]

    def steps_to(self, path: str) -> list[str]:
        """The folders on the way to a file, and the file, less those that a glob names."""
        ends = [at for at in range(len(self.folder), len(path)) if path[at] == "/"]
        return [path[:end] for end in (*ends, len(path)) if not self.is_named(path[:end])]


def place_findings(
    search: Search, place: str, deadline: Deadline, keys_matter: bool
) -> list[Finding]:
    """Judge a search of one folder or one ordinary file. `keys_matter` unless its output will be masked."""
    place = spellings(place)[-1]
    if not os.path.isabs(place):
        return []
    if os.path.isdir(place):
        return FolderSearch(search, place, deadline).findings(keys_matter)
    keys = KeyScan(search, Pattern(search.pattern, search.ignore_case), deadline)
    if keys_matter:
        keys.add_file(place)
    return list(keys.findings())


def search_findings(action: Action, search: Search) -> list[Finding]:
    deadline, findings = Deadline(), []
    for name in (search.folder, *search.more):
        place = resolve(name or ".", action.cwd)
        findings += place_findings(
            search, place, deadline, not action.masks_output or os.path.isfile(place)
        )
    return findings
