"""Show grants and exceptions: an id, what passes, and below that where, how long and why."""

from __future__ import annotations

import time

from cursor_guardrail import Settings, printable
from fg_cli.terminal import BOLD, CYAN, DIM, paint, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_cli.exceptions import Entry
    from fg_cli.grants import Grant

INDENT = " " * 12


def one_line(text: str, limit: int = 900) -> str:
    return printable(text.replace("\n", " "), limit)


def show_item(name: str, headline: str, terms: list[str], reason: str) -> None:
    print(f"  {paint(one_line(name, 16).ljust(8), CYAN)}  {one_line(headline)}")
    say(INDENT + one_line(", ".join(terms)), DIM)
    if reason:
        say(f"{INDENT}Reason: {one_line(reason)}", DIM)


def until(moment: float) -> str:
    is_today = time.localtime(moment)[:3] == time.localtime()[:3]
    return time.strftime(
        "until %H:%M" if is_today else "until %Y-%m-%d %H:%M", time.localtime(moment)
    )


def show_grant(grant: Grant) -> None:
    times = "once" if grant.once else "any number of times"
    terms = [
        f"in {grant.workspace}",
        times,
        until(grant.until),
        "despite " + " and ".join(grant.rules),
    ]
    show_item(grant.trace, grant.what, terms, grant.reason)


def show_exception(entry: Entry, installs: list[Settings]) -> None:
    """`installs` are those that go without saying."""
    from fg_cli.exceptions import SUBJECTS, title

    row = entry.row
    flags = [f"--{key} {row[key]!r}" for key in SUBJECTS if key in row]
    if "fingerprint" in row and "what" in row:
        flags = [f"as in: {row['what']}"]
    headline = " ".join([row.get("rule", "(no rule)"), *flags])
    terms = [f"in {row['workspace']}" if row.get("workspace") else "in every workspace"]
    if "date" in row:
        terms.append(f"since {row['date']}")
    if set(map(title, entry.installs)) != set(map(title, installs)):
        terms.append("for " + " and ".join(map(title, entry.installs)))
    if ignoring := [title(settings) for settings in entry.installs if settings.enterprise]:
        terms.append(f"ignored by {' and '.join(ignoring)} under FG_PRESET=enterprise")
    show_item(entry.id, headline, terms, row.get("reason", ""))


def show(grants: list[Grant], entries: list[Entry], installs: list[Settings]) -> None:
    if grants:
        say("For a while:", BOLD)
    for grant in grants:
        show_grant(grant)
    if entries:
        say("Exceptions:", BOLD)
    for entry in entries:
        show_exception(entry, installs)
