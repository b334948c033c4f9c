"""The files of the disk, as the earlier commands of a line would leave them. Nothing is run."""

from __future__ import annotations

import os

from cursor_guardrail import DELETE, EDIT, REPLACE
from fg_shell.reading import WRITE_THEIR_OUTPUT
from fg_workspace.pathspecs import real_place, with_folders
from fg_workspace.versions import Version, part_chunks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fg_shell.command import Command
    from fg_shell.reading import CommandEffect, Line, Step

COPIERS = ("cp", "mv", "install", "ditto", "rsync")
SILENT = ([":"], ["true"], ["cat", "/dev/null"])
SEDS = ("sed", "gsed")
IGNORE_FILES = ("/.gitignore", "/info/exclude")


def empties(effect: CommandEffect) -> bool:
    """Is this one of the usual ways to leave a file with no text?"""
    writer = effect.command
    if writer.name == "truncate":
        return not {"0", "-s0", "--size=0"}.isdisjoint(writer.words)
    is_silent = not writer.feeder or list(writer.feeder.words) in SILENT
    return writer.name == ">" and is_silent and not effect.text


class Drafts:
    """Files go by their real paths. Of a version, only the content counts here."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self.written: dict[str, Version] = {}
        self.removed: set[str] = set()  # files and folders

    def version(self, path: str) -> Version:
        if path in self.written:
            return self.written[path]
        if self.is_removed(path) or os.path.islink(path) or not os.path.isfile(path):
            return Version(path)
        return Version(path, parts=[path])

    def is_removed(self, path: str) -> bool:
        return bool(self.removed) and not self.removed.isdisjoint(with_folders(path))

    def names_below(self, folder: str) -> list[str]:
        start = folder.rstrip("/") + "/"
        return [path[len(start) :] for path in self.written if path.startswith(start)]

    def follow(self, step: Step) -> None:
        if step.command.name in COPIERS:
            self.follow_copy(step.command)
        elif step.command.name != "ln":  # git keeps a link, and not what it leads to.
            for effect in step.effects:
                if effect.on_local_file:
                    self.follow_effect(effect)

    def follow_effect(self, effect: CommandEffect) -> None:
        path = real_place(effect.path)
        if effect.verb == DELETE:
            self.remove(path)
        elif effect.verb == REPLACE and path.endswith(IGNORE_FILES) and empties(effect):
            self.written[path] = Version(path, parts=[b""])
        elif effect.verb == REPLACE:
            self.written[path] = self.with_output(Version(path), effect)
        elif effect.verb == EDIT and effect.command.name in WRITE_THEIR_OUTPUT:
            self.written[path] = self.with_output(self.version(path), effect)
        elif effect.command.name in SEDS and effect.verb == EDIT and path.endswith(IGNORE_FILES):
            self.follow_sed(effect.command, path)

    def follow_sed(self, command: Command, path: str) -> None:
        """A line that it takes out of an ignore file lets a later `git add` take more."""
        from fg_shell.sed_edits import after_sed

        before = self.version(path)
        if before.parts:
            text = b"".join(part_chunks(before.parts)).decode("utf-8", "replace")
            after = after_sed(command, text).encode("utf-8", "replace")
            self.written[path] = before.but(parts=[after])

    def with_output(self, before: Version, effect: CommandEffect) -> Version:
        if effect.text is not None:
            return before.but(parts=[*before.parts, effect.text.encode("utf-8", "replace")])
        parts = [*before.parts]
        for step in self.line.steps:
            if step.command is effect.command.feeder and step.command.name == "cat":
                for read in step.effects:
                    parts += self.source(read.path).parts
        return before.but(parts=parts, is_partial=before.is_partial or parts == [*before.parts])

    def source(self, path: str) -> Version:
        """What a program reads there, through any link."""
        place = real_place(path)
        if place in self.written:
            return self.written[place]
        return self.version(os.path.realpath(path).replace("\\", "/"))

    def remove(self, path: str) -> None:
        self.removed.add(path)
        self.written.pop(path, None)
        if not os.path.isfile(path):
            below = path.rstrip("/") + "/"
            for name in self.names_below(path):
                del self.written[below + name]

    def follow_copy(self, command: Command) -> None:
        from fg_shell.transfers import Copy, excluded
        from fg_workspace.patterns import Globs

        copy = Copy(command)
        left_out = Globs(excluded(command))
        for source, _, result in copy.transfers():
            start, end = real_place(command.path(source)), real_place(command.path(result))
            for tail, version in list(self.files_at(start)):
                is_kept = not copy.overwrites() and self.version(end + tail).has_content
                if not (is_kept or left_out.cover(tail[1:])):
                    self.written[end + tail] = version
            if copy.moves:
                self.remove(start)

    def move(self, start: str, end: str) -> None:
        for tail, version in list(self.files_at(start)):
            self.written[end + tail] = version
        self.remove(start)

    def files_at(self, path: str) -> Iterator[tuple[str, Version]]:
        """A file or the files of a folder, each with what its path has beyond this one."""
        from fg_workspace.folders import walk

        if (version := self.source(path)).has_content:
            yield "", version
            return
        tails = {"/" + name for name in self.names_below(path)}
        for listing in walk(path, self.line.budget.deadline):
            tails.update(listing.folder[len(path) :] + name for name in listing.files)
        for tail in sorted(tails):
            yield tail, self.version(path + tail)
