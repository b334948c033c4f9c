"""Which release of the guard lies in a folder."""

from __future__ import annotations

import os
import re

from cursor_guardrail import peek
from fg_hosts.starts import code_folder

STATED = r'(?m)^VERSION = "([\w.+-]+)"'
# The first releases' hooks did not state their version. Each is known by a line of its own.
UNSTATED = {"EXCEPTIONS_VERSION = ": "0.2.0", "def way_out(": "0.1.0"}


def hook_in(folder: str) -> str:
    return peek(os.path.join(code_folder(folder), "cursor_guardrail.py"))


def installed_version(folder: str) -> str:
    """Nothing if the folder holds no hook of fg's."""
    hook = hook_in(folder)
    if stated := re.search(STATED, hook):
        return stated[1]
    return next((version for line, version in UNSTATED.items() if line in hook), "")


def is_early(folder: str) -> bool:
    """Those releases know neither an exception's workspace nor a relative path."""
    return bool(installed_version(folder)) and not re.search(STATED, hook_in(folder))
