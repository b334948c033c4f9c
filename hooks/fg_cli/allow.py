"""`fg allow`: exceptions, each for one rule with one path, command or fingerprint."""

from __future__ import annotations

import argparse
import os
import re

from cursor_guardrail import (
    ALWAYS_ON,
    PERSONAL_PROMPT,
    SECRET_OUTPUT,
    SECRET_PROMPT,
    SECRET_TOOL,
    Record,
    Settings,
    find_secrets,
    printable,
    resolve,
    spellings,
    unique,
)
from fg_cli.errors import Problem, UsageError
from fg_cli.exceptions_file import Row, load, save
from fg_hosts.installed import installed_configs
from fg_rules.catalogue import GROUPS, RULES, meaning

PATHLESS = [rule.id for rule in (SECRET_PROMPT, PERSONAL_PROMPT, SECRET_TOOL, SECRET_OUTPUT)]
USE_FINGERPRINT = "Use the --fingerprint from the denial."
LOCK_SECONDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="the rule id from the denial")
    parser.add_argument(
        "--path", action="append", default=[], help="a file, or a folder with all that is in it"
    )
    parser.add_argument(
        "--command", action="append", default=[], metavar="TEXT", help="exactly this command"
    )
    parser.add_argument(
        "--fingerprint", action="append", default=[], metavar="HEX", help="as given in the denial"
    )
    parser.add_argument(
        "--remove", action="store_true", help="remove these exceptions, or all of this rule's"
    )
    parser.add_argument("--list", action="store_true", help="show the exceptions")
    parser.add_argument(
        "--config", metavar="FILE", help="the install with this config.env, not every user install"
    )


def check_rule(name: str) -> None:
    group = name.partition(".")[0]
    if group in ALWAYS_ON:
        raise UsageError(f"The {group} rules take no exceptions.")
    if name in GROUPS or (group in GROUPS and not meaning(name)):
        known = ", ".join(rule for rule in RULES if rule.startswith(group + "."))
        raise UsageError(f"{printable(name)} is not a rule. Take the id from the denial: {known}")


def check_subjects(args: argparse.Namespace) -> None:
    if not all(re.fullmatch("[0-9a-f]{16}", fingerprint) for fingerprint in args.fingerprint):
        raise UsageError(
            "A fingerprint is the 16 hex digits that the denial or `fg-hooks check` gives."
        )
    if not all(text.strip() for text in args.path + args.command):
        raise UsageError("A path or a command cannot be empty.")
    if args.path and args.rule in PATHLESS and not args.remove:
        raise UsageError(f"{args.rule} is not about a file. {USE_FINGERPRINT}")
    if any(map(find_secrets, args.command)):
        raise UsageError(f"That command holds a secret, which is never stored. {USE_FINGERPRINT}")


def requested(args: argparse.Namespace) -> list[Row]:
    if not args.rule:
        raise UsageError("Name the rule, as in: fg-hooks allow credential.read --path .env.test")
    check_rule(args.rule)
    check_subjects(args)
    subjects = {
        "path": [spellings(resolve(path, os.getcwd()))[0] for path in args.path],
        "command": [command.strip() for command in args.command],
        "fingerprint": args.fingerprint,
    }
    return [{"rule": args.rule, key: value} for key in subjects for value in subjects[key]]


def shown(row: Row) -> str:
    words = [value if key == "rule" else f"--{key} {value!r}" for key, value in row.items()]
    return printable(" ".join(words))


def chosen_settings(config: str | None) -> list[Settings]:
    if config:
        path = os.path.abspath(config)
        if not os.path.isdir(os.path.dirname(path)):
            raise Problem(f"There is no install at {config}.")
        return [Settings(path)]
    if configs := installed_configs():
        return [Settings(path) for path in configs]
    raise Problem("The guard is not installed. Run `fg-hooks install`.")


def show_all(settings: Settings) -> None:
    lines = [shown(row) for row in load(settings.exceptions_path)] or ["none"]
    heading = settings.exceptions_path
    if settings.enterprise:
        heading += " (ignored under FG_PRESET=enterprise)"
    print(heading, *lines, sep="\n  ")


def load_all(installs: list[Settings]) -> dict[str, list[Row]]:
    """By file. All are read before any is written, so a damaged one changes nothing."""
    return {settings.exceptions_path: load(settings.exceptions_path) for settings in installs}


def add(installs: list[Settings], rows: list[Row]) -> None:
    if not rows:
        raise UsageError("An exception needs a --path, a --command or a --fingerprint.")
    heeding = [settings for settings in installs if not settings.enterprise]
    if not heeding:
        raise Problem("FG_PRESET=enterprise ignores exceptions, so none was added.")
    with Record("exceptions", wait=LOCK_SECONDS):
        for path, old in load_all(heeding).items():
            others = [row for row in old if row not in rows]
            save(path, others + rows)
    for text in unique(map(shown, rows)):
        print("Allowed:", text)


def remove(installs: list[Settings], rule: str, rows: list[Row]) -> None:
    """With no rows, all the exceptions of the rule."""
    with Record("exceptions", wait=LOCK_SECONDS):
        stored = load_all(installs)
        removed = [row for old in stored.values() for row in old if row.get("rule") == rule]
        if rows:
            removed = [row for row in removed if row in rows]
        if not removed:
            raise Problem("There is no such exception. `fg-hooks allow --list` shows them.")
        for path, old in stored.items():
            save(path, [row for row in old if row not in removed])
    for text in unique(map(shown, removed)):
        print("Removed:", text)


def run(args: argparse.Namespace) -> int:
    installs = chosen_settings(args.config)
    asks_for_change = any([args.rule, args.remove, args.path, args.command, args.fingerprint])
    if args.list or not asks_for_change:
        for settings in installs:
            show_all(settings)
        return 0
    rows = requested(args)
    if args.remove:
        remove(installs, args.rule, rows)
        return 0
    add(installs, rows)
    if any("*" in path for path in args.path):
        print("A path is taken as written, so * is no wildcard. A folder covers all that is in it.")
    return 0
