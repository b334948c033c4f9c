"""The text that `sed -i` would leave in a file. Nothing is run."""

from __future__ import annotations

import re

from fg_shell.command import Command
from fg_shell.effects import Scripted
from fg_shell.sed import after_script
from fg_workspace.excerpts import joined, marked

# These stand in a sed script for a line break, and for the marks of an `s` that is made here.
BREAK, MARK = "\x01", "\x02"
ADDS_A_LINE = r"(?s)\s*(\$|\d+|/(?:[^/\\]|\\.)+/) *([aic])(?:\\\n?| *)(.+)"
IN_PLACE_OF = {"a": f"${MARK}{BREAK}{{}}", "i": f"^{MARK}{{}}{BREAK}", "c": f"^.*{MARK}{{}}"}


def as_substitution(script: str) -> str:
    """sed's a, i and c, and a \\n, in the terms that fg_shell.sed follows."""
    if match := re.fullmatch(ADDS_A_LINE, script):
        address, verb, line = match.groups()
        line = line.replace("\\\n", BREAK).replace("&", r"\&").rstrip("\n")
        script = f"{address}s{MARK}{IN_PLACE_OF[verb].format(line)}{MARK}"
    return script.replace("\\n", BREAK).replace("\\\n", BREAK)


def after_sed(command: Command, text: str) -> str:
    script = "\n".join(map(as_substitution, Scripted(command).scripts))
    extended = any(re.fullmatch("-[a-z]*[Er]i?|--regexp-extended", word) for word in command.words)
    result = after_script(script, marked(text, []), extended, quiet=False)
    return joined(result.rows, "\n").text.replace(BREAK, "\n") + "\n" if result else text
