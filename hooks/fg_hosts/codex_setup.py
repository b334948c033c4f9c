"""Codex, for install, uninstall and doctor."""

from __future__ import annotations

import json
import os
import re
import shlex

from cursor_guardrail import as_dict, peek, unique
from fg_hosts.activity import Inactive, Session, switched_off
from fg_hosts.configs import MATCHER, TIMEOUT, group_faults, key_faults, live_handlers
from fg_hosts.host import Handler, Host
from fg_hosts.probes import Probe
from fg_workspace import toml
from fg_workspace.roots import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cursor_guardrail import Json


ENTRY_KEYS = (MATCHER, TIMEOUT)
DEFAULT_TIMEOUT = 600  # Codex's own, for an entry that names none


def snake_case(event: str) -> str:
    return re.sub("(?<=.)(?=[A-Z])", "_", event).lower()


def trust_hash(event: str, handler: Json, command: str) -> str:
    """What Codex saves when the user approves a hook: a hash of its definition."""
    import hashlib

    plain = {
        "async": False,
        "command": command,
        "timeout": handler.get("timeout", DEFAULT_TIMEOUT),
        "type": "command",
    }
    plain.update({key: handler[key] for key in ("onFailure", "statusMessage") if key in handler})
    definition = {"event_name": event, "hooks": [plain]}
    text = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()


def saved_state(values: Json, file: str, handler: Handler, key: str) -> list[Any]:
    """What Codex has saved of a handler, under either name of its file."""
    position = f"{snake_case(handler.event)}:{handler.entry_at}:{handler.at}"
    paths = (file, os.path.realpath(file))
    return [toml.value_at(values, "hooks", "state", f"{path}:{position}", key) for path in paths]


class CodexHost(Host):
    name = "codex"
    title = "Codex"
    programs = ("codex",)

    variable = "CODEX_HOME"
    user_folder = ".codex"
    project_folder = ".codex"
    system_folders = {
        "linux": "/etc/codex",
        "darwin": "/etc/codex",
        "win32": "C:/ProgramData/OpenAI/Codex",
    }

    pins_command = True
    windows_key = "commandWindows"
    fail_closed = {"onFailure": "block"}

    # It reads files through its shell.
    probe_tools = {**Host.probe_tools, "read": "Bash", "write": "apply_patch"}

    mcp_file = "config.toml"
    project_mcp_files = (".codex/config.toml",)

    vendor_variable = "FIRERAVEN_CODEX_INSTALL_DIR"
    vendor_names = ("codex",)

    def project_path(self, root: str) -> str:
        """Hooks run where the session started, maybe below the root. No variable names that."""
        if os.path.exists(os.path.join(root, ".git")):
            return "$(git rev-parse --show-toplevel)/.codex/hooks"
        return ".codex/hooks"

    def top_level_faults(self, config: Json) -> Iterator[str]:
        for key in config:
            if key not in ("hooks", "description"):
                yield f'Codex knows no top-level key "{key}"'

    def entry_faults(self, entry: Any, place: str) -> Iterator[str]:
        if isinstance(entry, dict) and "hooks" in entry:
            return group_faults(entry, place, ENTRY_KEYS)
        return key_faults(entry, place, ENTRY_KEYS)  # With no "hooks" it is only skipped.

    def user_config(self) -> str:
        return os.path.join(self.home(), "config.toml")

    def reasons_to_skip(self, session: Session) -> Iterator[Inactive]:
        yield from self.switches(session)
        if not session.is_managed:
            yield from self.untrusted(session)

    def switches(self, session: Session) -> Iterator[Inactive]:
        strongest_first = [
            self.managed_file(session, "requirements.toml"),
            os.path.join(project_root(session.cwd), self.project_folder, "config.toml"),
            self.user_config(),
            self.managed_file(session, "config.toml"),
        ]
        for path in unique(strongest_first):
            values = toml.loads(peek(path))
            if values.get("allow_managed_hooks_only") is True and not session.is_managed:
                yield switched_off("allow_managed_hooks_only", path)
            features = as_dict(values.get("features"))
            switch = features.get("hooks", features.get("codex_hooks"))
            if switch is False:
                yield switched_off("hooks = false under [features]", path)
            if switch is not None:
                return

    def untrusted(self, session: Session) -> Iterator[Inactive]:
        file = self.file(session.scope, session.root)
        values = toml.loads(peek(self.user_config()))
        waiting = []
        for handler in live_handlers(self, session.scope, session.root):
            mark = trust_hash(snake_case(handler.event), handler.body, self.command(handler.body))
            if False in saved_state(values, file, handler, "enabled"):
                reason = f"fg's {handler.event} hook is switched off in {self.user_config()}."
                yield Inactive(reason, "Switch it on with `/hooks` in Codex.")
            elif mark not in saved_state(values, file, handler, "trusted_hash"):
                waiting.append(handler.event)
        if waiting:
            events = ", ".join(waiting)
            yield Inactive(
                f"Codex skips fg's hooks until you trust them. These await trust: {events}.",
                "Start `codex`, run `/hooks`, and review and trust fg's entries.",
            )

    def probe_arguments(self, probe: Probe) -> Json:
        if probe.kind == "read":
            return {"command": f"cat {shlex.quote(probe.path)}"}
        if probe.kind == "write":
            added = "".join(f"+{line}\n" for line in probe.text.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {probe.path}\n{added}*** End Patch\n"
            return {"command": patch}
        return super().probe_arguments(probe)


HOST = CodexHost()
