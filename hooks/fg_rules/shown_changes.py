"""The keys and known values that `git diff`, `git show`, `diff` and their like would print.

Real git is asked for the same text, with only those options that can start and write nothing.
"""

from __future__ import annotations

import os
import posixpath
import re

from cursor_guardrail import (
    SECRET_FILE,
    Action,
    Fields,
    Secret,
    TooLarge,
    cli_name,
    credential_name,
    find_keys,
    find_secrets,
    peek,
    printable,
    secret_findings,
)
from fg_rules.flow import KEY, Cargo
from fg_rules.policy_git import CHOOSING, blob_path, is_blob
from fg_rules.shown_files import SMALL_FILE, first_readers
from fg_shell.command import UNKNOWN, Command, Options
from fg_shell.git import Git
from fg_workspace.git import repository_of
from fg_workspace.repository import Repository, Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from fg_shell.reading import Line

LARGEST_OUTPUT = 16 << 20  # bytes
SECONDS_FOR_A_LOG = 1.5  # It may go through all of a long history.
HANDED_ON = (
    *CHOOSING,
    *("-p", "-u", "--patch", "-m", "-c", "--cc", "-R", "-w", "-b", "-W", "-a", "-i", "--text"),
    *("--unified", "--function-context", "--diff-filter", "--follow", "--reverse", "--oneline"),
    *("--no-index", "--no-color", "--include-untracked", "--stat", "--after", "--before"),
    *("--check", "--raw", "--summary", "--compact-summary", "--dirstat"),
)
WITH_A_VALUE = ("-n", "-S", "-G", "-L")
NUMBERED = r"-U?\d{1,9}"  # a count of commits, or of lines of context
STARTING_NOTHING = {
    **dict.fromkeys(
        ("diff", "show", "log", "whatchanged", "stash"),
        ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short"),
    ),
    **dict.fromkeys(("blame", "annotate"), ("--no-textconv",)),
    "cat-file": (),
}
PLAIN_HEADINGS = ("-c", "color.ui=false", "-c", "core.quotePath=false", "-c", "diff.relative=false")
HEADING = r"(?m)^diff --(?:git|cc) (.*)"
DIFF_VALUED = "-U -C -x -X -I -W --exclude --label"
ALL_LINES = "999999"


class Output(Fields):
    text: str
    folder: str  # from which the paths in its headings start
    path: str  # of the file that a text with no heading comes from
    is_exact: bool = False  # Its lines are those of the command itself.


def shown_changes(action: Action, line: Line, command: Command) -> list[Cargo]:
    if command.remote or action.past or not os.path.isabs(command.cwd):
        return []
    if command not in first_readers(line):
        return []
    line.budget.deadline.check(command.cwd)
    try:
        output = of_git(command, line) if command.name == "git" else of_diff(command, action)
    except Unreadable as why:
        raise too_much(str(why)) from None
    return cargo_in(action, output) if output else []


def too_much(why: str) -> TooLarge:
    way_on = f"Put `{cli_name()} run --` before it, to mask its output"
    return TooLarge(f"what it would print is not known, as {why}. {way_on}")


def answer(repository: Repository, question: Sequence[str], folder: str) -> str:
    # Where git refuses this question, it refuses the command too.
    output = repository.ask(*PLAIN_HEADINGS, *question, folder=folder, passing=(0, 1, 128, 129))
    if len(output) > LARGEST_OUTPUT:
        raise too_much("it is over 16 MiB")
    return output.decode("utf-8", "replace")


# ---- git


def of_git(command: Command, line: Line) -> Output | None:
    git = Git(command)
    folder = command.place(git.folder or ".")
    top = "" if git.options.has("--no-index") else repository_of(folder, {})
    if not os.path.isdir(folder) or not (top or git.subcommand == "diff"):
        return None
    if git.subcommand == "stash" and git.operands[:1] not in (["show"], ["list"]):
        return None  # Any other verb would change the stashes.
    is_log = git.subcommand in ("log", "whatchanged")
    options, are_all = harmless_options(git)
    if is_log:
        options = commits_taken(command, line) + options
    repository = Repository(top or folder, seconds=SECONDS_FOR_A_LOG if is_log else 0)
    text = answer(repository, question_like(git, options), folder)
    last = "".join(git.operands[-1:])
    path = blob_path(last, top, folder) if is_blob(last) else posixpath.join(folder, last)
    return Output(text, top or folder, path, are_all and UNKNOWN not in "".join(git.words))


def question_like(git: Git, options: list[str]) -> list[str]:
    """A revision that is not known is left out. If a path is not, all files are asked for."""
    named = git.operands[: len(git.operands) - len(git.after_dashes)]
    question = [git.subcommand]
    if git.subcommand == "stash":
        question.append(named.pop(0))
    question += [*STARTING_NOTHING[git.subcommand], *options]
    question += [word for word in named if UNKNOWN not in word]
    if git.after_dashes and UNKNOWN not in "".join(git.after_dashes):
        question += ["--", *git.after_dashes]
    return question


