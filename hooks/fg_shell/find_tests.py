"""Work out find's expression for one file, to tell whether it would act on that file."""

from __future__ import annotations

import math
import os
import posixpath
import re
import stat
import time
from fnmatch import fnmatchcase

from fg_shell.command import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    Test = Callable[["Entry"], bool]

LEADING_OPTIONS = ("-H", "-L", "-P", "-E", "-x")
RUNS = ("-exec", "-execdir", "-ok", "-okdir")
KINDS = {"f": stat.S_IFREG, "d": stat.S_IFDIR, "l": stat.S_IFLNK}
SIZE_UNITS = {"": 512, "b": 512, "c": 1, "w": 2, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}
TIME_UNITS = {"-mtime": 86400, "-mmin": 60}
ALWAYS_TRUE = ("-true", "-depth", "-xdev", "-mount", "-follow", "-noleaf", "-daystart")
NEEDS_NO_VALUE = ("-nouser", "-nogroup", "-readable", "-writable", "-executable", "-ls", "-quit")
NUMBER = r"([-+]?)(\d{1,15})([a-zA-Z]?)"
MOST_WORDS = 200


class Entry:
    """A file as find sees it, and what find has done with it."""

    def __init__(self, path: str, shown: str) -> None:
        self.path = path
        self.shown = shown
        self.status = os.lstat(path)
        self.is_taken = False
        self.is_pruned = False


def take(entry: Entry) -> bool:
    entry.is_taken = True
    return True


def delete(entry: Entry) -> bool:
    """-delete leaves a folder that is not empty."""
    return stat.S_ISDIR(entry.status.st_mode) or take(entry)


def prune(entry: Entry) -> bool:
    entry.is_pruned = True
    return True


def is_empty(entry: Entry) -> bool:
    return stat.S_ISREG(entry.status.st_mode) and entry.status.st_size == 0


def compares(sign: str, value: float, number: int) -> bool:
    if sign == "+":
        return value > number
    if sign == "-":
        return value < number
    return value == number


def name_test(word: str, glob: str) -> Test:
    def test(entry: Entry) -> bool:
        text = posixpath.basename(entry.shown) if word in ("-name", "-iname") else entry.shown
        if word.startswith("-i"):
            return fnmatchcase(text.lower(), glob.lower())
        return fnmatchcase(text, glob)

    return test


def number_test(word: str, value: str) -> Test | None:
    if not (match := re.fullmatch(NUMBER, value)):
        return None
    sign, number, unit = match[1], int(match[2]), match[3]
    if word == "-size" and unit in SIZE_UNITS:
        block = SIZE_UNITS[unit]
        return lambda entry: compares(sign, math.ceil(entry.status.st_size / block), number)
    if word in TIME_UNITS and not unit:
        span, now = TIME_UNITS[word], time.time()
        return lambda entry: compares(sign, (now - entry.status.st_mtime) // span, number)
    return None


class Expression:
    """A test that is not worked out counts as letting the file through."""

    def __init__(self, words: Sequence[str]) -> None:
        arguments = [word for word in words[1:] if word not in LEADING_OPTIONS]
        starts = (at for at, word in enumerate(arguments) if word[:1] in ("-", "(", "!"))
        self.rest = arguments[next(starts, len(arguments)) :]
        self.least_depth = 0
        self.most_depth = math.inf
        self.has_action = False
        self.has_doubt = len(self.rest) > MOST_WORDS
        self.branches = self.has_doubt or not {"-o", "-or", "-prune", "("}.isdisjoint(self.rest)
        self.test = take if self.has_doubt else self.alternatives()

    def acts_on(self, root: str, shown_root: str, path: str) -> bool:
        """On a path at or below a root, or on a folder that holds it."""
        if self.has_doubt and self.branches:
            return True
        names = list(filter(None, path[len(root) :].split("/")))
        for depth in range(self.least_depth, int(min(len(names), self.most_depth)) + 1):
            above = names[:depth]
            entry = Entry(posixpath.join(root, *above), posixpath.join(shown_root, *above))
            is_true = self.test(entry)
            if entry.is_taken or (is_true and not self.has_action):
                return True
            if entry.is_pruned:
                return False
        return False

    def accept(self, *words: str) -> bool:
        if self.rest and self.rest[0] in words:
            self.rest.pop(0)
            return True
        return False

    def value(self) -> str:
        return self.rest.pop(0) if self.rest else ""

    def alternatives(self) -> Test:
        tests = [self.sequence()]
        while self.accept("-o", "-or"):
            tests.append(self.sequence())
        return lambda entry: any(test(entry) for test in tests)

    def sequence(self) -> Test:
        tests = []
        while self.rest and self.rest[0] not in ("-o", "-or", ")"):
            if not self.accept("-a", "-and") and (test := self.term()):
                tests.append(test)
        return lambda entry: all(test(entry) for test in tests)

    def term(self) -> Test | None:
        if self.accept("!", "-not"):
            inner = self.term()
            return inner and (lambda entry: not inner(entry))
        if self.accept("("):
            group = self.alternatives()
            self.accept(")")
            return group
        word = self.value()
        if word in ALWAYS_TRUE:
            return None
        if word in ("-mindepth", "-maxdepth"):
            self.limit_depth(word, self.value())
            return None
        test = self.action(word) or self.primary(word)
        self.has_doubt |= test is None
        return test

    def limit_depth(self, word: str, value: str) -> None:
        if value.isdecimal() and word == "-mindepth":
            self.least_depth = int(value[:9])
        elif value.isdecimal():
            self.most_depth = int(value[:9])

    def action(self, word: str) -> Test | None:
        if word in RUNS:
            while self.value() not in (";", "+", ""):
                pass
        elif word not in ("-delete", "-print", "-print0"):
            return None
        self.has_action = True
        if word == "-delete":
            return delete
        # Beside another action, a print only shows what happens.
        if word.startswith("-print") and not {"-delete", *RUNS}.isdisjoint(self.rest):
            return lambda entry: True
        return take

    def primary(self, word: str) -> Test | None:
        if word in ("-prune", "-empty"):
            return prune if word == "-prune" else is_empty
        if word in NEEDS_NO_VALUE or UNKNOWN in (value := self.value()):
            return None
        if word in ("-name", "-iname", "-path", "-ipath", "-wholename"):
            return name_test(word, value.replace("[^", "[!").replace("\\", ""))
        if word == "-type":
            wanted = [KINDS.get(letter) for letter in value.split(",")]
            return lambda entry: stat.S_IFMT(entry.status.st_mode) in wanted
        return number_test(word, value)
