"""The proxied server's process. It gets our signals, and nothing of it outlives us."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading

from cursor_guardrail import printable
from fg_proxy.pipes import WAKING_SECONDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

END_OF_INPUT_SECONDS = 4
SIGNAL_SECONDS = 2
if sys.platform == "win32":
    STOPPING = [signal.SIGTERM, signal.SIGINT]
    PASSING: list[signal.Signals] = []
else:
    STOPPING = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT]
    PASSING = [signal.SIGUSR1, signal.SIGUSR2]
# Its input ends when this process does, even by SIGKILL, which no handler here could see.
REAPER = ["/bin/sh", "-c", 'read group && { read nothing; kill -s KILL -- "-$group"; }']


class CannotStart(Exception):
    """The server's program is missing, or may not be run. The message says which."""


def startable(command: list[str]) -> list[str]:
    """On Windows npx is npx.cmd, which only a shell would find by that name."""
    if sys.platform == "win32":
        import shutil

        return [shutil.which(command[0]) or command[0], *command[1:]]
    return command


def start_reaper() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        REAPER,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def start_server(command: list[str]) -> subprocess.Popen[bytes]:
    """npx, uvx and shells start the real server as their own child, so it gets a whole group."""
    try:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
    except OSError as error:
        program = printable(command[0])
        raise CannotStart(f"The server {program} could not be started: {error.strerror}.") from None


def wait_for(process: subprocess.Popen[bytes]) -> int:
    """Wait in another thread, so that this one stays free to run the handlers of signals."""
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    while waiter.is_alive():
        waiter.join(WAKING_SECONDS)
    return process.returncode


class Child:
    def __init__(self, command: list[str]) -> None:
        self.reaper: subprocess.Popen[bytes] | None = None
        self.stopping = False
        if sys.platform == "win32":
            join_job()
        else:
            self.reaper = start_reaper()
        self.process = start_server(startable(command))
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout
        if self.reaper and self.reaper.stdin:
            os.write(self.reaper.stdin.fileno(), b"%d\n" % self.process.pid)
        for number in (*STOPPING, *PASSING):
            signal.signal(number, lambda number, frame: self.send(number))

    def send(self, number: int) -> None:
        """Pass a signal on. One that asks the server to stop is followed by a kill."""
        if sys.platform == "win32":
            self.process.terminate()
        else:
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, number)
            if number in STOPPING:
                self.stopping = True
                self.send_later(SIGNAL_SECONDS, signal.SIGKILL)

    def send_later(self, seconds: float, number: int) -> None:
        timer = threading.Timer(seconds, self.send, [number])
        timer.daemon = True
        timer.start()

    def end_input(self) -> None:
        self.send_later(END_OF_INPUT_SECONDS, signal.SIGTERM)
        with contextlib.suppress(OSError):
            self.stdin.close()

    def wait(self, reader: threading.Thread) -> int:
        """Wait for the server to end, and end whatever it started. `reader` reads its output."""
        code = wait_for(self.process)
        if not self.stopping:
            self.send(signal.SIGTERM)
        reader.join(SIGNAL_SECONDS)  # A wrapper may end before the real server has cleaned up.
        if self.reaper:
            self.reaper.communicate()
        for number in STOPPING:
            signal.signal(number, signal.SIG_DFL)
        return code


def exit_as(code: int) -> NoReturn:
    """End as the server did, without waiting for threads that still read."""
    if code < 0:
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    if code >= 1 << 31:  # Windows reports exit codes without a sign.
        code -= 1 << 32
    os._exit(code)


if sys.platform == "win32":
    EXTENDED_LIMIT_INFORMATION = 9  # JobObjectExtendedLimitInformation
    LIMIT_FLAGS = 4  # where JOBOBJECT_EXTENDED_LIMIT_INFORMATION has them, in 32-bit words
    KILL_ON_JOB_CLOSE = 0x2000

    def join_job() -> None:
        """Enter a job object, with which Windows ends all our descendants when we end."""
        import ctypes

        kernel = ctypes.windll.kernel32
        handle = ctypes.c_void_p
        kernel.CreateJobObjectW.restype = handle
        job = handle(kernel.CreateJobObjectW(None, None))
        words = 36 if ctypes.sizeof(handle) == 8 else 28
        limits = (ctypes.c_uint32 * words)()
        limits[LIMIT_FLAGS] = KILL_ON_JOB_CLOSE
        size = ctypes.sizeof(limits)
        kernel.SetInformationJobObject(job, EXTENDED_LIMIT_INFORMATION, limits, size)
        kernel.AssignProcessToJobObject(job, handle(-1))
