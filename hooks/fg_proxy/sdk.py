"""fg for an agent's own Python code: `mask` what goes to the model, and `check_tool_call` before a tool runs."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import dataclass
from typing import Any, TypeVar

from cursor_guardrail import Action, as_dict, resolve, unpacked
from fg_cli.errors import Problem
from fg_proxy.gate import Gate, judge, prune_in_background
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
    """True if the call may run. `message` is for the model: why it may not, or else a warning, if there is one."""

    allowed: bool
    message: str = ""
    rule: str = ""

    def __bool__(self) -> bool:
        return self.allowed


def mask(value: T, *, config: str | os.PathLike[str] | None = None) -> T:
    """A copy of a string, or of lists and dicts of strings, with secrets masked. It needs no install or network.

    Raises TypeError for a value that may hide text, such as bytes, and Problem if the settings are invalid.
    """
    masked: T = mask_value(Gate("sdk", config, local=True).action("output", "mask"), value, MEMORY)
    return masked


def check_tool_call(
    name: str,
    arguments: Any,
    *,
    cwd: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    local: bool = False,
) -> Decision:
    """Judge and log a call as the hook would. `arguments` is a dict or its JSON text. A failure is a refusal."""
    try:
        gate = Gate("sdk", config, local)
    except (Problem, OSError) as problem:
        return Decision(False, f"Blocked by fg (setup.settings): {problem}", "setup.settings")
    action = gate.action("mcp", "check_tool_call")
    verdict = judge(action, lambda: read_call(action, name, arguments, os.fspath(cwd or "")))
    prune_in_background()
    if verdict.decision == "deny":
        return Decision(False, verdict.message, verdict.findings[0].rule)
    return Decision(True, verdict.notice)


def read_call(action: Action, name: str, arguments: Any, cwd: str) -> None:
    """Fill an action from any tool's call. All but a shell's are judged as an MCP tool's are."""
    action.tool, action.args = name, unpacked(arguments)
    action.cwd = resolve(cwd, action.cwd) if cwd else action.cwd
    action.roots = [project_root(action.cwd)]
    given = as_dict(action.args)
    command = (
        action.args if isinstance(action.args, str) else given.get("command") or given.get("cmd")
    )
    command = (
        shlex.join(command)
        if isinstance(command, list)
        else command or "\n".join(given.get("commands", ()))
    )
    if command and SHELL_TOOLS & {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)}:
        action.kind, action.text = "shell", command
        action.cwd = resolve(
            given.get("cwd") or given.get("workdir") or ".", action.cwd
        ).removesuffix("/.")
    elif "path" in given and isinstance(command, str):
        action.tool = EDITOR_COMMANDS.get(command, name)
