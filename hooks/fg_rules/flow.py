"""Follow credentials and downloads through pipes, substitutions, variables and files, to where they end up.

A credential that is only handed to a program is being used. It leaks when it reaches the agent, a file or the network.
"""

from __future__ import annotations

import re

from cursor_guardrail import Finding, find_secrets, looks_random, peek, printable
from fg_shell.command import UNKNOWN, Command, Options
from fg_shell.effects import CURL_OPTIONS, PRINTERS, SCRIPTED, script_parts
from fg_shell.wrappers import INTERPRETERS, SEARCHERS, SHELLS

FILE, TOKEN, VARIABLE, DOWNLOAD = "file", "token", "variable", "download"
KEY = "key"  # in an ordinary file, where it matters only if the agent is shown it
ECHOES = ("echo", "printf", "print", "<<", ">", ">>", "yes")
FILTERS = (
    "|",
    ">",
    ">>",
    "tee",
    "dd",
    "openssl",
    "gzip",
    "gunzip",
    "xz",
    "zstd",
    "bzip2",
    "python",
    "node",
    "perl",
    "ruby",
)
SENDERS = frozenset(
    [
        "curl",
        "wget",
        "http",
        "https",
        "xh",
        "nc",
        "ncat",
        "netcat",
        "socat",
        "telnet",
        "mail",
        "mailx",
        "sendmail",
        "mutt",
        "pbcopy",
        "xclip",
        "xsel",
        "wl-copy",
        "clip",
        "set-clipboard",
        "logger",
        "wall",
        "gist",
        "pastebinit",
    ]
)
PUBLISHES = ("gist", "s3", "issue", "pr", "commit")  # subcommands of gh, aws and git
RUNS_TEXT = ("eval", "source", ".", "pwsh", "powershell", "cmd", "su", *SHELLS)
PRINT_STEP = 'Pass it straight to the program that needs it, or test it with `[ -n "$NAME" ]`.'
ENVIRONMENT_STEP = (
    "List the names alone with `env | cut -d= -f1`, or print one variable that is not secret."
)
LINES_STEP = (
    "List the names alone with `bash -c 'compgen -e'`, or print one variable that is not secret."
)
NAMES_ONLY = r"""s(.)=\.[*+]\$?\1[^&\\]*\1[gp]?|(BEGIN ?\{ ?FS ?= ?"=" ?\} ?;? ?)?(/[^/]*/ ?)?\{ ?print \$1;? ?\}"""


class Cargo:
    """Something that a command's output holds. `line` is the NAME=value that a filter may yet drop."""

    def __init__(self, kind: str, finding: Finding, line: str = "") -> None:
        self.kind, self.finding, self.line = kind, finding, line


def printed(kind: str, what: str, line: str = "") -> Cargo:
    step = PRINT_STEP
    if line:
        step = LINES_STEP if "\n" in line else ENVIRONMENT_STEP
    return Cargo(
        kind, Finding("credential.print", f"This would print {printable(what, 120)}.", step), line
    )


def passed_on(command: Command, cargo: list[Cargo]) -> list[Cargo]:
    """What is left of this cargo in the command's output. Any program not known as a filter just uses its input."""
    name = command.name
    if name in SEARCHERS:
        from fg_shell.search import Grep

        if (grep := Grep(command)).silent:
            return []
        cargo = [item for item in cargo if not item.line or grep.keeps(item.line)]
    elif name == "openssl" and command.words[1:2] in (["dgst"], ["sha256"], ["md5"], ["x509"]):
        return []
    elif name in ("fg", "fg-hooks") and "mask" in command.words[1:2]:
        return [
            item for item in cargo if not item.line
        ]  # It hides only what it knows by shape or by name.
    elif name not in PRINTERS and name not in SCRIPTED and name not in FILTERS:
        return []
    return without_values(command, cargo)


def without_values(command: Command, cargo: list[Cargo]) -> list[Cargo]:
    """Drop what a filter makes harmless: the names in NAME=value lines, JSON keys, or a variable's first letters."""
    name, names_only = command.name, False
    if name in ("cut", "head"):
        options = Options(command.words, "-d -f -c")
        names_only = (options.value("-d"), options.value("-f")) == ("=", "1") and not options.has(
            "--complement"
        )
        if re.fullmatch(r"(1?-)?[1-8]", options.value("-c")):
            cargo = [item for item in cargo if item.kind in (FILE, KEY)]
    elif name in SCRIPTED:
        scripts = script_parts(command)[0]
        if (
            name.endswith("q")
            and scripts
            and re.fullmatch(r"([\w.]* ?\| ?)?(keys(\[\])?|length|empty|type)", scripts[0])
        ):
            return []
        splits = (
            "sed" in name
            or Options(command.words, "-F").value("-F") == "="
            or "FS" in "".join(scripts)
        )
        names_only = splits and bool(scripts) and bool(re.fullmatch(NAMES_ONLY, scripts[-1]))
        names_only = names_only and all(script.endswith("d") for script in scripts[:-1])
    elif name in SEARCHERS:
        from fg_shell.search import Grep

        names_only = Grep(command).names_only
    return [item for item in cargo if not (names_only and has_only_names_on_the_left(item))]


def has_only_names_on_the_left(item: Cargo) -> bool:
    """A filter that cuts each line at its = prints all of a line that has none, such as one of a private key."""
    if item.line:
        return "\n" not in item.line
    path = item.finding.path
    return (
        item.kind == FILE
        and ".env" in path[-24:]
        and all(map(is_plain_env_line, peek(path).split("\n")))
    )


def is_plain_env_line(line: str) -> bool:
    name, equals, value = map(str.strip, line.partition("="))
    if name.startswith("#"):
        return not find_secrets(name) and not any(map(looks_random, name.split()))
    name = name.removeprefix("export ").strip()
    if not equals:
        return not name
    opens_quote = value[:1] in ("'", '"', "`") and value[0] not in value[1:].replace(
        "\\" + value[0], ""
    )
    base64 = not value.strip("=") and name != name.upper() and looks_random(name)
    return bool(re.fullmatch(r"[\w.-]+", name)) and not (
        opens_quote or base64 or value.endswith("\\")
    )


def sent(command: Command, piped: list[Cargo], held: dict[str, list[Cargo]]) -> list[Cargo]:
    """The credentials that a command sends away. One in a header or a login option is being used."""
    words = command.words
    uploads = command.name in ("ssh", "gsutil", "rclone") or "".join(words[1:2]) in PUBLISHES
    if command.name not in SENDERS and not uploads:
        return []
    logins = set(Options(words, CURL_OPTIONS).values("-H --header -u --user -b --cookie"))
    given = [item for word, cargo in held.items() if word not in logins for item in cargo]
    piped = [item for item in piped if command.name != "ssh" or item.kind == FILE]
    return [*piped, *(item for item in given if item.kind == FILE or item.line)]


def run_as_code(command: Command, piped: list[Cargo], held: dict[str, list[Cargo]]) -> list[Cargo]:
    """The cargo that a shell or an interpreter takes as its program."""
    if command.name not in RUNS_TEXT and command.name not in INTERPRETERS:
        return []
    options = Options(command.words, "-m -o -O", leading=True)
    if options.has("-n -m") or (command.name == "node" and options.has("-c --check")):
        return []
    code, inline = "".join(options.operands[:1]), options.has("-c -e -r -p")
    reads_input = code in ("", "-", "/dev/stdin") or (options.has("-s") and not inline)
    # A download that is only a word within the code, as in sh -c "echo $(curl ...)", is not the program.
    return piped if reads_input else held.get(code, []) if code.lstrip().startswith(UNKNOWN) else []
