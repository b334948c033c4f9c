"""A client's lines go on to the server in the order they came, however long a check takes.

Only urgent lines may overtake, and only after a moment's wait.
"""

from __future__ import annotations

import itertools
import threading
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass

from fg_proxy import wire
from fg_proxy.mcp_lines import ClientLine

PATIENCE_SECONDS = 0.25
LINE_COST = 4096  # about what a waiting line takes in memory, beyond its text
MOST_WAITING = 2 * wire.MAX_MESSAGE


@dataclass(frozen=True)
class Entry:
    line: ClientLine
    check: Future[list[str]]
    number: int
    due: float  # when an urgent line stops waiting
    size: int


class Backlog:
    def __init__(self) -> None:
        self.ordinary: deque[Entry] = deque()
        self.urgent: deque[Entry] = deque()
        self.numbers = itertools.count()
        self.size = 0
        self.closed = False
        self.change = threading.Condition()

    def add(self, line: ClientLine, check: Future[list[str]]) -> None:
        """Returns when there is room for more, which holds back a client that floods."""
        due = time.monotonic() + PATIENCE_SECONDS
        size = len(line.data) + LINE_COST
        check.add_done_callback(lambda check: self.wake())
        with self.change:
            lane = self.urgent if line.is_urgent else self.ordinary
            lane.append(Entry(line, check, next(self.numbers), due, size))
            self.size += size
            self.change.notify_all()
            self.change.wait_for(lambda: self.size <= MOST_WAITING)

    def close(self) -> None:
        self.closed = True
        self.wake()

    def wake(self) -> None:
        with self.change:
            self.change.notify_all()

    def take(self) -> Entry | None:
        """Wait for the next line whose turn has come. There is none after the end of input."""
        with self.change:
            while not (lane := self.ready_lane()):
                if self.closed and not self.size:
                    return None
                self.change.wait(self.patience_left())
            entry = lane.popleft()
            self.size -= entry.size
            self.change.notify_all()
            return entry

    def patience_left(self) -> float | None:
        if not self.urgent:
            return None
        return self.urgent[0].due - time.monotonic()

    def ready_lane(self) -> deque[Entry] | None:
        if not self.ordinary:
            return self.urgent
        first = self.ordinary[0]
        if self.urgent and self.urgent[0].number < first.number:
            return self.urgent
        if first.check.done() or first.line.is_cancelled:
            return self.ordinary
        if self.urgent and self.urgent[0].due <= time.monotonic():
            return self.urgent
        return None
