"""Plan how a repository's refs, stashes and index go back to what a snapshot holds, and do it."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence

from cursor_guardrail import Fields
from fg_workspace.snapshot_format import (
    ABSENT,
    FILE,
    FOLDER,
    LINK,
    Deadline,
    Extent,
    GitKeep,
    IndexEntry,
    SavedRepository,
    Unreadable,
)
from fg_workspace.snapshot_git import (
    HEAD,
    STASH,
    SUBMODULE_MODE,
    Change,
    GitFailed,
    Repository,
    as_lines,
    held_by,
    named_blobs,
)
from fg_workspace.snapshot_restore_files import Report, Skipped, Wanted, non_folder_above
from fg_workspace.snapshots import Standing, folders_above, standing_at

LINK_MODE, PROGRAM_MODE = "120000", "100755"
LACKS_OBJECTS = "it builds on objects that the repository no longer has"


class Move(Fields):
    """An empty id stands for a ref that does not exist."""

    ref: str
    old: str
    new: str


def short_name(ref: str) -> str:
    return ref.split("/", 2)[-1]


def ref_title(ref: str) -> str:
    for start, kind in (("refs/heads/", "branch"), ("refs/tags/", "tag")):
        if ref.startswith(start):
            return f"{kind} {short_name(ref)}"
    return ref


def same_entries(some: Iterable[IndexEntry | None], others: Iterable[IndexEntry | None]) -> bool:
    def facts(entries: Iterable[IndexEntry | None]) -> list[object]:
        return [(one.mode, one.blob, one.stage, one.intent_to_add) for one in entries if one]

    return facts(some) == facts(others)


def nul_ended(rows: Iterable[str]) -> bytes:
    return os.fsencode("".join(row + "\0" for row in rows))


# ==== The files of a branch that moves ============================================================


def quoted(name: str) -> str:
    """`hash-object` has no -z, but it reads C's quoting."""
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(name)) + '"'


def is_file(entry: IndexEntry) -> bool:
    return entry.mode not in (LINK_MODE, SUBMODULE_MODE)


def fresh_mode(entry: IndexEntry) -> int:
    umask = os.umask(0o077)
    os.umask(umask)
    return (0o777 if entry.mode == PROGRAM_MODE else 0o666) & ~umask


class Checkout:
    """The changes to a work tree that follow from a change of commit, sparing later edits."""

    def __init__(self, repository: Repository, changes: Sequence[Change]) -> None:
        self.repository = repository
        self.changes = changes
        self.standing = {change.name: self.standing_at(change.name) for change in changes}
        files = [name for name, standing in self.standing.items() if standing.kind == FILE]
        hashes = repository.run("hash-object", "--stdin-paths", given=as_lines(map(quoted, files)))
        self.blobs = dict(zip(files, hashes.decode().split()))

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.repository.folder, name))

    def standing_at(self, name: str) -> Standing:
        if non_folder_above(self.path(name)):
            return Standing(ABSENT)
        return standing_at(self.path(name))

    def holds(self, name: str, entry: IndexEntry | None) -> bool:
        kind = self.standing[name].kind
        if entry is None or entry.mode == SUBMODULE_MODE:
            return kind in (ABSENT, FOLDER)
        if entry.mode == LINK_MODE:
            return kind == LINK and os.fsencode(os.readlink(self.path(name))) == self.text(entry)
        return self.blobs.get(name) == entry.blob

    def text(self, entry: IndexEntry) -> bytes:
        return self.repository.run("cat-file", "blob", entry.blob)

    def contents(self, changes: Iterable[Change]) -> dict[str, bytes]:
        """As a checkout would have them: with their line endings, and not as Git LFS's pointers."""
        blobs = {one.name: one.new.blob for one in changes if one.new and is_file(one.new)}
        # A batch is read by lines, and its sizes are those before filtering, so a mark divides it.
        batch = [name for name in blobs if "\n" not in name and name == name.strip()]
        mark = os.urandom(16).hex()
        given = as_lines(f"{blobs[name]} {name}" for name in batch)
        output = self.repository.run("cat-file", f"--batch={mark}", "--filters", given=given)
        texts = output.split(mark.encode() + b"\n")[1:]
        if len(texts) != len(batch):
            raise Skipped(LACKS_OBJECTS)
        found = {name: text.removesuffix(b"\n") for name, text in zip(batch, texts)}
        for name in blobs.keys() - found.keys():
            found[name] = self.repository.run(
                "cat-file", "--filters", f"--path={name}", blobs[name]
            )
        return found

    def wanted_for(self, change: Change, contents: Mapping[str, bytes]) -> Wanted:
        path = self.path(change.name)
        if change.new is None:
            return Wanted(path, ABSENT, yields=True)
        if change.new.mode == SUBMODULE_MODE:
            return Wanted(path, FOLDER, yields=True)
        if change.new.mode == LINK_MODE:
            return Wanted(path, LINK, content=self.text(change.new), yields=True)
        mode = fresh_mode(change.new)
        if change.old and change.old.mode == change.new.mode:
            mode = self.standing[change.name].mode
        return Wanted(path, FILE, mode, content=contents[change.name], yields=True)

    def wanted(self, report: Report) -> list[Wanted]:
        due = []
        for change in self.changes:
            if self.holds(change.name, change.old):
                due.append(change)
            elif not self.holds(change.name, change.new):
                report.notes.append(f"Left {self.path(change.name)} as it is: it has later edits.")
            elif change.new is None:  # It is gone already, but its folder may have to follow.
                due.append(change)
        contents = self.contents(due)
        return [self.wanted_for(change, contents) for change in due]


