"""What a deletion would destroy when git or a search lists the files, as for `xargs rm`."""

from __future__ import annotations

import os

from cursor_guardrail import is_credential, peek, spellings
from fg_rules.catalogue import DESTRUCTIVE_DELETE
from fg_rules.git_threats import folder_of
from fg_rules.threats import Threat
from fg_shell.command import UNKNOWN, Command, sources_of
from fg_shell.git import LISTINGS, Git
from fg_shell.listers import listing_search, searched_words
from fg_shell.search import Grep
from fg_workspace.unsaved import COMMITTED, Disk, File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fg_workspace.repository import Repository

# These pass every name on. After any other filter, fg cannot tell which are left.
KEEP_ALL = ("cut", "sort", "uniq", "tr", "tee", "cat")
NARROWING = (
    "-x --exclude -X --exclude-from --diff-filter -S -G --cached --staged -u --unmerged "
    "--untracked-files"
)


def listed_threats(word: str, disk: Disk) -> Iterator[Threat]:
    for source in sources_of(word):
        feeder: Command | None = source
        is_whole = True
        while feeder and not lists_files(feeder):
            is_whole = is_whole and feeder.name in KEEP_ALL
            feeder = feeder.feeder
        if not feeder or feeder.remote:
            continue
        if grep := listing_search(feeder):
            yield maybe(list(matching(grep, disk)))
            continue
        git = Git(feeder)
        files = listed_by_git(feeder, git, disk)
        if is_whole and not git.options.has(NARROWING):
            yield Threat(DESTRUCTIVE_DELETE, files)
        else:
            yield maybe(files)


def maybe(files: list[File]) -> Threat:
    """Only some of these may go, so they are saved with no question."""
    copyable = [file for file in files if not is_credential(file.path)]
    return Threat(DESTRUCTIVE_DELETE, copyable).in_passing()


def lists_files(command: Command) -> bool:
    is_gits = command.name == "git" and Git(command).subcommand in LISTINGS
    return is_gits or bool(listing_search(command))


def matching(grep: Grep, disk: Disk) -> Iterator[File]:
    """The unsaved files that a search may name. Its globs are left aside."""
    names_any = grep.names_unmatched
    for path in map(grep.command.path, searched_words(grep)):
        if UNKNOWN in path or not os.path.isabs(path):
            continue
        for file in disk.files_at(spellings(path)[-1]):
            disk.deadline.check(file.path)
            if file.kind == COMMITTED:
                continue
            if names_any or not (text := peek(file.path)) or grep.keeps(text):
                yield file


def listed_by_git(command: Command, git: Git, disk: Disk) -> list[File]:
    folder = folder_of(command, git)
    if not (os.path.isdir(folder) and (repository := disk.repository(folder))):
        return []
    names = listed_names(git, repository, folder)
    return [file for name in names for file in disk.files_at(repository.path(name))]


def listed_names(git: Git, repository: Repository, folder: str) -> list[str]:
    """Those that may hold unsaved work."""
    has = git.options.has
    pathspecs = git.pathspecs_in(folder)
    if git.subcommand == "diff":
        return list(repository.changes(pathspecs, folder))
    if git.subcommand == "status":
        untracked = repository.untracked(pathspecs, folder, ignored_too=has("--ignored"))
        return [*repository.changes(pathspecs, folder), *untracked]
    names = []
    if has("-o --others"):
        names = others(git, repository, folder)
    if has("-m --modified -c --cached") or not has("-o --others -d --deleted"):
        names += repository.changes(pathspecs or ["."], folder)
    return names


def others(git: Git, repository: Repository, folder: str) -> list[str]:
    """What `git ls-files --others` lists."""
    pathspecs = git.pathspecs_in(folder)
    if not git.options.has("--exclude-standard"):
        return repository.untracked(pathspecs, folder, ignored_too=True)
    unignored = repository.untracked(pathspecs, folder, ignored_too=False)
    if not git.options.has("-i --ignored"):
        return unignored
    return sorted({*repository.untracked(pathspecs, folder, ignored_too=True)} - {*unignored})
