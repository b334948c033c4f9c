"""Which of a command's environment variables hold a secret."""

from __future__ import annotations

from cursor_guardrail import find_secrets
from fg_shell.command import UNKNOWN, Command
from fg_workspace.variables import compose_variables, environment, possible_values

# A value is judged by the hook's `find_secrets`. These are for a name whose value cannot be seen.
# They differ from the hook's names, which always have a value beside them to bear them out.
SECRET_ENDINGS = {
    "TOKEN",
    "AUTHTOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASS",
    "PASSPHRASE",
    "APIKEY",
    "PAT",
    "CREDENTIALS",
    "PGPASSWORD",
    "SSHPASS",
    "JWT",
    "KEY",
}
# One of these anywhere in the name makes it an ordinary one, unless it also says PRIVATE or SECRET.
PLAIN_WORDS = {
    "PUBLIC",
    "PUBLISHABLE",
    "PUB",
    "CACHE",
    "PRIMARY",
    "PARTITION",
    "SORT",
    "OBJECT",
    "S3",
    "SSH",
    "GPG",
    "PROJECT",
    "ISSUE",
    "IDEMPOTENCY",
    "PAGE",
    "NEXT",
    "MAX",
    "HAS",
    "USE",
    "IS",
    "PAD",
    "EOS",
    "BOS",
    "APPLICATION",
}


def is_secret_name(name: str) -> bool:
    stem = name.upper().removesuffix("_BASE").rstrip("_0123456789")
    words = stem.replace(":", "_").split("_")
    if stem in ("PWD", "KEY", "PASS"):
        return False
    if words[-1] == "PWD":
        return True
    if words[-1] not in SECRET_ENDINGS:
        return False
    return "PRIVATE" in words or "SECRET" in words or PLAIN_WORDS.isdisjoint(words)


def holds_secret(name: str, value: str) -> bool:
    return UNKNOWN not in value and bool(find_secrets(f"{name}={value}"))


def is_secret_variable(name: str, command: Command) -> bool:
    """Go by the name, or else by the value."""
    if not name.isidentifier():
        return False
    if name.isupper() and is_secret_name(name):
        return True
    # Tools such as direnv put the folder's .env into the agent's shell.
    files = [command.path(".env"), *command.loaded]
    return any(holds_secret(name, value) for value in possible_values(name, files))


def inherited_secrets(command: Command) -> dict[str, str]:
    """The secrets in a command's environment, less the variables that the line itself sets."""
    files = list(command.loaded)
    if any("dotenv" in word for word in command.words[1:]):
        files.append(command.path(".env"))
    variables = environment(files, inherits=not command.remote)
    return {
        name: value
        for name, value in variables.items()
        if name not in command.env and holds_secret(name, value)
    }


def composes_secrets(command: Command) -> bool:
    return any(holds_secret(name, value) for name, value in compose_variables(command.cwd).items())
