"""Time each feature through each interface that users call, and print the figures as Markdown.

    .tools/python3.9/bin/python tests/bench/table.py [--python PYTHON] [SECTION...]

It needs Linux, GNU time, and what .ci/run installs. It moves itself into a loopback-only network
namespace, and installs the guard in throw-away HOMEs. It exits 1 if a target is missed.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cases"), str(TESTS.parent / "hooks")]

from measuring import Bench  # noqa: E402

from support.homes import need  # noqa: E402

SECTIONS = (
    "hosts",
    "features",
    "texts",
    "limits",
    "work",
    "streams",
    "commands",
    "records",
    "proxies",
)


def arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--python", default="/usr/bin/python3", help="the one that runs the guard")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"There is no section {min(unknown)}. Choose from {', '.join(SECTIONS)}.")
    return args


def main():
    args = arguments()
    if not args.inside:
        os.execvp("unshare", ["unshare", "-rn", sys.executable, *sys.argv, "--inside"])
    subprocess.run([need("ip"), "link", "set", "lo", "up"], check=True)
    sys.stdout.reconfigure(line_buffering=True)
    python, started = os.path.realpath(need(args.python)), time.monotonic()
    version = subprocess.check_output([python, "--version"], text=True).strip()
    print(f"{version} on {os.cpu_count()} cores, at a load of {os.getloadavg()[0]:.1f}.")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), python)
        for name in args.sections or SECTIONS:
            section = importlib.import_module(f"sections.{name}")
            print(f"\n## {section.TITLE}")
            section.run(bench)
    print("\n## Targets")
    all_met = bench.show_targets()
    print(f"\nThis took {time.monotonic() - started:.0f} seconds.")
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
