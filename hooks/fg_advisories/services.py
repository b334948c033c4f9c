"""Ask OSV and Wellworn about one package. Each gives notes: pairs of a kind and a line of its own text."""

from __future__ import annotations

import calendar
import json
import re
import time
from urllib.parse import urlencode

from cursor_guardrail import Record, ServiceError, TooLarge, fetch, printable
from fg_advisories.records import SEVERITIES, Entry, installed_malware, listed, text_of
from fg_advisories.specs import Package
from fg_advisories.versions import EVERYTHING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from cursor_guardrail import Json

    Note = tuple[str, str]

MALWARE, BAD_RELEASES, VULNERABLE, PITFALL = "malware", "bad-releases", "vulnerable", "pitfall"
LIKELY_MALWARE = "likely-malware"
MOST_OSV_BYTES = 32 << 20  # OSV's own limit
NOTE_LENGTH = 220


def clean(text: str) -> str:
    """One short line that can close neither the quotes it is shown in, nor a tag of the host's prompt."""
    text = " ".join(printable(text[:2000], 2000).replace('"', "'").split())
    text = re.sub(r"<(?=[^\d= ])", "< ", text)
    return text if len(text) <= NOTE_LENGTH else text[: NOTE_LENGTH - 3] + "..."


# ==== OSV =============================================================================================================


def line_of(entry: Entry, *facts: str) -> str:
    aside = ", ".join(filter(None, facts))
    return (
        entry.id[:40]
        + (f" ({aside[:120]})" if aside else "")
        + (entry.summary and f": {entry.summary}")
    )


def bad_releases(entry: Entry) -> list[str]:
    releases = entry.versions or [
        f"from {start}" for start in entry.bounds("introduced") if start != "0"
    ]
    return [*releases[:8], "and more"] if len(releases) > 8 else releases


def merged(entries: list[Entry], malware: set[Entry]) -> Iterator[Entry]:
    """One entry for each flaw, worst first: several databases file the same flaw, under each other's aliases."""

    def rank(entry: Entry) -> tuple[bool, bool, bool, int]:
        is_report = entry.id.startswith("MAL-")
        return (
            entry not in malware,
            not entry.malicious,
            not is_report,
            SEVERITIES.index(entry.severity),
        )

    seen: set[str] = set()
    for entry in sorted(entries, key=rank):
        if not entry.ids & seen:
            yield entry
        seen |= entry.ids


def osv_notes(
    entries: list[Entry], package: Package, requirements: Sequence[str]
) -> Iterator[Note]:
    """Given a version, OSV returns the records that match it. Given none, it returns every record ever filed."""
    malware = installed_malware(entries, package, requirements)
    for entry in merged(entries, malware):
        if entry in malware and (package.version or EVERYTHING in entry.spans()):
            yield MALWARE, line_of(entry)
        elif entry.malicious:
            yield (
                LIKELY_MALWARE if entry in malware else BAD_RELEASES,
                line_of(entry, *bad_releases(entry)),
            )
        elif package.version or entry.unfixed():
            fixes = " or ".join(dict.fromkeys(entry.bounds("fixed")[-3:]))
            yield VULNERABLE, line_of(entry, entry.severity.lower(), fixes and f"fixed in {fixes}")


def osv_text(url: str, query: Json, seconds: float) -> str:
    """One byte more than the limit shows that the reply goes on."""
    response = fetch(url + "/v1/query", query, {}, seconds, most=MOST_OSV_BYTES + 1)
    if response.status != 200:
        raise ServiceError(f"is unavailable (HTTP {response.status})")
    return response.text


def page_of(text: str) -> Json:
    if len(text.encode()) > MOST_OSV_BYTES:
        raise TooLarge("OSV's answer about a package is larger than 32 MiB")
    try:
        reply = json.loads(text)
    except (ValueError, RecursionError):
        reply = None
    if not isinstance(reply, dict) or not isinstance(reply.get("vulns") or [], list):
        raise ServiceError("is unavailable (its reply is not a list of records)")
    return reply


def ask_osv(
    url: str, package: Package, requirements: Sequence[str], give_up: float
) -> Iterator[list[Note]]:
    """Yield the notes so far after each page, so that malware on the first counts even if a later one never comes."""
    query: Json = {"package": {"name": package.name, "ecosystem": package.ecosystem}}
    query.update({"version": package.version} if package.version else {})
    entries: list[Entry] = []
    while (seconds := give_up - time.monotonic()) > 0:
        text = osv_text(url, query, seconds)
        if not entries:
            yield []  # OSV is answering. If time runs out from here on, that is no outage.
        reply = page_of(text)
        for record in listed(reply, "vulns", dict):
            if text_of(record, "id") and not record.get("withdrawn"):
                entries.append(Entry(record, package))
        yield list(osv_notes(entries, package, requirements))
        if not (token := text_of(reply, "next_page_token")):
            return
        query["page_token"] = token
    raise TimeoutError


# ==== Wellworn ========================================================================================================

# Without a key, one address gets 10 requests a minute and 60 in a UTC day. An empty answer counts too.
PER_MINUTE, PER_DAY, DAY = 10, 60, 24 * 3600
LONGEST_NAME, LONGEST_VERSION = 80, 40  # It cuts longer ones, and would answer for something else.


def spend_quota(url: str) -> None:
    now = time.time()
    with Record("wellworn-quota", url) as quota:
        sent = [then for then in quota.get("sent", []) if 0 <= now - then < DAY]
        today, lately = (
            sum(then // DAY == now // DAY for then in sent),
            sum(now - then < 60 for then in sent),
        )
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


def ask_wellworn(
    url: str, package: Package, requirements: Sequence[str], give_up: float
) -> Iterator[list[Note]]:
    if len(package.name) > LONGEST_NAME or len(package.version) > LONGEST_VERSION:
        raise ServiceError("was not asked (the name or version is too long for it)")
    spend_quota(url)
    query = {"library": package.name, **({"version": package.version} if package.version else {})}
    response = fetch(
        f"{url}/api/traps?{urlencode(query)}", None, {}, max(0, give_up - time.monotonic())
    )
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
    yield [(PITFALL, line) for line in lines]
