"""The terms in which a command is lowered. fg_shell/reading.py turns them into effects."""

from __future__ import annotations

import os

from fg_shell.command import EVERY, SOME, Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

# Beside the hook's own verbs, of which READ here takes a file, or all of a folder, somewhere else.
PRINT = "print"  # The file's text goes to standard output.
WIPE = "wipe"  # All that is in a folder goes. It follows the DELETE of one that is named outright.

Use = tuple[str, str]  # a verb, and the word that names its path


class RemotePath(str):
    """A path on another host, in a container or in a bucket, which a local command names."""


def each(verb: str, paths: Sequence[str]) -> Iterator[Use]:
    for path in paths:
        yield verb, path


# ==== Paths =======================================================================================

# Folders that exist to hold credentials
STORES = (
    "/.ssh",
    "/.aws",
    "/.gnupg",
    "/.kube",
    "/.azure",
    "/.config/gcloud",
    "/.config/gh",
    "/.password-store",
    "/library/keychains",
)


def is_store(path: str) -> bool:
    return path.lower().endswith(STORES)


def is_folder(command: Command, word: str) -> bool:
    if word.endswith(("/", "\\")):
        return True
    path = command.path(word)
    return os.path.isabs(path) and os.path.isdir(path)


def is_hooks_folder(word: str) -> bool:
    return word.rstrip("/").endswith("hooks")


def was_found(word: str) -> bool:
    """Deleting each file that find finds is a recursive deletion."""
    return SOME in word or EVERY in word


def has_host(word: str) -> bool:
    """A colon in second place is a drive's."""
    return ":" in word[2:]


def without_host(word: str) -> str:
    if has_host(word):
        return RemotePath(word.rpartition(":")[2])
    return word
