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
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, kind)]


def text_of(source: Any, key: str) -> str:
    value = as_dict(source).get(key)
    return value if isinstance(value, str) else ""


def plain_name(name: str, ecosystem: str) -> str:
    if ecosystem == "PyPI":
        return re.sub(r"[-_.]+", "-", name.lower())
    return name.lower()


def is_about(affected: Json, package: Package) -> bool:
    """What a record leaves out is taken to match."""
    name = text_of(affected.get("package"), "name") or package.name
    ecosystem = text_of(affected.get("package"), "ecosystem") or package.ecosystem
    if ecosystem != package.ecosystem:
        return False
    return plain_name(name, ecosystem) == plain_name(package.name, ecosystem)


def weaknesses(source: Json) -> list[str]:
    """GitHub lists them by id, and the OpenSSF as objects."""
    details = source.get("database_specific")
    objects = listed(details, "cwes", dict)
    return listed(details, "cwe_ids", str) + [text_of(cwe, "cweId") for cwe in objects]


def first_affected(text: str) -> Version:
    if text == "0":  # OSV's sign for "from the start"
        return OLDEST
    return versions.parse(text) or OLDEST


def is_endless(events: list[Json]) -> bool:
    starts = [event for event in events if "introduced" in event]
    return len(starts) > len(events) - len(starts)


def range_spans(events: list[Json]) -> Iterator[Span]:
    """Events may come in any order. A bound that cannot be read leaves its end open."""
    starts = []
    ends = []
    for event in events:
        if start := text_of(event, "introduced"):
            starts.append(first_affected(start))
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
        self.id = text_of(record, "id")
        self.ids = {self.id, *listed(record, "aliases", str)} - {""}
        self.summary = text_of(record, "summary") or text_of(record, "details")
        severity = text_of(record.get("database_specific"), "severity").upper()
        self.severity = severity if severity in SEVERITIES else ""

        everything = listed(record, "affected", dict)
        ours = [affected for affected in everything if is_about(affected, package)]
        self.is_for_others = bool(everything) and not ours
        self.is_malware_report = self.id.startswith("MAL-")
        embeds_malware = any(EMBEDDED_MALWARE in weaknesses(part) for part in (record, *ours))
        self.malicious = self.is_malware_report or embeds_malware

        self.versions: list[str] = []  # the releases that it lists one by one
        self.ranges: list[list[Json]] = []  # the events of each
        for affected in ours:
            self.versions += listed(affected, "versions", str)
            for one in listed(affected, "ranges", dict):
                if one.get("type") != "GIT":
                    self.ranges.append(listed(one, "events", dict))

    def bounds(self, kind: str) -> list[str]:
        texts = (text_of(event, kind) for events in self.ranges for event in events)
        return list(filter(None, texts))

    def covers(self, version: str) -> bool:
        """For a record that OSV gave for this exact version. Ranges are OSV's to compare."""
        if self.ranges or not self.versions:
            return True
        return versions.parse(version) in map(versions.parse, self.versions)

    def unfixed(self) -> bool:
        """Might the newest release be affected? Not if its ranges end, or it lists releases."""
        if not self.ranges and not self.versions:
            return True
        return any(map(is_endless, self.ranges))

    def spans(self) -> list[Span]:
        """The releases that it is about. If it does not say which, that may be any."""
        if self.is_for_others:
            return []
        spans = []
        for release in map(versions.parse, self.versions):
            spans.append(Span(release, release) if release else EVERYTHING)
        for events in self.ranges:
            spans += range_spans(events)
        return spans or [EVERYTHING]


def known_releases(entry: Entry, ecosystem: str) -> Iterator[Version]:
    """The releases that a record shows to exist. No registry is asked."""
    for text in (*entry.bounds("fixed"), *entry.bounds("last_affected"), *entry.versions):
        if release := versions.parse(text):
            yield release
    if entry.malicious and ecosystem == "npm" and is_hijack(entry):
        for span in entry.spans():
            yield versions.bumped(span.high, 3)


def is_hijack(entry: Entry) -> bool:
    """Were a few releases of a sound npm package hijacked?

    GitHub runs npm. It files a package that is malware throughout as such, and otherwise names
    the hijacked releases, which npm removes. Often it names no fix, as for chalk 5.6.1.
    """
    if not any(name.startswith("GHSA-") for name in entry.ids):
        return False
    spans = entry.spans()
    is_bounded = all(span.low != OLDEST and span.high != NEWEST for span in spans)
    has_a_past = all(span.low not in FIRST_RELEASES for span in spans)
    return is_bounded and has_a_past and not entry.bounds("fixed")


def installed_malware(
    entries: list[Entry], package: Package, requirements: Iterable[str]
) -> set[Entry]:
    """Of OSV's records for this package, those of malware that the install would get."""
    malicious = [entry for entry in entries if entry.malicious]
    if package.version or not malicious:
        return {entry for entry in malicious if entry.covers(package.version)}
    releases = releases_newest_first(entries, package.ecosystem)
    found: set[Entry] = set()
    for requirement in requirements:
        possible = installable(versions.allowed(package.ecosystem, requirement), releases)
        found.update(entry for entry in malicious if versions.shared(entry.spans(), possible))
    return found


def releases_newest_first(entries: list[Entry], ecosystem: str) -> list[Version]:
    """Installers pass over prereleases, so those are left out."""
    known = {release for entry in entries for release in known_releases(entry, ecosystem)}
    return sorted((one for one in known if one.stage != versions.PRERELEASE), reverse=True)


def installable(allowed: list[Span], newest_first: list[Version]) -> list[Span]:
    """An installer takes the newest release that is allowed, so none older than a known one."""
    fitting = (one for one in newest_first if versions.shared(allowed, [Span(one, one)]))
    oldest_possible = next(fitting, OLDEST)
    return versions.shared(allowed, [Span(oldest_possible, NEWEST)])
