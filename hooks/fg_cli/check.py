"""`fg check`: what the guard would say to a command, path or prompt. Nothing is run, sent, shown or logged."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys

from cursor_guardrail import (
    ASK,
    DELETE,
    DENY,
    READ,
    REPLACE,
    Action,
    Effect,
    Finding,
    Settings,
    examine,
    fingerprint,
    printable,
    resolve,
    way_out,
)
from fg_cli.errors import UsageError
from fg_cli.options import add_config_flag, load_settings
from fg_workspace.roots import project_root

OUTCOMES = {DENY: "denied", ASK: "denied, unless the user allows it once in the dialog"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="COMMAND", help="a shell command, quoted or after --"
    )
    parser.add_argument("--command", metavar="TEXT", help="the same; - reads standard input")
    parser.add_argument("--prompt", metavar="TEXT", help="a prompt; - reads standard input")
    parser.add_argument("--path", "--read", dest="path", metavar="FILE", help="a file to be read")
    parser.add_argument(
        "--write", metavar="FILE", help="a file to be written, with its text on standard input"
    )
    parser.add_argument("--delete", metavar="FILE", help="a file to be deleted")
    add_config_flag(parser)
    parser.add_argument("--json", action="store_true", help="print the verdict as JSON")


def given(text: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8", "replace") if text == "-" else text


def action_from(args: argparse.Namespace, settings: Settings) -> Action:
    line = args.words[0] if len(args.words) == 1 else shlex.join(args.words) or None
    if (
        sum(
            value is not None
            for value in (line, args.command, args.prompt, args.path, args.write, args.delete)
        )
        != 1
    ):
        raise UsageError(
            "Name one thing to check: a COMMAND, or --prompt, --path, --write or --delete."
        )
    cwd = resolve(os.getcwd())
    if args.prompt is not None:
        action = Action("prompt", settings, given(args.prompt))
    elif args.path is not None:
        action = Action("read", settings)
        action.effects = [Effect(READ, args.path)]
    elif args.write is not None or args.delete is not None:
        action = Action("write", settings)
        action.effects = [
            Effect(REPLACE, args.write, given("-"))
            if args.write
            else Effect(DELETE, args.delete or "")
        ]
    else:
        action = Action("shell", settings, given(line or args.command or ""))
    action.cwd, action.roots, action.local_only = cwd, [project_root(cwd)], True
    return action


def as_row(finding: Finding) -> dict[str, str]:
    return {
        "rule": finding.rule,
        "reason": finding.reason,
        "step": finding.step,
        "level": finding.level,
        "path": printable(finding.path),
        "fingerprint": finding.subject and fingerprint(finding.subject),
    }


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config, local=True)
    _, findings = examine(action_from(args, settings))
    blocking = [finding for finding in findings if finding.level in OUTCOMES]
    advice = way_out(blocking, settings) if blocking and settings.path else ""
    if args.json:
        rows = [as_row(finding) for finding in findings]
        print(
            json.dumps(
                {"decision": "deny" if blocking else "allow", "findings": rows, "advice": advice}
            )
        )
    elif not blocking:
        print("allow: no local rule objects. FireGuard and the advisory services were not asked.")
        if len(args.words) == 1 and os.path.isfile(args.words[0]):
            print("It was judged as a command. To judge a read of that file, use --path.")
    else:
        for finding in blocking:
            outcome = OUTCOMES[DENY if args.prompt is not None else finding.level]
            print(f"deny ({finding.rule}): {printable(finding.reason)}")
            print(f"  It is {outcome}. {printable(finding.step)}".rstrip())
        print(printable(advice, 9000), end="\n" if advice else "")
    return 1 if blocking else 0
