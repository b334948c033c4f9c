"""Read an action's shell lines once, into the records that all rules and checks share.

    Action.lines -> Line.steps -> Step.effects

`Action.effects` gets those of these effects that are on a file of this machine.
"""

from __future__ import annotations

import posixpath

from cursor_guardrail import (
    DELETE,
    EDIT,
    READ,
    REPLACE,
    Action,
    Effect,
    Fields,
    TooLarge,
    is_credential,
    unique,
)
from fg_shell.command import UNKNOWN, Command
from fg_shell.effects import stores_secret, uses
from fg_shell.verbs import PRINT, WIPE, RemotePath
from fg_shell.walk import walks
from fg_shell.walker import Walker
from fg_shell.wrappers import SEARCHERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from fg_shell.scope import Budget
    from fg_shell.search import Grep

WRITE_THEIR_OUTPUT = (">", ">>", "tee")


class CommandEffect(Effect):
    """What a command does to the path that one of its words names. `path` is resolved."""

    command: Command
    # Of a read. With neither, the file or all of the folder is copied, packed or sent elsewhere.
    printed = False  # The text goes to standard output,
    searched = False  # or only the lines of it that match do.
    # Of a deletion or a search: all that is below a folder is meant.
    recursive = False
    # Of a recursive deletion: it is a side effect, as of `rsync --delete`.
    swept = False
    # Of a write: the file is a credential file, or becomes one.
    into_credentials = False

    def __init__(self, verb: str, command: Command, word: str) -> None:
        super().__init__(verb, command.path(word))
        self.command = command
        self.word = word
        if self.path.startswith("/dev/"):
            self.on_device = "/shm/" not in self.path
        else:
            self.on_device = word.lower() in ("nul", "-")
        self.is_remote = bool(command.remote) or isinstance(word, RemotePath)
        is_elsewhere = self.on_device or self.is_remote or self.path.startswith("/proc/self/fd/")
        self.on_local_file = bool(word) and not is_elsewhere

    @property
    def place(self) -> str:
        return posixpath.normpath(self.path)


def is_search(command: Command) -> bool:
    if command.name != "git":
        return command.name in SEARCHERS
    from fg_shell.git import Git

    return Git(command).subcommand == "grep"


class Step:
    """One command of a line, with its effects in order. These include devices and remote paths."""

    grep: Grep | None = None  # how it searches, if it does
    limit: TooLarge | None = None  # what kept it from being read in full

    def __init__(self, command: Command, budget: Budget) -> None:
        budget.spend(0)
        self.command = command
        self.budget = budget
        self.effects: list[CommandEffect] = []
        self.stores_secret = stores_secret(command)  # in a credential file that it does not name
        try:
            for verb, word in uses(command):
                self.add(verb, word)
        except TooLarge as limit:
            self.limit = limit
        if is_search(command):
            self.add_search()

    def add(self, verb: str, word: str) -> None:
        if verb == PRINT:
            self.new_effect(READ, word).printed = True
        elif verb == WIPE:
            self.add_wipe(word)
        elif verb in (REPLACE, EDIT):
            self.add_write(verb, word)
        else:
            self.new_effect(verb, word)

    def new_effect(self, verb: str, word: str) -> CommandEffect:
        self.budget.spend(0)
        effect = CommandEffect(verb, self.command, word)
        self.effects.append(effect)
        return effect

    def add_wipe(self, word: str) -> None:
        is_named = (
            self.effects and self.effects[-1].verb == DELETE and self.effects[-1].word == word
        )
        if not is_named:
            self.new_effect(DELETE, word).swept = True
        self.effects[-1].recursive = True

    def add_write(self, verb: str, word: str) -> None:
        effect = self.new_effect(verb, word)
        output = self.command.output
        if self.command.name in WRITE_THEIR_OUTPUT and UNKNOWN not in (output or ""):
            effect.text = output
        if not word or effect.on_device:
            return
        try:
            effect.into_credentials = is_credential(effect.path, effect.text)
        except TooLarge as limit:
            self.limit = limit

    def add_search(self) -> None:
        from fg_shell.search import Grep

        self.grep = Grep(self.command)
        for word in self.grep.printed_from():
            effect = self.new_effect(READ, word)
            effect.searched = True
            effect.recursive = self.grep.recursive


class Line(Fields):
    """One shell line, as it runs from one folder."""

    text: str
    commands: Sequence[Command]  # in order, with the plumbing
    steps: Sequence[Step]  # one for each command
    wrappers: Sequence[Command]  # such as sudo, which are not among the commands
    roots: Sequence[str]  # the workspace
    ends_in: Sequence[str]  # where the shell may be afterwards
    loose: bool  # Some of it did not parse.
    unfinished: TooLarge | None  # why a look at the disk did not end
    incidental: Collection[str]  # the words for files that find comes upon, unasked
    written: Mapping[str, Command]  # the files that it fills, each with the command that does
    budget: Budget  # what is left of the work and the time that it may cost

    def writer_of(self, command: Command, word: str) -> Command | None:
        """The command of this line that fills the file that a word names."""
        return self.written.get(command.place(word))

    @property
    def writes_credentials(self) -> bool:
        for step in self.steps:
            if step.stores_secret or any(effect.into_credentials for effect in step.effects):
                return True
        return False


def line_of(walker: Walker) -> Line:
    steps = [Step(command, walker.budget) for command in walker.commands]
    walker.budget.spend(0)  # If it ran out in the last step, no rule is to spend more on the line.
    return Line(
        text=walker.text,
        commands=walker.commands,
        steps=steps,
        wrappers=walker.wrappers,
        roots=walker.roots,
        ends_in=walker.ends_in,
        loose=walker.loose,
        unfinished=walker.unfinished,
        incidental=walker.incidental,
        written=walker.written,
        budget=walker.budget,
    )


def read_lines(action: Action) -> list[Line]:
    """Each line of an action, from every folder that it may start in, the likeliest first."""
    return [line_of(walker) for walker in walks(action)]


def final_folders(action: Action, lines: Sequence[Line]) -> Sequence[str]:
    """Where a shell that keeps its folder may be afterwards."""
    if not action.folders:
        return action.ends_in
    folders = [folder for line in lines for folder in line.ends_in]
    known = [folder for folder in folders if UNKNOWN not in folder]
    if known != folders:
        known += action.roots
    return unique(known)


def with_lines(action: Action) -> Action:
    """The action with its lines, their effects, and the folders that they may end in."""
    lines = read_lines(action)
    steps = [step for line in lines for step in line.steps]
    effects = [effect for step in steps for effect in step.effects if effect.on_local_file]
    return action.but(
        lines=lines,
        effects=[*action.effects, *effects],
        ends_in=final_folders(action, lines),
    )
