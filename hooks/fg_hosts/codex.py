"""Codex. It fails a reply that holds any key it does not know, and then runs the tool."""

from __future__ import annotations

from fg_hosts import tools
from fg_hosts.stages import Staged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json


class Codex(Staged):
    name = "codex"
    CWD_IS_THE_CALLS = True
    TOOLS = {
        "Bash": tools.read_command,  # Text files are read through the shell too.
        "write_stdin": tools.read_typed,
        "view_image": tools.read_file,
        "apply_patch": tools.read_patch,
        "spawn_agent": tools.loosely(tools.read_subagent),
    }

    def rewrite(self, stage: str, masked: Any) -> Json:
        # Codex takes new input only beside "allow", and still asks the user where it would have.
        return {"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": masked}}


DIALECT = Codex
