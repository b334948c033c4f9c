"""Read the TOML files of other programs. Python has no reader of its own before 3.11.

Strings, booleans, arrays and tables are read as tomllib reads them. Any other value, such as a
number or a date, is given as the text that spells it. A line that cannot be read is passed over.
"""

from __future__ import annotations

import re

from cursor_guardrail import MAX_DEPTH, Fields, as_dict, too_deep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from cursor_guardrail import Json

BLANKS = r"[ \t]*"
BLANKS_AND_COMMENTS = r"(?:[ \t\n]+|#.*)*"
REST_OF_LINE = r".*"
BARE_KEY = r"[^\s.=\[\]{},#\"']+"
BARE_VALUE = r"[^\n#,\]}]*"
# By the quotes that open them. Up to two quotes may stand just before three that close a string.
STRINGS = {
    '"""': r'(?s)"""\n?([^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"{0,2})"""',
    "'''": r"(?s)'''\n?(.*?'{0,2})'''",
    '"': r'"([^"\\\n]*(?:\\.[^"\\\n]*)*)"',
    "'": r"'([^'\n]*)'",
}
ESCAPE = r"\\(?:u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[ \t]*\n[ \t\n]*|.)"
ESCAPED_LETTERS = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", '"': '"', "\\": "\\"}
BOOLEANS = {"true": True, "false": False}


class Pair(Fields):
    keys: Sequence[str]  # the parts of a dotted key
    value: Any


class Section(Fields):
    """A header and the pairs below it. The pairs above the first header have one with no keys."""

    keys: Sequence[str]
    pairs: list[Pair]
    is_array_item: bool = False  # Its header is [[keys]].


class Unreadable(Exception):
    """The text at the reader's place is not TOML."""


def loads(text: str, strict: bool = False) -> Json:
    """A file's tables, as nested dicts. Of two values for one key, the later counts."""
    root: Json = {}
    for section in sections(text, strict):
        if section.is_array_item:
            table = new_array_item(root, section.keys)
        else:
            table = table_at(root, section.keys)
        for pair in section.pairs:
            assign(table, pair)
    return root


def value_at(table: Json, *keys: str) -> Any:
    """The value under these keys of nested tables, or None."""
    value: Any = table
    for key in keys:
        value = as_dict(value).get(key)
    return value


def sections(text: str, strict: bool = False) -> list[Section]:
    """A file as it is written, in order. With `strict`, raises Unreadable with a line's number."""
    reader = Reader(text.removeprefix("\ufeff").replace("\r\n", "\n"))
    found = [Section((), [])]
    while char := reader.skip(BLANKS_AND_COMMENTS):
        try:
            if char == "[":
                found.append(reader.header())
            else:
                found[-1].pairs.append(reader.pair(depth=0))
        except Unreadable:
            if strict:
                raise Unreadable(reader.text.count("\n", 0, reader.at) + 1) from None
        reader.skip(REST_OF_LINE)
    return found


def table_at(table: Json, keys: Sequence[str]) -> Json:
    """The table under these keys, made if need be. An array of tables stands for its last."""
    for key in keys:
        inner = table.get(key)
        if isinstance(inner, list) and inner:
            inner = inner[-1]
        if not isinstance(inner, dict):
            inner = table[key] = {}
        table = inner
    return table


def new_array_item(root: Json, keys: Sequence[str]) -> Json:
    parent = table_at(root, keys[:-1])
    name = keys[-1]
    if not isinstance(parent.get(name), list):
        parent[name] = []
    item: Json = {}
    parent[name].append(item)
    return item


def assign(table: Json, pair: Pair) -> None:
    table_at(table, pair.keys[:-1])[pair.keys[-1]] = pair.value


def escaped_character(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    if "\n" in code:  # A backslash at the end of a line joins it to the next word.
        return ""
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return ESCAPED_LETTERS.get(code, escape[0])


class Reader:
    """It never backs up, so its time grows in line with the text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def read(self, pattern: str) -> re.Match[str]:
        match = re.compile(pattern).match(self.text, self.at)
        if not match:
            raise Unreadable
        self.at = match.end()
        return match

    def skip(self, pattern: str) -> str:
        """Pass what a pattern matches, and return the next character."""
        self.read(pattern)
        return self.text[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        found = self.text.startswith(mark, self.at)
        if found:
            self.at += len(mark)
        return found

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise Unreadable

    def header(self) -> Section:
        self.expect("[")
        is_array_item = self.take("[")
        keys = self.keys()
        self.expect("]")
        return Section(keys, [], is_array_item)

    def keys(self) -> list[str]:
        keys = [self.key()]
        while self.take("."):
            keys.append(self.key())
        return keys

    def key(self) -> str:
        if self.skip(BLANKS) in ('"', "'"):
            key = self.string()
        else:
            key = self.read(BARE_KEY)[0]
        self.skip(BLANKS)
        return key

    def pair(self, depth: int) -> Pair:
        keys = self.keys()
        self.expect("=")
        return Pair(keys, self.value(depth))

    def value(self, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise too_deep()
        if self.skip(BLANKS) in ('"', "'"):
            return self.string()
        if self.take("["):
            return self.array(depth + 1)
        if self.take("{"):
            return self.inline_table(depth + 1)
        text = self.read(BARE_VALUE)[0].strip()
        if not text:
            raise Unreadable
        return BOOLEANS.get(text, text)

    def string(self) -> str:
        quotes = next(quotes for quotes in STRINGS if self.text.startswith(quotes, self.at))
        text = self.read(STRINGS[quotes])[1]
        if quotes.startswith("'"):
            return text
        return re.sub(ESCAPE, escaped_character, text)

    def array(self, depth: int) -> list[Any]:
        items = []
        while self.has_item_before("]"):
            items.append(self.value(depth))
        return items

    def inline_table(self, depth: int) -> Json:
        table: Json = {}
        while self.has_item_before("}"):
            assign(table, self.pair(depth))
        return table

    def has_item_before(self, closer: str) -> bool:
        """Pass a comma, and the closing bracket if that comes next."""
        self.skip(BLANKS_AND_COMMENTS)
        self.take(",")
        self.skip(BLANKS_AND_COMMENTS)
        return not self.take(closer)
