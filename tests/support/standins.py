"""Loopback servers that stand in for outside services, and record what they were sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from support.homes import fake


class Server:
    """Answers each request with `self.answer(request)`: (status, JSON value or bytes), or None if it wrote itself."""

    def __init__(self, answer=None, tls=None):
        self.requests, self.closing = [], threading.Event()
        if answer:
            self.answer = answer
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                raw, url = (
                    self.rfile.read(int(self.headers.get("Content-Length", 0))),
                    urlsplit(self.path),
                )
                request = SimpleNamespace(
                    method=self.command,
                    path=url.path,
                    query=dict(parse_qsl(url.query)),
                    headers=self.headers,
                    raw=raw,
                )
                request.body, request.handler = json.loads(raw) if raw[:1] == b"{" else None, self
                outer.requests.append(request)
                if reply := outer.answer(request):
                    body = (
                        reply[1] if isinstance(reply[1], bytes) else json.dumps(reply[1]).encode()
                    )
                    self.send_response(reply[0])
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_CONNECT = do_POST

            def log_message(self, *args):
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 256

            def handle_error(self, *args):  # Clients hang up on purpose in these tests.
                pass

        self.http = Listener(("127.0.0.1", 0), Handler)
        if tls:
            self.http.socket = tls.wrap_socket(self.http.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.http.shutdown()
        self.http.server_close()


class FireGuard(Server):
    """FireGuard's v1 API. Set `verdict` to the fields of a check's reply, or `fault` to answer a request otherwise."""

    PREFIX = "/public/fireguard/v1/"

    def __init__(self, tls=None):
        super().__init__(tls=tls)
        self.key, self.verdict, self.fault = (
            fake("{{fireguard_key}}", self.url),
            {"is_safe": True},
            None,
        )
        self.settings = {
            "FG_BACKEND": "fireguard",
            "FIRERAVEN_API_URL": self.url,
            "FIRERAVEN_GUARDRAILS_API_KEY": self.key,
            "FIRERAVEN_PROJECT_ID": "project-1",
        }

    def answer(self, request):
        return self.fault(request) if self.fault else self.serve(request)

    def serve(self, request):
        if request.headers["X-Api-Key"] != self.key:
            return 401, {"message": "Unauthorized"}
        if (
            request.path == self.PREFIX + "conversation_copilot"
            and request.query["project_id"] == "project-1"
        ):
            return 201, {"id": "conversation-" + request.query["conversation_copilot_id"]}
        if request.path in (self.PREFIX + "input_guardrails", self.PREFIX + "output_guardrails"):
            return 200, {"input_request": {"id": f"input-{len(self.checks)}"}, **self.verdict}
        return 404, {"message": "Not found"}

    def calls(self, name):
        return [request for request in self.requests if request.path == self.PREFIX + name]

    @property
    def checks(self):
        """The text of each input check."""
        return [
            request.body["messages_history"][-1]["content"]
            for request in self.calls("input_guardrails")
        ]
