"""A scan's result for a terminal, as JSON and as SARIF. None of them has a secret's value."""

from __future__ import annotations

import os
import sys

from cursor_guardrail import Fields, Known, Masker, Rule, Settings, visible
from fg_cli.scan_files import Outcome, with_slashes
from fg_cli.terminal import BOLD, RED, complain, paint
from fg_cli.wording import counted
from fg_rules.catalogue import CREDENTIAL_COMMIT, SECRET_COMMIT
from fg_rules.leaks import Leak

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cursor_guardrail import Json

JSON_VERSION = 1
SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
MEANINGS = {
    SECRET_COMMIT.id: "A file holds a secret.",
    CREDENTIAL_COMMIT.id: "A credential file is among the files.",
}
ADVICE = (
    "Move each value to an environment variable or to a file that git ignores, "
    "and rotate any that has been pushed."
)


def rule_of(leak: Leak) -> Rule:
    return CREDENTIAL_COMMIT if leak.in_credential_file else SECRET_COMMIT


class Row(Fields):
    path: str
    line: int
    kind: str
    rule: str

    @property
    def note(self) -> str:
        return " (in a credential file)" if self.rule == CREDENTIAL_COMMIT.id else ""


class Report:
    """Paths start from the current folder, if they are below it."""

    def __init__(self, outcome: Outcome, excepted: int, known: Known) -> None:
        self.here = with_slashes(os.getcwd()).rstrip("/") + "/"
        found = {leak.value: leak.label for _, leak in outcome.leaks}
        self.masker = Masker(known=Known({**found, **known.labels}))
        names = {path: self.shown(path) for path in dict(outcome.leaks)}
        places = {
            (names[path], leak.line, leak.label, rule_of(leak).id) for path, leak in outcome.leaks
        }
        self.rows = [Row(*place) for place in sorted(places)]
        self.searched = outcome.searched
        self.excepted = excepted
        self.skipped = sorted(map(self.shown, outcome.skipped))
        self.faults = sorted((self.shown(path), why) for path, why in outcome.faults)

    def shown(self, path: str) -> str:
        """A file's name may itself hold a secret."""
        return self.masker.text((path + "/").removeprefix(self.here)[:-1] or ".")


def on_one_line(path: str) -> str:
    return "".join(map(visible, path)).replace("\n", "?")


def summary(report: Report) -> str:
    found = counted(len(report.rows), "secret") if report.rows else "no secrets"
    sentences = [f"Searched {counted(report.searched, 'file')}, and found {found}."]
    if report.excepted:
        sentences.append(f"Exceptions cover {report.excepted:,} more.")
    if report.skipped:
        skipped = counted(len(report.skipped), "large binary file")
        sentences.append(f"Skipped {skipped}, which --json lists.")
    if report.faults:
        sentences.append(f"Could not read {counted(len(report.faults), 'path')}.")
    return " ".join(sentences)


def false_alarm_advice(rule: str, settings: Settings) -> str:
    """Exceptions lie beside the settings, and a scan needs none."""
    command = f"`fg-hooks allow {rule} --path PATH`"
    if not settings.path:
        return f"For a false alarm: `fg-hooks install`, and then {command}."
    return f"For a false alarm: {command}."


def show(report: Report, settings: Settings) -> None:
    """Standard output has only the findings, one on each line."""
    for row in report.rows:
        place = f"{on_one_line(row.path)}:{row.line}:"
        print(f"{paint(place, BOLD)} {paint(row.kind, RED)}{row.note}")
    sys.stdout.flush()
    for path, why in report.faults:
        complain(f"{on_one_line(path)} could not be read: {why}.")
    print(summary(report), file=sys.stderr)
    if report.rows:
        print(ADVICE, false_alarm_advice(report.rows[0].rule, settings), sep="\n", file=sys.stderr)


def as_json(report: Report) -> Json:
    return {
        "version": JSON_VERSION,
        "findings": [vars(row) for row in report.rows],
        "searched": report.searched,
        "excepted": report.excepted,
        "skipped": report.skipped,
        "unreadable": [{"path": path, "reason": why} for path, why in report.faults],
    }


def location(path: str, **more: Json) -> Json:
    from pathlib import Path
    from urllib.parse import quote

    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **more}}


def notification(level: str, text: str, path: str) -> Json:
    return {"level": level, "message": {"text": text}, "locations": [location(path)]}


def as_sarif(report: Report) -> Json:
    rules = [
        {"id": rule, "shortDescription": {"text": meaning}, "help": {"text": ADVICE}}
        for rule, meaning in MEANINGS.items()
    ]
    results = [
        {
            "ruleId": row.rule,
            "level": "error",
            "message": {"text": f"A secret is here: {row.kind}{row.note}."},
            "locations": [location(row.path, region={"startLine": row.line})],
        }
        for row in report.rows
    ]
    notes = [notification("error", f"Not read: {why}.", path) for path, why in report.faults]
    notes += [
        notification("note", "Skipped: a large binary file.", path) for path in report.skipped
    ]
    run = {
        "tool": {"driver": {"name": "fg-hooks", "rules": rules}},
        "invocations": [
            {"executionSuccessful": not report.faults, "toolExecutionNotifications": notes}
        ],
        "results": results,
    }
    return {"$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}
