"""Read a file of hooks exactly as its host does, and name whatever would make the host drop it."""

from __future__ import annotations

import json
import os
import re

from cursor_guardrail import Cursor, open_regular, part, printable, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

    from cursor_guardrail import Json
    from fg_hosts._catalogue import Host

CURSOR_EVENTS = Cursor.GATES + words(
    """sessionStart sessionEnd beforeSubmitPrompt postToolUse postToolUseFailure afterShellExecution afterMCPExecution
    afterFileEdit afterTabFileEdit subagentStop afterAgentResponse afterAgentThought stop preCompact workspaceOpen"""
)
STRING_OR_COMMENT = r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*[\s\S]*?\*/'
NUMBER = (int, float)
# An entry's keys: their types, and those in words.
ENTRY_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "matcher": ((str,), "text"),
    "timeout": (NUMBER, "a positive number"),
    "failClosed": ((bool,), "true or false"),
    "loop_limit": ((int, type(None)), "a positive whole number or null"),
}
# In these hosts one bad entry takes the others with it.
CHECKED_KEYS = {
    "cursor": tuple(ENTRY_KEYS),
    "claude": ("matcher", "timeout"),
    "codex": ("matcher", "timeout"),
    "gemini": ("matcher",),
}


def without_comments(text: str) -> str:
    return re.sub(STRING_OR_COMMENT, lambda match: match[1] or re.sub(".", " ", match[0]), text)


def as_cursor_strips(text: str) -> str:
    """Cursor cuts // to the end of the line and then /* */, inside strings too."""
    return re.sub(r"/\*[\s\S]*?\*/", lambda match: "\n" * match[0].count("\n"), re.sub(r"//[^\r\n]*", "", text))


def refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def strict(text: str) -> tuple[Any, str]:
    """A text's value, or else where and why it is not strict JSON."""
    try:
        return json.loads(text, parse_constant=refuse_constant), ""
    except json.JSONDecodeError as error:
        before = text[: error.pos + 1].rstrip()
        comma = before.rstrip("]} \t\r\n").endswith(",") and text[error.pos :].lstrip(", \t\r\n")[:1] in ("]", "}")
        why = "a trailing comma" if comma else "a comment" if before.endswith("/") else error.msg.lower()
        return None, f"line {error.lineno}, column {error.colno}: {why}"
    except (ValueError, RecursionError):
        return None, "it is not JSON"


def parse(host: Host, text: str) -> tuple[Json, list[str]]:
    """The file as the host sees it, and the problems that make it drop every hook in it."""
    problems = ["it starts with a byte order mark (BOM)"] if text.startswith("\ufeff") else []
    text = text.lstrip("\ufeff")
    strip = as_cursor_strips if host.name == "cursor" else without_comments if host.comments else str
    config, error = strict(strip(text))
    if error and host.name == "cursor" and not strict(without_comments(text))[1]:
        place = error.partition(",")[0]
        error = f"{place}: Cursor takes // or /* for a comment even inside a string or a comment; write \\/\\/ instead"
    if error or not isinstance(config, dict):
        return {}, [*problems, error or "its top level is not an object"]
    return config, [*problems, *(printable(problem, 300) for problem in shape_problems(host, config))]


def load(host: Host, path: str) -> Json:
    """What the host takes from a file: nothing, if the file is missing or the host would drop it."""
    try:
        with open(open_regular(path, os.O_RDONLY), encoding="utf-8", errors="replace") as file:
            config, problems = parse(host, file.read())
    except OSError:
        return {}
    return {} if problems else config


def shape_problems(host: Host, config: Json) -> Iterator[str]:
    version, hooks = config.get("version"), config.get("hooks", None if host.name == "cursor" else {})
    if host.version and not (type(version) in NUMBER and version and version >= 1 and version % 1 == 0):
        yield '"version" must be a positive whole number, such as 1'
    if host.name == "codex":
        yield from (f'Codex knows no top-level key "{key}"' for key in config if key not in ("hooks", "description"))
    if not isinstance(hooks, dict):
        yield '"hooks" must be an object'
    for event, entries in part(hooks).items():
        if host.name == "cursor" and event not in CURSOR_EVENTS:
            yield f'Cursor knows no event "{event}"'
        elif not isinstance(entries, list):
            yield from [f"hooks.{event} must be an array"] if host.name == "cursor" or event in host.events else []
        elif host.name in CHECKED_KEYS:
            for at, entry in enumerate(entries):
                yield from (f"hooks.{event}[{at}]{problem}" for problem in entry_problems(host, entry, host.nested))


def entry_problems(host: Host, entry: Any, group: bool) -> Iterator[str]:
    if not isinstance(entry, dict):
        yield " must be an object"
        return
    for key in CHECKED_KEYS[host.name]:
        value, (types, form) = entry.get(key), ENTRY_KEYS[key]
        if key in entry and (type(value) not in types or (type(value) in NUMBER and entry[key] <= 0)):
            yield f".{key} must be {form}"
    if host.name == "cursor" and isinstance(entry.get("matcher"), str) and not is_javascript_regex(entry["matcher"]):
        yield ".matcher is not a valid JavaScript regular expression"
    kind = entry.get("type", None if host.nested else "command")
    if host.name == "gemini" or (group and host.name == "codex" and "hooks" not in entry):
        return  # Such an entry is skipped, and the others stay.
    if group and not isinstance(entry.get("hooks"), list):
        yield ".hooks must be an array"
    elif group:
        for at, handler in enumerate(entry["hooks"]):
            yield from (f".hooks[{at}]{problem}" for problem in entry_problems(host, handler, False))
    elif kind in ("command", "prompt") and not isinstance(entry.get(kind), str):
        yield f".{kind} is missing or is not text"
    elif kind not in ("command", "prompt") and (host.name == "cursor" or not isinstance(kind, str)):
        yield '.type must be "command" or "prompt"'


def is_javascript_regex(pattern: str) -> bool:
    """Python's parser decides, once the spots where the two languages differ are taken out."""
    plain = re.sub(r"\\[\s\S]|\[(?:\\[\s\S]|[^\]\\])*\]", "x", pattern)
    if re.search(r"\(\?(?![:=!]|<[=!]|<\w+>)|[*+?}]\+", plain):  # inline flags, (?P<, possessive repeats
        return False
    try:
        return pattern == "*" or bool(re.compile(re.sub(r"\(\?<(?:[=!]|\w+>)", "(?:", plain)))
    except (re.error, OverflowError, RecursionError):
        return False
