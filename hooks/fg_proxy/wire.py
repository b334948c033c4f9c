"""JSON as it travels through a proxy: read strictly, and written back with only its masked strings changed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from cursor_guardrail import MAX_DEPTH, BadInput, TooLarge

MAX_MESSAGE = 64 << 20
TOO_LONG = "the message is larger than 64 MiB"
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
DECODER = json.JSONDecoder(strict=False)
GAP = re.compile(r"[\s,]*")

Json = dict[str, Any]
Slot = tuple[Any, Any]  # an object and one of its keys, or a list and an index


def decode(data: bytes) -> str:
    """Text from which `encode` gives the very same bytes, even if they are not UTF-8."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def unique(pairs: list[tuple[str, Any]]) -> Json:
    # Parsers disagree on which of two equal keys counts, so the peer might read the one that was not checked.
    members = dict(pairs)
    if len(members) != len(pairs):
        raise BadInput("an object in it has the same key twice")
    return members


def parse(text: str) -> Any:
    try:
        return json.loads(text.lstrip("\ufeff"), object_pairs_hook=unique, strict=False)
    except ValueError:
        raise BadInput("it is not JSON") from None
    except RecursionError:
        raise TooLarge(TOO_DEEP) from None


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
    """The text that `value` was parsed from, with the strings that have changed since. Spacing and numbers stay."""
    pieces, copied, end = [], 0, 0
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
    return value if isinstance(value, list) else [] if value is None else [value]


def is_lines(value: Any) -> bool:
    """A list of strings may be one text, cut into its lines."""
    return (
        isinstance(value, list) and len(value) > 1 and all(isinstance(item, str) for item in value)
    )
