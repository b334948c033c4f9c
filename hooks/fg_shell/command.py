"""A command as it would run, and the reading of its options."""

from __future__ import annotations

import posixpath

from cursor_guardrail import resolve, unique

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

# Stands in a word for text that only running the line would tell.
UNKNOWN = "\ufffd"
# These stand for some, or all, of the names that a search finds.
SOME = UNKNOWN + "\u2203"
EVERY = UNKNOWN + "\u2200"

MOST_LETTERS = 39  # that are read from a bundle of options, such as -rf


class Arg(str):
    """An expanded word, which remembers where its text came from."""

    sources: Sequence[Command] = ()  # the commands whose output it holds
    variables: Sequence[str] = ()  # the inherited variables whose values it holds
    spans: Sequence[tuple[int, int]] = ()  # the stretches of the line that spell it
    pattern = ""  # the glob that found it


def derived(text: str, origins: Iterable[str]) -> Arg:
    """A new word that holds whatever these words hold."""
    sources: list[Command] = []
    variables: list[str] = []
    spans: list[tuple[int, int]] = []
    for origin in origins:
        if isinstance(origin, Arg):
            sources += origin.sources
            variables += origin.variables
            spans += origin.spans
    word = Arg(text)
    word.sources = unique(sources)
    word.variables = unique(variables)
    word.spans = unique(spans)
    return word


def sources_of(word: str) -> Sequence[Command]:
    if isinstance(word, Arg):
        return word.sources
    return ()


def is_from_glob(word: str) -> bool:
    return isinstance(word, Arg) and bool(word.pattern)


def program(word: str) -> str:
    """The plain name of the program that a word starts."""
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    if name.endswith((".exe", ".cmd", ".bat")):
        name = name[:-4]
    if name.rstrip("0123456789.") in ("python", "pypy", "py"):
        return "python"
    if name.startswith(("mkfs.", "newfs_")):
        return "mkfs"
    return name


class Succession:
    """Commands that && joins. Each runs only if all before it have succeeded."""

    def __init__(self, instead_of: Succession | None = None) -> None:
        self.instead_of = instead_of  # After ||, it runs only if that one has failed.


class Command:
    """One simple command.

    Redirections are commands too, named <, <<, > and >>, and | joins several outputs.
    """

    remote = ""  # "host" or "container", if it runs elsewhere
    shown = False  # its output goes to the agent
    unlikely = False  # a test of a file that is there guards it, as in `[ -f .env ] || cp ...`
    in_file = False  # It is a command of a script that the line starts.
    conditional = False  # It may not run at all.
    succession = Succession()
    output: str | None = None  # what it prints, where the line itself tells
    loaded: Sequence[str] = ()  # the files whose variables are in its environment
    unseen_env = False  # A container, a host or a secret store gives it variables.
    traced = False  # Its shell prints each command that it runs, as after `set -x`.
    maskers = 0  # how many `fg-hooks run` it is inside, each of which masks what comes out

    def __init__(
        self, words: Sequence[str], env: dict[str, str], cwd: str, stdin: Sequence[Command]
    ) -> None:
        self.words = words
        self.env = env
        self.cwd = cwd
        self.stdin = stdin
        self.name = program(words[0])

    @property
    def feeder(self) -> Command | None:
        """The command that writes its standard input."""
        return self.stdin[0] if self.stdin else None

    @property
    def input(self) -> str | None:
        return self.stdin[0].output if self.stdin else None

    def input_items(self) -> list[str]:
        """What it reads, as names that end in a line break or a zero byte."""
        return list(filter(None, (self.input or UNKNOWN).replace("\0", "\n").split("\n")))

    def path(self, word: str) -> str:
        if word.startswith(UNKNOWN):
            return word
        if self.cwd[1:2] == ":":
            word = with_drive(word)
        return resolve(word, self.cwd)

    def place(self, word: str) -> str:
        return posixpath.normpath(self.path(word))


def with_drive(path: str) -> str:
    """Git Bash spells C: as /c/."""
    if path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("", "/"):
        return f"{path[1]}:/{path[3:]}"
    return path


class Options:
    """A command's words, read the usual way.

    `valued` lists the options that take a value, as "-o --output". With `leading`, the first
    operand ends the options, as it does for a program that runs another.
    """

    def __init__(self, words: Sequence[str], valued: str = "", leading: bool = False) -> None:
        self.operands: list[str] = []
        self.given: list[tuple[str, str]] = []  # each option's name and value
        self.after_dashes: list[str] = []
        takes_value = valued.split()
        rest = iter(words[1:])
        for word in rest:
            if word == "--":
                self.after_dashes = list(rest)
                self.operands += self.after_dashes
            elif word[:1] == "-" and word != "-":
                self.read_option(word, takes_value, rest)
            else:
                self.operands.append(word)
                if leading:
                    self.operands += rest
        self.names = {name for name, _ in self.given}

    def read_option(self, word: str, takes_value: list[str], rest: Iterator[str]) -> None:
        if word in takes_value:
            self.given.append((word, next(rest, "")))
            return
        name, _, value = word.partition("=")
        if word[1] == "-" or (name in takes_value and word[2:] != "="):
            self.given.append((name, derived(value, [word])))
            return
        for end, letter in enumerate(word[1 : 1 + MOST_LETTERS], 2):
            name = "-" + letter
            if name in takes_value:
                attached = derived(word[end:], [word])
                self.given.append((name, attached or next(rest, "")))
                return
            self.given.append((name, ""))

    def has(self, names: str) -> bool:
        return not self.names.isdisjoint(names.split())

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def value(self, names: str) -> str:
        """The last value that any of these options is given."""
        values = self.values(names)
        return values[-1] if values else ""
