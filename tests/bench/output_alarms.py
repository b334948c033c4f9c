"""Count how often masking alters what holds no secret, and how often it misses a password.

output_alarms.py [--outputs FOLDER] [--identifiers NODE_MODULES] [--passwords]

Each file in FOLDER is the saved output of a real tool. It is cut into outputs of 100 lines, about
what an agent reads at once. Every altered one is printed, since some hold real secrets.
"""

import argparse
import random
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "hooks"), str(ROOT / "tests")]

from cursor_guardrail import find_secrets  # noqa: E402
from support.detection import ALPHABETS, PLACES, generated, vanishes  # noqa: E402

LINES = 100
FORMS = ("const secret = {};", "const options = {{ secret: {} }};", "login(user, password={})")
TRIALS = 500


def report(what, altered, total):
    print(f"{what}: {altered} of {total:,} altered, {1000 * altered / total:.2f} in 1,000")


def count_outputs(folder):
    for path in sorted(folder.iterdir()):
        lines = path.read_text("utf-8", "replace").split("\n")
        outputs = ["\n".join(lines[at : at + LINES]) for at in range(0, len(lines), LINES)]
        altered = [(text, found[0]) for text in outputs if (found := find_secrets(text))]
        report(path.name, len(altered), len(outputs))
        for text, secret in altered:
            print(f"    {text[max(0, secret.start - 40) : secret.end][:120]!r}")


def count_identifiers(folder):
    names = set()
    for path in folder.rglob("*.[jt]s"):
        if path.is_file():
            # What stands in quotes is data, and may well be random.
            code = re.sub(r"""(["'`])(?:\\.|[^\\\n])*?\1""", "", path.read_text("utf-8", "replace"))
            names.update(re.findall(r"(?<![\w$\\/+])([A-Za-z_$][\w$]{0,59}) ?[=(:.,]", code))
    for form in FORMS:
        altered = [name for name in names if find_secrets(form.format(name))]
        report(form.format("NAME"), len(altered), len(names))
        print("   ", *altered[:20])


def count_passwords():
    rng = random.Random()
    for name, alphabet in ALPHABETS.items():
        trials = [(place, generated(rng, alphabet)) for place in list(PLACES) * TRIALS]
        vanished = sum(vanishes(find_secrets, *trial) for trial in trials)
        print(f"{name}: {vanished / len(trials):.2%} of {len(trials):,} vanish whole")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outputs", type=Path)
    parser.add_argument("--identifiers", type=Path)
    parser.add_argument("--passwords", action="store_true")
    args = parser.parse_args()
    if args.outputs:
        count_outputs(args.outputs)
    if args.identifiers:
        count_identifiers(args.identifiers)
    if args.passwords:
        count_passwords()


if __name__ == "__main__":
    main()
