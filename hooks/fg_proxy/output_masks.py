"""Mask a command's output as the hook would: with the same exceptions, masks and log."""

from __future__ import annotations

import os
import threading
import time

from cursor_guardrail import (
    MASK,
    SECRET_OUTPUT,
    Action,
    ChatMasks,
    Exceptions,
    Finding,
    Known,
    Secret,
    Settings,
    Verdict,
    audit,
    new_trace,
    resolve,
    secret_findings,
)
from fg_proxy.known import known_so_far
from fg_proxy.memory import Memory, RecentNames
from fg_proxy.stream import MaskStream
from fg_workspace.roots import project_root

MOST_SHARED = 32  # masks of one output that its chat remembers: a password's hash is slow
MOST_JUDGED = 4096
REST_FACTOR = 10  # Known values are read again after so many times as long as that last took.
LOG_SECONDS = 1  # A server may be killed before its output ends.


def output_here(settings: Settings) -> Action:
    """The output of a command in this process's folder."""
    cwd = resolve(os.getcwd())
    return Action("output", settings, roots=[project_root(cwd)], cwd=cwd)


def finding_for(secret: Secret) -> Finding:
    return secret_findings(SECRET_OUTPUT, [secret], "The output", level=MASK)[0]


class OutputMasks(RecentNames):
    """The masks of one command, for all of its streams."""

    def __init__(self, action: Action) -> None:
        super().__init__()
        self.action = action
        self.known = known_so_far(action)
        self.next_reading = 0.0
        self.exceptions = Exceptions(action)
        self.excepted: dict[str, bool] = {}  # by value
        self.memory = Memory()
        self.memory.names = self
        self.labels: list[str] = []
        self.unlogged: list[Finding] = []  # the first of each label
        self.timer: threading.Timer | None = None

    def new_stream(self) -> MaskStream:
        return MaskStream(keep=self.is_excepted, memory=self.memory, known=self.known)

    def known_now(self) -> Known:
        """A command may fill an env file, and then print from it."""
        with self.memory.lock:
            if (started := time.monotonic()) >= self.next_reading:
                try:
                    self.known = known_so_far(self.action)
                except Exception:  # as in an upgrade, which must not end a server
                    pass
                self.next_reading = started + REST_FACTOR * (time.monotonic() - started)
        return self.known

    def is_excepted(self, secret: Secret) -> bool:
        with self.memory.lock:
            if len(self.excepted) > MOST_JUDGED:
                self.excepted.clear()
            if secret.value not in self.excepted:
                self.excepted[secret.value] = self.exceptions.cover(finding_for(secret))
            return self.excepted[secret.value]

    def name(self, secret: Secret) -> str:
        if secret.label not in self.labels:
            self.note(secret)
        key = self.key(secret)
        in_chat = self.action.call_id is not None and not secret.mask
        if in_chat and key not in self.masks and len(self.masks) < MOST_SHARED:
            chat = ChatMasks(self.action, [secret], self.taken)
            self.masks[key] = chat.name(secret)
            self.counts = chat.counts
        return super().name(secret)

    def note(self, secret: Secret) -> None:
        self.labels.append(secret.label)
        if not self.unlogged:
            self.timer = threading.Timer(LOG_SECONDS, self.write_line)
            self.timer.start()
        self.unlogged.append(finding_for(secret))

    def write_line(self) -> None:
        with self.memory.lock:
            findings, self.unlogged = self.unlogged, []
        if findings:
            audit(self.action, Verdict("mask", findings, trace=new_trace()), time.monotonic())

    def log(self) -> None:
        """Log what is left, once no stream runs."""
        if self.timer:
            self.timer.cancel()
            self.timer.join()
        self.write_line()
