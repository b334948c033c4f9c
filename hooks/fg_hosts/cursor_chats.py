"""Cursor's transcripts: projects/FOLDER/agent-transcripts/, as public descriptions give them.

They hold no times, no ids, and mostly no tool output. The whole chats are in closed databases.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from cursor_guardrail import HOME, Action, as_dict, cursor_tool, text_field
from fg_hosts.chats import (
    REPLY,
    Call,
    Chat,
    Event,
    Json,
    Prompt,
    Seen,
    blocks_of,
    text_of,
    unknown,
)

EDITOR_STORE = "Cursor/User/globalStorage/state.vscdb"
SETTINGS_FOLDERS = (".config", "Library/Application Support", "AppData/Roaming")


def slug_of(name: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", name).strip("-")


@lru_cache(maxsize=256)
def folder_named(slug: str, above: str = "/") -> str:
    """A project's path is stored with - for every sign, so only the disk can spell it again."""
    try:
        names = sorted(os.listdir(above))
    except OSError:
        return ""
    for name in names:
        folder, start = os.path.join(above, name), slug_of(name)
        if start == slug:
            return folder
        is_on_the_way = start and slug.startswith(start + "-")
        if is_on_the_way and (found := folder_named(slug[len(start) + 1 :], folder)):
            return found
    return ""


class CursorChat(Chat):
    name = "cursor"
    FOLDERS = ("projects",)
    FILES = r"[^/]+/agent-transcripts/.*\.(jsonl|txt)"

    def __init__(self, path: str) -> None:
        super().__init__(path)
        store = next(folder for folder in Path(path).parents if folder.name == "agent-transcripts")
        self.move_to(folder_named(slug_of(store.parent.name)))

    @classmethod
    def closed_stores(cls) -> list[str]:
        editor = [f"{HOME}/{folder}/{EDITOR_STORE}" for folder in SETTINGS_FOLDERS]
        return [os.path.join(cls.home(), "chats"), f"{HOME}/.config/cursor/chats", *editor]

    def events(self, record: Json) -> Iterator[Event]:
        role = record.get("role")
        if role not in ("user", "assistant"):
            if record.get("type") == "turn_ended":
                return
            raise unknown()
        blocks = blocks_of(as_dict(record.get("message")).get("content"))
        if text := text_of(blocks):
            yield Prompt("", text) if role == "user" else Seen(REPLY, text)
        for block in blocks:
            if block.get("type") == "tool_use":
                yield Call("", text_field(block, "name", required=True), block.get("input"))
            elif block.get("type") == "tool_result":
                yield self.answered("", text_of(block.get("content")))

    def action(self, place: Action, event: Call | Prompt) -> Action:
        if isinstance(event, Prompt):
            return place.but(kind="prompt", text=event.text)
        return cursor_tool(place, {"tool_name": event.tool, "tool_input": event.args})


CHAT = CursorChat
