"""The files that a git command shows, packs or renames without naming them as the shell would."""

from __future__ import annotations

import os

from cursor_guardrail import TooLarge, resolve, spellings
from fg_shell.command import UNKNOWN, Command
from fg_shell.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

SHOW_CHANGES = ("diff", "show", "log", "whatchanged", "stash")
# Of the command's own options, only these are handed on. They choose commits, and start nothing.
CHOOSING = (
    *("--cached", "--staged", "--merge-base", "--all", "--first-parent", "--no-merges"),
    *("--max-count", "--skip", "--since", "--until", "--author", "--committer", "--grep"),
)


def git_paths(command: Command) -> Iterator[tuple[str, str]]:
    """Each as "read" or "change", and a file or a whole folder."""
    git = Git(command)
    folder = command.path(git.folder or ".")
    if git.subcommand == "mv":
        for source in git.operands[:-1]:
            yield "read", resolve(source, folder)
    elif git.subcommand == "archive":
        for name in git.operands[1:] or ["."]:
            yield "read", resolve(name, folder)
    elif git.subcommand in (*SHOW_CHANGES, "cat-file") and os.path.isabs(folder):
        from fg_shell.effects import git_prints_files

        if git_prints_files(git):
            yield from (("read", path) for path in shown_files(git, spellings(folder)[-1]))


def shown_files(git: Git, folder: str) -> list[str]:
    from fg_workspace.git import repository_of

    if not (top := repository_of(folder, {})):
        return []
    revisions = [word for word in git.operands if word not in git.after_dashes]
    blobs = [word for word in revisions if ":" in word and not word.startswith((":!", ":^", ":("))]
    names = [word.rpartition(":")[2] for word in blobs]  # as in HEAD:path
    paths = [resolve(name, folder if name.startswith(("./", "../")) else top) for name in names]
    revisions = [word for word in revisions if word not in blobs]
    if git.subcommand not in SHOW_CHANGES or git.options.has("--no-index"):
        return paths
    if blobs and not revisions:
        return [path for path in paths if not os.path.isdir(path)]  # A tree shows only names.
    return paths + changed_files(git, revisions, top, folder)


def chosen_commits(git: Git) -> list[str]:
    options = []
    for name, value in git.options.given:
        name = "--max-count" if name == "-n" else name
        if name in CHOOSING:
            options.append(f"{name}={value}" if value else name)
    count = "".join(name[1:] for name, _ in git.options.given if name[1:].isdecimal())  # as in -3
    return [*options, f"--max-count={count}"] if count else options


def changed_files(git: Git, revisions: list[str], top: str, folder: str) -> list[str]:
    """Ask git which files' changes the same command would show."""
    from fg_workspace.git import names_in
    from fg_workspace.repository import Repository, Unreadable

    question = [git.subcommand]
    if git.subcommand == "stash":
        question, revisions = ["stash", "show"], revisions[1:]
    question += ["--name-only", "-z", "--no-renames", "--no-relative", "--format="]
    question += chosen_commits(git)
    question += [word for word in revisions if UNKNOWN not in word]
    if git.after_dashes:
        question += ["--", *git.after_dashes]
    repository = Repository(top)
    try:
        # Where git refuses this question, it refuses the command too.
        output = repository.ask(*question, folder=folder, passing=(0, 1, 128, 129))
    except Unreadable as why:
        raise TooLarge(f"the files that git would show are not known, as {why}") from None
    return [repository.path(name.strip("\n")) for name in set(names_in(output))]
