"""Find the command that stands plainly in the arguments of a program that no table knows."""

from __future__ import annotations

from fg_shell.command import UNKNOWN, Command, Options, program
from fg_shell.scope import Scope
from fg_shell.wrappers import COMMAND_MARKS, NOTABLE, RUN_QUOTED_OPERANDS, SUBCOMMAND_LIKE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from fg_shell.walking import Flow, Walking

# The first operand of such a program's own subcommand is a name, as in `mise use terraform`.
NAMING_SUBCOMMANDS = ("install", "uninstall", "add", "use", "search", "help", "which", "info")
# These run the command in a container or a virtual machine.
GUEST_MANAGERS = ("lxc", "incus", "multipass", "vagrant", "ddev", "lando", "limactl")


def run_wrapped(walker: Walking, command: Command, scope: Scope) -> Flow:
    words = command.words
    if command.name in RUN_QUOTED_OPERANDS:
        codes = [word for word in words[1:] if " " in word]
        return walker.join([walker.code([code], scope.fork(), None) for code in codes], scope)
    if command.name == "rtk":
        inner = behind_rtk(words)
    else:
        inner = as_first_operand(words) or after_a_mark(words)
    if command.name in GUEST_MANAGERS:
        scope = scope.fork()
        scope.remote = "container"
        scope.cwd = UNKNOWN
        scope.unseen_env = True
    if inner and " " in inner[0]:
        return walker.code(inner[:1], scope.fork(), command.feeder)
    return walker.run(inner, command.env, scope, command.feeder)


def behind_rtk(words: Sequence[str]) -> Sequence[str]:
    """rtk runs any command, and has a few of its own."""
    inner = Options(words, leading=True).operands
    if inner[:1] == ["read"]:
        return ["cat", *inner[1:]]
    if inner and inner[0] in ("proxy", "run", "err", "test", "summary"):
        return Options(inner, leading=True).operands
    return inner


def is_setting(before: str, word: str) -> bool:
    """Is this an option, what may be its value, a count or a NAME=value?"""
    return word[:1] == "-" or before[:1] == "-" or word[:1].isdigit() or "=" in word


def as_first_operand(words: Sequence[str]) -> Sequence[str]:
    for at in range(1, len(words)):
        if program(words[at]) in NOTABLE and is_no_subcommand(words[at : at + 8]):
            return words[at:]
        if not is_setting(words[at - 1], words[at]):
            break
    return []


def is_no_subcommand(words: Sequence[str]) -> bool:
    if " " in words[0]:
        return False
    options = Options(words)
    if words[0] == "rm":
        return options.has("-r -R --recursive")
    if words[0] == "find":
        return "-delete" in words or "-exec" in words
    return words[0] == "printenv" or (len(words) > 1 and words[0] not in SUBCOMMAND_LIKE)


def after_a_mark(words: Sequence[str]) -> Sequence[str]:
    """A profile or a version may stand between `exec` and the command."""
    if words[1] in NAMING_SUBCOMMANDS:
        return []
    operands_left = 0
    for at in range(1, len(words)):
        word = words[at]
        before = words[at - 1]
        if word in COMMAND_MARKS:
            operands_left = 2 if word == "exec" else 1
        elif operands_left and starts_a_command(word, is_marked=before in COMMAND_MARKS):
            return words[at:]
        elif operands_left and not is_setting("" if before in COMMAND_MARKS else before, word):
            operands_left -= 1
    return []


def starts_a_command(word: str, is_marked: bool) -> bool:
    if " " not in word:
        return program(word) in NOTABLE or (is_marked and word.endswith(".sh"))
    first = "".join(word.split()[:1])
    return is_marked and (
        program(first) in NOTABLE or first in ("cd", "echo", "set") or "=" in first
    )
