"""Search what a commit would bring, as the hook does before an agent's `git commit`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from cursor_guardrail import Known, resolve
from fg_cli.errors import UsageError
from fg_cli.progress import Progress
from fg_cli.scan_files import GIT_SECONDS, Outcome, with_slashes
from fg_rules.new_leaks import Searcher, new_to
from fg_workspace.blobs import Blobs
from fg_workspace.git import repository_of
from fg_workspace.past import Past
from fg_workspace.pathspecs import Pathspecs
from fg_workspace.repository import Repository, Unreadable
from fg_workspace.versions import Changes, Version


def named_places() -> dict[str, str]:
    """git tells its hooks where to look. `git commit -a` has an index of its own, for one."""
    names = ("GIT_INDEX_FILE", "GIT_DIR", "GIT_WORK_TREE")
    return {name: os.path.abspath(os.environ[name]) for name in names if os.environ.get(name)}


def readable(searcher: Searcher, versions: list[Version], outcome: Outcome) -> Iterator[Version]:
    with Progress(len(versions), "Scanning") as progress:
        for version in versions:
            try:
                searcher.leaks_of(version)
                yield version
            except (Unreadable, OSError) as error:
                outcome.fail(searcher.blobs.repository.path(version.name), error)
            progress.advance()


def scan_staged(paths: Sequence[str], known: Known) -> Outcome:
    folder, places = with_slashes(os.getcwd()), named_places()
    top = with_slashes(places.get("GIT_WORK_TREE", "")) or repository_of(folder, {})
    if not top:
        raise UsageError(f"--staged needs a git repository, and {folder} is in none.")
    repository, wanted = Repository(top, places, GIT_SECONDS), Pathspecs(top, folder, paths)
    outcome = Outcome()
    try:
        staged = Changes(repository, "-uno").staged.values()
        versions = [each for each in staged if each.has_content and wanted.cover(each.name)]
        for path in paths:
            named = Pathspecs(top, folder, [path])
            if not (os.path.lexists(path) or any(named.cover(each.name) for each in staged)):
                outcome.faults.append((resolve(path, folder), "it is neither there nor staged"))
        with Blobs(repository) as blobs:
            searcher = Searcher(blobs, known)
            versions = list(readable(searcher, versions, outcome))
            found = new_to(Past(blobs), searcher.found_in(versions))
    except Unreadable as error:
        outcome.fail(top, error)
        return outcome
    outcome.leaks = [(repository.path(version.name), leak) for version, leak in found]
    outcome.skipped = searcher.skipped
    outcome.searched = len(versions) - len(searcher.skipped)
    return outcome
