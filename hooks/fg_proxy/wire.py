"""JSON as it travels through a proxy: read strictly, and changed only in its masked strings."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from cursor_guardrail import BadInput, too_deep

MAX_MESSAGE = 64 << 20
TOO_LONG = "the message is larger than 64 MiB"
DECODER = json.JSONDecoder(strict=False)
GAP = re.compile(r"[\s,]*")

Json = dict[str, Any]
Slot = tuple[Any, Any]  # an object and one of its keys, or a list and an index


def distinct_members(pairs: list[tuple[str, Any]]) -> Json:
    """Parsers disagree on which of two equal keys counts, so a peer may read the unchecked one."""
    members = dict(pairs)
    if len(members) != len(pairs):
        raise BadInput("an object in it has the same key twice")
    return members


def parse(text: str) -> Any:
    try:
        return json.loads(text.lstrip("\ufeff"), object_pairs_hook=distinct_members, strict=False)
    except ValueError:
        raise BadInput("it is not JSON") from None
    except RecursionError:
        raise too_deep() from None


def unescaped(text: str) -> str:
    """JSON text with its escapes decoded: no longer JSON, but fit to be searched."""
    quoted = text.replace("\\\\", "\\u005c").replace('\\"', '"').replace('"', '\\"')
    return str(parse(f'"{quoted}"'))


def strings(value: Any) -> Iterator[str]:
    """Every key and string of a value, in the order of its text."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


def rewrite(text: str, value: Any) -> str:
    """The text that `value` was parsed from, with its new strings. Spacing and numbers stay."""
    pieces = []
    copied = end = 0
    for new in strings(value):
        start = text.index('"', end)
        old, end = DECODER.raw_decode(text, start)
        if new != old:
            pieces += [text[copied:start], json.dumps(new)]
            copied = end
    if '"' in text[end:]:
        raise BadInput("masking would give two of its keys the same name")
    return "".join([*pieces, text[copied:]])


def elements(text: str) -> Iterator[str]:
    """The text of each element of a valid JSON array."""
    end = text.index("[") + 1
    while (gap := GAP.match(text, end)) and text[gap.end()] != "]":
        _, end = DECODER.raw_decode(text, gap.end())
        yield text[gap.end() : end]


def listed(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if value is None:
        return []
    return [value]


def is_lines(value: Any) -> bool:
    """A list of strings may be one text, cut into its lines."""
    if not isinstance(value, list) or len(value) < 2:
        return False
    return all(isinstance(item, str) for item in value)
