"""Which git commands may destroy local work. Only for these is the repository looked at."""

from __future__ import annotations

import os

from fg_shell.command import UNKNOWN
from fg_shell.forms import Call, Forms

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
    "git worktree remove",
    "git submodule deinit|update -f|--force",
    "git branch -D|-M|-C|-f|--force !-r|--remotes",
    "git tag -d|--delete",
    "git update-ref -d",
    "git stash drop|clear",
)
PLAIN_CHECKOUT = Forms("git checkout * !--ours|--theirs|-p|--patch|-b|--orphan")


def may_discard(call: Call) -> bool:
    return call.does(DISCARDS) or (call.does(PLAIN_CHECKOUT) and names_paths(call))


def names_paths(call: Call) -> bool:
    """`git checkout` overwrites files when it is given paths, and otherwise changes the branch."""
    git = call.git
    if git.after_dashes or len(git.operands) > 1:
        return True
    operand = git.operands[0]
    if operand.startswith(":") or "*" in operand:
        return True
    path = call.command.path(git.word_for(operand))
    return operand in (".", "./") or (UNKNOWN not in path and os.path.lexists(path))
