"""What the last commit holds of a file."""

from __future__ import annotations

import os

from cursor_guardrail import spellings
from fg_workspace.file_state import MISSING, stamp
from fg_workspace.git import git, git_folder, repository_of


def committed_text(path: str) -> str | None:
    """A file's text in HEAD, with plain line ends, or None if it is not there or git cannot say."""
    folder, name = os.path.split(spellings(path)[-1])
    if not (os.path.isabs(folder) and repository_of(folder, {})):
        return None
    blob = git(folder, "cat-file", "blob", f"HEAD:./{name}", passing=(0,))
    if blob is None:
        return None
    return blob.decode("utf-8", "replace").removeprefix("\ufeff").replace("\r\n", "\n")


def is_unchanged(path: str, text: str) -> bool:
    return committed_text(path) == text.replace("\r\n", "\n")


def head_stamp(path: str) -> int:
    """A stamp that changes when the HEAD of a file's repository moves."""
    top = repository_of(os.path.dirname(spellings(path)[-1]), {})
    return stamp(git_folder(top) + "/logs/HEAD") if top else MISSING
