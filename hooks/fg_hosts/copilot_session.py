"""Copilot CLI's permission mode. No payload names it, but the session's own log does."""

from __future__ import annotations

import os
import sys

from cursor_guardrail import as_dict, open_regular, unpacked
from fg_hosts.copilot_setup import HOST

MODE_CHANGE = b'{"type":"session.permissions_changed"'
# In the third, "auto" (Assisted Permissions), a model may answer in the user's place.
MANUAL, ALLOW_ALL = "off", "on"


def only_the_user_answers(session: str) -> bool:
    """False too if the log cannot be read."""
    home = os.path.expanduser(HOST.user_home(sys.platform))
    log = os.path.join(home, "session-state", os.path.basename(session), "events.jsonl")
    try:
        with open(open_regular(log, os.O_RDONLY), "rb") as lines:
            changes = [line for line in lines if line.startswith(MODE_CHANGE)]
    except (OSError, ValueError):
        return False
    if not changes:
        return True
    change = as_dict(unpacked(changes[-1].decode(errors="replace")))
    return as_dict(change.get("data")).get("allowAllPermissionMode") in (MANUAL, ALLOW_ALL)
