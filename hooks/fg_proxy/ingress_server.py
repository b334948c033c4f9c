"""The ingress's listening side: how many connections it takes, and what is under way on them."""

from __future__ import annotations

import contextlib
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from fg_proxy.descriptors import most_connections
from fg_proxy.gate import Gate
from fg_proxy.notices import say
from fg_proxy.upstream import Link, Upstream, is_readable

PAUSE_SECONDS = 0.1  # when no further connection can be taken


def has_hung_up(client: socket.socket) -> bool:
    try:
        return is_readable(client) and not client.recv(1, socket.MSG_PEEK)
    except OSError:
        return True


class Ingress(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512
    allow_reuse_address = sys.platform != "win32"  # There it would let two programs share the port.

    def __init__(
        self,
        host: str,
        port: int,
        handler: type[socketserver.BaseRequestHandler],
        gate: Gate,
        upstream: Upstream,
        token: str,
    ) -> None:
        self.gate = gate
        self.upstream = upstream
        self.token = token
        self.jobs: set[threading.Thread] = set()  # Each answers a request or audits a reply.
        self.places = threading.Semaphore(most_connections())
        self.exchanges: dict[socket.socket, Link] = {}  # by client
        self.watching = threading.Lock()
        url_host = host
        if ":" in host:
            self.address_family = socket.AF_INET6
            url_host = f"[{host}]"
        super().__init__((host, port), handler)
        self.url = f"http://{url_host}:{self.server_address[1]}"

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

    def start_job(self, work: Callable[[], None]) -> None:
        def run() -> None:
            with self.job():
                work()

        thread = threading.Thread(target=run, daemon=True)
        self.jobs.add(thread)
        thread.start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A traceback may quote a header or a URL, and so the caller's key.
        if not isinstance(error := sys.exc_info()[1], OSError):
            say(f"A request failed with {type(error).__name__}.")
