"""List the files that a scan takes in, and search them on all cores."""

from __future__ import annotations

import os
from functools import partial

from cursor_guardrail import Fields, Known
from fg_cli.cores import on_all_cores
from fg_cli.progress import Progress
from fg_rules.leaks import FileSearch, Leak
from fg_workspace.git import names_in, repository_of
from fg_workspace.repository import Repository, Unreadable
from fg_workspace.versions import part_chunks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

GIT_SECONDS = 600
BATCH_BYTES = 4 << 20
BYTES_FOR_A_FILE = 2000  # Opening one takes as long as searching so many.
LEAST_BATCHES = 4  # for further processes


class Outcome:
    """What a scan has come to. Paths are absolute."""

    def __init__(self) -> None:
        self.searched = 0  # files
        self.leaks: list[tuple[str, Leak]] = []
        self.skipped: list[str] = []  # large binary files
        self.faults: list[tuple[str, str]] = []  # each path that could not be read, and why

    def add(self, other: Outcome) -> None:
        self.searched += other.searched
        self.leaks += other.leaks
        self.skipped += other.skipped
        self.faults += other.faults

    def fail(self, path: str, error: Exception) -> None:
        self.faults.append((path, getattr(error, "strerror", None) or str(error)))


class File(Fields):
    path: str
    size: int
    top: str  # its repository, or else the folder that it was reached from


class Listing:
    """git's own lists pass over a folder that cannot be read, so git only says what it ignores."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.files: dict[str, File] = {}  # by path
        self.repositories: dict[str, str] = {}  # by folder
        self.ignored: set[str] = set()
        self.asked: set[str] = set()  # the repositories that have said what they ignore

    def add(self, given: str) -> None:
        """A file that is named is taken whether or not git ignores it, and so is a folder."""
        if os.path.isdir(given):
            self.add_tree(with_slashes(os.path.realpath(given)))
            return
        folder, name = os.path.split(given)
        path = with_slashes(os.path.join(os.path.realpath(folder), name))
        top = repository_of(os.path.dirname(path), self.repositories) or with_slashes(os.getcwd())
        try:
            self.files[path] = File(path, os.stat(given).st_size, top)
        except OSError as error:
            self.outcome.fail(path, error)

    def add_tree(self, start: str) -> None:
        folders = [start]
        while folders:
            folder = folders.pop()
            try:
                top = repository_of(folder, self.repositories)
                self.learn_ignored(top)
                folders += self.add_folder(folder, top or os.path.dirname(start))
            except (OSError, Unreadable) as error:
                self.outcome.fail(folder, error)

    def learn_ignored(self, top: str) -> None:
        if not top or top in self.asked:
            return
        repository = Repository(top, seconds=GIT_SECONDS)
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        names = names_in(repository.ask("ls-files", *options))
        self.ignored.update(repository.path(name).rstrip("/") for name in names)
        self.asked.add(top)

    def add_folder(self, folder: str, top: str) -> list[str]:
        """Returns the folders in it. Like git, it follows no link, and leaves devices alone."""
        inner = []
        with os.scandir(folder) as entries:
            for entry in entries:
                path = f"{folder.rstrip('/')}/{entry.name}"
                if entry.name == ".git" or path in self.ignored:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    inner.append(path)
                elif entry.is_file(follow_symlinks=False):
                    self.files[path] = File(path, entry.stat().st_size, top)
        return inner


def with_slashes(path: str) -> str:
    return path.replace(os.sep, "/")


class Batch(Fields):
    files: list[File]
    weight: int


def batches_of(files: Iterable[File]) -> Iterator[Batch]:
    taken, weight = [], 0
    for file in files:
        taken.append(file)
        weight += file.size + BYTES_FOR_A_FILE
        if weight >= BATCH_BYTES:
            yield Batch(taken, weight)
            taken, weight = [], 0
    yield Batch(taken, weight)


def search_batch(batch: Batch, values: Mapping[str, str]) -> Outcome:
    outcome, known = Outcome(), Known(values)
    for file in batch.files:
        try:
            leaks = FileSearch(file.path, file.top, known).run(part_chunks([file.path]))
        except OSError as error:
            outcome.fail(file.path, error)
            continue
        if leaks is None:
            outcome.skipped.append(file.path)
        else:
            outcome.searched += 1
            outcome.leaks += [(file.path, leak) for leak in leaks]
    return outcome


def without_encrypted(leaks: list[tuple[str, Leak]]) -> list[tuple[str, Leak]]:
    known: dict[str, str] = {}
    paths: dict[str, set[str]] = {}
    for path, _ in leaks:
        if top := repository_of(os.path.dirname(path), known):
            paths.setdefault(top, set()).add(path)
    encrypted: set[str] = set()
    for top, inner in paths.items():
        repository = Repository(top, seconds=GIT_SECONDS)
        try:
            encrypted.update(
                map(repository.path, repository.encrypted(map(repository.name, inner)))
            )
        except Unreadable:
            continue  # Its leaks are reported.
    return [(path, leak) for path, leak in leaks if path not in encrypted]


def scan_paths(paths: Iterable[str], values: Mapping[str, str]) -> Outcome:
    outcome = Outcome()
    listing = Listing(outcome)
    for path in paths:
        listing.add(path)
    batches = list(batches_of(listing.files.values()))
    search = partial(search_batch, values=values)
    parts = on_all_cores(search, batches, is_little=len(batches) < LEAST_BATCHES)
    with Progress(sum(batch.weight for batch in batches), "Scanning") as progress:
        for part, batch in zip(parts, batches):
            outcome.add(part)
            progress.advance(batch.weight)
    outcome.leaks = without_encrypted(outcome.leaks)
    return outcome
