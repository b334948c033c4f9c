"""The shapes of MCP's messages, on the revisions with a handshake and on those without."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from cursor_guardrail import MAX_DEPTH, as_dict, too_deep
from fg_proxy import wire
from fg_proxy.wire import Json

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
SERVER_KEY = "io.modelcontextprotocol/serverInfo"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_SUCH_METHOD = -32601
INVALID_PARAMS = -32602
REFUSED = -32000
UNSUPPORTED_VERSION = -32022

# These are no sets, since a peer may send a list as a method, and that has no hash.
CALLS = ("tools/call", "prompts/get", "resources/read")
CANCELLED = "notifications/cancelled"
URGENT = ("ping", CANCELLED, "tasks/cancel", "notifications/progress")

ENVELOPE = {"jsonrpc", "id", "method"}
# The other side must get these back exactly, or they hold base64.
OPAQUE = {
    "requestState",
    "nextCursor",
    "progressToken",
    "requestId",
    "taskId",
    "elicitationId",
    "toolUseId",
    "blob",
}


# ---- Reading


def messages_of(value: Any) -> list[Json]:
    """The one message of a line, or those of its batch."""
    return [as_dict(message) for message in wire.listed(value)]


def is_request(message: Any) -> bool:
    return isinstance(message, dict) and "method" in message and "id" in message


def is_response(message: Any) -> bool:
    return isinstance(message, dict) and "method" not in message and "id" in message


def is_call(message: Json) -> bool:
    return message.get("method") in CALLS


def is_cancellation(message: Json) -> bool:
    return message.get("method") == CANCELLED


def is_urgent(message: Json) -> bool:
    """The server may be waiting for these, and none of them depends on an earlier call."""
    return is_response(message) or message.get("method") in URGENT


def params_of(message: Json) -> Json:
    return as_dict(message.get("params"))


def meta_of(request: Json) -> Json:
    return as_dict(params_of(request).get("_meta"))


def is_modern(request: Json) -> bool:
    return VERSION_KEY in meta_of(request)


def id_key(message: Json) -> str:
    """Ids 1 and "1" are two ids."""
    return repr(message["id"])


def cancelled_key(cancellation: Json) -> str:
    return id_key({"id": params_of(cancellation).get("requestId")})


# ---- Writing


def text_result(text: str, failed: bool) -> Json:
    return {"isError": failed, "content": [{"type": "text", "text": text}]}


def response(request_id: Any, result: Json, modern: bool) -> Json:
    if modern:
        result = {"resultType": "complete", **result}
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def error(request_id: Any, code: int, text: str) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


def line_of(message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def lines_of(messages: list[Json]) -> bytes:
    return b"".join(map(line_of, messages))


def batch_of(messages: list[Json]) -> bytes:
    """JSON-RPC forbids an empty batch."""
    return line_of(messages) if messages else b""


# ---- Where a message holds text


def server_slots(value: Any) -> list[wire.Slot]:
    """The text in a server's message or batch."""
    slots: list[wire.Slot] = []
    for message in messages_of(value):
        slots += text_slots(message, [key for key in message if key not in ENVELOPE])
    if isinstance(value, list):
        slots += [(value, at) for at, item in enumerate(value) if not isinstance(item, dict)]
    return slots


def client_slots(message: Json) -> list[wire.Slot]:
    """The text that a client hands over outside a call: completions, and answers to questions."""
    if is_response(message):
        return slots_under(message, "result")
    if message.get("method") == "completion/complete":
        return slots_under(params_of(message), "argument", "context")
    return slots_under(params_of(message), "inputResponses")


def slots_under(holder: Json, *keys: str) -> list[wire.Slot]:
    return list(text_slots(holder, [key for key in keys if key in holder]))


def text_slots(holder: Any, keys: Iterable[Any], depth: int = 0) -> Iterator[wire.Slot]:
    """The places under these keys that hold text for a model or a person."""
    if depth > MAX_DEPTH:
        raise too_deep()
    for key in keys:
        value = holder[key]
        if isinstance(value, str) or wire.is_lines(value) or key in ("structuredContent", "data"):
            yield holder, key
        elif isinstance(value, list):
            yield from text_slots(value, range(len(value)), depth + 1)
        elif isinstance(value, dict):
            yield from text_slots(value, text_keys(value), depth + 1)


def text_keys(fields: Json) -> list[str]:
    """All but those of opaque state and base64."""
    kept = None
    if fields.get("type") in ("image", "audio"):
        kept = "data"
    elif fields.get("mode") == "url":
        # The URL of an elicitation is for the user's browser, and often carries a one-time token.
        kept = "url"
    return [key for key in fields if key not in OPAQUE and key != kept]
