"""`fg log`: the audit log as a table, a summary, one trace, JSON lines, CSV or a page."""

from __future__ import annotations

import argparse
import csv
import gc
import itertools
import json
import os
import posixpath
import re
import sys
from collections import Counter
from datetime import datetime, timedelta, timezone

from cursor_guardrail import AUDIT_LOG, printable, resolve
from fg_cli.auditlog import DECISIONS, TIME_FORMAT, Line, cell, items, project_name, read_backwards
from fg_cli.errors import Problem
from fg_cli.log_table import show_table
from fg_cli.terminal import BOLD, say
from fg_rules.catalogue import meaning

EXAMPLES = (
    "fg-hooks log --decision deny --since 7d",
    "fg-hooks log --project . --wide",
    "fg-hooks log 1a2b3c4d",
    "fg-hooks log --html --since 7d > week.html",
)
# A new field goes last, so that a spreadsheet's columns stay where they are.
FIELDS = (
    *("time", "host", "event", "decision", "rule", "fireguard", "trace", "kind", "tool", "rules"),
    *("path", "duration_ms", "workspace", "chat", "secrets"),
)
FILTERS = ("decision", "rule", "host", "event", "project", "chat", "limit", "trace")
TABLE_ROWS = 50
UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
# A spreadsheet runs a cell that starts like a formula, and in some locales starts a new cell at a
# semicolon.
FORMULA_START = r"(^|;)(?=[\s\"]*[=+@-])"


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("expected a whole number")
    return min(int(text), sys.maxsize)


def in_utc(text: str) -> datetime:
    if age := re.fullmatch(r"(\d+)([mhd])", text):
        return datetime.now(timezone.utc) - int(age[1]) * UNITS[age[2]]
    date = datetime.fromisoformat(text.replace("Z", "+00:00"))
    if date.tzinfo:
        return date.astimezone(timezone.utc)
    return date


def moment(text: str) -> str:
    """An age or a date, as the UTC time stamp that log lines are compared with."""
    try:
        return in_utc(text).strftime(TIME_FORMAT)
    except (ValueError, OverflowError):
        wanted = "expected an age such as 30m, 2h or 7d, or a date as YYYY-MM-DD"
        raise argparse.ArgumentTypeError(wanted) from None


def project(text: str) -> str:
    """A name stays as it is, and a folder becomes a path as the log writes it."""
    if text in (".", "..") or "/" in text or os.sep in text:
        return posixpath.normpath(resolve(text, resolve(os.getcwd())))
    return text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", nargs="?", metavar="TRACE", help="show this trace in full")
    parser.add_argument(
        "--limit", type=count, metavar="N", help=f"only the last N lines (a table: {TABLE_ROWS})"
    )
    parser.add_argument("--since", type=moment, metavar="WHEN", help="30m, 2h, 7d, or a UTC date")
    parser.add_argument("--decision", choices=DECISIONS, help="only this decision")
    parser.add_argument("--rule", help="a rule id or a group")
    parser.add_argument("--host", "--agent", dest="host", metavar="NAME", help="only this agent")
    parser.add_argument("--event", metavar="NAME", help="only this event of a host")
    parser.add_argument(
        "--project", type=project, metavar="NAME", help="a project's name, or its folder"
    )
    parser.add_argument("--chat", metavar="ID", help="a chat's id, as a trace shows it")
    parser.add_argument(
        "--probes", action="store_true", help="include the probes of install and doctor"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--wide", action="store_true", help="the table with host, event, FireGuard and trace too"
    )
    form.add_argument(
        "--summary", action="store_true", help="counts by decision, rule, host, project and more"
    )
    form.add_argument("--html", action="store_true", help="a report, as one self-contained page")
    form.add_argument("--json", action="store_true", help="JSON lines")
    form.add_argument(
        "--csv", action="store_true", help="CSV that is safe to open in a spreadsheet"
    )


def has_rule(line: Line, rule_or_group: str) -> bool:
    rules = cell(line, "rules").split()
    return any(rule_or_group in (rule, rule.partition(".")[0]) for rule in rules)


def is_in_project(line: Line, name_or_folder: str) -> bool:
    workspace = cell(line, "workspace")
    return name_or_folder in (workspace, project_name(workspace))


def wanted(line: Line, args: argparse.Namespace) -> bool:
    if args.trace:
        return bool(line.get("trace") == args.trace)
    if line.get("probe") and not args.probes:
        return False
    if args.since and line["time"] < args.since:
        return False
    if args.rule and not has_rule(line, args.rule):
        return False
    if args.project and not is_in_project(line, args.project):
        return False
    return (
        args.decision in (None, line["decision"])
        and args.host in (None, line.get("host"))
        and args.event in (None, line.get("event"))
        and args.chat in (None, line.get("chat"))
    )


def show_trace(lines: list[Line]) -> None:
    for line in lines:
        for key in FIELDS:
            print(f"{key + ':':13}{cell(line, key) or '-'}")
        for rule in cell(line, "rules").split():
            print(f"{rule}: {meaning(rule) or 'A rule of one of your own checks.'}")


def show_counts(key: str, counts: Counter[str]) -> None:
    if counts:
        print()
        say(f"By {key}", BOLD)
    for name, number in counts.most_common():
        print(f"{number:8}  {name}")


def show_summary(lines: list[Line]) -> None:
    print(f"{len(lines)} decisions, from {cell(lines[0], 'time')} to {cell(lines[-1], 'time')}")
    for key in ("decision", "rule", "host", "fireguard", "workspace"):
        show_counts(key, Counter(text for line in lines if (text := cell(line, key))))
    show_counts("secret", Counter(name for line in lines for name in items(line, "secrets")))


def show_csv(lines: list[Line]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(FIELDS)
    for line in lines:
        writer.writerow(re.sub(FORMULA_START, r"\1'", cell(line, key)) for key in FIELDS)


def show_page(lines: list[Line], args: argparse.Namespace) -> None:
    from fg_cli.log_page import page

    filters = {key: getattr(args, key) for key in FILTERS if getattr(args, key) is not None}
    sys.stdout.write(page(lines, filters))


def chosen(args: argparse.Namespace) -> list[Line]:
    """The last lines that are wanted, oldest first. No more are parsed than it takes."""
    limit = args.limit
    as_table = not (args.trace or args.summary or args.json or args.csv or args.html)
    if limit is None and as_table:
        limit = TABLE_ROWS
    lines = (line for line in read_backwards() if wanted(line, args))
    return list(itertools.islice(lines, limit))[::-1]


def run(args: argparse.Namespace) -> int:
    gc.disable()  # Lines hold no cycles, and looking for them takes a third of the reading time.
    lines = chosen(args)
    if args.trace and not lines:
        raise Problem(f"There is no trace {printable(args.trace)} in {AUDIT_LOG}.")
    if args.json:
        sys.stdout.writelines(json.dumps(line) + "\n" for line in lines)
    elif args.csv:
        show_csv(lines)
    elif args.html:
        show_page(lines, args)
    elif not lines:
        print(f"No decisions to show from {AUDIT_LOG}.")
    elif args.summary:
        show_summary(lines)
    elif args.trace:
        show_trace(lines)
    else:
        show_table(lines, args.wide)
    return 0
