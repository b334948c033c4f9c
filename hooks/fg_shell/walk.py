"""Follow a parsed line as a shell would, and list the simple commands that it would run, in order."""

from __future__ import annotations

import os
import posixpath

from cursor_guardrail import (
    DELETE,
    HOME,
    MAX_COMMAND,
    READ,
    REPLACE,
    Action,
    TooLarge,
    as_dict,
    resolve,
)
from fg_shell.command import UNKNOWN, Arg, Command, Options, derived, program
from fg_shell.expand import Budget, Expander, Scope, tilde
from fg_shell.parse import OUTPUT, TEXT, Loose, Node, Word, deeper, parse
from fg_shell.wrappers import (
    INTERPRETERS,
    RUNNER_PROGRAMS,
    SEARCHERS,
    SHELLS,
    WRAPPERS,
    XARGS_OPTIONS,
    inner_words,
    run_by,
    shell_code,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from fg_shell.parse import Script

    Flow = Command | None  # the command whose output is meant

PLUMBING = ("<", "<<", ">", ">>", "|")
DECLARES = ("export", "local", "declare", "typeset", "readonly")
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
NOT_WRAPPING = (
    "dotenv set",
    "dotenv get",
    "dotenv list",
    "dotenv run",
)  # python-dotenv's, unlike dotenv-cli's
FINDERS = ("find", "fd", "fdfind")
ALWAYS_SUCCEED = ("cd", "pushd", "popd", "mkdir", "echo", "pwd", "true", "export")
WINDOWS_SHELLS = ("cmd", "powershell", "pwsh")


def command_line(action: Action) -> str:
    """A shell action's line, or the line that an MCP call gives to a shell server."""
    if action.kind != "mcp":
        return action.text if action.kind == "shell" else ""
    args = as_dict(action.args)
    line = next((args[key] for key in ("command", "cmd") if isinstance(args.get(key), str)), "")
    more = args["args"] if line and isinstance(args.get("args"), list) else []
    return " ".join([line, *("'" + str(word).replace("'", "'\\''") + "'" for word in more)])


def command_lines(action: Action) -> list[str]:
    return [line for line in (command_line(action), *action.commands) if line]


def walks(action: Action) -> list[Walker]:
    """Each line of an action, followed from every folder that it may start in."""
    args = as_dict(action.args) if action.kind == "mcp" else {}
    given = next(
        (args[key] for key in ("cwd", "workdir", "directory") if isinstance(args.get(key), str)), ""
    )
    folders = [resolve(given, action.cwd)] if given else action.folders or [resolve(action.cwd)]
    found = []
    for text in command_lines(action):
        for folder in folders:
            found.append(walker := walk_from(action, text, folder))
            if walker.carries_on_after_failed_cd:
                found.append(walk_from(action, text, folder, cd_fails=True))
    return found


def walk_from(
    action: Action, text: str, folder: str, cd_fails: bool = False, looks: bool = False
) -> Walker:
    if len(text) > MAX_COMMAND:
        raise TooLarge("the command is longer than 1 MiB")
    walker = Walker(
        text, [resolve(root) for root in action.roots or [action.cwd] if root], cd_fails
    )
    scope = Scope(folder, walker.budget, walker.roots)
    scope.looks, walker.incidental = looks, scope.incidental
    if action.folder_before:
        scope.variables["OLDPWD"] = action.folder_before
    if last := walker.source(text, scope, None, None):
        last.shown = True
    if (
        not looks
        and any(command.name in FINDERS for command in walker.commands)
        and opens_files(walker.commands)
    ):
        try:
            return walk_from(action, text, folder, cd_fails, looks=True)
        except TooLarge as limit:
            walker.unfinished = limit
    for command in reversed(walker.commands):
        for writer in command.stdin if command.shown and command.name == "|" else ():
            writer.shown = True
    walker.ends_in = [scope.cwd, *scope.elsewhere]
    return walker


def opens_files(line: list[Command]) -> bool:
    """Does a line read or delete any file? If not, it does not matter what its find would find."""
    from fg_shell.effects import PRINT, uses
    from fg_shell.search import Grep

    for command in line:
        if command.name in SEARCHERS and Grep(command).paths and not Grep(command).silent:
            return True
        if command.name not in (">", ">>") and any(
            verb in (PRINT, READ, DELETE, REPLACE) for verb, _ in uses(command)
        ):
            return True
    return False


def walk(action: Action) -> Walker:
    """The line as it runs from the likeliest folder."""
    return next(iter(walks(action)), Walker("", []))


def assignment(word: Word) -> tuple[str, Word] | None:
    kind, text, quoted = word.parts[0]
    if kind != TEXT or quoted or "=" not in text:
        return None
    name, _, value = text.partition("=")
    if not name.removesuffix("+").isidentifier():
        return None
    return name, Word([(TEXT, value, False), *word.parts[1:]], word.start, word.end)


def exists(command: Flow) -> bool | None:
    """The result of a test for a file, if that file is there."""
    words = [word for word in command.words[1:] if word != "]"] if command else []
    if (
        not command
        or command.name not in ("test", "[", "[[")
        or words[-2:-1] not in (["-e"], ["-f"], ["-s"], ["-r"])
    ):
        return None
    path = command.path(words[-1])
    return words[0] != "!" if os.path.isabs(path) and os.path.exists(path) else None


def files_behind(words: Sequence[str]) -> list[str]:
    """The files that `export $(grep -v '#' .env | xargs)` and the like take their variables from."""
    feeders = list(
        dict.fromkeys(source for word in words for source in getattr(word, "sources", ()))
    )
    seen = set(feeders)
    for feeder in feeders:
        more = {*feeder.stdin, *getattr(feeder.words[-1], "sources", ())} - seen
        seen |= more
        feeders += more
    return [
        feeder.path(feeder.words[-1])
        for feeder in feeders
        if feeder.words[1:] and UNKNOWN not in feeder.words[-1]
    ]


class Walker:
    """Each method takes the command that feeds standard input, and returns the one that writes standard output."""

    def __init__(self, text: str, roots: list[str], cd_fails: bool = False) -> None:
        self.cd_fails = (
            cd_fails  # A `cd` to a folder that is not there leaves the shell where it is.
        )
        self.failed_cd: Command | None = None  # the last such `cd`
        self.carries_on_after_failed_cd = False
        self.exits_on_error = False
        self.named: set[str] = (
            set()
        )  # the words of earlier commands, which may have made a folder of that name
        self.named_up_to = 0
        self.ends_in: list[str] = []
        self.unfinished: TooLarge | None = None  # why a look for what find would find did not end
        self.text, self.roots, self.budget, self.depth = text, roots, Budget(len(text)), 0
        self.commands: list[Command] = []
        self.descriptors: dict[str, Command] = {}  # files opened as in `exec 3< file`
        self.incidental: set[str] = set()
        self.loose = False  # Some of the line did not parse.
        self.written: dict[str, Command] = {}  # files that the line itself fills, and may then run

    def add(
        self, words: Sequence[str], scope: Scope, stdin: Flow, env: dict[str, str] | None = None
    ) -> Command:
        self.budget.spend(40 + 4 * len(words))
        command = Command(words, env or {}, scope.cwd, [stdin] if stdin else [])
        command.remote, command.unlikely, command.loaded = (
            scope.remote,
            scope.unlikely,
            scope.loaded,
        )
        self.commands.append(command)
        return command

    def join(self, flows: Iterable[Flow], scope: Scope) -> Flow:
        writers = [flow for flow in flows if flow]
        if len(writers) < 2:
            return writers[0] if writers else None
        joint = self.add(["|"], scope, None)
        joint.stdin = writers
        texts = [writer.output for writer in writers if writer.output is not None]
        joint.output = (
            "".join(text if text.endswith("\n") else text + "\n" for text in texts)
            if texts
            else None
        )
        self.budget.spend(len(joint.output or ""))
        return joint

    def source(self, text: str, scope: Scope, stdin: Flow, windows: bool | None) -> Flow:
        script, parser = parse(text, self.depth, windows)
        scope.windows, self.loose = parser.windows, self.loose or parser is Loose
        return self.script(script, scope, stdin)

    def script(self, script: Script, scope: Scope, stdin: Flow) -> Flow:
        self.depth, unlikely, conditional = deeper(self.depth), scope.unlikely, scope.conditional
        flows: list[Flow] = []
        sure, failed = True, False  # of the commands so far in this chain of && and ||
        for joiner, pipeline in script:
            flow, chained = stdin, joiner in ("&&", "||")
            if failed and not (chained or self.exits_on_error):
                self.carries_on_after_failed_cd = True
            if failed and self.cd_fails and joiner == "&&":
                continue
            sure = not chained or (sure and joiner == "&&")
            scope.conditional = conditional or not sure
            if joiner in ("&&", "||") and flows:
                scope.unlikely = unlikely or exists(flows[-1]) == (joiner == "||")
            for node in pipeline[:-1]:
                stage = scope.fork()
                stage.captured = True
                flow = self.node(node, stage, flow)
            flows.append(self.node(pipeline[-1], scope, flow))
            scope.unlikely, scope.conditional = unlikely, conditional
            last = flows[-1]
            sure = sure and (last is None or last.name in ALWAYS_SUCCEED)
            failed = (failed and chained) or (last is not None and last is self.failed_cd)
            if joiner == "||" and any(
                command.name in ("exit", "return", "mkdir") for command in self.commands[-2:]
            ):
                failed = False
        self.depth -= 1
        return self.join(flows, scope)

    def expander(self, scope: Scope, stdin: Flow) -> Expander:
        def run(script: Script) -> Flow:
            inner = scope.fork()
            inner.captured = True
            return self.script(script, inner, stdin)

        return Expander(scope, run)

    def node(self, node: Node, scope: Scope, stdin: Flow) -> Flow:
        self.budget.spend(10)
        walk_body = self.simple if node.kind == "simple" else self.compound
        if not node.redirects:
            return walk_body(node, scope, stdin)
        expand, captured = self.expander(scope, stdin), scope.captured
        outputs = []
        for descriptor, operator, word in node.redirects:
            if operator.startswith("<<"):
                stdin = self.add(["<<", body := expand.single(word)], scope, None)
                stdin.output = body
            elif operator in ("<", "<>"):
                file = self.descriptors[descriptor] = self.add(
                    ["<", *expand.fields(word)], scope, None
                )
                file.output = self.text_of(file, file.words[-1])
                stdin = file
            elif operator == "<&":
                stdin = self.descriptors.get(expand.single(word), stdin)
            else:
                outputs += [(descriptor, operator, target) for target in expand.fields(word)]
        scope.captured = captured or bool(outputs)
        flow = walk_body(node, scope, stdin)
        scope.captured = captured
        for descriptor, operator, target in outputs:
            main = descriptor in ("", "1", "*")
            if operator == ">&" and (target.isdigit() or target == "-"):
                if flow and main and target != "1":
                    flow.shown, flow = True, None
                continue
            self.write([">>" if ">>" in operator else ">", target], scope, flow if main else None)
            flow = None if main else flow
        return flow

    def write(self, words: Sequence[str], scope: Scope, stdin: Flow) -> None:
        file = self.add(words, scope, stdin)
        file.output = " ".join(words[2:]) or file.input
        self.written[file.place(words[1])] = file

    def text_of(self, command: Command, word: str) -> str | None:
        file = self.written.get(command.place(word)) if self.written else None
        return file.output if file else None

    def compound(self, node: Node, scope: Scope, stdin: Flow) -> Flow:
        expand = self.expander(scope, stdin)
        words = [field for word in node.words for field in expand.fields(word)]
        flows, unlikely, conditional = [], scope.unlikely, scope.conditional
        scope.conditional = conditional or node.kind == "if" or len(node.bodies) > 1
        outer = scope
        if node.kind == "for":
            for value in dict.fromkeys(words[1:]) or [UNKNOWN]:
                scope.variables["".join(words[:1])] = value
                flows.append(self.script(node.bodies[0], scope, stdin))
        elif node.kind == "function":
            # The shell may live on and call it later, so its body is judged even if this line does not call it.
            self.script(node.bodies[0], scope.fork(), None)
            scope.functions["".join(words)] = node.bodies[0]
        else:
            scope, result = scope.fork() if node.kind == "subshell" else scope, None
            for at, body in enumerate(node.bodies):
                scope.unlikely = unlikely or (node.kind == "if" and result == (at != 1))
                flows.append(self.script(body, scope, stdin))
                result = exists(flows[0])
            scope.unlikely = unlikely
        outer.conditional = conditional
        return self.join(flows, scope)

    def simple(self, node: Node, scope: Scope, stdin: Flow) -> Flow:
        expand, words = self.expander(scope, stdin), list[str]()
        env: dict[str, str] = {}
        if scope.windows and (flow := self.statement(node, scope, stdin)):
            return flow
        for word in node.words:
            if (not words or words[0] in DECLARES) and (pair := assignment(word)):
                name, value = pair[0].rstrip("+"), expand.single(pair[1])
                if pair[0].endswith("+"):
                    value = derived(
                        f"{(old := scope.lookup(name) or UNKNOWN)}{value}", [old, value]
                    )
                if pair[1].parts[-1][0] == OUTPUT and self.text.startswith(
                    pair[0] + "=(", scope.place(word)[0]
                ):
                    scope.variables[name + "[]"] = ""
                env[name] = value
            else:
                words += expand.fields(word)
        if not words or (words[0] in DECLARES and env):
            self.assign(env, scope, exported=words[:1] == ["export"])
            return None if node.words else stdin if node.redirects else None
        return self.run(words, env, scope, stdin)

    def assign(self, values: dict[str, str], scope: Scope, exported: bool) -> None:
        scope.variables.update(values)
        if exported:
            self.budget.spend(len(scope.exported) // 8)
            scope.exported = {**scope.exported, **values}

    def statement(self, node: Node, scope: Scope, stdin: Flow) -> Flow:
        """PowerShell's assignments, blocks and bare values, which are not commands. None for anything else."""
        from fg_shell.powershell import statement

        return statement(self, node, scope, stdin)

    def run(self, words: Sequence[str], env: dict[str, str], scope: Scope, stdin: Flow) -> Flow:
        self.depth = deeper(self.depth)
        flow = self.dispatch(words, env, scope, stdin) if words else None
        self.depth -= 1
        return flow

    def dispatch(
        self, words: Sequence[str], env: dict[str, str], scope: Scope, stdin: Flow
    ) -> Flow:
        name = program(words[0])
        if (
            scope.windows
            or name in ALWAYS_WINDOWS
            or (name == "rmdir" and "/s" in map(str.lower, words))
        ):
            from fg_shell.windows import respell

            piped = (
                stdin.output.split("\n")
                if stdin and stdin.output and stdin.name in ("find", "ls")
                else []
            )
            name = program((words := respell(words, piped))[0])
        if name in (">", ">>") and len(words) > 1:
            self.write(words, scope, stdin)
            return None
        if words[0] in scope.functions:
            inner = self.with_arguments(scope, words)
            inner.functions = {
                key: body for key, body in scope.functions.items() if key != words[0]
            }
            self.budget.spend(len(inner.functions))
            return self.script(scope.functions[words[0]], inner, stdin)
        code = shell_code(name, words)
        if (
            name in WRAPPERS
            and code is None
            and (flows := self.unwrap(name, words, env, scope, stdin))
        ):
            return flows[0]
        command = self.add(
            words, scope, stdin, {**scope.exported, **env} if env else scope.exported
        )
        if code is not None or name in SHELLS or name in ("source", ".", "eval", *WINDOWS_SHELLS):
            return self.shell(command, code, scope)
        if name in ("xargs", "parallel", "find", "fd", "fdfind") and (
            flows := self.each(command, scope)
        ):
            return self.join(flows, scope)
        if name in RUNNER_PROGRAMS and (flow := self.start(command, scope)):
            return flow
        if name in INTERPRETERS and len(words) + bool(stdin) > 1:
            from fg_shell.inline import Inline

            if lines := Inline(command).lines:
                lines = [derived(line, [*words, *(stdin.words if stdin else ())]) for line in lines]
                return self.join(
                    [command, *(self.code([line], scope.fork(), None, None) for line in lines)],
                    scope,
                )
        self.builtin(command, scope)
        if scope.captured or name == "tee":
            from fg_shell.output import output

            command.output = output(command, scope)
            if name == "cat" and len(words) == 2:
                command.output = self.text_of(command, words[1])
        return command

    def unwrap(
        self, name: str, words: Sequence[str], env: dict[str, str], scope: Scope, stdin: Flow
    ) -> list[Flow]:
        options, inner = inner_words(words, WRAPPERS[name])
        inner = [*options.value("-S --split-string").split(), *inner] if name == "env" else inner
        count = next((at for at, word in enumerate(inner) if "=" not in word[1:]), len(inner))
        if (
            not inner[count:]
            or (name == "command" and options.has("-v -V"))
            or f"{name} {inner[0]}" in NOT_WRAPPING
        ):
            return []
        env = {
            **env,
            **{
                word.partition("=")[0]: derived(word.partition("=")[2], [word])
                for word in inner[:count]
            },
        }
        if name in ("dotenv", "env-cmd"):
            scope = scope.fork()
            scope.loaded = [
                resolve(file, scope.cwd) for file in options.values("-e -f --file") or [".env"]
            ]
        elif folder := options.value("-C --chdir" if name == "env" else "-D --chdir --cd"):
            scope = scope.fork()
            scope.cwd = resolve(folder, scope.cwd)
        return [self.run(inner[count:], env, scope, stdin)]

    def with_arguments(self, scope: Scope, words: Sequence[str]) -> Scope:
        scope = scope.fork()
        scope.variables.update(zip("0123456789", words))
        scope.variables.update(dict.fromkeys("@*", derived(" ".join(words[1:]), words[1:])))
        return scope

    def code(self, words: Sequence[str], scope: Scope, stdin: Flow, windows: bool | None) -> Flow:
        """Walk text that a program hands to a shell."""
        code = derived(" ".join(words), words)
        self.budget.spend(8 * len(code))
        outer = scope.offset, scope.span, scope.windows, scope.carried
        scope.span = (
            min(code.spans, default=(0, 0))[0],
            max((end for _, end in code.spans), default=0),
        )
        scope.offset = self.text.find(code, *scope.span)
        scope.carried = code
        flow = self.source(code, scope, stdin, windows)
        scope.offset, scope.span, scope.windows, scope.carried = outer
        return flow

    def shell(self, command: Command, code: Sequence[str] | None, scope: Scope) -> Flow:
        stdin, operands = (
            command.stdin[0] if command.stdin else None,
            Options(command.words, "-o -O", True).operands,
        )
        own = command.name in ("eval", "source", ".")
        if code is None:
            if Options(command.words, leading=True).has("-n"):
                return command
            reads_input = (
                not operands or operands[0] in ("-", "/dev/stdin") or "-s" in command.words
            )
            origin = stdin if reads_input else self.written.get(command.place(operands[0]))
            origin = (
                origin or next(iter(getattr(operands[0], "sources", ())), None)
                if operands
                else origin
            )
            if own and operands:
                scope.loaded = self.loading(scope, [command.path(operands[0])])
            if not origin or origin.output is None:
                return command
            feeders = [origin, *origin.stdin]
            code, stdin = (
                [derived(origin.output, [word for feeder in feeders for word in feeder.words[1:]])],
                None,
            )
        if own:
            scope.loaded = self.loading(scope, files_behind(code))
        else:
            scope = self.with_arguments(
                scope, operands[1:] if "-c" in "".join(command.words[1:2]) else operands
            )
            self.assign(command.env, scope, exported=True)
        windows = command.name in WINDOWS_SHELLS or (own and scope.windows)
        return self.join([command, self.code(code, scope, stdin, windows or None)], scope)

    def start(self, command: Command, scope: Scope) -> Flow:
        inner, remote = run_by(command.name, command.words)
        stdin, scope = command.stdin[0] if command.stdin else None, scope.fork()
        if remote:
            scope.remote, scope.cwd, scope.loaded = remote, UNKNOWN, []
        files = Options(command.words, "--env-file").values("--env-file") or [".env"] * (
            "dotenv" in command.name
        )
        scope.loaded = self.loading(scope, map(command.path, files))
        if command.name == "ssh" and (inner or stdin):
            flow = (
                self.code(inner, scope, stdin, False)
                if inner
                else self.run(["sh"], {}, scope, stdin)
            )
        else:
            flow = self.run(inner, command.env, scope, stdin)
        return self.join([command, flow], scope) if flow else None

    def each(self, command: Command, scope: Scope) -> list[Flow]:
        """Run a command on each item that xargs reads or find finds."""
        if command.name in ("xargs", "parallel"):
            options = Options(command.words, XARGS_OPTIONS, leading=True)
            run, mark = options.operands or ["echo"], options.value("-I -J --replace") or "{}"
            origin = Arg()
            origin.sources = command.stdin
            if files := options.values("-a --arg-file"):
                origin.sources = [self.add(["<", *files], scope, None)]
            items = [
                derived(item, [origin])
                for item in (command.input or UNKNOWN).replace("\0", "\n").split("\n")
            ]
            if ":::" in run:
                run, items = (
                    run[: run.index(":::")],
                    [Arg(item) for item in run[run.index(":::") + 1 :]],
                )
            if not any(mark in word for word in run):
                fields = [derived(field, [item]) for item in items for field in item.split()]
                return [self.run([*run, *fields], command.env, scope, None)]
            runs, paths = [run], [item for item in items if item]
        else:
            from fg_shell.find import Find

            find = Find(command, scope)
            runs, mark, paths = (
                find.runs,
                "{}",
                [Arg(path) for path in (find.results() if find.runs else [])],
            )
        return [
            self.run(
                [derived(w.replace(mark, path), [w, path]) if mark in w else w for w in run],
                {},
                scope,
                None,
            )
            for run in runs
            for path in paths
        ]

    def loading(self, scope: Scope, files: Iterable[str]) -> list[str]:
        self.budget.spend(len(scope.loaded))
        return list(dict.fromkeys([*scope.loaded, *files]))

    def change_folder(self, command: Command, folder: str, scope: Scope) -> None:
        place = command.place(folder)
        missing = (
            os.path.isabs(place)
            and UNKNOWN not in place
            and not scope.remote
            and not os.path.isdir(place)
        )
        others = [posixpath.normpath(resolve(folder, other)) for other in scope.elsewhere]
        if missing and not self.may_have_made(place):
            self.failed_cd = command
            if self.cd_fails:
                return
            others += [scope.cwd, *scope.elsewhere]
        elif scope.conditional or UNKNOWN in place:
            others += [scope.cwd, *scope.elsewhere]
        self.budget.spend(20 * len(others))
        scope.cwd = place if len(place) < 4096 else UNKNOWN
        scope.elsewhere = list(dict.fromkeys(others))

    def may_have_made(self, folder: str) -> bool:
        """Does an earlier command name this folder, as `mkdir x`, `git clone URL/x.git` and `tar xf x.tgz` do?"""
        for command in self.commands[self.named_up_to :]:
            if command.name not in ("cd", "pushd"):
                self.named.update(
                    part.partition(".")[0] for word in command.words[1:] for part in word.split("/")
                )
        self.named_up_to = len(self.commands)
        while not os.path.isdir(parent := posixpath.dirname(folder)) and parent != folder:
            folder = parent
        return posixpath.basename(folder).partition(".")[0] in self.named

    def builtin(self, command: Command, scope: Scope) -> None:
        name, words = command.name, command.words
        if name in ("cd", "pushd"):
            folder = [HOME, *Options(words).operands][-1]
            back = scope.variables.get("OLDPWD", UNKNOWN)
            scope.folders = [*scope.folders[-64:], scope.cwd] if name == "pushd" else scope.folders
            scope.variables["OLDPWD"] = scope.cwd
            self.change_folder(command, back if folder == "-" else folder, scope)
        elif name == "set" and not scope.windows:
            self.exits_on_error |= Options(words).has("-e") or "errexit" in words
        elif name in ("popd", "pop-location"):
            *scope.folders, scope.cwd = scope.folders or [scope.variables.get("OLDPWD", UNKNOWN)]
        elif name == "unset":
            scope.variables.update(dict.fromkeys(words[1:], ""))
        elif name in ("read", "mapfile", "readarray"):
            line = Arg((command.input or UNKNOWN).strip("\n"))
            line.sources, names = command.stdin, Options(words, "-d -n -p -u").operands or ["REPLY"]
            scope.variables.update(
                dict.fromkeys(names, line if len(names) == 1 else derived(UNKNOWN, [line]))
            )
            scope.variables[names[0] + "[]"] = (
                ""  # One pass through the loop stands for every line.
            )
        elif name == "export" or (name == "set" and scope.windows):
            scope.loaded = self.loading(scope, files_behind(words))
            pairs = {
                word.partition("=")[0]: derived(tilde(word.partition("=")[2]), [word])
                for word in words[1:]
            }
            values = {
                key: value or scope.variables.get(key)
                for key, value in pairs.items()
                if key.isidentifier()
            }
            self.assign(
                {key.upper() if scope.windows else key: v for key, v in values.items() if v},
                scope,
                True,
            )
