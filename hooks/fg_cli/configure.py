"""`fg configure`: set values in config.env, and keep its comments."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable, Iterator

from cursor_guardrail import ENTERPRISE, KEY, PROJECT, SETTINGS, Settings, split_setting
from fg_cli import (
    certificates,
    files,
    installs,
    locking,
    payload,
    project,
    questions,
    settings_file,
    targets,
)
from fg_cli.errors import Problem, UsageError
from fg_cli.places import Install
from fg_cli.registration import Registration
from fg_cli.rule_names import RuleNames
from fg_cli.saving import save
from fg_cli.terminal import BOLD, complain, say
from fg_hosts.catalogue import plugin

NOT_AS_ARGUMENT = (
    "The key is never taken as an argument, where the shell's history and other users could see "
    "it. Run `fg-hooks configure` to be asked for it, or pipe it to "
    "`fg-hooks configure --key-stdin`."
)
MAX_PIPED = 1 << 20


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
    # These are known only to be refused: argparse would echo the key after an unknown flag.
    parser.add_argument("--key", "--api-key", nargs="?", const="", help=argparse.SUPPRESS)
    targets.add_flags(parser, "all that are installed")


# ---- What the user asks for


def parse_setting(text: str) -> tuple[str, str]:
    """Its name and value. Raises ValueError."""
    if len(text.splitlines()) != 1 or not (parts := split_setting(text)):
        raise ValueError("expected NAME=value")
    name, value, _ = parts
    if name not in SETTINGS:
        raise UsageError(
            f"{name[:24]} is not a setting.{settings_file.nearest(name)} "
            "`fg-hooks configure --list` shows them."
        )
    return name, settings_file.checked(name, value)


def parse_settings(texts: Iterable[str]) -> dict[str, str]:
    try:
        return dict(map(parse_setting, texts))
    except ValueError as error:
        raise UsageError(f"{error}. Nothing was changed.") from None


def piped() -> dict[str, str]:
    """Standard input holds the bare key, or lines as in config.env."""
    if sys.stdin.isatty():
        return {}
    text = sys.stdin.buffer.read(MAX_PIPED).decode("utf-8-sig", "replace")
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    if len(lines) == 1 and not lines[0].startswith(("FIRERAVEN_", "FG_", "export ")):
        lines = [f"{KEY}={lines[0]}"]
    return parse_settings(lines)


def from_input(args: argparse.Namespace, scope: str, names: list[str]) -> dict[str, str]:
    """What is typed for these names, or else piped, or else in the environment."""
    if sys.stdin.isatty() and scope != "project":
        return {name: questions.ask(name, "to leave it as it is") for name in names}
    given = piped()
    if not given and not args.key_stdin and scope == "user":
        given = parse_settings(f"{name}={os.environ.get(name, '')}" for name in (KEY, PROJECT))
    if not any(given.values()):
        raise UsageError("Nothing to set. Give NAME=VALUE, or pipe the key to --key-stdin.")
    return given


def requested(args: argparse.Namespace, scope: str) -> dict[str, str]:
    named = list(args.settings)
    if args.project_id is not None:
        named.append(f"{PROJECT}={args.project_id}")
    changes = parse_settings(named)
    if args.key is not None or changes.get(KEY):
        raise UsageError(NOT_AS_ARGUMENT)
    if args.key_stdin or not named:
        given = from_input(args, scope, [KEY] if named else [KEY, PROJECT])
        changes = {name: value for name, value in given.items() if value} | changes
    if changes.get(KEY):
        return {"FG_BACKEND": "fireguard", **changes}
    return changes


# ---- The change


def is_plugins(install: Install) -> bool:
    """Does Claude Code's plugin alone use the settings of this install, which is not there?"""
    is_used = bool(plugin.installed_root()) and str(install.config) == plugin.config()
    return is_used and not installs.exists(install)


def first_settings(install: Install) -> str:
    if is_plugins(install):
        return settings_file.with_values(payload.example_settings(), {"FG_BACKEND": "local"})
    return payload.example_settings()


