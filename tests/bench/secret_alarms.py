"""Count false alarms of the path and secret rules: secret_alarms.py [--paths LIST] [FOLDER...]

Each text file below a folder is judged as a read of that file would be. The second figure is for the same text pasted
into a prompt, where a value beside a telling name counts too.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "hooks"))

from cursor_guardrail import READ, Action, Effect, Settings, find_secrets, rule_findings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="*", type=Path)
parser.add_argument("--paths", type=Path, help="a file of harmless paths, one a line")
parser.add_argument(
    "--show", action="store_true", help="also show what a prompt would be blocked for"
)
args = parser.parse_args()


def read_findings(path, text):
    action = Action("read", Settings("", FG_BACKEND="local"))
    action.effects = [Effect(READ, str(path), text)]
    return rule_findings(action)


if args.paths:
    paths = args.paths.read_text().splitlines()
    flagged = [path for path in paths if read_findings("/nowhere/" + path, "")]
    print(f"{len(flagged)} of {len(paths)} paths flagged", *flagged, sep="\n  ")

for folder in args.folders:
    files = reads = prompts = 0
    for path in folder.resolve().rglob("*"):
        if (
            not path.is_file()
            or path.stat().st_size > 32 << 20
            or b"\0" in (data := path.read_bytes())
        ):
            continue
        files, text = files + 1, data.decode("utf-8", "replace")
        if findings := read_findings(path, text):
            reads += 1
            print(f"  {findings[0].rule}: {findings[0].reason}")
        secrets = find_secrets(text)
        prompts += bool(secrets)
        if args.show and secrets and not findings:
            print(
                f"    {path.name}: {text[max(0, secrets[0].start - 30) : secrets[0].end][:110]!r}"
            )
    print(f"{folder}: of {files} text files, {reads} denied as a read and {prompts} as a prompt")
