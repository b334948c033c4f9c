"""Cascade, in Windsurf, for install, uninstall and doctor."""

from __future__ import annotations

from fg_hosts.activity import Inactive, Session
from fg_hosts.configs import live_handlers
from fg_hosts.devin_setup import HOST as DEVIN
from fg_hosts.host import FIXED_TIMEOUT, Host
from fg_hosts.probes import DENIED, FAILED, PASSED, Event, Outcome, Output, Probe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cursor_guardrail import Json

GATES = {
    "prompt": "pre_user_prompt",
    "shell": "pre_run_command",
    "read": "pre_read_code",
    "write": "pre_write_code",
    "mcp": "pre_mcp_tool_use",
}
BLOCKING_CODE = 2
# A reply has no fields, and Python too exits 2 for a missing script. Only this tells them apart.
DENIAL_MARK = "Blocked by"


class WindsurfHost(Host):
    name = "windsurf"
    title = "Windsurf (Cascade)"
    programs = ("windsurf",)

    user_folder = ".codeium/windsurf"
    project_folder = ".windsurf"
    system_folders = {
        "linux": "/etc/windsurf",
        "darwin": "/Library/Application Support/Windsurf",
        "win32": "C:/ProgramData/Windsurf",
    }

    gates = tuple(GATES.values())
    others = ("post_write_code", "post_mcp_tool_use")
    nested = False
    fixed = {"show_output": True}
    windows_key = "powershell"
    timeout_key = ""

    mcp_file = "mcp_config.json"

    vendor_variable = "FIRERAVEN_INSTALL_DIR"
    vendor_names = ("windsurf",)

    def notice(self, event: str, text: str) -> Json | str:
        return text

    def handler(
        self,
        event: str,
        posix: str,
        windows: str = "",
        seconds: int = FIXED_TIMEOUT,
        closed: bool = True,
    ) -> Json:
        if windows:  # Only exit code 2 blocks, and PowerShell would turn it into 1.
            windows += "; exit $LASTEXITCODE"
        return super().handler(event, posix, windows, seconds, closed)

    def reasons_to_skip(self, session: Session) -> Iterator[Inactive]:
        if not live_handlers(DEVIN):
            yield Inactive(
                "Windsurf 3.9.19 is reported to have replaced Cascade with Devin Local, "
                "which reads other hooks.",
                "On such a build, run `fg-hooks install --agent devin` too.",
                warning=True,
            )

    def probe(self, probe: Probe) -> Event:
        edit = {"old_string": "", "new_string": probe.text}
        fields: dict[str, Json] = {
            "prompt": {"user_prompt": probe.text},
            "read": {"file_path": probe.path},
            "shell": {"command_line": probe.text, "cwd": probe.cwd},
            "write": {"file_path": probe.path, "edits": [edit]},
            "mcp": {"mcp_tool_name": "probe", "mcp_tool_arguments": {"text": probe.text}},
        }
        event = GATES[probe.kind]
        common = {"agent_action_name": event, "trajectory_id": probe.chat}
        return Event(event, {**common, "tool_info": fields[probe.kind]})

    def outcome(self, output: Output) -> Outcome:
        if output.code not in (0, BLOCKING_CODE):
            return super().outcome(output)
        if DENIAL_MARK in output.stderr:
            return Outcome(DENIED, output.stderr.strip())
        if output.code == BLOCKING_CODE:
            return Outcome(FAILED, output.stderr)
        return Outcome(PASSED, output.stdout)


HOST = WindsurfHost()
