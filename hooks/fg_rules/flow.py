"""Follow credentials and downloads through pipes, substitutions, variables and files.

A credential that is only handed to a program is being used. It leaks when it reaches the agent, a
file or the network.
"""

from __future__ import annotations

import re

from cursor_guardrail import Fields, Finding, Known, cli_name, printable
from fg_shell.effects import PRINTERS, SCRIPTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from fg_shell.command import Command
    from fg_shell.forms import Call
    from fg_shell.scope import Budget
    from fg_workspace.excerpts import Excerpt

# Kinds of cargo
FILE = "file"  # the text of a credential file
TOKEN = "token"  # a credential that a program prints
VARIABLE = "variable"  # the value of a secret variable
DUMP = "dump"  # settings that fg cannot see, which may be saved in a file
KEY = "key"  # in an ordinary file, where it matters only if the agent is shown it
DOWNLOAD = "download"

ECHOES = ("echo", "printf", "print", "<<", ">", ">>", "yes")  # These put their own words out.
# Masks do not know a key in what these print.
SCRAMBLERS = {
    "base64",
    "base32",
    "basenc",
    "uuencode",
    "rev",
    "od",
    "xxd",
    "hexdump",
    "hd",
    "hexyl",
}
SCRAMBLERS |= {"openssl", "gzip", "xz", "zstd", "bzip2"}
# These print their input, or some of it. Any other program just uses it.
FILTERS = {*PRINTERS, *SCRIPTED, *SCRAMBLERS, "|", ">", ">>", "tee", "dd", "gunzip"}
FILTERS |= {"python", "node", "perl", "ruby"}
CMD_VARIABLE = r"%([A-Z_]{3,60})%"
ONE_FIELD = "ask for one field that is not secret"
ONE_VARIABLE = "print one variable that is not secret"
NAMES_ALONE = f"list the names alone with `env | cut -d= -f1`, or {ONE_VARIABLE}"
NAMES_OF_MANY_LINES = f"list the names alone with `bash -c 'compgen -e'`, or {ONE_VARIABLE}"


class Cargo(Fields):
    """Something that a command's output holds, with the finding for if it ends up badly."""

    kind: str
    finding: Finding
    line: str = ""  # its NAME=value, which a filter may yet drop
    excerpt: Excerpt | None = None  # the lines that it is in, where they are known
    reshaped: bool = False  # Its lines may no longer be NAME=value.
    maskable: bool = False  # As it stands, masks would hide it.


def printed(kind: str, what: str, call: Call | None = None) -> Cargo:
    """With a call, the next step is that of its family of commands."""
    from fg_rules.catalogue import CREDENTIAL_PRINT

    finding = CREDENTIAL_PRINT.finding(f"This would print {printable(what, 120)}.")
    if call:
        from fg_rules.next_steps import print_advised

        finding = print_advised(finding, call)
    return Cargo(kind, finding)


def dumped(kind: str, what: str, otherwise: str = ONE_FIELD) -> Cargo:
    """Settings in which masks would find the credentials."""
    step = f"Put `{cli_name()} run --` before that command, to mask its output. Or {otherwise}."
    return Cargo(kind, printed(kind, what).finding.but(step=step), maskable=True)


def listed_variable(name: str, value: str) -> Cargo:
    """A secret in a listing of the whole environment."""
    otherwise = NAMES_OF_MANY_LINES if "\n" in value else NAMES_ALONE
    return dumped(TOKEN, f"the secret in ${name}", otherwise).but(line=f"{name}={value}")


def leaks(cargo: Iterable[Cargo]) -> list[Finding]:
    """The findings for cargo that reaches a file or the network."""
    return [item.finding for item in cargo if item.kind not in (DOWNLOAD, KEY)]


def shown_leaks(cargo: Iterable[Cargo], is_masked: bool) -> list[Finding]:
    """The findings for cargo that reaches the agent."""
    secrets = [item for item in cargo if item.kind != DOWNLOAD]
    return [item.finding for item in secrets if not (is_masked and item.maskable)]


class Trail:
    """What the commands of one line have put out so far."""

    def __init__(self, budget: Budget, known: Known | None) -> None:
        self.budget = budget
        self.known = known
        self.outputs: dict[Command, list[Cargo]] = {}
        self.is_secret: dict[tuple[str, str, int], bool] = {}

    def output_of(self, commands: Iterable[Command], reader: Command) -> list[Cargo]:
        distinct = {}
        for command in commands:
            for item in self.outputs.get(command, ()):
                if item.maskable and command.maskers > reader.maskers:
                    continue
                finding = item.finding
                distinct[finding.reason, finding.subject, finding.command] = item
        self.budget.spend(4 * len(distinct))
        return list(distinct.values())

    def held_by_words(self, command: Command) -> dict[str, list[Cargo]]:
        """What each word holds, from the substitutions and the variables in it."""
        held = {}
        for word in command.words:
            sources = getattr(word, "sources", ())
            cargo = self.output_of(sources, command) if sources else []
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

            self.is_secret[key] = is_secret_variable(name, command, self.known)
        if self.is_secret[key]:
            return [printed(VARIABLE, f"the secret in ${name}")]
        if command.unseen_env:
            from fg_workspace.names import is_connection_name

            if is_connection_name(name):
                return [dumped(DUMP, f"${name}, which may hold a password", ONE_VARIABLE)]
        return []

    def in_named_variable(self, name: str, command: Command) -> list[Cargo]:
        """What a variable holds that a program looks up, which the line may have set for it."""
        if name in command.env:
            return self.output_of(getattr(command.env[name], "sources", ()), command)
        return self.in_variable(name, command)

    def in_environment(self, command: Command) -> list[Cargo]:
        from fg_rules.secret_variables import inherited_secrets

        self.budget.spend(2000)
        secrets = inherited_secrets(command, self.known)
        inherited = [listed_variable(name, value) for name, value in secrets.items()]
        if command.unseen_env:
            what = "the variables of a container, a host or a secret store"
            inherited.append(dumped(DUMP, what, NAMES_ALONE))
        values = command.env.values()
        sources = [source for value in values for source in getattr(value, "sources", ())]
        return inherited + self.output_of(sources, command)


def variables_in(word: str) -> list[str]:
    names = list(getattr(word, "variables", ()))
    if "%" in word:
        names += re.findall(CMD_VARIABLE, word)
    return names
