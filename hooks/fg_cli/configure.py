"""`fg configure`: set values in config.env, and keep its comments."""

from __future__ import annotations

import argparse
import os
import sys

from cursor_guardrail import ENTERPRISE, KEY, PROJECT, SETTINGS, Settings, split_setting
from fg_cli import (
    certificates,
    commands,
    files,
    installs,
    payload,
    project,
    settings_file,
    terminal,
)
from fg_cli.errors import Problem, UsageError
from fg_cli.install import SHARED_KEY
from fg_cli.installs import Install
from fg_cli.registration import Registration
from fg_cli.saving import save
from fg_cli.settings_file import nearest
from fg_cli.terminal import complain, say

NOT_AS_ARGUMENT = (
    "The key is never taken as an argument, where the shell's history and other users could see it. "
    "Run `fg-hooks configure` to be asked for it, or pipe it to `fg-hooks configure --key-stdin`."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings = "NAME= gives the default back. With none, the key and the project ID are asked for"
    parser.add_argument("settings", nargs="*", metavar="NAME=VALUE", help=settings)
    parser.add_argument(
        "--key-stdin", action="store_true", help="read the API key from standard input"
    )
    parser.add_argument("--project-id", metavar="ID", help="the FireGuard project")
    parser.add_argument(
        "--list", action="store_true", help="show the settings in force, without the key"
    )
    parser.add_argument(
        "--key", "--api-key", nargs="?", const="", help=argparse.SUPPRESS
    )  # to refuse it unechoed
    installs.add_target_flags(parser, "all that are installed")


def parse_setting(text: str) -> tuple[str, str]:
    try:
        if len(text.splitlines()) != 1 or not (parts := split_setting(text)):
            raise ValueError("expected NAME=value")
        name, value, _ = parts
        if name not in SETTINGS:
            raise UsageError(
                f"{name[:24]} is not a setting.{nearest(name)} `fg-hooks configure --list` shows them."
            )
        return name, settings_file.checked(name, value)
    except ValueError as error:
        raise UsageError(f"{error}. Nothing was changed.") from None


def piped() -> dict[str, str]:
    """Standard input holds the bare key, or lines as in config.env."""
    text = sys.stdin.buffer.read(1 << 20).decode("utf-8-sig", "replace")
    lines = [
        line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")
    ]
    if len(lines) == 1 and not lines[0].startswith(("FIRERAVEN_", "FG_", "export ")):
        lines = [f"{KEY}={lines[0]}"]
    return dict(map(parse_setting, lines))


def requested(args: argparse.Namespace, scope: str) -> dict[str, str]:
    named = args.settings + ([] if args.project_id is None else [f"{PROJECT}={args.project_id}"])
    changes = dict(map(parse_setting, named))
    if args.key is not None or changes.get(KEY):
        raise UsageError(NOT_AS_ARGUMENT)
    if args.key_stdin or not named:
        if sys.stdin.isatty() and scope != "project":
            asked = [KEY] if named else [KEY, PROJECT]
            given = {name: terminal.ask(name, "to leave it as it is") for name in asked}
        else:
            given = {} if sys.stdin.isatty() else piped()
            if not given and not args.key_stdin and scope == "user":
                given = dict(
                    parse_setting(f"{name}={os.environ.get(name, '')}") for name in (KEY, PROJECT)
                )
            if not any(given.values()):
                raise UsageError("Nothing to set. Give NAME=VALUE, or pipe the key to --key-stdin.")
        changes = {**{name: value for name, value in given.items() if value}, **changes}
    return {"FG_BACKEND": "fireguard", **changes} if changes.get(KEY) else changes


class Edit:
    """The new settings of one install, and the time-outs that must keep ahead of them."""

    def __init__(self, install: Install, changes: dict[str, str]) -> None:
        self.install, self.file = install, None
        self.old = settings_file.read(install.config)
        self.text = settings_file.with_values(
            payload.example_settings() if self.old is None else self.old, changes
        )
        if install.scope == "project":
            project.refuse_key(install, self.text)
        self.settings = settings_file.as_settings(self.text, install.config)
        if (
            install.host.timeout_key
            and self.settings.deadline > Settings(str(install.config)).deadline
        ):
            self.file = Registration(install)
            needed = commands.timeout(install, self.settings.deadline) * install.host.timeout_unit
            for path in self.file.places():
                self.file.lengthen(path, needed)

    def write(self) -> None:
        if self.file and self.file.before is not None:
            save(
                self.install, self.file
            )  # first, so that the host never gives up before the hook does
        shared = self.install.scope != "user" and self.old is not None
        files.write(self.install.config, self.text, None if shared else self.install.settings_mode)


def show(install: Install) -> None:
    settings = Settings(str(install.config))
    say(f"# {install.title}: {install.config}")
    for name, value in settings.by_name.items():
        say(f"{name}={'(set)' if name == KEY and value else value}")
    if settings.problem:
        complain(settings.problem)


def run(args: argparse.Namespace) -> int:
    scope, root = installs.chosen_scope(args)
    chosen = installs.chosen(args)
    absent = [install for install in chosen if not install.exists() and not install.config.exists()]
    if not chosen and scope == "user" and (shared := installs.shared_installs()):
        raise Problem(
            f"There is no user install. For {shared[0].title}, run {shared[0].command('configure')}."
        )
    if absent or not chosen:
        command = (absent or installs.candidates(scope, root))[0].command("install")
        raise Problem(f"There is no such {scope} install. Run {command} first.")
    if args.list:
        if args.settings or args.key_stdin or args.project_id is not None:
            raise UsageError("--list only shows the settings. Leave it out to change them.")
        for install in chosen:
            show(install)
        return 0
    changes = requested(args, scope)
    with installs.changing(scope, root):
        edits = [Edit(install, changes) for install in chosen]
        for edit in edits:
            say(f"{edit.install.title}:")
            edit.write()
            say(f"  Set {', '.join(changes) or 'nothing'} in {edit.install.config}.")
            if scope == "system" and changes.get(KEY):
                say("  " + SHARED_KEY.format(edit.install.config))
            for name in changes if edit.settings.enterprise else ():
                if changes[name] and ENTERPRISE.get(name, changes[name]) != changes[name]:
                    say(f"  {name} has no effect while FG_PRESET is enterprise.")
            if fault := certificates.fault(edit.install, edit.settings):
                say("  " + " ".join(fault))
            if edit.settings.problem:
                say(f"  Everything is blocked until this is mended: {edit.settings.problem}")
    return 0 if all(edit.settings.missing or not edit.settings.problem for edit in edits) else 1
