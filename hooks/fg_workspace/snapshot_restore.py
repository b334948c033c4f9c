"""Restore a snapshot: plan it all, save what that will replace, and only then change things."""

from __future__ import annotations

import os
from collections.abc import Iterator

from fg_workspace import snapshot_store
from fg_workspace.snapshot_format import (
    ABSENT,
    FOLDER,
    LINK,
    Deadline,
    Extent,
    Keep,
    SavedFile,
    SavedRepository,
    Snapshot,
    Unreadable,
    read_snapshot,
)
from fg_workspace.snapshot_git import GitFailed
from fg_workspace.snapshot_restore_files import FilePlan, GuardTest, Report, Skipped, Wanted
from fg_workspace.snapshot_restore_git import Checkout, GitPlan, ref_title
from fg_workspace.snapshots import save

SECONDS = 1800  # No host waits for undo, so this only ends a git that hangs.


def packs_from(common: str) -> Iterator[Extent]:
    """Every pack in the store that was made in this git folder."""
    for part in snapshot_store.parts():
        try:
            repositories = read_snapshot(part.path).repositories
        except Unreadable:
            continue
        for repository in repositories:
            if repository.common == common:
                yield from repository.packs


def git_contents(saved: SavedRepository) -> list[str]:
    """A line for each thing that was saved from a repository."""
    lines = [f"staged state of {name}" for name in saved.index]
    lines += [f"stash {message}" for message in saved.stashes.values()]
    lines += [f"no stash {commit[:10]}" for commit in saved.new_stashes]
    for ref, commit in saved.refs.items():
        lines.append(f"{ref_title(ref)} at {commit[:10]}" if commit else f"no {ref_title(ref)}")
    return lines


class Restoration:
    """Making one changes no file, index or ref."""

    def __init__(self, trace: str, snapshot: Snapshot, changes_guard: GuardTest) -> None:
        self.trace = trace
        self.snapshot = snapshot
        self.report = Report()
        self.deadline = Deadline(SECONDS)
        self.saved_paths = {file.path for file in snapshot.files}
        self.wanted: dict[str, Wanted] = {}
        self.repositories: list[GitPlan] = []
        for file in snapshot.files:
            self.want(file)
        for saved in snapshot.repositories:
            try:
                self.plan_repository(saved)
            except (Skipped, GitFailed) as why:
                for thing in git_contents(saved):
                    self.report.fail(f"{thing}, in {saved.top}", why)
        self.files = FilePlan(self.wanted, snapshot.folders, changes_guard, self.report)

    def want(self, file: SavedFile) -> None:
        try:
            content = file.data.read() if file.data else b""
        except Unreadable:
            self.report.fail(file.path, "its saved copy is damaged")
            return
        if file.kind == LINK and (not content or b"\0" in content):
            self.report.fail(file.path, "its saved copy is no link's target")
            return
        self.wanted[file.path] = Wanted(file.path, file.kind, file.mode, file.mtime_ns, content)

    def plan_repository(self, saved: SavedRepository) -> None:
        plan = GitPlan(saved, self.deadline, self.report)
        plan.bring_objects(packs_from)
        plan.plan(self.trace, is_complete=bool(self.snapshot.undoes))
        unsaved = [
            change
            for change in plan.checkout
            if os.path.normpath(os.path.join(saved.top, change.name)) not in self.saved_paths
        ]
        for wanted in Checkout(plan.repository, unsaved).wanted(self.report):
            if wanted.kind in (ABSENT, FOLDER) or wanted.path not in self.snapshot.folders:
                self.wanted[wanted.path] = wanted
        if plan.has_work():
            self.repositories.append(plan)

    def has_work(self) -> bool:
        return bool(self.files.changes or self.repositories)

    def index_locks(self) -> list[str]:
        return list(filter(None, (plan.index_lock() for plan in self.repositories)))

    def save_replaced(self, new_trace: str) -> None:
        """Raises CannotSave, and then nothing may be changed."""
        keep = Keep(list(self.files.replaced), [plan.replaced() for plan in self.repositories])
        summary = f"before undoing {self.trace}"
        save(new_trace, self.snapshot.workspace, keep, summary, seconds=SECONDS, undoes=self.trace)

    def carry_out(self) -> tuple[list[Wanted], list[str]]:
        """Returns the files that changed, and a line for each change in git."""
        files = self.files.carry_out()
        return files, [line for plan in self.repositories for line in plan.carry_out()]
