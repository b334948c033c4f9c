"""An install is one host in one scope. These are its places, whether or not it exists."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from pathlib import Path

from cursor_guardrail import EXCEPTIONS_FILE
from fg_hosts.host import Host


@dataclass(frozen=True)
class Install:
    host: Host
    scope: str = "user"
    root: str = ""  # the project, or a system install's staging root

    @property
    def in_project(self) -> bool:
        return self.scope == "project"

    @property
    def is_system(self) -> bool:
        return self.scope == "system"

    @property
    def file(self) -> Path:
        return Path(self.host.file(self.scope, self.root))

    @property
    def folder(self) -> Path:
        return Path(self.host.folder(self.scope, self.root))

    @property
    def live_folder(self) -> Path:
        """Where the folder will be once a staged install is rolled out."""
        if self.is_system:
            return Path(self.host.folder("system"))
        return self.folder

    @property
    def companions(self) -> dict[Path, str]:
        home = Path(self.host.home(self.scope, self.root))
        return {home / name: text for name, text in self.host.companions(self.scope).items()}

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
        if self.scope == "user":
            return self.host.title
        return f"{self.host.title} ({self.scope})"

    @property
    def scope_flags(self) -> str:
        if self.scope == "user":
            return ""
        if self.is_system and self.root:
            return f" --system --root {shlex.quote(self.root)}"
        return f" --{self.scope}"

    def command(self, verb: str) -> str:
        """The fg-hooks command that acts on this install."""
        return f"`fg-hooks {verb} --agent {self.host.name}{self.scope_flags}`"

    def name_in_project(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()
