"""`fg mcp-server`: three tools with which an agent can ask fg for advice. Nothing here stops anything."""

from __future__ import annotations

import argparse
import json
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from cursor_guardrail import (
    DELETE,
    READ,
    REPLACE,
    Action,
    BadInput,
    Effect,
    TooLarge,
    as_dict,
    printable,
    resolve,
    text_field,
)
from fg_advisories.lookup import ECOSYSTEMS, look_up
from fg_cli.options import add_settings_flags
from fg_proxy import mcp_messages as mcp
from fg_proxy import wire
from fg_proxy.gate import Gate, judge, prune_in_background
from fg_proxy.masking import mask_value
from fg_proxy.memory import Memory
from fg_proxy.wire import Json

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
MODERN_VERSION = "2026-07-28"
INFO = {"name": "fg", "version": "1"}
ABOUT = {
    "capabilities": {"tools": {}},
    "instructions": "These tools give advice. They run nothing and stop nothing.",
}
CACHING = {"ttlMs": 0, "cacheScope": "private"}
VERBS = {"read": READ, "write": REPLACE, "delete": DELETE}
KINDS = ("shell", *VERBS, "fetch", "prompt")
MEMORY = Memory()  # A process serves one session.


def mask_text(action: Action, args: Json) -> str:
    return str(mask_value(action, args["text"], MEMORY))


def check_action(action: Action, args: Json) -> str:
    kind, value = args["kind"], args["value"]
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}")
    action.kind, action.cwd = (
        kind.replace("delete", "write"),
        resolve(args.get("cwd") or action.cwd, action.cwd),
    )
    if kind in VERBS:
        action.effects = [
            Effect(VERBS[kind], value, args.get("content") if kind == "write" else None)
        ]
    else:
        action.text = value
    if (
        kind == "read"
    ):  # The agent has not read this file, so its text must not leave the machine either.
        action.local_only = True
    verdict = judge(action)
    rules = list(dict.fromkeys(finding.rule for finding in verdict.findings))
    decision = "deny" if verdict.decision == "deny" else "allow"
    return json.dumps(
        {"decision": decision, "rules": rules, "message": verdict.message or verdict.notice}
    )


def package_advisories(action: Action, args: Json) -> str:
    findings = look_up(action.settings, args["ecosystem"], args["name"], args.get("version") or "")
    lines = [f"{finding.reason} {finding.step}".strip() for finding in findings]
    return (
        "\n".join(lines)
        or "No advisory is on record. That does not show that the package exists or is safe."
    )


class Tool(NamedTuple):
    run: Callable[[Action, Json], str]
    description: str
    required: dict[str, str]  # each argument is a string; these are their descriptions
    optional: dict[str, str] = {}


TOOLS = {
    "mask_text": Tool(
        mask_text,
        "Replace the secrets in a text with masks such as [GITHUB_TOKEN_1].",
        {"text": "The text to mask."},
    ),
    "check_action": Tool(
        check_action,
        "Ask whether fg would allow an action, and why not. The action is not carried out.",
        {"kind": f"One of: {', '.join(KINDS)}.", "value": "The command, path, URL or prompt."},
        {"content": "The new text of a write.", "cwd": "The folder in which the action would run."},
    ),
    "package_advisories": Tool(
        package_advisories,
        "Look up whether a package is known malware, or has known vulnerabilities or pitfalls.",
        {"ecosystem": f"One of: {', '.join(ECOSYSTEMS)}.", "name": "The package's name."},
        {"version": "An exact version."},
    ),
}


def definition(name: str, tool: Tool) -> Json:
    described = {**tool.required, **tool.optional}
    properties = {key: {"type": "string", "description": text} for key, text in described.items()}
    schema = {"type": "object", "properties": properties, "required": list(tool.required)}
    return {
        "name": name,
        "description": tool.description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": True},
    }


