"""OpenCode's chats: opencode.db, where a session has messages, and a message has parts."""

from __future__ import annotations

import glob
import json
import os
import time
from collections.abc import Iterator

from cursor_guardrail import as_dict, text_field
from fg_hosts.chat_databases import DatabaseChat, Listed, rows
from fg_hosts.chats import (
    ATTACHMENT,
    CONTEXT,
    OUTPUT,
    REPLY,
    Call,
    Event,
    Json,
    Prompt,
    Seen,
    unknown,
)
from fg_hosts.opencode import attached_file

SESSIONS = """
    SELECT CAST(session_id AS TEXT), sum(length(data)), max(time_updated + 0)
    FROM part WHERE session_id NOT NULL GROUP BY session_id
"""
PARTS = """
    SELECT CAST(directory AS TEXT), parent_id NOT NULL, part.time_created + 0,
        CAST(message.data AS TEXT), CAST(part.data AS TEXT)
    FROM part
    LEFT JOIN message ON message.id = message_id
    LEFT JOIN session ON session.id = part.session_id
    WHERE part.session_id = ? ORDER BY message_id, part.id
"""
# An attached file's text is in a text part of its own.
WITHOUT_TEXT = (
    "step-start",
    "step-finish",
    "snapshot",
    "patch",
    "file",
    "agent",
    "retry",
    "compaction",
)
LATEST_SECOND = 1 << 33


def seconds_of(milliseconds: float | None) -> float:
    return min(max((milliseconds or 0) / 1000, 0), LATEST_SECOND)


class OpenCodeChat(DatabaseChat):
    name = "opencode"

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.attached = ""

    @classmethod
    def home(cls) -> str:
        data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
        return os.path.abspath(os.path.expanduser(data + "/opencode"))

    @classmethod
    def databases(cls) -> list[str]:
        """Each release channel but the usual one has a file of its own."""
        paths = set(glob.glob(os.path.join(glob.escape(cls.home()), "opencode*.db")))
        named = os.path.join(cls.home(), os.environ.get("OPENCODE_DB", ""))
        if os.path.isfile(named):
            paths.add(named)
        return sorted(paths)

    @classmethod
    def closed_stores(cls) -> list[str]:
        """Releases from before the database kept a file for each message."""
        return [] if cls.databases() else [os.path.join(cls.home(), "storage", "message")]

    @classmethod
    def chats_in(cls, path: str) -> list[Listed]:
        return [
            Listed(key.decode("utf-8", "replace"), size or 0, seconds_of(changed))
            for key, size, changed in rows(path, SESSIONS)
        ]

    @classmethod
    def lines_in(cls, path: str, key: str) -> Iterator[bytes]:
        for folder, is_subagent, made, message, part in rows(path, PARTS, key):
            place = {
                "cwd": (folder or b"").decode("utf-8", "replace"),
                "is_subagent": is_subagent,
                "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds_of(made))),
            }
            fields = json.dumps(place)[1:-1].encode()
            yield b'{%s, "message": %s, "part": %s}' % (fields, message or b"{}", part or b"{}")

    def events(self, record: Json) -> Iterator[Event]:
        self.move_to(text_field(record, "cwd"))
        message, part = as_dict(record.get("message")), as_dict(record.get("part"))
        kind = text_field(part, "type")
        if kind == "tool":
            yield from self.used(part)
        elif kind == "subtask":
            yield Seen(CONTEXT, text_field(part, "prompt"))
        elif kind not in ("text", "reasoning", *WITHOUT_TEXT):
            raise unknown()
        elif kind in WITHOUT_TEXT or part.get("ignored"):
            return
        elif message.get("role") != "user":
            yield Seen(REPLY, text_field(part, "text"))
        elif record.get("is_subagent"):
            yield Seen(CONTEXT, text_field(part, "text"))
        else:
            yield self.sent(message, part)

    def sent(self, message: Json, part: Json) -> Event:
        """A forked session gives its copies new ids, so an action is known by its time."""
        text = text_field(part, "text")
        attached, self.attached = self.attached, attached_file(text)
        if not part.get("synthetic"):
            return Prompt(f"{message.get('time')} {text}", text)
        return Seen(ATTACHMENT, text, attached) if attached else Seen(CONTEXT, text)

    def used(self, part: Json) -> Iterator[Event]:
        state = as_dict(part.get("state"))
        started = as_dict(state.get("time")).get("start")
        tool = text_field(part, "tool", required=True)
        call = Call(f"{text_field(part, 'callID')} {started}", tool, state.get("input"))
        if state.get("status") != "pending":  # The model had not finished writing it.
            yield call
            yield Seen(OUTPUT, text_field(state, "output") or text_field(state, "error"), call)


CHAT = OpenCodeChat
