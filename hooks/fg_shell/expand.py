"""Words to the values that a shell would give them: variables, ~, braces, splitting and globs."""

from __future__ import annotations

import os
import re

from cursor_guardrail import HOME, resolve, unique
from fg_shell.command import UNKNOWN, Arg, Command, derived
from fg_shell.scope import LONGEST_PATH, USER, Scope
from fg_shell.tree import Opaque, Output, Part, Substitution, Text, Variable, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from fg_shell.tree import Script

LONGEST_RUN = 100  # of numbers in braces that are spelt out
LONGEST_TRIMMED = 1023  # characters of a value that ${name%pattern} is worked out for
ACTIVE = frozenset("{*?[~" + UNKNOWN)  # Unquoted text with none of these stands for itself.

# Quoted characters hide as private code points while braces, splitting and globs are worked out.
HIDE = {ord(char): 0x10FF00 + ord(char) for char in "{},*?[]~ \t\n"}
HIDE_BRACES = {ord(char): HIDE[ord(char)] for char in "{},~"}
EMPTY = "\U0010ff00"  # an empty pair of quotes, which still makes a word
SHOW = {ord(EMPTY): None, **{hidden: code for code, hidden in HIDE.items()}}
SHOW_IN_GLOB = {**SHOW, **{HIDE[ord(char)]: f"[{char}]" for char in "*?["}}


class Expander:
    """Expands words in one scope.

    `run` walks a substitution, and returns the command whose output it captures.
    """

    def __init__(self, scope: Scope, run: Callable[[Script], Command | None]) -> None:
        self.scope = scope
        self.run = run

    def fields(self, word: Word) -> list[str]:
        """The arguments that one word becomes."""
        first = word.parts[0]
        if len(word.parts) == 1 and isinstance(first, Text) and is_literal(first):
            arg = Arg(first.text)
            arg.spans = (self.scope.passage.place(word),)
            return [arg]
        if self.scope.in_file and is_all_arguments(word):
            return list(self.scope.arguments)
        joined = self.joined(word)
        args: list[str] = []
        for choice in self.braces(joined):
            for field in choice.replace("\t", " ").replace("\n", " ").split(" "):
                if field:
                    args += self.globbed(tilde(field), joined)
        self.scope.budget.spend(20 * len(args))
        return args

    def all_fields(self, words: list[Word]) -> list[str]:
        return [field for word in words for field in self.fields(word)]

    def single(self, word: Word) -> Arg:
        """A word that is neither split nor globbed: an assignment or a heredoc."""
        joined = self.joined(word)
        return derived(tilde(joined).translate(SHOW), [joined])

    def globbed(self, field: str, origin: Arg) -> list[Arg]:
        """The files that a field matches, or else the field itself."""
        shown = field.translate(SHOW)
        pattern = ""
        matches = []
        if has_wildcard(field):
            pattern = shown
            matches = glob(field, self.scope)
        args = []
        for match in matches or [shown]:
            arg = Arg(match)
            arg.__dict__.update(origin.__dict__, pattern=pattern)
            args.append(arg)
        return args

    def joined(self, word: Word) -> Arg:
        """The values of a word's parts in one text, with its quoted characters hidden."""
        own = Arg()
        own.spans = (self.scope.passage.place(word),)
        values = self.values(word.parts)
        text = "".join(map(self.hidden, word.parts, values))
        joined = derived(text, [own, *values])
        self.scope.budget.spend(sum(map(len, values)) + len(joined.spans))
        return joined

    def hidden(self, part: Part, value: str) -> str:
        if isinstance(part, Variable):
            quoted = (part.quoted or self.scope.windows) and not self.scope.is_list(part.name)
        else:
            quoted = part.quoted or isinstance(part, Opaque)
        if quoted:
            return value.translate(HIDE) or EMPTY
        if isinstance(value, Arg):
            # What an expansion gives is split and globbed, but its braces and ~ are plain text.
            return value.translate(HIDE_BRACES)
        return value

    def values(self, parts: list[Part]) -> list[str]:
        values: list[str] = []
        for part in parts:
            if isinstance(part, Text):
                if UNKNOWN in part.text:
                    values.append(derived(part.text, [self.scope.passage.code]))
                else:
                    values.append(part.text)
            elif isinstance(part, Variable):
                values.append(self.variable(part))
            elif isinstance(part, Substitution):
                values.append(self.substitution(part))
            elif isinstance(part, Opaque):
                self.values(part.parts)  # for the commands within it
                values.append(UNKNOWN)
        return values

    def substitution(self, part: Substitution) -> Arg:
        writer = self.run(part.script)
        if isinstance(part, Output):
            return output_of(writer)
        pipe = Arg(UNKNOWN)
        if writer:
            pipe.sources = [writer]
        return pipe

    def variable(self, part: Variable) -> str:
        name = part.name
        if name[:1] == "!" and name[1:]:
            name = self.scope.lookup(name[1:]) or name
        value = self.scope.lookup(name)
        texts = self.values(part.parts)
        operand = derived("".join(texts), texts)
        if part.operator in (":+", "+"):
            return "" if value == "" else operand
        if part.operator == ":" and re.fullmatch(r"0?:[1-8]| -[1-8]", operand):
            return UNKNOWN  # A few characters tell which key it is, and no more.
        if name == "BASH_SOURCE" and value and part.operator == "[":
            return value
        if value is None:
            return inherited(name, part.operator, operand)
        return self.edited(value, part.operator, operand)

    def edited(self, value: str, operator: str, operand: str) -> str:
        """What an operator makes of a value that is known."""
        if operator in (":-", ":=") and not value:
            return operand
        if operator in ("", ":-", ":=", ":?", "-", "=", "?"):
            return value
        if operator in ("%", "%%", "#", "##") and len(value) <= LONGEST_TRIMMED:
            self.scope.budget.spend(10 * len(value))
            return derived(trimmed(value, operator, operand), [value])
        return derived(UNKNOWN, [value])

    def braces(self, text: str) -> list[str]:
        """Innermost lists go first. That can repeat a word or change the order: neither matters."""
        if "{" not in text:
            return [text]
        done = []
        waiting = [text]
        while waiting:
            text = waiting.pop()
            match = re.search(r"\{([^{}\s]*)\}", text)
            if not match:
                done.append(text)
                continue
            head = text[: match.start()]
            tail = text[match.end() :]
            choices = members(match[1]) or [match[0].translate(HIDE)]
            self.scope.budget.spend(len(choices) * (len(text) + 100))
            waiting += [head + choice + tail for choice in reversed(choices)]
        return unique(done)


