"""`fg allow`: lift a denial by its trace, or except a rule; list and remove what was allowed.

A plain `allow TRACE` is what a waiting user types, so all else is loaded only when it is needed.
"""

from __future__ import annotations

import argparse
import os
import re

from cursor_guardrail import Action, Settings, find_secrets, known_of, resolve
from fg_cli import allowances, grants
from fg_cli.errors import Problem, UsageError
from fg_cli.terminal import BOLD, GREEN, say
from fg_workspace.roots import project_root

EXAMPLES = (
    "fg-hooks allow 3fa9c2d1",
    "fg-hooks allow 3fa9c2d1 --for 1h",
    "fg-hooks allow 3fa9c2d1 --always --reason 'a throw-away database'",
    "fg-hooks allow credential.read --path .env.test",
    "fg-hooks allow credential.print --command 'gh auth token' --everywhere",
    "fg-hooks allow --list",
    "fg-hooks allow --remove 3fa9c2d1",
)
TRACE = "[0-9a-f]{8}"
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
MOST_DAYS = 30
MOST_NOTED = 200  # characters of a reason, or of the action that an exception was made for
RULE_FLAGS = ("path", "command", "fingerprint", "workspace", "everywhere")


def duration(text: str) -> int:
    """In seconds."""
    if not re.fullmatch(r"([0-9]{1,9}[smhd])+", text := text.lower().replace(" ", "")):
        raise argparse.ArgumentTypeError("expected a time such as 30m, 1h or 2d")
    parts = re.findall(r"(\d+)(.)", text)
    seconds = sum(int(count) * UNIT_SECONDS[unit] for count, unit in parts)
    if not 0 < seconds <= MOST_DAYS * UNIT_SECONDS["d"]:
        raise argparse.ArgumentTypeError(f"expected 1s to {MOST_DAYS}d; for longer, use --always")
    return seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        default="",
        metavar="TRACE | RULE",
        help="a denial's trace, to let that action pass once; or a rule id, to add an exception",
    )
    parser.add_argument("--reason", default="", metavar="TEXT", help="why, for whoever reads it")
    parser.add_argument("--list", action="store_true", help="show all that is allowed")
    parser.add_argument(
        "--remove",
        action="store_true",
        help="take back an id from the list, or a rule's exceptions",
    )

    longer = parser.add_argument_group("with a trace").add_mutually_exclusive_group()
    longer.add_argument(
        "--for", dest="seconds", type=duration, metavar="TIME", help="for this long: 30m, 1h, 2d"
    )
    longer.add_argument("--always", action="store_true", help="from now on, in that workspace")

    rule = parser.add_argument_group("with a rule")
    rule.add_argument(
        "--path", action="append", default=[], help="a file, or a folder with all that is in it"
    )
    rule.add_argument(
        "--command", action="append", default=[], metavar="TEXT", help="exactly this command"
    )
    rule.add_argument(
        "--fingerprint", action="append", default=[], metavar="HEX", help="as `check` gives it"
    )
    where = rule.add_mutually_exclusive_group()
    where.add_argument(
        "--workspace", metavar="DIR", help="where it holds (default: the repository here, if any)"
    )
    where.add_argument("--everywhere", action="store_true", help="in every workspace")
    whose = rule.add_mutually_exclusive_group()
    whose.add_argument("--project", action="store_true", help="in the project's committed install")
    whose.add_argument("--config", metavar="FILE", help="in the install with this config.env")


def refuse_secrets(texts: list[str]) -> None:
    """These texts would be stored."""
    if not any(texts):
        return
    cwd = resolve(os.getcwd())
    known = known_of(Action("shell", Settings("", ""), cwd=cwd, roots=[resolve(project_root(cwd))]))
    if any(find_secrets(text, known=known) for text in texts):
        raise UsageError(
            "That holds a secret, which is never stored. Leave it out, or use the denial's trace."
        )


# ---- A denial


def show_denial(heading: str, denial: grants.Denial) -> None:
    say(heading, GREEN)
    say(f"  {denial.what}", BOLD)
    for reason in denial.reasons:
        say(f"  {reason}")


def allow_for_a_while(denial: grants.Denial, seconds: int | None, reason: str) -> None:
    if seconds:
        grants.require_lasting(denial)
    grant = grants.give(denial, seconds, reason)
    times = "once, " if grant.once else ""
    show_denial(f"Allowed {times}{allowances.until(grant.until)}, in {denial.workspace}:", denial)


