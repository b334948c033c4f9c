"""A scripted stdio server: echo_server.py RECORD. It appends every line that it gets to RECORD.

A request is answered with "done", unless it names a file of bytes to send instead (`"play": PATH`)
or asks for no answer (`"silent": true`).
"""

import json
import sys

DONE = {"content": [{"type": "text", "text": "done"}]}


def wants_answer(message):
    is_request = isinstance(message, dict) and "id" in message and "method" in message
    return is_request and not message.get("silent")


def answer(request):
    return {"jsonrpc": "2.0", "id": request["id"], "result": DONE}


def output_for(message):
    if isinstance(message, dict) and "play" in message:
        with open(message["play"], "rb") as file:
            return file.read()
    if wants_answer(message):
        return json.dumps(answer(message)).encode() + b"\n"
    if isinstance(message, list) and any(map(wants_answer, message)):
        answers = [answer(request) for request in message if wants_answer(request)]
        return json.dumps(answers).encode() + b"\n"
    return b""


with open(sys.argv[1], "ab", buffering=0) as record:
    for line in sys.stdin.buffer:
        record.write(line)
        try:
            message = json.loads(line)
        except ValueError:
            continue
        sys.stdout.buffer.write(output_for(message))
        sys.stdout.buffer.flush()
