"""Shell text to a tree, in the dialect that it is written in.

Nothing here runs a command, looks at the disk or knows what a program does. POSIX shells are read
in full, by grammar.py. PowerShell and cmd share one looser reading.
"""

from __future__ import annotations

import re

from cursor_guardrail import Fields
from fg_shell.grammar import BLANKS, Posix, Unparsable
from fg_shell.tree import Node, Output, Part, Text, Variable, Word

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
WINDOWS_PLAIN = r"""(?:[^\s;&|<>(){}'"$`%@,]|@(?!['"]\r?\n|[({])|%(?!\w+%))+"""
DROPPED = "\0"  # holds the place of a character that the loose reading leaves out


class Parsed(Fields):
    script: Script
    windows: bool = False
    loose: bool = False  # It is no shell's syntax, and was read word by word.


class Windows(Posix):
    """PowerShell and cmd: a backslash is a plain character, and every bracket holds commands."""

    windows = True
    escape = "`"
    has_keywords = False

    def ends_script(self, char: str) -> bool:
        return char in ("", ")", "}")

    def ends_command(self, char: str) -> bool:
        return char == "}" or super().ends_command(char)

    def plain(self) -> re.Match[str] | None:
        return re.compile(WINDOWS_PLAIN).match(self.text, self.at)

    def name(self) -> str:
        if self.take_match(r"(?i)env:home\b"):
            return "ENV:HOME"
        match = self.take_match(r"(?i)(?:env:)?(\w+)")
        return match[1].upper() if match else ""

    def skip(self, blanks: str = BLANKS) -> str:
        return super().skip(blanks + ",")

    def special(self, char: str, before: list[Part]) -> list[Part]:
        if opener := self.take("@'", '@"'):
            quote = opener[1]
            return [Text(self.take_through(f"\n{quote}@"), True)]
        if self.take("@(", "("):
            return [Output(self.until(")"), False)]
        if opener := self.take("@{", "{"):
            is_block = opener == "{"
            return [Output(self.until("}"), quoted=is_block)]
        if self.take("%"):
            name = self.text[self.at : self.find("%")]
            self.at += len(name) + 1
            return [Variable(name.upper(), "", [], True)]
        return super().special(char, before)


class Loose(Posix):
    """For text that does not parse: quotes hide nothing, and each bracket starts a command."""

    has_keywords = False

    def __init__(self, text: str, depth: int) -> None:
        # Every change keeps the length, so that a word's place in the text still holds.
        text = re.sub(r"\$\{(\w+)\}", lambda match: f"${match[1]}{DROPPED}{DROPPED}", text)
        text = text.replace("<<", "  ")
        for quote in "'\"":
            text = text.replace(quote, DROPPED)
        for bracket in "(){}`":
            text = text.replace(bracket, ";")
        super().__init__(text, depth)

    def redirect(self, node: Node) -> bool:
        try:
            return super().redirect(node)
        except Unparsable:
            return True

    def word(self) -> Word:
        word = super().word()
        for part in word.parts:
            if isinstance(part, Text):
                part.text = part.text.replace(DROPPED, "")
        return word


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


def parse(text: str, depth: int = 0, windows: bool | None = None) -> Parsed:
    """Without `windows`, the text itself tells the dialect."""
    posix = Posix(text, depth)
    as_posix = attempt(posix)
    if windows is None:
        windows = looks_like_windows(text, posix.prose)
    if windows and (as_windows := attempt(Windows(text, depth))) is not None:
        return Parsed(as_windows, windows=True)
    if as_posix is not None:
        return Parsed(as_posix)
    return Parsed(Loose(text, depth).whole(), loose=True)
