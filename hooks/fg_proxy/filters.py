"""Mask bytes on their way through: live as they arrive, or in two passes where they lie still."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from cursor_guardrail import Secret
from fg_proxy import wire
from fg_proxy.memory import Memory, RecentNames
from fg_proxy.stream import MaskStream

PATIENCE_SECONDS = 0.02  # for a key's end, once other lines have followed the key


class LiveCopy:
    """Writes input to `sink` as it arrives, with its secrets masked."""

    def __init__(self, stream: MaskStream, sink: BinaryIO) -> None:
        self.stream = stream
        self.sink = sink
        self.turn = threading.Lock()
        self.timer: threading.Timer | None = None  # runs while whole lines are held

    def run(self, chunks: Iterable[bytes]) -> None:
        for piece in wire.decode_chunks(chunks):
            with self.turn:
                self.write(self.stream.feed(piece))
                self.set_timer()
        with self.turn:
            self.write(self.stream.finish())
            last_timer = self.timer
        if last_timer:
            last_timer.join()

    def write(self, text: str) -> None:
        self.sink.write(wire.encode(text))
        self.sink.flush()

    def set_timer(self) -> None:
        if self.timer and not self.stream.holds_lines():
            self.timer.cancel()
            self.timer = None
        elif not self.timer and self.stream.holds_lines():
            self.timer = threading.Timer(PATIENCE_SECONDS, self.hurry)
            self.timer.start()

    def hurry(self) -> None:
        with self.turn, contextlib.suppress(OSError):  # The next write meets the same error.
            self.timer = None
            self.write(self.stream.hurry())


class FilePass(MaskStream):
    """One of two passes over a file. The second searches only where there is something to find."""

    def __init__(self, personal: bool, memory: Memory, clean: set[int]) -> None:
        super().__init__(personal, memory=memory)
        self.clean = clean

    def secrets(self, text: str) -> list[Secret]:
        window = hash((text, self.passed))
        if window in self.clean and not any(self.memory.values.places(text)):
            return []
        found = super().secrets(text)
        if not found:
            self.clean.add(window)
        return found

    def masked(self, chunks: Iterable[bytes]) -> Iterator[str]:
        yield from map(self.feed, wire.decode_chunks(chunks))
        yield self.finish()


def masked_in_two_passes(read: Callable[[], Iterable[bytes]], personal: bool) -> Iterator[bytes]:
    """A file can be read twice, so a value is masked even before the line that names it."""
    memory = Memory()
    clean: set[int] = set()
    for _ in FilePass(personal, memory, clean).masked(read()):
        pass
    memory.names = RecentNames(memory.names.taken)
    return map(wire.encode, FilePass(personal, memory, clean).masked(read()))
