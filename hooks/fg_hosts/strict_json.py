"""Read JSON as strictly as the hosts do."""

from __future__ import annotations

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

STRING_OR_COMMENT = r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*[\s\S]*?\*/'
NUMBER = (int, float)


class NotJson(Exception):
    """The message says where a text is not strict JSON, and why. `line` is 0 if it is not known."""

    def __init__(self, message: str, line: int = 0, trailing_comma: bool = False) -> None:
        super().__init__(message)
        self.line = line
        self.trailing_comma = trailing_comma


def without_comments(text: str) -> str:
    """Comments turn into spaces, so that all else keeps its line and column."""
    return re.sub(STRING_OR_COMMENT, lambda match: match[1] or re.sub(".", " ", match[0]), text)


def refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def explained(error: json.JSONDecodeError) -> NotJson:
    place = f"line {error.lineno}, column {error.colno}"
    before = error.doc[: error.pos + 1].rstrip()
    after = error.doc[error.pos :].lstrip(", \t\r\n")
    if before.rstrip("]} \t\r\n").endswith(",") and after.startswith(("]", "}")):
        return NotJson(f"{place}: a trailing comma", error.lineno, trailing_comma=True)
    if before.endswith("/"):
        return NotJson(f"{place}: a comment", error.lineno)
    return NotJson(f"{place}: {error.msg.lower()}", error.lineno)


def strict(text: str) -> Any:
    """A text's value. Raises NotJson."""
    try:
        return json.loads(text, parse_constant=refuse_constant)
    except json.JSONDecodeError as error:
        raise explained(error) from None
    except (ValueError, RecursionError):
        raise NotJson("it is not JSON") from None


def value_or_none(text: str) -> Any:
    try:
        return strict(text)
    except NotJson:
        return None
