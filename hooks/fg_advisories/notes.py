"""What a service says about a package, and how that is put to the agent."""

from __future__ import annotations

import re

from cursor_guardrail import Fields, Rule, printable
from fg_rules.catalogue import ADVISORY_MALWARE, ADVISORY_WARNING

NOTE_LENGTH = 220
MOST_READ = 2000  # characters of a note, which are masked before it is cut


class Kind(Fields):
    name: str  # in the cache
    rule: Rule
    meaning: str  # for the package
    step: str


MALWARE = Kind(
    "malware",
    ADVISORY_MALWARE,
    meaning="is known malware",
    step="Do not install it. Check the name's spelling, or choose another version or package.",
)
LIKELY_MALWARE = Kind(
    "likely-malware",
    ADVISORY_MALWARE,
    meaning="has malicious releases, and no clean one is known that this would install instead",
    step="Check the name's spelling. "
    "If it is right, name an exact version that is not among those.",
)
BAD_RELEASES = Kind(
    "bad-releases",
    ADVISORY_WARNING,
    meaning="has had malicious releases",
    step="Make sure that none of those versions is the one installed.",
)
VULNERABLE = Kind(
    "vulnerable",
    ADVISORY_WARNING,
    meaning="has known vulnerabilities",
    step="Prefer a version without them.",
)
PITFALL = Kind(
    "pitfall",
    ADVISORY_WARNING,
    meaning="has known pitfalls",
    step="They are matched by name alone, whatever the language.",
)
GRAVEST_FIRST = (MALWARE, LIKELY_MALWARE, BAD_RELEASES, VULNERABLE, PITFALL)


class Note(Fields):
    kind: Kind
    line: str  # of the service's own text


def clean(text: str) -> str:
    """One short line that can close neither the quotes around it nor a tag of the host's prompt."""
    text = printable(text[:MOST_READ], MOST_READ).replace('"', "'")
    text = " ".join(text.split())
    text = re.sub(r"<(?=[^\d= ])", "< ", text)
    if len(text) > NOTE_LENGTH:
        return text[: NOTE_LENGTH - 3] + "..."
    return text
