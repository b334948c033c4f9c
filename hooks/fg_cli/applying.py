"""Carry an install's plan out, or show what it would do."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from fg_cli import bytecode, companions, contents, exceptions_file, files, payload, project
from fg_cli.checkpoint import Checkpoint
from fg_cli.errors import Problem
from fg_cli.ownership import own_handlers
from fg_cli.places import Install
from fg_cli.plan import Plan
from fg_cli.probes import Answer, launch_fix, login_shell
from fg_cli.proof import prove
from fg_cli.receipt import Receipt
from fg_cli.saving import preview_edit, save
from fg_cli.terminal import say
from fg_hosts.configs import load
from fg_hosts.probes import FAILED
from fg_hosts.starts import code_folder


def lay_down(plan: Plan) -> list[Path]:
    """Write all but the host's file, and return the backups that were made."""
    install = plan.install
    if install.in_project:
        project.add_ignore_rules(install)
    if install.in_project and plan.old_config is not None:
        files.write(install.config, plan.config)  # It keeps its mode.
    else:
        files.write(install.config, plan.config, install.settings_mode)
    if plan.exceptions:
        files.write(install.exceptions, plan.exceptions, install.settings_mode)
    backups = []
    for folder, bundle in contents.wanted(install).items():
        receipt = plan.receipt if folder == install.folder else Receipt.load(folder)
        backups += payload.lay_down(folder, bundle, receipt)
    if install.is_system:
        bytecode.precompile(install.folder, install.live_folder, plan.receipt.laid, plan.python)
    return backups


def apply(plan: Plan) -> None:
    """The host's file comes last, after the proof, so that whatever is registered always works."""
    install = plan.install
    checkpoint = Checkpoint(install)
    try:
        backups = lay_down(plan)
        proof = prove(install, plan.file.get())
    except BaseException:
        with contextlib.suppress(Problem, OSError):  # The first error is the one to name.
            checkpoint.restore()
        raise
    if proof.failure:
        checkpoint.restore()
        proof.show()
        raise Problem(f"{failure(install, proof.failure)} {meanwhile(install)}")
    for folder in contents.wanted(install):
        payload.tidy(folder)
    for file in plan.registrations:
        save(install, file)
    companions.lay_down(install)
    exceptions_file.migrate(str(install.exceptions))  # only now: an earlier release cannot read it
    for backup in backups:
        say(f"  Replaced a file that fg had not written. The old one is {backup}.")
    show_notes(plan)
    code = code_folder(str(install.folder))
    say(f"  The hook is in {code}, and its settings are in {install.config}.")
    proof.show()


def failure(install: Install, answer: Answer) -> str:
    """Say that the proof failed, and what to do."""
    fix = launch_fix(install, answer) or "Mend what the answer above names, and run this again."
    if answer.verdict == FAILED and (shell := login_shell(install, os.environ)):
        fix += f" {install.host.title} starts its hooks through your shell, {shell}."
    unchanged = f"nothing was changed for {install.title}"
    return f"The guard does not answer as it should, so {unchanged}. {fix}"


def meanwhile(install: Install) -> str:
    """What guards the agent after a failed install."""
    config = load(install.host, str(install.file))
    if not own_handlers(install, config):
        return "Until then fg does not guard it."
    damages = [payload.damage(part, Receipt.load(part).laid) for part in contents.in_use(install)]
    if any(damage.missing for damage in damages) or prove(install, config).failure:
        way_out = install.command("uninstall")
        return f"The earlier install does not work either. If it blocks you, run {way_out}."
    return "The earlier install still guards it."


def show_notes(plan: Plan) -> None:
    for note in [*plan.notes, *plan.file.notes]:
        say("  " + note)


def preview(plan: Plan) -> None:
    install = plan.install
    for folder, bundle in contents.wanted(install).items():
        if stale := payload.stale(folder, bundle):
            say(f"  Would write {len(stale)} file(s) of the hook in {folder}.")
    if plan.config != plan.old_config:
        say(f"  Would write {install.config}.")
    for path in companions.stale(install):
        say(f"  Would write {path}.")
    for file in plan.registrations:
        preview_edit(file)
    show_notes(plan)
