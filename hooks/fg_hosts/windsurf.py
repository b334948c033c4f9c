"""Cascade, in Windsurf. It reads no reply: exit code 2 blocks, and standard output is shown to the user."""

from __future__ import annotations

import os

from cursor_guardrail import REPLACE, Action, Search, Settings, Verdict, field, part, resolve, unpacked
from fg_hosts import _tools as tools
from fg_hosts._dialect import AFTER, BEFORE, PROMPT, Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json, Reply


def command(action: Action, info: Any) -> None:
    tools.shell(action, {"command": field(info, "command_line", required=True)})


def read(action: Action, info: Any) -> None:
    tools.read(action, info)
    # The path may be a folder. Cascade looks over the project so all the time, but has no business in ~/.ssh.
    path = resolve(action.effects[0].path, action.cwd).rstrip("/")
    if os.path.basename(path).strip(".") and os.path.basename(path)[0] == "." and os.path.isdir(path):
        action.search = Search(path, "")


def write(action: Action, info: Any) -> None:
    tools.edit(action, info)
    if len(action.effects) == 1 and not action.effects[0].old:
        action.effects[0].verb = REPLACE


class Cascade(Dialect):
    """Each kind of action has its own pair of events, so the event's name stands for the tool's."""

    name, MASKS, CWD_IS_THE_CALLS = "windsurf", (), True
    EVENT_KEY, CHAT_KEYS = "agent_action_name", ["trajectory_id"]
    TOOLS = {"run_command": command, "read_code": read, "write_code": write}
    STAGES = {"pre_user_prompt": PROMPT, "post_write_code": AFTER, "post_mcp_tool_use": AFTER}
    STAGES.update(dict.fromkeys(("pre_run_command", "pre_read_code", "pre_write_code", "pre_mcp_tool_use"), BEFORE))

    def action(self, payload: Json, settings: Settings) -> Action | None:
        info = part(payload.get("tool_info"))
        call = {key: value for key, value in info.items() if key != "mcp_result"}
        return super().action({**payload, "cwd": info.get("cwd"), "tool_input": call}, settings)

    def read_prompt(self, action: Action, payload: Json) -> None:
        action.text = field(payload.get("tool_info"), "user_prompt", required=True)

    def call(self, payload: Json) -> tuple[str, Any]:
        tool, info = self.event(payload).partition("_")[2], payload.get("tool_info")
        return tool, unpacked(part(info).get("mcp_tool_arguments")) if tool == "mcp_tool_use" else info

    def mcp_tool(self, tool: str, payload: Json) -> str:
        return (field(payload.get("tool_info"), "mcp_tool_name") or tool) if tool == "mcp_tool_use" else ""

    def read_output(self, action: Action, payload: Json) -> None:
        info = part(payload.get("tool_info"))
        action.tool, action.args = field(info, "mcp_tool_name"), info.get("mcp_result")

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        if verdict.decision != "deny":
            return verdict.notice, "", 0
        return (verdict.message, "", 0) if self.event(payload).startswith("post_") else ("", verdict.message, 2)


DIALECT = Cascade
