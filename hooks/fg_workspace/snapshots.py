"""Save what an action is about to destroy, so that `fg-hooks undo` can give it back."""

from __future__ import annotations

import errno
import os
import stat

from cursor_guardrail import Fields, TooLarge, digest, is_credential, open_regular
from fg_workspace import snapshot_store
from fg_workspace.snapshot_format import (
    ABSENT,
    CHUNK,
    FILE,
    FOLDER,
    LINK,
    MAX_SIZE,
    TOO_LARGE,
    CannotSave,
    Deadline,
    GitKeep,
    Keep,
    SavedFile,
    SavedRepository,
    Snapshot,
    Writer,
    as_json,
)
from fg_workspace.snapshot_store import discard, sweep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence

__all__ = ["CannotSave", "GitKeep", "Keep", "discard", "save", "sweep", "too_large"]

SECONDS = 2
SPECIAL = "special"  # a FIFO, a socket or a device
KINDS = {stat.S_IFREG: FILE, stat.S_IFLNK: LINK, stat.S_IFDIR: FOLDER}
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# ==== What stands at a path =======================================================================


class Standing(Fields):
    kind: str
    mode: int = 0
    size: int = 0
    mtime_ns: int = 0
    ctime_ns: int = 0


def standing_at(path: str) -> Standing:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return Standing(ABSENT)
    kind = KINDS.get(stat.S_IFMT(status.st_mode), SPECIAL)
    mode = stat.S_IMODE(status.st_mode)
    return Standing(kind, mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def folders_above(path: str) -> Iterator[str]:
    """Nearest first."""
    while (parent := os.path.dirname(path)) != path:
        yield parent
        path = parent


def with_slashes(path: str) -> str:
    """As the hook spells paths. Unlike `resolve`, this keeps the backslash in a POSIX name."""
    return path.replace(os.sep, "/")


def holds_credentials(path: str) -> bool:
    try:
        return is_credential(with_slashes(path))
    except TooLarge:  # It has such a name, and its text cannot clear it.
        return True


def cannot_read(path: str, error: OSError) -> CannotSave:
    return CannotSave(f"{path} cannot be read ({error.strerror})")


def survey(paths: Iterable[str], deadline: Deadline) -> dict[str, Standing]:
    """What stands at each path, with the links among its folders resolved."""
    real_folders: dict[str, str] = {}
    found = {}
    for given in paths:
        deadline.left()
        folder, name = os.path.split(given.rstrip("/") or given)
        if folder not in real_folders:
            real_folders[folder] = os.path.realpath(folder)
        path = os.path.normpath(os.path.join(real_folders[folder], name))
        try:
            standing = standing_at(path)
        except OSError as error:
            raise cannot_read(given, error) from None
        if standing.kind == FILE and holds_credentials(given):
            raise CannotSave(f"{given} is a credential file, and those are never copied")
        if standing.kind != SPECIAL:
            found[path] = standing
    return dict(sorted(found.items()))


def folder_modes(found: Mapping[str, Standing]) -> dict[str, int]:
    folders = {path for path, standing in found.items() if standing.kind == FOLDER}
    for parent in set(map(os.path.dirname, found)):
        folders.update([parent, *folders_above(parent)])
    standings = {folder: standing_at(folder) for folder in sorted(folders)}
    return {folder: one.mode for folder, one in standings.items() if one.kind == FOLDER}


# ==== Saving ======================================================================================


def chunks_of(path: str, kind: str) -> Iterator[bytes]:
    try:
        if kind == LINK:
            yield os.fsencode(os.readlink(path))
            return
        flags = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0)
        with open(open_regular(path, flags), "rb", buffering=0) as file:
            while chunk := file.read(CHUNK):
                yield chunk
    except OSError as error:
        raise cannot_read(path, error) from None


def copy_in(writer: Writer, path: str, standing: Standing) -> SavedFile:
    if standing.kind == ABSENT:
        return SavedFile(path, ABSENT)
    data = None
    if standing.kind != FOLDER:
        data = writer.add(chunks_of(path, standing.kind))
    return SavedFile(path, standing.kind, standing.mode, standing.mtime_ns, data)


def describe_repositories(keeps: Sequence[GitKeep], deadline: Deadline) -> list[SavedRepository]:
    if not keeps:
        return []
    from fg_workspace.snapshot_git import describe

    return [describe(keep, deadline) for keep in keeps]


def pack_repositories(writer: Writer, described: list[SavedRepository]) -> list[SavedRepository]:
    if not described:
        return []
    from fg_workspace.snapshot_git import pack

    return [pack(writer, saved, described) for saved in described]


def write(
    trace: str, workspace: str, keep: Keep, summary: str, deadline: Deadline, undoes: str
) -> None:
    found = survey(keep.files, deadline)
    if sum(standing.size for standing in found.values() if standing.kind == FILE) > MAX_SIZE:
        raise CannotSave(TOO_LARGE)
    described = describe_repositories(keep.repositories, deadline)
    cover = digest(as_json([found, described]))
    if snapshot_store.has(trace, cover):
        return
    with snapshot_store.Draft(trace, cover) as draft:
        with open(draft.create(), "r+b") as file:
            writer = Writer(draft.path, file, deadline)
            snapshot = Snapshot(
                workspace=os.path.realpath(workspace),
                summary=summary,
                undoes=undoes,
                repositories=pack_repositories(writer, described),
                files=[copy_in(writer, path, standing) for path, standing in found.items()],
                folders=folder_modes(found),
            )
            writer.finish(snapshot)
            if undoes:  # No host waits for undo, so it can afford to outlast a power cut.
                os.fsync(file.fileno())
        draft.publish(writer.size, deadline, spared=undoes.partition(".")[0])


def save(
    trace: str,
    workspace: str,
    keep: Keep,
    summary: str,
    *,
    seconds: float = SECONDS,
    undoes: str = "",
) -> None:
    """Keep all of it under this trace, or keep nothing and raise CannotSave."""
    if not trace.replace("-", "").isalnum():
        raise ValueError(f"{trace!r} is not a trace")
    try:
        write(trace, workspace, keep, summary, Deadline(seconds), undoes)
    except OSError as error:
        if error.errno in DISK_FULL:
            raise CannotSave("the disk is full") from None
        place = snapshot_store.folder()
        raise CannotSave(f"{place} cannot be written ({error.strerror})") from None


def too_large(keep: Keep) -> str:
    """Why this cannot fit a snapshot by the files' sizes alone, or nothing."""
    size = 0
    for path in set(keep.files):
        try:
            standing = standing_at(path)
        except OSError:  # `save` names it.
            continue
        if standing.kind == FILE:
            size += standing.size
        if size > MAX_SIZE:
            return TOO_LARGE
    return ""
