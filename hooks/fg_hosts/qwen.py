"""Qwen Code: Gemini CLI's tools and results, under Claude Code's names for events.

It ignores a rewritten call. A failed call's output can be replaced only when its batch of calls
has ended, and then only if it is the last of them.
"""

from __future__ import annotations

from cursor_guardrail import (
    Action,
    Settings,
    Verdict,
    as_dict,
    carry_news,
    decide_safely,
    read_edit,
    read_fetch,
    resolve,
    text_field,
)
from fg_hosts import tools
from fg_hosts.gemini import Gemini
from fg_hosts.stages import AFTER, PROMPT, USUAL_STAGES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json

BATCH = "PostToolBatch"


def read_command(call: Action, args: Any) -> Action:
    if folder := text_field(args, "directory"):
        call = call.but(cwd=resolve(folder, call.cwd))
    return tools.read_command(call, args)


def has_failed(call: Json) -> bool:
    """A call that was denied, or whose output was replaced, has an error too."""
    return as_dict(call.get("tool_response")).get("execution_status") == "error"


def as_event(batch: Json, call: Json) -> Json:
    """A failed call of a batch, in the form of the event that follows one that went well."""
    error = call["tool_response"].get("error")
    return {**batch, **call, "tool_response": {"llmContent": error}}


class Qwen(Gemini):
    name = "qwen"
    STAGES = {**USUAL_STAGES, BATCH: AFTER}
    MASKS = ("output",)
    ROOT_VARIABLE = ""  # QWEN_PROJECT_DIR is only the payload's cwd.
    FILE_START = "\nContent from "
    TOOLS = {
        **Gemini.TOOLS,
        "run_shell_command": read_command,
        "monitor": read_command,
        "edit": read_edit,
        "notebook_edit": read_edit,
        "web_search": read_fetch,
        "agent": tools.read_subagent,
        "create_sub_session": tools.loosely(tools.read_subagent),
    }

    def action(self, payload: Json, settings: Settings) -> Action | None:
        event = self.event(payload)
        if event == BATCH:
            return self.read_batch(payload, settings)
        if self.STAGES.get(event) == PROMPT and payload.get("prompt") == "":
            return None  # It raises this before it sends each tool's result.
        return super().action(payload, settings)

    def read_batch(self, payload: Json, settings: Settings) -> Action | None:
        *earlier, last = map(as_dict, payload.get("tool_calls") or [{}])
        for call in filter(has_failed, earlier):
            self.audit(as_event(payload, call), settings)
        if not has_failed(last):
            return None
        return super().action(as_event(payload, last), settings)

    def audit(self, event: Json, settings: Settings) -> None:
        """Judge an output that will reach the model as it is. The batch's reply bears the news."""
        output = self.read_output(self.place(event, settings), event)
        if notice := decide_safely(output).notice:
            carry_news(notice, self.name, output.chat, hold=True)

    def mcp_tool(self, tool: str, payload: Json) -> str:
        return super(Gemini, self).mcp_tool(tool, payload)

    def answer(self, payload: Json, verdict: Verdict) -> Json:
        answer = super().answer(payload, verdict)
        if self.STAGES.get(self.event(payload)) != AFTER:
            return answer
        news = as_dict(answer.get("hookSpecificOutput")).get("additionalContext", "")
        if "reason" not in answer:
            return {**answer, **self.for_human(news)}
        # Only a stop replaces a result, and then any context is dropped. The turn goes on.
        stop = f"{answer['reason']}\n\n{news}".strip()
        return {"continue": False, "stopReason": stop, **self.for_human(news)}


DIALECT = Qwen
