"""Follow credentials and downloads through pipes, substitutions, variables and files.

A credential that is only handed to a program is being used. It leaks when it reaches the agent, a
file or the network.
"""

from __future__ import annotations

import re

from cursor_guardrail import Fields, Finding, printable
from fg_rules.catalogue import CREDENTIAL_PRINT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from fg_shell.command import Command
    from fg_shell.scope import Budget

# Kinds of cargo
FILE = "file"  # the text of a credential file
TOKEN = "token"  # a credential that a program prints
VARIABLE = "variable"  # the value of a secret variable
KEY = "key"  # in an ordinary file, where it matters only if the agent is shown it
DOWNLOAD = "download"

ECHOES = ("echo", "printf", "print", "<<", ">", ">>", "yes")  # These put their own words out.
CMD_VARIABLE = r"%([A-Z_]{3,60})%"
OR_ONE = "or print one variable that is not secret."
ENVIRONMENT_STEP = f"List the names alone with `env | cut -d= -f1`, {OR_ONE}"
MANY_LINES_STEP = f"List the names alone with `bash -c 'compgen -e'`, {OR_ONE}"


class Cargo(Fields):
    """Something that a command's output holds, with the finding for if it ends up badly."""

    kind: str
    finding: Finding
    line: str = ""  # its NAME=value, which a filter may yet drop


def printed(kind: str, what: str) -> Cargo:
    return Cargo(kind, CREDENTIAL_PRINT.finding(f"This would print {printable(what, 120)}."))


def listed_variable(name: str, value: str) -> Cargo:
    """A secret in a listing of the whole environment."""
    step = MANY_LINES_STEP if "\n" in value else ENVIRONMENT_STEP
    finding = printed(TOKEN, f"the secret in ${name}").finding.but(step=step)
    return Cargo(TOKEN, finding, line=f"{name}={value}")


def leaks(cargo: Iterable[Cargo]) -> list[Finding]:
    """The findings for cargo that reaches a file or the network."""
    return [item.finding for item in cargo if item.kind not in (DOWNLOAD, KEY)]


def shown_leaks(cargo: Iterable[Cargo]) -> list[Finding]:
    """The findings for cargo that reaches the agent."""
    return [item.finding for item in cargo if item.kind != DOWNLOAD]


class Trail:
    """What the commands of one line have put out so far."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.outputs: dict[Command, list[Cargo]] = {}
        self.is_secret: dict[tuple[str, str, int], bool] = {}

    def output_of(self, commands: Iterable[Command]) -> list[Cargo]:
        distinct = {}
        for command in commands:
            for item in self.outputs.get(command, ()):
                finding = item.finding
                distinct[finding.reason, finding.subject, finding.command] = item
        self.budget.spend(4 * len(distinct))
        return list(distinct.values())

    def held_by_words(self, command: Command) -> dict[str, list[Cargo]]:
        """What each word holds, from the substitutions and the variables in it."""
        held = {}
        for word in command.words:
            sources = getattr(word, "sources", ())
            cargo = self.output_of(sources) if sources else []
            if command.name in ECHOES:
                for name in variables_in(word):
                    cargo += self.in_variable(name, command)
            if cargo:
                held[word] = cargo
        return held

    def in_variable(self, name: str, command: Command) -> list[Cargo]:
        """What an inherited variable holds."""
        key = name, command.cwd, len(command.loaded)
        if key not in self.is_secret:
            from fg_rules.secret_variables import is_secret_variable

            self.is_secret[key] = is_secret_variable(name, command)
        if self.is_secret[key]:
            return [printed(VARIABLE, f"the secret in ${name}")]
        return []

    def in_named_variable(self, name: str, command: Command) -> list[Cargo]:
        """What a variable holds that a program looks up, which the line may have set for it."""
        if name in command.env:
            return self.output_of(getattr(command.env[name], "sources", ()))
        return self.in_variable(name, command)

    def in_environment(self, command: Command) -> list[Cargo]:
        from fg_rules.secret_variables import inherited_secrets

        self.budget.spend(2000)
        secrets = inherited_secrets(command)
        inherited = [listed_variable(name, value) for name, value in secrets.items()]
        values = command.env.values()
        sources = [source for value in values for source in getattr(value, "sources", ())]
        return inherited + self.output_of(sources)


def variables_in(word: str) -> list[str]:
    names = list(getattr(word, "variables", ()))
    if "%" in word:
        names += re.findall(CMD_VARIABLE, word)
    return names
