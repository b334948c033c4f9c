"""Readers for the kinds of tool that Cursor lacks, or that other hosts show differently.

The rest are in the hook. Each takes an action that says where a call happens, and returns it with
what the call does.
"""

from __future__ import annotations

from cursor_guardrail import (
    FILE_KEYS,
    READ,
    Action,
    BadInput,
    Effect,
    TooLarge,
    is_credential,
    named_effects,
    peek,
    read_shell,
    resolve,
    text_field,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Reader = Callable[[Action, Any], Action]


def reading(call: Action, path: str) -> Effect:
    """These hosts ask before they open a file, so its text is fetched here. A binary has none."""
    if call.past:
        return Effect(READ, path, "")
    try:
        text = peek(resolve(path, call.cwd))
    except TooLarge:
        return Effect(READ, path)  # The rules say what follows from that.
    return Effect(READ, path, "" if "\0" in text else text)


def read_command(call: Action, args: Any) -> Action:
    """A shell command. Codex applies a patch that is typed as one, too."""
    call = read_shell(call, args)
    start = call.text.find("*** Begin Patch")
    if start < 0 or "apply" not in call.text[:start]:
        return call
    from fg_shell.patch import patch_effects

    effects = patch_effects(call.text[start:])
    if any(is_credential(resolve(effect.path, call.cwd)) for effect in effects):
        call = call.but(withheld=[(start, len(call.text))])
    return call.but(effects=effects)


def read_typed(call: Action, args: Any) -> Action:
    """Text for a running process, which may well be a shell."""
    if text := text_field(args, "command", "input", "chars", "text", "text_input"):
        return call.but(kind="shell", text=text)
    return read_other(call, args)


def read_file(call: Action, args: Any) -> Action:
    path = text_field(args, *FILE_KEYS, required=True)
    return call.but(kind="read", effects=[reading(call, path)])


def read_patch(call: Action, args: Any) -> Action:
    from fg_shell.patch import patch_effects

    text = args
    if not isinstance(args, str):
        text = text_field(args, "command", "input", "patch", required=True)
    effects = patch_effects(text)
    return call.but(kind="write" if effects else "tool", args=args, effects=effects)


def read_listing(call: Action, args: Any) -> Action:
    """A search that shows names only."""
    return call.but(kind="search", args=args)


def read_subagent(call: Action, args: Any) -> Action:
    task = text_field(args, "prompt", "task", "message", required=True)
    agent = text_field(args, "subagent_type", "agent_type", "agent_name")
    return call.but(kind="subagent", text=task, tool=agent or call.tool)


def read_other(call: Action, args: Any) -> Action:
    """A tool that no table knows is judged by its name and by the paths among its arguments."""
    call = call.but(kind="tool", args=args)
    return call.but(effects=named_effects(call))


def loosely(reader: Reader) -> Reader:
    """For a tool with undocumented or optional arguments: a wrong guess must not lock it out."""

    def attempt(call: Action, args: Any) -> Action:
        try:
            return reader(call, args)
        except BadInput:
            return read_other(call, args)

    return attempt
