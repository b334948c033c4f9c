"""The tree that a shell line is parsed into.

A line of 1 MiB has a million of these records, so they have slots, which are quicker than Fields.
"""

from __future__ import annotations

from cursor_guardrail import MAX_DEPTH, too_deep

TYPE_CHECKING = False
if TYPE_CHECKING:
    Script = list["Pipeline"]

# The kinds of node. A GROUP is { }, while, until, case or (( )): it runs in the shell itself.
SIMPLE = "simple"
GROUP = "group"
SUBSHELL = "subshell"
FOR = "for"
IF = "if"
FUNCTION = "function"


class Part:
    """A stretch of a word."""

    __slots__ = ("quoted",)
    quoted: bool


class Text(Part):
    __slots__ = ("text",)

    def __init__(self, text: str, quoted: bool) -> None:
        self.text = text
        self.quoted = quoted


class Variable(Part):
    """$NAME, or ${NAME:-word} and its kin, in which `parts` are the word after the operator."""

    __slots__ = ("name", "operator", "parts")

    def __init__(self, name: str, operator: str, parts: list[Part], quoted: bool) -> None:
        self.name = name
        self.operator = operator
        self.parts = parts
        self.quoted = quoted


class Opaque(Part):
    """Arithmetic, or a variable's length. It gives a number, so only the commands in it matter."""

    __slots__ = ("parts",)

    def __init__(self, parts: list[Part], quoted: bool) -> None:
        self.parts = parts
        self.quoted = quoted


class Substitution(Part):
    """Commands within a word."""

    __slots__ = ("script",)

    def __init__(self, script: Script, quoted: bool) -> None:
        self.script = script
        self.quoted = quoted


class Output(Substitution):
    """$( ), which gives what its commands print."""

    __slots__ = ()


class Process(Substitution):
    """<( ) or >( ), which gives the name of a pipe."""

    __slots__ = ()


class Word:
    __slots__ = ("end", "parts", "start")

    def __init__(self, parts: list[Part], start: int, end: int) -> None:
        self.parts = parts
        self.start = start
        self.end = end


class Redirect:
    """`word` is the target, or the body of a heredoc."""

    __slots__ = ("descriptor", "operator", "word")

    def __init__(self, descriptor: str, operator: str, word: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.word = word


class Node:
    """A simple command, or a compound one, whose `bodies` hold more commands."""

    __slots__ = ("bodies", "kind", "negated", "redirects", "words")

    def __init__(self, kind: str, words: list[Word], bodies: list[Script]) -> None:
        self.kind = kind
        self.words = words
        self.bodies = bodies
        self.redirects: list[Redirect] = []
        self.negated = False  # A ! stands before it.


class Case(Node):
    """Its words are the subject and then all patterns. `patterns` has those of each body."""

    __slots__ = ("patterns",)

    def __init__(self, subject: Word) -> None:
        super().__init__(GROUP, [subject], [])
        self.patterns: list[list[Word]] = []


class Pipeline:
    """Commands with | between them. `joiner` is the operator before the first, such as &&."""

    __slots__ = ("joiner", "nodes")

    def __init__(self, joiner: str, nodes: list[Node]) -> None:
        self.joiner = joiner
        self.nodes = nodes


def one_command(words: list[Word]) -> Script:
    return [Pipeline("", [Node(SIMPLE, words, [])])]


def unquoted_text(part: Part) -> str:
    """The text of a part that is plain, unquoted text. Nothing for any other."""
    if isinstance(part, Text) and not part.quoted:
        return part.text
    return ""


def deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise too_deep()
    return depth + 1


def place_words(parts: list[Part], start: int, end: int) -> None:
    """Give every word within these parts one place: they were parsed from a copy of that text."""
    waiting = list(parts)
    while waiting:
        part = waiting.pop()
        if isinstance(part, (Variable, Opaque)):
            waiting += part.parts
        elif isinstance(part, Substitution):
            for word in words_in(part.script):
                word.start = start
                word.end = end
                waiting += word.parts


def words_in(script: Script) -> list[Word]:
    """The words of all its commands, those in the bodies of compound ones too."""
    words = []
    for pipeline in script:
        for node in pipeline.nodes:
            words += node.words
            words += [redirect.word for redirect in node.redirects]
            for body in node.bodies:
                words += words_in(body)
    return words
