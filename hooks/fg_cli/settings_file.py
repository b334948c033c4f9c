"""Edit a config.env as text, so that its comments, order and line ends stay."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass
from pathlib import Path

from cursor_guardrail import KEY, SETTINGS, Settings, find_secrets, setting_value, split_setting
from fg_cli import files
from fg_cli.errors import Problem

LINE_END = r"\r\n|\r|\n"


@dataclass
class Assignment:
    name: str
    value: str
    comment: str


def read(path: Path) -> str | None:
    text = files.read(path)
    if text and "\0" in text:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def shared_key_warning(path: Path) -> str:
    return (
        f"Every user of the machine can read the key in {path}, "
        "because the hook runs as each of them."
    )


def lines(text: str) -> list[str]:
    """Each with its line end."""
    return re.findall(rf"[^\r\n]*(?:{LINE_END})|[^\r\n]+", text)


def assignment(line: str) -> Assignment | None:
    """None for a line that sets nothing, or cannot be read."""
    try:
        parts = split_setting(line)
    except ValueError:
        return None
    return Assignment(*parts) if parts else None


def values(text: str) -> dict[str, str]:
    """What the readable lines set, as written, with no default and nothing from the environment."""
    assignments = filter(None, map(assignment, lines(text)))
    return {found.name: found.value for found in assignments if found.value}


def nearest(name: str) -> str:
    """A hint at the setting that was meant, or nothing."""
    close = difflib.get_close_matches(name, SETTINGS, n=1, cutoff=0.7)
    close += [known for known in SETTINGS if known.endswith(name)]
    return f" Did you mean {close[0]}?" if close else ""


def checked(name: str, value: str) -> str:
    """A value that the user gave, in its plain form."""
    if not value:
        return ""
    # A key in another setting would be shown, or sent in a URL.
    if name != KEY and any(secret.certain for secret in find_secrets(value)):
        raise ValueError(f"The value for {name} looks like a key")
    return setting_value(name, value)


def as_settings(text: str, path: Path) -> Settings:
    """What the hook would make of this text at `path`. In a file, it takes any line end for one."""
    return Settings(str(path), re.sub(LINE_END, "\n", text))


def with_new_line(rows: list[str], name: str, value: str, newline: str) -> str:
    """Below the name's commented default, or else at the end."""
    below_defaults = (at + 1 for at, row in enumerate(rows) if re.match(rf"#\s*{name}=", row))
    at = next(below_defaults, len(rows))
    above = "".join(rows[:at])
    if above and not above.endswith((*newline, "\n")):
        above += newline
    return f"{above}{name}={value}{newline}{''.join(rows[at:])}"


def reassigned(start: re.Match[str], value: str, newline: str, keep_old: bool) -> str:
    """The line that `start` has matched, with this value. Its spacing and its comment stay."""
    row = start.string
    body = row.rstrip("\r\n")
    old = assignment(body)
    if old and old.value == value:
        return row
    head = start[0] if start["equals"] else start[0].rstrip() + "="
    tail = old.comment if old else ""
    if tail.startswith("#"):
        tail = " " + tail
    if keep_old and old and old.value:
        tail += f"{newline}# was: {body.strip()}"
    return head + value + tail + row[len(body) :]


def with_value(text: str, name: str, value: str, keep_old: bool = False) -> str:
    """Set a name on each line that has it, or else on a new one."""
    rows = lines(text)
    first_line_end = re.search(LINE_END, text)
    newline = first_line_end[0] if first_line_end else "\n"
    line_start = re.compile(rf"(?i)\ufeff*\s*(?:export\s+)?{name}\b[ \t]*(?P<equals>=)?")
    if not any(map(line_start.match, rows)):
        return with_new_line(rows, name, value, newline)
    for at, row in enumerate(rows):
        if start := line_start.match(row):
            rows[at] = reassigned(start, value, newline, keep_old)
    return "".join(rows)


def with_values(text: str, changes: dict[str, str], keep_old: bool = False) -> str:
    for name, value in changes.items():
        text = with_value(text, name, value, keep_old)
    return text
