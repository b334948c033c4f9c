"""Qwen Code, for install, uninstall and doctor."""

from __future__ import annotations

import os

from fg_hosts.activity import (
    Inactive,
    Session,
    look_up,
    read_settings,
    switched_off,
    switching_variables,
)
from fg_hosts.gemini_setup import UNTRUSTED, GeminiHost, trust_level
from fg_hosts.host import FIXED_TIMEOUT, SCOPES, Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cursor_guardrail import Json

# Qwen Code carries on after any exit code but 2.
OR_BLOCK = " || exit 2"


class QwenHost(Host):
    name = "qwen"
    title = "Qwen Code"
    programs = ("qwen",)

    variable = "QWEN_HOME"
    user_folder = ".qwen"
    project_folder = ".qwen"
    system_folders = {
        "linux": "/etc/qwen-code",
        "darwin": "/Library/Application Support/QwenCode",
        "win32": "C:/ProgramData/qwen-code",
    }
    files = dict.fromkeys(SCOPES, "settings.json")

    others = ("PostToolUse", "PostToolBatch", "SessionStart")
    fixed = {"name": "fg", "type": "command"}
    comments = True

    probe_tools = {**GeminiHost.probe_tools, "mcp": "mcp__fg__probe"}

    mcp_file = "settings.json"
    project_mcp_files = (".qwen/settings.json",)

    def handler(
        self,
        event: str,
        posix: str,
        windows: str = "",
        seconds: int = FIXED_TIMEOUT,
        closed: bool = True,
    ) -> Json:
        ending = OR_BLOCK if closed else ""
        return super().handler(event, posix + ending, windows, seconds, closed)

    def reasons_to_skip(self, session: Session) -> Iterator[Inactive]:
        managed = self.managed_file(session, "settings.json")
        switch = look_up(
            [managed, self.file("project", session.cwd), self.file()], "disableAllHooks"
        )
        if switch.value is True:
            yield switched_off("disableAllHooks", switch.path)
        yield from switching_variables("QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE")
        folder_trust = look_up([managed, self.file()], "security", "folderTrust", "enabled")
        if session.scope == "project" and folder_trust.value is True:
            yield from self.untrusted(session.cwd)

    def untrusted(self, cwd: str) -> Iterator[Inactive]:
        rules = read_settings(os.path.join(self.home(), "trustedFolders.json"))
        if trust_level(rules, cwd) in ("", UNTRUSTED):
            reason = f"Qwen Code skips a project's hooks until {cwd} is trusted."
            yield Inactive(reason, "If you trust the folder, say so in Qwen Code.", warning=True)


HOST = QwenHost()
