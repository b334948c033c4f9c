"""Follow a parsed line as a shell would: its control flow, redirections and assignments.

What a particular program does to the walk is in runners.py, starters.py and builtin.py, which are
loaded only for a line that names one.
"""

from __future__ import annotations

import os

from cursor_guardrail import TooLarge, unique
from fg_shell.command import UNKNOWN, Command, Succession, derived, program
from fg_shell.expand import Expander
from fg_shell.parse import parse
from fg_shell.scope import Budget, Passage, Scope
from fg_shell.tree import (
    FOR,
    FUNCTION,
    IF,
    SIMPLE,
    SUBSHELL,
    Node,
    Output,
    Redirect,
    Text,
    Word,
    deeper,
    unquoted_text,
)
from fg_shell.wrappers import SEARCHERS, WRAPPER_PROGRAMS, may_start_others, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from fg_shell.tree import Script
    from fg_shell.walking import Flow

DECLARES = ("export", "local", "declare", "typeset", "readonly")
ALWAYS_SUCCEED = ("cd", "pushd", "popd", "mkdir", "echo", "pwd", "true", "export")
# After `cd x ||`, one of these keeps the rest of the line from running in the wrong folder.
MEND_A_FAILED_CD = ("exit", "return", "mkdir")
# The builtins that builtin.py follows.
CHANGES_THE_SHELL = names("cd pushd popd pop-location set unset export read mapfile readarray")
# The programs of output.py. What these print is known only if their input is,
PASS_TEXT_ON = names("tee sort uniq tac tr > >> head tail cat grep egrep base64")
# and these need none.
MAKE_TEXT = names(
    "echo printf pwd git mktemp realpath readlink dirname basename which command ls find fd fdfind"
)
# These are respelled even in a line that shows no other sign of Windows.
ALWAYS_WINDOWS = frozenset(
    [
        "type",
        "del",
        "erase",
        "rd",
        "copy",
        "move",
        "ren",
        "xcopy",
        "robocopy",
        "findstr",
        "gc",
        "gci",
        "ri",
        "sls",
        "iex",
        "irm",
        "iwr",
    ]
)


class Chain:
    """What is known of the commands so far in a chain of && and ||."""

    is_sure = True  # The next one runs, whatever they did.
    has_failed_cd = False


