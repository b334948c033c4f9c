"""Which git commands may destroy local work. Only for these is the repository looked at."""

from __future__ import annotations

import os

from cursor_guardrail import peek
from fg_shell.command import UNKNOWN, Command
from fg_shell.forms import Call, Forms
from fg_shell.git import Git, is_listed
from fg_workspace.git import git_folder, repository_of

DISCARDS = Forms(
    "git reset --hard|--keep|--merge",
    "git read-tree --reset -u",
    "git clean !-n|-i|--interactive",
    "git checkout|switch -f|--force|--discard-changes|-B|-C|--force-create",
    "git checkout --pathspec-from-file",
    "git restore -W|--worktree !--ours|--theirs|-p|--patch",
    "git restore !-S|--staged|--ours|--theirs|-p|--patch",
    "git checkout-index -f|--force",
    "git rm -f|--force !--cached|-n",
    "git mv -f|--force !-n",
    "git worktree remove",
    "git submodule deinit|update -f|--force",
    "git branch -D|-M|-C|-f|--force !-r|--remotes",
    "git tag -d|--delete",
    "git update-ref -d",
    "git stash drop|clear",
    "git merge|rebase|cherry-pick|revert|am --abort|--skip",
)
PLAIN_CHECKOUT = Forms("git checkout * !--ours|--theirs|-p|--patch|-b|--orphan")
SWITCHES = Forms("git checkout|switch * !-b|-c|--create|-p|--patch")
REVERSED_PATCHES = Forms(
    "git apply -R|--reverse !--cached|--check|--stat|--numstat|--summary",
    "patch -R|--reverse",
)


def undone_diff(call: Call) -> Command | None:
    """The `git diff` of the work tree whose output this applies in reverse."""
    diff = call.command.feeder
    if not (diff and diff.name == "git" and call.does(REVERSED_PATCHES)):
        return None
    git = Git(diff)
    if git.subcommand != "diff" or git.options.has("--cached --staged --no-index -R"):
        return None
    folder = call.git.folder if call.name == "git" else ""
    is_same_folder = call.command.place(folder or ".") == diff.place(git.folder or ".")
    return diff if is_same_folder else None


def may_lose_work(call: Call) -> bool:
    if undone_diff(call):
        return True
    if call.name != "git":
        return False
    return may_discard(call) or makes_stash(call.git) or leaves_detached_head(call)


def makes_stash(git: Git) -> bool:
    """It ends in a hard reset, which also takes the few things that a stash cannot hold."""
    verb = "".join(git.operands[:1])
    is_push = verb in ("", "push", "save") or git.operands == git.after_dashes
    return git.subcommand == "stash" and is_push


def leaves_detached_head(call: Call) -> bool:
    """Commits that were made there are on no branch. One small file tells, so git is not asked."""
    if not call.does(SWITCHES):
        return False
    folder = call.command.place(call.git.folder or ".")
    if not (os.path.isabs(folder) and (top := repository_of(folder, {}))):
        return False
    head = peek(git_folder(top) + "/HEAD")
    return bool(head) and not head.startswith("ref:")


def may_discard(call: Call) -> bool:
    return call.does(DISCARDS) or (call.does(PLAIN_CHECKOUT) and names_paths(call))


def names_paths(call: Call) -> bool:
    """`git checkout` overwrites files when it is given paths, and otherwise changes the branch."""
    git = call.git
    if git.after_dashes or len(git.operands) > 1:
        return True
    operand = git.operands[0]
    if operand.startswith(":") or "*" in operand or is_listed(operand):
        return True
    path = call.command.path(git.word_for(operand))
    return operand in (".", "./") or (UNKNOWN not in path and os.path.lexists(path))
