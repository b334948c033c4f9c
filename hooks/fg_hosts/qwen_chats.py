"""Qwen Code's chats: projects/PROJECT/chats/*.jsonl, and those of subagents in a folder beside."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cursor_guardrail import as_dict, text_field
from fg_hosts.chats import (
    CONTEXT,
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
from fg_hosts.gemini_chats import attachments, output_of
from fg_hosts.qwen import Qwen


class QwenChat(Chat):
    name = "qwen"
    FOLDERS = ("projects",)
    FILES = r"[^/]+/(chats|subagents)/.*\.jsonl"

    @classmethod
    def home(cls) -> str:
        return os.path.expanduser(os.environ.get("QWEN_RUNTIME_DIR") or super().home())

    def events(self, record: Json) -> Iterator[Event]:
        self.move_to(text_field(record, "cwd"))
        kind = text_field(record, "type")
        parts = blocks_of(as_dict(record.get("message")).get("parts"))
        if kind == "user":
            yield from self.sent(record, [text_field(part, "text") for part in parts])
        elif kind == "assistant":
            yield from self.written(record, parts)
        elif kind == "tool_result":
            yield from self.outputs(parts)
        elif kind != "system":
            raise unknown()

    def sent(self, record: Json, texts: list[str]) -> Iterator[Event]:
        yield from attachments(texts, Qwen.FILE_START)
        if record.get("isSidechain") or record.get("provenance", "real_user") != "real_user":
            yield Seen(CONTEXT, "".join(texts))
        else:
            yield Prompt(text_field(record, "uuid"), "".join(texts))

    def written(self, record: Json, parts: list[Json]) -> Iterator[Event]:
        yield Seen(REPLY, text_of(parts))
        for call in filter(None, (as_dict(part.get("functionCall")) for part in parts)):
            host_id, tool = text_field(call, "id"), text_field(call, "name", required=True)
            args = call.get("args")
            if tool == "tool_call":  # It stands for a tool that is loaded on demand.
                tool, args = text_field(args, "name"), as_dict(args).get("arguments")
            yield self.called(host_id, Call(text_field(record, "uuid") + host_id, tool, args))

    def outputs(self, parts: list[Json]) -> Iterator[Event]:
        for response in filter(None, (as_dict(part.get("functionResponse")) for part in parts)):
            yield self.answered(text_field(response, "id"), output_of(response))


CHAT = QwenChat
