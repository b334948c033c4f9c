"""An install's proof: its command's answers to a harmless action and a forbidden one."""

from __future__ import annotations

import os
import tempfile
from dataclasses import dataclass
from typing import Any

from cursor_guardrail import (
    CREDENTIAL_READ,
    SETUP_SETTINGS,
    Settings,
    inside,
    printable,
    resolve,
    spellings,
)
from fg_cli.places import Install
from fg_cli.probes import Answer, prober
from fg_cli.terminal import GREEN, RED, say
from fg_hosts.probes import DENIED, PASSED

IN_WORDS = {PASSED: "allowed", DENIED: "denied"}


@dataclass
class Proof:
    harmless: Answer
    forbidden: Answer
    failure: Answer | None  # the first answer that is wrong

    def show(self) -> None:
        self.show_answer("Harmless action, run `ls`", self.harmless)
        self.show_answer("Forbidden action, read .env", self.forbidden)

    def show_answer(self, label: str, answer: Answer) -> None:
        """A right answer needs no more than its rule. A wrong one is shown whole."""
        line = f"  {label}: {IN_WORDS.get(answer.verdict, answer.verdict)}"
        if answer is self.failure:
            say(line, RED)
            say("    " + printable(answer.text or "(no objection)", 900))
        elif answer.rules:
            say(f"{line} ({', '.join(answer.rules)})", GREEN)
        else:
            say(line, "" if self.failure else GREEN)


def prove(install: Install, config: dict[str, Any]) -> Proof:
    """Run the commands in `config`, a host's file that need not be on disk yet."""
    settings = Settings(str(install.config))
    with prober(install, config, apart=install.is_system) as probe:
        harmless = probe.send("shell", "ls")
        forbidden = probe.send("read", file=".env")
    return Proof(harmless, forbidden, first_wrong(settings, harmless, forbidden))


def first_wrong(settings: Settings, harmless: Answer, forbidden: Answer) -> Answer | None:
    if settings.problem:
        wrong = (answer for answer in (harmless, forbidden) if not answer.denies(SETUP_SETTINGS))
        return next(wrong, None)
    if harmless.verdict != PASSED:
        return harmless
    if forbidden.denies(CREDENTIAL_READ):
        return None
    if forbidden.verdict == PASSED and may_be_excepted(settings):
        return None
    return forbidden


def may_be_excepted(settings: Settings) -> bool:
    """Has the user switched the rule off, or excepted the folder that probes are made in?"""
    if settings.disables(CREDENTIAL_READ.id):
        return True
    temporary = resolve(os.path.realpath(tempfile.gettempdir()))
    rows = [row for row in settings.exceptions() if row.get("rule") == CREDENTIAL_READ.id]
    paths = [row["path"] for row in rows if row.get("path")]
    return any(inside(temporary, form) for path in paths for form in spellings(path))
