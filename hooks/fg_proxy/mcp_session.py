"""What the MCP proxy does to each line.

It judges the client's calls, masks the server's text, and passes all else on.
"""

from __future__ import annotations

import json
import threading
from dataclasses import dataclass, field
from typing import Any

from cursor_guardrail import (
    SECRET_OUTPUT,
    SECRET_TOOL,
    Action,
    BadInput,
    TooLarge,
    failure,
    text_field,
)
from fg_proxy import coding, wire
from fg_proxy import mcp_messages as mcp
from fg_proxy.gate import Gate, judge, refuse
from fg_proxy.masking import MessageMasker
from fg_proxy.mcp_lines import ClientLine, Line
from fg_proxy.memory import Memory
from fg_proxy.wire import Json


@dataclass(frozen=True)
class Outcome:
    to_server: bytes = b""
    to_client: bytes = b""


@dataclass(frozen=True)
class Asked:
    """What is remembered of a request until it is answered, since an answer names no method."""

    method: str = ""
    tool: str = ""
    modern: bool = False


@dataclass
class Fates:
    """What becomes of the messages of one line from the client."""

    passed: list[int] = field(default_factory=list)  # their places in the line
    refusals: list[Json] = field(default_factory=list)  # for the client, whose requests they answer
    errors: list[Json] = field(default_factory=list)  # for the server, in place of answers
    released: bytes = b""  # for the client: refusals that waited for a request now cancelled


def asked(request: Json) -> Asked:
    name = mcp.params_of(request).get("name")
    tool = name if isinstance(name, str) else ""
    return Asked(str(request.get("method", "")), tool, mcp.is_modern(request))


def refusing_reply(request_id: Any, request: Asked, text: str) -> Json:
    """Clients show the model a tool's failed result, but may hide an error.

    Other methods have only errors.
    """
    if request.method == "tools/call":
        return mcp.response(request_id, mcp.text_result(text, failed=True), request.modern)
    if request_id is None:
        return mcp.error(None, mcp.PARSE_ERROR, text)
    return mcp.error(request_id, mcp.REFUSED, text)


def with_refusals(data: bytes, refusals: list[Json], is_batch: bool) -> bytes:
    """The server's answer to a batch, and the proxy's answers to the rest of that batch."""
    more = json.dumps(refusals).encode()
    if is_batch:
        return data[: data.rindex(b"]")] + b"," + more.removeprefix(b"[") + b"\n"
    return data + more + b"\n"


