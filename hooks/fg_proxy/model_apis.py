"""The four model APIs: their routes, their errors, and who speaks in their histories."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cursor_guardrail import as_dict
from fg_proxy import wire
from fg_proxy.wire import Json

ANTHROPIC_ERRORS = {
    401: "authentication_error",
    403: "permission_error",
    413: "request_too_large",
    502: "api_error",
}
GEMINI_ERRORS = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 502: "UNAVAILABLE"}


def openai_error(status: int, text: str) -> Json:
    kind, code = "invalid_request_error", "blocked"
    if status >= 500:
        kind, code = "server_error", "upstream_failed"
    return {"error": {"message": text, "type": kind, "param": None, "code": code}}


def anthropic_error(status: int, text: str) -> Json:
    kind = ANTHROPIC_ERRORS.get(status, "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": text}}


def gemini_error(status: int, text: str) -> Json:
    kind = GEMINI_ERRORS.get(status, "INVALID_ARGUMENT")
    return {"error": {"code": status, "message": text, "status": kind}}


@dataclass(frozen=True)
class Api:
    name: str
    endings: tuple[str, ...]  # of a request's path
    history: str  # the key of the conversation
    error: Callable[[int, str], Json]
    needs_history: bool = False  # A request without that list is not for this API.


CHAT = Api(
    "chat",
    endings=("/chat/completions",),
    history="messages",
    error=openai_error,
    needs_history=True,
)
RESPONSES = Api(
    "responses",
    endings=("/responses", "/responses/compact", "/responses/input_tokens"),
    history="input",
    error=openai_error,
)
MESSAGES = Api(
    "messages",
    endings=("/messages", "/messages/count_tokens"),
    history="messages",
    error=anthropic_error,
    needs_history=True,
)
GEMINI = Api(
    "gemini",
    endings=(":generateContent", ":streamGenerateContent", ":countTokens"),
    history="contents",
    error=gemini_error,
)


def api_for(path: str) -> Api | None:
    for api in (CHAT, RESPONSES, MESSAGES, GEMINI):
        if path.rstrip("/").endswith(api.endings):
            return api
    return None


# ---- Histories

SYSTEM, MODEL, TOOL, USER = "system", "model", "tool", "user"


@dataclass(frozen=True)
class Said:
    """One item of a history."""

    speaker: str
    item: Any


def is_tool_result(block: Json) -> bool:
    is_geminis = "functionResponse" in block or "function_response" in block
    return is_geminis or block.get("type") == "tool_result"


def speaker(item: Json) -> str:
    role = item.get("role")
    kind = str(item.get("type", ""))
    if role in ("system", "developer"):
        return SYSTEM
    if role in ("tool", "function") or kind.endswith("_output"):
        return TOOL
    if role in ("assistant", "model") or (kind and not role):
        return MODEL
    blocks = wire.listed(item.get("content") or item.get("parts"))
    if any(is_tool_result(as_dict(block)) for block in blocks):
        return TOOL
    return USER


def history(api: Api, body: Json) -> list[Said]:
    """The conversation, less what the system said."""
    items = (Said(speaker(as_dict(item)), item) for item in wire.listed(body.get(api.history)))
    return [said for said in items if said.speaker != SYSTEM]


def newest_turn(conversation: list[Said]) -> list[Said]:
    """What came after the model last spoke. A request may end with the start of its answer."""
    turn: list[Said] = []
    for said in reversed(conversation):
        if said.speaker != MODEL:
            turn.append(said)
        elif turn:
            break
    return turn[::-1]
