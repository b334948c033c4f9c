"""Give `fg-hooks` to whoever has only the plugin: denials name it, for the user and the agent."""

from __future__ import annotations

import os
import sys
from shlex import quote

from cursor_guardrail import LAUNCHER, peek, resolve
from fg_hosts.starts import ISOLATED

MARK = "Written by fg's plugin for Claude Code."
GONE = "fg: The plugin has been updated or removed. Start Claude Code, or delete this file:"


def is_plugins(launcher: str) -> bool:
    return MARK in peek(launcher)[:200]


def text_for(entry: str) -> str:
    if sys.platform == "win32":
        command = f'"{sys.executable}" {ISOLATED} "{entry}"'.replace("%", "%%")
        return f"@rem {MARK}\n@{command} %*\n"
    return (
        f"#!/bin/sh\n# {MARK}\n"
        f'[ -f {quote(entry)} ] || {{ echo "{GONE} $0" >&2; exit 127; }}\n'
        f'exec {quote(sys.executable)} {ISOLATED} {quote(entry)} "$@"\n'
    )


def lay(root: str) -> None:
    """Lead it to this copy of the plugin. One that an install or pip has put there stays."""
    text = text_for(os.path.join(root, "fg"))
    if os.path.lexists(LAUNCHER) and (not is_plugins(LAUNCHER) or peek(LAUNCHER) == text):
        return
    os.makedirs(os.path.dirname(LAUNCHER), exist_ok=True)
    draft = f"{LAUNCHER}.{os.getpid()}"
    with open(draft, "w", errors="surrogateescape") as file:
        file.write(text)
    os.chmod(draft, 0o755)
    os.replace(draft, LAUNCHER)


def put_on_path() -> None:
    """For the agent's commands, in front of which Claude Code puts the text of this file."""
    env_file = os.environ.get("CLAUDE_ENV_FILE", "")
    folder = os.path.dirname(LAUNCHER)
    line = f'export PATH="$PATH":{quote(folder)}\n'
    if env_file and folder not in map(resolve, os.get_exec_path()) and line not in peek(env_file):
        with open(env_file, "ab") as file:
            file.write(os.fsencode("\n" + line))
