"""Read JSON with comments into nodes that know their place in the text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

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


class BadJsonc(Exception):
    """The text is not JSONC, or not of the needed shape. The message opens file:line:column."""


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

    def child(self, step: str | int) -> Node | None:
        """An object's last member with this key, or an array's item with this index."""
        if isinstance(step, str):
            return {child.key: child for child in self.children}.get(step)
        if isinstance(self.value, list) and 0 <= step < len(self.children):
            return self.children[step]
        return None

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass
class Comment:
    start: int
    end: int


class Source:
    """A text, and the name by which errors call it."""

    def __init__(self, text: str, name: str = "") -> None:
        self.text = text
        self.name = name

    def place(self, offset: int) -> str:
        lines = NEWLINE.split(self.text[:offset].lstrip(BOM))
        return f"{self.name}:{len(lines)}:{len(lines[-1]) + 1}"

    def fail(self, offset: int, message: str) -> NoReturn:
        stop = "" if message.endswith((".", "?")) else "."
        raise BadJsonc(f"{self.place(offset)}: {message}{stop}")


class Parser(Source):
    def __init__(self, text: str, name: str = "") -> None:
        super().__init__(text, name)
        self.at = len(text) - len(text.lstrip(BOM))
        self.comments: list[Comment] = []

    def read_all(self) -> Node | None:
        """None if the text holds no value."""
        if "\0" in self.text[:4]:
            self.fail(0, "the file is not UTF-8 text; save it as UTF-8")
        if not self.skip():
            return None
        root = self.read_value(0)
        if self.skip():
            self.expected("the end of the file")
        return root

    def expected(self, what: str) -> NoReturn:
        if self.at >= len(self.text):
            self.fail(self.at, f"expected {what}, but the file ends")
        for mark, hint in HINTS.items():
            if self.text.startswith(mark, self.at):
                self.fail(self.at, f"expected {what} ({hint})")
        self.fail(self.at, f"expected {what}")

    def take(self, pattern: re.Pattern[str]) -> str:
        if not (match := pattern.match(self.text, self.at)):
            return ""
        self.at = match.end()
        return match[0]

    def skip(self) -> str:
        """Pass white space and comments, and return the next character."""
        self.take(SPACE)
        while comment := self.take(COMMENT):
            self.comments.append(Comment(self.at - len(comment), self.at))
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
        first = self.skip()
        start = self.at
        if first == "{":
            node = self.read_container("}", self.read_member, depth + 1)
            node.value = {child.key: child.value for child in node.children}
            return node
        if first == "[":
            node = self.read_container("]", self.read_value, depth + 1)
            node.value = [child.value for child in node.children]
            return node
        if first == '"':
            value = self.read_string()
        elif literal := self.take(LITERAL):
            value = json.loads(literal)
        else:
            self.expected("a value")
        return Node(start, self.at, value, head=start)

    def read_container(self, closer: str, read_child: Callable[[int], Node], depth: int) -> Node:
        """Its children and its place. The caller makes its value."""
        if depth > MAX_DEPTH:
            self.fail(self.at, f"this is nested more than {MAX_DEPTH} levels deep")
        start = self.at
        self.at += 1
        tail = self.at
        children = []
        while self.skip() != closer:
            child = read_child(depth)
            children.append(child)
            tail = child.end
            if self.skip() == ",":
                child.comma = self.at
                self.at += 1
                tail = self.at
            elif self.skip() != closer:
                self.expected(f"a comma or {closer}")
        self.at += 1
        if self.comments:
            tail = max(tail, self.comments[-1].end)
        return Node(start, self.at, None, children, head=start, tail=tail)

    def read_member(self, depth: int) -> Node:
        if self.skip() != '"':
            self.expected("a key in double quotes")
        head = self.at
        key = self.read_string()
        if self.skip() != ":":
            self.expected("a colon")
        self.at += 1
        node = self.read_value(depth)
        node.head = head
        node.key = key
        return node
