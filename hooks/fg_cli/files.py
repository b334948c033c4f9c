"""Read and write the user's files, so that a crash at any point leaves either the old bytes or the new ones."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
import tempfile
from pathlib import Path

from cursor_guardrail import open_regular
from fg_cli.errors import Problem

BACKUP_SUFFIX = ".fg-backup"
TEMPORARY_PREFIX = ".fg-tmp-"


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
    """A file's text, such that `write` gives back the same bytes: its BOM, line ends and stray bytes are all kept."""
    data = read_bytes(path)
    return None if data is None else data.decode("utf-8", "surrogateescape")


def write(path: Path, content: str | bytes, mode: int | None = None, backup: bool = False) -> bool:
    """Replace a file in one step, and say whether its bytes changed.

    A symlink stays, and its target is written. The owner stays, and so does the mode unless one is given. A new file is
    private by default. With `backup`, the old bytes go to backup_path(path) first.
    """
    data = content if isinstance(content, bytes) else content.encode("utf-8", "surrogateescape")
    target, old = Path(os.path.realpath(path)), read_bytes(path)
    try:
        before = None if old is None else target.stat()
        old_mode = stat.S_IMODE(before.st_mode) if before else 0o600
        if data == old:
            if mode not in (None, old_mode):
                target.chmod(mode or old_mode)
            return False
        if backup and old is not None:
            swap_in(backup_path(path), old, old_mode, before)
        swap_in(target, data, mode or old_mode, before)
    except OSError as error:
        raise Problem(f"{path} cannot be written: {error.strerror}.") from None
    return True


def backup_path(path: Path) -> Path:
    return path.with_name(path.name + BACKUP_SUFFIX)


def swap_in(target: Path, data: bytes, mode: int, before: os.stat_result | None = None) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # No host loads a name that ends in ~, and the guard still knows a copy of config.env by it.
    fd, temporary = tempfile.mkstemp(f".{target.name}~", TEMPORARY_PREFIX, target.parent)
    try:
        with open(fd, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(fd)
        if before and sys.platform != "win32":
            with contextlib.suppress(PermissionError):  # Only root may give a file away.
                os.chown(temporary, before.st_uid, before.st_gid)
        os.chmod(temporary, mode)
        os.replace(temporary, target)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def sweep(path: Path) -> None:
    """Remove what a killed write of this file left behind."""
    for folder, name in map(os.path.split, (str(backup_path(path)), os.path.realpath(path))):
        for leftover in Path(folder).glob(f"{TEMPORARY_PREFIX}*.{name}~"):
            leftover.unlink(missing_ok=True)


def remove_empty(*folders: Path) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()