class Session:
    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self.waiting: dict[str, Asked] = {}
        # A batch's refusals, by an id of that batch that the server will answer
        self.owed: dict[str, list[Json]] = {}
        self.unsent: dict[str, ClientLine] = {}  # by the id of each request that awaits its turn
        self.unsent_lock = threading.Lock()
        self.memory = Memory()

    def failed(self, request: Asked, error: Exception) -> str:
        """Log that a message could not be checked, and return the text of its refusal."""
        action = self.gate.action("mcp", request.method, request.tool)
        return refuse(action, failure(error)).message

    def forget(self, key: str) -> list[Json]:
        """A request is answered or cancelled. Return the refusals that waited for it."""
        self.waiting.pop(key, None)
        return self.owed.pop(key, [])

    # ---- From the client, as a line arrives

    def announce(self, line: ClientLine) -> None:
        """Note a line at once, so that a request which is cancelled in time is never sent."""
        with self.unsent_lock:
            for message in line.messages:
                if mcp.is_request(message):
                    self.unsent[mcp.id_key(message)] = line
                elif mcp.is_cancellation(message):
                    key = mcp.cancelled_key(message)
                    if key in self.unsent:
                        self.unsent[key].cancelled.add(key)

    def inspect(self, line: ClientLine) -> list[str]:
        """For each message, the text of its refusal, or "". This is the part that may be slow."""
        if line.fault:
            return [self.failed(asked(line.value), line.fault)]
        return [self.objection(message, line) for message in line.messages]

    def objection(self, message: Json, line: ClientLine) -> str:
        try:
            if mcp.is_call(message):
                verdict = judge(self.read_call(message))
                if verdict.decision == "deny":
                    return verdict.message
            self.mask_answers(message, line)
        except Exception as error:
            return self.failed(asked(message), error)
        return ""

    def read_call(self, message: Json) -> Action:
        method = message["method"]
        params = message.get("params")
        if method == "resources/read":
            uri = text_field(params, "uri", required=True)
            call = self.gate.action("fetch", method, "FetchMcpResource")
            return call.but(text=uri, masks_output=True)
        call = self.gate.action("mcp", method, text_field(params, "name", required=True))
        return call.but(args=mcp.params_of(message).get("arguments", {}), masks_output=True)

    def mask_answers(self, message: Json, line: ClientLine) -> None:
        if not (slots := mcp.client_slots(message)):
            return
        action = self.gate.action("output", str(message.get("method", "answer")))
        if MessageMasker(action, SECRET_TOOL, personal=False).apply(slots, self.memory):
            line.rewrite()

    # ---- From the client, when a line's turn has come

    def settle(self, line: ClientLine, objections: list[str]) -> Outcome:
        """What each side gets for an inspected line."""
        fates = self.fates_of(line, objections)
        if len(fates.passed) == len(line.messages):
            return Outcome(to_server=line.data, to_client=fates.released)
        if isinstance(line.value, list):
            return self.split_batch(line, fates)
        return Outcome(to_server=mcp.lines_of(fates.errors), to_client=mcp.lines_of(fates.refusals))

    def fates_of(self, line: ClientLine, objections: list[str]) -> Fates:
        fates = Fates()
        for at, (message, objection) in enumerate(zip(line.messages, objections)):
            cancelled = self.end_wait(line, message)
            passes = not (objection or cancelled)
            if passes:
                fates.passed.append(at)
            awaits_reply = not cancelled and ("id" in message or line.fault)
            if objection and mcp.is_response(message):
                fates.errors.append(refusing_reply(message["id"], Asked(), objection))
            elif objection and awaits_reply:
                fates.refusals.append(refusing_reply(message.get("id"), asked(message), objection))
            elif passes and mcp.is_request(message):
                self.waiting[mcp.id_key(message)] = asked(message)
            elif mcp.is_cancellation(message):
                fates.released += mcp.batch_of(self.forget(mcp.cancelled_key(message)))
        return fates

    def end_wait(self, line: ClientLine, message: Json) -> bool:
        """Say whether a message was cancelled while it waited."""
        if not mcp.is_request(message):
            return False
        key = mcp.id_key(message)
        with self.unsent_lock:
            if self.unsent.get(key) is line:
                del self.unsent[key]
            return key in line.cancelled

    def split_batch(self, line: ClientLine, fates: Fates) -> Outcome:
        """A batch has one answer, so its refusals wait for the server's answer to the rest."""
        rest = b""
        if fates.passed:
            texts = list(wire.elements(line.text))
            rest = coding.encode("[" + ",".join(texts[at] for at in fates.passed) + "]\n")
        to_server = rest + mcp.lines_of(fates.errors)
        requests = [line.messages[at] for at in fates.passed if mcp.is_request(line.messages[at])]
        if fates.refusals and requests:
            self.owed[mcp.id_key(requests[0])] = fates.refusals
            return Outcome(to_server, to_client=fates.released)
        return Outcome(to_server, to_client=fates.released + mcp.batch_of(fates.refusals))

    # ---- From the server

    def from_server(self, line: Line) -> Outcome:
        try:
            value = line.parse()
        except BadInput:
            value = None
        except TooLarge as limit:
            return self.withhold([line.outline()], limit)
        messages = [line.outline()] if value is None else mcp.messages_of(value)
        try:
            data = self.masked(line, value, messages)
        except Exception as error:
            return self.withhold(messages, error)
        if refusals := self.answered(messages):
            data = with_refusals(data, refusals, is_batch=isinstance(value, list))
        return Outcome(to_client=data)

    def masked(self, line: Line, value: Any, messages: list[Json]) -> bytes:
        request = self.request_of(messages[0]) if messages else Asked()
        action = self.gate.action("output", request.method, request.tool)
        masker = MessageMasker(action, SECRET_OUTPUT)
        if isinstance(value, (dict, list)):
            if masker.apply(mcp.server_slots(value), self.memory):
                return coding.encode(wire.rewrite(line.text, value))
            return line.data
        # It is a banner, or a log line that went to the wrong stream.
        holder = [line.text]
        masker.apply([(holder, 0)], self.memory)
        return coding.encode(holder[0])

    def request_of(self, message: Json) -> Asked:
        if mcp.is_response(message):
            return self.waiting.get(mcp.id_key(message), Asked())
        return asked(message)

    def answered(self, messages: list[Json]) -> list[Json]:
        """Forget the requests that these answer, and return the refusals that waited for them."""
        refusals = []
        for message in filter(mcp.is_response, messages):
            refusals += self.forget(mcp.id_key(message))
        return refusals

    def withhold(self, messages: list[Json], error: Exception) -> Outcome:
        """Drop a line that cannot be masked, and tell whoever waits on it."""
        text = self.failed(self.request_of(messages[0]), error)
        answers = []
        errors = []
        for message in messages:
            if mcp.is_response(message):
                answers.append(refusing_reply(message["id"], self.request_of(message), text))
            elif mcp.is_request(message):
                errors.append(refusing_reply(message["id"], Asked(), text))
        answers += self.answered(messages)
        return Outcome(to_server=mcp.lines_of(errors), to_client=mcp.lines_of(answers))
