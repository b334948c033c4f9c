"""A stdio MCP server that offers fg's tools, on the revisions with a handshake and without."""

from __future__ import annotations

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from cursor_guardrail import BadInput, TooLarge, as_dict
from fg_proxy import mcp_messages as mcp
from fg_proxy.gate import Gate, prune_in_background
from fg_proxy.mcp_lines import Line, protocol_streams, read_lines
from fg_proxy.mcp_tools import TOOLS
from fg_proxy.wire import Json

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
MODERN_VERSION = "2026-07-28"
INFO = {"name": "fg", "version": "1"}
ABOUT = {
    "capabilities": {"tools": {}},
    "instructions": "These tools give advice. They run nothing and stop nothing.",
}
CACHING = {"ttlMs": 0, "cacheScope": "private"}
DISCOVERY = {
    "supportedVersions": [MODERN_VERSION],
    "_meta": {mcp.SERVER_KEY: INFO},
    **ABOUT,
    **CACHING,
}
MOST_CALLS = 16  # at a time


def handshake(params: Json) -> Json:
    version = params.get("protocolVersion")
    if version not in HANDSHAKE_VERSIONS:
        version = HANDSHAKE_VERSIONS[0]
    return {"protocolVersion": version, "serverInfo": INFO, **ABOUT}


def tool_list(modern: bool) -> Json:
    result: Json = {"tools": [tool.definition() for tool in TOOLS]}
    if modern:
        result.update(CACHING)
    return result


def answer_call(gate: Gate, request: Json) -> Json:
    params = mcp.params_of(request)
    for tool in TOOLS:
        if tool.name == params.get("name"):
            result = tool.result(gate, params.get("arguments", {}))
            return mcp.response(request["id"], result, mcp.is_modern(request))
    names = ", ".join(tool.name for tool in TOOLS)
    return mcp.error(request["id"], mcp.INVALID_PARAMS, f"The tools are {names}.")


def answer_request(gate: Gate, request: Json) -> Json:
    method = request["method"]
    modern = mcp.is_modern(request)
    if method == "initialize":
        return mcp.response(request["id"], handshake(mcp.params_of(request)), modern)
    if method == "server/discover":
        return mcp.response(request["id"], DISCOVERY, modern=True)
    if method == "tools/list":
        return mcp.response(request["id"], tool_list(modern), modern)
    if method == "tools/call":
        return answer_call(gate, request)
    if method == "ping":
        return mcp.response(request["id"], {}, modern)
    return mcp.error(request["id"], mcp.NO_SUCH_METHOD, "There is no such method.")


def version_error(request: Json) -> Json | None:
    """Without a handshake, each request names its own revision."""
    version = mcp.meta_of(request).get(mcp.VERSION_KEY, MODERN_VERSION)
    if version == MODERN_VERSION:
        return None
    if not isinstance(version, str):
        text = "The protocol version must be a string."
        return mcp.error(request["id"], mcp.INVALID_PARAMS, text)
    reply = mcp.error(request["id"], mcp.UNSUPPORTED_VERSION, "Unsupported protocol version")
    reply["error"]["data"] = {"supported": [MODERN_VERSION], "requested": version}
    return reply


def answer(gate: Gate, message: Json) -> Json | None:
    if message.keys().isdisjoint({"method", "result", "error"}):
        return mcp.error(message.get("id"), mcp.INVALID_REQUEST, "This is not a JSON-RPC message.")
    if not mcp.is_request(message):
        return None
    return version_error(message) or answer_request(gate, message)


def answer_line(gate: Gate, line: Line) -> Any:
    try:
        value = line.parse()
    except (BadInput, TooLarge) as error:
        text = f"The message could not be read: {error}."
        return mcp.error(line.outline().get("id"), mcp.PARSE_ERROR, text)
    if isinstance(value, list) and value:
        replies = [answer(gate, message) for message in mcp.messages_of(value)]
        return [reply for reply in replies if reply]
    return answer(gate, as_dict(value))


def serve(gate: Gate) -> None:
    """Answer on standard output until standard input ends."""
    writing = threading.Lock()
    prune_in_background()

    def serve_line(line: Line, client_out: IO[bytes]) -> None:
        if reply := answer_line(gate, line):
            with writing:
                client_out.write(mcp.line_of(reply))
                client_out.flush()

    with protocol_streams() as (client_in, client_out), ThreadPoolExecutor(MOST_CALLS) as pool:
        for line in read_lines(client_in):
            if b'"tools/call"' in line.data:  # Only a tool can be slow.
                pool.submit(serve_line, line, client_out)
            elif line.data.strip():
                serve_line(line, client_out)
