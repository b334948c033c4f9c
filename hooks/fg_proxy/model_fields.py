"""Where a model request holds text: everywhere, but for what the API must get back exactly."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from cursor_guardrail import MAX_DEPTH, as_dict, too_deep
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
SEALING_WORDS = {*SIGNING_WORDS, "encrypted", "fingerprint", "b64", "base64"}
HANDLE_ENDINGS = {"id", "ids", "identifier", "cursor"}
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
LINK_ENDINGS = {"url", "uri", "urls", "uris"}
LINK_STARTS = ("https://", "http://", "gs://", "data:")
MEDIA_FIELDS = {"data", "file_data", "bytes"}
MEDIA_MARKS = {"media_type", "mime_type", "mimeType", "format", "filename"}
MEDIA_PARENTS = {"inlineData", "inline_data", "input_audio", "audio", "file"}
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
    "auth",
    "authorization",
    "authentication",
    "connection",
}


def request_slots(body: Json) -> Iterator[wire.Slot]:
    """Every place in a request that holds text."""
    for request in (body, *(as_dict(body.get(key)) for key in WRAPPERS)):
        yield from description_slots([request.get(key) for key in TOOLS])
        yield from setting_slots(request, [key for key in TOOLS if key in request])
        for key in ROOTS:
            if key in request:
                yield from text_slots(request, key, is_text=True)
        yield from setting_slots(request, sorted(set(request) - {*TOOLS, *ROOTS, *WRAPPERS}))


def description_slots(value: Any, depth: int = 0) -> Iterator[wire.Slot]:
    """A tool's prose, even where it describes a parameter that is named like a credential."""
    if depth > MAX_DEPTH:
        raise too_deep()
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in members:
        if isinstance(item, (dict, list)):
            yield from description_slots(item, depth + 1)
        elif key == "description":
            yield value, key


def setting_slots(holder: Any, keys: Iterable[Any], depth: int = 0) -> Iterator[wire.Slot]:
    """The text in fields outside the conversation: schemas, documents, options."""
    if depth > MAX_DEPTH:
        raise too_deep()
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
        raise too_deep()
    value = holder[key]
    if is_text and (isinstance(value, str) or wire.is_lines(value)):
        yield holder, key
    elif isinstance(value, list):
        for at in range(len(value)):
            yield from text_slots(value, at, is_text, depth + 1, signed)
    elif isinstance(value, dict) and not is_sealed(value):
        yield from field_slots(value, key, depth + 1, signed or is_signed(value))


def is_sealed(block: Json) -> bool:
    return block.get("type") in SEALED_TYPES or block.get("thought") is True


def is_bare_result(name: str, item: Any) -> bool:
    """A tool's own object, where the API would also take a block of content."""
    if name not in ("output", "content") or not isinstance(item, dict):
        return False
    return "type" not in item and "parts" not in item


def field_slots(fields: Json, parent: Any, depth: int, signed: bool) -> Iterator[wire.Slot]:
    for name, item in fields.items():
        if name in FREE or is_bare_result(name, item):
            yield fields, name
        elif name in TEXT or (name == "data" and fields.get("type") == "text"):
            signed_text = signed and fields.get("type") == "reasoning.text"
            yield from text_slots(fields, name, not signed_text, depth)
        elif not is_opaque(fields, name, parent):
            yield from text_slots(fields, name, not signed, depth, signed)


def name_words(name: str) -> tuple[str, ...]:
    if len(name) < 100:  # The cache must not keep long ones alive.
        return short_name_words(name)
    return split_name(name)


def split_name(name: str) -> tuple[str, ...]:
    words = re.findall("[A-Z]?[a-z0-9]+|[A-Z]+", name) or [""]
    return tuple(word.lower() for word in words)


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
    items = wire.listed(value)
    if named[-1] in HANDLE_ENDINGS or is_media(fields, name, parent):
        return all(isinstance(item, str) and " " not in item for item in items)
    if named[-1] in LINK_ENDINGS:
        return all(isinstance(item, str) and item.startswith(LINK_STARTS) for item in items)
    return False


def is_media(fields: Json, name: str, parent: Any) -> bool:
    if name in MEDIA_FIELDS and (parent in MEDIA_PARENTS or not MEDIA_MARKS.isdisjoint(fields)):
        return True
    return isinstance(fields.get("type"), str) and MEDIA_TYPES.get(fields["type"]) == name


def text_of(value: Any) -> str:
    """The text of a message, or of any part of one."""
    if value is None or isinstance(value, str):
        return value or ""
    texts = []
    for holder, key in text_slots([value], 0, is_text=True):
        if not holder[key]:
            continue
        text = as_text(holder[key])
        if key not in LABELS or " " in text:
            texts.append(text)
    return "\n".join(texts)


def as_text(item: Any) -> str:
    if isinstance(item, str):
        return item
    if wire.is_lines(item):
        return "\n".join(item)
    return json.dumps(item, ensure_ascii=False)
