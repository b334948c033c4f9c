"""The made-up actions by which an install is tried out, and the meaning of the hook's reply."""

from __future__ import annotations

from cursor_guardrail import Fields, as_dict, unpacked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cursor_guardrail import Json

KINDS = ("prompt", "read", "shell", "write", "mcp")
PASSED, DENIED, MASKED, FAILED = "pass", "deny", "mask", "error"

# The keys of all the hosts' replies
DECISION_KEYS = ("permission", "permissionDecision", "decision")
REWRITE_KEYS = ("modifiedPrompt", "updatedInput", "tool_input", "modifiedArgs")


class Probe(Fields):
    kind: str  # one of KINDS
    chat: str
    cwd: str
    text: str = ""  # the prompt, command, file text or MCP argument
    path: str = ""


class Event(Fields):
    """A probe in a host's own form."""

    name: str
    payload: Json


class Output(Fields):
    """What the hook's process left."""

    stdout: str
    stderr: str
    code: int


class Outcome(Fields):
    """What a host makes of a reply to a gate."""

    verdict: str  # PASSED, DENIED, MASKED or FAILED
    text: str  # the denial's reason, the masked prompt, or what went wrong


def json_outcome(reply_text: str, output: Output) -> Outcome:
    """`reply_text` is the part of the output that the host reads."""
    reply = unpacked(reply_text)
    if output.code or not isinstance(reply, dict):
        said = (output.stderr or output.stdout).strip()
        return Outcome(FAILED, f"exit code {output.code}: {said or 'no reply'}")
    reply = {**reply, **as_dict(reply.get("hookSpecificOutput"))}
    decisions = [reply.get(key) for key in DECISION_KEYS]
    if "deny" in decisions or "block" in decisions or reply.get("continue") is False:
        reason = reply.get("user_message") or reply.get("permissionDecisionReason")
        return Outcome(DENIED, str(reason or reply.get("reason")))
    if any(key in reply for key in REWRITE_KEYS):
        return Outcome(MASKED, reply.get("modifiedPrompt", ""))
    return Outcome(PASSED, "")
