"""The secrets that one credential file holds, less those that the repository shows to anyone."""

from __future__ import annotations

import os
import re

from cursor_guardrail import name_words
from fg_workspace.committed import committed_text
from fg_workspace.file_state import DOLLARS, base64_decoded, decoded, file_text
from fg_workspace.names import (
    DAMNING_WORDS,
    ORDINARY,
    PUBLIC,
    label_of,
    meaning_of,
    tells,
    words_of,
)
from fg_workspace.pieces import NAME
from fg_workspace.plain_values import is_generated, is_words
from fg_workspace.read_env import expansions
from fg_workspace.readers import ENV, format_of, is_handwritten, pieces_of
from fg_workspace.secret_values import secrets_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from fg_workspace.pieces import Piece

    Settings = Sequence[tuple[str, str]]  # names and values

TEST_WORDS = {"test", "tests", "testing", "ci", "e2e", "fixtures", "testdata"}
# A template of .env is sought under these names. Another file's has the word before its ending too.
TEMPLATE_ENDINGS = ("example", "sample", "template", "dist", "defaults", "tpl", "tmpl")
MANIFESTS = {
    *("package.json", "pyproject.toml", "requirements.txt", "go.mod", "Cargo.toml", "Gemfile"),
    *("composer.json", "pom.xml", "build.gradle", "mix.exs", "Dockerfile", "compose.yaml"),
    *("compose.yml", "docker-compose.yml", "docker-compose.yaml", "project.json", "Makefile"),
    ".env.example",
}
LOGIN = r":\S*@|\s-p\S"  # in a URL, or on a command line
KUBERNETES_DATA = "data/"  # The values under this key of a Secret are in base64.


def named_secrets(path: str, text: str) -> dict[str, str]:
    """Each secret in a file's text, with the label of its mask."""
    form = format_of(path)
    given = settings(pieces_of(form, text))
    if form == ENV:
        given = list(expansions(given))
    told_only = not is_handwritten(path)
    found: dict[str, str] = {}
    for name, value in [*given, *other_readings(given, form)]:
        for secret in secrets_in(name, value, told_only):
            # A password has its own variable's name, even if a URL above repeats it.
            if secret == value or secret not in found:
                found[secret] = label_of(name)
    harmless = given_away(path, given, set(found))
    return {secret: label for secret, label in found.items() if secret not in harmless}


def given_away(path: str, given: Settings, found: set[str]) -> set[str]:
    """Those that the file itself gives away, as an everyday word or under a public name."""
    everyday = everyday_texts(path, given)
    public = {value for name, value in given if meaning_of(name) == PUBLIC}
    words = {each for each in found if each.upper() in everyday and not is_generated(each)}
    public &= found
    guarded = {value for name, value in given if value in public and not is_for_clients(name)}
    return words | (public - guarded)


def other_readings(given: Settings, form: str) -> Iterator[tuple[str, str]]:
    """What a program gets in place of the values as they are written."""
    for name, value in given:
        if form == ENV and "$" in value:
            yield name, decoded(value, DOLLARS)
        elif name.startswith(KUBERNETES_DATA):
            yield name, base64_decoded(value)


def everyday_texts(path: str, given: Settings) -> set[str]:
    """In capitals. A password that also names the user, a service or the project is everywhere."""
    plain = [value for name, value in given if meaning_of(name) in ORDINARY]
    texts = [*path.split("/"), *plain]
    words = words_of(" ".join([*texts, *(name for name, _ in given)]))
    return {*map(str.upper, texts), *filter(str.isalpha, words)}


def is_for_clients(name: str) -> bool:
    """Of a name for a value that is handed to browsers: is that only a key, like Pusher's?"""
    words = words_of(name)
    return "KEY" in words and DAMNING_WORDS.isdisjoint(words)


def settings(pieces: Sequence[Piece]) -> list[tuple[str, str]]:
    return [(piece.name, piece.text) for piece in pieces if piece.kind != NAME]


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


def project_words(folder: str) -> set[str]:
    """In capitals, those of a folder's manifests, but for the lines that may set a password."""
    lines = [
        line for name in MANIFESTS for line in (file_text(f"{folder}/{name}") or "").split("\n")
    ]
    listed = [re.findall("[A-Z]+", line.upper()) for line in lines if not re.search(LOGIN, line)]
    return {word for words in listed if not any(map(tells, words)) for word in words}


def secrets_of_file(path: str, text: str) -> dict[str, str]:
    """A file's secrets, with their labels."""
    found = named_secrets(path, text)
    harmless = published_values(path, set(found)) if found else set()
    if words := {each for each in found if each.isalpha() and each.islower() and is_words(each)}:
        in_use = project_words(os.path.dirname(path))
        harmless |= {word for word in words if word.upper() in in_use}
    if is_for_tests(path) and (made_up := {each for each in found if not is_generated(each)}):
        harmless |= made_up & values_in(path, committed_text(path))
    return {secret: label for secret, label in found.items() if secret not in harmless}
