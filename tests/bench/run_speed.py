"""What `fg run` and Claude Code's filter cost, on Linux: python tests/bench/run_speed.py

Speeds and start-up costs are CPU time, so that other load counts little. Delays are by the clock.
"""

import json
import os
import platform
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from mask_stream import inputs  # noqa: E402

from support.homes import PYTHON, ROOT, Home  # noqa: E402

SIZE = 30_000_000
RUN = [PYTHON, ROOT / "fg", "run", "--"]


def usage_of(home, command):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(command, cwd=home.workspace, env=home.env, **options)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage


def cost(home, command, times=1):
    """The least CPU time, in seconds, its children's included."""
    usages = [usage_of(home, command) for _ in range(times)]
    return min(usage.ru_utime + usage.ru_stime for usage in usages)


def write_env(home, count):
    rng = random.Random(count)
    lines = [f"SECRET_{number}={rng.randbytes(12).hex()}\n" for number in range(count)]
    home.write("app/.env", "".join(lines))


def speeds(home):
    texts = inputs()
    for name in ("a log", "source code"):
        data = texts[name].encode()
        path = home.write("input.txt", (data * (SIZE // len(data) + 1))[:SIZE])
        for count in (0, 10, 200):
            write_env(home, count)
            seconds = cost(home, [*RUN, "cat", path]) - cost(home, [*RUN, "true"], 3)
            print(f"{name}, {count} known values: {SIZE / 1e6 / seconds:.0f} MB/s")


def delays(home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*RUN, "cat"], cwd=home.workspace, env=home.env, **pipes) as process:
        for name, text in (("a line", b"GET /health\n"), ("a prompt", b"Name: ")):
            taken = []
            for _ in range(50):
                started = time.perf_counter()
                process.stdin.write(text)
                process.stdout.read(100)
                taken.append((time.perf_counter() - started) * 1000)
            print(f"{name}: median {statistics.median(taken):.1f} ms")


def claudes_filter(home):
    env_file = home.write(".claude/session-env/1/hook.sh", "")
    event = {"hook_event_name": "SessionStart", "session_id": "1", "transcript_path": ""}
    hook = [PYTHON, home.path / ".claude/hooks/agent_guardrail.py", "claude"]
    home.run(hook, json.dumps(event), env={"CLAUDE_ENV_FILE": str(env_file)})
    filtered = cost(home, ["bash", "-c", env_file.read_text() + "echo hello"], 10)
    added = filtered - cost(home, ["bash", "-c", "echo hello"], 10)
    bare = cost(home, [PYTHON, "-c", ""], 10)
    print(f"Claude Code's filter: {added * 1000:.0f} ms; a bare Python: {bare * 1000:.0f} ms")


def main(home):
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    home.install("--agent", "claude")
    write_env(home, 10)
    claudes_filter(home)
    print(f"run's start: {cost(home, [*RUN, 'true'], 10) * 1000:.0f} ms")
    speeds(home)
    delays(home)
    print("Load over the last minute:", round(os.getloadavg()[0], 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Home(Path(folder) / "home"))
