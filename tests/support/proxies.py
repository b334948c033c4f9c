"""Run the proxies as their users do: as long-lived programs, over pipes and loopback sockets."""

import contextlib
import http.client
import json
import os
import queue
import re
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from support.homes import PYTHON, ROOT
from support.standins import json_object

ECHO_SERVER = ROOT / "tests" / "support" / "echo_server.py"
linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="reads /proc, or limits the address space"
)
MODERN = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def call(id, name="echo", /, **arguments):
    return request(id, "tools/call", name=name, arguments=arguments)


def as_line(message):
    """Bytes stay as they are, and all else becomes a line of JSON."""
    if isinstance(message, bytes):
        return message
    return json.dumps(message).encode() + b"\n"


def text_of(reply):
    return reply["result"]["content"][0]["text"]


def limited(*limits):
    """The words that run a command under these ulimit flags."""
    return ["sh", "-c", "".join(f"ulimit {limit} && " for limit in limits) + 'exec "$@"', "sh"]


def configure(home, **values):
    """Add to a config.env that no install owns, and return the flags that name it."""
    path = home.path / "config.env"
    home.set(path, **values)
    return ["--config", path]


class Program:
    """A running program, whose output is read line by line."""

    def __init__(self, home, command, env=None):
        self.home = home
        self.lines = queue.Queue()
        self.errors = home.path / "stderr.txt"
        with open(self.errors, "ab") as errors:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=home.workspace,
                env={**home.env, **(env or {})},
            )
        threading.Thread(target=self.read, daemon=True).start()

    def read(self):
        with self.process.stdout as stream:
            for line in stream:
                self.lines.put(line)
        self.lines.put(b"")

    def send(self, message):
        self.process.stdin.write(as_line(message))
        self.process.stdin.flush()

    def line(self):
        return self.lines.get(timeout=60)

    def ask(self, message):
        self.send(message)
        return json.loads(self.line())

    def finish(self):
        """End its input, and return all the output that is left."""
        self.process.stdin.close()
        rest = b"".join(iter(self.line, b""))
        self.process.wait(30)
        return rest

    def peak_megabytes(self):
        """Linux only."""
        with open(f"/proc/{self.process.pid}/status") as status:
            return int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) / 1024

    def cpu_seconds(self):
        """Linux only."""
        with open(f"/proc/{self.process.pid}/stat") as stat:
            return sum(map(int, stat.read().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()


def fg(home, *args, env=None):
    return Program(home, [PYTHON, ROOT / "fg", *args], env)


class McpProxy(Program):
    """The proxy around the scripted server."""

    def __init__(self, home, flags=("--local",)):
        self.record = home.write("received.txt", "")
        server = [PYTHON, ECHO_SERVER, self.record]
        super().__init__(home, [PYTHON, ROOT / "fg", "mcp-proxy", *flags, "--", *server])

    def received(self):
        return self.record.read_bytes()

    def play(self, data, message=None):
        """Have the server answer a message with these bytes, or with this JSON value."""
        path = self.home.write("play.txt", as_line(data))
        self.send({**(message or call(1)), "play": str(path)})


class Ingress(Program):
    def __init__(self, home, upstream, flags=("--local",), env=None, through=()):
        command = [PYTHON, ROOT / "fg", "ingress", "--upstream", upstream, "--port", 0, *flags]
        super().__init__(home, [*through, *command], env)
        started = re.search(rb"http://\S+:(\d+) ", self.line())
        assert started, self.errors.read_text()
        self.port = int(started[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def connect(self):
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60))

    def fetch(self, path, body=None, headers=None, method=None):
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        if not method:
            method = "GET" if body is None else "POST"
        with self.connect() as connection:
            connection.request(method, path, data, headers or {})
            reply = connection.getresponse()
            raw = reply.read()
        value = json_object(raw)
        return SimpleNamespace(status=reply.status, headers=reply.headers, raw=raw, body=value)
