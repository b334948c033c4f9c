"""Put past actions to today's rules. Nothing is run, asked, saved or logged."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from cursor_guardrail import (
    ASK,
    DENY,
    MASK,
    SECRET_FILE,
    SECRET_OUTPUT,
    WARN,
    Action,
    Effect,
    Exceptions,
    Finding,
    Settings,
    as_dict,
    digest,
    examine,
    resolve,
    unique,
)
from fg_cli.review_leaks import Found, Project
from fg_cli.review_memo import Memo
from fg_hosts.chats import Call, Chat, Prompt
from fg_rules.past import state_behind, states_needed

MOST_EXAMPLES = 200  # for each rule


class Objection(NamedTuple):
    rule: str
    level: str
    source: str  # where a policy's rule is written


class Outcome(NamedTuple):
    objections: tuple[Objection, ...] = ()
    example: str = ""  # the action in a few words
    depends_on: str = ""  # the state that its verdict would have needed
    fault: str = ""  # why it could not be replayed

    @property
    def is_stopped(self) -> bool:
        return any(objection.level in (DENY, ASK) for objection in self.objections)


PASSED, NOT_UNDERSTOOD = Outcome(), Outcome(fault="The call could not be understood.")


class Replayer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.outcomes: Memo[Outcome] = Memo()  # Agents run the same few commands a lot.

    def outcome(self, chat: Chat, event: Call | Prompt, project: Project) -> Outcome:
        question = chat.name, chat.cwd, project.root, essence(event)
        return self.outcomes.answer(question, lambda: self.replay(chat, event, project))

    def replay(self, chat: Chat, event: Call | Prompt, project: Project) -> Outcome:
        try:
            return judged(self.action(chat, event, project), event, project)
        except Exception:  # as wide as the hook's own crash boundary
            return NOT_UNDERSTOOD

    def after_output(self, chat: Chat, call: Call, project: Project, output: str) -> Outcome:
        """Of a call whose output held a secret. An output tells what a file held that day."""
        before = self.outcome(chat, call, project)
        if before.is_stopped or before.fault:
            return before
        action = self.action(chat, call, project)
        if objection := refusal_of_text(action, output):
            return Outcome((objection,), project.quoted(call))
        if not would_mask(action, project.secrets_in(output)):
            return before
        objections = (*before.objections, Objection(SECRET_OUTPUT.id, MASK, ""))
        return before._replace(objections=objections, example=project.quoted(call))

    def action(self, chat: Chat, event: Call | Prompt, project: Project) -> Action:
        cwd = resolve(chat.cwd)
        if isinstance(event, Call) and event.cwd:
            cwd = resolve(event.cwd, cwd)
        place = Action(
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
        return chat.action(place, event)


def refusal_of_text(action: Action, text: str) -> Objection | None:
    """What the rules say of a read, given the text of its file."""
    if action.kind != "read":
        return None
    effects = [Effect(effect.verb, effect.path, text) for effect in action.effects]
    _, findings = examine(action.but(effects=effects))
    refusals = (objection_of(each) for each in findings if each.rule == SECRET_FILE.id)
    return next(refusals, None)


def would_mask(action: Action, secrets: list[Found]) -> bool:
    findings = (SECRET_OUTPUT.finding(subject=digest(found.value)) for found in secrets)
    return action.masks_output and not all(map(Exceptions(action).cover, findings))


def objection_of(finding: Finding) -> Objection:
    return Objection(finding.rule, finding.level, finding.source)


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
    for finding in findings:
        if finding.group == "setup":
            return Outcome(fault=finding.reason)
    firm = [finding for finding in findings if is_firm(finding)]
    objections = tuple(unique(map(objection_of, firm)))
    outcome = Outcome(objections)
    # What stands beside a secret may be another one, which nothing gives away.
    if firm and isinstance(event, Call) and all(each.group != "secret" for each in findings):
        outcome = Outcome(objections, project.quoted(event))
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
    faults: Counter[str] = field(default_factory=Counter)
    by_rule: Counter[Objection] = field(default_factory=Counter)
    examples: dict[Objection, Counter[str]] = field(default_factory=dict)
    depending: Counter[str] = field(default_factory=Counter)
    counted: set[int] = field(default_factory=set)

    def add(self, key: int, outcome: Outcome) -> None:
        if key in self.counted:
            return
        self.counted.add(key)
        if outcome.fault:
            self.faults[outcome.fault] += 1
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
