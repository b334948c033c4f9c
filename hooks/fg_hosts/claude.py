"""Claude Code. Cursor, Devin, Copilot CLI and VS Code run its hooks too, in their own forms."""

from __future__ import annotations

import os

from cursor_guardrail import (
    Action,
    Verdict,
    read_edit,
    read_fetch,
    read_search,
    read_write,
    text_field,
)
from fg_hosts import tools
from fg_hosts.stages import FAILED, USUAL_STAGES, Staged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Dialect, Json

KEPT_DEPTH = 3
# It was seen to ask in dontAsk too, but whoever chose that mode would rather have a denial.
ASKING_MODES = ("default", "acceptEdits", "plan", "auto", "bypassPermissions")


def emptied(value: Any, message: str, depth: int = 0) -> Any:
    """An output with the message for every text. Claude Code ignores one that lost its shape."""
    if isinstance(value, str):
        return message
    if isinstance(value, list):
        return [] if depth else [{"type": "text", "text": message}]
    if not isinstance(value, dict):
        return value
    if depth == KEPT_DEPTH:
        return {}
    return {
        key: item if key in ("type", "mode") else emptied(item, message, depth + 1)
        for key, item in value.items()
    }


def read_skill(call: Action, args: Any) -> Action:
    from fg_hosts.claude_skills import with_skill

    call = tools.read_other(call, args)
    name, _, typed = text_field(args, "skill", "command").lstrip("/").partition(" ")
    return with_skill(call, name, text_field(args, "args") or typed)


class Claude(Staged):
    name = "claude"
    # No reply withholds the output of a failed call.
    STAGES = {**USUAL_STAGES, "PostToolUseFailure": FAILED}
    ROOT_VARIABLE = "CLAUDE_PROJECT_DIR"
    TOOLS = {
        "Bash": tools.read_command,
        "PowerShell": tools.read_command,
        "Monitor": tools.read_typed,
        "Read": tools.read_file,
        "Write": read_write,
        "Edit": read_edit,
        "MultiEdit": read_edit,
        "NotebookEdit": read_edit,
        "Grep": read_search,
        "Glob": tools.read_listing,
        "WebFetch": read_fetch,
        "WebSearch": read_fetch,
        "Agent": tools.read_subagent,
        "Task": tools.read_subagent,
        "Skill": read_skill,
        "SlashCommand": read_skill,
    }
    guest: Dialect | None = None

    def caller(self, payload: Json) -> Dialect:
        has_foreign_key = "cursor_version" in payload or "timestamp" in payload
        if not payload or ("transcript_path" in payload and not has_foreign_key):
            return self
        from fg_hosts.guests import guest

        self.guest = self.guest or guest(payload) or self
        return self.guest

    def asks_human(self, payload: Json) -> bool:
        # Under an SDK, a program answers in the user's place. Another host that was started from
        # this one's shell inherits the variables, but has a session of its own.
        at_the_screen = {
            "CLAUDE_CODE_ENTRYPOINT": "cli",
            "CLAUDE_CODE_SESSION_ATTENDED": "1",
            "CLAUDE_CODE_SESSION_ID": payload.get("session_id"),
        }
        if any(os.environ.get(name, "") != value for name, value in at_the_screen.items()):
            return False
        return payload.get("permission_mode") in ASKING_MODES

    def start(self, place: Action) -> None:
        from fg_hosts.claude_shell import mask_commands

        mask_commands(place)

    def read_prompt(self, place: Action, payload: Json) -> Action:
        prompt = super().read_prompt(place, payload)
        if not prompt.text.lstrip().startswith("/"):
            return prompt
        from fg_hosts.claude_skills import with_skill

        name, *typed = prompt.text.strip().split(None, 1)
        return with_skill(prompt, name[1:], "".join(typed))

    def output(self, payload: Json) -> Any:
        reader = self.TOOLS.get(self.call(payload)[0])
        if reader in (read_write, read_edit) and "error" not in payload:
            return None  # The result holds the whole file, but the model only hears "done".
        return payload.get("tool_response", payload.get("error"))

    def block_prompt(self, message: str) -> Json:
        # Without this, the secret is echoed.
        quiet = {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": True}
        return {**self.block(message), "hookSpecificOutput": quiet}

    def replace_output(self, payload: Json, verdict: Verdict) -> Json:
        output = verdict.masked
        if verdict.decision == "deny":
            output = emptied(payload.get("tool_response"), verdict.message)
        return {"hookSpecificOutput": {"updatedToolOutput": output}}


DIALECT = Claude
