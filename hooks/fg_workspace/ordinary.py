"""Which env and secrets files are ordinary ones: committed, unchanged, and with no secret."""

from __future__ import annotations

import os
from functools import lru_cache

from cursor_guardrail import find_keys, find_secrets
from fg_workspace.committed import head_stamp, is_unchanged
from fg_workspace.file_secrets import is_for_tests, secrets_of_file
from fg_workspace.file_state import file_text
from fg_workspace.names import SECRET, meaning_of
from fg_workspace.plain_values import BOOLEANS
from fg_workspace.readers import format_of, is_handwritten, pieces_of
from fg_workspace.secret_values import is_harmless


def is_ordinary(path: str) -> bool:
    if not (is_handwritten(path) and os.path.isabs(path) and os.path.isfile(path)):
        return False
    text = file_text(path)
    return text is not None and is_ordinary_text(path, text, head_stamp(path))


@lru_cache(maxsize=64)
def is_ordinary_text(path: str, text: str, head: int) -> bool:
    """Many rules ask about one file. The answer holds until it or HEAD changes."""
    return not holds_secret(path, text) and is_unchanged(path, text)


def holds_secret(path: str, text: str) -> bool:
    if "\0" in text or find_keys(text) or secrets_of_file(path, text):
        return True
    if is_for_tests(path):
        return False  # Its passwords are made up.
    # A password may be too short to be known, or stand in a comment.
    pieces = pieces_of(format_of(path), text)
    values = [piece.text for piece in pieces if meaning_of(piece.name) == SECRET]
    values += [secret.value for secret in find_secrets(text)]
    return not all(value.lower() in BOOLEANS or is_harmless(value) for value in values)
