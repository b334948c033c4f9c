"""Mark the text that a line writes into a credential file, so that only the file's path is sent to FireGuard."""

from __future__ import annotations

from cursor_guardrail import EDIT, Action, Effect
from fg_rules.flow import ECHOES
from fg_shell.command import Command
from fg_shell.effects import SCRIPTED
from fg_shell.walk import Walker
from fg_shell.wrappers import INTERPRETERS

# The programs whose arguments are, or become, the text that they write.
WRITE_THEIR_WORDS = (*ECHOES, *SCRIPTED, *INTERPRETERS, "sd", "envsubst", "ex", "ed", "apply_patch")


def withhold(action: Action, writers: list[tuple[Command, str]], walker: Walker) -> None:
    """`writers` are commands, each with the credential file that it names, or "" if it knows that file by itself."""
    if action.kind == "mcp":
        # The hook sends none of the arguments of a call that changes a credential file.
        action.effects = [
            *action.effects,
            *(Effect(EDIT, command.path(path or ".env")) for command, path in writers),
        ]
        return
    paths, storing = (
        {path for _, path in writers},
        {command for command, path in writers if not path},
    )
    waiting, seen, spans = [command for command, _ in writers], set(), list(action.withheld)
    while waiting:
        command = waiting.pop()
        if command not in seen:
            seen.add(command)
            waiting += command.stdin
            waiting += [source for word in command.words for source in getattr(word, "sources", ())]
            if command.name in (
                "cat",
                "<",
                "cp",
                "mv",
            ):  # The text may come by way of a scratch file.
                waiting += filter(
                    None, (walker.written.get(command.place(word)) for word in command.words[1:])
                )
            words = (
                command.words[1:]
                if command.name in WRITE_THEIR_WORDS
                else list(command.words[2:]) * (command in storing)
            )
            texts = [
                word
                for word in words
                if word not in paths and not (word[:1] == "-" and len(word) < 4)
            ]
            spans += [span for word in texts for span in getattr(word, "spans", ())]
    if walker.loose:
        # In text that does not parse, nobody can tell where a heredoc ends.
        ends = [end for path in paths for _, end in getattr(path, "spans", ())]
        spans.append((min(ends, default=0), len(action.text)))
    merged: list[tuple[int, int]] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if merged and start <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    action.withheld = merged
