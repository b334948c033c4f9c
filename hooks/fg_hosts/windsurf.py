"""Cascade, in Windsurf. It reads no reply: exit code 2 blocks, and the user sees its output."""

from __future__ import annotations

import os

from cursor_guardrail import (
    REPLACE,
    Action,
    Effect,
    Search,
    Settings,
    Verdict,
    as_dict,
    read_edit,
    resolve,
    text_field,
    unpacked,
)
from fg_hosts import tools
from fg_hosts.stages import AFTER, BEFORE, PROMPT, Staged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json, Reply


def read_run(call: Action, info: Any) -> Action:
    return tools.read_command(call, {"command": text_field(info, "command_line", required=True)})


def read_code(call: Action, info: Any) -> Action:
    """The path may be a folder. Cascade looks over the project so, but has no place in ~/.ssh."""
    call = tools.read_file(call, info)
    path = resolve(call.effects[0].path, call.cwd).rstrip("/")
    name = os.path.basename(path)
    if name.startswith(".") and name.strip(".") and os.path.isdir(path):
        return call.but(search=Search(path, ""))
    return call


def read_written_code(call: Action, info: Any) -> Action:
    call = read_edit(call, info)
    first, *others = call.effects
    if others or first.old:
        return call
    return call.but(effects=[Effect(REPLACE, first.path, first.text)])


class Cascade(Staged):
    """Each kind of action has its own pair of events, so the event's name stands for the tool's."""

    name = "windsurf"
    MASKS = ()
    CWD_IS_THE_CALLS = True
    EVENT_KEY = "agent_action_name"
    CHAT_KEYS = ("trajectory_id",)
    TOOLS = {"run_command": read_run, "read_code": read_code, "write_code": read_written_code}
    STAGES = {
        "pre_user_prompt": PROMPT,
        "pre_run_command": BEFORE,
        "pre_read_code": BEFORE,
        "pre_write_code": BEFORE,
        "pre_mcp_tool_use": BEFORE,
        "post_write_code": AFTER,
        "post_mcp_tool_use": AFTER,
    }

    def action(self, payload: Json, settings: Settings) -> Action | None:
        info = as_dict(payload.get("tool_info"))
        call = {key: value for key, value in info.items() if key != "mcp_result"}
        return super().action({**payload, "cwd": info.get("cwd"), "tool_input": call}, settings)

    def read_prompt(self, place: Action, payload: Json) -> Action:
        return place.but(text=text_field(payload.get("tool_info"), "user_prompt", required=True))

    def call(self, payload: Json) -> tuple[str, Any]:
        tool, info = self.event(payload).partition("_")[2], payload.get("tool_info")
        if tool == "mcp_tool_use":
            return tool, unpacked(as_dict(info).get("mcp_tool_arguments"))
        return tool, info

    def mcp_tool(self, tool: str, payload: Json) -> str:
        if tool != "mcp_tool_use":
            return ""
        return text_field(payload.get("tool_info"), "mcp_tool_name") or tool

    def read_output(self, call: Action, payload: Json) -> Action:
        info = as_dict(payload.get("tool_info"))
        return call.but(tool=text_field(info, "mcp_tool_name"), args=info.get("mcp_result"))

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        if verdict.decision != "deny":
            return verdict.notice, "", 0
        if self.event(payload).startswith("post_"):
            return verdict.message, "", 0
        return "", verdict.message, 2


DIALECT = Cascade
