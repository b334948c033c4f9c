"""Fifty hooks at once, killed at random: python tests/bench/kill_storm.py [ROUNDS] [SEED]

It needs the test tools. Each round goes against snapshots, undo and allow-once, in a throw-away
HOME. It stops at the first claim that fails, and else prints what was run.
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "cases"), str(TESTS.parent / "hooks")]

from support.homes import Home  # noqa: E402
from support.storm import Storm  # noqa: E402


def main():
    rounds = int(sys.argv[1]) if sys.argv[1:] else 10
    with tempfile.TemporaryDirectory() as folder:
        storm = Storm(Home(Path(folder) / "home"), random.Random("".join(sys.argv[2:])))
        for number in range(1, rounds + 1):
            storm.snapshot_round()
            storm.allow_round()
            shutil.rmtree(storm.store)
            print(f"After round {number}: {dict(storm.counts)}", flush=True)


if __name__ == "__main__":
    main()
