"""Read the passwords out of login files that have a format of their own."""

from __future__ import annotations

import re

from fg_workspace.pieces import VALUE, Piece, trimmed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

NETRC_WORD = r'"((?:[^"\\\n]|\\.)*)"(?!\S)|(\S+)'
NETRC_KEYS = ("machine", "login", "account", "password")
POSTGRES_LINE = r"(?m)^(?!#)(?:(?:[^:\\\n]|\\.)*:){4}([^\r\n]*)"


def without_backslashes(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def netrc(text: str) -> Iterator[Piece]:
    key = ""
    for word in re.finditer(NETRC_WORD, text):
        if key == "password" and word[2]:
            yield Piece(VALUE, "NETRC_PASSWORD", word[2], *word.span())
        elif key == "password":
            yield Piece(VALUE, "NETRC_PASSWORD", without_backslashes(word[1]), *word.span(1))
        key = word[0] if not key and word[0] in NETRC_KEYS else ""


def pgpass(text: str) -> Iterator[Piece]:
    for line in re.finditer(POSTGRES_LINE, text):
        yield Piece(VALUE, "PGPASSWORD", without_backslashes(line[1]), *line.span(1))


def git_urls(text: str) -> Iterator[Piece]:
    """Git keeps logins in URLs: in its store, in remotes and in the titles of sections."""
    for url in re.finditer(r"""https?://[^\s"]+""", text):
        yield Piece(VALUE, "GIT_URL", url[0], *url.span())


def token(text: str) -> Iterator[Piece]:
    """The file is one value."""
    if len(text.split()) == 1:
        yield Piece(VALUE, "TOKEN", text.strip(), *trimmed(text, 0, len(text)))
