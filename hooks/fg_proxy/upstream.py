"""The one API that an ingress serves, and a connection to it."""

from __future__ import annotations

import base64
import contextlib
import http.client
import ipaddress
import re
import selectors
import socket
import ssl
import urllib.request
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from fg_cli.errors import UsageError

CONNECT_SECONDS, SILENCE_SECONDS = (
    30,
    3600,
)  # A reasoning model may think for many minutes before its first byte.


def is_this_machine(host: str) -> bool:
    """In any spelling, and with no look-up. A web proxy would take such a host for itself."""
    host = host.removesuffix(".")
    if host.rpartition(".")[2] == "localhost":
        return True
    try:
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


class Upstream:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url.strip())
            self.host, self.port = (
                parts.hostname or "",
                parts.port or (443 if parts.scheme == "https" else 80),
            )
            if (
                parts.scheme not in ("http", "https")
                or not self.host
                or "@" in parts.netloc
                or re.search("[?#]", url)
            ):
                raise ValueError
        except ValueError:
            raise UsageError(
                "--upstream must be an http:// or https:// URL, with no login and no query."
            ) from None
        self.prefix = parts.path.rstrip("/")
        self.url = f"{parts.scheme}://{parts.netloc}{self.prefix}"
        self.tls = ssl.create_default_context() if parts.scheme == "https" else None
        proxy = urllib.request.getproxies().get("https", "") if self.tls else ""
        bypass = not proxy or is_this_machine(self.host) or urllib.request.proxy_bypass(self.host)
        self.proxy = None if bypass else urlsplit(proxy if "://" in proxy else f"http://{proxy}")

    def target(self, path: str) -> str:
        """OpenAI's base URLs end in /v1, so people write it both in --upstream and in their client."""
        base, _, last = self.prefix.rpartition("/")
        return (
            base if re.match(r"v\d", last) and path.startswith(f"/{last}/") else self.prefix
        ) + path

    def connect(self) -> http.client.HTTPConnection:
        if not self.tls:
            connection = http.client.HTTPConnection(self.host, self.port, timeout=CONNECT_SECONDS)
        else:
            host, port = (
                (str(self.proxy.hostname), self.proxy.port or 80)
                if self.proxy
                else (self.host, self.port)
            )
            connection = http.client.HTTPSConnection(
                host, port, timeout=CONNECT_SECONDS, context=self.tls
            )
        if self.proxy:
            login = base64.b64encode(
                unquote(f"{self.proxy.username}:{self.proxy.password or ''}").encode()
            ).decode()
            headers = {"Proxy-Authorization": f"Basic {login}"} if self.proxy.username else {}
            connection.set_tunnel(self.host, self.port, headers)
        connection.connect()
        connection.sock.settimeout(SILENCE_SECONDS)
        return connection


class Link:
    """One client's connection to the upstream, kept between its requests to save a TLS handshake each time."""

    def __init__(self, upstream: Upstream) -> None:
        self.upstream = upstream
        self.connection: http.client.HTTPConnection | None = None
        # A connection hands its socket over to a reply that ends with it, and then forgets it.
        self.socket: socket.socket | None = None
        self.aborted = False

    def request(
        self, method: str, path: str, headers: Iterable[tuple[str, str]], body: bytes
    ) -> http.client.HTTPResponse:
        if not self.connection or not is_open(self.connection):
            self.close()
            self.connection = self.upstream.connect()
            self.socket = self.connection.sock
        if self.aborted:
            raise ConnectionAbortedError
        # This also asks for a reply that is not compressed, which would hold a stream back.
        self.connection.putrequest(method, self.upstream.target(path))
        for name, value in headers:
            self.connection.putheader(name, value)
        if body or method == "POST":
            self.connection.putheader("Content-Length", str(len(body)))
        try:
            self.connection.endheaders(body)
        except (BrokenPipeError, ConnectionResetError):
            pass  # An upstream may answer 401 or 413 and hang up before it has read the body.
        return self.connection.getresponse()

    def abort(self) -> None:
        """From another thread: end the exchange, and wake the thread that waits on it."""
        self.aborted = True
        if self.socket:
            with contextlib.suppress(OSError):
                # An SSLSocket's own method would take its TLS state from under that thread.
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None


def is_open(connection: http.client.HTTPConnection) -> bool:
    """An idle connection has something to read only when the other side has closed it."""
    return bool(connection.sock) and not is_readable(connection.sock)


def is_readable(peer: socket.socket) -> bool:
    # The default selector would need a descriptor of its own.
    with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:
        selector.register(peer, selectors.EVENT_READ)
        return bool(selector.select(0))
