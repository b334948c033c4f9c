"""The files that a git command shows, packs or renames without naming them as the shell would."""

from __future__ import annotations

import os

from cursor_guardrail import TooLarge, resolve, spellings
from fg_shell.command import UNKNOWN, Command
from fg_shell.effects import git_prints_files
from fg_shell.git import Git
from fg_workspace.git import names_in, repository_of
from fg_workspace.repository import Repository, Unreadable

SHOW_CHANGES = ("diff", "show", "log", "whatchanged", "stash")
# Of the command's own options, only these are handed on. They choose commits, and start nothing.
CHOOSING = (
    *("--cached", "--staged", "--merge-base", "--all", "--first-parent", "--no-merges"),
    *("--branches", "--tags", "--remotes", "--reflog", "--walk-reflogs"),
    *("--max-count", "--skip", "--since", "--until", "--author", "--committer", "--grep"),
)
FULL_NAMES = ("-c", "diff.relative=false")


def paths_read(command: Command) -> list[str]:
    """Files, and whole folders."""
    git = Git(command)
    folder = command.path(git.folder or ".")
    if git.subcommand == "mv":
        return [resolve(source, folder) for source in git.operands[:-1]]
    if git.subcommand == "archive":
        return [resolve(name, folder) for name in git.operands[1:] or ["."]]
    if not (git_prints_files(git) and os.path.isabs(folder)):
        return []
    folder = spellings(folder)[-1]
    top = repository_of(folder, {})
    return shown_files(git, top, folder) if top else []


def is_blob(word: str) -> bool:
    """As in HEAD:path."""
    return ":" in word and not word.startswith((":!", ":^", ":("))


def blob_path(word: str, top: str, folder: str) -> str:
    name = word.rpartition(":")[2]
    return resolve(name, folder if name.startswith(("./", "../")) else top)


def shown_files(git: Git, top: str, folder: str) -> list[str]:
    words = git.operands[: len(git.operands) - len(git.after_dashes)]
    blobs = [blob_path(word, top, folder) for word in filter(is_blob, words)]
    revisions = [word for word in words if not is_blob(word)]
    if git.subcommand not in SHOW_CHANGES or git.options.has("--no-index"):
        return blobs
    if blobs and not revisions:
        return [path for path in blobs if not os.path.isdir(path)]  # A tree shows only names.
    return blobs + changed_files(git, revisions, top, folder)


def chosen_commits(git: Git) -> list[str]:
    options = []
    for name, value in git.options.given:
        name = "--max-count" if name == "-n" else name
        if name in CHOOSING:
            options.append(f"{name}={value}" if value else name)
    count = ""
    if not git.options.has("-U -M -C -B -l"):  # The digits in -U3 are no count, as those in -3 are.
        count = "".join(name[1:] for name, _ in git.options.given if name[1:].isdecimal())
    return [*options, f"--max-count={count}"] if count else options


def changed_files(git: Git, revisions: list[str], top: str, folder: str) -> list[str]:
    """Ask git which files' changes the same command would show."""
    question = [git.subcommand]
    if git.subcommand == "stash":
        question, revisions = ["stash", "show"], revisions[1:]
    question += ["--name-only", "-z", "--no-renames", "--format="]
    question += chosen_commits(git)
    question += [word for word in revisions if UNKNOWN not in word]
    if git.after_dashes:
        question += ["--", *git.after_dashes]
    repository = Repository(top)
    try:
        # Where git refuses this question, it refuses the command too.
        output = repository.ask(*FULL_NAMES, *question, folder=folder, passing=(0, 1, 128, 129))
    except Unreadable as why:
        raise TooLarge(f"the files that git would show are not known, as {why}") from None
    return [repository.path(name.strip("\n")) for name in set(names_in(output))]
