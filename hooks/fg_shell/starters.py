"""Follow a program into the commands that it starts.

A new way of starting commands is a function and a row of STARTERS here, and its programs join
wrappers.STARTS_OTHERS.
"""

from __future__ import annotations

from cursor_guardrail import Fields
from fg_shell.command import UNKNOWN, Arg, Command, Options, derived, program, sources_of
from fg_shell.scope import Scope
from fg_shell.wrappers import (
    CLI_NAMES,
    COMMAND_OPTIONS,
    FINDERS,
    FOR_EACH_ITEM,
    IN_THIS_SHELL,
    INTERPRETERS,
    MAKES,
    PACKAGE_MANAGERS,
    PACKAGE_RUNS,
    RUNNER_PROGRAMS,
    SCRIPT_READERS,
    SHELLS,
    TAKES_SHELL_CODE,
    WINDOWS_SHELLS,
    WITH_A_COMMAND_OPTION,
    is_local_program,
    may_be_given_code,
    may_wrap,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from fg_shell.walking import Flow, Walking

SHELL_OPTIONS = "-o -O"
XARGS_OPTIONS = "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --jobs"


class Started(Fields):
    """A program did start others, and they have been walked."""

    writer: Flow  # of their standard output


class Starter(Fields):
    programs: Collection[str]
    follow: Callable[[Walking, Command, Scope], Started | None]  # None if this call starts nothing


def start(walker: Walking, command: Command, scope: Scope) -> Started | None:
    for starter in STARTERS:
        if command.name in starter.programs and (started := starter.follow(walker, command, scope)):
            return started
    return follow_unlisted(walker, command, scope)


def along_with(walker: Walking, command: Command, flow: Flow, scope: Scope) -> Started | None:
    """A program's own output, joined to that of what it has started, if anything."""
    if not flow:
        return None
    return Started(walker.join([command, flow], scope))


# ==== Shells ======================================================================================


def shell_code(name: str, words: Sequence[str]) -> Sequence[str] | None:
    """The words that a program joins and runs as shell code. None if its arguments hold none."""
    if name in SHELLS:
        with_dashes = ["-o" if word == "+o" else word for word in words]
        options = Options(with_dashes, SHELL_OPTIONS, leading=True)
        return options.operands[:1] if options.has("-c") else None
    if name in WINDOWS_SHELLS:
        return windows_code(name, words)
    if name in WITH_A_COMMAND_OPTION:
        return Options(words, COMMAND_OPTIONS).values(COMMAND_OPTIONS) or None
    if name == "git" and "foreach" in words[2:4]:
        return Options(words[words.index("foreach") :], leading=True).operands
    if name == "watch":
        return Options(words, "-n --interval", leading=True).operands
    if name == "eval":
        return words[1:] or None
    if name == "trap":
        return words[1:2]
    return None


def windows_code(name: str, words: Sequence[str]) -> Sequence[str] | None:
    from fg_shell.output import decoded

    for after, word in enumerate(words, 1):
        flag = word.lower().replace("//", "/").replace("/", "-")
        if flag in ("-c", "-k", "-command") and words[after:] != ["-"]:
            return words[after:]
        if flag in ("-e", "-ec", "-enc", "-encodedcommand") and after < len(words):
            return [decoded(words[after], "utf-16-le")]
    reads_a_script = any(word.lower() in ("-file", "-f", "-") for word in words)
    if name == "powershell" and not reads_a_script:
        return Options(words, "-ExecutionPolicy -ep", leading=True).operands or None
    return None


def shell_operands(command: Command) -> list[str]:
    return Options(command.words, SHELL_OPTIONS, leading=True).operands


def follow_code(walker: Walking, command: Command, scope: Scope) -> Started | None:
    """Code in the arguments, as in `sh -c CODE`."""
    code = shell_code(command.name, command.words)
    if code is None:
        return None
    if command.name == "trap" and scope.in_file:
        scope.traps += code  # It runs last, when the variables in it have been set.
        return Started(command)
    return run_in_shell(walker, command, code, scope, command.feeder)


def follow_script(walker: Walking, command: Command, scope: Scope) -> Started:
    """A script or standard input, whose text the line itself gives, or else a local file."""
    if Options(command.words, leading=True).has("-n"):  # It only checks the syntax.
        return Started(command)
    operands = shell_operands(command)
    if operands and command.name in IN_THIS_SHELL:
        scope.load([command.path(operands[0])])
    writer = script_writer(walker, command, operands)
    if not writer or writer.output is None:
        flow = follow_file(walker, command, writer, scope)
        return along_with(walker, command, flow, scope) or Started(command)
    origins = [word for feeder in (writer, *writer.stdin) for word in feeder.words[1:]]
    return run_in_shell(walker, command, [derived(writer.output, origins)], scope, None)


def follow_file(walker: Walking, command: Command, writer: Flow, scope: Scope) -> Flow:
    """The file is a shell's first operand, or is fed to it as in `sh < FILE`."""
    from fg_shell.script_files import POSIX_SHELLS, run_file

    if command.name not in (*POSIX_SHELLS, "source", "."):
        return None
    words = Options(command.words, SHELL_OPTIONS, leading=True).operands
    if writer and writer.name in ("<", "cat") and len(writer.words) == 2:
        words = [writer.words[1], *words]
    elif writer or not words:
        return None
    return run_file(walker, command, words, scope)


def script_writer(walker: Walking, command: Command, operands: list[str]) -> Flow:
    """The command that writes the script that a shell reads."""
    if not operands:
        return command.feeder
    script = operands[0]
    if script in ("-", "/dev/stdin") or "-s" in command.words:
        writer = command.feeder
    else:
        writer = walker.written.get(command.place(script))
    is_a_pipe = script == UNKNOWN  # as in `sh <(COMMAND)`, but not in `sh "$(pwd)/x.sh"`
    return writer or next(iter(sources_of(script) if is_a_pipe else ()), None)


def run_in_shell(
    walker: Walking, command: Command, code: Sequence[str], scope: Scope, stdin: Flow
) -> Started:
    if command.name in IN_THIS_SHELL:
        from fg_shell.builtin import files_behind

        scope.load(files_behind(code))
        windows = scope.windows
    else:
        arguments = shell_operands(command)
        if len(command.words) > 1 and "-c" in command.words[1]:
            arguments = arguments[1:]  # The first is the code.
        scope = scope.with_arguments(arguments)
        scope.export(command.env)
        scope.traced = False
        if command.name in SHELLS:
            scope.follow_tracing(command.words)
        windows = command.name in WINDOWS_SHELLS
    flow = walker.code(code, scope, stdin, windows or None)
    return Started(walker.join([command, flow], scope))


# ==== xargs and find ==============================================================================


def follow_items(walker: Walking, command: Command, scope: Scope) -> Started | None:
    """xargs and parallel run a command on the items that they read."""
    options = Options(command.words, XARGS_OPTIONS, leading=True)
    template = options.operands or ["echo"]
    mark = options.value("-I -J --replace") or "{}"
    origin = Arg()
    origin.sources = command.stdin
    if files := options.values("-a --arg-file"):
        origin.sources = [walker.add(["<", *files], scope, None)]
    if ":::" in template:
        at = template.index(":::")
        items = [Arg(item) for item in template[at + 1 :]]
        template = template[:at]
    else:
        items = [derived(line, [origin]) for line in command.input_items()]
    if any(mark in word for word in template):
        return run_on_each(walker, [template], mark, list(filter(None, items)), scope)
    fields = [derived(field, [item]) for item in items for field in item.split()]
    return Started(walker.run([*template, *fields], command.env, scope, None))


def follow_find(walker: Walking, command: Command, scope: Scope) -> Started | None:
    from fg_shell.find import Find

    find = Find(command, scope)
    if not find.runs:
        return None
    origin = Arg()
    origin.sources = [command]
    paths = [derived(path, [origin]) for path in find.results()]
    return run_on_each(walker, find.runs, "{}", paths, scope)


def run_on_each(
    walker: Walking, templates: list[list[str]], mark: str, items: list[Arg], scope: Scope
) -> Started | None:
    if not items:
        return None
    flows = []
    for template in templates:
        for item in items:
            words = [filled(word, mark, item) for word in template]
            flows.append(walker.run(words, {}, scope, None))
    return Started(walker.join(flows, scope))


def filled(word: str, mark: str, item: Arg) -> str:
    if mark not in word:
        return word
    return derived(word.replace(mark, item), [word, item])


# ==== Runners =====================================================================================


def follow_runner(walker: Walking, command: Command, scope: Scope) -> Started | None:
    if command.name in PACKAGE_MANAGERS and PACKAGE_RUNS.isdisjoint(command.words):
        return None
    from fg_shell.runners import run_by, runner_scope

    run = run_by(command.name, command.words)
    stdin = command.feeder
    is_ssh = command.name == "ssh"
    if not run or not (run.words or (is_ssh and stdin)):
        return None
    scope = runner_scope(command, run, scope)
    if not is_ssh:
        flow = walker.run(run.words, command.env, scope, stdin)
    elif run.words:  # ssh joins its words, and hands them to a shell.
        flow = walker.code(run.words, scope, stdin, windows=False)
    else:
        flow = walker.run(["sh"], {}, scope, stdin)
    return along_with(walker, command, flow, scope)


def follow_masked(walker: Walking, command: Command, scope: Scope) -> Started | None:
    """`fg-hooks run -- COMMAND`, which Python may be told to start."""
    words = command.words
    if command.name == "python":
        options = Options(words, "-m -c -W -X", leading=True)
        words = [*options.values("-m"), *options.operands]
    if list(words[1:2]) != ["run"] or program(words[0]) not in CLI_NAMES:
        return None
    inner = scope.fork()
    inner.maskers += 1
    started = Options(words[1:], leading=True).operands
    flow = walker.run(started, command.env, inner, command.feeder)
    return along_with(walker, command, flow, scope)


# ==== Interpreters ================================================================================


def follow_inline(walker: Walking, command: Command, scope: Scope) -> Started | None:
    """The shell lines that code given to Python, Node and the like would run."""
    stdin = command.feeder
    if not may_be_given_code(command):
        return None
    from fg_shell.inline import inline_of

    lines = inline_of(command).lines
    if not lines:
        return None
    origins = list(command.words)
    if stdin:
        origins += stdin.words
    flows = [walker.code([derived(line, origins)], scope.fork(), None) for line in lines]
    return Started(walker.join([command, *flows], scope))


# ==== Package scripts, recipes, local programs and unknown wrappers ===============================


def follow_package_script(walker: Walking, command: Command, scope: Scope) -> Started | None:
    from fg_shell.package_scripts import run_package_script

    return along_with(walker, command, run_package_script(walker, command, scope), scope)


def follow_make(walker: Walking, command: Command, scope: Scope) -> Started | None:
    from fg_shell.recipes import run_make

    return along_with(walker, command, run_make(walker, command, scope), scope)


def follow_alias(walker: Walking, command: Command, scope: Scope) -> Started | None:
    from fg_shell.git_aliases import run_alias

    return along_with(walker, command, run_alias(walker, command, scope), scope)


def follow_unlisted(walker: Walking, command: Command, scope: Scope) -> Started | None:
    flow = None
    if is_local_program(command) and command.name not in INTERPRETERS:
        from fg_shell.script_files import run_file

        flow = run_file(walker, command, command.words, scope, is_program=True)
    if not flow and may_wrap(command):
        from fg_shell.unknown_wrappers import run_wrapped

        flow = run_wrapped(walker, command, scope)
    return along_with(walker, command, flow, scope)


# A program may be in several rows. The first that finds something to follow ends the search.
STARTERS = (
    Starter(TAKES_SHELL_CODE, follow_code),
    Starter(SCRIPT_READERS, follow_script),
    Starter(FOR_EACH_ITEM, follow_items),
    Starter(FINDERS, follow_find),
    Starter(RUNNER_PROGRAMS, follow_runner),
    Starter((*CLI_NAMES, "python"), follow_masked),
    Starter(INTERPRETERS, follow_inline),
    Starter(PACKAGE_MANAGERS, follow_package_script),
    Starter(MAKES, follow_make),
    Starter(["git"], follow_alias),
)
