"""Words to the values that a shell would give them: variables, ~, braces, field splitting and globs."""

from __future__ import annotations

import os
import re

from cursor_guardrail import HOME, TooLarge, resolve
from fg_shell.command import UNKNOWN, Arg, Command, derived
from fg_shell.parse import OPAQUE, OUTPUT, TEXT, VARIABLE, Word
from fg_workspace.folders import Deadline, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from fg_shell.parse import Part, Script

    Piece = tuple[str, bool]  # text, quoted

# The hook's environment is not the shell's, so only the variables that name well-known folders are taken from it.
FOLDERS = {
    "HOME": HOME,
    "USERPROFILE": HOME,
    "HOMEPATH": HOME,
    "HOMEDRIVE": "",
    "USER": HOME.rpartition("/")[2],
    "USERNAME": HOME.rpartition("/")[2],
    "SYSTEMROOT": "C:/Windows",
    "WINDIR": "C:/Windows",
    "SYSTEMDRIVE": "C:",
    "PROGRAMFILES": "C:/Program Files",
    "PROGRAMDATA": "C:/ProgramData",
    "NULL": "/dev/null",
}
INHERITED = {
    "TMPDIR": "/tmp",
    "TEMP": "/tmp",
    "TMP": "/tmp",
    "APPDATA": HOME + "/AppData/Roaming",
    "LOCALAPPDATA": HOME + "/AppData/Local",
    "XDG_CONFIG_HOME": HOME + "/.config",
    "XDG_STATE_HOME": HOME + "/.local/state",
    "XDG_DATA_HOME": HOME + "/.local/share",
    "KUBECONFIG": HOME + "/.kube/config",
    "GOOGLE_APPLICATION_CREDENTIALS": UNKNOWN + "/credentials.json",
}
LONGEST_RUN = 100  # of numbers in braces that are spelt out
# Quoted characters hide as private code points while braces, splitting and globs are worked out.
SPECIAL = "{},*?[]~ \t\n"
ACTIVE = "{*?[~" + UNKNOWN
HIDE = {ord(char): 0x10FF00 + ord(char) for char in SPECIAL}
HIDE_BRACES = {ord(char): HIDE[ord(char)] for char in "{},~"}
EMPTY = "\U0010ff00"  # an empty pair of quotes, which still makes a word
SHOW = {ord(EMPTY): None, **{hidden: code for code, hidden in HIDE.items()}}
SHOW_IN_GLOB = {**SHOW, **{HIDE[ord(char)]: f"[{char}]" for char in "*?["}}


class Budget:
    """Loops, braces and variables can multiply a short line without end, so all work is paid for from one purse."""

    def __init__(self, size: int) -> None:
        self.left, self.deadline = 8_000_000 + 48 * size, Deadline()

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise TooLarge("its loops, braces or variables expand too far")


