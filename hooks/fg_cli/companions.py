"""The whole files that a host needs of fg outside the hooks folder, such as a plugin."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from fg_cli import files
from fg_cli.errors import Problem
from fg_cli.places import Install
from fg_cli.results import PROBLEM, Result, reinstall
from fg_cli.terminal import say
from fg_workspace.jsonc_parser import BOM


def lines_of(path: Path) -> list[str]:
    """Git and editors may change a file's line ends, or put a BOM before it."""
    return (files.read(path) or "").lstrip(BOM).splitlines()


def is_ours(path: Path, text: str) -> bool:
    """A rule's front matter opens with a line that every rule has."""
    return text.removeprefix("---\n").splitlines()[0] in lines_of(path)


def stale(install: Install) -> dict[Path, str]:
    wanted = install.companions.items()
    return {path: text for path, text in wanted if lines_of(path) != text.splitlines()}


def refuse_foreign(install: Install) -> None:
    for path, text in install.companions.items():
        if lines_of(path) and not is_ours(path, text):
            raise Problem(
                f"{path} is not fg's, and fg needs that name. Rename it, and run this again."
            )


def keep_edits(install: Install, path: Path) -> None:
    """A project's backups go where git ignores them."""
    if data := files.read_bytes(path):
        base = install.folder / path.name if install.in_project else path
        backup = files.back_up(base, data, files.PRIVATE)
        say(f"  {path} differed from this release's. It is kept as {backup}.")


def lay_down(install: Install) -> None:
    for path, text in stale(install).items():
        keep_edits(install, path)
        files.write(path, text, 0o644)
        say(f"  Wrote {path}.")


def take_away(install: Install) -> None:
    edited = stale(install)
    # A later file may name an earlier one.
    for path, text in reversed(install.companions.items()):
        if not is_ours(path, text):
            continue
        if path in edited:
            keep_edits(install, path)
        path.unlink()
        files.remove_empty(path.parent)
        say(f"  Removed {path}.")


def faults(install: Install) -> Iterator[Result]:
    for path in stale(install):
        state = "is not as this release writes it" if path.exists() else "is missing"
        message = f"{install.host.title} needs {path}, which {state}."
        yield Result("files", PROBLEM, message, reinstall(install))
