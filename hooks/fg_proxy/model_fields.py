"""Where a model request holds text: everywhere, but for what the API must get back exactly."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from cursor_guardrail import MAX_DEPTH, TooLarge, as_dict
from fg_proxy import wire
from fg_proxy.wire import Json

# Masks are numbered in this order, whatever the order of the body's keys, so that a new turn
# renumbers nothing.
TOOLS = ("tools", "functions")
ROOTS = (
    "system",
    "instructions",
    "systemInstruction",
    "system_instruction",
    "prompt",
    "messages",
    "input",
    "contents",
    "prediction",
)
WRAPPERS = ("generateContentRequest", "generate_content_request")
# These hold text even beside a signature, which then belongs to the model's hidden reasoning.
TEXT = {
    "text",
    "content",
    "refusal",
    "output",
    "stdout",
    "stderr",
    "logs",
    "code",
    "title",
    "context",
    "cited_text",
    "summary",
    "error",
    "reason",
}
# These hold whatever a tool takes or gives, so all that is in them is text.
FREE = {"arguments", "input", "args", "response", "action", "operation", "variables", "queries"}
# With a single word in them, these are the API's own terms, and nothing that anybody said.
LABELS = {
    "status",
    "phase",
    "detail",
    "format",
    "language",
    "outcome",
    "media_type",
    "mime_type",
    "mimeType",
}
# The API checks these against a signature, or can read them only whole.
SEALED_TYPES = ("thinking", "redacted_thinking", "reasoning", "compaction", "reasoning.encrypted")
SEALED_FIELDS = {"extra_content", "cache_control", "metadata", "partMetadata", "part_metadata"}

# A field's name is read as its words, so that each row covers call_id, callId and their like.
SIGNING_WORDS = {"signature", "signatures", "opaque"}
SEALING_WORDS = {*SIGNING_WORDS, *("encrypted", "fingerprint", "b64", "base64")}
HANDLE_ENDINGS = ("id", "ids", "identifier", "cursor")
HANDLE_FIELDS = {
    "type",
    "role",
    "model",
    "name",
    "tool_name",
    "server_name",
    "server_label",
    "user",
}
LINK_ENDINGS, LINK_STARTS = (
    ("url", "uri", "urls", "uris"),
    ("https://", "http://", "gs://", "data:"),
)
MEDIA_FIELDS = ("data", "file_data", "bytes")
MEDIA_MARKS = {"media_type", "mime_type", "mimeType", "format", "filename"}
MEDIA_PARENTS = ("inlineData", "inline_data", "input_audio", "audio", "file")
MEDIA_TYPES = {"base64": "data", "input_file": "file_data", "image_generation_call": "result"}
# Outside the conversation, these hold credentials that are meant for the API.
LOGIN_WORDS = {
    "key",
    "apikey",
    "token",
    "secret",
    "secrets",
    "password",
    "credential",
    "credentials",
    "headers",
    "env",
}
LOGIN_WORDS |= {"auth", "authorization", "authentication", "connection"}


def request_slots(body: Json) -> Iterator[wire.Slot]:
    """Every place in a request that holds text."""
    for request in (body, *(as_dict(body.get(key)) for key in WRAPPERS)):
        yield from description_slots([request.get(key) for key in TOOLS])
        yield from setting_slots(request, [key for key in TOOLS if key in request])
        for key in ROOTS:
            if key in request:
                yield from text_slots(request, key, True)
        yield from setting_slots(request, sorted(set(request) - {*TOOLS, *ROOTS, *WRAPPERS}))


def description_slots(value: Any, depth: int = 0) -> Iterator[wire.Slot]:
    """A tool's prose, even where it describes a parameter that is named like a credential."""
    if depth > MAX_DEPTH:
        raise TooLarge(wire.TOO_DEEP)
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, (dict, list)):
            yield from description_slots(item, depth + 1)
        elif key == "description":
            yield value, key


