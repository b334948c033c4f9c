"""The command line's entry.

Each command has a line in usage.py, and is the module of its name in this folder, with
add_arguments(parser), run(args) and the EXAMPLES for its help. Only the one that is called
is loaded.
"""

from __future__ import annotations

import argparse
import gc
import importlib
import io
import os
import sys

HELP = ("help", "--help", "-h")
CUT_SHORT = 141  # as from SIGPIPE. With 0, `scan | head` would pass a file that holds a secret.


def parse(argv: list[str]) -> argparse.Namespace:
    from fg_cli import home

    home.adopt()
    from cursor_guardrail import VERSION
    from fg_cli import usage

    if not argv:
        return argparse.Namespace(run=show_status)
    name, *rest = argv
    if name in ("version", "--version", "-V"):
        print("fg-hooks", VERSION)
        sys.exit(0)
    if name in HELP and rest and rest[0] not in HELP:
        name, rest = rest[0], ["--help"]
    elif name in HELP:
        print(f"A guard for coding agents.\n\n{usage.overview()}")
        sys.exit(0)
    if name not in usage.COMMANDS:
        usage.no_such_command(name)
    module = importlib.import_module("fg_cli." + name.replace("-", "_"))
    parser = usage.Parser(name, getattr(module, "EXAMPLES", ()))
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)
    return parser.parse(rest)


def show_status(args: argparse.Namespace) -> int:
    from fg_cli import status, usage

    status.show()
    print("\n" + usage.overview())
    return 0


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
    # On Windows a pipe would get the ANSI code page, which agents do not read.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    gc.disable()  # Loading makes many objects and no garbage.
    try:
        args = parse(sys.argv[1:])
    except Exception:
        args = parse_from_source(sys.argv[1:])
    gc.freeze()
    gc.enable()
    return run(args)


def run(args: argparse.Namespace) -> int:
    from fg_cli import home
    from fg_cli.errors import Problem
    from fg_cli.terminal import complain

    try:
        home.check()
        code: int = args.run(args)
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # as after `fg log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CUT_SHORT
    except Problem as problem:
        complain(problem)
        return problem.exit_code
    except OSError as error:
        complain(error)
        return 1
    except KeyboardInterrupt:
        return 130
