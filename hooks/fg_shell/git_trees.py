"""Which commands begin a work tree, and which give git files to keep or to send."""

from __future__ import annotations

import posixpath

from fg_shell.command import Command
from fg_shell.git import Git

SHIPPING = {"add", "stage", "update-index", "commit", "push"}


def ships(command: Command) -> bool:
    if command.name == "gh":
        return list(command.words[1:2]) == ["repo"] and "--push" in command.words
    return command.name == "git" and Git(command).subcommand in SHIPPING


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
