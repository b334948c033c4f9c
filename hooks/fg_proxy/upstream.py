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
from urllib.parse import SplitResult, unquote, urlsplit

CONNECT_SECONDS = 30
SILENCE_SECONDS = 3600  # A reasoning model may think for many minutes before its first byte.
DEFAULT_PORTS = {"http": 80, "https": 443}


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


def web_proxy(host: str) -> SplitResult | None:
    """The proxy through which the environment says to reach this host over https."""
    proxy = urllib.request.getproxies().get("https", "")
    if not proxy or is_this_machine(host) or urllib.request.proxy_bypass(host):
        return None
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    return urlsplit(proxy)


def login_headers(proxy: SplitResult) -> dict[str, str]:
    if not proxy.username:
        return {}
    login = unquote(f"{proxy.username}:{proxy.password or ''}")
    return {"Proxy-Authorization": "Basic " + base64.b64encode(login.encode()).decode()}


def split_address(url: str) -> SplitResult:
    """Raises ValueError for all but a plain http or https URL."""
    parts = urlsplit(url.strip())
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname:
        raise ValueError("not a web address")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("more than an address")
    _ = parts.port  # It is checked only when it is read.
    return parts


class Upstream:
    def __init__(self, parts: SplitResult) -> None:
        self.host = parts.hostname or ""
        self.port = parts.port or DEFAULT_PORTS[parts.scheme]
        self.prefix = parts.path.rstrip("/")
        self.url = f"{parts.scheme}://{parts.netloc}{self.prefix}"
        self.tls: ssl.SSLContext | None = None
        self.proxy: SplitResult | None = None
        if parts.scheme == "https":
            self.tls = ssl.create_default_context()
            self.proxy = web_proxy(self.host)

    def target(self, path: str) -> str:
        """OpenAI's base URLs end in /v1, so people write it in --upstream and in their client."""
        base, _, last = self.prefix.rpartition("/")
        if re.match(r"v\d", last) and path.startswith(f"/{last}/"):
            return base + path
        return self.prefix + path

    def new_connection(self) -> http.client.HTTPConnection:
        if not self.tls:
            return http.client.HTTPConnection(self.host, self.port, timeout=CONNECT_SECONDS)
        if not self.proxy:
            return self.secure_connection(self.host, self.port)
        connection = self.secure_connection(str(self.proxy.hostname), self.proxy.port or 80)
        connection.set_tunnel(self.host, self.port, login_headers(self.proxy))
        return connection

    def secure_connection(self, host: str, port: int) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(host, port, timeout=CONNECT_SECONDS, context=self.tls)

    def connect(self) -> http.client.HTTPConnection:
        connection = self.new_connection()
        connection.connect()
        connection.sock.settimeout(SILENCE_SECONDS)
        return connection


class Link:
    """One client's connection to the upstream, kept between requests to save TLS handshakes."""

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
