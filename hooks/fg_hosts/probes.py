"""Events in each host's own form, and the meaning of a hook's reply there, so that the CLI can try out an install."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cursor_guardrail import as_dict, unpacked

if TYPE_CHECKING:
    from cursor_guardrail import Json
    from fg_hosts.catalogue import Host

KINDS = ("prompt", "read", "shell", "write", "mcp")
# Each host's names for its tools, in the order read, shell, write, MCP.
TOOLS = {
    "claude": ("Read", "Bash", "Write", "mcp__fg__probe"),
    "codex": ("Bash", "Bash", "apply_patch", "mcp__fg__probe"),
    "gemini": ("read_file", "run_shell_command", "write_file", "mcp_fg_probe"),
    "copilot": ("view", "bash", "create", "fg-probe"),
    "devin": ("read", "exec", "write", "mcp__fg__probe"),
}


def probe(
    host: Host, kind: str, chat: str, cwd: str, text: str = "", path: str = ""
) -> tuple[str, Json]:
    """An event's name and payload. `text` is the prompt, command, file text or MCP argument; `path` is the file."""
    if host.name == "cursor":
        event, fields = cursor_fields(kind, text, path)
        common = {"cursor_version": "probe", "conversation_id": chat, "workspace_roots": [cwd]}
        return event, {"hook_event_name": event, **common, **fields}
    if host.name == "windsurf":
        event, fields = windsurf_fields(kind, text, path, cwd)
        return event, {"agent_action_name": event, "trajectory_id": chat, "tool_info": fields}
    event = host.gates[kind != "prompt"]
    tool, args = (
        dict(zip(KINDS[1:], TOOLS[host.name])).get(kind),
        tool_arguments(host, kind, text, path),
    )
    if host.name == "copilot":
        fields = {"toolName": tool, "toolArgs": args} if tool else {"prompt": text}
        return event, {"sessionId": chat, "timestamp": 0, "cwd": cwd, **fields}
    fields = {"tool_name": tool, "tool_input": args} if tool else {"prompt": text}
    return event, {
        "hook_event_name": event,
        "session_id": chat,
        "transcript_path": "",
        "cwd": cwd,
        **fields,
    }


def cursor_fields(kind: str, text: str, path: str) -> tuple[str, Json]:
    events: dict[str, tuple[str, Json]] = {
        "prompt": ("beforeSubmitPrompt", {"prompt": text}),
        "read": ("beforeReadFile", {"file_path": path, "content": text}),
        "shell": ("beforeShellExecution", {"command": text}),
        "write": (
            "preToolUse",
            {"tool_name": "Write", "tool_input": {"file_path": path, "content": text}},
        ),
        "mcp": ("beforeMCPExecution", {"tool_name": "probe", "tool_input": {"text": text}}),
    }
    return events[kind]


def windsurf_fields(kind: str, text: str, path: str, cwd: str) -> tuple[str, Json]:
    events: dict[str, tuple[str, Json]] = {
        "prompt": ("pre_user_prompt", {"user_prompt": text}),
        "read": ("pre_read_code", {"file_path": path}),
        "shell": ("pre_run_command", {"command_line": text, "cwd": cwd}),
        "write": (
            "pre_write_code",
            {"file_path": path, "edits": [{"old_string": "", "new_string": text}]},
        ),
        "mcp": (
            "pre_mcp_tool_use",
            {"mcp_tool_name": "probe", "mcp_tool_arguments": {"text": text}},
        ),
    }
    return events[kind]


def tool_arguments(host: Host, kind: str, text: str, path: str) -> Json:
    if host.name == "codex" and kind == "read":  # Codex reads files through its shell.
        import shlex

        return {"command": f"cat {shlex.quote(path)}"}
    if host.name == "codex" and kind == "write":
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return {"command": f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"}
    file, content = ("path", "file_text") if host.name == "copilot" else ("file_path", "content")
    forms = {"read": {file: path}, "shell": {"command": text}, "write": {file: path, content: text}}
    return forms.get(kind, {"text": text})


def outcome(host: Host, event: str, stdout: str, stderr: str, code: int) -> tuple[str, str]:
    """What a reply to a gate means: "deny" and its reason, "mask" and the new prompt, "pass", or "error" and why."""
    if host.name == "windsurf" and code in (0, 2):
        return (
            ("deny", stderr.strip())
            if "Blocked by" in stderr
            else ("error", stderr)
            if code
            else ("pass", stdout)
        )
    lines = stdout.strip().splitlines()
    silent = (
        "" if host.name == "cursor" else "{}"
    )  # Under failClosed, Cursor takes silence for a failure.
    reply: Any = unpacked((lines[-1] if host.name == "copilot" else stdout) if lines else silent)
    if code or not isinstance(reply, dict):
        return "error", f"exit code {code}: {(stderr or stdout).strip() or 'no reply'}"
    reply = {**reply, **as_dict(reply.get("hookSpecificOutput"))}
    verbs = [reply.get(key) for key in ("permission", "permissionDecision", "decision")]
    if "deny" in verbs or "block" in verbs or reply.get("continue") is False:
        return "deny", str(
            reply.get("user_message")
            or reply.get("permissionDecisionReason")
            or reply.get("reason")
        )
    masked = reply.keys() & {"modifiedPrompt", "updatedInput", "tool_input", "modifiedArgs"}
    return "mask" if masked else "pass", reply.get("modifiedPrompt", "")
