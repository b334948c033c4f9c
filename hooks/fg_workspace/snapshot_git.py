"""Read a repository's index, stashes and refs for a snapshot, and pack the objects they need."""

from __future__ import annotations

import os

from cursor_guardrail import ALWAYS, Fields, credential_name, find_secrets, unique
from fg_workspace.git import git, names_in
from fg_workspace.snapshot_format import (
    CHUNK,
    TOO_LARGE,
    CannotSave,
    Deadline,
    GitKeep,
    IndexEntry,
    SavedRepository,
    Writer,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence
    from typing import IO

    Index = Mapping[str, Sequence[IndexEntry]]

HEAD, STASH = "HEAD", "refs/stash"
HOLDING_REFS = ("refs/heads/", "refs/tags/", "refs/remotes/")
SUBMODULE_MODE, NO_MODE = "160000", "000000"
# Before 2.31, git takes no settings from variables.
OPTIONS = ("-c", f"core.hooksPath={os.devnull}", "--no-replace-objects", "--literal-pathspecs")
MOST_PATHSPEC_TEXT = 8000  # Windows takes a command line of 32,767 characters.
MOST_COMPRESSED = 16 << 20  # zlib gets through about 30 MiB in a second.
# In SHA-1, and in SHA-256
EMPTY_TREE_BY_EMPTY_BLOB = {
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813": (
        "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
    ),
}


class GitFailed(CannotSave):
    """Git is missing, or a command of it failed."""


class Change(Fields):
    """One name in the difference between two trees. None is a side that lacks it."""

    name: str
    old: IndexEntry | None
    new: IndexEntry | None


class Stored(Fields):
    """An object in a repository."""

    kind: str
    size_on_disk: int


def as_lines(lines: Iterable[str]) -> bytes:
    return os.fsencode("".join(line + "\n" for line in lines))


def tree_entry(mode: str, blob: str) -> IndexEntry | None:
    return None if mode == NO_MODE else IndexEntry(mode, blob)


# ==== Questions ===================================================================================


