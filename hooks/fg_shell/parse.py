"""Shell text to a tree, in the dialect that it is written in.

Nothing here runs a command, looks at the disk or knows what a program does. POSIX shells are read
in full, by grammar.py. PowerShell and cmd share one looser reading, in dialects.py.
"""

from __future__ import annotations

import re

from cursor_guardrail import Fields
from fg_shell.grammar import Posix, Unparsable
from fg_shell.scope import Budget

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.tree import Script

CMDLET_VERBS = (
    "get",
    "set",
    "add",
    "new",
    "remove",
    "copy",
    "move",
    "rename",
    "clear",
    "select",
    "invoke",
    "write",
    "out",
    "test",
    "where",
    "foreach",
    "compress",
    "format",
    "start",
    "import",
    "export",
    "push",
    "convertfrom",
    "convertto",
)
WINDOWS_SIGNS = r"""(?ix)
    (?:^|[;|&({=])[ ]{0,40} (?:
        (?:VERBS)-[a-z]{3,30}(?![\w./-])
        | \[[\w.]{1,60}\]:: | \$\w+[ ]+=[ ] | \$home= | (?:foreach|iex)[ ]?\(
        | (?:type|del|erase|rd|rmdir|dir|copy|move|ren|more|findstr|gc)
          [ ][^;|&\\=({]{0,200}\\[\w.*] )
    | \$\{?env:\w | %(?:userprofile|\w{0,5}appdata|homepath)%
    | (?<![^ "'=(,>])(?:[a-z]:|\.\.?|~|\$home)\\(?:[\w.]|"?$)"""
# Each sign holds one of these. Most lines hold none, and are spared compiling the pattern.
WINDOWS_MARKS = (
    *("\\", "env:", "]::", " = ", "profile%", "appdata%", "path%", "foreach", "iex"),
    "$home=",
    *(verb + "-" for verb in CMDLET_VERBS),
)


class Parsed(Fields):
    script: Script
    windows: bool = False
    loose: bool = False  # It is no shell's syntax, and was read word by word.


def without_prose(text: str, prose: list[tuple[int, int]]) -> str:
    """Of quoted text, only a Windows variable at its start is kept."""
    pieces = []
    end = 0
    for start, stop in sorted(prose):
        pieces.append(text[end:start])
        if text.startswith(('"$env:', '"%'), start):
            pieces.append(text[start : start + len('"%userprofile%')])
        end = max(end, stop)
    pieces.append(text[end:])
    return "".join(pieces)


def looks_like_windows(text: str, prose: list[tuple[int, int]]) -> bool:
    code = without_prose(text, prose).lower().replace("\\\n", " ").replace("\\;", " ")
    if not any(mark in code for mark in WINDOWS_MARKS):
        return False
    signs = re.compile(WINDOWS_SIGNS.replace("VERBS", "|".join(CMDLET_VERBS)))
    return any(map(signs.search, code.splitlines()))


def attempt(parser: Posix) -> Script | None:
    try:
        return parser.whole()
    except Unparsable:
        return None


def parse(
    text: str, depth: int = 0, windows: bool | None = None, budget: Budget | None = None
) -> Parsed:
    """Without `windows`, the text itself tells the dialect."""
    budget = budget or Budget(len(text))
    posix = Posix(text, depth, budget)
    as_posix = attempt(posix)
    if windows is None:
        windows = looks_like_windows(text, posix.prose)
    if as_posix is not None and not windows:
        return Parsed(as_posix)
    from fg_shell.dialects import Loose, Windows

    if windows and (as_windows := attempt(Windows(text, depth, budget))) is not None:
        return Parsed(as_windows, windows=True)
    if as_posix is not None:
        return Parsed(as_posix)
    return Parsed(Loose(text, depth, budget).whole(), loose=True)
