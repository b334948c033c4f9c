"""The four model APIs: their routes and errors, and where their requests hold text."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from cursor_guardrail import MAX_DEPTH, TooLarge, part, words
from fg_proxy import wire
from fg_proxy.wire import Json

ANTHROPIC_ERRORS = {401: "authentication_error", 403: "permission_error", 413: "request_too_large", 502: "api_error"}
GEMINI_ERRORS = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 502: "UNAVAILABLE"}


def openai_error(status: int, text: str) -> Json:
    kind, code = ("server_error", "upstream_failed") if status >= 500 else ("invalid_request_error", "blocked")
    return {"error": {"message": text, "type": kind, "param": None, "code": code}}


def anthropic_error(status: int, text: str) -> Json:
    return {"type": "error", "error": {"type": ANTHROPIC_ERRORS.get(status, "invalid_request_error"), "message": text}}


def gemini_error(status: int, text: str) -> Json:
    return {"error": {"code": status, "message": text, "status": GEMINI_ERRORS.get(status, "INVALID_ARGUMENT")}}


class Api(NamedTuple):
    name: str
    endings: tuple[str, ...]  # of a request's path
    history: str  # the key of the conversation
    error: Callable[[int, str], Json]


CHAT = Api("chat", words("/chat/completions"), "messages", openai_error)
RESPONSES = Api("responses", words("/responses /responses/compact /responses/input_tokens"), "input", openai_error)
MESSAGES = Api("messages", words("/messages /messages/count_tokens"), "messages", anthropic_error)
GEMINI = Api("gemini", words(":generateContent :streamGenerateContent :countTokens"), "contents", gemini_error)

# Masks are numbered in this order, whatever the order of the body's keys, so that a new turn renumbers nothing.
ROOTS = words("system instructions systemInstruction system_instruction prompt messages input contents prediction")
# Only these keys hold text. Ids, names, URLs, signatures, base64 and fields unknown here are never touched.
TEXT = set(words("text content refusal output stdout stderr logs code title context cited_text summary error reason"))
# These hold whatever a tool takes or gives, so all that is in them is text.
FREE = set(words("arguments input args response action operation variables queries"))
# The API checks these against a signature, or can read them only whole.
SEALED_TYPES = words("thinking redacted_thinking reasoning compaction")
OPAQUE = set(words("extra_content cache_control metadata partMetadata part_metadata"))


def api_for(path: str) -> Api | None:
    return next((api for api in (CHAT, RESPONSES, MESSAGES, GEMINI) if path.rstrip("/").endswith(api.endings)), None)


def request_slots(body: Json) -> Iterator[wire.Slot]:
    """Every place in a request that holds text."""
    for request in (body, part(body.get("generateContentRequest")), part(body.get("generate_content_request"))):
        yield from description_slots([request.get("tools"), request.get("functions")])
        for key in ROOTS:
            if key in request:
                yield from text_slots(request, key, True)


def description_slots(value: Any, depth: int = 0) -> Iterator[wire.Slot]:
    """Of a tool's definition only the prose: its other fields may hold credentials that are meant for the API."""
    if depth > MAX_DEPTH:
        raise TooLarge(wire.TOO_DEEP)
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, (dict, list)):
            yield from description_slots(item, depth + 1)
        elif key == "description":
            yield value, key


def text_slots(holder: Any, key: Any, is_text: bool, depth: int = 0) -> Iterator[wire.Slot]:
    if depth > MAX_DEPTH:
        raise TooLarge(wire.TOO_DEEP)
    value = holder[key]
    if isinstance(value, str) and is_text:
        yield holder, key
    elif isinstance(value, list):
        for at in range(len(value)):
            yield from text_slots(value, at, is_text, depth + 1)
    elif isinstance(value, dict) and value.get("type") not in SEALED_TYPES and value.get("thought") is not True:
        for name, item in value.items():
            bare_result = name in ("output", "content") and isinstance(item, dict) and not {"type", "parts"} & set(item)
            if name in FREE or bare_result:
                yield value, name
            elif name not in OPAQUE:
                document = name == "data" and value.get("type") == "text"
                yield from text_slots(value, name, name in TEXT or document, depth + 1)


def text_of(value: Any) -> str:
    """The text of a message, or of any part of one."""
    found = (holder[key] for holder, key in text_slots([value], 0, True))
    return "\n".join(item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in found if item)


def speaker(item: Any) -> str:
    """Who wrote one item of a history: "system", "model", "tool" or "user"."""
    role, kind = part(item).get("role"), str(part(item).get("type", ""))
    if role in ("system", "developer"):
        return "system"
    if role in ("tool", "function") or kind.endswith("_output"):
        return "tool"
    if role in ("assistant", "model") or (kind and not role):
        return "model"
    blocks = map(part, wire.listed(part(item).get("content") or part(item).get("parts")))
    results = (
        block.get("type") == "tool_result" or {"functionResponse", "function_response"} & set(block) for block in blocks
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
