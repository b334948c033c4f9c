"""A model that speaks four vendors' streaming APIs, makes the tool calls that it was given, and records its input."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


def anthropic(call, turn):
    usage = {"input_tokens": 1, "output_tokens": 1}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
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
    piece = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "done"}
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
        namespace, _, name = call[0].rpartition(".")
        item = {
            "call_id": f"call_{turn}",
            "name": name,
            **({"namespace": namespace} if namespace else {}),
        }
        if isinstance(call[1], str):
            item.update(type="custom_tool_call", input=call[1])
        else:
            item.update(type="function_call", arguments=json.dumps(call[1]))
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"response_{turn}"}},
    ]


def chat(call, turn):
    delta = {"role": "assistant", "content": "done"}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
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
        name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        yield f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw, path = (
            self.rfile.read(int(self.headers.get("Content-Length", 0))),
            urlsplit(self.path).path,
        )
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
        self.calls, self.routes, self.asked, self.served = list(calls), routes, [], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path, body):
        for ending, reply in self.routes.items():
            if path.endswith(ending):
                self.served.append({"path": path, "body": body})
                return 200, "application/json", json.dumps(reply)
        self.asked += [body] if body else []
        for ending, api in APIS.items():
            if path.endswith(ending):
                call = self.calls.pop(0) if self.calls and body.get("tools") else None
                return 200, "text/event-stream", "".join(as_stream(api(call, len(self.asked))))
        return 404, "application/json", "{}"
