"""A command as it would run, and the reading of its options."""

from __future__ import annotations

import posixpath

from cursor_guardrail import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

UNKNOWN = "\ufffd"  # stands in a word for text that only running the line would tell
SOME, EVERY = (
    UNKNOWN + "\u2203",
    UNKNOWN + "\u2200",
)  # stand for some, or all, of the names that a search finds


class Arg(str):
    """An expanded word, which remembers where its text came from."""

    sources: Sequence[Command] = ()  # the commands whose output it holds
    variables: Sequence[str] = ()  # the inherited variables whose values it holds
    spans: Sequence[tuple[int, int]] = ()  # the stretches of the line that spell it
    pattern = ""  # the glob that found it


def derived(text: str, origins: Iterable[str]) -> Arg:
    """A new word that holds whatever these words hold."""
    word, args = Arg(text), [origin for origin in origins if isinstance(origin, Arg)]
    word.sources = list(dict.fromkeys(source for arg in args for source in arg.sources))
    word.variables = list(dict.fromkeys(name for arg in args for name in arg.variables))
    word.spans = list(dict.fromkeys(span for arg in args for span in arg.spans))
    return word


def program(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    name = name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name
    if name.rstrip("0123456789.") in ("python", "pypy", "py"):
        return "python"
    return "mkfs" if name.startswith(("mkfs.", "newfs_")) else name


class Command:
    """One simple command. Redirections are commands too, named <, <<, > and >>, and | joins several outputs."""

    remote = ""  # "host" or "container", if it runs elsewhere
    shown = False  # its output goes to the agent
    unlikely = False  # a test of a file that is there guards it, as in `[ -f .env ] || cp ...`
    output: str | None = None  # what it prints, where the line itself tells
    loaded: Sequence[str] = ()  # the files whose variables are in its environment

    def __init__(
        self, words: Sequence[str], env: dict[str, str], cwd: str, stdin: Sequence[Command]
    ) -> None:
        self.words, self.env, self.cwd, self.stdin = words, env, cwd, stdin
        self.name = program(words[0])

    @property
    def input(self) -> str | None:
        return self.stdin[0].output if self.stdin else None

    def path(self, word: str) -> str:
        if (
            self.cwd[1:2] == ":"
            and word[:1] == "/"
            and word[1:2].isalpha()
            and word[2:3] in ("", "/")
        ):
            word = f"{word[1]}:/{word[3:]}"  # Git Bash spells C: as /c/
        return word if word.startswith(UNKNOWN) else resolve(word, self.cwd)

    def place(self, word: str) -> str:
        return posixpath.normpath(self.path(word))


class Options:
    """A command's words read the usual way. `valued` lists the options that take a value, as "-o --output".

    With `leading`, the first operand ends the options, as it does for a program that runs another.
    """

    def __init__(self, words: Sequence[str], valued: str = "", leading: bool = False) -> None:
        self.operands: list[str] = []
        self.given: list[tuple[str, str]] = []
        self.after_dashes: list[str] = []
        takes, rest = valued.split(), iter(words[1:])
        for word in rest:
            if word == "--":
                self.after_dashes = list(rest)
                self.operands += self.after_dashes
            elif word[:1] != "-" or word == "-":
                self.operands += [word, *rest] if leading else [word]
            elif word in takes:
                self.given.append((word, next(rest, "")))
            elif word[1] == "-" or (word.partition("=")[0] in takes and word[2:] != "="):
                name, _, value = word.partition("=")
                self.given.append((name, derived(value, [word])))
            else:
                for at, letter in enumerate(word[1:40], 2):
                    if "-" + letter in takes:
                        self.given.append(
                            ("-" + letter, derived(word[at:], [word]) or next(rest, ""))
                        )
                        break
                    self.given.append(("-" + letter, ""))
        self.names = {name for name, _ in self.given}

    def has(self, names: str) -> bool:
        return not self.names.isdisjoint(names.split())

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def value(self, names: str) -> str:
        return ["", *self.values(names)][-1]


def table(text: str) -> dict[str, str]:
    """Rows of `name name ...: value`, as a value for each name. An indented line continues the row above."""
    rows = (row.partition(":") for row in text.replace("\n ", " ").split("\n"))
    return {name: value.strip() for names, _, value in rows for name in names.split()}
