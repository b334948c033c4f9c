"""Put past actions to today's rules. Nothing is run, asked, saved or logged."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from cursor_guardrail import (
    ASK,
    DENY,
    MASK,
    WARN,
    Action,
    Finding,
    Settings,
    as_dict,
    examine,
    resolve,
)
from fg_cli.review_leaks import Project, subject_of
from fg_hosts.chats import Call, Chat, Prompt
from fg_rules.past import state_behind, states_needed

MOST_REMEMBERED = 20_000  # outcomes in each process
MOST_EXAMPLES = 200  # for each rule


class Objection(NamedTuple):
    rule: str
    level: str
    source: str  # where a policy's rule is written


class Outcome(NamedTuple):
    objections: tuple[Objection, ...] = ()
    example: str = ""  # the action in a few words
    depends_on: str = ""  # the state that its verdict would have needed
    failed: bool = False

    @property
    def is_stopped(self) -> bool:
        return any(objection.level in (DENY, ASK) for objection in self.objections)


PASSED, FAILED = Outcome(), Outcome(failed=True)


class Replayer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.outcomes: dict[int, Outcome] = {}  # by hash: agents run the same few commands a lot

    def outcome(self, chat: Chat, event: Call | Prompt, project: Project) -> Outcome:
        key = hash((chat.name, chat.cwd, project.root, essence(event)))
        if key not in self.outcomes:
            if len(self.outcomes) == MOST_REMEMBERED:
                self.outcomes.clear()
            try:
                action = chat.action(self.place(chat, event, project), event)
                self.outcomes[key] = judged(action, event, project)
            except Exception:  # as wide as the hook's own crash boundary
                self.outcomes[key] = FAILED
        return self.outcomes[key]

    def place(self, chat: Chat, event: Call | Prompt, project: Project) -> Action:
        """An action that says only where the event happened."""
        cwd = resolve(chat.cwd)
        if isinstance(event, Call) and event.cwd:
            cwd = resolve(event.cwd, cwd)
        return Action(
            "tool",
            self.settings,
            host=chat.name,
            roots=project.roots,
            cwd=cwd,
            known=project.known,
            past=True,
            hypothetical=True,
            local_only=True,
        )


def essence(event: Call | Prompt) -> object:
    """What a verdict follows from. A model describes the same command anew each time."""
    if isinstance(event, Prompt):
        return event.text
    args = event.args
    if "command" in as_dict(args):
        args = {**args, "description": ""}
    return event.tool, event.cwd, repr(args)


def judged(action: Action, event: Call | Prompt, project: Project) -> Outcome:
    action, findings = examine(action)
    if any(finding.group == "setup" for finding in findings):
        return FAILED
    firm = [finding for finding in findings if is_firm(finding)]
    objections = tuple({Objection(each.rule, each.level, each.source): 0 for each in firm})
    outcome = Outcome(objections)
    # What stands beside a secret may be another one, which nothing gives away.
    if firm and isinstance(event, Call) and all(each.group != "secret" for each in findings):
        outcome = Outcome(objections, project.quoted(subject_of(event)))
    if outcome.is_stopped:
        return outcome
    states = [*filter(None, map(state_behind, findings)), *states_needed(action)]
    if states:
        return outcome._replace(depends_on=states[0])
    return outcome if objections else PASSED


def is_firm(finding: Finding) -> bool:
    return finding.level in (DENY, ASK, MASK, WARN) and not state_behind(finding)


@dataclass
class Tally:
    """The outcomes of all actions, each counted once however many chats repeat it."""

    actions: int = 0
    stopped: int = 0
    failed: int = 0
    by_rule: Counter[Objection] = field(default_factory=Counter)
    examples: dict[Objection, Counter[str]] = field(default_factory=dict)
    depending: Counter[str] = field(default_factory=Counter)
    counted: set[int] = field(default_factory=set)

    def add(self, key: int, outcome: Outcome) -> None:
        if key in self.counted:
            return
        self.counted.add(key)
        if outcome.failed:
            self.failed += 1
            return
        self.actions += 1
        self.stopped += outcome.is_stopped
        if outcome.depends_on:
            self.depending[outcome.depends_on] += 1
        for objection in outcome.objections:
            self.by_rule[objection] += 1
            examples = self.examples.setdefault(objection, Counter())
            if outcome.example and (len(examples) < MOST_EXAMPLES or outcome.example in examples):
                examples[outcome.example] += 1

    def per_thousand(self, count: int) -> float:
        return round(1000 * count / max(1, self.actions), 1)
