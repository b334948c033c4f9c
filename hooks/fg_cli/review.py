"""`fg review`: what has leaked in the hosts' past chats, and what fg would have stopped.

It needs no install, and changes and sends nothing. See docs/review.md.
"""

from __future__ import annotations

import argparse
import json
import os

from fg_cli.errors import Problem
from fg_cli.log import moment
from fg_cli.options import load_settings
from fg_cli.review_reading import Job, review_of, write_nothing
from fg_cli.review_report import report_of
from fg_cli.review_stores import survey
from fg_cli.review_text import show
from fg_rules.policy import BadPolicy, trial

EXAMPLES = (
    "fg-hooks review",
    "fg-hooks review --since 30d --policy draft-policy.json",
    "fg-hooks review --json",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--since", type=moment, metavar="WHEN", help="only from then on: 2h, 30d, or a UTC date"
    )
    parser.add_argument("--policy", metavar="FILE", help="try this policy beside those in force")
    parser.add_argument("--json", action="store_true", help="print the whole report as JSON")


def checked_policy(path: str | None) -> str:
    if path is None:
        return ""
    try:
        with trial(path):
            return os.path.abspath(path)
    except BadPolicy as error:
        raise Problem(str(error)) from None


def run(args: argparse.Namespace) -> int:
    write_nothing()
    job = Job(load_settings(local=True).path, args.since or "", checked_policy(args.policy))
    report = report_of(review_of(survey(job.since), job))
    if args.json:
        print(json.dumps(report, indent=2))
    else:
        show(report)
    return 0
