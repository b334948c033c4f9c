"""PowerShell's statements that are no commands: assignments, blocks, .NET calls and bare values."""

from __future__ import annotations

from fg_shell.command import Arg, derived
from fg_shell.expand import output_of
from fg_shell.scope import Scope
from fg_shell.tree import Node, Output, Text, Variable, Word, one_command, unquoted_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.tree import Script
    from fg_shell.walking import Flow, Walking

LOOPS = ("while", "do", "for", "foreach", "foreach-object", "%")
BLOCKS = ("if", "elseif", "else", "try", "switch", "function", *LOOPS)
COMPARISONS = ("-eq", "-ne", "-match", "-like", "-contains")
# A .NET method, as the command that does the same to its arguments.
METHODS = {
    "]::read": ["cat"],
    "]::writeall": [">"],
    "]::appendall": [">>"],
    "file]::delete": ["rm"],
    "directory]::delete": ["rm", "-r"],
    "]::copy": ["cp"],
    "]::move": ["mv"],
    "]::getenvironmentvariable": ["printenv"],
    "]::create": ["echo"],
    ".downloadstring": ["curl"],
}


def statement(walker: Walking, node: Node, scope: Scope, stdin: Flow) -> Flow:
    """Walk a statement, or return None if it is an ordinary command."""
    if not node.words:
        return None
    first = node.words[0]
    start = first.parts[0]
    if isinstance(start, Variable) and (right := assigned(node.words)) is not None:
        value = captured(walker, right, scope, stdin)
        if start.name != "HOME":  # $HOME is read-only. PowerShell complains, and carries on.
            scope.export({start.name: value})
        flow = None
    elif method(first):
        flow = call(walker, first, scope, stdin)
    elif unquoted_text(start).lower() in BLOCKS:
        flow = blocks(walker, node, scope, stdin)
    elif is_value(node.words):
        flow = bare_value(walker, node.words, scope, stdin)
    else:
        node.words[1:] = map(as_argument, node.words[1:])
        return None
    return flow or walker.add(["true"], scope, None)


def plain(word: Word) -> str:
    return "".join(unquoted_text(part).lower() for part in word.parts)


# ==== Values and assignments ======================================================================


def is_value(words: list[Word]) -> bool:
    start = words[0].parts[0]
    if isinstance(start, Text) and not start.quoted:
        return False
    is_call = len(words) > 1 and plain(words[1])[:1].isalpha()  # as in: & $tool argument
    return not is_call


def bare_value(walker: Walking, words: list[Word], scope: Scope, stdin: Flow) -> Flow:
    """PowerShell prints a value that stands alone. A count or a comparison shows none of it."""
    fields = walker.expander(scope, stdin).all_fields(words)
    counts = plain(words[0]).endswith((".length", ".count"))
    compares = any(field.lower() in COMPARISONS for field in fields)
    if counts or compares:
        fields = []
    return walker.run(["echo", *fields], {}, scope, None)


def assigned(words: list[Word]) -> list[Word] | None:
    """The words after the = in `$name = ...` or `$a, $b = ...`, which needs no blanks around it."""
    for at, word in enumerate(words):
        parts = word.parts
        if isinstance(parts[0], Variable):
            parts = parts[1:]
        if not parts:
            continue
        text = unquoted_text(parts[0])
        if not text.startswith("="):
            return None
        attached = parts[1:]
        if text != "=":
            attached.insert(0, Text(text[1:], False))
        right = words[at + 1 :]
        if attached:
            right.insert(0, Word(attached, word.start, word.end))
        return right
    return None


def value_of(flow: Flow) -> Arg:
    value = output_of(flow)
    if flow:
        value.spans = derived("", flow.words).spans
    return value


def captured(walker: Walking, words: list[Word], scope: Scope, stdin: Flow) -> Arg:
    return value_of(walker.script(one_command(words), scope.capturing(), stdin))


# ==== .NET methods ================================================================================


def method(word: Word) -> list[str]:
    """The command that does what this word's method does, if it calls a known one."""
    if not isinstance(word.parts[-1], Output):
        return []
    text = plain(word)
    return next((command for name, command in METHODS.items() if name in text), [])


def as_argument(word: Word) -> Word:
    """A method's result is an argument, just as if it stood in brackets."""
    if not method(word):
        return word
    return Word([Output(one_command([word]), False)], word.start, word.end)


def brackets_in(words: list[Word]) -> list[Output]:
    return [part for word in words for part in word.parts if isinstance(part, Output)]


def call(walker: Walking, word: Word, scope: Scope, stdin: Flow) -> Flow:
    arguments = []
    for pipeline in brackets_in([word])[-1].script:
        arguments += pipeline.nodes[0].words
    fields = walker.expander(scope, stdin).all_fields(arguments)
    posix = scope.fork()
    posix.windows = False
    return walker.run([*method(word), *fields], {}, posix, None)


# ==== Conditions and loops ========================================================================


def blocks(walker: Walking, node: Node, scope: Scope, stdin: Flow) -> Flow:
    """Walk every bracket of a condition or a loop."""
    was_unlikely = scope.unlikely
    if stdin:
        set_items(scope, "_", value_of(stdin))
    flows = []
    for bracket in brackets_in(node.words):
        words = first_words(bracket.script)
        is_block = bracket.quoted
        if variable := loop_variable(words):
            set_items(scope, variable.name, captured(walker, words[2:], scope, None))
        elif is_block:
            flows.append(walker.script(bracket.script, scope, None))
        else:
            wants_no_file = condition(walker, bracket.script, scope)
            scope.unlikely = was_unlikely or wants_no_file
    scope.unlikely = was_unlikely
    return walker.join(flows, scope)


def set_items(scope: Scope, name: str, items: Arg) -> None:
    """`$_` and the variable of a foreach hold all their items at once."""
    scope.variables[name] = items
    scope.mark_as_list(name)


def first_words(script: Script) -> list[Word]:
    if not script:
        return []
    return script[0].nodes[0].words


def loop_variable(words: list[Word]) -> Variable | None:
    """The variable in `$name in ...`."""
    if len(words) > 2 and plain(words[1]) == "in":
        start = words[0].parts[0]
        if isinstance(start, Variable):
            return start
    return None


def condition(walker: Walking, script: Script, scope: Scope) -> bool:
    """Walk a condition. Is it like `-not (Test-Path .env)`, which spares a file that is there?"""
    count = len(walker.commands)
    walker.script(script, scope, None)
    words = first_words(script)
    if not words or plain(words[0]) not in ("-not", "!"):
        return False
    return any(command.name == "test" for command in walker.commands[count : count + 2])
