"""All that install, uninstall and doctor must know of a host. Each HOST_setup.py says what differs.

The hook loads this when one host runs another's hooks, so it and the setups import nothing heavy.
"""

from __future__ import annotations

import os
import sys

from cursor_guardrail import Fields, as_dict, which
from fg_hosts.activity import Inactive, Session
from fg_hosts.probes import Event, Outcome, Output, Probe, json_outcome
from fg_hosts.starts import ISOLATED, Start, double_quote, powershell_program
from fg_hosts.strict_json import NUMBER, strict, without_comments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from cursor_guardrail import Json

SCOPES = ("system", "user", "project")  # the most trusted first
FIXED_TIMEOUT = 600  # above the longest deadline that the settings allow
HOOKS_NOT_AN_OBJECT = '"hooks" must be an object'


class Handler(Fields):
    """An object in a host's file that holds a command."""

    event: str
    entry_at: int  # the place of its entry in the event's list
    entry: Json  # its group, or the handler itself where there are no groups
    body: Json
    at: int | None = None  # its place in the group

    @property
    def event_keys(self) -> tuple[str, str]:
        return "hooks", self.event

    @property
    def entry_keys(self) -> tuple[str | int, ...]:
        return *self.event_keys, self.entry_at

    @property
    def keys(self) -> tuple[str | int, ...]:
        """The path to it from the top of the file."""
        if self.at is None:
            return self.entry_keys
        return *self.entry_keys, "hooks", self.at


def absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def is_version(value: Any) -> bool:
    return type(value) in NUMBER and value >= 1 and value % 1 == 0


