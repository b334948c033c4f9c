"""GitHub Copilot CLI, and VS Code's agent, which loads the same files of hooks."""

from __future__ import annotations

import json
import os

from cursor_guardrail import (
    Action,
    Settings,
    Verdict,
    as_dict,
    read_edit,
    read_fetch,
    read_search,
    read_write,
    text_field,
)
from fg_hosts import tools
from fg_hosts.stages import AFTER, BEFORE, FAILED, PROMPT, START, USUAL_STAGES, Staged, as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Dialect, Json, Reply


def read_editor(call: Action, args: Any) -> Action:
    command = text_field(args, "command")
    if command == "view":
        return tools.read_file(call, args)
    if command == "create":
        return read_write(call, args)
    return read_edit(call, args)


def read_edit_or_patch(call: Action, args: Any) -> Action:
    if isinstance(args, str):
        return tools.read_patch(call, args)
    return read_edit(call, args)


class Copilot(Staged):
    """For a PascalCase event it sends Claude Code's fields and tools, but its own arguments."""

    name = "copilot"
    STAGES = {
        "sessionStart": START,
        "userPromptSubmitted": PROMPT,
        "preToolUse": BEFORE,
        "postToolUse": AFTER,
        "postToolUseFailure": FAILED,
        **USUAL_STAGES,
        "PostToolUseFailure": FAILED,
    }
    MASKS = ("prompt", "write", "output")
    ROOT_VARIABLE = "COPILOT_PROJECT_DIR"
    TOOLS = {
        **dict.fromkeys(("bash", "powershell", "Bash"), tools.read_command),
        **dict.fromkeys(("write_bash", "write_powershell"), tools.read_typed),
        **dict.fromkeys(("view", "Read"), tools.read_file),
        **dict.fromkeys(("create", "Write"), read_write),
        "edit": read_edit,
        "Edit": read_edit_or_patch,
        "str_replace_editor": read_editor,
        "apply_patch": tools.read_patch,
        **dict.fromkeys(("grep", "rg", "Grep"), read_search),
        **dict.fromkeys(("glob", "Glob"), tools.read_listing),
        **dict.fromkeys(("web_fetch", "web_search", "WebFetch", "WebSearch"), read_fetch),
        **dict.fromkeys(("task", "Agent", "Task"), tools.read_subagent),
    }

    def caller(self, payload: Json) -> Dialect:
        if "hook_event_name" in payload and payload.keys() & {"tool_use_id", "transcript_path"}:
            return VSCode()
        return self

    def asks_human(self, payload: Json) -> bool:
        # Only the interactive screen sets this. Its autopilot turns a question into a denial.
        # An event's name marks a call to Claude Code's hooks.
        return "COPILOT_LOADER_PID" in os.environ and "hook_event_name" not in payload

    def place(self, payload: Json, settings: Settings) -> Action:
        return super().place(payload, settings).but(may_go_unanswered=True)

    def mcp_tool(self, tool: str, payload: Json) -> str:
        return tool.partition("-")[2]  # SERVER-TOOL; no built-in tool has a hyphen

    def output(self, payload: Json) -> Any:
        result = as_dict(payload.get("toolResult", payload.get("tool_result")))
        return result.get(
            "textResultForLlm", result.get("text_result_for_llm", payload.get("error"))
        )

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        if verdict.decision == "ask":  # Only now is the session's log worth reading.
            from fg_hosts.copilot_session import only_the_user_answers

            if not only_the_user_answers(text_field(payload, *self.CHAT_KEYS)):
                verdict = verdict.but(decision="deny")
        out, err, code = super().reply(payload, verdict)
        if verdict.notice and verdict.decision != "deny":
            out = json.dumps({"type": "progress", "message": verdict.notice}) + "\n" + out
        return out, err, code

    def refusal(self, message: str) -> Reply:
        return json.dumps({**self.block_prompt(message), **self.deny(message)}), "", 0

    def answer(self, payload: Json, verdict: Verdict) -> Json:
        answer = super().answer(payload, verdict)
        if "permissionDecision" in answer and "hook_event_name" in payload:
            answer.update(super().permission("deny", verdict.message))
        return answer

    def context(self, event: str, text: str) -> Json:
        return {"additionalContext": text} if text else {}

    def for_human(self, text: str) -> Json:
        return {}  # `reply` sends a progress line.

    def block_prompt(self, message: str) -> Json:
        # The block works but is undocumented. If it is ignored, the model gets only the reason.
        reason = message.partition("\n")[0]
        instead = f"{reason}\nThe user's prompt was withheld. Tell them so, and do nothing else."
        return {**self.block(message), "modifiedPrompt": instead}

    def permission(self, decision: str, message: str) -> Json:
        return {"permissionDecision": decision, "permissionDecisionReason": message}

    def rewrite(self, stage: str, masked: Any) -> Json:
        return {"modifiedPrompt" if stage == PROMPT else "modifiedArgs": masked}

    def replace_output(self, payload: Json, verdict: Verdict) -> Json:
        text = verdict.message if verdict.decision == "deny" else as_text(verdict.masked)
        return {"modifiedResult": {"resultType": "success", "textResultForLlm": text}}


class VSCode(Staged):
    """Its tools' arguments are known only from reports, and nothing is known of rewriting."""

    name = "vscode"
    MASKS = ()
    TOOLS = {
        **Copilot.TOOLS,
        "run_in_terminal": tools.loosely(tools.read_command),
        "read_file": tools.loosely(tools.read_file),
        "create_file": tools.loosely(read_write),
        "replace_string_in_file": tools.loosely(read_edit),
        "multi_replace_string_in_file": tools.loosely(read_edit),
        "insert_edit_into_file": tools.loosely(read_edit),
        "apply_patch": tools.loosely(tools.read_patch),
        "grep_search": tools.loosely(read_search),
    }

    def mcp_tool(self, tool: str, payload: Json) -> str:
        return tool[4:] if tool.startswith("mcp_") else ""

    def block_prompt(self, message: str) -> Json:
        return {**self.block(message), "continue": False, "stopReason": message}


DIALECT = Copilot
