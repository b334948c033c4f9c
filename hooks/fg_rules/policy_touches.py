"""The paths that an action reads or changes, as a policy counts them.

This goes further than the bundled rules, which let a program use a credential file. Here, a file
that is handed to a program counts as read, and so does one that gets another name or a link.
"""

from __future__ import annotations

import os
import posixpath
import re

from cursor_guardrail import (
    DELETE,
    READ,
    Action,
    Fields,
    Search,
    inside,
    resolve,
    spellings,
    tool_effects,
    tool_words,
    unique,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from fg_shell.command import Command
    from fg_shell.find_tests import Expression
    from fg_shell.reading import CommandEffect, Step

TAKES_A_FOLDER = {"move", "rename", "copy", "zip", "archive", "compress", "upload", "pack"}
# Programs that show or use no more of a file than its name, size, dates or checksum
NAMES_ONLY = {
    *("ls", "dir", "eza", "exa", "tree", "find", "fd", "fdfind", "stat", "file", "du", "df", "wc"),
    *("cd", "pushd", "test", "[", "[[", "echo", "printf", "basename", "dirname", "realpath"),
    *("readlink", "which", "xargs", "export", "local", "declare", "|", "<<"),
    *("md5sum", "sha1sum", "sha256sum", "shasum", "cksum"),
}
GIT_READERS = {"diff", "show", "log", "whatchanged", "stash", "cat-file", "mv", "archive"}
REWRITES_OPERANDS = "--write --fix --in-place --inplace"
REWRITING_SUBCOMMANDS = (["fix"], ["fmt"], ["format"])
# These open the files that a statement names, as in `select * from 'list.csv'`.
DATABASE_CLIENTS = {"sqlite3", "duckdb", "psql", "mysql", "mariadb", "clickhouse"}
NAME_IN_A_STATEMENT = r"""[^\s'"(),;]+"""


class Finder(Fields):
    expression: Expression
    root: str
    shown_root: str  # as the command spells it

    def picks(self, path: str) -> bool:
        if not (inside(path, self.root) and os.path.lexists(path)):
            return False
        return self.expression.acts_on(self.root, self.shown_root, path)


class Touch(Fields):
    key: str  # read or change
    path: str  # resolved
    command: Command | None = None
    # Of a folder: how much of what is in it is meant
    whole: bool = False  # every file,
    name: str = ""  # or every one that has such a name,
    finder: Finder | None = None  # or that find's tests pick,
    search: Search | None = None  # or those from which this prints
    filled_from: str = ""  # The files that it gets are those of this other folder.

    @property
    def reaches_below(self) -> bool:
        folder = self.filled_from or self.path
        return bool(self.whole or self.search) and os.path.isabs(folder) and os.path.isdir(folder)


def touches(action: Action) -> Iterator[Touch]:
    yield from tool_touches(action)
    for line in action.lines:
        for step in line.steps:
            if not step.command.remote:
                yield from step_touches(step)


def tool_touches(action: Action) -> Iterator[Touch]:
    takes_folders = action.kind == "prompt"
    if action.kind in ("mcp", "tool"):
        takes_folders = bool(tool_words(action.tool) & TAKES_A_FOLDER)
    for effect in tool_effects(action):
        path = resolve(effect.path, action.cwd)
        if effect.verb == READ:
            yield Touch("read", path, whole=takes_folders)
        else:
            yield Touch("change", path, whole=effect.verb == DELETE)
    if search := action.search:
        for name in (search.folder, *search.more):
            yield Touch("read", resolve(name or ".", action.cwd), search=search)


def step_touches(step: Step) -> Iterator[Touch]:
    yield from (effect_touch(effect, step) for effect in step.effects if effect.on_local_file)
    yield from listed_touches(step)
    yield from program_touches(step)
    if step.command.name in DATABASE_CLIENTS:
        yield from statement_touches(step.command)


def program_touches(step: Step) -> Iterator[Touch]:
    from fg_shell.effects import LOWERINGS, TRANSFERS
    from fg_shell.wrappers import INTERPRETERS

    command = step.command
    name = command.name
    if name == "git" and GIT_READERS.intersection(command.words):
        from fg_rules.policy_git import paths_read

        yield from (Touch("read", path, command, whole=True) for path in paths_read(command))
    elif name in INTERPRETERS or (name == "docker" and "run" in command.words):
        yield from operand_touches(command)
    elif name in TRANSFERS:
        yield from transfer_touches(command)
    elif not (name in LOWERINGS or step.grep):
        yield from operand_touches(command)


def statement_touches(command: Command) -> Iterator[Touch]:
    statements = " ".join([*command.words[1:], command.input or ""])
    for path in existing(command, re.findall(NAME_IN_A_STATEMENT, statements)):
        yield Touch("read", path, command)


def listed_touches(step: Step) -> Iterator[Touch]:
    """The files that a command reads, where `git ls-files` gives it their names."""
    from fg_shell.command import sources_of

    words = [effect.word for effect in step.effects if effect.printed or effect.searched]
    for source in unique(source for word in words for source in sources_of(word)):
        if source.name != "git" or "ls-files" not in source.words:
            continue
        from fg_shell.git import Git

        git = Git(source)
        search = step.grep.search if step.grep else Search(".", "")
        for name in git.operands or ["."]:
            folder, globs = (".", [name]) if "*" in name else (name, [])
            narrowed = search.but(globs=globs, tracked_only=not git.options.has("-o --others"))
            yield Touch("read", source.path(git.word_for(folder)), step.command, search=narrowed)


def existing(command: Command, words: Iterable[str]) -> list[str]:
    paths = [command.path(word) for word in unique(words) if word]
    return [path for path in paths if os.path.isabs(path) and os.path.lexists(path)]


def effect_touch(effect: CommandEffect, step: Step) -> Touch:
    from fg_shell.command import EVERY, SOME

    command = step.command
    touch = Touch("read" if effect.verb == READ else "change", effect.path, command)
    if effect.searched and step.grep:
        touch = touch.but(search=step.grep.search if effect.recursive else None)
    elif effect.printed:
        touch = touch.but(whole=command.name.endswith("diff"))
    elif effect.verb in (READ, DELETE):
        touch = touch.but(whole=effect.recursive or command.name != "rm")
    elif command.name in ("chmod", "chown", "chgrp"):
        touch = touch.but(whole=bool({"-R", "--recursive"}.intersection(command.words)))
    found = effect.path.replace(EVERY, SOME)
    if SOME not in found:
        return touch
    # find hands over what lies below a folder, at any depth.
    folder = posixpath.dirname(found.partition(SOME)[0])
    name = posixpath.basename(found).replace(SOME, "*")
    touch = touch.but(finder=finder_of(effect, folder))
    if effect.searched and step.grep:
        return touch.but(path=folder, search=step.grep.search.but(globs=[name]))
    return touch.but(path=folder, whole=True, name=name)


def finder_of(effect: CommandEffect, folder: str) -> Finder | None:
    from fg_shell.command import sources_of
    from fg_shell.find_tests import Expression

    shown_root = posixpath.dirname(effect.word)
    for source in sources_of(effect.word):
        if source.name == "find" and shown_root in [word.rstrip("/") for word in source.words]:
            return Finder(Expression(source.words), spellings(folder)[0], shown_root)
    return None


def transfer_touches(command: Command) -> Iterator[Touch]:
    from fg_shell.command import Options
    from fg_shell.transfers import COPIERS, Copy
    from fg_shell.verbs import has_host

    if command.name == "unzip":
        for folder in Options(command.words, "-d").values("-d"):
            yield Touch("change", command.path(folder), command)
    if command.name not in COPIERS:
        return
    for source, target, result in Copy(command).transfers():
        if has_host(source) or has_host(target):
            continue
        path = command.path(source)
        if command.name == "ln" and Options(command.words).has("-s --symbolic"):
            path = resolve(source, posixpath.dirname(command.path(result)))
        if command.name in ("mv", "ln"):
            yield Touch("read", path, command, whole=True)
        if command.name == "ln":  # What is written to the link is written to its source.
            yield Touch("change", path, command)
        else:
            yield Touch("change", command.path(result), command, whole=True, filled_from=path)


def operand_touches(command: Command) -> Iterator[Touch]:
    """What a program does with a file is not known, but for a few that say so by an option."""
    from fg_shell.command import Options

    if command.name in NAMES_ONLY:
        return
    options = Options(command.words, "-o --output")
    if command.name in ("fg", "fg-hooks") and options.operands[:1] in (["run"], ["check"]):
        return  # What the first starts is judged as a command. The second opens nothing.
    if command.name in ("mkdir", "rmdir"):
        yield from (Touch("change", command.path(word), command) for word in options.operands)
        return
    for word in options.values("-o --output"):
        yield Touch("change", command.path(word), command)
    values = [value for name, value in options.given if name not in ("-o", "--output")]
    words = [*options.operands, *values]
    # As in input=FILE, or in a volume's FOLDER:/data
    words += [word.rpartition("=")[2].partition(":")[0] for word in words if "/" in word]
    rewrites = options.has(REWRITES_OPERANDS) or options.operands[:1] in REWRITING_SUBCOMMANDS
    for path in existing(command, words):
        yield Touch("read", path, command)
        if rewrites and not options.has("--check --diff"):
            yield Touch("change", path, command)
