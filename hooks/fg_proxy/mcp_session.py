"""What the MCP proxy does to each line: judge the client's calls, mask the server's text, and pass all else on."""

from __future__ import annotations

import json
import threading
from typing import Any, NamedTuple

from cursor_guardrail import Action, BadInput, TooLarge, as_dict, failure, text_field
from fg_proxy import mcp_messages as mcp
from fg_proxy import wire
from fg_proxy.gate import Gate, judge, refuse
from fg_proxy.masking import MessageMasker
from fg_proxy.memory import Memory
from fg_proxy.wire import Json

CALLS = ("tools/call", "prompts/get", "resources/read")
CANCELLED = "notifications/cancelled"
URGENT = ("ping", CANCELLED, "tasks/cancel", "notifications/progress")


class Outcome(NamedTuple):
    to_server: bytes = b""
    to_client: bytes = b""


class Asked(NamedTuple):
    """What is remembered of a request until it is answered, since an answer names no method."""

    method: str = ""
    tool: str = ""
    modern: bool = False


def asked(request: Json) -> Asked:
    name = as_dict(request.get("params")).get("name")
    return Asked(
        str(request.get("method", "")),
        name if isinstance(name, str) else "",
        mcp.is_modern(request),
    )


def cancelled_key(notice: Json) -> str:
    return mcp.id_key(as_dict(notice.get("params")).get("requestId"))


def refusal(request_id: Any, request: Asked, text: str) -> Json:
    """Clients show the model a tool's failed result, but may hide an error. Other methods have only errors."""
    if request.method == "tools/call":
        return mcp.response(request_id, mcp.text_result(text, failed=True), request.modern)
    return mcp.error(request_id, mcp.PARSE_ERROR if request_id is None else mcp.REFUSED, text)


class ClientLine:
    """A line from the client, parsed. `fault` says why it cannot be inspected."""

    def __init__(self, data: bytes, whole: bool) -> None:
        self.data, self.text = data, wire.decode(data)
        self.fault: Exception | None = None
        self.value: Any = None
        try:
            if "{" in self.text or not whole:  # No message is without one.
                self.value = mcp.parse_line(self.text, whole)
        except (BadInput, TooLarge) as error:
            self.fault, self.value = error, mcp.outline(self.text)
        self.messages = [as_dict(message) for message in wire.listed(self.value)]
        self.has_call = any(message.get("method") in CALLS for message in self.messages)
        # The server may be waiting for these, and none of them depends on an earlier call.
        self.is_urgent = all(
            mcp.is_response(message) or message.get("method") in URGENT for message in self.messages
        )
        self.cancelled: set[str] = set()  # the ids of its requests that need not be sent any more

    @property
    def is_cancelled(self) -> bool:
        return 0 < len(self.cancelled) == len(self.messages)


