"""The secrets that one credential file holds, less those that the repository shows to anyone."""

from __future__ import annotations

import os

from cursor_guardrail import name_words
from fg_workspace.committed import committed_text
from fg_workspace.file_state import file_text
from fg_workspace.names import ORDINARY, label_of, meaning_of
from fg_workspace.pieces import NAME
from fg_workspace.plain_values import is_generated
from fg_workspace.read_env import expanded
from fg_workspace.readers import ENV, format_of, is_handwritten, pieces_of
from fg_workspace.secret_values import secrets_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from fg_workspace.pieces import Piece

TEST_WORDS = {"test", "tests", "testing", "ci", "e2e", "fixtures", "testdata"}
# A template of .env is sought under these names. Another file's has the word before its ending too.
TEMPLATE_ENDINGS = ("example", "sample", "template", "dist", "defaults", "tpl", "tmpl")


def named_secrets(path: str, text: str) -> dict[str, str]:
    """Each secret in a file's text, with the label of its mask."""
    form = format_of(path)
    pieces = pieces_of(form, text)
    told_only = not is_handwritten(path)
    found: dict[str, str] = {}
    for name, value in expansions(pieces) if form == ENV else settings(pieces):
        for secret in secrets_in(name, value, told_only):
            # A password has its own variable's name, even if a URL above repeats it.
            if secret == value or secret not in found:
                found[secret] = label_of(name)
    # A password that is also the name of the user, the database or the project is everywhere.
    ordinary = {piece.text for piece in pieces if meaning_of(piece.name) in ORDINARY}
    ordinary.update(path.split("/"))
    return {
        secret: label
        for secret, label in found.items()
        if secret not in ordinary or is_generated(secret)
    }


def settings(pieces: Sequence[Piece]) -> list[tuple[str, str]]:
    return [(piece.name, piece.text) for piece in pieces if piece.kind != NAME]


def expansions(pieces: Sequence[Piece]) -> Iterator[tuple[str, str]]:
    variables: dict[str, str] = {}
    for name, value in settings(pieces):
        variables[name] = expanded(value, variables)
        yield name, variables[name]


def templates_of(path: str) -> list[str]:
    """The templates beside a credential file, such as .env.example or secrets.sample.json."""
    folder, name = os.path.split(path)
    stem, ending = os.path.splitext(name)
    names = [f"{name}.{word}" for word in TEMPLATE_ENDINGS]
    if format_of(path) == ENV:
        forms = (".env.{}", ".env-{}", ".env_{}", "env.{}", "{}.env", ".{}.env")
        names += [form.format(word) for form in forms for word in TEMPLATE_ENDINGS]
    if ending:
        names += [f"{stem}.{word}{ending}" for word in TEMPLATE_ENDINGS]
    paths = dict.fromkeys(f"{folder}/{name}" for name in names)
    return [template for template in paths if os.access(template, os.F_OK)]


def published_values(path: str, wanted: set[str]) -> set[str]:
    """Those of these values that a committed template has too. Git is asked only if one may."""
    found: set[str] = set()
    for template in templates_of(path):
        if wanted & values_in(path, file_text(template)) - found:
            found |= wanted & values_in(path, committed_text(template))
    return found


def values_in(path: str, template: str | None) -> set[str]:
    pieces = pieces_of(format_of(path), template or "")
    return {*named_secrets(path, template or ""), *(value for _, value in settings(pieces))}


def is_for_tests(path: str) -> bool:
    return not TEST_WORDS.isdisjoint(name_words(" ".join(path.lower().split("/")[-2:])))


def secrets_of_file(path: str, text: str) -> dict[str, str]:
    """A file's secrets, with their labels."""
    found = named_secrets(path, text)
    harmless = published_values(path, set(found)) if found else set()
    if is_for_tests(path) and (made_up := {each for each in found if not is_generated(each)}):
        harmless |= made_up & values_in(path, committed_text(path))
    return {secret: label for secret, label in found.items() if secret not in harmless}
