"""GitHub Copilot CLI, for install, uninstall and doctor."""

from __future__ import annotations

import os

from fg_hosts.activity import (
    REMOVE_IT,
    Inactive,
    Session,
    project_files,
    read_settings,
    switched_off,
)
from fg_hosts.host import Host
from fg_hosts.probes import Event, Outcome, Output, Probe, json_outcome

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cursor_guardrail import Json

SWITCH = "disableAllHooks"


class CopilotHost(Host):
    name = "copilot"
    title = "Copilot CLI"
    programs = ("copilot",)

    variable = "COPILOT_HOME"
    user_folder = ".copilot"
    project_folder = ".github"
    system_folders = {
        "linux": "/etc/github-copilot",
        "darwin": "/etc/github-copilot",
        "win32": "C:/ProgramData/GitHub/Copilot",
    }
    files = {"user": "hooks/fg.json", "project": "hooks/fg.json", "system": "policy.d/fg.json"}

    gates = ("userPromptSubmitted", "preToolUse")
    others = ("postToolUse", "postToolUseFailure", "sessionStart")
    nested = False
    command_key = "bash"
    windows_key = "powershell"
    timeout_key = "timeoutSec"
    fail_open = "; exit 0"
    version = 1
    checks_owner = True

    probe_tools = {"read": "view", "shell": "bash", "write": "create", "mcp": "fg-probe"}
    path_argument = "path"
    content_argument = "file_text"

    mcp_file = "mcp-config.json"
    project_mcp_files = (".mcp.json", ".github/mcp.json", ".vscode/mcp.json")

    vendor_variable = "FIRERAVEN_GITHUB_COPILOT_INSTALL_DIR"
    vendor_names = ("copilot", "github_copilot")
    vendor_file = "fireraven-fireguard.json"

    def arguments(self, event: str) -> list[str]:
        return [self.name, event]  # Its payloads do not name their event.

    def notice(self, event: str, text: str) -> Json | str:
        return {"type": "progress", "message": text}

    def reasons_to_skip(self, session: Session) -> Iterator[Inactive]:
        paths = [self.file(session.scope, session.root)]
        if not session.is_managed:
            paths += project_files(session, ".github/copilot")
            paths += project_files(session, ".claude")
        for path in paths:
            if read_settings(path).get(SWITCH) is True:
                yield switched_off(SWITCH, path)
        users_file = os.path.join(self.home(), "settings.json")
        if not session.is_managed and read_settings(users_file).get(SWITCH):
            # Copilot CLI 1.0.102 still ran the user's hooks.
            reason = f"{SWITCH} in {users_file} may switch the guard off."
            yield Inactive(reason, REMOVE_IT, warning=True)
        if session.scope == "project":
            reason = "Copilot CLI skips a project's hooks until its folder is trusted."
            yield Inactive(reason, "Trust the folder when Copilot CLI asks.", warning=True)

    def probe(self, probe: Probe) -> Event:
        payload: Json = {"sessionId": probe.chat, "timestamp": 0, "cwd": probe.cwd}
        if probe.kind == "prompt":
            payload["prompt"] = probe.text
        else:
            payload["toolName"] = self.probe_tools[probe.kind]
            payload["toolArgs"] = self.probe_arguments(probe)
        return Event(self.probe_gate(probe), payload)

    def outcome(self, output: Output) -> Outcome:
        """Progress lines may come before the reply."""
        if lines := output.stdout.strip().splitlines():
            return json_outcome(lines[-1], output)
        return super().outcome(output)


HOST = CopilotHost()
