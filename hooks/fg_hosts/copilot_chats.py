"""Copilot CLI's chats: session-state/CHAT/events.jsonl, with those of its subagents in between."""

from __future__ import annotations

import re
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
    unknown,
)

# The other records of these families are copies and notes. Those of a hook hold the raw texts.
FAMILIES = (
    *("session", "assistant", "tool", "hook", "model", "subagent", "permission", "abort"),
    *("system", "skill"),
)
CONTEXTS = ("system.message", "system.notification", "skill.invoked")
DATE_LINE = r"\A<current_datetime>[^<]*</current_datetime>\s*"


class CopilotChat(Chat):
    name = "copilot"
    FOLDERS = ("session-state",)
    FILES = r"([^/]+/events|[^/]+)\.jsonl"

    def events(self, record: Json) -> Iterator[Event]:
        kind, data = text_field(record, "type"), as_dict(record.get("data"))
        if kind == "user.message":
            # `content` is what was typed, even where a hook has rewritten it.
            text = re.sub(DATE_LINE, "", text_field(data, "transformedContent", "content"))
            if "agentId" in record:
                yield Seen(CONTEXT, text)
            else:
                yield Prompt(text_field(record, "id"), text)
        elif kind == "assistant.message":
            yield from self.written(text_field(record, "id"), data)
        elif kind == "tool.execution_complete":
            # detailedContent is for the screen, and is not masked.
            text = text_field(as_dict(data.get("result")), "content")
            error = text_field(as_dict(data.get("error")), "message")
            yield self.answered(text_field(data, "toolCallId"), f"{text}\n{error}")
        elif kind in CONTEXTS:
            yield Seen(CONTEXT, text_field(data, "content"))
        elif kind == "session.compaction_complete":
            yield Seen(CONTEXT, text_field(data, "summaryContent"))
        elif kind in ("session.start", "session.resume", "session.context_changed"):
            self.move_to(text_field(as_dict(data.get("context", data)), "cwd"))
        elif kind.partition(".")[0] not in FAMILIES:
            raise unknown()

    def written(self, record_id: str, data: Json) -> Iterator[Event]:
        yield Seen(REPLY, text_field(data, "content"))
        for request in blocks_of(data.get("toolRequests")):
            host_id = text_field(request, "toolCallId")
            tool = text_field(request, "name", required=True)
            yield self.called(host_id, Call(record_id + host_id, tool, request.get("arguments")))


CHAT = CopilotChat
