"""What doctor can tell from an install's own files: their bytes, their bytecode and their modes."""

from __future__ import annotations

import os
import shlex
import stat
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cursor_guardrail import RECEIPT
from fg_cli import bytecode, contents, payload
from fg_cli.places import Install
from fg_cli.receipt import Receipt
from fg_cli.results import OK, PROBLEM, WARNING, Result, reinstall

CHECK = "files"
CODE_PATTERNS = ("*.py", "fg_*", "fg_*/*.py")


def code(install: Install) -> Iterator[Result]:
    for folder, bundle in contents.in_use(install).items():
        yield from code_in(install, folder, payload.fingerprints(bundle))


def code_in(install: Install, folder: Path, current: dict[str, str]) -> Iterator[Result]:
    laid = Receipt.load(folder).laid or current
    damage = payload.damage(folder, laid)
    if Receipt.is_damaged(folder):
        damage.changed.append(RECEIPT)
    if damage.missing:
        message = f"Missing from {folder}: {', '.join(damage.missing)}."
        yield Result(CHECK, PROBLEM, message, reinstall(install))
    if damage.changed:
        message = f"Changed since the install, in {folder}: {', '.join(damage.changed)}."
        yield Result(CHECK, PROBLEM, message, reinstall(install))
    if damage.missing or damage.changed:
        return
    yield Result(CHECK, OK, f"All {len(laid)} files in {folder} are as installed.")
    if laid != current:
        message = "The hook is from another release than this command."
        yield Result(CHECK, WARNING, message, reinstall(install))


def cache(install: Install) -> Iterator[Result]:
    for folder in contents.in_use(install):
        if damaged := bytecode.damaged(payload.sources(folder)):
            names = ", ".join(source.relative_to(folder).as_posix() for source in damaged)
            message = f"The cached bytecode is damaged, in {folder}: {names}."
            yield Result(CHECK, PROBLEM, message, reinstall(install))


@dataclass
class ModeRule:
    complaint: str  # The paths follow it.
    command: str  # mends them
    is_broken: Callable[[os.stat_result], bool]
    config_only: bool = False


def allows(bits: int) -> Callable[[os.stat_result], bool]:
    return lambda status: bool(status.st_mode & bits)


OTHERS_WRITE = ModeRule("Other users can change", "chmod go-w", allows(stat.S_IWOTH))
GROUP_OR_OTHERS_WRITE = ModeRule(
    "Other users can change", "chmod go-w", allows(stat.S_IWGRP | stat.S_IWOTH)
)
NOT_ROOTS = ModeRule("Root does not own", "chown root", lambda status: status.st_uid != 0)
UNREADABLE = ModeRule(
    "Users cannot read", "chmod a+rX", lambda status: not status.st_mode & stat.S_IROTH
)
NOT_PRIVATE = ModeRule(
    "The mode should be 0600, to keep other users out of",
    "chmod 600",
    allows(stat.S_IRWXG | stat.S_IRWXO),
    config_only=True,
)


def mode_rules(install: Install) -> list[ModeRule]:
    if install.in_project:
        return [OTHERS_WRITE]
    if not install.is_system:
        return [OTHERS_WRITE, NOT_PRIVATE]
    if install.root:  # A stage may be anyone's.
        return [GROUP_OR_OTHERS_WRITE, UNREADABLE]
    return [GROUP_OR_OTHERS_WRITE, NOT_ROOTS, UNREADABLE]


def modes(install: Install) -> Iterator[Result]:
    if sys.platform == "win32":
        return
    paths = [install.file.parent, install.file, install.config]
    for folder in contents.in_use(install):
        paths += [folder, *(path for pattern in CODE_PATTERNS for path in folder.glob(pattern))]
    statuses = {path: path.stat() for path in paths if path.exists()}
    for rule in mode_rules(install):
        judged = [path for path in statuses if path == install.config or not rule.config_only]
        if culprits := [str(path) for path in judged if rule.is_broken(statuses[path])]:
            fix = f"Run `{rule.command} {shlex.join(culprits)}`."
            yield Result("modes", PROBLEM, f"{rule.complaint} {', '.join(culprits)}.", fix)
