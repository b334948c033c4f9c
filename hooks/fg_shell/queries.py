"""Try a query of jq or yq on an excerpt. Plain paths, such as `.db.port, .name`, are followed."""

from __future__ import annotations

import json
import re

from fg_shell.command import Command, Options
from fg_shell.effects import SCRIPTED, Scripted
from fg_workspace.excerpts import HIDDEN, Excerpt, Row, joined

KEY = r'\.([A-Za-z_][\w-]*)|\."([^"\\]+)"|\.?\["([^"\\]+)"\]|\.?\[\d*\]'
PATH = rf"(?:{KEY})+"
FOLLOWED_OPTIONS = {"-r", "-c", "-e", "-M", "-S", "--raw-output", "--compact-output"}
EACH_ITEM = ""  # in place of a key


def paths_in(query: str) -> list[list[str]] | None:
    """The keys on each path that a query prints."""
    query = query.strip()
    if re.fullmatch(r"\{[\w, ]+\}", query):
        return [[key] for key in re.findall(r"\w+", query)]
    paths = [path.strip() for path in query.split(",")]
    if not all(re.fullmatch(PATH, path) for path in paths):
        return None
    return [["".join(spellings) for spellings in re.findall(KEY, path)] for path in paths]


def selected(command: Command, excerpt: Excerpt) -> Excerpt | None:
    paths = paths_in("".join(Scripted(command).scripts))
    options = Options(command.words, SCRIPTED[command.name])
    if not (paths and excerpt.numbered and options.names <= FOLLOWED_OPTIONS):
        return None
    whole = joined(excerpt.rows, "\n")
    if whole.text.lstrip().startswith(("{", "[")):
        rows = from_json(whole, paths)
    elif command.name == "yq" and not re.search(r"[:-] +[*{]|<<:|(?m:^---)", whole.text[3:]):
        rows = [row for path in paths for row in from_yaml(list(excerpt.rows), path)]
    else:
        return None
    return None if rows is None else Excerpt(rows, numbered=False, exact=False)


def from_json(whole: Row, paths: list[list[str]]) -> list[Row] | None:
    try:
        document = json.loads(whole.covered)
    except (ValueError, RecursionError):
        return None
    texts = [json.dumps(value) for path in paths for value in values_at(document, path)]
    return [Row(text, HIDDEN * len(text) if HIDDEN in text else "") for text in texts]


def values_at(document: object, path: list[str]) -> list[object]:
    """A key that is hidden may be any key."""
    values = [document]
    for key in path:
        inner: list[object] = []
        for value in values:
            if isinstance(value, list):
                inner += value
            elif isinstance(value, dict):
                names = [name for name in value if key in (name, EACH_ITEM) or HIDDEN in name]
                inner += [value[name] for name in names]
        values = inner
    return values


def from_yaml(rows: list[Row], path: list[str]) -> list[Row]:
    """The lines below a path. Where it cannot be followed further, all that are left."""
    for key in path:
        starts = outermost_keys(rows)
        named = [at for at in starts if rows[at].text.lstrip().startswith(key + ":")]
        if len(named) != 1:
            return rows
        first = named[0]
        end = next((at for at in starts if at > first), len(rows))
        rest_of_line = rows[first].part(rows[first].text.index(key) + len(key) + 1)
        rows = rows[first + 1 : end]
        if rest_of_line.text.strip():
            return [rest_of_line, *(row for row in rows if depth_of(row) is not None)]
    return rows


def outermost_keys(rows: list[Row]) -> list[int]:
    """Which of these lines start an entry of the outermost mapping."""
    depths = [depth_of(row) for row in rows]
    top = min((depth for depth in depths if depth is not None), default=0)
    outermost = [at for at, depth in enumerate(depths) if depth == top]
    return [at for at in outermost if not rows[at].text.lstrip().startswith("-")]


def depth_of(row: Row) -> int | None:
    """How far a line is indented. None for a blank line or a comment."""
    text = row.text.lstrip()
    return None if text[:1] in ("", "#") else len(row.text) - len(text)
