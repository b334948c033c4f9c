"""A repository's refs, stashes and commits, and which commits only one ref holds."""

from __future__ import annotations

import os
import re
from functools import cached_property

from cursor_guardrail import Fields
from fg_workspace.git import names_in
from fg_workspace.repository import Repository, literally

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

BRANCHES, TAGS, REMOTES = "refs/heads/", "refs/tags/", "refs/remotes/"
# A diff with no context, and with no program of the repository's choice
PLAIN_DIFF = ("-p", "-U0", "-r", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
MOST_PATHSPECS = 200


class Commit(Fields):
    id: str
    time: float
    subject: str


def commits_in(output: bytes) -> list[Commit]:
    rows = re.findall(rb"(?m)^\0(\w+) (\d+) (.*)$", output)
    return [
        Commit(commit.decode(), float(time), subject.decode("utf-8", "replace"))
        for commit, time, subject in rows
    ]


class History:
    def __init__(self, repository: Repository) -> None:
        self.ask = repository.ask

    @cached_property
    def refs(self) -> dict[str, str]:
        """What each branch, tag and remote branch points at."""
        form = "--format=%(objectname) %(refname)"
        rows = os.fsdecode(self.ask("for-each-ref", form, BRANCHES, TAGS, REMOTES)).split("\n")
        return {row.partition(" ")[2]: row.partition(" ")[0] for row in rows if row}

    @cached_property
    def head(self) -> str:
        """The branch that is checked out, or HEAD if none is."""
        return os.fsdecode(self.ask("symbolic-ref", "-q", "HEAD", passing=(0, 1))).strip() or "HEAD"

    def commit(self, revision: str) -> str:
        """The commit that a revision names, or nothing."""
        if revision.startswith("-"):
            return ""
        # 128 is for a revision such as @{upstream}, where there is none.
        output = self.ask(
            "rev-parse", "-q", "--verify", revision + "^{commit}", passing=(0, 1, 128)
        )
        return output.decode().strip()

    def stashes(self) -> list[Commit]:
        """Newest first."""
        if not self.commit("refs/stash"):
            return []
        form = "--format=%x00%H %ct %gs"
        return commits_in(self.ask("log", "--walk-reflogs", "--no-color", form, "refs/stash", "--"))

    def only_in(self, tip: str, holders: Iterable[str]) -> list[Commit]:
        """The commits that lead up to `tip`, and to none of the holders."""
        form = "--format=%x00%H %ct %s"
        return commits_in(self.ask("rev-list", form, "--stdin", given=span([tip], holders)))

    def is_all_pushed(self) -> bool:
        return not self.ask(
            "rev-list", "-1", "--exclude=refs/tags/*", "--all", "--not", "--remotes"
        )

    def has_landed(self, tip: str, holders: Sequence[str]) -> bool:
        """Have all the changes of `tip` come into the holders by other commits, as by a squash?"""
        if not holders:
            return False
        base = (
            self.ask("merge-base", tip, *holders[:MOST_PATHSPECS], passing=(0, 1)).decode().strip()
        )
        if not base:
            return False
        wanted = file_changes(self.ask("diff-tree", *PLAIN_DIFF, base, tip))
        names = names_in(
            self.ask("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, tip)
        )
        pathspecs = list(map(literally, names)) if len(names) <= MOST_PATHSPECS else []
        later = self.ask("rev-list", "--stdin", "--", *pathspecs, given=span(holders, [tip]))
        made = file_changes(self.ask("diff-tree", *PLAIN_DIFF, "--stdin", given=later.decode()))
        results = {change.result for change in made}
        edits = {change.edit for change in made if change.edit}
        return bool(wanted) and all(each.result in results or each.edit in edits for each in wanted)


def span(tips: Iterable[str], known: Iterable[str]) -> str:
    return "".join([*(f"{tip}\n" for tip in tips), *(f"^{commit}\n" for commit in known)])


class FileChange(Fields):
    """Two ways to know a change again. The second holds where the rest of the file differs."""

    result: bytes  # the file's name, and its new mode and blob
    edit: bytes  # its name, and the lines that were added and removed; empty if there are none


def file_changes(diff: bytes) -> list[FileChange]:
    changes = []
    for section in re.split(b"(?m)^diff --git ", diff)[1:]:
        header, _, hunks = section.partition(b"\n@@")
        name = header.partition(b"\n")[0]
        outcome = re.findall(rb"(?m)^index \w+\.\.(\w+)|^new mode (\d+)", header)
        lines = b"\n".join(re.findall(b"(?m)^[-+].*", hunks))
        result = b" ".join([name, *(blob + mode for blob, mode in outcome)])
        changes.append(FileChange(result, lines and name + b"\n" + lines))
    return changes
