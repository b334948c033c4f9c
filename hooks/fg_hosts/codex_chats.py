"""Codex's chats: sessions/YEAR/MONTH/DAY/rollout-*.jsonl, one for each chat and each subagent.

A response_item is what the model got or wrote. An event_msg is for the screen, and has raw output.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import Any

from cursor_guardrail import as_dict, digest, resolve, text_field, texts_field, unpacked
from fg_hosts.chats import (
    CONTEXT,
    REPLY,
    Call,
    Chat,
    Event,
    Json,
    Prompt,
    Seen,
    text_of,
    unknown,
)

BOOKKEEPING = ("world_state", "token_usage_record")
OTHER_ITEMS = (
    *("compaction", "compaction_summary", "context_compaction", "ghost_snapshot"),
    *("tool_search_call", "tool_search_output", "web_search_call", "image_generation_call"),
)
SHELL_TOOLS = ("exec_command", "shell_command", "shell", "container.exec")
# Newer models call their tools from a script. Hooks see the inner calls, and not the script.
SCRIPT_TOOL, INNER_CALL = "exec", "exec-"
CLIENT_NOTES = (
    *("<environment_context>", "<user_instructions>", "# AGENTS.md instructions"),
    *("<turn_aborted>", "<subagent_notification>", "<user_shell_command>", "<skill>"),
)
PATCH_HEADINGS = {"add": "Add", "delete": "Delete", "update": "Update"}


def shell_call(call_id: str, args: Any) -> Call:
    """Hooks get each as Bash. Its command is a line, or words that mostly start a shell on one."""
    words = texts_field(args, "cmd", "command")
    if len(words) == 1 or (len(words) == 3 and words[1] in ("-c", "-lc", "-Command")):
        line = words[-1]
    else:
        line = shlex.join(words)
    folder = text_field(args, "workdir", "working_directory", "cwd")
    return Call(call_id, "Bash", {"command": line}, folder and resolve(folder))


def as_patch(changes: Json) -> str:
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        kind = text_field(change, "type")
        if kind not in PATCH_HEADINGS:
            raise unknown()
        lines.append(f"*** {PATCH_HEADINGS[kind]} File: {path}")
        if kind == "add":
            lines += ["+" + line for line in text_field(change, "content").splitlines()]
        elif kind == "update":
            lines += text_field(change, "unified_diff").splitlines()
    return "\n".join([*lines, "*** End Patch"])


def inner_calls(item: Json) -> Iterator[Call]:
    call_id, kind = text_field(item, "id"), item.get("type")
    if not call_id.startswith(INNER_CALL):
        return
    if kind == "CommandExecution":
        yield shell_call(call_id, item)
    elif kind == "FileChange":
        yield Call(call_id, "apply_patch", {"command": as_patch(as_dict(item.get("changes")))})
    elif kind == "McpToolCall":
        tool = f"mcp__{text_field(item, 'server')}__{text_field(item, 'tool')}"
        yield Call(call_id, tool, item.get("arguments"))


def id_of(item: Json) -> str:
    """Older versions give a call no id of its own, and copy it into a fork under a new time."""
    return text_field(item, "id") or digest(repr(item))


class CodexChat(Chat):
    name = "codex"
    FOLDERS = ("sessions", "archived_sessions")
    FILES = r".*\.jsonl(\.zst)?"

    def events(self, record: Json) -> Iterator[Event]:
        kind, payload = text_field(record, "type"), as_dict(record.get("payload"))
        if kind == "response_item":
            yield from self.item(payload)
        elif kind == "event_msg":
            if payload.get("type") == "item_completed":
                yield from inner_calls(as_dict(payload.get("item")))
        elif kind in ("session_meta", "turn_context"):
            self.move_to(text_field(payload, "cwd"))
        elif kind == "compacted":
            yield Seen(CONTEXT, text_field(payload, "message"))
        elif kind not in BOOKKEEPING:
            raise unknown()

    def item(self, item: Json) -> Iterator[Event]:
        kind = text_field(item, "type")
        if kind == "message":
            yield self.message(item)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            yield self.call(item)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            output = item.get("output")
            text = text_of(as_dict(output).get("content", output))
            yield self.answered(text_field(item, "call_id"), text)
        elif kind == "reasoning":
            yield Seen(REPLY, text_of(item.get("summary")))
        elif kind == "agent_message":
            yield Seen(CONTEXT, text_of(item.get("content")))
        elif kind not in OTHER_ITEMS:
            raise unknown()

    def message(self, item: Json) -> Event:
        role, text = item.get("role"), text_of(item.get("content"))
        if role == "assistant":
            return Seen(REPLY, text)
        if role == "user" and not text.startswith(CLIENT_NOTES):
            return Prompt(text_field(item, "id"), text)
        return Seen(CONTEXT, text)

    def call(self, item: Json) -> Event:
        tool, space = text_field(item, "name"), text_field(item, "namespace")
        args = unpacked(item.get("arguments", item.get("input")))
        if "action" in item:
            call = shell_call(id_of(item), item["action"])
        elif space.startswith("mcp__"):
            call = Call(id_of(item), f"{space.removesuffix('__')}__{tool}", args)
        elif tool in SHELL_TOOLS:
            call = shell_call(id_of(item), args)
        elif tool == SCRIPT_TOOL:
            self.called(text_field(item, "call_id"), Call("", tool, None))
            return Seen(REPLY, text_field(item, "input"))
        else:
            call = Call(id_of(item), tool, {"command": args} if isinstance(args, str) else args)
        return self.called(text_field(item, "call_id"), call)


CHAT = CodexChat
