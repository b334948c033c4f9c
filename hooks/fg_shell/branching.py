"""The control flow of a script file.

All of a typed line is meant to run, so the walker takes every branch of it. A script holds much
that one call never reaches. Here a function counts only when it is called, and a branch is left
out when the script's arguments or variables rule it out. A branch in doubt is walked.
"""

from __future__ import annotations

from fg_shell.command import UNKNOWN, Arg, Command, derived
from fg_shell.conditions import IN_DOUBT, known_text, outcome
from fg_shell.expand import name_matches
from fg_shell.scope import Scope
from fg_shell.tree import (
    FOR,
    FUNCTION,
    IF,
    SUBSHELL,
    Case,
    Node,
    Output,
    Word,
    deeper,
    unquoted_text,
    words_in,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from fg_shell.tree import Script
    from fg_shell.walking import Flow, Walking

MOST_ROUNDS = 12  # of a loop that works through the arguments
ENDINGS = ("exit", "return", "break", "continue")


class Doubt:
    """Within it, commands may not run: they end nothing, and what they set decides no test."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.variables = dict(scope.variables)
        self.was_conditional = scope.conditional

    def __enter__(self) -> None:
        self.scope.budget.spend(len(self.variables) // 8)
        self.scope.conditional = True

    def __exit__(self, *error: object) -> None:
        scope = self.scope
        scope.conditional = self.was_conditional
        scope.ended = ""
        scope.succeeded = None
        for name, value in scope.variables.items():
            if value is not self.variables.get(name):
                doubtful = derived(value, [value])
                doubtful.variables = [*doubtful.variables, IN_DOUBT]
                scope.variables[name] = doubtful


# ==== Lists and simple commands ===================================================================


def script(walker: Walking, pipelines: Script, scope: Scope, stdin: Flow) -> Flow:
    walker.depth = deeper(walker.depth)
    flows = []
    outer_succession = walker.succession
    for pipeline in pipelines:
        if scope.ended:
            break
        walker.begin_succession(pipeline.joiner)
        needs_success = pipeline.joiner == "&&"
        before = scope.succeeded
        if pipeline.joiner not in ("&&", "||") or before is needs_success:
            flows.append(run(walker, pipeline.nodes, scope, stdin))
        elif before is None:
            with Doubt(scope):
                flows.append(run(walker, pipeline.nodes, scope, stdin))
                after = scope.succeeded
            if after is (not needs_success):  # as in `ANY && false`, and in `ANY || true`
                scope.succeeded = after
    walker.depth -= 1
    walker.succession = outer_succession
    return walker.join(flows, scope)


def run(walker: Walking, nodes: list[Node], scope: Scope, stdin: Flow) -> Flow:
    scope.succeeded = None
    flow = walker.pipeline(nodes, scope, stdin)
    for word in filter(is_array, nodes[0].words):
        scope.mark_as_list(unquoted_text(word.parts[0]).rstrip("+="))
    if nodes[0].negated and scope.succeeded is not None:
        scope.succeeded = not scope.succeeded
    return flow


def is_array(word: Word) -> bool:
    """The tree gives NAME=( ) as the output of an `echo` that takes up no room in the text."""
    last = word.parts[-1]
    if not (isinstance(last, Output) and last.script):
        return False
    return any(first.start == first.end for first in last.script[0].nodes[0].words[:1])


def note(command: Command, scope: Scope) -> None:
    """Keep what a simple command means for the commands after it."""
    scope.succeeded = outcome(command, scope)
    if command.name in ENDINGS:
        scope.ended = command.name
    elif command.name == "rm":  # A variable that is still empty names no file.
        command.words = [word for word in command.words if word]
    elif command.name == "shift":
        count = "".join(command.words[1:2])
        scope.set_arguments(scope.arguments[int(count) if count in ("2", "3") else 1 :])
    elif command.name == "set" and "--" in command.words:
        scope.set_arguments(command.words[command.words.index("--") + 1 :])


def call(walker: Walking, words: Sequence[str], scope: Scope, stdin: Flow) -> Flow:
    """A function sets its caller's variables. Within its own body it is not known."""
    functions = scope.functions
    arguments = scope.arguments
    scope.budget.spend(len(functions))
    scope.functions = {name: body for name, body in functions.items() if name != words[0]}
    scope.set_arguments(words[1:])
    before = dict(scope.variables)
    flow = walker.script(functions[words[0]], scope, stdin)
    for name in local_names(functions[words[0]]):
        scope.variables.pop(name, None)
        if name in before:
            scope.variables[name] = before[name]
    scope.set_arguments(arguments)
    scope.functions = functions
    if scope.ended != "exit":
        scope.ended = ""
    return flow


def local_names(body: Script) -> list[str]:
    """The variables that a function declares as its own, outside any branch."""
    names = []
    for group in body[0].nodes[0].bodies:
        for pipeline in group:
            texts = [unquoted_text(word.parts[0]) for word in pipeline.nodes[0].words]
            if texts[:1] == ["local"]:
                names += [text.partition("=")[0] for text in texts[1:]]
    return names


# ==== Compound commands ===========================================================================


def compound(walker: Walking, node: Node, scope: Scope, stdin: Flow) -> Flow:
    if isinstance(node, Case):
        return case(walker, node, scope, stdin)
    words = walker.expander(scope, stdin).all_fields(node.words)
    if node.kind == FUNCTION:
        scope.functions = {**scope.functions, "".join(words): node.bodies[0]}
        return None
    if node.kind == SUBSHELL:
        return walker.script(node.bodies[0], scope.fork(), stdin)
    if node.kind == IF:
        return conditional(walker, node.bodies, scope, stdin)
    if node.kind == FOR:
        values = words[1:] if len(node.words) > 1 else scope.arguments
        return for_each(walker, "".join(words[:1]), values, node.bodies[0], scope, stdin)
    if len(node.bodies) == 2:
        return repeat(walker, node, scope, stdin)
    return walker.join([walker.script(body, scope, stdin) for body in node.bodies], scope)


def conditional(walker: Walking, bodies: list[Script], scope: Scope, stdin: Flow) -> Flow:
    """The bodies are tests and their branches in turn, and then perhaps an `else`."""
    scope.succeeded = None
    if len(bodies) < 2:
        return walker.script(bodies[0], scope, stdin) if bodies else None
    walker.depth = deeper(walker.depth)
    test, branch, *others = bodies
    flows = [walker.script(test, scope, stdin)]
    if scope.succeeded:
        flows.append(walker.script(branch, scope, stdin))
    elif scope.succeeded is False:
        leave_out(branch, scope)
        flows.append(conditional(walker, others, scope, stdin))
    elif not scope.ended:
        with Doubt(scope):
            flows.append(walker.script(branch, scope, stdin))
        with Doubt(scope):
            flows.append(conditional(walker, others, scope, stdin))
    walker.depth -= 1
    return walker.join(flows, scope)


def case(walker: Walking, node: Case, scope: Scope, stdin: Flow) -> Flow:
    expand = walker.expander(scope, stdin)
    subject = known_text(expand.single(node.words[0]), scope)
    flows = []
    is_settled = False
    for words, body in zip(node.patterns, node.bodies):
        patterns = [expand.single(word) for word in words]
        if is_settled:
            leave_out(body, scope)
        elif subject is None or any(UNKNOWN in pattern for pattern in patterns):
            with Doubt(scope):
                flows.append(walker.script(body, scope, stdin))
        elif any(name_matches(subject, pattern) for pattern in patterns):
            is_settled = True
            flows.append(walker.script(body, scope, stdin))
        else:
            leave_out(body, scope)
    return walker.join(flows, scope)


def leave_out(branch: Script, scope: Scope) -> None:
    """A flag that only this branch would have set, as in `--purge) PURGE=1`, stays unset."""
    words = words_in(branch)
    scope.budget.spend(len(words))
    for word in words:
        name, sign, _ = unquoted_text(word.parts[0]).partition("=")
        if sign and name.isidentifier():
            scope.never_set = scope.never_set | {name}


def one_round(walker: Walking, body: Script, scope: Scope, stdin: Flow) -> Flow:
    flow = walker.script(body, scope, stdin)
    if scope.ended == "continue":
        scope.ended = ""
    return flow


def end_loop(walker: Walking, flows: list[Flow], scope: Scope) -> Flow:
    if scope.ended == "break":
        scope.ended = ""
    scope.succeeded = None
    return walker.join(flows, scope)


def for_each(
    walker: Walking, name: str, values: Sequence[str], body: Script, scope: Scope, stdin: Flow
) -> Flow:
    if not values:
        leave_out(body, scope)
    flows = []
    for value in values:
        if scope.ended:
            break
        scope.variables[name] = value
        flows.append(one_round(walker, body, scope, stdin))
    return end_loop(walker, flows, scope)


def repeat(walker: Walking, node: Node, scope: Scope, stdin: Flow) -> Flow:
    """A `while` or an `until`. It goes round again only if it has used up an argument."""
    test, body = node.bodies
    texts = [unquoted_text(word.parts[0]) for word in words_in(test)]
    if texts[:1] == ["getopts"] and len(texts) > 2:
        return for_each(walker, texts[2], option_letters(scope), body, scope, stdin)
    flows = []
    for _ in range(MOST_ROUNDS):
        count = len(scope.arguments)
        flows.append(walker.script(test, scope, stdin))
        if scope.succeeded is False:
            leave_out(body, scope)
            break
        if scope.succeeded:
            flows.append(one_round(walker, body, scope, stdin))
        elif not scope.ended:
            with Doubt(scope):
                flows.append(walker.script(body, scope, stdin))
        if scope.ended or len(scope.arguments) >= count:
            break
    return end_loop(walker, flows, scope)


def option_letters(scope: Scope) -> list[str]:
    options = [word for word in scope.arguments if word[:1] == "-" and word[:2] != "--"]
    return [Arg(letter) for option in options for letter in option[1:]]
