"""The speed, delay and memory of `fg mask`, on Linux: python tests/bench/mask_stream.py

Speeds are in the command's own CPU time, less its start, so that other load counts little.
"""

import os
import platform
import random
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.homes import PYTHON, ROOT, Home, fake  # noqa: E402
from support.proxies import fg, limited  # noqa: E402

SIZE = 100_000_000
COMMAND = [*limited("-v 400000"), PYTHON, ROOT / "fg", "mask"]


def cost(home, path, piped):
    """CPU seconds."""
    with open(path, "rb") as file:
        feeder = subprocess.Popen(["cat"], stdin=file, stdout=subprocess.PIPE) if piped else None
        source = feeder.stdout if feeder else file
        process = subprocess.Popen(COMMAND, stdin=source, stdout=subprocess.DEVNULL, env=home.env)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and not (feeder and feeder.wait())
    return usage.ru_utime + usage.ru_stime


def log_line(number, milliseconds):
    moment = f"2026-01-01T12:00:{number % 60:02}Z"
    return f"{moment} INFO [http] GET /api/orders/{number} 200 in {milliseconds} ms\n"


def inputs():
    rng = random.Random(1)
    log = "".join(log_line(number, rng.randrange(99)) for number in range(20_000))
    trace = f" trace={rng.getrandbits(128):032x}\n"
    library = Path(sysconfig.get_path("stdlib"))
    return {
        "a log": log,
        "a log, one token in 1.3 MB": log + fake("{{github_pat}}\n"),
        "a log, one named password in 1.3 MB": log + fake("password={{password}}\n"),
        "a log with no line ends": log.replace("\n", " "),
        "a log with a trace id on each line": log.replace("\n", trace),
        "source code": "".join(path.read_text("utf-8") for path in library.glob("*.py")),
    }


def delay(masking, text):
    started = time.perf_counter()
    masking.send(text.encode())
    masking.line()
    return (time.perf_counter() - started) * 1000


def main(home):
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    start = cost(home, os.devnull, piped=True)
    for name, text in inputs().items():
        path = home.write("input.txt", (text * (SIZE // len(text) + 1)).encode()[:SIZE])
        from_pipe = SIZE / 1e6 / (cost(home, path, piped=True) - start)
        from_file = SIZE / 1e6 / (cost(home, path, piped=False) - start)
        print(f"{name:<40}{from_pipe:4.0f} MB/s from a pipe, {from_file:4.0f} from a file")
    with fg(home, "mask") as masking:
        delay(masking, fake("GET /health {{github_pat}}\n"))  # This waits for its start.
        lines = [fake("GET /health {{github_pat}}\n", number) for number in range(1000)]
        delays = [delay(masking, line) for line in lines]
        print(f"a line: median {statistics.median(delays):.2f} ms, slowest {max(delays):.1f} ms")
        cut_key = "\n".join(fake("{{rsa_private_key}}").split("\n")[:3])
        held = delay(masking, cut_key + "\nGET /health\n")
        print(f"the line after a key that was cut short: {held:.0f} ms")
        masking.send(path.read_bytes().replace(b"\n", b" "))
        print(f"peak memory after 100 MB: {masking.peak_megabytes():.0f} MB")
    print("Load over the last minute:", round(os.getloadavg()[0], 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Home(Path(folder) / "home"))
