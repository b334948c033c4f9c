"""Bytes as text, and back to the very same bytes, even if they are not UTF-8."""

from __future__ import annotations

import codecs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def decode_chunks(chunks: Iterable[bytes]) -> Iterator[str]:
    """They may be cut anywhere, even inside a character."""
    return codecs.iterdecode(chunks, "utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
