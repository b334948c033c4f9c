"""What an install laid down, and what it added to the host's file. Upgrade, doctor and uninstall read it."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fg_cli import files
from fg_cli.errors import Problem

RECEIPT = "fg_install.receipt"  # not .json: Copilot loads every such file in its hooks folder
OWN_NAME = r"(fg_\w+/)?(\w+\.(py|ps1)|config\.env\.example)|fg"


def fingerprint(data: bytes) -> str:
    """Git may check a project's files out with either line ending, so that does not count."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


@dataclass
class Receipt:
    python: str = ""
    laid: dict[str, str] = field(default_factory=dict)  # each file's name and fingerprint
    # The rest describes the host's file before the install, so that uninstall can give its bytes back.
    original: str = ""  # its fingerprint; empty if there was no file
    document: str = ""  # the text added to a file that held no value
    added: list[str] = field(default_factory=list)  # top-level keys
    blanks: dict[str, str] = field(
        default_factory=dict
    )  # the white space in each empty container, by its dotted path

    @classmethod
    def read(cls, folder: Path) -> Receipt | None:
        """None if it is missing or damaged. A project's comes from others, so names are checked."""
        try:
            fields = json.loads(files.read(folder / RECEIPT) or "")
            receipt = cls(**fields)
            texts = [
                receipt.python,
                receipt.original,
                receipt.document,
                *receipt.added,
                *receipt.laid.values(),
            ]
            spaces = "".join(receipt.blanks.values())
            names = "laid" in fields and all(re.fullmatch(OWN_NAME, name) for name in receipt.laid)
            return (
                receipt
                if names and all(isinstance(text, str) for text in texts) and not spaces.strip()
                else None
            )
        except (Problem, ValueError, TypeError, AttributeError, RecursionError):
            return None

    @classmethod
    def load(cls, folder: Path) -> Receipt:
        """A missing or damaged receipt reads as an empty one."""
        return cls.read(folder) or cls()

    @classmethod
    def is_in(cls, folder: Path) -> bool:
        return cls.read(folder) is not None

    def save(self, folder: Path) -> None:
        files.write(folder / RECEIPT, json.dumps(asdict(self), indent=2) + "\n", 0o644)
