"""`fg mcp-wrap`: put `fg mcp-proxy` around the stdio servers in a host's JSON MCP config, or take it away again."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cursor_guardrail import LAUNCHER, STATE, as_dict, peek, printable, resolve, unpacked
from fg_cli import cli_copy, files, home
from fg_cli.errors import Problem, UsageError
from fg_cli.interpreter import lasting_python
from fg_cli.jsonc import Document
from fg_cli.options import add_settings_flags, load_settings
from fg_hosts.catalogue import HOSTS
from fg_workspace.roots import project_root

Place = tuple[str, ...]

# Host: its user's file, from the host's own folder, and a project's files.
CONFIGS = {
    "cursor": ("mcp.json", [".cursor/mcp.json"]),
    "claude": (
        ".claude.json" if os.environ.get("CLAUDE_CONFIG_DIR") else "~/.claude.json",
        [".mcp.json"],
    ),
    "gemini": ("settings.json", [".gemini/settings.json"]),
    "windsurf": ("mcp_config.json", []),
    "devin": ("mcp_config.json", [".devin/mcp_config.json"]),
    "codex": ("config.toml", [".codex/config.toml"]),
    "copilot": ("mcp-config.json", [".mcp.json", ".github/mcp.json", ".vscode/mcp.json"]),
}
# Each file with a wrapped server, so that uninstall finds it, and in it the servers that had no "args" of their own.
LEDGER = Path(STATE, "wrapped.json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="a JSON MCP config; the default is the agent's own"
    )
    parser.add_argument(
        "--agent", choices=[*CONFIGS, "all"], help="whose config to change (default: cursor)"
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


def host_files(agent: str, project: bool = False) -> list[Path]:
    paths = []
    for name in CONFIGS if agent == "all" else [agent]:
        user, shared = CONFIGS[name]
        root = project_root(resolve(os.getcwd()))
        paths += (
            [Path(root, file) for file in shared]
            if project
            else [Path(resolve(user, HOSTS[name].home()))]
        )
    return [path for path in dict.fromkeys(paths) if path.exists()]


def servers(document: Document) -> Iterator[Place]:
    """VS Code's key is "servers", and Claude Code also keeps a list for each project in the user's file."""
    projects = [
        ("projects", folder, "mcpServers") for folder in as_dict(document.get(["projects"]))
    ]
    for table in [("mcpServers",), ("servers",), ("mcp", "servers"), *projects]:
        yield from ((*table, name) for name in as_dict(document.get(table)))


def own_words(entry: Any) -> int:
    """How many of a wrapped server's args are ours, up to and with its real command. 0 if it is not wrapped."""
    args = as_dict(entry).get("args")
    if is_fg(entry) and isinstance(args, list) and args[:1] == ["mcp-proxy"] and "--" in args[:-1]:
        return args.index("--") + 2
    return 0


def is_fg(entry: Any) -> bool:
    """Does a server's command start fg? Other programs are named so too, so the file decides."""
    command = resolve(
        re.sub(r"^\$\{(userHome|(env:)?HOME)\}", "~", str(as_dict(entry).get("command")))
    )
    if not re.search(r"(^|/)fg(-hooks(\.cmd|\.exe)?)?$", command):
        return False
    program = command if "/" in command else shutil.which(command) or ""
    if os.path.isfile(program):
        return cli_copy.starts_fg(os.path.abspath(program))
    # The launcher was removed, is not on this PATH, or lay in a home that has moved.
    return bool(re.fullmatch(r"(.*/\.local/bin/)?fg-hooks(\.cmd|\.exe)?", command))


def provide_launcher(dry_run: bool) -> None:
    if not os.path.exists(LAUNCHER):
        if not dry_run:
            cli_copy.install(lasting_python())
    elif not cli_copy.starts_fg(LAUNCHER):
        raise Problem(
            f"Wrapped servers would start {LAUNCHER}, which is not fg's. Rename that program first."
        )


def obstacle(entry: Any) -> str:
    """Why a server cannot be wrapped, if it cannot."""
    command, args = as_dict(entry).get("command"), as_dict(entry).get("args", [])
    remote = not command and {"url", "httpUrl", "serverUrl"} & set(as_dict(entry))
    if remote or as_dict(entry).get("type", "stdio") not in ("stdio", "local"):
        return "it is a remote server, and the proxy guards only stdio"
    if not command or not isinstance(command, str):
        return 'it has no "command"'
    if not isinstance(args, list):
        return 'its "args" is not a list'
    if (
        is_fg(entry)
        or "mcp-proxy" in args[:3]
        and any(is_fg({"command": word}) for word in args[:2])
    ):
        return "it is fg itself"
    # Some hosts split such a command into words, and the proxy would take it for one name.
    if (
        " " in command
        and not os.path.isfile(resolve(command))
        and not (args and re.match(r"[/$~]|\w:", command))
    ):
        return 'its "command" holds arguments; move them to "args"'
    return ""


