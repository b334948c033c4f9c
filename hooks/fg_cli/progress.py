"""Show how far long work has come, on one line of a terminal. Anywhere else, show nothing."""

from __future__ import annotations

import os
import sys
import time

QUIET_SECONDS = 0.5  # Work that ends sooner shows nothing.
REDRAW_SECONDS = 0.1
BAR_WIDTH = 20


class Progress:
    """`with Progress(total, "Scanning") as progress: progress.advance(n)`, in any unit."""

    def __init__(self, total: int, what: str) -> None:
        self.total = total
        self.what = what
        self.done = 0
        self.width = 0  # of the line that is on the screen
        self.is_wanted = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self.next_draw = time.monotonic() + QUIET_SECONDS

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *error: object) -> None:
        self.clear()

    def advance(self, amount: int = 1) -> None:
        self.done += amount
        if not self.is_wanted or time.monotonic() < self.next_draw:
            return
        share = min(1.0, self.done / max(1, self.total))
        line = f"{self.what} [{'#' * int(share * BAR_WIDTH):{BAR_WIDTH}}] {share:4.0%}"
        print("\r" + line, end="", file=sys.stderr, flush=True)
        self.width = len(line)
        self.next_draw = time.monotonic() + REDRAW_SECONDS

    def clear(self) -> None:
        """Wipe the line, as before other output. It comes back with further progress."""
        if self.width:
            print("\r" + " " * self.width + "\r", end="", file=sys.stderr, flush=True)
            self.width = 0
