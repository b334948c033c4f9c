"""Follow a repository's branches and tags through a line, to tell which commits would be lost."""

from __future__ import annotations

import re

from cursor_guardrail import Rule
from fg_rules.threats import PROBABLY_SAFE, SAFE, Shelter, Threat
from fg_shell.command import UNKNOWN, Command
from fg_workspace.history import BRANCHES, History
from fg_workspace.repository import Repository
from fg_workspace.unsaved import File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


class Refs:
    """The refs as they will be when a command runs. Git is asked only what is needed."""

    def __init__(self, repository: Repository) -> None:
        self.top = repository.top
        self.history = History(repository)
        self.switched_to = ""
        self.moved: dict[str, str] = {}  # by the line. A deleted ref points at nothing.
        self.holders: dict[str, tuple[str, Shelter]] = {}  # commits that the line has secured
        # The files of each commit that the line itself makes, by its branch
        self.new_commits: dict[str, list[Sequence[File]]] = {}

    @property
    def head(self) -> str:
        return self.switched_to or self.history.head

    def tip(self, ref: str) -> str:
        """Where a ref points, but for the line's own new commits."""
        if ref in self.moved:
            return self.moved[ref]
        if ref == "HEAD":
            return self.history.commit(ref)
        return self.history.refs.get(ref, "")

    def commit(self, revision: str) -> str:
        """The commit that a revision will name, or nothing if that cannot be told."""
        if UNKNOWN in revision:
            return ""
        start, steps = split_revision(revision)
        if start in ("HEAD", "@") and (self.moved or self.switched_to):
            start = self.tip(self.head)
        return self.history.commit(self.moved.get(BRANCHES + start, start) + steps)

    def branches(self) -> list[str]:
        refs = {**self.history.refs, **self.moved}
        return [ref for ref, tip in refs.items() if tip and ref.startswith(BRANCHES)]

    def secure(self, name: str, commit: str, shelter: Shelter) -> None:
        """A commit is pushed, merged or given a new ref."""
        if commit:
            self.holders[name] = commit, shelter

    def create(self, ref: str, commit: str, command: Command) -> None:
        self.moved[ref] = commit
        self.secure(ref, commit, Shelter(command))

    def remaining(self, lost: str, command: Command, safety: int) -> list[str]:
        """The commits that something other than the lost ref holds, at least this safely."""
        kept = [tip for ref, tip in self.history.refs.items() if ref not in (lost, *self.moved)]
        for name, (commit, shelter) in self.holders.items():
            if name != lost and shelter.safety(command) >= safety:
                kept.append(commit)
        return kept

    def move(self, ref: str, target: str, command: Command) -> None:
        self.moved[ref] = target
        self.holders.pop(ref, None)
        self.secure(ref, target, Shelter(command))

    def losses(self, rule: Rule, ref: str, target: str | None, command: Command) -> list[Threat]:
        """Move a ref, and return what that destroys. None deletes it, and "" is any commit."""
        tip = self.tip(ref)
        threats: list[Threat] = []
        if tip and tip != target:
            threats += self.lost_commits(self.moving(rule, ref, target), ref, target, command)
        self.move(ref, target or "", command)
        return threats

    def moving(self, rule: Rule, ref: str, target: str | None) -> Threat:
        if ref == "HEAD":
            now = self.history.commit(ref)
        else:
            now = self.history.refs.get(ref) or self.tip(ref)  # The line may have made the ref.
        moves_to = {ref: target} if target else {}
        return Threat(rule, top=self.top, refs={ref: now}, moves_to=moves_to)

    def lost_commits(
        self, moving: Threat, ref: str, target: str | None, command: Command
    ) -> Iterator[Threat]:
        tip, targets = self.tip(ref), list(moving.moves_to.values())
        sure = [*self.remaining(ref, command, SAFE), *targets]
        commits = self.history.only_in(tip, sure)
        # A reset to an earlier commit undoes a squash, although the squashed branch is still there.
        if not commits or self.history.has_landed(tip, sure if target is None else targets):
            yield moving
            return
        likely = [*self.remaining(ref, command, PROBABLY_SAFE), *targets]
        exposed = commits
        if likely != sure:
            exposed = self.history.only_in(tip, likely)
        yield moving.but(commits=exposed)
        yield moving.but(commits=commits, lenient=True)

    def unmake(self, ref: str, revision: str) -> tuple[list[File], str]:
        """The files of the line's own commits that a reset drops, and where it leads then."""
        made = self.new_commits.get(ref, [])
        start, steps = split_revision(revision)
        back = count_steps(steps)
        if not made:
            return [], revision
        if start in ("HEAD", "@") and back is not None:
            dropped = min(back, len(made))
            revision = f"HEAD~{back - dropped}"
        else:
            dropped = len(made)
        files = [file for commit in made[len(made) - dropped :] for file in commit]
        del made[len(made) - dropped :]
        return files, revision


def split_revision(revision: str) -> tuple[str, str]:
    """HEAD~2 is HEAD, and then ~2."""
    start = re.split(r"[~^]", revision)[0]
    return start, revision[len(start) :]


def count_steps(steps: str) -> int | None:
    if not re.fullmatch(r"(~\d{0,6}|\^1?)*", steps):
        return None
    return sum(int(number or 1) for number in re.findall(r"[~^](\d*)", steps))
