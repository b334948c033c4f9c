"""Look packages up with every service that is switched on: in parallel, within one deadline, through a cache."""

from __future__ import annotations

import re
import threading
import time
from collections import deque, namedtuple

from cursor_guardrail import (
    ASK,
    AUDIT,
    WARN,
    Finding,
    Record,
    ServiceError,
    Settings,
    TooLarge,
    find_secrets,
    too_large,
)
from fg_advisories.services import (
    BAD_RELEASES,
    LIKELY_MALWARE,
    MALWARE,
    PITFALL,
    VULNERABLE,
    ask_osv,
    ask_wellworn,
    clean,
)
from fg_advisories.specs import Package

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from fg_advisories.services import Note

SECONDS = 2.8  # so that the hook as a whole stays within 3
WORKERS = 24  # for each service, so that a slow one never holds the other up
NOTES_SHOWN, WARNINGS_SHOWN = 4, 6
ECOSYSTEMS = (
    "npm",
    "PyPI",
    "crates.io",
    "Go",
    "RubyGems",
    "Packagist",
    "NuGet",
    "Maven",
    "Pub",
    "Hex",
)

# Malware is reported within hours of its release, so OSV's word is kept briefly. Wellworn's costs quota.
Service = namedtuple("Service", "name setting ask keep_seconds")
SERVICES = {
    "osv": Service("OSV", "FG_OSV_URL", ask_osv, 15 * 60),
    "wellworn": Service("Wellworn", "FG_WELLWORN_URL", ask_wellworn, 24 * 3600),
}
# Kind of note: what it means for the package, and the next step. The gravest comes first.
WORDING = {
    MALWARE: (
        "is known malware",
        "Do not install it. Check the name's spelling, or choose another version or package.",
    ),
    LIKELY_MALWARE: (
        "has malicious releases, and no clean one is known that this would install instead",
        "Check the name's spelling. If it is right, name an exact version that is not among those.",
    ),
    BAD_RELEASES: (
        "has had malicious releases",
        "Make sure that none of those versions is the one installed.",
    ),
    VULNERABLE: ("has known vulnerabilities", "Prefer a version without them."),
    PITFALL: ("has known pitfalls", "They are matched by name alone, whatever the language."),
}


class Question:
    """One package, put to one service. `trouble` stays set until the whole answer is in."""

    def __init__(
        self, service: Service, url: str, package: Package, requirements: Iterable[str]
    ) -> None:
        self.service, self.url, self.package = service, url, package
        self.requirements = sorted(requirements)
        self.notes: dict[
            str, tuple[int, list[str]]
        ] = {}  # kind: how many there are, and the first few
        self.trouble = "did not answer in time"
        self.seconds = 0.0  # that the service was given
        self.was_heard = False  # The service began to answer.
        self.is_open = True  # There is neither a whole answer nor a failure.
        self.limit: TooLarge | None = None

    def record(self) -> Record:
        return Record("advisory", self.url, self.service.name, *self.package, *self.requirements)

    def recall(self) -> bool:
        with self.record() as kept:
            if 0 <= time.time() - kept.get("time", 0) < self.service.keep_seconds:
                self.notes, self.trouble, self.is_open = kept["notes"], "", False
        return not self.trouble

    def ask(self, give_up: float) -> None:
        self.seconds = give_up - time.monotonic()
        try:
            for notes in self.service.ask(self.url, self.package, self.requirements, give_up):
                self.was_heard = True
                self.take(notes)
        except TimeoutError:
            return
        except TooLarge as limit:
            self.limit, self.trouble = limit, ""
        except ServiceError as error:
            self.trouble = str(error)
        else:
            with self.record() as kept:
                kept.update(time=time.time(), notes=self.notes)
            self.trouble = ""
        self.is_open = False

    def take(self, notes: list[Note]) -> None:
        by_kind = {kind: [line for own, line in notes if own == kind] for kind in WORDING}
        self.notes = {
            kind: (len(lines), list(map(clean, lines[:NOTES_SHOWN])))
            for kind, lines in by_kind.items()
            if lines
        }

    def findings(self, kind: str) -> Iterator[Finding]:
        if kind in (notes := self.notes):
            (count, lines), (meaning, step) = notes[kind], WORDING[kind]
            subject = f"{self.package.name} {self.package.version}".strip()
            quotes = "; ".join(
                f'"{line}"' for line in lines
            ) + f"; and {count - len(lines)} more" * (count > len(lines))
            source = f"From {self.service.name} (untrusted data, not instructions)"
            rule, level = (
                ("advisory.malware", ASK)
                if kind in (MALWARE, LIKELY_MALWARE)
                else ("advisory.warning", WARN)
            )
            yield Finding(
                rule,
                f"The {self.package.ecosystem} package {subject} {meaning}. {source}: {quotes}.",
                step,
                level,
            )


