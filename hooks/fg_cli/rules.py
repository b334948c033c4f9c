"""`fg rules`: every rule that is in force in this folder, with its source."""

from __future__ import annotations

import argparse
import json
import os

from cursor_guardrail import HERE, Settings, check_files, laid_checks
from fg_cli.options import add_config_flag, load_settings
from fg_cli.policies import (
    IN_FORCE,
    WHY_IDLE,
    allow_state,
    as_written,
    files_here,
    in_words,
    root_here,
)
from fg_cli.terminal import BOLD, DIM, RED, say
from fg_rules.catalogue import RULES
from fg_rules.policy import BadPolicy, Policy
from fg_rules.policy_keys import ALLOW

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

EXAMPLES = ("fg-hooks rules", "fg-hooks rules --json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_flag(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def bundled(settings: Settings) -> list[Json]:
    rows = []
    for rule in sorted(RULES.values(), key=lambda rule: rule.id):
        row: Json = {"id": rule.id, "level": rule.level, "meaning": rule.meaning}
        row.update(source="bundled", in_force=not settings.disables(rule.id))
        if not row["in_force"]:
            row["disabled_by"] = f"FG_DISABLE in {settings.path}"
        rows.append(row)
    return rows


def described(path: str, scope: str, settings: Settings) -> Json:
    about: Json = {"path": path, "scope": scope, "fault": None, "allow": None, "rules": []}
    try:
        policy = Policy(path, scope)
        ignore_lists = policy.ignore_lists([root_here()])
    except BadPolicy as fault:
        return {**about, "fault": str(fault)}
    about["allow"] = allow_state(policy, settings)
    for rule in policy.rules:
        in_force = rule["effect"] != ALLOW or about["allow"] == IN_FORCE
        row = {"source": policy.source(rule), "in_force": in_force, "summary": in_words(rule)}
        about["rules"].append({**as_written(rule), **row})
    for named in ignore_lists:
        # Its lines are not shown: it could be a link to any file.
        summary = f"read what {named.path} lists"
        row = {"effect": "deny", "source": named.path, "in_force": True, "summary": summary}
        about["rules"].append(row)
    return about


def own_checks(settings: Settings) -> list[str]:
    """Those that lie beside the settings, and are no part of fg."""
    shipped = laid_checks() or os.listdir(os.path.join(HERE, "fg_checks"))
    return sorted(path for file, path in check_files(settings.path).items() if file not in shipped)


def show_policy(about: Json) -> None:
    say(f"\nPolicy of the {about['scope']}: {about['path']}", BOLD)
    if about["fault"]:
        say(f"  {about['fault']} It blocks every action.", RED)
    elif not about["rules"]:
        say("  It has no rules.")
    for rule in about["rules"]:
        line = f"  {rule['effect']:5}  {rule['summary']}  [{os.path.basename(rule['source'])}]"
        if rule["in_force"]:
            say(line)
        else:
            say(f"{line}  NOT IN FORCE: {WHY_IDLE[about['allow']]}", DIM)
        if rule.get("why"):
            say(f"         {rule['why']}", DIM)


def show(report: Json) -> None:
    say("Bundled", BOLD)
    for rule in report["bundled"]:
        if rule["in_force"]:
            say(f"  {rule['level']:5}  {rule['id']:24} {rule['meaning']}")
        else:
            say(f"  off    {rule['id']:24} Disabled by {rule['disabled_by']}.", DIM)
    if report["checks"]:
        say("\nYour own checks", BOLD)
    for path in report["checks"]:
        say(f"  {path}")
    for about in report["policies"]:
        show_policy(about)
    if not report["policies"]:
        say("\nNo policy file holds here.")
    if count := report["exceptions"]:
        say(f"\nThere are {count} exception(s): see `fg-hooks allow --list`.")


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config, local=True)
    policies = [described(path, scope, settings) for path, scope in files_here(settings).items()]
    report = {
        "version": 1,
        "bundled": bundled(settings),
        "checks": own_checks(settings),
        "policies": policies,
        "exceptions": len(settings.exceptions()),
    }
    if args.json:
        print(json.dumps(report, indent=2))
    else:
        show(report)
    return 1 if any(about["fault"] for about in policies) else 0
