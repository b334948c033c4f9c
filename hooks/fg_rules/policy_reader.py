"""Read a policy's text into the table that the hook uses, or say where and why it is invalid.

A rule that silently does nothing is the worst outcome, so whatever could never match is a fault.
docs/policy.schema.json describes the same shape to editors.
"""

from __future__ import annotations

import bisect
import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NoReturn

from cursor_guardrail import printable
from fg_rules.catalogue import GROUPS, RULES
from fg_rules.policy_commands import is_phrase
from fg_rules.policy_keys import ALLOW, EFFECTS, PATH_KEYS, SUBJECTS, is_liftable, path_key_of
from fg_rules.spelling import did_you_mean
from fg_shell.command import program
from fg_workspace.jsonc_parser import NEWLINE, Node, Parser
from fg_workspace.wildcards import ANY_FOLDERS, BadPattern, PathPattern, clue

Table = dict[str, Any]

VERSION = 1
MOST_PATTERNS = 2000
LONGEST_PATTERN = 300
LONGEST_WHY = 500
FILE_KEYS = ("$schema", "version", "ignore_files", "rules")
RULE_KEYS = ("effect", *SUBJECTS, "branch", "rules", "why")
BRACE_CHOICE = r"\{[^{,]*,[^{]*\}"
NO_COMMENT = "a comment goes outside the quotes, after //"
IN_QUOTES = r"""'[^']*'|"[^"]*\""""
QUOTED = rf"\\.|{IN_QUOTES}"
# What people write in a `run` pattern, outside quotes, that no command's words would hold
NOT_IN_A_COMMAND = {
    r"\$[{(A-Za-z]|`": "variables are not expanded; write * for any text, or ~ for the home folder",
    r"^\w+\(": "write the command alone, with no tool's name around it",
    rf"{BRACE_CHOICE}|\([^(|]*\|.*\)": "brackets are no choice here; write one pattern for each",
    r"[|&;<>()]": "a pattern is one command, with no pipe, list or redirection",
    r"^\^|\$$|\s\.\*\s": "it is a regular expression; write * for any text",
    r"\s#": NO_COMMENT,
    r"^(export|declare|readonly)\s.*=": "a line that only sets a variable starts no command",
}
# The same for a path, which people mean otherwise than a .gitignore reads it
NOT_IN_A_PATH = {
    r"\\[\w.]|\w\\\*": "folders are separated by /, on Windows too",
    rf"(?<!\\){BRACE_CHOICE}": "braces are no choice here; write one pattern for each",
    r"^!?(\$\{?[A-Z]|%\w+%|~$)": "variables are not expanded; write ~/ for the home folder",
    r"^\^|(\.\*|\w)\$$": "it is a regular expression; write it as in .gitignore",
    r"\||, ?\*|\.\w+ \*\.": "it is a list; write one pattern for each",
    r"\s#\s": NO_COMMENT,
    r"\[:(?!(alnum|alpha|digit|xdigit):)\w+:\]": "this class is not known; list its characters",
    r"^!?\w\w+://": 'it is a URL; write a path, or use "host"',
    r"[^./]\.+$|:[^/\]]*$": "a name is compared up to a colon or a final dot; leave that out",
}
# The same for the name of a tool or a branch
NOT_IN_A_NAME = {
    r"[|,]": "it is a list; write one pattern for each",
    r"^\^|\$$|(^|/)\.[*+]": "it is a regular expression; write * for any text",
}


# ---- One pattern. Each function returns its clue: a text that all that it matches must hold.


def refuse_forms(forms: Mapping[str, str], pattern: str) -> None:
    for form, why in forms.items():
        if re.search(form, pattern):
            raise BadPattern(why)


def path_clue(line: str) -> str:
    names = PathPattern(line).names
    if not set(names) - {ANY_FOLDERS}:
        raise BadPattern("it names no path; write ** for all")
    if ".." in names:
        raise BadPattern("no path is matched by way of ..; start it with ~/ or /")
    return clue(names)


def written_path_clue(line: str) -> str:
    refuse_forms(NOT_IN_A_PATH, line)
    return path_clue(line)


def command_words(pattern: str) -> list[str]:
    try:
        first, *rest = shlex.split(pattern)
    except ValueError:
        raise BadPattern("it has an open quote, or ends in a backslash") from None
    refuse_forms(NOT_IN_A_COMMAND, re.sub(QUOTED, "_", pattern))
    if re.search(r"[\w.:]\\\w", re.sub(IN_QUOTES, "_", pattern)):
        raise BadPattern("a backslash would be dropped; separate folders by /, or use quotes")
    if not program(first) or first[0] in "-!" or "=" in first:
        raise BadPattern("it must start with a program's name, or with *")
    if is_phrase([first, *rest]):
        return [first, *rest]
    if not rest and re.fullmatch(r"\*.*/.*\*", first):
        raise BadPattern(
            "it would be a program's name; for any program's argument, start with '* '"
        )
    return [program(first), *(word.removeprefix("./") for word in rest)]


