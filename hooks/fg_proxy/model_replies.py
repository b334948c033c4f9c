"""Put together what a model said, from a plain or a streamed reply."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from cursor_guardrail import TooLarge, as_dict
from fg_proxy.model_apis import CHAT, GEMINI, MESSAGES, RESPONSES, Api
from fg_proxy.model_fields import text_of
from fg_proxy.wire import DECODER, Json, listed

# A stream interleaves its texts and calls, and cuts them anywhere, even inside a secret. So each
# has a channel of its own.
Channels = defaultdict[str, list[str]]

MOST_EVENT = 8 << 20  # A longer one is not parsed, but searched as it stands.
BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")


def objects(value: Any) -> Iterator[tuple[Any, Json]]:
    """The objects of a list, each with its own `index` or else its place."""
    for at, item in enumerate(map(as_dict, listed(value))):
        yield item.get("index", at), item


def read_chat(event: Json, channels: Channels) -> None:
    for choice, body in objects(event.get("choices")):
        message = dict(as_dict(body.get("delta") or body.get("message")))
        for call, item in objects(message.pop("tool_calls", None)):
            channels[f"{choice} {call}"].append(text_of(item))
        for name, item in message.items():
            if text := text_of({name: item}):
                channels[f"{choice} {name}"].append(text)


def read_responses(event: Json, channels: Channels) -> None:
    # The whole text comes again when an item is done, and once more when the response is.
    kind = str(event.get("type"))
    if output := event.get("output") or as_dict(event.get("response")).get("output"):
        channels.clear()
        channels["output"].append(text_of(output))
    elif kind == "response.output_item.done":
        channel = str(event.get("output_index", event.get("item_id", len(channels))))
        channels[channel] = [text_of(event.get("item"))]
    elif isinstance(event.get("delta"), str) and "audio" not in kind and "reasoning" not in kind:
        channel = str(event.get("output_index", event.get("item_id")))
        channels[channel].append(event["delta"])


def read_messages(event: Json, channels: Channels) -> None:
    delta = as_dict(event.get("delta"))
    pieces = [
        event.get("content"),
        event.get("content_block"),
        delta.get("text"),
        delta.get("partial_json"),
    ]
    channels[str(event.get("index"))] += map(text_of, pieces)


def read_gemini(event: Json, channels: Channels) -> None:
    for candidate, body in objects(event.get("candidates")):
        for _, piece in objects(as_dict(body.get("content")).get("parts")):
            channel = str(candidate) if "text" in piece else f"call {len(channels)}"
            channels[channel].append(text_of(piece))


READERS = {CHAT: read_chat, RESPONSES: read_responses, MESSAGES: read_messages, GEMINI: read_gemini}


class ReplyText:
    """Reads a plain reply, a JSON array (Gemini's stream without alt=sse), or server-sent events.

    What was said gathers in `channels`. `feed` and `finish` return what they could not parse.
    """

    def __init__(self, api: Api) -> None:
        self.reader = READERS[api]
        self.channels: Channels = defaultdict(list)
        self.rest = ""  # the start of an event
        self.is_json: bool | None = None
        self.skipped_event = False

    def feed(self, text: str) -> str:
        self.rest += text
        if self.is_json is None and self.rest.strip():
            self.is_json = self.rest.lstrip().startswith(("{", "["))
        unparsed = self.read_values() if self.is_json else self.read_events()
        if len(self.rest) > MOST_EVENT:
            unparsed += self.rest
            self.rest = ""
            self.is_json = False
            self.skipped_event = True
        return unparsed

    def finish(self) -> str:
        return self.feed("\n\n") + self.rest

    def read_values(self) -> str:
        unparsed = []
        end = 0
        while (gap := BETWEEN_VALUES.match(self.rest, end)) and gap.end() < len(self.rest):
            try:
                value, end = DECODER.raw_decode(self.rest, gap.end())
            except (ValueError, RecursionError):  # The rest of it is still to come.
                break
            if not self.read(value):
                unparsed.append(self.rest[gap.end() : end])
        self.rest = self.rest[end:]
        return "".join(unparsed)

    def read_events(self) -> str:
        whole = len(self.rest.removesuffix("\r"))  # Its line feed may be still to come.
        text = self.rest[:whole].replace("\r\n", "\n").replace("\r", "\n")
        *events, rest = text.split("\n\n")
        self.rest = rest + self.rest[whole:]
        return "".join(event + "\n\n" for event in events if not self.read(event_data(event)))

    def read(self, event: Any) -> bool:
        """Say whether the event could be read."""
        if not isinstance(event, dict):
            return False
        try:
            self.reader(event, self.channels)
        except TooLarge:
            self.skipped_event = True
            return False
        return True

    def size(self) -> int:
        return sum(len(pieces) + sum(map(len, pieces)) for pieces in self.channels.values())

    def take(self) -> dict[str, str]:
        texts = {channel: "".join(pieces) for channel, pieces in self.channels.items()}
        self.channels.clear()
        return {channel: text for channel, text in texts.items() if text}


def event_data(event: str) -> Any:
    lines = [line for line in event.split("\n") if line.startswith("data:")]
    data = "\n".join(line.removeprefix("data:") for line in lines)
    try:
        return DECODER.decode(data)
    except (ValueError, RecursionError):
        return None
