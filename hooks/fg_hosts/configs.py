"""Read a file of hooks exactly as its host does, and name whatever would make the host drop it.

The last section reads an entry's command as a shell does, to find the script that it starts.
"""

from __future__ import annotations

import json
import os
import re
import shlex

from cursor_guardrail import CURSOR_GATES, as_dict, open_regular, peek, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

    from cursor_guardrail import Json
    from fg_hosts.catalogue import Host

CURSOR_EVENTS = CURSOR_GATES + (
    "sessionStart",
    "sessionEnd",
    "beforeSubmitPrompt",
    "postToolUse",
    "postToolUseFailure",
    "afterShellExecution",
    "afterMCPExecution",
    "afterFileEdit",
    "afterTabFileEdit",
    "subagentStop",
    "afterAgentResponse",
    "afterAgentThought",
    "stop",
    "preCompact",
    "workspaceOpen",
)
STRING_OR_COMMENT = r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*[\s\S]*?\*/'
NUMBER = (int, float)
# An entry's keys: their types, and those in words.
ENTRY_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "matcher": ((str,), "text"),
    "timeout": (NUMBER, "a positive number"),
    "failClosed": ((bool,), "true or false"),
    "loop_limit": ((int, type(None)), "a positive whole number or null"),
}
# In these hosts one bad entry takes the others with it.
CHECKED_KEYS = {
    "cursor": tuple(ENTRY_KEYS),
    "claude": ("matcher", "timeout"),
    "codex": ("matcher", "timeout"),
    "gemini": ("matcher",),
}


def without_comments(text: str) -> str:
    return re.sub(STRING_OR_COMMENT, lambda match: match[1] or re.sub(".", " ", match[0]), text)


def as_cursor_strips(text: str) -> str:
    """Cursor cuts // to the end of the line and then /* */, inside strings too."""
    return re.sub(
        r"/\*[\s\S]*?\*/",
        lambda match: "\n" * match[0].count("\n"),
        re.sub(r"//[^\r\n]*", "", text),
    )


def refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def strict(text: str) -> tuple[Any, str]:
    """A text's value, or else where and why it is not strict JSON."""
    try:
        return json.loads(text, parse_constant=refuse_constant), ""
    except json.JSONDecodeError as error:
        before = text[: error.pos + 1].rstrip()
        comma = before.rstrip("]} \t\r\n").endswith(",") and text[error.pos :].lstrip(", \t\r\n")[
            :1
        ] in ("]", "}")
        why = (
            "a trailing comma"
            if comma
            else "a comment"
            if before.endswith("/")
            else error.msg.lower()
        )
        return None, f"line {error.lineno}, column {error.colno}: {why}"
    except (ValueError, RecursionError):
        return None, "it is not JSON"


def parse(host: Host, text: str) -> tuple[Json, list[str]]:
    """The file as the host sees it, and the problems that make it drop every hook in it."""
    problems = ["it starts with a byte order mark (BOM)"] if text.startswith("\ufeff") else []
    text = text.lstrip("\ufeff")
    strip = (
        as_cursor_strips if host.name == "cursor" else without_comments if host.comments else str
    )
    config, error = strict(strip(text))
    if error and host.name == "cursor" and not strict(without_comments(text))[1]:
        place = error.partition(",")[0]
        error = f"{place}: Cursor takes // or /* for a comment even inside a string or a comment; write \\/\\/ instead"
    if error or not isinstance(config, dict):
        return {}, [*problems, error or "its top level is not an object"]
    return config, [
        *problems,
        *(printable(problem, 300) for problem in shape_problems(host, config)),
    ]


def load(host: Host, path: str) -> Json:
    """What the host takes from a file: nothing, if the file is missing or the host would drop it."""
    try:
        with open(open_regular(path, os.O_RDONLY), encoding="utf-8", errors="replace") as file:
            config, problems = parse(host, file.read())
    except OSError:
        return {}
    return {} if problems else config


