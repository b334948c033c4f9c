"""The ingress's HTTP side: whom it serves, how it reads a request, and how it streams the reply back."""

from __future__ import annotations

import contextlib
import hmac
import http.client
import ipaddress
import json
import re
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Iterator
from email.message import Message
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import unquote

from cursor_guardrail import Action, BadInput, Finding, TooLarge, failure
from fg_proxy import wire
from fg_proxy.descriptors import most_connections
from fg_proxy.gate import Gate, refuse
from fg_proxy.model_apis import CHAT, GEMINI, MESSAGES, api_for
from fg_proxy.model_audit import ReplyAudit
from fg_proxy.model_guard import inspect_request
from fg_proxy.notices import say
from fg_proxy.upstream import Link, Upstream, is_readable

TOKEN_HEADER = "X-FG-Token"
HEALTH = ("/healthz", "/health")
HOP_BY_HOP = (
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "upgrade",
)
HOP_BY_HOP += ("transfer-encoding",)
NOT_SENT_ON = (
    *("host", "content-length", "accept-encoding", "expect", "http2-settings"),
    TOKEN_HEADER.lower(),
)
CLIENT_SECONDS, LINGER_SECONDS = 600, 5
PAUSE_SECONDS = 0.1  # when no further connection can be taken


class Refusal(Exception):
    def __init__(self, status: int, rule: str, reason: str, step: str = "") -> None:
        self.status, self.finding = status, Finding(rule, reason, step)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def end_to_end(headers: Message, *dropped: str) -> list[tuple[str, str]]:
    named = {
        *HOP_BY_HOP,
        *dropped,
        *headers.get("Connection", "").lower().replace(",", " ").split(),
    }
    return [(name, value) for name, value in headers.items() if name.lower() not in named]


def has_hung_up(client: socket.socket) -> bool:
    try:
        return is_readable(client) and not client.recv(1, socket.MSG_PEEK)
    except OSError:
        return True


