"""Read and write the user's files, so that a crash leaves either the old bytes or the new ones."""

from __future__ import annotations

import contextlib
import glob
import itertools
import os
import re
import stat
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cursor_guardrail import open_regular
from fg_cli.errors import Problem

BACKUP_SUFFIX = ".fg-backup"
TEMPORARY_PREFIX = ".fg-tmp-"
PRIVATE = 0o600
FLUSHES_AT_ONCE = 32


@dataclass
class Content:
    data: bytes
    mode: int


def read_bytes(path: Path) -> bytes | None:
    """A plain file's bytes, or None if there is no such file."""
    try:
        with open(open_regular(str(path), os.O_RDONLY), "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror}.") from None


def read(path: Path) -> str | None:
    """A file's text, with its BOM, line ends and stray bytes: `encode` gives back the same."""
    if (data := read_bytes(path)) is None:
        return None
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def is_readable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK)


def permissions(path: Path) -> int:
    return path.stat().st_mode & 0o777


def write(path: Path, content: str | bytes, mode: int | None = None, backup: bool = False) -> None:
    """Replace a file in one step.

    A symlink stays, and its target is written. The owner stays, and so does the mode unless one is
    given. A new file is private by default. With `backup`, the old bytes are backed up first.
    """
    data = content if isinstance(content, bytes) else encode(content)
    target = Path(os.path.realpath(path))
    old = read_bytes(path)
    try:
        if old is None:
            swap_in(target, data, mode or PRIVATE)
            return
        before = target.stat()
        old_mode = stat.S_IMODE(before.st_mode)
        if data != old:
            if backup:
                back_up(path, old, old_mode, before)
            swap_in(target, data, mode or old_mode, before)
        elif mode and mode != old_mode:
            target.chmod(mode)
    except OSError as error:
        raise Problem(f"{path} cannot be written: {error.strerror}.") from None


def backups(path: Path) -> list[Path]:
    """A file's backups: NAME.fg-backup, NAME.2.fg-backup and so on."""
    form = re.escape(path.name) + r"(\.\d+)?" + re.escape(BACKUP_SUFFIX)
    found = sorted(path.parent.glob("*" + BACKUP_SUFFIX))
    return [backup for backup in found if re.fullmatch(form, backup.name)]


def free_backup_path(path: Path) -> Path:
    # The suffix comes last: the hook knows a credential file's backup by it, and no host loads it.
    numbered = (f"{path.name}.{number}" for number in itertools.count(2))
    names = itertools.chain([path.name], numbered)
    places = (path.with_name(name + BACKUP_SUFFIX) for name in names)
    return next(place for place in places if not os.path.lexists(place))


def holds(path: Path, data: bytes | None) -> bool:
    """Is this a file of its own, not a link, with exactly these bytes?"""
    try:
        return data is not None and not path.is_symlink() and read_bytes(path) == data
    except Problem:
        return False


def back_up(path: Path, data: bytes, mode: int, owner: os.stat_result | None = None) -> Path:
    """Keep a file's bytes beside it, and say where. No backup is replaced, and none is repeated."""
    for backup in backups(path):
        if holds(backup, data):
            return backup
    backup = free_backup_path(path)
    swap_in(backup, data, mode, owner)
    return backup


def move_aside(path: Path) -> Path:
    """Give something a backup's name, whatever it is."""
    for backup in backups(path):
        if is_readable(path) and holds(backup, path.read_bytes()):
            path.unlink()
            return backup
    return path.rename(free_backup_path(path))


def draft(target: Path, data: bytes) -> str:
    """Write a private file beside the target, and return its path."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # No host loads a name that ends in ~, and the guard still knows a copy of config.env by it.
    fd, temporary = tempfile.mkstemp(f".{target.name}~", TEMPORARY_PREFIX, target.parent)
    try:
        with open(fd, "wb") as file:
            file.write(data)
    except BaseException:
        os.unlink(temporary)
        raise
    return temporary


def flush(path: str) -> None:
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


def swap_in(target: Path, data: bytes, mode: int, before: os.stat_result | None = None) -> None:
    temporary = draft(target, data)
    try:
        flush(temporary)
        if before and sys.platform != "win32":
            with contextlib.suppress(PermissionError):  # Only root may give a file away.
                os.chown(temporary, before.st_uid, before.st_gid)
        os.chmod(temporary, mode)
        os.replace(temporary, target)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def swap_all_in(contents: Mapping[Path, Content]) -> None:
    """As `swap_in` for each in turn, but the disk serves flushes that wait together in one go."""
    from concurrent.futures import ThreadPoolExecutor

    drafts: dict[Path, str] = {}
    try:
        for target, content in contents.items():
            drafts[target] = draft(target, content.data)
        with ThreadPoolExecutor(FLUSHES_AT_ONCE) as pool:
            list(pool.map(flush, drafts.values()))
        for target, content in contents.items():
            os.chmod(drafts[target], content.mode)
            os.replace(drafts[target], target)
    except BaseException:
        for temporary in drafts.values():
            Path(temporary).unlink(missing_ok=True)
        raise


def sweep(path: Path) -> None:
    """Remove what a killed write of this file, or of a backup of it, left behind."""
    target = Path(os.path.realpath(path))
    sweep_folder(target.parent, glob.escape(target.name))
    sweep_folder(path.parent, f"{glob.escape(path.name)}*{BACKUP_SUFFIX}")


def sweep_folder(folder: Path, names: str = "*") -> None:
    random_part = "[a-z0-9_]" * 8  # as mkstemp makes it
    for leftover in folder.glob(f"{TEMPORARY_PREFIX}{random_part}.{names}~"):
        leftover.unlink(missing_ok=True)


def remove_empty(*folders: Path) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()