class Scope:
    """What a shell remembers from one command to the next."""

    def __init__(self, cwd: str, budget: Budget, roots: Sequence[str]) -> None:
        self.cwd, self.budget, self.roots = cwd, budget, roots
        self.variables: dict[str, str] = {}
        self.exported: dict[str, str] = {}
        self.functions: dict[str, Script] = {}
        self.folders: list[str] = []  # pushd's stack
        self.elsewhere: list[
            str
        ] = []  # where the shell is instead, if a `cd` was skipped or failed
        self.conditional = False  # The command at hand may not run at all.
        self.looks = (
            False  # What find finds is read or deleted, so the disk must be searched for it.
        )
        self.loaded: list[str] = []  # files read by `source`
        self.incidental: set[str] = (
            set()
        )  # files that find would come upon without being asked for them by name
        self.listings: dict[str, list[str]] = {}
        self.remote, self.windows, self.captured, self.unlikely = "", False, False, False
        self.carried = (
            ""  # the code being read: unknown text within it holds what the outer shell put there
        )
        self.offset, self.span = (
            0,
            (0, 0),
        )  # where the text being read lies in the line; `span` if it is not verbatim

    def fork(self) -> Scope:
        scope = Scope.__new__(Scope)
        scope.__dict__.update(self.__dict__)
        self.budget.spend(len(self.variables) // 8)
        scope.variables = dict(self.variables)
        return scope

    def lookup(self, name: str) -> str | None:
        if name in self.variables:
            return self.variables[name]
        if name == "PWD" or (name == "CD" and self.windows):
            return self.cwd or "."
        return os.environ.get(name) or INHERITED[name] if name in INHERITED else FOLDERS.get(name)

    def place(self, word: Word) -> tuple[int, int]:
        return self.span if self.offset < 0 else (word.start + self.offset, word.end + self.offset)


class Expander:
    """Expands words in one scope. `run` walks a substitution, and returns the command whose output it captures."""

    def __init__(self, scope: Scope, run: Callable[[Script], Command | None]) -> None:
        self.scope, self.run = scope, run

    def fields(self, word: Word) -> list[str]:
        """The arguments that one word becomes."""
        kind, text, quoted = word.parts[0]
        if (
            len(word.parts) == 1
            and kind == TEXT
            and not any(map(text.__contains__, UNKNOWN if quoted else ACTIVE))
        ):
            arg = Arg(text)
            arg.spans = (self.scope.place(word),)
            return [arg]
        origin, text = self.joined(word)
        args: list[str] = []
        for choice in self.braces(text):
            for field in filter(None, choice.replace("\t", " ").replace("\n", " ").split(" ")):
                field = tilde(field)
                plain, wild = field.translate(SHOW), any(map(field.__contains__, "*?["))
                for match in (wild and glob(field, self.scope)) or [plain]:
                    args.append(arg := Arg(match))
                    arg.__dict__.update(origin.__dict__, pattern=plain if wild else "")
        self.scope.budget.spend(20 * len(args))
        return args

    def single(self, word: Word) -> Arg:
        """A word that is neither split nor globbed: an assignment or a heredoc."""
        origin, text = self.joined(word)
        return derived(tilde(text).translate(SHOW), [origin])

    def joined(self, word: Word) -> tuple[Arg, str]:
        pieces = self.pieces(word.parts)
        own = Arg()
        own.spans = (self.scope.place(word),)
        origin = derived("", [own, *(text for text, _ in pieces)])
        self.scope.budget.spend(sum(len(text) for text, _ in pieces) + len(origin.spans))
        return origin, "".join([hidden(*piece) for piece in pieces])

    def pieces(self, parts: list[Part]) -> list[Piece]:
        pieces: list[Piece] = []
        for kind, value, quoted in parts:
            if kind == TEXT:
                pieces.append(
                    (derived(value, [self.scope.carried]) if UNKNOWN in value else value, quoted)
                )
            elif kind == VARIABLE:
                pieces.append(
                    (
                        self.variable(*value),
                        (quoted or self.scope.windows) and not self.is_list(value[0]),
                    )
                )
            elif kind == OPAQUE:
                self.pieces(value)
                pieces.append((UNKNOWN, True))
            else:
                source = self.run(value)
                known = source.output if source and kind == OUTPUT else None
                text = Arg(UNKNOWN if known is None else known.rstrip("\n"))
                text.sources = [source] if source else []
                pieces.append((text, quoted))
        return pieces

    def is_list(self, name: str) -> bool:
        return name == "@" or name + "[]" in self.scope.variables

    def variable(self, name: str, operator: str, parts: list[Part]) -> str:
        if name[:1] == "!" and name[1:]:
            name = self.scope.lookup(name[1:]) or name
        value, texts = self.scope.lookup(name), [text for text, _ in self.pieces(parts)]
        other = derived("".join(texts), texts)
        if operator in (":+", "+"):
            return other if value != "" else ""
        if operator == ":" and re.fullmatch(r"0?:[1-8]| -[1-8]", other):
            return UNKNOWN  # A few characters tell which key it is, and no more.
        if value is None:
            inherited = Arg(UNKNOWN)
            inherited.variables = [name]
            return derived(
                other if other and operator in (":-", ":=", "-", "=") else UNKNOWN,
                [inherited, other],
            )
        if operator in (":-", ":=") and not value:
            return other
        if operator in ("%", "%%", "#", "##") and len(value) < 1024:
            self.scope.budget.spend(10 * len(value))
            return derived(trimmed(value, operator, other), [value])
        return (
            value
            if operator.strip(":") in ("-", "=", "?") or not operator
            else derived(UNKNOWN, [value])
        )

    def braces(self, text: str) -> list[str]:
        """Expand innermost lists first. That can repeat a word or change the order, and neither matters here."""
        done, waiting = [], [text]
        while waiting:
            text = waiting.pop()
            match = "{" in text and re.search(r"\{([^{}\s]*)\}", text)
            if not match:
                done.append(text)
                continue
            head, tail = text[: match.start()], text[match.end() :]
            choices = (
                match[1].split(",")
                if "," in match[1]
                else sequence(match[1]) or [match[0].translate(HIDE)]
            )
            self.scope.budget.spend(len(choices) * (len(text) + 100))
            waiting += [head + choice + tail for choice in reversed(choices)]
        return list(dict.fromkeys(done))


def trimmed(value: str, operator: str, pattern: str) -> str:
    """${value%pattern} and its kin: a doubled operator takes the longest match."""
    for size in range(len(value) + 1)[:: -1 if operator[1:] else 1]:
        at = size if "#" in operator else len(value) - size
        cut, kept = (value[:at], value[at:]) if "#" in operator else (value[at:], value[:at])
        if name_matches(cut, pattern):
            return kept
    return value


def hidden(text: str, quoted: bool) -> str:
    if quoted:
        return text.translate(HIDE) or EMPTY
    # What an expansion gives is split and globbed, but its braces and ~ are plain text.
    return text.translate(HIDE_BRACES) if isinstance(text, Arg) else text


def sequence(text: str) -> list[str]:
    """The members of {1..9} or {a..f}. A long run is its two ends, and whichever numbers name a file."""
    if letters := re.fullmatch(r"([a-zA-Z])\.\.([a-zA-Z])", text):
        low, high = sorted(map(ord, letters.groups()))
        return list(map(chr, range(low, high + 1)))
    if not (match := re.fullmatch(r"(-?\d{1,18})\.\.(-?\d{1,18})(?:\.\.-?\d+)?", text)):
        return []
    low, high = sorted(map(int, match.groups()))
    if high - low > LONGEST_RUN:
        return [match[1], "[0-9]*", match[2]]
    width = max(len(end) if end.startswith("0") else 0 for end in match.groups())
    return [str(number).zfill(width) for number in range(low, high + 1)]


def tilde(text: str) -> str:
    if text[:1] != "~":
        return text
    user = text.replace("\\", "/").partition("/")[0][1:]
    if user and not user.replace("-", "").replace(".", "").isidentifier():
        return text
    home = HOME if user in ("", FOLDERS["USER"]) else "/root" if user == "root" else f"/home/{user}"
    return home.translate(HIDE) + text[1 + len(user) :]


def name_matches(name: str, pattern: str) -> bool:
    from fnmatch import fnmatchcase

    # A pattern with many stars can take very long to fail, and is taken to match.
    return (
        pattern.count("*") > 6
        or len(pattern) > 300
        or fnmatchcase(name, pattern.replace("[^", "[!"))
    )


def listing(folder: str, scope: Scope) -> list[str]:
    if folder not in scope.listings:
        try:
            scope.budget.deadline.check(folder)
            scope.listings[folder] = sorted(os.listdir(folder))
        except (OSError, ValueError):
            scope.listings[folder] = []
    scope.budget.spend(len(scope.listings[folder]) + 10)
    return scope.listings[folder]


def glob(pattern: str, scope: Scope) -> list[str]:
    """Every file that matches. As in zsh, **/ stands for any number of folders."""
    pattern = pattern.replace("\\", "/") if scope.windows else pattern
    start = resolve(pattern.translate(SHOW), scope.cwd)
    if (
        scope.remote
        or not os.path.isabs(start)
        or len(pattern) > 4096
        or ("[" in pattern and "]" not in pattern)
    ):
        return []
    found = [""]
    parts = pattern.split("/")
    for at, part in enumerate(parts, 1):
        plain = part.translate(SHOW)
        if part == "**" and at < len(parts):
            found = [below for path in found for below in folders_below(path, scope)]
            continue
        if not any(map(part.__contains__, "*?[")):
            found = [path + plain + "/" for path in found]
            continue
        dots, matches, plain = plain[0] == "." or scope.windows, [], part.translate(SHOW_IN_GLOB)
        for path in found:
            folder = resolve(path or ".", scope.cwd)
            names = [
                name
                for name in listing(folder, scope)
                if (dots or name[0] != ".") and name_matches(name, plain)
            ]
            matches += [path + name + "/" for name in names]
        found = matches
    return [path[:-1] for path in found if os.path.lexists(resolve(path[:-1], scope.cwd))]


def folders_below(path: str, scope: Scope) -> list[str]:
    top = resolve(path or ".", scope.cwd).rstrip("/") + "/"
    return [
        path + inner.folder[len(top) :] for inner in walk(top, scope.budget.deadline, hidden=False)
    ]
