"""The grammar of POSIX shells."""

from __future__ import annotations

import re

from cursor_guardrail import Fields
from fg_shell.scope import MOST_COMMANDS, Budget, too_many_commands
from fg_shell.tree import (
    FOR,
    FUNCTION,
    GROUP,
    IF,
    SIMPLE,
    SUBSHELL,
    Case,
    Node,
    Opaque,
    Output,
    Part,
    Pipeline,
    Process,
    Redirect,
    Text,
    Variable,
    Word,
    deeper,
    one_command,
    place_words,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.tree import Script

BLANKS = " \t\r"
BLANK_LINES = BLANKS + "\n"
# For str.translate: all that ends a plain run of characters becomes a space.
SPECIAL_TO_SPACE = str.maketrans(dict.fromkeys("\t\r\n;&|<>()'\"\\$`", " "))
WORD_ENDS = frozenset(["", *BLANK_LINES, *";&|<>()"])
SPECIAL_NAMES = frozenset("0123456789@*#?$!-")
NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
OPENERS = frozenset(["{", "if", "while", "until", "for", "select", "case", "function"])
CLOSERS = frozenset(["then", "elif", "else", "fi", "do", "done", "esac", "}"])
# Of two operators that begin alike, the longer comes first.
REDIRECTS = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<<", "<&", "<>", ">", "<")
DEFAULT_OPERATORS = (":-", ":=", ":?", ":+", "-", "=", "?", "+")
EDIT_OPERATORS = ("##", "#", "%%", "%", ":", "/", "^", ",", "[")
# A bracket after one of these opens an array or an extended glob.
BEFORE_A_LIST = ("=", "!", "@", "+", "*", "?")
C_ESCAPE = r"(?s)\\([0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|.)"
C_LETTERS = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\""))


class Unparsable(Exception):
    """The text is not shell syntax that this parser knows."""


class Heredoc(Fields):
    word: Word  # is given the body, once that is read
    mark: str  # the line that ends it
    quoted: bool
    strips_tabs: bool


def unescape(text: str) -> str:
    """Read backslashes as $'...' and printf do."""
    if "\\" not in text:
        return text
    return re.sub(C_ESCAPE, escaped_character, text)


