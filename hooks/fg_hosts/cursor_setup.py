"""Cursor, for install, uninstall and doctor. Its events are read in the hook."""

from __future__ import annotations

import os
import re

from cursor_guardrail import BRIEFING, CURSOR_GATES, CURSOR_RULES, PROJECT_COPY
from fg_hosts.activity import Inactive
from fg_hosts.configs import (
    HANDLER_TYPES,
    MATCHER,
    TIMEOUT,
    WRONG_TYPE,
    Key,
    content_faults,
    key_faults,
)
from fg_hosts.host import HOOKS_NOT_AN_OBJECT, Host
from fg_hosts.probes import Event, Outcome, Output, Probe, json_outcome
from fg_hosts.starts import ISOLATED, POWERSHELL_STARTER, STARTER, Start, powershell_program
from fg_hosts.strict_json import NotJson, strict, without_comments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cursor_guardrail import Json

KNOWN_EVENTS = (
    *CURSOR_GATES,
    "sessionStart",
    "sessionEnd",
    "beforeSubmitPrompt",
    "postToolUse",
    "postToolUseFailure",
    "afterShellExecution",
    "afterMCPExecution",
    "afterFileEdit",
    "afterTabFileEdit",
    "subagentStop",
    "afterAgentResponse",
    "afterAgentThought",
    "stop",
    "preCompact",
    "workspaceOpen",
)
ENTRY_KEYS = (
    MATCHER,
    TIMEOUT,
    Key("failClosed", (bool,), "true or false"),
    Key("loop_limit", (int, type(None)), "a positive whole number or null"),
)
PROBE_GATES = {
    "prompt": "beforeSubmitPrompt",
    "read": "beforeReadFile",
    "shell": "beforeShellExecution",
    "write": "preToolUse",
    "mcp": "beforeMCPExecution",
}
POWERSHELL = "powershell -NoProfile -NonInteractive -ExecutionPolicy Bypass -File"
CUT_SHORT = (
    "Cursor takes // or /* for a comment even inside a string or a comment; write \\/\\/ instead"
)
RULE = """---
description: Written by fg-hooks install. How to work with the guard.
alwaysApply: true
---

{briefing}
The paths in these commands start at the project's root.
"""
ESCAPE_OR_CLASS = r"\\[\s\S]|\[(?:\\[\s\S]|[^\]\\])*\]"
ONLY_IN_PYTHON = r"\(\?(?![:=!]|<[=!]|<\w+>)|[*+?}]\+"  # inline flags, (?P<, possessive repeats
LOOK_BEHIND_OR_NAME = r"\(\?<(?:[=!]|\w+>)"


def as_cursor_strips(text: str) -> str:
    """Cursor cuts // to the end of the line and then /* */, inside strings too."""
    text = re.sub(r"//[^\r\n]*", "", text)
    return re.sub(r"/\*[\s\S]*?\*/", lambda comment: "\n" * comment[0].count("\n"), text)


def is_jsonc(text: str) -> bool:
    try:
        strict(without_comments(text))
    except NotJson:
        return False
    return True


def is_javascript_regex(pattern: str) -> bool:
    """Python's parser decides, once the spots where the two languages differ are taken out."""
    plain = re.sub(ESCAPE_OR_CLASS, "x", pattern)
    if re.search(ONLY_IN_PYTHON, plain):
        return False
    try:
        re.compile(re.sub(LOOK_BEHIND_OR_NAME, "(?:", plain))
    except (re.error, OverflowError, RecursionError):
        return False
    return True


