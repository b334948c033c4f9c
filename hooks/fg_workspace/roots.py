"""Which project a folder belongs to."""

from __future__ import annotations

import os

from cursor_guardrail import HOME, inside, resolve


def project_root(cwd: str) -> str:
    """The repository that a folder lies in, or else the folder. One at home does not count."""
    folder = cwd
    while not inside(HOME, resolve(folder)) and folder != os.path.dirname(folder):
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    return cwd
