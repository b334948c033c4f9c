"""The hosts that run Claude Code's hooks beside their own.

A caller is known by its payload: variables are inherited, and most hosts set CLAUDE_PROJECT_DIR. It is answered in its
own form, unless its own fg entry will judge the same event.
"""

from __future__ import annotations

import os
import re

from cursor_guardrail import HERE, Action, Cursor, Settings, Verdict, inside, resolve
from fg_hosts.stages import Staged
from fg_hosts.tools import reading
from fg_workspace.roots import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cursor_guardrail import Dialect, Json, Reply

CURSOR_EVENTS = {"UserPromptSubmit": "beforeSubmitPrompt"}
COPILOT_EVENTS = {"UserPromptSubmit": "userPromptSubmitted"}
CURSOR_GATES = {"Shell": "beforeShellExecution", "Read": "beforeReadFile"}


class StandDown:
    def __init__(self, name: str) -> None:
        self.name = name

    def action(self, payload: Json, settings: Settings) -> None:
        return None

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        return "{}" if self.name == "cursor" else "", "", 0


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


def as_cursors(payload: Json) -> Json:
    return {**payload, "hook_event_name": cursor_event(payload) or None}


def own_name(payload: Json, names: dict[str, str]) -> str:
    """An event's name in a host that starts its own with a small letter."""
    event = payload.get("hook_event_name")
    return names.get(event, event[:1].lower() + event[1:]) if isinstance(event, str) else ""


def cursor_event(payload: Json) -> str:
    return own_name(payload, CURSOR_EVENTS) or ("preToolUse" if "tool_name" in payload else "")


def guest(payload: Json) -> Dialect | None:
    """The dialect for a payload that may not be Claude Code's, and None if it is after all."""
    tool = str(payload.get("tool_name", ""))
    dialect: Dialect
    if "cursor_version" in payload:
        roots = payload.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots else ""
        dialect, events = GuestCursor(), [cursor_event(payload)]
        events += [CURSOR_GATES.get(tool, "")] if events == ["preToolUse"] else []
        events += ["afterShellExecution"] if (events, tool) == (["postToolUse"], "Shell") else []
    elif "timestamp" in payload and "permission_mode" not in payload:
        from fg_hosts.copilot import Copilot

        dialect, events, root = (
            Copilot().caller(payload),
            [own_name(payload, COPILOT_EVENTS)],
            payload.get("cwd"),
        )
    elif from_devin(payload, tool):
        from fg_hosts.devin import Devin

        dialect, events, root = (
            Devin(),
            [Staged().event(payload)],
            os.environ.get("DEVIN_PROJECT_DIR"),
        )
    else:
        return None
    root = resolve(root) if isinstance(root, str) else ""
    return StandDown(dialect.name) if guards_itself(dialect.name, events, tool, root) else dialect


def from_devin(payload: Json, tool: str) -> bool:
    if payload.keys() & {"transcript_path", "permission_mode"} or tool[:1].isupper():
        return False
    own_tool = tool and not tool.startswith("mcp__")
    return bool(
        own_tool
        or "cwd" not in payload
        and ("prompt_id" in payload or os.environ.get("DEVIN_PROJECT_DIR"))
    )


def guards_itself(name: str, events: list[str], tool: str, root: str) -> bool:
    """Is fg registered for one of these events in a file that this host loads, with its script in place?"""
    from fg_hosts.catalogue import HOSTS
    from fg_hosts.configs import live_handlers, load

    if not (host := HOSTS.get(name)):
        return False
    os.environ.pop(
        host.vendor_variable, None
    )  # It moves an install, but the host does not follow it.
    places = [(scope, "") for scope in host.scopes if scope != "project"]
    # A repository can hold any entry and any script, so only its own copy of the hook gives way to them.
    if root and any(
        inside(resolve(HERE), f"{folder}/.claude") for folder in (root, project_root(root))
    ):
        places += (
            []
            if os.path.dirname(HERE) == HOSTS["claude"].home()
            else [("project", project_root(root))]
        )
    for scope, place in places:
        file, folder = host.file(scope, place), host.folder(scope, place)
        # A lone copy of the hook has no checks, so it does not do all that this one would.
        config = (
            load(host, file)
            if os.path.isfile(os.path.join(folder, "fg_checks", "shell.py"))
            else {}
        )
        if config.get("disableAllHooks") or (scope == "project" and os.path.realpath(file) != file):
            continue  # Cursor refuses a project's file behind a symlink.
        for keys, _ in live_handlers(host, config, scope, place):
            entry = config["hooks"][keys[1]][keys[2]]
            if keys[1] in events and matches(entry, keys[1], tool):
                return True
    return False


def matches(entry: Json, event: str, tool: str) -> bool:
    """Does an entry's matcher surely let this call through?"""
    matcher = entry.get("matcher") or ""
    try:
        return not matcher or ("ToolUse" in event and bool(re.search(matcher, tool)))
    except (re.error, TypeError):
        return False