def is_literal(part: Text) -> bool:
    if part.quoted:
        return UNKNOWN not in part.text
    return ACTIVE.isdisjoint(part.text)


def is_all_arguments(word: Word) -> bool:
    """Is this "$@", which gives each argument as it is, and no word if there are none?"""
    last = word.parts[-1]
    if not (isinstance(last, Variable) and last.name == "@" and not last.operator):
        return False
    return all(isinstance(part, Text) and not part.text for part in word.parts[:-1])


def output_of(writer: Command | None) -> Arg:
    """What a command prints, as the value of a substitution."""
    if not writer:
        return Arg(UNKNOWN)
    value = Arg(UNKNOWN if writer.output is None else writer.output.rstrip("\n"))
    value.sources = [writer]
    return value


# ==== Variables, braces and ~ =====================================================================


def inherited(name: str, operator: str, operand: str) -> Arg:
    """The value of a variable that the line does not set. A default is taken to apply."""
    variable = Arg(UNKNOWN)
    variable.variables = [name]
    if operand and operator in (":-", ":=", "-", "="):
        return derived(operand, [variable, operand])
    return derived(UNKNOWN, [variable, operand])


def trimmed(value: str, operator: str, pattern: str) -> str:
    """${value%pattern} and its kin: a doubled operator takes the longest match."""
    sizes = range(len(value) + 1)
    if operator in ("##", "%%"):
        sizes = sizes[::-1]
    for size in sizes:
        if operator in ("#", "##"):
            cut, kept = value[:size], value[size:]
        else:
            kept, cut = value[: len(value) - size], value[len(value) - size :]
        if name_matches(cut, pattern):
            return kept
    return value


