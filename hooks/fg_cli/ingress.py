"""`fg ingress --upstream URL --port N`: guard a model API behind a reverse proxy."""

from __future__ import annotations

import argparse
import os
import re

from cursor_guardrail import printable, read_text
from fg_cli.errors import Problem, UsageError
from fg_cli.options import add_settings_flags, load_settings
from fg_proxy.gate import Gate
from fg_proxy.ingress import listen, serve
from fg_proxy.ingress_requests import TOKEN_HEADER, is_loopback
from fg_proxy.upstream import Upstream, split_address

TOKEN_VARIABLE = "FG_INGRESS_TOKEN"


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
    parser.add_argument(
        "--token-file",
        metavar="FILE",
        help=f"a file with the token that callers must send as {TOKEN_HEADER}; "
        f"or set {TOKEN_VARIABLE}",
    )
    add_settings_flags(parser)


def read_upstream(url: str) -> Upstream:
    try:
        address = split_address(url)
    except ValueError:
        raise UsageError(
            "--upstream must be an http:// or https:// URL, with no login and no query."
        ) from None
    return Upstream(address)


def read_token(file: str | None, host: str) -> str:
    given = read_text(file) if file else os.environ.get(TOKEN_VARIABLE, "")
    token = given.strip()
    if (token or file) and not re.fullmatch("[!-~]{16,}", token):
        raise UsageError("The token must be 16 or more plain ASCII characters, with no space.")
    if not token and not is_loopback(host):
        raise UsageError(
            "Others can reach that --host, so it needs a token. "
            f"Pass --token-file or set {TOKEN_VARIABLE}."
        )
    return token


def run(args: argparse.Namespace) -> int:
    upstream = read_upstream(args.upstream)
    host = args.host.strip("[]")
    token = read_token(args.token_file, host)
    if not 0 <= args.port <= 65535:
        raise UsageError("--port must be from 0 to 65535.")
    if upstream.port == args.port and upstream.host in (host, "localhost"):
        raise UsageError("--upstream is the ingress itself. Give the model API's address.")
    gate = Gate("ingress", load_settings(args.config, args.local).path, args.local)
    try:
        server = listen(host, args.port, gate, upstream, token)
    except OSError as error:
        place = f"{printable(host)}, port {args.port}"
        raise Problem(f"Cannot listen on {place}: {error.strerror}.") from None
    serve(server)
    return 0
