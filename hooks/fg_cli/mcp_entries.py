"""Put the proxy around one server in an MCP config, or take it away. Nothing here writes a file."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cursor_guardrail import LAUNCHER, as_dict, resolve
from fg_cli import cli_copy
from fg_cli.jsonc import Document, Edit, insertion

PROXY = "mcp-proxy"
TABLES = (("mcpServers",), ("servers",), ("mcp", "servers"))  # VS Code's key is "servers".
URL_KEYS = ("url", "httpUrl", "serverUrl")
HOME_VARIABLE = r"^\$\{(userHome|(env:)?HOME)\}"
FG_NAME = r"(^|/)fg(-hooks(\.cmd|\.exe)?)?$"
LAUNCHER_PATH = r"(.*/\.local/bin/)?fg-hooks(\.cmd|\.exe)?"
PATH_START = r"[/$~]|\w:"


@dataclass
class Server:
    keys: list[str]
    project: str | None = None  # the folder that it is listed for

    @property
    def title(self) -> str:
        if self.project is not None:
            return f"{self.keys[-1]} (in {self.project})"
        return self.keys[-1]


def servers(document: Document) -> Iterator[Server]:
    for table in TABLES:
        for name in as_dict(document.get(table)):
            yield Server([*table, name])
    # Claude Code also keeps a list for each project in the user's file.
    for folder in as_dict(document.get(["projects"])):
        keys = ["projects", folder, "mcpServers"]
        for name in as_dict(document.get(keys)):
            yield Server([*keys, name], folder)


def is_fg(word: Any) -> bool:
    """Does a command start fg? Other programs are named so too, so the file decides."""
    command = resolve(re.sub(HOME_VARIABLE, "~", str(word)))
    if not re.search(FG_NAME, command):
        return False
    program = command if "/" in command else shutil.which(command)
    if program and os.path.isfile(program):
        return cli_copy.starts_fg(os.path.abspath(program))
    # The launcher was removed, is not on this PATH, or lay in a home that has moved.
    return bool(re.fullmatch(LAUNCHER_PATH, command))


def proxy_flags(entry: dict[str, Any]) -> list[Any] | None:
    """A wrapped server's args are: mcp-proxy, these flags, --, its command, and its own args."""
    args = entry.get("args")
    if not (is_fg(entry.get("command")) and isinstance(args, list)):
        return None
    if args[:1] != [PROXY] or "--" not in args[:-1]:
        return None
    return args[1 : args.index("--")]


def is_remote(entry: dict[str, Any]) -> bool:
    if entry.get("type", "stdio") not in ("stdio", "local"):
        return True
    return not entry.get("command") and any(key in entry for key in URL_KEYS)


def holds_arguments(command: str, args: list[Any]) -> bool:
    """Some hosts split such a command into words, and the proxy would take it for one name."""
    if " " not in command or os.path.isfile(resolve(command)):
        return False
    return not (args and re.match(PATH_START, command))


def obstacle(entry: dict[str, Any]) -> str:
    """Why a server cannot be wrapped, if it cannot."""
    command = entry.get("command")
    args = entry.get("args", [])
    if is_remote(entry):
        return "it is a remote server, and the proxy guards only stdio"
    if not command or not isinstance(command, str):
        return 'it has no "command"'
    if not isinstance(args, list):
        return 'its "args" is not a list'
    if is_fg(command) or (PROXY in args[:3] and any(map(is_fg, args[:2]))):
        return "it is fg itself"
    if holds_arguments(command, args):
        return 'its "command" holds arguments; move them to "args"'
    return ""


class McpConfig(Document):
    """`wrap` and `unwrap` say what became of a server, or nothing if there is nothing to say."""

    def __init__(self, text: str, name: str, bare: list[list[str]]) -> None:
        super().__init__(text, name)
        self.bare = bare  # the keys of the wrapped servers that had no "args" of their own

    def entry(self, server: Server) -> dict[str, Any]:
        return as_dict(self.get(server.keys))

    def wrap(self, server: Server, flags: list[str]) -> str:
        entry = self.entry(server)
        if proxy_flags(entry) == flags and entry["command"] == os.path.normpath(LAUNCHER):
            return "already wrapped"
        self.unwrap(server)
        if reason := obstacle(self.entry(server)):
            return f"left alone: {reason}"
        if "args" not in self.entry(server):
            self.bare.append(server.keys)
            self.append(server.keys, [], "args")
        self.put_proxy_first(server, flags)
        return "wrapped"

    def put_proxy_first(self, server: Server, flags: list[str]) -> None:
        command = self.node([*server.keys, "command"])
        args = self.node([*server.keys, "args"])
        at = args.children[0].start if args.children else args.start + 1
        separator = ", "
        if self.starts_line(at):
            separator = "," + self.newline + self.indent(at)
        words = [*map(self.encode, [PROXY, *flags, "--"]), self.spelling(command)]
        text = separator.join(words)
        if args.children:
            text += separator
        launcher = self.encode(os.path.normpath(LAUNCHER))
        self.splice(Edit(command.start, command.end, launcher), insertion(at, text))

    def unwrap(self, server: Server) -> str:
        flags = proxy_flags(self.entry(server))
        if flags is None:
            return ""
        command = self.node([*server.keys, "command"])
        items = self.node([*server.keys, "args"]).children
        real_command, *own_args = items[len([PROXY, *flags, "--"]) :]
        if own_args:
            end = own_args[0].start
        elif real_command.comma is not None:
            end = real_command.comma + 1
        else:
            end = real_command.end
        restored = Edit(command.start, command.end, self.spelling(real_command))
        self.splice(restored, Edit(items[0].start, end))
        if server.keys in self.bare and not own_args:
            self.remove([*server.keys, "args"])
        self.bare = [keys for keys in self.bare if keys != server.keys]
        return "unwrapped"
