"""`fg install`: guard an agent, and prove that the guard answers."""

from __future__ import annotations

import argparse
import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from cursor_guardrail import KEY, PROJECT, setting_value
from fg_cli import (
    agents,
    bytecode,
    certificates,
    checkup,
    cli_copy,
    exceptions_file,
    files,
    installs,
    payload,
    project,
    settings_file,
    terminal,
    vendor,
)
from fg_cli.checkpoint import Checkpoint
from fg_cli.errors import Problem
from fg_cli.installs import Install
from fg_cli.interpreter import named_python
from fg_cli.ownership import own_handlers
from fg_cli.plan import Plan
from fg_cli.probes import Answer, launch_fix, login_shell
from fg_cli.proof import prove
from fg_cli.receipt import Receipt
from fg_cli.saving import preview_edit, save
from fg_cli.terminal import complain, say
from fg_hosts.activity import inactive
from fg_hosts.catalogue import HOSTS
from fg_hosts.configs import load, parse

SHARED_KEY = (
    "Every user of the machine can read the key in {}, because the hook runs as each of them."
)


@dataclass
class Request:
    """What the flags and the user's answers ask of an install."""

    changes: dict[str, str] = field(default_factory=dict)
    account: dict[str, str] = field(default_factory=dict)  # only for an install that lacks one
    python: str = ""

    def plan(self, install: Install) -> Plan:
        plan = Plan(install, self.changes, self.python)
        if self.account and plan.settings.missing:
            return Plan(install, {**self.changes, **self.account}, self.python)
        return plan


