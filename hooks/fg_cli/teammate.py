"""The command line in a project's copy, which has only the commands that advice asks for."""

from __future__ import annotations

import sys

from cursor_guardrail import PROJECT_COMMANDS
from fg_cli.main import HELP
from fg_cli.main import main as run_command

THE_OTHERS = (
    "The other commands, such as doctor and install, need all of fg. Get it from whoever added the "
    "guard here, or as fg's README says.\nIts `./fg install` gives you `fg-hooks`, and its "
    "`fg doctor --project`, run in this project's root, needs no install."
)


def main() -> int:
    name = sys.argv[1] if sys.argv[1:] else HELP[0]
    if name in PROJECT_COMMANDS:
        return run_command()
    from fg_cli.usage import COMMANDS

    stream = sys.stdout if name in HELP else sys.stderr
    print("This project's copy of fg has these commands of fg-hooks:\n", file=stream)
    for command in PROJECT_COMMANDS:
        print(f"  {command:6} {COMMANDS[command]}", file=stream)
    print("\n" + THE_OTHERS, file=stream)
    return 0 if name in HELP else 2
