"""`fg allow`: exceptions, each for one rule with one path, command or fingerprint."""

from __future__ import annotations

import argparse
import os
import re

from cursor_guardrail import (
    ALWAYS_ON,
    Record,
    Settings,
    find_secrets,
    printable,
    resolve,
    spellings,
)
from fg_cli.errors import Problem, UsageError
from fg_cli.exceptions_file import Row, load, save
from fg_cli.installs import installed_configs
from fg_rules.catalogue import GROUPS, RULES, meaning

PATHLESS = ("secret.prompt", "personal.prompt", "secret.tool", "secret.output")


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


def requested(args: argparse.Namespace) -> list[Row]:
    group = args.rule.partition(".")[0]
    if group in ALWAYS_ON:
        raise UsageError(f"The {group} rules take no exceptions.")
    if args.rule in GROUPS or (group in GROUPS and not meaning(args.rule)):
        known = ", ".join(rule for rule in RULES if rule.startswith(group + "."))
        raise UsageError(
            f"{printable(args.rule)} is not a rule. Take the id from the denial: {known}"
        )
    if not all(re.fullmatch("[0-9a-f]{16}", fingerprint) for fingerprint in args.fingerprint):
        raise UsageError(
            "A fingerprint is the 16 hex digits that the denial or `fg-hooks check` gives."
        )
    if not all(text.strip() for text in args.path + args.command):
        raise UsageError("A path or a command cannot be empty.")
    if args.path and args.rule in PATHLESS and not args.remove:
        raise UsageError(f"{args.rule} is not about a file. Use the --fingerprint from the denial.")
    if any(map(find_secrets, args.command)):
        raise UsageError(
            "That command holds a secret, which is never stored. Use the --fingerprint from the denial."
        )
    named = [
        *(("path", spellings(resolve(path, os.getcwd()))[0]) for path in args.path),
        *(("command", command.strip()) for command in args.command),
        *(("fingerprint", fingerprint) for fingerprint in args.fingerprint),
    ]
    if not named and not args.remove:
        raise UsageError("An exception needs a --path, a --command or a --fingerprint.")
    return [{"rule": args.rule, key: value} for key, value in named]


def shown(row: Row) -> str:
    return printable(
        " ".join(value if key == "rule" else f"--{key} {value!r}" for key, value in row.items())
    )


def run(args: argparse.Namespace) -> int:
    if args.config and not os.path.isdir(os.path.dirname(os.path.abspath(args.config))):
        raise Problem(f"There is no install at {args.config}.")
    configs = [os.path.abspath(args.config)] if args.config else list(map(str, installed_configs()))
    installs = [Settings(config) for config in configs]
    if not installs:
        raise Problem("The guard is not installed. Run `fg-hooks install`.")
    if args.list or not (args.rule or args.remove or args.path or args.command or args.fingerprint):
        for settings in installs:
            rows = load(settings.exceptions_path)
            note = " (ignored under FG_PRESET=enterprise)" if settings.enterprise else ""
            print(
                f"{settings.exceptions_path}{note}",
                *map(shown, rows) if rows else ["none"],
                sep="\n  ",
            )
        return 0
    if not args.rule:
        raise UsageError("Name the rule, as in: fg-hooks allow credential.read --path .env.test")
    rows = requested(args)
    if not args.remove and not (
        installs := [settings for settings in installs if not settings.enterprise]
    ):
        raise Problem("FG_PRESET=enterprise ignores exceptions, so none was added.")
    with Record("exceptions", wait=10):
        stored = {settings.exceptions_path: load(settings.exceptions_path) for settings in installs}
        if args.remove:
            rows = [
                row
                for old in stored.values()
                for row in old
                if row in rows or not rows and row.get("rule") == args.rule
            ]
            if not rows:
                raise Problem("There is no such exception. `fg-hooks allow --list` shows them.")
        for path, old in stored.items():
            save(path, [row for row in old if row not in rows] + ([] if args.remove else rows))
    for text in dict.fromkeys(map(shown, rows)):
        print("Removed:" if args.remove else "Allowed:", text)
    if not args.remove and any("*" in path for path in args.path):
        print("A path is taken as written, so * is no wildcard. A folder covers all that is in it.")
    return 0
