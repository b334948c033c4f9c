"""The pieces that the sections of the report page share."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from fg_cli.auditlog import Line, cell, moment_of, project_name, short_path, tool_of
from fg_cli.markup import Markup, folded, joined, table, tag
from fg_cli.wording import from_home
from fg_hosts.catalogue import HOSTS

Key = TypeVar("Key")
Item = TypeVar("Item")

OPEN_ROWS, MOST_ROWS = 6, 300
MOST_NAMES = 4
NO_PROJECT = "not logged"


def grouped(lines: Iterable[Line], keys: Callable[[Line], Iterable[Key]]) -> dict[Key, list[Line]]:
    """Each line goes under every key that it gives."""
    groups = defaultdict(list)
    for line in lines:
        for key in keys(line):
            groups[key].append(line)
    return groups


def when(line: Line) -> Markup:
    local = moment_of(line).astimezone()
    return tag("time", f"{local:%a} {local.day} {local:%b, %H:%M}", datetime=line["time"])


def noted(text: str, note: str) -> Markup:
    """A cell's text, with a quieter line below it."""
    return tag("div", text, tag("small", note) if note else "")


def span_of(lines: list[Line]) -> Markup:
    """When it last happened, and how often since when."""
    if len(lines) == 1:
        return when(lines[0])
    return noted(when(lines[-1]), joined([f"{len(lines):,} times since ", when(lines[0])]))


def some_of(names: Iterable[str]) -> str:
    """The commonest names, and how many more there are."""
    ranked = [name for name, _ in Counter(names).most_common() if name]
    more = f" and {len(ranked) - MOST_NAMES:,} more" if len(ranked) > MOST_NAMES else ""
    return ", ".join(ranked[:MOST_NAMES]) + more


def hosts_of(lines: list[Line]) -> str:
    counts = Counter(cell(line, "host") for line in lines)
    return some_of(HOSTS[name].title if name in HOSTS else name for name, _ in counts.most_common())


def where(lines: list[Line]) -> Markup:
    """The projects, with the hosts below them."""
    projects = some_of(project_name(cell(line, "workspace")) for line in lines)
    folders = some_of(from_home(cell(line, "workspace")) for line in lines)
    return noted(tag("span", projects or NO_PROJECT, title=folders), hosts_of(lines))


def subject(line: Line) -> str:
    return short_path(line) or tool_of(line)


def code(text: str) -> Markup:
    return tag("code", text)


def prose(text: str) -> Markup:
    """Our own words, with commands between backticks."""
    parts = enumerate(text.split("`"))
    return joined(code(part) if number % 2 else part for number, part in parts)


def hint(text: str) -> Markup:
    return tag("p", prose(text), class_="hint")


def listing(
    heads: list[str],
    entries: list[Item],
    row_of: Callable[[Item], list[str]],
    kind: str = "",
    open_rows: int = OPEN_ROWS,
) -> Markup:
    """A table whose first rows show. More are folded, and the rest are counted."""
    parts = [table(heads, map(row_of, entries[:open_rows]), kind)]
    if more := entries[open_rows:MOST_ROWS]:
        parts.append(folded(f"{len(more):,} more", table(heads, map(row_of, more), kind)))
    if rest := entries[MOST_ROWS:]:
        parts.append(hint(f"{len(rest):,} more are left out. Narrow the page with `--since`."))
    return joined(parts)


def card(name: str, title: str, *children: str, tone: str = "") -> Markup:
    return tag("section", tag("h2", title), *children, id=name, class_=f"card {tone}".strip())
