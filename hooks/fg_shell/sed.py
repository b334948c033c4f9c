"""Try a sed script on an excerpt. Addresses and the commands p, d, q and s are followed."""

from __future__ import annotations

import re

from fg_shell.command import Command, Options
from fg_shell.effects import SCRIPTED, Scripted, scripted_words
from fg_shell.search import from_basic
from fg_workspace.excerpts import Excerpt, Row, joined
from fg_workspace.patterns import Pattern

ADDRESS = r"\d{1,9}|\$|/(?:[^/\\]|\\.)+/I?"
UP_TO_THE_MARK = r"(?:(?!(?P=mark))[^\\]|\\.)*"
INSTRUCTION = (
    rf"[\s;]*(?:(?P<first>{ADDRESS})(?:,(?P<last>{ADDRESS}))?)? ?(?P<negated>!)? ?"
    rf"(?:(?P<verb>[pdq])|s(?P<mark>[^\\\w\s])(?P<old>{UP_TO_THE_MARK})(?P=mark)"
    rf"(?P<new>{UP_TO_THE_MARK})(?P=mark)(?P<flags>[gpiI]*)) *(?:[;\n]\s*|\Z)"
)
PERL_SEARCH = r"print if (/[^/]+/);?|(/[^/]+/) (?:and|&&) print;?"
FOLLOWED_OPTIONS = {"-n", "-e", "-E", "-r", "-i", "--quiet", "--expression", "--regexp-extended"}
MOST_WORK = 500_000  # lines times instructions
LONGEST_SCRIPT = 2000
LONGEST_RESULT = 100_000


class Unsure(Exception):
    """What the script does to this text cannot be told."""


def edited(command: Command, excerpt: Excerpt) -> Excerpt | None:
    options = Options(scripted_words(command), SCRIPTED[command.name])
    script = "\n".join(Scripted(command).scripts)
    if not options.names <= FOLLOWED_OPTIONS:
        return None
    extended = options.has("-E -r --regexp-extended")
    return after_script(script, excerpt, extended, quiet=options.has("-n --quiet"))


def edited_by_perl(command: Command, excerpt: Excerpt) -> Excerpt | None:
    """`perl -pe s/old/new/` and `perl -ne 'print if /text/'` have their like in sed."""
    options = Options(command.words, "-e")
    script = re.sub(r"\$(\d)", r"\\\1", "\n".join(options.values("-e")))
    given = options.names - {"-e", "-w", "-l"}
    if re.search(r"[$@][^/|#)]", script):  # It uses a variable.
        return None
    if given == {"-n"} and (search := re.fullmatch(PERL_SEARCH, script)):
        return after_script((search[1] or search[2]) + "p", excerpt, extended=True, quiet=True)
    if given == {"-p"} and script.startswith("s"):
        return after_script(script, excerpt, extended=True, quiet=False)
    return None


def after_script(script: str, excerpt: Excerpt, extended: bool, quiet: bool) -> Excerpt | None:
    if not 0 < len(script) <= LONGEST_SCRIPT:
        return None
    try:
        instructions = parsed(script, extended)
        rows = run(instructions, excerpt, quiet)
    except Unsure:
        return None
    substitutes = any(instruction.verb == "s" for instruction in instructions)
    return excerpt.but(rows=rows, trimmed=excerpt.trimmed or substitutes)


def parsed(script: str, extended: bool) -> list[Instruction]:
    instructions = []
    while script:
        if not (match := re.match(INSTRUCTION, script)):
            raise Unsure
        instructions.append(Instruction(match, extended))
        script = script[match.end() :]
    return instructions


def run(instructions: list[Instruction], excerpt: Excerpt, quiet: bool) -> list[Row]:
    if len(instructions) * len(excerpt.rows) > MOST_WORK:
        raise Unsure
    printed = []
    for number, row in enumerate(excerpt.rows, 1):
        ending = ""
        for instruction in instructions:
            if not instruction.applies(row, number, excerpt):
                continue
            if instruction.verb in "dq":
                ending = instruction.verb
                break
            row, prints = instruction.apply(row)
            if prints:
                printed.append(row)
        if not (quiet or ending == "d"):
            printed.append(row)
        if ending == "q":
            break
    return printed


class Instruction:
    def __init__(self, match: re.Match[str], extended: bool) -> None:
        self.parts = match.groupdict("")
        self.verb = self.parts["verb"] or "s"
        self.extended = extended
        self.in_range = False
        self.patterns: dict[tuple[str, bool], Pattern] = {}

    def pattern_in(self, row: Row, text: str, ignore_case: bool) -> re.Pattern[str] | None:
        """A pattern, compiled, if it matches a row."""
        if (text, ignore_case) not in self.patterns:
            spelled = text if self.extended else from_basic(text)
            self.patterns[text, ignore_case] = Pattern(spelled, ignore_case)
        pattern = self.patterns[text, ignore_case]
        found = pattern.test(row.text)
        if not text or found is None or not pattern.compiled:
            raise Unsure
        return pattern.compiled if found else None

    def is_at(self, address: str, row: Row, number: int, excerpt: Excerpt) -> bool:
        if address.startswith("/"):
            text, _, flag = address[1:].rpartition("/")
            return bool(self.pattern_in(row, text, ignore_case=bool(flag)))
        if not excerpt.numbered or address == "0":
            raise Unsure
        return number == (len(excerpt.rows) if address == "$" else int(address))

    def applies(self, row: Row, number: int, excerpt: Excerpt) -> bool:
        first, last = self.parts["first"], self.parts["last"]
        if last and not excerpt.numbered:
            raise Unsure
        if self.in_range:
            self.in_range = not self.is_at(last, row, number, excerpt)
            selected = True
        else:
            selected = not first or self.is_at(first, row, number, excerpt)
            has_ended = last.isdecimal() and int(last) <= number
            self.in_range = selected and bool(last) and not has_ended
        return selected != bool(self.parts["negated"])

    def apply(self, row: Row) -> tuple[Row, bool]:
        """The row after a p or an s, and whether it is printed now."""
        if self.verb == "p":
            return row, True
        flags = self.parts["flags"]
        pattern = self.pattern_in(row, self.parts["old"], ignore_case="i" in flags.lower())
        matches = list(pattern.finditer(row.text)) if pattern else []
        if "g" not in flags:
            matches = matches[:1]
        if len(row.text) + len(matches) * len(self.parts["new"]) > LONGEST_RESULT:
            raise Unsure
        parts = []
        done = 0
        for match in matches:
            parts += [row.part(done, match.start()), *self.replacement(row, match)]
            done = match.end()
        return joined([*parts, row.part(done)]), bool(matches) and "p" in flags

    def replacement(self, row: Row, match: re.Match[str]) -> list[Row]:
        parts = []
        for piece in re.findall(r"(?s)\\.|&|[^\\&]+", self.parts["new"]):
            if piece == "&":
                parts.append(row.part(*match.span()))
            elif not piece.startswith("\\"):
                parts.append(Row(piece))
            elif piece[1].isdecimal() and int(piece[1]) <= len(match.groups()):
                parts.append(row.part(*match.span(int(piece[1]))))
            elif piece[1].isalnum() and piece != "\\t":
                raise Unsure
            else:
                parts.append(Row(piece[1].replace("t", "\t")))
        return parts
