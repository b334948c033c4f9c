"""find and fd: which files they stand for, and what they run on them."""

from __future__ import annotations

import posixpath
from itertools import takewhile

from cursor_guardrail import SOURCE_ENDINGS, credential_name
from fg_shell.command import EVERY, SOME, Command, Options
from fg_shell.expand import Scope, glob, name_matches
from fg_workspace.folders import credential_files

NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
OTHER_TESTS = frozenset(
    [
        "-regex",
        "-iregex",
        "-empty",
        "-size",
        "-mtime",
        "-mmin",
        "-atime",
        "-amin",
        "-ctime",
        "-cmin",
        "-newer",
        "-newermt",
        "-anewer",
        "-cnewer",
        "-user",
        "-group",
        "-uid",
        "-gid",
        "-nouser",
        "-nogroup",
        "-perm",
        "-links",
        "-inum",
        "-samefile",
        "-lname",
        "-xtype",
        "-executable",
        "-used",
    ]
)
RUNS = ("-exec", "-execdir", "-ok", "-okdir")
NEVER_CREDENTIALS = (
    *SOURCE_ENDINGS,
    *[".jpg", ".jpeg", ".png", ".gif", ".svg", ".mp3", ".mp4", ".o", ".pyc", ".class"],
)
FD_RUNS = ("-x", "-X", "--exec", "--exec-batch")


class Find:
    def __init__(self, command: Command, scope: Scope) -> None:
        self.command, self.scope = command, scope
        self.roots: list[str] = []
        self.wanted: list[str] = []
        self.unwanted: list[str] = []
        self.runs: list[list[str]] = []
        self.narrowed, self.hidden, self.kind, self.depth = False, True, "", float("inf")
        (self.read_find if command.name == "find" else self.read_fd)(list(command.words))

    def read_find(self, words: list[str]) -> None:
        rest, negated, leading = iter(words[1:]), False, True
        for word in rest:
            if leading and word in ("-H", "-L", "-P", "-E", "-x"):
                continue
            leading = leading and word[:1] not in "-(!"
            if leading:
                self.roots.append(word)
            elif word in NAME_TESTS:
                (self.unwanted if negated else self.wanted).append(next(rest, ""))
            elif word == "-prune" and "-o" in words:
                self.unwanted, self.wanted = self.unwanted + self.wanted, []
            elif word == "-type" and not negated:
                self.kind = next(rest, "")
            elif word == "-maxdepth" and (depth := next(rest, "")).isdecimal():
                self.depth = float(depth)
            elif word in RUNS:
                self.runs.append(list(takewhile(lambda word: word not in (";", "+"), rest)))
            elif word == "-delete":
                self.runs.append(["rm", "-r", "{}"])
            self.narrowed |= word in OTHER_TESTS or self.kind == "l"
            negated = word in ("!", "-not") or (negated and word == "(")

    def read_fd(self, words: list[str]) -> None:
        end = next((at for at, word in enumerate(words) if word in FD_RUNS), len(words))
        options = Options(words[:end], "-e -t -d -E --extension --type --max-depth --exclude")
        pattern, *self.roots = options.operands or [""]
        pattern = pattern.replace("\\", "").strip("^$")
        self.wanted = (
            [f"*{pattern}*"]
            if pattern.strip(".")
            else ["*." + end for end in options.values("-e --extension")]
        )
        self.unwanted, self.hidden = (
            options.values("-E --exclude"),
            options.has("-H -u --hidden --unrestricted"),
        )
        if run := words[end + 1 :]:
            self.runs.append(run if any("{" in word for word in run) else [*run, "{}"])

    def selects(self, path: str) -> bool:
        def matches(patterns: list[str]) -> bool:
            names = (path.lower(), posixpath.basename(path).lower())
            return any(
                name_matches(name, pattern.lower()) for pattern in patterns for name in names
            )

        return (not self.wanted or matches(self.wanted)) and not matches(self.unwanted)

    def credentials_below(self, root: str) -> list[str]:
        folder = self.command.place(root)
        follows = not {"-L", "-follow", "--follow"}.isdisjoint(self.command.words)
        files = credential_files(
            folder, self.scope.budget.deadline, self.hidden, follows, self.depth
        )
        return [f"{root.rstrip('/')}/{path[len(folder) :].lstrip('/')}" for path in files]

    def results(self) -> list[str]:
        """Paths that stand for all that is found: the root if nothing narrows it, and what a rule could object to."""
        found = []
        for root in self.roots or ["."]:
            self.scope.budget.spend(20 * len(self.wanted + self.unwanted) ** 2)
            named = bool(self.wanted) and "*" not in self.wanted
            whole = not (named or self.narrowed or (self.depth < float("inf") and self.kind == "f"))
            found += [] if named else [f"{root}/{EVERY if whole else SOME}"]
            for pattern in self.wanted:
                name = pattern.rpartition("/")[2]
                example = name.rstrip("*") if credential_name(name.rstrip("*")) else name
                found += (
                    filter(self.selects, [f"{root}/{example.replace('*', SOME)}"])
                    if example
                    else []
                )
                found += (
                    []
                    if name == pattern and "?" not in name and "[" not in name
                    else [f"{root}/{SOME}"]
                )
                if self.kind != "d":
                    found += filter(self.selects, glob(f"{root}/{name}", self.scope))
            only_source = named and all(
                pattern.lower().endswith(NEVER_CREDENTIALS) for pattern in self.wanted
            )
            if (
                self.scope.looks
                and self.kind in ("", "f")
                and not (self.narrowed or self.scope.remote or only_source)
            ):
                found += filter(self.selects, self.credentials_below(root))
                self.scope.incidental.update([] if named else found)
        return list(dict.fromkeys(found))
