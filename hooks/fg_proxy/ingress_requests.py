"""Which requests the ingress serves, and how it reads their bodies."""

from __future__ import annotations

import hmac
import ipaddress
import re
from email.message import Message
from io import BufferedIOBase
from urllib.parse import unquote

from cursor_guardrail import BadInput, Finding, TooLarge
from fg_proxy import wire
from fg_rules.catalogue import INGRESS_TARGET, INGRESS_TOKEN, INGRESS_UNREADABLE, INGRESS_WEB_PAGE

TOKEN_HEADER = "X-FG-Token"
HEALTH = ("/healthz", "/health")
LONGEST_CHUNK_LINE = 1024


class Refusal(Exception):
    """The ingress answers by itself, and closes the connection."""

    def __init__(self, status: int, finding: Finding) -> None:
        self.status = status
        self.finding = finding


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def route_of(target: str) -> str:
    return unquote(target.partition("?")[0])


# ---- Who is served


def admit(target: str, headers: Message, token: str) -> None:
    """Raise a Refusal unless this request may be served."""
    # Node's fetch sends Sec-Fetch-Mode too, but only browsers send these two.
    if "Origin" in headers or headers.get("Sec-Fetch-Site", "none") != "none":
        raise Refusal(403, INGRESS_WEB_PAGE.finding("The ingress does not serve web pages."))
    if not token and not names_loopback(headers):
        reason = "The Host is not a loopback address."
        raise Refusal(403, INGRESS_WEB_PAGE.finding(reason, step="Call it as 127.0.0.1."))
    if token and route_of(target) not in HEALTH and not shows_token(headers, token):
        reason = f"The {TOKEN_HEADER} header is missing or wrong."
        raise Refusal(401, INGRESS_TOKEN.finding(reason))
    if not is_plain_path(target):
        reason = "The ingress serves only plain paths of its one upstream."
        raise Refusal(400, INGRESS_TARGET.finding(reason))
    if "websocket" in headers.get("Upgrade", "").lower():
        reason = "A WebSocket cannot be inspected."
        raise Refusal(426, INGRESS_UNREADABLE.finding(reason, step="Use HTTP requests."))


def names_loopback(headers: Message) -> bool:
    """A page whose name was pointed at this machine sends no Origin with a GET, only that Host."""
    return is_loopback(re.sub(r":\d+$", "", headers.get("Host", "localhost")))


def shows_token(headers: Message, token: str) -> bool:
    shown = headers.get(TOKEN_HEADER, "").strip().encode("utf-8", "replace")
    return hmac.compare_digest(shown, token.encode())


def is_plain_path(target: str) -> bool:
    if not re.fullmatch(r"/[!-~]*", target) or "#" in target:
        return False
    return ".." not in re.split(r"[/\\;]", route_of(target))


# ---- Bodies


def read_body(headers: Message, source: BufferedIOBase) -> bytes:
    if headers.get("Content-Encoding", "identity").lower() != "identity":
        reason = "A compressed body cannot be inspected."
        raise Refusal(415, INGRESS_UNREADABLE.finding(reason, step="Send it uncompressed."))
    lengths = headers.get_all("Content-Length", [])
    codings = [coding.strip().lower() for coding in headers.get_all("Transfer-Encoding", [])]
    if codings == ["chunked"] and not lengths:
        return read_chunks(source)
    length = "".join(lengths).strip() or "0"
    if codings or len(lengths) > 1 or not re.fullmatch("[0-9]{1,20}", length):
        raise BadInput("the length of its body is unclear")
    return read_exactly(source, int(length))


def read_chunks(source: BufferedIOBase) -> bytes:
    body = bytearray()
    while size := read_chunk_size(source):
        body += read_exactly(source, size, before=len(body))
        source.readline(2)
    while source.readline(LONGEST_CHUNK_LINE).strip():  # trailers
        pass
    return bytes(body)


def read_chunk_size(source: BufferedIOBase) -> int:
    size = re.match(rb"([0-9a-fA-F]{1,16})[;\s]", source.readline(LONGEST_CHUNK_LINE))
    if not size:
        raise BadInput("a chunk of its body is malformed")
    return int(size[1], 16)


def read_exactly(source: BufferedIOBase, size: int, before: int = 0) -> bytes:
    if before + size > wire.MAX_MESSAGE:
        raise TooLarge(wire.TOO_LONG)
    data = source.read(size)
    if len(data) < size:
        raise BadInput("its body is cut short")
    return data
