"""The audit log as a table for a terminal."""

from __future__ import annotations

import shutil
import sys
import unicodedata

from fg_cli.auditlog import Line, cell, items, moment_of, project_name, short_path, tool_of
from fg_cli.terminal import BOLD, CYAN, DIM, GREEN, RED, YELLOW, paint

COLUMNS = ("when", "project", "tool", "decision", "rule")
WIDE_COLUMNS = ("host", "event", "fireguard", "trace")
COLOURS = {
    "deny": RED,
    "ask": YELLOW,
    "override": YELLOW,
    "audit": YELLOW,
    "mask": CYAN,
    "save": GREEN,
    "allow": DIM,
}
LONGEST_NAME = 20
SHORTEST_PATH = 16
GAP = "  "


def width(text: str) -> int:
    """The cells that a text takes on a terminal."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


def ending(text: str, room: int) -> str:
    """The end of a path or of an MCP tool's name says the most."""
    if width(text) <= room:
        return text
    text = text[-room:]
    while width(text) > room - 2:
        text = text[1:]
    return ".." + text


def row_of(line: Line) -> dict[str, str]:
    path = short_path(line)
    if secrets := items(line, "secrets"):
        path = f"{path} ({', '.join(secrets)})".lstrip()
    row = {
        "when": f"{moment_of(line).astimezone():%Y-%m-%d %H:%M}",
        "project": project_name(cell(line, "workspace")),
        "tool": tool_of(line),
        "path": path,
        **{key: cell(line, key) for key in ("decision", "rule", *WIDE_COLUMNS)},
    }
    return {key: text or "-" for key, text in row.items()}


def show_table(lines: list[Line], wide: bool) -> None:
    """On a terminal, long names and paths are cut to fit, unless the table is `wide`."""
    columns = (*COLUMNS, *WIDE_COLUMNS) if wide else COLUMNS
    is_fitted = sys.stdout.isatty() and not wide
    head = {key: key.upper() for key in (*columns, "path")}
    rows = list(map(row_of, lines))
    if is_fitted:
        for row in rows:
            row.update({key: ending(row[key], LONGEST_NAME) for key in ("project", "tool")})
    widths = {key: max(width(row[key]) for row in [head, *rows]) for key in columns}
    if is_fitted:
        room = shutil.get_terminal_size().columns - sum(widths.values()) - len(GAP) * len(widths)
        for row in rows:
            row["path"] = ending(row["path"], max(room, SHORTEST_PATH))

    def padded(row: dict[str, str]) -> dict[str, str]:
        cells = {key: row[key] + " " * (widths[key] - width(row[key])) for key in columns}
        return {**cells, "path": row["path"]}

    print(paint(GAP.join(padded(head).values()), BOLD))
    for row in rows:
        cells = padded(row)
        cells["decision"] = paint(cells["decision"], COLOURS.get(row["decision"], ""))
        print(GAP.join(cells.values()))