# ==== One repository ==============================================================================


class GitPlan:
    """Making one changes nothing but that it adds the saved objects to the repository."""

    def __init__(self, saved: SavedRepository, deadline: Deadline, report: Report) -> None:
        self.saved = saved
        self.report = report
        self.moves: list[Move] = []
        self.stashes: dict[str, str] = {}
        self.dropped_stashes: list[str] = []
        self.index: dict[str, Sequence[IndexEntry]] = {}
        self.checkout: list[Change] = []  # of the files, where the checked-out branch moves

        is_in_place = os.path.realpath(saved.top) == saved.top
        self.has_work_tree = is_in_place and os.path.exists(os.path.join(saved.top, ".git"))
        if self.has_work_tree:
            self.repository = Repository(saved.top, deadline)
        elif os.path.isdir(saved.common) and os.path.realpath(saved.common) == saved.common:
            self.repository = Repository(saved.common, deadline)
        else:
            raise Skipped("the repository is gone")
        self.refs = self.repository.refs()
        self.branch = self.repository.branch() if self.has_work_tree else ""
        if self.branch == HEAD:
            self.refs[HEAD] = self.repository.object_of(HEAD)

    # ---- Objects

    def unpack(self, packs: Iterable[Extent]) -> None:
        for pack in packs:
            try:
                self.repository.run("unpack-objects", "-q", given=pack.read())
            except Unreadable as why:
                self.report.fail(f"the objects saved from {self.saved.top}", why)

    def is_whole(self, *objects: str) -> bool:
        try:
            self.repository.objects(objects, held=self.refs.values())
        except GitFailed:
            return False
        return True

    def bring_objects(self, other_packs: Callable[[str], Iterable[Extent]]) -> None:
        """What a branch held then may have gone since, and be in the snapshot of that branch."""
        saved = self.saved
        blobs = [blob for _, blob in named_blobs(saved.index)]
        needed = [*saved.stashes, *filter(None, saved.refs.values()), *blobs]
        self.unpack(saved.packs)
        if not self.is_whole(*needed):
            self.unpack(other_packs(saved.common))

    # ---- Refs

    def has_commits_beyond(self, commit: str, held: Iterable[str]) -> bool:
        given = as_lines([commit, *("^" + one for one in held)])
        return bool(self.repository.run("rev-list", "-1", "--stdin", given=given))

    def checked_out_in(self, ref: str) -> str:
        listing = self.repository.line("for-each-ref", "--format=%(worktreepath)", ref)
        return listing.strip("\n")

    def is_busy(self, ref: str) -> bool:
        if ref == self.branch:
            return bool(self.repository.object_of("MERGE_HEAD"))
        return ref != HEAD and os.path.isdir(self.checked_out_in(ref))

    def may_move_back(self, ref: str, now: str, saved: str) -> bool:
        if self.is_busy(ref):
            return False
        if now == self.saved.moves_to.get(ref) or not self.has_commits_beyond(now, [saved]):
            return True
        if self.has_commits_beyond(now, [saved, *held_by(self.refs, but_for=[ref])]):
            return False
        # New commits that were pushed are held by a remote, and only the reflog still shows them.
        return self.repository.object_of(ref + "@{1}") in ("", saved)

    def is_free(self, ref: str) -> bool:
        """Refs are stored like files, so a/b cannot stand beside a."""
        taken = (name == ref or name.startswith(ref + "/") for name in self.refs)
        return ref != HEAD and not any(taken) and self.refs.keys().isdisjoint(folders_above(ref))

    def side_name(self, ref: str, trace: str) -> str:
        space = "refs/tags/" if ref.startswith("refs/tags/") else "refs/heads/"
        name = f"{short_name(ref)}-fg-{trace}"
        if not self.refs.keys().isdisjoint(folders_above(space + name)):
            name = name.replace("/", "-")
        return space + name

    def plan_deletion(self, ref: str, now: str) -> None:
        if now == self.saved.moves_to.get(ref) and not os.path.isdir(self.checked_out_in(ref)):
            self.moves.append(Move(ref, now, ""))
        else:
            self.report.notes.append(f"Left {ref_title(ref)} as it is: it is in use.")

    def plan_ref(self, ref: str, saved: str, trace: str) -> None:
        now = self.refs.get(ref, "")
        if now == saved:
            return
        if ref != HEAD and not ref.startswith("refs/"):  # Git would write any file in its folder.
            self.report.fail(ref, "that is no ref's full name")
        elif not saved:
            self.plan_deletion(ref, now)
        elif not self.is_whole(saved):
            self.report.fail(ref_title(ref), LACKS_OBJECTS)
        elif self.is_free(ref) or (now and self.may_move_back(ref, now, saved)):
            self.moves.append(Move(ref, now, saved))
        else:
            side = self.side_name(ref, trace)
            if side not in self.refs:
                self.moves.append(Move(side, "", saved))
            self.report.notes.append(
                f"Left {ref_title(ref)} as it is: it has moved on, or is in use. "
                f"What it held is on {ref_title(side)}."
            )

    # ---- Stashes

    def plan_stashes(self) -> None:
        listed = dict(self.repository.stashes())
        self.dropped_stashes = [commit for commit in self.saved.new_stashes if commit in listed]
        for commit, message in self.saved.stashes.items():
            if commit in listed:
                continue
            if self.is_whole(commit):
                self.stashes[commit] = message
            else:
                self.report.fail(f"stash {message}", LACKS_OBJECTS)

    # ---- The index

    def changes_of_commit(self, is_complete: bool) -> list[Change]:
        """`is_complete` says that the snapshot lists all that followed from its own branch."""
        if is_complete and self.branch == self.saved.branch:
            return []
        for move in self.moves:
            if move.ref == self.branch and move.old:
                changes = self.repository.changes(move.old, move.new)
                return [change for change in changes if is_plain_name(change.name)]
        return []

    def restorable_index(self) -> dict[str, Sequence[IndexEntry]]:
        named = named_blobs(self.saved.index)
        stored = self.repository.stored(blob for _, blob in named)
        lacking = {name for name, blob in named if blob not in stored}
        for name in sorted(lacking):
            self.report.fail(f"the staged {name}", LACKS_OBJECTS)
        return {name: entries for name, entries in self.saved.index.items() if name not in lacking}

    def plan_index(self, changes: Sequence[Change]) -> None:
        now = self.repository.index()
        wanted: dict[str, Sequence[IndexEntry]] = {}
        for change in changes:
            entries = now.get(change.name, [])
            is_sparse = any(entry.skip_worktree for entry in entries)
            if same_entries(entries, [change.old]):
                wanted[change.name] = (
                    [change.new.but(skip_worktree=is_sparse)] if change.new else []
                )
            if not is_sparse:
                self.checkout.append(change)
        wanted.update(self.restorable_index())
        for name in clashing_names(now, wanted):
            wanted[name] = []
        self.index = {
            name: entries
            for name, entries in wanted.items()
            if not same_entries(now.get(name, []), entries)
        }
        replaced = {name: now.get(name, []) for name in self.index}
        for name, blob in self.repository.uncommitted(replaced):
            if name in self.index and self.repository.is_credential(name, blob):
                del self.index[name]
                self.report.fail(f"the staged {name}", "a credential file is staged there now")

    def explain_lost_index(self) -> None:
        self.report.fail(
            f"what was staged in {self.saved.top}",
            "that is no work tree now. Move the folder aside, bring it back with "
            "`git worktree add` or `git submodule update --init`, and run this undo again",
        )

    # ---- All of it

    def plan(self, trace: str, is_complete: bool) -> None:
        for ref, saved in self.saved.refs.items():
            self.plan_ref(ref, saved, trace)
        self.plan_stashes()
        changes = self.changes_of_commit(is_complete)
        if self.has_work_tree and (changes or self.saved.index):
            self.plan_index(changes)
        elif self.saved.index:
            self.explain_lost_index()

    def index_lock(self) -> str:
        """The file by which git has locked an index that must change, if there is one."""
        if not self.index:
            return ""
        named = self.repository.line("rev-parse", "--git-path", "index.lock")
        path = os.path.join(self.repository.folder, named)
        return path if os.path.lexists(path) else ""

    def has_work(self) -> bool:
        return bool(self.index or self.moves or self.stashes or self.dropped_stashes)

    def replaced(self) -> GitKeep:
        return GitKeep(
            top=self.repository.folder,
            staged=list(self.index),
            stashes=self.dropped_stashes,
            new_stashes=list(self.stashes),
            refs={move.ref: move.old for move in self.moves},
            moves_to={move.ref: move.new for move in self.moves},
        )

    def write_index(self) -> None:
        # Mode 0 removes every stage of a name. Git wants an id of the right length even then.
        no_blob = "0" * len(self.repository.line("hash-object", "--stdin"))
        rows = [f"0 {no_blob}\t{name}" for name in self.index]
        entries = [(name, entry) for name, some in self.index.items() for entry in some]
        for name, entry in entries:
            if not entry.intent_to_add:
                rows.append(f"{entry.mode} {entry.blob} {entry.stage}\t{name}")
        self.repository.run("update-index", "-z", "--index-info", given=nul_ended(rows))
        if sparse := [name for name, entry in entries if entry.skip_worktree]:
            options = ("--skip-worktree", "-z", "--stdin")
            self.repository.run("update-index", *options, given=nul_ended(sparse))
        for name, entry in entries:
            if entry.intent_to_add:
                self.intend_to_add(name, entry)
        # Until a refresh, plumbing takes each of these files for changed.
        self.repository.run("update-index", "-q", "--unmerged", "--refresh", passing=(0, 1))

    def intend_to_add(self, name: str, entry: IndexEntry) -> None:
        """Only `git add` makes such an entry, and only of a file, so it is shown a stand-in."""
        if not is_plain_name(name):
            return
        with tempfile.TemporaryDirectory() as work_tree:
            path = os.path.join(work_tree, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if entry.mode == LINK_MODE:
                os.symlink("nothing", path)
            else:
                os.close(os.open(path, os.O_CREAT, fresh_mode(entry)))
            command = ("add", "--intent-to-add", "--force", "--", name)
            self.repository.run(f"--work-tree={work_tree}", *command)

    def drop_stash(self, commit: str) -> None:
        commits = [listed for listed, _ in self.repository.stashes()]
        if commit in commits:
            self.repository.run("stash", "drop", "-q", f"stash@{{{commits.index(commit)}}}")

    def move(self, move: Move) -> str:
        """Git refuses if the ref no longer stands where it was seen."""
        update = ("update-ref", "--no-deref", "-m", "fg-hooks undo")
        if not move.new:
            self.repository.run(*update, "-d", "--", move.ref, move.old)
            return f"removed {ref_title(move.ref)}"
        self.repository.run(*update, "--", move.ref, move.new, move.old)
        return f"{ref_title(move.ref)} at {move.new[:10]}"

    def carry_out(self) -> list[str]:
        """Returns what was done. Refs move last, so a run after a kill makes the same plan."""
        done = []
        try:
            if self.index:
                self.write_index()
                done += [f"staged state of {name}" for name in sorted(self.index)]
            for commit, message in self.stashes.items():
                reason = ("-m", message) if message else ()
                self.repository.run("update-ref", "--create-reflog", *reason, STASH, commit)
                done.append(f"stash {message}")
            for commit in self.dropped_stashes:
                self.drop_stash(commit)
                done.append(f"removed stash {commit[:10]}")
            for move in self.moves:
                done.append(self.move(move))
        except (GitFailed, OSError) as why:
            self.report.fail(f"the rest of git's state in {self.saved.top}", why)
        return done


def is_plain_name(name: str) -> bool:
    """A tree can hold names that git itself would never check out."""
    return {"", ".", "..", ".git"}.isdisjoint(name.lower().replace(os.sep, "/").split("/"))


def clashing_names(now: Iterable[str], wanted: Mapping[str, Sequence[IndexEntry]]) -> list[str]:
    """Git silently drops the entry a/b to make room for a, and the reverse."""
    files = {name for name, entries in wanted.items() if entries}
    folders = {folder for name in files for folder in folders_above(name)}
    others = (name for name in now if name not in wanted)
    return [name for name in others if name in folders or not files.isdisjoint(folders_above(name))]