def command_clue(pattern: str) -> str:
    """Short options may be bundled, and an option's value may be unknown, so they give no clue."""
    words = command_words(pattern)
    clue(words)  # Any word may be a bad pattern.
    certain = []
    for before, word in zip(["", *words], words):
        if word.startswith("--"):
            certain.append(word[1:].partition("=")[0])
        elif not (word.startswith("-") or before.startswith("-")):
            certain.append(word.removeprefix("~").rstrip("/"))
    return clue(certain)


def host_clue(pattern: str) -> str:
    name = pattern.removeprefix("!")
    if not re.fullmatch(r"[\w.*?\[\]-]*[\w*?\]]|[0-9a-fA-F*]*(:[0-9a-fA-F*]*){2,}", name):
        raise BadPattern("it must be a host's name alone, with no scheme, user, port or path")
    return clue([name.removeprefix("*.")])


def tool_clue(pattern: str) -> str:
    name = pattern.removeprefix("!")
    if "(" in name:
        raise BadPattern('it must be a tool\'s name alone; use "run", "read" or "change" for more')
    if name.startswith("mcp__") or "/" in name or ":" in name:
        raise BadPattern("a tool is known by its own name, without its host's or server's prefix")
    refuse_forms(NOT_IN_A_NAME, name)
    return clue([name])


def branch_clue(pattern: str) -> str:
    name = pattern.removeprefix("!")
    if name.startswith("refs/") or re.search(r"[\s~^:]", name):
        raise BadPattern("it must be a branch's plain name, such as main")
    refuse_forms(NOT_IN_A_NAME, name)
    return clue([name])


CLUES: dict[str, Callable[[str], str]] = {
    "read": written_path_clue,
    "change": written_path_clue,
    "run": command_clue,
    "host": host_clue,
    "tool": tool_clue,
    "branch": branch_clue,
}


def quoted(text: str) -> str:
    return '"' + printable(text, 80).replace("\n", " ") + '"'


# ---- The file


