"""Run an install's registered commands as its host would, on made-up actions. No probe reaches FireGuard."""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cursor_guardrail import PROBE_CHAT
from fg_cli.commands import quote
from fg_cli.installs import Install
from fg_cli.ownership import own_handlers
from fg_hosts.probes import outcome, probe

PROBE_SECONDS = 30


@dataclass
class Answer:
    verdict: str  # pass, deny, mask or error
    text: str
    reply: str = ""  # as the hook gave it
    noisy: bool = False  # Something else printed beside the hook.


def fake_token() -> str:
    return "ghp_" + "".join(
        secrets.choice("BCDFGHJKLM") + secrets.choice("npqrstvw") + "7" for _ in range(12)
    )


def login_shell(install: Install, env: Mapping[str, str]) -> str:
    """Cursor uses a login shell, so a profile that prints anything spoils every reply."""
    return env.get("SHELL", "") if install.host.name == "cursor" else ""


class Prober:
    def __init__(
        self, install: Install, config: dict[str, Any], workspace: str, apart: bool
    ) -> None:
        self.install, self.workspace = install, workspace
        self.commands = {
            path[1]: install.host.command(item) for path, item in own_handlers(install, config)
        }
        self.env = {
            name: value for name, value in os.environ.items() if not name.endswith("_PROJECT_DIR")
        }
        if apart:  # Root must leave no state in the home of the user behind sudo, nor a packager outside the stage.
            self.env.update(
                dict.fromkeys(("HOME", "XDG_STATE_HOME", "LOCALAPPDATA"), workspace), SHELL=""
            )

    def shell(self, command: str) -> list[str]:
        if sys.platform == "win32":
            return [
                "powershell",
                "-NoProfile",
                "-NonInteractive",
                "-Command",
                f"$input | {command}; exit $LASTEXITCODE",
            ]
        if self.install.folder != self.install.live_folder:
            for script in ("fg_start.py", self.install.host.script):
                live, staged = self.install.live_folder / script, self.install.folder / script
                command = command.replace(quote(str(live)), quote(str(staged)))
        login = login_shell(self.install, self.env)
        return [login, "-lc", command] if login else ["/bin/sh", "-c", command]

    def send(self, kind: str, text: str = "", file: str = "") -> Answer:
        install, chat = self.install, PROBE_CHAT + secrets.token_hex(4)
        path = file and os.path.join(self.workspace, file)
        event, payload = probe(install.host, kind, chat, self.workspace, text, path)
        if event not in self.commands:
            return Answer("error", f"nothing is registered for {event}")
        try:
            result = subprocess.run(
                self.shell(self.commands[event]),
                input=json.dumps(payload).encode(),
                capture_output=True,
                cwd=install.root if install.scope == "project" else install.folder.parent,
                env=self.env,
                timeout=PROBE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return Answer("error", f"no answer in {PROBE_SECONDS} s")
        except (OSError, ValueError) as error:
            return Answer("error", str(error))
        out, err = (
            stream.decode(errors="replace").strip() for stream in (result.stdout, result.stderr)
        )
        verdict, text = outcome(install.host, event, out, err, result.returncode)
        noisy = verdict == "error" and result.returncode == 0 and bool(out)
        return Answer(verdict, text, out or err, noisy)


def launch_fix(install: Install, answer: Answer) -> str:
    """What the user can do if the fault lies around the hook, where an install cannot mend it."""
    if answer.noisy:
        return "Make your shell's login profile print nothing."
    if install.scope == "project" and answer.verdict != "deny":
        return "Put Python 3.9 or newer on PATH as `python3`."
    return ""


@contextlib.contextmanager
def prober(install: Install, config: dict[str, Any], apart: bool = False) -> Iterator[Prober]:
    with tempfile.TemporaryDirectory(prefix=PROBE_CHAT) as workspace:
        yield Prober(install, config, workspace, apart)
