r"""To PowerShell \" is no quote, so `cmd /c "rd /s /q \"build\""` gives rd the drive's root."""

from __future__ import annotations

import re

from cursor_guardrail import Finding
from fg_rules.catalogue import DESTRUCTIVE_DELETE
from fg_shell.command import Command, derived

DELETES = r"(?i)\b(?:rd|rmdir|del|erase)\s[^&|\n]{0,300}?(?<=\s)"
REASON = r"""In PowerShell, \" ends the string, so this would delete from the drive's root."""
STEP = (
    "Use `Remove-Item -LiteralPath 'PATH' -Recurse`, with no cmd and no backslash before a quote."
)


def misquoted_findings(command: Command, line: str) -> list[Finding]:
    spans = derived("", command.words).spans
    if not spans or "//c" in map(str.lower, command.words):  # Git Bash spells /c so.
        return []
    text = line[min(start for start, _ in spans) : max(end for _, end in spans)]
    # Within the quotes of an outer command, one round of backslashes is used up on the way.
    escaped_quote = r'\\{3}"' if text.startswith('"') else r'\\"'
    if re.search(DELETES + escaped_quote, text):
        return [DESTRUCTIVE_DELETE.finding(REASON, step=STEP)]
    return []
