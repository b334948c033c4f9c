"""Edit a config.env as text, so that its comments, order and line ends stay."""

from __future__ import annotations

import contextlib
import difflib
import re
from pathlib import Path

from cursor_guardrail import KEY, SETTINGS, Settings, find_secrets, setting_value, split_setting
from fg_cli import files
from fg_cli.errors import Problem


def read(path: Path) -> str | None:
    text = files.read(path)
    if text and "\0" in text:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def values(text: str) -> dict[str, str]:
    """What the lines that can be read set, as written. Unlike Settings, it adds no default and nothing from outside."""
    found = {}
    for line in lines(text):
        with contextlib.suppress(ValueError):
            name, value, _ = split_setting(line) or ("", "", "")
            found.update({name: value} if value else {})
    return found


def nearest(name: str) -> str:
    close = difflib.get_close_matches(name, SETTINGS, 1, 0.7) or [
        known for known in SETTINGS if known.endswith(name)
    ]
    return f" Did you mean {close[0]}?" if close else ""


def checked(name: str, value: str) -> str:
    """A value that the user gave, in its plain form. A key in another setting would be shown, or sent in a URL."""
    if name != KEY and any(secret.certain for secret in find_secrets(value)):
        raise ValueError(f"The value for {name} looks like a key")
    return value and setting_value(name, value)


def as_settings(text: str, path: Path) -> Settings:
    """What the hook would make of this text, if it were saved at `path`."""
    return Settings(str(path), text)


def with_value(text: str, name: str, value: str, keep_old: bool = False) -> str:
    """Set a name on each line that has it, or else below its commented default, or else at the end."""
    rows = lines(text)
    newline = match[0] if (match := re.search(r"\r\n|\r|\n", text)) else "\n"
    assignment = re.compile(rf"(?i)\ufeff*\s*(?:export\s+)?{name}\b[ \t]*(?P<equals>=)?")
    if not any(map(assignment.match, rows)):
        defaults = [at for at, row in enumerate(rows) if re.match(rf"#\s*{name}=", row)]
        at = defaults[0] + 1 if defaults else len(rows)
        above = "".join(rows[:at])
        return f"{above}{newline * (above[-1:] not in newline + chr(10))}{name}={value}{newline}{''.join(rows[at:])}"
    for at, row in enumerate(rows):
        if match := assignment.match(row):
            body, old, comment = row.rstrip("\r\n"), None, ""
            with contextlib.suppress(ValueError):
                _, old, comment = split_setting(body) or ("", "", "")
            if old != value:
                head = match[0] if match["equals"] else match[0].rstrip() + "="
                comment = " " + comment if comment.startswith("#") else comment
                kept = f"{newline}# was: {body.strip()}" if keep_old and old else ""
                rows[at] = head + value + comment + kept + row[len(body) :]
    return "".join(rows)


def with_values(text: str, changes: dict[str, str], keep_old: bool = False) -> str:
    for name, value in changes.items():
        text = with_value(text, name, value, keep_old)
    return text
