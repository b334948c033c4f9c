"""What doctor says of fg as Claude Code's plugin."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from cursor_guardrail import CREDENTIAL_READ, Settings
from fg_cli import checkup, checkup_settings, installs, targets, trials
from fg_cli.places import Install
from fg_cli.probes import prober
from fg_cli.results import OK, PROBLEM, WARNING, Result
from fg_hosts.catalogue import plugin
from fg_hosts.configs import load
from fg_hosts.probes import PASSED

CHECK = "plugin"
HOST = plugin.HOST
REINSTALL = f"Run {plugin.command('uninstall')}, then {plugin.command('install')}."


class PluginInstall(Install):
    """The plugin, in the terms of an install."""

    @property
    def title(self) -> str:
        return plugin.TITLE

    @property
    def file(self) -> Path:
        return Path(plugin.hooks_file())

    @property
    def folder(self) -> Path:
        return Path(plugin.installed_root(), "hooks")

    @property
    def config(self) -> Path:
        return Path(plugin.config())


def found(args: argparse.Namespace) -> list[Install]:
    """The plugin, if it is installed and the flags do not leave it out."""
    is_meant = not targets.names_hosts(args) or HOST.name in args.agent
    if is_meant and targets.chosen_scope(args)[0] == "user" and plugin.installed_root():
        return [PluginInstall(HOST)]
    return []


def results(install: Install) -> Iterator[Result]:
    root = plugin.installed_root()
    is_spare = installs.exists(Install(HOST)) or installs.exists(Install(HOST, "system"))
    if not plugin.is_enabled():
        if not is_spare:
            message = "The plugin is installed, but not enabled in this folder."
            yield Result(CHECK, WARNING, message, f"Run {plugin.command('enable')}.")
        return
    if is_spare:
        yield Result(CHECK, OK, "The plugin is enabled too. Each action is judged once.")
        return
    yield Result(CHECK, OK, f"The plugin is enabled, and runs from {root}.")
    settings = plugin.settings()
    yield from checkup.surviving("settings", values(install, settings))
    yield from checkup.activity(install)
    if settings.problem or sys.platform == "win32":  # There Claude Code starts it in Git Bash.
        return
    yield tried(install, settings, root)
    if not settings.local:
        yield trials.fireguard(install, settings)


def values(install: Install, settings: Settings) -> Iterator[Result]:
    for result in checkup_settings.values(install, settings):
        if result.status == OK and not install.config.exists():
            result.message = "There are no settings, so it uses local rules only."
        yield result


def tried(install: Install, settings: Settings, root: str) -> Result:
    """Run its commands as Claude Code would."""
    handlers = HOST.handlers(load(HOST, str(install.file)))
    with prober(Install(HOST), {}) as probe:
        probe.commands = {handler.event: HOST.command(handler.body) for handler in handlers}
        probe.env["CLAUDE_PLUGIN_ROOT"] = root
        harmless = probe.send("shell", "ls")
        read = probe.send("shell", "cat .env")
    if harmless.verdict != PASSED:
        message = f"A harmless `ls` got {harmless.verdict}: {harmless.text.strip()}"
        return Result("command", PROBLEM, message, REINSTALL)
    if read.denies(CREDENTIAL_READ):
        return Result("command", OK, "It lets a harmless `ls` pass, and denies `cat .env`.")
    message = f"The command `cat .env` got {read.verdict}."
    if settings.disables(CREDENTIAL_READ.id):
        return Result("command", WARNING, message, "Take its rule out of FG_DISABLE.")
    return Result("command", PROBLEM, message, REINSTALL)
