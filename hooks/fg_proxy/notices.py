"""Tell the user something on standard error, since standard output carries data."""

from __future__ import annotations

import sys

from cursor_guardrail import printable


def say(text: str) -> None:
    try:
        print("fg: " + printable(text, 2000), file=sys.stderr, flush=True)
    except OSError:  # A host that has closed its log still needs its answers.
        pass