class Reader(Parser):
    """Gathers the rules, and the clues by which the hook finds those that may apply."""

    def __init__(self, text: str, name: str) -> None:
        super().__init__(text, name)
        self.rules: list[Table] = []
        self.clues: dict[str, dict[str, list[int]]] = {}  # by key: the rules that have each clue
        self.ignore_files: list[str] = []
        self.patterns = 0
        self.line_ends = [match.end() for match in NEWLINE.finditer(text)]

    @property
    def table(self) -> Table:
        index = {"clues": self.clues, "ignore_files": self.ignore_files}
        return {"rules": self.rules, "index": index}

    def line_of(self, node: Node) -> int:
        return bisect.bisect(self.line_ends, node.start) + 1

    def refuse(self, node: Node, message: str) -> NoReturn:
        self.fail(node.head, message)

    def members(self, node: Node, keys: Sequence[str], what: str) -> dict[str, Node]:
        if not isinstance(node.value, dict):
            self.refuse(node, f"{what} must be an object, in {{ }}")
        members: dict[str, Node] = {}
        for child in node.children:
            key = child.key or ""
            if key not in keys:
                hint = did_you_mean(key, keys) or f" It has {', '.join(keys)}"
                self.refuse(child, f"{what} has no key {quoted(key)}.{hint}")
            if key in members:
                self.refuse(child, f'"{key}" is given twice')
            members[key] = child
        return members

    def texts(self, node: Node) -> list[Node]:
        if not isinstance(node.value, list):
            self.refuse(node, f'"{node.key}" must be a list of texts, in [ ]')
        for child in node.children:
            if not (isinstance(child.value, str) and child.value.strip()):
                self.refuse(child, f'each entry of "{node.key}" must be a text that is not empty')
            if len(child.value) > LONGEST_PATTERN:
                self.refuse(child, f"this is longer than {LONGEST_PATTERN} characters")
            if odd := [char for char in child.value.strip() if not char.isprintable()]:
                self.refuse(child, f"this holds the invisible character U+{ord(odd[0]):04X}")
            self.patterns += 1
            if self.patterns > MOST_PATTERNS:
                self.refuse(child, f"a policy may have at most {MOST_PATTERNS:,} patterns")
        return node.children

    def read_file(self) -> None:
        if not (root := self.read_all()):
            return
        if (version := root.child("version")) and not is_this_version(version.value):
            is_quoted = isinstance(version.value, str)
            why = "write it with no quotes" if is_quoted else "a later one needs a later fg"
            self.refuse(version, f'"version" must be {VERSION}; {why}')
        members = self.members(root, FILE_KEYS, "a policy")
        if (schema := members.get("$schema")) and not isinstance(schema.value, str):
            self.refuse(schema, '"$schema" must be a text')
        if names := members.get("ignore_files"):
            self.ignore_files = list(map(self.ignore_file, self.texts(names)))
        if rules := members.get("rules"):
            if not isinstance(rules.value, list):
                self.refuse(rules, '"rules" must be a list of rules, in [ ]')
            for rule in rules.children:
                self.read_rule(rule)

    def ignore_file(self, node: Node) -> str:
        name = node.value.strip().removeprefix("./")
        if re.search(r"^[/~]|[\\:*?\0]|(^|/)\.\.(/|$)", name):
            self.refuse(node, f"{quoted(name)} must be a file's path from the project's root")
        return str(name)

    def read_rule(self, node: Node) -> None:
        members = self.members(node, RULE_KEYS, "a rule")
        effect = members.get("effect", node)
        if effect.value not in EFFECTS:
            self.refuse(effect, f'a rule needs an "effect": one of {", ".join(EFFECTS)}')
        if not members.keys() & set(SUBJECTS):
            self.refuse(node, f"this rule can never match: it needs one of {', '.join(SUBJECTS)}")
        rule: Table = {"effect": effect.value, "line": self.line_of(node), "clues": {}}
        for key in CLUES:
            if key in members:
                rule[key], rule["clues"][key] = self.read_patterns(key, members[key])
        if why := members.get("why"):
            if not isinstance(why.value, str) or len(why.value) > LONGEST_WHY:
                self.refuse(why, f'"why" must be a text of at most {LONGEST_WHY} characters')
            rule["why"] = " ".join(why.value.split())
        if effect.value == ALLOW:
            if any(map(is_phrase, rule.get("run", ()))):
                self.refuse(members["run"], "a phrase allows nothing; start with a program's name")
            rule["rules"] = self.read_lifted(members.get("rules", node), members.keys())
        elif "rules" in members:
            self.refuse(members["rules"], '"rules" goes only with the effect "allow"')
        self.rules.append(rule)

    def read_patterns(self, key: str, node: Node) -> tuple[list[Any], list[str]]:
        """The patterns, and the clue of each."""
        patterns = []
        clues = []
        for child in self.texts(node):
            pattern = child.value.strip()
            try:
                clues.append(CLUES[key](pattern))
            except BadPattern as why:
                self.refuse(child, f"{quoted(pattern)} is a bad pattern: {why}")
            patterns.append(command_words(pattern) if key == "run" else pattern)
        telling = {each for each, pattern in zip(clues, patterns) if pattern[0] != "!"}
        if not telling:
            self.refuse(node, f'this rule can never match: "{key}" lists nothing to match')
        if patterns[0][0] == "!":
            self.refuse(node.children[0], "a ! takes back an earlier pattern, so put it after that")
        numbers = self.clues.setdefault(key, {})
        for each in telling:
            numbers.setdefault(each, []).append(len(self.rules))
        return patterns, clues

    def read_lifted(self, node: Node, keys: Collection[str]) -> list[str]:
        if node.key != "rules" or not node.value:
            self.refuse(node, 'the effect "allow" needs "rules": the ids of the rules to lift')
        for child in self.texts(node):
            if why := why_not_lifted(child.value, keys):
                self.refuse(child, why)
        return list(node.value)


def is_this_version(value: object) -> bool:
    return value == VERSION and not isinstance(value, bool)


def why_not_lifted(name: str, keys: Collection[str]) -> str:
    """Why an `allow` with these keys could never lift the rule or group of this name."""
    if name not in RULES and name not in GROUPS:
        return f"there is no rule {quoted(name)}.{did_you_mean(name, [*RULES, *GROUPS])}"
    named = [rule for rule in RULES if name in (rule, rule.partition(".")[0]) and is_liftable(rule)]
    if not named:
        return f'no policy can lift "{name}"'
    given = set(SUBJECTS).intersection(keys)
    if given <= set(PATH_KEYS) and not given.intersection(map(path_key_of, named)):
        needed = path_key_of(named[0]) or "run"
        return f'this rule can never match: "{name}" is lifted by "{needed}"'
    return ""


def policy_table(text: str, name: str) -> Table:
    """Raises BadJsonc."""
    reader = Reader(text, name)
    reader.read_file()
    return reader.table


def ignore_table(text: str, name: str) -> Table:
    """An ignore file, as a policy of one rule. As in git, a line that is no pattern is skipped."""
    reader = Reader(text, name)
    lines: list[str] = []
    clues = []
    for line in NEWLINE.split(text):
        line = line if line.endswith("\\ ") else line.rstrip()
        if not line or line.startswith("#"):
            continue
        if len(lines) == MOST_PATTERNS or len(line) > LONGEST_PATTERN:
            limits = f"{MOST_PATTERNS:,} patterns, of at most {LONGEST_PATTERN} characters"
            reader.fail(text.rfind(line), f"an ignore file may have at most {limits}")
        try:
            clues.append(path_clue(line))
        except BadPattern:
            continue
        lines.append(line)
    reader.rules = [{"effect": "deny", "line": 0, "read": lines, "clues": {"read": clues}}]
    reader.clues = {"read": {each: [0] for each in clues}}
    return reader.table
