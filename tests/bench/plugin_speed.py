"""The CPU time of a harmless command under the Claude Code plugin, and under an install."""

import json
import resource
import statistics
import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / name) for name in ("", "cases")]

from support.homes import ROOT, Home  # noqa: E402

RUNS = 20


def children_ms():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def measure(home, hooks_file):
    command = json.loads(hooks_file.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    payload = json.dumps({"hook_event_name": "PreToolUse", "transcript_path": "", **call})
    times = []
    for _ in range(RUNS):
        started = children_ms()
        result = home.run(["sh", "-c", command], payload, env={"CLAUDE_PLUGIN_ROOT": str(ROOT)})
        times.append(children_ms() - started)
        assert (result.returncode, result.stdout) == (0, ""), result.stdout
    return f"{statistics.median(times):.1f} ms"


def main():
    with tempfile.TemporaryDirectory() as folder:
        home, plugin = Home(Path(folder, "home")), ROOT / ".claude-plugin/hooks.json"
        settings = home.write(".claude/settings.json", '{"enabledPlugins": {"fg@fg": true}}')
        print("the plugin:", measure(home, plugin))
        home.install("--agent", "claude")
        print("an install:", measure(home, settings))
        print("the plugin, giving way to it:", measure(home, plugin))


if __name__ == "__main__":
    main()
