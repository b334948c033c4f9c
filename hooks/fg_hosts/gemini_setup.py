"""Gemini CLI, for install, uninstall and doctor."""

from __future__ import annotations

import os

from cursor_guardrail import inside, resolve, unique
from fg_hosts.activity import Inactive, Session, look_up, read_settings, switched_off
from fg_hosts.configs import MATCHER, key_faults
from fg_hosts.host import SCOPES, Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cursor_guardrail import Json

UNTRUSTED = "DO_NOT_TRUST"
TRUST_IT = "If you trust the folder, say so when Gemini CLI asks, or with `/permissions` there."


def trust_level(rules: Json, cwd: str) -> Any:
    """The longest rule that covers the folder wins."""
    here = resolve(os.path.realpath(cwd))
    level = ""
    for folder in sorted(rules, key=len):
        covered = folder
        if rules[folder] == "TRUST_PARENT":
            covered = os.path.dirname(folder)
        if inside(here, resolve(os.path.realpath(covered))):
            level = rules[folder]
    return level


class GeminiHost(Host):
    name = "gemini"
    title = "Gemini CLI"
    programs = ("gemini",)

    project_folder = ".gemini"
    system_folders = {
        "linux": "/etc/gemini-cli",
        "darwin": "/Library/Application Support/GeminiCli",
        "win32": "C:/ProgramData/gemini-cli",
    }
    files = dict.fromkeys(SCOPES, "settings.json")

    gates = ("BeforeAgent", "BeforeTool")
    others = ("AfterTool", "SessionStart")
    fixed = {"name": "fg", "type": "command"}
    timeout_unit = 1000
    fail_open = "; exit 0"
    comments = True
    checks_owner = True

    probe_tools = {
        "read": "read_file",
        "shell": "run_shell_command",
        "write": "write_file",
        "mcp": "mcp_fg_probe",
    }

    mcp_file = "settings.json"
    project_mcp_files = (".gemini/settings.json",)

    def user_home(self, platform: str) -> str:
        home = os.environ.get("GEMINI_CLI_HOME") or "~"  # The variable stands in for HOME.
        return home + "/.gemini"

    def entry_faults(self, entry: Any, place: str) -> Iterator[str]:
        """An entry with any other fault is skipped, and the others stay."""
        return key_faults(entry, place, [MATCHER])

    def reasons_to_skip(self, session: Session) -> Iterator[Inactive]:
        managed = self.managed_file(session, "settings.json")
        yield from self.switches([managed, self.file("project", session.cwd), self.file()])
        folder_trust = look_up([managed, self.file()], "security", "folderTrust", "enabled")
        if folder_trust.value is not False:
            yield from self.untrusted(session.cwd)

    def switches(self, paths: list[str]) -> Iterator[Inactive]:
        enabled = look_up(paths, "hooksConfig", "enabled")
        if enabled.value is False:
            yield switched_off("hooksConfig.enabled", enabled.path)
        for path in unique(paths):
            names = look_up([path], "hooksConfig", "disabled").value
            if isinstance(names, list) and self.fixed["name"] in names:
                reason = f"hooksConfig.disabled in {path} names fg."
                yield Inactive(reason, "Run `/hooks enable fg` in Gemini CLI.")

    def untrusted(self, cwd: str) -> Iterator[Inactive]:
        trusted = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
        if trusted == "true":
            return
        usual_path = os.path.join(self.home(), "trustedFolders.json")
        rules = read_settings(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual_path)
        level = trust_level(rules, cwd)
        if level == UNTRUSTED or trusted == "false":
            yield Inactive(f"Gemini CLI runs no hook in the untrusted folder {cwd}.", TRUST_IT)
        elif not level:
            yield Inactive(
                f"Gemini CLI runs no hook in an untrusted folder, and {cwd} is not trusted yet.",
                TRUST_IT,
                warning=True,
            )
        others = [folder for folder in rules if rules[folder] == UNTRUSTED and folder != cwd]
        if others:
            reason = f"Gemini CLI runs no hook in these untrusted folders: {', '.join(others)}."
            yield Inactive(reason, TRUST_IT, warning=True)


HOST = GeminiHost()
