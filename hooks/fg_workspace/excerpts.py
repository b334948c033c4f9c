"""The lines of a file, with a mark on each character that the agent may not see."""

from __future__ import annotations

import os
import re

from cursor_guardrail import Fields, find_secrets, looks_random, open_regular, peek
from fg_workspace.file_state import LARGEST_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

SHOWN = " "
HIDDEN = "#"
PROSE = "~"  # hidden, but only a comment's plain words
PLAIN_LINK = r"https?://[^\s@]*(?!\S)"
NOTED_LOGIN = (
    r"(?i)(?:pass\w{0,6}|pwd?|pin|secret|token|key|login|cred\w{0,8})\b"
    r"(?:[^\n]{0,40}(?::|->|\b(?:is|was))\s+\S+(?: / \S+)?|\s+\S+ ?/ ?\S+)\s*$"  # login is a / b
    r"|(?:[a-z]{5}[^\w\s]?\d|\d[a-z]{1,20}\d)(?<!oauth2)"  # hunter2, Tr0ub4dor
)


class Row:
    """One line. `marks` is as long as `text`. A row with none given is all shown."""

    def __init__(self, text: str, marks: str = "") -> None:
        self.text = text
        self.marks = marks or SHOWN * len(text)

    def __add__(self, other: Row) -> Row:
        return Row(self.text + other.text, self.marks + other.marks)

    def part(self, start: int, end: int | None = None) -> Row:
        return Row(self.text[start:end], self.marks[start:end])

    def split(self, separator: str) -> list[Row]:
        parts = []
        start = 0
        for text in self.text.split(separator):
            parts.append(self.part(start, start + len(text)))
            start += len(text) + len(separator)
        return parts

    @property
    def hides(self) -> bool:
        return HIDDEN in self.marks or PROSE in self.marks

    @property
    def covered(self) -> str:
        """The text, with a # for each character that is not shown."""
        pairs = zip(self.text, self.marks)
        return "".join(letter if mark == SHOWN else HIDDEN for letter, mark in pairs)


def joined(rows: Sequence[Row], separator: str = "") -> Row:
    gap = SHOWN * len(separator)
    return Row(separator.join(row.text for row in rows), gap.join(row.marks for row in rows))


class Excerpt(Fields):
    """Lines of a file that are on their way somewhere."""

    rows: Sequence[Row]
    numbered: bool = True  # These are all the lines, in order, so they can be picked by number.
    exact: bool = True  # Their text is right to the letter, so a further filter can be tried.
    trimmed: bool = False  # A filter has cut into them, as one does to list the names.

    @property
    def hides(self) -> bool:
        """A list of names may bring the plain words of comments along."""
        if self.trimmed:
            return any(HIDDEN in row.marks for row in self.rows)
        return any(row.hides for row in self.rows)


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Excerpt:
    marks = bytearray(SHOWN * len(text), "ascii")
    for start, end in spans:
        marks[start:end] = HIDDEN.encode() * (end - start)
    rows = Row(text, marks.decode()).split("\n")
    if not rows[-1].text:
        rows.pop()
    return Excerpt(rows)


def small_file(path: str) -> bytes | None:
    if not os.path.isabs(path):
        return None
    try:
        with open(open_regular(path, os.O_RDONLY), "rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except (OSError, ValueError):
        return None
    return data if len(data) <= LARGEST_FILE else None


def credential_excerpt(path: str, names_only: bool) -> Excerpt | None:
    """All of a credential file, marked as its view hides it. None if it has no view."""
    from fg_workspace.view import hidden_spans

    data = small_file(path)
    # A lone carriage return ends a line for Python, but not for grep.
    if data is None or b"\0" in data or b"\r" in data.replace(b"\r\n", b""):
        return None
    text = peek(path)
    spans = hidden_spans(path, text, names_only)
    if spans is None:
        return None
    rows = [with_prose_marked(row) for row in marked(text, spans).rows]
    if data.startswith(b"\xef\xbb\xbf") and rows and HIDDEN in rows[0].marks:
        # Some programs skip a byte order mark, and to others it is the start of the line.
        return Excerpt([Row("\ufeff") + rows[0], *rows], numbered=False)
    return Excerpt(rows)


def is_plain_comment(text: str) -> bool:
    """People note logins in comments, and such a password may be any word."""
    if find_secrets(text) or any(map(looks_random, text.split())):
        return False
    return not re.search(NOTED_LOGIN, re.sub(PLAIN_LINK, "", text))


def with_prose_marked(row: Row) -> Row:
    """What follows an = in a comment may be an old value."""
    words = row.text.partition("=")[0]
    if not (words.lstrip().startswith("#") and is_plain_comment(words)):
        return row
    marks = row.marks[: len(words)].replace(HIDDEN, PROSE)
    if words != row.text:
        marks += SHOWN
    return Row(row.text, marks + row.marks[len(marks) :])
