"""Try a filter on an excerpt of a file, to tell which of its characters would be printed.

Each function gives None for a call that it cannot follow.
"""

from __future__ import annotations

import re

from fg_shell.command import UNKNOWN, Command, Options
from fg_shell.effects import SCRIPTED
from fg_shell.search import Grep
from fg_shell.wrappers import SEARCHERS
from fg_workspace.excerpts import Excerpt, Row, joined, small_file
from fg_workspace.patterns import Pattern
from fg_workspace.searching import printed_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from fg_shell.reading import Step

RANGE = r"(\d{0,9})(-?)(\d{0,9})"
LONGEST_MATCHED = 2000  # characters of a line in which the longest match is looked for


def after_step(step: Step, excerpt: Excerpt) -> Excerpt | None:
    """What a step prints of an excerpt that is its input, or one of its files."""
    command = step.command
    files = [effect.path for effect in step.effects if effect.printed or effect.searched]
    if len(files) + len(command.stdin) <= 1:
        return filtered(command, excerpt)
    if command.name in ("head", "tail") or step.grep:  # They count in each file anew.
        result = filtered(command, excerpt)
        return result and result.but(numbered=False)
    if command.name == "cat" and not all(map(ends_its_line, files[:-1])):
        return None
    return filtered(command, excerpt.but(numbered=False))


def ends_its_line(path: str) -> bool:
    data = small_file(path)
    return data is None or data[-1:] in (b"", b"\n")


def is_unknown_file(word: str) -> bool:
    """What find or a listing names. A variable may hold further words, which may be options."""
    return (
        UNKNOWN in word
        and not word.startswith((UNKNOWN, "-"))
        and not getattr(word, "variables", ())
    )


def has_unknown_words(command: Command) -> bool:
    """A further file to search changes nothing."""
    unknown = [word for word in command.words if UNKNOWN in word]
    if unknown and command.name in SEARCHERS:
        files = [word for word in Grep(command).paths if is_unknown_file(word)]
        return len(files) < len(unknown)
    return bool(unknown)


def filtered(command: Command, excerpt: Excerpt) -> Excerpt | None:
    if not excerpt.exact or has_unknown_words(command):
        return None
    if command.name in SEARCHERS:
        return grep(command, excerpt)
    if command.name == "perl":
        from fg_shell.sed import edited_by_perl

        return edited_by_perl(command, excerpt)
    if command.name in SCRIPTED:
        return scripted(command, excerpt)
    if command.name in FILTERS:
        return FILTERS[command.name](command, excerpt)
    return None


def scripted(command: Command, excerpt: Excerpt) -> Excerpt | None:
    if command.name.endswith("sed"):
        from fg_shell.sed import edited

        return edited(command, excerpt)
    if command.name.endswith("awk"):
        from fg_shell.awk import printed

        return printed(command, excerpt)
    from fg_shell.queries import selected

    return selected(command, excerpt)


# ==== Whole lines =================================================================================


def unchanged(command: Command, excerpt: Excerpt) -> Excerpt | None:
    """Any option, such as cat's -n, may add to the lines."""
    if Options(command.words).given and command.name != "tee":
        return excerpt.but(exact=False)
    return excerpt


def reordered(command: Command, excerpt: Excerpt) -> Excerpt | None:
    only_reorders = Options(command.words).names <= {"-u", "-r", "-n", "-f", "-V"}
    return excerpt.but(numbered=False, exact=only_reorders)


def line_count(command: Command) -> str:
    """The count that head or tail is given, with any sign. Nothing if it counts bytes."""
    options = Options(command.words, "-n -c --lines --bytes")
    short = [word[1:] for word in command.words if re.fullmatch(r"-\d+", word)]
    count = options.value("-n --lines") or "".join(short[-1:]) or "10"
    if options.has("-c --bytes -z") or not re.fullmatch(r"[-+]?\d{1,9}", count):
        return ""
    return count


def byte_count(command: Command) -> int | None:
    count = Options(command.words, "-n -c --lines --bytes").value("-c --bytes")
    return int(count) if re.fullmatch(r"\d{1,9}", count) else None


def head(command: Command, excerpt: Excerpt) -> Excerpt | None:
    if not excerpt.numbered:
        return None
    if (size := byte_count(command)) is not None:
        return excerpt.but(rows=joined(excerpt.rows, "\n").part(0, size).split("\n"))
    count = line_count(command)
    return excerpt.but(rows=excerpt.rows[: int(count)]) if count else None


def tail(command: Command, excerpt: Excerpt) -> Excerpt | None:
    if not excerpt.numbered:
        return None
    if (size := byte_count(command)) is not None:
        whole = joined(excerpt.rows, "\n")
        last = whole.part(max(0, len(whole.text) - size))
        return excerpt.but(rows=last.split("\n"), exact=False)
    if not (count := line_count(command)):
        return None
    if count.startswith("+"):
        start = int(count) - 1
    else:
        start = len(excerpt.rows) - abs(int(count))
    return excerpt.but(rows=excerpt.rows[max(0, start) :])


