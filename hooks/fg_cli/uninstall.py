"""`fg uninstall`: remove the guard, and keep the settings and the log."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from cursor_guardrail import AUDIT_LOG
from fg_cli import (
    cli_copy,
    companions,
    contents,
    files,
    installs,
    locking,
    payload,
    project,
    shared_copy,
    targets,
)
from fg_cli.errors import Problem
from fg_cli.mcp_wrap import unwrap_all
from fg_cli.ownership import scripts_of_others
from fg_cli.places import Install
from fg_cli.receipt import Receipt
from fg_cli.registration import Registration
from fg_cli.saving import backup_base, preview_edit, save
from fg_cli.terminal import complain, say
from fg_cli.undo import say_snapshots_are_kept
from fg_hosts.catalogue import plugin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    targets.add_flags(parser, "all that are installed")
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would change, and write nothing"
    )


def leave_project(install: Install, file: Registration) -> None:
    """Drop the backups that only repeat the host's file. Git must still ignore any others."""
    for backup in files.backups(backup_base(install, file)):
        if any(files.holds(backup, files.encode(text)) for text in (file.text, file.before or "")):
            backup.unlink()
    if kept := sorted(install.folder.rglob("*" + files.BACKUP_SUFFIX)):
        names = ", ".join(map(str, kept))
        say(f"  Kept the backups, and the rule that hides them from git: {names}")
    else:
        project.remove_ignore_rules(install)


def name_backups(backups: list[Path]) -> None:
    for backup in backups:
        say(f"  One of fg's files had been edited. It is kept as {backup}.")


def remove_hook(install: Install, file: Registration) -> None:
    spared = scripts_of_others(install, file.get())
    name_backups(payload.take_away(install.folder, contents.own(install), spared))
    if install.in_project:
        leave_project(install, file)
    restart = f"Restart any {install.host.title} session that is still open."
    say(f"  Removed the hook from {install.folder}. {restart}")
    if kept := [str(path) for path in (install.config, install.exceptions) if path.exists()]:
        say(f"  Kept the settings: {' and '.join(kept)}")


def uninstall_one(install: Install, dry_run: bool) -> None:
    """The entries go first: Python exits 2 for a missing script, which hosts take for a denial."""
    say(f"{install.title}:")
    try:
        file = Registration(install)
    except Problem as error:
        message = f"{error} Mend that and run this again. Nothing was changed for {install.title}."
        raise Problem(message) from None
    keep = file.unregister(Receipt.load(install.folder))
    if dry_run:
        preview_edit(file)
        say(f"  Would remove the hook from {install.folder}.")
        return
    companions.take_away(install)
    if not keep:
        Path(os.path.realpath(file.path)).unlink()
        say(f"  Removed {file.path}, which the install had made.")
    elif file.before is not None:
        save(install, file)
    remove_hook(install, file)


def uninstall_all(present: list[Install], dry_run: bool) -> bool:
    """Say whether all went well. One host's problem does not keep the others from their turn."""
    sound = True
    for install in present:
        try:
            uninstall_one(install, dry_run)
        except (Problem, OSError) as error:
            complain(error)
            sound = False
    return sound


def report_absence(chosen: list[Install], scope: str, root: str) -> None:
    for install in chosen or installs.candidates(scope, root)[:1]:
        Registration(install)  # A broken file may hide entries, and this raises its fault.
    say(f"There is no such {scope} install, so no hook was removed.")


def remove_shared_copy(root: str, dry_run: bool) -> None:
    folder = shared_copy.folder(root)
    if not folder.is_dir():
        return
    if dry_run:
        say(f"Would remove the copy that the hosts shared, in {folder}.")
        return
    say(f"Removing the copy that the hosts shared, in {folder}.")
    name_backups(payload.take_away(folder, shared_copy.bundle()))
    files.remove_empty(folder.parent)


def remove_command_line(scope: str, root: str, others: list[Install], dry_run: bool) -> None:
    folder = cli_copy.place(scope, root).folder
    if not folder.exists():
        return
    if scope == "user":
        # Wrapped MCP servers need the launcher, and the settings of an install.
        unwrap_all(dry_run)
    if any(other.in_project for other in others):
        return  # A project's own command line has no doctor, install or uninstall.
    if dry_run:
        say(f"Would remove the command line's copy in {folder}.")
    else:
        cli_copy.uninstall(scope, root)
        say(f"Removed the command line's copy in {folder}.")


def remove_what_is_shared(scope: str, root: str, others: list[Install], dry_run: bool) -> None:
    if scope == "project":
        remove_shared_copy(root, dry_run)
    else:
        remove_command_line(scope, root, others, dry_run)


def run(args: argparse.Namespace) -> int:
    scope, root = targets.chosen_scope(args)
    with locking.changing(scope, root, args.dry_run):
        chosen = targets.chosen(args)
        present = [install for install in chosen if installs.exists(install)]
        sound = uninstall_all(present, args.dry_run)
        if not present:
            report_absence(chosen, scope, root)
        others = installs.others_in_force(scope)
        none_is_left = sound and set(installs.installed(scope, root)) <= set(present)
        if none_is_left and (present or not args.agent):
            remove_what_is_shared(scope, root, others, args.dry_run)
    for other in others:
        command = other.command("uninstall")
        say(f"{other.title} still has the guard. To remove that one, run {command}.")
    if scope == "user" and plugin.installed_root():
        say(f"{plugin.TITLE} stays. To remove it, run {plugin.command('uninstall')}.")
    if args.dry_run:
        say("This was a dry run. Nothing was written.")
    elif present and sound:
        say(f"Kept the log: {AUDIT_LOG}")
        say_snapshots_are_kept()
    return 0 if sound else 1
