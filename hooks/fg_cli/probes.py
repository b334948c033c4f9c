"""Run an install's commands as its host would, on made-up actions. No probe reaches FireGuard."""

from __future__ import annotations

import contextlib
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cursor_guardrail import PROBE_CHAT, Rule, which
from fg_cli.commands import quote
from fg_cli.ownership import own_handlers
from fg_cli.places import Install
from fg_hosts.probes import DENIED, FAILED, Output, Probe

PROBE_SECONDS = 30
STATE_VARIABLES = ("HOME", "XDG_STATE_HOME", "LOCALAPPDATA")


@dataclass
class Answer:
    """A host passes on only a denial's text, so its rule ids and its trace are read from that."""

    verdict: str  # as in an Outcome
    text: str
    reply: str = ""  # as the hook gave it
    noisy: bool = False  # Something else printed beside the hook.

    def names(self, rule: Rule) -> bool:
        return f"({rule.id})" in self.text

    def denies(self, rule: Rule) -> bool:
        return self.verdict == DENIED and self.names(rule)

    @property
    def blames_setup(self) -> bool:
        return "(setup." in self.text

    @property
    def rules(self) -> list[str]:
        return re.findall(r"(?m)^(?:Blocked by fg )?\(([\w.-]+)\):", self.text)

    @property
    def traces(self) -> list[str]:
        return re.findall(r"Trace (\w+)", self.text)


def fake_token() -> str:
    triples = [secrets.choice("BCDFGHJKLM") + secrets.choice("npqrstvw") + "7" for _ in range(12)]
    return "ghp_" + "".join(triples)


def login_shell(install: Install, env: Mapping[str, str]) -> str:
    """Where a host uses one, a profile that prints anything spoils every reply."""
    if install.host.login_shell:
        return env.get("SHELL", "")
    return ""


def environment(workspace: str, apart: bool) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.endswith("_PROJECT_DIR")}
    if apart:
        # Root must leave no state in the home of the user behind sudo, nor a packager outside the
        # stage.
        env.update(dict.fromkeys(STATE_VARIABLES, workspace))
        env["SHELL"] = ""
    return env


class Prober:
    def __init__(
        self, install: Install, config: dict[str, Any], workspace: str, apart: bool
    ) -> None:
        self.install = install
        self.workspace = workspace
        self.env = environment(workspace, apart)
        self.commands = {
            handler.event: install.host.command(handler.body)
            for handler in own_handlers(install, config)
        }

    def staged(self, command: str) -> str:
        """A staged install's command names its scripts where they will be after the roll-out."""
        for script in self.install.host.scripts:
            live = quote(str(self.install.live_folder / script))
            command = command.replace(live, quote(str(self.install.folder / script)))
        return command

    def shell(self, command: str) -> list[str]:
        if sys.platform == "win32":
            line = f"$input | {command}; exit $LASTEXITCODE"
            # Windows would look for a bare name in the working folder too.
            return [which("powershell"), "-NoProfile", "-NonInteractive", "-Command", line]
        if login := login_shell(self.install, self.env):
            return [login, "-lc", self.staged(command)]
        return ["/bin/sh", "-c", self.staged(command)]

    def run(self, command: str, payload: dict[str, Any]) -> Output:
        install = self.install
        result = subprocess.run(
            self.shell(command),
            input=json.dumps(payload).encode(),
            capture_output=True,
            cwd=install.root if install.in_project else install.folder.parent,
            env=self.env,
            timeout=PROBE_SECONDS,
        )
        stdout = result.stdout.decode(errors="replace").strip()
        stderr = result.stderr.decode(errors="replace").strip()
        return Output(stdout, stderr, result.returncode)

    def send(self, kind: str, text: str = "", file: str = "") -> Answer:
        host = self.install.host
        chat = PROBE_CHAT + secrets.token_hex(4)
        path = os.path.join(self.workspace, file) if file else ""
        event = host.probe(Probe(kind, chat, self.workspace, text, path))
        if event.name not in self.commands:
            return Answer(FAILED, f"nothing is registered for {event.name}")
        try:
            output = self.run(self.commands[event.name], event.payload)
        except subprocess.TimeoutExpired:
            return Answer(FAILED, f"no answer in {PROBE_SECONDS} s")
        except (OSError, ValueError) as error:
            return Answer(FAILED, str(error))
        outcome = host.outcome(output)
        noisy = outcome.verdict == FAILED and output.code == 0 and bool(output.stdout)
        return Answer(outcome.verdict, outcome.text, output.stdout or output.stderr, noisy)


def launch_fix(install: Install, answer: Answer) -> str:
    """What the user can do if the fault lies around the hook, where an install cannot mend it."""
    if answer.noisy:
        return "Make your shell's login profile print nothing."
    if install.in_project and answer.verdict != DENIED:
        return "Put Python 3.9 or newer on PATH as `python3`."
    return ""


@contextlib.contextmanager
def prober(install: Install, config: dict[str, Any], apart: bool = False) -> Iterator[Prober]:
    with tempfile.TemporaryDirectory(prefix=PROBE_CHAT) as workspace:
        yield Prober(install, config, workspace, apart)
