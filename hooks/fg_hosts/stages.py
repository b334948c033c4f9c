"""The dialect of hosts whose events fall into stages: start, prompt, before a tool and after it.

Its defaults are Claude Code's payloads and replies, which most hosts copied.
"""

from __future__ import annotations

import json
import os
import re

from cursor_guardrail import (
    ABOUT_MASKS,
    BRIEFING,
    MASK_FORM,
    OLD_KEYS,
    UNNAMED_CHAT,
    Action,
    BadInput,
    Settings,
    TooLarge,
    Verdict,
    as_dict,
    as_typed,
    audit_edit,
    carry_news,
    named_effects,
    open_chat,
    packed,
    resolve,
    text_field,
    unpacked,
    without_media,
)
from fg_hosts.tools import read_other, reading
from fg_workspace.roots import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Dialect, Json, Reply
    from fg_hosts.tools import Reader

START, PROMPT, BEFORE, AFTER, FAILED = "start", "prompt", "before", "after", "failed"
USUAL_STAGES = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE,
    "PostToolUse": AFTER,
}
CALL_KEYS = ("tool_name", "toolName", "tool_input", "toolArgs")


def as_text(output: Any) -> str:
    if isinstance(output, str):
        return output
    return packed(without_media(output), ensure_ascii=False)


def quotes_a_mask(payload: Json) -> bool:
    """Is the call an edit whose old text has a mask, where the file has the value?"""
    arguments = as_dict(unpacked(payload.get("tool_input", payload.get("toolArgs"))))
    old = [arguments[key] for key in OLD_KEYS if key in arguments]
    return bool(old) and bool(re.search(MASK_FORM, str(old)))


def merged(event: str, answer: Json, change: Json) -> Json:
    """Two parts of one reply, which may both fill its inner object."""
    inner = {**answer.get("hookSpecificOutput", {}), **change.get("hookSpecificOutput", {})}
    if inner:
        change = {**change, "hookSpecificOutput": {"hookEventName": event, **inner}}
    return {**answer, **change}


