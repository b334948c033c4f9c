"""Take the snapshot for an action that is about to pass, and say what came of it."""

from __future__ import annotations

import os

from cursor_guardrail import Action, Finding, TooLarge, cli_name, credential_name, unique
from fg_rules.catalogue import DESTRUCTIVE_DELETE, WORK_SAVED, WORK_UNSAVED
from fg_rules.stakes import Stakes, cannot_save, holds_credentials, is_work, named, work_files
from fg_rules.threats import Threat
from fg_workspace import snapshots
from fg_workspace.folders import Deadline
from fg_workspace.places import Places
from fg_workspace.repository import Unreadable
from fg_workspace.snapshots import CannotSave, GitKeep, Keep
from fg_workspace.unsaved import COMMITTED, Disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Committed files that go with the work are kept too if they are few, so that undo gives all back.
MOST_EXTRA_FILES, MOST_EXTRA_BYTES = 200, 5 << 20


def save(action: Action, stakes: Stakes, trace: str) -> list[Finding]:
    roots = Places(action.roots or [action.cwd]).roots
    findings = []
    if stakes.threats:
        findings += saved(stakes.threats, roots, trace)
    if stakes.unseen:
        try:
            findings += saved(threats_in(stakes.unseen), roots, trace, must=False)
        except (Unreadable, TooLarge) as why:
            findings.append(unsaved(str(why)))
    return findings


def saved(
    threats: Sequence[Threat], roots: Sequence[str], trace: str, must: bool = True
) -> list[Finding]:
    """Without `must`, the user has agreed to the loss in any case, so a failure only warns."""
    at_stake = list(filter(is_work, threats))
    if not at_stake:
        return []
    what = named(at_stake, roots)
    try:
        snapshots.save(trace, roots[0], keep_of(threats), what)
    except CannotSave as why:
        return [cannot_save(at_stake[0].rule, what, str(why)) if must else unsaved(str(why))]
    paths = [file.path for threat in at_stake for file in work_files(threat)]
    step = f"To bring it back, run `{cli_name()} undo {trace}`."
    return [WORK_SAVED.finding(f"Saved first: {what}.", step=step, path="".join(paths[:1]))]


def unsaved(why: str) -> Finding:
    return WORK_UNSAVED.finding(f"No snapshot was taken: {why}.")


def threats_in(folders: Sequence[str]) -> list[Threat]:
    disk = Disk((), Deadline())
    files = [file for folder in folders if os.path.isabs(folder) for file in disk.files_at(folder)]
    return [Threat(DESTRUCTIVE_DELETE, [file for file in files if not holds_credentials(file)])]


def extras(threats: Sequence[Threat]) -> list[str]:
    files = [file for threat in threats for file in threat.files if file.kind == COMMITTED]
    paths = unique(file.path for file in files)
    if len(paths) > MOST_EXTRA_FILES:
        return []
    paths = [path for path in paths if not credential_name(path)]
    size = sum(os.lstat(path).st_size for path in paths if os.path.lexists(path))
    return paths if size <= MOST_EXTRA_BYTES else []


def keep_of(threats: Sequence[Threat]) -> Keep:
    paths = [file.path for threat in threats for file in work_files(threat)] + extras(threats)
    # A folder that stands where a file was is kept by the files in it.
    paths = [path for path in unique(paths) if os.path.islink(path) or not os.path.isdir(path)]
    tops = [threat.top for threat in threats if threat.refs or threat.stashes]
    tops += [file.top for threat in threats for file in threat.files if file.staged]
    return Keep(paths, [git_keep(top, threats) for top in unique(tops)])


def git_keep(top: str, threats: Sequence[Threat]) -> GitKeep:
    own = [threat for threat in threats if threat.top == top]
    files = [file for threat in threats for file in threat.files if file.top == top]
    return GitKeep(
        top,
        staged=unique(file.path[len(top) :].lstrip("/") for file in files if file.staged),
        stashes=unique(stash.id for threat in own for stash in threat.stashes),
        refs={ref: commit for threat in own for ref, commit in threat.refs.items()},
        moves_to={ref: commit for threat in own for ref, commit in threat.moves_to.items()},
    )
