"""`fg run -- COMMAND...`: run a command, and mask its output as it streams."""

from __future__ import annotations

import argparse
import contextlib
import os
import signal
import subprocess
import sys

from cursor_guardrail import printable
from fg_cli.errors import Problem, UsageError
from fg_cli.options import load_settings
from fg_proxy.child import PASSING, STOPPING, exit_as, startable, wait_for
from fg_proxy.notices import say
from fg_proxy.output_masks import OutputMasks, output_here
from fg_proxy.relay import Relay, run_together, serve_background

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

EXAMPLES = (
    "fg-hooks run -- npm test",
    "fg-hooks run -- docker inspect web",
    "fg-hooks run -- sh -c 'make build && ./app'",
)
# As a shell has them
NOT_FOUND = 127
NOT_RUNNABLE = 126
FROM_KEYS = ("SIGINT", "SIGQUIT")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        metavar="-- COMMAND...",
        help="a program and its arguments",
    )


def sinks() -> list[BinaryIO]:
    """Output and errors that go to one place share a pipe, which keeps their order."""
    if sys.platform != "win32" and os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno()):
        return [sys.stdout.buffer]
    return [sys.stdout.buffer, sys.stderr.buffer]


def start(command: list[str], pipes: list[int]) -> subprocess.Popen[bytes]:
    try:
        # It stays in this process's group, so that it may read the terminal.
        return subprocess.Popen(
            startable(command), stdout=pipes[0], stderr=pipes[-1], close_fds=False
        )
    except OSError as error:
        problem = Problem(f"{printable(command[0])} could not be started: {error.strerror}.")
        problem.exit_code = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_RUNNABLE
        raise problem from None


def is_in_the_foreground() -> bool:
    """If so, the terminal sends Ctrl-C to the command itself."""
    if sys.platform == "win32":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def pass_signals_to(process: subprocess.Popen[bytes]) -> None:
    def pass_on(number: int, frame: object) -> None:
        if signal.Signals(number).name not in FROM_KEYS or not is_in_the_foreground():
            process.send_signal(number)

    for number in (*STOPPING, *PASSING):
        signal.signal(number, pass_on)


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise UsageError("Name the command after --, as in `fg-hooks run -- npm test`.")
    settings = load_settings(local=True)
    settings.disabled = []  # Whoever types `run` asks for masks.
    masks = OutputMasks(output_here(settings).but(host="run", event="run"))
    end_mark = os.urandom(16)
    relays, pipes = [], []
    for sink in sinks():
        source, pipe = os.pipe()
        relays.append(Relay(source, sink, end_mark, masks))
        pipes.append(pipe)
    process = start(command, pipes)
    pass_signals_to(process)

    def await_the_end() -> None:
        wait_for(process)
        for pipe in pipes:
            with contextlib.suppress(OSError):  # Its relay has failed.
                os.write(pipe, end_mark)
            os.close(pipe)

    run_together(relays, await_the_end)
    masks.log()
    serve_background(relays, masks)
    for error in (relay.error for relay in relays):
        if error and not isinstance(error, BrokenPipeError):
            say(f"The output could not be passed on: {error}")
            exit_as(1)
    exit_as(process.returncode)
