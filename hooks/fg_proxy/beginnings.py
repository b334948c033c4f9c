"""Where a secret may have begun, in a text that is not yet whole."""

from __future__ import annotations

import re
from collections.abc import Iterable

from cursor_guardrail import ANCHORS, find_secrets

TELLING_LENGTH = 4  # A shorter beginning inside a word is chance.
TOKEN_CHARACTERS = "[A-Za-z0-9_+/=.:~-]*"
# As a prompt or a count ends: Password:, y/N, Loading..., 3/10
PLAIN_PART = r"[A-Z]?[a-z]{1,15}|[A-Z]{1,10}|\d{1,7}[a-zA-Z]{0,3}"
# It would complete a named value, a quoted one, or the password in a URL.
COMPLETION = "Zq8" + "Xk2Lm9Vb4" + "Tr7Yw1Np6" + "@host\"'"


def begun_value(text: str, values: Iterable[str]) -> int:
    """Where the text's ending starts to spell one of these values, or else its length."""
    first = len(text)
    for value in values:
        at = text.find(value[0], max(0, len(text) - len(value) + 1), first)
        while at >= 0 and not (value.startswith(text[at:]) and is_telling(text, at)):
            at = text.find(value[0], at + 1, first)
        if at >= 0:
            first = at
    return first


def is_telling(text: str, at: int) -> bool:
    return len(text) - at >= TELLING_LENGTH or not text[at - 1 : at].isalnum()


def begun_token(text: str) -> int:
    """Where the text's last word starts, unless it is too plain to begin a provider's key."""
    backwards = re.match(TOKEN_CHARACTERS, text[::-1])
    start = len(text) - (backwards.end() if backwards else 0)
    word = text[start:]
    parts = re.findall("[^./:=_-]+", word)
    if all(re.fullmatch(PLAIN_PART, part) for part in parts) and not starts_as_a_key(word):
        return len(text)
    return start


def starts_as_a_key(word: str) -> bool:
    """gh, ghp_ab and AKIAB do. A real word must not count, as in "Press any key"."""
    if word.isalpha():
        is_sayable = re.search("[aeiouy]", word)
        fits = (anchor.startswith(word[: len(anchor)]) for anchor, _ in ANCHORS)
        return not is_sayable and any(fits)
    return any(word.startswith(anchor) for anchor, _ in ANCHORS if anchor.endswith(("_", "-")))


def begun_secret(text: str) -> int:
    """Where a secret starts that more text could complete or prolong."""
    secrets = find_secrets(text + COMPLETION)
    starts = [secret.start for secret in secrets if secret.end >= len(text)]
    if marker := re.search(r"-----BEGIN[^\r\n]*\Z", text):
        starts.append(marker.start())
    return min(begun_token(text), *starts, len(text))
