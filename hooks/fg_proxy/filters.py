"""Mask bytes that lie still, in two passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from cursor_guardrail import Known, Secret
from fg_proxy import coding
from fg_proxy.memory import Memory, RecentNames
from fg_proxy.stream import MaskStream


class FilePass(MaskStream):
    """One of two passes over a file. The second searches only where there is something to find."""

    def __init__(self, personal: bool, known: Known, memory: Memory, clean: set[int]) -> None:
        super().__init__(personal, memory=memory, known=known)
        self.clean = clean

    def secrets(self, text: str) -> list[Secret]:
        window = hash((text, self.passed))
        if window in self.clean and not any(self.memory.values.places(text)):
            return []
        found = super().secrets(text)
        if not found:
            self.clean.add(window)
        return found

    def masked(self, chunks: Iterable[bytes]) -> Iterator[str]:
        yield from map(self.feed, coding.decode_chunks(chunks))
        yield self.finish()


def masked_in_two_passes(
    read: Callable[[], Iterable[bytes]], personal: bool, known: Known
) -> Iterator[bytes]:
    """A file can be read twice, so a value is masked even before the line that names it."""
    memory = Memory()
    clean: set[int] = set()
    for _ in FilePass(personal, known, memory, clean).masked(read()):
        pass
    memory.names = RecentNames(memory.names.taken)
    return map(coding.encode, FilePass(personal, known, memory, clean).masked(read()))
