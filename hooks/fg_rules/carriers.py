"""What a program does with the cargo that it is given: pass it on, send it away, or run it."""

from __future__ import annotations

import re

from cursor_guardrail import looks_random, peek
from fg_rules.flow import DUMP, FILE, FILTERS, KEY, SCRAMBLERS, Cargo
from fg_shell.command import UNKNOWN, Command, Options
from fg_shell.effects import SCRIPTED, Scripted
from fg_shell.git import Git
from fg_shell.reading import Step
from fg_shell.transfers import CURL_OPTIONS
from fg_shell.wrappers import INTERPRETERS, SEARCHERS, SHELLS
from fg_workspace.excerpts import is_plain_comment

# Masks know a value that needs its name beside it only in the output of these.
KEEP_LINES = {
    "|",
    "<",
    "cat",
    "tac",
    "nl",
    "head",
    "tail",
    "sort",
    "uniq",
    "tee",
    "less",
    "more",
    "bat",
}
QUERY_PROGRAMS = ("jq", "yq", "gojq", "jaq")
MOST_CONTEXT = 10  # lines around a plain field of a dump, which seldom reach its variables
SENDERS = {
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
    "ssh",
    "gsutil",
    "rclone",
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
}
PUBLISHES = ("gist", "s3", "issue", "pr", "commit")  # subcommands of gh, aws and git
LOGIN_OPTIONS = "-H --header -u --user -b --cookie"
RUNS_TEXT = {"eval", "source", ".", "pwsh", "powershell", "cmd", "su", *SHELLS, *INTERPRETERS}

FIRST_LETTERS = r"(1?-)?[1-8]"  # as -c takes them
JSON_SHAPE = r"([\w.\[\]]* ?\| ?)?(keys(_unsorted)?(\[\])?|length|empty|type)"
SED_NAMES = r"s(.)=\.[*+]\$?\1[^&\\]*\1[gp]?"
AWK_NAMES = r"""(BEGIN ?\{ ?FS ?= ?"=" ?\} ?;? ?)?(/[^/]*/ ?)?\{ ?print \$1;? ?\}"""


def passed_on(step: Step, cargo: list[Cargo]) -> list[Cargo]:
    """What is left, in a command's output, of the cargo in its input."""
    name = step.command.name
    subcommand = "".join(step.command.words[1:2])
    if step.grep and name in SEARCHERS:
        if step.grep.silent:
            return []
        kept = [item for item in cargo if not item.line or step.grep.keeps(item.line)]
        return without_values(step, kept)
    if name in ("fg", "fg-hooks") and subcommand == "mask":
        # It hides only what it knows by shape or by name.
        return [item for item in cargo if not item.line]
    if name == "openssl" and subcommand in ("dgst", "sha256", "md5", "x509"):
        return []
    if name in FILTERS:
        return without_values(step, cargo)
    return []


def without_values(step: Step, cargo: list[Cargo]) -> list[Cargo]:
    """What is left of some cargo once a command has picked from it, and in what shape."""
    if not cargo:
        return []
    cargo = with_excerpts_filtered(step, unless_only_names(step, cargo))
    picked = [left for item in cargo for left in picked_from(step, item)]
    if keeps_lines(step):
        return picked
    return [reshaped_by(step.command, item) for item in picked]


def with_excerpts_filtered(step: Step, cargo: list[Cargo]) -> list[Cargo]:
    """Drop the cargo of whose lines a filter prints nothing that is hidden."""
    excerpts = {item.excerpt for item in cargo if item.excerpt}
    if not excerpts:
        return cargo
    from fg_shell.filters import after_step

    after = {excerpt: after_step(step, excerpt) for excerpt in excerpts}
    left = []
    for item in cargo:
        excerpt = after[item.excerpt] if item.excerpt else None
        # To read a credential file is denied, even if its view shows all of it.
        if not excerpt or excerpt.hides or step.command.name in ("cat", "<", "tee"):
            left.append(item.but(excerpt=excerpt))
    return left


def picked_from(step: Step, item: Cargo) -> list[Cargo]:
    """What a search or a query leaves of a dump."""
    if item.kind != DUMP:
        return [item]
    from fg_rules.selections import after_query, seeks_plain_names

    if step.grep:
        context = 0 if item.finding.command.unseen_env else MOST_CONTEXT
        return [] if seeks_plain_names(step.grep, context) else [item]
    if step.command.name in QUERY_PROGRAMS:
        return after_query("".join(Scripted(step.command).scripts), item)
    return [item]


def reshaped_by(command: Command, item: Cargo) -> Cargo:
    if command.name in SCRAMBLERS:
        return item.but(maskable=False, reshaped=True)
    if item.kind == KEY or (item.kind == DUMP and command.name in QUERY_PROGRAMS):
        return item
    return item.but(maskable=False, reshaped=item.reshaped or item.kind == FILE)


