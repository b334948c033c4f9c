"""What the dialects share. The defaults are Claude Code's payloads and replies, which most hosts copied."""

from __future__ import annotations

import json
import os

from cursor_guardrail import (
    BRIEFING,
    HOME,
    UNNAMED_CHAT,
    Action,
    BadInput,
    Cursor,
    Settings,
    TooLarge,
    Verdict,
    audit_edit,
    carry_news,
    field,
    inside,
    named_effects,
    open_chat,
    packed,
    resolve,
    unpacked,
    without_media,
)
from fg_hosts import _tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json, Reply

START, PROMPT, BEFORE, AFTER, FAILED = "start", "prompt", "before", "after", "failed"


def project_root(cwd: str) -> str:
    """The repository that a folder lies in, or else the folder. A repository of dot files at home does not count."""
    folder = cwd
    while not inside(HOME, resolve(folder)) and folder != os.path.dirname(folder):
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    return cwd


def as_text(output: Any) -> str:
    return output if isinstance(output, str) else packed(without_media(output), ensure_ascii=False)


class Dialect(Cursor):
    """A host's events fall into stages. Each stage has a method that reads its payload and one that words its reply."""

    STAGES = {"SessionStart": START, "UserPromptSubmit": PROMPT, "PreToolUse": BEFORE, "PostToolUse": AFTER}
    TOOLS: dict[str, _tools.Reader] = {}
    MASKS: tuple[str, ...] = ("write", "output")  # the kinds of action that the host lets a hook rewrite
    EVENT_KEY, CHAT_KEYS, ROOT_VARIABLE = "hook_event_name", ["session_id", "sessionId"], ""
    CWD_IS_THE_CALLS = False  # A tool event's cwd is the folder that the agent chose for that call.
    EARLY_CONTEXT = True  # The model can be told something before a tool runs.

    def __init__(self, event: str = "") -> None:
        self.named_event = event

    def caller(self, payload: Json) -> Cursor:
        """The dialect of whoever sent this payload: some hosts run the hooks of another."""
        return self

    def event(self, payload: Json) -> str:
        event = payload.get(self.EVENT_KEY, self.named_event)
        return event if isinstance(event, str) else ""

    # ---- Reading

    def action(self, payload: Json, settings: Settings) -> Action | None:
        if not (event := self.event(payload)):
            raise BadInput(f"{self.EVENT_KEY} is missing or is not text")
        stage = self.STAGES.get(event)
        if stage is None:
            return None
        action = self.blank("prompt" if stage == PROMPT else "output", payload, settings)
        if stage == START:
            return None
        if stage != PROMPT:
            action.call = [payload.get(key) for key in ("tool_name", "toolName", "tool_input", "toolArgs")]
            action.masks_output = "output" in self.MASKS
        if stage == PROMPT:
            self.read_prompt(action, payload)
            # The text of an @file may reach the model with no tool event.
            action.effects += [_tools.reading(action, effect.path) for effect in named_effects(action)]
        elif stage == BEFORE:
            self.read_call(action, payload)
        else:
            self.read_output(action, payload)
        if stage == AFTER and not settings.local:
            self.report_edit(payload, settings)
        action.can_mask = action.kind in self.MASKS and stage != FAILED
        return action

    def blank(self, kind: str, payload: Json, settings: Settings) -> Action:
        action = Action(kind, settings)
        action.host, action.event, action.call_id = self.name, self.event(payload), field(payload, "tool_use_id")
        action.chat = field(payload, *self.CHAT_KEYS) or UNNAMED_CHAT
        root = os.environ.get(self.ROOT_VARIABLE, "")
        action.cwd = resolve(field(payload, "cwd") or root or os.getcwd())  # These hosts start hooks in the project.
        # A call may run anywhere, so only the start of a chat or a prompt says where the workspace is.
        opens = self.STAGES.get(action.event) in (START, PROMPT)
        folder = resolve(os.getcwd()) if self.CWD_IS_THE_CALLS and not opens else action.cwd
        action.memory = open_chat(self.name, action.chat, [resolve(root or project_root(folder))], opens or bool(root))
        action.roots = action.memory["roots"]
        return action

    def read_prompt(self, action: Action, payload: Json) -> None:
        action.text = field(payload, "prompt", required=True)

    def call(self, payload: Json) -> tuple[str, Any]:
        """A tool's name and arguments."""
        args = payload.get("tool_input", payload.get("toolArgs"))
        return field(payload, "tool_name", "toolName", required=True), {} if args is None else unpacked(args)

    def mcp_tool(self, tool: str, payload: Json) -> str:
        """The bare name of an MCP tool, and nothing for any other."""
        return tool.split("__", 2)[-1] if tool.startswith("mcp__") else ""

    def read_call(self, action: Action, payload: Json) -> None:
        action.tool, args = self.call(payload)
        if bare := self.mcp_tool(action.tool, payload):
            action.kind, action.tool, action.args = "mcp", bare, args
        else:
            self.TOOLS.get(action.tool, _tools.other)(action, args)

    def output(self, payload: Json) -> Any:
        """The part of a tool's result that the model will see."""
        return payload.get("tool_response")

    def read_output(self, action: Action, payload: Json) -> None:
        action.tool, action.args = field(payload, "tool_name", "toolName"), self.output(payload)

    def report_edit(self, payload: Json, settings: Settings) -> None:
        edit = self.blank("output", payload, settings)
        try:
            self.read_call(edit, payload)
        except (BadInput, TooLarge):
            return  # The call is over, and a report that cannot be made must not withhold its result.
        if edit.kind == "write":
            edit.kind = "output"
            audit_edit(edit)

    # ---- Answering

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        if not self.event(payload):
            return self.refusal(verdict.message)
        answer = self.answer(payload, verdict)
        return packed(answer) if answer else "", "", 0

    def refusal(self, message: str) -> Reply:
        """A denial that both a prompt and a gate obey, for when the event is unknown."""
        return json.dumps(self.block(message)), message, 2

    def answer(self, payload: Json, verdict: Verdict) -> Json:
        event = self.event(payload)
        stage, denied = self.STAGES.get(event), verdict.decision == "deny"
        if stage is None or stage == START:
            return self.context(event, BRIEFING) if stage else {}
        if denied and stage in (PROMPT, BEFORE):
            return self.block_prompt(verdict.message) if stage == PROMPT else self.deny(verdict.message)
        notice = verdict.message if denied else verdict.notice
        answer = {**self.context(event, self.for_model(payload, stage, notice)), **self.for_human(notice)}
        if stage == AFTER and (denied or verdict.decision == "mask"):
            change = self.replace_output(payload, verdict)
        else:
            change = self.rewrite(stage, verdict.masked) if verdict.decision == "mask" else {}
        if inner := {**answer.get("hookSpecificOutput", {}), **change.get("hookSpecificOutput", {})}:
            change["hookSpecificOutput"] = {"hookEventName": event, **inner}
        return {**answer, **change}

    def for_model(self, payload: Json, stage: str, notice: str) -> str:
        """What the model can be told now. Where a gate cannot tell it anything, the news waits for the result."""
        if self.EARLY_CONTEXT or stage == PROMPT or (stage == BEFORE and not notice):
            return notice
        notice = carry_news(notice, self.name, str(payload.get("session_id")), hold=stage == BEFORE)
        return "" if stage == BEFORE else notice

    def context(self, event: str, text: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}} if text else {}

    def for_human(self, text: str) -> Json:
        return {"systemMessage": text} if text else {}

    def block(self, message: str) -> Json:
        return {"decision": "block", "reason": message}

    def block_prompt(self, message: str) -> Json:
        return self.block(message)

    def deny(self, message: str) -> Json:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": message}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}

    def rewrite(self, stage: str, masked: Any) -> Json:
        return {"hookSpecificOutput": {"updatedInput": masked}}  # With no "allow", the user is still asked.

    def replace_output(self, payload: Json, verdict: Verdict) -> Json:
        """The reason of a block takes the output's place. It reads as an error, so it says that the tool did run."""
        if "output" not in self.MASKS:
            return {}
        if verdict.decision == "deny":
            return self.block(f"The tool ran, but its output is withheld. {verdict.message}")
        return self.block(f"The tool ran. This is its output, with secrets masked by fg:\n{as_text(verdict.masked)}")
