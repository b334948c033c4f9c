"""Codex. It fails a reply that holds any key it does not know, and then runs the tool."""

from __future__ import annotations

from fg_hosts import _tools as tools
from fg_hosts._dialect import Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json


class Codex(Dialect):
    name, CWD_IS_THE_CALLS = "codex", True
    TOOLS = tools.by_name(
        (tools.shell, "Bash"),  # Text files are read through the shell too.
        (tools.typed, "write_stdin"),
        (tools.read, "view_image"),
        (tools.patch, "apply_patch"),
        (tools.loosely(tools.subagent), "spawn_agent"),
    )

    def rewrite(self, stage: str, masked: Any) -> Json:
        # Codex takes new input only beside "allow", and still asks the user where it would have.
        return {"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": masked}}


DIALECT = Codex
