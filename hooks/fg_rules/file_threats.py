"""What deletions, overwrites and moves would destroy, by the files that are really there."""

from __future__ import annotations

import os
import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from cursor_guardrail import (
    DELETE,
    READ,
    REPLACE,
    Action,
    Finding,
    Rule,
    is_credential,
    resolve,
    spellings,
    tool_effects,
    unique,
)
from fg_rules.catalogue import DESTRUCTIVE_DELETE, DESTRUCTIVE_OVERWRITE
from fg_rules.deletion import Forbidden, forbidden, history_finding, is_history
from fg_rules.threats import Scene, Shelter, Threat
from fg_shell.command import EVERY, SOME, UNKNOWN, Command, Options, is_from_glob, sources_of
from fg_shell.transfers import COPIERS, Copy, excluded
from fg_shell.verbs import has_host, was_found
from fg_shell.wrappers import FINDERS
from fg_workspace.repository import Unreadable
from fg_workspace.unsaved import UNTRACKED, File, is_real_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fg_shell.reading import CommandEffect, Step
    from fg_shell.scope import Scope

# What these remove is still there afterwards, packed or in the trash. git has rules of its own.
KEEP_WHAT_THEY_REMOVE = (
    "gzip",
    "bzip2",
    "xz",
    "trash",
    "trash-put",
    "tar",
    "gtar",
    "bsdtar",
    "git",
)
REPLACE_A_LINK_ITSELF = ("mv", "ln", "install", "rsync")
PLAIN_NAME = re.compile(r"\w[\w.-]*")
KERNEL_FILES = ("/proc/", "/sys/")


def real(path: str, follows_link: bool) -> str:
    """Where a path really is. A final slash looks through a link."""
    if follows_link or path.endswith(("/", "/.", "/..")):
        return spellings(path)[-1]
    folder, _, name = path.rpartition("/")
    return posixpath.join(spellings(folder or "/")[-1], name)


def finder_of(word: str) -> Command | None:
    """The find that a word comes from, at once or through filters."""
    for source in sources_of(word):
        feeder: Command | None = source
        while feeder and feeder.name not in FINDERS:
            feeder = feeder.feeder
        if feeder:
            return feeder
    return None


