"""Devin CLI and Devin Local, the agent that followed Cascade in Windsurf."""

from __future__ import annotations

import json

from cursor_guardrail import read_edit, read_fetch, read_search, read_write
from fg_hosts import tools
from fg_hosts.stages import Staged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cursor_guardrail import Json, Reply


class Devin(Staged):
    name = "devin"
    MASKS = ("write",)  # No reply is known to replace a tool's output.
    ROOT_VARIABLE = "DEVIN_PROJECT_DIR"
    EARLY_CONTEXT = False
    TOOLS = {
        "exec": tools.read_command,
        "write_to_process": tools.read_typed,
        "read": tools.read_file,
        "write": read_write,
        "edit": read_edit,
        "notebook_edit": tools.loosely(read_edit),
        "apply_patch": tools.loosely(tools.read_patch),
        "grep": tools.loosely(read_search),
        "glob": tools.read_listing,
        "webfetch": read_fetch,
        "web_search": read_fetch,
        "run_subagent": tools.loosely(tools.read_subagent),
    }

    def refusal(self, message: str) -> Reply:
        return json.dumps(self.block(message)), "", 0

    def deny(self, message: str) -> Json:
        return self.block(message)

    def for_human(self, text: str) -> Json:
        return {}  # It documents no message for the user, who gets the desktop notice.


DIALECT = Devin