class CursorHost(Host):
    name = "cursor"
    title = "Cursor"
    programs = ("cursor", "cursor-agent")

    user_folder = ".cursor"
    project_folder = ".cursor"
    system_folders = {
        "linux": "/etc/cursor",
        "darwin": "/Library/Application Support/Cursor",
        "win32": "C:/ProgramData/Cursor",
    }

    script = "cursor_guardrail.py"
    starter = STARTER
    login_shell = True

    gates = ("beforeSubmitPrompt", *CURSOR_GATES)
    others = (
        "afterFileEdit",
        "afterShellExecution",
        "postToolUse",
        "postToolUseFailure",
        "sessionStart",
    )
    nested = False
    matchers = {
        # Shell and Read have events of their own. MCP stays in, since Cloud Agents raise no other
        # event for it.
        "preToolUse": "^(?!(Shell|Read)$)",
        # Only these two can tell the model about a command, and the second follows one that fails.
        "postToolUse": "^(MCP:|Shell$)",
        "postToolUseFailure": "^Shell$",
    }
    fixed = {}
    fail_closed = {"failClosed": True}
    version = 1

    mcp_file = "mcp.json"
    project_mcp_files = (".cursor/mcp.json",)

    vendor_variable = "FIRERAVEN_CURSOR_INSTALL_DIR"
    vendor_names = ("cursor",)

    def companions(self, scope: str) -> dict[str, str]:
        """Cloud Agents raise no sessionStart, so a project's rule gives them the briefing."""
        if scope != "project":
            return {}
        briefing = BRIEFING.replace("`fg-hooks ", f"`python3 {PROJECT_COPY}/fg ")
        return {CURSOR_RULES.partition("/")[2]: RULE.format(briefing=briefing)}

    def working_folder(self, scope: str, root: str) -> str:
        if scope == "project":
            return root
        return self.home(scope, root)

    def arguments(self, event: str) -> list[str]:
        return []

    def fits(self, start: Start) -> bool:
        return start.name in (self.script, POWERSHELL_STARTER) and not start.arguments

    def windows_command(self, scope: str, python: str, script: str, has_py: bool) -> str:
        """Cursor runs a hook in the folder of its hooks.json."""
        if not has_py:
            return f"{POWERSHELL} hooks/{POWERSHELL_STARTER}"
        if scope == "system":
            return f"py -3 {ISOLATED} hooks/{self.script}"
        return f"py -3 hooks/{self.script}"

    def named_python_command(self, python: str, script: str) -> str:
        return f"{powershell_program(python)} {ISOLATED} hooks/{STARTER} hooks/{self.script}"

    def notice(self, event: str, text: str) -> Json | str:
        return {"permission": "allow", "user_message": text, "additional_context": text}

    def timeout(self, deadline: float) -> int:
        return int(deadline) + 5

    def read_json(self, text: str) -> Any:
        try:
            return strict(as_cursor_strips(text))
        except NotJson as error:
            if not is_jsonc(text):
                raise
            place = f"line {error.line}" if error.line else str(error)
            raise NotJson(f"{place}: {CUT_SHORT}", error.line) from None

    def top_level_faults(self, config: Json) -> Iterator[str]:
        yield from super().top_level_faults(config)
        if "hooks" not in config:
            yield HOOKS_NOT_AN_OBJECT

    def knows(self, event: str) -> bool:
        return event in KNOWN_EVENTS

    def event_faults(self, event: str, entries: Any) -> Iterator[str]:
        if self.knows(event):
            yield from super().event_faults(event, entries)
        else:
            yield f'Cursor knows no event "{event}"'

    def entry_faults(self, entry: Any, place: str) -> Iterator[str]:
        yield from key_faults(entry, place, ENTRY_KEYS)
        if not isinstance(entry, dict):
            return
        matcher = entry.get("matcher")
        if isinstance(matcher, str) and matcher != "*" and not is_javascript_regex(matcher):
            yield f"{place}.matcher is not a valid JavaScript regular expression"
        kind = entry.get("type", "command")
        if kind in HANDLER_TYPES:
            yield from content_faults(entry, place, kind)
        else:
            yield place + WRONG_TYPE

    def project_faults(self, root: str, has_python: bool) -> Iterator[Inactive]:
        if not has_python:
            yield Inactive(
                "`python3` is not a working Python 3.9 or newer, "
                "so the project's hook lets everything pass.",
                "Put one on PATH, or run `fg-hooks install` for this user.",
            )
        file = self.file("project", root)
        if os.path.islink(file) or os.path.islink(os.path.dirname(file)):
            reason = f"Cursor refuses a project's hooks behind a symlink: {file}."
            yield Inactive(reason, "Put the file itself there.")

    def probe(self, probe: Probe) -> Event:
        file = {"file_path": probe.path, "content": probe.text}
        fields: dict[str, Json] = {
            "prompt": {"prompt": probe.text},
            "read": file,
            "shell": {"command": probe.text},
            "write": {"tool_name": "Write", "tool_input": file},
            "mcp": {"tool_name": "probe", "tool_input": {"text": probe.text}},
        }
        event = PROBE_GATES[probe.kind]
        common = {
            "hook_event_name": event,
            "cursor_version": "probe",
            "conversation_id": probe.chat,
            "workspace_roots": [probe.cwd],
        }
        return Event(event, {**common, **fields[probe.kind]})

    def outcome(self, output: Output) -> Outcome:
        """Under failClosed, Cursor takes silence for a failure."""
        return json_outcome(output.stdout, output)


HOST = CursorHost()
