"""Every host: where it keeps its hooks, and what an entry looks like there.

_configs reads a host's file as the host does, _activity says why an entry might not run, and _probes tries it out.
"""

from __future__ import annotations

import os
import sys

from cursor_guardrail import CURSOR_GATES, as_dict, which

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cursor_guardrail import Json

SCOPES = ("system", "user", "project")  # the most trusted first


def absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


class Host:
    """The defaults describe Claude Code's format, which most hosts copied."""

    name = title = ""
    script = "agent_guardrail.py"
    programs: tuple[str, ...] = ()
    vendor_variable = variable = (
        ""  # Each names the user's folder: one for the vendor's installer, one for the host.
    )
    user_folder = project_folder = ""
    system_folders: dict[str, str] = {}  # by sys.platform; "linux" stands for every other Unix
    files = {"user": "hooks.json", "project": "hooks.json", "system": "hooks.json"}
    vendor_file = ""  # beside fg's file, where the vendor's installer uses another
    version: int | None = None  # the top-level "version" that the file needs
    comments = False
    nested = True  # An event lists groups, and each group lists its commands under "hooks".
    gates: tuple[str, ...] = ("UserPromptSubmit", "PreToolUse")
    others: tuple[str, ...] = ("PostToolUse", "SessionStart")
    matchers: dict[str, str] = {}
    command_key, windows_key = "command", ""
    timeout_key, timeout_unit = "timeout", 1  # units in a second
    fail_closed: Json = {}
    fail_open = ""  # ends the command, where the host blocks by itself if a command cannot start
    fixed: Json = {"type": "command"}
    pins_command = (
        False  # The host skips an entry whose command has changed, until the user trusts it again.
    )

    @property
    def events(self) -> tuple[str, ...]:
        return self.gates + self.others

    @property
    def scopes(self) -> tuple[str, ...]:
        return tuple(scope for scope in SCOPES if scope in self.files)

    def user_home(self, platform: str) -> str:
        return os.environ.get(self.variable) or "~/" + self.user_folder

    def home(self, scope: str = "user", root: str = "", platform: str = sys.platform) -> str:
        """The host's own folder. `root` is the project, or the staging root of a system install."""
        if scope == "user":
            return absolute(os.environ.get(self.vendor_variable) or self.user_home(platform))
        if scope == "project":
            return absolute(os.path.join(root, self.project_folder))
        folder = self.system_folders.get(platform, self.system_folders["linux"])
        return (
            absolute(os.path.join(root, folder.removeprefix("C:").lstrip("/")))
            if root
            else os.path.normpath(folder)
        )

    def file(self, scope: str = "user", root: str = "", platform: str = sys.platform) -> str:
        """The file that registers the hook."""
        return os.path.normpath(os.path.join(self.home(scope, root, platform), self.files[scope]))

    def folder(self, scope: str = "user", root: str = "", platform: str = sys.platform) -> str:
        """The folder that holds the hook and its config.env."""
        return os.path.join(self.home(scope, root, platform), "hooks")

    def project_path(self, root: str, windows: bool = False) -> str:
        """The project's hooks folder as a command names it. It may hold a variable, so it needs double quotes."""
        return f"{self.project_folder}/hooks"

    def working_folder(self, scope: str = "user", root: str = "") -> str:
        """Where the host runs this scope's hooks, or nothing if that depends on the session."""
        return root if scope == "project" else ""

    def found(self) -> bool:
        return os.path.isdir(self.home()) or bool(which(*self.programs))

    def arguments(self, event: str) -> list[str]:
        """What follows the script in the command."""
        return [self.name]

    def notice(self, event: str, text: str) -> Json | str:
        """The reply that lets an event pass and tells the user something."""
        return {"systemMessage": text}

    def handler(
        self, event: str, posix: str, windows: str = "", seconds: int = 600, closed: bool = True
    ) -> Json:
        """The object that holds the command. `closed` makes the host block a gate whose hook cannot run."""
        if not closed:
            posix, windows = posix + self.fail_open, windows and windows + self.fail_open
        command = windows if windows and not self.windows_key and sys.platform == "win32" else posix
        handler = {**self.fixed, self.command_key: command}
        handler.update({self.windows_key: windows} if self.windows_key and windows else {})
        handler.update({self.timeout_key: seconds * self.timeout_unit} if self.timeout_key else {})
        handler.update(self.fail_closed if closed and event in self.gates else {})
        return {**handler, "matcher": self.matchers[event]} if event in self.matchers else handler

    def entry(
        self, event: str, posix: str, windows: str = "", seconds: int = 600, closed: bool = True
    ) -> Json:
        """What to append to the list at hooks.EVENT."""
        handler = self.handler(event, posix, windows, seconds, closed)
        return {"hooks": [handler]} if self.nested else handler

    def command(self, handler: Json, windows: bool = sys.platform == "win32") -> str:
        """The command that the host runs for a handler."""
        command = (windows and handler.get(self.windows_key)) or handler.get(self.command_key)
        return command if isinstance(command, str) else ""

    def handlers(self, config: Any) -> Iterator[tuple[tuple[Any, ...], Json]]:
        """Every handler in a parsed file, after its path of keys: ("hooks", EVENT, 0) or (..., 0, "hooks", 0)."""
        for event, entries in as_dict(as_dict(config).get("hooks")).items():
            for at, entry in enumerate(entries if isinstance(entries, list) else ()):
                if not self.nested:
                    yield ("hooks", event, at), as_dict(entry)
                elif isinstance(group := as_dict(entry).get("hooks"), list):
                    yield from (
                        (("hooks", event, at, "hooks", n), as_dict(item))
                        for n, item in enumerate(group)
                    )


