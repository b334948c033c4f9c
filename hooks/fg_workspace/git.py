"""Ask real git about a repository, without changing it or starting a program that it configures."""

from __future__ import annotations

import os

from cursor_guardrail import peek, resolve, which

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import IO

SECONDS = 2
HARMLESS_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "gc.auto": "0",
    "maintenance.auto": "false",
    "protocol.allow": "never",  # A partial clone would fetch what it lacks.
    "log.showSignature": "false",
}
HARMLESS_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
# These would lead git to another repository than the one that is meant.
PLACE_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE")


def environment(settings: Mapping[str, str]) -> dict[str, str]:
    """Settings go by variables, which can spell any name, and which git hands on to submodules."""
    variables = {name: value for name, value in os.environ.items() if name not in PLACE_VARIABLES}
    settings = {**HARMLESS_SETTINGS, **settings}
    given = variables.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdecimal() else 0
    for number, (name, value) in enumerate(settings.items(), first):
        variables[f"GIT_CONFIG_KEY_{number}"] = name
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    return {**variables, **HARMLESS_VARIABLES, "GIT_CONFIG_COUNT": str(first + len(settings))}


def command_line(program: str, folder: str, arguments: Sequence[str]) -> list[str]:
    # Before 2.31, git takes no settings from variables.
    return [program, "-c", "core.fsmonitor=", "-C", folder, *arguments]


def git(
    folder: str,
    *arguments: str,
    given: bytes = b"",
    into: IO[bytes] | None = None,
    seconds: float = SECONDS,
    settings: Mapping[str, str] = {},
    passing: Sequence[int] = (0, 1),
    places: Mapping[str, str] = {},
) -> bytes | None:
    """What git prints, or None if it is missing, fails or is late.

    Exit code 1 often only means "none found", so it is `passing` by default. With `into`, the
    output goes to that file. `places` are the PLACE_VARIABLES that are meant to be set.
    """
    import subprocess

    if not (program := which("git")):
        return None
    try:
        result = subprocess.run(
            command_line(program, folder, arguments),
            input=given,
            stdout=into or subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=seconds,
            env={**environment(settings), **places},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    if result.returncode not in passing:
        return None
    return result.stdout or b""


def names_in(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def repository_of(folder: str, known: dict[str, str]) -> str:
    """The nearest folder at or above this one that has a .git, if any. `known` saves looks."""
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


def git_folder(top: str) -> str:
    """Where a work tree's HEAD is. In a linked one or a submodule, .git is a file that names it."""
    link = peek(top + "/.git").removeprefix("gitdir:").strip()
    return resolve(link or ".git", top)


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
        output = git(repository, "check-ignore", "-z", "--stdin", *options, given=given)
        found.update(names_in(output or b""))
    return found


def tracked(folder: str) -> list[str] | None:
    """The names of the tracked files below a folder, or None if git cannot say."""
    output = git(folder, "ls-files", "-z", "--recurse-submodules")
    return None if output is None else names_in(output)
