"""The hosts. Each has HOST.py for its events, and HOST_setup.py for install and doctor."""

from __future__ import annotations

from importlib import import_module

from fg_hosts import claude_marketplace as plugin  # fg as a host's plugin, with no install
from fg_hosts.host import Host

__all__ = ["DEFAULT_HOST", "HOSTS", "NAMES", "plugin"]

NAMES = (
    "cursor",
    "claude",
    "gemini",
    "windsurf",
    "devin",
    "codex",
    "copilot",
    "opencode",
    "qwen",
)
HOSTS: dict[str, Host] = {name: import_module(f"fg_hosts.{name}_setup").HOST for name in NAMES}
DEFAULT_HOST = HOSTS[NAMES[0]]  # for a command that names none