def managed(linux: str, mac: str, windows: str) -> dict[str, str]:
    return {
        "linux": linux,
        "darwin": mac if mac[0] == "/" else f"/Library/Application Support/{mac}",
        "win32": windows,
    }


class CursorHost(Host):
    name, title, script = "cursor", "Cursor", "cursor_guardrail.py"
    programs, vendor_variable = ("cursor", "cursor-agent"), "FIRERAVEN_CURSOR_INSTALL_DIR"
    user_folder = project_folder = ".cursor"
    system_folders = managed("/etc/cursor", "Cursor", "C:/ProgramData/Cursor")
    version, comments, nested = 1, True, False
    gates = ("beforeSubmitPrompt", *CURSOR_GATES)
    others = (
        "afterFileEdit",
        "afterShellExecution",
        "postToolUse",
        "postToolUseFailure",
        "sessionStart",
    )
    # Shell and Read have events of their own. MCP stays in, since Cloud Agents raise no other event for it.
    matchers = {
        "preToolUse": "^(?!(Shell|Read)$)",
        # Only these two can tell the model about a command, and the second follows one that fails.
        "postToolUse": "^(MCP:|Shell$)",
        "postToolUseFailure": "^Shell$",
    }
    fail_closed, fixed = {"failClosed": True}, {}

    def working_folder(self, scope: str = "user", root: str = "") -> str:
        return root if scope == "project" else self.home(scope, root)

    def arguments(self, event: str) -> list[str]:
        return []

    def notice(self, event: str, text: str) -> Json | str:
        return {"permission": "allow", "user_message": text, "additional_context": text}


class ClaudeHost(Host):
    name, title, programs = "claude", "Claude Code", ("claude",)
    vendor_variable, variable = "FIRERAVEN_CLAUDE_INSTALL_DIR", "CLAUDE_CONFIG_DIR"
    user_folder = project_folder = ".claude"
    system_folders = managed("/etc/claude-code", "ClaudeCode", "C:/Program Files/ClaudeCode")
    files = {"user": "settings.json", "project": "settings.json", "system": "managed-settings.json"}
    others = ("PostToolUse", "PostToolUseFailure", "SessionStart")
    fail_closed = {"onFailure": "block"}

    def project_path(self, root: str, windows: bool = False) -> str:
        return "${CLAUDE_PROJECT_DIR:-.}/.claude/hooks"  # Hooks run wherever the agent's last `cd` led.


class CodexHost(Host):
    name, title, programs = "codex", "Codex", ("codex",)
    vendor_variable, variable = "FIRERAVEN_CODEX_INSTALL_DIR", "CODEX_HOME"
    user_folder = project_folder = ".codex"
    system_folders = managed("/etc/codex", "/etc/codex", "C:/ProgramData/OpenAI/Codex")
    windows_key, fail_closed = "commandWindows", {"onFailure": "block"}
    pins_command = True

    def project_path(self, root: str, windows: bool = False) -> str:
        # Hooks run where the session started, which may be below the repository's root. No variable names that root.
        in_git = os.path.exists(os.path.join(root, ".git"))
        return ("$(git rev-parse --show-toplevel)/" if in_git else "") + ".codex/hooks"


