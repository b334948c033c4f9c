"""Ask OSV and Wellworn about one package. Each gives notes: pairs of a kind and a cleaned line of its own text."""

from __future__ import annotations

import calendar
import json
import re
import time
from urllib.parse import urlencode

from cursor_guardrail import Record, ServiceError, fetch, part, printable
from fg_checks._advisory_specs import Package

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cursor_guardrail import Json

    Note = tuple[str, str]

MALWARE, BAD_RELEASES, VULNERABLE, PITFALL = "malware", "bad-releases", "vulnerable", "pitfall"
SEVERITIES = ("CRITICAL", "HIGH", "MODERATE", "MEDIUM", "LOW", "")
NOTE_LENGTH = 220


def clean(text: str) -> str:
    """One short line that can close neither the quotes it is shown in, nor a tag of the host's prompt."""
    text = " ".join(printable(text[:2000], 2000).replace('"', "'").split())
    text = re.sub(r"<(?=[^\d= ])", "< ", text)
    return text if len(text) <= NOTE_LENGTH else text[: NOTE_LENGTH - 3] + "..."


# ==== OSV =============================================================================================================


def listed(source: Any, key: str, kind: type) -> list[Any]:
    """Every field of a record is optional, and none is trusted to have its type."""
    value = part(source).get(key)
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []


def text_of(source: Any, key: str) -> str:
    value = part(source).get(key)
    return value if isinstance(value, str) else ""


def plain_name(name: str, ecosystem: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower()) if ecosystem == "PyPI" else name.lower()


def plain_version(version: str) -> str:
    """v1.0, 1.0.0 and 1.0+local are one release."""
    return re.sub(r"^v|(\.0){0,4}(\+.*)?$|[-_]", "", version[:99].lower())


class Entry:
    """What one OSV record says about one package. A record may cover others too."""

    def __init__(self, record: Json, package: Package) -> None:
        self.id, self.summary = text_of(record, "id"), text_of(record, "summary") or text_of(record, "details")
        self.ids = {self.id, *listed(record, "aliases", str)} - {""}
        self.malicious = self.id.startswith("MAL-")
        severity = text_of(record.get("database_specific"), "severity").upper()
        self.severity = severity if severity in SEVERITIES else ""
        self.versions: list[str] = []
        self.events: list[list[Json]] = []
        for affected in listed(record, "affected", dict):
            name, ecosystem = text_of(affected.get("package"), "name"), text_of(affected.get("package"), "ecosystem")
            ours = plain_name(name or package.name, package.ecosystem) == plain_name(package.name, package.ecosystem)
            if ours and ecosystem in ("", package.ecosystem):
                self.versions += listed(affected, "versions", str)
                ranges = [span for span in listed(affected, "ranges", dict) if span.get("type") != "GIT"]
                self.events += [listed(span, "events", dict) for span in ranges]

    def bounds(self, kind: str) -> list[str]:
        return [bound for events in self.events for event in events if (bound := text_of(event, kind))]

    def covers(self, version: str) -> bool:
        """With no version, only a range that is open from 0 counts. Other ranges are OSV's to compare."""
        if not version:
            return [{"introduced": "0"}] in self.events
        return bool(self.events) or not self.versions or plain_version(version) in map(plain_version, self.versions)

    def unfixed(self) -> bool:
        """Might the newest release be affected? It is not when every range ends, or single releases are listed."""
        endless = any(2 * sum("introduced" in event for event in events) > len(events) for events in self.events)
        return endless or not (self.events or self.versions)

    def line(self, *facts: str) -> str:
        aside = ", ".join(filter(None, facts))
        return clean(self.id[:40] + (f" ({aside[:120]})" if aside else "") + (self.summary and f": {self.summary}"))


def merged(entries: list[Entry]) -> Iterator[Entry]:
    """One entry for each flaw, worst first: several databases file the same flaw, under each other's aliases."""
    seen: set[str] = set()
    for entry in sorted(entries, key=lambda entry: (not entry.malicious, SEVERITIES.index(entry.severity))):
        if entry.malicious or not entry.ids & seen:
            yield entry
        seen |= entry.ids


