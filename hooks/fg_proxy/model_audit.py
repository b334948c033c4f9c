"""Audit a reply as it streams by: log its secrets, and hand its text to FireGuard's output check.

The client has the reply either way, so nothing here may stop or change it.
"""

from __future__ import annotations

import codecs
import contextlib
import functools
import time
import zlib
from collections.abc import Iterator

from cursor_guardrail import (
    MAX_FIREGUARD_TEXT,
    SECRET_OUTPUT,
    Secret,
    TooLarge,
    check_output,
    too_large,
)
from fg_proxy.gate import Gate, record
from fg_proxy.masking import MessageMasker
from fg_proxy.memory import Memory
from fg_proxy.model_apis import Api
from fg_proxy.model_replies import ReplyText
from fg_proxy.notices import say
from fg_proxy.stream import MaskStream

BATCH = 256 << 10  # A reply of ordinary size is read only after the client has all of it.
MOST_CHECKED = 5 * MAX_FIREGUARD_TEXT  # Each part is one billed call to FireGuard.
MOST_CHANNELS = 256


class ReplyAudit:
    def __init__(self, gate: Gate, api: Api, chat: str, encoding: str) -> None:
        self.gate = gate
        self.api = api
        self.chat = chat
        self.encoding = encoding.lower()
        self.failed = False

        # From bytes to what the model said
        self.unread = bytearray()
        self.inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        self.decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self.reply = ReplyText(api)

        # The search for secrets
        self.memory = Memory()
        self.streams: dict[str, MaskStream] = {}
        self.found: dict[str, Secret] = {}  # the first of each kind

        # What FireGuard gets
        self.for_fireguard: dict[str, str] = {}
        self.room = MOST_CHECKED
        self.is_partial = False

    @functools.cached_property
    def masker(self) -> MessageMasker:
        action = self.gate.action("output", self.api.name).but(chat=self.chat)
        return MessageMasker(action, SECRET_OUTPUT, personal=False)

    @functools.cached_property
    def unparsed(self) -> MaskStream:
        return self.new_stream()

    def new_stream(self) -> MaskStream:
        return MaskStream(keep=self.is_excepted, memory=self.memory, known=self.masker.known)

    def is_excepted(self, secret: Secret) -> bool:
        if self.masker.is_excepted(secret):
            return True
        self.found.setdefault(secret.label, secret)
        return False

    @contextlib.contextmanager
    def harmlessly(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failed = True
            say(f"A reply could not be audited to its end ({type(error).__name__}).")

    def feed(self, piece: bytes) -> None:
        if self.failed:
            return
        self.unread += piece
        if len(self.unread) >= BATCH:
            with self.harmlessly():
                self.read()

    def finish(self) -> None:
        started = time.monotonic()
        with self.harmlessly():
            if not self.failed:
                self.read()
                self.scan_unparsed(self.reply.finish())
                self.scan()
        with self.harmlessly():
            self.unparsed.finish()
            for channel in list(self.streams):
                self.close(channel)
            self.report(started)

    def read(self) -> None:
        data = bytes(self.unread)
        self.unread = bytearray()
        for batch in self.inflated(data):
            self.scan_unparsed(self.reply.feed(self.decoder.decode(batch)))
            if self.reply.size() > MOST_CHECKED or len(self.reply.channels) > MOST_CHANNELS:
                self.scan()

    def inflated(self, data: bytes) -> Iterator[bytes]:
        if self.encoding in ("", "identity"):
            yield data
            return
        while batch := self.inflater.decompress(data, BATCH):
            yield batch
            data = self.inflater.unconsumed_tail

    def scan_unparsed(self, text: str) -> None:
        for start in range(0, len(text), BATCH):
            self.unparsed.feed(text[start : start + BATCH])
        self.is_partial |= self.reply.skipped_event

    def scan(self) -> None:
        """Mask what has been said so far. Silent channels make room for new ones."""
        for channel, text in self.reply.take().items():
            stream = self.streams.pop(channel, None) or self.new_stream()
            self.streams[channel] = stream
            self.save(channel, stream.feed(text))
            if len(self.streams) > MOST_CHANNELS:
                self.close(next(iter(self.streams)))

    def close(self, channel: str) -> None:
        self.save(channel, self.streams.pop(channel).finish())

    def save(self, channel: str, masked: str) -> None:
        self.is_partial |= len(masked) > self.room
        if masked := masked[: self.room]:
            self.for_fireguard[channel] = self.for_fireguard.get(channel, "") + masked
            self.room -= len(masked)

    def report(self, started: float) -> None:
        action = self.masker.action
        if self.found:
            trace = record(action, "audit", self.masker.findings(self.found.values()), started)
            say(f"A model's reply held a secret ({', '.join(self.found)}). Trace {trace}.")
        if action.settings.local or action.settings.problem:
            return
        text = "\n".join(self.for_fireguard.values())
        for start in range(0, len(text), MAX_FIREGUARD_TEXT):
            check_output(action.but(text=text[start : start + MAX_FIREGUARD_TEXT]))
        if self.is_partial:
            limit = TooLarge("FireGuard's output check got only a part of a reply")
            trace = record(action, "audit", [too_large(limit)], started)
            say(f"{limit}, which was too long. Trace {trace}.")
