"""The user's home folder. fg writes below it, so a doubtful one stops a command early."""

from __future__ import annotations

import os
import sys

from fg_cli.errors import Problem

VARIABLE = "USERPROFILE" if sys.platform == "win32" else "HOME"


def adopt() -> None:
    """Without HOME, take the account's folder. The hook reads HOME once, when it is imported."""
    if sys.platform != "win32" and "HOME" not in os.environ:
        import pwd

        try:
            folder = pwd.getpwuid(os.getuid()).pw_dir
        except KeyError:
            return
        if os.path.isdir(folder):
            os.environ["HOME"] = folder


def named_home() -> str:
    if sys.platform == "win32":
        return os.path.expanduser("~")
    return os.environ.get("HOME", "")


def check() -> None:
    from cursor_guardrail import HOME

    named = named_home()
    if not os.path.isabs(named):
        state = f"is {named!r}" if VARIABLE in os.environ else "is not set"
        fix = "Set it to your home folder's full path."
        raise Problem(f"{VARIABLE} {state}. {fix} Nothing was changed.")
    if os.path.normpath(HOME) != os.path.normpath(named):  # The hook takes a backslash for a slash.
        raise unusable(named)


def require_text(path: str | os.PathLike[str]) -> None:
    """Hosts read their files as UTF-8, so a path in other bytes would block everything."""
    if os.fsencode(path).decode("utf-8", "replace") != str(path):
        raise unusable(str(path))


def unusable(path: str) -> Problem:
    return Problem(
        f"fg cannot use the path {path!a}: it must be UTF-8, with no backslash. "
        "Rename the folder, or reach it through a link with a plain name."
    )
