"""What a shell remembers from one command to the next."""

from __future__ import annotations

import os
import time
from functools import cached_property

from cursor_guardrail import HOME, Fields, TooLarge, clocks, unique
from fg_shell.command import UNKNOWN, derived

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from fg_shell.tree import Script, Word
    from fg_workspace.folders import Deadline

USER = HOME.rpartition("/")[2]
# Variables that are the same in every shell of this user.
FIXED = {
    "HOME": HOME,
    "ENV:HOME": HOME,  # PowerShell's, which is not its $HOME
    "SHELL": UNKNOWN + "/sh",
    "BASH": UNKNOWN + "/bash",
    "USERPROFILE": HOME,
    "HOMEPATH": HOME,
    "HOMEDRIVE": "",
    "USER": USER,
    "USERNAME": USER,
    "SYSTEMROOT": "C:/Windows",
    "WINDIR": "C:/Windows",
    "SYSTEMDRIVE": "C:",
    "PROGRAMFILES": "C:/Program Files",
    "PROGRAMDATA": "C:/ProgramData",
    "NULL": "/dev/null",
}
# The hook's environment is not the shell's, so only the variables that name well-known places are
# taken from it. Each has its usual value here.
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
LONGEST_PATH = 4096
MOST_COMMANDS = 20_000  # with each round of a loop, and each redirection
MOST_PIECES = 400_000  # words, and the quotes and expansions in them
MOST_SECONDS = 1.6  # of CPU time, for one action
LAST_SECONDS = 0.2  # of those, after a look that did not end


class Budget:
    """Loops, braces and variables can multiply a short line without end, so work is paid for.

    What no count foresees is ended by the CPU time, from the `started` of the action.
    """

    def __init__(self, size: int, started: tuple[float, float] | None = None) -> None:
        self.left = 8_000_000 + 48 * size
        self.pieces = 0  # that have been parsed
        self.commands = 0  # that have been walked
        self.started = self.began, self.worked_before = started or clocks()

    @cached_property
    def deadline(self) -> Deadline:
        """For looks at the disk, which most lines never need. It falls a little earlier."""
        from fg_workspace.folders import Deadline

        return Deadline(self.started)

    def leave_time_to_judge(self) -> None:
        """A look has used the time up. What needs no look, such as `rm -rf /`, is still found."""
        self.worked_before = max(self.worked_before, clocks()[1] + LAST_SECONDS - MOST_SECONDS)

    def count_piece(self) -> None:
        self.pieces += 1
        if self.pieces % 1000 == 0:
            self.spend(0)

    def spend(self, amount: int) -> None:
        """Once a limit is passed, every call says so."""
        self.left -= amount
        if self.left < 0:
            raise TooLarge("its loops, braces or variables expand too far")
        if self.commands > MOST_COMMANDS:
            raise too_many_commands()
        if self.pieces > MOST_PIECES:
            raise TooLarge(f"it has more than {MOST_PIECES:,} words, quotes and expansions")
        is_late = time.monotonic() - self.began > MOST_SECONDS
        if is_late and clocks()[1] - self.worked_before > MOST_SECONDS:
            raise TooLarge(f"after {MOST_SECONDS} seconds, some of its words were still unchecked")


def too_many_commands() -> TooLarge:
    return TooLarge(f"it runs more than {MOST_COMMANDS:,} commands")


class Passage(Fields):
    """The text that is being read: the line itself, or code that it hands to a shell."""

    code: str = ""  # Unknown text within it holds what the outer shell put there.
    span: tuple[int, int] = (0, 0)  # the stretch of the line that spells the code
    offset: int = 0  # where it starts in the line, or -1 if it is not there verbatim

    def place(self, word: Word) -> tuple[int, int]:
        """The stretch of the line that spells one of its words."""
        if self.offset < 0:
            return self.span
        return word.start + self.offset, word.end + self.offset