class GeminiHost(Host):
    name, title, programs = "gemini", "Gemini CLI", ("gemini",)
    project_folder = ".gemini"
    system_folders = managed("/etc/gemini-cli", "GeminiCli", "C:/ProgramData/gemini-cli")
    files = dict.fromkeys(SCOPES, "settings.json")
    comments, timeout_unit = True, 1000
    gates, others = ("BeforeAgent", "BeforeTool"), ("AfterTool", "SessionStart")
    fixed, fail_open = {"name": "fg", "type": "command"}, "; exit 0"

    def user_home(self, platform: str) -> str:
        return (
            os.environ.get("GEMINI_CLI_HOME") or "~"
        ) + "/.gemini"  # The variable stands in for HOME.


class CopilotHost(Host):
    name, title, programs = "copilot", "Copilot CLI", ("copilot",)
    vendor_variable, variable = "FIRERAVEN_GITHUB_COPILOT_INSTALL_DIR", "COPILOT_HOME"
    user_folder, project_folder = ".copilot", ".github"
    system_folders = managed(
        "/etc/github-copilot", "/etc/github-copilot", "C:/ProgramData/GitHub/Copilot"
    )
    files = {"user": "hooks/fg.json", "project": "hooks/fg.json", "system": "policy.d/fg.json"}
    vendor_file, version, nested = "fireraven-fireguard.json", 1, False
    gates, others = (
        ("userPromptSubmitted", "preToolUse"),
        ("postToolUse", "postToolUseFailure", "sessionStart"),
    )
    command_key, windows_key, timeout_key = "bash", "powershell", "timeoutSec"
    fail_open = "; exit 0"

    def arguments(self, event: str) -> list[str]:
        return [self.name, event]  # Its payloads do not name their event.

    def notice(self, event: str, text: str) -> Json | str:
        return {"type": "progress", "message": text}


class DevinHost(Host):
    name, title, programs = "devin", "Devin", ("devin",)
    vendor_variable = "FIRERAVEN_DEVIN_INSTALL_DIR"
    user_folder, project_folder = ".config/devin", ".devin"
    files = {"user": "config.json", "project": "config.json"}  # It documents no managed file.
    comments = True

    def user_home(self, platform: str) -> str:
        if platform == "win32":
            return (os.environ.get("APPDATA") or "~/AppData/Roaming") + "/devin"
        return super().user_home(platform)

    def project_path(self, root: str, windows: bool = False) -> str:
        return "${DEVIN_PROJECT_DIR:-.}/.devin/hooks"

    def notice(self, event: str, text: str) -> Json | str:
        # It documents no message for the user, so the model is told.
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


class WindsurfHost(Host):
    name, title, programs = "windsurf", "Windsurf (Cascade)", ("windsurf",)
    vendor_variable = "FIRERAVEN_INSTALL_DIR"
    user_folder, project_folder = ".codeium/windsurf", ".windsurf"
    system_folders = managed("/etc/windsurf", "Windsurf", "C:/ProgramData/Windsurf")
    nested, windows_key, timeout_key, fixed = False, "powershell", "", {"show_output": True}
    gates = (
        "pre_user_prompt",
        "pre_run_command",
        "pre_read_code",
        "pre_write_code",
        "pre_mcp_tool_use",
    )
    others = ("post_write_code", "post_mcp_tool_use")

    def notice(self, event: str, text: str) -> Json | str:
        return text

    def handler(
        self, event: str, posix: str, windows: str = "", seconds: int = 600, closed: bool = True
    ) -> Json:
        # Only exit code 2 blocks, and PowerShell would turn it into 1.
        return super().handler(
            event, posix, windows and f"{windows}; exit $LASTEXITCODE", seconds, closed
        )


HOSTS: dict[str, Host] = {
    host.name: host
    for host in (
        CursorHost(),
        ClaudeHost(),
        GeminiHost(),
        WindsurfHost(),
        DevinHost(),
        CodexHost(),
        CopilotHost(),
    )
}
