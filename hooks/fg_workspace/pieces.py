"""What a reader finds in a credential file. Text that is in no piece was not understood."""

from __future__ import annotations

NAME = "name"  # a key, a section's title or a keyword
VALUE = "value"
ITEM = "item"  # a value that shares its name with others, as in a list
LOOSE = "loose"  # a value in a comment, or as only some programs would read it
LONGEST_PARENT = 60


class Piece:
    """`text` is what a span means, with quotes and escapes undone. The span leaves quotes out.

    In a nested file, the `name` of a value is its parent's key, a slash and its own key.
    """

    def __init__(self, kind: str, name: str, text: str, start: int, end: int) -> None:
        self.kind = kind
        self.name = name
        self.text = text
        self.start = start
        self.end = end


def name_piece(text: str, start: int, end: int) -> Piece:
    return Piece(NAME, "", text[start:end], start, end)


def own_key(name: str) -> str:
    return name.rpartition("/")[2]


def nested(parent: str, key: str) -> str:
    return f"{own_key(parent)[-LONGEST_PARENT:]}/{own_key(key)[-LONGEST_PARENT:]}"


def line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """A span without the blanks at its ends."""
    part = text[start:end].rstrip()
    return start + len(part) - len(part.lstrip()), start + len(part)


def before_comment(text: str, start: int, end: int, marks: str = "#") -> int:
    """Where a value with no quotes ends. A comment starts only after a blank."""
    part = text[start:end].replace("\t", " ").replace("\xa0", " ")
    for mark in marks:
        part = part.partition(" " + mark)[0]
    return start + len(part.rstrip())


def unescaped(text: str, escapes: dict[str, str]) -> str:
    """Undo these escapes, which are keyed by the character after the backslash. Others stay."""
    runs = []
    for run in text.split("\\\\"):
        first, *rest = run.split("\\")
        runs.append(
            first + "".join(escapes.get(part[:1], "\\" + part[:1]) + part[1:] for part in rest)
        )
    return "\\".join(runs)
