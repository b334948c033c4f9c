"""Do a piece of work once, however often the chats repeat it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Result = TypeVar("Result")
MOST_REMEMBERED = 30_000


class Memo(Generic[Result]):
    """It keeps only a hash of each question, and starts anew when full, so memory stays flat."""

    def __init__(self) -> None:
        self.results: dict[int, Result] = {}

    def answer(self, question: Hashable, work: Callable[[], Result]) -> Result:
        key = hash(question)
        if key not in self.results:
            if len(self.results) == MOST_REMEMBERED:
                self.results.clear()
            self.results[key] = work()
        return self.results[key]
