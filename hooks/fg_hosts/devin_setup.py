"""Devin, for install, uninstall and doctor."""

from __future__ import annotations

import os

from fg_hosts.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cursor_guardrail import Json


class DevinHost(Host):
    name = "devin"
    title = "Devin"
    programs = ("devin",)

    user_folder = ".config/devin"
    project_folder = ".devin"
    files = {"user": "config.json", "project": "config.json"}  # It documents no managed file.
    comments = True

    probe_tools = {**Host.probe_tools, "read": "read", "shell": "exec", "write": "write"}

    mcp_file = "mcp_config.json"
    project_mcp_files = (".devin/mcp_config.json",)

    vendor_variable = "FIRERAVEN_DEVIN_INSTALL_DIR"
    vendor_names = ("devin",)

    def user_home(self, platform: str) -> str:
        if platform == "win32":
            return (os.environ.get("APPDATA") or "~/AppData/Roaming") + "/devin"
        return super().user_home(platform)

    def project_path(self, root: str) -> str:
        return "${DEVIN_PROJECT_DIR:-.}/.devin/hooks"

    def notice(self, event: str, text: str) -> Json | str:
        """It documents no message for the user, so the model is told."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


HOST = DevinHost()
