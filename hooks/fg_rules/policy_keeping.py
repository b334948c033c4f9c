"""Keep a policy in force: stop what would change its file, or an ignore file that it names.

The guard's own rule knows a policy by its name. This knows where its links lead, and the commands
that would take it away without naming it.
"""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import Finding, TooLarge, fold, inside, spellings
from fg_rules.catalogue import POLICY_DENY
from fg_rules.policy import folder_of
from fg_shell.git import Git
from fg_workspace.git import git
from fg_workspace.wildcards import fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from fg_rules.policy import Policy
    from fg_rules.policy_touches import Touch
    from fg_shell.command import Command

LEAVE_IT = "Leave that file out. Only the user may change it."
UNTRACKED, IGNORED = b"??", b"!!"  # as `git status` marks them


def threats_to(
    policy: Policy, touches: Sequence[Touch], commands: Sequence[Command], workspace: Sequence[str]
) -> Iterator[Finding]:
    for path in [policy.path, *policy.ignore_paths(workspace)]:
        if any(changes(touch, path) for touch in touches):
            reason = f"This would change {path}, which a policy is read from."
            yield POLICY_DENY.finding(reason, step=LEAVE_IT, source=policy.path)
        if policy.top and any(sweeps_away(command, path) for command in commands):
            name = posixpath.basename(path)
            reason = f"This would take away {path}, which is not committed, and its rules with it."
            step = f"End the command with `-- ':!{name}'`, or ask the user to commit that file."
            yield POLICY_DENY.finding(reason, step=step, source=policy.path)


def changes(touch: Touch, path: str) -> bool:
    if touch.key != "change":
        return False
    places = spellings(touch.path)
    for own in spellings(path):
        if fold(own) in map(fold, places):
            return True
        is_picked = fits(posixpath.basename(own), touch.name or "*")
        if touch.finder:
            is_picked = touch.finder.picks(own)
        takes_all = touch.whole and is_picked and not touch.filled_from
        if takes_all and any(inside(own, place) for place in places):
            return True
    return False


def swept_states(call: Git) -> Sequence[bytes]:
    """Which of the files that git does not track a command removes from the work tree."""
    options = call.options
    if call.subcommand == "clean" and not options.has("-n --dry-run"):
        if options.has("-X"):
            return [IGNORED]
        return [UNTRACKED, IGNORED] if options.has("-x") else [UNTRACKED]
    if call.subcommand != "stash" or call.operands[:1] == ["show"]:
        return []
    if options.has("-a --all"):
        return [UNTRACKED, IGNORED]
    return [UNTRACKED] if options.has("-u --include-untracked") else []


def sweeps_away(command: Command, path: str) -> bool:
    if command.name != "git" or command.remote:
        return False
    call = Git(command)
    if not (states := swept_states(call)):
        return False
    folder = spellings(folder_of(command))[-1]
    top, name = posixpath.split(path)
    if not inside(folder, top):
        return False
    if call.subcommand == "clean":
        spared = [f":!{pattern}" for pattern in call.options.values("-e --exclude")]
        pathspecs = [*(call.operands or ["."]), *spared]
    elif call.operands[:1] == ["push"]:
        pathspecs = call.operands[1:]
    else:
        pathspecs = call.after_dashes
    question = ["status", "--porcelain", "-z", "--ignored", "-unormal", "--", *pathspecs]
    status = git(folder, *question, passing=(0, 128))
    if status is None:
        raise TooLarge(f"git did not say whether {path} is committed")
    return any(state + b" " + os.fsencode(name) in status.split(b"\0") for state in states)