class Edit:
    """The new settings of one install, and the time-outs that must keep ahead of them."""

    def __init__(self, install: Install, changes: dict[str, str]) -> None:
        self.install = install
        self.changes = changes
        self.old = settings_file.read(install.config)
        start = first_settings(install) if self.old is None else self.old
        self.text = settings_file.with_values(start, changes)
        if install.in_project:
            project.refuse_key(install, self.text)
        self.settings = settings_file.as_settings(self.text, install.config)
        self.file = self.with_longer_timeouts()

    def with_longer_timeouts(self) -> Registration | None:
        """The host's file, if it has to change."""
        host = self.install.host
        deadline = self.settings.deadline
        if not host.timeout_key or deadline <= Settings(str(self.install.config)).deadline:
            return None
        if is_plugins(self.install):
            return None
        file = Registration(self.install)
        for handler in file.handlers():
            file.lengthen(handler.keys, host.timeout(deadline) * host.timeout_unit)
        return file

    def write(self) -> None:
        install = self.install
        # The host's file comes first, so that the host never gives up before the hook does.
        if self.file and self.file.before is not None:
            save(install, self.file)
        if install.scope != "user" and self.old is not None:
            files.write(install.config, self.text)  # A shared file keeps its mode.
        else:
            files.write(install.config, self.text, install.settings_mode)

    def notes(self) -> Iterator[str]:
        install = self.install
        yield f"Set {', '.join(self.changes) or 'nothing'} in {install.config}."
        if install.is_system and self.changes.get(KEY):
            yield settings_file.shared_key_warning(install.config)
        for name, value in self.changes.items():
            if self.settings.enterprise and value and ENTERPRISE.get(name, value) != value:
                yield f"{name} has no effect while FG_PRESET is enterprise."
        if fault := certificates.fault(install, self.settings):
            yield f"{fault.message} {fault.fix}"
        if self.settings.problem:
            yield f"Everything is blocked until this is mended: {self.settings.problem}"

    @property
    def is_sound(self) -> bool:
        """A key that is still missing may come with the next command."""
        return bool(self.settings.missing) or not self.settings.problem


def show(install: Install) -> None:
    settings = plugin.settings() if is_plugins(install) else Settings(str(install.config))
    say(f"# {install.title}: {install.config}")
    for name, value in settings.by_name.items():
        if name == KEY and value:
            value = "(set)"
        say(f"{name}={value}")
    if settings.problem:
        complain(settings.problem)


def no_such_install(install: Install) -> Problem:
    command = install.command("install")
    return Problem(f"There is no such {install.scope} install. Run {command} first.")


def require_installs(chosen: list[Install], scope: str, root: str) -> None:
    for install in chosen:
        if not (installs.exists(install) or install.config.exists() or is_plugins(install)):
            raise no_such_install(install)
    if chosen:
        return
    if others := installs.others_in_force(scope):
        command = others[0].command("configure")
        raise Problem(f"There is no user install. For {others[0].title}, run {command}.")
    raise no_such_install(installs.candidates(scope, root)[0])


def refuse_unknown_rules(chosen: list[Install], disabled: str) -> None:
    known = RuleNames(Settings(str(install.config)) for install in chosen)
    if faults := known.disable_faults(disabled.replace(",", " ").split()):
        raise UsageError(f"In FG_DISABLE, {' '.join(faults)} Nothing was changed.")


def run(args: argparse.Namespace) -> int:
    scope, root = targets.chosen_scope(args)
    chosen = targets.chosen(args)
    if not targets.names_hosts(args):
        chosen += filter(is_plugins, installs.candidates(scope, root))
    require_installs(chosen, scope, root)
    if args.list:
        if args.settings or args.key_stdin or args.project_id is not None:
            raise UsageError("--list only shows the settings. Leave it out to change them.")
        for install in chosen:
            show(install)
        return 0
    changes = requested(args, scope)
    refuse_unknown_rules(chosen, changes.get("FG_DISABLE", ""))
    with locking.changing(scope, root):
        edits = [Edit(install, changes) for install in chosen]
        for edit in edits:
            say(f"{edit.install.title}:", BOLD)
            edit.write()
            for note in edit.notes():
                say("  " + note)
    return 0 if all(edit.is_sound for edit in edits) else 1