def keeps_lines(step: Step) -> bool:
    command = step.command
    if step.grep:
        return not step.grep.options.has("-o --only-matching -r --replace")
    if command.name in QUERY_PROGRAMS:
        return Scripted(command).scripts in ([], ["."])
    takes_bytes = command.name in ("head", "tail") and Options(command.words).has("-c --bytes")
    return (command.name in KEEP_LINES and not takes_bytes) or "json.tool" in command.words


def unless_only_names(step: Step, cargo: list[Cargo]) -> list[Cargo]:
    """Drop what a filter makes harmless, by printing only names, JSON keys or first letters."""
    command = step.command
    names_only = False
    if command.name in ("cut", "head"):
        options = Options(command.words, "-d -f -c")
        names_only = cuts_names(options)
        if re.fullmatch(FIRST_LETTERS, options.value("-c")):
            cargo = [item for item in cargo if item.kind in (FILE, KEY)]
    elif command.name in SCRIPTED:
        scripts = Scripted(command).scripts
        if command.name.endswith("q") and scripts and re.fullmatch(JSON_SHAPE, scripts[0]):
            return []
        names_only = script_prints_names(command, scripts)
    elif step.grep and command.name in SEARCHERS:
        names_only = step.grep.names_only
    if names_only:
        return [item for item in cargo if not has_only_names_on_the_left(item)]
    return cargo


def cuts_names(options: Options) -> bool:
    first_field = options.value("-d") == "=" and options.value("-f") == "1"
    return first_field and not options.has("--complement")


def script_prints_names(command: Command, scripts: list[str]) -> bool:
    if not scripts:
        return False
    *earlier, last = scripts
    splits_at_equals = (
        "sed" in command.name
        or Options(command.words, "-F").value("-F") == "="
        or "FS" in "".join(scripts)
    )
    others_only_delete = all(script.endswith("d") for script in earlier)
    keeps_names = bool(re.fullmatch(f"{SED_NAMES}|{AWK_NAMES}", last))
    return splits_at_equals and others_only_delete and keeps_names


def has_only_names_on_the_left(item: Cargo) -> bool:
    """A filter that cuts each line at its = prints all of a line with none, as a private key's."""
    if item.reshaped:
        return False
    if item.line:
        return "\n" not in item.line
    if item.kind == DUMP:
        return item.maskable
    path = item.finding.path
    if item.kind != FILE or ".env" not in path[-24:]:
        return False
    return all(map(is_plain_env_line, peek(path).split("\n")))


def is_plain_env_line(line: str) -> bool:
    name, equals, value = map(str.strip, line.partition("="))
    if name.startswith("#"):
        return is_plain_comment(name)
    name = name.removeprefix("export ").strip()
    if not equals:
        return not name
    is_padded_base64 = not value.strip("=") and name != name.upper() and looks_random(name)
    return bool(re.fullmatch(r"[\w.-]+", name)) and not (is_padded_base64 or runs_on(value))


def runs_on(value: str) -> bool:
    """Does a value go on in the next line?"""
    if value.endswith("\\"):
        return True
    quote = value[:1]
    return quote in ("'", '"', "`") and quote not in value[1:].replace("\\" + quote, "")


def sent(command: Command, piped: list[Cargo], held: dict[str, list[Cargo]]) -> list[Cargo]:
    """The credentials that a command sends away. One in a header or a login is being used."""
    subcommand = "".join(command.words[1:2])
    if command.name == "git":
        subcommand = Git(command).subcommand
    if command.name not in SENDERS and subcommand not in PUBLISHES:
        return []
    if command.name == "ssh":
        piped = [item for item in piped if item.kind == FILE]
    logins = set(Options(command.words, CURL_OPTIONS).values(LOGIN_OPTIONS))
    given = [item for word, cargo in held.items() if word not in logins for item in cargo]
    return piped + [item for item in given if item.kind == FILE or item.line]


def run_as_code(command: Command, piped: list[Cargo], held: dict[str, list[Cargo]]) -> list[Cargo]:
    """The cargo that a shell or an interpreter takes as its program."""
    if command.name not in RUNS_TEXT:
        return []
    options = Options(command.words, "-m -o -O", leading=True)
    if options.has("-n -m") or (command.name == "node" and options.has("-c --check")):
        return []
    code = "".join(options.operands[:1])
    if code in ("", "-", "/dev/stdin") or (options.has("-s") and not options.has("-c -e -r -p")):
        return piped
    # A download that is only a word of the code, as in sh -c "echo $(curl URL)", is no program.
    if code.lstrip().startswith(UNKNOWN):
        return held.get(code, [])
    return []
