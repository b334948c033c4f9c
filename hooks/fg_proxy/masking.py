"""The hook's masks, applied to the parts of one message, under the user's exceptions."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
import re
import time
from collections import deque
from collections.abc import Iterable
from typing import Any

from cursor_guardrail import (
    MASK,
    MASK_FORM,
    MAX_DEPTH,
    SECRET_OUTPUT,
    Action,
    BadInput,
    Exceptions,
    Finding,
    Masker,
    Rule,
    Secret,
    TooLarge,
    find_secrets,
    holder,
    secret_findings,
    too_deep,
)
from fg_proxy import wire
from fg_proxy.gate import record
from fg_proxy.known import known_so_far
from fg_proxy.memory import Memory

MOST_CLEAN = 4096
# Digests of texts that give no secret away by themselves. A client resends its whole history with
# every request. Such a text may still hold a value that another one named.
CLEAN: set[bytes] = set()
MASKABLE = (str, dict, list, tuple, int, float, type(None))
JSON_START = re.compile(r"\s*[{\[]")
JSON_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'


class MessageMasker(Masker):
    """Masks one message, and reports its secrets under `rule`.

    A text's masks depend only on the texts before it, so a history that grows keeps its own.
    """

    def __init__(self, action: Action, rule: Rule, personal: bool = True) -> None:
        known = known_so_far(action)
        super().__init__(personal and action.settings.personal, self.is_excepted, known=known)
        self.edition = known.edition
        self.action = action.but(known=known)
        self.rule = rule
        self.exceptions = Exceptions(action)
        self.depth = 0
        self.kept = 0  # how often an excepted secret was left in place

    def findings(self, secrets: Iterable[Secret]) -> list[Finding]:
        return secret_findings(self.rule, secrets, "The message", level=MASK)

    def is_excepted(self, secret: Secret) -> bool:
        excepted = self.exceptions.cover(self.findings([secret])[0])
        if excepted:
            self.kept += 1
        return excepted

    def mask_slots(self, slots: Iterable[wire.Slot]) -> None:
        """Mask these places of a parsed message, in place."""
        for parent, key in slots:
            name = holder(parent, key) if isinstance(key, str) else ""
            parent[key] = self.data(parent[key], name)

    def apply(self, slots: list[wire.Slot], memory: Memory) -> bool:
        """Mask one message of a session, and log it. Say whether anything changed."""
        started = time.monotonic()
        with memory.lock:
            memory.names.taken.update(self.names.taken)
            self.names = memory.names
            self.values = memory.values
            named = len(self.values.labels)
            try:
                self.mask_slots(slots)
                # A later field may name a password that an earlier one gave bare.
                if len(self.values.labels) > named:
                    self.mask_slots(slots)
            finally:
                memory.trim()
        if self.found:
            record(self.action, "mask", self.findings(self.found), started)
        return bool(self.found)

    def data(self, value: Any, name: str = "") -> Any:
        if self.depth > MAX_DEPTH:
            raise too_deep()
        if not isinstance(value, MASKABLE):
            kind = type(value).__name__
            raise TypeError(f"Only strings, lists and dicts can be masked, not {kind}.")
        self.depth += 1
        try:
            if isinstance(value, tuple):
                return tuple(super().data(list(value), name))
            masked = super().data(value, name)
            if wire.is_lines(masked):
                return self.lines(masked)
            return masked
        finally:
            self.depth -= 1

    def lines(self, lines: list[str]) -> list[str]:
        """Mask a text that comes as a list of lines. A private key spans several."""
        ended = [line.removesuffix("\n") + "\n" for line in lines]
        text = "".join(ended)
        key = self.clean_key(text, None)
        if key in CLEAN:  # Named values were sought in each line already.
            return lines
        found = find_secrets(text, values=self.values, known=self.known)
        if not found:
            note_clean(key)
        secrets = deque(secret for secret in found if not self.keep(secret))
        if not secrets:
            return lines
        self.names.taken.update(mask[0] for mask in re.finditer(MASK_FORM, text))
        starts = itertools.accumulate(map(len, ended), initial=0)
        return [self.line(line, start, secrets) for line, start in zip(lines, starts)]

    def line(self, line: str, start: int, secrets: deque[Secret]) -> str:
        """Mask the line that begins at `start` in its text, and drop the secrets that end in it."""
        pieces = []
        copied = 0
        length = len(line.rstrip("\r\n"))
        while length and secrets and secrets[0].start - start < length:
            secret = secrets[0]
            if secret.end > start:
                pieces += [line[copied : max(0, secret.start - start)], self.mask_for(secret)]
                copied = min(length, secret.end - start)
            if secret.end - start > length:
                break
            secrets.popleft()
        return "".join([*pieces, line[copied:]])

    def mask_for(self, secret: Secret) -> str:
        if secret.value not in self.masks:
            self.masks[secret.value] = self.names.name(secret)
            self.found.append(secret)
        return self.masks[secret.value]

    def text(self, text: str, name: str = "") -> str:
        if not isinstance(text, str) or len(text) < 6:  # The keys of a Python dict may be numbers.
            return text
        key = self.clean_key(text, name)
        if key in CLEAN and not self.may_hold_named_value(text):
            return text
        kept = self.kept
        masked = text
        if is_escaped_json(text):
            masked = self.escaped_json(text)
        masked = super().text(masked, str(name))
        if masked == text and self.kept == kept:
            note_clean(key)
        return masked

    def clean_key(self, text: str, name: str | None) -> bytes:
        subject = f"{self.edition}{self.personal}{name!r}{text}".encode("utf-8", "surrogatepass")
        return hashlib.blake2b(subject, digest_size=16, usedforsecurity=False).digest()

    def may_hold_named_value(self, text: str) -> bool:
        return bool(self.values.labels) and (is_escaped_json(text) or any(self.values.places(text)))

    def escaped_json(self, text: str) -> str:
        """Tool arguments are JSON inside a string.

        Escapes can hide a secret there, and a mask must not cut one.
        """
        try:
            # One scan is far cheaper than one for each string.
            if not self.shows_secret(wire.unescaped(text)):
                return text
            return wire.rewrite(text, self.data(wire.parse(text)))
        except (BadInput, TooLarge):  # It is cut short, nested too deeply, or no JSON at all.
            return re.sub(JSON_STRING, self.escaped_string, super().text(text))

    def shows_secret(self, text: str) -> bool:
        """What this finds is not remembered: a value may run on where its escapes were decoded."""
        found = find_secrets(text, self.personal, known=self.known)
        return bool(found) or any(self.values.places(text))

    def escaped_string(self, literal: re.Match[str]) -> str:
        if "\\" in literal[0]:
            with contextlib.suppress(BadInput):
                text = wire.parse(literal[0])
                if (masked := self.text(text)) != text:
                    return json.dumps(masked)
        return literal[0]


def note_clean(key: bytes) -> None:
    if len(CLEAN) >= MOST_CLEAN:
        CLEAN.clear()
    CLEAN.add(key)


def is_escaped_json(text: str) -> bool:
    return "\\" in text and bool(JSON_START.match(text))


def mask_value(action: Action, value: Any, memory: Memory) -> Any:
    parent = [value]
    MessageMasker(action, SECRET_OUTPUT).apply([(parent, 0)], memory)
    return parent[0]
