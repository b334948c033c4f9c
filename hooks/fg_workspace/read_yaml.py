"""Read the YAML that people write settings in. Aliases and complex keys are not followed."""

from __future__ import annotations

import re

from fg_workspace.pieces import (
    ITEM,
    LOOSE,
    NAME,
    VALUE,
    Piece,
    before_comment,
    line_end,
    nested,
    trimmed,
)
from fg_workspace.read_json import DOUBLE_QUOTED, SINGLE_QUOTED, bracketed, scalar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterator

QUOTED = f"(?s){DOUBLE_QUOTED}|{SINGLE_QUOTED}"
PLAIN_KEY = r"""[^\s"'#\[{](?:[^:#\n]|:(?=\S)|(?<=\S)#)*"""
LINE_START = (
    r"(?P<lead>[ \t]*(?:-(?:[ \t]+|(?=\s)))*)"
    rf"""(?:(?P<key>"[^"\n]*"|'[^'\n]*'|{PLAIN_KEY}):(?!\S))?"""
    r"[ \t]*(?P<tags>(?:[&!]\S*[ \t]*){0,2})"
)
BLOCK_HEADER = r"[|>][-+\d]{0,2}"
DOCUMENT_MARKS = ("---", "...")


def pieces(text: str) -> Iterator[Piece]:
    parents = [(-1, "")]  # the column and the name of each key that is still open
    at = 0
    while at < len(text) and (line := re.compile(LINE_START).match(text, at)):
        column = len(line["lead"])
        if line["key"]:
            while parents[-1][0] >= column:
                parents.pop()
            key = scalar(text, NAME, "", *line.span("key"))
            parents.append((column, nested(parents[-1][1], key.text)))
            yield key
        elif "-" in line["lead"]:
            while parents[-1][0] > line["lead"].index("-"):
                parents.pop()
        end = yield from value_of(line, *parents[-1])
        at = line_end(text, end) + 1


def value_of(line: re.Match[str], column: int, name: str) -> Generator[Piece, None, int]:
    """The pieces of the value that starts on a line. It returns where that ends."""
    text, start = line.string, line.end()
    kind = VALUE if line["key"] else ITEM
    end = before_comment(text, start, line_end(text, start))
    written = text[start:end]
    if not written or written[0] == "#" or written in DOCUMENT_MARKS:
        if line["tags"]:  # or a password that should have had quotes
            yield Piece(LOOSE, name, line["tags"].strip(), *line.span("tags"))
        return start
    if written[0] in "[{":
        return (yield from bracketed(text, start, name))
    if written[0] in "'\"":
        if not (quoted := re.compile(QUOTED).match(text, start)):
            return len(text)
        yield scalar(text, kind, name, *quoted.span())
        return quoted.end()
    if not line["key"]:
        column = max(column, line["lead"].rfind("-"))
    stop = block_end(text, end, column)
    if re.fullmatch(BLOCK_HEADER, written):
        start, stop = trimmed(text, line_end(text, end), max(stop, line_end(text, end)))
        joint = "\n" if written[0] == "|" else " "
        yield Piece(ITEM, name, joined(text[start:stop], joint), start, stop)
    elif stop > end and not text[end:stop].lstrip().startswith("#"):
        yield Piece(ITEM, name, joined(text[start:stop], " "), start, stop)
    else:
        yield Piece(kind, name, written, start, end)
    return stop


def block_end(text: str, end: int, column: int) -> int:
    """Where the lines end that follow this place, and are indented past the column."""
    at = line_end(text, end) + 1
    while at < len(text):
        following = line_end(text, at)
        start, stop = trimmed(text, at, following)
        if start < stop:
            if start - at <= max(column, 0):
                break
            end = stop
        at = following + 1
    return end


def joined(lines: str, joint: str) -> str:
    return joint.join(line.strip() for line in lines.split("\n"))