def escaped_character(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return C_LETTERS.get(code, escape[0])


class Posix:
    """A recursive-descent parser that never backs up."""

    windows = False
    escape = "\\"
    has_keywords = True

    def __init__(self, text: str, depth: int, budget: Budget) -> None:
        self.text = text
        self.runs = text.translate(SPECIAL_TO_SPACE) + " "
        self.depth = depth
        self.budget = budget
        self.commands = 0  # that have been read
        self.at = 0
        self.heredocs: list[Heredoc] = []  # waiting for the end of the line
        # The spans of quoted text and heredocs, which say nothing about the dialect.
        self.prose: list[tuple[int, int]] = []

    def whole(self) -> Script:
        script = self.script()
        if self.at < len(self.text):
            raise Unparsable
        return script

    # ---- Characters

    def next(self, size: int = 1) -> str:
        return self.text[self.at : self.at + size]

    def take(self, *marks: str) -> str:
        """Pass the first of these marks that comes next, and return it."""
        if self.text.startswith(marks, self.at):
            for mark in marks:
                if self.text.startswith(mark, self.at):
                    self.at += len(mark)
                    return mark
        return ""

    def take_match(self, pattern: str) -> re.Match[str] | None:
        match = re.compile(pattern).match(self.text, self.at)
        if match:
            self.at = match.end()
        return match

    def take_through(self, mark: str) -> str:
        """Pass the next place of a mark, and return the text before it."""
        text = self.text[self.at : self.find(mark)]
        self.at += len(text)
        self.expect(mark)
        return text

    def take_escaped(self) -> str:
        """Pass an escape, and return the character that it escapes."""
        escaped = self.next(2)[1:]
        self.at += 1 + len(escaped)
        return escaped

    def expect(self, mark: str) -> None:
        if not self.text.startswith(mark, self.at):
            raise Unparsable
        self.at += len(mark)

    def find(self, mark: str) -> int:
        at = self.text.find(mark, self.at)
        return len(self.text) if at < 0 else at

    def skip(self, blanks: str = BLANKS) -> str:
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
        """The next word, if it is plain enough to be a keyword. It is left to be read."""
        if not self.has_keywords:
            return ""
        run = self.plain()
        end = self.at + len(run)
        return run if self.text[end : end + 1] in WORD_ENDS else ""

    # ---- Commands

    def script(self, *closers: str) -> Script:
        """Commands up to a closing word or bracket. With `closers`, one of those must follow."""
        self.depth = deeper(self.depth)
        script: Script = []
        joiner = ""
        while not self.ends_script(char := self.skip(BLANK_LINES)):
            if char in ";&|" and (mark := self.joiner()):
                self.budget.count_piece()
                joiner = mark
            else:
                script.append(self.pipeline(joiner))
                joiner = ""
        if closers and not self.text.startswith(closers, self.at):
            raise Unparsable
        self.depth -= 1
        return script

    def until(self, closer: str) -> Script:
        script = self.script(closer)
        self.at += len(closer)
        return script

    def ends_script(self, char: str) -> bool:
        if char == ";":
            return self.has_keywords and self.next(2) in (";;", ";&")
        return char in ("", ")") or (char in "tefd}" and self.keyword() in CLOSERS)

    def joiner(self) -> str:
        if self.text.startswith("&>", self.at):
            return ""
        return self.take(";", "&&", "||", "&")

    def pipeline(self, joiner: str) -> Pipeline:
        nodes = [self.command()]
        while self.skip() == "|" and self.next(2) != "||":
            self.take("|&", "|")
            self.skip(BLANK_LINES)
            nodes.append(self.command())
        return Pipeline(joiner, nodes)

    def command(self) -> Node:
        self.commands += 1
        if self.commands > MOST_COMMANDS:
            raise too_many_commands()
        keyword = self.keyword()
        negated = keyword == "!"
        # With an option, `time` is the program and not the keyword.
        while keyword in ("!", "time") and not self.text.startswith("time -", self.at):
            self.budget.count_piece()
            self.at += len(keyword)
            self.skip()
            keyword = self.keyword()
        node = self.compound(keyword) or Node(SIMPLE, [], [])
        node.negated = negated
        while not self.ends_command(char := self.skip()):
            if char in "<>&0123456789*" and self.redirect(node):
                continue
            if node.kind != SIMPLE:
                break
            if char == "(" and not self.windows:
                return self.function(node.words)
            node.words.append(self.word())
        return node

    def ends_command(self, char: str) -> bool:
        return char in ("", "\n", ";", "|", ")") or (char == "&" and self.next(2) != "&>")

    def compound(self, keyword: str) -> Node | None:
        if not self.windows and self.text.startswith("(", self.at):
            return self.brackets()
        if keyword == "[[":
            return self.test()
        if keyword not in OPENERS:
            return None
        self.at += len(keyword)
        self.skip()
        if keyword == "{":
            return Node(GROUP, [], [self.until("}")])
        if keyword in ("while", "until"):
            return self.repetition(keyword)
        if keyword == "function":
            return self.function([self.word()])
        if keyword == "if":
            return self.conditional()
        if keyword == "case":
            return self.case()
        return self.loop()

    def repetition(self, keyword: str) -> Node:
        """An `until` is a `while` with its test turned round."""
        test = self.until("do")
        if keyword == "until" and test:
            last = test[-1].nodes[0]
            last.negated = not last.negated
        return Node(GROUP, [], [test, self.until("done")])

    def brackets(self) -> Node:
        if self.take("(("):
            return Node(GROUP, [self.arithmetic_word()], [])
        self.expect("(")
        return Node(SUBSHELL, [], [self.until(")")])

    def test(self) -> Node:
        """Between [[ and ]], brackets and operators are plain text."""
        words: list[Word] = []
        while self.skip(BLANK_LINES + "&|<>()"):
            if self.take("]]"):
                return Node(SIMPLE, words, [])
            words.append(self.word())
        raise Unparsable

    def conditional(self) -> Node:
        bodies = []
        mark = "elif"
        while mark == "elif":
            bodies.append(self.until("then"))
            bodies.append(self.script("elif", "else", "fi"))
            mark = self.take("elif", "else", "fi")
        if mark == "else":
            bodies.append(self.until("fi"))
        return Node(IF, [], bodies)

    def loop(self) -> Node:
        """Its words are the variable, and then the values."""
        if self.take("(("):
            words = [self.arithmetic_word()]
        else:
            words = [self.word()]
        self.skip(BLANK_LINES)
        if self.take("in"):
            while self.skip() not in ("", ";", "\n"):
                words.append(self.word())
        self.skip(BLANK_LINES + ";")
        self.expect("do")
        return Node(FOR, words, [self.until("done")])

    def case(self) -> Node:
        node = Case(self.word())
        self.skip(BLANK_LINES)
        self.expect("in")
        while self.skip(BLANK_LINES + ";&") and self.keyword() != "esac":
            patterns = []
            while self.skip(" \t(|") != ")":
                patterns.append(self.word())
            node.words += patterns
            node.patterns.append(patterns)
            self.expect(")")
            node.bodies.append(self.script(";", "esac"))
        self.expect("esac")
        return node

    def function(self, name: list[Word]) -> Node:
        if self.skip() == "(":
            self.expect("(")
            self.skip()
            self.expect(")")
        if len(name) != 1:
            raise Unparsable
        self.skip(BLANK_LINES)
        self.depth = deeper(self.depth)
        body = [Pipeline("", [self.command()])]
        self.depth -= 1
        return Node(FUNCTION, name, [body])

    # ---- Redirections

    def redirect(self, node: Node) -> bool:
        """Give the node the redirection that comes next, if one does."""
        descriptor = self.next().strip("<>&")
        at = self.at + len(descriptor)
        if not self.text.startswith(REDIRECTS, at) or self.text.startswith(("<(", ">("), at):
            return False
        self.at = at
        operator = self.take(*REDIRECTS)
        self.skip()
        word = self.word()
        if operator in ("<<", "<<-"):
            mark = "".join(part.text for part in word.parts if isinstance(part, Text))
            quoted = any(part.quoted for part in word.parts)
            self.heredocs.append(Heredoc(word, mark, quoted, strips_tabs=operator == "<<-"))
        node.redirects.append(Redirect(descriptor, operator, word))
        return True

    def read_heredocs(self) -> None:
        waiting = self.heredocs
        self.heredocs = []
        for heredoc in waiting:
            word = heredoc.word
            word.start = self.at
            word.end = self.pass_body(heredoc)
            self.prose.append((word.start, word.end))
            word.parts = self.body_parts(word, heredoc.quoted)

    def pass_body(self, heredoc: Heredoc) -> int:
        """Pass a heredoc and its closing line. Return where its body ends."""
        while (found := self.find(heredoc.mark)) < len(self.text):
            start = self.at = max(self.at, self.text.rfind("\n", self.at, found) + 1)
            end = self.find("\n")
            line = bare = self.text[start:end].rstrip("\r")
            if heredoc.strips_tabs:
                bare = line.lstrip("\t")
            # bash lets a heredoc end with the $( ) around it.
            if bare.startswith(heredoc.mark + ")"):
                self.at += len(line) - len(bare) + len(heredoc.mark)
                return start
            self.at = min(end + 1, len(self.text))
            if bare == heredoc.mark:
                return start
        self.at = len(self.text)
        return self.at

    def body_parts(self, word: Word, quoted: bool) -> list[Part]:
        body = self.text[word.start : word.end]
        if quoted:
            return [Text(body, True)]
        try:
            parts = Posix(body, self.depth, self.budget).quoted("")
        except Unparsable:
            return [Text(body, True)]
        place_words(parts, word.start, word.end)
        return parts

    # ---- Words

    def word(self) -> Word:
        start = self.at
        parts: list[Part] = []
        while True:
            self.budget.count_piece()
            if run := self.plain():
                parts.append(Text(run, False))
                self.at += len(run)
            char = self.text[self.at : self.at + 1]
            if char in (" ", "\n", ";", "") or not (more := self.special(char, parts)):
                break
            parts += more
        if self.at == start:
            raise Unparsable
        return Word(parts, start, self.at)

    def plain(self) -> str:
        return self.runs[self.at : self.runs.find(" ", self.at)]

    def special(self, char: str, before: list[Part]) -> list[Part]:
        """The parts that start with a character of special meaning. None at the end of a word."""
        if char == "'":
            return [self.single_quotes()]
        if char == '"':
            return self.double_quotes()
        if char == self.escape:
            escaped = self.take_escaped()
            if escaped == "\n":
                return [Text("", False)]
            return [Text(escaped or char, True)]
        if char == "$":
            return [self.dollar(quoted=False)]
        if char == "`":
            return [self.backticks(quoted=False)]
        if self.take("<(", ">("):
            return [Process(self.until(")"), True)]
        if char == "(" and before and opens_list(before[-1]):
            return [self.array()]
        return []

    def single_quotes(self) -> Part:
        start = self.at
        self.at += 1
        text = self.take_through("'")
        self.prose.append((start, self.at))
        return Text(text, True)

    def double_quotes(self) -> list[Part]:
        start = self.at
        self.at += 1
        parts = self.quoted('"')
        self.expect('"')
        if " " in self.text[start : self.at]:
            self.prose.append((start, self.at))
        return parts

    def array(self) -> Part:
        """The words of NAME=( ), or of an extended glob, as if `echo` gave them."""
        self.expect("(")
        self.depth = deeper(self.depth)
        words = [Word([Text("echo", False)], self.at, self.at)]
        while self.skip(BLANK_LINES + "|") != ")":
            words.append(self.word())
        self.expect(")")
        self.depth -= 1
        return Output(one_command(words), False)

    def quoted(self, ends: str) -> list[Part]:
        """Text in which only expansions count, up to one of `ends`, which is left to be read."""
        parts: list[Part] = [Text("", True)]
        plain = re.compile(f"[^{ends}$`{re.escape(self.escape)}]+")
        while (char := self.next()) and char not in ends:
            self.budget.count_piece()
            if match := plain.match(self.text, self.at):
                parts.append(Text(match[0], True))
                self.at = match.end()
            elif char == self.escape:
                parts.append(Text(self.escaped_in_quotes(ends), True))
            elif char == "$":
                parts.append(self.dollar(quoted=True))
            else:
                parts.append(self.backticks(quoted=True))
        return parts

    def escaped_in_quotes(self, ends: str) -> str:
        """In quotes, a backslash stays unless the character after it has a meaning there."""
        escaped = self.take_escaped()
        if escaped == "\n":
            return ""
        if self.windows or escaped in "$`\\" + ends:
            return escaped
        return self.escape + escaped

    # ---- Expansions

    def dollar(self, quoted: bool) -> Part:
        self.at += 1
        if not self.windows and self.take("(("):
            return self.arithmetic()
        if self.take("("):
            return Output(self.until(")"), quoted)
        if self.take("{"):
            return self.braced(quoted)
        if not quoted and self.next() == "'":
            return self.c_string()
        if name := self.name():
            return Variable(name, "", [], quoted)
        if not quoted and self.next() == '"':
            return Text("", False)  # $"..." is a string to be translated.
        return Text("$", quoted)

    def c_string(self) -> Part:
        match = self.take_match(r"(?s)'((?:[^'\\]|\\.)*)'")
        if not match:
            raise Unparsable
        return Text(unescape(match[1]), True)

    def name(self) -> str:
        start = self.at
        if self.next() in SPECIAL_NAMES:
            self.at += 1
        else:
            while self.next() in NAME_CHARACTERS:
                self.at += 1
        return self.text[start : self.at]

    def braced(self, quoted: bool) -> Part:
        self.depth = deeper(self.depth)
        prefix = ""
        if self.next(2)[1:] != "}":  # In ${#} and ${!}, the sign is the name.
            prefix = self.take("#", "!")
        name = self.name()
        self.take("[@]", "[*]")
        operator = self.take(*DEFAULT_OPERATORS, *EDIT_OPERATORS)
        ends = '}"' if quoted else "}\"'"
        parts = self.quoted(ends)
        while self.next() in ("'", '"'):
            parts += self.special(self.next(), [])
            parts += self.quoted(ends)
        self.expect("}")
        self.depth -= 1
        if prefix == "#":
            return Opaque(parts, quoted)
        return Variable(prefix + name, operator, parts, quoted)

    def arithmetic(self) -> Part:
        """What follows ((, through its two closing brackets."""
        outer = self.depth
        self.depth = deeper(outer)
        parts = []
        while self.depth > outer:
            self.budget.count_piece()
            parts += self.quoted("()")
            if self.take("("):
                self.depth = deeper(self.depth)
            else:
                self.expect(")")
                self.depth -= 1
        self.expect(")")
        return Opaque(parts, True)

    def arithmetic_word(self) -> Word:
        part = self.arithmetic()
        return Word([part], self.at, self.at)

    def backticks(self, quoted: bool) -> Part:
        match = self.take_match(r"(?s)`((?:[^`\\]|\\.)*)`")
        if not match:
            raise Unparsable
        code = re.sub(r"\\([`$\\])", r"\1", match[1])
        part = Output(Posix(code, self.depth, self.budget).whole(), quoted)
        place_words([part], match.start(), match.end())
        return part


def opens_list(before: Part) -> bool:
    return isinstance(before, Text) and before.text.endswith(BEFORE_A_LIST)
