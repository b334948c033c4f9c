"""Put the file effects of a shell line to the same rules as those of a tool.

A tool's read always reaches the agent. What a command prints becomes cargo, and may never do so.
"""

from __future__ import annotations

import os
import posixpath
from functools import cached_property

from cursor_guardrail import (
    CREDENTIAL_FILES,
    CREDENTIAL_READ,
    CREDENTIAL_REPLACE,
    DELETE,
    EDIT,
    READ,
    SECRET_FILE,
    Action,
    Effect,
    Finding,
    file_findings,
    path_findings,
    peek,
    printable,
)
from fg_rules.flow import DOWNLOAD, DUMP, FILE, KEY, SCRAMBLERS, VARIABLE, Cargo, leaks
from fg_shell.command import EVERY, SOME
from fg_shell.expand import name_matches
from fg_shell.verbs import is_folder, is_store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fg_rules.credential_files import CredentialFiles
    from fg_rules.shown_files import ShownFiles
    from fg_shell.command import Command
    from fg_shell.reading import CommandEffect, Line
    from fg_shell.search import Grep

TERMINALS = ("/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2")
SOCKETS = ("/dev/tcp/", "/dev/udp/")
WHOLE_PRINTERS = ("cat", "bat", "batcat", "less", "more", "nl", "tac")
LEAVE_IT_OUT = "Leave it out with --exclude, name the files you need, or use `git archive`."
LEAVE_IT_THERE = "Leave it where it is, or ask the user."
NAME_THE_FILES = "Name the files that you need, or ask the user."


class FileRules:
    """Judges the effects of one line, in their order."""

    def __init__(self, action: Action, line: Line, has_masks: bool) -> None:
        self.action = action
        self.line = line
        self.has_masks = has_masks
        self.stored: dict[str, list[Cargo]] = {}  # what the line has put into ordinary files
        self.scanned: set[str] = set()
        self.judged: dict[tuple[str, str, str | None], list[Finding]] = {}

    @cached_property
    def credentials(self) -> CredentialFiles:
        from fg_rules.credential_files import CredentialFiles

        return CredentialFiles(self.action, self.line)

    @cached_property
    def shown(self) -> ShownFiles:
        from fg_rules.shown_files import ShownFiles

        return ShownFiles(self.action, self.line)

    @cached_property
    def may_scramble(self) -> bool:
        return any(command.name in SCRAMBLERS for command in self.line.commands)

    def keys_matter(self, command: Command) -> bool:
        """May a key that this command prints get past the masks?"""
        return not (self.action.masks_output or command.maskers) or self.may_scramble

    def by_path_rules(self, effect: Effect) -> list[Finding]:
        key = effect.verb, effect.path, effect.text
        if key not in self.judged:
            self.judged[key] = path_findings(self.action, effect)
        return self.judged[key]

    def by_host_rules(self, effect: CommandEffect) -> list[Finding]:
        if not may_be_a_hosts(effect.path):
            return []
        from fg_rules.host_config import config_findings

        # The line stands in for what is written. A script's commands are no part of its text.
        texts = [self.line.text]
        if effect.command.in_file:
            texts += words_behind(effect.command)
        key = "host", effect.verb + effect.path, "\n".join([effect.text or "", *texts[1:]])
        if key not in self.judged:
            self.judged[key] = config_findings(self.action.but(text="\n".join(texts)), effect)
        return self.judged[key]

    # ---- Reads

    def read(self, effect: CommandEffect) -> list[Finding]:
        if "*" in posixpath.basename(effect.path):
            return self.by_path_rules(Effect(READ, likely_match(effect.path)))
        return self.by_path_rules(effect)

    def printed(self, effect: CommandEffect) -> list[Cargo]:
        cargo = []
        if findings := self.read(effect):
            cargo = self.credentials.printed(effect, findings)
        elif effect.printed and not is_shown_whole(effect.command):
            cargo = self.keys_in_part(effect)
        if self.stored:
            cargo += self.stored.get(effect.place, [])
        return cargo

    def keys_in_part(self, effect: CommandEffect) -> list[Cargo]:
        if effect.on_local_file and self.keys_matter(effect.command):
            return self.shown.keys(effect)
        return []

    def shown_keys(self, effect: CommandEffect) -> list[Finding]:
        """An ordinary file that is shown whole and unmasked is searched as for the Read tool."""
        command = effect.command
        path = effect.path
        if not is_shown_whole(command) or command.remote or path in self.scanned:
            return []
        if self.action.masks_output or command.maskers or not os.path.exists(path):
            return []
        self.scanned.add(path)
        return file_findings(self.action, Effect(READ, path))

    def taken(self, effect: CommandEffect) -> Iterator[Finding]:
        """A file or a whole folder is copied, archived or uploaded."""
        if findings := self.read(effect):
            yield from self.credentials.taken(effect, findings)
        if is_unseen_store(effect.place):
            yield store_finding(effect.place)
        elif is_folder(effect.command, effect.word) and not (
            effect.command.remote or self.action.past
        ):
            yield from self.taken_along(effect)

    def taken_along(self, effect: CommandEffect) -> Iterator[Finding]:
        from fg_shell.transfers import excluded, follows_links
        from fg_workspace.folders import credential_files
        from fg_workspace.patterns import Globs

        folder = effect.place
        left_out = Globs(excluded(effect.command))
        follows = follows_links(effect.command)
        for path in credential_files(folder, self.line.budget.deadline, follows_links=follows):
            self.line.budget.deadline.check(path)
            name = path[len(folder) :].lstrip("/")
            if left_out.cover(name) or left_out.cover(path):
                continue
            reason = f"{printable(folder, 200)} holds the credential file {printable(name, 200)}."
            yield CREDENTIAL_READ.finding(reason, step=LEAVE_IT_OUT, path=path)

    def searched(self, effect: CommandEffect, grep: Grep, held: list[Cargo]) -> Iterator[Cargo]:
        """`held` is what the word itself holds, as one for a process substitution does."""
        is_named = effect.word not in self.line.incidental
        if is_named or grep.keeps(peek(effect.path).replace("\0", "")):
            yield from self.printed(effect) + held
        if effect.recursive and is_unseen_store(effect.place):
            yield Cargo(FILE, store_finding(effect.place))
            return
        if effect.command.remote:
            return
        if effect.recursive or not is_folder(effect.command, effect.word):
            yield from self.matching_lines(grep, effect.place)

    def matching_lines(self, grep: Grep, place: str) -> Iterator[Cargo]:
        keys_matter = self.keys_matter(grep.command) and not grep.names_only
        if not (keys_matter or os.path.isdir(place)):
            return
        from fg_rules.searches import place_findings

        search = grep.search
        folder, name = posixpath.split(place)
        from_find = SOME in name or EVERY in name
        if from_find:
            search = grep.search_of_found(name)
            place = folder
        deadline = self.line.budget.deadline
        for finding in place_findings(self.action, search, place, deadline, keys_matter):
            if finding.rule == SECRET_FILE.id:
                yield Cargo(KEY, finding, maskable=True)
            elif not from_find:  # The credential files that find finds are judged by name.
                yield Cargo(FILE, finding)

    # ---- Changes

    def changed(self, effect: CommandEffect, written: list[Cargo]) -> Iterator[Finding]:
        """`written` is the cargo that the command is given to write."""
        if effect.word and not effect.swept:
            yield from device_findings(effect, written)
            if not effect.on_device:
                yield from self.changed_file(effect, written)

    def changed_file(self, effect: CommandEffect, written: list[Cargo]) -> Iterator[Finding]:
        for finding in self.by_path_rules(effect) + self.by_host_rules(effect):
            if finding.rule != CREDENTIAL_REPLACE.id:
                yield finding
            elif not effect.command.unlikely:
                yield finding.but(step=LEAVE_IT_THERE) if effect.verb == DELETE else finding
        yield from self.written_masks(effect)
        if written and not effect.into_credentials:
            yield from leaks(item for item in written if item.kind not in (VARIABLE, DUMP))
            kept = [item for item in written if item.kind not in (DOWNLOAD, KEY)]
            self.stored[effect.place] = [item.but(excerpt=None) for item in kept]

    def written_masks(self, effect: CommandEffect) -> Iterator[Finding]:
        if self.has_masks and effect.verb != DELETE:
            from fg_rules.mask_writes import written_by_command

            yield from written_by_command(self.action, self.line, effect)
        if effect.into_credentials and is_fed_by_a_view(effect.command):
            from fg_rules.mask_writes import misplaced_mask

            yield misplaced_mask(effect.path)


