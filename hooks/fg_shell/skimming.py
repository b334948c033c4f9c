"""Read a script whose control flow cannot be followed: each line alone, as one that may run."""

from __future__ import annotations

import re

from cursor_guardrail import unique
from fg_shell.command import UNKNOWN
from fg_shell.parse import parse
from fg_shell.scope import Scope
from fg_shell.wrappers import NOTABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from fg_shell.walking import Flow, Walking

HEREDOC = r"""(?<!<)<<-? ?["'\\]?([A-Za-z_]\w*)"""
# What opens a block or ends a branch, and would keep its line from parsing alone
BLOCK_MARKS = r"^\s*(?:(?:el)?if|while|until|then|else|do|[\w*|.-]+\))\s|(?:;\s*(?:then|do)|;;)\s*$"
FUNCTION = r"(?:function\s+([\w:.-]+)(?:\s*\(\))?|([\w:.-]+)\s*\(\))\s*(?:\{.*)?"
WORD = r"[\w:.-]+"
MOVES = ("cd", "pushd", "popd")
WRITES_A_NAMED_FILE = r"(?<![-=])>\s{0,9}(?!/dev/)[\"']?(?:[\w.~/]|\$\{?HOME)"
STARTS_A_FILE = r"\.sh\b|(?<!\S)\./"


def skim(walker: Walking, text: str, scope: Scope) -> Flow:
    """No variable that the script sets is known, nor its folder after a `cd` within a block."""
    flows = []
    for line in unique(filter(may_matter, reached(code_lines(text), scope.arguments))):
        scope.budget.spend(8 * len(line))
        alone = scope.fork()
        alone.conditional = True
        code = re.sub(BLOCK_MARKS, " ", line)
        parsed = parse(code, walker.depth, windows=False, budget=scope.budget)
        flows.append(walker.script(parsed.script, alone, None))
        if alone.cwd != scope.cwd:
            scope.cwd = alone.cwd if line.startswith(MOVES) else UNKNOWN
    return walker.join(flows, scope)


def code_lines(text: str) -> list[str]:
    """The lines that are neither comments nor in a heredoc that comes to an end."""
    lines = text.replace("\\\n", "").split("\n")
    last_places = {line.strip(): at for at, line in enumerate(lines)}
    code = []
    end = ""
    for at, line in enumerate(lines):
        if end:
            end = "" if line.strip() == end else end
        elif not line.lstrip().startswith("#"):
            code.append(line)
            heredoc = re.search(HEREDOC, line)
            if heredoc and last_places.get(heredoc[1], 0) > at:
                end = heredoc[1]
    return code


def reached(lines: list[str], arguments: Sequence[str]) -> list[str]:
    """The lines outside functions, and then those of each function that is named on the way."""
    outside: list[str] = []
    bodies: dict[str, list[str]] = {}
    current = outside
    for line in lines:
        if opening := re.fullmatch(FUNCTION, line):
            current = bodies.setdefault(opening[1] or opening[2], [])
        current.append(line)
        if line.startswith("}") or (opening and line.rstrip().endswith("}")):
            current = outside
    if current is not outside:  # Its end was not found.
        return lines
    outside += [line for word in arguments for line in bodies.pop(word, ())]
    for line in outside:
        outside += [inner for word in re.findall(WORD, line) for inner in bodies.pop(word, ())]
    return outside


def may_matter(line: str) -> bool:
    words = set(re.findall(WORD, line))
    if not (NOTABLE.isdisjoint(words) and words.isdisjoint(MOVES)):
        return True
    return bool(re.search(WRITES_A_NAMED_FILE, line) or re.search(STARTS_A_FILE, line))