def sources(text: str) -> str:
    try:
        return setting_value("FG_ADVISORIES", text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    installs.add_target_flags(
        parser, "cursor and every installed host; all means those found on this machine"
    )
    parser.add_argument(
        "--local",
        action="store_true",
        help="local rules only: no account, and no call to FireGuard",
    )
    advisories = "check package installs, which sends package names out: osv, wellworn or both (default: both)"
    parser.add_argument(
        "--advisories", nargs="?", const="both", type=sources, metavar="SOURCES", help=advisories
    )
    parser.add_argument(
        "--python", metavar="PATH", help="the Python that runs the hook (default: the system's)"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would change, and write nothing"
    )


def targets(args: argparse.Namespace, scope: str, root: str) -> list[Install]:
    if "all" in args.agent:
        present = [install.host for install in installs.installed(scope, root)]
        hosts = [
            host
            for host in HOSTS.values()
            if scope in host.scopes and (host.found() or host in present)
        ]
        args.agent += [host.name for host in hosts]
        if not hosts:
            raise Problem(
                f"Found no agent on this machine. Name one with --agent: {', '.join(HOSTS)}."
            )
    if not args.agent:
        args.agent = ["cursor", *(install.host.name for install in installs.installed(scope, root))]
    return installs.named(args, scope, root)


def outdated(scope: str, root: str) -> list[Install]:
    """The installs of another release. All must be able to read what the command line stores."""
    current = payload.fingerprints(payload.bundle())
    laid = {
        install: Receipt.load(install.folder).laid for install in installs.installed(scope, root)
    }
    return [install for install, marks in laid.items() if marks and marks != current]


def ask_for_account(install: Install, python: str) -> dict[str, str]:
    """The key and the project ID, if the first install lacks them, or the choice of local rules."""
    try:
        missing = Plan(install, {}, python).settings.missing
    except Problem:
        return {}  # The install itself will name it.
    if missing and install.scope == "system":
        say(SHARED_KEY.format(install.config))
    answers = {}
    for name in missing:
        answers[name] = terminal.ask(name, "for local rules only, with no account")
        if not answers[name]:
            return {"FG_BACKEND": "local"}
    return answers


def lay_down(plan: Plan) -> list[Path]:
    """Write all but the host's file, and return the backups that were made."""
    install = plan.install
    if install.scope == "project":
        project.ignore_rules(install, True)
    keep_mode = install.scope == "project" and plan.old_config is not None
    files.write(install.config, plan.config, None if keep_mode else install.settings_mode)
    if plan.exceptions:
        files.write(install.exceptions, plan.exceptions, install.settings_mode)
    backups = payload.lay_down(install.folder, payload.bundle(), plan.receipt)
    if install.scope == "system":
        bytecode.precompile(
            install.folder, install.live_folder, list(plan.receipt.laid), plan.python
        )
    return backups


def apply(plan: Plan) -> None:
    """The host's file comes last, after the proof, so that whatever is registered always works."""
    install = plan.install
    checkpoint = Checkpoint(install)
    try:
        backups = lay_down(plan)
        proof = prove(install, plan.registrations[0].get())
    except BaseException:
        with contextlib.suppress(Problem, OSError):  # The first error is the one to name.
            checkpoint.restore()
        raise
    if proof.failure:
        checkpoint.restore()
        proof.show()
        raise Problem(failure(install, proof.failure))
    payload.tidy(install.folder)
    for file in plan.registrations:
        save(install, file)
    exceptions_file.migrate(str(install.exceptions))  # only now: an earlier release cannot read it
    for backup in backups:
        say(f"  Replaced a file that fg had not written. The old one is {backup}.")
    show_notes(plan)
    say(f"  The hook is in {install.folder}, and its settings are in {install.config}.")
    proof.show()


def failure(install: Install, answer: Answer) -> str:
    """Say that the proof failed, what to do, and what guards the agent meanwhile."""
    fix = launch_fix(install, answer) or "Mend what the answer above names, and run this again."
    if answer.verdict == "error" and (shell := login_shell(install, os.environ)):
        fix += f" {install.host.title} starts its hooks through your shell, {shell}."
    message = (
        f"The guard does not answer as it should, so nothing was changed for {install.title}. {fix}"
    )
    config = load(install.host, str(install.file))
    if not own_handlers(install, config):
        return f"{message} Until then fg does not guard it."
    missing = payload.damage(install.folder, Receipt.load(install.folder).laid)[0]
    if missing or prove(install, config).failure:
        way_out = install.command("uninstall")
        return (
            f"{message} The earlier install does not work either. If it blocks you, run {way_out}."
        )
    return f"{message} The earlier install still guards it."


def show_notes(plan: Plan) -> None:
    for note in [*plan.notes, *plan.registrations[0].notes]:
        say("  " + note)


def preview(plan: Plan) -> None:
    install = plan.install
    if stale := payload.stale(install.folder, payload.bundle()):
        say(f"  Would write {len(stale)} file(s) of the hook in {install.folder}.")
    if plan.config != plan.old_config:
        say(f"  Would write {install.config}.")
    for file in plan.registrations:
        preview_edit(file)
    show_notes(plan)


def advice(plan: Plan) -> list[str]:
    install, settings, notes = plan.install, plan.settings, []
    if plan.vendor_commands:
        notes += ["Took over from the vendor's hooks.", *vendor.leftovers(install)]
    has_key = KEY in settings_file.values(plan.config)
    if has_key and settings.local:
        notes.append("The key in config.env is not used while FG_BACKEND is local.")
    elif settings.local:
        verb = "configure FG_BACKEND=fireguard" if install.scope == "project" else "configure"
        notes.append(f"Only local rules apply. To use FireGuard too, run {install.command(verb)}.")
    if install.scope != "project" and settings.api_key and not has_key:
        notes.append(
            f"Only this shell's environment has the key, and the agent's may not. Run {install.command('configure')}."
        )
    if install.scope == "system" and (has_key or not settings.local):
        notes.append(SHARED_KEY.format(install.live_folder / "config.env"))
    if install.scope == "project":
        shared = dict.fromkeys(
            path.relative_to(install.root).as_posix() for path in (install.file, install.folder)
        )
        notes.append(f"Commit {' and '.join(shared)}. The hook runs wherever `python3` is on PATH.")
        notes += (
            []
            if settings.local
            else [f"Each teammate needs {KEY} and {PROJECT} in the agent's environment."]
        )
        if hidden := project.hidden_from_git(install):
            notes.append(f"{hidden} {project.UNIGNORE}")
    notes += [
        f"{found.reason} {found.fix}"
        for found in inactive(install.host, install.scope, install.root)
    ]
    if fault := certificates.fault(install, settings):
        notes.append(" ".join(fault))
    if settings.missing:
        place = "the environment" if install.scope == "project" else install.config
        notes.append(
            f"Everything is blocked until the key is set: {' and '.join(settings.missing)} must be in {place}.\n"
            + (
                ""
                if install.scope == "project"
                else f"Run {install.command('configure')} to set the key. "
            )
            + f"For local rules with no account, run {install.command('install --local')}."
        )
    return notes


def obstacles(plan: Plan) -> list[str]:
    """What, in the user's own file, keeps a finished install from working."""
    host, file = plan.install.host, plan.registrations[0]
    return [
        f"{host.title} will drop all of {file.path}: {reason}."
        for reason in parse(host, file.text)[1]
    ]


def install_one(install: Install, request: Request, dry_run: bool) -> list[str]:
    """Return the problems that are left."""
    say(f"{install.title}:")
    try:
        plan = request.plan(install)
        plan.refuse_invalid_settings()
    except Problem as error:
        return [f"{error} Nothing was changed for {install.title}."]
    problems = obstacles(plan)
    if dry_run:
        preview(plan)
        return problems
    apply(plan)
    try:
        cli_copy.install(plan.python, install.scope, install.root)
    except (Problem, OSError) as error:
        problems.append(f"The guard is installed, but fg-hooks is not: {error}")
    for note in advice(plan):
        say("  " + note)
    return problems


def see_to_shared(install: Install) -> None:
    """The denial that led here may be a project's or the system's, which need their own flags."""
    results = list(checkup.code(install))
    if install.scope == "system":
        results += checkup.cache(install)
    else:
        for source in payload.sources(install.folder):
            bytecode.forget(
                source
            )  # Git ignores it, and what a repository supplies is not safe to load.
    if any(result.status == checkup.PROBLEM for result in results):
        say(f"The guard of {install.title} is damaged. Run {install.command('install')}.")


def what_is_left(scope: str, root: str) -> None:
    """Name what this command did not cover, with the command that does."""
    for other in installs.shared_installs() if scope == "user" else ():
        with contextlib.suppress(Problem, OSError):  # Doctor names what cannot be read.
            see_to_shared(other)
    for other in agents.unguarded(scope, root):
        say(
            f"{other.host.title} is on this machine, and is not guarded. Run {other.command('install')}."
        )


def closing_words(scope: str, root: str) -> None:
    launcher = cli_copy.places(scope, root)[1]
    if launcher.exists() and not cli_copy.starts_fg(str(launcher)):
        entry = cli_copy.places(scope, root)[0] / "fg"
        say(
            f"{launcher} is another program, and stays. Where fg names `fg-hooks`, run `python3 {entry}`."
        )
    elif launcher.exists():
        near = cli_copy.on_path(launcher) or (scope == "system" and root)
        say(
            f"The command line is {launcher}."
            + ("" if near else f" Add {launcher.parent} to PATH to call it by name.")
        )
    if (
        scope == "user"
        and os.environ.get("USER") == "root"
        and (user := os.environ.get("SUDO_USER", "root")) != "root"
    ):
        say(f"Under sudo this guards only root. To guard {user}, run it again without sudo.")
    for other in vendor.still_running() if scope == "user" else ():
        say(
            f"{other.title} runs the vendor's hook, whose updater can remove fg. Run {other.command('install')}."
        )


def requested(args: argparse.Namespace, first: Install) -> Request:
    request = Request(python=named_python(args.python) if args.python else "")
    if args.local:
        request.changes["FG_BACKEND"] = "local"
    if args.advisories is not None:
        request.changes["FG_ADVISORIES"] = args.advisories
    if first.scope != "project" and not (args.local or args.dry_run) and terminal.available():
        request.account = ask_for_account(first, request.python)
    return request


def run(args: argparse.Namespace) -> int:
    scope, root = installs.chosen_scope(args)
    payload.verify_source()
    chosen = targets(args, scope, root)
    requests = dict.fromkeys(chosen, requested(args, chosen[0]))
    for install in outdated(scope, root):
        requests.setdefault(install, Request())  # The flags are only for the hosts that were named.
    sound = True
    with contextlib.nullcontext() if args.dry_run else installs.changing(scope, root):
        for install, request in requests.items():
            try:
                problems = install_one(install, request, args.dry_run)
            except (Problem, OSError) as error:
                problems = [str(error)]
            for problem in problems:
                complain(problem)
                sound = False
    if args.dry_run:
        say("This was a dry run. Nothing was written.")
    else:
        for source in bytecode.damaged(
            payload.sources(payload.SOURCE)
        ):  # in a clone, or pip's copy
            bytecode.forget(source)
        closing_words(scope, root)
        what_is_left(scope, root)
    return 0 if sound else 1
