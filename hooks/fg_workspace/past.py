"""Tell whether some history holds a text or a blob already. No text goes into git's arguments."""

from __future__ import annotations

import os

from fg_workspace.blobs import Blobs
from fg_workspace.history import PLAIN_DIFF, span
from fg_workspace.repository import Repository, Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator, Sequence

MOST_COMMITS = 1000
SECONDS = 2  # for each search. What it has not found by then counts as new.
LOCAL_HISTORY = ("--branches", "--tags", "--remotes", "HEAD", "MERGE_HEAD")


def lines_of(value: str) -> list[bytes]:
    """A private key is sought by its lines, as git prints other things between them."""
    return [line.strip() for line in value.encode("utf-8", "replace").splitlines() if line.strip()]


def missing_from(texts: Iterable[bytes], values: Collection[str]) -> set[str]:
    """`texts` are taken only for as long as some value is still missing."""
    missing = {line for value in values for line in lines_of(value)}
    if missing:
        for text in texts:
            missing = {line for line in missing if line not in text}
            if not missing:
                break
    return {value for value in values if not missing.isdisjoint(lines_of(value))}


class Past:
    """The files of the commit `newest`, and the latest changes that lead up to `tips`.

    With no `tips`, those are of every branch and tag. A stash or a reflog is no history.
    """

    def __init__(self, blobs: Blobs, newest: str = "HEAD", tips: Sequence[str] = ()) -> None:
        self.blobs = blobs
        self.newest = newest
        self.tips = tips

    def has_file(self, name: str) -> bool:
        return self.blobs.find(f"{self.newest}:{name}")

    def missing_in_file(self, name: str, values: Collection[str]) -> set[str]:
        """The quick test, which settles most: a file that is edited keeps what it had."""
        if not self.has_file(name):
            return set(values)
        # Without its NULs, the plain part of UTF-16 reads as UTF-8.
        return missing_from((chunk.replace(b"\0", b"") for chunk in self.blobs.rest()), values)

    def missing(self, values: Collection[str], blobs: Collection[str]) -> set[str]:
        """Those of these values and blob ids that are nowhere."""
        return missing_from(self.searches(values, blobs), [*values, *blobs])

    def searches(self, values: Collection[str], blobs: Collection[str]) -> Iterator[bytes]:
        if blobs:
            yield self.search("ls-tree", "-r", self.newest)
        if values:
            sought = os.fsdecode(b"\n".join(line for value in values for line in lines_of(value)))
            options = ("-h", "-a", "-F", "--no-color", "--no-recurse-submodules", "-f", "-")
            yield self.search("grep", *options, self.newest, "--", given=sought)
        log = ("log", *PLAIN_DIFF, "--root", "--format=", "--no-color", f"-{MOST_COMMITS}")
        tips = ("--stdin",) if self.tips else LOCAL_HISTORY
        yield self.search(*log, "--ignore-missing", *tips, "--", given=span(self.tips, []))

    def search(self, *arguments: str, given: str = "") -> bytes:
        whole = self.blobs.repository
        hasty = Repository(whole.top, whole.places, SECONDS)
        try:
            return hasty.run(whole.start, arguments, given, (0,), whole.without_filters)
        except Unreadable:
            return b""
