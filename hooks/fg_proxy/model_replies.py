"""Put together what a model said, from a plain or a streamed reply."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from cursor_guardrail import part, unpacked
from fg_proxy.model_apis import Api, text_of
from fg_proxy.wire import Json, listed

# A stream interleaves its texts and calls, and cuts them anywhere, even inside a secret. Each has a channel.
Channels = defaultdict[str, list[str]]


def events(body: str) -> Iterator[Json]:
    """A plain reply, the elements of a JSON array (Gemini's stream without alt=sse), or server-sent events."""
    if body.lstrip().startswith(("{", "[")):
        yield from map(part, listed(unpacked(body)))
        return
    for event in re.sub("\r\n?", "\n", body).split("\n\n"):
        yield part(unpacked("\n".join(line[5:] for line in event.split("\n") if line.startswith("data:"))))


def objects(value: Any) -> Iterator[tuple[Any, Json]]:
    """The objects of a list, each with its own `index` or else its place."""
    return ((part(item).get("index", at), part(item)) for at, item in enumerate(listed(value)))


def read_chat(event: Json, channels: Channels) -> None:
    for choice, body in objects(event.get("choices")):
        message = dict(part(body.get("delta") or body.get("message")))
        for call, item in objects(message.pop("tool_calls", None)):
            channels[f"{choice} {call}"].append(text_of(item))
        channels[f"{choice}"].append(text_of(message))


def read_responses(event: Json, channels: Channels) -> None:
    # The whole text comes again when an item is done, and once more when the response is.
    kind, channel = str(event.get("type")), str(event.get("output_index", event.get("item_id", len(channels))))
    if output := event.get("output") or part(event.get("response")).get("output"):
        channels.clear()
        channels["output"].append(text_of(output))
    elif kind == "response.output_item.done":
        channels[channel] = [text_of(event.get("item"))]
    elif isinstance(event.get("delta"), str) and "audio" not in kind and "reasoning" not in kind:
        channels[str(event.get("output_index", event.get("item_id")))].append(event["delta"])


def read_messages(event: Json, channels: Channels) -> None:
    delta = part(event.get("delta"))
    pieces = [event.get("content"), event.get("content_block"), delta.get("text"), delta.get("partial_json")]
    channels[str(event.get("index"))] += map(text_of, pieces)


def read_gemini(event: Json, channels: Channels) -> None:
    for candidate, body in objects(event.get("candidates")):
        for _, piece in objects(part(body.get("content")).get("parts")):
            channels[f"{candidate}" if "text" in piece else f"call {len(channels)}"].append(text_of(piece))


READERS = {"chat": read_chat, "responses": read_responses, "messages": read_messages, "gemini": read_gemini}


def reply_texts(api: Api, body: str) -> list[str]:
    channels: Channels = defaultdict(list)
    for event in events(body):
        READERS[api.name](event, channels)
    return [text for text in map("".join, channels.values()) if text]
