"""grep and its kin, lowered to the files that they print from and the folders that they search."""

from __future__ import annotations

import re

from cursor_guardrail import Search
from fg_shell.command import UNKNOWN, Command, Options

VALUED = """-e -f -m -A -B -C --regexp --file --max-count --include --exclude --exclude-dir --context --after-context
    --before-context --max-depth """
RIPGREP_VALUED = (
    "-g -t -T -r -j -M -d --glob --iglob --type --type-not --replace --ignore --sort --color"
)
NO_LINES = "-q -l -c --quiet --silent --count --files-with-matches --files-without-match --files --name-only"
CONTEXT = "-A -B -C --context --after-context --before-context"
# With one of these, any line may be printed, whatever the patterns on the command line are.
ANY_LINE = "-f --file -z --null-data --multiline --passthru --passthrough --function-context"
TYPES = {
    "python": "py",
    "rust": "rs",
    "ruby": "rb",
    "yaml": "{yml,yaml}",
    "markdown": "md",
    "sh": "{sh,env}",
}


class Grep:
    def __init__(self, command: Command) -> None:
        self.command, name, words = command, command.name, command.words
        words = words[words.index("grep") :] if name == "git" else words
        self.options = options = Options(
            words, VALUED + (RIPGREP_VALUED if name in ("rg", "ag") else "-d")
        )
        self.patterns, self.paths = options.values("-e --regexp"), options.operands
        if not options.has("-e --regexp -f --file"):
            self.patterns, self.paths = self.paths[:1], self.paths[1:]
        self.silent = options.has(NO_LINES) or (name != "rg" and options.has("-L"))
        self.recursive = (
            "grep" not in name or name == "rgrep" or options.has("-r -R --recursive -d")
        )
        # grep -o '^[A-Z_]*' prints the names in a .env file and none of its values.
        names = r"\^(\[[^].]+\]|\\w)([*+]|\\\+)?(\[[\w-]+\][*+])?=?"
        self.names_only = options.has("-o") and all(
            re.fullmatch(names, pattern) for pattern in self.patterns or ["."]
        )

    def pattern(self) -> str:
        name, options = self.command.name, self.options
        if options.has(ANY_LINE) or (name == "rg" and options.has("-U")):
            return ""
        patterns = [line for pattern in self.patterns for line in pattern.split("\n")]
        if options.has("-F --fixed-strings -Q") or name == "fgrep":
            patterns = [re.escape(pattern) for pattern in patterns]
        elif name in ("grep", "git", "zgrep", "ggrep", "rgrep") and not options.has(
            "-E -P --extended-regexp"
        ):
            # In a basic pattern, a backslash gives these characters their meaning instead of taking it away.
            swap = r"\\([|(){}+?])|\\[<>]|[|(){}+?]"
            patterns = [
                re.sub(swap, lambda m: m[1] or ("\\b" if m[0][1:] else "\\" + m[0]), p)
                for p in patterns
            ]
        return "|".join(rf"\b{pattern}\b" if options.has("-w") else pattern for pattern in patterns)

    def context(self) -> int:
        counts = self.options.values(CONTEXT) + [
            word[1:] for word in self.command.words if word[:1] == "-"
        ]
        return max((int(count[:9]) for count in counts if count.isdecimal()), default=0)

    def search(self) -> Search:
        name, options = self.command.name, self.options
        globs = options.values("--include -g --glob --iglob")
        globs += ["!" + glob for glob in options.values("--exclude --exclude-dir --ignore")]
        globs += ["*." + TYPES.get(kind, kind) for kind in options.values("-t --type")]
        ignore_case = options.has("-i --ignore-case -S --smart-case") or name == "ag"
        search = Search("", self.pattern(), globs, ignore_case)
        unrestricted = len(options.values("-u --unrestricted")) * (2 if name == "ag" else 1)
        search.hidden = name not in ("rg", "ag") or options.has("--hidden -.") or unrestricted > 1
        search.ignored = (
            "grep" in name
            or name == "ack"
            or unrestricted > 0
            or options.has("--no-ignore --no-ignore-vcs")
        )
        search.tracked_only = name == "git" and not options.has("--no-index --untracked")
        search.follows_links = options.has("-R --dereference-recursive --follow -L")
        search.globs_ignore_case = options.has("--iglob --glob-case-insensitive")
        search.inverted, search.context = (
            options.has("-v --invert-match") and bool(search.pattern),
            self.context(),
        )
        return search

    def keeps(self, text: str) -> bool:
        from fg_workspace.patterns import Pattern

        search = self.search()
        return bool(search.context) or Pattern(search.pattern, search.ignore_case).prints_from(
            text, search.inverted
        )

    def search_of_found(self, name: str) -> Search:
        """The search of the files that find hands over under a name such as *.js."""
        search = self.search()
        search.globs = [re.sub(UNKNOWN + ".", "*", name)]
        return search