class Walker:
    """The walk of one line.

    Each method that walks takes the command that feeds standard input, and returns the one that
    writes standard output.
    """

    def __init__(self, text: str, roots: list[str], budget: Budget, cd_fails: bool) -> None:
        self.text = text
        self.roots = roots
        self.cd_fails = cd_fails  # A cd to a missing folder leaves the shell where it is.
        self.budget = budget

        # What the walk shows
        self.commands: list[Command] = []
        self.wrappers: list[Command] = []  # the calls of the programs that are left out of it
        self.written: dict[str, Command] = {}  # files that the line itself fills, and may then run
        self.ends_in: list[str] = []  # where the shell may be afterwards
        self.incidental: set[str] = set()  # as in a Scope
        self.loose = False  # Some of the line did not parse.
        self.carries_on_after_failed_cd = False
        self.unfinished: TooLarge | None = None  # why a look at the disk did not end

        # Where it has got to
        self.depth = 0
        self.succession = Succession()
        self.descriptors: dict[str, Command] = {}  # files opened as in `exec 3< file`
        self.exits_on_error = False
        self.failed_cd: Flow = None  # the last cd to a missing folder
        self.names: set[str] = set()
        self.names_read = 0  # from this many of the commands

    # ---- The list of commands

    def add(self, words: Sequence[str], scope: Scope, stdin: Flow) -> Command:
        self.budget.commands += 1
        self.budget.spend(40 + 4 * len(words))
        command = Command(words, {}, scope.cwd, [stdin] if stdin else [])
        command.remote = scope.remote
        command.in_file = scope.in_file
        command.unlikely = scope.unlikely
        command.conditional = scope.conditional
        command.succession = self.succession
        command.loaded = scope.loaded
        command.unseen_env = scope.unseen_env
        command.traced = scope.traced
        command.maskers = scope.maskers
        self.commands.append(command)
        return command

    def join(self, flows: Iterable[Flow], scope: Scope) -> Flow:
        """One command that stands for the output of all these."""
        writers = [flow for flow in flows if flow]
        if not writers:
            return None
        if len(writers) == 1:
            return writers[0]
        joint = self.add(["|"], scope, None)
        joint.stdin = writers
        texts = [writer.output for writer in writers if writer.output is not None]
        if texts:
            joint.output = "".join(text.removesuffix("\n") + "\n" for text in texts)
            self.budget.spend(len(joint.output))
        return joint

    def write(self, words: Sequence[str], scope: Scope, stdin: Flow) -> None:
        """The words are > or >>, the file, and any text that PowerShell gives beside it."""
        file = self.add(words, scope, stdin)
        file.output = " ".join(words[2:]) or file.input
        self.written[file.place(words[1])] = file

    def text_of(self, command: Command, word: str) -> str | None:
        """What the line has put into the file that this word of a command names."""
        if self.written and (file := self.written.get(command.place(word))):
            return file.output
        return None

    def names_so_far(self) -> set[str]:
        """The file and folder names in the arguments so far, without endings. A cd names none."""
        for command in self.commands[self.names_read :]:
            if command.name not in ("cd", "pushd"):
                for word in command.words[1:]:
                    self.names.update(name.partition(".")[0] for name in word.split("/"))
        self.names_read = len(self.commands)
        return self.names

    # ---- Scripts

    def source(self, text: str, scope: Scope, stdin: Flow, windows: bool | None) -> Flow:
        parsed = parse(text, self.depth, windows, self.budget)
        scope.windows = parsed.windows
        self.loose |= parsed.loose
        return self.script(parsed.script, scope, stdin)

    def code(
        self, words: Sequence[str], scope: Scope, stdin: Flow, windows: bool | None = None
    ) -> Flow:
        """Walk text that a program hands to a shell. Without `windows`, it tells its dialect."""
        code = derived(" ".join(words), words)
        self.budget.spend(8 * len(code))
        start = min((start for start, _ in code.spans), default=0)
        end = max((end for _, end in code.spans), default=0)
        outer_passage = scope.passage
        outer_windows = scope.windows
        scope.passage = Passage(code, span=(start, end), offset=self.text.find(code, start, end))
        flow = self.source(code, scope, stdin, windows)
        scope.passage = outer_passage
        scope.windows = outer_windows
        return flow

    def script(self, script: Script, scope: Scope, stdin: Flow) -> Flow:
        if scope.in_file:
            from fg_shell.branching import script as script_in_file

            return script_in_file(self, script, scope, stdin)
        self.depth = deeper(self.depth)
        was_unlikely = scope.unlikely
        was_conditional = scope.conditional
        flows: list[Flow] = []
        chain = Chain()
        outer_succession = self.succession
        for pipeline in script:
            joiner = pipeline.joiner
            self.begin_succession(joiner)
            if joiner not in ("&&", "||"):
                if chain.has_failed_cd and not self.exits_on_error:
                    self.carries_on_after_failed_cd = True
                chain = Chain()
            elif joiner == "&&" and chain.has_failed_cd and self.cd_fails:
                continue
            elif flows and is_ruled_out(flows[-1], runs_on_success=joiner == "&&"):
                scope.unlikely = True
            if joiner == "||":
                chain.is_sure = False
            scope.conditional = was_conditional or not chain.is_sure
            flow = self.pipeline(pipeline.nodes, scope, stdin)
            scope.unlikely = was_unlikely
            scope.conditional = was_conditional
            self.extend(chain, joiner, flow)
            flows.append(flow)
        self.depth -= 1
        self.succession = outer_succession
        return self.join(flows, scope)

    def begin_succession(self, joiner: str) -> None:
        if joiner == "||":
            self.succession = Succession(instead_of=self.succession)
        elif joiner != "&&":
            self.succession = Succession()

    def extend(self, chain: Chain, joiner: str, last: Flow) -> None:
        if last and last.name not in ALWAYS_SUCCEED:
            chain.is_sure = False
        if last and last is self.failed_cd:
            chain.has_failed_cd = True
        if joiner == "||" and any(one.name in MEND_A_FAILED_CD for one in self.commands[-2:]):
            chain.has_failed_cd = False

    def pipeline(self, nodes: list[Node], scope: Scope, stdin: Flow) -> Flow:
        succession = self.succession
        for node in nodes[:-1]:
            self.succession = Succession()  # A pipe hides the failure of all but its last command.
            stdin = self.node(node, scope.capturing(), stdin)
        self.succession = succession
        return self.node(nodes[-1], scope, stdin)

    def expander(self, scope: Scope, stdin: Flow) -> Expander:
        return Expander(scope, lambda script: self.script(script, scope.capturing(), stdin))

    # ---- Redirections

    def node(self, node: Node, scope: Scope, stdin: Flow) -> Flow:
        self.budget.spend(10)
        walk_body = self.simple if node.kind == SIMPLE else self.compound
        if not node.redirects:
            return walk_body(node, scope, stdin)
        expand = self.expander(scope, stdin)
        outputs = []
        for redirect in node.redirects:
            if redirect.operator.startswith("<"):
                stdin = self.redirect_input(redirect, expand, scope, stdin)
            else:
                outputs += [(redirect, target) for target in expand.fields(redirect.word)]
        was_captured = scope.captured
        scope.captured = was_captured or bool(outputs)
        flow = walk_body(node, scope, stdin)
        scope.captured = was_captured
        for redirect, target in outputs:
            flow = self.redirect_output(redirect, target, scope, flow)
        return flow

    def redirect_input(
        self, redirect: Redirect, expand: Expander, scope: Scope, stdin: Flow
    ) -> Flow:
        if redirect.operator == "<&":
            return self.descriptors.get(expand.single(redirect.word), stdin)
        if redirect.operator.startswith("<<"):
            body = expand.single(redirect.word)
            heredoc = self.add(["<<", body], scope, None)
            heredoc.output = body
            return heredoc
        file = self.add(["<", *expand.fields(redirect.word)], scope, None)
        file.output = self.text_of(file, file.words[-1])
        self.descriptors[redirect.descriptor] = file
        return file

    def redirect_output(self, redirect: Redirect, target: str, scope: Scope, flow: Flow) -> Flow:
        """Return what is left on standard output."""
        takes_stdout = redirect.descriptor in ("", "1", "*")
        if redirect.operator == ">&" and (target.isdigit() or target == "-"):
            if flow and takes_stdout and target != "1":
                flow.shown = True
                return None
            return flow
        words = [">>" if ">>" in redirect.operator else ">", target]
        if takes_stdout:
            self.write(words, scope, flow)
            return None
        self.write(words, scope, None)
        return flow

    # ---- Compound commands

    def compound(self, node: Node, scope: Scope, stdin: Flow) -> Flow:
        if scope.in_file:
            from fg_shell.branching import compound

            return compound(self, node, scope, stdin)
        words = self.expander(scope, stdin).all_fields(node.words)
        if node.kind == FOR:
            return self.loop(words, node.bodies[0], scope, stdin)
        if node.kind == SUBSHELL:
            return self.script(node.bodies[0], scope.fork(), stdin)
        if node.kind == FUNCTION:
            # The shell may live on and call it later, so its body counts even with no call.
            uncalled = scope.fork()
            uncalled.conditional = True
            self.script(node.bodies[0], uncalled, None)
            scope.functions["".join(words)] = node.bodies[0]
            return None
        return self.branches(node, scope, stdin)

    def loop(self, words: list[str], body: Script, scope: Scope, stdin: Flow) -> Flow:
        name = words[0] if words else ""
        flows = []
        for value in unique(words[1:]) or [UNKNOWN]:
            scope.variables[name] = value
            flows.append(self.script(body, scope, stdin))
        return self.join(flows, scope)

    def branches(self, node: Node, scope: Scope, stdin: Flow) -> Flow:
        """Every body of a group or an `if`, whose first is its test and second its `then`."""
        was_unlikely = scope.unlikely
        was_conditional = scope.conditional
        scope.conditional = was_conditional or len(node.bodies) > 1
        flows: list[Flow] = []
        for body in node.bodies:
            if node.kind == IF and flows and is_ruled_out(flows[0], len(flows) == 1):
                scope.unlikely = True
            flows.append(self.script(body, scope, stdin))
            scope.unlikely = was_unlikely
        scope.conditional = was_conditional
        return self.join(flows, scope)

    # ---- Simple commands

    def simple(self, node: Node, scope: Scope, stdin: Flow) -> Flow:
        if scope.windows:
            from fg_shell.powershell import statement

            if flow := statement(self, node, scope, stdin):
                return flow
        expand = self.expander(scope, stdin)
        words: list[str] = []
        env: dict[str, str] = {}
        for word in node.words:
            self.budget.spend(0)
            may_assign = not words or words[0] in DECLARES
            if may_assign and (left := assigned_name(word)):
                env[left.removesuffix("+")] = self.assigned_value(word, left, expand, scope)
            else:
                words += expand.fields(word)
        if words and not (env and words[0] in DECLARES):
            return self.run(words, env, scope, stdin)
        if words[:1] == ["export"]:
            scope.export(env)
        else:
            scope.variables.update(env)
        if node.redirects and not node.words:
            return stdin  # as in $(< file)
        return None

    def assigned_value(self, word: Word, left: str, expand: Expander, scope: Scope) -> str:
        """`left` is what stands before the =, which is NAME or NAME+."""
        name = left.removesuffix("+")
        after_sign = Text(unquoted_text(word.parts[0]).partition("=")[2], False)
        value = expand.single(Word([after_sign, *word.parts[1:]], word.start, word.end))
        if left.endswith("+"):
            old = scope.lookup(name) or UNKNOWN
            value = derived(old + value, [old, value])
        start, _ = scope.passage.place(word)
        if isinstance(word.parts[-1], Output) and self.text.startswith(left + "=(", start):
            scope.mark_as_list(name)
        return value

    def run(self, words: Sequence[str], env: dict[str, str], scope: Scope, stdin: Flow) -> Flow:
        """Walk a command whose words are expanded. `env` holds the variables set for it alone."""
        self.depth = deeper(self.depth)
        flow = self.dispatch(words, env, scope, stdin) if words else None
        self.depth -= 1
        return flow

    def dispatch(
        self, words: Sequence[str], env: dict[str, str], scope: Scope, stdin: Flow
    ) -> Flow:
        name = program(words[0])
        if scope.windows or is_windows_command(name, words):
            from fg_shell.windows import respell

            words = respell(words, stdin)
            name = program(words[0])
        if name in (">", ">>") and len(words) > 1:
            self.write(words, scope, stdin)
            return None
        if words[0] in scope.functions:
            return self.call_function(words, scope, stdin)
        if name in WRAPPER_PROGRAMS:
            from fg_shell.runners import unwrap

            self.budget.spend(20 * len(words))
            if inner := unwrap(name, words, env, scope):
                self.wrappers.append(Command(words, env, scope.cwd, ()))
                return self.run(inner.words, inner.env, inner.scope, stdin)
        command = self.add(words, scope, stdin)
        command.env = {**scope.exported, **env} if env else scope.exported
        return self.follow(command, scope)

    def call_function(self, words: Sequence[str], scope: Scope, stdin: Flow) -> Flow:
        """Within its own body a function is not known, so a recursion ends."""
        if scope.in_file:
            from fg_shell.branching import call

            return call(self, words, scope, stdin)
        inner = scope.with_arguments(words)
        inner.functions = dict(scope.functions)
        body = inner.functions.pop(words[0])
        self.budget.spend(len(inner.functions))
        return self.script(body, inner, stdin)

    def follow(self, command: Command, scope: Scope) -> Flow:
        """Walk whatever a program starts, or else note what it changes and what it prints."""
        if scope.in_file:
            from fg_shell.branching import note

            note(command, scope)
        if may_start_others(command):
            from fg_shell.starters import start

            if started := start(self, command, scope):
                return started.writer
        if command.name in CHANGES_THE_SHELL:
            from fg_shell.builtin import BUILTINS

            BUILTINS[command.name](self, command, scope)
        if scope.captured or command.name == "tee":
            command.output = self.printed_by(command, scope)
        return command

    def printed_by(self, command: Command, scope: Scope) -> str | None:
        if command.name == "cat" and len(command.words) == 2:
            return self.text_of(command, command.words[1])
        if scope.looks and not scope.remote and may_list_files(command):
            from fg_shell.listers import listed_output

            if listed := listed_output(command, scope):
                return listed
        if not may_tell_its_output(command):
            return None
        from fg_shell.output import OUTPUTS

        return OUTPUTS[command.name](command, scope)


