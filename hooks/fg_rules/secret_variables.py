"""Which of a command's environment variables hold a secret."""

from __future__ import annotations

from cursor_guardrail import Known, find_secrets
from fg_shell.command import UNKNOWN, Command
from fg_workspace.names import is_secret_name
from fg_workspace.variables import compose_variables, environment, possible_values


def holds_secret(name: str, value: str, known: Known | None) -> bool:
    return UNKNOWN not in value and bool(find_secrets(f"{name}={value}", known=known))


def is_secret_variable(name: str, command: Command, known: Known | None) -> bool:
    """Go by the name, or else by the value."""
    if not name.isidentifier():
        return False
    if name.isupper() and is_secret_name(name):
        return True
    # Tools such as direnv put the folder's .env into the agent's shell.
    files = [command.path(".env"), *command.loaded]
    return any(holds_secret(name, value, known) for value in possible_values(name, files))


def inherited_secrets(command: Command, known: Known | None) -> dict[str, str]:
    """The secrets in a command's environment, less the variables that the line itself sets."""
    files = list(command.loaded)
    if any("dotenv" in text for text in (*command.words[1:], command.input or "")):
        files.append(command.path(".env"))
    variables = environment(files, inherits=not command.remote)
    return {
        name: value
        for name, value in variables.items()
        if name not in command.env and holds_secret(name, value, known)
    }


def sourced_secrets(command: Command, known: Known | None) -> list[str]:
    """The names of those in the file that `source` reads."""
    files = [] if command.remote else list(map(command.path, command.words[1:2]))
    variables = environment(files, inherits=False)
    return [name for name, value in variables.items() if holds_secret(name, value, known)]


def composed_secrets(command: Command, known: Known | None) -> dict[str, str]:
    variables = compose_variables(command.cwd)
    return {name: value for name, value in variables.items() if holds_secret(name, value, known)}
