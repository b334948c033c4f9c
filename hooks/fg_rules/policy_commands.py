"""Match a command against a `run` pattern: a program, its operands in order, options anywhere.

Few programs' options are known. So the word after an unknown option may be its value or an
operand, and a pattern matches if either reading fits.
"""

from __future__ import annotations

from functools import partial

from cursor_guardrail import HOME
from fg_rules.policy_keys import synonyms
from fg_shell.command import MOST_LETTERS, UNKNOWN, Command, program
from fg_shell.forms import SAME_AS, VALUED
from fg_shell.git import GLOBAL_VALUED, Git
from fg_shell.git import VALUED as GIT_VALUED
from fg_shell.wrappers import INTERPRETERS, SHELLS
from fg_workspace.wildcards import fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Sequence

LONGEST_BUNDLE = 4  # In a pattern, a longer word after one dash is one option, as -destroy is.
RUN_A_SCRIPT = {*INTERPRETERS, *SHELLS, "source", ".", "pwsh", "powershell"}


def is_option(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")


class Reading:
    """A command's words, as a program, options and operands. A doubt counts as a match."""

    def __init__(self, words: Sequence[str], valued: str) -> None:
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
                self.add_operand(word, last)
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
        if len(name) > 1 + LONGEST_BUNDLE and {name[1:], "-" + name} & self.values.keys():
            return True  # Programs such as terraform take a long option after one dash or two.
        if name.startswith("--") or len(name) > 1 + LONGEST_BUNDLE or not name[1:].isalpha():
            return "*" in name and any(fits(given, name) for given in self.values)
        return all("-" + letter in self.values for letter in name[1:])

    def given(self, name: str) -> list[str]:
        return self.values.get(name) or self.values.get("-" + name[-1], [])

    def has_value(self, name: str, pattern: str) -> bool:
        return any(word_fits(word, pattern) or UNKNOWN in word for word in self.given(name))

    def is_program(self, pattern: str) -> bool:
        """pip3 is pip, and podman is docker."""
        names = self.name, self.name.rstrip("0123456789."), SAME_AS.get(self.name, self.name)
        return any(fits(name, pattern) for name in names)

    def has_operands(self, patterns: Sequence[str]) -> bool:
        matched = {0}  # how many of the patterns the operands so far may have matched
        for at, operand in enumerate(self.operands):
            if len(patterns) in matched or not matched:
                break
            further = {count + 1 for count in matched if word_fits(operand, patterns[count])}
            if 0 in matched and patterns[0].lower() in synonyms(self.name, [operand]):
                further.add(1)
            matched = further | matched if at in self.doubtful else further
        return len(patterns) in matched

    def fits(self, pattern: Sequence[str]) -> bool:
        if not self.is_program(pattern[0]):
            return False
        operands = []
        last = ""
        for word in pattern[1:]:
            if is_option(word):
                name, equals, value = word.partition("=")
                if not self.has_option(name):
                    return False
                if equals and not self.has_value(name, value):
                    return False
                last = "" if equals else name
                continue
            if not (last and self.has_value(last, word)):
                if last in self.valued:
                    return False
                operands.append(word)
            last = ""
        return self.has_operands([word for word in operands if word != "--"])


class SureReading(Reading):
    """For an `allow`: a doubt counts against a match. `files` are the words that it acts on."""

    def __init__(self, words: Sequence[str], valued: str, files: Collection[str]) -> None:
        self.files = files
        super().__init__(words, valued)

    def add_operand(self, word: str, option: str) -> None:
        super().add_operand(word, "" if word in self.files else option)

    def has_value(self, name: str, pattern: str) -> bool:
        """Of an option that is given twice, either value may count."""
        given = self.given(name)
        return bool(given) and all(word_fits(word, pattern) for word in given)

    def has_operands(self, patterns: Sequence[str]) -> bool:
        """A pattern that names one of the files must name them all."""
        files = [word for word in self.operands if word in self.files]
        is_named = {any(word_fits(word, pattern) for pattern in patterns) for word in files}
        if len(is_named) > 1 or (patterns and self.may_be_only_a_value(patterns[-1])):
            return False
        return super().has_operands(patterns)

    def may_be_only_a_value(self, pattern: str) -> bool:
        """As `test` is in `dropdb -U test live`, but not in `dropdb --force test`."""
        places = [at for at, word in enumerate(self.operands) if word_fits(word, pattern)]
        if not places or not self.doubtful.issuperset(places):
            return False
        return not self.doubtful.issuperset(range(places[-1], len(self.operands)))


def word_fits(word: str, pattern: str) -> bool:
    if pattern.partition("/")[0] == "~" and word.startswith(HOME):
        word = "~" + word.removeprefix(HOME)  # The shell has expanded it.
    return fits(plain(word), plain(pattern))


def plain(path: str) -> str:
    return path.removeprefix("./").rstrip("/") or path


def readings(command: Command, read: Callable[[Sequence[str], str], Reading]) -> Iterator[Reading]:
    words = command.words
    if command.name == "git":
        subcommand = Git(command).subcommand
        at = words.index(subcommand) if subcommand else len(words)
        own = read(words[:at], GLOBAL_VALUED)
        reading = read(["git", *words[at:]], GIT_VALUED.get(subcommand, ""))
        for name, values in own.values.items():
            reading.values.setdefault(name, []).extend(values)
        yield reading
        return
    reading = read(words, VALUED.get(SAME_AS.get(command.name, command.name), ""))
    yield reading
    if command.name == "docker-compose":
        yield read(["docker", "compose", *words[1:]], VALUED["docker"])
    first = "".join(reading.operands[:1])
    # A script, a module after -m, or uv's own pip. Code, as after -c, is none of these.
    is_started = command.name in RUN_A_SCRIPT or (command.name, first) == ("uv", "pip")
    if is_started and first.split() == [first]:
        yield read(words[words.index(first) :], "")


def is_phrase(pattern: Sequence[str]) -> bool:
    """As in `*drop table*` or `*--force*`, which can name no program."""
    is_starred = pattern[0] != "*" and pattern[0][0] == pattern[-1][-1:] == "*"
    return is_starred and (len(pattern) > 1 or pattern[0].startswith("*-"))


class Spellings:
    """The ways in which a pattern may name one command. For an `allow`, give its `files`."""

    def __init__(self, command: Command, files: Collection[str] | None = None) -> None:
        read = Reading if files is None else partial(SureReading, files=files)
        self.readings = list(readings(command, read))
        self.text = " ".join(command.words) if files is None else ""

    def fit(self, patterns: Sequence[Sequence[str]]) -> bool:
        if any(fits(self.text, " ".join(phrase)) for phrase in filter(is_phrase, patterns)):
            return True
        return any(reading.fits(pattern) for reading in self.readings for pattern in patterns)
