"""The four model APIs: their routes, their errors, and who speaks in their histories."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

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
    kind, code = (
        ("server_error", "upstream_failed")
        if status >= 500
        else ("invalid_request_error", "blocked")
    )
    return {"error": {"message": text, "type": kind, "param": None, "code": code}}


def anthropic_error(status: int, text: str) -> Json:
    return {
        "type": "error",
        "error": {"type": ANTHROPIC_ERRORS.get(status, "invalid_request_error"), "message": text},
    }


def gemini_error(status: int, text: str) -> Json:
    return {
        "error": {
            "code": status,
            "message": text,
            "status": GEMINI_ERRORS.get(status, "INVALID_ARGUMENT"),
        }
    }


class Api(NamedTuple):
    name: str
    endings: tuple[str, ...]  # of a request's path
    history: str  # the key of the conversation
    error: Callable[[int, str], Json]


CHAT = Api("chat", ("/chat/completions",), "messages", openai_error)
RESPONSES = Api(
    "responses",
    ("/responses", "/responses/compact", "/responses/input_tokens"),
    "input",
    openai_error,
)
MESSAGES = Api("messages", ("/messages", "/messages/count_tokens"), "messages", anthropic_error)
GEMINI = Api(
    "gemini",
    (":generateContent", ":streamGenerateContent", ":countTokens"),
    "contents",
    gemini_error,
)


def api_for(path: str) -> Api | None:
    return next(
        (
            api
            for api in (CHAT, RESPONSES, MESSAGES, GEMINI)
            if path.rstrip("/").endswith(api.endings)
        ),
        None,
    )


def speaker(item: Any) -> str:
    """Who wrote one item of a history: "system", "model", "tool" or "user"."""
    role, kind = as_dict(item).get("role"), str(as_dict(item).get("type", ""))
    if role in ("system", "developer"):
        return "system"
    if role in ("tool", "function") or kind.endswith("_output"):
        return "tool"
    if role in ("assistant", "model") or (kind and not role):
        return "model"
    blocks = map(as_dict, wire.listed(as_dict(item).get("content") or as_dict(item).get("parts")))
    results = (
        block.get("type") == "tool_result" or {"functionResponse", "function_response"} & set(block)
        for block in blocks
    )
    return "tool" if any(results) else "user"


def history(api: Api, body: Json) -> list[tuple[str, Any]]:
    """The conversation's items with their speakers, less the system's."""
    items = ((speaker(item), item) for item in wire.listed(body.get(api.history)))
    return [(who, item) for who, item in items if who != "system"]


def newest_turn(items: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """What came after the model last spoke. A request may end with the start of the model's answer."""
    turn: list[tuple[str, Any]] = []
    for who, item in reversed(items):
        if who != "model":
            turn.append((who, item))
        elif turn:
            break
    return turn[::-1]