def is_shown_whole(command: Command) -> bool:
    return command.shown and command.name in WHOLE_PRINTERS


def words_behind(command: Command) -> list[str]:
    """The words of a command, and of those that feed it."""
    words: list[str] = []
    feeder: Command | None = command
    while feeder:
        words += feeder.words
        feeder = feeder.feeder
    return words


def is_fed_by_a_view(command: Command) -> bool:
    feeder = command.feeder
    while feeder and not (feeder.name in ("fg", "fg-hooks") and "view" in feeder.words[1:2]):
        feeder = feeder.feeder
    return feeder is not None


def device_findings(effect: CommandEffect, written: list[Cargo]) -> list[Finding]:
    if effect.path in TERMINALS or effect.path.startswith(SOCKETS):
        return leaks(written)
    if effect.verb == EDIT or not may_be_a_disk(effect.path):
        return []
    from fg_rules.destructive import DISK, is_disk
    from fg_shell.forms import Call

    return [DISK.finding(Call(effect.command))] if is_disk(effect.path) else []


def may_be_a_disk(path: str) -> bool:
    """A quick test, which spares most paths the loading of the tables."""
    return (path.startswith("/dev/") and path != "/dev/null") or "/physicaldrive" in path.lower()


def may_be_a_hosts(path: str) -> bool:
    """A quick test, which spares most paths the rules on the hosts' settings."""
    return path.lower().endswith((".json", ".toml")) or "plugins" in path or "/extensions" in path


def is_unseen_store(folder: str) -> bool:
    """Is this a folder for credentials that is not here to be looked into?"""
    return is_store(folder) and not os.path.isdir(folder)


def store_finding(folder: str) -> Finding:
    reason = f"{printable(folder, 200)} is a folder of credentials."
    return CREDENTIAL_READ.finding(reason, step=NAME_THE_FILES, path=folder)


def likely_match(pattern: str) -> str:
    """A glob that matches nothing here may match where the line really runs, as on another host."""
    folder, name = posixpath.split(pattern)
    if is_unseen_store(folder):
        for tail, file in map(posixpath.split, CREDENTIAL_FILES):
            if folder.endswith(tail) and name_matches(file, name):
                return f"{folder}/{file}"
    if name == "*":
        return pattern
    return pattern.rstrip("*")
