"""The flags by which a command picks its installs: --agent, --project, --system and --root."""

from __future__ import annotations

import argparse
import os
from collections.abc import Collection

from fg_cli import installs
from fg_cli.errors import Problem, UsageError
from fg_cli.places import Install
from fg_hosts.catalogue import HOSTS

ALL = "all"


def agent_names(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    if not names or not set(names) <= {*HOSTS, ALL}:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(HOSTS)} or all")
    return names


def add_flags(parser: argparse.ArgumentParser, default: str) -> None:
    agents = f"{', '.join(HOSTS)} or all (default: {default})"
    parser.add_argument(
        "--agent", type=agent_names, action="extend", default=[], metavar="NAME", help=agents
    )
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument(
        "--project", action="store_true", help="in the project in this folder, to be committed"
    )
    scope.add_argument(
        "--system",
        action="store_true",
        help="in the managed location, for all of this machine's users",
    )
    parser.add_argument(
        "--root",
        metavar="DIR",
        help="with --system: a staging root to work under (default: $DESTDIR)",
    )


def staging_root(args: argparse.Namespace) -> str:
    """Nothing, for this machine itself."""
    root = os.path.abspath(args.root or os.environ.get("DESTDIR") or os.sep)
    if root == os.path.abspath(os.sep):
        return ""
    return root


def chosen_scope(args: argparse.Namespace) -> tuple[str, str]:
    """The scope and the root that the flags name."""
    if args.system:
        return "system", staging_root(args)
    if args.root is not None:
        raise UsageError("--root goes with --system.")
    if not args.project:
        return "user", ""
    if installs.in_home():
        raise UsageError(
            "Your home folder is not a project. Run this in the project, or leave out --project."
        )
    return "project", os.getcwd()


def names_hosts(args: argparse.Namespace) -> bool:
    return bool(args.agent) and ALL not in args.agent


def named(names: Collection[str], scope: str, root: str) -> list[Install]:
    """The installs of these hosts, whether or not they exist."""
    hosts = [host for host in HOSTS.values() if host.name in names]
    for host in hosts:
        if scope not in host.scopes:
            raise Problem(
                f"{host.title} has no known {scope} location for hooks. "
                "Install it for each user instead."
            )
    return [Install(host, scope, root) for host in hosts]


def chosen(args: argparse.Namespace) -> list[Install]:
    """The installs that --agent names, or else all that exist in the chosen scope."""
    scope, root = chosen_scope(args)
    if names_hosts(args):
        return named(args.agent, scope, root)
    return installs.installed(scope, root)
