"""`fg export`: send the audit log to an OpenTelemetry collector, each line at least once."""

from __future__ import annotations

import argparse
import gc
import io
import itertools
import math
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from fg_cli import otlp_records
from fg_cli.auditlog import parsed
from fg_cli.errors import Problem
from fg_cli.export_place import Place, Unsent, holding
from fg_cli.otlp_client import Answer, Busy, Collector, pairs_in
from fg_cli.otlp_records import Message
from fg_cli.progress import Progress
from fg_cli.terminal import complain, say
from fg_cli.wording import counted

EXAMPLES = (
    "fg-hooks export --otlp https://otel.example.com:4318",
    "fg-hooks export --otlp http://localhost:4318 --follow",
)
BATCH_LINES = 500
POLL_SECONDS = 1
TRIES = 5  # of one request, unless it follows the log
LONGEST_BACKOFF = 60
LONGEST_RETRY_AFTER = 3600  # A mistaken header must not silence a machine for good.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--otlp",
        required=True,
        metavar="URL",
        help="a collector's OTLP/HTTP address; with no path, /v1/logs is added. "
        "Headers come from OTEL_EXPORTER_OTLP_HEADERS",
    )
    parser.add_argument("--follow", action="store_true", help="keep sending as the log grows")
    parser.add_argument(
        "--from-start", action="store_true", help="send the whole log again, with the same ids"
    )
    parser.add_argument(
        "--allow-http",
        action="store_true",
        help="send the headers to another machine over plain http, where others can read them",
    )


@dataclass
class Batch:
    records: list[Message] = field(default_factory=list)
    size: int = 0  # in the log, in bytes
    damaged: int = 0
    last_time: str = ""


def batches(part: Unsent) -> Iterator[Batch]:
    lines = io.BytesIO(part.data)
    offset = part.start
    while chunk := list(itertools.islice(lines, BATCH_LINES)):
        batch = Batch(size=sum(map(len, chunk)))
        for data in chunk:
            line = parsed(data)
            if line is None:
                batch.damaged += not data.isspace()
            elif not line.get("probe"):
                uid = otlp_records.stable_id(part.file, str(offset), data.hex())
                batch.records.append(otlp_records.decision_record(line, uid))
                batch.last_time = line["time"]
            offset += len(data)
        yield batch


def backoff(failures: int) -> float:
    """It doubles, with jitter, so that a fleet does not come back all at once."""
    return min(1 << (failures - 1), LONGEST_BACKOFF) * random.uniform(0.5, 1)


class Exporter:
    def __init__(self, collector: Collector, place: Place, follows: bool) -> None:
        self.collector = collector
        self.place = place
        self.follows = follows
        self.resource = otlp_records.resource(pairs_in("OTEL_RESOURCE_ATTRIBUTES"))
        self.progress = Progress(0, "Sending")
        self.sent = 0
        self.has_lost = False

    def warn(self, message: str) -> None:
        self.progress.clear()
        complain(message)

    def catch_up(self) -> None:
        parts = self.place.unsent()
        if self.place.is_outrun(parts):
            self.report_gap()
        self.place.take_in(parts)
        with Progress(sum(len(part.data) for part in parts), "Sending") as self.progress:
            for part in parts:
                self.send_part(part)

    def report_gap(self) -> None:
        """The collector is told too, since nobody reads what a timer prints."""
        message = (
            "The log was rotated or removed before all of it was sent: "
            f"decisions after {self.place.last_time or 'its start'} may be missing."
        )
        self.warn(f"{message} Export more often, or use --follow.")
        self.has_lost = True
        uid = otlp_records.stable_id("gap", *self.place.marks)
        self.deliver([otlp_records.gap_record(message, uid)])

    def send_part(self, part: Unsent) -> None:
        """The place moves only after the answer, so a crash repeats a batch and loses none."""
        for batch in batches(part):
            if batch.records:
                self.sent += self.deliver(batch.records)
                self.place.last_time = batch.last_time
            if batch.damaged:
                self.warn(f"Left out {counted(batch.damaged, 'damaged line')} of the log.")
            self.place.marks[part.file].sent += batch.size
            self.place.save()
            self.progress.advance(batch.size)

    def deliver(self, records: list[Message]) -> int:
        """Returns how many of them the collector took."""
        answer = self.post(records)
        if answer.is_too_large and len(records) > 1:
            half = len(records) // 2
            return self.deliver(records[:half]) + self.deliver(records[half:])
        if answer.rejected:
            self.has_lost = True
            share = f"{answer.rejected} of {counted(len(records), 'record')}"
            what = f"{self.collector.name} rejected {share}."
            advice = "They stay in the log, and --from-start sends it all again."
            self.warn(" ".join(filter(None, [what, answer.message, advice])))
        elif answer.message:
            self.warn(f"{self.collector.name} took the records with a warning. {answer.message}")
        return len(records) - answer.rejected

    def post(self, records: list[Message]) -> Answer:
        request = otlp_records.request(self.resource, records)
        failures = 0
        while True:
            self.honour_retry_after()
            try:
                return self.collector.post(request, len(records))
            except Busy as busy:
                failures += 1
                self.back_off(busy, failures)

    def back_off(self, busy: Busy, failures: int) -> None:
        if busy.seconds:
            self.place.not_before = time.time() + min(busy.seconds, LONGEST_RETRY_AFTER)
            self.place.save()
        if failures == TRIES and not self.follows:
            raise Problem(f"{busy} fg tried {TRIES} times.")
        if failures == 1:
            self.warn(f"{busy} fg will try again.")
        time.sleep(backoff(failures))

    def honour_retry_after(self) -> None:
        """It binds the next run too. A wait past the longest means that the clock was set back."""
        seconds = self.place.not_before - time.time()
        if not 0 < seconds <= LONGEST_RETRY_AFTER:
            return
        if seconds > LONGEST_BACKOFF and not self.follows:
            raise Problem(
                f"{self.collector.name} asked fg to wait, for {math.ceil(seconds)} s more."
            )
        time.sleep(seconds)


def run(args: argparse.Namespace) -> int:
    gc.set_threshold(100 * BATCH_LINES)  # A batch is many small objects, and holds no cycle.
    collector = Collector(args.otlp, args.allow_http)
    with holding(collector.url) as place:
        exporter = Exporter(collector, place, args.follow)
        if args.from_start:
            place.marks.clear()
        try:
            exporter.catch_up()
            say(f"Sent {counted(exporter.sent, 'decision')} to {collector.name}.")
            if args.follow:
                say("Following the log. Ctrl+C ends it.")
            while args.follow:
                time.sleep(POLL_SECONDS)
                exporter.catch_up()
        except Problem as problem:
            sent = counted(exporter.sent, "decision")
            raise Problem(f"{problem} Sent {sent}. The next export goes on from there.") from None
    return 1 if exporter.has_lost else 0
