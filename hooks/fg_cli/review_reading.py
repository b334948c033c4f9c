"""Go through all the chats on all cores, and gather what leaked and what would be stopped."""

from __future__ import annotations

import os
import re
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from cursor_guardrail import BadInput, Record, Settings, TooLarge, digest
from fg_cli.errors import Problem
from fg_cli.progress import Progress
from fg_cli.review_leaks import (
    Leaks,
    Project,
    Sighting,
    arguments_text,
    project_in,
    root_of,
    subject_of,
)
from fg_cli.review_replay import Outcome, Replayer, Tally
from fg_cli.review_stores import Part, Survey, Unread, cause_of, lines_of, parsed
from fg_hosts.chats import PROMPT, REPLY, Call, Event, Json, Prompt, Seen, chat_kinds
from fg_rules.policy import trial

ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}")
SMALL_STORE = 2 << 20  # It is read sooner than further processes start.
MOST_WORKERS = 61  # as many as Windows can wait for


class Job(NamedTuple):
    config: str
    since: str
    policy: str


@dataclass
class Gathered:
    """What one part of a chat holds."""

    leaks: Leaks = field(default_factory=Leaks)
    outcomes: list[tuple[int, Outcome]] = field(default_factory=list)
    broken: int = 0
    unknown: int = 0
    fault: str = ""


@lru_cache(maxsize=1)
def replayer_for(config: str) -> Replayer:
    return Replayer(Settings(config, FG_BACKEND="local"))


class PartReader:
    def __init__(self, job: Job, part: Part) -> None:
        self.since = job.since
        self.part = part
        self.replayer = replayer_for(job.config)
        self.chat = chat_kinds()[part.host](part.path)
        self.time = part.changed
        self.gathered = Gathered()

    def read(self) -> Gathered:
        try:
            if self.part.start:
                self.learn_project()
            for line in lines_of(self.part):
                if (record := parsed(line)) is None:
                    self.gathered.broken += 1
                else:
                    self.take_record(record)
        except OSError as error:
            self.gathered.fault = cause_of(error)
        return self.gathered

    def learn_project(self) -> None:
        """Only a chat's first records say where it began."""
        for line in lines_of(self.part._replace(start=0, end=min(self.part.start, 1 << 20))):
            with suppress(BadInput, TooLarge):
                list(self.chat.events(parsed(line) or {}))
            if self.chat.project:
                return

    def take_record(self, whole: Json) -> None:
        for record in self.chat.records_in(whole):
            if stamp := ISO_TIME.match(self.chat.time(record)):
                self.time = stamp[0] + "Z"
            try:
                for event in self.chat.events(record):
                    if self.time >= self.since:
                        self.take_event(event)
            except (BadInput, TooLarge):
                self.gathered.unknown += 1

    def take_event(self, event: Event) -> None:
        project = project_in(root_of(self.chat.project))
        if isinstance(event, Seen):
            self.scan(event, project)
            return
        outcome = self.replayer.outcome(self.chat, event, project)
        self.gathered.outcomes.append((self.key_of(event), outcome))
        if isinstance(event, Prompt):
            self.scan(Seen(PROMPT, event.text), project)
        else:
            self.scan(Seen(REPLY, arguments_text(event.args), event.tool), project)

    def key_of(self, event: Call | Prompt) -> int:
        """An action with no id is known by its place in its chat."""
        place = (
            f"{os.path.basename(self.part.path)} {self.part.start} {len(self.gathered.outcomes)}"
        )
        return int(digest(self.part.host, event.id or place), 16)

    def scan(self, seen: Seen, project: Project) -> None:
        if not (secrets := project.secrets_in(seen.text)):
            return
        subject, part = project.quoted(subject_of(seen.source)), self.part
        sighting = Sighting(self.time, part.host, project.root, seen.route, subject, part.path)
        for found in secrets:
            self.gathered.leaks.note(found, sighting)


def trying(policy: str) -> AbstractContextManager[object]:
    return trial(policy) if policy else nullcontext()


def read_part(job: Job, part: Part) -> Gathered:
    with trying(job.policy):
        return PartReader(job, part).read()


def write_nothing() -> None:
    """The rules keep notes in the state folder, and the user's own checks lie in their home."""
    Record.persists = False
    sys.dont_write_bytecode = True


def start_worker() -> None:
    write_nothing()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command itself ends them.


def read_parts(job: Job, parts: list[Part], size: int) -> Iterator[Gathered]:
    read = partial(read_part, job)
    workers = min(os.cpu_count() or 1, len(parts), MOST_WORKERS)
    if workers == 1 or size < SMALL_STORE:
        yield from map(read, parts)
        return
    pool = ProcessPoolExecutor(workers, initializer=start_worker)
    try:
        yield from pool.map(read, parts)
    except BrokenExecutor:
        raise Problem("A process that was reading chats was killed. Try again.") from None
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass
class Review:
    survey: Survey
    leaks: Leaks = field(default_factory=Leaks)
    tally: Tally = field(default_factory=Tally)

    def add(self, part: Part, gathered: Gathered) -> None:
        for leak in gathered.leaks.values():
            self.leaks.add(leak)
        for key, outcome in gathered.outcomes:
            self.tally.add(key, outcome)
        store = self.survey.stores[part.host]
        store.broken += gathered.broken
        store.unknown += gathered.unknown
        if gathered.fault:
            self.survey.unread.append(Unread(part.host, part.path, gathered.fault))


def review_of(survey: Survey, job: Job) -> Review:
    review, size = Review(survey), sum(store.size for store in survey.stores.values())
    with Progress(size, "Reading chats") as progress:
        for part, gathered in zip(survey.parts, read_parts(job, survey.parts, size)):
            review.add(part, gathered)
            progress.advance(part.end - part.start)
    return review
