"""`fg install`: guard an agent, and prove that the guard answers."""

from __future__ import annotations

import argparse
from dataclasses import dataclass, field

from cursor_guardrail import VERSION, setting_value
from fg_cli import (
    advice,
    applying,
    bytecode,
    cli_copy,
    contents,
    installs,
    locking,
    payload,
    questions,
    settings_file,
    targets,
)
from fg_cli.errors import Problem
from fg_cli.interpreter import named_python
from fg_cli.places import Install
from fg_cli.plan import Plan
from fg_cli.receipt import Receipt
from fg_cli.terminal import BOLD, complain, say
from fg_cli.versions import installed_version
from fg_hosts.catalogue import DEFAULT_HOST, HOSTS
from fg_hosts.configs import parse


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
    default = f"{DEFAULT_HOST.name} and every installed host; all means those found on this machine"
    targets.add_flags(parser, default)
    parser.add_argument(
        "--local",
        action="store_true",
        help="local rules only: no account, and no call to FireGuard",
    )
    parser.add_argument(
        "--advisories",
        nargs="?",
        const="both",
        type=sources,
        metavar="SOURCES",
        help="check package installs, which sends package names out: osv, wellworn or both "
        "(default: both)",
    )
    parser.add_argument(
        "--python", metavar="PATH", help="the Python that runs the hook (default: the system's)"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would change, and write nothing"
    )


def hosts_here(scope: str, root: str) -> list[str]:
    """The names of those that are on this machine, or already have this install."""
    names = [
        install.host.name
        for install in installs.candidates(scope, root)
        if installs.exists(install) or install.host.found()
    ]
    if not names:
        raise Problem(f"Found no agent on this machine. Name one with --agent: {', '.join(HOSTS)}.")
    return names


def chosen(names: list[str], scope: str, root: str) -> list[Install]:
    if targets.ALL in names:
        names = names + hosts_here(scope, root)
    elif not names:
        present = [install.host.name for install in installs.installed(scope, root)]
        names = [DEFAULT_HOST.name, *present]
    return targets.named(names, scope, root)


def is_outdated(install: Install) -> bool:
    if not Receipt.load(install.folder).laid:
        return False
    parts = contents.wanted(install).items()
    return any(Receipt.load(folder).laid != payload.fingerprints(new) for folder, new in parts)


def ask_for_account(install: Install, python: str) -> dict[str, str]:
    """The key and the project ID, if the first install lacks them, or the choice of local rules."""
    try:
        missing = Plan(install, {}, python).settings.missing
    except Problem:
        return {}  # The install itself will name it.
    if missing and install.is_system:
        say(settings_file.shared_key_warning(install.config))
    answers = {}
    for name in missing:
        answers[name] = questions.ask(name, "for local rules only, with no account")
        if not answers[name]:
            return {"FG_BACKEND": "local"}
    return answers


def requested(args: argparse.Namespace, first: Install) -> Request:
    request = Request()
    if args.python:
        request.python = named_python(args.python)
    if args.local:
        request.changes["FG_BACKEND"] = "local"
    if args.advisories is not None:
        request.changes["FG_ADVISORIES"] = args.advisories
    if not (first.in_project or args.local or args.dry_run) and questions.can_ask():
        request.account = ask_for_account(first, request.python)
    return request


def all_requests(args: argparse.Namespace, scope: str, root: str) -> dict[Install, Request]:
    named = chosen(args.agent, scope, root)
    requests = dict.fromkeys(named, requested(args, named[0]))
    # All installs must be able to read what the command line stores, so others are upgraded too.
    for install in filter(is_outdated, installs.installed(scope, root)):
        requests.setdefault(install, Request())  # The flags are only for the hosts that were named.
    return requests


def obstacles(plan: Plan) -> list[str]:
    """What, in the user's own file, keeps a finished install from working."""
    host = plan.install.host
    faults = parse(host, plan.file.text).faults
    return [f"{host.title} will drop all of {plan.file.path}: {fault.reason}." for fault in faults]


def install_one(install: Install, request: Request, dry_run: bool) -> list[str]:
    """Return the problems that are left."""
    say(f"{install.title}:", BOLD)
    try:
        plan = request.plan(install)
        plan.refuse_invalid_settings()
    except Problem as error:
        return [f"{error} Nothing was changed for {install.title}."]
    problems = obstacles(plan)
    earlier = installed_version(str(install.folder)) or VERSION
    if dry_run:
        if earlier != VERSION:
            say(f"  Would replace fg {earlier} with {VERSION}.")
        applying.preview(plan)
        return problems
    applying.apply(plan)
    if earlier != VERSION:
        say(f"  Replaced fg {earlier} with {VERSION}.")
    try:
        cli_copy.install(plan.python, install.scope, install.root)
    except (Problem, OSError) as error:
        problems.append(f"The guard is installed, but fg-hooks is not: {error}")
    for note in advice.notes(plan):
        say("  " + note)
    return problems


def install_all(requests: dict[Install, Request], dry_run: bool) -> bool:
    """Say whether all went well. One host's problem does not keep the others from their turn."""
    sound = True
    for install, request in requests.items():
        try:
            problems = install_one(install, request, dry_run)
        except (Problem, OSError) as error:
            problems = [str(error)]
        for problem in problems:
            complain(problem)
            sound = False
    return sound


def mend_own_bytecode() -> None:
    """This command may run from a clone or from pip's copy, which no install lays down anew."""
    for source in bytecode.damaged(payload.sources(payload.SOURCE)):
        bytecode.forget(source)


def run(args: argparse.Namespace) -> int:
    scope, root = targets.chosen_scope(args)
    payload.verify_source()
    requests = all_requests(args, scope, root)
    with locking.changing(scope, root, args.dry_run):
        sound = install_all(requests, args.dry_run)
    if args.dry_run:
        say("This was a dry run. Nothing was written.")
    else:
        mend_own_bytecode()
        for line in advice.closing_words(scope, root):
            say(line)
    return 0 if sound else 1
