"""What a bare `fg-hooks` says of this machine. It only reads: doctor gives the proof."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from cursor_guardrail import LAUNCHER, VERSION, Settings
from fg_cli import agents, exceptions, grants, installs
from fg_cli.errors import Problem
from fg_cli.places import Install
from fg_cli.terminal import BOLD, GREEN, RED, YELLOW, say
from fg_cli.versions import installed_version
from fg_hosts.catalogue import plugin
from fg_hosts.configs import live_handlers

MEND = "Run `fg-hooks doctor`."


def state_of(install: Install) -> tuple[str, str]:
    """In words, and in colour."""
    host, settings = install.host, Settings(str(install.config))
    if not live_handlers(host, install.scope, install.root):
        return f"not guarded, as its hooks do not start fg. {MEND}", RED
    if settings.problem:
        return f"everything is blocked by its settings. {MEND}", RED
    for found in host.inactive(install.scope, install.root):
        return f"installed. {found.reason} {MEND}", YELLOW
    if (version := installed_version(str(install.folder))) != VERSION:
        return f"has {'fg ' + version if version else 'a damaged guard'}. {MEND}", YELLOW
    words = ["installed", "local rules" if settings.local else "local rules and FireGuard"]
    if settings.enterprise:
        words.append("enterprise preset")
    if settings.disabled:
        words.append(f"with {' and '.join(settings.disabled)} switched off")
    return ", ".join(words), GREEN


def lines() -> Iterator[tuple[str, str]]:
    present = [*installs.installed(), *installs.shared_installs()]
    for install in present:
        state, style = state_of(install)
        yield f"{install.title}: {state}", style
    if has_plugin := plugin.is_enabled():
        yield f"{plugin.TITLE}: enabled", GREEN
    unguarded = agents.unguarded("user", "")
    for install in unguarded:
        yield f"{install.title}: not guarded. Run {install.command('install')}.", YELLOW
    if not (present or has_plugin or unguarded):
        yield "No agent is guarded. Run `fg-hooks install --agent NAME --local`.", YELLOW
    settings = [Settings(str(install.config)) for install in present]
    if count := len(exceptions.entries(settings)) + len(grants.live()):
        yield f"Exceptions in force: {count}. `fg-hooks allow --list` shows them.", ""


def as_started(line: str) -> str:
    """Before the first install there is no `fg-hooks`, but only the clone's `fg`."""
    if sys.argv[0] not in ("./fg", "fg") or os.path.exists(LAUNCHER):
        return line
    start = "py -3 " if sys.platform == "win32" else ""
    return line.replace("`fg-hooks install", f"`{start}{sys.argv[0]} install")


def show() -> None:
    say(f"fg {VERSION}, a guard for coding agents", BOLD)
    try:
        for line, style in lines():
            say("  " + as_started(line), style)
    except (Problem, OSError) as problem:  # The help that follows is needed all the more.
        say(f"  {problem}", RED)