# ==== Parts of lines ==============================================================================


def ranges(listed: str) -> list[slice] | None:
    """The places that a list such as 1,3- names."""
    found = []
    for text in listed.split(","):
        match = re.fullmatch(RANGE, text)
        if not match or not text.strip("-0"):
            return None
        first, dash, last = match.groups()
        end = last if dash else first
        found.append(slice(max(0, int(first or 1) - 1), int(end) if end else None))
    return found


def cut(command: Command, excerpt: Excerpt) -> Excerpt | None:
    valued = "-d -f -c -b --delimiter --fields --characters"
    options = Options(command.words, valued)
    wanted = ranges(options.value("-f -c -b --fields --characters"))
    if not wanted or not options.names <= {*valued.split(), "-s"}:
        return None
    delimiter = options.value("-d --delimiter") or "\t"
    rows = []
    for row in excerpt.rows:
        if not options.has("-f --fields"):
            rows.append(joined([row.part(place.start, place.stop) for place in wanted]))
        elif delimiter in row.text:
            fields = row.split(delimiter)
            rows.append(joined([field for place in wanted for field in fields[place]], delimiter))
        elif not options.has("-s"):
            rows.append(row)
    return excerpt.but(rows=rows, trimmed=True, exact=len(wanted) == 1)


def tr(command: Command, excerpt: Excerpt) -> Excerpt | None:
    """Only the deletion of quotes, blanks and carriage returns is followed."""
    if len(command.words) != 3 or command.words[1] != "-d":
        return None
    deleted = command.words[2].replace("\\r", "\r")
    if deleted.strip("\"' \r"):
        return None
    rows = excerpt.rows
    for letter in set(deleted):
        rows = [joined(row.split(letter)) for row in rows]
    return excerpt.but(rows=rows)


# ==== Searches ====================================================================================

# With these, what a search prints is told to the letter.
PLAIN_SEARCH = {
    *("-e", "-E", "-F", "-P", "-i", "-v", "-w", "-x", "-o", "-h", "-n", "-s", "-a", "-I", "-N"),
    *("--regexp", "--extended-regexp", "--fixed-strings", "--ignore-case", "--invert-match"),
    *("--only-matching", "--no-filename", "--line-number", "--no-line-number"),
}


def grep(command: Command, excerpt: Excerpt) -> Excerpt | None:
    call = Grep(command)
    search = call.search
    if search.context and not excerpt.numbered:
        return None
    # The pattern knows no \K, and without it prints more, never less.
    pattern = Pattern(search.pattern.replace("\\K", ""), search.ignore_case)
    texts = [row.text for row in excerpt.rows]
    numbers = printed_lines(texts, pattern, search.inverted, call.context_sides())
    is_sure = bool(search.pattern) and None not in map(pattern.test, texts)
    rows = []
    for number in numbers:
        row = excerpt.rows[number]
        parts = [row]
        if call.prints_matches_only and is_sure and pattern.compiled:
            parts = matches(row, pattern.compiled, longest=call.takes_longest_match)
        prefix = Row(f"{number + 1}:" if call.options.has("-n --line-number") else "")
        rows += [prefix + part for part in parts]
    return excerpt.but(
        rows=rows,
        numbered=excerpt.numbered and is_sure,
        exact=is_plain_search(call),
        trimmed=excerpt.trimmed or call.prints_matches_only,
    )


def is_plain_search(call: Grep) -> bool:
    names_files = len(call.paths) > 1 and not call.options.has("-h --no-filename")
    return call.options.names <= PLAIN_SEARCH and not (names_files or "\\K" in call.search.pattern)


def matches(row: Row, pattern: re.Pattern[str], longest: bool) -> list[Row]:
    if len(row.text) > LONGEST_MATCHED:
        return [row]
    spans = [match.span() for match in pattern.finditer(row.text)]
    if longest and re.search(r"\||[*+?}]\?", pattern.pattern):
        # Of all the ways to match at one place, POSIX takes the longest, and Python the first.
        return [row.part(start, longest_end(row.text, pattern, start, end)) for start, end in spans]
    return [row.part(start, end) for start, end in spans if start < end]


def longest_end(text: str, pattern: re.Pattern[str], start: int, end: int) -> int:
    ends = range(len(text), end, -1)
    return next((later for later in ends if pattern.fullmatch(text, start, later)), end)


FILTERS: dict[str, Callable[[Command, Excerpt], Excerpt | None]] = {
    **dict.fromkeys(("<", "cat", "tee"), unchanged),
    **dict.fromkeys(("sort", "uniq", "tac"), reordered),
    **dict.fromkeys(("head", "ghead"), head),
    **dict.fromkeys(("tail", "gtail"), tail),
    "cut": cut,
    "tr": tr,
}
