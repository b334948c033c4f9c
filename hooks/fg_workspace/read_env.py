"""Read an env file as dotenv tools do. It compiles no pattern, as it may run at every event."""

from __future__ import annotations

from fg_workspace.pieces import (
    LOOSE,
    VALUE,
    Piece,
    before_comment,
    line_end,
    name_piece,
    trimmed,
    unescaped,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

# By the quote that they stand in. Only Node's dotenv takes a backtick for one.
ESCAPES = {'"': dict(zip("'\"abfnrtv", "'\"\a\b\f\n\r\t\v")), "'": {"'": "'"}, "`": {}}
KEYWORDS = ("export ", "export\t")
LONGEST_EXPANSION = 1 << 14  # References to references can double a value at each line.
MOST_GROWTH = 1 << 17  # Each short line of a file may name its longest value.


def pieces(text: str) -> Iterator[Piece]:
    at = 0
    while at < len(text):
        end = line_end(text, at)
        start, stop = trimmed(text, at, end)
        if text.startswith("#", start, stop):
            yield from commented_out(text, start, stop)
        elif found := assignment(text, start, stop):
            yield from found
            last = max(piece.end for piece in found)
            end = line_end(text, max(end, last))
        at = end + 1


def commented_out(text: str, start: int, end: int) -> Iterator[Piece]:
    """People keep another server's password in a comment."""
    line = text[start:end].lstrip("# \t")
    offset = end - len(line)
    for piece in assignment(line, 0, len(line)):
        if piece.kind == VALUE:
            yield Piece(LOOSE, piece.name, piece.text, offset + piece.start, offset + piece.end)


def assignment(text: str, start: int, end: int) -> list[Piece]:
    """The pieces of the assignment that starts on this line, if it is one."""
    found = []
    if text.startswith(KEYWORDS, start):
        found.append(name_piece(text, start, start + len("export")))
        start = found[0].end
    # Node's dotenv and Compose also take `NAME: value`.
    signs = [text.find("=", start, end), text.find(": ", start, end)]
    sign = min((at for at in signs if at >= 0), default=start)
    key = name_piece(text, *trimmed(text, start, sign))
    name = key.text.strip("'")
    if name.split() != [name] or "#" in name:
        return []
    return [*found, key, *readings(text, name, sign + 1, end)]


def readings(text: str, name: str, after_sign: int, end: int) -> list[Piece]:
    start, end = trimmed(text, after_sign, end)
    quote = text[start : min(end, start + 1)]
    if quote in ESCAPES:
        return [quoted(text, name, start, end)]
    stop = max(start, before_comment(text, after_sign, end))
    value = text[start:stop]
    found = [Piece(VALUE, name, value, start, stop)]
    if "#" in value:  # Node's dotenv starts a comment there, with no blank before it.
        head = value.partition("#")[0]
        found.append(Piece(LOOSE, name, head, start, start + len(head)))
    return found


def quoted(text: str, name: str, start: int, end: int) -> Piece:
    """A value in quotes, which may go on past the `end` of its first line."""
    quote = text[start]
    close = closing_quote(text, start)
    if close > 0:
        rest = text[close + 1 : line_end(text, close)].strip()
        if rest[:1] in ("", "#"):
            value = unescaped(text[start + 1 : close].replace("\r\n", "\n"), ESCAPES[quote])
            return Piece(VALUE, name, value, start + 1, close)
    return Piece(LOOSE, name, text[start:end].strip(quote), start, end)


def closing_quote(text: str, start: int) -> int:
    """An escaped quote closes a value only if no other follows, as in "C:\\tools\\"."""
    last = -1
    at = text.find(text[start], start + 1)
    while at > 0 and text[at - 1] == "\\":
        last, at = at, text.find(text[start], at + 1)
    return at if at > 0 else last


def expanded(value: str, variables: Mapping[str, str]) -> str:
    """A value with each ${NAME} and ${NAME:-default} filled in."""
    first, *rest = value.split("${")
    parts, length = [first], 0
    for part in rest:
        reference, closed, after = part.partition("}")
        name, _, default = reference.partition(":-")
        if closed and ":" not in name:
            parts += [variables.get(name, default), after]
            length += len(parts[-2])
        else:
            parts += ["${", part]
        if length > LONGEST_EXPANSION:
            return value
    return "".join(parts)


def expansions(settings: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each name with its value filled in, until the file has grown by too much."""
    variables: dict[str, str] = {}
    room = MOST_GROWTH
    for name, value in settings:
        variables[name] = expanded(value, variables) if room > 0 else value
        room -= len(variables[name]) - len(value)
        yield name, variables[name]


def env_values(text: str) -> dict[str, str]:
    """The variables that a program gets from an env file."""
    return dict(expansions((each.name, each.text) for each in pieces(text) if each.kind == VALUE))
