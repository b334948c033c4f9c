"""`fg mask`: mask secrets as they stream by, and leave every other byte as it is."""

from __future__ import annotations

import argparse
import codecs
import os
import select
import signal
import stat
import sys
from collections.abc import Callable, Iterator

from cursor_guardrail import Known, known_of
from fg_cli.errors import Problem
from fg_cli.options import add_config_flag, load_settings
from fg_proxy.filters import masked_in_two_passes
from fg_proxy.live import LiveCopy
from fg_proxy.output_masks import output_here
from fg_proxy.pipes import WAKING_SECONDS, keep_freed_memory, read_pipe
from fg_proxy.stream import MaskStream

STDIN = 0
CHUNK = 256 << 10
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # as Windows PowerShell's > saves a file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--personal",
        action="store_true",
        help="mask personal data too, as FG_MASK_PERSONAL_DATA does",
    )
    add_config_flag(parser)


def read_file(fd: int) -> bytes:
    return os.read(fd, CHUNK)


def read_awake(fd: int) -> bytes:
    while sys.platform != "win32" and not select.select([fd], [], [], WAKING_SECONDS)[0]:
        pass
    return read_pipe(fd)


def chunks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """Standard input, as soon as there is any."""
    chunk = read(STDIN)
    if chunk in (b"\xff", b"\xfe"):
        chunk += read(STDIN)
    if chunk.startswith(UTF16_MARKS):
        raise Problem("The input is UTF-16, in which no secret would be found. Save it as UTF-8.")
    while chunk:
        yield chunk
        chunk = read(STDIN)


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


def mask_pipe(personal: bool, known: Known) -> int:
    """Return the exit code, which tells of a signal as a shell's does."""
    signals = end_input_on_signals()
    LiveCopy(MaskStream(personal, known=known), sys.stdout.buffer).run(chunks(read_awake))
    if signals:
        return 128 + signals[0]
    return 0


def mask_file(personal: bool, known: Known) -> None:
    keep_freed_memory()
    start = os.lseek(STDIN, 0, os.SEEK_CUR)

    def from_the_start() -> Iterator[bytes]:
        os.lseek(STDIN, start, os.SEEK_SET)
        return chunks(read_file)

    sys.stdout.buffer.writelines(masked_in_two_passes(from_the_start, personal, known))


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config, local=True)
    personal = args.personal or settings.personal
    known = known_of(output_here(settings))
    source = os.fstat(STDIN)
    if not stat.S_ISREG(source.st_mode):
        return mask_pipe(personal, known)
    if source.st_size and os.path.samestat(source, os.fstat(sys.stdout.fileno())):
        raise Problem(
            "The output is the input file, which would grow without end. Use another file."
        )
    mask_file(personal, known)
    return 0
