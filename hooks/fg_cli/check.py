"""`fg check`: what the guard would say to a command, path or prompt.

Nothing is run, sent, shown or logged.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from functools import partial

from cursor_guardrail import (
    ASK,
    DELETE,
    DENY,
    READ,
    REPLACE,
    SAVE,
    WARN,
    Action,
    Checks,
    Effect,
    Finding,
    Settings,
    examine,
    fingerprint,
    printable,
    resolve,
    rule_findings,
    unique,
)
from fg_cli.errors import UsageError
from fg_cli.exception_advice import way_out
from fg_cli.options import add_config_flag, load_settings
from fg_cli.terminal import GREEN, RED, YELLOW, paint
from fg_rules.catalogue import RULES
from fg_workspace.policy_files import policy_files
from fg_workspace.roots import project_root

OUTCOMES = {DENY: "denied", ASK: "denied, unless the user allows it once"}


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
    if text == "-":
        return sys.stdin.buffer.read().decode("utf-8", "replace")
    return text


def command_line(words: list[str]) -> str | None:
    """One word is a whole line. Several were split by the user's shell."""
    if not words:
        return None
    if len(words) == 1:
        return words[0]
    return shlex.join(words)


def action_from(args: argparse.Namespace, settings: Settings) -> Action:
    line = command_line(args.words)
    subjects = (line, args.command, args.prompt, args.path, args.write, args.delete)
    if len([subject for subject in subjects if subject is not None]) != 1:
        raise UsageError(
            "Name one thing to check: a COMMAND, or --prompt, --path, --write or --delete."
        )
    cwd = resolve(os.getcwd())
    here = partial(Action, settings=settings, cwd=cwd, roots=[project_root(cwd)], local_only=True)
    if args.prompt is not None:
        return here("prompt", text=given(args.prompt))
    if args.path is not None:
        return here("read", effects=[Effect(READ, args.path)])
    if args.write:
        return here("write", effects=[Effect(REPLACE, args.write, given("-"))])
    if args.write is not None or args.delete is not None:
        return here("write", effects=[Effect(DELETE, args.delete or "")])
    return here("shell", text=given(line or args.command or ""))


def source_of(finding: Finding) -> str:
    if finding.source:
        return finding.source
    return "bundled" if finding.rule in RULES else "your own check"


def as_row(finding: Finding) -> dict[str, str]:
    return {
        "rule": finding.rule,
        "reason": finding.reason,
        "step": finding.step,
        "level": finding.level,
        "path": printable(finding.path),
        "source": printable(source_of(finding)),
        "fingerprint": finding.subject and fingerprint(finding.subject),
    }


def show_pass(words: list[str]) -> None:
    unasked = "FireGuard and the advisory services were not asked."
    print(f"{paint('allow', GREEN)}: no local rule objects. {unasked}")
    if len(words) == 1 and os.path.isfile(words[0]):
        print("It was judged as a command. To judge a read of that file, use --path.")


def policy_lifts(action: Action) -> list[str]:
    """What would object but for a policy's `allow`, and where that is written."""
    if action.settings.problem or not (files := policy_files(action)):
        return []
    from fg_rules.policy_allow import allowances

    in_force = [allowance for allowance in allowances(action, files) if allowance.is_in_force]
    if not in_force:
        return []
    findings = [*rule_findings(action), *Checks(action.settings).findings(action)]
    return unique(
        f"{finding.rule} is lifted by {allowance.policy.source(allowance.rule)}."
        for allowance in in_force
        for finding in filter(allowance.lifts, findings)
    )


def show_denial(action: Action, blocking: list[Finding], advice: str) -> None:
    for finding in blocking:
        level = DENY if action.kind == "prompt" else finding.level  # A prompt gets no dialog.
        print(f"{paint('deny', RED)} ({finding.rule}): {printable(finding.reason)}")
        print(f"  It is {OUTCOMES[level]}. {printable(finding.step)}".rstrip())
        print(f"  Source: {printable(source_of(finding))}")
    if advice:
        print(printable(advice, 9000))


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config, local=True)
    action, findings = examine(action_from(args, settings))
    blocking = [finding for finding in findings if finding.level in OUTCOMES]
    advice = ""
    if blocking and settings.path:
        advice = way_out(blocking, settings)
    if args.json:
        decision = "deny" if blocking else "allow"
        rows = [as_row(finding) for finding in findings]
        print(json.dumps({"decision": decision, "findings": rows, "advice": advice}))
    elif blocking:
        show_denial(action, blocking, advice)
    else:
        show_pass(args.words)
        for line in policy_lifts(action):
            print(printable(line))
        for finding in findings:
            if finding.level == SAVE:
                print(printable(finding.reason))
            elif finding.level == WARN:
                print(f"{paint('warn', YELLOW)} ({finding.rule}): {printable(finding.reason)}")
    return 1 if blocking else 0
