"""A model that speaks four vendors' streaming APIs, makes given tool calls, and records input."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit


class Call(NamedTuple):
    tool: str
    arguments: object


def anthropic(call, turn):
    usage = {"input_tokens": 1, "output_tokens": 1}
    block = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    message = {
        "id": f"msg_{turn}",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": usage,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def gemini(call, turn):
    piece = (
        {"functionCall": {"name": call.tool, "args": call.arguments}} if call else {"text": "done"}
    )
    return [
        {"candidates": [{"content": {"role": "model", "parts": [piece]}, "finishReason": "STOP"}]}
    ]


def responses(call, turn):
    item = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "done"}],
    }
    if call:
        namespace, _, name = call.tool.rpartition(".")
        item = {"call_id": f"call_{turn}", "name": name}
        if namespace:
            item["namespace"] = namespace
        if isinstance(call.arguments, str):
            item.update(type="custom_tool_call", input=call.arguments)
        else:
            item.update(type="function_call", arguments=json.dumps(call.arguments))
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"response_{turn}"}},
    ]


def chat(call, turn):
    delta = {"role": "assistant", "content": "done"}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        calls = [{"index": 0, "id": f"call_{turn}", "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    return [{"id": f"chat_{turn}", "choices": [choice]}, "[DONE]"]


APIS = {
    "/v1/messages": anthropic,
    ":streamGenerateContent": gemini,
    "/responses": responses,
    "/completions": chat,
}


def as_stream(events):
    for event in events:
        if isinstance(event, str):
            yield f"data: {event}\n\n"
        elif "type" in event:
            yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
        else:
            yield f"data: {json.dumps(event)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        status, kind, text = self.server.answer(path, json.loads(raw or "{}"))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, *args):
        pass


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, calls, routes, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.calls = [Call(*call) for call in calls]
        self.routes = routes
        self.asked = []
        self.served = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path, body):
        for ending, reply in self.routes.items():
            if path.endswith(ending):
                self.served.append({"path": path, "body": body})
                return 200, "application/json", json.dumps(reply)
        if body:
            self.asked.append(body)
        for ending, api in APIS.items():
            if path.endswith(ending):
                call = self.calls.pop(0) if self.calls and body.get("tools") else None
                return 200, "text/event-stream", "".join(as_stream(api(call, len(self.asked))))
        return 404, "application/json", "{}"
