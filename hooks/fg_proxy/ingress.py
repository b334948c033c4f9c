"""Start the reverse proxy for a model API, and stop it cleanly."""

from __future__ import annotations

import signal
import threading
import time

from cursor_guardrail import printable
from fg_proxy.gate import Gate, prune_in_background
from fg_proxy.ingress_http import Handler
from fg_proxy.ingress_requests import is_loopback
from fg_proxy.ingress_server import Ingress
from fg_proxy.notices import say
from fg_proxy.upstream import Upstream

POLL_SECONDS = 0.1
DRAIN_SECONDS = 4


def listen(host: str, port: int, gate: Gate, upstream: Upstream, token: str) -> Ingress:
    """Raises OSError if the address cannot be had."""
    return Ingress(host, port, Handler, gate, upstream, token)


def serve(server: Ingress) -> None:
    """Serve until a signal comes. Open replies may then finish, unless a second one comes."""
    upstream = server.upstream
    if not upstream.tls and not is_loopback(upstream.host):
        say("The upstream is plain http, so keys and prompts cross the network unencrypted.")
    prune_in_background()
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: stops.append(number))
    with server:
        threading.Thread(target=server.serve_forever, args=(POLL_SECONDS,), daemon=True).start()
        print(f"Listening on {server.url} for {printable(upstream.url)}", flush=True)
        while not stops:
            time.sleep(POLL_SECONDS)
        server.shutdown()
    give_up = time.monotonic() + DRAIN_SECONDS
    while server.jobs and len(stops) == 1 and time.monotonic() < give_up:
        time.sleep(0.02)