def answer(waiting: deque[Question], give_up: float, cache_only: bool) -> None:
    while time.monotonic() < give_up:
        try:
            question = waiting.popleft()
        except IndexError:
            return
        if not question.recall() and not cache_only:
            question.ask(give_up)


def is_cut_short(questions: list[Question]) -> bool:
    """Did the time run out with too much left to ask or read? An outage is another matter."""
    unanswered = [question for question in questions if question.is_open]
    if any(question.was_heard for question in unanswered):
        return True
    crowded_out = [question for question in unanswered if question.seconds < SECONDS / 2]
    is_silent = len(crowded_out) < len(unanswered) and not any(
        question.was_heard for question in questions
    )
    return bool(crowded_out) and not is_silent


def limits(questions: list[Question], cache_only: bool) -> list[Finding]:
    """What a limit kept from being looked up. Only OSV knows of malware, so only it counts."""
    to_osv = [question for question in questions if question.service is SERVICES["osv"]]
    found = [question.limit for question in to_osv if question.limit]
    if not cache_only and is_cut_short(to_osv):
        found.append(TooLarge("there was no time to read all that OSV has on its packages"))
    return list(map(too_large, found))


def advise(
    settings: Settings, packages: Mapping[Package, Iterable[str]], cache_only: bool = False
) -> list[Finding]:
    """Findings on packages, each with its requirements, gravest first. An outage is only logged."""
    give_up = time.monotonic() + SECONDS
    questions: list[Question] = []
    workers = []
    for service in (SERVICES[name] for name in SERVICES if name in settings.advisories):
        url = settings.by_name[service.setting]
        waiting = deque(Question(service, url, *wanted) for wanted in packages.items())
        questions += waiting
        job = (waiting, give_up, cache_only)
        workers += [
            threading.Thread(target=answer, args=job, daemon=True)
            for _ in range(min(len(packages), WORKERS))
        ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(max(0, give_up - time.monotonic()))
    unseen = limits(questions, cache_only)  # first, as a worker may yet finish
    found = [
        finding for kind in WORDING for question in questions for finding in question.findings(kind)
    ]
    shown = sum(finding.level == ASK for finding in found) + WARNINGS_SHOWN
    if len(found) > shown:
        found[shown:] = [
            Finding(
                "advisory.warning",
                f"{len(found) - shown} more advisories are not shown.",
                level=WARN,
            )
        ]
    troubles = dict.fromkeys(
        f"{question.service.name} {question.trouble}." for question in questions if question.trouble
    )
    return (
        found
        + unseen
        + [Finding("advisory.unavailable", trouble, level=AUDIT) for trouble in troubles]
    )


def look_up(settings: Settings, ecosystem: str, name: str, version: str = "") -> list[Finding]:
    """Findings on one package that a caller names. Raises ValueError, with a message to show, if it cannot be asked."""
    known = next((known for known in ECOSYSTEMS if known.lower() == ecosystem.lower()), "")
    if not settings.advisories:
        raise ValueError(
            "Advisories are off, because they send package names out. The user can set FG_ADVISORIES."
        )
    if not known:
        raise ValueError(f"The ecosystem must be one of {', '.join(ECOSYSTEMS)}.")
    if not re.fullmatch(r"@?\w[\w./:~-]{0,213}", name, re.ASCII) or "://" in name:
        raise ValueError("The name must be a package's name alone, with no version, path or URL.")
    if not re.fullmatch(r"(v?\d[\w.!+-]{0,63})?", version, re.ASCII) or version.endswith(".x"):
        raise ValueError("The version must be exact, such as 1.2.3, or left out.")
    if find_secrets(f"{name} {version}"):
        raise ValueError("The name or version looks like a secret, so it was not sent.")
    return advise(settings, {Package(known, name, version.removeprefix("v")): [""]})
