"""The proxied server's process, tied to this one: it gets our signals, and nothing of it outlives us."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from typing import BinaryIO, NoReturn, cast

from cursor_guardrail import printable
from fg_cli.errors import Problem

END_OF_INPUT_SECONDS, SIGNAL_SECONDS = 4, 2
STOPPING = [
    getattr(signal, name)
    for name in ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]
PASSING = [getattr(signal, name) for name in ("SIGUSR1", "SIGUSR2") if hasattr(signal, name)]
# Its input ends when this process does, even by SIGKILL, which no handler here could see.
REAPER = ["/bin/sh", "-c", 'read group && { read nothing; kill -s KILL -- "-$group"; }']


class Child:
    def __init__(self, command: list[str]) -> None:
        self.reaper: subprocess.Popen[bytes] | None = None
        self.stopping = False
        pipe, null = subprocess.PIPE, subprocess.DEVNULL
        if sys.platform == "win32":
            join_job()
            command = [shutil.which(command[0]) or command[0], *command[1:]]  # npx is npx.cmd
        else:
            self.reaper = subprocess.Popen(
                REAPER, stdin=pipe, stdout=null, stderr=null, start_new_session=True
            )
        try:
            # npx, uvx and shells start the real server as their own child, so signals go to a whole group.
            self.process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, start_new_session=True
            )
        except OSError as error:
            raise Problem(
                f"The server {printable(command[0])} could not be started: {error.strerror}."
            ) from None
        self.stdin, self.stdout = (
            cast(BinaryIO, self.process.stdin),
            cast(BinaryIO, self.process.stdout),
        )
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
        """Wait for the server to end, and then end whatever it started. `reader` reads its output."""
        code = self.process.wait()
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
    os._exit(
        code if code < 1 << 31 else code - (1 << 32)
    )  # Windows reports exit codes without a sign.


if sys.platform == "win32":

    def join_job() -> None:
        """Enter a job object, with which Windows ends all our descendants when we end."""
        import ctypes

        kernel, handle = ctypes.windll.kernel32, ctypes.c_void_p
        kernel.CreateJobObjectW.restype = handle
        job = handle(kernel.CreateJobObjectW(None, None))
        limits = (
            ctypes.c_uint32 * (36 if ctypes.sizeof(handle) == 8 else 28)
        )()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
        limits[4] = 0x2000  # LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, handle(-1))
