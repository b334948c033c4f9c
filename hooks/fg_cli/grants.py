"""A denial as the hook kept it, and the grants that let its action pass for a while."""

from __future__ import annotations

import json
import os
import time

from cursor_guardrail import (
    ALLOW_SECONDS,
    DENIAL_VERSION,
    GRANT_VERSION,
    GRANTS,
    Fields,
    Settings,
    TooLarge,
    denial_record,
    grant_path,
    open_regular,
    peek,
    unique,
)
from fg_cli.errors import Problem
from fg_workspace.file_state import LAST_DATE, SECOND, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cursor_guardrail import Json

DRAFT, DRAFT_SECONDS = ".partial", 60
TRY_AGAIN = "Have the agent try again, and use the trace of the new denial."
WHY_NOT = {
    "guard": "An agent may never change the guard. Do that yourself, outside the agent.",
    "setup": "The guard itself needs mending: run `fg-hooks doctor`.",
    "policy": "A policy forbids it. `fg-hooks rules` names the file that says so.",
    "fireguard": "FireGuard's verdict forbids overrides.",
}


class Objection(Fields):
    """One install's part in a denial."""

    rules: list[str]
    allowable: bool
    lasting: bool  # It may be allowed more than once.
    reasons: Sequence[str] = ()
    exceptions: Sequence[dict[str, str]] = ()  # the rows that would cover it


class Denial(Fields):
    trace: str
    workspace: str
    key: str
    what: str
    objections: dict[str, Objection]  # by the config.env of each install that denied it

    @property
    def rules(self) -> list[str]:
        return unique(rule for each in self.objections.values() for rule in each.rules)

    @property
    def reasons(self) -> list[str]:
        return unique(reason for each in self.objections.values() for reason in each.reasons)


class Grant(Fields):
    """As it is stored. The hook reads the first four."""

    v: int
    rules: list[str]
    until: float
    once: bool
    trace: str
    what: str
    workspace: str
    reason: str


def kept_denial(trace: str) -> Json:
    record = denial_record(trace)
    if os.path.exists(record.path):  # To open a record would make it.
        with record as kept:
            if kept.get("v") == DENIAL_VERSION:
                return kept
    raise Problem(
        f"There is no recent denial with the trace {trace}. Copy it from the denial, and run this "
        "as the agent's user, on the agent's machine. `fg-hooks log` lists the last denials."
    )


def why_locked(config: str) -> str:
    """Why an install takes no exceptions."""
    if Settings(config).enterprise:
        return f"FG_PRESET=enterprise in {config} allows only what the dialog could, and only once."
    return f"The install of {config} is an administrator's, so only what the dialog could is yours."


def why_not(config: str, objection: Objection) -> str:
    groups = [rule.partition(".")[0] for rule in objection.rules]
    if causes := [WHY_NOT[group] for group in WHY_NOT if group in groups]:
        return causes[0]
    if not objection.lasting:
        return why_locked(config)
    return "The action could not be read in full. Have the agent split it into smaller steps."


def allowable_denial(trace: str) -> Denial:
    """Raises Problem if a grant for it would do nothing."""
    kept = kept_denial(trace)
    objections = {config: Objection(**fields) for config, fields in kept["installs"].items()}
    for config, objection in objections.items():
        if not objection.allowable:
            rules = ", ".join(objection.rules)
            raise Problem(f"That denial ({rules}) cannot be lifted. {why_not(config, objection)}")
    if time.time() - kept["time"] > ALLOW_SECONDS:
        raise Problem(f"That denial is more than {ALLOW_SECONDS // 60} minutes old. {TRY_AGAIN}")
    return Denial(trace, kept["workspace"], kept["key"], kept["what"], objections)


def require_lasting(denial: Denial) -> None:
    for config, objection in denial.objections.items():
        if not objection.lasting:
            raise Problem(f"{why_locked(config)} Run `fg-hooks allow {denial.trace}`.")


def give(denial: Denial, seconds: float | None, reason: str) -> Grant:
    """Let the action pass for so long, or else once."""
    grant = Grant(
        v=GRANT_VERSION,
        rules=denial.rules,
        until=time.time() + (seconds or ALLOW_SECONDS),
        once=not seconds,
        trace=denial.trace,
        what=denial.what,
        workspace=denial.workspace,
        reason=reason,
    )
    os.makedirs(GRANTS, 0o700, exist_ok=True)
    sweep()
    # A kill must not take away the grant that this one replaces.
    draft = f"{GRANTS}/{os.urandom(8).hex()}{DRAFT}"
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with open(open_regular(draft, flags), "w", encoding="ascii") as file:
        file.write(json.dumps(vars(grant)) + "\n")
    os.replace(draft, grant_path(denial.key))
    return grant


def paths_ending(ending: str) -> list[str]:
    names = os.listdir(GRANTS) if os.path.isdir(GRANTS) else []
    return [f"{GRANTS}/{name}" for name in names if name.endswith(ending)]


def sweep() -> None:
    """Drop the grants that have ended, and the drafts that kills have left."""
    for path, old in stored().items():
        if old.until < time.time():
            withdraw(path)
    for path in paths_ending(DRAFT):
        if stamp(path) < time.time_ns() - DRAFT_SECONDS * SECOND:
            withdraw(path)


def read_grant(path: str) -> Grant | None:
    """None, if it is damaged or of another version."""
    try:
        grant = Grant(**json.loads(peek(path)))
    except (ValueError, TypeError, RecursionError, TooLarge):
        return None
    if not (isinstance(grant.rules, list) and isinstance(grant.until, (int, float))):
        return None
    texts = [*grant.rules, grant.trace, grant.what, grant.workspace, grant.reason]
    is_whole = grant.v == GRANT_VERSION and all(isinstance(text, str) for text in texts)
    return grant if is_whole and grant.until < LAST_DATE else None


def stored() -> dict[str, Grant]:
    """Every grant that can be read, by its path."""
    return {path: grant for path in paths_ending(".json") if (grant := read_grant(path))}


def live() -> dict[str, Grant]:
    by_end = sorted(stored().items(), key=lambda item: item[1].until)
    return {path: grant for path, grant in by_end if grant.until > time.time()}


def withdraw(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass  # A hook has just used it.
