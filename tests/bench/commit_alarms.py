"""False alarms of `git add -A && git commit` and of `scan`, on real code.

python3 tests/bench/commit_alarms.py FOLDER...

Each child of a folder is taken for one change, in a repository that has none of it yet. With no
folder, the standard library is used. Nothing is written to those folders.
"""

import os
import sys
import sysconfig
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "hooks"))

from cursor_guardrail import Action, Settings, examine
from fg_cli.scan_files import scan_paths

VALUES = {os.urandom(12).hex(): f"KEY_{number}" for number in range(20)}


def alarms(change):
    line = "git init && git add -A && git commit -m Start"
    if change.is_file():
        line = f"git init && git add -- '{change.name}' && git commit -m Start"
        change = change.parent
    settings = Settings("", FG_BACKEND="local")
    return examine(Action("shell", settings, line, cwd=str(change), roots=[str(change)]))[1]


def measure(folder):
    outcome = scan_paths([str(folder)], VALUES)
    print(f"{folder}: {outcome.searched} files")
    print(f"  files with a finding: {len({path for path, _ in outcome.leaks})}")
    print(f"  kinds: {dict(Counter(leak.label for _, leak in outcome.leaks))}")
    changes = sorted(folder.iterdir())
    asked = {change.name: found for change in changes if (found := alarms(change))}
    print(f"  changes that ask: {len(asked)} of {len(changes)}")
    for name, findings in asked.items():
        print(f"    {name}: {len(findings)}, such as: {findings[0].reason}")


if __name__ == "__main__":
    for given in sys.argv[1:] or [sysconfig.get_path("stdlib")]:
        measure(Path(given).resolve())
