"""The proxies' one way to the hook's settings, decisions and audit log."""

from __future__ import annotations

import contextlib
import functools
import os
import threading
import time
from collections.abc import Sequence

from cursor_guardrail import (
    SAVE,
    WARN,
    Action,
    Finding,
    Settings,
    Verdict,
    audit,
    decide_safely,
    new_trace,
    prune_records,
    refusal,
    resolve,
)
from fg_proxy.notices import say
from fg_workspace.roots import project_root

PRUNE_SECONDS = 600  # prune_records itself does its work at most once an hour.


class Gate:
    """Where one proxy's actions happen, and under which config.env. `config` may be empty."""

    def __init__(self, host: str, config: str, local: bool, dialog: bool = True) -> None:
        self.host = host
        self.config = config
        self.overrides = {"FG_CLIPBOARD": "off"}
        if local:
            self.overrides["FG_BACKEND"] = "local"
        if not dialog:
            self.overrides["FG_OVERRIDE_TIMEOUT_SEC"] = "0"
        self.chat = f"{host}-{os.urandom(8).hex()}"
        self.began = time.time()
        self.cwd = resolve(os.getcwd())
        self.root = project_root(self.cwd)

    def action(self, kind: str, event: str, tool: str = "") -> Action:
        """A new action, under the settings as they are now. It is refused if they are invalid."""
        return Action(
            kind,
            Settings(self.config, **self.overrides),
            tool=tool,
            host=self.host,
            event=event,
            chat=self.chat,
            memory={"began": self.began},
            roots=[self.root],
            cwd=self.cwd,
        )


def judge(action: Action) -> Verdict:
    """The hook's verdict. Its warnings go to standard error."""
    verdict = decide_safely(action)
    for finding in verdict.findings:
        if finding.level in (SAVE, WARN):
            say(f"{finding.reason} {finding.step}")
    return verdict


def refuse(action: Action, finding: Finding) -> Verdict:
    """A logged denial of an action that never came to be judged."""
    return refusal(action, finding, time.monotonic())


def record(action: Action, decision: str, findings: Sequence[Finding], started: float) -> str:
    """Log what a proxy did by itself, and return the trace."""
    verdict = Verdict(decision, findings, new_trace())
    audit(action, verdict, started)
    return verdict.trace


@functools.cache  # One thread serves the whole process.
def prune_in_background() -> None:
    """Clear out expired records for as long as this process runs, with no caller waiting."""

    def prune() -> None:
        while True:
            with contextlib.suppress(OSError):  # State only ever saves work.
                prune_records()
            time.sleep(PRUNE_SECONDS)

    threading.Thread(target=prune, daemon=True).start()
