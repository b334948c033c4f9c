"""Put versions in order, and read a requirement such as `>=1,<2` as the spans that it allows."""

from __future__ import annotations

import re
from collections import namedtuple

from cursor_guardrail import TooLarge, unique

# The stages of a version, in their order.
PRERELEASE = -1
FINAL = 0
POST = 1

# These are tuples, so that they sort. `nudge` is -1 just below a version and 1 just above it, so
# every span includes its ends.
Version = namedtuple("Version", ["numbers", "stage", "tag", "nudge"], defaults=[FINAL, (), 0])
Span = namedtuple("Span", ["low", "high"])

OLDEST = Version((), PRERELEASE)
NEWEST = Version((float("inf"),))
EVERYTHING = Span(OLDEST, NEWEST)
MOST_CLAUSES = 100
VERSION = r"v?(\d{1,30}(?:\.\d{1,30})*)([a-z._-][\w.-]*)?"
CLAUSE = r"(===?|[<>!~]=|~>|[<>=^~]|) ?v?(\d[\w.!+*-]*)"
WILDCARD = r"(\.[*xX]){1,3}$"
# In these, 1.2 stands for every 1.2.x. In the others it is 1.2.0.
THREE_PARTS = ("npm", "crates.io", "Go")


def parse(text: str) -> Version | None:
    """v1.0, 1.0.0 and 1.0+local are one release."""
    without_local = text.lower().partition("+")[0]
    match = re.fullmatch(VERSION, without_local)
    if not match:
        return None
    numbers = [int(number) for number in match[1].split(".")]
    while numbers and not numbers[-1]:
        numbers.pop()
    pieces = re.findall(r"[a-z]+|\d+", match[2] or "")
    tag = tuple(piece.rjust(30) for piece in pieces)  # padded, so that rc9 sorts before rc10
    return Version(tuple(numbers), stage_of(pieces), tag)


def stage_of(tag: list[str]) -> int:
    if not tag:
        return FINAL
    if tag[0] in ("post", "p", "patch"):
        return POST
    return PRERELEASE


def below(version: Version) -> Version:
    return version._replace(nudge=-1)


def above(version: Version) -> Version:
    return version._replace(nudge=1)


def bumped(version: Version, parts: int) -> Version:
    """The first release that differs within so many parts: for 1.2.3 and 2 parts, 1.3."""
    padded = [*version.numbers] + [0] * parts
    *same, last = padded[:parts]
    return Version((*same, last + 1))


def series(version: Version, parts: int) -> Span:
    """From a version to the last one that begins with the same parts."""
    start_of_next = bumped(version, parts)._replace(stage=PRERELEASE)
    return Span(version, below(start_of_next))


def shared(some: list[Span], others: list[Span]) -> list[Span]:
    spans = []
    for one in some:
        for other in others:
            span = Span(max(one.low, other.low), min(one.high, other.high))
            if span.low <= span.high:
                spans.append(span)
    return spans


def compatible_parts(ecosystem: str, sign: str, version: Version, written: int) -> int:
    """How many parts of a version `^`, `~`, `~=` or `~>` holds still."""
    if sign == "^":
        return next((at for at, number in enumerate(version.numbers, 1) if number), written)
    if sign == "~" and ecosystem != "Packagist":
        return min(written, 2)
    return max(1, written - 1)


def clause_spans(ecosystem: str, sign: str, text: str) -> list[Span]:
    stem = re.sub(WILDCARD, "", text)
    version = parse(stem)
    if not version:
        return [EVERYTHING]
    has_wildcard = stem != text
    numbers = re.split(r"[^\d.]", stem)[0].strip(".")
    written = len(numbers.split("."))
    if not sign and ecosystem == "crates.io" and not has_wildcard:
        sign = "^"
    if sign.startswith(("^", "~")):
        return [series(version, compatible_parts(ecosystem, sign, version, written))]
    if has_wildcard or (written < 3 and ecosystem in THREE_PARTS):
        return compared(sign, series(version, written))
    return compared(sign, Span(version, version))


def compared(sign: str, named: Span) -> list[Span]:
    """The releases that stand to those named as the sign says."""
    older = Span(OLDEST, below(named.low))
    newer = Span(above(named.high), NEWEST)
    by_sign = {
        "<": [older],
        "<=": [Span(OLDEST, named.high)],
        ">": [newer],
        ">=": [Span(named.low, NEWEST)],
        "!=": [older, newer],
    }
    return by_sign.get(sign, [named])


def allowed(ecosystem: str, requirement: str) -> list[Span]:
    """A tag, a branch or a variable may stand for any release."""
    if len(re.findall(CLAUSE, requirement)) > MOST_CLAUSES:
        raise TooLarge(f"a package's requirement has more than {MOST_CLAUSES} parts")
    spans = []
    for choice in re.split(r"\|\|?", requirement):
        choice = re.sub(r"^ ?(\S+) - ", r">=\1 <=", choice)  # npm's 1.0 - 2.0
        if not re.fullmatch("[ ,()]*", re.sub(CLAUSE, "", choice)):
            return [EVERYTHING]
        own = [EVERYTHING]
        for sign, text in re.findall(CLAUSE, choice):
            own = shared(own, clause_spans(ecosystem, sign, text))
        spans += own
    return unique(spans)
