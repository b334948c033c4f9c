"""Which commands begin a work tree."""

from __future__ import annotations

import posixpath

from fg_shell.git import Git


def new_tree_of(git: Git) -> str:
    """The word for the folder in which a command begins a work tree, or nothing."""
    operands = git.operands
    if git.subcommand == "init":
        return "".join(operands[:1]) or "."
    if git.subcommand == "clone" and operands:
        name = posixpath.basename(operands[0].rstrip("/")).removesuffix(".git")
        return "".join(operands[1:2]) or name
    if git.subcommand == "worktree" and operands[:1] == ["add"]:
        return "".join(operands[1:2])
    return ""