class Repository:
    """A work tree's top folder, or a git folder whose work tree is gone."""

    def __init__(self, folder: str, deadline: Deadline) -> None:
        self.folder = folder
        self.deadline = deadline
        self.options = [*OPTIONS]
        if not os.path.exists(os.path.join(folder, ".git")):
            # A submodule's config names its work tree, and git stops if that is gone.
            self.options += ["--git-dir=.", "--work-tree=."]

    def run(
        self,
        *arguments: str,
        given: bytes = b"",
        into: IO[bytes] | None = None,
        passing: Sequence[int] = (0,),
    ) -> bytes:
        output = git(
            self.folder,
            *self.options,
            *arguments,
            given=given,
            into=into,
            seconds=self.deadline.left(),
            passing=passing,
        )
        if output is None:
            self.deadline.left()
            raise GitFailed(f"`git {arguments[0]}` failed in {self.folder}")
        return output

    def line(self, *arguments: str, passing: Sequence[int] = (0,)) -> str:
        return os.fsdecode(self.run(*arguments, passing=passing)).removesuffix("\n")

    def common_folder(self) -> str:
        named = self.line("rev-parse", "--git-common-dir")
        return os.path.realpath(os.path.join(self.folder, named))

    def branch(self) -> str:
        return self.line("symbolic-ref", "-q", HEAD, passing=(0, 1)) or HEAD

    def object_of(self, revision: str) -> str:
        """Its id, or nothing. Git exits 128 for an entry past the end of a reflog."""
        return self.line("rev-parse", "-q", "--verify", revision, passing=(0, 1, 128))

    def refs(self) -> dict[str, str]:
        """All but the symbolic ones, which hold nothing once their target is gone."""
        listing = self.line("for-each-ref", "--format=%(refname) %(objectname) %(symref)")
        rows = [row.split(" ") for row in listing.split("\n") if row]
        return {name: target for name, target, symbolic in rows if not symbolic}

    def stashes(self) -> list[tuple[str, str]]:
        """Each entry's commit and message, newest first."""
        if not self.object_of(STASH):
            return []
        rows = names_in(self.run("log", "-g", "-z", "--format=%H %gs", STASH, "--"))
        return [(commit, message) for commit, _, message in (row.partition(" ") for row in rows)]

    def index(self, names: Collection[str] | None = None) -> dict[str, list[IndexEntry]]:
        """The entries under these names, or else all."""
        pathspecs = list(names or ())
        if len(" ".join(pathspecs)) > MOST_PATHSPEC_TEXT:
            pathspecs = []
        found: dict[str, list[IndexEntry]] = {name: [] for name in names or ()}
        for row in names_in(self.run("ls-files", "-z", "--stage", "-t", "--", *pathspecs)):
            facts, _, name = row.partition("\t")
            if names is None or name in found:
                tag, mode, blob, stage = facts.split(" ")
                entry = IndexEntry(mode, blob, int(stage), skip_worktree=tag == "S")
                found.setdefault(name, []).append(entry)
        for name in self.intents_to_add(found):
            found[name] = [entry.but(intent_to_add=True) for entry in found[name]]
        return found

    def intents_to_add(self, index: Index) -> set[str]:
        """`ls-files` shows these as empty files, and only a diff tells the two apart."""
        empty = {
            name: entry.blob
            for name, entries in index.items()
            for entry in entries
            if entry.blob in EMPTY_TREE_BY_EMPTY_BLOB and entry.stage == 0
        }
        if not empty:
            return set()
        tree = EMPTY_TREE_BY_EMPTY_BLOB[next(iter(empty.values()))]
        options = ("--cached", "--ita-invisible-in-index", "--name-only", "-z")
        return set(empty).difference(names_in(self.run("diff-index", *options, tree, "--")))

    def objects(self, tips: Iterable[str], held: Iterable[str]) -> list[str]:
        """What the tips need beyond what is held."""
        given = as_lines([*tips, *("^" + one for one in held)])
        output = self.run("rev-list", "--objects", "--no-object-names", "--stdin", given=given)
        return output.decode().split()

    def stored(self, objects: Iterable[str]) -> dict[str, Stored]:
        """Those of these objects that it has."""
        columns = "--batch-check=%(objectname) %(objecttype) %(objectsize:disk)"
        found = {}
        for row in self.run("cat-file", columns, given=as_lines(objects)).decode().splitlines():
            if not row.endswith(" missing"):
                name, kind, size = row.split(" ")
                found[name] = Stored(kind, int(size))
        return found

    def changes(self, *arguments: str, given: bytes = b"") -> list[Change]:
        options = (
            "-r",
            "-z",
            "--raw",
            "--no-renames",
            "--no-commit-id",
            "--ignore-submodules=none",
        )
        fields = names_in(self.run("diff-tree", *options, *arguments, "--", given=given))
        found = []
        for facts, name in zip(fields[::2], fields[1::2]):
            old_mode, new_mode, old, new, _status = facts.removeprefix(":").split(" ")
            found.append(Change(name, tree_entry(old_mode, old), tree_entry(new_mode, new)))
        return found

    def uncommitted(self, index: Index) -> list[tuple[str, str]]:
        """The name and blob of each of these entries whose blob the last commit lacks."""
        named = named_blobs(index)
        if not named:
            return []
        committed = filter(None, [self.object_of("HEAD^{tree}")])
        new = set(self.objects([blob for _, blob in named], committed))
        return [(name, blob) for name, blob in named if blob in new]

    def is_credential(self, name: str, blob: str) -> bool:
        kind = credential_name(f"{self.folder.replace(os.sep, '/')}/{name}")
        if not kind:
            return False
        if kind == ALWAYS:
            return True
        text = self.run("cat-file", "blob", blob).decode("utf-8-sig", "replace")
        return "\0" in text or bool(find_secrets(text))


def named_blobs(index: Index) -> list[tuple[str, str]]:
    return [
        (name, entry.blob)
        for name, entries in index.items()
        for entry in entries
        if entry.mode != SUBMODULE_MODE and not entry.intent_to_add
    ]