def shape_problems(host: Host, config: Json) -> Iterator[str]:
    version, hooks = (
        config.get("version"),
        config.get("hooks", None if host.name == "cursor" else {}),
    )
    if host.version and not (
        type(version) in NUMBER and version and version >= 1 and version % 1 == 0
    ):
        yield '"version" must be a positive whole number, such as 1'
    if host.name == "codex":
        yield from (
            f'Codex knows no top-level key "{key}"'
            for key in config
            if key not in ("hooks", "description")
        )
    if not isinstance(hooks, dict):
        yield '"hooks" must be an object'
    for event, entries in as_dict(hooks).items():
        if host.name == "cursor" and event not in CURSOR_EVENTS:
            yield f'Cursor knows no event "{event}"'
        elif not isinstance(entries, list):
            yield from (
                [f"hooks.{event} must be an array"]
                if host.name == "cursor" or event in host.events
                else []
            )
        elif host.name in CHECKED_KEYS:
            for at, entry in enumerate(entries):
                yield from (
                    f"hooks.{event}[{at}]{problem}"
                    for problem in entry_problems(host, entry, host.nested)
                )


def entry_problems(host: Host, entry: Any, group: bool) -> Iterator[str]:
    if not isinstance(entry, dict):
        yield " must be an object"
        return
    for key in CHECKED_KEYS[host.name]:
        value, (types, form) = entry.get(key), ENTRY_KEYS[key]
        if key in entry and (
            type(value) not in types or (type(value) in NUMBER and entry[key] <= 0)
        ):
            yield f".{key} must be {form}"
    if (
        host.name == "cursor"
        and isinstance(entry.get("matcher"), str)
        and not is_javascript_regex(entry["matcher"])
    ):
        yield ".matcher is not a valid JavaScript regular expression"
    kind = entry.get("type", None if host.nested else "command")
    if host.name == "gemini" or (group and host.name == "codex" and "hooks" not in entry):
        return  # Such an entry is skipped, and the others stay.
    if group and not isinstance(entry.get("hooks"), list):
        yield ".hooks must be an array"
    elif group:
        for at, handler in enumerate(entry["hooks"]):
            yield from (
                f".hooks[{at}]{problem}" for problem in entry_problems(host, handler, False)
            )
    elif kind in ("command", "prompt") and not isinstance(entry.get(kind), str):
        yield f".{kind} is missing or is not text"
    elif kind not in ("command", "prompt") and (host.name == "cursor" or not isinstance(kind, str)):
        yield '.type must be "command" or "prompt"'


def is_javascript_regex(pattern: str) -> bool:
    """Python's parser decides, once the spots where the two languages differ are taken out."""
    plain = re.sub(r"\\[\s\S]|\[(?:\\[\s\S]|[^\]\\])*\]", "x", pattern)
    if re.search(
        r"\(\?(?![:=!]|<[=!]|<\w+>)|[*+?}]\+", plain
    ):  # inline flags, (?P<, possessive repeats
        return False
    try:
        return pattern == "*" or bool(re.compile(re.sub(r"\(\?<(?:[=!]|\w+>)", "(?:", plain)))
    except (re.error, OverflowError, RecursionError):
        return False


# ---- What an entry starts

STARTER, POWERSHELL_STARTER = "fg_start.py", "run_cursor_guardrail.ps1"
# How a project's entry begins its `python -c`: it runs the script that follows, if that is there.
# Committed entries are known by this text, so it must not change.
NEXT_ARGUMENT = "__file__:=__import__('sys').argv.pop(1)"
IF_PRESENT = f"exec(open(__file__,'rb').read()) if __import__('os').path.exists({NEXT_ARGUMENT})"
FORWARDER_MARK = (
    "# An upgrade of fg is under way. If this file stays, run `fg-hooks install` again.\n"
)
HOOK_MARK = '\n"""fg\'s hook'  # Both hook scripts have begun their docstring so in every release.
INTERPRETER = r"(?i)(.*/)?(python[\w.]*|pypy[\w.]*|py|powershell|pwsh)(\.exe)?"
HOME_PREFIX = r"(~|\$HOME|\$\{HOME\}|\$env:USERPROFILE|%USERPROFILE%)/"
PROJECT_PREFIX = r"(\$\{?\w+_PROJECT_DIR(:-\.)?\}?|\$\(git rev-parse --show-toplevel\))/"


