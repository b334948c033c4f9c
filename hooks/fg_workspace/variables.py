"""The variables that env files and the hook's own environment hold."""

from __future__ import annotations

import os

from cursor_guardrail import peek, resolve
from fg_workspace.file_state import file_text
from fg_workspace.read_env import env_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")


def env_file(path: str) -> dict[str, str]:
    return env_values(file_text(path) or "") if os.path.isabs(path) else {}


def environment(files: Sequence[str], inherits: bool) -> dict[str, str]:
    """The variables of a program that loads these files, and that `inherits` the hook's own."""
    variables = dict(os.environ) if inherits else {}
    for path in files:
        variables.update(env_file(path))
    return variables


def possible_values(name: str, files: Sequence[str]) -> Iterator[str]:
    """A variable's value in the hook's environment, and in each of these files."""
    for variables in (os.environ, *map(env_file, files)):
        if value := variables.get(name):
            yield value


def compose_variables(folder: str) -> dict[str, str]:
    """The variables that a folder's Compose file takes from its .env."""
    text = "".join(peek(resolve(name, folder)) for name in COMPOSE_FILES)
    variables = env_file(resolve(".env", folder))
    if "env_file" in text:
        return variables
    return {name: value for name, value in variables.items() if name in text}
