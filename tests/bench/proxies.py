"""Time the two proxies against the direct path in the same run, with local rules: python tests/bench/proxies.py

It needs pytest importable, for the tests' own helpers, and `ps`. It exits 1 if a target is missed.
"""

import contextlib
import http.client
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from model_standin import PATHS, Model, sse, stream  # noqa: E402
from proxy_support import ECHO_SERVER, Ingress, McpProxy, Program, call  # noqa: E402
from support import PYTHON, Home, fake  # noqa: E402

MANY = 10_000
missed = []


def report(name, value, target, unit, detail=""):
    if value > target:
        missed.append(name)
    print(f"{name:<54}{value:>7.2f} {unit:<4} target {target:<3} {detail}")


def compare(name, target, direct, proxied, rounds):
    """The two paths take turns, so that both meet the same load."""
    pairs = [(direct(number), proxied(number)) for number in range(rounds + 20)][20:]
    before, after = (statistics.median(times) * 1000 for times in zip(*pairs))
    report(name, after - before, target, "ms", f"direct {before:.2f}, proxied {after:.2f}")


def growth(name, program, once):
    def megabytes():
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(program.process.pid)])) / 1024

    before = megabytes()
    for number in range(MANY):
        once(number)
    report(f"{name}: memory added by {MANY:,} calls", megabytes() - before, 2, "MiB", f"from {before:.1f}")


def mcp_call(program):
    def once(number):
        started = time.perf_counter()
        assert "isError" not in program.ask(call(number, message=f"hello {number}"))["result"]
        return time.perf_counter() - started

    return once


def first_byte(connection, body):
    def once(number):
        data = body(number)
        started = time.perf_counter()
        connection.request("POST", PATHS["messages"], data)
        reply = connection.getresponse()
        reply.read(1)
        elapsed = time.perf_counter() - started
        assert reply.status == 200 and reply.read()
        return elapsed

    return once


def model_request(text, turns, lead=""):
    """100 KB in so many turns. Each turn of each request is new to the proxy."""
    text, size = (text * (100_000 // len(text) + 1))[:100_000], 100_000 // turns

    def body(number):
        texts = [
            f"{number}.{turns}.{len(lead)} {lead * (at == 0)}{text[at * size : (at + 1) * size]}" for at in range(turns)
        ]
        messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
        return json.dumps({"model": "m", "stream": True, "messages": messages}).encode()

    return body


def streams(model, ingress):
    together = threading.Barrier(100, timeout=60)

    def chunks(name):
        return [sse({"type": "content_block_delta", "delta": {"text": f"{name} {n}"}}) for n in range(200)]

    def lost(name):
        return ingress.fetch(PATHS["messages"], {"model": name, "messages": []}).raw != b"".join(chunks(name))

    model.answer = lambda request: (together.wait(), stream(request, chunks(request.body["model"])))[1]
    with ThreadPoolExecutor(100) as pool:
        report("ingress: damaged among 100 parallel streams", sum(pool.map(lost, range(100))), 0, "")


def main(home):
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    with Program(home, [PYTHON, ECHO_SERVER, os.devnull]) as server, McpProxy(home) as proxy:
        compare("mcp-proxy: added to a small call", 2, mcp_call(server), mcp_call(proxy), 1000)
        growth("mcp-proxy", proxy, mcp_call(proxy))
    prose = "The quick brown fox reads the build log, and then it fixes the failing test. "
    code = Path(http.client.__file__).read_text() + Path(subprocess.__file__).read_text()
    bodies = {
        "prose, 1 turn": model_request(prose, 1),
        "code, 1 turn": model_request(code, 1),
        "code, 41 turns": model_request(code, 41),
        "code, 501 turns": model_request(code, 501),
        "code, 41 turns, a secret": model_request(code, 41, fake("{{github_pat}} ")),
    }
    with Model() as model, Ingress(home, model.url) as ingress, ingress.connect() as proxied:
        with contextlib.closing(http.client.HTTPConnection(model.url.removeprefix("http://"))) as direct:
            for name, body in bodies.items():
                compare(
                    f"ingress: added to 100 KB ({name})", 10, first_byte(direct, body), first_byte(proxied, body), 100
                )
                model.requests.clear()
        growth("ingress", ingress, first_byte(proxied, lambda number: json.dumps({"messages": [f"hello {number}"]})))
        streams(model, ingress)
    print("Load over the last minute:", round(os.getloadavg()[0], 1))
    return 1 if missed else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Home(Path(folder) / "home")))
