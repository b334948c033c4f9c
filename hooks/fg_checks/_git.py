"""Ask real git about a repository, without changing it or starting any program that it configures."""

from __future__ import annotations

import os

from cursor_guardrail import which

SECONDS = 2
HARMLESS = ("--no-optional-locks", "-c", "core.fsmonitor=false")


def git(folder: str, *arguments: str, given: bytes = b"") -> bytes | None:
    """What git prints, or None if it is missing, fails or is late. Exit code 1 only means "none found"."""
    import subprocess

    if not (program := which("git")):
        return None
    try:
        result = subprocess.run(
            [program, *HARMLESS, "-C", folder, *arguments],
            input=given,
            capture_output=True,
            timeout=SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return result.stdout if result.returncode in (0, 1) else None


def names_in(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def repository_of(folder: str, known: dict[str, str]) -> str:
    """The nearest folder at or above this one that has a .git, or nothing. `known` saves repeated looks."""
    visited = []
    while folder not in known:
        visited.append(folder)
        parent = os.path.dirname(folder)
        if os.path.lexists(folder + "/.git"):
            known[folder] = folder
        elif parent == folder:
            known[folder] = ""
        else:
            folder = parent
    known.update(dict.fromkeys(visited, known[folder]))
    return known[folder]


def ignored(paths: list[str], even_if_tracked: bool = False) -> set[str]:
    """Those of these paths that their repositories ignore. Where git cannot say, none is."""
    known: dict[str, str] = {}
    by_repository: dict[str, list[str]] = {}
    for path in paths:
        if repository := repository_of(os.path.dirname(path), known):
            by_repository.setdefault(repository, []).append(path)
    options = ["--no-index"] if even_if_tracked else []
    found: set[str] = set()
    for repository, asked in by_repository.items():
        given = os.fsencode("\0".join(asked))
        found.update(names_in(git(repository, "check-ignore", "-z", "--stdin", *options, given=given) or b""))
    return found


def tracked(folder: str) -> list[str] | None:
    """The names of the tracked files below a folder, or None if git cannot say."""
    output = git(folder, "ls-files", "-z", "--recurse-submodules")
    return None if output is None else names_in(output)
