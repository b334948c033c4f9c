"""Which of a command's environment variables hold a secret."""

from __future__ import annotations

from cursor_guardrail import Known, find_secrets
from fg_shell.command import UNKNOWN, Command
from fg_workspace.names import words_of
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
# The address of one of these often has a password in it.
SERVICES = {"DATABASE", "DB", "POSTGRES", "POSTGRESQL", "PG", "MYSQL", "MONGO", "MONGODB", "REDIS"}
SERVICES |= {"AMQP", "RABBITMQ", "BROKER", "SMTP", "DIRECT", "DATASOURCE", "WEBHOOK"}


def is_connection_name(name: str) -> bool:
    words = words_of(name)
    if words[-1:] == ["DSN"] or words[-2:] == ["CONNECTION", "STRING"]:
        return True
    return words[-1:] in (["URL"], ["URI"]) and not SERVICES.isdisjoint(words)


def is_secret_name(name: str) -> bool:
    stem = "_".join(words_of(name)).removesuffix("_BASE").rstrip("_0123456789")
    words = stem.split("_")
    if stem in ("PWD", "KEY", "PASS"):
        return False
    if words[-1] == "PWD":
        return True
    if words[-1] not in SECRET_ENDINGS:
        return False
    return "PRIVATE" in words or "SECRET" in words or PLAIN_WORDS.isdisjoint(words)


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
    if any("dotenv" in word for word in command.words[1:]):
        files.append(command.path(".env"))
    variables = environment(files, inherits=not command.remote)
    return {
        name: value
        for name, value in variables.items()
        if name not in command.env and holds_secret(name, value, known)
    }


def composed_secrets(command: Command, known: Known | None) -> dict[str, str]:
    variables = compose_variables(command.cwd)
    return {name: value for name, value in variables.items() if holds_secret(name, value, known)}
