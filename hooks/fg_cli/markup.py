"""Build HTML in which a string is always text. Only what these functions return is markup."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape


class Markup(str):
    """HTML that is not escaped again."""


def joined(parts: Iterable[str]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else escape(part) for part in parts))


def start_tag(name: str, /, **attributes: object) -> Markup:
    """`class_` gives `class`, and `aria_label` gives `aria-label`. An empty one is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value != ""
    )
    return Markup(f"<{name}{written}>")


def tag(name: str, /, *children: str, **attributes: object) -> Markup:
    return Markup(f"{start_tag(name, **attributes)}{joined(children)}</{name}>")


def table(heads: list[str], rows: Iterable[list[str]], kind: str = "") -> Markup:
    """Each cell carries its column's name, which a narrow screen shows beside it."""

    def row_of(cells: list[str]) -> Markup:
        return tag("tr", *(tag("td", text, data_name=name) for name, text in zip(heads, cells)))

    head = tag("thead", tag("tr", *(tag("th", name, scope="col") for name in heads)))
    return tag("table", head, tag("tbody", *map(row_of, rows)), class_=kind)


def folded(summary: str, *children: str) -> Markup:
    return tag("details", tag("summary", summary), *children)
