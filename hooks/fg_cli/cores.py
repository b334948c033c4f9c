"""Share long work among the machine's cores."""

from __future__ import annotations

import os
import signal

from fg_cli.errors import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeVar

    Item = TypeVar("Item")
    Result = TypeVar("Result")

MOST_WORKERS = 61  # as many as Windows can wait for


def on_all_cores(
    work: Callable[[Item], Result], items: Sequence[Item], is_little: bool
) -> Iterator[Result]:
    """Each item's result, in order. A little work is done sooner than further processes start."""
    workers = min(os.cpu_count() or 1, len(items), MOST_WORKERS)
    if is_little or workers <= 1:
        yield from map(work, items)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # Ctrl+C reaches every process. The command itself ends the others.
    deaf = (signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=deaf)
    try:
        yield from pool.map(work, items)
    except BrokenExecutor:
        raise Problem("A process that shared the work was killed. Try again.") from None
    finally:
        pool.shutdown(cancel_futures=True)
