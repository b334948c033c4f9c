"""Mask a text that arrives in pieces, in flat memory.

    ... | context | held | still to come ...

A line is passed on once it is whole. It is searched with the text just before it, which may hold
its name. Only an unfinished line, private key or known value of several lines is held back.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from cursor_guardrail import (
    BARE,
    KEY_BEGIN,
    MASK_FORM,
    Known,
    Secret,
    find_secrets,
    letters,
    looks_random,
)
from fg_proxy.beginnings import begun_secret, begun_value
from fg_proxy.memory import Memory

# In characters
CONTEXT = 4 << 10
LOOK_AHEAD = 16 << 10
KEY_REACH = 64 << 10  # A key's end is awaited for so long,
MOST_HELD = 128 << 10  # and a line's end for so long.

KEY_GAP = 7  # Within a key, fewer lines than this pass without one of its long ones.
DISTANT_KEY_END = "\n" * KEY_GAP + "-----END PRIVATE KEY-----"
KEY_HEADER = r"\b(Proc-Type|DEK-Info|Version|Comment|Charset|Hash): "
BASE64 = "[A-Za-z0-9+/=]+"


class MaskStream:
    """Each method returns the masked text that may be passed on now. `keep` says what stays."""

    def __init__(
        self,
        personal: bool = False,
        keep: Callable[[Secret], bool] = lambda secret: False,
        memory: Memory | None = None,
        known: Known | None = None,
    ) -> None:
        self.personal = personal
        self.keep = keep
        self.memory = memory or Memory()
        self.known = Known({})
        self.long_values: list[str] = []
        self.learn(known or self.known)
        self.text = ""  # the context, and then what is held
        self.passed = 0  # the border between them
        self.in_secret = False  # A very long secret has had its mask, and is still arriving.

    def learn(self, known: Known) -> None:
        """Seek these values from now on."""
        if known is not self.known:
            long = [value for value in known.masks if "\n" in value]
            self.long_values = long + [value.replace("\n", "\r\n") for value in long]
            self.known = known

    @property
    def held(self) -> int:
        return len(self.text) - self.passed

    def feed(self, piece: str) -> str:
        if self.in_secret:
            piece = re.sub(f"^{BARE}+", "", piece)
            self.in_secret = not piece
        self.text += piece
        ready = ""
        if "\n" in piece or "\r" in piece:
            ready = self.whole_lines()
        if self.held > MOST_HELD:
            ready += self.part_of_a_line()
        return ready

    def finish(self) -> str:
        return self.release(len(self.text), self.secrets(self.text))

    def holds_lines(self) -> bool:
        return line_start(self.text, len(self.text)) > self.passed

    def hurry(self) -> str:
        """Stop waiting for a key's end, unless the key is still arriving."""
        lines = self.text[: line_start(self.text, len(self.text))]
        if not self.holds_lines() or is_key_arriving(lines):
            return ""
        # Its end may yet come, and would show that stray lines of base64 had belonged to it.
        secrets = self.secrets(lines) + self.secrets(lines + DISTANT_KEY_END)
        secrets.sort(key=lambda secret: secret.start)
        return self.release(max(self.passed, begun_value(lines, self.long_values)), secrets)

    def unfinished_line(self) -> str:
        """Stop waiting for a line's end, as after a prompt. What may begin a secret stays."""
        if self.holds_lines() or is_key_arriving(self.text[: line_start(self.text, self.passed)]):
            return ""
        with self.memory.lock:
            values = [*self.known.spellings, *self.memory.values.labels]
        end = min(begun_secret(self.text), begun_value(self.text, values))
        if end <= self.passed:
            return ""
        return self.release(end, self.secrets(self.text[:end]))

    def whole_lines(self) -> str:
        lines = self.text[: line_start(self.text, len(self.text))]
        end = begun_value(lines, self.long_values)
        if key := open_key(lines):
            end = min(end, line_start(lines, key.start()))
        if end <= self.passed:
            return ""
        return self.release(end, self.secrets(lines))

    def part_of_a_line(self) -> str:
        seen = self.text[: word_start(self.text, len(self.text))]
        secrets = self.secrets(seen)
        end = len(seen) - LOOK_AHEAD
        for secret in secrets:
            if secret.start < end - KEY_REACH and end < secret.end:  # It is too long to hold.
                end = secret.end
                if re.fullmatch(f"{BARE}*", self.text[end:]):
                    self.in_secret = True
                    end = len(self.text)
                    secret.end = end
        return self.release(end, secrets)

    def secrets(self, text: str) -> list[Secret]:
        with self.memory.lock:
            found = find_secrets(text, self.personal, self.memory.values, self.known)
            self.memory.trim()
            self.memory.names.taken.update(mask[0] for mask in re.finditer(MASK_FORM, text))
        return [secret for secret in found if secret.end > self.passed and not self.keep(secret)]

    def release(self, end: int, secrets: list[Secret]) -> str:
        """Pass on the text before `end`, or before a secret that lies across it."""
        pieces: list[str] = []
        copied = self.passed
        for secret in secrets:
            if secret.end > end:
                end = max(copied, min(end, secret.start))
                break
            if secret.start >= copied or not pieces:
                with self.memory.lock:
                    pieces += [self.text[copied : secret.start], self.memory.names.name(secret)]
            copied = max(copied, secret.end)
        pieces.append(self.text[copied:end])
        self.advance(end)
        return "".join(pieces)

    def advance(self, end: int) -> None:
        start = end - CONTEXT
        if key := open_key(self.text[:end]):
            start = min(start, key.start())
        start = word_start(self.text, max(0, start))
        self.text = self.text[start:]
        self.passed = end - start


def line_start(text: str, at: int) -> int:
    """A carriage return ends a line too, as a progress bar prints no other ending."""
    start = text.rfind("\n", 0, at) + 1
    return max(start, text.rfind("\r", start, at) + 1)


def word_start(text: str, at: int) -> int:
    """The best place to cut, shortly before `at`. Half of a name could read as another name."""
    for gap in '\n ,"':
        if (found := text.rfind(gap, max(0, at - CONTEXT), at)) >= 0:
            return found + 1
    return at if at > CONTEXT else 0


def open_key(text: str) -> re.Match[str] | None:
    """The first marker of a private key that the text leaves unfinished."""
    start = text.rfind("-----BEGIN ", max(0, len(text) - KEY_REACH))
    if start < 0:
        return None
    begin = re.compile(KEY_BEGIN).match(text, start)
    if begin and text.find("-----", begin.end()) < 0:
        return begin
    return None


def is_key_arriving(text: str) -> bool:
    """Has nothing but a key's own lines followed its first marker?"""
    begin = open_key(text)
    if not begin:
        return False
    # A listing, a log or source code puts the same letters around each line.
    before = letters(text[line_start(text, begin.start()) : begin.start()])
    after, *lines = text[begin.end() :].splitlines()
    gap = 0
    for line in lines:
        words = re.findall(BASE64, line.replace("\\n", " "))
        own = letters(line).removeprefix(before).removesuffix(letters(after))
        if any(len(word) >= 40 and looks_random(word) for word in words):
            gap = 0
        elif not own or re.search(KEY_HEADER, line) or is_key_tail(own, words):
            gap += 1
        else:
            return False
    return gap < KEY_GAP


def is_key_tail(own_letters: str, words: list[str]) -> bool:
    """A key's last line, or its checksum, is one short run of base64 that is no plain word."""
    runs = (word for word in words if not re.fullmatch("[A-Z]?[a-z]+", word))
    return any(letters(word) == own_letters for word in runs)
