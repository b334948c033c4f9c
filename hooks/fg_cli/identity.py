"""Whose log this is."""

from __future__ import annotations

import getpass
import os
import socket

from fg_cli.auditlog import plain


def user_name() -> str:
    try:
        return plain(getpass.getuser())
    except (KeyError, OSError, ImportError):  # A container's user may have no account.
        return plain(os.path.basename(os.path.expanduser("~")))


def machine_name() -> str:
    return plain(socket.gethostname())
