"""Stop a search that would in fact print from a credential file, or a key from an ordinary one."""

from __future__ import annotations

import os

from cursor_guardrail import (
    CREDENTIAL_READ,
    SECRET_FILE,
    Action,
    Finding,
    Search,
    printable,
    resolve,
    secret_findings,
)
from fg_workspace.folders import Deadline
from fg_workspace.searching import prints_hidden, would_print


def place_findings(
    action: Action, search: Search, place: str, deadline: Deadline, keys_matter: bool
) -> list[Finding]:
    """Judge a search of a folder or an ordinary file. `keys_matter` unless output is masked."""
    if action.past:
        return []
    known = action.known if keys_matter else None
    printed = would_print(search, place, deadline, known, action.settings.enterprise)
    if not (printed.credential_files or printed.keys):
        return []
    from fg_rules.catalogue import CREDENTIAL_SEARCH

    findings = []
    for path in printed.credential_files:
        reason = f"This search would print lines from the credential file {printable(path, 200)}."
        findings.append(CREDENTIAL_SEARCH.finding(reason, path=path))
    narrower = CREDENTIAL_SEARCH.step
    for path, keys in printed.keys.items():
        where = f"This search would print a line of {printable(path, 200)} that"
        findings += secret_findings(SECRET_FILE, keys, where, step=narrower, path=path)
    return findings


def search_findings(action: Action, search: Search) -> list[Finding]:
    deadline = Deadline(action.started)
    findings = []
    for name in (search.folder, *search.more):
        place = resolve(name or ".", action.cwd)
        keys_matter = not action.masks_output or os.path.isfile(place)
        findings += place_findings(action, search, place, deadline, keys_matter)
    return findings


def is_harmless_search(action: Action, search: Search, finding: Finding) -> bool:
    """Is it about a credential file, of which the search prints only what the view shows?"""
    if finding.rule != CREDENTIAL_READ.id or action.past:
        return False
    return not prints_hidden(search, finding.path, action.settings.enterprise)
