"""Read JSON, with comments and final commas, and the brackets that YAML took from it."""

from __future__ import annotations

import json
import re

from fg_workspace.pieces import ITEM, NAME, VALUE, Piece, nested

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterator

DOUBLE_QUOTED = r'"[^"\\]*(?:\\.[^"\\]*)*"'
SINGLE_QUOTED = r"'[^']*(?:''[^']*)*'"
BARE = r"""[^\s"',:\[\]{}](?:[^\n,:\[\]{}#]|:(?=[^\s"'\[{])|(?<=\S)#)*"""
TOKEN = (
    rf"(?s)(?P<blank>\s+|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z))|(?P<mark>[,:\[\]{{}}])"
    rf"|(?:{DOUBLE_QUOTED}|{SINGLE_QUOTED}|{BARE})(?P<colon>\s*:)?"
)
YAML_ESCAPE = r"\\(?:x(..)|.)"
CLOSERS = {"[": "]", "{": "}"}


def pieces(text: str) -> Iterator[Piece]:
    yield from bracketed(text, 0, "")


def bracketed(text: str, at: int, name: str) -> Generator[Piece, None, int]:
    """The pieces of the value at this place. It returns where that ends, or stops making sense."""
    opened: list[tuple[str, str]] = []  # each closer that is awaited, and the name that it ends
    token_at, has_key = re.compile(TOKEN).match, False
    while token := token_at(text, at):
        at, mark = token.end(), token["mark"]
        if token["blank"]:
            continue
        if mark in CLOSERS:
            opened.append((CLOSERS[mark], name))
        elif not opened:
            return token.start()
        elif mark == ",":
            name = opened[-1][1]
        elif mark:
            closer, name = opened.pop()
            if mark != closer or not opened:
                return at
        elif token["colon"]:
            key = scalar(text, NAME, "", token.start(), token.start("colon"))
            name = nested(opened[-1][1], key.text)
            yield key
        else:
            yield scalar(text, VALUE if has_key else ITEM, name, *token.span())
        has_key = bool(token["colon"])
    return at


def scalar(text: str, kind: str, name: str, start: int, end: int) -> Piece:
    """A string in either quotes, or in none."""
    written = text[start:end].rstrip()
    end = start + len(written)
    if written.startswith("'"):
        return Piece(kind, name, written[1:-1].replace("''", "'"), start + 1, end - 1)
    if written.startswith('"'):
        return Piece(kind, name, decoded(written), start + 1, end - 1)
    return Piece(kind, name, written, start, end)


def as_json_escape(escape: re.Match[str]) -> str:
    return "\\u00" + escape[1] if escape[1] else escape[0]


def decoded(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    try:
        return str(json.loads(re.sub(YAML_ESCAPE, as_json_escape, literal), strict=False))
    except ValueError:
        return literal[1:-1]
