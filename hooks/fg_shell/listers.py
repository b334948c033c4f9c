"""`grep -l` and `git ls-files`: the credential files among the names that they hand on."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import is_credential, peek
from fg_shell.command import UNKNOWN, Command
from fg_shell.git import Git
from fg_shell.scope import Scope
from fg_shell.search import Grep
from fg_shell.wrappers import SEARCHERS
from fg_workspace.folders import Deadline, listings_of
from fg_workspace.git import git as ask_git
from fg_workspace.git import names_in
from fg_workspace.searching import FolderSearch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Those that choose the files. With --modified, git would start the repository's filters.
LS_FILES_OPTIONS = ("-o", "--others", "-c", "--cached", "-i", "--ignored", "--exclude-standard")


def listing_search(command: Command) -> Grep | None:
    """The search, if it is one that prints the names of files."""
    is_gits = command.name == "git" and Git(command).subcommand == "grep"
    if not (is_gits or command.name in SEARCHERS):
        return None
    grep = Grep(command)
    if grep.options.has("-l --files-with-matches --name-only") or grep.names_unmatched:
        return grep
    return None


def searched_words(grep: Grep) -> list[str]:
    # With --files, ripgrep takes no pattern.
    words = (grep.options.operands if grep.options.has("--files") else grep.paths) or ["."]
    return [grep.git.word_for(word) if grep.git else word for word in words]


def listed_output(command: Command, scope: Scope) -> str | None:
    """The credential files, after a line that stands for all other names."""
    paths: list[str] = []
    if grep := listing_search(command):
        paths += searched_credentials(grep, scope.budget.deadline)
    elif command.name == "git" and Git(command).subcommand == "ls-files":
        paths += gits_credentials(command, scope.budget.deadline)
    scope.incidental.update(paths)
    return "\n".join(["./" + UNKNOWN, *paths]) if paths else None


def searched_credentials(grep: Grep, deadline: Deadline) -> Iterator[str]:
    search = grep.search.but(context=0)
    if grep.names_unmatched:
        search = search.but(pattern="", inverted=False)
    for word in searched_words(grep):
        place = grep.command.place(word)
        deadline.check(place)
        if UNKNOWN in place or not os.path.isabs(place):
            continue
        if os.path.isdir(place) and grep.recursive:
            for path in FolderSearch(search, place, deadline).matching_credentials():
                yield posixpath.join(word, path[len(place) :].lstrip("/"))
        elif is_credential(place) and (not search.pattern or grep.keeps(peek(place))):
            yield word


def gits_credentials(command: Command, deadline: Deadline) -> Iterator[str]:
    git = Git(command)
    folder = command.place(git.folder or ".")
    options = [name for name, _ in git.options.given if name in LS_FILES_OPTIONS]
    if not os.path.isdir(folder) or (git.options.has("-m --modified -d --deleted") and not options):
        return
    listed = ask_git(folder, "ls-files", "-z", *options, "--", *git.pathspecs_in(folder))
    for listing in listings_of(folder + "/", names_in(listed or b""), deadline):
        for path in listing.credential_files():
            yield git.word_for(path[len(folder) + 1 :])
