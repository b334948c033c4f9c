"""`fg mcp-server`: offer masking, checks and advisories to an agent as MCP tools."""

from __future__ import annotations

import argparse

from fg_cli.options import add_settings_flags, load_settings
from fg_proxy.gate import Gate
from fg_proxy.mcp_server import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings_flags(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config, args.local)
    # The agent only asks a question, so there is nothing for the human to allow.
    serve(Gate("mcp-server", settings.path, args.local, dialog=False))
    return 0
