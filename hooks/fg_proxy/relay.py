"""Pass a command's output on, masked, from the pipes that it writes to.

A process that the command leaves in the background keeps those pipes open, so their end does not
tell that the command is over. Whoever waited for it writes an end mark into them.
"""

from __future__ import annotations

import os
import select
import signal
import sys
import threading

from fg_proxy.live import LiveCopy
from fg_proxy.output_masks import OutputMasks
from fg_proxy.pipes import read_pipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import BinaryIO

CLOSING_SECONDS = 0.02  # from the end mark until its writer has closed the pipe


class Relay:
    def __init__(self, source: int, sink: BinaryIO, end_mark: bytes, masks: OutputMasks) -> None:
        self.source = source
        self.end_mark = end_mark
        self.masks = masks
        self.copy = LiveCopy(masks.new_stream(), sink, prompts=True)
        self.unsent = b""  # what was read after the end mark
        self.is_open = True
        self.error: Exception | None = None

    def chunks(self) -> Iterator[bytes]:
        yield self.unsent
        while chunk := read_pipe(self.source):
            before, mark, self.unsent = chunk.partition(self.end_mark)
            self.copy.stream.learn(self.masks.known_now())
            yield before
            if mark:
                return
        self.is_open = False

    def run(self) -> None:
        """Copy up to the end mark, or to the pipe's end."""
        try:
            self.copy.run(self.chunks())
        except Exception as error:
            self.error = error
            self.is_open = False
            os.close(self.source)  # The command learns of it as in any pipeline.

    def has_more(self) -> bool:
        if sys.platform == "win32" or not self.is_open or self.unsent:
            return self.is_open
        if select.select([self.source], [], [], CLOSING_SECONDS)[0]:
            self.unsent = read_pipe(self.source)
            return bool(self.unsent)
        return True


def run_together(relays: Sequence[Relay], meanwhile: Callable[[], None] = lambda: None) -> None:
    threads = [threading.Thread(target=relay.run) for relay in relays]
    for thread in threads:
        thread.start()
    meanwhile()
    for thread in threads:
        thread.join()


def outlast_signals() -> None:
    """A relay ends with its pipe. If a signal ended it first, the writer would die of that."""
    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, signal.SIG_IGN)


def serve_background(relays: Sequence[Relay], masks: OutputMasks) -> None:
    """Go on for what the command left running: in a process of its own, where there is fork."""
    if not (remaining := [relay for relay in relays if relay.has_more()]):
        return
    if sys.platform == "win32":
        run_together(remaining)
        masks.log()
    elif os.fork() == 0:
        try:
            outlast_signals()
            run_together(remaining)
            masks.log()
        finally:
            os._exit(0)
