"""The files below a folder that a search, a copy, an archive or a deletion would reach."""

from __future__ import annotations

from functools import cached_property

from cursor_guardrail import TooLarge, spellings
from fg_workspace.folders import Deadline, Listing, walk
from fg_workspace.patterns import Globs
from fg_workspace.searching import FolderSearch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from fg_rules.policy_touches import Touch


class Below:
    """`may_matter` tells whether anything below a folder could. If not, a large one is skipped."""

    def __init__(self, touch: Touch, may_matter: Callable[[str], bool], deadline: Deadline) -> None:
        self.touch = touch
        self.may_matter = may_matter
        self.top = spellings(touch.filled_from or touch.path)[0].rstrip("/") + "/"
        self.deadline = deadline
        self.search = touch.search and FolderSearch(touch.search, self.top, self.deadline)
        self.skipped: set[str] = set()  # the folders that the search is known to pass over

    @cached_property
    def is_worth_a_long_walk(self) -> bool:
        return any(map(self.may_matter, spellings(self.touch.path)))

    def entered(self, folders: list[str], large: bool) -> list[str]:
        return [] if large and not self.is_worth_a_long_walk else folders

    def listings(self) -> Iterator[Listing]:
        if self.search:
            return map(self.search.narrowed, self.search.listings())
        follows = False
        if self.touch.command and self.touch.key == "read":
            from fg_shell.transfers import follows_links

            command = self.touch.command
            follows = command.name not in ("mv", "ln", "git") and follows_links(command)
        return walk(self.top, self.deadline, follows_links=follows, narrow=self.entered)

    def files(self, likely: Callable[[str, list[str]], list[str]]) -> Iterator[tuple[str, str]]:
        """Each file as it is listed, with each path that it has or would get.

        `likely` picks, from a folder's names, those that are worth a closer look.
        """
        for listing in self.listings():
            self.deadline.check(listing.folder)
            folder = f"{self.touch.path}/{listing.folder[len(self.top) :]}"
            for place in spellings(folder):
                for name in likely(place, listing.files):
                    self.deadline.check(listing.folder)
                    yield listing.folder + name, f"{place.rstrip('/')}/{name}"
            for name in listing.links:
                yield from ((listing.folder + name, path) for path in spellings(folder + name))

    @cached_property
    def left_out(self) -> Globs:
        from fg_shell.transfers import excluded

        return Globs(excluded(self.touch.command) if self.touch.command else [])

    @cached_property
    def wanted(self) -> Globs:
        return Globs([self.touch.name or "*"])

    def is_taken(self, path: str) -> bool:
        if self.touch.finder and not self.touch.finder.picks(path):
            return False
        if not self.search:
            name = path[len(self.top) :]
            return self.wanted.cover(name) and not self.left_out.cover(path)
        folder = path.rpartition("/")[0]
        if folder in self.skipped or not prints_from(self.search, path):
            return False
        if not self.search.skipped_as_ignored([path]):
            return True
        # Each answer starts git, so a folder that is ignored as a whole is asked about once.
        self.skipped |= self.search.skipped_as_ignored([folder])
        return False


def prints_from(search: FolderSearch, path: str) -> bool:
    try:
        return search.prints_from(path)
    except TooLarge:  # It cannot be read through, so it may hold a match.
        return True
