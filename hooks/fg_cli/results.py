"""What doctor reports."""

from __future__ import annotations

from dataclasses import dataclass

from fg_cli.places import Install

OK, WARNING, PROBLEM = "ok", "warning", "problem"
MEND_THE_FILE = "Mend that file, and run `fg-hooks doctor` again."


@dataclass
class Result:
    check: str
    status: str
    message: str
    fix: str = ""


def reinstall(install: Install) -> str:
    return f"Run {install.command('install')}."
