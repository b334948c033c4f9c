"""Shell text to a tree. Nothing here runs a command, looks at the disk or knows what a program does.

POSIX shells are read in full. PowerShell and cmd share one looser reading, in which a backslash is a plain character
and every bracket holds commands.
"""

from __future__ import annotations

import re

from cursor_guardrail import MAX_DEPTH, TooLarge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Part = tuple[str, Any, bool]  # kind, value, quoted
    Script = list[tuple[str, list["Node"]]]  # pipelines, each with the operator before it

# The value of TEXT is a string, of VARIABLE (name, operator, parts), of OUTPUT and PROCESS a script, of OPAQUE parts.
TEXT, VARIABLE, OUTPUT, PROCESS, OPAQUE = "text", "variable", "output", "process", "opaque"
PLAIN = re.compile(r"[^ \t\r\n;&|<>()'\"\\$`]+").match
WORD_ENDS = frozenset(["", *" \t\r\n;&|<>()"])
REDIRECTS = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<<", "<&", "<>", ">", "<")
CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))
C_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\""))
CMDLET_VERBS = [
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
]
WINDOWS_MARKS = ("\\", "env:", "]::", " = ", "profile%", "appdata%", "path%", "foreach", "iex")
WINDOWS_SIGNS = r"""(?ix)
    (?:^|[;|&({=])[ ]{0,40} (?:
        (?:VERBS)-[a-z]{3,30}(?![\w./-])
        | \[[\w.]{1,60}\]:: | \$\w+[ ]+=[ ] | (?:foreach|iex)[ ]?\(
        | (?:type|del|erase|rd|rmdir|dir|copy|move|ren|more|findstr|gc)[ ][^;|&\\=({]{0,200}\\[\w.*] )
    | \$\{?env:\w | %(?:userprofile|\w{0,5}appdata|homepath)%
    | (?<![^ "'=(,>])(?:[a-z]:|\.\.?|~|\$home)\\(?:[\w.]|"?$)"""


class Unparsable(Exception):
    """The text is not shell syntax that this parser knows."""


class Word:
    __slots__ = ("end", "parts", "start")

    def __init__(self, parts: list[Part], start: int, end: int) -> None:
        self.parts, self.start, self.end = parts, start, end


class Node:
    """A simple command, or a group, subshell, for, if or function, whose `bodies` hold more commands."""

    __slots__ = ("bodies", "kind", "redirects", "words")

    def __init__(self, kind: str, words: list[Word], bodies: list[Script]) -> None:
        self.kind, self.words, self.bodies = kind, words, bodies
        self.redirects: list[
            tuple[str, str, Word]
        ] = []  # descriptor, operator, and the target or heredoc


def deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise TooLarge(f"it is nested more than {MAX_DEPTH} levels deep")
    return depth + 1


