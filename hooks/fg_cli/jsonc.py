"""Read JSON with comments, and edit it in place. An edit changes only the bytes that it must.

A value is named by its path of keys and indexes, such as ("hooks", "stop", 0). Of two equal keys the last counts, as in
the hosts' own parsers. Removing what was just appended gives back the same text, except that a blank container which
was opened onto several lines stays open: `set_blank` closes it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn, Union

from fg_cli.errors import Problem

Keys = Sequence[Union[str, int]]

MAX_DEPTH = 200
BOM = "\ufeff"
NEWLINE = re.compile(r"\r\n|\n|\r")
SPACE = re.compile(r"[ \t\r\n]*")
COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
OPEN_STRING = re.compile(r'"[^"\\\x00-\x1f]*(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\\x00-\x1f]*)*')
LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]{0,999})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
HINTS = {
    "'": "strings need double quotes",
    "\u201c": "strings need straight double quotes",
    "#": "a comment starts with //",
    "<<<<<<<": "this is a merge conflict's marker",
    "```": "this is a Markdown fence",
    "NaN": "JSON has no NaN",
    "Infinity": "JSON has no Infinity",
    "\u00a0": "this is a no-break space",
}


class JsoncError(Problem):
    """The text is not JSONC, or not of the shape that is needed. The message starts with file:line:column."""


@dataclass
class Node:
    """A value and its place in the text."""

    start: int
    end: int
    value: Any
    children: list[Node] = field(default_factory=list)
    key: str | None = None  # in an object
    head: int = 0  # where its key starts, or else its value
    comma: int | None = None  # where the comma after it is
    tail: int = 0  # in a container: the end of the last token or comment before the closing bracket

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


class Document:
    """A JSONC text. `root` is None if it holds no value. Nodes go stale at each edit, so edits take paths."""

    def __init__(self, text: str, name: str = "") -> None:
        self.name = name
        self.load(text)

    # ---- Reading

    def load(self, text: str) -> None:
        self.text = text
        self.comments: list[tuple[int, int]] = []
        self.at = len(text) - len(text.lstrip(BOM))
        if "\0" in text[:4]:
            self.fail(0, "the file is not UTF-8 text; save it as UTF-8")
        self.root = self.read_value(0) if self.skip() else None
        if self.skip():
            self.expected("the end of the file")

    def place(self, offset: int) -> str:
        lines = NEWLINE.split(self.text[:offset].lstrip(BOM))
        return f"{self.name}:{len(lines)}:{len(lines[-1]) + 1}"

    def fail(self, offset: int, message: str) -> NoReturn:
        raise JsoncError(f"{self.place(offset)}: {message}.")

    def expected(self, what: str) -> NoReturn:
        hint = next(
            (f" ({hint})" for mark, hint in HINTS.items() if self.text.startswith(mark, self.at)),
            "",
        )
        self.fail(
            self.at, f"expected {what}{hint if self.at < len(self.text) else ', but the file ends'}"
        )

    def take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def skip(self) -> str:
        """Pass white space and comments, and return the next character."""
        self.take(SPACE)
        while comment := self.take(COMMENT):
            self.comments.append((self.at - len(comment), self.at))
            self.take(SPACE)
        if self.text.startswith("/*", self.at):
            self.fail(self.at, "this comment is never closed")
        return self.text[self.at : self.at + 1]

    def read_string(self) -> str:
        start = self.at
        self.take(OPEN_STRING)
        if self.text.startswith("\\", self.at):
            self.fail(self.at, "this is not a JSON escape; write a backslash as \\\\")
        if not self.text.startswith('"', self.at):
            self.expected("a closing quote")
        self.at += 1
        return str(json.loads(self.text[start : self.at]))

    def read_value(self, depth: int) -> Node:
        first, start = self.skip(), self.at
        if first in ("{", "["):
            return self.read_container("}" if first == "{" else "]", depth + 1)
        value = (
            self.read_string()
            if first == '"'
            else json.loads(self.take(LITERAL) or self.expected("a value"))
        )
        return Node(start, self.at, value, head=start)

    def read_container(self, closer: str, depth: int) -> Node:
        if depth > MAX_DEPTH:
            self.fail(self.at, f"this is nested more than {MAX_DEPTH} levels deep")
        start, children = self.at, []
        tail = self.at = self.at + 1
        while self.skip() != closer:
            child = self.read_member(depth) if closer == "}" else self.read_value(depth)
            children.append(child)
            tail = child.end
            if self.skip() == ",":
                child.comma = self.at
                tail = self.at = self.at + 1
            elif self.skip() != closer:
                self.expected(f"a comma or {closer}")
        self.at += 1
        value = (
            {child.key: child.value for child in children}
            if closer == "}"
            else [child.value for child in children]
        )
        tail = max(tail, self.comments[-1][1] if self.comments else 0)
        return Node(start, self.at, value, children, head=start, tail=tail)

    def read_member(self, depth: int) -> Node:
        head, key = (
            self.at,
            self.read_string() if self.skip() == '"' else self.expected("a key in double quotes"),
        )
        if self.skip() != ":":
            self.expected("a colon")
        self.at += 1
        node = self.read_value(depth)
        node.head, node.key = head, key
        return node

    def find(self, path: Keys) -> Node | None:
        node = self.root
        for step in path:
            children = node.children if node else []
            named = {
                at if child.key is None else child.key: child for at, child in enumerate(children)
            }
            node = named.get(step)
        return node

    def get(self, path: Keys = (), default: Any = None) -> Any:
        """The plain value at a path."""
        return node.value if (node := self.find(path)) else default

    def node(self, path: Keys) -> Node:
        if not (node := self.find(path)):
            raise KeyError(path)
        return node

    def trailing_commas(self) -> list[int]:
        lasts = [
            node.children[-1] for node in (self.root.walk() if self.root else ()) if node.children
        ]
        return [last.comma for last in lasts if last.comma is not None]

    def blank(self, path: Keys) -> str | None:
        """The white space inside a container that holds nothing else, not even a comment."""
        node = self.find(path)
        return self.text[node.tail : node.end - 1] if node and node.tail == node.start + 1 else None

    # ---- Layout

    @property
    def newline(self) -> str:
        return match[0] if (match := NEWLINE.search(self.text)) else "\n"

    def line_before(self, offset: int) -> str:
        return self.text[max(self.text.rfind(mark, 0, offset) for mark in "\r\n") + 1 : offset]

    def indent(self, offset: int) -> str:
        line = self.line_before(offset)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def starts_line(self, offset: int) -> bool:
        return not self.line_before(offset).strip(" \t")

    def step(self) -> str:
        """One level of this document's indentation."""
        heads = [child.head for child in self.node(()).children if self.starts_line(child.head)]
        return (self.indent(heads[0]) if heads else "") or "  "

    def encode(self, value: Any, indent: str | None = None) -> str:
        return json.dumps(value, ensure_ascii=False, indent=indent)

    def render(self, value: Any, indent: str | None) -> str:
        """A value on one line, or on several below a line with this indent."""
        if indent is None:
            return self.encode(value)
        return self.encode(value, self.step()).replace("\n", self.newline + indent)

    # ---- Editing

    def splice(self, *edits: tuple[int, int, str]) -> None:
        """Put each text in place of its span, from start to end. Spans must not overlap."""
        text = self.text
        for start, end, new in sorted(edits, key=lambda edit: edit[:2])[::-1]:
            text = text[:start] + new + text[end:]
        self.load(text)

    def set(self, path: Keys, value: Any) -> None:
        """Replace a value, or add a key to an object that exists. An equal value keeps its spelling."""
        if not (node := self.find(path)):
            self.append(path[:-1], value, str(path[-1]))
        elif node.value != value or isinstance(node.value, bool) != isinstance(value, bool):
            spread = NEWLINE.search(self.text, node.start, node.end)
            self.splice(
                (
                    node.start,
                    node.end,
                    self.render(value, self.indent(node.head) if spread else None),
                )
            )

    def append(self, path: Keys, value: Any, key: str | None = None) -> None:
        """Add an item at the end of an array, or with `key` of an object, in the layout of its neighbours."""
        node = self.node(path)
        last = node.children[-1] if node.children else None
        label = "" if key is None else self.encode(key) + ": "
        line_end = NEWLINE.search(self.text, node.tail, node.end)
        outer, edits = self.indent(node.head), []
        if last:
            edits.append((last.end, last.end, "," if last.comma is None else ""))
        comma = "," if last and last.comma is not None else ""
        if line_end or (last and self.starts_line(last.head)):
            at = line_end.start() if line_end else node.tail
            indent = (
                self.indent(last.head)
                if last and self.starts_line(last.head)
                else outer + self.step()
            )
            edits.append(
                (at, at, self.newline + indent + label + self.render(value, indent) + comma)
            )
        elif self.blank(path) is not None and (not path or self.starts_line(node.head)):
            indent = outer + self.step()
            lines = ["", indent + label + self.render(value, indent), outer]
            edits.append((node.tail, node.end - 1, self.newline.join(lines)))
        else:
            space = " " if node.tail > node.start + 1 else ""
            edits.append((node.tail, node.tail, space + label + self.render(value, None) + comma))
        self.splice(*edits)

    def remove(self, path: Keys) -> None:
        """Take out an item or a key, with one comma. The comments around it stay."""
        siblings, node = self.node(path[:-1]).children, self.node(path)
        comma = node.comma if node.comma is not None or len(siblings) == 1 else siblings[-2].comma
        start, end = node.head, node.end
        if comma is not None and comma >= end and not self.text[end:comma].strip(" \t"):
            end, comma = comma + 1, None
        rest = self.text[end:].lstrip(" \t")
        ends_line = rest[:1] in ("\r", "\n")
        if node is not siblings[-1] and not ends_line:
            end = len(self.text) - len(rest)
        elif not self.starts_line(start):
            start = len(self.text[:start].rstrip(" \t"))
        else:
            above = len(self.text[:start].rstrip(" \t").removesuffix("\n").removesuffix("\r"))
            # Joining two lines must not pull what follows into a comment.
            if not any(stop == above and self.text[at + 1] == "/" for at, stop in self.comments):
                start = above
            elif ends_line:
                start, end = above, len(self.text) - len(rest)
        self.splice((start, end, ""), *([] if comma is None else [(comma, comma + 1, "")]))

    def set_blank(self, path: Keys, space: str) -> None:
        node = self.node(path)
        self.splice((node.start + 1, node.end - 1, space))
