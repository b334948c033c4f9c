"""Read a package manager's settings, in whichever format they are, under dotted keys."""

from __future__ import annotations

import json
import re

from cursor_guardrail import Fields, as_dict, leaves, unpacked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

TOML_FILES = (".toml", "/.cargo/config")
# No key that tells of a registry comes near either, so what is past them matches none.
LONGEST_KEY = 300
DEEPEST_KEY = 8
# A file that a flag or a variable names may have any format, so [[section]] counts too.
HEADER = r"\[\[? *([\w.\"'@-]+) *\]\]?"
# `key = value`, `key: value` or `key "value"`. The key may be in quotes, or between colons as in
# .gemrc.
KEY_AND_VALUE = (
    r"""(?!\w+://)(?:export +)?["':]?(-{0,2}[@\w][^\s="']{0,300}?)["']?(?: *=|:(?= |$)| |$) *(.*)"""
)


class Setting(Fields):
    key: str  # in its plain form
    value: str


class Parent(Fields):
    """A YAML key that holds the lines which are indented further."""

    indent: int
    name: str


def plain(key: str) -> str:
    return key.lower().replace("_", "-")


def settings_in(path: str, text: str) -> list[Setting]:
    """A file's settings, strongest first: of two values for one key, the later counts."""
    if path.endswith(".json"):
        return composer_settings(text)
    if path.endswith(TOML_FILES):
        settings = list(toml_settings(text))
    else:
        settings = list(line_settings(text))
    return [setting for setting in reversed(settings) if setting.value.strip("[]{},\"' ")]


def composer_settings(text: str) -> list[Setting]:
    repositories = as_dict(unpacked(text)).get("repositories")
    return [Setting("repositories", value) for key, value in leaves(repositories) if key == "url"]


def toml_settings(text: str) -> Iterator[Setting]:
    from fg_workspace import toml

    for section in toml.sections(text):
        for pair in section.pairs:
            key = dotted([*section.keys[:DEEPEST_KEY], *pair.keys])
            for value in toml_texts(pair.value):
                yield Setting(key, value)


def dotted(names: Sequence[str]) -> str:
    return plain(".".join(name[:LONGEST_KEY] for name in names[:DEEPEST_KEY]))


def toml_texts(value: Any) -> Iterator[str]:
    """Each item of an array is a value. An inline table is one, as it describes one source."""
    if isinstance(value, list):
        for item in value:
            yield from toml_texts(item)
    elif isinstance(value, str):
        yield value
    else:
        yield json.dumps(value)


def line_settings(text: str) -> Iterator[Setting]:
    """The settings of an INI or YAML file, or of one that holds flags as requirements.txt does."""
    section = ""
    key = ""
    parents: list[Parent] = []
    for raw in text.splitlines():
        line = raw.replace("\t", " ").partition(" #")[0].strip()
        if not line or line[0] in "#;":
            continue
        if header := re.fullmatch(HEADER, line):
            section = re.sub("[\"']", "", header[1])[:LONGEST_KEY] + "."
            parents = []
        elif match := re.fullmatch(KEY_AND_VALUE, line):
            name, value = match.groups()
            indent = len(raw) - len(raw.lstrip())
            parents = [parent for parent in parents if parent.indent < indent][:DEEPEST_KEY]
            key = plain(section + "".join(parent.name + "." for parent in parents) + name)
            if not value:
                parents.append(Parent(indent, name))
            yield Setting(key, value)
        else:  # an item of the list that the last key opened
            yield Setting(key, line)
