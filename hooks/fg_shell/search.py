"""grep and its kin, lowered to the files that they print from and the folders that they search."""

from __future__ import annotations

import re
from functools import cached_property

from cursor_guardrail import Search
from fg_shell.command import UNKNOWN, Command, Options

CONTEXT = "-A -B -C --context --after-context --before-context"
VALUED = (
    f"{CONTEXT} -e -f -m -d --regexp --file --max-count --include --exclude --exclude-dir "
    "--max-depth"
)
RIPGREP_VALUED = (
    f"{VALUED} -g -t -T -r -j -M --glob --iglob --type --type-not --replace --ignore --sort --color"
)
NO_LINES = (
    "-q -l -c --quiet --silent --count --files-with-matches --files-without-match --files "
    "--name-only"
)
# With one of these, any line may be printed, whatever the patterns on the command line are.
ANY_LINE = "-f --file -z --null-data --multiline --passthru --passthrough --function-context"
SMART_CASE = "-S --smart-case"
TYPES = {
    "python": "py",
    "rust": "rs",
    "ruby": "rb",
    "yaml": "{yml,yaml}",
    "markdown": "md",
    "sh": "{sh,env}",
}
TAKE_BASIC_PATTERNS = ("grep", "git", "zgrep", "ggrep", "rgrep")
BASIC_SPECIAL = r"\\[|(){}+?<>]|[|(){}+?]"
# grep -o '^[A-Z_]*' prints the names in a .env file and none of its values.
NAMES_PATTERN = r"\^(\\s\*| \*)?(\[[^].^]+\]|\[\^#?=#?\]|\\w)([*+]|\\\+)?(\[[\w-]+\][*+])?=?"


