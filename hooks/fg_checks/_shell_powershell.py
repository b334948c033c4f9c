"""The PowerShell statements that are not commands: assignments, conditions, loops, .NET calls and bare values."""

from __future__ import annotations

from fg_checks._shell_command import UNKNOWN, Arg, derived
from fg_checks._shell_parse import OUTPUT, TEXT, VARIABLE, Node, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_checks._shell_expand import Scope
    from fg_checks._shell_walk import Flow, Walker

BLOCKS = ("if", "elseif", "else", "while", "do", "for", "foreach", "foreach-object", "%", "try", "switch", "function")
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
    if not node.words:
        return None
    first, *rest = node.words
    kind, value, quoted = first.parts[0]
    text = "".join(piece.lower() for part, piece, _ in first.parts if part == TEXT)
    if kind == VARIABLE and (words := assigned(first, rest)) is not None:
        inner = scope.fork()
        inner.captured = True
        flow = walker.node(Node("simple", words, []), inner, stdin)
        walker.assign({value[0]: captured(flow)}, scope, exported=True)
        return walker.add(["true"], scope, None)
    if method := next((method for method in METHODS if method in text), ""):
        calls = [piece for part, piece, _ in first.parts if part == OUTPUT]
        arguments = [word for _, pipeline in calls[-1] for word in pipeline[0].words] if calls else []
        expand = walker.expander(scope, stdin)
        fields = [field for word in arguments for field in expand.fields(word) or [UNKNOWN]]
        scope = scope.fork()
        scope.windows = False
        return walker.run([*METHODS[method].split(), *fields], {}, scope, None) or walker.add(["true"], scope, None)
    if kind == TEXT and not quoted and text in BLOCKS:
        return blocks(walker, node, scope, stdin) or walker.add(["true"], scope, None)
    if kind != TEXT or quoted:
        if quoted and rest and rest[0].parts[0][0] == TEXT and rest[0].parts[0][1].isalpha():
            return None  # & "C:\\tool.exe" argument
        expand = walker.expander(scope, stdin)
        fields = [field for word in node.words for field in expand.fields(word)]
        if text.startswith((".length", ".count")) or any(field.lower() in ("-eq", "-ne", "-match") for field in fields):
            fields = []
        return walker.run(["echo", *fields], {}, scope, None)
    return None


def assigned(first: Word, rest: list[Word]) -> list[Word] | None:
    """The words to the right of the = in `$name = ...`, which needs no blanks around it."""
    head, tail = (Word(first.parts[1:], first.start, first.end), rest) if first.parts[1:] else (first, rest)
    if head is first and rest:
        head, *tail = rest
    kind, text, quoted = head.parts[0]
    if kind != TEXT or quoted or text[:1] != "=":
        return None
    parts = ([(TEXT, text[1:], False)] if text[1:] else []) + head.parts[1:]
    return [Word(parts, head.start, head.end), *tail] if parts else tail


def captured(flow: Flow) -> Arg:
    value = Arg(flow.output.rstrip("\n") if flow and flow.output is not None else UNKNOWN)
    value.sources = [flow] if flow else []
    return derived(value, [value])


def blocks(walker: Walker, node: Node, scope: Scope, stdin: Flow) -> Flow:
    """Walk every bracket of a condition or a loop. `$_` and a foreach variable hold all their items at once."""
    flows, unlikely = [], scope.unlikely
    scope.variables.update({"_": captured(stdin), "_[]": ""})
    for script in [piece for word in node.words for kind, piece, _ in word.parts if kind == OUTPUT]:
        words = script[0][1][0].words if script else []
        if len(words) > 2 and words[0].parts[0][0] == VARIABLE and words[1].parts == [(TEXT, "in", False)]:
            inner, name = scope.fork(), words[0].parts[0][1][0]
            inner.captured = True
            items = captured(walker.node(Node("simple", words[2:], []), inner, None))
            scope.variables.update({name: items, name + "[]": ""})
            continue
        count = len(walker.commands)
        flows.append(walker.script(script, scope, None))
        # if (-not (Test-Path .env)) { ... } leaves a file that is there alone.
        names = [command.name for command in walker.commands[count : count + 4]]
        scope.unlikely = unlikely or ("test" in names and ("-not" in names or words[0].parts[0][1] == "!"))
    scope.unlikely = unlikely
    return walker.join(flows, scope)
