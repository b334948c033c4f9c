"""How the user can lift findings for good, where there is no denial to name by its trace."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence

from cursor_guardrail import Finding, Settings, cli_name, exception_rows, resolve, user_level


def way_out(findings: Sequence[Finding], settings: Settings) -> str:
    """The narrowest exceptions that would cover these findings, as commands."""
    flags: dict[str, list[str]] = {}
    for row in exception_rows(findings, settings):
        rule = row.pop("rule")
        flags.setdefault(rule, []).extend(f"--{key} {shlex.quote(row[key])}" for key in row)
    if not flags:
        return ""
    config = ""
    if not user_level(resolve(os.path.dirname(os.path.dirname(settings.path)))):
        config = f" --config {shlex.quote(settings.path)}"
    commands = [
        f"`{cli_name()} allow {rule} {' '.join(named)}{config}`" for rule, named in flags.items()
    ]
    return f"If this is a false alarm, run {' and '.join(commands)}."
