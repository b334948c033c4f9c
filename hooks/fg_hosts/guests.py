"""The hosts that run Claude Code's hooks beside their own.

A caller is known by its payload: variables are inherited, and most hosts set CLAUDE_PROJECT_DIR. It
is answered in its own form, unless its own fg entry will judge the same event. This is on the
hook's path, so it loads only the setups that it needs.
"""

from __future__ import annotations

import os
import re

from cursor_guardrail import (
    HERE,
    PROJECT_COPY,
    Action,
    Cursor,
    Fields,
    Settings,
    Verdict,
    inside,
    resolve,
)
from fg_hosts.tools import reading
from fg_workspace.roots import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Dialect, Json, Reply
    from fg_hosts.host import Handler, Host

CURSOR_EVENTS = {"UserPromptSubmit": "beforeSubmitPrompt"}
COPILOT_EVENTS = {"UserPromptSubmit": "userPromptSubmitted"}
# What Cursor raises too for its own hooks, by the general event and the tool.
CURSOR_SPECIAL_EVENTS = {
    ("preToolUse", "Shell"): "beforeShellExecution",
    ("preToolUse", "Read"): "beforeReadFile",
    ("postToolUse", "Shell"): "afterShellExecution",
}


class Guest(Fields):
    dialect: Dialect
    host: Host | None  # none, if fg cannot be installed for it
    events: list[str]  # those that it raises for its own hooks
    root: Any  # its project, as it names it
    silence: str = ""  # the reply that says nothing


class StandDown:
    def __init__(self, name: str, silence: str) -> None:
        self.name = name
        self.silence = silence

    def action(self, payload: Json, settings: Settings) -> None:
        return None

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        return self.silence, "", 0


def guest(payload: Json) -> Dialect | None:
    """The dialect for a payload that may not be Claude Code's, and None if it is after all."""
    caller = from_cursor(payload) or from_copilot(payload) or from_qwen(payload)
    caller = caller or from_devin(payload)
    if not caller:
        return None
    if guards_itself(caller, tool_name(payload)):
        return StandDown(caller.dialect.name, caller.silence)
    return caller.dialect


# ---- Who is calling


def tool_name(payload: Json) -> str:
    return str(payload.get("tool_name", ""))


def own_name(payload: Json, names: dict[str, str]) -> str:
    """An event's name in a host that starts its own with a small letter."""
    event = payload.get("hook_event_name")
    if not isinstance(event, str):
        return ""
    return names.get(event, event[:1].lower() + event[1:])


def cursor_event(payload: Json) -> str:
    event = own_name(payload, CURSOR_EVENTS)
    if not event and "tool_name" in payload:
        return "preToolUse"
    return event


def as_cursors(payload: Json) -> Json:
    return {**payload, "hook_event_name": cursor_event(payload) or None}


class GuestCursor:
    """Cursor raises only its general events for Claude Code's hooks, so those must do all."""

    name = Cursor.name

    def action(self, payload: Json, settings: Settings) -> Action | None:
        action = Cursor().action(as_cursors(payload), settings)
        if not (action and action.preview):
            return action
        effects = [reading(action, effect.path) for effect in action.effects]
        return action.but(effects=effects, preview=False, local_only=False)

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        return Cursor().reply(as_cursors(payload), verdict)


def from_cursor(payload: Json) -> Guest | None:
    if "cursor_version" not in payload:
        return None
    from fg_hosts.cursor_setup import HOST

    event = cursor_event(payload)
    events = [event]
    if special := CURSOR_SPECIAL_EVENTS.get((event, tool_name(payload))):
        events.append(special)
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots else ""
    return Guest(GuestCursor(), HOST, events, root, silence="{}")


def from_copilot(payload: Json) -> Guest | None:
    if "timestamp" not in payload or "permission_mode" in payload:
        return None
    from fg_hosts.copilot import Copilot
    from fg_hosts.copilot_setup import HOST

    dialect = Copilot().caller(payload)
    host = HOST if isinstance(dialect, Copilot) else None  # VS Code has no install of its own.
    return Guest(dialect, host, [own_name(payload, COPILOT_EVENTS)], payload.get("cwd"))


def from_qwen(payload: Json) -> Guest | None:
    """Qwen Code takes Claude Code's plugins as extensions. It sets its variable for each hook."""
    if "timestamp" not in payload or os.environ.get("QWEN_PROJECT_DIR", "") != payload.get("cwd"):
        return None
    from fg_hosts.qwen import Qwen
    from fg_hosts.qwen_setup import HOST

    dialect = Qwen()
    return Guest(dialect, HOST, [dialect.event(payload)], payload["cwd"], silence="{}")


def is_devins(payload: Json) -> bool:
    tool = tool_name(payload)
    if payload.keys() & {"transcript_path", "permission_mode"} or tool[:1].isupper():
        return False
    if tool and not tool.startswith("mcp__"):
        return True
    if "cwd" in payload:
        return False
    return "prompt_id" in payload or bool(os.environ.get("DEVIN_PROJECT_DIR"))


def from_devin(payload: Json) -> Guest | None:
    if not is_devins(payload):
        return None
    from fg_hosts.devin import Devin
    from fg_hosts.devin_setup import HOST

    dialect = Devin()
    return Guest(dialect, HOST, [dialect.event(payload)], os.environ.get(Devin.ROOT_VARIABLE))


# ---- Whether its own entry will run


def guards_itself(caller: Guest, tool: str) -> bool:
    """Is fg registered for one of its events in a file that it loads, with its script in place?"""
    if not (host := caller.host):
        return False
    os.environ.pop(host.vendor_variable, None)  # It moves an install, but the host does not follow.
    roots = {scope: "" for scope in host.scopes if scope != "project"}
    # A repository can hold any entry and any script, so only its own copy of the hook gives way.
    if project := own_project(caller.root):
        roots["project"] = project
    return any(will_judge(host, scope, root, caller.events, tool) for scope, root in roots.items())


def own_project(named_root: Any) -> str:
    """The caller's project, if this copy of the hook belongs to it."""
    if not isinstance(named_root, str) or not (root := resolve(named_root)):
        return ""
    project = project_root(root)
    if any(inside(resolve(HERE), f"{folder}/{PROJECT_COPY}") for folder in (root, project)):
        return project
    return ""


def will_judge(host: Host, scope: str, root: str, events: list[str], tool: str) -> bool:
    from fg_hosts.configs import is_live, load
    from fg_hosts.starts import code_folder

    # A lone copy of the hook has no checks, so it does not do all that this one would.
    code = code_folder(host.folder(scope, root))
    if not os.path.isfile(os.path.join(code, "fg_checks", "shell.py")):
        return False
    file = host.file(scope, root)
    if scope == "project" and os.path.realpath(file) != file:
        return False  # Cursor refuses a project's file behind a symlink.
    config = load(host, file)
    if config.get("disableAllHooks"):
        return False
    return any(
        handler.event in events and matches(handler, tool) and is_live(host, handler, scope, root)
        for handler in host.handlers(config)
    )


def matches(handler: Handler, tool: str) -> bool:
    """Does its entry's matcher surely let this call through?"""
    if not (matcher := handler.entry.get("matcher")):
        return True
    try:
        return "ToolUse" in handler.event and bool(re.search(matcher, tool))
    except (re.error, TypeError):
        return False
