"""The view of a credential file: its text with all hidden but what is known to be harmless."""

from __future__ import annotations

import re

from cursor_guardrail import SHORTEST_VALUE, Known, MaskNames, Secret, find_keys
from fg_workspace.connections import Url, is_url, urls_in
from fg_workspace.file_secrets import published_values, secrets_of_file
from fg_workspace.file_state import file_text
from fg_workspace.names import (
    ORDINARY,
    SECRET,
    TELLING,
    is_name,
    is_scrambled,
    is_secret_name,
    label_of,
    meaning_of,
)
from fg_workspace.pieces import LOOSE, NAME, VALUE, Piece
from fg_workspace.plain_values import BOOLEANS, JOINTS, is_common, is_host, is_words
from fg_workspace.readers import WITH_A_VIEW, format_of, pieces_of
from fg_workspace.secret_values import is_passphrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Hidden = tuple[int, int, str]  # start, end and label

UNREAD = "HIDDEN"  # the label of a comment, and of what no reader understood
PUNCTUATION = " \t\r\ufeff=:\"'`[]{},.|>-#"
# What may show before the hidden rest of a line
LEAD = r"""[\s\ufeff"'`=:,\]}]{0,200}(?:(?:#+|;|//)[ \t]*)?"""
SMALL_NUMBER = r"-?\d{1,5}(?:\.\d{1,3}){0,3}"
PLAIN_NUMBER = r"-?\d{1,9}"
LOGIN = r"@|\w:[^\d\s/\\]"  # an email address, or user:password
DIGITS_IN_WORDS = r"(?:\d\D*){5}|[A-Za-z]{3}\d|\d[A-Za-z]+\d"
HOSTS = r"(?:[\w.-]{1,253}|\[[\da-fA-F:]{2,45}\])(?::\d{1,5})?"
DATABASE_SCHEMES = (
    *("postgres", "mysql", "mariadb", "mongo", "redis", "amqp", "sql", "oracle", "clickhouse"),
    *("cockroach", "neo4j", "jdbc"),
)
MOST_WORDS, LONGEST_PLAIN = 6, 120
LONGEST_CHAIN = 3  # of words, under a name that says nothing


def is_plain(name: str, value: str) -> bool:
    """Is it a boolean, a small number, or plain words under a name that is not secret?"""
    meaning = meaning_of(name)
    if value.lower() in BOOLEANS:
        return True
    if meaning in (SECRET, TELLING) or is_secret_name(name):  # even VITE_ADMIN_PASSWORD
        return False
    if len(value) > LONGEST_PLAIN or re.search(LOGIN, value):
        return False
    if re.fullmatch(SMALL_NUMBER, value):
        return True
    if meaning in ORDINARY and (re.fullmatch(PLAIN_NUMBER, value) or is_host(value)):
        return True
    if len(value.split()) > MOST_WORDS or not is_words(value):
        return False
    if meaning in ORDINARY:
        return not re.search(r"\d{10}", value)
    return not may_be_private(value)


def may_be_private(words: str) -> bool:
    """Under a name that says nothing, hunter2 and 415-555-0100 are no plain words.

    Nor is a long chain, or a few random letters that read as a word but for one slip.
    """
    if len(words.translate(JOINTS).split()) > LONGEST_CHAIN:
        return True
    if is_passphrase(words) or re.search(DIGITS_IN_WORDS, words):
        return True
    is_one_word = words.isalpha() and len(words) >= SHORTEST_VALUE
    return is_one_word and not (is_common(words) or is_words(words, slips=0))


def is_shown_host(place: str) -> bool:
    """In a URL that was cut short or has lost its @, a token stands where the host would."""
    if not re.fullmatch(HOSTS, place):
        return False
    host = place.partition(":")[0]
    if host.startswith("[") or ("." in host and host == host.lower()):
        return True
    return not any(map(is_scrambled, host.translate(JOINTS).split()))


def hidden_in_url(text: str, start: int, label: str) -> Iterator[Hidden]:
    """Its scheme, host, port and database name show."""
    url, end = Url(text), start + len(text)
    login = start + len(url.scheme) + len("://")
    if not (url.scheme.islower() or is_words(url.scheme)):  # a password that has :// in it
        yield start, end, label
        return
    if not all(map(is_shown_host, (url.host or "-").split(","))):
        yield login, end, label
        return
    user, _, password = url.login.partition(":")
    yield login, login + len(user), label
    yield login + len(user) + 1, login + len(user) + 1 + len(password), label
    shown = re.match(r"/?", url.rest)
    if any(word in url.scheme.lower() for word in DATABASE_SCHEMES):
        database = re.match(r"/([\w.-]{1,63})(?:\?|$)", url.rest)
        if database and is_words(database[1]):
            shown = database
    yield end - len(url.rest) + (shown.end() if shown else 0), end, label


