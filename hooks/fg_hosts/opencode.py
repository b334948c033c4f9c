"""OpenCode. It runs no commands as hooks: fg's plugin raises these events, and obeys replies."""

from __future__ import annotations

from cursor_guardrail import (
    READ,
    Action,
    Effect,
    Verdict,
    as_dict,
    read_edit,
    read_fetch,
    read_search,
    read_write,
    text_field,
    texts_field,
    unpacked,
)
from fg_hosts import tools
from fg_hosts.stages import AFTER, PROMPT, START, Staged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json

FILE_START = "Called the Read tool with the following input: "
# Every other name with an underscore is SERVER_TOOL.
OWN_TOOLS = ("apply_patch", "plan_enter", "plan_exit")


def read_patch(call: Action, args: Any) -> Action:
    return tools.read_patch(call, text_field(args, "patchText", required=True)).but(args=args)


def attached_file(text: str) -> str:
    """The file whose text follows, if this is the line that names it."""
    if not text.startswith(FILE_START):
        return ""
    return text_field(as_dict(unpacked(text[len(FILE_START) :])), "filePath")


def attachments(added: list[str]) -> list[Effect]:
    """Among the texts that OpenCode adds to a prompt, a file's follows a line that names it."""
    effects = []
    name = "attachment"
    for text in added:
        name = attached_file(text) or name
        effects.append(Effect(READ, name, text))
    return effects


def as_result(original: Any, output: Any, notice: str) -> Json:
    """The fields of a result that the model sees. An MCP server's is a list of blocks."""
    if not isinstance(original, list):
        return {"output": "\n\n".join(filter(None, [output, notice]))}
    notes = [{"type": "text", "text": notice}] if notice else []
    return {"content": [*output, *notes], "structuredContent": None}


class OpenCode(Staged):
    name = "opencode"
    MASKS = ("prompt", "write", "output")
    EARLY_CONTEXT = False
    TOOLS = {
        "bash": tools.read_command,
        "read": tools.read_file,
        "write": read_write,
        "edit": read_edit,
        "apply_patch": read_patch,
        "grep": read_search,
        "glob": tools.read_listing,
        "webfetch": read_fetch,
        "websearch": read_fetch,
        "task": tools.read_subagent,
    }

    def read_prompt(self, place: Action, payload: Json) -> Action:
        prompt = super().read_prompt(place, payload)
        return prompt.but(effects=attachments(texts_field(payload, "added")))

    def mcp_tool(self, tool: str, payload: Json) -> str:
        return "" if tool in OWN_TOOLS else tool.partition("_")[2]

    def answer(self, payload: Json, verdict: Verdict) -> Json:
        if self.STAGES.get(self.event(payload)) != AFTER:
            return super().answer(payload, verdict)
        if verdict.decision == "deny":
            return self.replace_output(payload, verdict)
        original = self.output(payload)
        output = verdict.masked if verdict.decision == "mask" else original
        news = self.for_model(payload, AFTER, verdict.notice)
        if output is original and not news:
            return {}
        return {"result": as_result(original, output, news), **self.for_human(verdict.notice)}

    def context(self, event: str, text: str) -> Json:
        return {"briefing": text} if self.STAGES.get(event) == START else {}

    def block_prompt(self, message: str) -> Json:
        # The screen does not show why a prompt failed.
        return {**self.block(message), **self.for_human(message)}

    def deny(self, message: str) -> Json:
        return self.block(message)

    def rewrite(self, stage: str, masked: Any) -> Json:
        return {"modifiedPrompt" if stage == PROMPT else "updatedInput": masked}


DIALECT = OpenCode
