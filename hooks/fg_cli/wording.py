"""Small turns of phrase that reports share."""

from __future__ import annotations

from cursor_guardrail import HOME


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def from_home(path: str) -> str:
    return "~" + path[len(HOME) :] if path.startswith(HOME + "/") else path
