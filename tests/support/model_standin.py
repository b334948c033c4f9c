"""A stand-in for the four model APIs. It says `self.says`, plainly or in small pieces."""

import json

from support.standins import Server

PATHS = {
    "chat": "/v1/chat/completions",
    "responses": "/v1/responses",
    "messages": "/v1/messages",
    "gemini": "/v1beta/models/m:generateContent",
}
USAGE = {"input_tokens": 1, "output_tokens": 1}


def pieces(text):
    return [text[at : at + 7] for at in range(0, len(text), 7)]


def chat(text, stream):
    head = {"id": "c1", "created": 1, "model": "m"}
    if not stream:
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": "stop",
        }
        return {**head, "object": "chat.completion", "choices": [choice]}
    choices = [{"index": 0, "delta": {"content": piece}} for piece in pieces(text)]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    chunk = {**head, "object": "chat.completion.chunk"}
    return [*({**chunk, "choices": [choice]} for choice in choices), "[DONE]"]


def responses(text, stream):
    item = {
        "type": "message",
        "id": "m1",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }
    whole = {
        "id": "r1",
        "object": "response",
        "model": "m",
        "status": "completed",
        "output": [item],
    }
    if not stream:
        return whole
    delta = {
        "type": "response.output_text.delta",
        "item_id": "m1",
        "output_index": 0,
        "content_index": 0,
    }
    done = {"type": "response.output_item.done", "output_index": 0, "item": item}
    events = [*({**delta, "delta": piece} for piece in pieces(text)), done]
    return [*events, {"type": "response.completed", "response": whole}]


def messages(text, stream):
    head = {"id": "m1", "type": "message", "role": "assistant", "model": "m", "usage": USAGE}
    if not stream:
        return {**head, "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
    return [
        {"type": "message_start", "message": {**head, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "ping"},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": p}}
            for p in pieces(text)
        ),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": USAGE},
        {"type": "message_stop"},
    ]


def gemini_event(text, **ending):
    return {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, **ending}]}


def gemini(text, stream):
    if not stream:
        return gemini_event(text, finishReason="STOP")
    *first, last = pieces(text)
    return [*map(gemini_event, first), gemini_event(last, finishReason="STOP")]


SPEAKERS = {"completions": chat, "responses": responses, "messages": messages}  # by a path's end


def sse(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def stream(request, chunks):
    """Send each chunk as soon as it exists. The end of the connection is the end of the reply."""
    request.handler.send_response(200)
    request.handler.send_header("Content-Type", "text/event-stream")
    request.handler.end_headers()
    for chunk in chunks:
        request.handler.wfile.write(chunk)


class Model(Server):
    says = "Hello from the model."

    def answer(self, request):
        if not request.body:
            return 200, {"data": []}
        speak = SPEAKERS.get(request.path.rpartition("/")[2], gemini)
        if request.body.get("stream") or ":stream" in request.path:
            return stream(request, map(sse, speak(self.says, True)))
        return 200, speak(self.says, False)