class Start:
    """A command that starts a script. `lead` is the words before it, and `arguments` those after."""

    def __init__(self, lead: list[str], script: str, arguments: list[str]) -> None:
        self.starter = ""
        if os.path.basename(script) == STARTER and arguments:
            self.starter, script, arguments = script, arguments[0], arguments[1:]
        self.lead, self.script, self.arguments = lead, script, arguments
        self.name = os.path.basename(script)

    @property
    def optional(self) -> bool:
        """Does it let events pass when the script is gone?"""
        return bool(self.lead) and self.lead[-1].startswith(IF_PRESENT)

    def fits(self, host: Host) -> bool:
        """Has the script the name of this host's, and the arguments that fg's would need?"""
        if host.name == "cursor":
            return self.name in (host.script, POWERSHELL_STARTER) and not self.arguments
        return self.name == host.script and self.arguments[:1] == [host.name]

    def place(self, host: Host, scope: str, root: str) -> str:
        """The script's full path, or nothing if that depends on the session."""
        if prefix := re.match(HOME_PREFIX, self.script):
            return os.path.expanduser("~/" + self.script[prefix.end() :])
        if prefix := re.match(PROJECT_PREFIX, self.script):
            return os.path.join(root, self.script[prefix.end() :]) if scope == "project" else ""
        if is_absolute(self.script):
            return self.script
        folder = host.working_folder(scope, root)
        if not folder or self.script.startswith(("$", "%", "~")):
            return ""
        return os.path.normpath(os.path.join(folder, self.script))


def is_absolute(path: str) -> bool:
    """On any system, since dot files travel."""
    return path.startswith("/") or path[1:3] == ":/"


def first_command(line: str) -> list[str]:
    """A line's words up to its first `;`, with Windows' backslashes as slashes."""
    line = re.sub(r"""\\(?![ '"$])""", "/", line.replace("\0", ""))
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        found = list(lexer)
    except ValueError:  # The vendor does not quote its paths, so one may hold a lone quote.
        found = line.split()
    return found[: found.index(";")] if ";" in found else found


def started(command: Any) -> Start | None:
    """What a command starts. A script that is only an argument, as to sha256sum, does not count."""
    found = first_command(command) if isinstance(command, str) else []
    at = next((at for at, word in enumerate(found) if word.endswith((".py", ".ps1", ".sh"))), None)
    if at is None:
        return None
    lead, script = found[:at], found[at]
    if lead not in ([], ["&"]) and not runs_a_script(lead):
        return None
    # An unquoted path with a space in it, as the vendor writes it.
    while len(lead) > 1 and not ends_lead(lead[-1]):
        if is_absolute(script):
            return None
        script = f"{lead.pop()} {script}"
    return Start(lead, script, found[at + 1 :])


def runs_a_script(lead: list[str]) -> bool:
    if "-m" in lead or ("-c" in lead and not lead[-1].startswith(IF_PRESENT)):
        return False
    return lead[1:3] == ["-I", "-S"] or any(re.fullmatch(INTERPRETER, word) for word in lead)


def ends_lead(word: str) -> bool:
    return word.startswith(("-", IF_PRESENT)) or bool(re.fullmatch(INTERPRETER, word))


def is_fg_hook(script: str) -> bool:
    """Other tools use the names of fg's scripts too, so only the text can tell."""
    opening = peek(script)[:200]
    return HOOK_MARK in opening or opening.startswith(FORWARDER_MARK)


def lies_in(script: str, folder: str) -> bool:
    return bool(script) and os.path.realpath(os.path.dirname(script)) == os.path.realpath(folder)


def live_handlers(
    host: Host, config: Json, scope: str = "user", root: str = ""
) -> Iterator[tuple[Any, Json]]:
    """The handlers that really start this scope's copy of fg, each after its path of keys."""
    folder = host.folder(scope, root)
    if not is_fg_hook(os.path.join(folder, host.script)):
        return
    for keys, handler in host.handlers(config):
        start = started(host.command(handler))
        if start and start.fits(host) and lies_in(start.place(host, scope, root), folder):
            if os.path.exists(
                os.path.join(folder, os.path.basename(start.starter or start.script))
            ):
                yield keys, handler
