"""Claude Code, for install, uninstall and doctor."""

from __future__ import annotations

import os
import sys

from fg_hosts.activity import (
    Inactive,
    Session,
    look_up,
    project_files,
    settings_files,
    switched_off,
)
from fg_hosts.configs import MATCHER, TIMEOUT, group_faults
from fg_hosts.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

PREFIX = "CLAUDE_CODE_SHELL_PREFIX"


class ClaudeHost(Host):
    name = "claude"
    title = "Claude Code"
    programs = ("claude",)

    variable = "CLAUDE_CONFIG_DIR"
    user_folder = ".claude"
    project_folder = ".claude"
    system_folders = {
        "linux": "/etc/claude-code",
        "darwin": "/Library/Application Support/ClaudeCode",
        "win32": "C:/Program Files/ClaudeCode",
    }
    files = {"user": "settings.json", "project": "settings.json", "system": "managed-settings.json"}

    others = ("PostToolUse", "PostToolUseFailure", "SessionStart")
    fail_closed = {"onFailure": "block"}

    mcp_file = ".claude.json"
    project_mcp_files = (".mcp.json",)

    vendor_variable = "FIRERAVEN_CLAUDE_INSTALL_DIR"
    vendor_names = ("claude",)

    def project_path(self, root: str) -> str:
        """Hooks run wherever the agent's last `cd` led."""
        return "${CLAUDE_PROJECT_DIR:-.}/.claude/hooks"

    def entry_faults(self, entry: Any, place: str) -> Iterator[str]:
        return group_faults(entry, place, (MATCHER, TIMEOUT))

    def reasons_to_skip(self, session: Session) -> Iterator[Inactive]:
        managed = self.managed_files(session)
        switches = {"disableAllHooks": managed}
        if not session.is_managed:
            switches["disableAllHooks"] = managed + self.unmanaged_files(session)
            switches["allowManagedHooksOnly"] = managed
        for switch, paths in switches.items():
            found = look_up(paths, switch)
            if found.value is True:
                yield switched_off(switch, found.path)
        prefix = look_up(managed + self.unmanaged_files(session), "env", PREFIX)
        if sys.platform != "win32" and (prefix.value or os.environ.get(PREFIX)):
            reason = (
                f"{PREFIX} is set in {prefix.path or 'the environment'}. A failing command's "
                "output is masked only if that program hands its argument to bash -c or zsh -c."
            )
            yield Inactive(reason, 'See that it uses `bash -c "$1"`, not eval.', warning=True)

    def managed_files(self, session: Session) -> list[str]:
        """The strongest first."""
        folder = self.managed_file(session, "managed-settings.d")
        names = []
        if os.access(folder, os.R_OK):
            names = sorted(os.listdir(folder), reverse=True)
        drop_ins = [os.path.join(folder, name) for name in names if name.endswith(".json")]
        return [*drop_ins, self.managed_file(session, self.files["system"])]

    def unmanaged_files(self, session: Session) -> list[str]:
        """The strongest first."""
        here = settings_files(session.cwd, self.project_folder)
        return [*here, *project_files(session, self.project_folder), self.file()]

    def user_mcp_file(self) -> str:
        if os.environ.get(self.variable):
            return self.mcp_file
        return "~/" + self.mcp_file


HOST = ClaudeHost()
