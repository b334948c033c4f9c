"""The shapes of MCP's messages, on the revisions with a handshake and on those without."""

from __future__ import annotations

import contextlib
import json
import re
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

from cursor_guardrail import MAX_DEPTH, TooLarge, as_dict, unpacked
from fg_proxy import wire
from fg_proxy.wire import Json

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
SERVER_KEY = "io.modelcontextprotocol/serverInfo"
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, REFUSED = (
    -32700,
    -32600,
    -32601,
    -32602,
    -32000,
)
UNSUPPORTED_VERSION = -32022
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
ENDS = 4096
SCALAR = r'\s*("\w+")\s*:\s*("(?:[^"\\]|\\.)*"|-?\d+)\s*'


@contextlib.contextmanager
def protocol_streams() -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Standard input and output, for messages alone: whatever a check prints goes to standard error."""
    with open(0, "rb", closefd=False) as source, open(1, "wb", closefd=False) as sink:
        with contextlib.redirect_stdout(sys.stderr):
            yield source, sink


def lines(stream: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    """Each line, and whether it is whole. Of a line past the limit only the two ends are kept."""
    while line := stream.readline(wire.MAX_MESSAGE + 1):
        if len(line) <= wire.MAX_MESSAGE or line.endswith(b"\n"):
            yield line, True
            continue
        head, line = line[:ENDS], line[-ENDS:]
        while not line.endswith(b"\n") and (more := stream.readline(1 << 20)):
            line = (line + more)[-ENDS:]
        yield head + line, False


def parse_line(text: str, whole: bool) -> Any:
    if not whole:
        raise TooLarge(wire.TOO_LONG)
    return wire.parse(text)


def outline(text: str) -> Json:
    """The id and method of a message that cannot be parsed, so that its sender is not left waiting.

    Some SDKs write them before the payload, and some after it.
    """
    first = re.match(rf"\W*?\{{(?:{SCALAR},)*", text[:ENDS])
    last = re.search(rf"(?:,{SCALAR})+\}}\s*$", text[-ENDS:])
    members = re.findall(SCALAR, "".join(match[0] for match in (first, last) if match))
    return {unpacked(name): unpacked(value) for name, value in members}


def is_request(message: Any) -> bool:
    return isinstance(message, dict) and "method" in message and "id" in message


def is_response(message: Any) -> bool:
    return isinstance(message, dict) and "method" not in message and "id" in message


def id_key(value: Any) -> str:
    """Ids 1 and "1" are two ids."""
    return repr(value)


def is_modern(request: Json) -> bool:
    return VERSION_KEY in as_dict(as_dict(request.get("params")).get("_meta"))


def text_result(text: str, failed: bool) -> Json:
    return {"isError": failed, "content": [{"type": "text", "text": text}]}


def response(request_id: Any, result: Json, modern: bool) -> Json:
    return {
        "jsonrpc": "2.0",
        "id": request_id,
        "result": {"resultType": "complete", **result} if modern else result,
    }


def error(request_id: Any, code: int, text: str) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


def line_of(message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def text_slots(holder: Any, keys: Any, depth: int = 0) -> Iterator[wire.Slot]:
    """The places under these keys that hold text for a model or a person: all but opaque state and base64."""
    if depth > MAX_DEPTH:
        raise TooLarge(wire.TOO_DEEP)
    for key in keys:
        value = holder[key]
        if isinstance(value, str) or wire.is_lines(value) or key in ("structuredContent", "data"):
            yield holder, key
        elif isinstance(value, list):
            yield from text_slots(value, range(len(value)), depth + 1)
        elif isinstance(value, dict):
            # The URL of an elicitation is for the user's browser, and often carries a one-time token.
            own = (
                "data"
                if value.get("type") in ("image", "audio")
                else "url"
                if value.get("mode") == "url"
                else None
            )
            yield from text_slots(
                value, [name for name in value if name not in OPAQUE and name != own], depth + 1
            )
