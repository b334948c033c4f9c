"""What a long-lived masker remembers from text to text, in bounded space."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterable

from cursor_guardrail import MaskNames, Secret, Values, digest
from fg_proxy.notices import say

MOST_MASKS = 65_536
MOST_VALUES = 20_000
MOST_VALUE_TEXT = 4 << 20


class RecentNames(MaskNames):
    """Remembers the masks that were used last. A number is never given out twice."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        super().__init__()
        self.taken.update(taken)
        self.masks: OrderedDict[str, str] = OrderedDict()

    def key(self, secret: Secret) -> str:
        return digest(secret.value)

    def name(self, secret: Secret) -> str:
        mask = super().name(secret)
        if secret.mask:  # A known value brings its own.
            return mask
        self.masks.move_to_end(self.key(secret))
        if len(self.masks) > MOST_MASKS:
            self.masks.popitem(last=False)
        return mask


class Memory:
    """The masks and the named values of one session or stream. Threads hold `lock` to use it."""

    def __init__(self) -> None:
        self.names = RecentNames()
        self.values = Values()
        self.lock = threading.Lock()
        self.measured = 0  # how many values there were when their size was last found to fit
        self.has_forgotten = False

    def trim(self) -> None:
        """Call this between texts, so that each text is masked with all of its own values."""
        if len(self.names.taken) > MOST_MASKS:
            self.names.taken.clear()
        values = self.values.labels
        if len(values) == self.measured:
            return
        if len(values) > MOST_VALUES or sum(map(len, values)) > MOST_VALUE_TEXT:
            self.forget_values()
        self.measured = len(self.values.labels)

    def forget_values(self) -> None:
        """Keep the first values, which a program prints as it starts, and the newest."""
        rows = list(self.values.labels.items())
        kept = [*share_of(rows), *reversed(share_of(rows[::-1]))]
        self.values = Values()
        for value, label in kept:
            self.values.add(Secret(label, value, 0, len(value)))
        if not self.has_forgotten:
            say(
                "There are too many named secrets to remember them all. Each is still masked "
                "beside its name, but some may be missed where they stand alone."
            )
        self.has_forgotten = True


def share_of(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """As many of the first values as fit in a quarter of the space."""
    share = []
    room = MOST_VALUE_TEXT // 4
    for value, label in rows[: MOST_VALUES // 4]:
        if len(value) <= room:
            share.append((value, label))
            room -= len(value)
    return share
