"""git's command line: its own options, its subcommand, and what that subcommand is given."""

from __future__ import annotations

import os
import posixpath

from fg_shell.command import UNKNOWN, Command, Options, sources_of

SHIPPING = {"add", "stage", "update-index", "commit", "push"}
LISTINGS = ("ls-files", "diff", "status")  # These may print the names of files.
# The options that take the next word as their value. One whose value is optional takes only a
# value that is joined to it, so it is not listed.
GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
HISTORY_VALUED = "-S -G -L -n --grep --author --committer --since --until --max-count --skip"
VALUED = {
    **dict.fromkeys(("add", "stage"), "--chmod --pathspec-from-file"),
    "annotate": "-L -S --ignore-rev --ignore-revs-file",
    "apply": "-p -C --directory --exclude --include",
    "archive": "-o --output --format --prefix --remote",
    "blame": "-L -S --ignore-rev --ignore-revs-file",
    "branch": "-u --set-upstream-to --sort --format",
    "checkout": "-b -B --orphan --conflict --pathspec-from-file",
    "cherry-pick": "-m -X --mainline --strategy --strategy-option",
    "clean": "-e --exclude",
    "clone": "-b -o -c -j -u --branch --origin --config --depth --filter --reference --template",
    "commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer "
    "--cleanup --template --reuse-message --reedit-message --pathspec-from-file",
    "config": "-f --file --blob --type --default",
    "diff": HISTORY_VALUED,
    "grep": "-e -f -m -A -B -C --max-count --max-depth --threads --context --after-context "
    "--before-context",
    "init": "-b --initial-branch --template --separate-git-dir",
    "log": HISTORY_VALUED,
    "merge": "-m -F -s -X --message --file --strategy --strategy-option",
    "push": "-o --push-option --repo --receive-pack --exec --recurse-submodules",
    "reset": "--pathspec-from-file",
    "restore": "-s --source --conflict --pathspec-from-file",
    "rm": "--pathspec-from-file",
    "show": HISTORY_VALUED,
    "stash": "-m --message --pathspec-from-file",
    "submodule": "-b --branch --name --reference --depth",
    "switch": "-c -C --create --force-create --orphan --conflict",
    "tag": "-m -F -u --message --file --local-user --sort --format",
    "update-ref": "-m",
    "whatchanged": HISTORY_VALUED,
    "worktree": "-b -B --reason --expire",
}
# No alias can take the place of one of these. For any other word, git is asked.
OWN_COMMANDS = frozenset(
    [
        "add",
        "am",
        "annotate",
        "apply",
        "archive",
        "bisect",
        "blame",
        "branch",
        "bundle",
        "cat-file",
        "check-attr",
        "check-ignore",
        "checkout",
        "checkout-index",
        "cherry",
        "cherry-pick",
        "clean",
        "clone",
        "commit",
        "config",
        "count-objects",
        "credential",
        "describe",
        "diff",
        "diff-files",
        "diff-index",
        "diff-tree",
        "fetch",
        "filter-branch",
        "for-each-ref",
        "format-patch",
        "fsck",
        "gc",
        "grep",
        "hash-object",
        "help",
        "init",
        "log",
        "ls-files",
        "ls-remote",
        "ls-tree",
        "merge",
        "merge-base",
        "merge-tree",
        "mv",
        "name-rev",
        "notes",
        "prune",
        "pull",
        "push",
        "range-diff",
        "read-tree",
        "rebase",
        "reflog",
        "remote",
        "reset",
        "restore",
        "rev-list",
        "rev-parse",
        "revert",
        "rm",
        "shortlog",
        "show",
        "show-ref",
        "sparse-checkout",
        "stage",
        "stash",
        "status",
        "submodule",
        "switch",
        "symbolic-ref",
        "tag",
        "update-index",
        "update-ref",
        "version",
        "whatchanged",
        "worktree",
    ]
)


class Git:
    """One git command. `options`, `operands` and `after_dashes` are those of its subcommand."""

    def __init__(self, command: Command) -> None:
        own = Options(command.words, GLOBAL_VALUED, leading=True)
        # Each -C starts where the one before it led. With none, this is empty.
        self.folder = posixpath.join("", *own.values("-C"))
        self.git_dir = own.value("--git-dir")
        self.work_tree = own.value("--work-tree")
        self.settings = own.values("-c")  # each as NAME=value

        self.words = own.operands  # the subcommand, and all after it
        self.subcommand = own.operands[0] if own.operands else ""
        self.options = Options(own.operands, VALUED.get(self.subcommand, ""))
        self.operands = self.options.operands  # with those that follow --
        self.after_dashes = self.options.after_dashes

    @property
    def may_be_alias(self) -> bool:
        return bool(self.subcommand) and self.subcommand not in OWN_COMMANDS

    def pathspecs_in(self, folder: str) -> list[str]:
        """Those of a listing or a diff that runs in a folder. None at all stands for every file."""
        paths = self.operands
        if self.subcommand == "diff":  # It takes revisions too.
            paths = self.after_dashes or [word for word in paths if is_path(word, folder)]
        return [] if any(UNKNOWN in word for word in paths) else list(paths)

    def word_for(self, operand: str) -> str:
        """How the shell that starts git would name the path that an operand names."""
        if not self.folder:
            return operand
        return posixpath.join(self.folder, operand)


def is_path(word: str, folder: str) -> bool:
    """Would git take this for a path, and not for a revision?"""
    if "*" in word or word[:1] == ":" or is_listed(word):
        return True
    return os.path.lexists(os.path.join(folder, word))


def is_listed(word: str) -> bool:
    """Does it hold the names of files, as git has listed them?"""
    for source in sources_of(word):
        while source.feeder:
            source = source.feeder
        if source.name == "git" and Git(source).subcommand in LISTINGS:
            return True
    return False


def ships(command: Command) -> bool:
    """Does it give git files to keep or to send?"""
    if command.name == "gh":
        return list(command.words[1:2]) == ["repo"] and "--push" in command.words
    return command.name == "git" and Git(command).subcommand in SHIPPING
