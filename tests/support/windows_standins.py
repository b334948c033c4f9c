"""Stand-ins that run under Wine. Each function becomes a program of its name."""

import re
import subprocess
import sys

PIPED = r"\$input \| (?:& '((?:[^']|'')*)'|([^\s'\"&$]+))([^;|&$']*); exit \$LASTEXITCODE"


def powershell(arguments):
    """One piped command, whose program is bare or follows &. PowerShell refuses a lone string."""
    match = re.fullmatch(PIPED, arguments[-1])
    if not match:
        return f"The stand-in for PowerShell cannot run {arguments}"
    quoted, bare, rest = match.groups()
    program = bare or quoted.replace("''", "'")
    return subprocess.call(f'"{program}"{rest}')


def py(arguments):
    if arguments[0] != "-3":
        return "The stand-in for py takes only -3"
    return subprocess.call([sys.executable, *arguments[1:]])
