"""Read any number of a repository's blobs through one git child, a chunk at a time."""

from __future__ import annotations

import os
import subprocess
from functools import cached_property

from cursor_guardrail import which
from fg_workspace.git import command_line, environment
from fg_workspace.repository import Repository, Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

CHUNK = 4 << 20
BATCH = ("--no-replace-objects", "cat-file", "--batch")


class Blobs:
    """Use it in a `with`. The child starts only when a blob is asked for."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.unread = 0  # bytes of the last answer

    def __enter__(self) -> Blobs:
        return self

    def __exit__(self, *error: object) -> None:
        if "child" in vars(self):
            self.child.kill()
            self.child.communicate()

    @cached_property
    def child(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            command_line(which("git"), self.repository.start, BATCH),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**environment({}), **self.repository.places},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def take(self, size: int) -> bytes:
        assert self.child.stdout
        data = self.child.stdout.read(size)
        if len(data) < size:
            raise self.repository.silence()
        self.unread -= size
        return data

    def find(self, name: str) -> bool:
        """Ask for a blob, by its id or as COMMIT:PATH. Is it there?"""
        if "\n" in name:
            return False
        while self.unread:
            self.take(min(self.unread, CHUNK))
        assert self.child.stdin and self.child.stdout
        os.write(self.child.stdin.fileno(), os.fsencode(name) + b"\n")
        header = self.child.stdout.readline()
        if not header:
            raise self.repository.silence()
        size = header.split()[-1]
        if size.isdigit():
            self.unread = int(size) + 1  # A line break follows.
        return size.isdigit()

    def rest(self) -> Iterator[bytes]:
        """The blob that was just found."""
        while self.unread > 1:
            yield self.take(min(self.unread - 1, CHUNK))

    def chunks(self, blob: str) -> Iterator[bytes]:
        if not self.find(blob):
            raise Unreadable(f"the repository lacks the object {blob}")
        return self.rest()
