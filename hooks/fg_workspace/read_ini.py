"""Read an INI file, such as AWS's, .pypirc, .npmrc or git's config."""

from __future__ import annotations

from fg_workspace.pieces import (
    ITEM,
    LOOSE,
    VALUE,
    Piece,
    before_comment,
    line_end,
    name_piece,
    own_key,
    trimmed,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

COMMENT_MARKS = "#;"
NPM_SCOPES = ("//", "@")  # These start a key that has a colon in it.


def pieces(text: str) -> Iterator[Piece]:
    at, name, indent = 0, "", 0
    while at < len(text):
        end = line_end(text, at)
        start, stop = trimmed(text, at, end)
        line = text[start:stop]
        if line.startswith("[") and line.endswith("]"):
            name = ""
            yield name_piece(text, start + 1, stop - 1)
        elif line and line[0] not in COMMENT_MARKS:
            continues = bool(name) and start - at > indent
            found = setting(text, start, stop)
            if continues:
                yield Piece(ITEM, name, line, start, stop)
                # AWS nests settings this way, and git's config may be indented unevenly.
                yield from (loosened(piece) for piece in found[1:])
            elif found:
                name, indent = found[1].name, start - at
                yield from found
        at = end + 1


def loosened(piece: Piece) -> Piece:
    return Piece(LOOSE, piece.name, piece.text, piece.start, piece.end)


def setting(text: str, start: int, end: int) -> list[Piece]:
    """A line's key, and then its value in each way that it may be read."""
    marks = "=" if text.startswith(NPM_SCOPES, start) else "=:"
    signs = [at for mark in marks if (at := text.find(mark, start, end)) > start]
    if not signs or text.startswith("://", min(signs)):
        return []
    key = name_piece(text, *trimmed(text, start, min(signs)))
    name = own_key(key.text).rpartition(":")[2]
    start, end = trimmed(text, min(signs) + 1, end)
    whole = Piece(
        LOOSE, name, text[start:end], start, end
    )  # Python knows no comment after a value.
    quote = whole.text[:1]
    if quote in ("'", '"') and (close := text.rfind(quote, start + 1, end)) > 0:
        return [key, Piece(VALUE, name, text[start + 1 : close], start + 1, close)]
    stop = before_comment(text, start, end, COMMENT_MARKS)
    value = Piece(VALUE, name, text[start:stop], start, stop)
    return [key, value] if stop == end else [key, value, whole]
