"""The readings of a line that is not POSIX: that of PowerShell and cmd, and one word by word."""

from __future__ import annotations

import re

from fg_shell.grammar import BLANKS, Posix, Unparsable
from fg_shell.scope import Budget
from fg_shell.tree import Node, Output, Part, Text, Variable, Word

WINDOWS_PLAIN = r"""(?:[^\s;&|<>(){}'"$`%@,]|@(?!['"]\r?\n|[({])|%(?!\w+%))+"""
DROPPED = "\0"  # holds the place of a character that the loose reading leaves out


class Windows(Posix):
    """PowerShell and cmd: a backslash is a plain character, and every bracket holds commands."""

    windows = True
    escape = "`"
    has_keywords = False

    def ends_script(self, char: str) -> bool:
        return char in ("", ")", "}")

    def ends_command(self, char: str) -> bool:
        return char == "}" or super().ends_command(char)

    def plain(self) -> str:
        match = re.compile(WINDOWS_PLAIN).match(self.text, self.at)
        return match[0] if match else ""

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

    def __init__(self, text: str, depth: int, budget: Budget) -> None:
        # Every change keeps the length, so that a word's place in the text still holds.
        text = re.sub(r"\$\{(\w+)\}", lambda match: f"${match[1]}{DROPPED}{DROPPED}", text)
        text = text.replace("<<", "  ")
        for quote in "'\"":
            text = text.replace(quote, DROPPED)
        for bracket in "(){}`":
            text = text.replace(bracket, ";")
        super().__init__(text, depth, budget)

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
