"""`fg mask`: mask secrets as they stream by, and leave every other byte as it is."""

from __future__ import annotations

import argparse
import codecs
import os
import signal
import stat
import sys
from collections.abc import Iterator

from cursor_guardrail import Secret
from fg_cli.errors import Problem
from fg_cli.options import add_config_flag, load_settings
from fg_proxy import wire
from fg_proxy.memory import Memory, RecentNames
from fg_proxy.stream import MaskStream, copy_masked, decoded

STDIN, CHUNK = 0, 256 << 10
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # as Windows PowerShell's > saves a file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--personal",
        action="store_true",
        help="mask personal data too, as FG_MASK_PERSONAL_DATA does",
    )
    add_config_flag(parser)


def chunks() -> Iterator[bytes]:
    """Standard input, as soon as there is any."""
    chunk = os.read(STDIN, CHUNK)
    if chunk in (b"\xff", b"\xfe"):
        chunk += os.read(STDIN, CHUNK)
    if chunk.startswith(UTF16_MARKS):
        raise Problem("The input is UTF-16, in which no secret would be found. Save it as UTF-8.")
    while chunk:
        yield chunk
        chunk = os.read(STDIN, CHUNK)


def end_input_on_signals() -> list[int]:
    """Make Ctrl-C end the input, so that all that was read still comes out. A second one kills.

    The list gains the signal's number. Python repeats an interrupted read, and finds the end.
    """
    received: list[int] = []

    def end_input(number: int, frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, end_input)
    return received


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


def mask_file(personal: bool) -> None:
    """A file can be read twice, so a value is masked even before the line that names it."""
    memory, start = Memory(), os.lseek(STDIN, 0, os.SEEK_CUR)
    clean: set[int] = set()
    for _ in masked(FilePass(personal, memory, clean)):
        pass
    memory.names = RecentNames(memory.names.taken)
    os.lseek(STDIN, start, os.SEEK_SET)
    sys.stdout.buffer.writelines(map(wire.encode, masked(FilePass(personal, memory, clean))))


def masked(stream: MaskStream) -> Iterator[str]:
    yield from map(stream.feed, decoded(chunks()))
    yield stream.finish()


def run(args: argparse.Namespace) -> int:
    personal = args.personal or load_settings(args.config, local=True).personal
    source = os.fstat(STDIN)
    if not stat.S_ISREG(source.st_mode):
        signals = end_input_on_signals()
        copy_masked(chunks(), sys.stdout.buffer, MaskStream(personal))
        return 128 + signals[0] if signals else 0
    if source.st_size and os.path.samestat(source, os.fstat(sys.stdout.fileno())):
        raise Problem(
            "The output is the input file, which would grow without end. Use another file."
        )
    mask_file(personal)
    return 0