def may_list_files(command: Command) -> bool:
    if command.name == "git":
        return "ls-files" in command.words or "grep" in command.words
    return command.name in SEARCHERS


def may_tell_its_output(command: Command) -> bool:
    if command.name == "git":
        return "--show-toplevel" in command.words
    if command.name in PASS_TEXT_ON:
        return command.input is not None
    return command.name in MAKE_TEXT


def assigned_name(word: Word) -> str:
    """What stands before the = of NAME=value or NAME+=value. Nothing for any other word."""
    left, sign, _ = unquoted_text(word.parts[0]).partition("=")
    if sign and left.removesuffix("+").isidentifier():
        return left
    return ""


def is_windows_command(name: str, words: Sequence[str]) -> bool:
    if name == "sls" and list(words[1:2]) in (["remove"], ["print"]):
        return False  # It is the Serverless Framework, and not Select-String.
    return name in ALWAYS_WINDOWS or (name == "rmdir" and "/s" in map(str.lower, words))


def is_ruled_out(test: Flow, runs_on_success: bool) -> bool:
    """Is this a test for a file that is there, which keeps the command after it from running?"""
    if not test or test.name not in ("test", "[", "[["):
        return False
    words = [word for word in test.words[1:] if word != "]"]
    if len(words) < 2 or words[-2] not in ("-e", "-f", "-s", "-r"):
        return False
    path = test.path(words[-1])
    if not (os.path.isabs(path) and os.path.exists(path)):
        return False
    succeeds = words[0] != "!"
    return succeeds != runs_on_success
