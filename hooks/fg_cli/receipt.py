"""What an install laid down, and what it added to the host's file.

Upgrade, doctor and uninstall read it.
"""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cursor_guardrail import RECEIPT
from fg_cli import files
from fg_cli.errors import Problem

OWN_NAME = r"(fg_\w+/)?(\w+\.(py|ps1)|config\.env\.example)|fg|\.(gitattributes|gitignore|ignore)"


def fingerprint(data: bytes) -> str:
    """Git may check a project's files out with either line ending, so that does not count."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


@dataclass
class Receipt:
    python: str = ""
    laid: dict[str, str] = field(default_factory=dict)  # each file's name and fingerprint
    # The rest describes the host's file before the install, so that uninstall can restore it.
    original: str = ""  # its fingerprint; empty if there was no file
    document: str = ""  # the text added to a file that held no value
    added: list[str] = field(default_factory=list)  # top-level keys
    # The white space in each empty container, by its dotted path.
    blanks: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Receipt | None:
        """None if it is missing or damaged."""
        try:
            fields = json.loads(files.read(folder / RECEIPT) or "")
            receipt = cls(**fields)
            if "laid" in fields and receipt.is_sound():
                return receipt
        except (Problem, ValueError, TypeError, AttributeError, RecursionError):
            pass
        return None

    def is_sound(self) -> bool:
        """A project's receipt comes from others, so it may name only fg's own files."""
        texts = [self.python, self.original, self.document, *self.added, *self.laid.values()]
        if not all(isinstance(text, str) for text in texts):
            return False
        if "".join(self.blanks.values()).strip():
            return False
        return all(re.fullmatch(OWN_NAME, name) for name in self.laid)

    @classmethod
    def load(cls, folder: Path) -> Receipt:
        """A missing or damaged receipt reads as an empty one."""
        return cls.read(folder) or cls()

    @classmethod
    def is_in(cls, folder: Path) -> bool:
        return cls.read(folder) is not None

    @classmethod
    def is_damaged(cls, folder: Path) -> bool:
        return (folder / RECEIPT).exists() and not cls.is_in(folder)

    def save(self, folder: Path) -> None:
        files.write(folder / RECEIPT, json.dumps(asdict(self), indent=2) + "\n", 0o644)
