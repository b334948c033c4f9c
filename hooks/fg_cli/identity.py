"""Whose log this is."""

from __future__ import annotations

import getpass
import os
import socket

from fg_cli.auditlog import plain


def user_name() -> str:
    try:
        return plain(getpass.getuser())
    except (KeyError, OSError):  # A container may run under a number that has no account.
        return str(os.getuid())


def machine_name() -> str:
    return plain(socket.gethostname())