class Session:
    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self.waiting: dict[str, Asked] = {}
        self.owed: dict[
            str, list[Json]
        ] = {}  # a batch's refusals, by an id of that batch that the server will answer
        self.unsent: dict[str, ClientLine] = {}  # by the id of each request that awaits its turn
        self.unsent_lock = threading.Lock()
        self.memory = Memory()

    # ---- From the client ----

    def announce(self, line: ClientLine) -> None:
        """Note a line as it arrives, so that a request which is cancelled in time is never sent."""
        with self.unsent_lock:
            for message in line.messages:
                if mcp.is_request(message):
                    self.unsent[mcp.id_key(message["id"])] = line
                elif message.get("method") == CANCELLED:
                    if earlier := self.unsent.get(cancelled_key(message)):
                        earlier.cancelled.add(cancelled_key(message))

    def end_wait(self, line: ClientLine, message: Json) -> bool:
        """A message's turn has come. Say whether it was cancelled meanwhile."""
        if not mcp.is_request(message):
            return False
        key = mcp.id_key(message["id"])
        with self.unsent_lock:
            if self.unsent.get(key) is line:
                del self.unsent[key]
            return key in line.cancelled

    def inspect(self, line: ClientLine) -> list[str]:
        """For each message of a line, the text of its refusal, or "". This is the part that may be slow."""
        if line.fault:
            return [self.failed(asked(line.value), line.fault)]
        return [self.objection(message, line) for message in line.messages]

    def objection(self, message: Json, line: ClientLine) -> str:
        try:
            if message.get("method") in CALLS:
                verdict = judge(self.call(message))
                if verdict.decision == "deny":
                    return verdict.message
            if slots := answer_slots(message):
                action = self.gate.action("output", str(message.get("method", "answer")))
                if MessageMasker(action, "secret.tool", personal=False).apply(slots, self.memory):
                    line.text = wire.rewrite(line.text, line.value)
                    line.data = wire.encode(line.text)
            return ""
        except Exception as error:
            return self.failed(asked(message), error)

    def call(self, message: Json) -> Action:
        method, params = message["method"], message.get("params")
        if method == "resources/read":
            action = self.gate.action("fetch", method, "FetchMcpResource")
            action.text = text_field(params, "uri", required=True)
        else:
            action = self.gate.action("mcp", method, text_field(params, "name", required=True))
            action.args = as_dict(params).get("arguments", {})
        action.masks_output = True
        return action

    def failed(self, request: Asked, error: Exception) -> str:
        return refuse(self.gate.action("mcp", request.method, request.tool), failure(error)).message

    def settle(self, line: ClientLine, objections: list[str]) -> Outcome:
        """What each side gets for an inspected line."""
        passed, refusals, errors, released = [], [], b"", b""
        for message, objection in zip(line.messages, objections):
            key = mcp.id_key(message.get("id"))
            cancelled = self.end_wait(line, message)
            passed.append(not (objection or cancelled))
            if objection and mcp.is_response(message):
                errors += mcp.line_of(refusal(message["id"], Asked(), objection))
            elif objection and not cancelled and ("id" in message or line.fault):
                refusals.append(refusal(message.get("id"), asked(message), objection))
            elif passed[-1] and mcp.is_request(message):
                self.waiting[key] = asked(message)
            elif message.get("method") == CANCELLED:
                released += self.cancel(cancelled_key(message))
        if all(passed):
            return Outcome(line.data, released)
        if not isinstance(line.value, list):
            return Outcome(errors, b"".join(map(mcp.line_of, refusals)))
        # A batch has one answer, so its refusals wait for the server's answer to the rest.
        rest = [
            (text, message)
            for text, message, ok in zip(wire.elements(line.text), line.messages, passed)
            if ok
        ]
        if refusals and (ids := [message["id"] for _, message in rest if mcp.is_request(message)]):
            self.owed[mcp.id_key(ids[0])], refusals = refusals, []
        batch = wire.encode("[" + ",".join(text for text, _ in rest) + "]\n") if rest else b""
        return Outcome(batch + errors, released + (mcp.line_of(refusals) if refusals else b""))

    def cancel(self, key: str) -> bytes:
        self.waiting.pop(key, None)
        refusals = self.owed.pop(key, None)
        return mcp.line_of(refusals) if refusals else b""

    # ---- From the server ----

    def from_server(self, data: bytes, whole: bool) -> Outcome:
        text = wire.decode(data)
        try:
            value = mcp.parse_line(text, whole)
        except BadInput:
            value = None
        except TooLarge as limit:
            return self.withhold([mcp.outline(text)], limit)
        messages = (
            [as_dict(message) for message in wire.listed(value)]
            if value is not None
            else [mcp.outline(text)]
        )
        try:
            data = self.masked(data, text, value, messages)
        except Exception as error:
            return self.withhold(messages, error)
        if refusals := self.answered(messages):
            more = json.dumps(refusals).encode()
            data = (
                data[: data.rindex(b"]")] + b"," + more[1:] + b"\n"
                if isinstance(value, list)
                else data + more + b"\n"
            )
        return Outcome(to_client=data)

    def masked(self, data: bytes, text: str, value: Any, messages: list[Json]) -> bytes:
        request = self.request_of(messages[0]) if messages else Asked()
        masker = MessageMasker(
            self.gate.action("output", request.method, request.tool), "secret.output"
        )
        if not isinstance(
            value, (dict, list)
        ):  # a banner, or a log line that went to the wrong stream
            line = [text]
            return wire.encode(line[0]) if masker.apply([(line, 0)], self.memory) else data
        payloads = (
            (message, [key for key in message if key not in ("jsonrpc", "id", "method")])
            for message in messages
        )
        slots = [slot for message, keys in payloads for slot in mcp.text_slots(message, keys)]
        if isinstance(value, list):
            slots += [(value, at) for at, item in enumerate(value) if not isinstance(item, dict)]
        return wire.encode(wire.rewrite(text, value)) if masker.apply(slots, self.memory) else data

    def request_of(self, message: Json) -> Asked:
        return (
            self.waiting.get(mcp.id_key(message["id"]), Asked())
            if mcp.is_response(message)
            else asked(message)
        )

    def answered(self, messages: list[Json]) -> list[Json]:
        """Forget the requests that these messages answer, and return the refusals that waited for them."""
        refusals = []
        for key in (mcp.id_key(message["id"]) for message in messages if mcp.is_response(message)):
            self.waiting.pop(key, None)
            refusals += self.owed.pop(key, [])
        return refusals

    def withhold(self, messages: list[Json], error: Exception) -> Outcome:
        """Drop a line that cannot be masked, and tell whoever waits on it."""
        text = self.failed(self.request_of(messages[0]), error)
        answers = [
            refusal(m["id"], self.request_of(m), text) for m in messages if mcp.is_response(m)
        ]
        errors = [refusal(m["id"], Asked(), text) for m in messages if mcp.is_request(m)]
        answers += self.answered(messages)
        return Outcome(b"".join(map(mcp.line_of, errors)), b"".join(map(mcp.line_of, answers)))


def answer_slots(message: Json) -> list[wire.Slot]:
    """The text that a client hands a server outside a call's arguments: completions, and answers to its questions."""
    if mcp.is_response(message):
        holder, keys = message, ["result"]
    else:
        holder = as_dict(message.get("params"))
        keys = (
            ["argument", "context"]
            if message.get("method") == "completion/complete"
            else ["inputResponses"]
        )
    return list(mcp.text_slots(holder, [key for key in keys if key in holder]))