class Host:
    """The defaults describe Claude Code's format, which most hosts copied."""

    name = ""
    title = ""
    programs: tuple[str, ...] = ()

    # ---- Places

    variable = ""  # It names the user's folder to the host.
    user_folder = ""
    project_folder = ""
    system_folders: dict[str, str] = {}  # by sys.platform; "linux" stands for every other Unix
    files = dict.fromkeys(SCOPES, "hooks.json")  # in the folder of each scope that it has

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
        if not root:
            return os.path.normpath(folder)
        return absolute(os.path.join(root, folder.removeprefix("C:").lstrip("/")))

    def file(self, scope: str = "user", root: str = "", platform: str = sys.platform) -> str:
        """The file that registers the hook."""
        return os.path.normpath(os.path.join(self.home(scope, root, platform), self.files[scope]))

    def folder(self, scope: str = "user", root: str = "", platform: str = sys.platform) -> str:
        """The folder that holds the hook and its config.env."""
        return os.path.join(self.home(scope, root, platform), "hooks")

    def companions(self, scope: str) -> dict[str, str]:
        """Whole files that fg lays in the host's folder. Each is known by its first words."""
        return {}

    def working_folder(self, scope: str, root: str) -> str:
        """Where the host runs this scope's hooks, or nothing if that depends on the session."""
        return root if scope == "project" else ""

    def found(self) -> bool:
        return os.path.isdir(self.home()) or bool(which(*self.programs))

    # ---- The registered command

    script = "agent_guardrail.py"
    starter = ""  # the script that starts it, if any
    login_shell = False  # It starts hooks through the user's login shell.
    pins_command = False  # It skips a changed command, until the user trusts that again.

    @property
    def scripts(self) -> list[str]:
        """As the command names them."""
        if self.starter:
            return [self.starter, self.script]
        return [self.script]

    def arguments(self, event: str) -> list[str]:
        """What follows the script in the command."""
        return [self.name]

    def fits(self, start: Start) -> bool:
        """Has a script the name of this host's, and the arguments that fg's would need?"""
        return start.name == self.script and start.arguments[:1] == [self.name]

    def project_path(self, root: str) -> str:
        """The project's hooks folder in a command. It may hold a variable, so double-quote it."""
        return f"{self.project_folder}/hooks"

    def windows_command(self, scope: str, python: str, script: str, has_py: bool) -> str:
        """Hosts use PowerShell, cmd or Git Bash. A bare program and forward slashes suit all."""
        if has_py:
            program = "py -3"
        elif double_quote(python) == python:
            program = python
        else:
            program = "python"
        return f"{program} {ISOLATED} {double_quote(script)}"

    def named_python_command(self, python: str, script: str) -> str:
        """The Windows command for `--python`, or nothing if no form suits all its shells."""
        if self.windows_key != "powershell" and double_quote(python) != python:
            return ""
        return f"{powershell_program(python)} {ISOLATED} {double_quote(script)}"

    def notice(self, event: str, text: str) -> Json | str:
        """The reply that lets an event pass and tells the user something."""
        return {"systemMessage": text}

    # ---- Entries

    gates: tuple[str, ...] = ("UserPromptSubmit", "PreToolUse")  # the prompt's, then the tools'
    others: tuple[str, ...] = ("PostToolUse", "SessionStart")
    nested = True  # An event lists groups, and each group lists its commands under "hooks".
    matchers: dict[str, str] = {}  # by event
    fixed: Json = {"type": "command"}  # in every handler
    command_key = "command"
    windows_key = ""
    timeout_key = "timeout"
    timeout_unit = 1  # units in a second
    fail_closed: Json = {}  # makes the host block a gate whose hook cannot run
    fail_open = ""  # ends the command, where the host blocks by itself if a command cannot start

    @property
    def events(self) -> tuple[str, ...]:
        return self.gates + self.others

    def timeout(self, deadline: float) -> int:
        """The seconds that the host is to wait for a hook which gives up at `deadline`."""
        return FIXED_TIMEOUT

    def handler(
        self,
        event: str,
        posix: str,
        windows: str = "",
        seconds: int = FIXED_TIMEOUT,
        closed: bool = True,
    ) -> Json:
        """The object that holds the command. With `closed`, a gate blocks if it cannot run."""
        ending = "" if closed else self.fail_open
        handler = {**self.fixed, self.command_key: posix + ending}
        if windows and self.windows_key:
            handler[self.windows_key] = windows + ending
        elif windows and sys.platform == "win32":
            handler[self.command_key] = windows + ending
        if self.timeout_key:
            handler[self.timeout_key] = seconds * self.timeout_unit
        if closed and event in self.gates:
            handler.update(self.fail_closed)
        if event in self.matchers:
            handler["matcher"] = self.matchers[event]
        return handler

    def entry(self, handler: Json) -> Json:
        """What to append to the list at hooks.EVENT."""
        return {"hooks": [handler]} if self.nested else handler

    def command(self, handler: Json) -> str:
        """The command that the host runs for a handler on this system."""
        command = handler.get(self.command_key)
        if sys.platform == "win32":
            command = handler.get(self.windows_key) or command
        return command if isinstance(command, str) else ""

    def handlers(self, config: Any) -> Iterator[Handler]:
        """Every handler in a parsed file."""
        for event, entries in as_dict(as_dict(config).get("hooks")).items():
            if not isinstance(entries, list):
                continue
            for entry_at, entry in enumerate(map(as_dict, entries)):
                if not self.nested:
                    yield Handler(event, entry_at, entry, entry)
                elif isinstance(entry.get("hooks"), list):
                    for at, body in enumerate(entry["hooks"]):
                        yield Handler(event, entry_at, entry, as_dict(body), at)

    # ---- How it reads its file. Any one fault makes it drop every hook there.

    comments = False
    version: int | None = None  # the top-level "version" that the file needs

    def read_json(self, text: str) -> Any:
        """Raises NotJson."""
        if self.comments:
            text = without_comments(text)
        return strict(text)

    def top_level_faults(self, config: Json) -> Iterator[str]:
        if self.version and not is_version(config.get("version")):
            yield '"version" must be a positive whole number, such as 1'

    def event_faults(self, event: str, entries: Any) -> Iterator[str]:
        if isinstance(entries, list):
            for at, entry in enumerate(entries):
                yield from self.entry_faults(entry, f"hooks.{event}[{at}]")
        elif self.knows(event):
            yield f"hooks.{event} must be an array"

    def knows(self, event: str) -> bool:
        return event in self.events

    def entry_faults(self, entry: Any, place: str) -> Iterable[str]:
        """In some hosts one bad entry takes the others with it."""
        return ()

    # ---- Why it would skip a hook in a file that it can read

    checks_owner = False  # It ignores a managed file that root does not own.

    def inactive(self, scope: str, root: str) -> list[Inactive]:
        """Why an install would not run in this folder. Install and doctor both tell the user."""
        cwd = os.path.abspath(root if scope == "project" else "")
        reasons = list(self.reasons_to_skip(Session(scope, root, cwd)))
        file = self.file(scope, root)
        is_live_and_managed = scope == "system" and not root and os.path.exists(file)
        if self.checks_owner and is_live_and_managed and os.stat(file).st_uid != 0:
            reason = f"{self.title} ignores {file}, because root does not own it."
            reasons.append(Inactive(reason, f"Run `sudo chown -R root {self.home(scope)}`."))
        return reasons

    def reasons_to_skip(self, session: Session) -> Iterable[Inactive]:
        return ()

    def project_faults(self, root: str, has_python: bool) -> Iterable[Inactive]:
        """What only doctor says of a project's install."""
        return ()

    def managed_file(self, session: Session, name: str) -> str:
        root = session.root if session.is_managed else ""
        return os.path.join(self.home("system", root), name)

    # ---- Probes

    probe_tools = {"read": "Read", "shell": "Bash", "write": "Write", "mcp": "mcp__fg__probe"}
    path_argument = "file_path"
    content_argument = "content"

    def probe(self, probe: Probe) -> Event:
        common = {"session_id": probe.chat, "transcript_path": "", "cwd": probe.cwd}
        event = self.probe_gate(probe)
        payload: Json = {"hook_event_name": event, **common}
        if probe.kind == "prompt":
            payload["prompt"] = probe.text
        else:
            payload["tool_name"] = self.probe_tools[probe.kind]
            payload["tool_input"] = self.probe_arguments(probe)
        return Event(event, payload)

    def probe_gate(self, probe: Probe) -> str:
        on_prompt, before_tool = self.gates
        return on_prompt if probe.kind == "prompt" else before_tool

    def probe_arguments(self, probe: Probe) -> Json:
        if probe.kind == "read":
            return {self.path_argument: probe.path}
        if probe.kind == "write":
            return {self.path_argument: probe.path, self.content_argument: probe.text}
        if probe.kind == "shell":
            return {"command": probe.text}
        return {"text": probe.text}

    def outcome(self, output: Output) -> Outcome:
        """What the host makes of a reply to a gate."""
        if not output.stdout.strip():
            return json_outcome("{}", output)
        return json_outcome(output.stdout, output)

    # ---- Its MCP servers

    mcp_file = ""  # the user's, from the host's own folder
    project_mcp_files: tuple[str, ...] = ()  # from the project's root

    def user_mcp_file(self) -> str:
        return self.mcp_file

    # ---- The vendor's own hooks for it

    vendor_variable = ""  # It names the user's folder to the vendor's installer.
    vendor_names: tuple[str, ...] = ()  # Its scripts are NAME_guardrail.py and the like.
    vendor_file = ""  # beside fg's file, where the vendor's installer uses another
