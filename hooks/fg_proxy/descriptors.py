"""How many connections this process has file descriptors for."""

from __future__ import annotations

import contextlib
import sys

MOST_DESCRIPTORS = 10_240  # macOS refuses a higher limit.
RESERVED = 16
PER_CONNECTION = 3  # the client, the upstream, and a settings file, the log or FireGuard


def most_connections() -> int:
    """Raises the process's own limit first: macOS starts programs with only 256."""
    limit = MOST_DESCRIPTORS
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if hard != resource.RLIM_INFINITY:
            limit = min(limit, hard)
        if 0 <= soft < limit:
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return max(1, (limit - RESERVED) // PER_CONNECTION)
