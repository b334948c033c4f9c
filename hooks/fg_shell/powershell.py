"""The PowerShell statements that are not commands: assignments, conditions, loops, .NET calls and bare values."""

from __future__ import annotations

from fg_shell.command import UNKNOWN, Arg, derived
from fg_shell.parse import OUTPUT, TEXT, VARIABLE, Node, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.expand import Scope
    from fg_shell.walk import Flow, Walker

BLOCKS = (
    "if",
    "elseif",
    "else",
    "while",
    "do",
    "for",
    "foreach",
    "foreach-object",
    "%",
    "try",
    "switch",
    "function",
)
TESTS = ("-eq", "-ne", "-match", "-like", "-contains")
# A .NET method, as the command that does the same to its arguments.
METHODS = {
    "]::read": "cat",
    "]::writeall": ">",
    "]::appendall": ">>",
    "file]::delete": "rm",
    "directory]::delete": "rm -r",
    "]::copy": "cp",
    "]::move": "mv",
    "]::getenvironmentvariable": "printenv",
    "]::create": "echo",
    ".downloadstring": "curl",
}


def statement(walker: Walker, node: Node, scope: Scope, stdin: Flow) -> Flow:
    """Walk a statement, or return None if it is an ordinary command."""
    if not node.words:
        return None
    first, *rest = node.words
    kind, value, quoted = first.parts[0]
    if kind == VARIABLE and (words := assigned(node.words)) is not None:
        walker.assign({value[0]: captured(walker, words, scope, stdin)}, scope, exported=True)
        flow = None
    elif method(first):
        flow = call(walker, first, scope, stdin)
    elif kind == TEXT and not quoted and value.lower() in BLOCKS:
        flow = blocks(walker, node, scope, stdin)
    elif (kind != TEXT or quoted) and not (
        rest and plain(rest[0])[:1].isalpha()
    ):  # not: & $tool argument
        expand = walker.expander(scope, stdin)
        fields = [field for word in node.words for field in expand.fields(word)]
        tests = plain(first).endswith((".length", ".count")) or any(
            field.lower() in TESTS for field in fields
        )
        flow = walker.run(["echo", *([] if tests else fields)], {}, scope, None)
    else:
        # A method's result is an argument, just as if it stood in brackets.
        node.words[1:] = [bracketed(word) if method(word) else word for word in rest]
        return None
    return flow or walker.add(["true"], scope, None)


def plain(word: Word) -> str:
    return "".join(text.lower() for kind, text, quoted in word.parts if kind == TEXT and not quoted)


def method(word: Word) -> str:
    text = plain(word) if word.parts[-1][0] == OUTPUT else ""
    return next((METHODS[name] for name in METHODS if name in text), "")


def bracketed(word: Word) -> Word:
    return Word([(OUTPUT, [("", [Node("simple", [word], [])])], False)], word.start, word.end)


def call(walker: Walker, word: Word, scope: Scope, stdin: Flow) -> Flow:
    expand = walker.expander(scope, stdin)
    arguments = [argument for _, pipeline in word.parts[-1][1] for argument in pipeline[0].words]
    fields = [field for argument in arguments for field in expand.fields(argument)]
    posix = scope.fork()
    posix.windows = False
    return walker.run([*method(word).split(), *fields], {}, posix, None)


def assigned(words: list[Word]) -> list[Word] | None:
    """The words to the right of the = in `$name = ...` or `$a, $b = ...`, which needs no blanks around it."""
    for at, word in enumerate(words):
        parts = word.parts[1:] if word.parts[0][0] == VARIABLE else word.parts
        if parts:
            kind, text, quoted = parts[0]
            if kind != TEXT or quoted or text[:1] != "=":
                break
            parts = ([(TEXT, text[1:], False)] if text[1:] else []) + parts[1:]
            return [Word(parts, word.start, word.end)] * bool(parts) + words[at + 1 :]
    return None


def value_of(flow: Flow) -> Arg:
    value = Arg(flow.output.rstrip("\n") if flow and flow.output is not None else UNKNOWN)
    value.sources = [flow] if flow else []
    value.spans = derived("", flow.words if flow else []).spans
    return value


def captured(walker: Walker, words: list[Word], scope: Scope, stdin: Flow) -> Arg:
    inner = scope.fork()
    inner.captured = True
    return value_of(walker.script([("", [Node("simple", words, [])])], inner, stdin))


def blocks(walker: Walker, node: Node, scope: Scope, stdin: Flow) -> Flow:
    """Walk every bracket of a condition or a loop. `$_` and a foreach variable hold all their items at once."""
    flows, unlikely = [], scope.unlikely
    if stdin:
        scope.variables.update({"_": value_of(stdin), "_[]": ""})
    for _, script, is_block in [
        part for word in node.words for part in word.parts if part[0] == OUTPUT
    ]:
        words, count = script[0][1][0].words if script else [], len(walker.commands)
        if len(words) > 2 and words[0].parts[0][0] == VARIABLE and plain(words[1]) == "in":
            name = words[0].parts[0][1][0]
            scope.variables.update(
                {name: captured(walker, words[2:], scope, None), name + "[]": ""}
            )
        elif is_block:
            flows.append(walker.script(script, scope, None))
        else:
            walker.script(script, scope, None)
            # if (-not (Test-Path .env)) { ... } leaves a file that is there alone.
            tests = any(command.name == "test" for command in walker.commands[count : count + 2])
            scope.unlikely = unlikely or (
                tests and bool(words) and plain(words[0]) in ("-not", "!")
            )
    scope.unlikely = unlikely
    return walker.join(flows, scope)
