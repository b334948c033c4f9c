"""Gemini CLI. To rewrite a prompt drops the chat's tool calls, so one with a secret is blocked."""

from __future__ import annotations

import json
import re

from cursor_guardrail import (
    READ,
    Action,
    Effect,
    Search,
    Verdict,
    as_dict,
    find_secrets,
    packed,
    read_edit,
    read_fetch,
    read_search,
    read_write,
    text_field,
    texts_field,
    unique,
    without_media,
)
from fg_hosts import tools
from fg_hosts.stages import AFTER, BEFORE, PROMPT, START, Staged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json, Reply

HOOK_CONTEXT = r"<hook_context>[^<]*</hook_context>\n\n"  # Gemini escapes each < inside it.
FILES_START = "\n--- Content from referenced files ---"
FILE_START = "\nContent from @"
FILES_END = "\n--- End of content ---"


def read_many(call: Action, args: Any) -> Action:
    names = texts_field(args, "include", "paths")
    effects = [tools.reading(call, name) for name in names]
    left_out = ["!" + glob for glob in texts_field(args, "exclude")]
    return call.but(kind="read", effects=effects, search=Search("", "", [*names, *left_out]))


def read_grep(call: Action, args: Any) -> Action:
    call = read_search(call, args)
    if call.search and args.get("case_sensitive") is not True:
        return call.but(search=call.search.but(ignore_case=True))
    return call


def text_of(piece: Any) -> str:
    text = as_dict(piece).get("text", piece)
    return text if isinstance(text, str) else packed(text)


class Gemini(Staged):
    name = "gemini"
    STAGES = {
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "BeforeTool": BEFORE,
        "AfterTool": AFTER,
    }
    ROOT_VARIABLE = "GEMINI_PROJECT_DIR"
    EARLY_CONTEXT = False
    FILE_START = FILE_START
    TOOLS = {
        "run_shell_command": tools.read_command,
        "read_file": tools.read_file,
        "read_many_files": read_many,
        "write_file": read_write,
        "replace": read_edit,
        "grep_search": read_grep,
        "search_file_content": read_grep,
        "glob": tools.read_listing,
        "list_directory": tools.read_listing,
        "web_fetch": read_fetch,
        "google_web_search": read_fetch,
        "invoke_agent": tools.read_subagent,
    }

    def read_prompt(self, place: Action, payload: Json) -> Action:
        """What hooks said at the start comes before what was typed, and each @file after it."""
        prompt = text_field(payload, "prompt", required=True)
        if (context := re.match(HOOK_CONTEXT, prompt)) and not find_secrets(context[0]):
            prompt = prompt[context.end() :]
        typed, _, files = prompt.partition(FILES_START)
        tail = ""
        if FILES_END in files:
            files, _, tail = files.rpartition(FILES_END)
        unnamed, *named = files.split(self.FILE_START)
        effects = []
        for file in named:
            name, _, text = file.partition(":\n")
            effects.append(Effect(READ, name, text))
        return place.but(text=typed + unnamed + tail, effects=effects)

    def mcp_tool(self, tool: str, payload: Json) -> str:
        if bare := text_field(as_dict(payload.get("mcp_context")), "tool_name"):
            return bare
        return tool[4:] if tool.startswith("mcp_") else ""

    def output(self, payload: Json) -> Any:
        response = as_dict(payload.get("tool_response"))
        content, error = response.get("llmContent"), as_dict(response.get("error")).get("message")
        if not isinstance(content, list):
            content = [content]
        pieces = without_media([*content, error])
        return "\n".join(unique(text_of(piece) for piece in pieces if piece))

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        out, err, code = super().reply(payload, verdict)
        # With nothing on standard output, standard error would be taken as the reply.
        return out or "{}", err, code

    def refusal(self, message: str) -> Reply:
        return json.dumps(self.deny(message)), "", 0

    def block(self, message: str) -> Json:
        return {"decision": "deny", "reason": message}

    def deny(self, message: str) -> Json:
        # The screen does not show a tool's reason.
        return {**self.block(message), **self.for_human(message)}

    def block_prompt(self, message: str) -> Json:
        return self.deny(message)

    def rewrite(self, stage: str, masked: Any) -> Json:
        return {"hookSpecificOutput": {"tool_input": masked}}


DIALECT = Gemini
