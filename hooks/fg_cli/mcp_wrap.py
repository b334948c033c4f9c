"""`fg mcp-wrap`: put `fg mcp-proxy` around the stdio servers in a JSON MCP config, or undo that."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path

from cursor_guardrail import LAUNCHER, STATE, as_dict, peek, printable, resolve, unique, unpacked
from fg_cli import cli_copy, files, home
from fg_cli.errors import Problem, UsageError
from fg_cli.interpreter import lasting_python
from fg_cli.mcp_entries import PROXY, McpConfig, servers
from fg_cli.options import add_settings_flags, load_settings
from fg_cli.targets import ALL
from fg_hosts.catalogue import DEFAULT_HOST, HOSTS
from fg_hosts.host import Host
from fg_workspace.roots import project_root

# Each file with a wrapped server, so that uninstall finds it, and in it the servers that had no
# "args" of their own.
LEDGER = Path(STATE, "wrapped.json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="a JSON MCP config; the default is the agent's own"
    )
    parser.add_argument(
        "--agent",
        choices=[*HOSTS, ALL],
        help=f"whose config to change (default: {DEFAULT_HOST.name})",
    )
    parser.add_argument(
        "--project", action="store_true", help="the agent's config in this project, not the user's"
    )
    parser.add_argument(
        "--undo", action="store_true", help="take the proxy away; with no FILE or agent, everywhere"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="say what would change, and change nothing"
    )
    add_settings_flags(parser)


# ---- Which files


def files_of(host: Host, project: bool) -> list[Path]:
    if project:
        root = project_root(resolve(os.getcwd()))
        return [Path(root, file) for file in host.project_mcp_files]
    if file := host.user_mcp_file():
        return [Path(resolve(file, host.home()))]
    return []


def host_files(agent: str, project: bool = False) -> list[Path]:
    hosts = [host for host in HOSTS.values() if agent in (host.name, ALL)]
    paths = unique(path for host in hosts for path in files_of(host, project))
    return [path for path in paths if path.exists()]


def read_ledger() -> dict[str, list[list[str]]]:
    stored = as_dict(unpacked(peek(str(LEDGER))))
    return {file: bare for file, bare in stored.items() if isinstance(bare, list)}


def wrapped_files() -> list[Path]:
    known = [*map(Path, read_ledger()), *host_files(ALL)]
    naming_it = [path for path in known if f'"{PROXY}"' in (files.read(path) or "")]
    return [path for path in naming_it if path.suffix != ".toml"]


def chosen_files(args: argparse.Namespace) -> list[Path]:
    names_a_host = args.agent or args.project
    if args.files and names_a_host:
        raise UsageError("Name either a FILE, or --agent and --project.")
    if args.files:
        return [Path(os.path.abspath(file)) for file in args.files]
    if args.undo and not names_a_host:
        return wrapped_files()
    return host_files(args.agent or DEFAULT_HOST.name, args.project)


# ---- The change. With `flags` the proxy is put in place, and with None it is taken away.


def save(path: Path, config: McpConfig, wrapping: bool) -> None:
    ledger = read_ledger()
    ledger[str(path)] = config.bare
    LEDGER.parent.mkdir(0o700, parents=True, exist_ok=True)
    files.write(LEDGER, json.dumps(ledger))
    # These files often hold keys, and in a repository a backup would escape the rule that ignores
    # the file.
    in_git = any((folder / ".git").exists() for folder in path.parents)
    files.write(path, config.text, backup=wrapping and not in_git)
    if not wrapping:
        del ledger[str(path)]
        files.write(LEDGER, json.dumps(ledger))


def edit_servers(config: McpConfig, flags: list[str] | None) -> list[str]:
    """Return a line for each server of which there is something to say."""
    lines = []
    for server in list(servers(config)):
        outcome = config.unwrap(server) if flags is None else config.wrap(server, flags)
        if outcome:
            title = " ".join(printable(server.title, 200).split())
            lines.append(f"{title}: {outcome}")
    return lines


def change(path: Path, flags: list[str] | None, dry_run: bool) -> None:
    if (text := files.read(path)) is None:
        raise Problem(f"{path} does not exist.")
    if path.suffix == ".toml":
        by_hand = "Put `fg-hooks mcp-proxy --` before each command by hand."
        print(f"{path}: left alone: only JSON is edited. {by_hand}")
        return
    config = McpConfig(text, str(path), read_ledger().get(str(path), []))
    lines = edit_servers(config, flags)
    if not dry_run and config.text != text:
        save(path, config, wrapping=flags is not None)
    if lines:
        print(f"{path}:", *lines, sep="\n  ")
    elif flags is None:
        print(f"{path}: no wrapped servers.")
    else:
        print(f"{path}: no MCP servers.")


def change_all(paths: list[Path], flags: list[str] | None, dry_run: bool) -> None:
    """One bad file does not keep the others from their turn."""
    problems = []
    for path in unique(paths):
        try:
            change(path, flags, dry_run)
        except Problem as problem:
            problems.append(f"{problem} That file was not changed.")
    if problems:
        raise Problem("\n".join(problems))


def unwrap_all(dry_run: bool = False) -> None:
    """Restore every wrapped server. Uninstall does so before it removes their launcher."""
    change_all(wrapped_files(), None, dry_run)


def settings_flags(args: argparse.Namespace) -> list[str]:
    # A proxy without settings would not start its server, so they are tried here.
    settings = load_settings(args.config, args.local)
    flags = []
    if args.config:
        flags += ["--config", settings.path]
    if args.local:
        flags.append("--local")
    return flags


def provide_launcher(dry_run: bool) -> None:
    if not os.path.exists(LAUNCHER):
        if not dry_run:
            cli_copy.install(lasting_python())
    elif not cli_copy.starts_fg(LAUNCHER):
        raise Problem(
            f"Wrapped servers would start {LAUNCHER}, which is not fg's. Rename that program first."
        )


def run(args: argparse.Namespace) -> int:
    paths = chosen_files(args)
    if not paths and args.undo:
        print("No server is wrapped.")
        return 0
    if not paths:
        print("No MCP config was found. Name its FILE, or another --agent.")
        return 1
    flags = None
    if not args.undo:
        flags = settings_flags(args)
        for word in (LAUNCHER, *flags):
            home.require_text(word)
        provide_launcher(args.dry_run)
    change_all(paths, flags, args.dry_run)
    if args.dry_run:
        print("This was a dry run: nothing was changed.")
    else:
        print("Restart the agent to apply any change.")
    return 0