class Scope:
    remote = ""  # "host" or "container", if the shell runs elsewhere
    unseen_env = False  # as in a Command
    traced = False  # as in a Command
    maskers = 0  # as in a Command
    windows = False
    passage = Passage()
    looks = False  # What find finds is read or deleted, so the disk must be searched for it.
    reads = False  # It is read.

    # Of the command at hand
    captured = False  # Its output goes to another command, or to a file.
    conditional = False  # It may not run at all.
    unlikely = False  # as in a Command

    # Of a script that is read from a file, whose control flow is in branching.py
    in_file = False
    opened: Sequence[str] = ()  # the texts that are being walked, each started by the one before
    skims = False  # Their lines are taken one by one, as the whole could not be followed.
    arguments: Sequence[str] = ()
    succeeded: bool | None = None  # how the last command ended, if that is known
    ended = ""  # the exit, return, break or continue that has been reached
    never_set: frozenset[str] = frozenset()  # variables that a branch left out would have set

    def __init__(self, cwd: str, budget: Budget, roots: Sequence[str]) -> None:
        self.cwd = cwd
        self.elsewhere: list[str] = []  # where the shell is instead, if a cd was skipped or failed
        self.folders: list[str] = []  # pushd's stack
        self.variables: dict[str, str] = {}
        self.exported: dict[str, str] = {}
        self.loaded: list[str] = []  # files read by `source`
        self.functions: dict[str, Script] = {}
        self.traps: list[str] = []  # the code that a script file leaves for its end

        # Every scope of a walk shares these.
        self.budget = budget
        self.roots = roots
        self.listings: dict[str, list[str]] = {}  # the names in each folder that a glob has read
        self.incidental: set[str] = set()  # files that find comes upon, not asked for by name

    def fork(self) -> Scope:
        """A subshell's scope. Only `variables` is copied: replace the others to change them."""
        scope = Scope.__new__(Scope)
        scope.__dict__.update(self.__dict__)
        self.budget.spend(len(self.variables) // 8)
        scope.variables = dict(self.variables)
        return scope

    def capturing(self) -> Scope:
        """A subshell's scope, for commands whose output another takes."""
        scope = self.fork()
        scope.captured = True
        return scope

    def with_arguments(self, words: Sequence[str]) -> Scope:
        """The scope of a function or a script, whose name is the first word."""
        scope = self.fork()
        scope.variables.update(zip("0123456789", words))
        arguments = scope.arguments = words[1:]
        scope.variables["@"] = scope.variables["*"] = derived(" ".join(arguments), arguments)
        return scope

    def set_arguments(self, arguments: Sequence[str]) -> None:
        self.budget.spend(10 + len(arguments))
        self.arguments = arguments
        for number in "123456789":
            self.variables.pop(number, None)
        self.variables.update(zip("123456789", arguments))
        self.variables["@"] = self.variables["*"] = derived(" ".join(arguments), arguments)
        self.variables["#"] = str(len(arguments))

    def lookup(self, name: str) -> str | None:
        if name in self.variables:
            return self.variables[name]
        if name == "PWD" or (name == "CD" and self.windows):
            return self.cwd or "."
        if name in INHERITED:
            return os.environ.get(name) or INHERITED[name]
        return FIXED.get(name)

    def export(self, values: dict[str, str]) -> None:
        self.variables.update(values)
        self.budget.spend(len(self.exported) // 8)
        self.exported = {**self.exported, **values}

    def follow_tracing(self, words: Sequence[str]) -> None:
        """Take note of -x, -v and their opposites among the options of `set` or of a shell."""
        rest = iter(words[1:])
        for word in rest:
            if word == "--" or not word.startswith(("-", "+")):
                return
            name = next(rest, "") if word.endswith("o") else ""
            if word[1:].isalpha() and ("x" in word or "v" in word or name in ("xtrace", "verbose")):
                self.traced = word.startswith("-")

    def load(self, files: Iterable[str]) -> None:
        """Note that the variables in these files are now in the environment."""
        self.budget.spend(len(self.loaded))
        self.loaded = unique([*self.loaded, *files])

    def mark_as_list(self, name: str) -> None:
        self.variables[name + "[]"] = ""

    def is_list(self, name: str) -> bool:
        """A list is split into words even in quotes."""
        return name == "@" or name + "[]" in self.variables
