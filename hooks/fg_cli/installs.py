"""Find the installs that exist."""

from __future__ import annotations

import os

from cursor_guardrail import HOME, peek
from fg_cli.jsonc import Document, JsoncError
from fg_cli.ownership import own_handlers
from fg_cli.places import Install
from fg_cli.receipt import Receipt
from fg_hosts.catalogue import HOSTS
from fg_hosts.starts import STARTER, is_fg_hook


def exists(install: Install) -> bool:
    """Is any part of it there? Settings alone do not count, since uninstall keeps those."""
    folder = install.folder
    if Receipt.is_in(folder):
        return True
    if os.path.exists(folder / STARTER) and is_fg_hook(str(folder / install.host.script)):
        return True
    try:
        config = Document(peek(str(install.file))).get()
    except JsoncError:
        return False
    return bool(own_handlers(install, config))


def candidates(scope: str, root: str) -> list[Install]:
    return [Install(host, scope, root) for host in HOSTS.values() if scope in host.scopes]


def installed(scope: str = "user", root: str = "") -> list[Install]:
    return [install for install in candidates(scope, root) if exists(install)]


def in_home() -> bool:
    return os.path.realpath(os.curdir) == os.path.realpath(HOME)


def shared_installs() -> list[Install]:
    """Those that bear on this folder besides the user's own: the system's and the project's."""
    if in_home():
        return installed("system")
    return installed("system") + installed("project", os.getcwd())


def others_in_force(scope: str) -> list[Install]:
    """What a command in this scope leaves alone, and should tell the user of."""
    return shared_installs() if scope == "user" else []
