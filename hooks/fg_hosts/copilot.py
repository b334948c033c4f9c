"""GitHub Copilot CLI, and VS Code's agent, which loads the same files of hooks."""

from __future__ import annotations

import json

from cursor_guardrail import Action, Cursor, Verdict, field, part
from fg_hosts import _tools as tools
from fg_hosts._dialect import AFTER, BEFORE, FAILED, PROMPT, START, Dialect, as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json, Reply


def editor(action: Action, args: Any) -> None:
    {"view": tools.read, "create": tools.write}.get(field(args, "command"), tools.edit)(action, args)


def edit_or_patch(action: Action, args: Any) -> None:
    (tools.patch if isinstance(args, str) else tools.edit)(action, args)


class Copilot(Dialect):
    """For a PascalCase event, Copilot sends Claude Code's names for fields and tools, but its own arguments."""

    name = "copilot"
    STAGES = {"sessionStart": START, "userPromptSubmitted": PROMPT, "preToolUse": BEFORE, "postToolUse": AFTER}
    STAGES = {**STAGES, **Dialect.STAGES, "postToolUseFailure": FAILED, "PostToolUseFailure": FAILED}
    MASKS, ROOT_VARIABLE = ("prompt", "write", "output"), "COPILOT_PROJECT_DIR"
    TOOLS = tools.by_name(
        (tools.shell, "bash powershell Bash"),
        (tools.typed, "write_bash write_powershell"),
        (tools.read, "view Read"),
        (tools.write, "create Write"),
        (tools.edit, "edit"),
        (edit_or_patch, "Edit"),
        (editor, "str_replace_editor"),
        (tools.patch, "apply_patch"),
        (tools.search, "grep rg Grep"),
        (tools.listing, "glob Glob"),
        (tools.fetch, "web_fetch web_search WebFetch WebSearch"),
        (tools.subagent, "task Agent Task"),
    )

    def caller(self, payload: Json) -> Cursor:
        from_editor = "hook_event_name" in payload and payload.keys() & {"tool_use_id", "transcript_path"}
        return VSCode() if from_editor else self

    def mcp_tool(self, tool: str, payload: Json) -> str:
        return tool.partition("-")[2]  # SERVER-TOOL; no built-in tool has a hyphen

    def output(self, payload: Json) -> Any:
        result = part(payload.get("toolResult", payload.get("tool_result")))
        return result.get("textResultForLlm", result.get("text_result_for_llm", payload.get("error")))

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        out, err, code = super().reply(payload, verdict)
        if verdict.notice and verdict.decision != "deny":
            out = json.dumps({"type": "progress", "message": verdict.notice}) + "\n" + out
        return out, err, code

    def refusal(self, message: str) -> Reply:
        return json.dumps({**self.block_prompt(message), **self.deny(message)}), "", 0

    def answer(self, payload: Json, verdict: Verdict) -> Json:
        answer = super().answer(payload, verdict)
        if "permissionDecision" in answer and "hook_event_name" in payload:
            answer.update(super().deny(verdict.message))
        return answer

    def context(self, event: str, text: str) -> Json:
        return {"additionalContext": text} if text else {}

    def for_human(self, text: str) -> Json:
        return {}  # `reply` sends a progress line.

    def block_prompt(self, message: str) -> Json:
        # The block works but is undocumented. Should it be ignored, the model gets the reason and not the prompt.
        instead = message.partition("\n")[0] + "\nThe user's prompt was withheld. Tell them so, and do nothing else."
        return {**self.block(message), "modifiedPrompt": instead}

    def deny(self, message: str) -> Json:
        return {"permissionDecision": "deny", "permissionDecisionReason": message}

    def rewrite(self, stage: str, masked: Any) -> Json:
        return {"modifiedPrompt" if stage == PROMPT else "modifiedArgs": masked}

    def replace_output(self, payload: Json, verdict: Verdict) -> Json:
        text = verdict.message if verdict.decision == "deny" else as_text(verdict.masked)
        return {"modifiedResult": {"resultType": "success", "textResultForLlm": text}}


class VSCode(Dialect):
    """Its tools' arguments are known only from reports, and nothing is known of rewriting."""

    name, MASKS = "vscode", ()
    TOOLS = tools.by_name(
        (tools.loosely(tools.shell), "run_in_terminal"),
        (tools.loosely(tools.read), "read_file"),
        (tools.loosely(tools.write), "create_file"),
        (tools.loosely(tools.edit), "replace_string_in_file multi_replace_string_in_file insert_edit_into_file"),
        (tools.loosely(tools.patch), "apply_patch"),
        (tools.loosely(tools.search), "grep_search"),
    )
    TOOLS = {**Copilot.TOOLS, **TOOLS}

    def mcp_tool(self, tool: str, payload: Json) -> str:
        return tool[4:] if tool.startswith("mcp_") else ""

    def block_prompt(self, message: str) -> Json:
        return {**self.block(message), "continue": False, "stopReason": message}


DIALECT = Copilot
