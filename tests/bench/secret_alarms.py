"""Count false alarms of the path and secret rules: secret_alarms.py [--paths LIST] [FOLDER...]

Each text file below a folder is judged as a read of that file would be. The second figure is for
the same text pasted into a prompt, where a value beside a telling name counts too.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "hooks"))

from cursor_guardrail import (
    MAX_PAYLOAD,
    READ,
    Action,
    Effect,
    Settings,
    find_secrets,
    rule_findings,
)

SETTINGS = Settings("", FG_BACKEND="local")


def read_findings(path, text):
    return rule_findings(Action("read", SETTINGS, effects=[Effect(READ, str(path), text)]))


def text_files(folder):
    for path in folder.resolve().rglob("*"):
        if not path.is_file() or path.stat().st_size > MAX_PAYLOAD:
            continue
        data = path.read_bytes()
        if b"\0" not in data:
            yield path, data.decode("utf-8", "replace")


def count_paths(listing):
    paths = listing.read_text().splitlines()
    flagged = [path for path in paths if read_findings("/nowhere/" + path, "")]
    print(f"{len(flagged)} of {len(paths)} paths flagged", *flagged, sep="\n  ")


def count_files(folder, show):
    files = reads = prompts = 0
    for path, text in text_files(folder):
        files += 1
        if findings := read_findings(path, text):
            reads += 1
            print(f"  {findings[0].rule}: {findings[0].reason}")
        if secrets := find_secrets(text):
            prompts += 1
            if show and not findings:
                excerpt = text[max(0, secrets[0].start - 30) : secrets[0].end]
                print(f"    {path.name}: {excerpt[:110]!r}")
    print(f"{folder}: of {files} text files, {reads} denied as a read and {prompts} as a prompt")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--paths", type=Path, help="a file of harmless paths, one a line")
    parser.add_argument(
        "--show", action="store_true", help="also show what a prompt would be blocked for"
    )
    args = parser.parse_args()
    if args.paths:
        count_paths(args.paths)
    for folder in args.folders:
        count_files(folder, args.show)


if __name__ == "__main__":
    main()
