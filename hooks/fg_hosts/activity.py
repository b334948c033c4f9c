"""Installed is not active. What the setups share to say why a host would skip a registered hook."""

from __future__ import annotations

import os

from cursor_guardrail import Fields, as_dict, peek
from fg_hosts.strict_json import value_or_none, without_comments
from fg_workspace.roots import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cursor_guardrail import Json

REMOVE_IT = "Remove that setting."


class Session(Fields):
    """An install, and the folder in which the host would start."""

    scope: str
    root: str  # the project, or the staging root of a system install
    cwd: str

    @property
    def is_managed(self) -> bool:
        return self.scope == "system"


class Inactive(Fields):
    """One reason, and its fix."""

    reason: str
    fix: str
    warning: bool = False  # It is a limit that the user should know of, not a fault.


class Found(Fields):
    """A setting's value, and the file that gives it."""

    value: Any = None
    path: str = ""


def read_settings(path: str) -> Json:
    return as_dict(value_or_none(without_comments(peek(path))))


def look_up(paths: list[str], *keys: str) -> Found:
    """A setting in the first of these files that has it."""
    for path in paths:
        value: Any = read_settings(path)
        for key in keys:
            value = as_dict(value).get(key)
        if value is not None:
            return Found(value, path)
    return Found()


def switched_off(switch: str, path: str) -> Inactive:
    return Inactive(f"{switch} in {path} switches the guard off.", REMOVE_IT)


def switching_variables(*names: str) -> list[Inactive]:
    return [
        Inactive(f"{name} in the environment switches the guard off.", "Unset that variable.")
        for name in names
        if os.environ.get(name, "").lower() in ("1", "true")
    ]


def settings_files(*folder: str) -> list[str]:
    """The two files of settings in a folder, the stronger first."""
    return [os.path.join(*folder, name) for name in ("settings.local.json", "settings.json")]


def project_files(session: Session, folder: str) -> list[str]:
    return settings_files(project_root(session.cwd), folder)
