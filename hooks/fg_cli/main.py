"""The command line's entry.

Each command is the module of its name in this folder, with add_arguments(parser) and run(args).
Only the one that is called is loaded.
"""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys

COMMANDS = {
    "install": "guard an agent, and prove that the guard answers",
    "uninstall": "remove the guard, and keep the settings and the log",
    "configure": "set the key, the project ID or any other setting",
    "doctor": "prove that the guard is live, or say how to mend it",
    "check": "explain what the guard would say to a command, path or prompt",
    "allow": "add, list and remove narrow exceptions",
    "log": "show the audit log",
    "undo": "list or restore the work that was saved before it was destroyed",
    "view": "show a file without its secrets",
    "run": "run a command with its output masked: run -- COMMAND...",
    "scan": "find secrets in files, a repository or the staged changes",
    "review": "find what past chats have leaked, and what fg would have stopped",
    "export": "send the audit log to an OpenTelemetry collector",
    "trust": "let a repository's policy loosen rules",
    "rules": "list every rule in force, with its source",
    "mask": "copy standard input to standard output, with secrets masked",
    "mcp-proxy": "guard a stdio MCP server: mcp-proxy -- SERVER...",
    "mcp-wrap": "put the proxy around a host's MCP servers, or take it away",
    "mcp-server": "offer masking, checks and advisories to an agent as MCP tools",
    "ingress": "guard a model API behind a reverse proxy",
}


def parse(argv: list[str]) -> argparse.Namespace:
    from fg_cli import home

    home.adopt()
    parser = argparse.ArgumentParser(prog="fg-hooks", description="A guard for coding agents.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:
            module = importlib.import_module("fg_cli." + name.replace("-", "_"))
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def parse_from_source(argv: list[str]) -> argparse.Namespace:
    """Python trusts bytecode that was cut short, and this command is what mends it."""
    sys.pycache_prefix = os.devnull
    sys.dont_write_bytecode = True
    try:
        return parse(argv)
    except (SyntaxError, ImportError) as error:
        sys.exit(f"fg: This copy of fg is damaged: {error}. Install from a fresh copy.")


def main() -> int:
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("fg needs Python 3.9 or newer.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = parse(sys.argv[1:])
    except Exception:
        args = parse_from_source(sys.argv[1:])
    return run(args)


def run(args: argparse.Namespace) -> int:
    from fg_cli import home
    from fg_cli.errors import Problem

    try:
        home.check()
        code: int = args.run(args)
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # as after `fg log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Problem as problem:
        print(f"fg: {problem}", file=sys.stderr)
        return problem.exit_code
    except OSError as error:
        print(f"fg: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
