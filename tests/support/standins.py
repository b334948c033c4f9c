"""Loopback servers that stand in for outside services, and record what they were sent."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from support.homes import fake, need


def json_object(raw):
    return json.loads(raw) if raw.startswith(b"{") else None


def self_signed(home):
    """A server's TLS context for 127.0.0.1, and the certificate that a client must trust."""
    key = home.path.parent / "tls.key"
    certificate = home.path.parent / "tls.crt"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    subject = ["-subj", "/CN=stand-in", "-addext", "subjectAltName=IP:127.0.0.1"]
    home.run([need("openssl"), *request, *subject, "-keyout", key, "-out", certificate])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        request = SimpleNamespace(
            method=self.command,
            path=url.path,
            query=dict(parse_qsl(url.query)),
            headers=self.headers,
            raw=raw,
            body=json_object(raw),
            handler=self,
        )
        self.server.standin.requests.append(request)
        if reply := self.server.standin.answer(request):
            self.send_reply(*reply)

    do_GET = do_CONNECT = do_POST

    def send_reply(self, status, body):
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, standin):
        self.standin = standin
        super().__init__(("127.0.0.1", 0), Handler)

    def handle_error(self, *args):
        """Clients hang up on purpose in these tests."""


class Server:
    """Answers each request with `self.answer(request)`.

    That returns a status and a JSON value or bytes, or None if it wrote the reply itself.
    """

    def __init__(self, answer=None, tls=None):
        self.requests = []
        self.closing = threading.Event()
        if answer:
            self.answer = answer
        self.http = Listener(self)
        scheme = "http"
        if tls:
            scheme = "https"
            self.http.socket = tls.wrap_socket(self.http.socket, server_side=True)
        self.url = f"{scheme}://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.http.shutdown()
        self.http.server_close()


class FireGuard(Server):
    """FireGuard's v1 API.

    Set `verdict` to the fields of a check's reply, or `fault` to answer a request otherwise.
    """

    PREFIX = "/public/fireguard/v1/"

    def __init__(self, tls=None):
        super().__init__(tls=tls)
        self.key = fake("{{fireguard_key}}", self.url)
        self.verdict = {"is_safe": True}
        self.fault = None
        self.settings = {
            "FG_BACKEND": "fireguard",
            "FIRERAVEN_API_URL": self.url,
            "FIRERAVEN_GUARDRAILS_API_KEY": self.key,
            "FIRERAVEN_PROJECT_ID": "project-1",
        }

    def answer(self, request):
        if self.fault:
            return self.fault(request)
        return self.serve(request)

    def serve(self, request):
        if request.headers["X-Api-Key"] != self.key:
            return 401, {"message": "Unauthorized"}
        opens = request.path == self.PREFIX + "conversation_copilot"
        if opens and request.query["project_id"] == "project-1":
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
