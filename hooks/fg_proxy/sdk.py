"""fg for an agent's own Python code.

`mask` what goes to the model, and `check_tool_call` before a tool runs.
"""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import dataclass
from typing import Any, TypeVar

from cursor_guardrail import (
    SETUP_SETTINGS,
    Action,
    as_dict,
    failure,
    read_shell,
    resolve,
    unpacked,
)
from fg_hosts.installed import Problem, settings_in_use
from fg_proxy.gate import Gate, judge, prune_in_background, refuse
from fg_proxy.masking import mask_value
from fg_proxy.memory import Memory
from fg_workspace.roots import project_root

T = TypeVar("T")

SHELL_TOOLS = {"bash", "sh", "shell", "powershell", "terminal", "exec", "execute", "run", "command"}
# Anthropic's text editor is one tool, whose `command` says what it does to `path`.
EDITOR_COMMANDS = {
    "view": "read_file",
    "create": "write_file",
    "str_replace": "edit_file",
    "insert": "edit_file",
}
MEMORY = Memory()  # One model reads the results of many calls, so their masks must agree.


@dataclass(frozen=True)
class Decision:
    """True if the call may run. `message` is for the model: why it may not, or else any warning."""

    allowed: bool
    message: str = ""
    rule: str = ""

    def __bool__(self) -> bool:
        return self.allowed


def mask(value: T, *, config: str | os.PathLike[str] | None = None) -> T:
    """A copy of a string, or of lists and dicts of strings, with secrets masked.

    It needs no install or network. Raises TypeError for a value that may hide text, such as bytes,
    and Problem if the settings are invalid.
    """
    action = open_gate(config, local=True).action("output", "mask")
    masked: T = mask_value(action, value, MEMORY)
    return masked


def check_tool_call(
    name: str,
    arguments: Any,
    *,
    cwd: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    local: bool = False,
) -> Decision:
    """Judge and log a call as the hook would.

    `arguments` is a dict or its JSON text. A failure is a refusal.
    """
    try:
        gate = open_gate(config, local)
    except (Problem, OSError) as problem:
        rule = SETUP_SETTINGS.id
        return Decision(False, f"Blocked by fg ({rule}): {problem}", rule)
    call = gate.action("mcp", "check_tool_call", name)
    try:
        action = read_call(placed(call, cwd), unpacked(arguments))
    except Exception as error:
        verdict = refuse(call, failure(error))
    else:
        verdict = judge(action)
    prune_in_background()
    if verdict.decision == "deny":
        return Decision(False, verdict.message, verdict.findings[0].rule)
    return Decision(True, verdict.notice)


def open_gate(config: str | os.PathLike[str] | None, local: bool) -> Gate:
    return Gate("sdk", settings_in_use(config, local).path, local)


def placed(call: Action, cwd: str | os.PathLike[str] | None) -> Action:
    if not (folder := os.fspath(cwd or "")):
        return call
    folder = resolve(folder, call.cwd)
    return call.but(cwd=folder, roots=[project_root(folder)])


def read_call(call: Action, args: Any) -> Action:
    """Any tool's call. All but a shell's are judged as an MCP tool's are."""
    call = call.but(args=args)
    given = as_dict(args)
    command = command_of(args)
    if command and is_shell_tool(call.tool):
        folder = given.get("cwd") or given.get("workdir") or "."
        shell = read_shell(call, {"command": command, "cwd": folder})
        return shell.but(cwd=shell.cwd.removesuffix("/."))
    if "path" in given and isinstance(command, str):
        return call.but(tool=EDITOR_COMMANDS.get(command, call.tool))
    return call


def command_of(args: Any) -> Any:
    """Tools take a command as a line, as a list of its words, or as a list of lines."""
    if isinstance(args, str):
        return args
    given = as_dict(args)
    command = given.get("command") or given.get("cmd")
    if isinstance(command, list):
        return shlex.join(command)
    return command or "\n".join(given.get("commands", ()))


def is_shell_tool(name: str) -> bool:
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+", name)
    return any(word.lower() in SHELL_TOOLS for word in words)
