"""The filter behind each of Claude Code's shell commands. fg_hosts/claude_shell.py starts it."""

from __future__ import annotations

import os
import sys

from cursor_guardrail import Action, Settings
from fg_proxy.output_masks import OutputMasks
from fg_proxy.relay import Relay, serve_background


def main(config: str, host: str, chat: str, root: str, key: str, cwd: str) -> None:
    """The shell names its folder, as the command may have deleted that by now."""
    action = Action(
        "output",
        Settings(config),
        tool="Bash",
        host=host,
        event="ShellOutput",
        chat=chat,
        call_id="",
        roots=[root],
        cwd=cwd,
    )
    masks = OutputMasks(action)
    relay = Relay(sys.stdin.fileno(), sys.stdout.buffer, f"\036{key}\036".encode(), masks)
    relay.run()
    masks.log()
    if relay.error:
        raise relay.error
    if masks.labels:
        labels = ", ".join(masks.labels)
        note = f"fg masked secrets in this output ({labels}). Never write a mask back into a file."
        relay.copy.write(f"\n{note}\n")
    serve_background([relay], masks)
    os._exit(0)  # Claude Code waits, and Python is slow to clean up.
