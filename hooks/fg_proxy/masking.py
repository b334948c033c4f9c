"""The hook's masks, applied to the parts of one message, under the user's exceptions."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Iterable
from typing import Any

from cursor_guardrail import (
    MASK,
    MAX_DEPTH,
    Action,
    BadInput,
    Exceptions,
    Finding,
    Masker,
    Secret,
    TooLarge,
    find_secrets,
    secret_findings,
)
from fg_proxy import wire
from fg_proxy.gate import record

MOST_NAMED, MOST_CLEAN = 32, 4096
# Digests of texts that hold no secret. A client resends its whole history with every request.
CLEAN: set[bytes] = set()


class MessageMasker(Masker):
    """Masks one message. A text's masks depend only on the texts before it, so a history that grows keeps its own."""

    def __init__(self, action: Action, rule: str, personal: bool = True) -> None:
        super().__init__(personal and action.settings.personal, self.is_excepted)
        self.action, self.rule, self.depth = action, rule, 0
        self.exceptions = Exceptions(action)
        self.named: list[str] = []  # values that only a telling name gave away
        self.sightings = 0  # of secrets, excepted or not

    def findings(self, secrets: Iterable[Secret] | None = None) -> list[Finding]:
        return secret_findings(self.rule, self.found if secrets is None else secrets, "The message", "", MASK)

    def is_excepted(self, secret: Secret) -> bool:
        self.sightings += 1
        if secret.value in self.masks:
            return False
        if self.exceptions.cover(self.findings([secret])[0]):
            return True
        if not secret.certain and len(self.named) < MOST_NAMED:
            self.named.append(secret.value)
        return False

    def fill(self, slots: Iterable[wire.Slot]) -> None:
        """Mask these places of a parsed message, in place."""
        for holder, key in slots:
            holder[key] = self.data(holder[key], key if isinstance(key, str) else "")

    def apply(self, slots: list[wire.Slot]) -> bool:
        """Mask a message that is no part of a history, and log it. Say whether anything changed."""
        started = time.monotonic()
        self.fill(slots)
        if self.named:  # A later field may name a password that an earlier one gave bare.
            self.fill(slots)
        if self.found:
            record(self.action, "mask", self.findings(), started)
        return bool(self.found)

    def data(self, value: Any, name: str = "") -> Any:
        if self.depth > MAX_DEPTH:
            raise TooLarge(wire.TOO_DEEP)
        if not isinstance(value, (str, dict, list, tuple, int, float, type(None))):
            raise TypeError(f"Only strings, lists and dicts can be masked, not {type(value).__name__}.")
        self.depth += 1
        try:
            if isinstance(value, tuple):
                return tuple(super().data(list(value), name))
            return super().data(value, name)
        finally:
            self.depth -= 1

    def text(self, text: str, name: str = "") -> str:
        if not isinstance(text, str) or len(text) < 6:  # The keys of a Python dict may be numbers.
            return text
        key = hashlib.blake2b(f"{self.personal}{name!r}{text}".encode("utf-8", "replace"), digest_size=16).digest()
        if key not in CLEAN:
            before = self.sightings
            text = super().text(self.escaped_json(text) if text[0] in "{[" and "\\" in text else text, str(name))
            if len(CLEAN) >= MOST_CLEAN:
                CLEAN.clear()
            if self.sightings == before:
                CLEAN.add(key)
        for value in self.named:
            text = text.replace(value, self.masks[value])
        return text

    def escaped_json(self, text: str) -> str:
        """Tool arguments are JSON inside a string. Escapes can hide a secret there, and a mask must not cut one."""
        try:
            if not find_secrets(wire.unescaped(text), self.personal):  # One scan is far cheaper than one per string.
                return text
            masked = self.data(wire.parse(text))
            return wire.rewrite(text, masked) if self.found else text
        except (BadInput, TooLarge):  # It is still masked as plain text.
            return text


def mask_value(action: Action, value: Any) -> Any:
    holder = [value]
    MessageMasker(action, "secret.output").apply([(holder, 0)])
    return holder[0]
