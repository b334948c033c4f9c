"""The official MCP client, for the peers' own Python.

It reads a job on standard input, and prints every answer.
"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters, types


async def sample(context, params):
    return types.CreateMessageResult(
        role="assistant", model="m", content=types.TextContent(type="text", text="sampled")
    )


async def session(command, steps, mode):
    server = StdioServerParameters(command=command[0], args=command[1:])
    async with Client(server, mode=mode, sampling_callback=sample) as client:
        answers = [await getattr(client, method)(*args) for method, *args in steps]
        return [
            answer.model_dump(mode="json", by_alias=True, exclude_none=True) for answer in answers
        ]


job = json.load(sys.stdin)
runs = [asyncio.run(session(command, job["steps"], job["mode"])) for command in job["commands"]]
print(json.dumps(runs))