class FileThreats:
    """Goes through the file effects of one line, or of one tool."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.findings: list[Finding] = []  # those that need no look at the files
        self.unseen: list[str] = []  # the folders that these findings are about
        self.moves = scene.moves
        self.is_ours: dict[str, bool] = {}  # by folder: what it holds is in the workspace
        self.followed: set[Command] = set()  # the finds that are dealt with

    def of_tool(self, action: Action) -> Iterator[Threat]:
        """A tool's write is an ordinary edit, which the host itself can undo."""
        effects = tool_effects(action)
        moved = {effect.path for effect in effects if effect.verb == READ}
        for effect in effects:
            if effect.verb == DELETE and effect.path not in moved:
                path = real(resolve(effect.path, action.cwd), follows_link=False)
                yield from self.at(DESTRUCTIVE_DELETE, path, is_named=True)

    def of_step(self, step: Step, scope: Scope) -> Iterator[Threat]:
        command = step.command
        for effect in self.left_to_look_at(step, scope):
            self.scene.disk.deadline.check(command.cwd)
            if not effect.on_local_file or command.name in COPIERS:
                continue
            if effect.verb == DELETE and command.name not in KEEP_WHAT_THEY_REMOVE:
                yield from self.deleted(effect, scope)
            elif effect.verb == REPLACE:
                yield from self.overwritten(command, effect.path, is_named=is_named(effect.word))
        if command.name in COPIERS and not command.remote:
            yield from self.of_copy(Copy(command))
        yield from self.scene.only_in_trees(destroyed_paths(step))

    def left_to_look_at(self, step: Step, scope: Scope) -> list[CommandEffect]:
        """What needs no look is settled first, as a look may use up the time."""
        left = []
        for effect in step.effects:
            scope.budget.spend(0)
            if effect.verb == DELETE and self.is_nothing(effect):
                continue
            if effect.verb == DELETE and effect.recursive and self.is_forbidden(effect):
                continue
            left.append(effect)
        return left

    def is_nothing(self, effect: CommandEffect) -> bool:
        """Is it a plain name in the workspace, where nothing is? A line may give thousands."""
        path = effect.path
        folder, _, name = path.rpartition("/")
        if self.moves or not (effect.on_local_file and is_named(effect.word)):
            return False
        if not PLAIN_NAME.fullmatch(name) or "/.git" in path or os.path.lexists(path):
            return False
        if folder not in self.is_ours:
            is_known = os.path.isabs(folder) and UNKNOWN not in folder
            self.is_ours[folder] = is_known and self.scene.places.in_workspace(
                real(path, follows_link=False)
            )
        return self.is_ours[folder]

    # ---- Whatever the state

    def is_forbidden(self, effect: CommandEffect) -> bool:
        found = forbidden(effect, self.scene.places)
        if not found or (effect.on_local_file and self.may_go(found)):
            return False
        self.findings.append(found.finding)
        if effect.on_local_file:
            self.unseen.append(found.place)
        return True

    def may_go(self, found: Forbidden) -> bool:
        """Outside the workspace a single file is judged by its age, and so is a new folder."""
        if not (found.is_outside and os.path.isabs(found.place) and os.path.lexists(found.place)):
            return False
        if not is_real_folder(found.place):
            return True
        if not self.scene.is_new(os.lstat(found.place).st_mtime):
            return False
        files = self.scene.disk.files_at(found.place)
        return all(self.scene.is_new(file.changed_at()) for file in files)

    # ---- Deletions and overwrites

    def files_at(self, path: str) -> list[File]:
        """With all that earlier commands of the line have moved there."""
        paths = self.scene.origins.of_all_at(path)
        there = [place for place in paths if os.path.isabs(place) and os.path.lexists(place)]
        files = []
        for place in there:
            if place.startswith(KERNEL_FILES) or self.scene.places.is_scratch(place):
                continue
            found = self.scene.disk.files_at(place)
            if place != path:
                self.scene.shelters.expose(found)
            files += found
        return files

    def at(self, rule: Rule, path: str, is_named: bool) -> Iterator[Threat]:
        places = self.scene.places
        if "/.git" in path and is_history(path, places.roots) and os.path.lexists(path):
            if not places.is_scratch(path):
                self.findings.append(history_finding(path))
            return
        if "/.git/" not in path or "/.git/hooks" in path:
            yield from self.in_work_tree(rule, path, is_named)

    def in_work_tree(self, rule: Rule, path: str, is_named: bool) -> Iterator[Threat]:
        origin = self.scene.origins.of_file(path)
        is_one_file = is_named and os.path.lexists(origin) and not is_real_folder(origin)
        if is_one_file and origin == path and is_credential(path):
            return  # The path rules ask about it.
        lenient = is_one_file and self.scene.places.in_workspace(path)
        try:
            files = self.files_at(path)
        except Unreadable:
            if not lenient:
                raise
            # Whatever git would say, a snapshot is enough.
            files = [File(place, UNTRACKED) for place in unique([path, origin])]
        if files:
            yield Threat(rule, files, lenient=lenient)

    def deleted(self, effect: CommandEffect, scope: Scope) -> Iterator[Threat]:
        if finder := finder_of(effect.word):
            is_due = finder not in self.followed and not finder.remote
            if is_due and not only_derives_names(finder, effect.command):
                self.followed.add(finder)
                yield Threat(DESTRUCTIVE_DELETE, list(self.found_by(finder, scope)))
        elif was_found(effect.word):
            yield Threat(DESTRUCTIVE_DELETE, self.fitting(effect.path))
        elif effect.word.removeprefix("./") == UNKNOWN and sources_of(effect.word):
            from fg_rules.listed_files import listed_threats

            yield from listed_threats(effect.word, self.scene.disk)
        elif UNKNOWN not in effect.path and (self.moves or os.path.lexists(effect.path)):
            path = real(effect.path, follows_link=False)
            if takes_folders(effect) or not is_real_folder(path):
                yield from self.at(DESTRUCTIVE_DELETE, path, is_named(effect.word))
        if self.moves and not is_named(effect.word):
            # A glob or a find was worked out before the moves, so it may take what they bring.
            yield Threat(DESTRUCTIVE_DELETE, self.scene.moved_into("/")).in_passing()

    def overwritten(self, command: Command, path: str, is_named: bool) -> Iterator[Threat]:
        if UNKNOWN in path or not (self.moves or os.path.lexists(path)):
            return
        path = real(path, follows_link=command.name not in REPLACE_A_LINK_ITSELF)
        is_empty = os.path.isfile(path) and os.path.getsize(path) == 0
        if not (is_empty or os.path.isdir(path)):
            yield from self.at(DESTRUCTIVE_OVERWRITE, path, is_named)

    def found_by(self, finder: Command, scope: Scope) -> Iterator[File]:
        from fg_shell.find import Find
        from fg_shell.find_tests import Expression

        find = Find(finder, scope)
        expression = Expression(finder.words) if finder.name == "find" else None
        for shown in find.roots or ["."]:
            root = real(finder.path(shown), follows_link=False)
            if UNKNOWN in root or self.scene.places.is_scratch(root + "/x"):
                continue
            for file in self.scene.disk.files_at(root):
                self.scene.disk.deadline.check(file.path)
                if expression:
                    is_found = expression.acts_on(root, shown, file.path)
                else:
                    is_found = any(map(find.selects, file.path[len(root) :].split("/")))
                if is_found:
                    yield file

    def fitting(self, path: str) -> list[File]:
        """The files that a word with a mark for "some" or "all" of the names may stand for."""
        folder, name = posixpath.split(path)
        if UNKNOWN in folder:
            return []
        glob = name.replace(EVERY, "*").replace(SOME, "*")
        files = self.files_at(real(folder, follows_link=True))
        return [file for file in files if fnmatchcase(posixpath.basename(file.path), glob)]

    # ---- Copies and moves

    def of_copy(self, copy: Copy) -> Iterator[Threat]:
        command = copy.command
        keeps_old = copy.options.has("-b --backup -i --interactive") or not copy.overwrites()
        for given, target, word in copy.transfers():
            self.scene.disk.deadline.check(given)
            if has_host(target) or UNKNOWN in word:
                continue
            source = real(command.path(given), follows_link=False)
            result = command.path(word)
            if os.path.isdir(result) and not (keeps_old or command.name == "ln"):
                yield from self.merged_into(copy, source, real(result, follows_link=True))
            elif not (keeps_old or is_same(source, result)):
                yield from self.overwritten(command, result, is_named(given) and is_named(target))
            if command.name != "ln" and not has_host(given) and os.path.lexists(source):
                yield from self.taken_away(copy, source, real(result, follows_link=False))

    def merged_into(self, copy: Copy, source: str, folder: str) -> Iterator[Threat]:
        """A folder is copied onto one that is there. A mirror deletes what the source lacks."""
        from fg_workspace.patterns import Globs

        if copy.name == "mv" or folder in self.unseen:
            return
        left_out = Globs(excluded(copy.command))
        lost = []
        for file in self.files_at(folder):
            self.scene.disk.deadline.check(file.path)
            name = file.path[len(folder) :]
            is_hit = copy.mirrors or os.path.lexists(source + name)
            if is_hit and not (left_out.cover(name[1:]) or is_same(source + name, file.path)):
                lost.append(file)
        yield Threat(DESTRUCTIVE_DELETE if copy.mirrors else DESTRUCTIVE_OVERWRITE, lost)

    def taken_away(self, copy: Copy, source: str, result: str) -> Iterator[Threat]:
        """A temp folder is emptied sooner or later, and fg lets anything in it be deleted."""
        places, shelter = self.scene.places, Shelter(copy.command)
        if not places.is_scratch(result):
            if copy.moves:
                self.moves.append((source, result))
            self.scene.shelters.put_path_away(source, shelter, is_moved=copy.moves)
        elif copy.moves and not places.is_scratch(source):
            lenient = places.in_workspace(source) and source not in places.roots
            yield Threat(DESTRUCTIVE_DELETE, self.files_at(source), lenient=lenient)


def destroyed_paths(step: Step) -> list[str]:
    return [effect.path for effect in step.effects if effect.verb in (DELETE, REPLACE)]


def only_derives_names(finder: Command, remover: Command) -> bool:
    """As in `-exec rm {}.bak ;`, which deletes none of the files that are found."""
    if remover.name not in finder.words:
        return False
    words = finder.words[finder.words.index(remover.name) :]
    return "{}" not in words and any(word.startswith("{}.") for word in words)


def is_named(word: str) -> bool:
    return not (is_from_glob(word) or sources_of(word))


def takes_folders(effect: CommandEffect) -> bool:
    """`rm *` counts as a recursive deletion, but leaves the folders alone."""
    if effect.command.name == "rm" and is_from_glob(effect.word):
        return has_recursive_flag(effect.command)
    return effect.recursive


@lru_cache(maxsize=1)  # It is asked for each file that a glob matches.
def has_recursive_flag(command: Command) -> bool:
    flags = [word for word in command.words if word.startswith("-")]
    return Options(["rm", *flags]).has("-r -R --recursive")


def is_same(first: str, second: str) -> bool:
    import filecmp

    try:
        return filecmp.cmp(first, second, shallow=False)
    except (OSError, ValueError):
        return False
