"""`fg trust`: let a repository's policy loosen rules, for as long as its bytes stay the same."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path

from cursor_guardrail import PROJECT_POLICY, as_dict, resolve, spellings, unpacked
from fg_cli import files, locking
from fg_cli.errors import Problem
from fg_cli.options import load_settings
from fg_cli.policies import LOCKED, WHY_IDLE, in_words
from fg_cli.terminal import BOLD, say
from fg_rules.policy import TRUST_FILE, TRUST_VERSION, BadPolicy, Policy, is_locked
from fg_workspace.policy_files import REPOSITORY
from fg_workspace.roots import project_root

EXAMPLES = ("fg-hooks trust --dry-run", "fg-hooks trust", "fg-hooks trust --remove ~/app")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", default=".", metavar="FOLDER", help="the repository (default: here)"
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--dry-run", action="store_true", help="only show what it would loosen")
    choice.add_argument("--remove", action="store_true", help="take the trust back")
    choice.add_argument("--list", action="store_true", help="list the trusted files")


def read_pins() -> dict[str, str]:
    text = files.read(Path(TRUST_FILE))
    if text is None:
        return {}
    stored = as_dict(unpacked(text))
    if stored.get("version") != TRUST_VERSION or not isinstance(stored.get("policies"), dict):
        cause = "is damaged, or comes from a later fg"
        raise Problem(f"{TRUST_FILE} {cause}. Delete it, and try again. Nothing was changed.")
    return dict(stored["policies"])


def write_pins(pins: dict[str, str]) -> None:
    path = Path(TRUST_FILE)
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write(path, json.dumps({"version": TRUST_VERSION, "policies": pins}, indent=2) + "\n")


def policy_path(given: str) -> str:
    folder = resolve(os.path.abspath(given)).removesuffix("/" + PROJECT_POLICY)
    if os.path.isfile(folder):
        raise Problem(
            f"{given} is no repository. Only a repository's {PROJECT_POLICY} needs trust."
        )
    folder = spellings(folder)[-1]
    if os.path.isdir(folder) and not os.path.lexists(f"{folder}/{PROJECT_POLICY}"):
        folder = project_root(folder)
    return f"{folder}/{PROJECT_POLICY}"


def remove(path: str) -> None:
    pins = read_pins()
    if pins.pop(path, None) is None:
        say(f"{path} was not trusted. Nothing was changed.")
        return
    write_pins(pins)
    say(f"{path} is no longer trusted. Its allow rules do nothing.")


def trust(path: str, dry_run: bool) -> None:
    if not os.path.lexists(path):
        raise Problem(f"There is no {path}, so there is nothing to trust.")
    try:
        policy = Policy(path, REPOSITORY)
    except BadPolicy as fault:
        raise Problem(f"{fault} Nothing was changed.") from None
    if not (rules := policy.allow_rules):
        say(f"{path} loosens nothing, so it needs no trust. Its rules are in force.")
        return
    say(f"{path} loosens these rules:", BOLD)
    for rule in rules:
        print_in_full(f"line {rule['line']}: {in_words(rule)}")
    if dry_run:
        say("Nothing was changed.")
        return
    write_pins({**read_pins(), path: policy.pin})
    say("It is trusted until it changes. To take that back, run `fg-hooks trust --remove`.")
    if is_locked(load_settings(local=True)):
        say(f"That has no effect here: {WHY_IDLE[LOCKED]}.")


def print_in_full(text: str) -> None:
    """`say` cuts a long text, and no pattern may hide in the cut."""
    for start in range(0, len(text), 2000):
        say("  " + text[start : start + 2000])


def run(args: argparse.Namespace) -> int:
    locking.refuse_sudo()
    if args.list:
        for line in sorted(read_pins()) or ["No policy is trusted."]:
            say(line)
    elif args.remove:
        remove(policy_path(args.folder))
    else:
        trust(policy_path(args.folder), args.dry_run)
    return 0
