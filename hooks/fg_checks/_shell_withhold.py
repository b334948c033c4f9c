"""Mark the text that a line writes into a credential file, so that only the file's path is sent to FireGuard."""

from __future__ import annotations

from cursor_guardrail import EDIT, Action, Effect
from fg_checks._shell_command import Command


def withhold(action: Action, writers: list[tuple[Command, str]]) -> None:
    if action.kind == "mcp":
        # The hook sends none of the arguments of a call that changes a credential file.
        action.effects += [Effect(EDIT, command.path(path)) for command, path in writers]
        return
    paths = {path for _, path in writers}
    waiting, seen, spans = [command for command, _ in writers], set(), list(action.withheld)
    while waiting:
        command = waiting.pop()
        if command in seen:
            continue
        seen.add(command)
        waiting += command.stdin
        for word in (*command.words[1:], *command.env.values()):
            if word not in paths:
                spans += getattr(word, "spans", ())
    merged: list[tuple[int, int]] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if merged and start <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    action.withheld[:] = merged
