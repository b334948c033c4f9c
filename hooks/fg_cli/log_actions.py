"""The top of the report page: what needs action."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from cursor_guardrail import PERSONAL
from fg_cli.auditlog import Line, cell, items, short_path, tool_of
from fg_cli.log_concerns import (
    EXPOSED,
    KEPT,
    ROUTES,
    WRITTEN,
    fate_of_secrets,
    is_bypass,
    missed_checks,
    secret_rule,
)
from fg_cli.log_parts import (
    MOST_ROWS,
    card,
    code,
    grouped,
    hint,
    listing,
    noted,
    prose,
    some_of,
    span_of,
    subject,
    when,
    where,
)
from fg_cli.markup import Markup, folded, joined, tag
from fg_cli.rotation import where_to_rotate
from fg_cli.wording import counted

UNNAMED = "Kind not logged"


@dataclass
class Concern:
    """One kind of thing to act on: a tile with its count, and a card with the particulars."""

    name: str
    count: int
    title: str
    summary: str
    body: Markup
    tone: str = "bad"
    doubts: int = 0  # of things that only a person can tell to be harmless

    def tile(self) -> Markup:
        parts = [tag("b", f"{self.count:,}"), tag("span", self.title), tag("small", self.summary)]
        if not self.count:
            return tag("div", *parts, class_="tile good")
        return tag("a", *parts, href=f"#{self.name}", class_=f"tile {self.tone}")

    def card(self) -> str:
        if not self.body:
            return ""
        return card(self.name, self.title, self.body, tone=self.tone if self.count else "")


# ==== Secrets =====================================================================================


@dataclass
class Sighting:
    """A kind of secret, or a variable, in one project. The log cannot tell values apart."""

    label: str
    lines: list[Line]


def labels_in(line: Line) -> list[str]:
    if labels := [label for label in items(line, "secrets") if label not in PERSONAL]:
        return labels
    if secret_rule(line).startswith("credential."):
        return [posixpath.basename(cell(line, "path")) or UNNAMED]
    return [UNNAMED]


def sightings(lines: list[Line]) -> Iterator[list[Sighting]]:
    """The exposed, the written and the kept, the latest first. Each counts by its worst fate."""

    def keys(line: Line) -> list[tuple[str, str]]:
        return [(label, cell(line, "workspace")) for label in labels_in(line)]

    by_fate = grouped(lines, lambda line: [fate_of_secrets(line)])
    told: set[tuple[str, str]] = set()
    for fate in (EXPOSED, WRITTEN, KEPT):
        groups = grouped(by_fate.get(fate, []), keys)
        found = [Sighting(key[0], seen) for key, seen in groups.items() if key not in told]
        told.update(groups)
        yield sorted(found, key=lambda sighting: sighting.lines[-1]["time"], reverse=True)


def route_of(line: Line) -> str:
    route = ROUTES[secret_rule(line)]
    if line.get("host") == "ingress":  # It masks what goes to a model, and only watches the reply.
        return "Written by the model in a reply"
    if line["decision"] == "ask":
        return f"{route}, if the host's prompt was approved"
    if line["decision"] == "override":
        return f"{route}, after an override"
    return route


def exposed_row(sighting: Sighting) -> list[str]:
    lines = sighting.lines
    routes = some_of(map(route_of, lines))
    return [
        tag("b", sighting.label, class_="name"),
        where(lines),
        noted(routes, some_of(map(subject, lines))),
        span_of(lines),
        tag("div", prose(where_to_rotate("SECRET", sighting.label))),
    ]


def held_row(sighting: Sighting) -> list[str]:
    lines = sighting.lines
    outcomes = some_of("masked" if line["decision"] == "mask" else "stopped" for line in lines)
    rules = some_of(map(secret_rule, lines))
    outcome = noted(f"{outcomes.capitalize()} ({rules})", some_of(map(subject, lines)))
    return [tag("span", sighting.label, class_="name"), where(lines), outcome, span_of(lines)]


def held_list(found: list[Sighting], summary: str) -> str:
    if not found:
        return ""
    heads = ["Secret", "Project", "Outcome", "Last seen"]
    return folded(summary, listing(heads, found, held_row, open_rows=MOST_ROWS))


def secrets(lines: list[Line]) -> Concern:
    exposed, written, kept = sightings(lines)
    parts: list[str] = []
    if exposed:
        heads = ["Secret", "Project", "How it got out", "Last seen", "Where to rotate it"]
        parts += [
            hint("These reached a model or git's history. Revoke each one and issue a new one."),
            listing(heads, exposed, exposed_row, "rotate", MOST_ROWS),
        ]
    elif written or kept:
        parts.append(hint("The log shows none that got past fg."))
    if any(sighting.label == UNNAMED for sighting in exposed):
        parts.append(hint("An older fg logged no kind. `fg-hooks review` finds it in the chats."))
    parts += [
        held_list(
            written,
            f"{counted(len(written), 'secret')} stopped or masked after the agent typed the value. "
            "The model knew it, so rotate any that is real",
        ),
        held_list(kept, f"{counted(len(kept), 'secret')} stopped or masked in time. No action"),
    ]
    summary = f"and {len(written) + len(kept):,} stopped or masked"
    if written:
        summary += f", {len(written):,} of them to check"
    title = "Secrets to rotate"
    return Concern("secrets", len(exposed), title, summary, joined(parts), doubts=len(written))


# ==== Unchecked actions ===========================================================================


def unchecked_row(entry: tuple[str, list[Line]]) -> list[str]:
    cause, lines = entry
    return [tag("b", cause), where(lines), some_of(map(tool_of, lines)), span_of(lines)]


def unchecked(lines: list[Line], total: int) -> Concern:
    missed = [line for line in lines if missed_checks(line)]
    body = Markup()
    if missed:
        advice = hint(
            "These went ahead without one of their checks. `fg-hooks doctor` finds the cause of "
            "an outage, and `FIRERAVEN_FAIL_MODE=closed` denies while FireGuard is away."
        )
        causes = list(grouped(missed, missed_checks).items())
        heads = ["Cause", "Project", "Tools", "Last seen"]
        body = joined([advice, listing(heads, causes, unchecked_row)])
    summary = f"of {counted(total, 'decision')}"
    return Concern("unchecked", len(missed), "Actions that passed unchecked", summary, body, "warn")


# ==== Denials that did not hold ===================================================================


def bypass_row(entry: tuple[Line, Line | None]) -> list[str]:
    line, denial = entry
    before = noted(code(cell(denial, "rule")), short_path(denial)) if denial else "not logged"
    return [when(line), where([line]), tool_of(line), before, code(cell(line, "trace"))]


def bypasses(lines: list[Line]) -> Concern:
    last_denials: dict[str, Line] = {}
    found = []
    for line in lines:
        if line["decision"] == "deny" and (chat := cell(line, "chat")):
            last_denials[chat] = line
        elif is_bypass(line):
            found.append((line, last_denials.get(cell(line, "chat"))))
    body = Markup()
    if found:
        advice = hint(
            "fg denied these calls, and the host ran them all the same. Look at what each did, "
            "and at the host's plugins and other hooks: one may approve what fg denies."
        )
        heads = ["When", "Project", "Tool", "The chat's last denial", "Trace"]
        body = joined([advice, listing(heads, found[::-1], bypass_row)])
    summary = "of " + counted(sum(line["decision"] == "deny" for line in lines), "denial")
    return Concern("bypassed", len(found), "Denials that did not hold", summary, body)


def actions(lines: list[Line], total: int) -> Markup:
    """From the notable lines, which are some of `total` decisions."""
    concerns = [secrets(lines), unchecked(lines, total), bypasses(lines)]
    title = "Nothing needs action"
    if any(each.count for each in concerns):
        title = "Needs action"
    elif any(each.doubts for each in concerns):
        title = "Worth a look"
    tiles = tag("div", *(each.tile() for each in concerns), class_="tiles")
    return joined([tag("h2", title, class_="part"), tiles, *(each.card() for each in concerns)])
