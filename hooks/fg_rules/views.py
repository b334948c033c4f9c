"""Give a denied read a way on: the file's view, or the command that prints it."""

from __future__ import annotations

import posixpath
import re
import shlex

from cursor_guardrail import (
    CREDENTIAL_READ,
    MASK_FORM,
    READ,
    SECRET_FILE,
    Action,
    Finding,
    blocking_of,
    cli_name,
    digest,
    find_keys,
    peek,
    printable,
    resolve,
)
from fg_rules.catalogue import CREDENTIAL_SEARCH
from fg_workspace.markers import is_marked
from fg_workspace.readers import WITH_A_VIEW, format_of

MOST_FILES = 3
MOST_TEXT = 2400  # for all the views in one denial
LONGEST_LINE = 200
ONLY_A_COMMENT = rf"\s*(?:(?:#+|;|//)\s*(?:{MASK_FORM})?\s*)?"
USE_THE_VIEW = (
    "Its view is below, where a mask stands for a hidden value. Programs can load the file as "
    "usual. To change a setting, append a line or use `sed -i` on that line alone."
)


def view_command(action: Action, path: str) -> str:
    name = path.removeprefix(action.cwd + "/") if action.cwd else path
    if name.startswith("-"):
        name = "./" + name
    return f"`{cli_name()} view {printable(shlex.quote(name), 300)}`"


def read_texts(action: Action) -> dict[str, str | None]:
    """The files on this machine that the action reads, with any text that the host gave."""
    return {
        posixpath.normpath(resolve(effect.path, action.cwd)): effect.text
        for effect in action.effects
        if effect.verb == READ and not (effect.command and effect.command.remote)
    }


def shortened(view: str, most: int, command: str) -> str:
    """Its first settings, without the blank lines and the hidden comments."""
    lines = [line for line in view.split("\n") if not re.fullmatch(ONLY_A_COMMENT, line)]
    kept: list[str] = []
    for line in lines:
        line = line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + " ..."
        most -= len(line) + 1
        if most < 0:
            kept.append(f"... and {len(lines) - len(kept)} more lines, which {command} prints.")
            break
        kept.append(line)
    return "\n".join(kept) or "It has no settings."


def view_details(action: Action, paths: list[str]) -> dict[str, str]:
    from fg_workspace.view import view_of

    details = {}
    for path in paths:
        view = view_of(path, action.settings.enterprise, action.known)
        if view is not None:
            text = shortened(view, MOST_TEXT // len(paths), view_command(action, path))
            details[path] = f"The view of {printable(path, 200)}:\n{text}"
    return details


def marked_subjects(action: Action, path: str, text: str | None) -> set[str]:
    """The digests of a file's keys that stand on marked, committed lines and nowhere else."""
    text = text or peek(path)
    marked: set[str] = set()
    unmarked: set[str] = set()
    for key in find_keys(text, action.known):
        (marked if is_marked(path, text, key) else unmarked).add(digest(key.value))
    return marked - unmarked


def is_plain_read(finding: Finding) -> bool:
    """A copy or an archive has a step of its own, in which a view would not help."""
    return (finding.rule, finding.step) == (CREDENTIAL_READ.id, CREDENTIAL_READ.step)


def is_about_a_diff(finding: Finding) -> bool:
    """The file's view would not show its changes, and the file may be gone."""
    if not finding.command:
        return False
    from fg_shell.effects import prints_changes

    return prints_changes(finding.command)


def with_views(action: Action, findings: list[Finding]) -> list[Finding]:
    if action.event == "view":  # That command prints the view itself.
        return findings
    texts = read_texts(action)
    with_keys = {finding.path for finding in findings if finding.rule == SECRET_FILE.id}
    marked = {path: marked_subjects(action, path, texts.get(path)) for path in with_keys}
    findings = [
        finding
        for finding in findings
        if not (finding.rule == SECRET_FILE.id and finding.subject in marked[finding.path])
    ]
    # A policy may forbid even the view, and one that cannot be read may have.
    if any(finding.group in ("policy", "setup") for finding in blocking_of(findings)):
        return findings
    denied = {finding.path for finding in findings if is_plain_read(finding)}
    details = view_details(action, [path for path in texts if path in denied][:MOST_FILES])
    return [with_way_on(action, finding, details) for finding in findings]


def with_way_on(action: Action, finding: Finding, details: dict[str, str]) -> Finding:
    if is_plain_read(finding) and finding.path in details:
        return finding.but(step=USE_THE_VIEW, detail=details[finding.path])
    if finding.rule == SECRET_FILE.id and not is_about_a_diff(finding):
        command = view_command(action, finding.path)
        return finding.but(step=f"Read it with its secrets masked: {command}. {finding.step}")
    if finding.rule == CREDENTIAL_SEARCH.id and format_of(finding.path) in WITH_A_VIEW:
        command = view_command(action, finding.path)
        return finding.but(step=f"{finding.step} {command} shows that file's settings.")
    return finding
