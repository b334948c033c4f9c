"""Ask the user. Questions go to the terminal, as a piped install's standard input is taken."""

from __future__ import annotations

import getpass
import os
import sys

from cursor_guardrail import KEY, PROJECT
from fg_cli import settings_file
from fg_cli.errors import Problem
from fg_cli.terminal import complain

QUESTIONS = {KEY: "FireGuard API key, not shown as you type", PROJECT: "FireGuard project ID"}


def can_ask() -> bool:
    if sys.platform == "win32":
        return sys.stdin.isatty()
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            # A background job that reads it is stopped.
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def read_line(question: str) -> str:
    if sys.platform == "win32":
        return input(question)
    with open("/dev/tty", "r+b", buffering=0) as terminal:
        terminal.write(question.encode())
        if not (line := terminal.readline()):
            raise EOFError
    return line.decode(errors="replace")


def ask(name: str, if_empty: str) -> str:
    """A valid value for the key or the project ID, or nothing if the user only presses Enter."""
    question = f"{QUESTIONS[name]} (or press Enter {if_empty}): "
    read = getpass.getpass if name == KEY else read_line
    while True:
        try:
            answer = read(question)
            pasted_line = settings_file.values(answer).get(name)
            return settings_file.checked(name, pasted_line or answer.strip().strip("\"'"))
        except ValueError as error:
            complain(f"{error}.")
        except EOFError:
            raise Problem("No answer was given. Nothing was changed.") from None
