"""Print for the user: outside text made harmless, and colour only where a terminal wants it."""

from __future__ import annotations

import os
import sys

from cursor_guardrail import as_typed, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"


def has_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # The old Windows console prints the codes as they are. Windows Terminal sets WT_SESSION.
    return stream.isatty() and (sys.platform != "win32" or "WT_SESSION" in os.environ)


def paint(text: str, style: str, stream: TextIO | None = None) -> str:
    """Text in a style, if the stream (standard output) shows colour. Pad it before, not after."""
    if text and style and has_colour(stream or sys.stdout):
        return f"\x1b[{style}m{text}\x1b[0m"
    return text


def say(text: str, style: str = "") -> None:
    """Control characters are shown as `?`, so give a style here, and no painted text."""
    indent = text[: len(text) - len(text.lstrip(" "))]
    shown = printable(as_typed(text), 4000)
    print(paint(shown.replace("\n", "\n" + indent), style), flush=True)


def complain(problem: object) -> None:
    shown = printable(as_typed(str(problem)), 4000)
    print(paint("fg:", RED, sys.stderr), shown, file=sys.stderr)
