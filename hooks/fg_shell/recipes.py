"""The recipes that `make` would run, from a simple Makefile.

Pattern rules and conditional parts are not read. A function's result is unknown.
"""

from __future__ import annotations

import os
import re

from cursor_guardrail import TooLarge, credential_name, resolve
from fg_shell.command import UNKNOWN, Command, Options
from fg_shell.scope import Scope
from fg_shell.script_files import file_text, is_unsigned, run_text, script_scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.walking import Flow, Walking

VALUED = "-C -f -I -o -W --directory --file --makefile --include-dir"
RUNS_NOTHING = "-n -q -t -h -v --dry-run --just-print --recon --question --touch --help --version"
FILE_NAMES = ("GNUmakefile", "makefile", "Makefile")
BUILT_IN = {"RM": "rm -f", "MAKE": "make"}
BLOCK_OPENERS = ("ifeq", "ifneq", "ifdef", "ifndef", "define")
INCLUDES = ("include", "-include", "sinclude")
ASSIGNMENT = r"(?:(?:export|override)\s+)?([\w.-]+)\s*(:{0,3}|[?+!])=(.*)"
REFERENCE = r"\$(?:\(([^$()]*)\)|\{([^${}]*)\}|([^({]))"
DOLLAR = "\0"  # stands for a $ that is left to the shell
COLON = "\1"  # stands for one within a name, as in db\:reset
MOST_NESTING = 16  # of variables within variables, and of prerequisites
MOST_FILES = 200  # with those that are included
LONGEST_TEXT = 20_000  # that variables may expand to


class Target:
    def __init__(self) -> None:
        self.prerequisites: list[str] = []
        self.recipe: list[str] = []