def setting_slots(holder: Any, keys: Iterable[Any], depth: int = 0) -> Iterator[wire.Slot]:
    """The text in fields outside the conversation: schemas, documents, options."""
    if depth > MAX_DEPTH:
        raise TooLarge(wire.TOO_DEEP)
    for key in keys:
        value = holder[key]
        if isinstance(key, str) and (is_opaque(holder, key) or LOGIN_WORDS & set(name_words(key))):
            continue
        if isinstance(value, str) or wire.is_lines(value):
            yield holder, key
        elif isinstance(value, list):
            yield from setting_slots(value, range(len(value)), depth + 1)
        elif isinstance(value, dict):
            yield from setting_slots(value, list(value), depth + 1)


def text_slots(
    holder: Any, key: Any, is_text: bool, depth: int = 0, signed: bool = False
) -> Iterator[wire.Slot]:
    """The text in a conversation. Unknown fields count, unless a signature may cover them."""
    if depth > MAX_DEPTH:
        raise TooLarge(wire.TOO_DEEP)
    value = holder[key]
    if is_text and (isinstance(value, str) or wire.is_lines(value)):
        yield holder, key
    elif isinstance(value, list):
        for at in range(len(value)):
            yield from text_slots(value, at, is_text, depth + 1, signed)
    elif (
        isinstance(value, dict)
        and value.get("type") not in SEALED_TYPES
        and value.get("thought") is not True
    ):
        yield from field_slots(value, key, depth + 1, signed or is_signed(value))


def field_slots(fields: Json, parent: Any, depth: int, signed: bool) -> Iterator[wire.Slot]:
    for name, item in fields.items():
        bare_result = (
            name in ("output", "content")
            and isinstance(item, dict)
            and not {"type", "parts"} & set(item)
        )
        if name in FREE or bare_result:
            yield fields, name
        elif name in TEXT or (name == "data" and fields.get("type") == "text"):
            signed_text = signed and fields.get("type") == "reasoning.text"
            yield from text_slots(fields, name, not signed_text, depth)
        elif not is_opaque(fields, name, parent):
            yield from text_slots(fields, name, not signed, depth, signed)


def name_words(name: str) -> tuple[str, ...]:
    return short_name_words(name) if len(name) < 100 else split_name(name)


def split_name(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall("[A-Z]?[a-z0-9]+|[A-Z]+", name)) or ("",)


short_name_words = functools.lru_cache(1024)(split_name)


def is_signed(fields: Json) -> bool:
    unknown = fields.keys() - TEXT - HANDLE_FIELDS
    return any(fields[name] and SIGNING_WORDS.intersection(name_words(name)) for name in unknown)


def is_opaque(fields: Json, name: str, parent: Any = None) -> bool:
    """Is this a signature, ciphertext, an id, a link or media? The last three hold no space."""
    value = fields[name]
    if name in HANDLE_FIELDS:
        return isinstance(value, str) and " " not in value
    named = name_words(name)
    if name in SEALED_FIELDS or SEALING_WORDS.intersection(named):
        return True
    if named[-1] in HANDLE_ENDINGS or is_media(fields, name, parent):
        return all(isinstance(item, str) and " " not in item for item in wire.listed(value))
    if named[-1] in LINK_ENDINGS:
        return all(
            isinstance(item, str) and item.startswith(LINK_STARTS) for item in wire.listed(value)
        )
    return False


def is_media(fields: Json, name: str, parent: Any) -> bool:
    if name in MEDIA_FIELDS and (parent in MEDIA_PARENTS or not MEDIA_MARKS.isdisjoint(fields)):
        return True
    return isinstance(fields.get("type"), str) and MEDIA_TYPES.get(fields["type"]) == name


def text_of(value: Any) -> str:
    """The text of a message, or of any part of one."""
    if value is None or isinstance(value, str):
        return value or ""
    found = (
        (key, as_text(holder[key])) for holder, key in text_slots([value], 0, True) if holder[key]
    )
    return "\n".join(text for key, text in found if key not in LABELS or " " in text)


def as_text(item: Any) -> str:
    if wire.is_lines(item):
        return "\n".join(item)
    return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