class Ingress(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 512
    allow_reuse_address = sys.platform != "win32"  # There it would let two programs share the port.

    def __init__(self, host: str, port: int, gate: Gate, upstream: Upstream, token: str) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.gate, self.upstream, self.token = gate, upstream, token
        self.jobs: set[threading.Thread] = (
            set()
        )  # those that are answering a request or auditing a reply
        self.places = threading.Semaphore(most_connections())
        self.exchanges: dict[socket.socket, Link] = {}  # by client
        self.watching = threading.Lock()
        super().__init__((host, port), Handler)

    def get_request(self) -> tuple[socket.socket, Any]:
        """Callers wait in the listening queue until there are descriptors to serve them with."""
        if not self.places.acquire(timeout=PAUSE_SECONDS):
            raise BlockingIOError  # The server's loop comes back after any OSError.
        try:
            return super().get_request()
        except OSError:
            self.places.release()
            time.sleep(PAUSE_SECONDS)
            raise

    def close_request(self, request: Any) -> None:
        super().close_request(request)
        self.places.release()

    @contextlib.contextmanager
    def watch(self, client: socket.socket, link: Link) -> Iterator[None]:
        """Abort the link if its client hangs up. Until then the API goes on, and bills."""
        if has_hung_up(client):
            raise ConnectionAbortedError
        with self.watching:
            self.exchanges[client] = link
        try:
            yield
        finally:
            with self.watching:
                del self.exchanges[client]

    def service_actions(self) -> None:
        """The server's loop calls this several times a second."""
        with self.watching:
            for client, link in self.exchanges.items():
                if has_hung_up(client):
                    link.abort()

    @contextlib.contextmanager
    def job(self) -> Iterator[None]:
        self.jobs.add(threading.current_thread())
        try:
            yield
        finally:
            self.jobs.discard(threading.current_thread())

    def finish_later(self, audit: ReplyAudit) -> None:
        def work() -> None:
            with self.job():
                audit.finish()

        thread = threading.Thread(target=work, daemon=True)
        self.jobs.add(thread)
        thread.start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A traceback may quote a header or a URL, and so the caller's key.
        if not isinstance(error := sys.exc_info()[1], OSError):
            say(f"A request failed with {type(error).__name__}.")


class Handler(BaseHTTPRequestHandler):
    server: Ingress
    protocol_version, disable_nagle_algorithm, timeout = "HTTP/1.1", True, CLIENT_SECONDS

    def handle(self) -> None:
        with contextlib.closing(Link(self.server.upstream)) as self.link:
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Gemini's key may be in the URL, so no request is logged."""

    def do_POST(self) -> None:
        with self.server.job():
            self.route = unquote(self.path.partition("?")[0])
            self.api = api_for(self.route)
            action = self.server.gate.action("prompt", self.api.name if self.api else "other")
            try:
                self.admit()
                self.serve(action)
                return
            except Refusal as refusal:
                self.close_connection = True
                self.send_api_error(refusal.status, refuse(action, refusal.finding).message)
        self.linger()

    do_GET = do_HEAD = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_CONNECT = do_POST

    def admit(self) -> None:
        headers, token = self.headers, self.server.token
        # Node's fetch sends Sec-Fetch-Mode too, but only browsers send these two.
        if "Origin" in headers or headers.get("Sec-Fetch-Site", "none") != "none":
            raise Refusal(403, "ingress.web-page", "The ingress does not serve web pages.")
        # A page whose own name was pointed at this machine sends no Origin with a GET, but its name is the Host.
        if not token and not is_loopback(re.sub(r":\d+$", "", headers.get("Host", "localhost"))):
            raise Refusal(
                403,
                "ingress.web-page",
                "The Host is not a loopback address.",
                "Call it as 127.0.0.1.",
            )
        shown = headers.get(TOKEN_HEADER, "").strip().encode("utf-8", "replace")
        if token and self.route not in HEALTH and not hmac.compare_digest(shown, token.encode()):
            raise Refusal(401, "ingress.token", f"The {TOKEN_HEADER} header is missing or wrong.")
        if (
            not re.fullmatch(r"/[!-~]*", self.path)
            or "#" in self.path
            or ".." in re.split(r"[/\\;]", self.route)
        ):
            raise Refusal(
                400, "ingress.target", "The ingress serves only plain paths of its one upstream."
            )
        if "websocket" in headers.get("Upgrade", "").lower():
            raise Refusal(
                426, "ingress.unreadable", "A WebSocket cannot be inspected.", "Use HTTP requests."
            )

    def serve(self, action: Action) -> None:
        try:
            body = self.read_body()
            verdict = None
            if body and self.api:
                verdict, body = inspect_request(action, self.api, body)
            elif body:
                step = "It serves chat completions, responses, messages and generateContent."
                raise Refusal(
                    400,
                    "ingress.unreadable",
                    "The ingress cannot inspect a body for this path.",
                    step,
                )
        except (Refusal, OSError):
            raise
        except Exception as error:
            finding = failure(error)
            raise Refusal(
                413 if isinstance(error, TooLarge) else 400, finding.rule, finding.reason
            ) from None
        if self.route in HEALTH:
            problem = action.settings.problem
            self.send_json(
                503 if problem else 200, {"status": "invalid settings" if problem else "ok"}
            )
        elif verdict and verdict.decision == "deny":
            self.send_api_error(400, verdict.message)
        elif action.settings.problem:
            raise Refusal(400, "setup.settings", action.settings.problem)
        else:
            with self.server.watch(self.connection, self.link):
                self.exchange(action, body)

    def read_body(self) -> bytes:
        if self.headers.get("Content-Encoding", "identity").lower() != "identity":
            raise Refusal(
                415,
                "ingress.unreadable",
                "A compressed body cannot be inspected.",
                "Send it uncompressed.",
            )
        lengths, codings = (
            self.headers.get_all("Content-Length", []),
            self.headers.get_all("Transfer-Encoding", []),
        )
        if (
            not codings
            and len(lengths) < 2
            and re.fullmatch("[0-9]{1,20}", length := "".join(lengths).strip() or "0")
        ):
            return self.read_exactly(int(length))
        if lengths or [coding.strip().lower() for coding in codings] != ["chunked"]:
            raise BadInput("the length of its body is unclear")
        body = bytearray()
        while chunk := re.match(rb"([0-9a-fA-F]{1,16})[;\s]", self.rfile.readline(1024)):
            if not (size := int(chunk[1], 16)):
                while self.rfile.readline(1024).strip():  # trailers
                    pass
                return bytes(body)
            body += self.read_exactly(size, len(body))
            self.rfile.readline(2)
        raise BadInput("a chunk of its body is malformed")

    def read_exactly(self, size: int, before: int = 0) -> bytes:
        if before + size > wire.MAX_MESSAGE:
            raise TooLarge(wire.TOO_LONG)
        if len(data := self.rfile.read(size)) < size:
            raise BadInput("its body is cut short")
        return data

    def exchange(self, action: Action, body: bytes) -> None:
        try:
            reply = self.link.request(
                self.command, self.path, end_to_end(self.headers, *NOT_SENT_ON), body
            )
        except (OSError, ValueError, http.client.HTTPException) as error:
            self.link.close()
            self.send_api_error(
                502, f"fg could not reach {self.server.upstream.url} ({type(error).__name__})."
            )
            return
        if reply.status in (307, 308) and action.masked_findings:
            self.link.close()
            reason = "The upstream redirected this request, and the client would send it there without its masks."
            raise Refusal(400, "ingress.target", reason, "Give --upstream the API's final address.")
        audit = None
        if body and self.api and 200 <= reply.status < 300:
            encoding = reply.headers.get("Content-Encoding", "")
            audit = ReplyAudit(self.server.gate, self.api, action.chat, encoding)
        try:
            self.relay(reply, audit)
        except (OSError, http.client.HTTPException):
            self.close_connection = (
                True  # With no last chunk, the client can tell that the reply was cut short.
            )
            self.link.close()
        reply.close()
        if audit:
            self.server.finish_later(audit)

    def relay(self, reply: http.client.HTTPResponse, audit: ReplyAudit | None) -> None:
        """Pass each piece of a reply on as it arrives, and then to the audit."""
        unsized = reply.length is None
        chunked = unsized and self.request_version == "HTTP/1.1"
        self.close_connection |= unsized and not chunked
        self.send_response_only(reply.status, reply.reason)
        for name, value in end_to_end(reply.headers, *["content-length"] * unsized):
            self.send_header(name, value)
        if chunked:
            self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while piece := reply.read1(1 << 16):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if chunked else piece)
            if audit:
                audit.feed(piece)
        if reply.length or self.link.aborted:
            raise http.client.IncompleteRead(b"")
        if chunked:
            self.wfile.write(b"0\r\n\r\n")

    def end_headers(self) -> None:
        if self.close_connection:
            self.send_header("Connection", "close")
        super().end_headers()

    def send_api_error(self, status: int, text: str) -> None:
        caller = (
            MESSAGES
            if "anthropic-version" in self.headers
            else GEMINI
            if "x-goog-api-key" in self.headers
            else CHAT
        )
        self.send_json(status, (self.api or caller).error(status, text))

    def send_json(self, status: int, value: wire.Json) -> None:
        body = json.dumps(value).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if 400 <= status < 500:
            self.send_header("X-Should-Retry", "false")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def linger(self) -> None:
        """Closing a socket with unread input resets it, and the client would lose the refusal."""
        give_up = time.monotonic() + LINGER_SECONDS
        self.connection.shutdown(socket.SHUT_WR)
        self.connection.settimeout(LINGER_SECONDS)
        while self.connection.recv(1 << 20) and time.monotonic() < give_up:
            pass
