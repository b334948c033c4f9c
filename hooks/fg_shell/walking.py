"""What a Walker offers to the modules that it hands commands to. Only type checkers load this."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Optional, Protocol

from cursor_guardrail import TooLarge
from fg_shell.command import Command, Succession
from fg_shell.expand import Expander
from fg_shell.scope import Scope

if TYPE_CHECKING:
    from fg_shell.tree import Node, Script

Flow = Optional[Command]  # the command whose output is meant


class Walking(Protocol):
    """Walker says what each of these is."""

    commands: list[Command]
    written: dict[str, Command]
    depth: int
    succession: Succession
    cd_fails: bool
    failed_cd: Flow
    exits_on_error: bool
    unfinished: TooLarge | None

    def add(self, words: Sequence[str], scope: Scope, stdin: Flow) -> Command: ...

    def join(self, flows: Iterable[Flow], scope: Scope) -> Flow: ...

    def begin_succession(self, joiner: str) -> None: ...

    def names_so_far(self) -> set[str]: ...

    def expander(self, scope: Scope, stdin: Flow) -> Expander: ...

    def script(self, script: Script, scope: Scope, stdin: Flow) -> Flow: ...

    def pipeline(self, nodes: list[Node], scope: Scope, stdin: Flow) -> Flow: ...

    def code(
        self, words: Sequence[str], scope: Scope, stdin: Flow, windows: bool | None = None
    ) -> Flow: ...

    def run(self, words: Sequence[str], env: dict[str, str], scope: Scope, stdin: Flow) -> Flow: ...
