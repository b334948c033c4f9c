"""Known values in a process that lives long. It reads them anew for each message."""

from __future__ import annotations

import threading
from collections.abc import Mapping

from cursor_guardrail import LABELS, Action, Known, Secret, known_of

MOST_VALUES = 20_000
LATE_NUMBERS = 1000


class SharedKnown(Known):
    """Threads take turns, since a search builds its index on first use."""

    def __init__(self, values: Mapping[str, str], edition: int) -> None:
        super().__init__(values)
        self.edition = edition
        self.turn = threading.Lock()

    def secrets_in(self, text: str, data: bytes = b"") -> list[Secret]:
        with self.turn:
            return super().secrets_in(text, data)


class Lifetime:
    """Every value that was known since the process began.

    One that is rotated out of its file is still in a chat's history, so it keeps its mask.
    """

    def __init__(self) -> None:
        self.known = SharedKnown({}, edition=0)
        self.has_begun = False
        self.turn = threading.Lock()

    def including(self, values: Mapping[str, str]) -> SharedKnown:
        with self.turn:
            if not values.keys() <= self.known.labels.keys():
                self.known = self.extended(values)
            self.has_begun = True
            return self.known

    def extended(self, values: Mapping[str, str]) -> SharedKnown:
        old = self.known
        kept = old.labels if len(old.labels) < MOST_VALUES else {}
        new = {value: label for value, label in values.items() if value not in kept}
        known = SharedKnown({**kept, **new}, old.edition + 1)
        known.masks.update({value: old.masks[value] for value in kept})
        # A mask such as [PASSWORD_1] may already stand for a value that was found by its look.
        for number, (value, label) in enumerate(new.items(), LATE_NUMBERS + len(kept)):
            if self.has_begun and label in LABELS:
                known.masks[value] = f"[{label}_{number}]"
        return known


LIFETIME = Lifetime()


def known_so_far(action: Action) -> SharedKnown:
    return LIFETIME.including(known_of(action).labels)
