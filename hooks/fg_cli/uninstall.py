"""`fg uninstall`: remove the guard, and keep the settings and the log."""

from __future__ import annotations

import argparse
import contextlib
import os
from pathlib import Path

from cursor_guardrail import AUDIT_LOG
from fg_cli import cli_copy, files, installs, payload, project
from fg_cli.errors import Problem
from fg_cli.installs import Install
from fg_cli.mcp_wrap import unwrap_all
from fg_cli.ownership import scripts_of_others
from fg_cli.receipt import Receipt
from fg_cli.registration import Registration
from fg_cli.saving import backup_base, preview_edit, save
from fg_cli.terminal import complain, say
from fg_cli.undo import say_snapshots_are_kept


def add_arguments(parser: argparse.ArgumentParser) -> None:
    installs.add_target_flags(parser, "all that are installed")
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would change, and write nothing"
    )


def leave_project(install: Install, file: Registration) -> None:
    """Drop the backups that only repeat the host's file. Git must still ignore any others."""
    for backup in files.backups(backup_base(install, file)):
        for text in (file.text, file.before or ""):
            if files.holds(backup, text.encode("utf-8", "surrogateescape")):
                backup.unlink()
    if kept := sorted(install.folder.rglob("*" + files.BACKUP_SUFFIX)):
        say(
            f"  Kept the backups, and the rule that hides them from git: {', '.join(map(str, kept))}"
        )
    else:
        project.ignore_rules(install, False)


def uninstall_one(install: Install, dry_run: bool) -> None:
    """The entries go first: Python exits 2 for a missing script, which hosts take for a denial."""
    say(f"{install.title}:")
    try:
        file = Registration(install)
    except Problem as error:
        raise Problem(
            f"{error} Mend that and run this again. Nothing was changed for {install.title}."
        ) from None
    keep = file.unregister(Receipt.load(install.folder))
    if dry_run:
        preview_edit(file)
        say(f"  Would remove the hook from {install.folder}.")
        return
    if not keep:
        Path(os.path.realpath(file.path)).unlink()
        say(f"  Removed {file.path}, which the install had made.")
    elif file.before is not None:
        save(install, file)
    spared = scripts_of_others(install, file.get())
    for backup in payload.take_away(install.folder, payload.bundle(), spared):
        say(f"  One of fg's files had been edited. It is kept as {backup}.")
    if install.scope == "project":
        leave_project(install, file)
    say(
        f"  Removed the hook from {install.folder}. Restart any {install.host.title} session that is still open."
    )
    if kept := [str(path) for path in (install.config, install.exceptions) if path.exists()]:
        say(f"  Kept the settings: {' and '.join(kept)}")


def remove_command_line(scope: str, root: str, needed: bool, dry_run: bool) -> None:
    folder = cli_copy.places(scope, root)[0]
    if not folder.exists():
        return
    if scope == "user":
        unwrap_all(
            dry_run
        )  # Wrapped MCP servers need the launcher, and the settings of an install.
    if not needed:
        if not dry_run:
            cli_copy.uninstall(scope, root)
        say(f"{'Would remove' if dry_run else 'Removed'} the command line's copy in {folder}.")


def ours(candidates: list[Install]) -> list[Install]:
    return [install for install in candidates if install.exists()]


def run(args: argparse.Namespace) -> int:
    scope, root = installs.chosen_scope(args)
    sound = True
    with contextlib.nullcontext() if args.dry_run else installs.changing(scope, root):
        chosen = installs.chosen(args)
        present = ours(chosen)
        for install in present:
            try:
                uninstall_one(install, args.dry_run)
            except (Problem, OSError) as error:
                complain(error)
                sound = False
        if not present:
            for install in chosen or installs.candidates(scope, root)[:1]:
                Registration(install)  # A broken file may hide entries, so it is named.
            say(f"There is no such {scope} install, so no hook was removed.")
        shared = installs.shared_installs() if scope == "user" else []
        last = sound and all(
            install in present for install in ours(installs.candidates(scope, root))
        )
        if last and scope != "project" and (present or not args.agent):
            remove_command_line(
                scope, root, any(other.scope == "project" for other in shared), args.dry_run
            )
    for other in shared:
        say(
            f"{other.title} still has the guard. To remove that one, run {other.command('uninstall')}."
        )
    if args.dry_run:
        say("This was a dry run. Nothing was written.")
    elif present and sound:
        say(f"Kept the log: {AUDIT_LOG}")
        say_snapshots_are_kept()
    return 0 if sound else 1
