"""What a command would destroy, and what earlier commands of its line have put away."""

from __future__ import annotations

import time

from cursor_guardrail import Fields, Rule, fold, inside
from fg_shell.command import Command
from fg_workspace.folders import Deadline
from fg_workspace.history import Commit
from fg_workspace.places import Places
from fg_workspace.unsaved import Disk, File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence

EXPOSED, PROBABLY_SAFE, SAFE = range(3)


class Threat(Fields):
    """Things that one command would destroy."""

    rule: Rule
    files: Sequence[File] = ()
    top: str = ""  # the repository of the commits, stashes and refs
    commits: Sequence[Commit] = ()
    stashes: Sequence[Commit] = ()
    refs: Mapping[str, str] = {}  # where each ref points that would go or move
    moves_to: Mapping[str, str] = {}  # and where each that moves would point then
    lenient: bool = False  # A snapshot is enough, however old they are.
    incidental: bool = False  # Their loss is no aim of the command, and may not even come about.
    unknown: str = ""  # why fg cannot tell what would be destroyed
    command: Command | None = None  # A tool's threat has none.

    def in_passing(self) -> Threat:
        return self.but(lenient=True, incidental=True)


class Shelter(Fields):
    """An earlier command that keeps something, by a stash, a commit, a branch, a copy or a move."""

    command: Command
    may_fail: bool = True

    def safety(self, later: Command) -> int:
        succession = self.command.succession
        if later.succession is succession:
            return SAFE
        if later.succession.instead_of is succession or self.command.unlikely:
            return EXPOSED
        if self.may_fail or self.command.conditional:
            return PROBABLY_SAFE
        return SAFE


class Shelters:
    """The files that a line has put away so far."""

    def __init__(self) -> None:
        self.by_file: dict[str, Shelter | None] = {}
        self.by_path: dict[str, tuple[Shelter, int]] = {}  # each with the most that it is worth

    def put_away(self, files: Iterable[File], shelter: Shelter) -> None:
        self.by_file.update({file.path: shelter for file in files})

    def put_path_away(self, path: str, shelter: Shelter, is_moved: bool) -> None:
        """A copy may leave things out or be deleted later, so it only makes a snapshot enough."""
        self.by_path[path] = shelter, SAFE if is_moved else PROBABLY_SAFE

    def expose(self, files: Iterable[File]) -> None:
        self.by_file.update({file.path: None for file in files})

    def safety(self, file: File, later: Command) -> int:
        if file.path in self.by_file:
            shelter = self.by_file[file.path]
            return shelter.safety(later) if shelter else EXPOSED
        path = file.path
        while self.by_path and "/" in path:
            if path in self.by_path:
                shelter, most = self.by_path[path]
                return min(most, shelter.safety(later))
            path = path.rpartition("/")[0]
        return EXPOSED

    def reduce(self, threat: Threat, command: Command) -> Iterator[Threat]:
        """A threat, without the files that are put away before its command runs."""
        if threat.incidental:  # It asks nothing, and may be about the very place of shelter.
            yield threat
            return
        files: dict[int, list[File]] = {EXPOSED: [], PROBABLY_SAFE: [], SAFE: []}
        for file in threat.files:
            files[self.safety(file, command)].append(file)
        yield threat.but(files=files[EXPOSED])
        yield Threat(threat.rule, files[PROBABLY_SAFE], lenient=True)


def with_folders_above(path: str) -> Iterator[str]:
    """In the form in which paths are compared."""
    while path:
        yield fold(path)
        path = path.rpartition("/")[0]


class Origins:
    """Where things are now that a line moves. A glob makes thousands of moves, hence the index."""

    def __init__(self, moves: Sequence[tuple[str, str]], deadline: Deadline) -> None:
        self.moves = moves  # It grows as the line is gone through.
        self.deadline = deadline
        self.indexed = 0
        # The numbers of the moves, by their results, and by each folder above those
        self.onto: dict[str, list[int]] = {}
        self.into: dict[str, list[int]] = {}

    def catch_up(self) -> None:
        for number in range(self.indexed, len(self.moves)):
            result, *above = with_folders_above(self.moves[number][1])
            self.onto.setdefault(result, []).append(number)
            for folder in (*above, "/"):
                self.into.setdefault(folder, []).append(number)
        self.indexed = len(self.moves)

    def of_file(self, path: str) -> str:
        """Where it is now, if an earlier command of the line moves it there."""
        self.catch_up()
        moves = (self.moves[number] for number in self.onto.get(fold(path), ()))
        return next((source for source, result in moves if result == path), path)

    def of_all_at(self, path: str) -> list[str]:
        """The path, and the present place of all that earlier commands move to it or below it."""
        if not self.moves:
            return [path]
        self.catch_up()
        latest = {path: len(self.moves)}  # For each place, only the moves before this one count.
        waiting = [path]
        while waiting:
            place = waiting.pop()
            self.deadline.check(place)
            for number, source in self.sources_of(place):
                if latest.get(source, -1) < number < latest[place]:
                    latest[source] = number
                    waiting.append(source)
        return list(latest)

    def sources_of(self, place: str) -> Iterator[tuple[int, str]]:
        for folder in with_folders_above(place):
            for number in self.onto.get(folder, ()):
                source, result = self.moves[number]
                yield number, source + place[len(result) :]
        for number in self.into.get(fold(place), ()):
            yield number, self.moves[number][0]


class Scene:
    """What all the threats of one line are worked out against."""

    def __init__(self, places: Places, disk: Disk, began: float) -> None:
        self.places = places
        self.disk = disk
        self.began = began  # when fg first saw the chat
        self.shelters = Shelters()
        self.moves: list[tuple[str, str]] = []  # from where, to where
        self.origins = Origins(self.moves, disk.deadline)
        # By repository: what only its work tree holds, after a pop or a soft reset
        self.in_tree: dict[str, list[Threat]] = {}
        self.has_destroyed = False  # An earlier command may have, so less may be left than is seen.

    def only_in_trees(self, paths: Sequence[str]) -> list[Threat]:
        """What may have come to lie at these paths, from a stash or a commit that is gone."""
        tops = [top for top in self.in_tree if any(inside(path, top) for path in paths)]
        return [threat.in_passing() for top in tops for threat in self.in_tree[top]]

    def moved_into(self, folder: str) -> list[File]:
        """The files that the line has moved there, of which git cannot know yet."""
        sources = [source for source, result in self.moves if inside(result, folder)]
        return [file for source in sources for file in self.disk.files_at(source)]

    def is_new(self, moment: float) -> bool:
        """Is it within this chat? A time in the future tells nothing."""
        return self.began < moment < time.time() + 60