def osv_notes(records: list[Json], package: Package) -> Iterator[Note]:
    """Given a version, OSV returns the records that match it. Given none, it returns every record ever filed."""
    standing = [record for record in records if text_of(record, "id") and not record.get("withdrawn")]
    for entry in merged([Entry(record, package) for record in standing]):
        if entry.malicious and entry.covers(package.version):
            yield MALWARE, entry.line()
        elif entry.malicious:
            releases = entry.versions or [f"from {start}" for start in entry.bounds("introduced")]
            yield BAD_RELEASES, entry.line(*releases[:8], "and more" * (len(releases) > 8))
        elif package.version or entry.unfixed():
            fixes = " or ".join(dict.fromkeys(entry.bounds("fixed")[-3:]))
            yield VULNERABLE, entry.line(entry.severity.lower(), fixes and f"fixed in {fixes}")


def ask_osv(url: str, package: Package, give_up: float) -> Iterator[list[Note]]:
    """Yield the notes so far after each page, so that malware on the first counts even if a later one never comes."""
    query: Json = {"package": {"name": package.name, "ecosystem": package.ecosystem}}
    query.update({"version": package.version} if package.version else {})
    records: list[Json] = []
    while (seconds := give_up - time.monotonic()) > 0:
        response = fetch(url + "/v1/query", query, {}, seconds)
        if response.status != 200:
            raise ServiceError(f"is unavailable (HTTP {response.status})")
        try:
            reply = json.loads(response.text)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict) or not isinstance(reply.get("vulns") or [], list):
            raise ServiceError("is unavailable (its reply is not a list of records)")
        records += listed(reply, "vulns", dict)
        yield list(osv_notes(records, package))
        if not (token := text_of(reply, "next_page_token")):
            return
        query["page_token"] = token
    raise ServiceError("did not answer in time")


# ==== Wellworn ========================================================================================================

# Without a key, one address gets 10 requests a minute and 60 in a UTC day. An empty answer counts too.
PER_MINUTE, PER_DAY, DAY = 10, 60, 24 * 3600
LONGEST_NAME, LONGEST_VERSION = 80, 40  # It cuts longer ones, and would answer for something else.


def spend_quota(url: str) -> None:
    now = time.time()
    with Record("wellworn-quota", url) as quota:
        sent = [then for then in quota.get("sent", []) if 0 <= now - then < DAY]
        today, lately = sum(then // DAY == now // DAY for then in sent), sum(now - then < 60 for then in sent)
        if today >= PER_DAY or lately >= PER_MINUTE or 0 < quota.get("paused", 0) - now <= DAY:
            raise ServiceError("was not asked (its quota is spent)")
        quota["sent"] = [*sent, now]


def pause(url: str, refusal: str) -> None:
    """A refusal quotes the daily reset whichever limit was hit. So wait a minute, and until the reset if it recurs."""
    now = time.time()
    stamp = re.search(r"resets (2\d{3})-(0[1-9]|1[0-2])-(\d\d)T(\d\d):(\d\d):(\d\d)", refusal)
    quoted = calendar.timegm(tuple(map(int, stamp.groups()))) if stamp else 0
    reset = min(quoted, now + DAY) if quoted > now else (now // DAY + 1) * DAY
    with Record("wellworn-quota", url) as quota:
        paused = quota.get("paused", 0)
        if not 0 < paused - now <= DAY:
            quota["paused"] = reset if 0 <= now - paused < 600 else min(reset, now + 60)


def ask_wellworn(url: str, package: Package, give_up: float) -> Iterator[list[Note]]:
    if len(package.name) > LONGEST_NAME or len(package.version) > LONGEST_VERSION:
        return
    spend_quota(url)
    query = {"library": package.name, **({"version": package.version} if package.version else {})}
    response = fetch(f"{url}/api/traps?{urlencode(query)}", None, {}, max(0, give_up - time.monotonic()))
    status, text = response.status, response.text
    if status == 429:
        pause(url, text)
        raise ServiceError("refused (its quota is spent)")
    if status == 204:  # It does not know the library.
        return
    if status != 200 or not text.startswith("TRAPS "):
        raise ServiceError(f"is unavailable (HTTP {status}, with no list of pitfalls)")
    # Each pitfall is an indented line. Its id, like the last line, is of use only to Wellworn's own MCP tool.
    lines = re.findall(r"(?m)^[ \t]+(?:\[\w+\] *)?(\S.*)", text)
    yield [(PITFALL, clean(line)) for line in lines[:8]]
