"""Go through all the chats on all cores, and gather what leaked and what would be stopped."""

from __future__ import annotations

import os
import re
import sys
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from cursor_guardrail import SHORTEST_VALUE, BadInput, Record, Settings, TooLarge, digest, leaves
from fg_cli.cores import on_all_cores
from fg_cli.progress import Progress
from fg_cli.review_leaks import Leaks, Project, Sighting, name_of, project_in, root_of
from fg_cli.review_replay import Outcome, Replayer, Tally
from fg_cli.review_stores import Part, Survey, Unread, cause_of, lines_of, parsed
from fg_hosts.chats import PROMPT, REPLY, Call, Event, Json, Prompt, Seen, chat_kinds
from fg_rules.policy import trial

ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}")
SMALL_STORE = 2 << 20


class Job(NamedTuple):
    config: str
    since: str
    policy: str


@dataclass
class Gathered:
    """What one part of a chat holds."""

    leaks: Leaks = field(default_factory=Leaks)
    outcomes: dict[int, Outcome] = field(default_factory=dict)  # by each action's key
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
            self.take_text(event, project)
            return
        outcome = self.replayer.outcome(self.chat, event, project)
        self.gathered.outcomes[self.key_of(event)] = outcome
        if isinstance(event, Prompt):
            self.scan(Seen(PROMPT, event.text), project)
            return
        for key, text in leaves(event.args, "input"):
            if key and len(text) >= SHORTEST_VALUE:
                self.scan(Seen(REPLY, text, name_of(event)), project, key)

    def take_text(self, seen: Seen, project: Project) -> None:
        """A secret in an output may change the outcome of its call."""
        call, outcomes = seen.source, self.gathered.outcomes
        if self.scan(seen, project) and isinstance(call, Call) and self.key_of(call) in outcomes:
            outcome = self.replayer.after_output(self.chat, call, project, seen.text)
            outcomes[self.key_of(call)] = outcome

    def key_of(self, event: Call | Prompt) -> int:
        """An action with no id is known by its place in its chat."""
        if event.id:
            return int(digest(self.part.host, event.id), 16)
        place = f"{self.part.start} {len(self.gathered.outcomes)}"
        return int(digest(self.part.host, os.path.basename(self.part.path), place), 16)

    def scan(self, seen: Seen, project: Project, name: str = "") -> bool:
        """Note the secrets in a text. Are there any?"""
        if not (secrets := project.secrets_in(seen.text, name)):
            return False
        subject, part = project.quoted(seen.source), self.part
        sighting = Sighting(self.time, part.host, project.root, seen.route, subject, part.path)
        for found in secrets:
            self.gathered.leaks.note(found, sighting)
        return True


def read_part(job: Job, part: Part) -> Gathered:
    write_nothing()  # This may be a new process.
    with trial(job.policy) if job.policy else nullcontext():
        return PartReader(job, part).read()


def write_nothing() -> None:
    """The rules keep notes in the state folder, and the user's own checks lie in their home."""
    Record.persists = False
    sys.dont_write_bytecode = True


@dataclass
class Review:
    survey: Survey
    leaks: Leaks = field(default_factory=Leaks)
    tally: Tally = field(default_factory=Tally)

    def add(self, part: Part, gathered: Gathered) -> None:
        for leak in gathered.leaks.values():
            self.leaks.add(leak)
        for key, outcome in gathered.outcomes.items():
            self.tally.add(key, outcome)
        store = self.survey.stores[part.host]
        store.broken += gathered.broken
        store.unknown += gathered.unknown
        if gathered.fault:
            self.survey.unread.append(Unread(part.host, part.path, gathered.fault))


def review_of(survey: Survey, job: Job) -> Review:
    review, size = Review(survey), sum(store.size for store in survey.stores.values())
    results = on_all_cores(partial(read_part, job), survey.parts, is_little=size < SMALL_STORE)
    with Progress(size, "Reading chats") as progress:
        for part, gathered in zip(survey.parts, results):
            review.add(part, gathered)
            progress.advance(part.end - part.start)
    return review
