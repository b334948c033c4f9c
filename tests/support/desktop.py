"""A virtual screen, for real dialogs and a real clipboard."""

import contextlib
import os
import subprocess

from support.homes import need


@contextlib.contextmanager
def virtual_screen():
    """The variables that lead a program to it."""
    read, write = os.pipe()
    options = ["-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    command = [need("Xvfb"), "-displayfd", str(write), *options]
    with subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL) as server:
        os.close(write)
        try:
            with open(read) as number:
                yield {"DISPLAY": ":" + number.readline().strip()}
        finally:
            server.terminate()
