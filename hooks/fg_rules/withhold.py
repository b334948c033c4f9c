"""Mark the text that a line writes into a credential file, so that FireGuard gets only the path."""

from __future__ import annotations

from cursor_guardrail import EDIT, Action, Effect
from fg_rules.flow import ECHOES
from fg_shell.command import UNKNOWN, Command
from fg_shell.effects import SCRIPTED
from fg_shell.reading import Line
from fg_shell.wrappers import INTERPRETERS

Span = tuple[int, int]

# The programs whose arguments are, or become, the text that they write
WRITE_THEIR_WORDS = (*ECHOES, *SCRIPTED, *INTERPRETERS, "sd", "envsubst", "ex", "ed", "apply_patch")
CARRY_FILES = ("cat", "<", "cp", "mv")


def withhold(action: Action) -> Action:
    """The action with all that its lines write into credential files marked."""
    lines = [line for line in action.lines if line.writes_credentials]
    if action.kind == "mcp":
        # The hook sends none of the arguments of a tool that itself changes a credential file.
        changes = [Effect(EDIT, path) for line in lines for path in credential_paths(line)]
        return action.but(effects=[*action.effects, *changes])
    if action.kind != "shell":
        return action
    spans = [span for line in lines for span in written_spans(line, len(action.text))]
    return action.but(withheld=merged([*action.withheld, *spans]))


def credential_paths(line: Line) -> list[str]:
    paths = []
    for step in line.steps:
        for effect in step.effects:
            if not effect.into_credentials:
                continue
            if effect.is_remote and not effect.path.startswith(UNKNOWN):
                paths.append(UNKNOWN + effect.path)  # It must not pose as a local path.
            else:
                paths.append(effect.path)
        if step.stores_secret:
            paths.append(step.command.path(".env"))
    return paths


def written_spans(line: Line, length: int) -> list[Span]:
    """The stretches of a line that spell what it writes into credential files."""
    writes = [effect for step in line.steps for effect in step.effects if effect.into_credentials]
    storing = {step.command for step in line.steps if step.stores_secret}
    paths = {effect.word for effect in writes}
    spans: list[Span] = []
    for command in with_feeders(line, [*storing, *(effect.command for effect in writes)]):
        for word in written_words(command, command in storing):
            if word not in paths and not is_short_option(word):
                spans += getattr(word, "spans", ())
    if line.loose:
        # In text that does not parse, nobody can tell where a heredoc ends.
        ends = [end for path in paths for _, end in getattr(path, "spans", ())]
        spans.append((min(ends, default=0), length))
    return spans


def is_short_option(word: str) -> bool:
    return word.startswith("-") and len(word) < 4


def with_feeders(line: Line, writers: list[Command]) -> set[Command]:
    """These commands, and all whose output reaches one of them."""
    found: set[Command] = set()
    waiting = list(writers)
    while waiting:
        command = waiting.pop()
        if command in found:
            continue
        found.add(command)
        waiting += command.stdin
        waiting += [source for word in command.words for source in getattr(word, "sources", ())]
        if command.name in CARRY_FILES:  # The text may come by way of a scratch file.
            waiting += filter(None, [line.writer_of(command, word) for word in command.words[1:]])
    return found


def written_words(command: Command, stores_secret: bool) -> list[str]:
    if command.name in WRITE_THEIR_WORDS:
        return list(command.words[1:])
    if stores_secret:
        return list(command.words[2:])
    return []


def merged(spans: list[Span]) -> list[Span]:
    """Spans that overlap, or that only a space parts, become one."""
    whole: list[Span] = []
    for start, end in sorted(spans):
        if start >= end:
            continue
        if whole:
            last_start, last_end = whole[-1]
            if start <= last_end + 1:
                whole[-1] = last_start, max(end, last_end)
                continue
        whole.append((start, end))
    return whole
