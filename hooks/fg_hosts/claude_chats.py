"""Claude Code's chats: projects/FOLDER/CHAT.jsonl, with those of its subagents in CHAT/subagents/.

A chat that is forked starts with a copy of the old one's records.
"""

from __future__ import annotations

from collections.abc import Iterator

from cursor_guardrail import as_dict, leaves, text_field
from fg_hosts.chats import (
    ATTACHMENT,
    CONTEXT,
    OUTPUT,
    PROMPT,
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

# Copies of what other records hold, and the client's own notes. A blocked prompt is among these.
BOOKKEEPING = {
    *("system", "progress", "summary", "queue-operation", "last-prompt", "call-started", "mode"),
    *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch"),
    *("file-history-snapshot", "file-history-delta", "attribution-snapshot", "tools-used"),
    *("custom-title", "ai-title", "tag", "agent-name", "agent-color", "agent-setting", "pr-link"),
    *("permission-mode", "worktree-state", "content-replacement", "cost-state"),
}
FILE_ATTACHMENTS = ("file", "edited_text_file", "selected_lines_in_ide")
# Older versions do not store the text that an attachment became. These kinds became one.
SENT_ATTACHMENTS = (*FILE_ATTACHMENTS, "nested_memory", "queued_command", "hook_additional_context")
COMMAND_OUTPUTS = ("<bash-stdout>", "<bash-stderr>", "<local-command-stdout>")
CLIENT_NOTES = ("<task-notification>", "<system-reminder>", "[Request interrupted by user")


class ClaudeChat(Chat):
    name = "claude"
    FOLDERS = ("projects",)

    def events(self, record: Json) -> Iterator[Event]:
        kind = text_field(record, "type")
        self.move_to(text_field(record, "cwd"))
        if kind == "user":
            yield from self.sent(record)
        elif kind == "assistant":
            yield from self.written(record)
        elif kind == "attachment":
            yield from self.attached(record)
        elif kind not in BOOKKEEPING:
            raise unknown()

    def sent(self, record: Json) -> Iterator[Event]:
        """Beside the message, toolUseResult holds more than the model got, such as a whole file."""
        blocks = blocks_of(as_dict(record.get("message")).get("content"))
        for block in blocks:
            if block.get("type") == "tool_result":
                yield self.answered(text_field(block, "tool_use_id"), text_of(block.get("content")))
        if not (text := text_of(blocks)):
            return
        is_typed = not any(map(record.get, ("isMeta", "isCompactSummary", "isSidechain")))
        if text.startswith(COMMAND_OUTPUTS):
            yield Seen(OUTPUT, text)
        elif is_typed and not text.startswith(CLIENT_NOTES):
            yield Prompt(text_field(record, "uuid"), text)
        else:
            yield Seen(CONTEXT, text)

    def written(self, record: Json) -> Iterator[Event]:
        for block in blocks_of(as_dict(record.get("message")).get("content")):
            if block.get("type") == "tool_use":
                host_id = text_field(block, "id")
                call_id = text_field(record, "uuid") + host_id
                tool = text_field(block, "name", required=True)
                yield self.called(host_id, Call(call_id, tool, block.get("input")))
            elif text := text_field(block, "text", "thinking"):
                yield Seen(REPLY, text)

    def attached(self, record: Json) -> Iterator[Event]:
        attachment = as_dict(record.get("attachment"))
        kind = text_field(attachment, "type")
        if kind == "prompt_snapshot":
            text = text_of(attachment.get("systemPrompt"))
        elif "rendered" in record:
            text = "\n".join(text_of(part.get("content")) for part in blocks_of(record["rendered"]))
        elif kind in SENT_ATTACHMENTS:
            text = "\n".join(value for key, value in leaves(attachment) if key)
        else:
            return
        if kind in FILE_ATTACHMENTS:
            yield Seen(ATTACHMENT, text, text_field(attachment, "filename"))
        else:
            yield Seen(PROMPT if kind == "queued_command" else CONTEXT, text)


CHAT = ClaudeChat