def allow_always(denial: grants.Denial, reason: str) -> None:
    from fg_cli import allow_rule, exceptions
    from fg_cli.exceptions_file import Row
    from fg_hosts.installed import configs_in

    grants.require_lasting(denial)
    if not all(objection.exceptions for objection in denial.objections.values()):
        raise Problem(
            f"No exception can cover that denial ({', '.join(denial.rules)}). "
            f"`fg-hooks allow {denial.trace}` allows it once, and --for does for a while."
        )
    if not denial.workspace:
        raise Problem("That action had no workspace to limit an exception to. Use --for.")
    rows: dict[str, list[Row]] = {}
    own = [config for config in configs_in("user") if not Settings(config).enterprise]
    for config, objection in denial.objections.items():
        for target in own if config in own else [config]:  # The user's hosts stay alike.
            rows.setdefault(target, []).extend(objection.exceptions)
    limit = {"workspace": denial.workspace}
    limited = {Settings(config): [row | limit for row in rows[config]] for config in rows}
    notes = {"reason": reason, "trace": denial.trace, "what": denial.what[:MOST_NOTED]}
    added = exceptions.add(limited, notes)
    show_denial(f"Allowed from now on, in {denial.workspace}:", denial)
    allowances.show([], added, list(limited))
    allow_rule.show_notes(list(limited), denial.rules)
    say(f"To take it back: `fg-hooks allow --remove {denial.trace}`")


def allow_trace(args: argparse.Namespace) -> None:
    if given := [flag for flag in (*RULE_FLAGS, "project", "config") if getattr(args, flag)]:
        raise UsageError(f"--{given[0]} goes with a rule. A trace names its action and installs.")
    denial = grants.allowable_denial(args.name)
    if args.always:
        allow_always(denial, args.reason)
    else:
        allow_for_a_while(denial, args.seconds, args.reason)
    say("Now tell the agent to try again.")


# ---- All that is allowed


def listed_installs(args: argparse.Namespace) -> list[Settings]:
    from fg_cli import allow_rule, exceptions

    configs = allow_rule.chosen_configs(args)
    if not (args.config or args.project):
        configs = exceptions.configs_in_force()
    return [Settings(config) for config in configs]


def show_all(args: argparse.Namespace) -> None:
    from fg_cli import exceptions

    installs = listed_installs(args)
    entries, live = exceptions.entries(installs), list(grants.live().values())
    if args.name:
        entries = [entry for entry in entries if args.name in (entry.id, entry.row.get("rule"))]
        live = [grant for grant in live if args.name in (grant.trace, *grant.rules)]
    allowances.show(live, entries, installs)
    if entries or live:
        say("To take one back: `fg-hooks allow --remove ID`")
    else:
        say("There are no exceptions, and nothing is allowed for a while.")


def remove(args: argparse.Namespace) -> None:
    from fg_cli import allow_rule, exceptions

    installs = listed_installs(args)
    withdrawn = {path: grant for path, grant in grants.live().items() if grant.trace == args.name}
    for path in withdrawn:
        grants.withdraw(path)
    if re.fullmatch(TRACE, args.name):
        removed = exceptions.remove(installs, lambda entry: entry.id == args.name)
    else:
        removed = allow_rule.remove(args)
    if not (withdrawn or removed):
        raise Problem("There is no such exception. `fg-hooks allow --list` shows them.")
    say("Removed:", GREEN)
    for grant in withdrawn.values():
        allowances.show_grant(grant)
    for entry in removed:
        allowances.show_exception(entry, installs)


def plain_name(text: str) -> str:
    """A trace may come with the marks that stand around it in a denial."""
    bare = text.strip("`. ").lower()
    if re.fullmatch(TRACE, bare):
        return bare
    if re.fullmatch("[0-9a-f]+", bare):
        raise UsageError("A trace is 8 hex digits. Copy it from the end of the denial.")
    return text


def refuse_mixture(args: argparse.Namespace, changes: bool) -> None:
    if args.list and changes:
        raise UsageError("--list only shows what is allowed. Leave it out to change that.")
    if changes and not args.name:
        raise UsageError("Name the trace from the denial, or a rule. --help has examples.")
    if (args.seconds or args.always) and (args.remove or not re.fullmatch(TRACE, args.name)):
        raise UsageError(
            "--for and --always go with a denial's trace: fg-hooks allow TRACE --always"
        )
    if len(args.reason) > MOST_NOTED:
        raise UsageError(f"A reason takes at most {MOST_NOTED} characters.")


def run(args: argparse.Namespace) -> int:
    args.name = plain_name(args.name)
    flags = (*RULE_FLAGS, "remove", "seconds", "always", "reason")
    refuse_mixture(args, changes=any(getattr(args, flag) for flag in flags))
    if args.list or not args.name:
        show_all(args)
    elif args.remove:
        remove(args)
    else:
        refuse_secrets([args.reason, *args.command])
        allow(args)
    return 0


def allow(args: argparse.Namespace) -> None:
    if re.fullmatch(TRACE, args.name):
        allow_trace(args)
        return
    from fg_cli import allow_rule

    allow_rule.add(args)