def members(text: str) -> list[str]:
    """What stands between the braces of {a,b}, {a..f} or {1..9}, spelt out."""
    if "," in text:
        return text.split(",")
    if letters := re.fullmatch(r"([a-zA-Z])\.\.([a-zA-Z])", text):
        low, high = sorted(map(ord, letters.groups()))
        return [chr(code) for code in range(low, high + 1)]
    if numbers := re.fullmatch(r"(-?\d{1,18})\.\.(-?\d{1,18})(?:\.\.-?\d+)?", text):
        return run_of_numbers(numbers[1], numbers[2])
    return []


def run_of_numbers(first: str, last: str) -> list[str]:
    """A long run is its two ends, and whichever numbers name a file."""
    low, high = sorted([int(first), int(last)])
    if high - low > LONGEST_RUN:
        return [first, "[0-9]*", last]
    width = max((len(end) for end in (first, last) if end.startswith("0")), default=0)
    return [str(number).zfill(width) for number in range(low, high + 1)]


def tilde(text: str) -> str:
    if text[:1] != "~":
        return text
    user = text.replace("\\", "/").partition("/")[0][1:]
    if user and not user.replace("-", "").replace(".", "").isidentifier():
        return text
    return home_of(user).translate(HIDE) + text[1 + len(user) :]


def home_of(user: str) -> str:
    if user in ("", USER):
        return HOME
    if user == "root":
        return "/root"
    return f"/home/{user}"


# ==== Globs =======================================================================================


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def name_matches(name: str, pattern: str) -> bool:
    from fnmatch import fnmatchcase

    # A pattern with many stars can take very long to fail, and is taken to match.
    if pattern.count("*") > 6 or len(pattern) > 300:
        return True
    return fnmatchcase(name, pattern.replace("[^", "[!"))


def glob(pattern: str, scope: Scope) -> list[str]:
    """Every file that matches. As in zsh, **/ stands for any number of folders."""
    if scope.windows:
        pattern = pattern.replace("\\", "/")
    if not can_look_for(pattern, scope):
        return []
    found = [""]  # Each path ends in a slash until the last step.
    steps = pattern.split("/")
    for number, step in enumerate(steps, 1):
        if step == "**" and number < len(steps):
            found = [below for path in found for below in folders_below(path, scope)]
        elif has_wildcard(step):
            found = matches_in(found, step, scope)
        else:
            name = step.translate(SHOW)
            found = [f"{path}{name}/" for path in found]
    return [path[:-1] for path in found if os.path.lexists(resolve(path[:-1], scope.cwd))]


def can_look_for(pattern: str, scope: Scope) -> bool:
    if scope.remote or len(pattern) > LONGEST_PATH:
        return False
    if "[" in pattern and "]" not in pattern:
        return False
    return os.path.isabs(resolve(pattern.translate(SHOW), scope.cwd))


def matches_in(folders: list[str], step: str, scope: Scope) -> list[str]:
    takes_dot_files = scope.windows or step.translate(SHOW)[0] == "."
    pattern = step.translate(SHOW_IN_GLOB)
    matches = []
    for folder in folders:
        for name in listing(resolve(folder or ".", scope.cwd), scope):
            if (takes_dot_files or name[0] != ".") and name_matches(name, pattern):
                matches.append(f"{folder}{name}/")
    return matches


def listing(folder: str, scope: Scope) -> list[str]:
    if folder not in scope.listings:
        scope.budget.deadline.check(folder)
        try:
            scope.listings[folder] = sorted(os.listdir(folder))
        except (OSError, ValueError):
            scope.listings[folder] = []
    names = scope.listings[folder]
    scope.budget.spend(len(names) + 10)
    return names


def folders_below(path: str, scope: Scope) -> list[str]:
    from fg_workspace.folders import walk

    top = resolve(path or ".", scope.cwd).rstrip("/") + "/"
    listings = walk(top, scope.budget.deadline, hidden=False)
    return [path + inner.folder[len(top) :] for inner in listings]
