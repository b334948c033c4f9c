"""The proxies' one way to the hook's settings, decisions and audit log."""

from __future__ import annotations

import contextlib
import functools
import os
import threading
import time
from collections.abc import Callable, Sequence

from cursor_guardrail import (
    WARN,
    Action,
    Finding,
    Settings,
    Verdict,
    audit,
    decide,
    denial,
    failure,
    new_trace,
    prune_records,
    resolve,
    within,
)
from fg_cli.options import load_settings
from fg_proxy.notices import say
from fg_workspace.roots import project_root

PRUNE_SECONDS = 600  # prune_records itself does its work at most once an hour.


class Gate:
    """Raises Problem if the settings are unusable at the start. From then on, it refuses while they are."""

    def __init__(
        self, host: str, config: str | os.PathLike[str] | None, local: bool, **overrides: str
    ) -> None:
        self.host, self.path = (
            host,
            load_settings(None if config is None else os.fspath(config), local).path,
        )
        self.overrides = {
            "FG_CLIPBOARD": "off",
            **overrides,
            **({"FG_BACKEND": "local"} if local else {}),
        }
        self.chat = f"{host}-{os.urandom(8).hex()}"
        self.cwd = resolve(os.getcwd())
        self.root = project_root(self.cwd)

    def action(self, kind: str, event: str, tool: str = "") -> Action:
        """A new action, under the settings as they are now."""
        action = Action(kind, Settings(self.path, **self.overrides))
        action.host, action.event, action.tool, action.chat = self.host, event, tool, self.chat
        action.cwd, action.roots = self.cwd, [self.root]
        return action


def judge(action: Action, fill: Callable[[], None] = lambda: None) -> Verdict:
    """The hook's verdict, behind its deadline. A crash is a refusal, also while `fill` completes the action."""
    try:
        fill()
        verdict = within(action.settings.deadline, lambda: decide(action))
    except Exception as error:
        return refuse(action, failure(error))
    for finding in verdict.findings:
        if finding.level == WARN:
            say(f"{finding.reason} {finding.step}")
    return verdict


def refuse(action: Action, finding: Finding) -> Verdict:
    verdict = record(action, "deny", [finding], time.monotonic())
    verdict.message = denial(verdict, action.settings)
    return verdict


def record(action: Action, decision: str, findings: Sequence[Finding], started: float) -> Verdict:
    verdict = Verdict(decision, findings, new_trace())
    audit(action, verdict, started)
    return verdict


@functools.cache  # One thread serves the whole process.
def prune_in_background() -> None:
    """Clear out expired records for as long as this process runs, with no caller waiting."""

    def prune() -> None:
        while True:
            with contextlib.suppress(OSError):  # State only ever saves work.
                prune_records()
            time.sleep(PRUNE_SECONDS)

    threading.Thread(target=prune, daemon=True).start()