class Makefile:
    def __init__(self, walker: Walking, folder: str, given: dict[str, str], scope: Scope) -> None:
        """`given` holds the variables of the command line, which outrank the file's."""
        self.walker = walker
        self.folder = folder
        self.given = given
        self.scope = scope
        self.variables = {**BUILT_IN, "CURDIR": folder}
        self.targets: dict[str, Target] = {}
        self.open_targets: list[Target] = []  # those whose recipe is being read
        self.open_blocks = 0
        self.files: set[str] = set()  # those that have been read

    def read_file(self, name: str) -> None:
        """An included env file is left alone: its values are for the recipes to use."""
        path = resolve(name, self.folder)
        if path in self.files or credential_name(path):
            return
        if len(self.files) >= MOST_FILES:
            self.walker.unfinished = TooLarge(f"its Makefile includes over {MOST_FILES} files")
            return
        self.files.add(path)
        text = file_text(self.walker, path, self.scope, is_unsigned)
        self.scope.budget.spend(len(text))
        for line in re.sub(r"\\\n[ \t]*", " ", text).split("\n"):
            self.read_line(line)

    def include(self, line: str) -> None:
        """The .d files that a compiler writes hold no recipes."""
        import glob

        for word in self.expanded(line, {}).split()[1:]:
            if not (word.endswith(".d") or UNKNOWN in word or DOLLAR in word):
                for path in sorted(glob.glob(resolve(word, glob.escape(self.folder)))):
                    self.read_file(path)

    def read_line(self, line: str) -> None:
        if line.startswith("\t"):
            if not self.open_blocks:
                self.add_to_recipe(line)
            return
        line = line.partition("#")[0].strip()
        first_word = re.split(r"[\s(]", line, maxsplit=1)[0]
        if first_word in BLOCK_OPENERS:
            self.open_blocks += 1
        elif first_word in ("endif", "endef"):
            self.open_blocks = max(0, self.open_blocks - 1)
        elif assignment := re.match(ASSIGNMENT, line):
            self.assign(*assignment.groups())
        elif first_word in INCLUDES and not self.open_blocks:
            self.include(line)
        elif ":" in line and not self.open_blocks:
            self.read_rule(line)

    def assign(self, name: str, kind: str, value: str) -> None:
        value = value.strip()
        if self.open_blocks or kind == "!":
            value = UNKNOWN
        elif kind == "+":
            value = f"{self.variables.get(name, '')} {value}"[:LONGEST_TEXT]
        elif kind == "?":
            value = self.variables.get(name, self.scope.exported.get(name, value))
        elif kind:
            value = self.expanded(value, {})
        self.variables[name] = value

    def read_rule(self, line: str) -> None:
        head, _, first_command = line.partition(";")
        head = self.expanded(head, {}).replace("\\:", COLON)
        names, _, prerequisites = (part.replace(COLON, ":") for part in head.partition(":"))
        self.open_targets = []
        if "=" in prerequisites:  # It sets a variable for the target.
            return
        for name in names.split():
            target = self.targets.setdefault(name, Target())
            self.scope.budget.spend(len(prerequisites))
            target.prerequisites += prerequisites.lstrip(":").replace("|", " ").split()
            self.open_targets.append(target)
        if first_command:
            self.add_to_recipe(first_command)

    def add_to_recipe(self, line: str) -> None:
        self.scope.budget.spend(len(self.open_targets))
        for target in self.open_targets:
            target.recipe.append(line)

    def expanded(self, text: str, automatic: dict[str, str]) -> str:
        """Innermost references go first. Text that does not come to an end is unknown."""

        def value_of(reference: re.Match[str]) -> str:
            name = reference[reference.lastindex or 0]
            if name == "$":
                return DOLLAR
            for variables in (automatic, self.given, self.variables):
                if name in variables:
                    self.scope.budget.spend(len(variables[name]))
                    return variables[name]
            if name.isidentifier():  # It comes from the environment, as the shell's own would.
                return f"{DOLLAR}{{{name}}}"
            return UNKNOWN

        for _ in range(MOST_NESTING):
            text, count = re.subn(REFERENCE, value_of, text)
            if not count:
                return text
            if len(text) > LONGEST_TEXT:
                break
        return UNKNOWN

    def default_goals(self) -> list[str]:
        if ".DEFAULT_GOAL" in self.variables:
            return self.expanded("$(.DEFAULT_GOAL)", {}).split()
        return [name for name in self.targets if name[0] != "." and "%" not in name][:1]

    def in_order(self, goals: list[str], seen: set[str], depth: int = 0) -> list[str]:
        """The targets that these goals need, each after its prerequisites."""
        names = []
        for name in goals:
            if name in self.targets and name not in seen and depth < MOST_NESTING:
                seen.add(name)
                names += self.in_order(self.targets[name].prerequisites, seen, depth + 1)
                names.append(name)
        return names

    def is_up_to_date(self, name: str) -> bool:
        if name in self.targets.get(".PHONY", Target()).prerequisites:
            return False
        try:
            made = os.path.getmtime(resolve(name, self.folder))
            needed = [resolve(other, self.folder) for other in self.targets[name].prerequisites]
            return all(os.path.getmtime(path) <= made for path in needed)
        except (OSError, ValueError):
            return False

    def scripts(self, name: str) -> list[str]:
        """Each line of a recipe has a shell of its own."""
        target = self.targets[name]
        automatic = {
            "@": name,
            "<": "".join(target.prerequisites[:1]),
            "^": " ".join(target.prerequisites),
        }
        lines = [self.expanded(line, automatic).lstrip("@-+ \t") for line in target.recipe]
        lines = [line.replace(DOLLAR, "$") for line in lines]
        if ".ONESHELL" in self.targets:
            return ["\n".join(lines)]
        return lines


def read_makefile(walker: Walking, command: Command, options: Options, scope: Scope) -> Makefile:
    folder = command.cwd
    for step in options.values("-C --directory"):
        folder = resolve(step, folder)
    settings = [word.partition("=") for word in options.operands if "=" in word]
    given = {name: value for name, _, value in settings}
    makefile = Makefile(walker, folder, given, script_scope(command, folder, scope))
    usual = [name for name in FILE_NAMES if os.path.isfile(resolve(name, folder))]
    for name in options.values("-f --file --makefile") or usual[:1]:
        makefile.read_file(name)
    return makefile


def run_make(walker: Walking, command: Command, scope: Scope) -> Flow:
    options = Options(command.words, VALUED)
    if options.has(RUNS_NOTHING):
        return None
    makefile = read_makefile(walker, command, options, scope)
    # A number is the value of -j.
    goals = [word for word in options.operands if "=" not in word and not word.isdigit()]
    flows = []
    for name in makefile.in_order(goals or makefile.default_goals(), set()):
        if options.has("-B --always-make") or not makefile.is_up_to_date(name):
            for script in makefile.scripts(name):
                inner = script_scope(command, makefile.folder, scope)
                flows.append(run_text(walker, script, inner))
    return walker.join(flows, scope)
