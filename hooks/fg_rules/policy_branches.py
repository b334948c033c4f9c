"""The branch that a command works on: the one that is checked out by then, or a push's target."""

from __future__ import annotations

import os

from cursor_guardrail import Action, inside, peek, resolve, spellings
from fg_rules.policy import folder_of
from fg_shell.command import UNKNOWN, Command, sources_of
from fg_shell.forms import Call
from fg_shell.git import Git
from fg_shell.git_discards import names_paths
from fg_workspace.git import git, git_folder, repository_of
from fg_workspace.wildcards import is_listed, wildcard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

BRANCHES = "refs/heads/"
NEW_BRANCH = "-b -B -c -C --create --force-create --orphan"
SWITCHING = {"checkout", "switch", "branch", "rebase", "worktree"}
CHECKOUT_NOTE = "\tcheckout: moving from "


def checked_out(top: str) -> str:
    """Nothing, if HEAD is detached."""
    head = peek(git_folder(top) + "/HEAD").strip().removeprefix("ref: ")
    if head == BRANCHES + ".invalid":  # The refs are kept in a reftable.
        head = os.fsdecode(git(top, "symbolic-ref", "-q", "HEAD") or b"").strip()
    return head.removeprefix(BRANCHES) if head.startswith(BRANCHES) else ""


def checked_out_before(top: str) -> str:
    _, found, rest = peek(git_folder(top) + "/logs/HEAD").rpartition(CHECKOUT_NOTE)
    return rest.partition(" ")[0] if found else UNKNOWN


def switches_to(command: Command) -> str | None:
    """The branch that a command checks out: "" for none, "-" for the last. None if it stays."""
    call = Call(command)
    options, operands = call.git.options, call.git.operands
    subcommand = call.git.subcommand
    if subcommand == "branch" and options.has("-m -M --move") and len(operands) == 1:
        return operands[0]
    if subcommand == "rebase" and len(operands) == 2 and not options.has("--onto"):
        return operands[1]
    if subcommand in ("checkout", "switch") and not call.only_looks:
        return checkout_target(call)
    return None


def checkout_target(call: Call) -> str | None:
    options, operands = call.git.options, call.git.operands
    if new := options.value(NEW_BRANCH):
        return new
    if options.has("-d --detach"):
        return ""
    if not operands or (call.git.subcommand == "checkout" and names_paths(call)):
        return None
    if options.has("-t --track"):
        return operands[0].partition("/")[2]
    return "-" if operands[0] == "@{-1}" else operands[0]


def prints_the_branch(command: Command) -> bool:
    if command.name != "git":
        return False
    words = set(command.words[1:])
    return words in ({"branch", "--show-current"}, {"rev-parse", "--abbrev-ref", "HEAD"})


def is_current(refspec: str) -> bool:
    """As in `git push origin "$(git branch --show-current)"`."""
    sources = sources_of(refspec)
    return refspec == UNKNOWN and len(sources) == 1 and prints_the_branch(sources[0])


def may_be_listed(branch: str, patterns: Sequence[str]) -> bool:
    """Of a name that only running the line would tell, the start may be known."""
    start = branch.partition(UNKNOWN)[0].lower()
    heads = [wildcard(pattern).runs[0] for pattern in patterns if not pattern.startswith("!")]
    return any(head.startswith(start) or start.startswith(head) for head in heads)


def push_targets(push: Git, current: set[str]) -> set[str]:
    refspecs = push.operands[1:]
    if push.options.has("--all --branches --mirror"):
        return {UNKNOWN}
    if not refspecs:
        return set() if push.options.has("--tags") else current
    targets: set[str] = set()
    for refspec in refspecs:
        target = refspec.removeprefix("+").rpartition(":")[2]
        if target in ("HEAD", "@") or is_current(refspec):
            targets |= current
        elif not target or "*" in target:
            targets.add(UNKNOWN)
        else:
            targets.add(target.removeprefix("refs/").removeprefix("heads/"))
    return targets


class Branches:
    """Follows the checkouts of an action's lines."""

    def __init__(self, action: Action) -> None:
        self.cwd = resolve(action.cwd or "".join(action.roots[:1]))
        self.tops: dict[str, str] = {}
        # For each command: its line's commands that may switch, and how many of them come before it
        self.earlier: dict[Command, tuple[list[Command], int]] = {}
        for line in action.lines:
            gits: list[Command] = []
            for command in line.commands:
                self.earlier[command] = gits, len(gits)
                if command.name == "git" and SWITCHING.intersection(command.words):
                    gits.append(command)

    def worked_on(self, command: Command | None, path: str = "") -> set[str]:
        if not command:
            return self.current(path or self.cwd, None)
        branches = self.current(path or folder_of(command), command)
        if command.name == "git" and Git(command).subcommand == "push":
            return push_targets(Git(command), branches)
        return branches

    def listed(self, patterns: Sequence[str], command: Command | None, path: str) -> str:
        """Words for a branch that may be worked on and that these patterns list, if any."""
        for branch in sorted(filter(None, self.worked_on(command, path))):
            if UNKNOWN in branch and may_be_listed(branch, patterns):
                return "what may be any branch"
            if is_listed(branch, patterns):
                return f"the branch {branch}"
        return ""

    def all_listed(self, patterns: Sequence[str], command: Command | None) -> bool:
        branches = self.worked_on(command)
        is_known = bool(branches) and all(branches) and UNKNOWN not in "".join(branches)
        return is_known and all(is_listed(branch, patterns) for branch in branches)

    def top_of(self, place: str) -> str:
        return repository_of(spellings(place)[-1], self.tops) if os.path.isabs(place) else ""

    def current(self, place: str, command: Command | None) -> set[str]:
        """The branches that may be checked out around a place when a command runs."""
        if command and command.remote:
            return set()
        top = self.top_of(place)
        branches = {checked_out(top)} if top else set()
        if command not in self.earlier:
            return branches
        before: set[str] = set()
        gits, count = self.earlier[command]
        for earlier in gits[:count]:
            if new_tree := branch_of_new_tree(earlier, place):
                branches = {new_tree}
            target = switches_to(earlier)
            if target is None or earlier.remote or self.top_of(folder_of(earlier)) != top:
                continue
            after = {target}
            if target == "-":
                after = before or {checked_out_before(top)}
            before = branches
            branches = after if is_sure_before(earlier, command, top) else branches | after
        return branches


def is_sure_before(earlier: Command, command: Command, top: str) -> bool:
    if command.succession.instead_of is earlier.succession:
        return False
    if command.succession is earlier.succession:
        return True
    return not (earlier.conditional or makes_a_branch_twice(earlier, top))


def makes_a_branch_twice(command: Command, top: str) -> bool:
    """That fails, and the commands after a ; then run on the old branch."""
    name = Git(command).options.value("-b -c --create")
    return bool(name and top and git(top, "show-ref", "--verify", BRANCHES + name))


def branch_of_new_tree(command: Command, place: str) -> str:
    """The branch of the work tree that a command adds, if the place lies in that."""
    added = Git(command)
    if added.subcommand != "worktree" or added.operands[:1] != ["add"] or len(added.operands) < 2:
        return ""
    folder = command.place(added.word_for(added.operands[1]))
    if not inside(spellings(place)[0], folder):
        return ""
    return (
        added.options.value(NEW_BRANCH) or "".join(added.operands[2:3]) or os.path.basename(folder)
    )