def harmless_options(git: Git) -> tuple[list[str], bool]:
    """The options to hand on, and whether these are all."""
    words = git.words[: len(git.words) - len(git.after_dashes)]
    options = [word for word in words if re.fullmatch(NUMBERED, word)]
    are_all = True
    for name, value in git.options.given:
        if UNKNOWN in value:
            are_all = False
        elif name in WITH_A_VALUE and value:
            options.append(name + value)
        elif name in HANDED_ON:
            options.append(f"{name}={value}" if value else name)
        elif not (name == "-U" or name[1:].isdecimal()):
            are_all = False
    return options, are_all


def commits_taken(command: Command, line: Line) -> list[str]:
    """`git log -p | head` prints no more commits than lines."""
    from fg_shell.filters import line_count

    heads = [each for each in line.commands if each.name == "head" and each.feeder is command]
    counts = filter(str.isdecimal, map(line_count, heads))
    return [f"--max-count={count}" for count in counts if "--reverse" not in command.words]


# ---- diff


def of_diff(command: Command, action: Action) -> Output | None:
    options = Options(command.words, DIFF_VALUED)
    paths = [command.place(word) for word in options.operands]
    if options.has("-q --brief") or len(paths) != 2 or not all(map(os.path.exists, paths)):
        return None
    if os.path.isdir(paths[0]) != os.path.isdir(paths[1]):
        name = next(posixpath.basename(path) for path in paths if not os.path.isdir(path))
        paths = [f"{path}/{name}" if os.path.isdir(path) else path for path in paths]
    if not any(may_hold_keys(path, action) for path in paths):
        return None
    question = ["diff", *STARTING_NOTHING["diff"], "--no-index", "-U" + context_of(options)]
    if not options.has("-N --new-file"):
        question.append("--diff-filter=M")
    question += ["--", *map(os.path.realpath, paths)]
    text = answer(Repository(os.sep), question, os.sep)
    text = re.sub(r"(?m)^@@ .*", "@@", text)  # git quotes a line from above there.
    return Output(without_files(text, options.values("-x --exclude")), "/", paths[1])


def may_hold_keys(path: str, action: Action) -> bool:
    if os.path.isfile(path) and os.path.getsize(path) <= SMALL_FILE:
        return bool(find_keys(peek(path), action.known))
    return os.path.isfile(path) or os.path.isdir(path)


def context_of(options: Options) -> str:
    if options.has("-y --side-by-side") and not options.has("--suppress-common-lines"):
        return ALL_LINES
    given = options.value("-U -C --unified --context")
    if given.isdecimal():
        return given
    return "3" if options.has("-u -c --unified --context") else "0"


def without_files(text: str, globs: list[str]) -> str:
    from fg_workspace.patterns import Globs

    left_out = Globs(globs)
    return "".join(text[start:end] for name, start, end in parts(text) if not left_out.cover(name))


# ---- The keys in the output


def parts(text: str) -> Iterator[tuple[str, int, int]]:
    """Each file's name, and where its part starts and ends. What comes before has no name."""
    name, start = "", 0
    for heading in re.finditer(HEADING, text):
        yield name, start, heading.start()
        name, start = re.split(r' "?[b2iw]/', heading[1])[-1].rstrip('"'), heading.start()
    yield name, start, len(text)


def secrets_of(action: Action, text: str, path: str) -> list[Secret]:
    """A credential file's old values are known no more, so their names must tell."""
    # The signs at the starts of the lines would break up a private key.
    bare = re.sub(r"(?m)^[-+](?!----[A-Z])", " ", text)
    if credential_name(path):
        return find_secrets(bare, known=action.known)
    return find_keys(bare, action.known)


def cargo_in(action: Action, output: Output) -> list[Cargo]:
    findings = []
    spans = []
    for name, start, end in parts(output.text):
        path = posixpath.normpath(posixpath.join(output.folder, name) if name else output.path)
        keys = secrets_of(action, output.text[start:end], path)
        spans += [(start + key.start, start + key.end) for key in keys]
        where = f"What this would print of {printable(path, 200)}"
        step = f"Put `{cli_name()} run --` before the command, to mask its output."
        findings += secret_findings(SECRET_FILE, keys, where, path=path, step=step)
    if not findings:
        return []
    from fg_workspace.excerpts import marked

    excerpt = marked(output.text, spans).but(numbered=output.is_exact)
    return [Cargo(KEY, finding, excerpt=excerpt, maskable=True) for finding in findings]
