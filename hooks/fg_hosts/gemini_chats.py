"""Gemini CLI's chats: tmp/PROJECT/chats/*.jsonl, with those of subagents in a folder below.

A message is written again at each change. Older versions keep a chat as one object, in a .json.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from cursor_guardrail import as_dict, leaves, peek, text_field
from fg_hosts.chats import (
    ATTACHMENT,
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
from fg_hosts.gemini import FILE_START

FOR_THE_SCREEN = ("info", "warning", "error")
CHANGES = ("sessionId", "$set", "$patch", "$rewindTo")  # A message that is taken back was sent.
CLIENT_NOTES = ("<session_context>", "<state_snapshot>")


def attachments(texts: list[str], file_start: str) -> Iterator[Seen]:
    """Each attached file is a part that follows one with its name."""
    for heading, file in zip(texts, texts[1:]):
        if heading.startswith(file_start):
            yield Seen(ATTACHMENT, file, heading[len(file_start) :].rstrip(":\n"))


def output_of(response: Json) -> str:
    return "\n".join(text for key, text in leaves(response.get("response"), "output") if key)


class GeminiChat(Chat):
    name = "gemini"
    FOLDERS = ("tmp",)
    FILES = r"[^/]+/chats/.*\.jsonl?"

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.is_subagent = False
        self.given: set[str] = set()  # the calls that have been seen, and with a ! their outputs
        chats = next(folder for folder in Path(path).parents if folder.name == "chats")
        self.move_to(peek(str(chats.parent / ".project_root")).strip())

    def records_in(self, record: Json) -> list[Json]:
        messages = record.get("messages") or as_dict(record.get("$set")).get("messages")
        return [record, *map(as_dict, messages)] if isinstance(messages, list) else [record]

    def events(self, record: Json) -> Iterator[Event]:
        kind = text_field(record, "type")
        if kind == "user":
            yield from self.sent(record)
        elif kind == "gemini":
            yield from self.written(record)
        elif record.get("kind") == "subagent":
            self.is_subagent = True
        elif kind not in FOR_THE_SCREEN and record.keys().isdisjoint(CHANGES):
            raise unknown()

    def sent(self, message: Json) -> Iterator[Event]:
        parts = blocks_of(message.get("content"))
        yield from self.outputs(parts)
        texts = [text_field(part, "text") for part in parts]
        yield from attachments(texts, FILE_START)
        if not (text := "".join(texts)):  # as its hook gets it
            return
        if self.is_subagent or text.startswith(CLIENT_NOTES):
            yield Seen(CONTEXT, text)
        else:
            yield Prompt(text_field(message, "id"), text)

    def written(self, message: Json) -> Iterator[Event]:
        """Beside a call's result, resultDisplay holds the output before it was cut short."""
        yield Seen(REPLY, text_of(message.get("content")))
        for call in blocks_of(message.get("toolCalls")):
            host_id, tool = text_field(call, "id"), text_field(call, "name", required=True)
            if self.is_new(host_id):
                call_id = text_field(message, "id") + host_id
                yield self.called(host_id, Call(call_id, tool, call.get("args")))
            yield from self.outputs(blocks_of(call.get("result")))

    def outputs(self, parts: list[Json]) -> Iterator[Event]:
        for part in parts:
            response = as_dict(part.get("functionResponse"))
            host_id = text_field(response, "id")
            if response and self.is_new(host_id and "!" + host_id):
                yield self.answered(host_id, output_of(response))

    def is_new(self, key: str) -> bool:
        was_given = key in self.given
        self.given.add(key)
        return not (key and was_given)


CHAT = GeminiChat
