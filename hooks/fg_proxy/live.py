"""Mask bytes as they arrive."""

from __future__ import annotations

import threading
import time

from fg_proxy import coding
from fg_proxy.stream import MaskStream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import BinaryIO

PATIENCE_SECONDS = 0.02  # for the end of a key, or of a line


class LiveCopy:
    """Writes input to `sink` as it arrives, with its secrets masked.

    With `prompts`, it does not wait long for a line's end.
    """

    def __init__(self, stream: MaskStream, sink: BinaryIO, prompts: bool = False) -> None:
        self.stream = stream
        self.sink = sink
        self.prompts = prompts
        self.turn = threading.Condition()
        self.due: float | None = None  # when to stop waiting for what is held
        self.ended = False

    def run(self, chunks: Iterable[bytes]) -> None:
        self.ended = False
        watcher = threading.Thread(target=self.watch)
        watcher.start()
        try:
            for piece in coding.decode_chunks(chunks):
                self.take(piece)
        finally:
            with self.turn:
                self.ended = True
                self.turn.notify()
            watcher.join()
        self.write(self.stream.finish())

    def take(self, piece: str) -> None:
        with self.turn:
            ready = self.stream.feed(piece)
            self.write(ready)
            if not self.stream.held:
                self.due = None
            elif self.due is None:
                self.due = time.monotonic() + PATIENCE_SECONDS
                self.turn.notify()
            elif ready:
                self.due = time.monotonic() + PATIENCE_SECONDS

    def write(self, text: str) -> None:
        self.sink.write(coding.encode(text))
        self.sink.flush()

    def watch(self) -> None:
        with self.turn:
            while not self.ended:
                if self.due is None:
                    self.turn.wait()
                elif (left := self.due - time.monotonic()) > 0:
                    self.turn.wait(left)
                else:
                    self.due = None
                    self.hurry()

    def hurry(self) -> None:
        ready = self.stream.hurry()
        if self.prompts:
            ready += self.stream.unfinished_line()
        try:
            self.write(ready)
        except OSError:  # The next write meets the same error.
            self.ended = True
