"""find and fd: which files they stand for, and what they run on them."""

from __future__ import annotations

import os
import posixpath
from itertools import takewhile

from cursor_guardrail import SOURCE_ENDINGS, credential_name, inside, spellings, unique
from fg_shell.command import EVERY, SOME, Command, Options
from fg_shell.expand import glob, name_matches
from fg_shell.find_tests import LEADING_OPTIONS, RUNS, Expression
from fg_shell.scope import Scope
from fg_workspace.folders import ANY_DEPTH, credential_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
TIME_TESTS = ("-mtime", "-mmin", "-atime", "-amin", "-ctime", "-cmin", "-used")
AGE_TESTS = ("-newer", "-newermt", "-anewer", "-cnewer")
OWNER_TESTS = ("-user", "-group", "-uid", "-gid", "-nouser", "-nogroup", "-perm", "-executable")
LINK_TESTS = ("-links", "-inum", "-samefile", "-lname", "-xtype")
# The tests that are not worked out. Each leaves only some of the files.
OTHER_TESTS = {"-regex", "-iregex", "-empty", "-size"}.union(
    TIME_TESTS, AGE_TESTS, OWNER_TESTS, LINK_TESTS
)
FD_RUNS = ("-x", "-X", "--exec", "--exec-batch")
FD_OPTIONS = "-e -t -d -E --extension --type --max-depth --exclude"
MEDIA_ENDINGS = (".jpg", ".jpeg", ".png", ".gif", ".svg", ".mp3", ".mp4")
NEVER_CREDENTIALS = (*SOURCE_ENDINGS, *MEDIA_ENDINGS, ".o", ".pyc", ".class")


class Find:
    def __init__(self, command: Command, scope: Scope) -> None:
        self.command = command
        self.scope = scope
        self.roots: list[str] = []
        self.wanted: list[str] = []  # globs, of which a path must match one
        self.unwanted: list[str] = []
        self.runs: list[list[str]] = []  # commands, with {} for the path
        self.narrowed = False  # by a test that is not worked out
        self.hidden = True  # It finds dot files.
        self.kind = ""  # the letter after -type
        self.depth = ANY_DEPTH
        if command.name == "find":
            self.read_find(list(command.words))
        else:
            self.read_fd(list(command.words))

    # ---- Its arguments

    def read_find(self, words: list[str]) -> None:
        for at, word in enumerate(words[1:], 1):
            if word in LEADING_OPTIONS:
                continue
            if word[:1] in ("", "-", "(", "!"):
                self.read_expression(words[at:])
                return
            self.roots.append(word)

    def read_expression(self, words: list[str]) -> None:
        has_alternative = "-o" in words
        negated = False
        rest = iter(words)
        for word in rest:
            if word == "-prune" and has_alternative:
                self.unwanted += self.wanted
                self.wanted = []
            elif word in RUNS:
                self.runs.append(list(takewhile(lambda word: word not in (";", "+"), rest)))
            elif word == "-delete":
                self.runs.append(["rm", "-r", "{}"])
            else:
                self.read_test(word, rest, negated)
            negated = word in ("!", "-not") or (negated and word == "(")

    def read_test(self, word: str, rest: Iterator[str], negated: bool) -> None:
        if word in NAME_TESTS and negated:
            self.unwanted.append(next(rest, ""))
        elif word in NAME_TESTS:
            self.wanted.append(next(rest, ""))
        elif word == "-type" and not negated:
            self.kind = next(rest, "")
        elif word == "-maxdepth":
            depth = next(rest, "")
            if depth.isdecimal():
                self.depth = float(depth)
        if word in OTHER_TESTS or self.kind == "l":
            self.narrowed = True

    def read_fd(self, words: list[str]) -> None:
        end = next((at for at, word in enumerate(words) if word in FD_RUNS), len(words))
        options = Options(words[:end], FD_OPTIONS)
        pattern, *self.roots = options.operands or [""]
        pattern = pattern.replace("\\", "").strip("^$")
        if pattern.strip("."):
            self.wanted = [f"*{pattern}*"]
        else:
            self.wanted = ["*." + ending for ending in options.values("-e --extension")]
        self.unwanted = options.values("-E --exclude")
        self.hidden = options.has("-H -u --hidden --unrestricted")
        if run := words[end + 1 :]:
            if not any("{" in word for word in run):
                run.append("{}")
            self.runs.append(run)

    # ---- What it finds

    def results(self) -> list[str]:
        """Paths that stand for all that is found, and those that a rule could object to."""
        by_name = bool(self.wanted) and "*" not in self.wanted
        found = []
        for root in self.roots or ["."]:
            self.scope.budget.spend(20 * len(self.wanted + self.unwanted) ** 2)
            if not by_name:
                found.append(f"{root}/{self.share()}")
            for pattern in self.wanted:
                found += self.named(root, pattern)
            if self.must_search_disk():
                found += filter(self.selects, self.credentials_below(root))
        if self.must_search_disk() and not by_name:
            self.scope.incidental.update(found)
        return unique(found)

    def share(self) -> str:
        """How much of a root is found when no name narrows it."""
        if self.narrowed or (self.depth < ANY_DEPTH and self.kind == "f"):
            return SOME
        return EVERY

    def named(self, root: str, pattern: str) -> Iterator[str]:
        """An example of what a glob may match, and what it does match in the root itself."""
        name = example = pattern.rpartition("/")[2]
        if credential_name(name.rstrip("*")):
            example = name.rstrip("*")
        path = f"{root}/{example.replace('*', SOME)}"
        if example and self.selects(path):
            yield path
        if name != pattern or "?" in name or "[" in name:
            yield f"{root}/{SOME}"
        if self.kind == "d":
            return
        for path in filter(self.selects, glob(f"{root}/{name}", self.scope)):
            if self.kind != "f" or not os.path.isdir(self.command.path(path)):
                yield path

    def selects(self, path: str) -> bool:
        if self.wanted and not matches_any(path, self.wanted):
            return False
        return not matches_any(path, self.unwanted)

    def must_search_disk(self) -> bool:
        if not self.scope.looks or self.scope.remote:
            return False
        # What a narrowed find deletes is looked at by the rules on unsaved work.
        if self.kind not in ("", "f") or (self.narrowed and not self.scope.reads):
            return False
        if not self.wanted:
            return True
        return not all(pattern.lower().endswith(NEVER_CREDENTIALS) for pattern in self.wanted)

    def is_all_scratch(self, folder: str) -> bool:
        """Whatever lies in a temp folder may be deleted, unless a workspace or the home does."""
        from fg_workspace.places import HOMES, Places

        places = Places(self.scope.roots)
        real = spellings(folder)[-1]
        if any(inside(own, real) for own in (*places.roots, *places.work_trees, *HOMES)):
            return False
        return places.is_scratch(real + "/x")

    def credentials_below(self, root: str) -> list[str]:
        folder = self.command.place(root)
        follows_links = not {"-L", "-follow", "--follow"}.isdisjoint(self.command.words)
        if not (self.scope.reads or follows_links) and self.is_all_scratch(folder):
            return []
        deadline = self.scope.budget.deadline
        files = credential_files(folder, deadline, self.hidden, follows_links, self.depth)
        if self.narrowed:
            expression = Expression(self.command.words)
            files = (path for path in files if expression.acts_on(folder, root, path))
        return [f"{root.rstrip('/')}/{path[len(folder) :].lstrip('/')}" for path in files]


def matches_any(path: str, patterns: list[str]) -> bool:
    names = (path.lower(), posixpath.basename(path).lower())
    return any(name_matches(name, pattern.lower()) for pattern in patterns for name in names)
