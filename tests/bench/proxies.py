"""Time the two proxies against the direct path in the same run, with local rules.

    python tests/bench/proxies.py

It needs Linux, `ps`, and pytest importable, for the tests' own helpers. It exits 1 if a target is
missed.
"""

import contextlib
import http.client
import itertools
import json
import os
import platform
import resource
import socket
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

from support.homes import PYTHON, Home, fake  # noqa: E402
from support.model_standin import PATHS, Model, sse, stream  # noqa: E402
from support.proxies import ECHO_SERVER, Ingress, McpProxy, Program, call  # noqa: E402

MANY = 10_000
WARM_UP = 20
REQUEST_SIZE = 100_000
missed = []


def report(name, value, target, unit, detail=""):
    if value > target:
        missed.append(name)
    print(f"{name:<54}{value:>7.2f} {unit:<4} target {target:<3} {detail}")


def compare(name, target, direct, proxied, rounds):
    """The two paths take turns, so that both meet the same load."""
    pairs = [(direct(number), proxied(number)) for number in range(WARM_UP + rounds)]
    before, after = (statistics.median(times) * 1000 for times in zip(*pairs[WARM_UP:]))
    report(name, after - before, target, "ms", f"direct {before:.2f}, proxied {after:.2f}")


def megabytes(program):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(program.process.pid)])) / 1024


def growth(name, program, once):
    before = megabytes(program)
    for number in range(MANY):
        once(number)
    added = megabytes(program) - before
    report(f"{name}: memory added by {MANY:,} calls", added, 2, "MiB", f"from {before:.1f}")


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
    """100 KB in so many turns, after `lead`. Each turn of each request is new to the proxy."""
    text *= REQUEST_SIZE // len(text) + 1
    size = REQUEST_SIZE // turns
    parts = [text[at * size : (at + 1) * size] for at in range(turns)]
    parts[0] = lead + parts[0]

    def body(number):
        messages = [
            {"role": role, "content": f"{number}.{turns}.{len(lead)} {part}"}
            for role, part in zip(itertools.cycle(["user", "assistant"]), parts)
        ]
        return json.dumps({"model": "m", "stream": True, "messages": messages}).encode()

    return body


def small_request(number):
    return json.dumps({"messages": [f"hello {number}"]})


def delta(text):
    return sse({"type": "content_block_delta", "delta": {"text": text}})


def large_requests(model, proxied):
    prose = "The quick brown fox reads the build log, and then it fixes the failing test. "
    code = Path(http.client.__file__).read_text() + Path(subprocess.__file__).read_text()
    bodies = {
        "prose, 1 turn": model_request(prose, 1),
        "code, 1 turn": model_request(code, 1),
        "code, 41 turns": model_request(code, 41),
        "code, 501 turns": model_request(code, 501),
        "code, 41 turns, a secret": model_request(code, 41, fake("{{github_pat}} ")),
    }
    direct = http.client.HTTPConnection(model.url.removeprefix("http://"))
    with contextlib.closing(direct):
        for name, body in bodies.items():
            title = f"ingress: added to 100 KB ({name})"
            compare(title, 10, first_byte(direct, body), first_byte(proxied, body), rounds=100)
            model.requests.clear()


def streams(model, ingress):
    together = threading.Barrier(100, timeout=60)

    def chunks(name):
        return [delta(f"{name} {number}") for number in range(200)]

    def answer(request):
        together.wait()
        stream(request, chunks(request.body["model"]))

    def is_damaged(name):
        reply = ingress.fetch(PATHS["messages"], {"model": name, "messages": []})
        return reply.raw != b"".join(chunks(name))

    model.answer = answer
    with ThreadPoolExecutor(100) as pool:
        damaged = list(pool.map(is_damaged, range(100))).count(True)
    report("ingress: damaged among 100 parallel streams", damaged, 0, "")


def long_stream(model, ingress):
    event = delta("The quick brown fox. " * 40)
    count = 66_000_000 // len(event)
    model.answer = lambda request: stream(request, itertools.repeat(event, count))
    ingress.fetch(PATHS["messages"], {"messages": []})
    report("ingress: peak memory with a 66 MB stream", ingress.peak_megabytes(), 60, "MiB")


def hang_up(model, ingress):
    asked = threading.Event()
    closed = threading.Event()

    def stay_silent(request):
        asked.set()
        request.handler.connection.recv(1)
        closed.set()

    model.answer = stay_silent
    with ingress.connect() as connection:
        connection.request("POST", PATHS["messages"], '{"messages": []}')
        asked.wait(60)
    started = time.perf_counter()
    closed.wait(60)
    waited = (time.perf_counter() - started) * 1000
    report("ingress: closing a silent upstream after a cancel", waited, 200, "ms")


def no_descriptors(ingress, seconds=2):
    resource.prlimit(ingress.process.pid, resource.RLIMIT_NOFILE, (20, 20))
    with contextlib.ExitStack() as clients:
        for _ in range(60):
            clients.enter_context(socket.create_connection(("127.0.0.1", ingress.port)))
        before = ingress.cpu_seconds()
        time.sleep(seconds)
        share = (ingress.cpu_seconds() - before) / seconds
    report("ingress: CPU with no descriptors left", share * 100, 5, "%")


def main(home):
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    with Program(home, [PYTHON, ECHO_SERVER, os.devnull]) as server, McpProxy(home) as proxy:
        compare("mcp-proxy: added to a small call", 2, mcp_call(server), mcp_call(proxy), 1000)
        growth("mcp-proxy", proxy, mcp_call(proxy))
    with Model() as model, Ingress(home, model.url) as ingress, ingress.connect() as proxied:
        large_requests(model, proxied)
        growth("ingress", ingress, first_byte(proxied, small_request))
        streams(model, ingress)
    with Model() as model, Ingress(home, model.url) as ingress:
        long_stream(model, ingress)
        hang_up(model, ingress)
        no_descriptors(ingress)
    print("Load over the last minute:", round(os.getloadavg()[0], 1))
    return 1 if missed else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Home(Path(folder) / "home")))
