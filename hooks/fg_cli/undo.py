"""`fg undo`: list the snapshots that were saved before work was destroyed, and restore one."""

from __future__ import annotations

import argparse
import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cursor_guardrail import (
    DELETE,
    REPLACE,
    Action,
    Effect,
    Settings,
    TooLarge,
    as_typed,
    is_guard,
    lock,
    new_trace,
    open_state,
    printable,
    spellings,
)
from fg_cli.errors import Problem, UsageError
from fg_hosts.installed import installed_configs
from fg_rules.host_config import config_findings
from fg_workspace import snapshot_store
from fg_workspace.git import git
from fg_workspace.roots import project_root
from fg_workspace.snapshot_format import ABSENT, CannotSave, Snapshot, Unreadable
from fg_workspace.snapshot_restore import Restoration, git_contents
from fg_workspace.snapshot_restore_files import GuardTest, Report
from fg_workspace.snapshot_store import Part
from fg_workspace.snapshots import with_slashes

LOCK_SECONDS = 60
MOST_LINES = 30
SEE_ALL = "`fg-hooks undo --list --all` shows those of every workspace."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "trace",
        nargs="?",
        metavar="TRACE",
        help="a snapshot's trace, or the start of it (default: this workspace's newest)",
    )
    parser.add_argument(
        "--list", action="store_true", help="show this workspace's snapshots, or what TRACE holds"
    )
    parser.add_argument("--all", action="store_true", help="with --list: of every workspace")


# ==== Choosing ====================================================================================


@dataclass
class Entry:
    """A trace in the store, or as TRACE.2, one of several saves that were made under it."""

    trace: str
    parts: Sequence[Part]
    fault: str = ""

    @cached_property
    def snapshot(self) -> Snapshot | None:
        try:
            return snapshot_store.load(self.parts)
        except Unreadable as why:
            self.fault = f"Snapshot {self.trace} cannot be read: {why}."
            return None

    def require(self) -> Snapshot:
        if self.snapshot is None:
            raise Problem(f"{self.fault} {self.parts_note()}".strip())
        return self.snapshot

    def parts_note(self) -> str:
        if len(self.parts) == 1:
            return ""
        return (
            f"It was saved {len(self.parts)} times, and the earliest version of each thing counts. "
            f"{self.trace}.1 to {self.trace}.{len(self.parts)} name each save alone."
        )


def entries() -> list[Entry]:
    """Newest first."""
    return [Entry(trace, parts) for trace, parts in reversed(snapshot_store.by_trace().items())]


def named(name: str) -> Entry:
    start, dot, number = name.partition(".")
    stored = entries()
    fitting = [entry for entry in stored if start and entry.trace.startswith(start)]
    fitting = [entry for entry in fitting if entry.trace == start] or fitting
    if not fitting:
        raise Problem(f"There is no snapshot {one_line(name)}. {SEE_ALL}")
    if len(fitting) > 1:
        traces = ", ".join(entry.trace for entry in fitting[:10])
        raise Problem(f"{start} is the start of several traces: {traces}. Give more of it.")
    entry = fitting[0]
    if not dot:
        return entry
    saves = {str(count): part for count, part in enumerate(entry.parts, 1)}
    if number not in saves:
        raise Problem(f"There is no snapshot {one_line(name)}. {SEE_ALL}")
    return Entry(f"{entry.trace}.{number}", [saves[number]])


def current_places() -> list[Path]:
    """The current folder, and the main work tree if this is a linked one."""
    try:
        here = os.path.realpath(os.getcwd())
    except FileNotFoundError:
        raise Problem(f"The current folder is gone, so name a trace. {SEE_ALL}") from None
    root = project_root(here)
    if not os.path.isfile(os.path.join(root, ".git")):
        return [Path(here)]
    common = os.fsdecode(git(root, "rev-parse", "--git-common-dir") or b"").removesuffix("\n")
    return [Path(here), Path(os.path.realpath(os.path.join(root, common)))]


def belongs(snapshot: Snapshot, places: Sequence[Path]) -> bool:
    return any(place.is_relative_to(snapshot.workspace) for place in places)


def newest_here() -> Entry:
    places = current_places()
    for entry in entries():
        if entry.snapshot is None:
            show(entry.fault)
        elif belongs(entry.snapshot, places):
            undone = entry.snapshot.undoes
            if undone and os.path.exists(snapshot_store.undoing_mark(undone)):
                show(f"The undo of {undone} was cut short, so this finishes it.")
                return named(undone)
            return entry
    raise Problem(f"This workspace has no snapshot. {SEE_ALL}")


# ==== Showing =====================================================================================


def one_line(text: str) -> str:
    """A newline in a name must not pass for a line of fg's own."""
    return printable(text.replace("\n", "\\n"), 4000)


def show(text: str) -> None:
    print(one_line(as_typed(text)), flush=True)


def size_text(size: int) -> str:
    if size < 1 << 20:
        return f"{max(size >> 10, 1)} KiB"
    return f"{size / (1 << 20):.1f} MiB"


def count_text(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def relative(path: str, snapshot: Snapshot) -> str:
    return path.removeprefix(os.path.join(snapshot.workspace, ""))


def heading(entry: Entry, snapshot: Snapshot) -> str:
    moment = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.parts[0].created))
    size = size_text(sum(part.size for part in entry.parts))
    return f"{entry.trace}  {moment}  {size:>9}  {snapshot.summary}"


