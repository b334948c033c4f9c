"""`fg install`: guard an agent, and prove that the guard answers."""

from __future__ import annotations

import argparse
import contextlib
import os

from cursor_guardrail import KEY, PROJECT, printable, setting_value
from fg_cli import cli_copy, files, installs, payload, project, settings_file, terminal, vendor
from fg_cli.errors import Problem
from fg_cli.installs import Install
from fg_cli.interpreter import lasting_python, named_python
from fg_cli.plan import Plan
from fg_cli.probes import prober
from fg_cli.receipt import Receipt
from fg_cli.saving import preview_edit, save
from fg_cli.terminal import complain, say
from fg_hosts._activity import inactive
from fg_hosts._catalogue import HOSTS
from fg_hosts._configs import parse

SHARED_KEY = "Every user of the machine can read the key in {}, because the hook runs as each of them."


def sources(text: str) -> str:
    try:
        return setting_value("FG_ADVISORIES", text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    installs.add_target_flags(parser, "cursor; all means those found on this machine")
    parser.add_argument("--local", action="store_true", help="local rules only: no account, and no call to FireGuard")
    advisories = "check package installs, which sends package names out: osv, wellworn or both (default: both)"
    parser.add_argument("--advisories", nargs="?", const="both", type=sources, metavar="SOURCES", help=advisories)
    parser.add_argument("--python", metavar="PATH", help="the Python that runs the hook (default: the system's)")
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and write nothing")


def targets(args: argparse.Namespace, scope: str, root: str) -> list[Install]:
    if "all" in args.agent:
        present = [install.host for install in installs.installed(scope, root)]
        hosts = [host for host in HOSTS.values() if scope in host.scopes and (host.found() or host in present)]
        args.agent += [host.name for host in hosts]
        if not hosts:
            raise Problem(f"Found no agent on this machine. Name one with --agent: {', '.join(HOSTS)}.")
    args.agent = args.agent or ["cursor"]
    return installs.named(args, scope, root)


def ask_for_account(chosen: dict[Install, str]) -> dict[str, str]:
    """The key and the project ID, if the first install lacks them, or the choice of local rules."""
    install, python = next(iter(chosen.items()))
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


def apply(plan: Plan, python: str) -> None:
    """Settings come first and the host's file last, so that whatever is registered always works."""
    install, receipt = plan.install, plan.receipt
    if not receipt.laid:
        receipt.save(install.folder)  # so that uninstall finds what a killed install leaves
    if install.scope == "project":
        project.ignore_rules(install, True)
    keep_mode = install.scope == "project" and plan.old_config is not None
    files.write(install.config, plan.config, None if keep_mode else install.settings_mode)
    if plan.exceptions:
        files.write(install.exceptions, plan.exceptions, install.settings_mode)
    for backup in payload.lay_down(install.folder, payload.bundle(), receipt):
        say(f"  Replaced a file that fg had not written. The old one is {backup}.")
    if install.scope == "system":
        payload.precompile(install.folder, install.live_folder, list(receipt.laid), python)
    receipt.save(install.folder)
    for file in plan.registrations:
        save(install, file)


def preview(plan: Plan) -> None:
    install = plan.install
    if stale := payload.stale(install.folder, payload.bundle()):
        say(f"  Would write {len(stale)} file(s) of the hook in {install.folder}.")
    if plan.config != plan.old_config:
        say(f"  Would write {install.config}.")
    for file in plan.registrations:
        preview_edit(file)


def demonstrate(plan: Plan) -> list[str]:
    """Show the registered command's answers to a harmless action and a forbidden one. Return what is wrong."""
    install, settings = plan.install, plan.settings
    with prober(install, plan.registrations[0].get(), apart=install.scope == "system") as probe:
        harmless, forbidden = probe.send("shell", "ls"), probe.send("read", file=".env")
    for label, answer in (("Harmless action, run `ls`", harmless), ("Forbidden action, read .env", forbidden)):
        verdict = {"pass": "allowed", "deny": "denied"}.get(answer.verdict, answer.verdict)
        say(f"  {label}: {verdict}")
        say("    " + printable(answer.text or answer.reply or "(no objection)", 900))
    disabled = {"credential", "credential.read"} & set(settings.values["FG_DISABLE"].split(","))
    expected = ("deny" if settings.problem else "pass", "pass" if disabled and not settings.problem else "deny")
    wrong = (harmless.verdict, forbidden.verdict) != expected
    return [f"The guard does not answer as it should. Run {install.command('doctor')}."] if wrong else []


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
    if install.scope != "project" and settings.values[KEY] and not has_key:
        notes.append(
            f"Only this shell's environment has the key, and the agent's may not. Run {install.command('configure')}."
        )
    if install.scope == "system" and (has_key or not settings.local):
        notes.append(SHARED_KEY.format(install.live_folder / "config.env"))
    if install.scope == "project":
        shared = dict.fromkeys(path.relative_to(install.root).as_posix() for path in (install.file, install.folder))
        notes.append(f"Commit {' and '.join(shared)}. The hook runs wherever `python3` is on PATH.")
        notes += [] if settings.local else [f"Each teammate needs {KEY} and {PROJECT} in the agent's environment."]
        if hidden := project.hidden_from_git(install):
            notes.append(f"{hidden} {project.UNIGNORE}")
    notes += [f"{found.reason} {found.fix}" for found in inactive(install.host, install.scope, install.root)]
    if settings.missing:
        place = "the environment" if install.scope == "project" else install.config
        notes.append(
            f"Everything is blocked until the key is set: {' and '.join(settings.missing)} must be in {place}.\n"
            + ("" if install.scope == "project" else f"Run {install.command('configure')} to set the key. ")
            + f"For local rules with no account, run {install.command('install --local')}."
        )
    return notes


def obstacles(plan: Plan) -> list[str]:
    """What, in the user's own files, keeps a finished install from working."""
    host, file, problem = plan.install.host, plan.registrations[0], plan.settings.problem
    found = [f"{host.title} will drop all of {file.path}: {reason}." for reason in parse(host, file.text)[1]]
    if problem and not problem.startswith((KEY, PROJECT)):
        found.append(f"Everything is blocked until this is mended: {problem}")
    return found


def install_one(install: Install, changes: dict[str, str], python: str, dry_run: bool) -> list[str]:
    """Return the problems that are left."""
    say(f"{install.title}:")
    try:
        plan = Plan(install, changes, python)
    except Problem as error:
        return [f"{error} Nothing was changed for {install.title}."]
    problems = obstacles(plan)
    preview(plan) if dry_run else apply(plan, python)
    for note in [*plan.notes, *plan.registrations[0].notes]:
        say("  " + note)
    if not dry_run:
        say(f"  The hook is in {install.folder}, and its settings are in {install.config}.")
        try:
            cli_copy.install(python, install.scope, install.root)
        except (Problem, OSError) as error:
            problems.append(f"The guard is installed, but fg-hooks is not: {error}")
        problems += demonstrate(plan)
        for note in advice(plan):
            say("  " + note)
    return problems


def python_for(install: Install, named: str | None) -> str:
    earlier = "" if install.scope == "project" else Receipt.load(install.folder).python
    return named_python(named) if named else lasting_python(earlier, install.scope == "system")


def closing_words(scope: str, root: str) -> None:
    launcher = cli_copy.places(scope, root)[1]
    if launcher.exists() and not cli_copy.starts_fg(str(launcher)):
        entry = cli_copy.places(scope, root)[0] / "fg"
        say(f"{launcher} is another program, and stays. Where fg names `fg-hooks`, run `python3 {entry}`.")
    elif launcher.exists():
        near = cli_copy.on_path(launcher) or (scope == "system" and root)
        say(
            f"The command line is {launcher}." + ("" if near else f" Add {launcher.parent} to PATH to call it by name.")
        )
    if scope == "user" and os.environ.get("USER") == "root" and (user := os.environ.get("SUDO_USER", "root")) != "root":
        say(f"Under sudo this guards only root. To guard {user}, run it again without sudo.")
    for other in vendor.still_running() if scope == "user" else ():
        say(f"{other.title} runs the vendor's hook, whose updater can remove fg. Run {other.command('install')}.")


def run(args: argparse.Namespace) -> int:
    scope, root = installs.chosen_scope(args)
    payload.verify_source()
    chosen = {install: python_for(install, args.python) for install in targets(args, scope, root)}
    changes = {"FG_BACKEND": "local"} if args.local else {}
    changes.update({} if args.advisories is None else {"FG_ADVISORIES": args.advisories})
    sound = True
    if scope != "project" and not (args.local or args.dry_run) and terminal.available():
        changes.update(ask_for_account(chosen))
    with contextlib.nullcontext() if args.dry_run else installs.changing(scope, root):
        for install, python in chosen.items():
            try:
                problems = install_one(install, changes, python, args.dry_run)
            except (Problem, OSError) as error:
                problems = [str(error)]
            for problem in problems:
                complain(problem)
                sound = False
    say("This was a dry run. Nothing was written.") if args.dry_run else closing_words(scope, root)
    return 0 if sound else 1
