"""Devin CLI and Devin Local, the agent that followed Cascade in Windsurf."""

from __future__ import annotations

import json

from fg_hosts import _tools as tools
from fg_hosts._dialect import Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cursor_guardrail import Json, Reply


class Devin(Dialect):
    name = "devin"
    MASKS = ("write",)  # No reply is known to replace a tool's output.
    ROOT_VARIABLE, EARLY_CONTEXT = "DEVIN_PROJECT_DIR", False
    TOOLS = tools.by_name(
        (tools.shell, "exec"),
        (tools.typed, "write_to_process"),
        (tools.read, "read"),
        (tools.write, "write"),
        (tools.edit, "edit"),
        (tools.loosely(tools.edit), "notebook_edit"),
        (tools.loosely(tools.patch), "apply_patch"),
        (tools.loosely(tools.search), "grep"),
        (tools.listing, "glob"),
        (tools.fetch, "webfetch web_search"),
        (tools.loosely(tools.subagent), "run_subagent"),
    )

    def refusal(self, message: str) -> Reply:
        return json.dumps(self.block(message)), "", 0

    def deny(self, message: str) -> Json:
        return self.block(message)

    def for_human(self, text: str) -> Json:
        return {}  # It documents no message for the user, who gets the desktop notice.


DIALECT = Devin
