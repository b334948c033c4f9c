"""Suggest the name that was meant."""

from __future__ import annotations

from collections.abc import Iterable


def did_you_mean(typed: str, names: Iterable[str]) -> str:
    """A question to put after an error, with a space before it, or nothing."""
    from difflib import get_close_matches

    names = sorted(names)
    close = get_close_matches(typed.lower(), names, n=1, cutoff=0.65)
    close += [name for name in names if typed and name.startswith(typed.lower())]
    return f" Did you mean `{close[0]}`?" if close else ""
