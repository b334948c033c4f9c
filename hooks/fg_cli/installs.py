"""An install is one host in one scope. This module names its places, finds those that exist, and picks some by flag."""

from __future__ import annotations

import argparse
import contextlib
import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cursor_guardrail import EXCEPTIONS_FILE, HOME, STATE, lock, open_state, peek
from fg_cli.errors import Problem, UsageError
from fg_cli.jsonc import Document, JsoncError
from fg_cli.ownership import own_handlers
from fg_cli.receipt import Receipt
from fg_hosts.catalogue import HOSTS, Host
from fg_hosts.configs import STARTER, is_fg_hook

LOCK_SECONDS = 120


@dataclass(frozen=True)
class Install:
    host: Host
    scope: str = "user"
    root: str = ""  # the project, or a system install's staging root

    @property
    def file(self) -> Path:
        return Path(self.host.file(self.scope, self.root))

    @property
    def folder(self) -> Path:
        return Path(self.host.folder(self.scope, self.root))

    @property
    def live_folder(self) -> Path:
        """Where the folder will be once a staged install is rolled out."""
        return Path(self.host.folder("system")) if self.scope == "system" else self.folder

    @property
    def config(self) -> Path:
        return self.folder / "config.env"

    @property
    def exceptions(self) -> Path:
        return self.folder / EXCEPTIONS_FILE

    @property
    def settings_mode(self) -> int:
        """The hook runs as whoever uses the agent, so shared settings must be readable by all."""
        return 0o600 if self.scope == "user" else 0o644

    @property
    def title(self) -> str:
        return self.host.title + ("" if self.scope == "user" else f" ({self.scope})")

    @property
    def scope_flags(self) -> str:
        scope = "" if self.scope == "user" else f" --{self.scope}"
        stage = f" --root {shlex.quote(self.root)}" if self.scope == "system" and self.root else ""
        return scope + stage

    def command(self, verb: str) -> str:
        """The fg-hooks command that acts on this install."""
        return f"`fg-hooks {verb} --agent {self.host.name}{self.scope_flags}`"

    def exists(self) -> bool:
        """Is any part of it there? Settings alone do not count, since uninstall keeps those."""
        if Receipt.is_in(self.folder):
            return True
        if os.path.exists(self.folder / STARTER) and is_fg_hook(
            str(self.folder / self.host.script)
        ):
            return True
        try:
            return bool(own_handlers(self, Document(peek(str(self.file))).get()))
        except JsoncError:
            return False


def candidates(scope: str, root: str) -> list[Install]:
    return [Install(host, scope, root) for host in HOSTS.values() if scope in host.scopes]


def installed(scope: str = "user", root: str = "") -> list[Install]:
    return [install for install in candidates(scope, root) if install.exists()]


def shared_installs() -> list[Install]:
    """The installs that bear on this folder besides the user's own: the system's and the project's."""
    return installed("system") + ([] if in_home() else installed("project", os.getcwd()))


def installed_configs() -> list[Path]:
    """The config.env of every user-level install, Cursor's first, or else of every system install."""
    return [install.config for install in installed() or installed("system")]


def agent_names(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    if not names or not set(names) <= {*HOSTS, "all"}:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(HOSTS)} or all")
    return names


def add_target_flags(parser: argparse.ArgumentParser, default: str) -> None:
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


def chosen_scope(args: argparse.Namespace) -> tuple[str, str]:
    """The scope and the root that the flags name."""
    if args.system:
        root = args.root or os.environ.get("DESTDIR", "")
        root = root and os.path.abspath(root)
        return "system", "" if root == os.path.abspath(os.sep) else root
    if args.root is not None:
        raise UsageError("--root goes with --system.")
    if not args.project:
        return "user", ""
    if in_home():
        raise UsageError(
            "Your home folder is not a project. Run this in the project, or leave out --project."
        )
    return "project", os.getcwd()


def in_home() -> bool:
    return os.path.realpath(os.curdir) == os.path.realpath(HOME)


def named(args: argparse.Namespace, scope: str, root: str) -> list[Install]:
    """The installs that --agent names, whether or not they exist."""
    hosts = [host for host in HOSTS.values() if host.name in args.agent]
    if lacking := [host.title for host in hosts if scope not in host.scopes]:
        raise Problem(
            f"{lacking[0]} has no known {scope} location for hooks. Install it for each user instead."
        )
    return [Install(host, scope, root) for host in hosts]


def chosen(args: argparse.Namespace) -> list[Install]:
    """The installs that --agent names, or else all that exist in the chosen scope."""
    scope, root = chosen_scope(args)
    return (
        named(args, scope, root)
        if args.agent and "all" not in args.agent
        else installed(scope, root)
    )


def refuse_sudo() -> None:
    """On macOS, and with -E, sudo keeps the user's HOME."""
    if (
        sys.platform != "win32"
        and "SUDO_UID" in os.environ
        and os.geteuid() == 0
        and os.stat(HOME).st_uid
    ):
        raise Problem(
            f"Under sudo, fg's files in {HOME} would be root's, and out of the hook's reach. Leave sudo out."
        )


@contextlib.contextmanager
def changing(scope: str, root: str) -> Iterator[None]:
    """Let one command at a time change installs. The lock ends with its process, however that ends."""
    if sys.platform == "win32":
        fd = open_state(STATE + "/install.lock", 0)
    else:
        if scope == "system":
            os.umask(0o022)  # Every user's hook must be able to read what root writes.
            if not root and os.geteuid():
                raise Problem("--system needs root. Use sudo, or stage the files with --root DIR.")
        else:
            refuse_sudo()
        folder = (root or "/") if scope == "system" else HOME
        os.makedirs(folder, exist_ok=True)
        fd = os.open(folder, os.O_RDONLY)  # Locking the folder itself leaves no file behind.
    try:
        try:
            lock(fd, LOCK_SECONDS)
        except (BlockingIOError, PermissionError):
            raise Problem(
                "Another fg-hooks command is still changing this install. Try again when it ends."
            ) from None
        except OSError:
            pass  # NFS cannot lock a folder. Each write is still atomic.
        yield
    finally:
        os.close(fd)
