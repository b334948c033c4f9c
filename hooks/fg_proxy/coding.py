"""Bytes as text, and back to the very same bytes, even if they are not UTF-8."""

from __future__ import annotations

import codecs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

# Python trims each text that it decodes, and glibc keeps the offcuts apart. Between large texts
# they would split the heap, which then grows with the input.
PART = 4 << 10


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def decode_chunks(chunks: Iterable[bytes]) -> Iterator[str]:
    """They may be cut anywhere, even inside a character."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    for chunk in chunks:
        parts = (chunk[at : at + PART] for at in range(0, len(chunk), PART))
        if text := "".join(map(decoder.decode, parts)):
            yield text
    if text := decoder.decode(b"", final=True):
        yield text


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
