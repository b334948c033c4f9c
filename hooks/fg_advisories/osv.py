"""Ask OSV about one package."""

from __future__ import annotations

import json
import time

from cursor_guardrail import ServiceError, TooLarge, fetch, unique
from fg_advisories.notes import BAD_RELEASES, LIKELY_MALWARE, MALWARE, VULNERABLE, Note
from fg_advisories.records import SEVERITIES, Entry, installed_malware, listed, text_of
from fg_advisories.specs import Package
from fg_advisories.versions import EVERYTHING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from cursor_guardrail import Json

MOST_BYTES = 32 << 20  # OSV's own limit
RELEASES_SHOWN = 8
FIXES_SHOWN = 3


def ask_osv(
    url: str, package: Package, requirements: Sequence[str], give_up: float
) -> Iterator[list[Note]]:
    """Yield the notes so far after each page: malware counts even if a later one never comes."""
    query: Json = {"package": {"name": package.name, "ecosystem": package.ecosystem}}
    if package.version:
        query["version"] = package.version
    entries: list[Entry] = []
    while (seconds := give_up - time.monotonic()) > 0:
        text = reply_text(url, query, seconds)
        if not entries:
            yield []  # OSV is answering. If time runs out from here on, that is no outage.
        page = page_of(text)
        for record in listed(page, "vulns", dict):
            if text_of(record, "id") and not record.get("withdrawn"):
                entries.append(Entry(record, package))
        yield list(notes_on(entries, package, requirements))
        token = text_of(page, "next_page_token")
        if not token:
            return
        query["page_token"] = token
    raise TimeoutError


def reply_text(url: str, query: Json, seconds: float) -> str:
    """One byte more than the limit shows that the reply goes on."""
    response = fetch(url + "/v1/query", query, {}, seconds, most=MOST_BYTES + 1)
    if response.status != 200:
        raise ServiceError(f"is unavailable (HTTP {response.status})")
    return response.text


def page_of(text: str) -> Json:
    if len(text.encode()) > MOST_BYTES:
        raise TooLarge("OSV's answer about a package is larger than 32 MiB")
    try:
        page = json.loads(text)
    except (ValueError, RecursionError):
        page = None
    if not isinstance(page, dict) or not isinstance(page.get("vulns") or [], list):
        raise ServiceError("is unavailable (its reply is not a list of records)")
    return page


def notes_on(entries: list[Entry], package: Package, requirements: Sequence[str]) -> Iterator[Note]:
    """Given a version, OSV returns the records that match it. Given none, all ever filed."""
    malware = installed_malware(entries, package, requirements)
    for entry in merged(entries, malware):
        if entry in malware and (package.version or EVERYTHING in entry.spans()):
            yield Note(MALWARE, line_of(entry, []))
        elif entry in malware:
            yield Note(LIKELY_MALWARE, line_of(entry, bad_releases(entry)))
        elif entry.malicious:
            yield Note(BAD_RELEASES, line_of(entry, bad_releases(entry)))
        elif package.version or entry.unfixed():
            yield Note(VULNERABLE, line_of(entry, severity_and_fixes(entry)))


def merged(entries: list[Entry], malware: set[Entry]) -> Iterator[Entry]:
    """One entry for each flaw, worst first. Several databases file a flaw, under aliases."""

    def rank(entry: Entry) -> tuple[bool, bool, bool, int]:
        severity = SEVERITIES.index(entry.severity)
        return entry not in malware, not entry.malicious, not entry.is_malware_report, severity

    seen: set[str] = set()
    for entry in sorted(entries, key=rank):
        if not entry.ids & seen:
            yield entry
        seen |= entry.ids


def line_of(entry: Entry, facts: list[str]) -> str:
    line = entry.id[:40]
    if aside := ", ".join(filter(None, facts)):
        line += f" ({aside[:120]})"
    if entry.summary:
        line += f": {entry.summary}"
    return line


def bad_releases(entry: Entry) -> list[str]:
    releases = entry.versions
    if not releases:
        releases = [f"from {start}" for start in entry.bounds("introduced") if start != "0"]
    if len(releases) > RELEASES_SHOWN:
        return [*releases[:RELEASES_SHOWN], "and more"]
    return releases


def severity_and_fixes(entry: Entry) -> list[str]:
    facts = [entry.severity.lower()]
    if fixes := unique(entry.bounds("fixed")[-FIXES_SHOWN:]):
        facts.append("fixed in " + " or ".join(fixes))
    return facts
