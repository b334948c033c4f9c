"""`fg ingress --upstream URL --port N`: start the reverse proxy for a model API, and stop it cleanly."""

from __future__ import annotations

import argparse
import os
import re
import signal
import threading
import time

from cursor_guardrail import printable, read_text
from fg_cli.errors import Problem, UsageError
from fg_cli.options import add_settings_flags
from fg_proxy.gate import Gate, prune_in_background
from fg_proxy.ingress_http import TOKEN_HEADER, Ingress, is_loopback
from fg_proxy.notices import say
from fg_proxy.upstream import Upstream

TOKEN_VARIABLE = "FG_INGRESS_TOKEN"
DRAIN_SECONDS = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--upstream", required=True, metavar="URL", help="the model API's base URL")
    parser.add_argument(
        "--port",
        required=True,
        type=int,
        metavar="N",
        help="the port to listen on; 0 takes a free one",
    )
    parser.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="any but loopback needs a token"
    )
    token = (
        f"a file with the token that callers must send as {TOKEN_HEADER}; or set {TOKEN_VARIABLE}"
    )
    parser.add_argument("--token-file", metavar="FILE", help=token)
    add_settings_flags(parser)


def read_token(file: str | None, host: str) -> str:
    token = (read_text(file) if file else os.environ.get(TOKEN_VARIABLE, "")).strip()
    if (token or file) and not re.fullmatch("[!-~]{16,}", token):
        raise UsageError("The token must be 16 or more plain ASCII characters, with no space.")
    if not token and not is_loopback(host):
        raise UsageError(
            f"Others can reach that --host, so it needs a token. Pass --token-file or set {TOKEN_VARIABLE}."
        )
    return token


def run(args: argparse.Namespace) -> int:
    upstream, host = Upstream(args.upstream), args.host.strip("[]")
    token = read_token(args.token_file, host)
    if not 0 <= args.port <= 65535:
        raise UsageError("--port must be from 0 to 65535.")
    if upstream.port == args.port and upstream.host in (host, "localhost"):
        raise UsageError("--upstream is the ingress itself. Give the model API's address.")
    gate = Gate("ingress", args.config, args.local)
    try:
        server = Ingress(host, args.port, gate, upstream, token)
    except OSError as error:
        raise Problem(
            f"Cannot listen on {printable(host)}, port {args.port}: {error.strerror}."
        ) from None
    if not upstream.tls and not is_loopback(upstream.host):
        say("The upstream is plain http, so keys and prompts cross the network unencrypted.")
    prune_in_background()
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: stops.append(number))
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        address = f"[{host}]" if ":" in host else host
        print(
            f"Listening on http://{address}:{server.server_address[1]} for {printable(upstream.url)}",
            flush=True,
        )
        while not stops:
            time.sleep(0.1)
        server.shutdown()
    give_up = time.monotonic() + DRAIN_SECONDS
    while server.jobs and len(stops) == 1 and time.monotonic() < give_up:
        time.sleep(0.02)
    return 0
