"""`fg allow RULE`: exceptions, each for one rule with one path, command or fingerprint."""

from __future__ import annotations

import argparse
import os
import re

from cursor_guardrail import Settings, inside, resolve, spellings
from fg_cli import allowances, exceptions
from fg_cli.errors import Problem, UsageError
from fg_cli.exceptions_file import Row, project_of
from fg_cli.rule_names import RuleNames
from fg_cli.terminal import GREEN, say
from fg_hosts.installed import installed_configs
from fg_rules.catalogue import RULES
from fg_workspace.roots import project_root

# The bundled rules whose findings name a path, and those that no excepted command can raise.
ABOUT_A_PATH = (
    "credential.read",
    "credential.search",
    "credential.replace",
    "credential.commit",
    "secret.file",
    "secret.write",
    "secret.commit",
    "secret.push",
    "guard.change",
    "guard.plugin",
)
ABOUT_A_VALUE = ("secret.prompt", "personal.prompt", "secret.tool", "secret.output")
USE_THE_TRACE = "Run `fg-hooks allow TRACE --always`, with the trace from the denial."


def chosen_configs(args: argparse.Namespace) -> list[str]:
    if args.config:
        path = os.path.abspath(args.config)
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path)):
            raise Problem(f"There is no install at {args.config}. Name its config.env.")
        return [path]
    if args.project:
        if configs := exceptions.project_configs():
            return configs
        raise Problem("This project has no guard of its own. Leave out --project.")
    if configs := installed_configs() or exceptions.project_configs():
        return configs
    raise Problem("The guard is not installed. Run `fg-hooks install`.")


def whole_path(path: str) -> str:
    return spellings(resolve(path, os.getcwd()))[0]


def named_rows(args: argparse.Namespace) -> list[Row]:
    if not all(text.strip() for text in args.path + args.command):
        raise UsageError("A path or a command cannot be empty.")
    if not all(re.fullmatch("[0-9a-f]{16}", fingerprint) for fingerprint in args.fingerprint):
        raise UsageError("A fingerprint is the 16 hex digits that `fg-hooks check` gives.")
    subjects = {
        "path": [whole_path(path) for path in args.path],
        "command": [command.strip() for command in args.command],
        "fingerprint": args.fingerprint,
    }
    return [{"rule": args.name, key: value} for key in subjects for value in subjects[key]]


def refuse_idle(args: argparse.Namespace, installs: list[Settings]) -> None:
    """An exception that can never apply would leave the user thinking that it does."""
    rule = args.name
    if fault := RuleNames(installs).fault(rule):
        raise UsageError(fault)
    if args.path and rule in RULES and rule not in ABOUT_A_PATH:
        raise UsageError(f"{rule} names no path, so --path would do nothing. {USE_THE_TRACE}")
    if args.command and rule in ABOUT_A_VALUE:
        raise UsageError(f"{rule} is about a value, so --command would do nothing. {USE_THE_TRACE}")
    if any(set(path) & set("*?") and not os.path.lexists(whole_path(path)) for path in args.path):
        raise UsageError(
            "A path is taken as written, so * is no wildcard. Name a file, or a whole folder."
        )
    if not (args.path or args.command or args.fingerprint):
        raise UsageError("An exception needs a --path, a --command or a --fingerprint.")


def workspace_for(row: Row, args: argparse.Namespace) -> Row:
    """The repository here, unless the user says otherwise or the row's path lies elsewhere."""
    if args.workspace:
        if not os.path.isdir(folder := whole_path(args.workspace)):
            raise UsageError(f"--workspace takes a folder, and {folder} is none.")
        return {"workspace": folder}
    root = resolve(project_root(os.getcwd()))
    if args.everywhere or not os.path.exists(root + "/.git"):
        return {}
    return {"workspace": root} if inside(row.get("path", root), root) else {}


def add(args: argparse.Namespace) -> None:
    installs = [Settings(config) for config in chosen_configs(args)]
    refuse_idle(args, installs)
    if not (heeding := [settings for settings in installs if not settings.enterprise]):
        raise Problem("FG_PRESET=enterprise ignores exceptions, so none was added.")
    if (args.workspace or args.everywhere) and any(project_of(each.path) for each in heeding):
        raise UsageError("A project's exceptions hold in that project, and nowhere else.")
    rows = [row | workspace_for(row, args) for row in named_rows(args)]
    added = exceptions.add(dict.fromkeys(heeding, rows), {"reason": args.reason})
    say("Allowed:", GREEN)
    for entry in added:
        allowances.show_exception(entry, installs)
    is_own = not (args.config or project_of(heeding[0].path))
    if is_own and exceptions.project_configs():
        say("This project has a guard of its own too. For that, run this again with --project.")
    show_notes(heeding, [args.name])


def show_notes(installs: list[Settings], rules: list[str]) -> None:
    for settings in installs:
        if project_of(settings.path):
            say(f"Commit {settings.exceptions_path}, and it holds for your teammates too.")
        if all(map(settings.disables, rules)):
            say(f"It has no effect yet: FG_DISABLE in {settings.path} switches the whole rule off.")


def remove(args: argparse.Namespace) -> list[exceptions.Entry]:
    """With no path, command or fingerprint, all the exceptions of the rule."""
    rows = named_rows(args) or [{"rule": args.name}]
    if args.workspace:
        rows = [row | {"workspace": whole_path(args.workspace)} for row in rows]
    installs = [Settings(config) for config in chosen_configs(args)]
    return exceptions.remove(
        installs, lambda entry: any(row.items() <= entry.row.items() for row in rows)
    )
