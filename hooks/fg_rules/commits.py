"""Stop a line that stages, commits or pushes credentials that are new. See docs/scan.md."""

from __future__ import annotations

import os

from cursor_guardrail import (
    Action,
    Finding,
    TooLarge,
    inside,
    known_of,
    spellings,
    too_large,
)
from fg_rules.catalogue import SECRET_COMMIT, SECRET_PUSH
from fg_rules.commit_replay import FOLLOWERS, PUSH, Replay, Shipment
from fg_rules.drafts import Drafts
from fg_rules.new_leaks import Searcher, new_to
from fg_shell.command import UNKNOWN, Command, Options
from fg_shell.forms import Call
from fg_shell.git import Git, ships
from fg_shell.git_trees import new_tree_of
from fg_workspace.blobs import Blobs
from fg_workspace.git import repository_of
from fg_workspace.past import Past
from fg_workspace.repository import Repository, Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from tempfile import TemporaryDirectory

    from fg_shell.reading import Line, Step

GH_VALUED = "-s -r -d -h -t -p -g -l --source --remote --description --homepage --team --template"
IN_PARTS = (
    "Add generated files and dependencies to .gitignore, or stage, commit and push in smaller "
    "parts."
)


def commit_findings(action: Action, line: Line) -> list[Finding]:
    steps = list(line.steps)
    while not (ships(steps[-1].command) or unstages(steps[-1].command)):
        steps.pop()
    trees = Trees(line)
    findings: list[Finding] = []
    try:
        for step in steps:
            findings += trees.follow(step)
        for replay in trees.replays.values():
            findings += replay_findings(action, line, replay)
    except TooLarge as limit:
        findings.append(too_much(limit))
    finally:
        trees.clean_up()
    return findings


def unstages(command: Command) -> bool:
    return command.name == "git" and Git(command).subcommand in ("reset", "restore", "rm")


def too_much(limit: TooLarge) -> Finding:
    return too_large(limit).but(step=IN_PARTS)


def cannot_tell(command: Command, why: object) -> Finding:
    rule = SECRET_PUSH if {"push", "--push"}.intersection(command.words) else SECRET_COMMIT
    reason = f"This may give git a secret, and fg cannot tell, as {why}."
    step = "Name its folder outright, give git fewer files at a time, or ask the user."
    return rule.finding(reason, step=step, command=command)


def real_folder(path: str) -> str:
    return spellings(path)[-1]


class Trees:
    """Goes through a line, and gives each git command to the replay of its work tree."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self.drafts = Drafts(line)
        self.replays: dict[str, Replay] = {}
        self.fresh: list[str] = []  # the work trees that the line itself begins
        self.stand_ins: list[TemporaryDirectory[str]] = []

    def clean_up(self) -> None:
        for folder in self.stand_ins:
            folder.cleanup()

    def follow(self, step: Step) -> list[Finding]:
        command = step.command
        if command.remote or command.unlikely:
            return []
        self.line.budget.deadline.check(command.cwd)
        try:
            if command.name not in ("git", "gh"):
                self.drafts.follow(step)
            elif not Call(command).only_looks:
                self.follow_git(command)
        except (Unreadable, OSError) as why:
            if ships(command):
                return [cannot_tell(command, why)]
        return []

    def follow_git(self, command: Command) -> None:
        if command.name == "gh":
            source = Options(command.words, GH_VALUED).value("-s --source") or "."
            folder = real_folder(command.path(source))
            if ships(command) and (replay := self.replay_at(folder)):
                replay.publish(command)
            return
        git = Git(command)
        self.note_new_tree(command, git)
        if git.subcommand not in FOLLOWERS:
            return
        folder = real_folder(command.path(git.folder or "."))
        if replay := self.replay_apart(command, git) or self.replay_at(folder):
            top = replay.repository.top
            replay.follow(command, git, folder if inside(folder, top) else top)

    def note_new_tree(self, command: Command, git: Git) -> None:
        if name := new_tree_of(git):
            folder = real_folder(command.path(git.word_for(name)))
            if not os.path.lexists(folder + "/.git") or self.drafts.is_removed(folder + "/.git"):
                self.fresh.append(folder)

    def replay_apart(self, command: Command, git: Git) -> Replay | None:
        """For a command that names its repository, as those that keep dotfiles do."""
        git_dir = git.git_dir or command.env.get("GIT_DIR", "")
        work_tree = git.work_tree or command.env.get("GIT_WORK_TREE", "")
        if not (git_dir or work_tree):
            return None
        top = real_folder(command.path(git.word_for(work_tree or ".")))
        if git_dir:
            git_dir = command.path(git.word_for(git_dir))
        else:
            git_dir = repository_of(command.place(git.folder or "."), {}) + "/.git"
        return self.replay_of(top, {"GIT_DIR": git_dir, "GIT_WORK_TREE": top})

    def replay_at(self, folder: str) -> Replay | None:
        """Outside any repository there is none, and git will fail."""
        fresh = max((top for top in self.fresh if inside(folder, top)), key=len, default="")
        is_known = UNKNOWN not in folder and os.path.isabs(folder)
        if not (fresh or is_known):
            raise Unreadable("the folder that it runs in is not known")
        top = repository_of(folder, {}) if is_known else ""
        if fresh and len(fresh) >= len(top):
            return self.replays.get(fresh) or self.begin(fresh)
        return self.replay_of(top, {}) if top else None

    def replay_of(self, top: str, places: dict[str, str]) -> Replay:
        if top not in self.replays:
            self.replays[top] = Replay(Repository(top, places), self.drafts)
        return self.replays[top]

    def begin(self, top: str) -> Replay:
        from fg_workspace.stand_in import Unborn, empty_repository

        self.stand_ins.append(empty_repository())
        self.replays[top] = Replay(Unborn(top, self.stand_ins[-1].name), self.drafts)
        return self.replays[top]


def replay_findings(action: Action, line: Line, replay: Replay) -> Iterator[Finding]:
    if not (shipments := replay.shipments()):
        return
    told: set[tuple[str, str]] = set()
    with Blobs(replay.repository) as blobs:
        searcher = Searcher(blobs, action.known or known_of(action), line.budget.deadline)
        for shipment in shipments:
            try:
                yield from shipment_findings(line, shipment, replay, searcher, told)
            except (Unreadable, OSError) as why:
                yield cannot_tell(shipment.command, why)
    if searcher.limit:
        yield too_much(searcher.limit)


def shipment_findings(
    line: Line, shipment: Shipment, replay: Replay, searcher: Searcher, told: set[tuple[str, str]]
) -> list[Finding]:
    """`told` has each file's name and value that an earlier command of the line answers for."""
    found = searcher.found_in(shipment.versions)
    found = [(version, leak) for version, leak in found if (version.name, leak.value) not in told]
    past = Past(searcher.blobs)
    if found and shipment.held:
        past = Past(
            searcher.blobs, replay.branches.base(shipment.tips, shipment.held), shipment.held
        )
    if found and (shipment.held or shipment.verb != PUSH):
        found = new_to(past, found)
    if not found:
        return []
    from fg_rules.commit_wording import Wording

    told.update((version.name, leak.value) for version, leak in found)
    return Wording(shipment, past, line.commands[0].cwd).findings(found)
