"""Edit JSON with comments in place. An edit changes only the bytes that it must.

A value is named by its path of keys and indexes, such as ("hooks", "stop", 0). Of two equal keys
the last counts, as in the hosts' own parsers. Removing what was just appended gives back the same
text, except that a blank container which was opened onto several lines stays open: `set_blank`
closes it.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Union

from fg_cli.errors import Problem
from fg_workspace.jsonc_parser import NEWLINE, BadJsonc, Node, Parser, Source

Keys = Sequence[Union[str, int]]

BLANKS = " \t"


class JsoncError(Problem):
    """A BadJsonc, as the command line reports it."""


@dataclass
class Edit:
    """A text in the place of a span."""

    start: int
    end: int
    text: str = ""


def insertion(at: int, text: str) -> Edit:
    return Edit(at, at, text)


def is_same(old: Any, new: Any) -> bool:
    """In Python, True equals 1."""
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


class Document(Source):
    """A JSONC text. Nodes go stale at each edit, so edits take paths."""

    def __init__(self, text: str, name: str = "") -> None:
        super().__init__(text, name)
        self.load(text)

    def load(self, text: str) -> None:
        parser = Parser(text, self.name)
        try:
            self.root = parser.read_all()  # None if it holds no value
        except BadJsonc as error:
            raise JsoncError(str(error)) from None
        self.comments = parser.comments
        self.text = text

    def fail(self, offset: int, message: str) -> NoReturn:
        raise JsoncError(f"{self.place(offset)}: {message}.")

    # ---- Reading

    def find(self, path: Keys) -> Node | None:
        node = self.root
        for step in path:
            if not node:
                return None
            node = node.child(step)
        return node

    def get(self, path: Keys = ()) -> Any:
        """The plain value at a path, or None."""
        node = self.find(path)
        return node.value if node else None

    def children(self, path: Keys) -> list[Node]:
        node = self.find(path)
        return node.children if node else []

    def node(self, path: Keys) -> Node:
        if not (node := self.find(path)):
            raise KeyError(path)
        return node

    def spelling(self, node: Node) -> str:
        return self.text[node.start : node.end]

    def trailing_commas(self) -> list[int]:
        if not self.root:
            return []
        lasts = [node.children[-1] for node in self.root.walk() if node.children]
        return [last.comma for last in lasts if last.comma is not None]

    def blank(self, path: Keys) -> str | None:
        """The white space inside a container that holds nothing else, not even a comment."""
        node = self.find(path)
        if node and node.tail == node.start + 1:
            return self.text[node.tail : node.end - 1]
        return None

    def is_blank(self, path: Keys) -> bool:
        return self.blank(path) is not None

    # ---- Layout

    @property
    def newline(self) -> str:
        match = NEWLINE.search(self.text)
        return match[0] if match else "\n"

    def line_before(self, offset: int) -> str:
        line_end = max(self.text.rfind(mark, 0, offset) for mark in "\r\n")
        return self.text[line_end + 1 : offset]

    def indent(self, offset: int) -> str:
        line = self.line_before(offset)
        return line[: len(line) - len(line.lstrip(BLANKS))]

    def starts_line(self, offset: int) -> bool:
        return not self.line_before(offset).strip(BLANKS)

    def step(self) -> str:
        """One level of this document's indentation."""
        for child in self.children(()):
            if self.starts_line(child.head):
                return self.indent(child.head) or "  "
        return "  "

    def encode(self, value: Any, indent: str | None = None) -> str:
        return json.dumps(value, ensure_ascii=False, indent=indent)

    def spread(self, value: Any, indent: str) -> str:
        """A value on several lines, below a line with this indent."""
        return self.encode(value, self.step()).replace("\n", self.newline + indent)

    # ---- Editing

    def splice(self, *edits: Edit) -> None:
        """The spans must not overlap. Insertions at one place come in the order given."""
        in_order = sorted(edits, key=lambda edit: (edit.start, edit.end))
        text = self.text
        for edit in reversed(in_order):
            text = text[: edit.start] + edit.text + text[edit.end :]
        self.load(text)

    def set(self, path: Keys, value: Any) -> None:
        """Replace a value, or add a key to an existing object. An equal value keeps its text."""
        if not (node := self.find(path)):
            self.append(path[:-1], value, str(path[-1]))
            return
        if is_same(node.value, value):
            return
        if NEWLINE.search(self.spelling(node)):
            text = self.spread(value, self.indent(node.head))
        else:
            text = self.encode(value)
        self.splice(Edit(node.start, node.end, text))

    def set_blank(self, path: Keys, space: str) -> None:
        node = self.node(path)
        self.splice(Edit(node.start + 1, node.end - 1, space))

    def append(self, path: Keys, value: Any, key: str | None = None) -> None:
        """Add an item to an array, or with `key` to an object, in the layout of its neighbours."""
        node = self.node(path)
        label = "" if key is None else self.encode(key) + ": "
        if not node.children:
            self.splice(self.new_item(path, label, value))
            return
        last = node.children[-1]
        if last.comma is None:
            self.splice(insertion(last.end, ","), self.new_item(path, label, value))
        else:
            self.splice(self.new_item(path, label, value, ending=","))

    def new_item(self, path: Keys, label: str, value: Any, ending: str = "") -> Edit:
        node = self.node(path)
        outer = self.indent(node.head)
        indent = outer + self.step()
        last_has_a_line = bool(node.children) and self.starts_line(node.children[-1].head)
        if last_has_a_line:
            indent = self.indent(node.children[-1].head)
        own_line = self.newline + indent + label + self.spread(value, indent) + ending
        if line_end := NEWLINE.search(self.text, node.tail, node.end):
            return insertion(line_end.start(), own_line)
        if last_has_a_line:
            return insertion(node.tail, own_line)
        if not self.is_blank(path):
            return insertion(node.tail, " " + label + self.encode(value) + ending)
        if node is self.root or self.starts_line(node.head):
            return Edit(node.tail, node.end - 1, own_line + self.newline + outer)
        return insertion(node.tail, label + self.encode(value))

    def remove(self, path: Keys) -> None:
        """Take out an item or a key, with one comma. The comments around it stay."""
        siblings = self.node(path[:-1]).children
        node = self.node(path)
        is_last = node is siblings[-1]
        comma = node.comma
        if comma is None and len(siblings) > 1:
            comma = siblings[-2].comma
        if comma is None:
            self.splice(self.cut(node.head, node.end, is_last))
        elif comma >= node.end and not self.text[node.end : comma].strip(BLANKS):
            self.splice(self.cut(node.head, comma + 1, is_last))
        else:
            self.splice(self.cut(node.head, node.end, is_last), Edit(comma, comma + 1))

    def cut(self, start: int, end: int, is_last: bool) -> Edit:
        """An item's span, with the white space that set it apart."""
        before = self.text[:start].rstrip(BLANKS)
        after = self.text[end:].lstrip(BLANKS)
        end_of_blanks = len(self.text) - len(after)
        ends_line = after.startswith(("\r", "\n"))
        if not is_last and not ends_line:
            return Edit(start, end_of_blanks)
        if not self.starts_line(start):
            return Edit(len(before), end)
        end_of_line_above = len(before.removesuffix("\n").removesuffix("\r"))
        # Joining two lines must not pull what follows into a comment.
        if not self.line_comment_ends_at(end_of_line_above):
            return Edit(end_of_line_above, end)
        if ends_line:
            return Edit(end_of_line_above, end_of_blanks)
        return Edit(start, end)

    def line_comment_ends_at(self, offset: int) -> bool:
        return any(
            comment.end == offset and self.text.startswith("//", comment.start)
            for comment in self.comments
        )