def hidden_in_value(text: str, piece: Piece) -> Iterator[Hidden]:
    is_as_written = text[piece.start : piece.end] == piece.text
    if is_as_written and is_url(piece.text):
        start = piece.start
        for url in urls_in(piece.text):
            yield from hidden_in_url(url, start, label_of(piece.name))
            start += len(url) + len(",")
    elif not (is_as_written and piece.kind == VALUE and is_plain(piece.name, piece.text)):
        yield piece.start, piece.end, label_of(piece.name)


def hidden_between(text: str, start: int, end: int) -> Iterator[Hidden]:
    """Between pieces, only punctuation shows."""
    for line in text[start:end].split("\n"):
        if line.strip(PUNCTUATION) and (lead := re.match(LEAD, line)):
            yield start + lead.end(), start + len(line.rstrip()), UNREAD
        start += len(line) + 1


def hidden_pieces(path: str, text: str, names_only: bool) -> Iterator[Hidden]:
    pieces = [piece for piece in pieces_of(format_of(path), text) if piece.kind != LOOSE]
    values = [piece for piece in pieces if piece.kind != NAME]
    hidden = {piece: list(hidden_in_value(text, piece)) for piece in values}
    published = published_values(path, {piece.text for piece in values if hidden[piece]} - {""})
    end = 0
    for piece in pieces:
        yield from hidden_between(text, end, piece.start)
        end = max(end, piece.end)
        if piece.kind == NAME:
            if not is_name(text[piece.start : piece.end]):
                yield piece.start, piece.end, UNREAD
        elif names_only:
            yield piece.start, piece.end, label_of(piece.name)
        elif piece.text not in published:
            yield from hidden[piece]
    yield from hidden_between(text, end, len(text))


def hidden_parts(path: str, text: str, names_only: bool, known: Known) -> list[Hidden]:
    """In order, with no overlap. A secret is hidden even where its place would let it show."""
    own = Known({**secrets_of_file(path, text), **known.labels})
    secrets = [(secret.start, secret.end, secret.label) for secret in find_keys(text, own)]
    parts = [*hidden_pieces(path, text, names_only), *secrets]
    merged: list[Hidden] = []
    for start, end, label in sorted(parts, key=lambda part: (part[0], -part[1])):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1]), merged[-1][2]
        elif start < end:
            merged.append((start, end, label))
    return merged


def has_view(path: str, text: str) -> bool:
    return format_of(path) in WITH_A_VIEW and "\0" not in text


def hidden_spans(path: str, text: str, names_only: bool = False) -> list[tuple[int, int]] | None:
    """The spans of a credential file's text that its view hides, or None if it has no view."""
    if not has_view(path, text):
        return None
    return [(start, end) for start, end, _ in hidden_parts(path, text, names_only, Known({}))]


def view_of(path: str, names_only: bool = False, known: Known | None = None) -> str | None:
    """A credential file's view, or None if it has none. A `known` value gets its usual mask."""
    text = file_text(path)
    if text is None or not has_view(path, text):
        return None
    known, names = known or Known({}), LabelledNames()
    names.taken.update(known.masks.values())
    shown, copied = [], 0
    for start, end, label in hidden_parts(path, text, names_only, known):
        secret = Secret(label, text, start, end)
        secret.mask = known.masks.get(secret.value, "")
        shown += [text[copied:start], names.name(secret)]
        copied = end
    return "".join([*shown, text[copied:]]).replace("\r\n", "\n")


def mask_labels(path: str) -> set[str]:
    """The labels that a file's view may give to its values."""
    text = file_text(path) or ""
    values = [piece for piece in pieces_of(format_of(path), text) if piece.kind != NAME]
    hidden = [part for piece in values for part in hidden_in_value(text, piece)]
    labels = {label for start, end, label in hidden if start < end}
    return labels | {UNREAD} if text else labels


class LabelledNames(MaskNames):
    """Two settings that happen to be equal keep their own masks."""

    def key(self, secret: Secret) -> str:
        return f"{secret.label} {secret.value}"