def held_by(refs: Mapping[str, str], but_for: Collection[str]) -> list[str]:
    """The tips of the branches, tags and remotes."""
    holding = (name for name in refs if name.startswith(HOLDING_REFS) and name not in but_for)
    return unique(refs[name] for name in holding)


# ==== Saving ======================================================================================


def stash_messages(repository: Repository, commits: Sequence[str]) -> dict[str, str]:
    """Oldest first."""
    if not commits:
        return {}
    listed = reversed(repository.stashes())
    messages = {commit: message for commit, message in listed if commit in commits}
    for commit in commits:
        messages.setdefault(commit, "restored by fg")
    return messages


def with_tag_objects(repository: Repository, refs: Mapping[str, str]) -> dict[str, str]:
    """An annotated tag has its message in an object of its own, above the commit."""
    tags = [name for name in refs if name.startswith("refs/tags/") and refs[name]]
    if not tags:
        return dict(refs)
    current = repository.refs()
    return {**refs, **{name: current[name] for name in tags if name in current}}


def describe(keep: GitKeep, deadline: Deadline) -> SavedRepository:
    repository = Repository(os.path.realpath(keep.top), deadline)
    return SavedRepository(
        top=repository.folder,
        common=repository.common_folder(),
        branch=repository.branch(),
        index=repository.index(sorted(keep.staged)) if keep.staged else {},
        stashes=stash_messages(repository, keep.stashes),
        new_stashes=list(keep.new_stashes),
        refs=with_tag_objects(repository, keep.refs),
        moves_to=dict(keep.moves_to),
    )


def unheld_history(
    repository: Repository, saved: SavedRepository, together: Sequence[SavedRepository]
) -> list[str]:
    """Refs that go together cannot hold commits for each other, from whichever work tree."""
    # A move may fail, so its target stands in only for the ref that would move there.
    tips_by_target = {"": list(saved.stashes)} if saved.stashes else {}
    for ref, tip in saved.refs.items():
        if tip:
            tips_by_target.setdefault(saved.moves_to.get(ref, ""), []).append(tip)
    if not tips_by_target:
        return []
    sharing = [other for other in together if other.common == saved.common]
    lost = {name for other in sharing for name in other.refs}
    held = held_by(repository.refs(), but_for=lost)
    objects = []
    for target, tips in tips_by_target.items():
        objects += repository.objects(tips, filter(None, [*held, target]))
    return objects


def committed_blobs(repository: Repository, stored: Mapping[str, Stored]) -> list[tuple[str, str]]:
    """Each name that these commits give to these blobs. `rev-list` shows only a blob's first."""
    commits = [name for name, one in stored.items() if one.kind == "commit"]
    if not commits:
        return []
    changes = repository.changes("--stdin", "--root", "-m", given=as_lines(commits))
    named = unique((change.name, change.new.blob) for change in changes if change.new)
    return [(name, blob) for name, blob in named if blob in stored]


def pack(
    writer: Writer, saved: SavedRepository, together: Sequence[SavedRepository]
) -> SavedRepository:
    repository = Repository(saved.top, writer.deadline)
    staged = repository.uncommitted(saved.index)
    objects = unique([*unheld_history(repository, saved, together), *(blob for _, blob in staged)])
    if not objects:
        return saved
    stored = repository.stored(objects)
    size = sum(one.size_on_disk for one in stored.values())
    if size > writer.room:
        raise CannotSave(TOO_LARGE)
    for name, blob in [*staged, *committed_blobs(repository, stored)]:
        if repository.is_credential(name, blob):
            raise CannotSave(f"git holds the credential file {name}, and those are never copied")

    effort = ["--compression=1"] if size < MOST_COMPRESSED else ["--compression=0", "--window=0"]
    writer.file.flush()
    try:
        given = as_lines(objects)
        repository.run("pack-objects", "--stdout", "-q", *effort, given=given, into=writer.file)
    except GitFailed:
        # Git's exit code is the same for every fault. If the disk is full, this raises that.
        writer.file.seek(0, os.SEEK_END)
        writer.file.write(bytes(CHUNK))
        raise
    return saved.but(packs=[writer.adopt()])
