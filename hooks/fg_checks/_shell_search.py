"""grep and its kin, lowered to the files that they print from and the folders that they search."""

from __future__ import annotations

import os
import posixpath
import re

from cursor_guardrail import Action, Finding, Search, peek
from fg_checks._shell_command import Command, Options

VALUED = """-e -f -m -A -B -C --regexp --file --max-count --include --exclude --exclude-dir --context --after-context
    --before-context --max-depth """
RIPGREP_VALUED = "-g -t -T -r -j -M -d --glob --iglob --type --type-not --replace --ignore --sort --color"
NO_LINES = "-q -l -c --quiet --silent --count --files-with-matches --files-without-match --files --name-only"
TYPES = {"python": "py", "rust": "rs", "ruby": "rb", "yaml": "{yml,yaml}", "markdown": "md", "sh": "{sh,env}"}


class Grep:
    def __init__(self, command: Command) -> None:
        self.command, name, words = command, command.name, command.words
        words = words[words.index("grep") :] if name == "git" else words
        self.options = options = Options(words, VALUED + (RIPGREP_VALUED if name in ("rg", "ag") else "-d"))
        self.patterns, self.paths = options.values("-e --regexp"), options.operands
        if not options.has("-e --regexp -f --file"):
            self.patterns, self.paths = self.paths[:1], self.paths[1:]
        self.silent = options.has(NO_LINES) or (name != "rg" and options.has("-L"))
        self.inverted = options.has("-v --invert-match")
        self.recursive = "grep" not in name or name == "rgrep" or options.has("-r -R --recursive -d")
        # grep -o '^[A-Z_]*' prints the names in a .env file and none of its values.
        names = r"\^(\[[^].]+\]|\\w)([*+]|\\\+)?(\[[\w-]+\][*+])?=?"
        self.names_only = options.has("-o") and all(re.fullmatch(names, pattern) for pattern in self.patterns or ["."])

    def search(self, folder: str) -> Search:
        name, options = self.command.name, self.options
        if options.has("-F --fixed-strings -Q") or name == "fgrep":
            patterns = [re.escape(pattern) for pattern in self.patterns]
        elif name in ("grep", "git", "zgrep", "ggrep", "rgrep") and not options.has("-E -P --extended-regexp"):
            # In a basic pattern, a backslash gives these characters their meaning instead of taking it away.
            swap = r"\\([|(){}+?])|\\[<>]|[|(){}+?]"
            patterns = [re.sub(swap, lambda m: m[1] or ("\\b" if m[0][1:] else "\\" + m[0]), p) for p in self.patterns]
        else:
            patterns = self.patterns
        pattern = "|".join(rf"\b{pattern}\b" if options.has("-w") else pattern for pattern in patterns)
        globs = options.values("--include -g --glob --iglob")
        globs += ["!" + glob for glob in options.values("--exclude --exclude-dir --ignore")]
        globs += ["*." + TYPES.get(kind, kind) for kind in options.values("-t --type")]
        ignore_case = options.has("-i --ignore-case -S --smart-case") or name == "ag"
        search = Search(self.command.path(folder), pattern, globs, ignore_case)
        unrestricted = len(options.values("-u --unrestricted")) * (2 if name == "ag" else 1)
        search.hidden = name not in ("rg", "ag") or options.has("--hidden -.") or unrestricted > 1
        search.ignored = (
            "grep" in name or name == "ack" or unrestricted > 0 or options.has("--no-ignore --no-ignore-vcs")
        )
        return search

    def keeps(self, line: str) -> bool:
        from fg_checks._look import would_match

        return would_match(self.search(""), line) != self.inverted or self.options.has("-A -B -C")

    def folder_findings(self, action: Action, folder: str) -> list[Finding]:
        from fg_checks._look import search_findings

        search = self.search(folder)
        search.pattern = "" if self.inverted else search.pattern
        findings = search_findings(action, search)
        if self.command.name == "git" and not self.options.has("--no-index --untracked"):
            return [finding for finding in findings if may_be_tracked(finding.path)]
        return findings


def may_be_tracked(path: str) -> bool:
    """git grep searches only tracked files, and git's index spells out the name of each."""
    folder, name = posixpath.split(path)
    while not os.path.exists(folder + "/.git") and folder != (parent := posixpath.dirname(folder)):
        folder = parent
    return not os.path.isdir(folder + "/.git") or name + "\0" in peek(folder + "/.git/index")
