"""Claude Code. Cursor, Devin, Copilot CLI and VS Code run its hooks too, with payloads of their own."""

from __future__ import annotations

from cursor_guardrail import Action, Cursor, Verdict, field
from fg_hosts import _tools as tools
from fg_hosts._dialect import FAILED, Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json


def emptied(value: Any, message: str, depth: int = 3) -> Any:
    """A tool's output with the message in place of every text. Claude Code ignores one that has lost its shape."""
    if isinstance(value, dict):
        kept = value.items() if depth else ()
        return {key: item if key in ("type", "mode") else emptied(item, message, depth - 1) for key, item in kept}
    if isinstance(value, list):
        return [{"type": "text", "text": message}] if depth == 3 else []
    return message if isinstance(value, str) else value


def skill(action: Action, args: Any) -> None:
    from fg_hosts.claude_skills import add_skill

    tools.other(action, args)
    name, _, typed = field(args, "skill", "command").lstrip("/").partition(" ")
    add_skill(action, name, field(args, "args") or typed)


class Claude(Dialect):
    name = "claude"
    STAGES = {**Dialect.STAGES, "PostToolUseFailure": FAILED}  # No reply withholds the output of a failed call.
    ROOT_VARIABLE = "CLAUDE_PROJECT_DIR"
    TOOLS = tools.by_name(
        (tools.shell, "Bash PowerShell"),
        (tools.typed, "Monitor"),
        (tools.read, "Read"),
        (tools.write, "Write"),
        (tools.edit, "Edit MultiEdit NotebookEdit"),
        (tools.search, "Grep"),
        (tools.listing, "Glob"),
        (tools.fetch, "WebFetch WebSearch"),
        (tools.subagent, "Agent Task"),
        (skill, "Skill SlashCommand"),
    )
    guest: Cursor | None = None

    def caller(self, payload: Json) -> Cursor:
        if not payload or ("transcript_path" in payload and not payload.keys() & {"cursor_version", "timestamp"}):
            return self
        from fg_hosts._guests import guest

        self.guest = self.guest or guest(payload) or self
        return self.guest

    def read_prompt(self, action: Action, payload: Json) -> None:
        super().read_prompt(action, payload)
        if action.text.lstrip().startswith("/"):
            from fg_hosts.claude_skills import add_skill

            name, *typed = action.text.strip().split(None, 1)
            add_skill(action, name[1:], "".join(typed))

    def output(self, payload: Json) -> Any:
        if self.TOOLS.get(self.call(payload)[0]) in (tools.write, tools.edit) and "error" not in payload:
            return None  # The result holds the whole file, but the model is only told that the edit was made.
        return payload.get("tool_response", payload.get("error"))

    def block_prompt(self, message: str) -> Json:
        quiet = {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": True}  # Else the secret is echoed.
        return {**self.block(message), "hookSpecificOutput": quiet}

    def replace_output(self, payload: Json, verdict: Verdict) -> Json:
        failed = verdict.decision == "deny"
        output = emptied(payload.get("tool_response"), verdict.message) if failed else verdict.masked
        return {"hookSpecificOutput": {"updatedToolOutput": output}}


DIALECT = Claude
