"""What OSV's records say about one package, and whether an install would get malware."""

from __future__ import annotations

import re

from cursor_guardrail import as_dict
from fg_advisories import versions
from fg_advisories.specs import Package
from fg_advisories.versions import EVERYTHING, NEWEST, OLDEST, Span, Version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from cursor_guardrail import Json

SEVERITIES = ("CRITICAL", "HIGH", "MODERATE", "MEDIUM", "LOW", "")
EMBEDDED_MALWARE = "CWE-506"
FIRST_RELEASES = [versions.parse(text) for text in ("0.0.0", "0.0.1", "0.1.0", "1.0.0")]


def listed(source: Any, key: str, kind: type) -> list[Any]:
    """Every field of a record is optional, and none is trusted to have its type."""
    value = as_dict(source).get(key)
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []


def text_of(source: Any, key: str) -> str:
    value = as_dict(source).get(key)
    return value if isinstance(value, str) else ""


def plain_name(name: str, ecosystem: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower()) if ecosystem == "PyPI" else name.lower()


def is_about(affected: Json, package: Package) -> bool:
    name, ecosystem = (
        text_of(affected.get("package"), "name"),
        text_of(affected.get("package"), "ecosystem"),
    )
    ours = plain_name(name or package.name, package.ecosystem) == plain_name(
        package.name, package.ecosystem
    )
    return ours and ecosystem in ("", package.ecosystem)


def weaknesses(source: Json) -> list[str]:
    """GitHub lists them by id, and the OpenSSF as objects."""
    details = source.get("database_specific")
    return listed(details, "cwe_ids", str) + [
        text_of(cwe, "cweId") for cwe in listed(details, "cwes", dict)
    ]


def range_spans(events: list[Json]) -> Iterator[Span]:
    """Events may come in any order. A bound that cannot be read leaves its end open."""
    starts, ends = [], []
    for event in events:
        if start := text_of(event, "introduced"):
            starts.append(OLDEST if start == "0" else versions.parse(start) or OLDEST)
        if fixed := versions.parse(text_of(event, "fixed")):
            ends.append(versions.below(fixed))
        if last := versions.parse(text_of(event, "last_affected")):
            ends.append(last)
    ends.sort(reverse=True)
    for low in sorted(starts) or [OLDEST]:
        while ends and ends[-1] < low:
            ends.pop()
        yield Span(low, ends[-1] if ends else NEWEST)


class Entry:
    """What one OSV record says about one package. A record may cover others too."""

    def __init__(self, record: Json, package: Package) -> None:
        self.id, self.summary = (
            text_of(record, "id"),
            text_of(record, "summary") or text_of(record, "details"),
        )
        self.ids = {self.id, *listed(record, "aliases", str)} - {""}
        severity = text_of(record.get("database_specific"), "severity").upper()
        self.severity = severity if severity in SEVERITIES else ""
        everything = listed(record, "affected", dict)
        ours = [affected for affected in everything if is_about(affected, package)]
        self.is_for_others = bool(everything) and not ours
        named = [weakness for source in (record, *ours) for weakness in weaknesses(source)]
        self.malicious = self.id.startswith("MAL-") or EMBEDDED_MALWARE in named
        self.versions: list[str] = []
        self.events: list[list[Json]] = []
        for affected in ours:
            self.versions += listed(affected, "versions", str)
            ranges = [
                span for span in listed(affected, "ranges", dict) if span.get("type") != "GIT"
            ]
            self.events += [listed(span, "events", dict) for span in ranges]

    def bounds(self, kind: str) -> list[str]:
        return [
            bound for events in self.events for event in events if (bound := text_of(event, kind))
        ]

    def covers(self, version: str) -> bool:
        """For a record that OSV gave for this exact version. Ranges are OSV's to compare."""
        if self.events or not self.versions:
            return True
        return versions.parse(version) in map(versions.parse, self.versions)

    def unfixed(self) -> bool:
        """Might the newest release be affected? It is not when every range ends, or single releases are listed."""
        endless = any(
            2 * sum("introduced" in event for event in events) > len(events)
            for events in self.events
        )
        return endless or not (self.events or self.versions)

    def spans(self) -> list[Span]:
        """The releases that it is about. If it does not say which, that may be any."""
        if self.is_for_others:
            return []
        spans = [
            Span(one, one) if one else EVERYTHING for one in map(versions.parse, self.versions)
        ]
        return spans + [span for events in self.events for span in range_spans(events)] or [
            EVERYTHING
        ]


def known_releases(entry: Entry, ecosystem: str) -> Iterator[Version]:
    """The releases that a record shows to exist. No registry is asked."""
    for text in (*entry.bounds("fixed"), *entry.bounds("last_affected"), *entry.versions):
        if release := versions.parse(text):
            yield release
    if entry.malicious and ecosystem == "npm" and is_hijack(entry):
        for span in entry.spans():
            yield versions.bumped(span.high, 3)


def is_hijack(entry: Entry) -> bool:
    """GitHub runs npm. It files a package that is malware throughout as such, and otherwise names
    the hijacked releases, which npm removes. Often it names no fix, as for chalk 5.6.1.
    """
    if not any(name.startswith("GHSA-") for name in entry.ids):
        return False
    bounded = (span.low != OLDEST and span.high != NEWEST for span in entry.spans())
    has_a_past = (span.low not in FIRST_RELEASES for span in entry.spans())
    return all(bounded) and all(has_a_past) and not entry.bounds("fixed")


def installed_malware(
    entries: list[Entry], package: Package, requirements: Iterable[str]
) -> set[Entry]:
    """Of OSV's records for this package, those of malware that the install would get."""
    malicious = [entry for entry in entries if entry.malicious]
    if package.version or not malicious:
        return {entry for entry in malicious if entry.covers(package.version)}
    known = {release for entry in entries for release in known_releases(entry, package.ecosystem)}
    # Installers pass over prereleases.
    newest_first = sorted((one for one in known if one.stage != versions.PRERELEASE), reverse=True)
    found: set[Entry] = set()
    for requirement in requirements:
        allowed = versions.allowed(package.ecosystem, requirement)
        # An installer takes the newest release that is allowed, so none older than this one.
        fitting = (one for one in newest_first if versions.shared(allowed, [Span(one, one)]))
        possible = versions.shared(allowed, [Span(next(fitting, OLDEST), NEWEST)])
        found.update(entry for entry in malicious if versions.shared(entry.spans(), possible))
    return found
