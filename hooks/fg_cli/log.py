"""`fg log`: the audit log as a table, a summary, one trace, JSON lines or CSV."""

from __future__ import annotations

import argparse
import csv
import json
import re
import sys
from collections import Counter
from datetime import datetime, timedelta, timezone

from cursor_guardrail import AUDIT_LOG, printable
from fg_cli.auditlog import TIME_FORMAT, Line, read_log
from fg_cli.errors import Problem
from fg_rules.catalogue import meaning

TABLE = ("time", "host", "event", "decision", "rule", "fireguard", "trace")
FIELDS = (*TABLE, "kind", "tool", "rules", "path", "duration_ms")
TABLE_ROWS = 50
UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
# A spreadsheet runs a cell that starts like a formula, and in some locales starts a new cell at a
# semicolon.
FORMULA_START = r"(^|;)(?=[\s\"]*[=+@-])"


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("expected a whole number")
    return int(text)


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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", nargs="?", metavar="TRACE", help="show this trace in full")
    parser.add_argument(
        "--limit", type=count, metavar="N", help=f"only the last N lines (a table: {TABLE_ROWS})"
    )
    parser.add_argument("--since", type=moment, metavar="WHEN", help="30m, 2h, 7d, or a UTC date")
    parser.add_argument(
        "--decision", choices=("allow", "deny", "override", "mask", "save", "audit")
    )
    parser.add_argument("--rule", help="a rule id or a group")
    parser.add_argument("--host", "--agent", dest="host", metavar="NAME")
    parser.add_argument("--event", metavar="NAME")
    parser.add_argument(
        "--probes", action="store_true", help="include the probes of install and doctor"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--summary", action="store_true", help="counts by decision, rule, host and FireGuard result"
    )
    form.add_argument("--json", action="store_true", help="JSON lines")
    form.add_argument(
        "--csv", action="store_true", help="CSV that is safe to open in a spreadsheet"
    )


def has_rule(line: Line, rule_or_group: str) -> bool:
    rules = cell(line, "rules").split()
    return any(rule_or_group in (rule, rule.partition(".")[0]) for rule in rules)


def wanted(line: Line, args: argparse.Namespace) -> bool:
    if args.trace:
        return bool(line.get("trace") == args.trace)
    if line.get("probe") and not args.probes:
        return False
    if args.since and line["time"] < args.since:
        return False
    if args.rule and not has_rule(line, args.rule):
        return False
    filters = {"decision": args.decision, "host": args.host, "event": args.event}
    return all(value is None or value == line.get(key) for key, value in filters.items())


def cell(line: Line, key: str) -> str:
    value = line.get(key, "")
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    if text.isprintable():
        return text
    return printable(text).replace("\n", " ")


def show_table(lines: list[Line]) -> None:
    rows = [[key.upper() for key in TABLE]]
    rows += [[cell(line, key) or "-" for key in TABLE] for line in lines]
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(text.ljust(width) for text, width in zip(row, widths)).rstrip())


def show_trace(lines: list[Line]) -> None:
    for line in lines:
        for key in FIELDS:
            print(f"{key + ':':13}{cell(line, key) or '-'}")
        for rule in cell(line, "rules").split():
            print(f"{rule}: {meaning(rule) or 'A rule of one of your own checks.'}")


def show_summary(lines: list[Line]) -> None:
    print(f"{len(lines)} decisions, from {cell(lines[0], 'time')} to {cell(lines[-1], 'time')}")
    for key in ("decision", "rule", "host", "fireguard"):
        counts = Counter(text for line in lines if (text := cell(line, key)))
        print(f"\nBy {key}")
        for name, number in counts.most_common():
            print(f"{number:8}  {name}")


def show_csv(lines: list[Line]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(FIELDS)
    for line in lines:
        writer.writerow(re.sub(FORMULA_START, r"\1'", cell(line, key)) for key in FIELDS)


def newest(lines: list[Line], args: argparse.Namespace) -> list[Line]:
    limit = args.limit
    as_table = not (args.trace or args.summary or args.json or args.csv)
    if limit is None and as_table:
        limit = TABLE_ROWS
    if limit is None:
        return lines
    return lines[max(0, len(lines) - limit) :]


def run(args: argparse.Namespace) -> int:
    lines = [line for line in read_log() if wanted(line, args)]
    if args.trace and not lines:
        raise Problem(f"There is no trace {printable(args.trace)} in {AUDIT_LOG}.")
    lines = newest(lines, args)
    if args.json:
        sys.stdout.writelines(json.dumps(line) + "\n" for line in lines)
    elif args.csv:
        show_csv(lines)
    elif not lines:
        print(f"No decisions to show from {AUDIT_LOG}.")
    elif args.summary:
        show_summary(lines)
    elif args.trace:
        show_trace(lines)
    else:
        show_table(lines)
    return 0