def list_snapshots(everywhere: bool) -> None:
    places = [] if everywhere else current_places()
    shown = others = 0
    for entry in entries():
        if entry.snapshot is None:
            show(entry.fault)
        elif everywhere:
            show(f"{heading(entry, entry.snapshot)}  (in {entry.snapshot.workspace})")
            shown += 1
        elif belongs(entry.snapshot, places):
            show(heading(entry, entry.snapshot))
            shown += 1
        else:
            others += 1
    if not shown:
        show("There is no snapshot." if everywhere else "This workspace has no snapshot.")
    if others:
        show(f"Other workspaces have {count_text(others, 'snapshot')}. --list --all shows them.")


def list_contents(entry: Entry) -> None:
    snapshot = entry.require()
    show(heading(entry, snapshot))
    show(f"In {snapshot.workspace}:")
    for file in snapshot.files:
        show(f"  {file.kind:<6}  {relative(file.path, snapshot)}")
    for repository in snapshot.repositories:
        show(f"In the repository at {repository.top}:")
        for line in git_contents(repository):
            show(f"  {line}")
    if note := entry.parts_note():
        show(note)


def show_some(lines: Sequence[str]) -> None:
    for line in lines[:MOST_LINES]:
        show(f"  {line}")
    if len(lines) > MOST_LINES:
        show(f"  and {len(lines) - MOST_LINES} more")


def show_report(report: Report) -> None:
    for note in report.notes:
        show(note)
    for failure in report.failures:
        show(f"Could not restore {failure}.")


def say_snapshots_are_kept() -> None:
    """For uninstall, which leaves them."""
    if count := len(snapshot_store.by_trace()):
        show(
            f"Kept {count_text(count, 'snapshot')} of your files in {snapshot_store.folder()}. "
            "They expire only while a guard is installed. You may delete that folder."
        )


# ==== Restoring ===================================================================================


def guard_test() -> GuardTest:
    """An agent may run undo, so undo writes nothing of the guard's that a file tool could not."""
    every = [Settings(str(config)) for config in installed_configs()] or [Settings()]
    action = Action("write", every[0])

    def changes_guard(path: str, content: bytes | None) -> bool:
        path = with_slashes(path)
        effect = Effect(DELETE, path)
        if content is not None:
            effect = Effect(REPLACE, path, content.decode("utf-8-sig", "replace"))
        try:
            places = spellings(path)
            if any(is_guard(place, effect.verb, one) for place in places for one in every):
                return True
            return bool(config_findings(action, effect))
        except TooLarge:
            return True

    return changes_guard


@contextlib.contextmanager
def only_undo() -> Iterator[None]:
    fd = open_state(snapshot_store.folder() + ".undo.lock", 0)
    try:
        try:
            lock(fd, LOCK_SECONDS)
        except OSError:
            raise Problem("Another undo is still running. Nothing was changed.") from None
        yield
    finally:
        os.close(fd)


def save_replaced(restoration: Restoration) -> str:
    """Returns the new snapshot's trace."""
    if locks := restoration.index_locks():
        raise Problem(
            f"Git has locked its index. If no git is running, remove {one_line(locks[0])}. "
            "Nothing was changed."
        )
    trace = new_trace()
    mark = snapshot_store.undoing_mark(restoration.trace)
    was_cut_short = os.path.exists(mark)
    os.close(open_state(mark, 0))
    try:
        restoration.save_replaced(trace)
    except CannotSave:
        if not was_cut_short:
            snapshot_store.remove(mark)
        raise
    return trace


def carry_out(restoration: Restoration) -> None:
    snapshot = restoration.snapshot
    trace = save_replaced(restoration)
    show(f"Saved what this replaces. To get that back, run `fg-hooks undo {trace}`.")
    files, git_lines = restoration.carry_out()
    file_lines = []
    for file in files:
        name = relative(file.path, snapshot)
        file_lines.append(f"removed {name}" if file.kind == ABSENT else name)
    if files or git_lines:
        show(f"Restored {restoration.trace} in {snapshot.workspace}:")
    show_some(file_lines)
    show_some(git_lines)


def restore(entry: Entry) -> int:
    try:
        restoration = Restoration(entry.trace, entry.require(), guard_test())
        if restoration.has_work():
            carry_out(restoration)
        elif not restoration.report.failures:
            show(f"Everything in {entry.trace} is already in place. Nothing was changed.")
    except CannotSave as why:
        reason = one_line(str(why))
        raise Problem(
            f"What this would replace cannot be saved first: {reason}. Nothing was changed."
        ) from None
    show_report(restoration.report)
    if note := entry.parts_note():
        show(note)
    snapshot_store.remove(snapshot_store.undoing_mark(entry.trace))
    return 1 if restoration.report.failures else 0


def run(args: argparse.Namespace) -> int:
    if args.all and (args.trace is not None or not args.list):
        raise UsageError("--all goes with --list, and with no trace.")
    if not args.list:
        with only_undo():
            entry = newest_here() if args.trace is None else named(args.trace)
            snapshot_store.sweep(spared=entry.parts[0].trace)
            return restore(entry)
    if args.trace is None:
        snapshot_store.sweep()
        list_snapshots(args.all)
    else:
        list_contents(named(args.trace))
    return 0
