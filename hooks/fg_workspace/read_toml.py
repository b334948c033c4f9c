"""Read a TOML file's keys and values with their places, up to the first fault in it."""

from __future__ import annotations

from cursor_guardrail import TooLarge
from fg_workspace import toml
from fg_workspace.pieces import ITEM, NAME, VALUE, Piece, nested, trimmed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Noting(toml.Reader):
    """A reader that notes each key and value that it passes."""

    def __init__(self, text: str) -> None:
        super().__init__(text.replace("\r\n", " \n"))
        self.found: list[Piece] = []
        self.name = ""

    def key(self) -> str:
        start = self.at
        key = super().key()
        self.name = nested(self.name, key)
        self.found.append(Piece(NAME, "", key, *trimmed(self.text, start, self.at)))
        return key

    def pair(self, depth: int) -> toml.Pair:
        parent = self.name
        pair = super().pair(depth)
        self.name = parent
        return pair

    def value(self, depth: int) -> Any:
        start = self.at
        value = super().value(depth)
        if isinstance(value, (str, bool)):
            kind = VALUE if self.text[start - 1] == "=" else ITEM
            start, end = trimmed(self.text, start, self.at)
            if self.text[start] in "'\"":
                start, end = start + 1, end - 1
            self.found.append(Piece(kind, self.name, str(value), start, end))
        return value


def pieces(text: str) -> list[Piece]:
    reader = Noting(text)
    understood = 0
    try:
        while char := reader.skip(toml.BLANKS_AND_COMMENTS):
            if char == "[":
                reader.name = ""
                reader.header()
            else:
                reader.pair(depth=0)
            understood = len(reader.found)
            reader.skip(toml.REST_OF_LINE)
    except (toml.Unreadable, TooLarge):
        pass
    return reader.found[:understood]
