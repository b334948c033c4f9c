"""Read a pipe in large pieces when much comes, since each search has a cost of its own."""

from __future__ import annotations

import os
import sys
from functools import cache

USUAL_SIZE = 64 << 10
WIDE_SIZE = 256 << 10
MOST_HELD = 1 << 20  # by any pipe, so no read cuts a short write in two
F_SETPIPE_SZ = 1031  # `fcntl` has this name from Python 3.10 on.
# A signal interrupts no wait if it comes just before it, or goes to another thread. Its handler
# then runs only when the main thread wakes, so that thread never waits longer than this.
WAKING_SECONDS = 0.2


@cache
def keep_freed_memory() -> None:
    """glibc would return each piece's memory and fetch it again, which is a sixth of the work.

    It keeps twice the largest block that was ever freed (mallopt(3)). This one is never touched.
    """
    bytes(4 << 20)


def read_pipe(fd: int) -> bytes:
    """All that it holds. Linux limits the room of a user's pipes, so only a full one gets more."""
    chunk = os.read(fd, MOST_HELD)
    if sys.platform == "linux" and len(chunk) == USUAL_SIZE:
        import fcntl

        keep_freed_memory()
        try:
            fcntl.fcntl(fd, F_SETPIPE_SZ, WIDE_SIZE)
        except OSError:  # That room is used up, or it is a socket.
            pass
    return chunk
