"""The audit log as one page, which runs no script and asks for nothing from outside."""

from __future__ import annotations

import base64
import hashlib
from collections import Counter
from datetime import datetime

from cursor_guardrail import AUDIT_LOG
from fg_cli.auditlog import Line, cell, items, moment_of, plain, project_name
from fg_cli.identity import machine_name, user_name
from fg_cli.log_actions import actions
from fg_cli.log_chart import NAMES, chart, percent
from fg_cli.log_concerns import is_notable
from fg_cli.log_parts import (
    NO_PROJECT,
    card,
    code,
    grouped,
    hint,
    hosts_of,
    listing,
    noted,
    prose,
    subject,
    when,
    where,
)
from fg_cli.log_style import STYLE
from fg_cli.markup import Markup, joined, start_tag, tag
from fg_cli.wording import counted, from_home
from fg_rules.catalogue import WORK_SAVED, WORK_UNSAVED, meaning
from fg_workspace import snapshot_store

Group = tuple[str, list[Line]]


def largest_first(groups: dict[str, list[Line]]) -> list[Group]:
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def share_bar(lines: list[Line], most: int) -> Markup:
    """A bar as long as the lines are many, in the colours of their decisions."""
    counts = Counter(line["decision"] for line in lines)
    pieces, left = [], 0
    for decision, name in {**NAMES, "allow": "Passed"}.items():
        if count := counts[decision]:
            size = {"x": percent(left / most), "width": percent(count / most), "height": 8}
            tip = tag("title", f"{count:,} {name.lower()}")
            pieces.append(tag("rect", tip, class_=decision, **size))
            left += count
    picture = tag("svg", *pieces, width="100%", height=8, aria_hidden="true")
    return tag("div", tag("b", f"{len(lines):,}"), picture, class_="share")


def top_rules(lines: list[Line]) -> Markup:
    rules = largest_first(grouped(lines, lambda line: items(line, "rules")))
    if not rules:
        return card("rules", "Top rules", hint("No rule fired."))

    def row_of(group: Group) -> list[str]:
        rule, fired = group
        overridden = sum(line["decision"] == "override" for line in fired)
        about = noted(code(rule), prose(meaning(rule)))
        return [about, share_bar(fired, len(rules[0][1])), f"{overridden:,}"]

    heads = ["Rule", "Fired", "Overridden"]
    return card("rules", "Top rules", listing(heads, rules, row_of, "ranks"))


def projects(lines: list[Line]) -> Markup:
    found = largest_first(grouped(lines, lambda line: [cell(line, "workspace")]))

    def row_of(group: Group) -> list[str]:
        workspace, own = group
        counts = Counter(line["decision"] for line in own)
        name = noted(tag("b", project_name(workspace) or NO_PROJECT), from_home(workspace))
        numbers = [f"{counts[decision]:,}" for decision in ("deny", "override", "mask", "save")]
        return [name, hosts_of(own), share_bar(own, len(found[0][1])), *numbers]

    heads = ["Project", "Agents", "Decisions", "Denied", "Overridden", "Masked", "Saved"]
    return card("projects", "Projects", listing(heads, found, row_of, "projects"))


def overrides(lines: list[Line]) -> Markup:
    found = [line for line in reversed(lines) if line["decision"] == "override"]
    if not found:
        return card("overrides", "Overrides", hint("Nobody overrode a denial."))

    def row_of(line: Line) -> list[str]:
        rule, trace = code(cell(line, "rule")), code(cell(line, "trace"))
        return [when(line), where([line]), rule, subject(line), trace]

    advice = hint(
        f"A person allowed {counted(len(found), 'action')} that fg would have denied. "
        "`fg-hooks log TRACE` explains one."
    )
    heads = ["When", "Project", "Rule", "Path or tool", "Trace"]
    return card("overrides", "Overrides", advice, listing(heads, found, row_of))


def snapshots(lines: list[Line]) -> Markup:
    rules = {WORK_SAVED.id, WORK_UNSAVED.id}
    found = [line for line in reversed(lines) if rules.intersection(items(line, "rules"))]
    if not found:
        return card("snapshots", "Snapshots", hint("No work had to be saved."))
    stored = snapshot_store.by_trace()

    def way_back(line: Line) -> str:
        if WORK_UNSAVED.id in items(line, "rules"):
            return tag("b", "Could not be saved", class_="lost")
        if (trace := cell(line, "trace")) in stored:
            return code(f"fg-hooks undo {trace}")
        return tag("small", "No longer stored")

    def row_of(line: Line) -> list[str]:
        return [when(line), where([line]), subject(line), way_back(line)]

    advice = hint(f"{counted(len(found), 'action')} put unsaved work at stake. fg saves it first.")
    heads = ["When", "Project", "Path or tool", "To restore it"]
    return card("snapshots", "Snapshots", advice, listing(heads, found, row_of))


def period(lines: list[Line]) -> str:
    first, last = (moment_of(line).astimezone() for line in (lines[0], lines[-1]))
    dates = dict.fromkeys(f"{day.day} {day:%B %Y}" for day in (first, last))
    return " to ".join(dates)


def header(lines: list[Line], filters: dict[str, object]) -> Markup:
    facts = [f"{user_name()} on {machine_name()}"]
    if lines:
        facts += [period(lines), counted(len(lines), "decision")]
    parts = [tag("h1", "Agent guard report"), tag("p", " \u00b7 ".join(facts))]
    if filters:
        chosen = ", ".join(f"{name} {plain(value)}" for name, value in filters.items())
        parts.append(tag("p", f"Only a part of the log is counted: {chosen}.", class_="filtered"))
    return tag("header", *parts)


def sections(lines: list[Line]) -> list[str]:
    if not lines:
        advice = hint(
            "If an agent has worked in this time, run `fg-hooks doctor`: "
            "the guard or its log may be off."
        )
        return [card("empty", "No decisions to show", advice)]
    notable = list(filter(is_notable, lines))
    return [
        actions(notable, len(lines)),
        tag("h2", "Activity", class_="part"),
        card("decisions", "Decisions over time", chart(lines)),
        top_rules(notable),
        projects(lines),
        overrides(notable),
        snapshots(notable),
    ]


def footer() -> Markup:
    now = datetime.now().astimezone()
    return tag(
        "footer",
        f"Made by fg on {now.day} {now:%B %Y at %H:%M} from {plain(from_home(AUDIT_LOG))}. "
        f"Times are in {plain(now.tzname())}. "
        "The log holds no command, prompt, file text or secret.",
    )


def head(title: str) -> Markup:
    style_hash = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    return tag(
        "head",
        start_tag("meta", charset="utf-8"),
        start_tag("meta", http_equiv="Content-Security-Policy", content=policy),
        start_tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        start_tag("link", rel="icon", href="data:,"),  # or a browser asks the server for one
        tag("title", title),
        tag("style", Markup(STYLE)),
    )


def page(lines: list[Line], filters: dict[str, object]) -> str:
    """It is all ASCII, so that no shell's redirection can spoil it."""
    lines = sorted(lines, key=lambda line: line["time"])
    title = f"fg: {period(lines)}" if lines else "fg: no decisions"
    body = tag("body", header(lines, filters), tag("main", *sections(lines)), footer())
    whole = joined([Markup("<!doctype html>\n"), tag("html", head(title), body, lang="en"), "\n"])
    return whole.encode("ascii", "xmlcharrefreplace").decode()
