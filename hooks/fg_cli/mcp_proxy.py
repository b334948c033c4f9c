"""`fg mcp-proxy -- SERVER...`: guard one stdio MCP server."""

from __future__ import annotations

import argparse

from fg_cli.errors import Problem, UsageError
from fg_cli.options import add_settings_flags, load_settings
from fg_proxy.child import CannotStart
from fg_proxy.gate import Gate
from fg_proxy.mcp_proxy import proxy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings_flags(parser)
    parser.add_argument(
        "server", nargs=argparse.REMAINDER, metavar="-- SERVER...", help="the server's command"
    )


def run(args: argparse.Namespace) -> int:
    command = args.server
    if command[:1] == ["--"]:
        command = command[1:]
    if not command:
        raise UsageError(
            "Name the server's command after --, as in `fg-hooks mcp-proxy -- npx -y SERVER`."
        )
    settings = load_settings(args.config, args.local)
    try:
        proxy(Gate("mcp-proxy", settings.path, args.local), command)
    except CannotStart as error:
        raise Problem(str(error)) from None
