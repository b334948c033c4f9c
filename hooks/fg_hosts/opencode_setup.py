"""OpenCode, for install, uninstall and doctor. Only fg's plugin reads the file of hooks."""

from __future__ import annotations

import os

from fg_hosts.activity import Inactive, Session, switching_variables
from fg_hosts.host import SCOPES, Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

PLUGIN_FILE = "plugins/fg.js"
# OpenCode looks for no plugins in its managed folder, but reads this beside an opencode.json.
MANAGED_SETTINGS = f"""// This file is fg's. Put your own settings in opencode.json.
{{ "$schema": "https://opencode.ai/config.json", "plugin": ["./{PLUGIN_FILE}"] }}
"""


class OpenCodeHost(Host):
    name = "opencode"
    title = "OpenCode"
    programs = ("opencode",)

    project_folder = ".opencode"
    system_folders = {
        "linux": "/etc/opencode",
        "darwin": "/Library/Application Support/opencode",
        "win32": "C:/ProgramData/opencode",
    }
    files = dict.fromkeys(SCOPES, "hooks/fg.json")

    nested = False
    windows_key = "powershell"
    fail_open = "; exit 0"

    probe_tools = {"read": "read", "shell": "bash", "write": "write", "mcp": "fg_probe"}
    path_argument = "filePath"

    def user_home(self, platform: str) -> str:
        return (os.environ.get("XDG_CONFIG_HOME") or "~/.config") + "/opencode"

    def companions(self, scope: str) -> dict[str, str]:
        from fg_hosts.opencode_plugin import PLUGIN

        if scope == "system":
            return {PLUGIN_FILE: PLUGIN, "opencode.jsonc": MANAGED_SETTINGS}
        return {PLUGIN_FILE: PLUGIN}

    def reasons_to_skip(self, session: Session) -> Iterator[Inactive]:
        yield from switching_variables("OPENCODE_PURE")
        if session.scope == "project":
            yield from switching_variables("OPENCODE_DISABLE_PROJECT_CONFIG")


HOST = OpenCodeHost()
