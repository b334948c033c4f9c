"""fg as Claude Code's plugin: where that is, and which settings it uses. See docs/plugin.md.

It keeps nothing in its own folder, which an update replaces. Its settings, exceptions and checks
lie where an install has them, and its log and snapshots in the state folder.
"""

from __future__ import annotations

import os
import re

from cursor_guardrail import (
    EXCEPTIONS_FILE,
    HOME,
    HOST_FOLDERS,
    KEY,
    PROJECT,
    RECEIPT,
    Settings,
    peek,
)
from fg_hosts import claude_setup
from fg_hosts.activity import Session, look_up

HOST = claude_setup.HOST
NAME = "fg"  # of the plugin, and of its marketplace
ID = f"{NAME}@{NAME}"
TITLE = f"{HOST.title} (plugin)"
# The files in which Claude Code lists what it has fetched.
PLUGINS = "installed_plugins.json"
MARKETPLACES = "known_marketplaces.json"


def command(verb: str) -> str:
    return f"`claude plugin {verb} {ID}`"


def hooks_file() -> str:
    return os.path.join(installed_root(), ".claude-plugin", "hooks.json")


def in_store(*names: str) -> str:
    return os.path.join(HOST.home(), "plugins", *names)


def installed_root() -> str:
    """The folder from which Claude Code would run it, or nothing if it is not installed."""
    copies = look_up([in_store(PLUGINS)], "plugins", ID).value
    if not (isinstance(copies, list) and copies and isinstance(copies[0], dict)):
        return ""
    marketplaces = [in_store(MARKETPLACES)]
    if look_up(marketplaces, NAME, "source", "source").value == "directory":
        return str(look_up(marketplaces, NAME, "installLocation").value)  # It is run in place.
    return str(copies[0].get("installPath", ""))


def is_enabled_by(files: list[str]) -> bool:
    """The first of these files of settings that names it counts."""
    return bool(look_up(files, "enabledPlugins", ID).value)


def is_enabled() -> bool:
    """Would a session in this folder run it?"""
    session = Session("user", "", os.getcwd())
    files = HOST.managed_files(session) + HOST.unmanaged_files(session)
    return bool(installed_root()) and is_enabled_by(files)


def places(root: str) -> tuple[str, ...]:
    """Its code, and all from which Claude Code would load it again."""
    fetched = in_store("cache", NAME), in_store("marketplaces", NAME)
    return root, *fetched, in_store(PLUGINS), in_store(MARKETPLACES)


def own_config() -> str:
    return os.path.join(HOST.folder(), "config.env")


def config() -> str:
    """Claude Code's config.env, or else that of the user's install for another host."""
    own = own_config()
    if os.path.exists(own) or os.path.exists(os.path.join(HOST.folder(), EXCEPTIONS_FILE)):
        return own
    for host in HOST_FOLDERS:
        folder = os.path.normpath(f"{HOME}/{host}/hooks")
        other = os.path.join(folder, "config.env")
        if os.path.exists(other) and os.path.exists(os.path.join(folder, RECEIPT)):
            return other
    return own


def settings() -> Settings:
    """No installer has asked for a key, so the rules are local until the settings say otherwise."""
    path = config()
    written = Settings(path)
    has_account = os.path.exists(path) and written.missing != [KEY, PROJECT]
    if has_account or re.search(r"(?m)^[^#\n]*FG_BACKEND *= *\W?\w", peek(path)):
        return written
    return Settings(path, FG_BACKEND="local")
