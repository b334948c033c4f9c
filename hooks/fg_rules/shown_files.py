"""The keys and known values in an ordinary file that a command prints, in whole or in part."""

from __future__ import annotations

import os

from cursor_guardrail import (
    MAX_PAYLOAD,
    SECRET_FILE,
    Action,
    Search,
    find_keys,
    open_regular,
    printable,
    secret_findings,
)
from fg_rules.flow import ECHOES, FILTERS, KEY, Cargo
from fg_shell.command import sources_of
from fg_shell.effects import PRINTERS, SCRIPTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.command import Command
    from fg_shell.reading import CommandEffect, Line, Step

SMALL_FILE = 1 << 20  # bytes
FIRST_PIECE = 1 << 16
# What these print of a file cannot be told from its text.
PRINT_LITTLE = {"cmp", "diff", "sdiff", "diff3", "colordiff", "delta", "difft", "comm", "sqlite3"}


class ShownFiles:
    """Looks only into those files of a line whose text may reach the agent."""

    def __init__(self, action: Action, line: Line) -> None:
        self.action = action
        self.line = line
        self.readers = first_readers(line)

    def keys(self, effect: CommandEffect) -> list[Cargo]:
        name = effect.command.name
        reader = self.readers.get(effect.command)
        prints_text = name in SCRIPTED or (name in PRINTERS and name not in PRINT_LITTLE)
        if not (reader and prints_text and os.path.isabs(effect.path)) or self.action.past:
            return []
        self.line.budget.deadline.check(effect.path)
        try:
            data = part_to_scan(effect.path, reader.command)
        except (OSError, ValueError):
            return []
        if data is None:
            return self.keys_of_large_file(effect.place, reader)
        text = data.decode("utf-8", "replace").removeprefix("\ufeff")
        if not (keys := find_keys(text, self.action.known)):
            return []
        from fg_workspace.excerpts import marked

        path = effect.place
        excerpt = marked(text, [(key.start, key.end) for key in keys])
        findings = secret_findings(SECRET_FILE, keys, printable(path, 200), path=path)
        return [Cargo(KEY, finding, excerpt=excerpt, maskable=True) for finding in findings]

    def keys_of_large_file(self, path: str, reader: Step) -> list[Cargo]:
        from fg_rules.searches import place_findings

        search = reader.grep.search if reader.grep else Search("", "")
        deadline = self.line.budget.deadline
        findings = place_findings(self.action, search, path, deadline, keys_matter=True)
        return [Cargo(KEY, finding, maskable=True) for finding in findings]


def first_readers(line: Line) -> dict[Command, Step]:
    """For each command whose output may reach the agent, the first step that picks from it.

    That is its own step, or the next one if it is a `cat` that only feeds that.
    """
    consumers: dict[Command, Step] = {}
    readers: dict[Command, Step] = {}
    for step in reversed(line.steps):
        command = step.command
        if not (command.shown or command in consumers):
            continue
        only_feeds = command.name in ("cat", "<") and len(command.words) == 2 and not command.shown
        readers[command] = consumers[command] if only_feeds else step
        if command.name in FILTERS or (step.grep and not step.grep.silent):
            consumers.update(dict.fromkeys(command.stdin, step))
        if command.name in ECHOES:
            consumers.update({one: step for word in command.words for one in sources_of(word)})
    return readers


def part_to_scan(path: str, reader: Command) -> bytes | None:
    """All of a small file, or the end of a large one that head or tail takes. Or else None."""
    with open(open_regular(path, os.O_RDONLY), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size <= SMALL_FILE:
            return file.read(SMALL_FILE)
        if reader.name not in ("head", "tail"):
            return None
        from fg_shell.filters import byte_count, line_count

        lines = line_count(reader)
        least = byte_count(reader)
        if least is None and not lines.isdecimal():
            return None
        length = FIRST_PIECE + (least or 0)
        while length <= MAX_PAYLOAD:
            file.seek(max(0, size - length) if reader.name == "tail" else 0)
            data = file.read(length)
            if least is not None or length >= size or data.count(b"\n") > int(lines):
                return data
            length *= 4
    return None