def unescape(text: str) -> str:
    """Read backslashes as $'...' and printf do."""

    def plain(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        return chr(int(code[1:], 16)) if len(code) > 1 else C_ESCAPES.get(code, match[0])

    return (
        re.sub(r"(?s)\\([0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|.)", plain, text)
        if "\\" in text
        else text
    )


class Posix:
    """A recursive-descent parser that never backs up."""

    windows, escape, keywords = False, "\\", True

    def __init__(self, text: str, depth: int, at: int = 0) -> None:
        self.text, self.depth, self.at = text, depth, at
        self.heredocs: list[tuple[Word, str, bool, bool]] = []  # waiting for the end of the line
        self.prose: list[
            tuple[int, int]
        ] = []  # quoted text and heredocs, which say nothing about the dialect

    def whole(self) -> Script:
        script = self.script()
        if self.at < len(self.text):
            raise Unparsable
        return script

    def next(self, size: int = 1) -> str:
        return self.text[self.at : self.at + size]

    def take(self, *marks: str) -> str:
        for mark in marks:
            if self.text.startswith(mark, self.at):
                self.at += len(mark)
                return mark
        return ""

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise Unparsable

    def find(self, mark: str) -> int:
        at = self.text.find(mark, self.at)
        return len(self.text) if at < 0 else at

    def skip(self, blanks: str = " \t\r") -> str:
        """Pass blanks and comments, and return the next character."""
        while char := self.text[self.at : self.at + 1]:
            if char in blanks:
                self.at += 1
                if char == "\n" and self.heredocs:
                    self.read_heredocs()
            elif char == "#":
                self.at = self.find("\n")
            elif char != self.escape or not self.take(char + "\n", char + "\r\n"):
                break
        return char

    def keyword(self) -> str:
        match = PLAIN(self.text, self.at) if self.keywords else None
        return match[0] if match and self.text[match.end() : match.end() + 1] in WORD_ENDS else ""

    def at_closer(self, char: str) -> bool:
        return char in ("", ")") or (char in "tefd}" and self.keyword() in CLOSERS)

    def script(self, *closers: str) -> Script:
        """Commands up to a closing word or bracket. With `closers`, one of those must follow."""
        self.depth = deeper(self.depth)
        script: Script = []
        joiner = ""
        while not self.at_closer(self.skip(" \t\r\n")) and not (
            self.keywords and self.next(2) in (";;", ";&")
        ):
            if mark := self.take(";", "&&", "||") or (self.next(2) != "&>" and self.take("&")):
                joiner = mark
                continue
            script.append((joiner, pipeline := [self.command()]))
            while self.skip() == "|" and self.next(2) != "||":
                self.take("|&", "|")
                self.skip(" \t\r\n")
                pipeline.append(self.command())
            joiner = ""
        if closers and not self.text.startswith(closers, self.at):
            raise Unparsable
        self.depth -= 1
        return script

    def until(self, closer: str) -> Script:
        script = self.script(closer)
        self.at += len(closer)
        return script

    def command(self) -> Node:
        while (keyword := self.keyword()) in ("!", "time") and not self.text.startswith(
            "time -", self.at
        ):
            self.at += len(keyword)
            self.skip()
        node = self.compound(keyword) or Node("simple", [], [])
        while (char := self.skip()) not in ("", "\n", ";", "|", ")") and not self.ends_command(
            char
        ):
            if char in "<>&0123456789*" and self.redirect(node):
                continue
            if node.kind != "simple":
                break
            if char == "(" and not self.windows:
                return self.function(node.words)
            node.words.append(self.word())
        return node

    def ends_command(self, char: str) -> bool:
        return char == "&" and self.next(2) != "&>"

    def compound(self, keyword: str) -> Node | None:
        if self.next() == "(" and not self.windows:
            if self.take("(("):
                return Node("group", [Word([self.arithmetic()], self.at, self.at)], [])
            self.at += 1
            return Node("subshell", [], [self.until(")")])
        if keyword == "[[":
            return self.test()
        if keyword not in ("{", "if", "while", "until", "for", "select", "case", "function"):
            return None
        self.at += len(keyword)
        self.skip()
        if keyword == "{":
            return Node("group", [], [self.until("}")])
        if keyword in ("while", "until"):
            return Node("group", [], [self.until("do"), self.until("done")])
        if keyword == "function":
            return self.function([self.word()])
        return (
            self.conditional()
            if keyword == "if"
            else self.case()
            if keyword == "case"
            else self.loop()
        )

    def test(self) -> Node:
        """Between [[ and ]], brackets and operators are plain text."""
        words = []
        while (char := self.skip(" \t\r\n&|<>()")) and not self.take("]]"):
            words.append(self.word())
        if not char:
            raise Unparsable
        return Node("simple", words, [])

    def conditional(self) -> Node:
        bodies, mark = [], "elif"
        while mark == "elif":
            bodies += [self.until("then"), self.script("elif", "else", "fi")]
            mark = self.take("elif", "else", "fi")
        return Node("if", [], [*bodies, self.until("fi")] if mark == "else" else bodies)

    def loop(self) -> Node:
        words = [Word([self.arithmetic()], self.at, self.at) if self.take("((") else self.word()]
        self.skip(" \t\r\n")
        if self.take("in"):
            while self.skip() not in ("", ";", "\n"):
                words.append(self.word())
        self.skip(" \t\r\n;")
        self.expect("do")
        return Node("for", words, [self.until("done")])

    def case(self) -> Node:
        node = Node("group", [self.word()], [])
        self.skip(" \t\r\n")
        self.expect("in")
        while self.skip(" \t\r\n;&") and self.keyword() != "esac":
            while self.skip(" \t(|") != ")":
                node.words.append(self.word())
            self.at += 1
            node.bodies.append(self.script(";", "esac"))
        self.expect("esac")
        return node

    def function(self, name: list[Word]) -> Node:
        if self.skip() == "(":
            self.at += 1
            self.skip()
            self.expect(")")
        if len(name) != 1:
            raise Unparsable
        self.skip(" \t\r\n")
        self.depth = deeper(self.depth)
        node = Node("function", name, [[("", [self.command()])]])
        self.depth -= 1
        return node

    def redirect(self, node: Node) -> bool:
        descriptor = "" if self.next() in "<>&" else self.next()
        at = self.at + len(descriptor)
        if not self.text.startswith(REDIRECTS, at) or self.text.startswith(("<(", ">("), at):
            return False
        self.at = at
        operator = self.take(*REDIRECTS)
        self.skip()
        word = self.word()
        if operator in ("<<", "<<-"):
            mark = "".join(value for kind, value, _ in word.parts if kind == TEXT)
            self.heredocs.append(
                (word, mark, any(part[2] for part in word.parts), operator == "<<-")
            )
        node.redirects.append((descriptor, operator, word))
        return True

    def read_heredocs(self) -> None:
        waiting, self.heredocs = self.heredocs, []
        for word, mark, quoted, tabs in waiting:
            word.start = word.end = self.at
            while self.at < len(self.text):
                line = self.text[self.at : self.find("\n")].rstrip("\r")
                bare = line.lstrip("\t") if tabs else line
                if bare.startswith(mark + ")"):  # bash lets a heredoc end with the $( ) around it
                    self.at += len(line) - len(bare) + len(mark)
                    break
                self.at = min(self.find("\n") + 1, len(self.text))
                if bare == mark:
                    break
                word.end = self.at
            self.prose.append((word.start, word.end))
            body = self.text[word.start : word.end]
            word.parts = [(TEXT, body, True)] if quoted else self.expanded_body(body, word)

    def expanded_body(self, body: str, word: Word) -> list[Part]:
        try:
            parts = Posix(body, self.depth).quoted("")
        except Unparsable:
            return [(TEXT, body, True)]
        return placed(parts, word.start, word.end)

    def word(self) -> Word:
        start, text = self.at, self.text
        parts: list[Part] = []
        while True:
            if match := self.plain():
                parts.append((TEXT, match[0], False))
                self.at = match.end()
            char = text[self.at : self.at + 1]
            if char in (" ", "\n", "") or not (more := self.special(char, parts)):
                break
            parts += more
        if self.at == start:
            raise Unparsable
        return Word(parts, start, self.at)

    def plain(self) -> re.Match[str] | None:
        return PLAIN(self.text, self.at)

    def special(self, char: str, before: list[Part]) -> list[Part]:
        """The parts that start with a character of special meaning, or none at the end of a word."""
        start = self.at
        if char in "'\"":
            self.at += 1
            parts = (
                self.quoted('"')
                if char == '"'
                else [(TEXT, self.text[self.at : self.find("'")], True)]
            )
            self.at += len(parts[0][1]) if char == "'" else 0
            self.expect(char)
            if char == "'" or " " in self.text[start : self.at]:
                self.prose.append((start, self.at))
            return parts
        if char == self.escape:
            escaped = self.next(2)[1:]
            self.at += 1 + len(escaped)
            return [(TEXT, "", False)] if escaped == "\n" else [(TEXT, escaped or char, True)]
        if char in "$`":
            return [self.dollar(False) if char == "$" else self.backticks(False)]
        if self.take("<(", ">("):
            return [(PROCESS, self.until(")"), True)]
        if (
            char == "("
            and before
            and before[-1][0] == TEXT
            and before[-1][1].endswith(tuple("=!@+*?"))
        ):
            return [self.array()]
        return []

    def array(self) -> Part:
        """The words of NAME=( ), or of an extended glob, as if `echo` gave them."""
        self.at, self.depth = self.at + 1, deeper(self.depth)
        words = [Word([(TEXT, "echo", False)], self.at, self.at)]
        while self.skip(" \t\r\n|") != ")":
            words.append(self.word())
        self.at, self.depth = self.at + 1, self.depth - 1
        return OUTPUT, [("", [Node("simple", words, [])])], False

    def quoted(self, ends: str) -> list[Part]:
        """Text in which only expansions count, up to one of `ends`. That character is left to be read."""
        parts: list[Part] = [(TEXT, "", True)]
        plain = re.compile(f"[^{ends}$`{re.escape(self.escape)}]+").match
        while (char := self.next()) and char not in ends:
            if match := plain(self.text, self.at):
                parts.append((TEXT, match[0], True))
                self.at = match.end()
            elif char == self.escape:
                escaped = self.next(2)[1:]
                self.at += 1 + len(escaped)
                kept = self.windows or escaped in "$`\\" + ends
                parts.append(
                    (TEXT, "" if escaped == "\n" else escaped if kept else char + escaped, True)
                )
            else:
                parts.append(self.dollar(True) if char == "$" else self.backticks(True))
        return parts

    def dollar(self, quoted: bool) -> Part:
        self.at += 1
        if not self.windows and self.take("(("):
            return self.arithmetic()
        if self.take("("):
            return OUTPUT, self.until(")"), quoted
        if self.take("{"):
            return self.braced(quoted)
        if not quoted and self.next() == "'":
            if not (match := re.compile(r"(?s)'((?:[^'\\]|\\.)*)'").match(self.text, self.at)):
                raise Unparsable
            self.at = match.end()
            return TEXT, unescape(match[1]), True
        if name := self.name():
            return VARIABLE, (name, "", []), quoted
        return TEXT, "" if self.next() == '"' and not quoted else "$", quoted

    def name(self) -> str:
        match = re.compile(r"(?a)[A-Za-z_]\w*|[\d@*#?$!-]").match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def braced(self, quoted: bool) -> Part:
        self.depth = deeper(self.depth)
        prefix = "" if self.next(2)[1:] == "}" else self.take("#", "!")
        name = self.name()
        self.take("[@]", "[*]")
        operator = self.take(
            ":-",
            ":=",
            ":?",
            ":+",
            "-",
            "=",
            "?",
            "+",
            "##",
            "#",
            "%%",
            "%",
            ":",
            "/",
            "^",
            ",",
            "[",
        )
        ends = '}"' if quoted else "}\"'"
        parts = self.quoted(ends)
        while self.next() in ("'", '"'):
            parts += self.special(self.next(), []) + self.quoted(ends)
        self.expect("}")
        self.depth -= 1
        return (
            (OPAQUE, parts, quoted)
            if prefix == "#"
            else (VARIABLE, (prefix + name, operator, parts), quoted)
        )

    def arithmetic(self) -> Part:
        """Only the commands inside matter: a variable's value becomes a number."""
        outer, parts = self.depth, []
        self.depth = inner = deeper(outer)
        while self.depth >= inner:
            parts += self.quoted("()")
            if not (mark := self.take("(", ")")):
                raise Unparsable
            self.depth = deeper(self.depth) if mark == "(" else self.depth - 1
        self.expect(")")
        return OPAQUE, parts, True

    def backticks(self, quoted: bool) -> Part:
        match = re.compile(r"(?s)`((?:[^`\\]|\\.)*)`").match(self.text, self.at)
        if not match:
            raise Unparsable
        self.at = match.end()
        script = Posix(re.sub(r"\\([`$\\])", r"\1", match[1]), self.depth).whole()
        return placed([(OUTPUT, script, quoted)], *match.span())[0]


def placed(parts: list[Part], start: int, end: int) -> list[Part]:
    """Give every word within these parts one place: they were parsed from a copy of that stretch of text."""
    waiting = list(parts)
    while waiting:
        kind, value, _ = waiting.pop()
        if kind in (VARIABLE, OPAQUE):
            waiting += value[2] if kind == VARIABLE else value
        for node in (
            [node for _, pipeline in value for node in pipeline]
            if kind in (OUTPUT, PROCESS)
            else ()
        ):
            waiting += [(OUTPUT, body, False) for body in node.bodies]
            for word in [*node.words, *(target for _, _, target in node.redirects)]:
                word.start, word.end = start, end
                waiting += word.parts
    return parts


class Windows(Posix):
    windows, escape, keywords = True, "`", False

    def at_closer(self, char: str) -> bool:
        return char in ("", ")", "}")

    def ends_command(self, char: str) -> bool:
        return char == "}" or super().ends_command(char)

    def plain(self) -> re.Match[str] | None:
        return re.compile(r"""(?:[^\s;&|<>(){}'"$`%@,]|@(?!['"]\r?\n|[({])|%(?!\w+%))+""").match(
            self.text, self.at
        )

    def name(self) -> str:
        match = re.compile(r"(?i)(?:env:)?(\w+)").match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[1].upper() if match else ""

    def skip(self, blanks: str = " \t\r") -> str:
        return super().skip(blanks + ",")

    def special(self, char: str, before: list[Part]) -> list[Part]:
        if mark := self.take("@'", '@"'):
            body = self.text[self.at : self.find(f"\n{mark[1]}@")]
            self.at += len(body)
            self.expect(f"\n{mark[1]}@")
            return [(TEXT, body, True)]
        if mark := self.take("@(", "@{", "(", "{"):
            return [
                (OUTPUT, self.until(")" if "(" in mark else "}"), mark == "{")
            ]  # A block counts as quoted.
        if self.take("%"):
            name = self.text[self.at : self.find("%")]
            self.at += len(name) + 1
            return [(VARIABLE, (name.upper(), "", []), True)]
        return super().special(char, before)


class Loose(Posix):
    """The word-level reading of text that does not parse: quotes hide nothing, and each bracket starts a command."""

    keywords = False

    def __init__(self, text: str, depth: int) -> None:
        # Every change keeps the length, so that a word's place in the text still holds.
        text = re.sub(r"\$\{(\w+)\}", lambda match: f"${match[1]}\0\0", text)
        text = text.replace("<<", "  ")
        super().__init__(text.translate(str.maketrans("'\"(){}`", "\0\0;;;;;")), depth)

    def redirect(self, node: Node) -> bool:
        try:
            return super().redirect(node)
        except Unparsable:
            return True

    def word(self) -> Word:
        word = super().word()
        word.parts = [
            (kind, value.replace("\0", "") if kind == TEXT else value, q)
            for kind, value, q in word.parts
        ]
        return word


def looks_like_windows(text: str, prose: list[tuple[int, int]]) -> bool:
    pieces, end = [], 0
    for start, stop in sorted(prose):
        pieces.append(text[end:start] if start >= end else "")
        pieces.append(text[start : start + 14] if text.startswith(('"$env:', '"%'), start) else "")
        end = max(end, stop)
    code = "".join([*pieces, text[end:]]).lower().replace("\\\n", " ").replace("\\;", " ")
    # Most lines hold none of these marks, and are spared the cost of compiling the pattern.
    if not any(mark in code for mark in (*WINDOWS_MARKS, *(verb + "-" for verb in CMDLET_VERBS))):
        return False
    return any(
        map(
            re.compile(WINDOWS_SIGNS.replace("VERBS", "|".join(CMDLET_VERBS))).search,
            code.splitlines(),
        )
    )


def parse(text: str, depth: int = 0, windows: bool | None = None) -> tuple[Script, type[Posix]]:
    """A script, and the parser that read it. Without `windows`, the text itself tells the dialect."""
    posix, script = Posix(text, depth), None
    try:
        script = posix.whole()
    except Unparsable:
        pass
    if windows or (windows is None and looks_like_windows(text, posix.prose)):
        try:
            return Windows(text, depth).whole(), Windows
        except Unparsable:
            pass
    return (Loose(text, depth).whole(), Loose) if script is None else (script, Posix)
