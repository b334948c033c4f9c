"""An install's proof: its command's answers to a harmless action and a forbidden one."""

from __future__ import annotations

import os
import tempfile
from dataclasses import dataclass
from typing import Any

from cursor_guardrail import Settings, inside, printable, resolve, spellings
from fg_cli.installs import Install
from fg_cli.probes import Answer, prober
from fg_cli.terminal import say

RULE = "credential.read"


@dataclass
class Proof:
    harmless: Answer
    forbidden: Answer
    failure: Answer | None  # the first answer that is wrong

    def show(self) -> None:
        labels = ("Harmless action, run `ls`", "Forbidden action, read .env")
        for label, answer in zip(labels, (self.harmless, self.forbidden)):
            verdict = {"pass": "allowed", "deny": "denied"}.get(answer.verdict, answer.verdict)
            text = answer.text or answer.reply or "(no objection)"
            if not self.failure:
                text = text.partition("\n")[0]  # The rest tells how to except the made-up file.
            say(f"  {label}: {verdict}")
            say("    " + printable(text, 900))


def prove(install: Install, config: dict[str, Any]) -> Proof:
    """Run the commands in `config`, a host's file that need not be on disk yet."""
    settings = Settings(str(install.config))
    with prober(install, config, apart=install.scope == "system") as probe:
        harmless, forbidden = probe.send("shell", "ls"), probe.send("read", file=".env")
    if settings.problem:
        wrong = [answer for answer in (harmless, forbidden) if not denies(answer, "setup.settings")]
    elif harmless.verdict != "pass":
        wrong = [harmless]
    elif denies(forbidden, RULE) or (forbidden.verdict == "pass" and may_be_excepted(settings)):
        wrong = []
    else:
        wrong = [forbidden]
    return Proof(harmless, forbidden, wrong[0] if wrong else None)


def denies(answer: Answer, rule: str) -> bool:
    return answer.verdict == "deny" and f"({rule})" in answer.text


def may_be_excepted(settings: Settings) -> bool:
    """Has the user switched the rule off, or excepted the folder that probes are made in?"""
    if settings.disables(RULE):
        return True
    temporary = resolve(os.path.realpath(tempfile.gettempdir()))
    paths = [row.get("path", "") for row in settings.exceptions() if row.get("rule") == RULE]
    return any(inside(temporary, form) for path in paths if path for form in spellings(path))
