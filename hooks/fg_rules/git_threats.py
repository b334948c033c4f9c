"""What git's discards would destroy. Earlier git commands of the line are played through first."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import inside, spellings
from fg_rules.git_losses import Losses, rule_of
from fg_rules.git_replay import FOLLOWERS
from fg_rules.threats import Scene, Threat
from fg_shell.command import UNKNOWN, Command
from fg_shell.forms import Call
from fg_shell.git import Git
from fg_shell.git_discards import may_discard, undone_diff
from fg_shell.git_trees import new_tree_of
from fg_workspace.repository import Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class GitThreats:
    """Goes through the git commands of one line, in whichever repositories they reach."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.replays: dict[str, Losses] = {}
        self.fresh: list[str] = []  # the folders in which the line makes a new work tree

    def of_command(self, command: Command) -> Iterator[Threat]:
        call = Call(command)
        if call.only_looks:
            return
        discards = may_discard(call)
        if diff := undone_diff(call):
            command, call, discards = diff, Call(diff), True
        try:
            self.note_new_tree(command, call.git)
            if discards or call.git.subcommand in FOLLOWERS:
                yield from self.replayed(command, call.git, discards)
        except Unreadable as why:
            if discards:
                yield Threat(rule_of(call.git), unknown=str(why))

    def replayed(self, command: Command, git: Git, discards: bool) -> list[Threat]:
        folder = folder_of(command, git)
        if any(inside(folder, tree) for tree in self.fresh):
            return []
        while not os.path.isdir(folder):
            folder = posixpath.dirname(folder)
        repository = self.scene.disk.repository(folder)
        if not repository or self.scene.places.is_scratch(repository.top):
            return []
        if repository.top not in self.replays:
            self.replays[repository.top] = Losses(self.scene, repository)
        replay = self.replays[repository.top]
        replay.turn_to(command, git, folder, rule_of(git))
        if discards:
            return replay.discard()
        return replay.follow()

    def note_new_tree(self, command: Command, git: Git) -> None:
        if not (name := new_tree_of(git)):
            return
        folder = spellings(command.path(git.word_for(name)))[-1]
        if not os.path.lexists(folder):
            self.fresh.append(folder)


def folder_of(command: Command, git: Git) -> str:
    """Where a git command runs."""
    if command.remote:
        raise Unreadable("it runs on another machine, or in a container")
    folder = command.path(git.folder or ".")
    work_tree = git.work_tree or command.env.get("GIT_WORK_TREE", "")
    if git_dir := git.git_dir or command.env.get("GIT_DIR", ""):
        tree = command.place(git.word_for(work_tree or "."))
        if command.place(git.word_for(git_dir)) != tree + "/.git":
            raise Unreadable("its work tree and its repository are apart")
        folder = tree
    elif work_tree:
        raise Unreadable("its work tree and its repository are apart")
    if posixpath.normpath(folder).startswith("/tmp/" + UNKNOWN):  # as from mktemp
        return "/tmp"
    if UNKNOWN in folder or not os.path.isabs(folder):
        raise Unreadable("the folder that it runs in is not known")
    return spellings(folder)[-1]