def wrap(document: Document, place: Place, flags: list[str]) -> None:
    if not document.find([*place, "args"]):
        document.append(place, [], "args")
    command, args = document.node([*place, "command"]), document.node([*place, "args"])
    at = args.children[0].start if args.children else args.start + 1
    comma = "," + document.newline + document.indent(at) if document.starts_line(at) else ", "
    words = [
        *map(document.encode, ["mcp-proxy", *flags, "--"]),
        document.text[command.start : command.end],
    ]
    document.splice(
        (command.start, command.end, document.encode(os.path.normpath(LAUNCHER))),
        (at, at, comma.join(words) + comma * bool(args.children)),
    )


def unwrap(document: Document, place: Place, had_no_args: bool) -> None:
    command, items = document.node([*place, "command"]), document.node([*place, "args"]).children
    real, rest = items[(count := own_words(document.get(place))) - 1], items[count:]
    end = rest[0].start if rest else real.end if real.comma is None else real.comma + 1
    document.splice(
        (command.start, command.end, document.text[real.start : real.end]),
        (items[0].start, end, ""),
    )
    if had_no_args and not rest:
        document.remove([*place, "args"])


def edit(document: Document, place: Place, flags: list[str] | None, bare: list[list[str]]) -> str:
    """Wrap one server with these flags, or with None unwrap it, and say what became of it."""
    entry = document.get(place)
    if count := own_words(entry):
        if entry["args"][1 : count - 2] == flags and entry["command"] == os.path.normpath(LAUNCHER):
            return "already wrapped"
        unwrap(document, place, list(place) in bare)
        bare[:] = [other for other in bare if other != list(place)]
    if flags is None:
        return "unwrapped" if count else ""
    if reason := obstacle(document.get(place)):
        return f"left alone: {reason}"
    bare += [] if "args" in document.get(place) else [list(place)]
    wrap(document, place, flags)
    return "wrapped"


def read_ledger() -> dict[str, list[list[str]]]:
    return {
        file: bare
        for file, bare in as_dict(unpacked(peek(str(LEDGER)))).items()
        if isinstance(bare, list)
    }


def change(path: Path, flags: list[str] | None, dry_run: bool) -> None:
    """Edit every server of one file."""
    if (text := files.read(path)) is None:
        raise Problem(f"{path} does not exist.")
    if path.suffix == ".toml":
        print(
            f"{path}: left alone: only JSON is edited. Put `fg-hooks mcp-proxy --` before each command by hand."
        )
        return
    document, ledger = Document(text, str(path)), read_ledger()
    bare = ledger.setdefault(str(path), [])
    outcomes = [(place, edit(document, place, flags, bare)) for place in list(servers(document))]
    if not dry_run and document.text != text:
        LEDGER.parent.mkdir(0o700, parents=True, exist_ok=True)
        files.write(LEDGER, json.dumps(ledger))
        # These files often hold keys, and in a repository a backup would escape the rule that ignores the file.
        in_git = any((folder / ".git").exists() for folder in path.parents)
        files.write(path, document.text, backup=flags is not None and not in_git)
        if flags is None:
            files.write(
                LEDGER,
                json.dumps({file: names for file, names in ledger.items() if file != str(path)}),
            )
    lines = [
        (place[-1] + f" (in {place[1]})" * (len(place) == 4), outcome)
        for place, outcome in outcomes
        if outcome
    ]
    print(f"{path}:" if lines else f"{path}: no {'wrapped' if flags is None else 'MCP'} servers.")
    for name, outcome in lines:
        print(f"  {' '.join(printable(name, 200).split())}: {outcome}")


def change_all(paths: list[Path], flags: list[str] | None, dry_run: bool) -> None:
    """One bad file does not keep the others from their turn."""
    problems = []
    for path in dict.fromkeys(paths):
        try:
            change(path, flags, dry_run)
        except Problem as problem:
            problems.append(f"{problem} That file was not changed.")
    if problems:
        raise Problem("\n".join(problems))


def wrapped_files() -> list[Path]:
    known = [*map(Path, read_ledger()), *host_files("all")]
    return [
        path
        for path in known
        if '"mcp-proxy"' in (files.read(path) or "") and path.suffix != ".toml"
    ]


def unwrap_all(dry_run: bool = False) -> None:
    """Restore every wrapped server. Uninstall calls this before it removes the launcher that they start."""
    change_all(wrapped_files(), None, dry_run)


def run(args: argparse.Namespace) -> int:
    if args.files and (args.agent or args.project):
        raise UsageError("Name either a FILE, or --agent and --project.")
    if args.undo and not (args.files or args.agent or args.project):
        paths = wrapped_files()
    else:
        paths = [Path(os.path.abspath(file)) for file in args.files] or host_files(
            args.agent or "cursor", args.project
        )
    if not paths:
        print(
            "No server is wrapped."
            if args.undo
            else "No MCP config was found. Name its FILE, or another --agent."
        )
        return 0 if args.undo else 1
    flags = None
    if not args.undo:
        settings = load_settings(
            args.config, args.local
        )  # A proxy without settings would not start its server.
        flags = [*(["--config", settings.path] if args.config else []), *["--local"] * args.local]
        for word in (LAUNCHER, *flags):
            home.require_text(word)
        provide_launcher(args.dry_run)
    change_all(paths, flags, args.dry_run)
    print(
        "This was a dry run: nothing was changed."
        if args.dry_run
        else "Restart the agent to apply any change."
    )
    return 0
