"""A scripted stdio server: echo_server.py RECORD. It appends every line that it gets to RECORD.

A request is answered with "done", unless it names a file of bytes to send instead (`"play": PATH`) or asks
for no answer (`"silent": true`).
"""

import json
import sys


def answer(request):
    if (
        not isinstance(request, dict)
        or "id" not in request
        or "method" not in request
        or request.get("silent")
    ):
        return None
    return {
        "jsonrpc": "2.0",
        "id": request["id"],
        "result": {"content": [{"type": "text", "text": "done"}]},
    }


with open(sys.argv[1], "ab", buffering=0) as record:
    for line in sys.stdin.buffer:
        record.write(line)
        try:
            message = json.loads(line)
        except ValueError:
            continue
        if isinstance(message, dict) and "play" in message:
            with open(message["play"], "rb") as file:
                sys.stdout.buffer.write(file.read())
        elif (
            reply := list(filter(None, map(answer, message)))
            if isinstance(message, list)
            else answer(message)
        ):
            sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
        sys.stdout.buffer.flush()
