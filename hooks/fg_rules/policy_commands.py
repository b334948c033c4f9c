"""Match a command against a `run` pattern: a program, its operands in order, options anywhere.

Few programs' options are known. So the word after an unknown option may be its value or an
operand, and a pattern matches if either reading fits.
"""

from __future__ import annotations

from fg_shell.command import MOST_LETTERS, UNKNOWN, Command, program
from fg_shell.forms import SAME_AS, VALUED
from fg_shell.git import GLOBAL_VALUED, Git
from fg_shell.git import VALUED as GIT_VALUED
from fg_shell.wrappers import INTERPRETERS, SHELLS
from fg_workspace.wildcards import fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

LONGEST_BUNDLE = 4  # In a pattern, a longer word after one dash is one option, as -destroy is.
RUN_A_SCRIPT = {*INTERPRETERS, *SHELLS, "source", ".", "pwsh", "powershell"}


def is_option(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")


class Reading:
    """A command's words, as a program, options and operands."""

    def __init__(self, words: Sequence[str], valued: str, exact: Collection[str]) -> None:
        self.name = program(words[0])
        self.valued = valued.split()
        self.values: dict[str, list[str]] = {}  # by option: what it may have been given
        self.operands: list[str] = []
        self.doubtful: set[int] = set()  # the operands that may be an option's value instead
        rest = iter(words[1:])
        last = ""
        for word in rest:
            if word == "--":
                self.operands += rest
            elif last in self.valued:
                self.values[last].append(word)
                last = ""
            elif is_option(word):
                last = self.add_option(word)
            else:
                self.add_operand(word, "" if word in exact else last)
                last = ""

    def add_operand(self, word: str, option: str) -> None:
        if option:
            self.values[option].append(word)
            self.doubtful.add(len(self.operands))
        self.operands.append(word)

    def add_option(self, word: str) -> str:
        """Returns the option whose value the next word may be."""
        name, equals, value = word.partition("=")
        self.values.setdefault(name, []).extend([value] if equals else [])
        if word.startswith("--") or name in self.valued:
            return "" if equals else name
        for end, letter in enumerate(word[1 : 1 + MOST_LETTERS], 2):
            name = "-" + letter
            attached = word[end:].removeprefix("=")
            self.values.setdefault(name, []).extend([attached] if attached else [])
            if attached and (name in self.valued or word[end] == "="):
                return ""
        return name if len(word) <= 1 + LONGEST_BUNDLE else word

    def has_option(self, name: str) -> bool:
        if name in self.values:
            return True
        if name.startswith("--") or len(name) > 1 + LONGEST_BUNDLE or not name[1:].isalpha():
            return "*" in name and any(fits(given, name) for given in self.values)
        return all("-" + letter in self.values for letter in name[1:])

    def has_value(self, name: str, pattern: str, if_unknown: bool) -> bool:
        given = self.values.get(name) or self.values.get("-" + name[-1], [])
        return any(word_fits(word, pattern) or (if_unknown and UNKNOWN in word) for word in given)

    def has_operands(self, patterns: Sequence[str]) -> bool:
        matched = {0}  # how many of the patterns the operands so far may have matched
        for at, operand in enumerate(self.operands):
            if len(patterns) in matched or not matched:
                break
            further = {count + 1 for count in matched if word_fits(operand, patterns[count])}
            matched = further | matched if at in self.doubtful else further
        return len(patterns) in matched

    def fits(self, pattern: Sequence[str], if_unknown: bool) -> bool:
        if not (fits(self.name, pattern[0]) or SAME_AS.get(self.name) == pattern[0]):
            return False
        operands = []
        last = ""
        for word in pattern[1:]:
            if is_option(word):
                name, equals, value = word.partition("=")
                if not self.has_option(name):
                    return False
                if equals and not self.has_value(name, value, if_unknown):
                    return False
                last = "" if equals else name
                continue
            if not (last and self.has_value(last, word, if_unknown)):
                if last in self.valued:
                    return False
                operands.append(word)
            last = ""
        return self.has_operands([word for word in operands if word != "--"])


def word_fits(word: str, pattern: str) -> bool:
    return fits(word.removeprefix("./"), pattern)


def readings(command: Command, exact: Collection[str]) -> Iterator[Reading]:
    words = command.words
    if command.name == "git":
        subcommand = Git(command).subcommand
        at = words.index(subcommand) if subcommand else len(words)
        own = Reading(words[:at], GLOBAL_VALUED, exact)
        reading = Reading(["git", *words[at:]], GIT_VALUED.get(subcommand, ""), exact)
        for name, values in own.values.items():
            reading.values.setdefault(name, []).extend(values)
        yield reading
        return
    reading = Reading(words, VALUED.get(SAME_AS.get(command.name, command.name), ""), exact)
    yield reading
    if command.name == "docker-compose":
        yield Reading(["docker", "compose", *words[1:]], VALUED["docker"], exact)
    if command.name in RUN_A_SCRIPT and reading.operands:  # a script, or a module after -m
        yield Reading(words[words.index(reading.operands[0]) :], "", exact)


class Spellings:
    """The ways in which a pattern may name one command.

    For an `allow`, give as `exact` the words that name the files that it acts on: none of them is
    then passed over as an option's value, and a value that is not known matches nothing.
    """

    def __init__(self, command: Command, exact: Collection[str] | None = None) -> None:
        self.readings = list(readings(command, exact or ()))
        self.if_unknown = exact is None

    def fit(self, patterns: Sequence[Sequence[str]]) -> bool:
        return any(
            reading.fits(pattern, self.if_unknown)
            for reading in self.readings
            for pattern in patterns
        )
