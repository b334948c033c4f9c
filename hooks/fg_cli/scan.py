"""`fg scan`: find secrets in files, a repository or the staged changes. See docs/scan.md."""

from __future__ import annotations

import argparse
import json
import os

from cursor_guardrail import (
    SECRET_FILE,
    SECRET_WRITE,
    Action,
    Exceptions,
    Finding,
    Settings,
    TooLarge,
    digest,
    examine,
    unique,
    with_known,
)
from fg_cli.errors import Problem, UsageError
from fg_cli.options import add_config_flag, load_settings
from fg_cli.scan_files import scan_paths, with_slashes
from fg_cli.scan_report import Report, as_json, as_sarif, rule_of, show
from fg_rules.catalogue import SECRET_PUSH
from fg_rules.leaks import Leak
from fg_workspace.git import repository_of
from fg_workspace.roots import project_root

EXAMPLES = (
    "fg-hooks scan",
    "fg-hooks scan src config/app.yml",
    "fg-hooks scan --staged",
    "fg-hooks scan --sarif > secrets.sarif",
)
# An exception to one of these says of a file or a value, too, that it is a false alarm.
KINDRED_RULES = (SECRET_PUSH.id, SECRET_WRITE.id, SECRET_FILE.id)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a file, or a folder less what git ignores (default: this folder)",
    )
    parser.add_argument(
        "--staged", action="store_true", help="only what the staged changes add to the history"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the result as JSON")
    form.add_argument("--sarif", action="store_true", help="print the result as SARIF 2.1.0")
    add_config_flag(parser)


def roots_of(paths: list[str]) -> list[str]:
    """The projects whose secrets are known ones."""
    roots, known = [project_root(os.getcwd())], {"": ""}
    for path in map(os.path.realpath, paths):
        if os.path.isdir(path):
            roots.append(project_root(path))
        else:
            roots.append(repository_of(os.path.dirname(path), known))
    return unique(map(with_slashes, filter(None, roots)))


def finding_of(path: str, leak: Leak) -> Finding:
    subject = "" if leak.in_credential_file else digest(leak.value)
    return rule_of(leak).finding(path=path, subject=subject, label=leak.label)


def without_excepted(action: Action, leaks: list[tuple[str, Leak]]) -> list[tuple[str, Leak]]:
    """The hook's own stages decide, so a policy's `allow` counts as well."""
    findings = [finding_of(*each).but(reason=str(number)) for number, each in enumerate(leaks)]
    _, left = examine(action.but(masked_findings=findings))
    for finding in left:
        if finding.group in ("setup", "limit"):
            raise Problem(f"{finding.reason} {finding.step}")
    exceptions = Exceptions(action)
    kindred = [rule for rule in KINDRED_RULES if not action.settings.disables(rule)]
    kept = {
        finding.reason
        for finding in left
        if not any(exceptions.cover(finding.but(rule=rule)) for rule in kindred)
    }
    return [each for each, finding in zip(leaks, findings) if finding.reason in kept]


def scan(args: argparse.Namespace, settings: Settings) -> Report:
    cwd = with_slashes(os.getcwd())
    here = Action("tool", settings, cwd=cwd, roots=roots_of(args.paths), local_only=True)
    action = with_known(here.but(hypothetical=True))
    assert action.known
    if args.staged:
        from fg_cli.scan_staged import scan_staged

        outcome = scan_staged(args.paths, action.known)
    else:
        outcome = scan_paths(args.paths or ["."], action.known.labels)
    found = len(outcome.leaks)
    if found:
        outcome.leaks = without_excepted(action, outcome.leaks)
    return Report(outcome, found - len(outcome.leaks), action.known)


def run(args: argparse.Namespace) -> int:
    try:
        settings = load_settings(args.config, local=True)
        report = scan(args, settings)
    except (Problem, OSError, TooLarge) as error:
        raise UsageError(str(error)) from None  # Exit code 1 would say that there are secrets.
    if args.json:
        print(json.dumps(as_json(report)))
    elif args.sarif:
        print(json.dumps(as_sarif(report), indent=2))
    else:
        show(report, settings)
    if report.faults:
        return 2
    return 1 if report.rows else 0
