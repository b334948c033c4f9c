"""Let one command at a time change installs, and only as the right user."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator

from cursor_guardrail import HOME, STATE, lock, open_state
from fg_cli.errors import Problem

LOCK_SECONDS = 120


def refuse_sudo() -> None:
    """On macOS, and with -E, sudo keeps the user's HOME."""
    if sys.platform == "win32":
        return
    if "SUDO_UID" in os.environ and os.geteuid() == 0 and os.stat(HOME).st_uid != 0:
        raise Problem(
            f"Under sudo, fg's files in {HOME} would be root's, and out of the hook's reach. "
            "Leave sudo out."
        )


def open_lock(scope: str, root: str) -> int:
    if sys.platform == "win32":
        return open_state(STATE + "/install.lock", 0)
    if scope == "system":
        os.umask(0o022)  # Every user's hook must be able to read what root writes.
        if not root and os.geteuid() != 0:
            raise Problem("--system needs root. Use sudo, or stage the files with --root DIR.")
        folder = root or "/"
    else:
        refuse_sudo()
        folder = HOME
    os.makedirs(folder, exist_ok=True)
    return os.open(folder, os.O_RDONLY)  # Locking the folder itself leaves no file behind.


def take_lock(fd: int) -> None:
    try:
        lock(fd, LOCK_SECONDS)
    except (BlockingIOError, PermissionError):
        raise Problem(
            "Another fg-hooks command is still changing this install. Try again when it ends."
        ) from None
    except OSError:
        pass  # NFS cannot lock a folder. Each write is still atomic.


@contextlib.contextmanager
def changing(scope: str, root: str, dry_run: bool = False) -> Iterator[None]:
    """The lock ends with its process, however that ends. A dry run needs none."""
    if dry_run:
        yield
        return
    fd = open_lock(scope, root)
    try:
        take_lock(fd)
        yield
    finally:
        os.close(fd)