class Staged:
    """Each stage has a method that reads its payload, and one that words its reply."""

    name = ""
    STAGES = USUAL_STAGES
    TOOLS: dict[str, Reader] = {}
    MASKS: tuple[str, ...] = ("write", "output")  # the kinds of action that a hook may rewrite
    EVENT_KEY = "hook_event_name"
    CHAT_KEYS: tuple[str, ...] = ("session_id", "sessionId")
    ROOT_VARIABLE = ""
    CWD_IS_THE_CALLS = False  # A tool event's cwd is the folder that the agent chose for that call.
    EARLY_CONTEXT = True  # The model can be told something before a tool runs.

    def __init__(self, event: str = "") -> None:
        self.named_event = event

    def caller(self, payload: Json) -> Dialect:
        """The dialect of whoever sent this payload: some hosts run the hooks of another."""
        return self

    def event(self, payload: Json) -> str:
        event = payload.get(self.EVENT_KEY, self.named_event)
        return event if isinstance(event, str) else ""

    # ---- Reading

    def action(self, payload: Json, settings: Settings) -> Action | None:
        if not (event := self.event(payload)):
            raise BadInput(f"{self.EVENT_KEY} is missing or is not text")
        if not (stage := self.STAGES.get(event)):
            return None
        place = self.place(payload, settings)
        if stage == START:
            self.start(place)
            return None
        if stage == PROMPT:
            action = with_mentions(self.read_prompt(place.but(kind="prompt"), payload))
        else:
            action = self.read_tool_event(place, payload, stage)
        return action.but(can_mask=action.kind in self.MASKS and stage != FAILED)

    def place(self, payload: Json, settings: Settings) -> Action:
        """An action that says only where the event happens."""
        event, call_id = self.event(payload), text_field(payload, "tool_use_id")
        chat = text_field(payload, *self.CHAT_KEYS) or UNNAMED_CHAT
        root = os.environ.get(self.ROOT_VARIABLE, "")
        # These hosts start their hooks in the project.
        cwd = folder = resolve(text_field(payload, "cwd") or root or os.getcwd())
        # A call may run anywhere, so only a chat's start or a prompt says where the workspace is.
        opens = self.STAGES.get(event) in (START, PROMPT)
        if self.CWD_IS_THE_CALLS and not opens:
            folder = resolve(os.getcwd())
        roots = [resolve(root or project_root(folder))]
        memory = open_chat(self.name, chat, roots, pin=opens or bool(root))
        return Action(
            "output",
            settings,
            host=self.name,
            event=event,
            chat=chat,
            memory=memory,
            roots=memory["roots"],
            cwd=cwd,
            call_id=call_id,
        )

    def start(self, place: Action) -> None:
        """Prepare a session that is starting."""

    def read_prompt(self, place: Action, payload: Json) -> Action:
        return place.but(text=text_field(payload, "prompt", required=True))

    def read_tool_event(self, place: Action, payload: Json, stage: str) -> Action:
        identity = [payload.get(key) for key in CALL_KEYS]
        call = place.but(call=identity, masks_output="output" in self.MASKS)
        if stage == BEFORE:
            return self.read_call(call.but(host_asks=self.asks_human(payload)), payload)
        action = self.read_output(call, payload)
        if stage == AFTER and not place.settings.local:
            self.report_edit(place, payload)
        return action

    def asks_human(self, payload: Json) -> bool:
        """Is a person at the host's screen, and was it seen to stop there when a hook says ask?"""
        return False

    def call(self, payload: Json) -> tuple[str, Any]:
        """A tool's name and arguments."""
        tool = text_field(payload, "tool_name", "toolName", required=True)
        args = payload.get("tool_input", payload.get("toolArgs"))
        return tool, {} if args is None else unpacked(args)

    def mcp_tool(self, tool: str, payload: Json) -> str:
        """The bare name of an MCP tool, and nothing for any other."""
        return tool.split("__", 2)[-1] if tool.startswith("mcp__") else ""

    def read_call(self, call: Action, payload: Json) -> Action:
        tool, args = self.call(payload)
        if bare := self.mcp_tool(tool, payload):
            return call.but(kind="mcp", tool=bare, args=args)
        return self.TOOLS.get(tool, read_other)(call.but(tool=tool), args)

    def output(self, payload: Json) -> Any:
        """The part of a tool's result that the model will see."""
        return payload.get("tool_response")

    def read_output(self, call: Action, payload: Json) -> Action:
        tool = text_field(payload, "tool_name", "toolName")
        return call.but(tool=tool, args=self.output(payload))

    def report_edit(self, place: Action, payload: Json) -> None:
        try:
            edit = self.read_call(place, payload)
        except (BadInput, TooLarge):
            return  # The call is over. A report that cannot be made must not withhold its result.
        if edit.kind == "write":
            audit_edit(edit.but(kind="output"))

    # ---- Answering

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        if not self.event(payload):
            return self.refusal(verdict.message)
        if answer := self.answer(payload, verdict):
            return packed(answer), "", 0
        return "", "", 0

    def refusal(self, message: str) -> Reply:
        """A denial that both a prompt and a gate obey, for when the event is unknown."""
        return json.dumps(self.block(message)), message, 2

    def answer(self, payload: Json, verdict: Verdict) -> Json:
        event, denied = self.event(payload), verdict.decision == "deny"
        stage = self.STAGES.get(event)
        if stage is None:
            return {}
        if stage == START:
            return self.context(event, as_typed(BRIEFING))
        if denied and stage == PROMPT:
            return self.block_prompt(verdict.message)
        if denied and stage == BEFORE:
            return self.deny(verdict.message)
        notice = verdict.message if denied else verdict.notice
        if stage == FAILED and not denied and quotes_a_mask(payload):
            notice = f"{notice}\nfg: {ABOUT_MASKS}".strip()
        for_model = self.context(event, self.for_model(payload, stage, notice))
        told = {**for_model, **self.for_human(notice)}
        return merged(event, told, self.change(payload, stage, verdict))

    def change(self, payload: Json, stage: str, verdict: Verdict) -> Json:
        if verdict.decision == "ask":
            return self.permission("ask", verdict.message)
        if stage == AFTER and verdict.decision in ("deny", "mask"):
            return self.replace_output(payload, verdict)
        if verdict.decision == "mask":
            return self.rewrite(stage, verdict.masked)
        return {}

    def for_model(self, payload: Json, stage: str, notice: str) -> str:
        """What the model can be told now. If a gate cannot tell it, news waits for the result."""
        if self.EARLY_CONTEXT or stage == PROMPT:
            return notice
        chat = self.name, str(payload.get("session_id"))
        if stage != BEFORE:
            return carry_news(notice, *chat, hold=False)
        if notice:
            carry_news(notice, *chat, hold=True)
        return ""

    def context(self, event: str, text: str) -> Json:
        if not text:
            return {}
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def for_human(self, text: str) -> Json:
        return {"systemMessage": text} if text else {}

    def block(self, message: str) -> Json:
        return {"decision": "block", "reason": message}

    def block_prompt(self, message: str) -> Json:
        return self.block(message)

    def deny(self, message: str) -> Json:
        return self.permission("deny", message)

    def permission(self, decision: str, message: str) -> Json:
        fields = {"permissionDecision": decision, "permissionDecisionReason": message}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}

    def rewrite(self, stage: str, masked: Any) -> Json:
        """With no "allow" beside it, the user is still asked."""
        return {"hookSpecificOutput": {"updatedInput": masked}}

    def replace_output(self, payload: Json, verdict: Verdict) -> Json:
        """A block's reason takes the output's place. It reads as an error, so it says otherwise."""
        if "output" not in self.MASKS:
            return {}
        if verdict.decision == "deny":
            return self.block(f"The tool ran, but its output is withheld. {verdict.message}")
        opening = "The tool ran. This is its output, with secrets masked by fg:"
        return self.block(f"{opening}\n{as_text(verdict.masked)}")


def with_mentions(prompt: Action) -> Action:
    """The text of an @file may reach the model with no tool event."""
    files = [reading(prompt, effect.path) for effect in named_effects(prompt)]
    return prompt.but(effects=[*prompt.effects, *files])
