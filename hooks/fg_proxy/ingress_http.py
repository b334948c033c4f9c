"""One connection to the ingress: judge each request, send it on, and stream the reply back."""

from __future__ import annotations

import contextlib
import http.client
import json
import socket
import time
from email.message import Message
from http.server import BaseHTTPRequestHandler
from typing import Any

from cursor_guardrail import SETUP_SETTINGS, Action, TooLarge, failure
from fg_proxy import wire
from fg_proxy.gate import judge, refuse
from fg_proxy.ingress_requests import HEALTH, TOKEN_HEADER, Refusal, admit, read_body, route_of
from fg_proxy.ingress_server import Ingress
from fg_proxy.model_apis import CHAT, GEMINI, MESSAGES, Api, api_for
from fg_proxy.model_audit import ReplyAudit
from fg_proxy.model_guard import Inspected, inspect_request
from fg_proxy.upstream import Link
from fg_rules.catalogue import INGRESS_TARGET, INGRESS_UNREADABLE

HOP_BY_HOP = {
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
}
NOT_SENT_ON = {
    "host",
    "content-length",
    "accept-encoding",
    "expect",
    "http2-settings",
    TOKEN_HEADER.lower(),
}
CLIENT_SECONDS = 600
LINGER_SECONDS = 5

OTHER_PATH = INGRESS_UNREADABLE.finding(
    "The ingress cannot inspect a body for this path.",
    step="It serves chat completions, responses, messages and generateContent.",
)
REDIRECTED = INGRESS_TARGET.finding(
    "The upstream redirected this request, and the client would send it there without its masks.",
    step="Give --upstream the API's final address.",
)


def end_to_end(headers: Message, dropped: set[str]) -> list[tuple[str, str]]:
    named = headers.get("Connection", "").lower().replace(",", " ").split()
    left_out = {*HOP_BY_HOP, *dropped, *named}
    return [(name, value) for name, value in headers.items() if name.lower() not in left_out]


def callers_api(headers: Message) -> Api:
    """Whose errors a client can read, where its path does not tell."""
    if "anthropic-version" in headers:
        return MESSAGES
    if "x-goog-api-key" in headers:
        return GEMINI
    return CHAT


class Handler(BaseHTTPRequestHandler):
    server: Ingress
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = CLIENT_SECONDS

    def handle(self) -> None:
        with contextlib.closing(Link(self.server.upstream)) as self.link:
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Gemini's key may be in the URL, so no request is logged."""

    def do_POST(self) -> None:
        with self.server.job():
            refused = self.answer()
        if refused:
            self.linger()

    do_GET = do_HEAD = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_CONNECT = do_POST

    def answer(self) -> bool:
        """Say whether it ended in a Refusal, which may leave a part of the request unread."""
        self.api = api_for(route_of(self.path))
        action = self.server.gate.action("prompt", self.api.name if self.api else "other")
        try:
            admit(self.path, self.headers, self.server.token)
            request = self.inspect(action)
            action = request.action
            self.serve(request)
        except Refusal as refusal:
            self.close_connection = True
            self.send_api_error(refusal.status, refuse(action, refusal.finding).message)
            return True
        return False

    def inspect(self, call: Action) -> Inspected:
        try:
            body = read_body(self.headers, self.rfile)
            if not body:
                return Inspected(call, body)
            if not self.api:
                raise Refusal(400, OTHER_PATH)
            return inspect_request(call, self.api, body)
        except (Refusal, OSError):
            raise
        except Exception as error:
            status = 413 if isinstance(error, TooLarge) else 400
            raise Refusal(status, failure(error).but(step="")) from None

    def serve(self, request: Inspected) -> None:
        problem = request.action.settings.problem
        if route_of(self.path) in HEALTH:
            self.send_health(problem)
        elif request.body and (verdict := judge(request.action)).decision == "deny":
            self.send_api_error(400, verdict.message)
        elif problem:
            raise Refusal(400, SETUP_SETTINGS.finding(problem, step=""))
        else:
            with self.server.watch(self.connection, self.link):
                self.exchange(request)

    # ---- With the upstream

    def exchange(self, request: Inspected) -> None:
        headers = end_to_end(self.headers, NOT_SENT_ON)
        try:
            reply = self.link.request(self.command, self.path, headers, request.body)
        except (OSError, ValueError, http.client.HTTPException) as error:
            self.link.close()
            cause = type(error).__name__
            self.send_api_error(502, f"fg could not reach {self.server.upstream.url} ({cause}).")
            return
        if reply.status in (307, 308) and request.action.masked_findings:
            self.link.close()
            raise Refusal(400, REDIRECTED)
        audit = self.audit_of(request, reply)
        try:
            self.relay(reply, audit)
        except (OSError, http.client.HTTPException):
            # With no last chunk, the client can tell that the reply was cut short.
            self.close_connection = True
            self.link.close()
        reply.close()
        if audit:
            self.server.start_job(audit.finish)

    def audit_of(self, request: Inspected, reply: http.client.HTTPResponse) -> ReplyAudit | None:
        if not (request.body and self.api and 200 <= reply.status < 300):
            return None
        encoding = reply.headers.get("Content-Encoding", "")
        return ReplyAudit(self.server.gate, self.api, request.action.chat, encoding)

    def relay(self, reply: http.client.HTTPResponse, audit: ReplyAudit | None) -> None:
        """Pass each piece of a reply on as it arrives, and then to the audit."""
        chunked = reply.length is None and self.request_version == "HTTP/1.1"
        self.relay_head(reply, chunked)
        while piece := reply.read1(1 << 16):
            if chunked:
                self.send_chunk(piece)
            else:
                self.wfile.write(piece)
            if audit:
                audit.feed(piece)
        if reply.length or self.link.aborted:
            raise http.client.IncompleteRead(b"")
        if chunked:
            self.send_chunk(b"")

    def relay_head(self, reply: http.client.HTTPResponse, chunked: bool) -> None:
        dropped = set()
        if reply.length is None:
            dropped.add("content-length")
            if not chunked:  # Then only the end of the connection can end the reply.
                self.close_connection = True
        self.send_response_only(reply.status, reply.reason)
        for name, value in end_to_end(reply.headers, dropped):
            self.send_header(name, value)
        if chunked:
            self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    # ---- To the client

    def send_chunk(self, piece: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))

    def end_headers(self) -> None:
        if self.close_connection:
            self.send_header("Connection", "close")
        super().end_headers()

    def send_health(self, problem: str) -> None:
        if problem:
            self.send_json(503, {"status": "invalid settings"})
        else:
            self.send_json(200, {"status": "ok"})

    def send_api_error(self, status: int, text: str) -> None:
        api = self.api or callers_api(self.headers)
        self.send_json(status, api.error(status, text))

    def send_json(self, status: int, value: wire.Json) -> None:
        body = json.dumps(value).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if 400 <= status < 500:
            self.send_header("X-Should-Retry", "false")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def linger(self) -> None:
        """Closing a socket with unread input resets it, and the client would lose the refusal."""
        give_up = time.monotonic() + LINGER_SECONDS
        self.connection.shutdown(socket.SHUT_WR)
        self.connection.settimeout(LINGER_SECONDS)
        while self.connection.recv(1 << 20) and time.monotonic() < give_up:
            pass
