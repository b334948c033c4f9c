"""A review as plain data, with no secret in it. Both forms of the report are printed from this."""

from __future__ import annotations

from functools import cache

from cursor_guardrail import Known, Masker, printable, unique
from fg_cli.review_leaks import Leak
from fg_cli.review_reading import Review
from fg_cli.review_replay import Objection
from fg_cli.rotation import where_to_rotate
from fg_hosts.chats import REPLY, Json

VERSION = 1
MOST_EXAMPLES = 3


def urgency(leak: Leak) -> tuple[bool, bool, bool]:
    """A known value is still in use. What a model wrote first, it may have made up."""
    return bool(leak.found.variable), leak.found.certain, leak.first.route != REPLY


class Reporter:
    def __init__(self, review: Review) -> None:
        self.review = review
        # A value that one chat gave away may stand bare in another's command, or in a path.
        leaked = Known({leak.found.value: "SECRET" for leak in review.leaks.values()})
        self.masker = Masker(known=leaked)
        self.safe = cache(self.fit_to_show)

    def fit_to_show(self, text: str) -> str:
        return printable(self.masker.text(text), 1000).replace("\n", " ")

    def secrets(self) -> list[Json]:
        leaks = list(self.review.leaks.values())
        leaks.sort(key=lambda leak: (urgency(leak), leak.last), reverse=True)
        return [self.secret(leak) for leak in leaks]

    def secret(self, leak: Leak) -> Json:
        found, first = leak.found, leak.first
        places = unique([(first.host, first.project), *sorted(leak.places)])
        return {
            "kind": found.kind,
            "variable": self.safe(found.variable) or None,
            "certain": found.certain,
            "first": first.time,
            "last": leak.last,
            "places": [{"host": host, "project": self.safe(root)} for host, root in places],
            "route": first.route,
            "source": self.safe(first.subject),
            "chat": self.safe(first.chat),
            "rotate": where_to_rotate(found.kind, found.variable),
        }

    def replay(self) -> Json:
        tally = self.review.tally
        ranked = sorted(tally.by_rule, key=lambda each: (-tally.by_rule[each], each))
        return {
            "actions": tally.actions,
            "stopped": tally.stopped,
            "per_1000": tally.per_thousand(tally.stopped),
            "rules": [self.rule(objection) for objection in ranked],
            "state_gone": dict(tally.depending.most_common()),
            "not_replayed": sum(tally.faults.values()),
            "faults": [self.safe(fault) for fault, _ in tally.faults.most_common(MOST_EXAMPLES)],
        }

    def rule(self, objection: Objection) -> Json:
        tally = self.review.tally
        examples = tally.examples[objection].most_common(MOST_EXAMPLES)
        return {
            "rule": self.safe(objection.rule),
            "level": objection.level,
            "source": self.safe(objection.source) or None,
            "actions": tally.by_rule[objection],
            "per_1000": tally.per_thousand(tally.by_rule[objection]),
            "examples": [self.safe(example) for example, _ in examples],
        }

    def stores(self) -> list[Json]:
        return [
            {
                "host": host,
                "folder": self.safe(store.folder),
                "chats": store.chats,
                "bytes": store.size,
                "broken_lines": store.broken,
                "unknown_records": store.unknown,
            }
            for host, store in self.review.survey.stores.items()
        ]

    def unread(self) -> list[Json]:
        return [
            {"host": each.host, "path": self.safe(each.path), "why": each.why}
            for each in unique(self.review.survey.unread)
        ]


def report_of(review: Review) -> Json:
    reporter = Reporter(review)
    return {
        "version": VERSION,
        "since": review.survey.since or None,
        "secrets": reporter.secrets(),
        "replay": reporter.replay(),
        "stores": reporter.stores(),
        "unread": reporter.unread(),
    }