def call_tool(gate: Gate, name: str, args: Any) -> Json:
    tool, action = TOOLS[name], gate.action("output", name)
    try:
        for key in (*tool.required, *tool.optional):
            text_field(args, key, required=key in tool.required)
        if action.settings.problem:
            raise ValueError(action.settings.problem)
        return mcp.text_result(tool.run(action, args), failed=False)
    except (BadInput, TooLarge, ValueError) as error:
        return mcp.text_result(f"fg: {printable(str(error))}", failed=True)
    except Exception as error:
        return mcp.text_result(f"fg failed with {type(error).__name__}.", failed=True)


def version_error(request: Json) -> Json | None:
    """Without a handshake, each request names its own revision."""
    meta = as_dict(as_dict(request.get("params")).get("_meta"))
    version = meta.get(mcp.VERSION_KEY, MODERN_VERSION)
    if version == MODERN_VERSION:
        return None
    if not isinstance(version, str):
        return mcp.error(
            request["id"], mcp.INVALID_PARAMS, "The protocol version must be a string."
        )
    reply = mcp.error(request["id"], mcp.UNSUPPORTED_VERSION, "Unsupported protocol version")
    reply["error"]["data"] = {"supported": [MODERN_VERSION], "requested": version}
    return reply


def answer(gate: Gate, message: Any) -> Json | None:
    if not isinstance(message, dict) or not {"method", "result", "error"} & set(message):
        return mcp.error(
            as_dict(message).get("id"), mcp.INVALID_REQUEST, "This is not a JSON-RPC message."
        )
    if not mcp.is_request(message):
        return None
    return version_error(message) or answer_request(gate, message)


def answer_request(gate: Gate, message: Json) -> Json:
    method, params, modern = (
        message["method"],
        as_dict(message.get("params")),
        mcp.is_modern(message),
    )
    result: Json = {}
    if method == "initialize":
        version = params.get("protocolVersion")
        version = version if version in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0]
        result = {"protocolVersion": version, "serverInfo": INFO, **ABOUT}
    elif method == "server/discover":
        result = {
            "supportedVersions": [MODERN_VERSION],
            "_meta": {mcp.SERVER_KEY: INFO},
            **ABOUT,
            **CACHING,
        }
    elif method == "tools/list":
        result = {
            "tools": [definition(*row) for row in TOOLS.items()],
            **(CACHING if modern else {}),
        }
    elif method == "tools/call":
        if str(params.get("name")) not in TOOLS:
            return mcp.error(
                message["id"], mcp.INVALID_PARAMS, f"The tools are {', '.join(TOOLS)}."
            )
        result = call_tool(gate, params["name"], params.get("arguments", {}))
    elif method != "ping":
        return mcp.error(message["id"], mcp.NO_SUCH_METHOD, "There is no such method.")
    return mcp.response(message["id"], result, modern or method == "server/discover")


def answer_line(gate: Gate, data: bytes, whole: bool) -> Any:
    text = wire.decode(data)
    try:
        value = mcp.parse_line(text, whole)
    except (BadInput, TooLarge) as error:
        return mcp.error(
            mcp.outline(text).get("id"), mcp.PARSE_ERROR, f"The message could not be read: {error}."
        )
    if isinstance(value, list) and value:
        return [reply for message in value if (reply := answer(gate, message))]
    return answer(gate, value)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings_flags(parser)


def run(args: argparse.Namespace) -> int:
    gate = Gate(
        "mcp-server", args.config, args.local, FG_OVERRIDE_TIMEOUT_SEC="0"
    )  # A question raises no dialog.
    writing = threading.Lock()
    prune_in_background()

    def serve(data: bytes, whole: bool) -> None:
        if reply := answer_line(gate, data, whole):
            with writing:
                client_out.write(mcp.line_of(reply))
                client_out.flush()

    with mcp.protocol_streams() as (client_in, client_out), ThreadPoolExecutor(16) as pool:
        for data, whole in mcp.lines(client_in):
            if b'"tools/call"' in data:  # Only a tool can be slow.
                pool.submit(serve, data, whole)
            elif data.strip():
                serve(data, whole)
    return 0
