"""Gemini CLI. Its only way to rewrite a prompt drops the chat's tool calls, so a prompt with a secret is blocked."""

from __future__ import annotations

import json
import re

from cursor_guardrail import READ, Action, Effect, Search, Verdict, field, find_secrets, packed, part, without_media
from fg_hosts import _tools as tools
from fg_hosts._dialect import AFTER, BEFORE, PROMPT, START, Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json, Reply

HOOK_CONTEXT = r"<hook_context>[^<]*</hook_context>\n\n"  # Gemini escapes each < inside it.
FILES_START, FILE_START = "\n--- Content from referenced files ---", "\nContent from @"
FILES_END = "\n--- End of content ---"


def read_many(action: Action, args: Any) -> None:
    names = tools.texts(args, "include", "paths")
    action.kind, action.effects = "read", [tools.reading(action, name) for name in names]
    action.search = Search("", "", [*names, *("!" + glob for glob in tools.texts(args, "exclude"))])


def grep(action: Action, args: Any) -> None:
    tools.search(action, args, ignore_case=part(args).get("case_sensitive") is not True)


class Gemini(Dialect):
    name = "gemini"
    STAGES = {"SessionStart": START, "BeforeAgent": PROMPT, "BeforeTool": BEFORE, "AfterTool": AFTER}
    ROOT_VARIABLE, EARLY_CONTEXT = "GEMINI_PROJECT_DIR", False
    TOOLS = tools.by_name(
        (tools.shell, "run_shell_command"),
        (tools.read, "read_file"),
        (read_many, "read_many_files"),
        (tools.write, "write_file"),
        (tools.edit, "replace"),
        (grep, "grep_search search_file_content"),
        (tools.listing, "glob list_directory"),
        (tools.fetch, "web_fetch google_web_search"),
        (tools.subagent, "invoke_agent"),
    )

    def read_prompt(self, action: Action, payload: Json) -> None:
        """Gemini puts what any hook said at the start before what was typed, and the text of each @file after it."""
        prompt = field(payload, "prompt", required=True)
        if (context := re.match(HOOK_CONTEXT, prompt)) and not find_secrets(context[0]):
            prompt = prompt[context.end() :]
        typed, _, rest = prompt.partition(FILES_START)
        files, _, tail = rest.rpartition(FILES_END) if FILES_END in rest else (rest, "", "")
        unnamed, *named = files.split(FILE_START)
        action.text = typed + unnamed + tail
        action.effects = [Effect(READ, name, text) for name, _, text in (file.partition(":\n") for file in named)]

    def mcp_tool(self, tool: str, payload: Json) -> str:
        bare = field(part(payload.get("mcp_context")), "tool_name")
        return bare or (tool[4:] if tool.startswith("mcp_") else "")

    def output(self, payload: Json) -> Any:
        response = part(payload.get("tool_response"))
        content, error = response.get("llmContent"), part(response.get("error")).get("message")
        pieces = without_media([*(content if isinstance(content, list) else [content]), error])
        found = (part(piece).get("text", piece) for piece in pieces if piece)
        return "\n".join(dict.fromkeys(text if isinstance(text, str) else packed(text) for text in found))

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        out, err, code = super().reply(payload, verdict)
        return out or "{}", err, code  # With nothing on standard output, standard error would be taken as the reply.

    def refusal(self, message: str) -> Reply:
        return json.dumps(self.deny(message)), "", 0

    def block(self, message: str) -> Json:
        return {"decision": "deny", "reason": message}

    def deny(self, message: str) -> Json:
        return {**self.block(message), **self.for_human(message)}  # The screen does not show a tool's reason.

    def block_prompt(self, message: str) -> Json:
        return self.deny(message)

    def rewrite(self, stage: str, masked: Any) -> Json:
        return {"hookSpecificOutput": {"tool_input": masked}}


DIALECT = Gemini
