"""Both proxies, the MCP server and the SDK, under local rules."""

import contextlib
import http.client
import itertools
import json
import os
import re
import statistics
import time

import inputs
from measuring import FACTORS, Cost, Job, measure_growth

from support.homes import ROOT
from support.model_standin import PATHS, Model, sse, stream
from support.proxies import ECHO_SERVER, Program, as_line, call

TITLE = "The proxies and the SDK"
SIZE = 100_000
WARM_UP = 3
SDK = """import sys
sys.path.insert(0, sys.argv[1])
from fg_proxy.sdk import check_tool_call, mask
"""
SDK_CHECKS = """for number in range(int(sys.argv[2])):
    assert check_tool_call("bash", {"command": f"npm test -- part{number}"}, local=True)"""


def clocked(exchange, number):
    started = time.perf_counter()
    exchange(number)
    return (time.perf_counter() - started) * 1000


def served(proxy, proxied, direct, rounds):
    """The proxy's cost for one exchange, and the median time that it adds by the clock."""
    for number in range(WARM_UP):
        proxied(rounds + number)
    before = proxy.cpu_seconds()
    added = [clocked(proxied, number) - clocked(direct, number) for number in range(rounds)]
    cost = Cost((proxy.cpu_seconds() - before) * 1000 / rounds, proxy.peak_megabytes())
    return cost, statistics.median(added)


def mcp_exchange(bench, home, size, rounds):
    """A call whose result is a text of this size, which the proxy has not seen before."""
    text = inputs.text("source code", size)
    for number in range(rounds + WARM_UP):
        result = {"content": [{"type": "text", "text": f"{number} {text}"}]}
        home.write(f"reply{number}", as_line({"jsonrpc": "2.0", "id": number, "result": result}))

    def asking(program):
        def exchange(number):
            message = {**call(number, message="hello"), "play": f"{home.path}/reply{number}"}
            assert "isError" not in program.ask(message)["result"]

        return exchange

    server = [bench.python, ECHO_SERVER, os.devnull]
    command = ["fg-hooks", "mcp-proxy", "--", *server]
    with Program(home, server) as direct, Program(home, command) as proxy:
        return served(proxy, asking(proxy), asking(direct), rounds)


def request_body(size, turns, is_new):
    """Gives a request for a number. With `is_new`, all its turns are new to the proxy."""
    text, step = inputs.text("source code", size), size // turns

    def body(number):
        parts = [f"{number if is_new else 0} {text[n * step :][:step]}" for n in range(turns)]
        roles = zip(itertools.cycle(["user", "assistant"]), [*parts, f"Go on, {number}"])
        messages = [{"role": role, "content": part} for role, part in roles]
        return json.dumps({"model": "m", "stream": True, "messages": messages}).encode()

    return body


def model_exchange(home, body, rounds, reply_size=0):
    bodies = [body(number) for number in range(rounds + WARM_UP)]
    event = sse({"type": "content_block_delta", "delta": {"text": "The quick brown fox. " * 4}})

    def asking(connection):
        def exchange(number):
            connection.request("POST", PATHS["messages"], bodies[number])
            reply = connection.getresponse()
            assert reply.status == 200 and reply.read()

        return exchange

    def connect(url):
        return contextlib.closing(http.client.HTTPConnection(url.removeprefix("http://")))

    with Model() as model:
        if reply_size:
            model.answer = lambda request: stream(request, [event] * (reply_size // len(event)))
        with Program(home, ["fg-hooks", "ingress", "--upstream", model.url, "--port", 0]) as proxy:
            url = re.search(r"http://\S+:\d+", proxy.line().decode())[0]
            with connect(url) as proxied, connect(model.url) as direct:
                return served(proxy, asking(proxied), asking(direct), rounds)


def exchanges(bench, home):
    def request(turns, is_new=True):
        return lambda n: model_exchange(home, request_body(SIZE * n, turns * n, is_new), 100 // n)

    cases = {
        "`mcp-proxy`: a result of 100 bytes": lambda n: mcp_exchange(bench, home, 100 * n, 500),
        "`mcp-proxy`: a result of 100 KB": lambda n: mcp_exchange(bench, home, SIZE * n, 100 // n),
        "`ingress`: 100 KB in 1 new turn": request(1),
        "`ingress`: 100 KB in 500 new turns": request(500),
        "`ingress`: 100 KB in 40 turns, seen before": request(40, is_new=False),
        "`ingress`: a streamed reply of 100 KB": lambda n: model_exchange(
            home, request_body(100, 1, True), 30 // n, SIZE * n
        ),
    }
    results = {name: [case(factor) for factor in FACTORS] for name, case in cases.items()}
    costs = {name: [cost for cost, _ in pair] for name, pair in results.items()}
    added = {name: pair[0][1] for name, pair in results.items()}
    bench.show_growth("One exchange", costs, **{"Added by the clock, ms": added})


def programs(bench, home):
    def sdk(code, *arguments, stdin=""):
        return Job(home, [bench.python, "-c", SDK + code, ROOT / "hooks", *arguments], stdin)

    def server(factor):
        message = call(1, "mask_text", text=inputs.text("source code", SIZE * factor))
        return Job(home, ["fg-hooks", "mcp-server"], as_line(message), says="result")

    cases = {
        "`mcp-server`: masking 100 KB": server,
        "SDK: `mask` of 0.5 MB of a notebook": lambda n: sdk(
            "mask(sys.stdin.read())", stdin=inputs.text("notebook", n * inputs.MB // 2)
        ),
        "SDK: `mask` of 0.5 MB of source code, line by line": lambda n: sdk(
            "mask(sys.stdin.readlines())", stdin=inputs.text("source code", n * inputs.MB // 2)
        ),
        "SDK: 100 calls of `check_tool_call`": lambda n: sdk(SDK_CHECKS, str(100 * n)),
    }
    bench.show_growth("With its start", measure_growth(cases, rounds=1))


def run(bench):
    home = bench.home()
    # A first start compiles the modules, which would be the peak.
    mcp_exchange(bench, home, size=100, rounds=1)
    model_exchange(home, request_body(100, 1, True), rounds=1)
    exchanges(bench, home)
    programs(bench, home)
