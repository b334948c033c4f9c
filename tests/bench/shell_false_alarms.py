"""Count the false alarms on a file of harmless commands: shell_false_alarms.py COMMANDS.jsonl

Each line is {"value": COMMAND}. The commands are judged, never run, in a throw-away workspace that holds a .env file.
Every denial is printed, to be read before it is counted as wrong.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "cases")]

from support.homes import Home  # noqa: E402
from support.shell_batch import judge  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", type=argparse.FileType(encoding="utf-8-sig"))
    commands = [json.loads(line)["value"] for line in parser.parse_args().commands if line.strip()]
    if not commands:
        parser.error("the file holds no commands")
    with tempfile.TemporaryDirectory() as folder:
        results = judge(Home(Path(folder) / "home").furnish(), commands)
    denials = [
        (command, result["findings"])
        for command, result in zip(commands, results)
        if result["findings"]
    ]
    for command, findings in denials:
        print(f"{findings[0][0]:24} {json.dumps(command)[:200]}")
    seconds = sorted(result["seconds"] for result in results)
    print(f"{len(denials)} of {len(commands)} blocked ({len(denials) / len(commands):.2%})")
    print(
        f"CPU time per command: median {seconds[len(seconds) // 2] * 1e3:.2f} ms, most {seconds[-1] * 1e3:.0f} ms"
    )


if __name__ == "__main__":
    main()
