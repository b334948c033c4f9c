"""Try an awk program on an excerpt: the lines that it picks, and the fields that it may print."""

from __future__ import annotations

import operator
import re

from fg_shell.command import Command, Options
from fg_shell.effects import SCRIPTED, Scripted
from fg_workspace.excerpts import Excerpt, Row, joined
from fg_workspace.patterns import Pattern

SEPARATOR = r'\s*BEGIN ?\{ ?FS ?= ?(?:OFS ?= ?)?"(.)" ?;? ?\}\s*;?'
STRING = r'"(?:[^"\\]|\\.)*"'
REGEX = r"/((?:[^/\\]|\\.)+)/"
RULE = rf"(?s)((?:{REGEX}|{STRING}|[^{{/\"])*)(?:\{{(?P<action>.*)\}})?\s*"
MATCH = rf"(?:\$(\d) ?(!?)~ ?|(!?) ?){REGEX}"
EQUALITY = r'\$(\d) ?([=!]=) ?"([^"\\]*)"'
LINE_NUMBER = r"F?NR ?([=!<>]=|[<>]) ?(\d{1,9})"
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# A field that is only measured or tested is not printed.
ONLY_TESTED = rf'length ?\(\$\d\)|\$\d ?(?:[=!]= ?""|!?~ ?{REGEX}|(?=\?))|if ?\(!?\$\d\)'
PLAIN_WORDS = {"print", "printf", "if", "else", "exit", "next", "length", "NR", "FNR", "NF"}
PLAIN_WORDS |= {"FILENAME", "toupper", "tolower"}
BARE_PRINT = r"\bprint\s*(?:\(\s*\)\s*)?(?:[;}>|\n]|\Z)"
LONGEST_PROGRAM = 2000


def printed(command: Command, excerpt: Excerpt) -> Excerpt | None:
    options = Options(command.words, SCRIPTED[command.name])
    call = Scripted(command)
    program = "".join(call.scripts)
    separator = options.value("-F")
    if begin := re.match(SEPARATOR, program):
        separator, program = begin[1], program[begin.end() :]
    sets_variables = options.names - {"-F"} or any("=" in word for word in call.files)
    if sets_variables or len(separator) > 1 or len(program) > LONGEST_PROGRAM:
        return None
    rule = re.fullmatch(RULE, program)
    wanted = printed_fields(rule["action"] or "print") if rule else None
    if not rule or wanted is None or re.search("getline|system|[FR]S|sub ?\\(", rule[1]):
        return None
    return picked(excerpt, separator, conditions_of(rule), wanted)


def conditions_of(rule: re.Match[str]) -> list[list[str]]:
    """Alternatives, each of conditions that must all hold. Several rules may pick any line."""
    has_more_rules = "}" in re.sub(STRING, "", rule["action"] or "")
    if has_more_rules or re.search("[(),?]", re.sub(f"{REGEX}|{STRING}", "", rule[1])):
        return [[]]
    return [[test.strip() for test in way.split("&&")] for way in rule[1].split("||")]


def printed_fields(action: str) -> list[int] | None:
    """The numbers of the fields that an action may print, with 0 for the line."""
    code = re.sub(ONLY_TESTED, "1", re.sub(STRING, '""', action))
    if not PLAIN_WORDS.issuperset(re.findall(r"[A-Za-z_]\w*", code)):
        return None
    # After a }, a rule with no action may follow, which prints the line.
    if re.search(BARE_PRINT, code) or re.search(r"\$(?!\d)|\}[^{]*[;\n][^{]*\{", code):
        return [0]
    return [int(number) for number in re.findall(r"\$(\d{1,9})", code)]


def picked(excerpt: Excerpt, separator: str, ways: list[list[str]], wanted: list[int]) -> Excerpt:
    rows = []
    for number, row in enumerate(excerpt.rows, 1):
        fields = [row, *fields_of(row, separator)]
        place = number if excerpt.numbered else None
        if any(all(may_hold(test, fields, place) for test in way) for way in ways):
            rows.append(joined([fields[at] for at in wanted if at < len(fields)], " "))
    return Excerpt(rows, numbered=False, exact=False, trimmed=excerpt.trimmed or 0 not in wanted)


def fields_of(row: Row, separator: str) -> list[Row]:
    if separator.strip():
        return row.split(separator)
    return [row.part(*word.span()) for word in re.finditer(r"[^ \t]+", row.text)]


def may_hold(test: str, fields: list[Row], line_number: int | None) -> bool:
    """A test that is not followed may hold for any line."""

    def field(number: str) -> str:
        return "".join(row.text for row in fields[int(number) : int(number) + 1])

    if match := re.fullmatch(MATCH, test):
        is_negated = bool(match[2] or match[3])
        return Pattern(match[4], ignore_case=False).test(field(match[1] or "0")) is not is_negated
    if match := re.fullmatch(EQUALITY, test):
        return (field(match[1]) == match[3]) == (match[2] == "==")
    if line_number and (match := re.fullmatch(LINE_NUMBER, test)):
        return bool(COMPARISONS[match[1]](line_number, int(match[2])))
    return True