class Grep:
    """One search by grep, ripgrep, `git grep` or the like."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self.name = command.name
        self.git = None
        if self.name == "git":
            from fg_shell.git import Git

            self.git = Git(command)
        self.options = self.read_options()
        self.patterns = self.options.values("-e --regexp")
        self.paths = self.options.operands
        if not self.options.has("-e --regexp -f --file"):
            self.patterns = self.paths[:1]
            self.paths = self.paths[1:]

    def read_options(self) -> Options:
        if self.git:
            return self.git.options
        if self.name in ("rg", "ag"):
            return Options(self.command.words, RIPGREP_VALUED)
        return Options(self.command.words, VALUED)

    @property
    def silent(self) -> bool:
        """Does it print no line of any file?"""
        return self.options.has(NO_LINES) or self.names_unmatched

    @property
    def names_unmatched(self) -> bool:
        """Does it name files in which nothing matches? To ripgrep, -L means to follow links."""
        has = self.options.has
        return has("--files-without-match --files") or (self.name != "rg" and has("-L"))

    @cached_property
    def recursive(self) -> bool:
        by_default = "grep" not in self.name or self.name == "rgrep"
        return by_default or self.options.has("-r -R --recursive -d")

    @cached_property
    def names_only(self) -> bool:
        """Does it print only the names of NAME=value lines?"""
        if not (self.options.has("-o") and self.patterns):
            return False
        return all(re.fullmatch(NAMES_PATTERN, pattern) for pattern in self.patterns)

    def printed_from(self) -> list[str]:
        """The words that name the files and folders whose lines it prints."""
        if self.silent:
            return []
        if self.git:
            return [self.git.word_for(path) for path in self.paths or ["."]]
        # Given input, ripgrep searches that. grep -r still searches the folder.
        searches_input = bool(self.command.stdin) and "grep" not in self.name
        if self.recursive and not (self.paths or searches_input):
            return ["."]
        return self.paths

    @cached_property
    def search(self) -> Search:
        """The search, in no folder yet."""
        name = self.name
        options = self.options
        pattern = self.pattern()
        # Each -u lifts one of ripgrep's filters: first ignore files, then hidden files.
        lifted = len(options.values("-u --unrestricted"))
        if name == "ag":
            lifted *= 2
        skips_ignored = "grep" not in name and name != "ack" and not lifted
        if name == "git" and options.has("--no-index --no-exclude-standard"):
            skips_ignored = options.has("--exclude-standard")
        return Search(
            folder="",
            pattern=pattern,
            globs=self.globs(),
            ignore_case=options.has(f"-i --ignore-case {SMART_CASE}") or name == "ag",
            hidden=name not in ("rg", "ag") or options.has("--hidden -.") or lifted > 1,
            ignored=not skips_ignored or options.has("--no-ignore --no-ignore-vcs"),
            tracked_only=name == "git" and not options.has("--no-index --untracked"),
            follows_links=options.has("-R --dereference-recursive --follow -L"),
            inverted=options.has("-v --invert-match") and bool(pattern),
            context=self.context(),
            globs_ignore_case=options.has("--iglob --glob-case-insensitive"),
        )

    def may_print_any_line(self) -> bool:
        options = self.options
        if options.has(ANY_LINE) or (self.name == "rg" and options.has("-U")):
            return True
        guesses_case = options.has(SMART_CASE) or self.name == "ag"
        return guesses_case and options.has("-v --invert-match")

    def pattern(self) -> str:
        """All of its patterns as one, in Python's spelling."""
        options = self.options
        if self.may_print_any_line():
            return ""
        patterns = [line for pattern in self.patterns for line in pattern.split("\n")]
        if options.has("-F --fixed-strings -Q") or self.name == "fgrep":
            patterns = [re.escape(pattern) for pattern in patterns]
        elif self.name in TAKE_BASIC_PATTERNS and not options.has("-E -P --extended-regexp"):
            patterns = [from_basic(pattern) for pattern in patterns]
        if options.has("-x --line-regexp"):
            patterns = [f"^{grouped(pattern)}$" for pattern in patterns]
        elif options.has("-w --word-regexp"):
            patterns = [rf"(?<!\w){grouped(pattern)}(?!\w)" for pattern in patterns]
        return "|".join(patterns)

    def globs(self) -> list[str]:
        values = self.options.values
        unwanted = ["!" + glob for glob in values("--exclude --exclude-dir --ignore")]
        types = ["*." + TYPES.get(kind, kind) for kind in values("-t --type")]
        return values("--include -g --glob --iglob") + unwanted + types

    def context(self, options: str = CONTEXT) -> int:
        short = [word[1:] for word in self.command.words if word.startswith("-")]  # as in -3
        counts = self.options.values(options) + short
        return max((int(count[:9]) for count in counts if count.isdecimal()), default=0)

    def context_sides(self) -> tuple[int, int]:
        """How many lines it prints before a match, and after one."""
        before = self.context("-B -C --context --before-context")
        return before, self.context("-A -C --context --after-context")

    @cached_property
    def prints_matches_only(self) -> bool:
        prints_lines = self.options.has("-v --invert-match") or self.context()
        return self.options.has("-o --only-matching") and not prints_lines

    @cached_property
    def takes_longest_match(self) -> bool:
        return "grep" in self.name and not self.options.has("-P --perl-regexp")

    def keeps(self, text: str) -> bool:
        """Would it print any line of this text?"""
        from fg_workspace.patterns import Pattern

        search = self.search
        if search.context:
            return True
        return Pattern(search.pattern, search.ignore_case).prints_from(text, search.inverted)

    def search_of_found(self, name: str) -> Search:
        """The search of the files that find hands over under a name such as *.js."""
        return self.search.but(globs=[re.sub(UNKNOWN + ".", "*", name)])


def grouped(pattern: str) -> str:
    return f"(?:{pattern})" if "|" in pattern else pattern


def from_basic(pattern: str) -> str:
    if set(pattern).isdisjoint("|(){}+?<>"):  # Most patterns are spared compiling this one.
        return pattern
    return re.sub(BASIC_SPECIAL, as_extended, pattern)


def as_extended(special: re.Match[str]) -> str:
    """In a basic pattern, a backslash gives these characters their meaning, and takes none away."""
    text = special[0]
    if text in (r"\<", r"\>"):
        return r"\b"
    if text.startswith("\\"):
        return text[1:]
    return "\\" + text
