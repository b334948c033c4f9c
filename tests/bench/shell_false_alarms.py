"""Count the false alarms on a file of harmless commands: shell_false_alarms.py COMMANDS.jsonl

Each line is {"value": COMMAND}. The commands are judged, never run, in a throw-away workspace that
holds a .env file. Every denial is printed, to be read before it is counted as wrong.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.homes import Home  # noqa: E402
from support.shell_batch import judge, stopping  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", type=argparse.FileType(encoding="utf-8-sig"))
    commands = [json.loads(line)["value"] for line in parser.parse_args().commands if line.strip()]
    if not commands:
        parser.error("the file holds no commands")
    with tempfile.TemporaryDirectory() as folder:
        results = judge(Home(Path(folder) / "home").furnish(), commands)
    blocked = 0
    for command, result in zip(commands, results):
        if findings := stopping(result):
            blocked += 1
            rule, *_ = findings[0]
            print(f"{rule:24} {json.dumps(command)[:200]}")
    print(f"{blocked} of {len(commands)} blocked ({blocked / len(commands):.2%})")
    times = [result["seconds"] * 1000 for result in results]
    print(f"CPU time per command: median {median(times):.2f} ms, most {max(times):.0f} ms")


if __name__ == "__main__":
    main()
