#!/usr/bin/env python3
"""fg's hook: read one event from standard input, and answer it on standard output.

    payload -> dialect -> Action -> effects -> state -> rules -> checks
    -> FireGuard -> human -> snapshot -> Verdict -> audit log -> dialect -> reply

This file and a config.env beside it are a complete guard for Cursor. It also runs every check in
fg_checks/ beside it. A section uses only those above it. It starts anew at every event, so heavy
imports sit where they are used, and patterns are compiled on first need.
"""

from __future__ import annotations

import _thread
import gc
import json
import os
import posixpath
import re
import stat
import sys
import time
from functools import cache, cached_property, lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
    from typing import Any, BinaryIO, NoReturn, Protocol, TypeVar

    from typing_extensions import Self, dataclass_transform

    T = TypeVar("T")
    Json = dict[str, Any]
    Encodings = tuple[Callable[[str], Iterator[str]], ...]  # Each gives some forms of a value.
    Reply = tuple[str, str, int]  # standard output, standard error, exit code
else:

    def dataclass_transform(**options):
        return lambda cls: cls


# ==== Types =======================================================================================

VERSION = "0.2.0"

MAX_PAYLOAD = 32 << 20
MAX_COMMAND = 1 << 20
MAX_DEPTH = 64
MAX_FIREGUARD_TEXT = 200_000
FILE_EXCERPT = 8_000
UNNAMED_CHAT = "fg-unnamed-chat"
# Chats named so are the CLI's own probes: local rules only, and nothing on the desktop.
PROBE_CHAT = "fg-probe-"

# Levels, strictest first. ASK is denied unless the human allows it. SAVE passes after a snapshot.
LEVELS = DENY, ASK, MASK, SAVE, WARN, AUDIT = "deny", "ask", "mask", "save", "warn", "audit"
# Verbs. EDIT appends, or changes in place.
READ, REPLACE, EDIT, DELETE = "read", "replace", "edit", "delete"


class BadInput(Exception):
    """The event cannot be understood."""


class TooLarge(Exception):
    """The action is past a limit, so it cannot be checked. The message names the limit."""


class Damaged(Exception):
    """A part of the installed guard is missing or broken. The message names it."""


class CheckFailed(Exception):
    """A check failed where it could give no finding. The message names it."""


@dataclass_transform(eq_default=False, frozen_default=True)
class Fields:
    """A record, declared as a frozen dataclass is. Importing dataclasses would cost 10 ms."""

    if TYPE_CHECKING:

        def but(self, **changes: Any) -> Self: ...

    else:

        def __init_subclass__(cls):
            cls.order = (*getattr(cls, "order", ()), *cls.__annotations__)
            cls.allowed = set(cls.order)
            cls.required = {name for name in cls.order if not hasattr(cls, name)}

        def __init__(self, *values, **named):
            count = len(values) + len(named)
            named.update(zip(self.order, values))
            if len(named) != count or not self.required <= named.keys() <= self.allowed:
                raise TypeError(f"{type(self).__name__} takes {', '.join(self.order)}")
            self.__dict__ = named

        def but(self, **changes):
            """A copy with these fields changed."""
            return type(self)(**{**vars(self), **changes})


class Effect:
    """One thing done to one path.

    `text` is what is read or written, and `old` what an edit replaces, where they are known.
    """

    # The simple command of a shell line that has this effect. A tool's own effect has none.
    command: Any = None

    def __init__(self, verb: str, path: str, text: str | None = None, old: str = "") -> None:
        self.verb = verb
        self.path = path
        self.text = text
        self.old = old


class Search(Fields):
    """A search that prints matching lines from a file or a folder."""

    folder: str
    pattern: str
    globs: Sequence[str] = ()  # in ripgrep's form: ! excludes
    ignore_case: bool = False
    more: Sequence[str] = ()  # further folders of the same search
    hidden: bool = True  # looks in dot files
    ignored: bool = False  # looks in files that git ignores
    tracked_only: bool = False  # looks only in files that git tracks
    follows_links: bool = False
    inverted: bool = False  # prints the lines that do not match
    context: int = 0  # prints this many lines on each side of a match
    globs_ignore_case: bool = False


class Action(Fields):
    """What an agent is about to do, in terms that no host owns."""

    kind: str  # prompt, shell, read, search, write, mcp, fetch, subagent, tool or output
    settings: Settings
    text: str = ""  # the prompt, command, URL or task
    args: Any = None  # a tool's arguments, or its output
    tool: str = ""
    effects: Sequence[Effect] = ()
    search: Search | None = None
    commands: Sequence[str] = ()  # shell lines that the host runs unasked, as a skill's

    # Where it happens
    host: str = ""
    event: str = ""
    chat: str = UNNAMED_CHAT
    memory: Mapping[str, Any] = {}  # the record of its chat, as it was when the event came
    roots: Sequence[str] = ()
    cwd: str = ""
    folders: Sequence[str] = ()  # where a shell that keeps its folder may be, likeliest first
    folder_before: str = ""  # where `cd -` would take that shell

    # Which call it is
    call_id: str | None = None  # Set, even to "", where several events or installs may see it.
    call: Any = None  # what tells it from others, where the host gives it no id
    ran: bool = True  # Of an output: the tool did start.
    hypothetical: bool = False  # It is only asked about, so nothing is saved for it.
    past: bool = False  # It comes from an old chat, so today's folders and git cannot judge it.
    preview: bool = False  # A later event brings it in full, so a pass is not yet a decision.

    # How it can be judged
    can_mask: bool = False  # The host honours a rewritten prompt, write or output.
    masks_output: bool = False  # What it prints is masked before the model sees it.
    local_only: bool = False  # Neither FireGuard nor the human is asked.
    host_asks: bool = False  # The host would stop and ask the human, if it were told to.
    may_go_unanswered: bool = False  # It may turn that question into a denial for the model.
    known: Known | None = None  # the user's own secrets, once the checks have given them
    started: tuple[float, float] | None = None  # the clocks when its examination began
    masked_findings: Sequence[Finding] | None = None  # a proxy's, in place of the hook's rules

    # What reading its shell lines has shown
    lines: Sequence[Any] = ()  # as fg_shell gives them
    withheld: Sequence[tuple[int, int]] = ()  # spans of `text` that are bound for a credential file
    ends_in: Sequence[str] = ()  # where the shell may be afterwards
    stakes: Any = None  # what it would destroy, as fg_rules gives it

    @property
    def is_probe(self) -> bool:
        return self.chat.startswith(PROBE_CHAT)

    @property
    def secrets(self) -> list[Secret]:
        """Those in `text`, and in a prompt any personal data that the settings ask for."""
        return secrets_of(self.text, self.settings.personal and self.kind == "prompt", self.known)

    @property
    def workspace(self) -> str:
        return self.roots[0] if self.roots else self.cwd


class Finding(Fields):
    """One objection. An exception can name its `path` or its `subject`."""

    rule: str
    reason: str
    step: str = ""
    level: str = DENY
    path: str = ""
    subject: str = ""  # the digest of a secret or of a command
    label: str = ""  # a secret's kind, or its variable
    detail: str = ""  # a block of text for the denial to carry, such as a file's view
    command: Any = None  # the simple command of a shell line that it is about
    source: str = ""  # where a policy's rule is written

    @property
    def group(self) -> str:
        return self.rule.partition(".")[0]


class Rule(Fields):
    """What a rule id means, with the usual level and next step of its findings."""

    id: str
    meaning: str
    level: str = DENY
    step: str = ""

    def finding(self, reason: str = "", **particular: Any) -> Finding:
        fields = {"step": self.step, "level": self.level, **particular}
        return Finding(self.id, reason or self.meaning, **fields)


class Verdict(Fields):
    decision: str = "allow"  # or deny, ask (left to the host's prompt), override, mask, save, audit
    findings: Sequence[Finding] = ()
    trace: str = ""
    message: str = ""  # why it was denied, or why the host should ask
    notice: str = ""  # for the user and the model, when it was not
    masked: Any = None  # with "mask": the rewritten text of a prompt, or else the rewritten `args`
    fireguard: str = "skipped"  # or safe, cached, unsafe, failed, paused


def new_trace() -> str:
    return os.urandom(4).hex()


# ==== Rules =======================================================================================
#
# Those that a lone copy applies. fg_rules/catalogue.py lists them with all the others.

USE_A_VARIABLE = "Read the value from an environment variable instead."
TRY_AGAIN = "Try again. If it persists, the user can run `fg-hooks doctor`."

CREDENTIAL_READ = Rule(
    "credential.read",
    "A credential file would be read.",
    step="Use it without printing it, read a template such as .env.example, "
    "or ask the user for what you need.",
)
CREDENTIAL_REPLACE = Rule(
    "credential.replace",
    "Credentials in an existing file would be deleted or overwritten.",
    level=ASK,
    step="Append to it, or use a new file name.",
)
SECRET_PROMPT = Rule("secret.prompt", "A prompt holds a secret.")
PERSONAL_PROMPT = Rule("personal.prompt", "A prompt holds personal data.")
SECRET_TOOL = Rule(
    "secret.tool",
    "A command, URL, subagent task or tool argument holds a secret.",
    step=USE_A_VARIABLE,
)
SECRET_WRITE = Rule(
    "secret.write",
    "A new secret would be written to an ordinary file.",
    level=ASK,
    step=USE_A_VARIABLE,
)
SECRET_FILE = Rule(
    "secret.file",
    "An ordinary file that would be read holds a provider key, a private key or a known value.",
    level=ASK,
    step="Ask the user to move it to an environment variable.",
)
SECRET_OUTPUT = Rule("secret.output", "A tool's output holds a secret.", level=MASK)
GUARD_CHANGE = Rule(
    "guard.change",
    "The guard's files, state or registration would change, or hooks would be switched off.",
    step="Only the user may do that, outside the agent.",
)
GUARD_BYPASSED = Rule(
    "guard.bypassed",
    "A call that was denied ran all the same.",
    level=WARN,
    step="The user should review those, and what the call did.",
)
LIMIT_SIZE = Rule(
    "limit.size",
    "The action is too large or too deeply nested to check.",
    level=ASK,
    step="Split it into smaller steps.",
)
FIREGUARD_VIOLATION = Rule(
    "fireguard.violation", "FireGuard found a policy or security violation.", level=ASK
)
FIREGUARD_PERSONAL_DATA = Rule(
    "fireguard.personal-data", "FireGuard found personal data.", step="Leave that data out."
)
FIREGUARD_UNAVAILABLE = Rule(
    "fireguard.unavailable",
    "FireGuard gave no verdict, so the fail mode decided.",
    level=WARN,
    step="Run `fg-hooks doctor` for the fix.",
)
SETUP_SETTINGS = Rule(
    "setup.settings",
    "A setting is missing or invalid.",
    step="The user can mend this in an editor, or with `fg-hooks configure`.",
)
SETUP_DAMAGED = Rule("setup.damaged", "A part of the installed guard is missing or broken.")
SETUP_CHECK = Rule("setup.check", "A check failed.", step="The user must mend or remove it.")
SETUP_INPUT = Rule("setup.input", "The host's event could not be read.", step=TRY_AGAIN)
SETUP_DEADLINE = Rule("setup.deadline", "The event was not checked in time.", step=TRY_AGAIN)
SETUP_CRASH = Rule("setup.crash", "The guard itself failed.", step=TRY_AGAIN)

HOOK_RULES = [value for value in globals().values() if isinstance(value, Rule)]
ALWAYS_ON = ("setup", "limit", "fireguard", "work", "policy")  # groups that no exception lifts

# ==== Text and JSON ===============================================================================


def digest(*parts: str) -> str:
    """A quick hash. A password can be guessed from it, so one is never stored or shown this way."""
    from _blake2 import blake2b  # hashlib's own, without the cost of loading OpenSSL

    data = "\0".join(parts).encode("utf-8", "replace")
    return blake2b(data, digest_size=8, usedforsecurity=False).hexdigest()


def within(seconds: float, work: Callable[[], T]) -> T:
    """Return work(), or raise TimeoutError and leave it behind."""
    done = _thread.allocate_lock()
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        done.release()

    done.acquire()
    _thread.start_new_thread(run, ())
    if not done.acquire(timeout=seconds):
        raise TimeoutError(f"no answer in {seconds:g} s")
    if errors:
        raise errors[0]
    return results[0]


class Pace:
    """Keeps a gate from searching for too long. It counts CPU time, so load changes no verdict.

    Only the hook's `main` sets a limit. The clock is read so seldom that a short text is always
    finished.
    """

    GATE, PROMPT = 1.5, 0.7  # seconds
    STEP, STEPS = 0.000_01, 1000  # about how long one takes, and how many pass between readings
    NEVER = float("inf")

    until = NEVER
    steps = 0

    def step(self, count: int = 1) -> None:
        """Announce so many steps of work. Raises TooLarge if there is no time for them."""
        self.steps += count
        if self.steps >= self.STEPS:
            self.steps = 0
            if time.process_time() + count * self.STEP > self.until:
                raise TooLarge("it could not be searched in time")

    def over(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            self.step()
            yield item


PACE = Pace()


def open_regular(path: str, flags: int) -> int:
    """Open a plain file, and never wait on a FIFO or a device that stands in its place."""
    fd = os.open(path, flags | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0), 0o600)
    if not stat.S_ISREG(os.fstat(fd).st_mode):
        os.close(fd)
        raise OSError(0, "not a regular file", path)
    return fd


def read_text(path: str) -> str:
    """A whole file. Only its start is read if that shows a large file to be binary."""
    with open(open_regular(path, os.O_RDONLY), encoding="utf-8", errors="replace") as file:
        size = os.fstat(file.fileno()).st_size
        if size <= MAX_PAYLOAD:
            return file.read(size).removeprefix("\ufeff")
        start = file.read(8192)
    if "\0" not in start:
        raise TooLarge(f"the file {path} is larger than 32 MiB, and was not looked into")
    return start


def too_deep() -> TooLarge:
    return TooLarge(f"it is nested more than {MAX_DEPTH} levels deep")


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def text_field(source: Any, *names: str, required: bool = False) -> str:
    """The first of these keys that is there, which must hold text."""
    if not isinstance(source, dict):
        raise BadInput(f"expected an object with {names[0]}")
    value = next((source[name] for name in names if source.get(name) is not None), None)
    if value is None and not required:
        return ""
    if not isinstance(value, str):
        raise BadInput(f"{names[0]} is missing or is not text")
    return value


def list_field(source: Json, name: str) -> list[Any]:
    value = source.get(name) or []
    if not isinstance(value, list):
        raise BadInput(f"{name} is not a list")
    return value


def texts_field(source: Any, *names: str) -> list[str]:
    """The first of these keys that is filled, which holds one text or a list of them."""
    value: Any = next(filter(None, map(as_dict(source).get, names)), [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise BadInput(f"{names[0]} is not text")
    return values


def holder(fields: Json, key: str) -> str:
    """The name of the value under a key, which {"name": "DB_PASSWORD", "value": ...} sets apart."""
    if key != "value":
        return key
    return str(fields.get("name") or fields.get("key") or key)


def leaves(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Every string in a JSON value, with the key that holds it. A string may itself be JSON."""
    if depth > MAX_DEPTH:
        raise too_deep()
    PACE.step()
    if isinstance(value, dict):
        for name, item in value.items():
            yield "", name
            yield from leaves(item, holder(value, name), depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, key, depth + 1)
    elif isinstance(value, str):
        yield key, value
        if value.startswith(("{", "[")) and not isinstance(inner := unpacked(value), str):
            yield from leaves(inner, key, depth + 1)


class Number(float):
    """A JSON number that remembers its spelling, which a float may not hold."""

    def __init__(self, spelling: str) -> None:
        PACE.step()
        self.spelling = spelling


DECODER = json.JSONDecoder(parse_float=Number)


def unpacked(value: Any) -> Any:
    """Hosts send structures either as they are or as a JSON string."""
    if not isinstance(value, str):
        return value
    try:
        return DECODER.decode(value)
    except ValueError:
        return value
    except RecursionError:
        raise too_deep() from None


def packed(value: Any, ensure_ascii: bool = True) -> str:
    """The JSON text of a value, with its numbers as they were written."""
    if isinstance(value, Number):
        return value.spelling
    if isinstance(value, list):
        return "[" + ", ".join(packed(item, ensure_ascii) for item in value) + "]"
    if isinstance(value, dict):
        members = (
            f"{packed(key, ensure_ascii)}: {packed(item, ensure_ascii)}"
            for key, item in value.items()
        )
        return "{" + ", ".join(members) + "}"
    return json.dumps(value, ensure_ascii=ensure_ascii)


def unique(values: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(values))


# ==== Settings ====================================================================================

HERE = os.path.dirname(os.path.abspath(__file__))
KEY, PROJECT = "FIRERAVEN_GUARDRAILS_API_KEY", "FIRERAVEN_PROJECT_ID"
EXCEPTIONS_FILE, EXCEPTIONS_VERSION = "fg_exceptions.json", 2
PROJECT_POLICY, SYSTEM_POLICY = ".fg-policy.json", "fg_policy.json"
RECEIPT = "fg_install.receipt"  # not .json: Copilot loads every such file in its hooks folder
QUOTES = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019"}


def url_host(url: str) -> str:
    place = url.lower().partition("://")[2].partition("/")[0]
    host, _, port = place.rpartition(":")
    return host if port.isdecimal() else place


def is_loopback(host: str) -> bool:
    numeric = host.count(".") == 3 and host.replace(".", "").isdecimal()
    return (numeric and host.startswith("127.")) or host in ("localhost", "[::1]")


def safe_url(url: str) -> bool:
    """The key may travel only over TLS, or stay on this machine."""
    scheme, host = url.lower().partition("://")[0], url_host(url)
    if not (host and url.isascii() and url.isprintable()) or set(url) & set(' @?#\\<>"'):
        return False
    return scheme == "https" or (scheme == "http" and is_loopback(host))


def split_setting(line: str) -> tuple[str, str, str] | None:
    """A line's name, value and trailing comment, or None if it has none. Errors never quote it."""
    line = line.strip().lstrip("\ufeff")
    if not line or line[0] == "#":
        return None
    if "\0" in line:
        raise ValueError("the file is not UTF-8 text; save it as UTF-8")
    left, equals, right = line.partition("=")
    *export, name = left.upper().split() or [""]
    if not equals or export not in ([], ["EXPORT"]) or not name.isidentifier():
        raise ValueError("expected NAME=value")
    if closer := QUOTES.get(right.lstrip()[:1]):
        value, closed, comment = right.lstrip()[1:].partition(closer)
        if not closed or comment.strip()[:1] not in ("", "#"):
            raise ValueError(f"{name} has an unclosed quote, or text after its quote")
        return name, value.strip(), comment
    value = right.replace("\t", " ").partition(" #")[0].rstrip()
    return name, value.strip(), right[len(value) :]


# Each form returns a value in its plain spelling, or raises ValueError saying what it must be.


def one_of(*choices: str) -> Callable[[str], str]:
    def form(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError(" or ".join(choices))
        return value.lower()

    return form


def seconds_between(least: float, most: float) -> Callable[[str], str]:
    def form(value: str) -> str:
        if not (value.replace(".", "", 1).isdecimal() and least <= float(value) <= most):
            raise ValueError(f"a number of seconds from {least} to {most}")
        return value

    return form


def switch(value: str) -> str:
    if value.lower() in ("on", "true", "yes", "1"):
        return "on"
    if value.lower() in ("off", "false", "no", "0"):
        return "off"
    raise ValueError("on or off")


def plain_token(value: str) -> str:
    if not (value.isascii() and value.isprintable()) or " " in value or value[:1] in "$<#":
        raise ValueError("the value itself: plain ASCII, with no space, placeholder or $VARIABLE")
    return value


def service_url(value: str) -> str:
    if not safe_url(value):
        raise ValueError("an https URL, or http on loopback")
    return value.rstrip("/").removesuffix("/public/fireguard/v1")


def listed(value: str) -> list[str]:
    return value.lower().replace(",", " ").split()


def advisory_sources(value: str) -> str:
    names = listed(value)
    if names in (["off"], ["none"]):
        return ""
    if names in (["both"], ["on"]):
        return "osv,wellworn"
    if not set(names) <= {"osv", "wellworn"}:
        raise ValueError("osv, wellworn or both")
    return ",".join(names)


def rule_ids(value: str) -> str:
    if not all(name.replace(".", "_").replace("-", "_").isidentifier() for name in listed(value)):
        raise ValueError("rule ids or groups, separated by commas")
    return ",".join(listed(value))


class Setting(Fields):
    default: str
    form: Callable[[str], str]


SETTINGS = {
    KEY: Setting("", plain_token),
    PROJECT: Setting("", plain_token),
    "FIRERAVEN_API_URL": Setting("https://api.fireraven.ai", service_url),
    "FIRERAVEN_EXECUTION_MODE": Setting("normal", one_of("normal", "fast")),
    "FIRERAVEN_REQUEST_TIMEOUT_SEC": Setting("15", seconds_between(0.01, 240)),
    "FIRERAVEN_FAIL_MODE": Setting("open", one_of("open", "closed")),
    "FG_BACKEND": Setting("fireguard", one_of("fireguard", "local")),
    "FG_OVERRIDE_TIMEOUT_SEC": Setting("60", seconds_between(0, 300)),
    "FG_CACHE_SEC": Setting("60", seconds_between(0, 86400)),
    "FG_MASK_PERSONAL_DATA": Setting("off", switch),
    "FG_CLIPBOARD": Setting("on", switch),
    "FG_AUDIT": Setting("on", switch),
    "FG_SNAPSHOTS": Setting("on", switch),
    "FG_MASK_SHELL": Setting("on", switch),
    "FG_WRITE_SECRETS": Setting("deny", one_of("deny", "redact")),
    "FG_ADVISORIES": Setting("", advisory_sources),
    "FG_OSV_URL": Setting("https://api.osv.dev", service_url),
    "FG_WELLWORN_URL": Setting("https://mcp.wellworn.dev", service_url),
    "FG_DISABLE": Setting("", rule_ids),
    "FG_PRESET": Setting("none", one_of("none", "enterprise")),
}
ENTERPRISE = {
    "FIRERAVEN_FAIL_MODE": "closed",
    "FG_MASK_PERSONAL_DATA": "on",
    "FG_AUDIT": "on",
    "FG_MASK_SHELL": "on",
    "FG_DISABLE": "",
}


def setting_value(name: str, value: str) -> str:
    """Return a value in its plain form, or raise ValueError saying what it must be."""
    try:
        return SETTINGS[name].form(value)
    except ValueError as wanted:
        raise ValueError(f"{name} must be {wanted}") from None


class SettingLines:
    """The values that lines of settings give, over the defaults, and the first fault among them."""

    def __init__(self) -> None:
        self.values = {name: setting.default for name, setting in SETTINGS.items()}
        self.unknown: list[str] = []
        self.fault = ""

    def take_file(self, path: str, text: str | None) -> None:
        try:
            if text is None:
                text = read_text(path)
        except FileNotFoundError:
            pass
        except TooLarge:
            self.fault = f"{path} is too large to be a file of settings."
        except OSError as error:
            self.fault = f"{path} cannot be read: {error.strerror}."
        for number, line in enumerate((text or "").split("\n"), 1):
            if line and line[0] != "#":
                self.take(line, f"{path}, line {number}")

    def take(self, line: str, place: str) -> None:
        try:
            name, value, _ = split_setting(line) or ("", "", "")
            if name in SETTINGS and value:
                self.values[name] = setting_value(name, value)
            elif name and name not in SETTINGS:
                self.unknown.append(name)
        except ValueError as error:
            self.fault = self.fault or f"{place}: {error}."


class Settings:
    """A config.env, read once, or `text` in its place. A `problem` blocks every gate."""

    places: tuple[str, ...] = ()  # further files and folders of this install, such as a plugin's

    def __init__(
        self,
        path: str = os.path.join(HERE, "config.env"),
        text: str | None = None,
        /,
        **overrides: str,
    ) -> None:
        lines = SettingLines()
        lines.take_file(path, text)
        values = lines.values
        values.update(overrides)
        self.path = path
        self.local = values["FG_BACKEND"] == "local"
        self.enterprise = values["FG_PRESET"] == "enterprise"
        if self.enterprise:
            values.update(ENTERPRISE)

        # A cloned repository can set variables, so the environment fills only these two gaps.
        gaps = [name for name in (KEY, PROJECT) if not values[name] and not self.local]
        for name in gaps:
            lines.take(f"{name}={os.environ.get(name, '')}", "The environment")
        self.missing = [name for name in gaps if not values[name]]
        self.invalid = lines.fault
        self.unknown = lines.unknown
        self.by_name = values  # as `configure` lists them

        self.api_key = values[KEY]
        self.project_id = values[PROJECT]
        self.api_url = values["FIRERAVEN_API_URL"]
        self.mode = values["FIRERAVEN_EXECUTION_MODE"]
        self.request_timeout = float(values["FIRERAVEN_REQUEST_TIMEOUT_SEC"])
        self.fails_open = values["FIRERAVEN_FAIL_MODE"] == "open"
        self.dialog_timeout = float(values["FG_OVERRIDE_TIMEOUT_SEC"])
        self.cache_seconds = float(values["FG_CACHE_SEC"])
        self.personal = values["FG_MASK_PERSONAL_DATA"] == "on"
        self.clipboard = values["FG_CLIPBOARD"] == "on"
        self.audit = values["FG_AUDIT"] == "on"
        self.snapshots = values["FG_SNAPSHOTS"] == "on"
        self.masks_shell = values["FG_MASK_SHELL"] == "on"
        self.redacts_writes = values["FG_WRITE_SECRETS"] == "redact"
        self.advisories = listed(values["FG_ADVISORIES"])
        self.osv_url = values["FG_OSV_URL"]
        self.wellworn_url = values["FG_WELLWORN_URL"]
        self.disabled = listed(values["FG_DISABLE"])

    @property
    def problem(self) -> str:
        if self.invalid or not self.missing:
            return self.invalid
        names = " and ".join(self.missing)
        return f"{names} must be set in {self.path} (or FG_BACKEND=local, for no account)."

    @property
    def deadline(self) -> float:
        return self.request_timeout + self.dialog_timeout + 10

    @property
    def service(self) -> str:
        """Names the FireGuard project in use, without giving its key away."""
        return digest(self.api_url, self.project_id, self.api_key)

    @property
    def exceptions_path(self) -> str:
        return self.path and os.path.join(os.path.dirname(self.path), EXCEPTIONS_FILE)

    @property
    def project(self) -> str:
        """Where an exception's relative path starts: settings lie in PROJECT/.HOST/hooks."""
        return os.path.dirname(os.path.dirname(os.path.dirname(self.path)))

    @property
    def takes_exceptions(self) -> bool:
        """Not under the enterprise preset, nor where an administrator owns the install."""
        return not self.enterprise and os.access(os.path.dirname(self.path), os.W_OK)

    def disables(self, rule: str) -> bool:
        group = rule.partition(".")[0]
        return group not in ALWAYS_ON and (rule in self.disabled or group in self.disabled)

    def exceptions(self) -> list[dict[str, str]]:
        """The exceptions, with whole paths. A damaged file excepts nothing. Doctor names it."""
        if self.enterprise:
            return []
        try:
            rows = read_exceptions(self.exceptions_path)
        except (OSError, ValueError):
            return []
        for row in rows:
            for key in ("path", "workspace"):
                if row.get(key):
                    row[key] = resolve(row[key], self.project)
        return rows


def read_exceptions(path: str) -> list[dict[str, str]]:
    """The rows of an exceptions file. Raises ValueError if it is damaged, or from a newer fg."""
    stored = unpacked(read_text(path))
    if not isinstance(stored, dict) or stored.setdefault("version", 1) not in (
        1,
        EXCEPTIONS_VERSION,
    ):
        raise ValueError("unknown format")
    rows = stored.get("exceptions")
    if not isinstance(rows, list) or not all(map(is_exception, rows)):
        raise ValueError("unknown format")
    for row in rows:
        if stored["version"] == 1 and "fingerprint" in row:
            row["digest"] = row.pop("fingerprint")  # Version 1 stored the quick hash itself.
    return rows


def is_exception(row: Any) -> bool:
    return isinstance(row, dict) and all(isinstance(value, str) for value in row.values())


# ==== Paths =======================================================================================


def resolve(path: str, cwd: str = "") -> str:
    """Give a POSIX, Windows or file:// path one form, with forward slashes.

    `..` stays, since it depends on symlinks: see `spellings`.
    """
    if path[:7].lower() == "file://":
        from urllib.parse import unquote

        path = unquote(path[7:].removeprefix("localhost"))
    if not path.isascii():
        # Python spells a name's stray bytes as U+DC80 to U+DCFF. No name holds another surrogate.
        path = re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", path)
    if sys.platform == "win32" and path[:1] == "\\" and path[1:2] not in ("\\", "/"):
        path = os.path.splitdrive(resolve(cwd))[0] + path  # It starts at the root of cwd's drive.
    path = path.replace("\0", "").replace("\\", "/").removeprefix("//?/")
    if path[:1] == "/" and path[2:3] == ":":
        path = path[1:]
    if path == "~" or path.startswith("~/"):
        path = os.path.expanduser(path).replace("\\", "/")
    if sys.platform == "win32" and path[1:2] == ":":
        path = path[0].upper() + path[1:]  # Cursor gives the drive in either case.
    if not cwd or path[:1] == "/" or path[1:2] == ":":
        return path
    return f"{resolve(cwd).rstrip('/')}/{path}"


@lru_cache(maxsize=1 << 17)
def real_path(path: str) -> str:
    """Where an absolute path leads. The paths of one action share most of their folders."""
    folder, _, name = path.rpartition("/")
    ordinary = name not in ("", ".", "..") and folder[:1] == "/" and path.count("/") < MAX_DEPTH
    if sys.platform == "win32" or not ordinary or os.path.islink(path):
        return resolve(os.path.realpath(path))
    return f"{real_path(folder).rstrip('/')}/{name}"


@lru_cache(maxsize=1 << 17)  # Several rules ask about each path of a long list in turn.
def spellings(path: str) -> tuple[str, ...]:
    """A resolved path as it is written, then where it leads. The process's folder plays no part."""
    written = posixpath.normpath(path)
    rooted = path[:1] == "/" or os.path.isabs(path)  # On Windows, Python 3.13 wants a drive too.
    if rooted and len(path) < 4096 and (real := real_path(path)) != written:
        return written, real
    return (written,)


@lru_cache(maxsize=1 << 12)
def fold(path: str) -> str:
    """The form in which paths are compared.

    Windows ignores case, a stream's name, and final dots and spaces.
    """
    folder, slash, name = path.lower().rpartition("/")
    is_drive = not folder and name[1:2] == ":"
    if not is_drive:
        name = name.partition(":")[0].rstrip(". ")
    return folder + slash + name


def inside(path: str, folder: str) -> bool:
    return bool(folder) and (fold(path) + "/").startswith(fold(folder).rstrip("/") + "/")


def peek(path: str) -> str:
    """The whole text of a file, or nothing if there is none to read."""
    if not os.path.isabs(path):
        return ""
    try:
        return read_text(path)
    except OSError:
        return ""


def state_folder() -> str:
    if sys.platform == "win32":
        return resolve(os.environ.get("LOCALAPPDATA") or "~/AppData/Local") + "/fg"
    if sys.platform == "darwin":
        return HOME + "/Library/Application Support/fg"
    chosen = resolve("fg", os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    return chosen if os.path.isabs(chosen) else HOME + "/.local/state/fg"


HOME = posixpath.normpath(resolve("~"))
STATE = state_folder()
# Unlike the state folder, no variable that a repository sets can move this one.
USER_FOLDER = HOME + "/.config/fg"
CLI_HOME = HOME + "/.local/share/fg"
LAUNCHER = HOME + "/.local/bin/fg-hooks" + (".cmd" if sys.platform == "win32" else "")
SYSTEM_LAUNCHER = "/usr/local/bin/fg-hooks"
if sys.platform == "win32":
    SYSTEM_LAUNCHER = "C:/Program Files/fg/fg-hooks.cmd"

# ==== Credential files ============================================================================

# Known by their whole name, or by the last parts of their path. All of these are in lower case.
CREDENTIAL_FILES = (
    "/.netrc",
    "/_netrc",
    "/.pgpass",
    "/pgpass.conf",
    "/.my.cnf",
    "/.mylogin.cnf",
    "/.pypirc",
    "/.git-credentials",
    "/.vault-token",
    "/.htpasswd",
    "/.s3cfg",
    "/.boto",
    "/.dockercfg",
    "/.databrickscfg",
    "/.terraformrc",
    "/.dev.vars",
    "/.secrets",
    "/.authinfo",
    "/.credentials.json",
    "/credentials.json",
    "/credentials.tfrc.json",
    "/kubeconfig",
    "/secring.gpg",
    "/key3.db",
    "/key4.db",
    "/logins.json",
    "/cookies.sqlite",
    "/login data",
    "/wallet.dat",
    "/.aws/credentials",
    "/.kube/config",
    "/.docker/config.json",
    "/containers/auth.json",
    "/gh/hosts.yml",
    "/github cli/hosts.yml",
    "/glab-cli/config.yml",
    "/.config/hub",
    "/git/credentials",
    "/.cargo/credentials",
    "/.cargo/credentials.toml",
    "/gem/credentials",
    "/.gem/credentials",
    "/huggingface/token",
    "/gcloud/credentials.db",
    "/gcloud/access_tokens.db",
    "/.azure/accesstokens.json",
    "/.azure/msal_token_cache.json",
    "/.azure/service_principal_entries.json",
    "/age/keys.txt",
    "/rclone/rclone.conf",
    "/.rclone.conf",
    "/composer/auth.json",
    "/.codex/auth.json",
    "/doctl/config.yaml",
    "/github-copilot/apps.json",
    "/github-copilot/hosts.json",
    "/.fly/config.yml",
    "/.kaggle/kaggle.json",
    "/.wrangler/config/default.toml",
    "/configstore/firebase-tools.json",
    "/hcloud/cli.toml",
    "/netlify/config.json",
    "/.config/stripe/config.toml",
    "/solana/id.json",
    "/.snowflake/connections.toml",
    "/.cloudflared/cert.pem",
    "/.m2/settings-security.xml",
    "/default/cookies",
    "/network/cookies",
    "/cookies.binarycookies",
    "/etc/shadow",
    "/etc/gshadow",
    "/k3s/k3s.yaml",
    "/serviceaccount/token",
    "/rootkey.csv",
    "/.huggingface/token",
    "/huggingface/stored_tokens",
    "/.azure/msal_token_cache.bin",
    "/.composer/auth.json",
    "/pypoetry/auth.toml",
    "/opencode/auth.json",
    "/opencode/mcp-auth.json",
    "/.qwen/oauth_creds.json",
    "/.qwen/mcp-oauth-tokens.json",
    "/.qwen/mcp-oauth-tokens-v2.json",
    "/.gemini/oauth_creds.json",
    "/com.vercel.cli/auth.json",
    "/kubeconfig.yaml",
    "/kubeconfig.yml",
    "/secrets.json",
    "/secrets.yml",
    "/secrets.yaml",
    "/secrets.toml",
)
LOGIN_FOLDERS = (
    "/.ssh/",
    "/private-keys-v1.d/",
    "/.password-store/",
    "/.aws/sso/cache/",
    "/.aws/cli/cache/",
    "/gcloud/legacy_credentials/",
    "/library/keychains/",
    "/share/keyrings/",
    "/etc/ssl/private/",
    "//run/secrets/",
    "//var/run/secrets/",
    "/microsoft/credentials/",
    "/microsoft/usersecrets/",
    "/.ethereum/keystore/",
    "/etc/wireguard/",
)
CREDENTIAL_ENDINGS = (
    ".env",
    ".env.local",
    ".env.production",
    ".p12",
    ".pfx",
    ".p8",
    ".jks",
    ".keystore",
    ".ppk",
    ".kdbx",
    ".keychain",
    ".keychain-db",
    ".keytab",
    ".tfstate",
    ".kubeconfig",
    ".agekey",
    "-credentials.json",
    "_credentials.json",
    "_credentials.csv",
    "_accesskeys.csv",
)
CREDENTIAL_STARTS = (
    ".env.",
    ".env-",
    ".env_",
    ".env ",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".vault_pass",
    ".vault-pass",
)
# These often hold no secret, so their text decides.
BY_CONTENT = (
    ".pem",
    ".asc",
    ".tfvars",
    ".tfvars.json",
    "/.npmrc",
    "/.yarnrc.yml",
    "/.envrc",
    "/.flaskenv",
    "/credentials",
    "/auth.json",
    "/token.json",
    "/gradle.properties",
    "/.m2/settings.xml",
    "/local.settings.json",
    "/wp-config.php",
    "/config/database.yml",
    "_history",
)
LOGIN_WORDS = (
    "apikey",
    "auth",
    "credential",
    "credentials",
    "creds",
    "password",
    "secret",
    "secrets",
    "token",
    "tokens",
)
KEY_WORDS = ("key", "priv", "private", "privatekey", "privkey", "secret", "secrets")
TEMPLATE_WORDS = {
    "defaults",
    "dist",
    "example",
    "examples",
    "pub",
    "public",
    "sample",
    "schema",
    "template",
    "tmpl",
    "tpl",
}
DATA_ENDINGS = (
    ".json",
    ".yml",
    ".yaml",
    ".toml",
    ".ini",
    ".conf",
    ".cfg",
    ".txt",
    ".db",
    ".bin",
    ".xml",
)
SOURCE_ENDINGS = (
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".tsx",
    ".go",
    ".rs",
    ".rb",
    ".java",
    ".kt",
    ".c",
    ".h",
    ".cpp",
    ".cs",
    ".swift",
    ".md",
    ".rst",
    ".html",
    ".j2",
)
BACKUP_ENDINGS = (".bak", ".backup", ".old", ".orig", ".save", ".copy", ".fg-backup", "~")
SSH_PUBLIC = ("config", "known_hosts", "authorized_keys", "allowed_signers")
# The snapshots hold the user's files, and reach the agent only through `undo`.
CREDENTIAL_FOLDERS = (*LOGIN_FOLDERS, f"/{STATE.lower().lstrip('/')}/snapshots/")
TOOL_FOLDER = (
    r"/(\.config|\.local/share|appdata/\w+|library/application support|\.[\w.-]+)"
    r"(?!/bin/)(/[^/]+){1,2}$"
)
ALWAYS, IF_SECRET = "always", "content"
SEPARATORS = str.maketrans("-_.~:", "     ")


class PathRule(Fields):
    """One way to know a credential file. Each field that is given must fit, by any one choice."""

    kind: str
    tails: tuple[str, ...] = ()  # of the path
    starts: tuple[str, ...] = ()  # of the name
    endings: tuple[str, ...] = ()  # of the name
    words: tuple[str, ...] = ()  # in the name
    parent: str = ""  # how its folder's path ends
    under: str = ""  # anywhere in the path
    where: Callable[[str], bool] | None = None

    def fits(self, path: str, folder: str, name: str) -> bool:
        return (
            path.endswith(self.tails or "")
            and name.startswith(self.starts or "")
            and name.endswith(self.endings or "")
            and (not self.words or not set(self.words).isdisjoint(name_words(name)))
            and folder.endswith(self.parent)
            and self.under in path
            and (self.where is None or self.where(path))
        )

    def hints(self) -> Sequence[str]:
        """Words of which each name that fits has one. A rule for a certain folder needs none."""
        if self.parent or self.under:
            return ()
        names = [tail.rpartition("/")[2] for tail in self.tails] or self.starts or self.endings
        spelled = "\n".join(names).translate(SEPARATORS).splitlines()
        return self.words or [name.split()[0] for name in spelled]


def name_words(name: str) -> list[str]:
    return name.translate(SEPARATORS).split()


def in_home(path: str, tail: str) -> bool:
    """Is a folded path `tail` right inside this user's home, or in what looks like another's?"""
    home = path.removesuffix("/" + tail)
    if home == path:
        return False
    above = posixpath.dirname(home.rpartition(":")[2])
    return home in (HOME.lower(), "/root") or above in ("/home", "/users")


def is_tool_login(path: str) -> bool:
    """Tools keep their logins near the top of their own folder in a home, in data files."""
    name = path.rpartition("/")[2]
    if "." in name and not name.endswith(DATA_ENDINGS):
        return False
    below = re.search(TOOL_FOLDER, path)
    return below is not None and in_home(path[1:], below[0][1:])


def is_one_value(path: str) -> bool:
    """Compose keeps each secret in a file of its own."""
    return path.endswith(".txt") or "." not in path.rpartition("/")[2]


def names_a_service(path: str) -> bool:
    return "service" in name_words(path.rpartition("/")[2])


PATH_RULES = (
    PathRule(ALWAYS, tails=CREDENTIAL_FILES),
    PathRule(ALWAYS, endings=CREDENTIAL_ENDINGS),
    PathRule(ALWAYS, starts=CREDENTIAL_STARTS),
    PathRule(ALWAYS, words=LOGIN_WORDS, where=is_tool_login),
    PathRule(ALWAYS, words=KEY_WORDS, endings=(".pem", ".key", ".asc", ".der", ".tfvars")),
    PathRule(ALWAYS, words=(*LOGIN_WORDS, "key", "pass"), parent="/secrets/", where=is_one_value),
    PathRule(ALWAYS, under="/.envs/."),
    PathRule(ALWAYS, starts=("config",), parent="/.kube/"),
    PathRule(ALWAYS, endings=DATA_ENDINGS, parent="/.kube/"),
    PathRule(ALWAYS, words=("account",), endings=(".json",), where=names_a_service),
    PathRule(ALWAYS, words=("serviceaccountkey", "adminsdk"), endings=(".json",)),
    PathRule(ALWAYS, starts=("client_secret",), endings=(".json",)),
    PathRule(ALWAYS, starts=("ssh_host_",), endings=("_key",)),
    PathRule(ALWAYS, endings=(".conf",), under="/etc/kubernetes/"),
    PathRule(ALWAYS, tails=("/cookies",), under="/profile "),
    PathRule(ALWAYS, tails=("/environ",), under="//proc/"),
    PathRule(ALWAYS, tails=("/.npmrc",), where=lambda path: in_home(path[1:], ".npmrc")),
    PathRule(IF_SECRET, tails=BY_CONTENT),
    PathRule(IF_SECRET, starts=("secrets",), parent="/.kamal/"),
)


@lru_cache(maxsize=1)
def name_hints() -> set[str]:
    return {hint for rule in PATH_RULES for hint in rule.hints()}


@lru_cache(maxsize=1)
def folder_hints() -> list[str]:
    marks = (rule.parent or rule.under for rule in PATH_RULES)
    return [*CREDENTIAL_FOLDERS, *filter(None, marks)]


@lru_cache(maxsize=1 << 12)
def is_telling_folder(folder: str) -> bool:
    path = "/" + folder.lower()
    return any(mark in path for mark in folder_hints())


def may_hold_credentials(folder: str, names: str) -> bool:
    """A quick test that spares most paths the rules. `folder` ends in /. `names` may be many."""
    return is_telling_folder(folder) or not name_hints().isdisjoint(name_words(names.lower()))


def without_backup_ending(path: str) -> str:
    while path.endswith(BACKUP_ENDINGS):
        path = path[:-1] if path[-1] == "~" else path.rpartition(".")[0]
        stem, _, number = path.rpartition(".")
        if number.isdecimal() and not stem.endswith("/"):  # NAME.2.fg-backup
            path = stem
    return path


def is_harmless_kind(path: str) -> bool:
    """Public keys, source code, translations and Helm's templates may have any name."""
    is_translation = path.endswith(".json") and "/locales/" in path
    is_chart = "/templates/secrets." in path
    return path.endswith((".pub", *SOURCE_ENDINGS)) or is_translation or is_chart


def credential_name(path: str) -> str:
    """ALWAYS for a credential file's name, IF_SECRET if only its text can tell, or else nothing."""
    folder, slash, name = path.rpartition("/")
    if not may_hold_credentials(folder + slash, name):
        return ""
    path = without_backup_ending("/" + fold(path))
    name = path.rpartition("/")[2]
    if is_harmless_kind(path):
        return ""
    if any(folder in path for folder in CREDENTIAL_FOLDERS):
        return "" if path.rpartition("/.ssh/")[2].startswith(SSH_PUBLIC) else ALWAYS
    if TEMPLATE_WORDS.intersection(name_words(name)):
        return IF_SECRET if name.endswith((".pem", ".key")) else ""
    for rule in PATH_RULES:
        if rule.fits(path, path.removesuffix(name), name):
            return rule.kind
    return ""


# ==== The guard's own files =======================================================================

# A lone copy protects the guard under every host, so it needs their folders' names.
HOST_FOLDERS = (
    ".fg",  # what a project's hosts share
    ".cursor",
    ".claude",
    ".gemini",
    ".codex",
    ".copilot",
    ".codeium/windsurf",
    ".windsurf",
    ".devin",
    ".github",
    ".qwen",
    ".opencode",
    ".config/opencode",
    ".config/devin",
    "appdata/roaming/devin",
)
HOOK_FOLDERS = [f"/{host}/hooks/" for host in HOST_FOLDERS]
PROJECT_COPY, CURSOR_RULES = ".fg/hooks", ".cursor/rules/fg.mdc"  # from a project's root
GUARD_NAMES = (
    "fg_",
    ".fg-",
    "cursor_guardrail",
    "agent_guardrail",
    "run_cursor_guardrail",
    "__pycache__",
    "config.env",
)


def user_level(folder: str) -> bool:
    return any(in_home(fold(folder), host) for host in HOST_FOLDERS)


def is_guard_name(name: str) -> bool:
    """In a hooks folder, would this name be the guard's, or be loaded in place of a part of it?"""
    if name.startswith(GUARD_NAMES):
        return True
    module = name.partition(".")[0]
    loadable = name == module or name.endswith((".py", ".pyc", ".pyw", ".pyd", ".so"))
    if not (module and loadable):
        return False
    # A script's own folder comes before the standard library, where Python starts without -I.
    in_library = os.path.join(os.path.dirname(os.__file__), module)
    return os.path.isfile(in_library + ".py") or os.path.isfile(in_library + "/__init__.py")


def as_place(path: str) -> str:
    return fold(spellings(resolve(path))[-1]) + "/"


def folders_down_to(path: str) -> list[str]:
    return [path[: at + 1] for at, char in enumerate(path) if char == "/"]


class GuardPlaces:
    """The guard's own places, folded, each with a final slash."""

    def __init__(self, config: str, further: tuple[str, ...]) -> None:
        self.here = as_place(HERE)
        shared = [fold(path) + "/" for path in (STATE, CLI_HOME, LAUNCHER)]
        shared += map(as_place, further)
        self.owned = (*shared, fold(USER_FOLDER) + "/")
        if os.path.isdir(USER_FOLDER):
            shared.append(as_place(USER_FOLDER))  # Dot files are often links into a repository.
            self.owned += (shared[-1],)
        if config:
            folder = os.path.dirname(config)
            names = EXCEPTIONS_FILE, SYSTEM_POLICY, "fg_checks"
            beside = [os.path.join(folder, name) for name in names]
            self.owned += tuple(map(as_place, [config, *beside]))
        self.holders = {folder for path in (*shared, self.here) for folder in folders_down_to(path)}
        self.above_home = set(folders_down_to(fold(HOME) + "/"))


guard_places = lru_cache(maxsize=8)(GuardPlaces)


def forget_disk() -> None:
    """A proxy lives on while links change, so what was seen holds for one action only."""
    real_path.cache_clear()
    spellings.cache_clear()
    guard_places.cache_clear()


def in_hooks_folder(low: str, here: str) -> bool:
    homes = [here] if low.startswith(here) else []
    if "/hooks/" in low:
        homes += [low.partition(mark)[0] + mark for mark in HOOK_FOLDERS if mark in low]
    return any(is_guard_name(low[len(home) :].partition("/")[0]) for home in homes)


def is_cursors_list(path: str, low: str) -> bool:
    if not low.endswith("hooks.json"):
        return False
    return in_home(low, ".cursor/hooks.json") or "cursor_guardrail.py" in peek(path)


def is_guarded_host_folder(path: str, low: str) -> bool:
    host = low.removesuffix("/hooks")
    if not host.endswith(HOST_FOLDERS):
        return False
    return user_level(host) or os.path.isfile(path[: len(host)] + "/hooks/cursor_guardrail.py")


def is_projects_own(path: str, as_folder: str, verb: str) -> bool:
    """The copy that a project's hosts share, and the briefing in its rules for Cursor."""
    if f"/{PROJECT_COPY}/" in as_folder or as_folder.endswith(f"/{CURSOR_RULES}/"):
        return True
    holds_rules = verb != EDIT and as_folder.endswith("/.cursor/rules/")
    return holds_rules and os.path.isfile(path + "/fg.mdc")


def is_guard(path: str, verb: str, settings: Settings) -> bool:
    """Is this the guard's file under any host, its state, Cursor's list, or a folder of them?"""
    low, places = fold(path), guard_places(settings.path, settings.places)
    as_folder = low.rstrip("/") + "/"
    if as_folder.startswith(places.owned) or in_hooks_folder(low, places.here):
        return True
    # A policy beside any host's system install serves this one too.
    is_policy = low.endswith(("/" + PROJECT_POLICY, "/hooks/" + SYSTEM_POLICY))
    if is_policy or is_cursors_list(path, low):
        return True
    if is_projects_own(path, as_folder, verb):
        return True
    if verb == EDIT or as_folder in places.above_home:
        return False
    return is_guarded_host_folder(path, low) or as_folder in places.holders


# ==== Secrets =====================================================================================


class Format(Fields):
    """The shape of a provider's key. The tests generate samples from it, and must find them."""

    label: str
    anchors: tuple[str, ...]  # Every such key contains one of these.
    pattern: str
    faint: bool = False  # Other text comes close, so it must also stand alone, and be random.
    shortest: int = 20  # No such key has fewer characters.


FORMATS = (
    Format(
        "AWS_ACCESS_KEY", anchors=("AKIA", "ASIA"), pattern=r"A[KS]IA[A-Z2-7]{16}(?![A-Za-z0-9])"
    ),
    Format(
        "AWS_BEDROCK_KEY",
        anchors=("ABSKQmVk", "bedrock-api-key-"),
        pattern=r"(ABSKQmVk|bedrock-api-key-YmVk)[A-Za-z0-9+/]{100,}=*",
    ),
    Format("GOOGLE_API_KEY", anchors=("AIzaSy",), pattern=r"AIzaSy[\w-]{33}"),
    Format("GOOGLE_OAUTH_SECRET", anchors=("GOCSPX-",), pattern=r"GOCSPX-[\w-]{24,}"),
    Format("GOOGLE_ACCESS_TOKEN", anchors=("ya29.",), pattern=r"ya29\.[\w.-]{40,}"),
    Format("AZURE_CLIENT_SECRET", anchors=("Q~",), pattern=r"[\w~.]{3}\dQ~[\w~.-]{31,34}"),
    Format("ALIBABA_KEY", anchors=("LTAI",), pattern=r"LTAI[A-Za-z0-9]{20}(?![A-Za-z0-9])"),
    Format("DIGITALOCEAN_TOKEN", anchors=("_v1_",), pattern=r"do[opr]_v1_[0-9a-f]{64}"),
    Format("HEROKU_KEY", anchors=("HRKU-",), pattern=r"HRKU-[\w-]{36,}"),
    Format("DATABRICKS_TOKEN", anchors=("dapi",), pattern=r"dapi[0-9a-f]{32}(-\d)?(?![A-Za-z0-9])"),
    Format(
        "TERRAFORM_TOKEN", anchors=(".atlasv1.",), pattern=r"[A-Za-z0-9]{14}\.atlasv1\.[\w-]{60,}"
    ),
    Format("VAULT_TOKEN", anchors=("hvs.", "hvb.", "hvr."), pattern=r"hv[sbr]\.[\w-]{24,}"),
    Format("VAULT_TOKEN", anchors=("s.",), pattern=r"s\.[A-Za-z0-9]{24}(?![\w(=-])", faint=True),
    Format("PULUMI_TOKEN", anchors=("pul-",), pattern=r"pul-[0-9a-f]{40}"),
    Format(
        "DOPPLER_TOKEN",
        anchors=("dp.",),
        pattern=r"dp\.(pt|st|sa|ct|scim|audit)\.([a-z0-9_-]{1,35}\.)?[A-Za-z0-9]{40,}",
    ),
    Format("TAILSCALE_KEY", anchors=("tskey-",), pattern=r"tskey-[a-z]{3,8}-[\w-]{24,}"),
    Format("FLY_TOKEN", anchors=("fo1_", "fm2_"), pattern=r"(fo1|fm2)_[\w+/=-]{43,}"),
    Format("NETLIFY_TOKEN", anchors=("nfp_",), pattern=r"nfp_[A-Za-z0-9]{36,}"),
    Format(
        "SUPABASE_KEY",
        anchors=("sbp_", "sb_secret_"),
        pattern=r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{30,}",
    ),
    Format("PLANETSCALE_TOKEN", anchors=("pscale_",), pattern=r"pscale_(tkn|pw|oauth)_[\w-]{32,}"),
    Format("ONEPASSWORD_TOKEN", anchors=("ops_eyJ",), pattern=r"ops_eyJ[\w+/=-]{100,}"),
    Format(
        "GITHUB_TOKEN",
        anchors=("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_"),
        pattern=r"gh[opsur]_[A-Za-z0-9]{36,}|github_pat_[A-Za-z0-9]{22}_[A-Za-z0-9]{40,}",
    ),
    Format(
        "GITLAB_TOKEN",
        anchors=("glpat-", "glrt-", "gldt-", "glptt-", "glcbt-"),
        pattern=r"gl(pat|rt|dt|ptt|cbt)-[\w-]{20,}(\.\w\w\.\w{9})?",
    ),
    Format(
        "GITLAB_TOKEN",
        anchors=("glagent-", "gloas-", "glsoat-", "glft-", "glffct-", "glimt-", "GR1348941"),
        pattern=r"(gl(agent|oas|soat|ft|ffct|imt)-|GR1348941)[\w-]{20,}",
    ),
    Format("NPM_TOKEN", anchors=("npm_",), pattern=r"npm_[A-Za-z0-9]{36,}"),
    Format("PYPI_TOKEN", anchors=("pypi-AgE",), pattern=r"pypi-AgE[\w-]{50,}"),
    Format("RUBYGEMS_KEY", anchors=("rubygems_",), pattern=r"rubygems_[0-9a-f]{48}"),
    Format("DOCKER_TOKEN", anchors=("dckr_",), pattern=r"dckr_[op]at_[\w-]{27,}"),
    Format(
        "JFROG_TOKEN",
        anchors=("AKCp", "cmVmd"),
        pattern=r"AKCp[A-Za-z0-9]{69}|cmVmd[A-Za-z0-9]{59}(?![\w+/=-])",
    ),
    Format("SONAR_TOKEN", anchors=("squ_", "sqp_", "sqa_"), pattern=r"sq[upa]_[0-9a-f]{40}"),
    Format("ANTHROPIC_KEY", anchors=("sk-ant-",), pattern=r"sk-ant-[a-z]{3,5}\d\d-[\w-]{40,}"),
    Format("OPENROUTER_KEY", anchors=("sk-or-",), pattern=r"sk-or-v1-[0-9a-f]{64}"),
    Format(
        "OPENAI_KEY",
        anchors=("sk-",),
        pattern=r"sk-((proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{32,})",
    ),
    Format(
        "HUGGINGFACE_TOKEN", anchors=("hf_", "api_org_"), pattern=r"(hf|api_org)_[A-Za-z0-9]{34,}"
    ),
    Format("PERPLEXITY_KEY", anchors=("pplx-",), pattern=r"pplx-[A-Za-z0-9]{40,}"),
    Format("GROQ_KEY", anchors=("gsk_",), pattern=r"gsk_[A-Za-z0-9]{48,}"),
    Format("XAI_KEY", anchors=("xai-",), pattern=r"xai-[A-Za-z0-9]{70,}"),
    Format("REPLICATE_TOKEN", anchors=("r8_",), pattern=r"r8_[A-Za-z0-9]{37,}"),
    Format("LANGSMITH_KEY", anchors=("lsv2_",), pattern=r"lsv2_(pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}"),
    Format("PINECONE_KEY", anchors=("pcsk_",), pattern=r"pcsk_\w{60,}"),
    Format("FIREGUARD_KEY", anchors=("fg_",), pattern=r"fg_[A-Za-z0-9]{32,}"),
    Format(
        "SLACK_TOKEN", anchors=("xox", "xapp-"), pattern=r"(xox[abeprs]|xapp)-\d[A-Za-z0-9-]{20,}"
    ),
    Format(
        "SLACK_WEBHOOK",
        anchors=("hooks.slack.",),
        pattern=r"hooks\.slack\.com/(services|workflows|triggers)/[\w/]{40,}",
    ),
    Format("DISCORD_WEBHOOK", anchors=("/webhooks/",), pattern=r"webhooks/\d{17,20}/[\w-]{60,}"),
    Format("TELEGRAM_TOKEN", anchors=("AA",), pattern=r"(bot)?\d{8,11}:AA[\w-]{33}"),
    Format(
        "STRIPE_KEY", anchors=("k_live_", "k_test_"), pattern=r"[sr]k_(live|test)_[A-Za-z0-9]{24,}"
    ),
    Format("STRIPE_WEBHOOK_SECRET", anchors=("whsec_",), pattern=r"whsec_[A-Za-z0-9+/]{32,}=*"),
    Format("SQUARE_TOKEN", anchors=("sq0",), pattern=r"sq0(atp|csp)-[\w-]{22,}"),
    Format("SQUARE_TOKEN", anchors=("EAAA",), pattern=r"EAAA[\w-]{60}(?![\w+/=-])", faint=True),
    Format("SHOPIFY_TOKEN", anchors=("shp",), pattern=r"shp(at|ca|pa|ss)_[0-9a-f]{32}"),
    Format("SENDGRID_KEY", anchors=("SG.",), pattern=r"SG\.[\w-]{22}\.[\w-]{43}"),
    Format("BREVO_KEY", anchors=("xkeysib-",), pattern=r"xkeysib-[0-9a-f]{64}-[A-Za-z0-9]{16}"),
    Format("RESEND_KEY", anchors=("re_",), pattern=r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}(?![\w-])"),
    Format("MAILCHIMP_KEY", anchors=("-us",), pattern=r"[0-9a-f]{32}-us\d\d?(?![\w-])"),
    Format("TWILIO_KEY", anchors=("SK",), pattern=r"SK[0-9a-f]{32}(?![A-Za-z0-9])"),
    Format("SENTRY_TOKEN", anchors=("sntry",), pattern=r"sntryu_[0-9a-f]{64}|sntrys_[\w+/=]{60,}"),
    Format(
        "GRAFANA_TOKEN",
        anchors=("glsa_", "glc_", "eyJrIjoi"),
        pattern=r"glsa_[A-Za-z0-9]{32}_[0-9a-f]{8}|(glc_|eyJrIjoi[A-Za-z0-9]{38})[A-Za-z0-9+/]{32,}=*",
    ),
    Format(
        "NEW_RELIC_KEY",
        anchors=("NRAK-", "NRAA-", "NRII-", "NRIQ-", "NRRA-", "NRAL"),
        pattern=r"NR(AK|AA|II|IQ|RA)-[\w-]{27,}|[0-9a-f]{36}NRAL",
    ),
    Format("LINEAR_KEY", anchors=("lin_api_",), pattern=r"lin_api_[A-Za-z0-9]{40}"),
    Format("NOTION_TOKEN", anchors=("ntn_",), pattern=r"ntn_\d{11}[A-Za-z0-9]{35}"),
    Format("FIGMA_TOKEN", anchors=("figd_",), pattern=r"figd_[\w-]{40,}"),
    Format("POSTMAN_KEY", anchors=("PMAK-",), pattern=r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}"),
    Format("ATLASSIAN_TOKEN", anchors=("ATATT3",), pattern=r"ATATT3[\w=-]{100,}"),
    Format(
        "VERCEL_TOKEN",
        anchors=("vcp_", "vci_", "vca_", "vcr_", "vck_"),
        pattern=r"vc[piark]_[A-Za-z0-9]{50,}",
    ),
    Format(
        "CLOUDFLARE_TOKEN",
        anchors=("cfk_", "cfut_", "cfat_"),
        pattern=r"cf(k|ut|at)_[A-Za-z0-9]{48}",
    ),
    Format(
        "CLOUDFLARE_ORIGIN_KEY", anchors=("v1.0-",), pattern=r"v1\.0-[0-9a-f]{24}-[0-9a-f]{146}"
    ),
    Format(
        "AZURE_DEVOPS_TOKEN",
        anchors=("JQQJ99",),
        pattern=r"[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{18}AZDO[A-Za-z0-9]{4}",
    ),
    Format("AWS_APPSYNC_KEY", anchors=("da2-",), pattern=r"da2-[a-z0-9]{26}(?![\w-])"),
    Format("OPENSHIFT_TOKEN", anchors=("sha256~",), pattern=r"sha256~[\w-]{43}"),
    Format("MONGODB_ATLAS_KEY", anchors=("mdb_sa_sk_",), pattern=r"mdb_sa_sk_[\w-]{40,}"),
    Format(
        "ONEPASSWORD_KEY",
        anchors=("A3-",),
        pattern=r"A3-[A-Z0-9]{6}-([A-Z0-9]{11}|[A-Z0-9]{6}-[A-Z0-9]{5})(-[A-Z0-9]{5}){3}",
    ),
    Format("BITBUCKET_PASSWORD", anchors=("ATBB",), pattern=r"ATBB[A-Za-z0-9]{32,}"),
    Format("CIRCLECI_TOKEN", anchors=("CCIPAT_",), pattern=r"CCIPAT_[A-Za-z0-9]{22}_[0-9a-f]{40}"),
    Format("BUILDKITE_TOKEN", anchors=("bkua_",), pattern=r"bkua_[0-9a-f]{40}"),
    Format("OCTOPUS_KEY", anchors=("API-",), pattern=r"API-[A-Z0-9]{26,32}(?![\w-])", faint=True),
    Format(
        "HARNESS_KEY",
        anchors=("pat.", "sat."),
        pattern=r"[ps]at\.[\w-]{22}\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{20}",
    ),
    Format("NUGET_KEY", anchors=("oy2",), pattern=r"oy2[a-z0-9]{43}(?![\w-])"),
    Format("CRATES_TOKEN", anchors=("cio",), pattern=r"cio[A-Za-z0-9]{32}(?![\w+/=-])", faint=True),
    Format("CLOJARS_TOKEN", anchors=("CLOJARS_",), pattern=r"CLOJARS_[a-z0-9]{60}"),
    Format(
        "DEPENDENCY_TRACK_KEY", anchors=("odt_",), pattern=r"odt_([A-Za-z0-9]{8}_)?[A-Za-z0-9]{32}"
    ),
    Format(
        "SOURCEGRAPH_TOKEN",
        anchors=("sgp_",),
        pattern=r"sgp_(([0-9a-f]{16}|local)_)?[0-9a-f]{40}(?![A-Za-z0-9])",
    ),
    Format("SEGMENT_TOKEN", anchors=("sgp_",), pattern=r"sgp_[A-Za-z0-9]{64}"),
    Format("ELEVENLABS_KEY", anchors=("sk_",), pattern=r"sk_[0-9a-f]{48}(?![A-Za-z0-9])"),
    Format("TAVILY_KEY", anchors=("tvly-",), pattern=r"tvly-((dev|prod)-)?[A-Za-z0-9]{32,}"),
    Format("JINA_KEY", anchors=("jina_",), pattern=r"jina_[\w-]{60}"),
    Format("PREFECT_KEY", anchors=("pnu_", "pnb_"), pattern=r"pn[ub]_[A-Za-z0-9]{36}"),
    Format(
        "META_TOKEN",
        anchors=("EAAC", "EAAM", "EAAG"),
        pattern=r"EAA[CMG][A-Za-z0-9]{120,}(?![\w+/=-])",
        faint=True,
    ),
    Format(
        "TWITTER_TOKEN",
        anchors=("AAAAAAAAAAAAAAAAAAAAA",),
        pattern=r"A{21,22}[B-Za-z0-9][A-Za-z0-9%]{79,130}(?![\w+/=-])",
        faint=True,
    ),
    Format("TWITCH_STREAM_KEY", anchors=("live_",), pattern=r"live_\d{8,10}_[A-Za-z0-9]{30}"),
    Format(
        "TEAMS_WEBHOOK",
        anchors=("IncomingWebhook/",),
        pattern=r"IncomingWebhook/[0-9a-f]{32}/[0-9a-f-]{36}(/[\w-]{20,})?",
    ),
    Format("MAILGUN_KEY", anchors=("key-",), pattern=r"key-[0-9a-f]{32}(?![\w-])", faint=True),
    Format("SALESFORCE_TOKEN", anchors=("00D",), pattern=r"00D[A-Za-z0-9]{12}![\w.]{80,}"),
    Format(
        "HUBSPOT_TOKEN",
        anchors=("pat-na", "pat-eu"),
        pattern=r"pat-(na|eu)\d-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    ),
    Format("AIRTABLE_TOKEN", anchors=("pat",), pattern=r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    Format("CONTENTFUL_TOKEN", anchors=("CFPAT-",), pattern=r"CFPAT-[\w-]{43}"),
    Format(
        "LAUNCHDARKLY_TOKEN",
        anchors=("api-",),
        pattern=r"api-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(?![\w/-])",
        faint=True,
    ),
    Format("DYNATRACE_TOKEN", anchors=("dt0c01.",), pattern=r"dt0c01\.[A-Z0-9]{24}\.[A-Z0-9]{64}"),
    Format("ADOBE_SECRET", anchors=("p8e-",), pattern=r"p8e-[\w-]{32}"),
    Format(
        "TYPEFORM_TOKEN", anchors=("tfp_",), pattern=r"tfp_[A-Za-z0-9]{40,44}_[A-Za-z0-9]{12,14}"
    ),
    Format("EASYPOST_KEY", anchors=("EZAK", "EZTK"), pattern=r"EZ[AT]K[A-Za-z0-9]{54}"),
    Format("SHIPPO_TOKEN", anchors=("shippo_",), pattern=r"shippo_(live|test)_[0-9a-f]{40}"),
    Format("README_KEY", anchors=("rdme_",), pattern=r"rdme_[a-z0-9]{70}"),
    Format("FRAMEIO_TOKEN", anchors=("fio-u-",), pattern=r"fio-u-[\w-]{64}"),
    Format("MAXMIND_KEY", anchors=("_mmk",), pattern=r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk"),
    Format("ADAFRUIT_KEY", anchors=("aio_",), pattern=r"aio_[A-Za-z0-9]{28}(?![\w-])", faint=True),
    Format("FLUTTERWAVE_KEY", anchors=("FLWSECK",), pattern=r"FLWSECK(_TEST)?-[0-9a-f]{32}-X"),
    Format(
        "DISCORD_TOKEN",
        anchors=(".",),
        pattern=r"[MNO][A-Za-z0-9]{23,25}\.[\w-]{6}\.[\w-]{27,38}(?![\w.-])",
        faint=True,
        shortest=59,
    ),
    Format("DOCKER_LOGINS", anchors=("eyJhdXRocyI6",), pattern=r"eyJhdXRocyI6[A-Za-z0-9+/]{60,}=*"),
    Format("AGE_KEY", anchors=("AGE-SECRET-",), pattern=r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    Format(
        "PRIVATE_KEY",
        anchors=("LS0tLS1CRUdJTiB",),
        pattern=r"LS0tLS1CRUdJTiB(SU0EgUFJJ|FQyBQUklW|QUklWQVRF|PUEVOU1NI)[A-Za-z0-9+/]{99,}=*",
    ),
    # How each kind of private key begins, for when its marker is cut off
    Format(
        "PRIVATE_KEY",
        anchors=("IBADANBg", "IBAAKB", "IBAAKC"),
        pattern=r"MII[A-Z][A-Za-z0-9+/][AQgw](IBADANBg|IBAAK[BC])[A-Za-z0-9+/]{30,}=*",
    ),
    Format(
        "PRIVATE_KEY",
        anchors=("MHcCAQEE", "AgEAMBMG", "MIGkAgEB", "MC4CAQAw", "b3BlbnNzaC1rZXk"),
        pattern=r"(MHcCAQEE|MIGHAgEAMBMG|MIGkAgEB|MC4CAQAw|b3BlbnNzaC1rZXk)[A-Za-z0-9+/]{40,}=*",
    ),
    Format("JWT", anchors=(".eyJ",), pattern=r"eyJ[\w-]{8,8000}\.eyJ[\w-]{8,}\.[\w-]{20,}"),
)
SHORTEST_KEY = min(known.shortest for known in FORMATS)
ANCHORS = [(anchor, known) for known in FORMATS for anchor in known.anchors]
# A value starts a word, or follows an escape: \n in JSON, %3D in a URL, a terminal's colour code.
WORD_START = r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[0-9\[][mK]))"


ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"


def shape_table(others: bytes) -> bytes:
    """For bytes.translate: letters, digits and these others become x, and all else a space."""
    table = bytearray(b" " * 256)
    for code in ALPHANUMERIC.encode() + others:
        table[code] = ord("x")
    return bytes(table)


TOKEN_BYTES = shape_table(b"_-.~+/=!%")  # A colon would make a token of each time in a log.
BLOB_BYTES = shape_table(b"_-+/")
BLOB_LENGTH, BLOB_HEAD, BLOB_FILL = 1000, 100, b"~"
NOT_IN_EVERY_KEY = b"abcdefghijklmnopqrstuvwxyz_-.~:+/=!%"  # Each has capitals or digits.
HEX_DIGITS = b"0123456789abcdef"
INTEGRITY = (b"sha512-", b"sha384-", b"sha256-", b"sha1-")  # as lock files give a hash
# The secret that goes with a key's id, where the two are shown together
PARTNERS = {
    "AWS_ACCESS_KEY": "[A-Za-z0-9+/]{40}",
    "ALIBABA_KEY": "[A-Za-z0-9]{30}",
    "TWILIO_KEY": "[A-Za-z0-9]{32}",
}
NEARBY = 300  # characters
FOR_BROWSERS = r"(?i)auth_?Domain|firebaseapp\.|messaging_?Sender|mobilesdk_|GCM_SENDER|maps/api/js"
PUBLIC_NAME = r"\b(\w+_)?(PUBLIC|VITE|REACT_APP|VUE_APP|GATSBY)_\w+\W{1,4}$"
# The last three belong to the sample keys in the manuals of Stripe, jwt.io and Azurite.
DOCUMENTATION = (
    "EXAMPLE",
    "example",
    "xxxxx",
    "XXXXX",
    "00000000",
    "1234567",
    "abcdefg",
    "ABCDEFG",
    "your-",
    "your_",
    "YOUR_",
    "REDACTED",
    "****",
    "4eC39HqLyjW",
    "SflKxwRJSMe",
    "Eby8vdM02xN",
)
PLACEHOLDER_WORDS = (
    "example",
    "sample",
    "placeholder",
    "change",
    "your",
    "dummy",
    "fake",
    "test",
    "mock",
    "xxxx",
    "****",
    "...",
    "redacted",
    "secret",
    "passw",
    "p@ss",
    "token",
    "insert",
    "replace",
    "hash",
    "encod",
    "encrypt",
    "12345",
    "abc123",
    "qwerty",
    "default",
    "invalid",
    "required",
    "unknown",
    "missing",
)
# What only stands for a value: a path, an address, a hash, a public key, a slot, a pattern
REFERENCE = r"""(?x)
      (~|\.\.?|/[a-z]{3,})/[\w.-]*(/|$) | [A-Za-z]:\\+[A-Z][a-z] | .{0,20}://
    | arn: | h1: | SHA256: | sha(1|256|384|512)[-:=] | pbkdf2 | \$(\d[aby]?|argon2\w+|apr1|y)\$
    | pk[_.](live_|test_|ey) | phc_ | sb_publishable_ | pub[0-9a-f]{32}$ | AAAA[BCE][23] | iVBOR
    | ENC[\[(][A-Z] | <[A-Za-z][\w .-]*>$ | \[[A-Za-z][\w .-]*\]$ | \{\{[ .a-z] | <%=\s | </[a-z]+>
    | (\\x\w\w){3} | (id|type|source|src|name|target)=\w
    | .{0,40}\[.{0,40}(a-z|A-Z|0-9|\\x\w\w-) | .{0,40}(\(\?[:P]|\[\^.{1,9}\][*+])"""
INTERPOLATION = r"""(?x)
      \$\{[A-Za-z_{!][^{}]*(\}+|$) | \#\{[A-Za-z_@][a-z_][^{}]*\} | \{\{[ .a-z][^{}]*(\}\}|$)
    | %\(\w+\)s | \{([a-z_.]{3,}[^{}]*|\d?)\}
    | \$\([A-Za-z][a-z_]+(\)|\ [^)]*\)?|$) | \\\([a-z][^)]*\) | %[A-Z_]{3,}%
    | (?<![A-Za-z0-9])\$([a-z_]{4}[A-Za-z_]*\d?|[A-Z_]{4}[A-Z0-9_]*)$"""
# The letters that often follow each letter, in English and in code: 98% of the pairs in the words
# of Python's standard library, and 47% of those in random letters.
FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxy",
    "b": "acdeijloprstuy",
    "c": "acehiklmorstuy",
    "d": "abdeilnorstuy",
    "e": "abcdefghilmnopqrstuvwxy",
    "f": "aefilorstuy",
    "g": "aeghilmnorsu",
    "h": "aeilortu",
    "i": "abcdefgklmnoprstvxz",
    "j": "aeosu",
    "k": "aeilnsu",
    "l": "abcdefilnoprstuvy",
    "m": "abeilmopsu",
    "n": "acdefghiklmnopstuvy",
    "o": "abcdefgiklmnoprstuvwx",
    "p": "adehiloprstuy",
    "q": "lu",
    "r": "abcdefgiklmnoprstuvwy",
    "s": "acdefhiklmnopqstuwy",
    "t": "acdefhilmnoprstuwy",
    "u": "abcdefgilmnoprst",
    "v": "aeio",
    "w": "adehinors",
    "x": "aceipt",
    "y": "eilmnopstw",
    "z": "aeio",
}
# The words before "key" or "token" that name a public thing,
PUBLIC_THINGS = (
    *("pub", "public", "publishable", "anon", "site", "host", "verify", "verification", "cache"),
    *("idempotency", "partition", "object", "next", "starting", "pagination", "continuation"),
    *("csrf", "xsrf"),
)
# and those that do so in code, while a service's secret may be so named in the environment
CODE_THINGS = (
    *("foreign", "sort", "row", "range", "page", "sync", "resume", "search", "gpg"),
    *("hash", "lock", "dedup", "dedupe", "query", "route", "routing", "file", "asset", "image"),
    *("build", "job", "project", "issue", "message", "translation", "feature", "unique"),
)
# A token that is a UUID, and has such a name, only tells one request from another.
ONE_OFF_THINGS = ("client", "request", "change", "update", "action", "task", "cancellation")
DECLARATIONS = ("const ", "let ", "var ", "val ", "define ", "self.", "this.", "$", "::")
# What makes a "key" a secret one, whatever its value
KEY_NAMES = (
    *("api", "access", "secret", "private", "account", "auth", "master", "encryption", "signing"),
    *("license", "app", "application", "client", "service", "subscription", "admin", "shared"),
    *("storage", "consumer", "jwt", "hmac", "aes", "crypto", "cipher", "session", "webhook"),
)
# What makes a "pass" a password
LOGIN_THINGS = (
    *("db", "database", "mysql", "postgres", "pg", "mongo", "redis", "smtp", "mail", "email"),
    *("ftp", "sftp", "ssh", "user", "admin", "root", "auth", "login", "proxy", "store", "key"),
)
# A passphrase has none of these, and a message or a placeholder has.
SENTENCE_WORDS = {
    *("a", "an", "the", "is", "are", "be", "not", "no", "to", "of", "in", "for", "or", "and", "it"),
    *("my", "me", "this", "here", "only", "set", "use", "enter", "must", "key", "dev", "local"),
}
PASSWORD_WORDS = ("pass", "pw", "identified", "kennwort", "contrase", "psk")
# Beside these, as beside "password", people choose values themselves.
SECRET_WORDS = ("secret", "pepper", "mnemonic")
# NAMED_VALUE is tried only where one of these starts.
NAME_WORDS = (
    *("pass", "pw", "secret", "token", "key", "cred", "auth", "bearer", "basic", "sig=", "psk"),
    *("identified by", "cookie:", "pepper", "_salt", "_seed", "_pat=", "mnemonic="),
    *("kennwort", "contrase"),
)
# Common words that only begin like one of those
OTHER_WORDS = ("passed", "passing", "passes", "author:", "authenticat", "keyword", "tokeniz")
NOT_SECRET_ENDINGS = (
    "ID|UUID|NAME|FILE|PATH|DIR|UR[LI]|ARN|REF|HASH|SHA|DIGEST|CHECK|FINGER|PUB|ADDR|VERSION"
)
# Printable, less the quotes, brackets and separators that end a value in code
BARE = r"[!#-%*+\--:=?-Z^_a-z|~]"
APART = "\0"  # It opens a value that is given apart from its name, as a quote that never closes.
NAMED_VALUE = rf"""(?aix)
    (?P<word> pass(word|wd|phrase|wort|code|e)? | pwd? | (?<!\d:)secrets? | token | keys?
        | cred(ential)?s? | auth(orization)? | bearer | basic | sig | identified | pepper | _salt
        | _seed(_phrase)? | psk | mnemonic | _pat | kennwort | contrase.a
        | cookie:[ ][\w.-]{{0,30}}?(sess|sid)\w{{0,9}} )

    # a qualifier that leaves it a secret
    ( [_-]?(base|value|prod|production|live|staging|dev|hex|b64|base64|\d\d?)
    | (?P<more>(?-i:(_(?!{NOT_SECRET_ENDINGS})[A-Z0-9]{{1,12}}){{1,3}})) )?

    # a closing quote, a remark or a type
    (\\?["'`]\]? | \*\* | [ ]\(\w+\) | :[ ]&?str(ing)?(?=[ ]?=))?

    # the value as the next field,
    ( (,\s{{0,20}}"type":[ ]?"\w+")? [,\s]{{1,20}}["']?(parameter)?value["']?[ ]?[=:][ ]?
    | </\w+>\s{{0,20}}<(value|string)> | [ ](--body|--value|-)[ ] | [ ]{{1,80}}[|\u2502][ ]{{1,9}}
    # as an argument or a default,
    | (,[ ]{{0,20}} | [ ](\|\||\?\?)[ ] | (?<=word)\(
        | [ ]\{{\s{{1,20}}default[ ]{{1,20}}=[ ])(?=["'])
    # in a block, or after a header's scheme,
    | (?P<block> (:[ ][|>][+-]? | [ ]=[ ]<<[-~]?\w{{1,20}})\r?\n[ ]{{0,40}} )
    | ((?<=ization)|(?<=ization["'])):[ ]?["']?(?P<scheme>[\w-]{{2,20}})[ ]
    # assigned, or in a sentence or a table
    | (?P<sign> [ \t]{{0,40}}(:=|=>(?=[ "'])|:\*\*|[=:>])[ \t]{{0,40}} | :\s{{1,20}}
        | [ ]=[ ]?\(?\s{{1,40}}(?=["'])
        | ([ ](for|of|on)[ ][\w .@-]{{1,40}}?)? ([ ](is|was|to|by|should[ ]be):? | :)\s
        | 's[ ] | (?P<column>, | \t | [ ][ .\t]{{1,80}}) | [ ] ) )

    # In a sentence, words are of no interest. After a sign, any character may follow.
    ( ((?<=[ (=])(?-i:[rbf]))?(?P<quote>\\?["'`]|{APART})(?=[^\n]{{7}})
    | (?<=[=])(?!==?["'\w]{{1,9}}\))(?=\S{{8}})
    | (?![a-z]{{1,11}}[.,]?\s | (?-i:[a-z_]{{4,30}}[.(][a-z_]{{4}}))(?=\S{{8}}) )"""
# The next of several assignments on a line
NEXT_FIELD = r"[,;&](?=(?:[a-z][a-z_.]{2,}|[A-Z][A-Z_]{2,}|[A-Z][a-z]{2,}[A-Za-z ]{0,20})\d?=)"
LONGEST_PASSWORD = 300
IDENTIFIER = r"[A-Za-z_$][\w$.]*"
AFTER_VALUE = r"""\\?["'`]($|[\s,;)\]}]+($|[\s"'])|/?>[\w<]|\s|\\[nr"]|["'`])"""
EXPRESSION = r"""[!*&(\[{$@]{0,2}([A-Za-z_"'][\w$]*)(\??\.[A-Za-z_]|[(\[<"']|->|::|\|\|)"""
COMPARISON = r"==|=[\w$.]+(&&|\|\|)"  # what follows the first sign of one
# An escape ends it, so JSON text stays whole.
ARGUMENT = r"""["']?((?:[^\s"'\\]|\\(?![\s"'\\nrt])){8,})"""


class PasswordPlace(Fields):
    """Where a password stands with no name beside it."""

    anchor: str  # The line of every such place contains this, in either case.
    pattern: str  # Never starts with a space: source has so many that it would be far slower.
    programs: str = ""  # It holds only in a command that matches this.
    least_oddness: float = 0  # for a place where other values stand too
    ahead: str = ""  # what follows a common anchor there, in lower case: it spares most lines
    signs: str = ""  # A text with none of these is spared the compiling of the patterns.


HOST_AHEAD = r"""(?=\[[0-9a-f:]+\]|[\w.${}%-]+(?::[\w${}]+)?(?:[/?,;\s"'`\\)>\]]|$))"""
# It ends before the next URL, so a line of many is read only once.
REST_OF_URL = r'(?:[^ \n":]{0,500}:(?!//)){0,50}[^ \n":]{0,500}'
LOGIN_AHEAD = REST_OF_URL + "@"
DATABASE_AHEAD = (
    r"(?:(?:tcp|unix)\(|/\w|[a-z][a-z0-9-]{0,30}/[a-z_]+(?![\w./])"
    r"|(?://)?(?!sha\d)[\w.-]{1,200}:\d{2,5}\b)"
)
IN_URL = PasswordPlace(
    "://",
    rf"""://[\w.%+~@-]{{0,64}}:(?!\d{{1,5}}[/?,)'])"""
    rf"""([^\s/@"'\\,()]{{6,}}|(?:(?!://)[^\s"\\]){{1,100}}?)@{HOST_AHEAD}""",
    ahead=LOGIN_AHEAD,
    signs="@",
)
CALL_START = r"[\w.]{0,30} ?[=:]? ?[(\[]"
LOGIN_CALL = rf"""{CALL_START}[^()\n]{{1,200}}?, ?["']([^\s"',:]{{8,99}})["'](?=[,)\]])"""
FOREIGN_WORDS = ("密码", "パスワード", "пароль")
PASSWORD_PLACES = (
    PasswordPlace(
        " -p", f"-p(?<= -p) ?{ARGUMENT}", programs=r"mysql|mariadb|sshpass|mongo|login\b"
    ),
    PasswordPlace(" -p", f"-P(?<= -P) ?{ARGUMENT}", programs=r"sqlcmd|\b(un)?zip "),
    PasswordPlace(" -a ", f"-a(?<= -a) {ARGUMENT}", programs="redis-cli "),
    *(
        PasswordPlace(
            f" {flag}",
            rf"""{flag}[ =]?["']?[\w.@-]{{1,64}}:{ARGUMENT}""",
            programs=r"(curl|http)\b",
        )
        for flag in ("-u", "--user")
    ),
    PasswordPlace(
        "--password-stdin", rf"""echo {ARGUMENT}["']? ?\|[^|\n]{{0,200}}--password-stdin"""
    ),
    PasswordPlace("-securestring ", f"-SecureString (?:-String )?{ARGUMENT}"),
    PasswordPlace(
        " password",
        rf"""se {ARGUMENT}["']? (?:as|for) [\w ]{{0,30}}password""",
        programs=r"(?i)\bus$",
    ),
    *(
        PasswordPlace(word, rf"{word} ?[:：=是は] ?[\"']?([!#-&(-\[\]-~]{{8,}})")
        for word in FOREIGN_WORDS
    ),
    # A connection string with no scheme, as Go's MySQL driver and Oracle have it
    PasswordPlace(
        "@",
        r"""(?<![\w./:@-])(?:jdbc:oracle:thin:)?\w{1,32}[:/](?!/)([^\s"'\\]{8,100}?)"""
        f"@{DATABASE_AHEAD}",
        ahead=DATABASE_AHEAD,
    ),
    PasswordPlace("sqlplus ", r"sqlplus (?:-\w+ )*\w+/([^\s@]{8,100})"),
    # A token as a URL's user. Sentry's, which is public, is followed by a project's number.
    PasswordPlace(
        "://",
        r"://([\w-]{20,})(?::[a-z-]*)?@(?![\w.:-]+/\d+\b)",
        least_oddness=0.24,
        ahead=LOGIN_AHEAD,
        signs="@",
    ),
    PasswordPlace(
        "://",
        r"(?:hooks?[./][\w./-]{0,80}?|(?:infura\.io|alchemy\.com|alchemyapi\.io)/v\d)"
        r"(?<![\w-]{20})/([\w-]{24,})(?![\w.-])",
        least_oddness=0.24,
        ahead=REST_OF_URL + "(?:hook|infura|alchemy)",
    ),
    *(
        PasswordPlace(
            word, f"(?i){word}{LOGIN_CALL}", least_oddness=0.1, ahead=CALL_START, signs="\"'"
        )
        for word in ("credential", "auth", "login", "connect", "pdo")
    ),
)
LANDMARKS = {*NAME_WORDS, "private key", *(place.anchor for place in PASSWORD_PLACES)}
PIVOTS = "@-kp_gbc:u"  # rare characters, of which each landmark has one
LONG_TEXT = 150_000  # For less, to compile the passes takes longer than they save.
SECRET_DATA = "kubernetes_secret"
KUBERNETES_SECRET = r"""kind"?: ?"?Secret\b"""
KUBERNETES_DATA = (
    r"""(?:data|Data)"?: ?\{?((?:\s{0,80}"?[\w.-]+"?: ?"?[\w+/=-]+"?,?(?![^\s"}]))+)"""
)
MEDIA_KEYS = ("data", "base64", "blob")
MASK_FORM = r"\[([A-Z][A-Z0-9_]{1,63})_(\d{1,9})\]"
KEY_BEGIN = "-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
KEY_END = "-----END [A-Z0-9 ]{1,40}-----"
LONGEST_KEY = 16_000
KEY_LINE = r"(?<!\\)(?:[A-Za-z0-9+/]|\\/){20,}=*"
# Real, escaped, or both, as at the end of a line of source code
LINE_BREAK = r"\\n[^\w\n]{0,9}\n|\\n|\n"
PERSONAL = {
    "CARD": r"(?<![\w.-])(?:4\d|5[1-5]|2[2-7]|3[47]|6[05])\d\d"
    r"(?:\d{11,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5})\b",
    "IBAN": r"\b[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)\b",
    "SSN": r"(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])",
    "EMAIL": r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?!\dx\.)(?:[\w-]{1,63}\.){1,5}[A-Za-z]{2,24}\b",
    "PHONE": r"(?<![\w+.-])(?:\+[1-9](?:[ ().-]{0,2}\d){9,13}"
    r"|(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4})\b",
}
SHORTEST_RANDOM = 16  # Of a shorter value, one cannot tell that it is random.
SHORTEST_VALUE = 8  # A shorter one would turn up by chance.
# What encoders leave alone: none, Python's two, JavaScript's three, and a URL's own password
URL_KEPT = ("", "~", "~/", "*", "~!'()*", "~!'()*#$&+,/:;=?@", "~!'()*$&+,%")
WRAPPED_BASE64 = r"(?:(?<=[A-Za-z0-9+/]{60})\r?\n[A-Za-z0-9+/]+)*"
SCAFFOLDING = r"""(?ix)
    (^|/) ( _*(tests?|specs?|e2e|fixtures?|mocks?)_* | testdata | testing | cypress | playwright
          | \.github/workflows | \.circleci | \.buildkite | \.devcontainer ) /
    | ( (^|/)(test|conftest|seed|factor|fixture)[^/]* | [._-](tests?|spec|cy|stories)
      | (?-i:[a-z](Tests?|Spec)) ) \.\w+$
    | ( compose[^/]* | (^|/)\.?(gitlab-ci|travis|drone|[a-z]+-pipelines) ) \.ya?ml$
    | (^|/)Jenkinsfile$"""
COLOUR_CODES = {
    "\x1b": r"\x1b(?:\[[0-9;:]{0,40}[mK]|\(B)",
    "\\u001": r"\\u001[bB]\[[0-9;:]{0,40}[mK]",
}
NAMED_LABELS = ("PASSWORD", "SECRET")  # of values that have no shape of their own
LABELS = {*NAMED_LABELS, *PERSONAL, *(known.label for known in FORMATS)}


class Secret:
    """A secret's place in a text. It is `certain` if it needs no name to give it away."""

    known = False  # It is one of the user's own, or holds one.
    mask = ""  # A known value has the same one everywhere.

    def __init__(self, label: str, text: str, start: int, end: int, certain: bool = True) -> None:
        self.label = label
        self.value = text[start:end]
        self.start = start
        self.end = end
        self.certain = certain


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def has_both_cases(text: str) -> bool:
    return text not in (text.lower(), text.upper())


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))


def is_from_a_manual(value: str) -> bool:
    return any(mark in value for mark in DOCUMENTATION)


def odd_pairs(word: str) -> int:
    return sum(after not in FOLLOWERS.get(letter, "") for letter, after in zip(word, word[1:]))


def oddness(value: str) -> float:
    """How unlike words it is, for each character: about 0 for a name, and over 0.4 at random."""
    return oddness_of_start(value[:200])


@lru_cache(maxsize=1 << 8)
def oddness_of_start(value: str) -> float:
    odd = 0.0
    for piece in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w ./-]", value):
        low = piece.lower()
        if len(piece) < 3 or piece.isdigit():
            odd += 0.3 if piece[1:].islower() and not odd_pairs(low) else 0.8
        elif piece.isupper():
            odd += 0.3
        if piece.isalpha():
            odd += odd_pairs(low)
    return odd / max(1, len(value))


def is_hex(value: str) -> bool:
    return not value.strip("0123456789abcdefABCDEF-.")


def is_uuid(value: str) -> bool:
    return len(value) == 36 and value.count("-") == 4 and is_hex(value)


def looks_random(value: str) -> bool:
    """Tell a generated value from an identifier, by how little of it reads as words."""
    if len(value) < SHORTEST_RANDOM or len(set(value[-16:])) < 5 or is_from_a_manual(value):
        return False
    if is_hex(value):
        return len(value) >= 20 and has_letter(value)
    if re.fullmatch(
        r"\w{1,22}(\.\w{1,22})+|.*(Key|[Tt]oken|[Ss]ecret|[Pp]assword)s?(\W.*)?", value[:200]
    ):
        return False
    return oddness(value) > 0.24


def looks_generated(value: str) -> bool:
    """A milder test, for a value whose name leaves little doubt."""
    if len(value) < 10 or len(set(value)) < 5 or is_from_a_manual(value) or is_placeholder(value):
        return False
    if value.isdigit() or (is_hex(value) and value.isalnum()):
        return len(value) >= 12
    return looks_random(value) or oddness(value) > (0.15 if value.isalnum() else 0.22)


def is_placeholder(value: str) -> bool:
    low = value.lower()
    return any(word in low for word in PLACEHOLDER_WORDS)


def literal_part(value: str) -> str:
    """A value less what is filled in later. Nothing, if it only stands for a value."""
    if re.match(REFERENCE, value) or ("[" in value and re.search(MASK_FORM, value)):
        return ""
    if value[:1] == "$" and value[1:].isidentifier() and oddness(value[1:]) < 0.24:
        return ""
    rest = re.sub(INTERPOLATION, "", value[:LONGEST_PASSWORD])
    if rest == value[:LONGEST_PASSWORD]:
        return value
    return rest if looks_generated(rest) else ""


def unescaped(value: str) -> str:
    """Bundlers and Java's property files spell the letters of other languages as escapes."""
    if "\\" not in value:
        return value
    return re.sub(r"\\u([0-9A-Fa-f]{4})|\\x([C-Fc-f][0-9A-Fa-f])", escaped_character, value)


def escaped_character(match: re.Match[str]) -> str:
    return chr(int(match[1] or match[2], 16))


def looks_like_password(value: str) -> bool:
    value = literal_part(value)
    return looks_random(value) or looks_chosen(value)


def looks_chosen(value: str) -> bool:
    """Is it like the passwords that people make up, and no identifier or placeholder?"""
    if len(value) < 8 or not (has_digit(value) and has_letter(value)) or is_placeholder(value):
        return False
    if "/" in value or " " in value:
        return oddness(value) > 0.3
    name = r"[a-z0-9]+([._-][a-z0-9]+)+|[A-Z0-9]+(_[A-Z0-9]+)+|\w+(\.\w+)+"
    return not re.fullmatch(name, value[:200])


def stretches(shape: bytes, length: int) -> Iterator[tuple[int, int]]:
    """The spans of at least this many x in a row, in a text translated by a shape table."""
    end, wanted = 0, b"x" * length
    while (start := shape.find(wanted, end)) >= 0:
        end = shape.find(b" ", start)
        if end < 0:
            end = len(shape)
        yield start, end


def as_bytes(text: str) -> bytes:
    """One byte for each character, so that offsets carry over."""
    return text.encode("ascii", "replace")


class Searchable:
    """A text, with its bytes and its long tokens.

    Any short pattern turns up in an image sooner or later, and a mask there would corrupt it. So
    in `plain` each blob of base64 is filled with ~.
    """

    seen = 0  # characters, by this process

    def __init__(self, text: str) -> None:
        Searchable.seen += len(text)
        PACE.step(1 + len(text) // 400)
        self.text = text
        self.whole = self.plain = plain = as_bytes(text)
        self.runs = list(stretches(plain.translate(TOKEN_BYTES), SHORTEST_KEY))
        pieces, copied = [], 0
        for start, end in self.blobs():
            start += BLOB_HEAD
            pieces += [plain[copied:start], BLOB_FILL * (end - start)]
            copied = end
        if pieces:
            self.plain = b"".join([*pieces, plain[copied:]])

    def blobs(self) -> Iterator[tuple[int, int]]:
        for first, last in [run for run in self.runs if run[1] - run[0] >= BLOB_LENGTH]:
            run = self.plain[first:last]
            for start, end in stretches(run.translate(BLOB_BYTES), BLOB_LENGTH):
                if len(set(run[start : end : (end - start) // BLOB_LENGTH])) > 48:
                    yield first + start, first + end

    @cached_property
    def low(self) -> str:
        return self.plain.lower().decode()

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Where each of the LANDMARKS stands, in either case."""
        low, places = self.low, {}
        is_long = len(low) > 300 and self.seen > LONG_TEXT
        for word in [] if self.text.isascii() else FOREIGN_WORDS:
            if word[0] in self.text:
                places[word] = list(occurrences(word, self.text))
        for word in [] if is_long else [word for word in LANDMARKS if word in low]:
            places[word] = list(occurrences(word, low))
        for pattern, offsets in landmark_passes() if is_long else ():
            for at in map(re.Match.start, PACE.over(pattern.finditer(low))):
                for word, offset in offsets:
                    if low.startswith(word, at - offset):
                        places.setdefault(word, []).append(at - offset)
        return places


def occurrences(word: str, text: str) -> Iterator[int]:
    at = text.find(word)
    while at >= 0:
        yield at
        at = text.find(word, at + len(word))


@lru_cache(maxsize=1)
def landmark_passes() -> list[tuple[re.Pattern[str], list[tuple[str, int]]]]:
    """A pattern that starts with one fixed character is as quick as the search for one word. So
    the landmarks that share a rare character share a pass, each with that character's offset.
    """
    groups: dict[str, list[tuple[str, int]]] = {}
    for word in filter(str.isascii, LANDMARKS):
        pivot = next(char for char in PIVOTS + word if char in word)
        groups.setdefault(pivot, []).append((word, word.index(pivot)))
    passes = []
    for pivot, offsets in groups.items():
        rests = (
            f"{re.escape(word[offset + 1 :])}(?<={re.escape(word)})(?:{ahead_of(word)})"
            for word, offset in offsets
        )
        passes.append((re.compile(f"{re.escape(pivot)}(?={'|'.join(rests)})"), offsets))
    return passes


def ahead_of(landmark: str) -> str:
    """A pattern for what follows a landmark wherever it counts."""
    aheads = unique(place.ahead for place in PASSWORD_PLACES if place.anchor == landmark)
    return "" if landmark in NAME_WORDS else "|".join(aheads)


def odd_tokens(tokens: Iterable[bytes]) -> dict[bytes, int]:
    """The tokens that may hold a key, each with its count of capitals and digits."""
    return {
        token: count
        for token in set(tokens)
        if (count := len(token.translate(None, NOT_IN_EVERY_KEY))) > 1
        and not token.startswith(INTEGRITY)
    }


@cache
def hexless_anchors() -> list[str]:
    anchors = " ".join(anchor for anchor, _ in ANCHORS)
    return anchors.encode().translate(None, HEX_DIGITS).decode().split(" ")


def anchors_in(tokens: bytes) -> list[tuple[bytes, Format]]:
    # Without their hex digits, the ids and hashes of a log leave next to nothing to search.
    sparse = b" ".join(set(tokens.translate(None, HEX_DIGITS).split())).decode()
    likely = [row for row, hexless in zip(ANCHORS, hexless_anchors()) if hexless in sparse]
    return [(anchor.encode(), known) for anchor, known in likely if anchor.encode() in tokens]


def provider_keys(source: Searchable) -> Iterator[Secret]:
    # Every format lies within a long run of token characters, and ordinary text has few of those.
    PACE.step(len(source.runs) // 10)
    tokens = [source.plain[start:end].rstrip(BLOB_FILL) for start, end in source.runs]
    if not (odd := odd_tokens(tokens)):
        return
    for anchor, known in anchors_in(b" ".join(odd)):
        least = 6 if known.faint else 0
        fitting = {token for token in odd if anchor in token and odd[token] >= least}
        for token, (start, end) in zip(tokens, source.runs) if fitting else ():
            if token in fitting and end - start >= known.shortest:
                PACE.step(1 + len(token) // 100)
                yield from keys_in(source, known, start, start + len(token), end)


def keys_in(source: Searchable, known: Format, start: int, blob: int, end: int) -> Iterator[Secret]:
    """The keys that begin in a token. They may go on into the `blob` with which it ends."""
    if source.text[start - 1 : start] == ":":
        start = max(0, start - 15)  # Telegram's token has the bot's number before a colon.
    pattern = pattern_of(known)
    if end > blob + BLOB_LENGTH and not pattern.search(source.text, start, blob + BLOB_LENGTH):
        return
    for match in PACE.over(pattern.finditer(source.text, start, end)):
        if is_key(match, known) and not source.plain.startswith(BLOB_FILL * 2, match.start()):
            yield Secret(known.label, source.text, *match.span())


@cache
def pattern_of(known: Format) -> re.Pattern[str]:
    return re.compile(f"{WORD_START}(?:{known.pattern})")


def is_key(match: re.Match[str], known: Format) -> bool:
    value, tail = match[0], match[0][-20:]
    if len(set(tail)) <= 5 and known.label != "PRIVATE_KEY":
        return False
    if is_from_a_manual(value) or not (tail != tail.lower() or has_digit(tail)):
        return False
    before = match.string[max(0, match.start() - 80) : match.start()]
    is_random = is_hex(tail) or oddness(value) > 0.22
    if known.faint and (before.endswith(("-", "_", ".", "/", "+")) or not is_random):
        return False
    return not is_for_browsers(match.string, *match.span())


def is_for_browsers(text: str, start: int, end: int) -> bool:
    """Google's and Supabase's public keys have the shape of their secret ones."""
    if text.startswith("eyJ", start):
        return any(form in text[start:end] for form in base64_forms('"role":"anon"'))
    if not text.startswith("AIza", start):
        return False
    before, after = text[max(0, start - NEARBY) : start], text[end : end + NEARBY]
    return bool(re.search(FOR_BROWSERS, before + after) or re.search(PUBLIC_NAME, before))


def partners(text: str, key: Secret) -> Iterator[Secret]:
    pattern = re.compile(rf"(?<![\w+/-]){PARTNERS[key.label]}(?![\w+/=-])")
    first, last = max(0, key.start - NEARBY), key.end + NEARBY
    for match in pattern.finditer(text, first, last):
        if match.end() < last and has_both_cases(match[0]) and looks_random(match[0]):
            yield Secret("SECRET", text, *match.span())


def rest_of_key(text: str, head: Secret) -> Iterator[Secret]:
    """The lines that follow a private key's first, where no marker stands before it."""
    first = re.compile(KEY_LINE).match(text, head.start)
    if first and "-----BEGIN" not in text[max(0, head.start - NEARBY) : head.start]:
        yield from cut_key(first, base64_lines(text, head.end, head.end + LONGEST_KEY))


def base64_lines(text: str, start: int, stop: int) -> Iterator[re.Match[str]]:
    """Base64 has both letter cases. Hashes and trace ids have one."""
    found = re.compile(KEY_LINE).finditer(text, start, stop)
    return (line for line in PACE.over(found) if has_both_cases(line[0]))


def ends_of_keys(text: str) -> Iterator[Secret]:
    """The lines before an end marker, as `tail` shows them."""
    for end in PACE.over(re.finditer(KEY_END, text)):
        if "PRIVATE KEY" not in end[0]:
            continue
        first = max(0, end.start() - LONGEST_KEY)
        marker = text.rfind("-----", first, end.start())
        if marker >= 0 and "-----BEGIN" in text[max(0, marker - 50) : marker]:
            continue
        margin = letters(re.split(LINE_BREAK, text[max(0, end.start() - 200) : end.start()])[-1])
        after = end.start()
        for line in reversed(list(base64_lines(text, max(first, marker), after))):
            gap = text[line.end() : after]
            # The very last line may be too short to have been seen.
            if short := after == end.start() and re.search(r"\n\W?[\w+/]{1,19}=*\s*$", gap):
                yield Secret("PRIVATE_KEY", text, line.start(), line.end() + len(gap.rstrip()))
            if not ((short or follows(gap, margin, False)) and looks_random(line[0].rstrip("="))):
                break
            yield Secret("PRIVATE_KEY", text, *line.span())
            after = line.start()


def private_keys(text: str) -> Iterator[Secret]:
    for begin in PACE.over(re.finditer(KEY_BEGIN, text)):
        stop = text.find("-----", begin.end())
        if stop < 0:
            stop = len(text)
        lines = base64_lines(text, begin.end(), stop)
        if end := re.compile(KEY_END).match(text, stop):
            yield from whole_key(begin, list(lines), end)
        else:
            yield from cut_key(begin, lines)


def holds_key(lines: list[re.Match[str]]) -> bool:
    return any(len(line[0]) >= 40 and looks_random(line[0].rstrip("=")) for line in lines)


def whole_key(
    begin: re.Match[str], lines: list[re.Match[str]], end: re.Match[str]
) -> Iterator[Secret]:
    """One secret from marker to marker, unless other lines stand between them."""
    if not holds_key(lines):
        return
    text = begin.string
    first, *inner, last = (
        len(re.findall(LINE_BREAK, text[before.end() : after.start()]))
        for before, after in zip([begin, *lines], [*lines, end])
    )
    # Headers may come before the body. A short line and a checksum may follow it.
    if first <= 6 and last <= 3 and max(inner, default=0) <= 1:
        yield Secret("PRIVATE_KEY", text, begin.start(), end.end())
    else:
        yield from (
            Secret("PRIVATE_KEY", text, *line.span()) for line in lines if len(line[0]) >= 40
        )


def cut_key(begin: re.Match[str], lines: Iterator[re.Match[str]]) -> Iterator[Secret]:
    """A key with no end marker goes on for as long as its lines follow each other."""
    text, start, body = begin.string, begin.start(), key_body(begin, lines)
    if not holds_key(body):
        return
    for before, after in zip(body, body[1:]):
        rest_of_line = re.split(LINE_BREAK, text[before.end() : after.start()])[0]
        if has_letter(rest_of_line):
            yield Secret("PRIVATE_KEY", text, start, before.end())
            start = after.start()
    yield Secret("PRIVATE_KEY", text, start, body[-1].end())


def key_body(begin: re.Match[str], lines: Iterator[re.Match[str]]) -> list[re.Match[str]]:
    text, end = begin.string, begin.end()
    # A listing starts each line alike, with a number, a file's name or a time.
    margin = letters(re.split(LINE_BREAK, text[max(0, begin.start() - 200) : begin.start()])[-1])
    body: list[re.Match[str]] = []
    for line in lines:
        if not follows(text[end : line.start()], margin, is_first=not body):
            break
        width = len((body or [line])[0][0])
        if abs(len(line[0]) - width) > 1:  # A diff may put a + before it.
            is_last = len(line[0]) < width and line[0].count("/") < 4
            if is_last and looks_random(line[0].rstrip("=")):
                body.append(line)
            break
        body.append(line)
        end = line.end()
    return body


def follows(gap: str, margin: str, is_first: bool) -> bool:
    """Does this gap lead to a key's next line? Headers may come before its first."""
    *above, lead = re.split(LINE_BREAK, gap)
    if letters(lead) not in margin or lead.endswith("_"):
        return False
    if is_first:
        return all(letters(row) in margin or ": " in row for row in above[1:])
    return len(above) <= 1


def may_name_a_value(text: str, at: int) -> bool:
    """A quick test that spares most sentences and test reports the compiling of NAMED_VALUE."""
    after = text[at : at + 200]
    if after[:12].lower().startswith(OTHER_WORDS):
        return False
    if not set(after[:80]).isdisjoint("\"'`" + APART):
        return True
    words = (word for word in after.split() if len(word) >= SHORTEST_VALUE)
    return not all(reads_as_a_word(word[:-1] if word[-1] in ".,?!:" else word) for word in words)


@lru_cache(maxsize=1 << 8)
def reads_as_a_word(word: str) -> bool:
    is_plain = word.isalpha() and word[1:].islower()
    return is_plain and odd_pairs(word.lower()) <= len(word) // 8


def named_values(source: Searchable) -> Iterator[Secret]:
    for word in NAME_WORDS:
        places = source.places.get(word)
        if not (places and any(may_name_a_value(source.text, at) for at in PACE.over(places))):
            continue
        match_at, onward = re.compile(NAMED_VALUE).match, 0
        for at in PACE.over(places):
            if at >= onward and (match := match_at(source.text, at)):
                name = TellingName(match)
                if not name.may_hold_a_secret():
                    continue
                for value in ValueBounds(name).readings():
                    if value.end - at > 200:
                        onward = value.end  # Its inside is not searched again.
                    if value.is_secret():
                        yield value.as_secret()
                        break


def quoted_end(text: str, start: int, quote: str) -> int:
    """Where a quoted value ends. A quote that stands in the midst of it does not end it."""
    if quote[0] == "\\":  # JSON within JSON
        inner = rf"(?:[^\\\n{quote[1]}]|\\\\\\.|\\[^{quote[1]}nrt\n])*"
    else:
        inner = rf"(?:[^\\\n{quote}]|\\.?|{quote}(?=\w[^\s{quote}]{{0,99}}{quote}[,;]?(?:\n|$)))*"
    end = match_end(inner, text, start)
    if text.startswith(quote, end) or (quote == APART and end == len(text)):
        return end
    return match_end(rf"[^\s\\{quote[-1]}]*", text, start)


def match_end(pattern: str, text: str, start: int) -> int:
    match = re.compile(pattern).match(text, start)
    return match.end() if match else start


class TellingName:
    """A word such as "password", with what stands before it and what joins it to a value."""

    WINDOW = 120  # how much of its line is looked at

    def __init__(self, match: re.Match[str]) -> None:
        self.match = match
        self.word = match["word"].lower()
        self.sign = match["sign"] or ""
        self.is_password = self.word.startswith(PASSWORD_WORDS)
        self.takes_any_value = self.is_password or self.word.startswith(SECRET_WORDS)
        line = match.string[max(0, match.start() - self.WINDOW) : match.start()].rpartition("\n")[2]
        is_quoted = line.replace('\\"', "").count('"') % 2 == 1
        # It stands in a string, as in JSON text, or in a line too long to tell.
        self.in_string = is_quoted or "\\n" in line or len(line) == self.WINDOW
        line = line.rpartition("\\n")[2]
        before = line.removesuffix(" ").rstrip(ALPHANUMERIC + "_-")
        self.lead = line[len(before) :].rstrip()  # DB_ of DB_PASSWORD, or "api" of "api key"
        self.is_joined = bool(self.lead) and not line.endswith(" ")
        self.before = before if self.is_joined else line  # the whole name, on its line
        self.is_flag = self.is_joined and self.lead.startswith("--")
        # NAME=value, as in an env file, a shell or a listing of the environment
        is_upper = match["word"].isupper() and not (self.is_joined and self.lead.islower())
        self.is_variable = self.sign == "=" and is_upper and not self.before.endswith("(")
        margin = self.before.rstrip(ALPHANUMERIC + "._-")
        self.starts_line = margin.strip(" \t#+-<>") in ("", "export", "set", "ENV")
        words = self.lead and re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", self.lead)
        self.subject = words[-1].lower() if words else ""  # the last word before the telling one
        self.is_certain = self.is_plain() and self.is_assigned()

    def may_hold_a_secret(self) -> bool:
        """Beside a name that may mean anything, only a long token can be random enough."""
        start = self.match.end()
        head = self.match.string[start : start + SHORTEST_RANDOM]
        if (" " in head or "\n" in head) and not self.is_certain:
            return False
        return not self.is_public()

    def is_public(self) -> bool:
        if self.is_password:
            return False
        if self.lead.isupper() and re.search(PUBLIC_NAME, f"{self.lead}KEY="):
            return self.word != "secret"
        if not self.word.startswith(("key", "token")):
            return False
        if self.subject in CODE_THINGS:
            return not self.is_variable
        return self.subject in PUBLIC_THINGS or "public" in self.lead.lower()

    def is_plain(self) -> bool:
        """Does it leave no doubt that its value is a secret?"""
        if self.match["more"] or self.word == "psk":
            return self.is_password and self.sign.strip() in ("=", ":")
        if self.word in ("pass", "pw", "passe"):
            return self.is_joined and (self.is_variable or self.subject in LOGIN_THINGS)
        if self.word == "key":
            return self.lead.lower().rstrip("_-").endswith(KEY_NAMES)
        if self.word == "token":
            is_a_setting = self.is_variable or (self.starts_line and self.sign == ": ")
            return is_a_setting or self.subject in (*KEY_NAMES, "bot", "refresh", "bearer")
        return self.takes_any_value or self.match["word"] == "_SALT"

    def is_assigned(self) -> bool:
        """Is it given its value, and not just followed by one, as in a sentence or a list?"""
        if self.match["block"] or self.is_flag:
            return True
        if self.match["quote"]:
            return bool(self.sign) or self.is_joined or "alue" in self.match[0]
        if self.match["column"]:
            return self.starts_line or (self.is_joined and self.sign != ",")
        return not self.sign or self.sign.strip() in ("=", ":", ">", "is", "is:")

    def is_in_code(self) -> bool:
        """There a bare value is always another name."""
        return self.before.endswith(DECLARATIONS)

    def is_said(self) -> bool:
        """As in "my key is", or in a URL's query"""
        if self.lead:
            return self.lead.lower() in ("my", "our", "this")
        return self.before.endswith(("?", "&"))


class ValueBounds:
    """Where the value beside a name may end."""

    def __init__(self, name: TellingName) -> None:
        self.name = name
        self.text = name.match.string
        self.start = name.match.end()
        self.quote = name.match["quote"] or ""
        if self.has_stray_quote():
            self.start, self.quote = self.start - 1, ""

    def has_stray_quote(self) -> bool:
        """Where a value needs no quotes, one that does not close it is its own first character."""
        name = self.name
        may_be_bare = name.is_variable or name.is_flag or (name.starts_line and not name.in_string)
        if not (may_be_bare and self.quote in ('"', "'", "`") and name.is_certain):
            return False
        end = quoted_end(self.text, self.start, self.quote)
        return not re.match(AFTER_VALUE, self.text[end : end + 9])

    def readings(self) -> Iterator[NamedValue]:
        """The widest first."""
        ends = self.quoted_ends() if self.quote else self.bare_ends()
        for end in unique(ends):
            if end - self.start >= SHORTEST_VALUE:
                yield NamedValue(self.name, self.start, end, is_quoted=bool(self.quote))

    def quoted_ends(self) -> Iterator[int]:
        end = quoted_end(self.text, self.start, self.quote)
        yield end
        yield min(end, match_end(r"""[!#-&(-\[\]-_a-~]*""", self.text, self.start))

    def bare_ends(self) -> Iterator[int]:
        name = self.name
        if (name.is_variable or name.is_certain) and name.sign not in (":", ">"):
            token = self.whole_token()
            if name.is_variable or not is_code(token):
                yield self.start + len(token)
        # Among code and prose, a value ends at any bracket.
        end = match_end(rf"{BARE}*(&(?![\w.-]{{1,40}}[=;]){BARE}+)?", self.text, self.start)
        value = self.text[self.start : end].rstrip(".:?*|")
        if name.sign == ":" and "@" in value:
            value = without_address(value, name.before + name.lead)
        if not self.text.startswith(("(", "["), end):
            yield self.start + len(value)

    def whole_token(self) -> str:
        """A bare value that may hold any character but a space"""
        name, opener = self.name, self.name.before[-1:]
        end = match_end(rf"\S{{0,{LONGEST_PASSWORD}}}", self.text, self.start)
        if end - self.start == LONGEST_PASSWORD:
            return ""
        token = self.within_field(self.within_quotes(self.text[self.start : end]))
        after = self.text[self.start + len(token) : end + 1]
        fills_line = name.starts_line and after in ("", "\n", "\r")
        if fills_line or name.is_flag or (opener == '"' and after.startswith('"')):
            return token
        closers = "".join(pair[1] for pair in ("()", "[]", "{}") if pair[0] in name.before)
        return token.rstrip(",;." + closers)

    def within_quotes(self, token: str) -> str:
        """A bare value may stand inside a string, which ends it, as does an escaped line end."""
        before = self.name.before
        if before.endswith('\\"'):
            return token.partition('\\"')[0]
        if self.name.in_string:
            token = token[: match_end(r'([^"\\]|\\[^nrt])*', token, 0)]
        for quote in "'`":
            if before.count(quote) % 2:
                return token.partition(quote)[0]
        return token

    def within_field(self, token: str) -> str:
        """It may be one field of several, as in a query or a connection string."""
        name = self.name
        if name.before.endswith(("?", "&", ";")):
            token = token.partition(name.before[-1].replace("?", "&"))[0]
        if name.sign == "=" and not (name.is_variable and name.starts_line):
            return re.split(NEXT_FIELD, token)[0]
        return token


class NamedValue:
    """A value beside a name. The less the name tells, the more random a secret must look."""

    def __init__(self, name: TellingName, start: int, end: int, is_quoted: bool) -> None:
        self.name = name
        self.text = name.match.string
        self.start = start
        self.end = end
        self.is_quoted = is_quoted
        self.value = unescaped(literal_part(self.text[start:end]))

    def as_secret(self) -> Secret:
        """A block goes on, and so does a value that a backslash continues."""
        end, block = self.end, self.name.match["block"]
        if block:
            indent = block.rpartition("\n")[2]
            end = match_end(rf"(\r?\n{indent}\S{{5,}}(?=\r?\n|$))*", self.text, end)
        elif self.text.startswith("\\\n", end - 1):
            end = match_end(rf"(\n *{BARE}+\\?(?=\n|$))*", self.text, end)
        label = "PASSWORD" if self.name.is_password else "SECRET"
        return Secret(label, self.text, self.start, end, certain=False)

    def is_secret(self) -> bool:
        if not self.value or self.is_code():
            return False
        if not self.name.is_certain:
            found = self.is_random_key()
        elif " " in self.value:
            found = self.is_phrase()
        else:
            found = self.is_password()
        return found and not (self.is_public() or self.is_an_id() or self.is_cut_short())

    def is_code(self) -> bool:
        if self.is_quoted:  # In "bad token: "+name, the quote ends a string.
            is_only_quote = self.name.match[0].count('"') == 1
            return self.name.in_string and is_only_quote and self.value.startswith("+")
        if self.name.is_variable:
            return False
        value = self.text[self.start : self.end]
        is_flag = value.startswith("--") and value.islower()
        if is_flag or (self.name.sign == "=" and re.match(COMPARISON, value)):
            return True
        return self.name.is_in_code() or is_code(value) or self.is_identifier()

    def is_identifier(self) -> bool:
        name = self.value.rstrip(",;)")
        is_argument = "(" in self.name.before or self.name.before.isspace()
        if (self.name.sign == "=" and not is_argument) or not re.fullmatch(IDENTIFIER, name):
            return False
        goes_on = name != self.value or self.text.startswith((",", ";", ")", " }", "}"), self.end)
        name = re.sub(r"\$+(\w$)?|\d\d?$", "", name)  # as bundlers tell equal names apart
        if re.search("[a-z.](Key|Pwd|Pass|Auth)([A-Z0-9]|$)", name):
            return True
        if goes_on:
            return oddness(name) < 0.36
        is_camel_case = name[:1].islower() and has_both_cases(name)
        return self.name.sign == " = " and is_camel_case and oddness(name) < 0.24

    def is_password(self) -> bool:
        name, value = self.name, self.value
        if name.is_variable and name.takes_any_value and not name.match["more"]:
            return is_chosen_setting(value)
        if is_label(value):
            return False
        if name.is_password and value.count("-") >= 3 and value.replace("-", "").isalpha():
            return is_passphrase(value.split("-")) and not is_placeholder(value)
        if name.takes_any_value or name.is_variable:
            return looks_generated(value) or looks_chosen(value)
        return looks_random(value) or (looks_generated(value) and oddness(value) > 0.24)

    def is_phrase(self) -> bool:
        """A password with spaces, and no label or message"""
        value, words = self.value, self.value.split()
        if is_placeholder(value) or len(value) > LONGEST_PASSWORD or not value.isascii():
            return False
        if any(looks_chosen(word) or is_jumbled(word) for word in words):
            return len(words) <= 6 or oddness(value) > 0.3
        if list(map(len, words)) == [4, 4, 4, 4] and value.islower():
            return oddness(value) > 0.1  # as Google shows an app's password
        is_setting = self.name.is_variable or self.name.word == "passphrase"
        return is_setting and self.name.takes_any_value and is_passphrase(words)

    def is_random_key(self) -> bool:
        """Beside a name that may mean anything, only a random value counts."""
        name, value = self.name, self.value
        if not is_random_token(value):
            return False
        if (name.match["more"] or name.word == "keys") and not set(value).isdisjoint("|\\"):
            return name.is_variable  # It is a pattern.
        return self.fits_its_name()

    def fits_its_name(self) -> bool:
        name = self.name
        if name.sign == "," or (name.match["word"] == "PASS" and not name.is_joined):
            return name.is_variable  # It is an item of a list, or a test's result.
        if name.word.startswith("key") and not name.is_plain():
            return name.is_variable or name.is_said() or self.is_vendors_key()
        if name.word in ("_salt", "_seed"):
            return name.match["word"].isupper() and name.is_assigned()
        return bool(name.sign or self.is_quoted or name.match["scheme"]) or not self.value.isalpha()

    def is_vendors_key(self) -> bool:
        """Such as mailgun_key, weatherKey or algolia.key"""
        name, value = self.name, self.value
        if len(value) < 20 or "." in value or (name.subject == "primary" and is_hex(value)):
            return False
        if name.is_joined:
            return self.is_quoted or name.starts_line
        return name.starts_line and name.before.endswith(".") and not self.is_quoted

    def is_public(self) -> bool:
        is_contract_address = self.value.startswith("0x") and len(self.value) == 42
        is_fingerprint = (self.name.subject, self.name.word) == ("gpg", "key") and is_hex(
            self.value
        )
        return (
            is_contract_address
            or is_fingerprint
            or is_for_browsers(self.text, self.start, self.end)
        )

    def is_an_id(self) -> bool:
        """A hash or a UUID names many things, so it needs a name that tells more."""
        name, value = self.name, self.value
        if name.is_variable or not is_hex(value):
            return False
        if name.word == "pass" or (is_uuid(value) and name.word in ("key", "auth")):
            return not name.is_plain() and (name.is_joined or is_uuid(value))
        if is_uuid(value) and name.word == "token":
            return name.subject in ONE_OFF_THINGS
        return name.sign == " " and self.is_in_prose()

    def is_in_prose(self) -> bool:
        name = self.name
        subject = name.lead.lower().rstrip("_-")
        in_header = name.word == "bearer" or name.before.endswith("ization: ")
        is_named = subject.endswith(KEY_NAMES) or name.is_said() or subject != name.lead.lower()
        return subject == "signing" or not (
            in_header or is_named or "-" in subject or "_" in subject
        )

    def is_cut_short(self) -> bool:
        is_short = self.end - self.start < 32 and not self.name.is_password
        return is_short and "..." in self.text[self.end - 3 : self.end + 3]


def is_random_token(value: str) -> bool:
    return " " not in value and value.isascii() and looks_random(value) and not is_label(value)


def is_label(value: str) -> bool:
    """One word of some language, as in the translation of a form"""
    if value.isascii():
        return value.isalpha() and value.istitle()
    is_latin = all(char < "\u0370" or not char.isalpha() for char in value)
    return not (is_latin and (has_digit(value) or has_both_cases(value[1:])))


def is_code(token: str) -> bool:
    """Is a bare value an expression: a call, an index or an attribute of names that read well?"""
    if token.startswith(('("', "('", '["', "['", '{"', "{'")):
        return True
    start = re.match(EXPRESSION, token)
    if not start or not set(token[1:]).isdisjoint("@#^~"):
        return False
    if len(start[1]) > 3 and ("_" in start[1] or oddness(start[1]) < 0.15):
        return True
    names = " ".join(re.findall(r"[A-Za-z]\w+", token))
    return len(names) > len(token) * 0.4 and oddness(names) < 0.2


def is_jumbled(word: str) -> bool:
    return len(word) >= 6 and has_both_cases(word[1:]) and oddness(word) > 0.2


def is_chosen_setting(value: str) -> bool:
    """Whatever an env file gives as a password is one, but for a default or a placeholder."""
    if looks_generated(value) or looks_chosen(value):
        return True
    if is_placeholder(value) or is_from_a_manual(value) or is_code(value) or "/" in value:
        return False
    words = re.findall("[A-Z]?[a-z]+", value)
    if is_jumbled(value) or (words and not set(value).isdisjoint("!@#%^&*?")):
        return True
    return len(value) >= 12 and (is_passphrase(words) or (value.isalpha() and len(words) == 1))


def is_passphrase(words: list[str]) -> bool:
    plain = {word.lower() for word in words}
    return len(plain) >= 3 and plain.isdisjoint(SENTENCE_WORDS)


def without_address(value: str, before: str) -> str:
    """In https://x-access-token:VALUE@host/path the user is a telling name. The rest is public."""
    if re.search(r"://[\w.%+~@-]*$", before):
        login = re.match(r"([^@]*(?:@[^@/]*)*)@", value)
    else:
        login = re.match(r"([^@]*)@[\w-]+(\.[\w-]+)+[/:]", value)
    return login[1] if login else value


def placed_passwords(source: Searchable, places: Sequence[PasswordPlace]) -> Iterator[Secret]:
    for place in [place for place in places if place.anchor in source.places]:
        if place.signs and not any(sign in source.text for sign in place.signs):
            continue
        for match in matches_in_commands(source, place):
            if is_placed_password(match[1], place):
                certain = place is IN_URL and looks_random(match[1])
                yield Secret("PASSWORD", source.text, *match.span(1), certain=certain)


def is_placed_password(value: str, place: PasswordPlace) -> bool:
    if place.least_oddness:
        is_odd = oddness(value) > place.least_oddness or (is_hex(value) and len(value) >= 32)
        return is_odd and not is_uuid(value) and looks_like_password(value)
    return looks_like_password(value) or (value.isalnum() and looks_generated(value))


def lines_with(source: Searchable, place: PasswordPlace) -> Iterator[tuple[int, int]]:
    """The stretches of a text, none longer than a line, that lie around a place's anchor."""
    text, end, anchors = source.text, 0, source.places[place.anchor]
    if place.ahead:
        follows_at, length = re.compile(place.ahead).match, len(place.anchor)
        anchors = [at for at in PACE.over(anchors) if follows_at(source.low, at + length)]
    for at in PACE.over(anchors):
        if at >= end:
            start = max(text.rfind("\n", end, at) + 1, end, at - NEARBY)
            end = text.find("\n", at)
            if end < 0:
                end = len(text)
            yield start, end


def matches_in_commands(source: Searchable, place: PasswordPlace) -> Iterator[re.Match[str]]:
    text, seen, applies = source.text, 0, not place.programs
    for first, last in lines_with(source, place):
        for match in PACE.over(re.compile(place.pattern).finditer(text, first, last)):
            if place.programs:
                # The command began after the last separator, or is that of the match before.
                since = text[seen : match.start() + 1].replace("\\\n", "  ")
                start = max(map(since.rfind, "|;&\n")) + 1
                applies = (applies and not start) or bool(re.search(place.programs, since[start:]))
                seen = match.start()
            if applies:
                yield match


def ends_a_kind(text: str, at: int) -> bool:
    """Is the word "secret" at this place that of `kind: Secret`?"""
    around = text[max(0, at - 9) : at + 7]
    return "kind" in around and bool(re.search(KUBERNETES_SECRET, around))


def kubernetes_data(text: str) -> Iterator[Secret]:
    """All the data of a Secret is secret, whatever its names."""
    PACE.step(len(text) // 200)
    start = 0
    for document in re.split(r"(?m)^(?=---$|- apiVersion)", text):
        if re.search(KUBERNETES_SECRET, document):
            for data in PACE.over(re.finditer(KUBERNETES_DATA, document)):
                if not document.endswith("meta", 0, data.start()):
                    values = re.compile(r': ?"?([\w+/=-]{12,})')
                    for value in values.finditer(text, start + data.start(1), start + data.end()):
                        if looks_generated(value[1]):
                            yield Secret("SECRET", text, *value.span(1), certain=False)
        start += len(document)


def personal_data(text: str) -> Iterator[Secret]:
    for label, pattern in PERSONAL.items():
        PACE.step(len(text) // 200)
        for match in PACE.over(re.finditer(pattern, text, re.ASCII)):
            if has_valid_checksum(label, match[0].replace(" ", "").replace("-", "")):
                yield Secret(label, text, *match.span())


def has_valid_checksum(label: str, plain: str) -> bool:
    if label == "CARD":  # Luhn
        weighted = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(plain)))
        return sum(number // 10 + number % 10 for number in weighted) % 10 == 0
    if label == "IBAN":
        return int("".join(str(int(char, 36)) for char in plain[4:] + plain[:4])) % 97 == 1
    return True


class Sieve:
    """Tells which of many strings a text may hold, by reading it as machine words of one size."""

    FEW = 6  # To seek so many strings one by one is quicker.

    def __init__(self, size: int, stride: int) -> None:
        self.size = size
        self.stride = stride
        self.shortest = size + stride - 1  # Such a string covers a word that starts on the stride.
        self.strings: list[str] = []
        self.by_word: dict[int, list[str]] = {}

    def add(self, string: str, data: bytes) -> None:
        self.strings.append(string)
        for end in range(len(data), len(data) - self.stride, -1):  # Keys differ most at the end.
            word = int.from_bytes(data[end - self.size : end], sys.byteorder)
            self.by_word.setdefault(word, []).append(string)

    def sift(self, data: bytes) -> list[str]:
        if len(self.strings) <= self.FEW:
            return self.strings
        padded, length = memoryview(data + bytes(16)), len(data) // 8 * 8 + 8
        found: set[int] = set()
        for offset in range(0, self.size, self.stride):
            part = padded[offset : offset + length]
            found |= self.by_word.keys() & (part.cast("Q") if self.size == 8 else part.cast("I"))
        return unique(string for word in found for string in self.by_word[word])


class Sieves:
    """Sieves for strings of any length, which read a text less its `common` characters.

    With those deleted from both, a text that holds a string still does.
    """

    def __init__(self, common: bytes) -> None:
        self.common = common
        self.sieves = Sieve(8, stride=8), Sieve(4, stride=4), Sieve(4, stride=1)
        self.too_common: list[str] = []  # for any sieve
        self.count = 0

    def rest_of(self, data: bytes) -> bytes:
        return data.translate(None, self.common) if self.common else data

    def add(self, string: str) -> None:
        self.count += 1
        rest = self.rest_of(as_bytes(string))
        if fitting := [sieve for sieve in self.sieves if len(rest) >= sieve.shortest]:
            fitting[0].add(string, rest)
        else:
            self.too_common.append(string)

    def sift(self, data: bytes) -> list[str]:
        rest = self.rest_of(data)
        found = self.too_common + [string for sieve in self.sieves for string in sieve.sift(rest)]
        if not self.common or len(found) * len(rest) > 4 * Needles.SOME * len(data):
            return found
        return [string for string in found if self.rest_of(as_bytes(string)) in rest]


class Needles:
    """Finds many strings, each of 8 characters or more, in about the time that a few would take."""

    FEW, SOME = 4, 32  # So many strings are sought one by one: at once, and after the sieves.
    SHORT_TEXT = 16_000  # For less text, that is quicker than to make the sieves.
    # Without these, prose and code leave little to sift. Logs and data are sifted whole.
    COMMON = b" \t\n_.,:;()\"'=-/0acdefghilmnoprstu"
    # Every string holds a piece that starts on the stride.
    PIECE, STRIDE = 5, 4

    def __init__(self) -> None:
        self.strings: dict[str, None] = {}
        self.for_words, self.for_data = Sieves(self.COMMON), Sieves(b"")
        self.sought = 0  # about how much text has been searched

    def add(self, string: str) -> None:
        self.strings[string] = None

    def likely(self, text: str, data: bytes) -> list[str]:
        self.sought += len(text) + 100
        if len(self.strings) <= self.FEW or self.sought < self.SHORT_TEXT:
            return list(self.strings)
        data = data or as_bytes(text)
        sample = data[::61]
        is_wordy = len(self.for_words.rest_of(sample)) * 4 <= len(sample)
        sieves = self.for_words if is_wordy else self.for_data
        if sieves.count < len(self.strings):
            for string in list(self.strings)[sieves.count :]:
                sieves.add(string)
        return sieves.sift(data)

    def places(self, text: str, data: bytes = b"") -> Iterator[tuple[int, str]]:
        """`data` is the text as bytes, if the caller has made that already."""
        strings = self.likely(text, data)
        if len(strings) > self.SOME and len(text) >= self.SHORT_TEXT:
            yield from self.through_pieces(set(strings), text)
            return
        for string in strings:
            if string in text:
                yield from ((at, string) for at in occurrences(string, text))

    def through_pieces(self, strings: set[str], text: str) -> Iterator[tuple[int, str]]:
        """One pass, however many of the strings the text holds."""
        size = self.PIECE
        pieces: dict[str, set[tuple[int, int]]] = {}  # each with its offsets and strings' lengths
        for string in strings:
            for offset in range(self.STRIDE):
                pieces.setdefault(string[offset : offset + size], set()).add((offset, len(string)))
        for at in [at for at in range(0, len(text), self.STRIDE) if text[at : at + size] in pieces]:
            for offset, length in pieces[text[at : at + size]]:
                start = at - offset
                if start >= 0 and text[start : start + length] in strings:
                    yield start, text[start : start + length]


class Values:
    """Values that are secret wherever they stand, since a telling name gave them away once."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}

    @cached_property
    def needles(self) -> Needles:
        return Needles()

    def places(self, text: str) -> Iterable[tuple[int, str]]:
        return self.needles.places(text) if self.labels else ()

    def add(self, secret: Secret) -> None:
        if len(secret.value) >= SHORTEST_VALUE:
            self.labels.setdefault(secret.value, secret.label)
            self.needles.add(secret.value)

    def secrets_in(self, text: str) -> Iterator[Secret]:
        for start, value in PACE.over(self.places(text)):
            end = start + len(value)
            # A chosen password may be a part of another word, as postgres1 is of postgres16.
            if stands_alone(text, start, end) or looks_random(value):
                yield Secret(self.labels[value], text, start, end, certain=False)


def url_forms(value: str) -> Iterator[str]:
    """Encoders differ in what they leave alone, in their letter case, and in their spaces."""
    others = [char for char in set(value) if char not in ALPHANUMERIC + "-_."]
    data = {char: char.encode("utf-8", "replace") for char in others}
    for kept in URL_KEPT if others else ():
        for style in ("%%%02X", "%%%02x"):
            table = {
                ord(char): style * len(data[char]) % tuple(data[char])
                for char in others
                if char not in kept
            }
            yield value.translate(table)
            yield value.translate({**table, ord(" "): "+"})


def escaped_forms(value: str) -> Iterator[str]:
    """As JSON has it, once or twice over, as PHP and Go write JSON, and as Python shows text."""
    if value.isalnum() and value.isascii():
        return
    for form in (json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]):
        yield form
        yield json.dumps(form)[1:-1]
        yield form.replace("/", "\\/")
        yield form.replace("&", "\\u0026").replace("<", "\\u003c").replace(">", "\\u003e")
    yield repr(value)[1:-1]
    yield repr(value.encode("utf-8", "replace"))[2:-1]


def markup_forms(value: str) -> Iterator[str]:
    form = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    yield form
    for apostrophe in ("'", "&#39;", "&#x27;"):
        yield form.replace('"', "&quot;").replace("'", apostrophe)


def base64_forms(value: str) -> Iterator[str]:
    """What a value alone decides of its base64, at each of the three offsets that it may have."""
    from binascii import b2a_base64

    data = value.encode("utf-8", "replace")
    for offset, mixed in enumerate((0, 2, 3)):
        form = b2a_base64(bytes(offset) + data)[mixed : (offset + len(data)) * 4 // 3].decode()
        yield form
        yield form.replace("+", "-").replace("/", "_")


def own_forms(value: str) -> Iterator[str]:
    """The value itself. One of several lines may be shown with other line ends, or in part."""
    yield value
    if "\n" in value:
        yield value.replace("\n", "\r\n")
        yield from (line for line in value.split() if looks_random(line.rstrip("=")))


ENCODINGS = own_forms, url_forms, escaped_forms, markup_forms, base64_forms


def encodings_in(text: str) -> Encodings:
    """The forms that a text may hold. For a short one, making the others would be most work."""
    if len(text) >= Needles.SHORT_TEXT:
        return ENCODINGS
    has_run = b"x" * 9 in as_bytes(text).translate(BLOB_BYTES)
    signs = True, "%" in text or "+" in text, "\\" in text, "&" in text and ";" in text, has_run
    return tuple(forms for forms, is_there in zip(ENCODINGS, signs) if is_there)


class Known:
    """The user's own secrets, each with its variable's name. They are secret in any text."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.masks: dict[str, str] = {}
        self.labels: dict[str, str] = {}
        counts: dict[str, int] = {}
        for value, name in values.items():
            if len(value) >= SHORTEST_VALUE:
                label = self.labels[value] = as_label(name)
                counts[label] = counts.get(label, 0) + 1
                self.masks[value] = f"[{label}_{counts[label]}]"
        self.searches: dict[Encodings, tuple[Needles, dict[str, tuple[str, bool]]]] = {}

    def search_for(self, encodings: Encodings) -> tuple[Needles, dict[str, tuple[str, bool]]]:
        """The strings to seek, and for each its value and whether it is base64."""
        if encodings not in self.searches:
            needles, meanings = Needles(), {}
            for forms in encodings:
                for value in self.masks:
                    for form in forms(value):
                        if form not in meanings:
                            meanings[form] = value, forms is base64_forms
                            needles.add(form)
            self.searches[encodings] = needles, meanings
        return self.searches[encodings]

    @property
    def spellings(self) -> Iterable[str]:
        """Every form of every value."""
        return self.search_for(ENCODINGS)[1]

    def secrets_in(self, text: str, data: bytes = b"") -> list[Secret]:
        return list(self.search(text, data)) if self.masks else []

    def search(self, text: str, data: bytes) -> Iterator[Secret]:
        needles, meanings = self.search_for(encodings_in(text))
        for start, form in PACE.over(needles.places(text, data)):
            value, is_base64 = meanings[form]
            end = start + len(form)
            if is_base64:
                start, end = with_shared_digits(text, start, end)
            elif is_wordlike(value) and not stands_alone(text, start, end):
                continue
            secret = Secret(self.labels[value], text, start, end)
            secret.value, secret.mask, secret.known = value, self.masks[value], True
            yield secret


def wrapped_base64(source: Searchable) -> Iterator[tuple[int, int]]:
    """The spans where base64 goes on over several lines"""
    done = 0
    for start, end in source.runs:
        if end - start >= 60 and start >= done:
            done = match_end(WRAPPED_BASE64, source.text, end)
            if done > end:
                yield start, done


def known_secrets(source: Searchable, known: Known | None) -> list[Secret]:
    if not (known and known.masks):
        return []
    found = known.secrets_in(source.text, source.whole)
    for start, end in wrapped_base64(source):
        joined = Without(r"\r?\n", source.text[start:end])
        for secret in joined.placed(known.secrets_in(joined.text)):
            secret.start += start
            secret.end += start
            found.append(secret)
    return found


def as_label(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        name = "".join(char if char in ALPHANUMERIC else "_" for char in name)
    label = name.upper()[-60:].strip("_").lstrip("0123456789_")
    return label if len(label) > 1 else "SECRET"


def is_wordlike(value: str) -> bool:
    """Such a password may be a part of another word, as postgres1 is of postgres16."""
    word = value.rstrip("0123456789")
    return not word or (word.islower() and reads_as_a_word(word))


def with_shared_digits(text: str, start: int, end: int) -> tuple[int, int]:
    """In base64 the digit on each side of a value holds some of its bits too."""
    digits = ALPHANUMERIC + "+/-_"
    if start and text[start - 1] in digits:
        start -= 1
    if end < len(text) and text[end] in digits:
        end += 1
    padding = text[end : end + 2]
    return start, end + len(padding) - len(padding.lstrip("="))


class Without:
    """A text less what a pattern matches, from which places lead back to the whole text."""

    def __init__(self, pattern: str, whole: str) -> None:
        PACE.step(len(whole) // 400)
        self.pattern = pattern
        self.whole = whole
        self.text = re.sub(pattern, "", whole)

    def placed(self, secrets: Iterable[Secret]) -> list[Secret]:
        if not (found := list(secrets)):
            return found
        from bisect import bisect_left, bisect_right

        cuts, removed = [], [0]
        for match in re.finditer(self.pattern, self.whole):
            cuts.append(match.start() - removed[-1])
            removed.append(removed[-1] + len(match[0]))
        for secret in found:
            secret.start += removed[bisect_right(cuts, secret.start)]
            secret.end += removed[bisect_left(cuts, secret.end)]
        return found


def stands_alone(text: str, start: int, end: int) -> bool:
    after = text[end : end + 1]
    if after.isalnum() and after.isascii():
        return False
    return bool(re.compile(WORD_START + "|(?<= -p)").match(text, start))


def shaped_secrets(source: Searchable) -> list[Secret]:
    text, keys = source.text, list(provider_keys(source))
    found = [*keys, *placed_passwords(source, [IN_URL])]
    for key in PACE.over(keys):
        if key.label in PARTNERS:
            found += partners(text, key)
        elif key.label == "PRIVATE_KEY":
            found += rest_of_key(text, key)
    if "private key" in source.places:
        found += private_keys(text)
        found += ends_of_keys(text)
    return found


def find_keys(text: str, known: Known | None = None) -> list[Secret]:
    """The secrets that need no name to give them away, in order."""
    source = Searchable(text)
    keys = [secret for secret in shaped_secrets(source) if secret.certain]
    return without_overlaps(text, keys + known_secrets(source, known))


def find_secrets(
    text: str, personal: bool = False, values: Values | None = None, known: Known | None = None
) -> list[Secret]:
    """Every secret in a text, in order and without overlaps, in linear time.

    `values` are those of earlier texts, and gain those of this one.
    """
    if len(text) < SHORTEST_VALUE:
        return []
    for sign, code in COLOUR_CODES.items():
        if sign[0] in text and sign in text and (bare := Without(code, text)).text != text:
            return bare.placed(uncoloured_secrets(bare.text, personal, values, known))
    return uncoloured_secrets(text, personal, values, known)


def uncoloured_secrets(
    text: str, personal: bool, values: Values | None, known: Known | None
) -> list[Secret]:
    source = Searchable(text)
    found = shaped_secrets(source) if source.runs or source.places else []
    if source.places:
        found += placed_passwords(source, PASSWORD_PLACES)
        found += named_values(source)
        if any(ends_a_kind(text, at) for at in source.places.get("secret", ())):
            found += kubernetes_data(text)
    if personal:
        found += personal_data(text)
    values = values or Values()
    for secret in found:
        if secret.label in NAMED_LABELS:
            values.add(secret)
    found += values.secrets_in(text)
    found += known_secrets(source, known)
    return without_overlaps(text, found)


@lru_cache(maxsize=1)
def secrets_of(text: str, personal: bool, known: Known | None) -> list[Secret]:
    """Several stages ask about an action's text, which may be megabytes long."""
    return find_secrets(text, personal, known=known)


def without_overlaps(text: str, found: list[Secret]) -> list[Secret]:
    """Secrets that overlap become one, under the label of the first."""
    if len(found) < 2:
        return found
    merged: list[Secret] = []
    grown: set[Secret] = set()
    found.sort(key=lambda item: (item.start, not item.known, not item.certain, -item.end))
    for secret in found:
        if not merged or secret.start >= merged[-1].end:
            merged.append(secret)
            continue
        merged[-1].known |= secret.known
        if secret.end > merged[-1].end:
            merged[-1].end = secret.end
            grown.add(merged[-1])
    for secret in grown:
        secret.value = text[secret.start : secret.end]
    return merged


def is_made_up(path: str, secret: Secret) -> bool:
    """Tests, CI and Compose files need passwords, and people make those up on the spot."""
    if secret.known or secret.label not in NAMED_LABELS or not re.search(SCAFFOLDING, path):
        return False
    return len(secret.value) < 16 or not looks_random(secret.value)


# ==== Masks =======================================================================================


class MaskNames:
    """Gives each value one mask, numbered by first appearance. Maskers that share one agree."""

    def __init__(self) -> None:
        self.masks: dict[str, str] = {}
        self.counts: dict[str, int] = {}
        self.taken: set[str] = set()  # masks that a text held already, for values unknown here

    def key(self, secret: Secret) -> str:
        return secret.value

    def name(self, secret: Secret) -> str:
        if secret.mask:
            self.taken.add(secret.mask)
            return secret.mask
        key = self.key(secret)
        while key not in self.masks:
            self.counts[secret.label] = self.counts.get(secret.label, 0) + 1
            mask = f"[{secret.label}_{self.counts[secret.label]}]"
            if mask not in self.taken:
                self.masks[key] = mask
        return self.masks[key]


class Masker:
    """Replaces secrets with masks like [GITHUB_TOKEN_1], and leaves all else as it is.

    A value that a name gave away in one text is masked in all that follow.
    """

    LONGEST_KEPT = 200  # The rows of a table repeat such texts, so their searches are kept.

    def __init__(
        self,
        personal: bool = False,
        keep: Callable[[Secret], bool] = lambda secret: False,
        names: MaskNames | None = None,
        known: Known | None = None,
    ) -> None:
        self.personal = personal
        self.known = known
        self.keep = keep
        self.names = names or MaskNames()
        if known:
            self.names.taken.update(known.masks.values())
        self.values = Values()
        self.masks: dict[str, str] = {}
        self.found: list[Secret] = []  # one for each value
        self.searches: dict[tuple[str, int], list[Secret]] = {}

    @property
    def labels(self) -> list[str]:
        return unique(secret.label for secret in self.found)

    def text(self, text: str, name: str = "") -> str:
        """Mask a text. `name` is the key that holds it, which may show it to be a secret."""
        if len(text) < SHORTEST_VALUE and not self.personal:
            return text
        lead = name and f"{name[-60:]}={APART}"
        whole = lead + text
        if secrets := self.secrets_in(whole):
            return self.replace(whole, secrets, len(lead))
        return text

    def secrets_in(self, text: str) -> list[Secret]:
        """A search holds until a further value is given away."""
        secrets = self.searches.get((text, len(self.values.labels)))
        if secrets is None:
            secrets = find_secrets(text, self.personal, self.values, self.known)
            if len(text) <= self.LONGEST_KEPT and len(self.searches) < 10_000:
                self.searches[text, len(self.values.labels)] = secrets
        return secrets

    def replace(self, whole: str, secrets: list[Secret], start: int = 0) -> str:
        """A text from `start` on, with these secrets of it masked."""
        end, pieces = start, []
        if "[" in whole:
            self.names.taken.update(mask[0] for mask in re.finditer(MASK_FORM, whole))
        for secret in PACE.over(secrets):
            if secret.end <= start:
                continue
            if secret.value not in self.masks:
                if self.keep(secret):
                    continue
                self.masks[secret.value] = self.names.name(secret)
                self.found.append(secret)
            pieces += [whole[end : secret.start], self.masks[secret.value]]
            end = secret.end
        return "".join([*pieces, whole[end:]])

    def data(self, value: Any, name: str = "") -> Any:
        """Mask every string of a JSON value, and keep its shape."""
        PACE.step()
        if isinstance(value, dict):
            return {
                self.text(key): self.data(item, name_of(value, key, name))
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.data(item, name) for item in value]
        if not isinstance(value, str):
            return value
        if name in MEDIA_KEYS and re.fullmatch("[A-Za-z0-9+/_-]{999,}=*", value):
            return value  # A chance match inside an image would corrupt it.
        return self.text(value, name)


class Outliner(Masker):
    """For a hash that tells calls apart. There the length of a very long text will do."""

    def text(self, text: str, name: str = "") -> str:
        return str(len(text)) if len(text) > 100_000 else super().text(text, name)


def name_of(fields: Json, key: str, above: str) -> str:
    """The name that judges a field's value. All the data of a Kubernetes Secret is secret."""
    if above == SECRET_DATA or (key in ("data", "stringData") and fields.get("kind") == "Secret"):
        return SECRET_DATA
    return holder(fields, key)


CUT_MARGIN = 24_000  # The whole of a secret that straddles a cut must be seen, to be masked.
SALT_DIGITS, SLOW_ROUNDS = 6, 100_000
MOST_FINGERPRINTS = 8  # for one event: each is slow, and a late block of a prompt may be ignored


@lru_cache(maxsize=1 << 10)
def fingerprint(subject: str, salt: str = "") -> str:
    """The form in which a digest may be shown or stored: a salt, and a hash that slows guessing."""
    import hashlib

    salt = salt or digest(HOME, str(os.path.isdir(HOME) and os.stat(HOME).st_ino))[:SALT_DIGITS]
    seasoning = f"fg fingerprint {salt}".encode()
    slow = hashlib.pbkdf2_hmac("sha256", subject.encode(), seasoning, SLOW_ROUNDS)
    return salt + slow.hex()[: 16 - SALT_DIGITS]


def printable(text: str, limit: int = 600, known: Known | None = None) -> str:
    """Make outside text fit to show: masked, cut in the middle, with no control characters."""
    reach = limit + CUT_MARGIN
    unseen = max(0, len(text) - 2 * reach - 1)
    text = Masker(known=known).text(f"{text[:reach]}\n{text[-reach:]}" if unseen else text)
    if len(text) > limit:
        head, tail = text[: limit * 2 // 3], text[-limit // 3 :]
        text = f"{head} [... {len(text) - limit + unseen} more characters ...] {tail}"
    return "".join(map(visible, text))


def visible(char: str) -> str:
    if char.isprintable() or char == "\n":
        return char
    return " " if char.isspace() else "?"


# ==== State and audit =============================================================================

AUDIT_LOG = STATE + "/audit.jsonl"
AUDIT_FILE_SIZE, AUDIT_FILES = 5 << 20, 4
RECORD_LIFE = 24 * 3600
MOST_PRUNED = 500


def open_state(path: str, flags: int) -> int:
    if not os.path.isabs(STATE):
        raise OSError(0, "there is no home folder", path)
    if not os.path.lexists(STATE + "/records"):
        os.makedirs(STATE, 0o700, exist_ok=True)
        os.makedirs(STATE + "/records", 0o700, exist_ok=True)
    return open_regular(path, flags | os.O_RDWR | os.O_CREAT)


def try_lock(fd: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)


def lock(fd: int, seconds: float) -> None:
    """Lock a file until it is closed, or raise OSError after waiting."""
    give_up = time.monotonic() + seconds
    while True:
        try:
            return try_lock(fd)
        except (BlockingIOError, PermissionError):
            if time.monotonic() > give_up:
                raise
            time.sleep(0.005)


class Record:
    """A small JSON object in the state folder. It is locked while in use, and lives for a day.

    State only ever saves work. A record that is damaged or out of reach reads as empty, and a
    failed save is ignored. A record with no key is never stored.
    """

    persists = True  # A command that promises to change nothing switches this off.

    def __init__(self, *key: str, wait: float = 1) -> None:
        self.path = f"{STATE}/records/{digest(*key)}" if key and self.persists else ""
        self.wait = wait
        self.fd = -1
        self.saved = ""  # stays empty unless the lock is held

    def __enter__(self) -> Json:
        try:
            if self.path:
                self.fd = open_state(self.path, 0)
                lock(self.fd, self.wait)
                stored = os.read(self.fd, os.fstat(self.fd).st_size).decode("ascii", "replace")
                checksum, _, body = stored.partition(" ")
                self.saved = body if checksum == digest(body) else "{}"
        except OSError:
            pass
        self.data: Json = dict(json.loads(self.saved or "{}"))
        return self.data

    def __exit__(self, *error: object) -> None:
        try:
            if self.saved and (body := json.dumps(self.data)) != self.saved:
                os.lseek(self.fd, 0, os.SEEK_SET)
                os.ftruncate(self.fd, os.write(self.fd, f"{digest(body)} {body}".encode()))
        except OSError:
            pass
        if self.fd >= 0:
            os.close(self.fd)


def prune_records() -> None:
    """Once an hour, drop expired records, a few at a time: a host waits for this process to end."""
    marker, now, dropped = STATE + "/pruned", time.time(), 0
    try:
        if os.path.exists(marker) and abs(now - os.path.getmtime(marker)) < 3600:
            return
        with os.scandir(STATE + "/records") as entries:
            for entry in entries:
                age = now - entry.stat(follow_symlinks=False).st_mtime
                if age > RECORD_LIFE and not entry.is_dir():
                    os.unlink(entry.path)
                    dropped += 1
                if dropped == MOST_PRUNED:
                    return
        os.close(open_state(marker, 0))
        os.utime(marker)
    except OSError:
        pass


def carry_news(notice: str, *chat: str, hold: bool) -> str:
    """A chat's waiting news with this notice added. With `hold`, it all waits for a later event."""
    with Record("news", *chat) as news:
        lines = f"{news.pop('text', '')}\n{notice}".strip().split("\n")
        notice = "\n".join(unique(lines))[-9000:]
        if hold:
            news["text"] = notice
    return notice


def audit_line(action: Action, verdict: Verdict, started: float) -> Json:
    first = verdict.findings[0] if verdict.findings else Finding("", "")
    return {
        "v": 2,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "host": action.host,
        "event": printable(action.event, 60),
        "kind": action.kind,
        "tool": printable(action.tool, 80, action.known),
        "decision": verdict.decision,
        "rule": first.rule,
        "rules": unique(finding.rule for finding in verdict.findings),
        "path": printable(first.path, 300, action.known),
        "workspace": printable(action.workspace, 300, action.known),
        "chat": digest(action.host, action.chat)[:12],
        "secrets": unique(finding.label for finding in verdict.findings if finding.label)[:50],
        "trace": verdict.trace,
        "duration_ms": round((time.monotonic() - started) * 1000, 1),
        "fireguard": verdict.fireguard,
        "probe": action.is_probe,
    }


def ends_mid_line(log: BinaryIO, size: int) -> bool:
    """A full disk may have cut the last line short. Another hook's is cut only for a moment."""
    log.seek(max(0, size - 1))
    if size == 0 or log.read(1) == b"\n":
        return False
    time.sleep(0.02)
    return log.seek(0, os.SEEK_END) == size


def rotate_log() -> None:
    with Record("rotation"):
        if os.path.getsize(AUDIT_LOG) <= AUDIT_FILE_SIZE:
            return  # Another hook was first.
        names = [AUDIT_LOG, *(f"{AUDIT_LOG}.{number}" for number in range(1, AUDIT_FILES))]
        # Windows renames no open file. A try that fails leaves a gap, and the next only fills that.
        gaps = [at for at, name in enumerate(names) if not os.path.exists(name)]
        gap = min(gaps, default=len(names) - 1)
        for at in range(gap, 0, -1):
            os.replace(names[at - 1], names[at])


def audit(action: Action, verdict: Verdict, started: float) -> None:
    """Append one line of metadata. The log never changes a verdict, so its own faults end here."""
    if not action.settings.audit:
        return
    line = json.dumps(audit_line(action, verdict, started)).encode() + b"\n"
    try:
        # Windows appends by a seek and then a write, so there hooks must take turns.
        turn = Record("rotation") if sys.platform == "win32" else Record()
        with turn, open(open_state(AUDIT_LOG, os.O_APPEND), "r+b", buffering=0) as log:
            size = log.seek(0, os.SEEK_END)
            log.write(b"\n" + line if ends_mid_line(log, size) else line)
        if size > AUDIT_FILE_SIZE:
            rotate_log()
    except OSError:
        pass


# ==== Chats =======================================================================================
#
# A chat's record holds:
#   v        its version
#   began    when fg first saw the chat
#   day      the day of its last event, which keeps the record alive
#   roots    its workspace
#   denied   the calls that were denied last, each with its trace
#   masks    how many masks of each label it has seen
#   move     the last command that moved its shell
#   reports  whether the host tells when a command has run

CHAT_VERSION, MOST_DENIED, MOST_MASKS = 1, 100, 5000
SAME_ACTION_SECONDS = 60  # Events further apart are not about one action.


def chat_record(host: str, chat: str) -> Record:
    return Record("chat", host, chat)


def open_chat(host: str, chat: str, roots: list[str], pin: bool) -> Json:
    """A chat's record. `roots` become its workspace if it has none, or with `pin`."""
    with chat_record(host, chat) as memory:
        # Events with no chat id may come from any chat, so they share nothing but a folder.
        strange = chat == UNNAMED_CHAT and memory.get("roots") != roots
        if memory.get("v") != CHAT_VERSION or strange:
            memory.clear()
            memory.update(v=CHAT_VERSION, began=time.time(), roots=roots)
        if pin and roots != memory["roots"]:
            memory.update(roots=roots, move=None)
        memory["day"] = int(time.time() // (RECORD_LIFE // 2))
    return memory


def is_recent(moment: float, seconds: float) -> bool:
    return 0 <= time.time() - moment < seconds


def asker_of(action: Action) -> str:
    """Several installs, and several events of one install, may see the same call."""
    return digest(action.settings.path, action.event, *sys.argv)


def call_digest(action: Action) -> str:
    return digest(json.dumps(Outliner(known=action.known).data(action.call), sort_keys=True))


def call_key(action: Action) -> str:
    return (action.call_id or "")[:200] or call_digest(action)


def repeats(move: Json, action: Action) -> bool:
    """Is this another event about the command that made the move? Not all carry the call's id."""
    if action.call_id and move["id"]:
        same_call = action.call_id == move["id"]
    else:
        same_call = is_recent(move["time"], SAME_ACTION_SECONDS)
    is_new_asker = asker_of(action) not in move["askers"]
    return same_call and is_new_asker and move["call"] == call_digest(action)


def kept_folders(action: Action) -> tuple[list[str], str]:
    """Where the chat's shell may be now, and where it was before that, if this is known."""
    start, move = list(action.roots[:1]), action.memory.get("move")
    if not move:
        return start, ""
    before = ""
    if move["ran"] is False or repeats(move, action):
        folders = move["from"]
    elif move["ran"] is None and action.memory.get("reports"):
        # The user may have refused it, or it runs in a shell of its own.
        folders = move["to"] + move["from"]
    else:
        folders = move["to"]
        if len(move["from"]) == 1:
            before = move["from"][0]
    there = [folder for folder in unique(folders) if os.path.isdir(folder)]
    return there or unique(folders + start), before


def note_move(action: Action, memory: Json, denied: bool) -> None:
    move = memory.get("move")
    if move and repeats(move, action):
        move["askers"].append(asker_of(action))
        if denied:
            move["ran"] = False
        return
    kept, to = kept_folders(action)[0], list(action.ends_in)
    if to == list(action.folders):
        to += kept  # A command that was given its folder may or may not leave the shell there.
    if not denied and set(to) != set(kept):
        memory["move"] = {
            "call": call_digest(action),
            "id": action.call_id,
            "askers": [asker_of(action)],
            "from": kept,
            "to": unique(to),
            "ran": None,
            "time": time.time(),
        }


def note_verdict(action: Action, verdict: Verdict) -> None:
    """Keep what later events of the chat must know about this one."""
    denied = verdict.decision == "deny"
    if action.call is None or not (denied or action.ends_in or action.memory.get("denied")):
        return
    key = call_key(action)
    with chat_record(action.host, action.chat) as memory:
        denials = memory.get("denied", {})
        denied |= denials.pop(key, "") == verdict.trace  # by another install
        if denied:
            denials[key] = verdict.trace
        memory["denied"] = dict(list(denials.items())[-MOST_DENIED:])
        if action.ends_in:
            note_move(action, memory, denied)


def note_result(action: Action) -> list[Finding]:
    """A call is over. Raise the alarm if it ran although it was denied."""
    if action.call is None or not (action.memory.get("denied") or action.folders):
        return []
    with chat_record(action.host, action.chat) as memory:
        if action.folders:
            memory["reports"] = True
            if (move := memory.get("move")) and move["call"] == call_digest(action):
                move["ran"] = action.ran
        trace = memory.get("denied", {}).pop(call_key(action), "")
    if not (trace and action.ran):
        return []
    reason = (
        f"A call that was denied (trace {trace}) ran all the same. "
        "A plugin or another hook may have approved it."
    )
    return [GUARD_BYPASSED.finding(reason)]


class ChatMasks(MaskNames):
    """Masks that tell values apart over a whole chat, although each event is a new process."""

    def __init__(self, action: Action, secrets: list[Secret], taken: set[str]) -> None:
        super().__init__()
        self.taken = taken
        secrets = [secret for secret in secrets if not secret.mask]
        self.keys = {secret.value: digest(secret.value) for secret in secrets}
        # A quick hash gives a password away. A few get the slow one, and the rest are forgotten.
        guessable = [
            each for each in secrets if each.known or each.label in (*NAMED_LABELS, *PERSONAL)
        ]
        for number, secret in enumerate(guessable):
            quick = self.keys.pop(secret.value)
            if number < MOST_FINGERPRINTS:
                self.keys[secret.value] = fingerprint(quick)
        chat = action.host, action.chat
        with chat_record(*chat) as memory, Record("masks", *chat) as known:
            self.counts, self.masks = memory.setdefault("masks", {}), dict(known)
            for secret in secrets:
                self.name(secret)
            known.update({key: self.masks[key] for key in self.keys.values()})
            for key in list(known)[:-MOST_MASKS]:
                del known[key]

    def key(self, secret: Secret) -> str:
        return self.keys.get(secret.value) or " " + secret.value


class TwoPassMasker(Masker):
    """For `masked_in_chat`, which would else search a long text again."""

    LONGEST_KEPT = MAX_PAYLOAD


def masked_in_chat(action: Action, masker: Masker, value: Any) -> Any:
    """Mask a value again, now that `masker` has seen all of it, with the masks of its chat."""
    if action.call_id is not None:
        masker.names = ChatMasks(action, masker.found, masker.names.taken)
    masker.masks, masker.found = {}, []
    return masker.data(value)


def note_masks(action: Action) -> None:
    """A prompt's masks were made in another chat, so this one must not give them out again."""
    if "[" in action.text and (masks := re.findall(MASK_FORM, action.text)):
        with chat_record(action.host, action.chat) as memory:
            counts = memory.setdefault("masks", {})
            for label, number in masks:
                if label in LABELS and int(number) < MOST_MASKS:
                    counts[label] = max(int(number), counts.get(label, 0))


# ==== FireGuard ===================================================================================

FIREGUARD_BLOCK = "Blocked by Fireraven FireGuard."
PAUSE_AFTER, PAUSE_SECONDS = 2, 20
BUSY, RETRY_SECONDS = (429, 502, 503, 504), 0.2
OUTAGE, NO_CREDITS, REJECTED = "outage", "credits", "rejected"  # the kinds of a service's failure


class ServiceError(Exception):
    """A service gave no usable answer. The message is ours: its error body is never shown."""

    def __init__(self, message: str, status: int = 0, kind: str = OUTAGE) -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


class Response(Fields):
    status: int
    text: str
    retry_after: str


class Answer(Fields):
    """What came of asking FireGuard."""

    status: str = "skipped"  # as in a Verdict
    findings: Sequence[Finding] = ()
    masked_text: str | None = None  # its own copy of a prompt, with no personal data


@lru_cache(maxsize=1)
def tls_context() -> Any:
    """Loading the system's certificates takes over 20 ms, so a process keeps them."""
    import ssl

    return ssl.create_default_context()


def opener_for(url: str) -> Any:
    """It follows no redirect, so the key can never be sent on to another address."""
    import urllib.request as web

    opener = web.OpenerDirector()
    # A proxy has a loopback of its own, and would see plain http in clear.
    if not is_loopback(url_host(url)):
        opener.add_handler(web.ProxyHandler())
    if url.lower().startswith("https"):
        opener.add_handler(web.HTTPSHandler(context=tls_context()))
    else:
        opener.add_handler(web.HTTPHandler())
    return opener


def fetch(
    url: str, body: Json | None, headers: dict[str, str], seconds: float, most: int = 4 << 20
) -> Response:
    """One HTTP exchange, of at most `most` bytes. Wrap it in `within`, as a reply can drip."""
    from http.client import HTTPException
    from urllib.request import Request

    opener = opener_for(url)
    headers = {"Content-Type": "application/json", "User-Agent": "fg", **headers}
    try:
        request = Request(url, None if body is None else json.dumps(body).encode(), headers)
        with opener.open(request, timeout=seconds + 0.5) as response:
            # Python 3.9 fills a buffer of all the size that is asked for, so it is read in pieces.
            data = bytearray()
            while piece := response.read(min(1 << 16, most - len(data))):
                data += piece
            retry_after = response.headers.get("Retry-After", "")
            return Response(response.status, data.decode("utf-8", "replace"), retry_after)
    except (OSError, ValueError, AttributeError, HTTPException) as error:
        raise ServiceError(f"is unreachable ({cause_of(error)})") from None


def cause_of(error: Exception) -> str:
    from ssl import SSLCertVerificationError

    cause = getattr(error, "reason", error)
    if isinstance(cause, SSLCertVerificationError):
        return "untrusted certificate"
    return type(cause).__name__


def retry_delay(retry_after: str) -> float:
    """The seconds that a Retry-After header asks for. It holds a number or a date."""
    from email.utils import mktime_tz, parsedate_tz

    if re.fullmatch(r"\d+(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    if (date := parsedate_tz(retry_after)) and date[0] < 3000:
        return max(0, mktime_tz(date) - time.time())
    return RETRY_SECONDS


def post(settings: Settings, path: str, query: dict[str, str], body: Json, give_up: float) -> Json:
    """Call FireGuard. If it is busy it gets a second try, where the wait ends before `give_up`."""
    from urllib.parse import urlencode

    url = f"{settings.api_url}/public/fireguard/v1/{path}?{urlencode(query, errors='replace')}"
    headers = {"X-Api-Key": settings.api_key}
    response = fetch(url, body, headers, settings.request_timeout)
    if response.status in BUSY and not is_out_of_credits(response):
        delay = retry_delay(response.retry_after)
        if time.monotonic() + delay < give_up:
            time.sleep(delay)
            response = fetch(url, body, headers, settings.request_timeout)
    return reply_of(response)


def is_out_of_credits(response: Response) -> bool:
    """FireGuard has no one status for this, and some of its errors tell it only in their body."""
    says_so = response.status >= 400 and "credits" in response.text.lower()
    return response.status in (402, 412) or says_so


def reply_of(response: Response) -> Json:
    status = response.status
    if status == 413:
        raise TooLarge("FireGuard refused its size (HTTP 413)")
    if is_out_of_credits(response):
        raise ServiceError(f"is out of credits (HTTP {status})", status, NO_CREDITS)
    if status in (401, 403):
        raise ServiceError(f"rejected the API key (HTTP {status})", status, REJECTED)
    if status in (400, 404, 422):
        raise ServiceError(f"is unavailable (HTTP {status}; check {PROJECT})", status)
    if not 200 <= status < 300:
        raise ServiceError(f"is unavailable (HTTP {status})", status)
    try:
        return as_dict(json.loads(response.text))
    except (ValueError, RecursionError):
        raise ServiceError("is unavailable (its reply is not JSON)") from None


def open_conversation(settings: Settings, chat: str, give_up: float) -> str:
    query = {"project_id": settings.project_id, "conversation_copilot_id": chat}
    conversation = post(settings, "conversation_copilot", query, {"name": "fg"}, give_up).get("id")
    if not isinstance(conversation, (str, int)) or conversation == "":
        raise ServiceError("is unavailable (its reply names no conversation)")
    return str(conversation)[:200]


def check_input(settings: Settings, chat: str, text: str, lost: str = "") -> Json:
    """Send one text to the chat's conversation. That is opened on first use, or if it is `lost`."""
    give_up = time.monotonic() + settings.request_timeout
    with Record("conversation", settings.service, chat, wait=settings.request_timeout) as record:
        if fresh := record.get("id", lost) == lost:
            record["id"] = open_conversation(settings, chat, give_up)
    # All the history that is sent is scored and billed, so one bad text would taint later checks.
    history = [{"role": "user", "content": text}]
    body = {"messages_history": history, "execution_mode": settings.mode}
    try:
        reply = post(settings, "input_guardrails", {"conversation_id": record["id"]}, body, give_up)
    except ServiceError as error:
        if fresh or lost or error.status not in (400, 404, 410):
            raise
        return check_input(settings, chat, text, lost=record["id"])
    if input_id := as_dict(reply.get("input_request")).get("id"):
        with Record("input", settings.service, chat) as latest:
            latest.update(conversation=record["id"], id=str(input_id)[:200])
    return reply


def violation_text(row: Json) -> str:
    """What a failed policy or check says, or else its name."""
    for key in ("policy_violation_message", "security_violation_message"):
        if isinstance(row.get(key), str) and row[key].strip():
            return str(row[key])
    name = row.get("name") or row.get("id")
    if name and "policies" not in row:
        return f'It breaks the policy "{name}".'
    return ""


def failed_checks(reply: Json) -> list[Json]:
    """In fast mode any block may be absent or null, and a safe result may carry a message too."""
    policies = as_dict(reply.get("policies_guardrail_results"))
    rows = [policies, as_dict(reply.get("security_guardrail_results"))]
    if isinstance(policies.get("policies"), list):
        rows = [*map(as_dict, policies["policies"]), *rows]
    return [row for row in rows if row.get("is_safe") is False]


def reply_findings(reply: Json, kind: str, strict: bool = False) -> list[Finding]:
    """Read a verdict. With `strict`, as in the vendor's newest client, only `true` overrides."""
    failed = failed_checks(reply)
    personal = as_dict(reply.get("pii_guardrail_results")).get("is_safe") is False
    override = reply.get("override")
    level = DENY if override is False or (strict and override is not True) else ASK
    if failed or (reply.get("is_safe") is False and not personal):
        reason = printable(" ".join(unique(filter(None, map(violation_text, failed)))), 1000)
        return [Finding(FIREGUARD_VIOLATION.id, reason, level=level)]
    if personal:
        level = {"prompt": DENY, "mcp": level, "fetch": level}.get(kind, AUDIT)
        reason = "FireGuard found personal data in it."
        return [FIREGUARD_PERSONAL_DATA.finding(reason, level=level)]
    if reply.get("is_safe") is not True:
        raise ServiceError("is unavailable (its reply holds no verdict)")
    return []


def timeouts_in_a_row(settings: Settings, health: Json) -> int:
    """Another install's shorter time-outs do not count."""
    if health.get("waited", 0) < settings.request_timeout:
        return 0
    return int(health["timeouts"])


def pause_left(settings: Settings, health: Json) -> float:
    """The seconds for which calls to FireGuard are still paused, or 0."""
    if not settings.fails_open or timeouts_in_a_row(settings, health) < PAUSE_AFTER:
        return 0
    age: float = time.time() - health["time"]
    return PAUSE_SECONDS - age if 0 <= age < PAUSE_SECONDS else 0


def ask_fireguard(action: Action, text: str) -> Answer:
    """Ask about an already masked text, unless it was found safe just now, or calls are paused."""
    settings, chat, limit = action.settings, action.chat, action.settings.request_timeout
    safe_key = ("safe", settings.service, settings.mode, chat, text)
    with Record(*safe_key) as safe:
        if is_recent(safe.get("time", 0), settings.cache_seconds):
            return Answer("cached")
    with Record("health", settings.service) as health:
        timeouts = timeouts_in_a_row(settings, health)
    if pause_left(settings, health):
        return Answer("paused", [unchecked(action, ServiceError(health["cause"]))])
    try:
        reply = within(limit, lambda: check_input(settings, chat, text))
        findings = reply_findings(reply, action.kind, strict=settings.enterprise)
    except ServiceError as error:
        return failed_answer(action, error, timeouts=0)
    except TimeoutError:
        late = ServiceError(f"is unavailable (timed out after {limit:g} s)")
        return failed_answer(action, late, timeouts + 1)
    except TooLarge as refused:
        return Answer("failed", [too_large(refused)])
    if health.get("timeouts"):
        with Record("health", settings.service) as health:
            health["timeouts"] = 0
    if findings:
        return Answer("unsafe", findings, masked_prompt(action, reply, findings[0]))
    with Record(*safe_key) as safe:
        safe["time"] = time.time()
    return Answer("safe")


def masked_prompt(action: Action, reply: Json, finding: Finding) -> str | None:
    if action.kind != "prompt" or finding.rule != FIREGUARD_PERSONAL_DATA.id:
        return None
    masked = reply["pii_guardrail_results"].get("masked_text")
    return masked if isinstance(masked, str) else None


def failed_answer(action: Action, error: ServiceError, timeouts: int) -> Answer:
    waited = action.settings.request_timeout
    with Record("health", action.settings.service) as health:
        health.update(time=time.time(), cause=str(error), timeouts=timeouts, waited=waited)
    return Answer("failed", [unchecked(action, error)])


def unchecked(action: Action, error: ServiceError) -> Finding:
    """Apply the fail mode. Failing open warns a chat once for each kind of failure."""
    if not action.settings.fails_open:
        reason = f"FireGuard {error}, and FIRERAVEN_FAIL_MODE is closed."
        return FIREGUARD_UNAVAILABLE.finding(reason, level=DENY)
    with Record("told", action.chat) as told:
        level = AUDIT if error.kind in told else WARN
        told[error.kind] = True
    reason = f"FireGuard {error}, so actions pass without its check. Local rules still apply."
    return FIREGUARD_UNAVAILABLE.finding(reason, level=level)


def check_output(action: Action) -> None:
    """Send text that an agent made to FireGuard's output check, and log it. It blocks nothing."""
    settings, started, limit = action.settings, time.monotonic(), action.settings.request_timeout
    with Record("input", settings.service, action.chat) as latest:
        if not latest:
            return
    output = Masker(settings.personal, known=action.known).text(action.text)[:MAX_FIREGUARD_TEXT]
    body = {"input_id": latest["id"], "output": output, "execution_mode": settings.mode}
    query = {"conversation_id": latest["conversation"]}
    give_up = started + limit
    try:
        reply = within(limit, lambda: post(settings, "output_guardrails", query, body, give_up))
        findings = reply_findings(reply, "output")
        status = "unsafe" if findings else "safe"
    except (ServiceError, TimeoutError, TooLarge):
        findings, status = [], "failed"
    audit(action, Verdict("audit", findings, new_trace(), fireguard=status), started)


# ==== Desktop =====================================================================================

MAC_DIALOG = """on run argv
set answer to display dialog (item 1 of argv) with title "fg" buttons {"Deny", "Allow"} \
default button "Deny" with icon caution giving up after (item 2 of argv as integer)
return button returned of answer
end run"""
MAC_NOTICE = 'on run argv\ndisplay notification (item 1 of argv) with title "fg"\nend run'
WINDOWS_NOTICE = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; "
    "$n = New-Object System.Windows.Forms.NotifyIcon; "
    "$n.Icon = [System.Drawing.SystemIcons]::Shield; $n.Visible = $true; "
    "$n.ShowBalloonTip(10000, 'fg', $env:FG_NOTICE, 'Warning'); Start-Sleep 10; $n.Dispose()"
)
# Each with the variable that names its display
UNIX_CLIPBOARDS = {
    ("wl-copy",): "WAYLAND_DISPLAY",
    ("xclip", "-selection", "clipboard"): "DISPLAY",
    ("xsel", "-b", "-i"): "DISPLAY",
}
CLIPBOARD_SECONDS = 0.3  # in all: a block that comes late may be ignored


def which(*names: str) -> str:
    ending = ".exe" if sys.platform == "win32" else ""
    for name in names:
        for folder in filter(os.path.isabs, os.get_exec_path()):
            path = os.path.join(folder, name + ending)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return ""


def has_display() -> bool:
    named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or bool(named)


def can_show_dialog() -> bool:
    return sys.platform in ("win32", "darwin") or (
        has_display() and bool(which("zenity", "kdialog"))
    )


def as_markup(text: str) -> str:
    return re.sub(r"[<>&\\]", lambda match: f"&#{ord(match[0])};", text)


def launch(command: list[str], data: bytes = b"", wait: float = 0, **variables: str) -> bool:
    """Start a program that holds none of the host's pipes. With `wait`, say if it succeeded."""
    import subprocess

    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **variables},
            start_new_session=not wait,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if wait:
            within(wait, lambda: process.communicate(data))
        elif process.stdin:
            with process.stdin:
                process.stdin.write(data)
        return not wait or process.returncode == 0
    except TimeoutError:
        process.kill()
    except (OSError, ValueError):
        pass
    return False


def dialog_command(text: str, seconds: float) -> tuple[list[str], bytes]:
    """The program that shows the dialog, and what it prints on Allow."""
    if sys.platform == "darwin":
        return ["osascript", "-e", MAC_DIALOG, text, str(int(seconds) or 1)], b"Allow"
    if zenity := which("zenity"):
        buttons = ["--ok-label=Allow", "--cancel-label=Deny", "--default-cancel"]
        look = ["--question", "--title=fg", "--no-markup", *buttons]
        return [zenity, *look, f"--timeout={int(seconds) + 2}", f"--text={text}"], b""
    # kdialog's button boxes make Yes the default, and No exits as an error does. A menu is safe.
    page = as_markup(re.sub(r"(.{70}\S*) ", "\\1\n", text)).replace("\n", "<br>")
    menu = ["--menu", f"<qt>{page}</qt>", "Deny", "Deny", "Allow", "Allow"]
    return [which("kdialog"), "--title=fg", "--default=Deny", *menu], b"Allow"


if sys.platform == "win32":

    def message_box_allows(text: str, seconds: float) -> bool:
        """A timer presses No. The box's own message loop runs it, so nothing outlasts the call."""
        import ctypes
        from ctypes.wintypes import BOOL, DWORD, HWND, LPARAM, UINT, WPARAM

        user = ctypes.windll.user32
        yes, no, wm_command = 6, 7, 0x111
        style = 0x4 | 0x30 | 0x100 | 0x1000  # Yes and No, a warning, No as the default, on top

        def press_no(window: int, unused: int) -> bool:
            user.PostMessageW(HWND(window), wm_command, WPARAM(no), LPARAM(0))
            return True

        def time_is_up(*unused: object) -> None:
            for_each = ctypes.WINFUNCTYPE(BOOL, HWND, LPARAM)(press_no)
            user.EnumThreadWindows(_thread.get_native_id(), for_each, LPARAM(0))

        on_timer = ctypes.WINFUNCTYPE(None, HWND, UINT, WPARAM, DWORD)(time_is_up)
        if not (timer := user.SetTimer(None, WPARAM(0), int(seconds * 1000), on_timer)):
            return False
        try:
            return bool(user.MessageBoxW(None, text, "fg", style) == yes)
        finally:
            user.KillTimer(None, WPARAM(timer))

    def set_windows_clipboard(text: str) -> bool:
        """clip.exe would have to guess the text's encoding, and may be late."""
        import ctypes
        from ctypes.wintypes import HANDLE

        user, kernel = ctypes.WinDLL("user32"), ctypes.WinDLL("kernel32")
        user.CreateWindowExW.restype = kernel.GlobalAlloc.restype = HANDLE
        kernel.GlobalLock.restype = HANDLE
        movable, unicode_text = 0x2, 13
        data = (re.sub(r"\r?\n", "\r\n", text) + "\0").encode("utf-16-le", "replace")
        # Only a window can own the clipboard. This one is never shown.
        owner = HANDLE(
            user.CreateWindowExW(0, "STATIC", None, 0, 0, 0, 0, 0, None, None, None, None)
        )
        try:
            if not user.OpenClipboard(owner):
                return False
            memory = HANDLE(kernel.GlobalAlloc(movable, ctypes.c_size_t(len(data))))
            ctypes.memmove(kernel.GlobalLock(memory), data, len(data))
            kernel.GlobalUnlock(memory)
            return bool(user.EmptyClipboard() and user.SetClipboardData(unicode_text, memory))
        finally:
            user.CloseClipboard()
            user.DestroyWindow(owner)


def human_allows(text: str, seconds: float) -> bool:
    """Show the dialog. Only a choice of Allow returns True. The text is never read as markup."""
    import subprocess

    text = re.sub(r"(\S{80})(?=\S)", "\\1\n", text)  # A long word pushes the buttons out of sight.
    if sys.platform == "win32":
        return message_box_allows(text, seconds)
    command, allow = dialog_command(text, seconds)
    env = {**os.environ, "LC_ALL": "C.UTF-8"}  # zenity refuses text outside its locale's alphabet.
    try:
        result = subprocess.run(command, input=b"", capture_output=True, timeout=seconds, env=env)
    except (OSError, ValueError, subprocess.SubprocessError):
        return False
    return result.returncode == 0 and allow in result.stdout


def notify(text: str) -> None:
    text = "fg: " + printable(text.removeprefix("fg: "))
    if sys.platform == "win32":
        launch([which("powershell"), "-NoProfile", "-Command", WINDOWS_NOTICE], FG_NOTICE=text)
    elif sys.platform == "darwin":
        launch(["osascript", "-e", MAC_NOTICE, text])
    elif program := which("notify-send"):
        launch([program, "--", "fg", as_markup(text)])
    elif has_display() and (program := which("zenity")):
        launch([program, "--notification", "--timeout=10", f"--text={as_markup(text)}"])
    elif has_display() and (program := which("kdialog")):
        launch([program, "--title", "fg", "--passivepopup", as_markup(text), "10"])


def copy_to_clipboard(text: str) -> bool:
    if sys.platform == "win32":
        return set_windows_clipboard(text)
    others = [command for command, display in UNIX_CLIPBOARDS.items() if os.environ.get(display)]
    data, give_up = text.encode("utf-8", "replace"), time.monotonic() + CLIPBOARD_SECONDS
    for name, *flags in [("pbcopy",), *others]:
        left, program = give_up - time.monotonic(), which(name)
        if left > 0 and program and launch([program, *flags], data, left, LC_CTYPE="UTF-8"):
            return True
    return False


# ==== Files that an action names ==================================================================

PATH_KEYS = (
    "path",
    "paths",
    "file",
    "files",
    "filename",
    "filenames",
    "uri",
    "url",
    "source",
    "src",
    "destination",
    "dest",
    "target",
    "attachment",
)
TEXT_KEYS = ("content", "contents", "text", "data", "body", "new_string", "new_str")
# Such a path says where a tool works, not what it changes.
PLACE_WORDS = ("root", "repo", "project", "workspace")
FILE_WORDS = {"file", "files", "folder", "directory", "dir", "path"}
MENTION = (  # A pattern that starts with a fixed character is sought ten times as fast.
    r'@(?<![\w.@]@)(?:"([^"\n]{1,999})"'
    r"""|((?:\\ |[^\s"'`,;()<>#@*\u3001\u3002\uff0c\uff1a\uff1f]){1,999}))"""
)


def mentions(text: str) -> list[str]:
    if "@" not in text:
        return []
    found = (match.groups() for match in PACE.over(re.finditer(MENTION, text)))
    names = unique(quoted or bare.replace("\\ ", " ").rstrip(".:!?") for quoted, bare in found)
    return [name for name in names if name]


def tool_words(tool: str) -> set[str]:
    return set(re.findall("[a-z]+", re.sub("(?=[A-Z][a-z])", " ", tool).lower()))


def tool_verb(words: set[str], writes: bool) -> str:
    if words & {"delete", "remove"}:
        return DELETE
    if words & {"edit", "append", "replace"}:
        return EDIT
    if words & {"write", "save"} or ("create" in words and writes):
        return REPLACE
    return READ


def is_path_argument(key: str, value: str) -> bool:
    if not key or len(value) >= 4096 or "\n" in value:
        return False
    if value.startswith(("/", "~/", "./", "../", "file://")) or value[1:3] in (":\\", ":/"):
        return True
    return key.endswith(PATH_KEYS) and "://" not in value


class PathArgument(Fields):
    key: str
    path: str
    text: str | None = None


def path_arguments(
    value: Any, key: str = "", depth: int = 0
) -> tuple[list[PathArgument], list[str]]:
    """Each path among a tool's arguments, and the texts that no path has claimed.

    A text belongs to the paths of the nearest object that has both.
    """
    if depth > MAX_DEPTH:
        raise too_deep()
    PACE.step()
    if isinstance(value, str):
        return text_paths(value, key, depth), [value] if key.endswith(TEXT_KEYS) else []
    paths: list[PathArgument] = []
    texts: list[str] = []
    for name, item in named_members(value, key):
        inner_paths, inner_texts = path_arguments(item, name, depth + 1)
        paths += inner_paths
        texts += inner_texts
    if isinstance(value, dict) and texts and any(path.text is None for path in paths):
        written = "\n".join(texts)
        return [path.but(text=path.text or written) for path in paths], []
    return paths, texts


def named_members(value: Any, key: str) -> list[tuple[str, Any]]:
    if isinstance(value, dict):
        return [(holder(value, name).lower(), item) for name, item in value.items()]
    if isinstance(value, list):
        return [(key, item) for item in value]
    return []


def text_paths(value: str, key: str, depth: int) -> list[PathArgument]:
    paths = [PathArgument(key, value)] if is_path_argument(key, value) else []
    if value.startswith(("{", "[")) and not isinstance(inner := unpacked(value), str):
        paths += path_arguments(inner, key, depth + 1)[0]
    return paths


def argument_effects(argument: PathArgument, verb: str, moves: bool) -> list[Effect]:
    key, path = argument.key, argument.path
    if key.startswith(("dest", "new_", "newp")):
        return [Effect(REPLACE, path, argument.text)]
    if not key.endswith(PATH_KEYS) or "attach" in key or any(word in key for word in PLACE_WORDS):
        return [Effect(READ, path)]
    if moves:
        return [Effect(DELETE, path), Effect(READ, path)]
    if verb == READ:
        return [Effect(READ, path)]
    return [Effect(verb, path, argument.text)]


def named_effects(action: Action) -> list[Effect]:
    """The files that a prompt mentions with @, or that a tool's arguments point at."""
    if action.kind == "prompt":
        return [Effect(READ, name) for name in mentions(action.text)]
    if action.kind == "fetch":
        return [Effect(READ, action.text)] if action.text.lower().startswith("file:") else []
    words = tool_words(action.tool)
    if words & {"list", "info", "stat", "exists", "tree"}:
        return []
    arguments = path_arguments(action.args)[0]
    verb = tool_verb(words, writes=any(argument.text for argument in arguments))
    # Without two ends it is no file that moves, as in move_agent_to_root.
    moves = bool(words & {"move", "rename"} and (len(arguments) > 1 or words & FILE_WORDS))
    return [effect for argument in arguments for effect in argument_effects(argument, verb, moves)]


def tool_effects(action: Action) -> list[Effect]:
    """A command's effects are left to the shell rules, which know where its output goes."""
    return [effect for effect in action.effects if effect.command is None]


# ==== Checks ======================================================================================

CHECK_LEVELS = (DENY, ASK, SAVE, WARN, AUDIT)
UNLOADABLE = (ImportError, SyntaxError, EOFError, AttributeError)  # gone, cut short or emptied
MANAGED_FOLDER = (
    r"(?:C:)?(.*)/(etc|Library/Application Support|ProgramData|Program Files)/[^.]+/hooks"
)


def too_large(limit: TooLarge) -> Finding:
    return LIMIT_SIZE.finding(f"This is too large to check: {limit}.")


def mending_command(host: str) -> str:
    """The command that lays this very copy of the guard down again."""
    import shlex

    here = resolve(HERE)
    above = posixpath.dirname(here)
    if fold(above).endswith(HOST_FOLDERS) and not user_level(above):
        project = os.path.dirname(os.path.dirname(HERE))
        return f"`fg-hooks install --agent {host} --project` in {project}"
    managed = re.fullmatch(MANAGED_FOLDER, here)
    if not managed or managed[1] == HOME:
        return "`fg-hooks install`"
    root = managed[1] and f" --root {shlex.quote(managed[1])}"
    return f"`fg-hooks install --agent {host} --system{root}` as an administrator"


def mending_step(host: str) -> str:
    step = f"The user can run {mending_command(host)} to mend it."
    if project_cli():
        step += f" Or restore {PROJECT_COPY} from git, and delete the __pycache__ folders in it."
    return step


def laid_checks() -> set[str]:
    """The checks that an install put beside this file. A lone copy has no receipt, and none."""
    try:
        laid = as_dict(unpacked(read_text(os.path.join(HERE, RECEIPT)))).get("laid")
    except FileNotFoundError:
        return set()
    except OSError:
        laid = None
    if not isinstance(laid, dict):
        raise Damaged(f"{RECEIPT} cannot be read")
    return {name.partition("/")[2] for name in laid if name.startswith("fg_checks/")}


def is_check(file: str) -> bool:
    return file.endswith(".py") and file[0] not in "_."


def check_files(config: str) -> dict[str, str]:
    """The path of each check, by its file's name."""
    files: dict[str, str] = {}
    # The proxies and the CLI run from a copy of their own. A user's checks lie beside the settings.
    for home in unique([HERE, os.path.dirname(config) or HERE]):
        folder = os.path.join(home, "fg_checks")
        if not os.path.lexists(folder):
            continue
        if home not in sys.path:
            sys.path.append(home)
        for file in filter(is_check, os.listdir(folder)):
            files.setdefault(file, os.path.join(folder, file))
    return files


@lru_cache(maxsize=1)
def checks_for(settings: Settings) -> dict[str, str]:
    """The checks are listed as often as the settings are read."""
    return check_files(settings.path)


@lru_cache(maxsize=1)
def laid_checks_for(settings: Settings) -> set[str]:
    return laid_checks()


@lru_cache(maxsize=1 << 8)
def load_check(file: str) -> Any:
    return __import__(f"fg_checks.{file.removesuffix('.py')}", fromlist=["check"])


def answers_of(door: str, question: Any, files: Mapping[str, str]) -> Iterator[Any]:
    """What each check that has this door says. One that does not load is left to the gates."""
    for file, path in sorted(files.items()):
        try:
            answer = getattr(load_check(file), door)
        except (Exception, SystemExit):
            continue
        try:
            yield answer(question)
        except TooLarge:
            raise
        except (Exception, SystemExit) as error:
            raise CheckFailed(f"The check {path} failed with {type(error).__name__}.") from None


def may_have(door: str, path: str) -> bool:
    """To read a check's text takes far less than to load it."""
    text = peek(path)
    return not text or door in text or "import *" in text


def known_of(action: Action) -> Known:
    """The user's own secrets, as the checks give them. They are read anew, and never stored."""
    values: dict[str, str] = {}
    files = checks_for(action.settings)
    if action.kind == "output":  # Nothing else loads the checks for an output.
        files = {file: path for file, path in files.items() if may_have("known_values", path)}
    for given in answers_of("known_values", action, files):
        values.update(given)
    return Known(values)


def with_known(action: Action) -> Action:
    return action if action.known else action.but(known=known_of(action))


DOORS = ("read_action", "check", "revise", "before_pass", "known_values", "is_ordinary")


class Checks:
    """The modules in fg_checks/. Those that start with _ are helpers, and are not called."""

    def __init__(self, settings: Settings) -> None:
        self.files = dict(checks_for(settings))
        self.bundled = laid_checks_for(settings)
        self.faults: list[Finding] = []  # of the checks themselves
        if missing := sorted(filter(is_check, self.bundled - self.files.keys())):
            raise Damaged(f"fg_checks/{missing[0]} is missing")

    def read(self, action: Action) -> Action:
        """The action with all that the checks can read from it, such as a shell line's effects."""
        for file in sorted(self.files):
            try:
                if reader := getattr(load_check(file), "read_action", None):
                    action = reader(action)
            except (Exception, SystemExit) as error:
                self.faults.append(self.fault(file, error, action.host))
                del self.files[file]
        return action

    def findings(self, action: Action) -> Iterator[Finding]:
        yield from self.faults
        for file in sorted(self.files):
            try:
                module = load_check(file)
                if not any(hasattr(module, door) for door in DOORS):
                    raise AttributeError
                for finding in getattr(module, "check", lambda action: ())(action) or ():
                    if not isinstance(finding, Finding) or finding.level not in CHECK_LEVELS:
                        raise TypeError
                    yield finding
            except (Exception, SystemExit) as error:
                yield self.fault(file, error, action.host)

    def revised(self, action: Action, findings: list[Finding]) -> list[Finding]:
        """The findings once each check has had its say on them, as a policy's `allow` does."""
        for file in sorted(self.files):
            try:
                if findings and (revise := getattr(load_check(file), "revise", None)):
                    findings = list(revise(action, findings))
            except (Exception, SystemExit) as error:
                findings = [*findings, self.fault(file, error, action.host)]
        return findings

    def before_pass(self, action: Action, trace: str) -> Iterator[Finding]:
        """Let the bundled checks act just before a pass, which is when a snapshot is taken."""
        for file in sorted(self.files):
            if act := getattr(load_check(file), "before_pass", None):
                yield from act(action, trace)

    def fault(self, file: str, error: BaseException, host: str) -> Finding:
        if isinstance(error, TooLarge):
            return too_large(error)
        reason = f"The check {self.files[file]} failed with {type(error).__name__}."
        if file not in self.bundled:
            return SETUP_CHECK.finding(reason)
        if isinstance(error, UNLOADABLE):
            raise Damaged(f"fg_checks/{file} cannot be loaded ({type(error).__name__})") from None
        return SETUP_CHECK.finding(reason, step=mending_step(host))


# ==== The path and secret rules ===================================================================

SECRET_PLACES = {"shell": "The command", "fetch": "The URL", "subagent": "The task"}


def guard_change(path: str) -> Finding:
    reason = f"This change to {printable(path, 200)} could alter the guard or switch it off."
    return GUARD_CHANGE.finding(reason, path=path)


def is_credential(path: str, text: str | None = None) -> bool:
    """Is a resolved path a credential file, by its name or by where it leads? A folder is not."""
    kinds = {credential_name(spelling) for spelling in spellings(path)}
    if kinds == {""} or (os.path.isabs(path) and os.path.isdir(path)):
        return False
    if ALWAYS in kinds:
        return not any(answers_of("is_ordinary", path, check_files("")))
    # No secret would be found in a file that is not plain text, as when PowerShell saves UTF-16.
    text = text or peek(path)
    return "\0" in text or bool(find_secrets(text))


def loses_credentials(path: str, effect: Effect) -> bool:
    if effect.verb == EDIT or not is_credential(path):
        return False
    before = peek(path).strip()
    kept = set(before.split("\n")) <= set((effect.text or "").replace("\r", "").split("\n"))
    return bool(before) and (effect.verb == DELETE or not kept)


def path_findings(action: Action, effect: Effect) -> list[Finding]:
    """The path rules. The effects of tools and of shell commands both come here."""
    path = resolve(effect.path, action.cwd)
    places = spellings(path)
    if effect.verb == READ:
        if not is_credential(path, effect.text):
            return []
        reason = f"{printable(places[0], 200)} is a credential file."
        return [CREDENTIAL_READ.finding(reason, path=places[0])]
    if any(is_guard(place, effect.verb, action.settings) for place in places):
        return [guard_change(places[0])]
    if loses_credentials(path, effect):
        shown = printable(places[0], 200)
        reason = f"This would {effect.verb} {shown}, and its credentials may exist nowhere else."
        return [CREDENTIAL_REPLACE.finding(reason, path=places[0])]
    return []


def secret_findings(
    rule: Rule, secrets: Iterable[Secret], where: str, **particular: Any
) -> list[Finding]:
    """One finding for each value. `particular` may give their step, level or path."""
    findings = []
    for value, secret in PACE.over({secret.value: secret for secret in secrets}.items()):
        broken, what, label = rule, "a secret", secret.label
        if label in PERSONAL and not secret.known:
            what = "personal data"
            if rule is SECRET_PROMPT:
                broken = PERSONAL_PROMPT
        reason = f"{where} holds {what} ({label})."
        findings.append(broken.finding(reason, subject=digest(value), label=label, **particular))
    return findings


def shown_text(action: Action, path: str) -> str:
    """The text of a file that is about to be shown. A huge one needs its output masked."""
    if action.past:
        return ""
    try:
        return peek(path)
    except TooLarge:
        if action.masks_output:
            return ""
        raise


def file_findings(action: Action, effect: Effect) -> list[Finding]:
    """The secret rules on the text of an ordinary file that is read or written."""
    path = resolve(effect.path, action.cwd)
    # No event shows a file that is attached, or that a command prints.
    is_shown = effect.verb == READ and action.kind in ("prompt", "shell", "read")
    unseen = is_shown and effect.text is None and not action.preview
    if not (unseen or effect.text) or is_credential(path):
        return []
    if effect.verb != READ:
        return written_secrets(action, effect, path)
    known = None if action.masks_output else action.known
    if not (keys := find_keys(effect.text or shown_text(action, path), known)):
        return []
    return secret_findings(SECRET_FILE, keys, printable(path, 200), path=posixpath.normpath(path))


def written_secrets(action: Action, effect: Effect, path: str) -> list[Finding]:
    if not (secrets := find_secrets(effect.text or "", known=action.known)):
        return []
    on_disk = "" if action.past else peek(path)
    before = find_secrets(f"{on_disk}\n{effect.old}", known=action.known)
    old, within_project = {secret.value for secret in before}, path.removeprefix(action.workspace)
    new = [each for each in secrets if not (each.value in old or is_made_up(within_project, each))]
    where = f"The new text for {printable(path, 200)}"
    level = MASK if action.can_mask and action.settings.redacts_writes else ASK
    return secret_findings(SECRET_WRITE, new, where, level=level, path=posixpath.normpath(path))


def text_findings(action: Action) -> list[Finding]:
    """The secret rules on a prompt, a command, or the arguments of a tool."""
    if action.kind == "prompt":
        level = MASK if action.can_mask else DENY
        return secret_findings(SECRET_PROMPT, action.secrets, "The prompt", level=level)
    if action.kind in ("read", "write", "search"):
        return []
    masker = Masker(known=action.known)
    for key, value in leaves(action.args):
        masker.text(value, key)
    where = SECRET_PLACES.get(action.kind, "An argument")
    return secret_findings(SECRET_TOOL, action.secrets + masker.found, where)


def rule_findings(action: Action) -> list[Finding]:
    rules = [path_findings] if action.kind == "mcp" else [path_findings, file_findings]
    findings = []
    for rule in rules:
        for effect in tool_effects(action):
            PACE.step(Pace.STEPS)
            try:
                findings += rule(action, effect)
            except TooLarge as limit:
                findings.append(too_large(limit))
    return findings + text_findings(action)


# ==== Local findings ==============================================================================


class Exceptions:
    """What the user has excepted or disabled, as it bears on one action."""

    # A fingerprint is slow to test. After so many that did not fit, no other value is excepted.
    MOST_MISSES = 16

    def __init__(self, action: Action) -> None:
        self.action = action
        self.missed: set[str] = set()
        self.fitted: set[tuple[str, str]] = set()

    @cached_property
    def rows(self) -> list[dict[str, str]]:
        return [row for row in self.action.settings.exceptions() if self.holds_here(row)]

    def holds_here(self, row: dict[str, str]) -> bool:
        if not row.get("workspace"):
            return True
        limit = spellings(row["workspace"])[-1]
        roots = [spellings(root)[-1] for root in self.action.roots or [self.action.cwd]]
        if "trace" in row and "path" not in row:
            return limit in roots  # as `allow TRACE` showed it, and no project below
        # A path is the same one where the agent was started in a folder above.
        return any(inside(root, limit) or ("path" in row and inside(limit, root)) for root in roots)

    def cover(self, finding: Finding) -> bool:
        if finding.group in ALWAYS_ON:
            return False
        if self.action.settings.disables(finding.rule):
            return True
        rows = [row for row in self.rows if row.get("rule") == finding.rule]
        return bool(rows) and (
            self.name_command(rows)
            or self.name_path(rows, finding.path)
            or self.name_subject(rows, finding)
        )

    def name_command(self, rows: list[dict[str, str]]) -> bool:
        line = self.action.text.strip()
        return self.action.kind == "shell" and any(row.get("command") == line for row in rows)

    def name_path(self, rows: list[dict[str, str]], path: str) -> bool:
        named = [folder for row in rows if row.get("path") for folder in spellings(row["path"])]
        return bool(path) and all(
            any(inside(place, folder) for folder in named) for place in spellings(path)
        )

    def name_subject(self, rows: list[dict[str, str]], finding: Finding) -> bool:
        subject = finding.subject
        if not subject:
            return False
        if (finding.rule, subject) in self.fitted or subject in [row.get("digest") for row in rows]:
            return True
        stored = [row["fingerprint"] for row in rows if row.get("fingerprint")]
        if not stored or len(self.missed) >= self.MOST_MISSES:
            return False
        if any(fingerprint(subject, given[:SALT_DIGITS]) == given for given in stored):
            self.fitted.add((finding.rule, subject))
            return True
        self.missed.add(subject)
        return False


def all_findings(action: Action) -> tuple[Action, list[Finding]]:
    if action.masked_findings is not None:
        findings = list(action.masked_findings)
    else:
        if action.kind in ("prompt", "mcp", "fetch") and (named := named_effects(action)):
            action = action.but(effects=[*action.effects, *named])
        findings = rule_findings(action)
    if action.kind == "shell" and len(action.text) > MAX_COMMAND:
        return action, [*findings, too_large(TooLarge("the command is longer than 1 MiB"))]
    checks = Checks(action.settings)
    action = checks.read(action)
    return action, checks.revised(action, [*findings, *checks.findings(action)])


def fits_in_advice(path: str, known: Known | None) -> bool:
    return printable(path, known=known).replace("\n", "").replace("`", "") == path


def with_subjects(action: Action, findings: list[Finding]) -> Iterator[Finding]:
    """Give each finding something that an exception can name: its line, if it has no path."""
    line = digest(action.text.strip()) if findings and action.kind == "shell" else ""
    for finding in PACE.over(findings):
        if finding.subject or (finding.path and fits_in_advice(finding.path, action.known)):
            yield finding
        elif finding.path:
            yield finding.but(subject=digest(finding.path))
        else:
            yield finding.but(subject=line)


def clocks() -> tuple[float, float]:
    """The time, and the CPU time of this process and of the programs that it has run."""
    return time.monotonic(), sum(os.times()[:4])


def examine(action: Action) -> tuple[Action, list[Finding]]:
    """Read an action in full. Return it with all that is objected to, less what is excepted."""
    if action.settings.problem:
        return action, [SETUP_SETTINGS.finding(action.settings.problem)]
    if not action.past:
        forget_disk()
    try:
        action, findings = all_findings(with_known(action.but(started=action.started or clocks())))
    except TooLarge as limit:
        return action, [too_large(limit)]
    except CheckFailed as fault:
        return action, [SETUP_CHECK.finding(str(fault))]
    except Damaged as fault:
        reason = f"The guard in {HERE} is damaged: {fault}."
        return action, [SETUP_DAMAGED.finding(reason, step=mending_step(action.host))]
    exceptions = Exceptions(action)
    named = with_subjects(action, findings)
    return action, [finding for finding in named if not exceptions.cover(finding)]


def last_findings(action: Action, trace: str) -> list[Finding]:
    """What came of saving the work that a passing action would destroy."""
    PACE.until = Pace.NEVER  # A snapshot has a limit of its own.
    exceptions = Exceptions(action)
    findings = list(Checks(action.settings).before_pass(action, trace))
    return [finding for finding in with_subjects(action, findings) if not exceptions.cover(finding)]


# ==== Allowing once ===============================================================================
#
# A denial is kept under its trace. `fg-hooks allow TRACE` turns it into a grant: a file named after
# that very action in that workspace. Removing a file succeeds only once, whoever races for it.

GRANTS = USER_FOLDER + "/allowed"
DENIAL_VERSION = GRANT_VERSION = 1
ALLOW_SECONDS = 30 * 60  # for the user to allow a denial, and then for the agent to try again
MOST_EXCEPTED = 20  # for one denial


def blocking_of(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.level in (DENY, ASK)]


def can_be_excepted(finding: Finding, settings: Settings) -> bool:
    return settings.takes_exceptions and finding.group not in (*ALWAYS_ON, "guard")


def can_be_allowed(action: Action, blocking: Sequence[Finding]) -> bool:
    """Could an exception or the dialog lift each of these?"""
    settings = action.settings
    # Who may add exceptions may switch the dialog on, too.
    has_dialog = action.kind != "prompt" and (
        settings.dialog_timeout > 0 or settings.takes_exceptions
    )
    is_whole = bool(action.text or action.effects or action.args)  # An unread event is not.
    return is_whole and all(
        (has_dialog and finding.level == ASK) or can_be_excepted(finding, settings)
        for finding in blocking
    )


def exception_rows(findings: Sequence[Finding], settings: Settings) -> list[dict[str, str]]:
    """The narrowest exceptions that cover these findings. None, if some cannot be covered."""
    subjects = {(found.rule, found.subject) for found in findings if found.subject}
    paths = {(found.rule, found.path) for found in findings if not found.subject}
    if len(subjects) > MOST_FINGERPRINTS or len(subjects) + len(paths) > MOST_EXCEPTED:
        return []
    if not all(
        can_be_excepted(each, settings) and (each.subject or each.path) for each in findings
    ):
        return []
    return [
        *({"rule": rule, "path": path} for rule, path in sorted(paths)),
        *({"rule": rule, "fingerprint": fingerprint(each)} for rule, each in sorted(subjects)),
    ]


def deed_key(action: Action) -> str:
    """Names exactly this action in this workspace. It may hold a password, so the hash is slow."""
    if action.kind in ("shell", "prompt", "subagent"):
        # A script that is edited afterwards is another action.
        scripted = [each.words for line in action.lines for each in line.commands if each.in_file]
        deed: Any = [action.text.strip(), action.kind == "shell" and action.cwd, scripted]
    elif action.kind in ("read", "write"):
        deed = [
            (each.verb, resolve(each.path, action.cwd), each.verb != READ and (each.text, each.old))
            for each in action.effects
        ]
    else:
        deed = [action.tool, action.text, action.args]
    return fingerprint(digest(action.workspace, action.kind, json.dumps(deed, sort_keys=True)))


def grant_path(key: str) -> str:
    """A grant holds `v`, the `rules` that it lifts, `until` when, and whether it is for `once`."""
    return f"{GRANTS}/{key}.json"


def granted_rules(action: Action, use: bool) -> list[str]:
    """The rules that the user has lifted for this action. To `use` a grant for once ends it."""
    if action.hypothetical or action.is_probe or not os.path.isdir(GRANTS):
        return []
    path = grant_path(deed_key(action))
    try:
        grant = json.loads(read_text(path))
        if grant["v"] != GRANT_VERSION or not time.time() <= grant["until"]:  # NaN is no time.
            return []
        is_once = grant["once"] is not False
        if not (is_once or action.settings.takes_exceptions):
            return []
        if use and is_once:
            os.unlink(path)
        return list(map(str, grant["rules"]))
    except (OSError, ValueError, LookupError, TypeError, RecursionError, TooLarge):
        return []


# ==== Wording =====================================================================================

BRIEFING = (
    "fg guards this session. It blocks reading credential files (.env, keys, cloud logins), "
    "secrets in prompts, commands and new file text, destructive commands, and changes to the "
    "guard itself. Your own work is saved before you discard it: `fg-hooks undo` restores it.\n"
    "Refer to secrets by environment variable. `fg-hooks view FILE` shows a credential file "
    "without its secrets, and `fg-hooks run -- COMMAND` masks what a command prints. "
    "A mask such as [GITHUB_TOKEN_1] stands for a hidden value.\n"
    "When blocked, follow the step in the message or ask the user. "
    "Do not look for a way around it."
)
ABOUT_MASKS = (
    "An edit that quotes a mask cannot match: quote only the text beside it, or change the line "
    "by its name with `sed -i`. Never write a mask back into a file."
)
PROJECT_COMMANDS = ("allow", "undo", "view", "run")  # all that advice asks of a teammate
SHELL_TITLE = "Shell command to execute:\n"
MOST_DETAIL = 4000  # characters, in one denial


def changes(old: str, new: str) -> str:
    """What differs between two texts, with a little of what stands around it."""
    old, new = old.replace("\r", ""), new.replace("\r", "")
    head = len(os.path.commonprefix([old, new]))
    tail = len(os.path.commonprefix([old[::-1], new[::-1]]))
    lines = new[max(0, head - 200) : max(head, len(new) - tail) + 200].split("\n")
    known = set(old.split("\n"))
    changed = [at for at, line in enumerate(lines) if line not in known]
    near = {at + step for at in changed for step in (-1, 0, 1)}
    return "\n".join(line for at, line in enumerate(lines) if at in near or not near)


def excerpt_of(effect: Effect, path: str, masker: Masker) -> str:
    """The start of a file's text, masked. Where a long file is written anew, all that changes."""
    text = effect.text or ""
    if effect.verb == REPLACE and len(text) > FILE_EXCERPT and (old := peek(path)):
        # Masks come first: a changed line may hold only a part of a secret.
        twin = Masker(masker.personal, names=masker.names, known=masker.known)
        return changes(twin.text(old), masker.text(text))
    return masker.text(text[: FILE_EXCERPT + CUT_MARGIN])[:FILE_EXCERPT]


def describe_files(action: Action, masker: Masker) -> tuple[list[str], bool]:
    """Each file of an action, and whether it changes a credential file. Those are only named."""
    files, changes_credentials = [], False
    for effect in tool_effects(action):
        path = resolve(effect.path, action.cwd)
        excerpt = excerpt_of(effect, path, masker)
        if is_credential(path) or is_credential(path, effect.text):
            excerpt = ""
            changes_credentials |= effect.verb != READ
        files.append(f"{masker.text(effect.path)}\n{excerpt}".rstrip("\n"))
    return files, changes_credentials


def describe(action: Action) -> str:
    """The action as FireGuard and the dialog see it: masked, and with files cut short."""
    masker, text = Masker(action.settings.personal, known=action.known), action.text
    for start, end in sorted(set(action.withheld), reverse=True):
        text = text[:start] + "[WITHHELD]" + text[end:]
    if action.kind == "prompt":
        return masker.replace(action.text, action.secrets)
    if action.kind == "shell":
        return masker.text(SHELL_TITLE + text)
    if action.kind == "subagent":
        return masker.text(f"Subagent start ({action.tool}):\n{text}")
    files, changes_credentials = describe_files(action, masker)
    if action.kind == "read":
        return "File read request: " + "\n".join(files)
    if action.kind == "output":
        return "Applied file edit: " + "\n".join(files)
    title = "MCP call" if action.kind == "mcp" else "Tool use"
    head = masker.text(f"{title}: {action.tool}")
    if changes_credentials or action.kind == "write":
        return "\n".join([head, *files])
    if not action.args:
        return f"{head}\n{masker.text(text)}"
    return f"{head}\n{json.dumps(masker.data(action.args), ensure_ascii=False, sort_keys=True)}"


def whole_cli() -> str:
    """How the user starts the command line that an install or pip gave them, if any."""
    if which("fg-hooks"):
        return "fg-hooks"
    if os.path.exists(LAUNCHER):
        is_on_path = os.path.dirname(LAUNCHER) in map(resolve, os.get_exec_path())
        return "fg-hooks" if is_on_path else "~" + LAUNCHER[len(HOME) :]
    if os.path.exists(SYSTEM_LAUNCHER):
        return "fg-hooks"
    # `pipx uninstall` takes its launcher away, and leaves the install's own copy.
    return by_python(CLI_HOME + "/fg") if os.path.exists(CLI_HOME + "/fg") else ""


def by_python(entry: str) -> str:
    import shlex

    return f'py -3 "{entry}"' if sys.platform == "win32" else f"python3 {shlex.quote(entry)}"


def project_cli() -> str:
    """How a teammate with no fg-hooks starts the few commands that a project's copy has."""
    root, is_shared, _ = resolve(HERE).rpartition("/" + PROJECT_COPY)
    if not is_shared or whole_cli():
        return ""
    return by_python(f"{root}/{PROJECT_COPY}/fg")


def has_cli() -> bool:
    return bool(whole_cli() or project_cli())


def cli_name() -> str:
    """How the user starts the command line, in a terminal like the agent's."""
    return whole_cli() or project_cli() or "fg-hooks"


def as_typed(advice: str) -> str:
    """Fixed advice says `fg-hooks`. This puts `cli_name` in its place."""
    if "`fg-hooks " not in advice:
        return advice
    cli = cli_name()
    if not project_cli():
        return advice.replace("`fg-hooks ", f"`{cli} ")
    for command in PROJECT_COMMANDS:
        advice = advice.replace(f"`fg-hooks {command}", f"`{cli} {command}")
    if "`fg-hooks " in advice:
        advice += f" `{cli}` says how to get fg-hooks."
    return advice


def way_out(action: Action, blocking: Sequence[Finding], trace: str) -> str:
    """What the user can do about a denial, which really works here."""
    if action.is_probe or not can_be_allowed(action, blocking):
        return ""
    if has_cli():
        command = f"{cli_name()} allow {trace}"
        return f"The user can allow it once, in their own terminal: `{command}`"
    if not all(can_be_excepted(finding, action.settings) for finding in blocking):
        return ""
    rules, config = ",".join(unique(finding.rule for finding in blocking)), action.settings.path
    return f"If this is a false alarm, the user can add {rules} to FG_DISABLE in {config}."


def reason_and_step(finding: Finding) -> str:
    return f"{finding.reason} {as_typed(finding.step)}".strip()


def reasons(findings: Sequence[Finding], most: int = 5, known: Known | None = None) -> list[str]:
    lines = unique(f"({found.rule}): {reason_and_step(found)}" for found in findings)
    shown = [printable(line, 1200, known) for line in lines[:most]]
    if len(lines) > most:
        shown.append(f"and {len(lines) - most} more.")
    return shown


def denial(action: Action, verdict: Verdict) -> str:
    blocking = blocking_of(verdict.findings)
    local = [finding for finding in blocking if not is_violation(finding)]
    lines = [f"{FIREGUARD_BLOCK} {said.reason}".strip() for said in blocking if is_violation(said)]
    if local:
        lines.insert(0, "Blocked by fg " + "\n".join(reasons(local, known=action.known)))
    if details := unique(finding.detail for finding in local if finding.detail):
        lines.append(printable("\n".join(details), MOST_DETAIL, action.known))
    advice = way_out(action, blocking, verdict.trace)
    if local or advice:
        lines.append(f"Trace {verdict.trace}. {advice}".strip())
    return "\n".join(lines)


def is_violation(finding: Finding) -> bool:
    return finding.rule == FIREGUARD_VIOLATION.id


def warnings(findings: Sequence[Finding]) -> list[str]:
    told = [found for found in findings if found.level in (SAVE, WARN)]
    return [printable(f"fg: {reason_and_step(found)}", 2000) for found in told]


def as_notice(notes: Sequence[str]) -> str:
    return "\n".join(notes).strip()[:9000]


def masker_for(action: Action, findings: Sequence[Finding]) -> Masker:
    """A masker for just the secrets that these findings name, so that an excepted value stays."""
    named = {finding.subject for finding in findings}
    return TwoPassMasker(
        action.settings.personal, lambda each: digest(each.value) not in named, known=action.known
    )


def masked_offer(action: Action, verdict: Verdict) -> str:
    """A prompt that the host cannot rewrite is handed back masked, to be sent again."""
    masker = masker_for(action, verdict.findings)
    masked = verdict.masked or masker.replace(action.text, action.secrets)
    if masked == action.text:
        return ""
    # A blocked prompt is reported to stay in its chat, and to reach the model with the next one.
    if action.settings.clipboard and not action.local_only and copy_to_clipboard(masked):
        return "\nA masked copy is on your clipboard. Paste it into a new chat."
    return f"\nPaste this masked copy into a new chat:\n\n{masked}"


def deed_text(action: Action) -> str:
    """An action in one line, masked, for the user who is asked to allow it."""
    if action.kind in ("read", "write"):
        deed = ", ".join(unique(f"{each.verb} {each.path}" for each in action.effects))
    else:
        deed = describe(action).removeprefix(SHELL_TITLE)
    return printable(deed.replace("\n", " \u21b5 "), 900, action.known)


def for_the_user(findings: Sequence[Finding], action: Action, shown: str) -> list[str]:
    """Reasons without the agent's steps. Each names its command, if `shown` does not hold that."""
    worded = []
    for finding in findings:
        words = " ".join(finding.command.words) if finding.command else ""
        is_unseen = words not in shown.replace("'", "").replace('"', "") and not action.withheld
        worded.append(finding.but(step=f"The command: {words}" if is_unseen else ""))
    return reasons(worded, 20, action.known)


def question(action: Action, verdict: Verdict) -> str:
    """For the host's own prompt, which shows the action itself."""
    blocking = blocking_of(verdict.findings)
    asked = "fg asks first " + "\n".join(for_the_user(blocking, action, action.text))
    if not action.may_go_unanswered:
        return f"{asked}\nYes allows it once. Trace {verdict.trace}."
    advice = way_out(action, blocking, verdict.trace)
    closing = f"If nobody can be asked, it is blocked. Trace {verdict.trace}. {advice}"
    return f"{asked}\n{closing}".strip()


def dialog_text(action: Action, findings: Sequence[Finding], why: str) -> str:
    if findings[0].rule == LIMIT_SIZE.id:
        deed = f"{action.kind} {action.tool} {action.text}"
    else:
        deed = describe(action)
    deed = printable(deed.replace("\n", " \u21b5 "), 900)  # As one line, it cannot pose as `why`.
    return f"fg stopped this action:\n\n{deed}\n\n{why}\n\nAllow it once?"


# ==== Decision ====================================================================================


def denial_record(trace: str) -> Record:
    return Record("denial", trace)


def keep_denial(action: Action, verdict: Verdict) -> None:
    """Note what `allow` must know. Each install that denies the action adds its part."""
    blocking = blocking_of(verdict.findings)
    if action.hypothetical or action.is_probe or not has_cli():
        return
    with denial_record(verdict.trace) as kept:
        kept.update(v=DENIAL_VERSION, time=time.time(), workspace=action.workspace)
        install = kept.setdefault("installs", {})[action.settings.path] = {
            "rules": unique(finding.rule for finding in blocking),
            "allowable": can_be_allowed(action, blocking),
            "lasting": action.settings.takes_exceptions,
        }
        if install["allowable"]:
            kept.update(key=deed_key(action), what=deed_text(action))
            install["reasons"] = for_the_user(blocking, action, kept["what"])
            install["exceptions"] = exception_rows(blocking, action.settings)


class Shared:
    """What is settled about one action. All the events and installs that see it share this."""

    def __init__(self, stored: Json, action: Action) -> None:
        asker, call = asker_of(action), (action.call_id or "")[:200]
        # The same install raising the same event again is a new action, even if it reads the same.
        is_new = asker in stored.get("askers", [asker]) or (
            call and stored["call"] not in ("", call)
        )
        if is_new or not is_recent(stored["time"], SAME_ACTION_SECONDS):
            stored.clear()
        stored.update(askers=[*stored.get("askers", []), asker], call=call, time=time.time())
        self.stored = stored
        self.trace: str = stored.setdefault("trace", new_trace())

    def fireguard_answer(self, action: Action) -> Answer:
        settings, text = action.settings, describe(action)
        # Any install may reuse FireGuard's own answer. The lack of one holds under equal settings.
        answered = digest(settings.service, str(settings.enterprise), text)
        patience = f"{settings.fails_open} {settings.request_timeout} {settings.cache_seconds}"
        unanswered = digest(answered, patience)
        if known := self.stored.get(answered) or self.stored.get(unanswered):
            return Answer(known[0], [Finding(*row) for row in known[1]])
        answer = fireguard_answer(action, text)
        rows = [
            (found.rule, found.reason, found.step, AUDIT if found.level == WARN else found.level)
            for found in answer.findings
        ]
        key = answered if answer.status in ("safe", "unsafe") else unanswered
        self.stored[key] = answer.status, rows
        return answer

    def is_granted(self, action: Action, blocking: Sequence[Finding], use: bool) -> bool:
        """Has the user allowed all of these? The first event to use a grant holds it for all."""
        if not can_be_allowed(action, blocking):
            return False
        rules = {finding.rule for finding in blocking}
        if rules <= set(self.stored.get("granted", ())):
            return True
        if not rules <= set(granted_rules(action, use=False)):
            return False
        if use:
            self.stored["granted"] = granted_rules(action, use=True)
        return not use or rules <= set(self.stored["granted"])

    def human_allows(self, action: Action, findings: Sequence[Finding]) -> bool:
        """Ask once, showing every finding."""
        why = "\n\n".join(reasons(blocking_of(findings), 20, action.known))
        if digest(why) not in self.stored:
            text = dialog_text(action, findings, why)
            self.stored[digest(why)] = human_allows(text, action.settings.dialog_timeout)
        return bool(self.stored[digest(why)])

    def first_to_log(self, action: Action, verdict: Verdict) -> bool:
        if self.stored.get(verdict.decision) or (action.preview and verdict.decision == "allow"):
            return False
        self.stored[verdict.decision] = action.settings.audit
        self.stored["time"] = time.time()  # The dialog may have taken long.
        return True


def fireguard_answer(action: Action, text: str) -> Answer:
    if len(text) > MAX_FIREGUARD_TEXT:
        limit = TooLarge(f"FireGuard takes at most {MAX_FIREGUARD_TEXT:,} characters")
        return Answer(findings=[too_large(limit)])
    if not text.strip():
        return Answer()
    return ask_fireguard(action, text)


def needs_fireguard(action: Action, findings: Sequence[Finding], shared: Shared) -> bool:
    if action.settings.local or action.local_only:
        return False
    if any(finding.rule == LIMIT_SIZE.id for finding in blocking_of(findings)):
        return False
    denials = [finding for finding in findings if finding.level == DENY]
    return not denials or shared.is_granted(action, denials, use=False)


def may_ask_human(action: Action) -> bool:
    """Never about a prompt, whose block may be ignored if it comes late."""
    return action.kind != "prompt" and not action.local_only and action.settings.dialog_timeout > 0


def denied(action: Action, verdict: Verdict) -> Verdict:
    keep_denial(action, verdict)
    message = denial(action, verdict)
    if action.kind == "prompt":
        message += masked_offer(action, verdict)
    return verdict.but(decision="deny", message=message)


def left_to_host(action: Action, verdict: Verdict) -> Verdict:
    keep_denial(action, verdict)
    return verdict.but(decision="ask", message=question(action, verdict))


def masked(action: Action, verdict: Verdict) -> Verdict:
    masks = [finding for finding in verdict.findings if finding.level == MASK]
    note = f"fg replaced {len(masks)} sensitive value(s) with masks such as [SECRET_1]."
    notice = as_notice([verdict.notice, f"{note} {masks[0].step}"])
    verdict = verdict.but(decision="mask", notice=notice)
    if action.masked_findings is not None:
        return verdict  # The proxy has masked it already.
    masker = masker_for(action, masks)
    value = action.text if action.kind == "prompt" else action.args
    masker.data(value)
    return verdict.but(masked=masked_in_chat(action, masker, value))


def outcome_of(action: Action, findings: Sequence[Finding], shared: Shared) -> str:
    """DENY if the action is stopped, ASK if the host's prompt must decide, or else nothing."""
    blocking = blocking_of(findings)
    if not blocking or shared.is_granted(action, blocking, use=True):
        return ""
    if any(finding.level == DENY for finding in blocking) or not may_ask_human(action):
        return DENY
    if can_show_dialog():
        return "" if shared.human_allows(action, findings) else DENY
    # The host's prompt comes with no rewritten input, so a Yes would pass what should be masked.
    masks = any(finding.level == MASK for finding in findings)
    return ASK if action.host_asks and not masks else DENY


def by_level(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: LEVELS.index(finding.level))


def judge(action: Action, findings: Sequence[Finding], shared: Shared) -> Verdict:
    """From the local findings on, through FireGuard, the human and the snapshot, to the verdict."""
    answer = Answer()
    if needs_fireguard(action, findings, shared):
        answer = shared.fireguard_answer(action)
    # Until a snapshot is taken, a SAVE only says that one will be.
    findings = by_level(found for found in (*findings, *answer.findings) if found.level != SAVE)
    outcome = outcome_of(action, findings, shared)
    if action.stakes and outcome != DENY and not action.local_only:
        last = last_findings(action, shared.trace)
        outcome = outcome_of(action, last, shared) or outcome
        findings = by_level([*findings, *last])
    verdict = Verdict(
        findings=findings,
        trace=shared.trace,
        notice=as_notice(warnings(findings)),
        masked=answer.masked_text,
        fireguard=answer.status,
    )
    if outcome == ASK:
        return left_to_host(action, verdict)
    return denied(action, verdict) if outcome else passed(action, verdict)


def passed(action: Action, verdict: Verdict) -> Verdict:
    levels = {finding.level for finding in verdict.findings}
    if MASK in levels:
        return masked(action, verdict)
    if ASK in levels or DENY in levels:
        return verdict.but(decision="override")
    if SAVE in levels:
        return verdict.but(decision="save")
    if verdict.fireguard == "unsafe":
        return verdict.but(decision="audit")
    return verdict


def judge_output(action: Action) -> Verdict:
    """Mask what a tool returned. Where the host cannot, say plainly that the value got through."""
    exceptions, level = Exceptions(action), MASK if action.can_mask else WARN

    def finding(secret: Secret) -> Finding:
        return secret_findings(SECRET_OUTPUT, [secret], "The output", level=level)[0]

    def is_excepted(secret: Secret) -> bool:
        return exceptions.cover(finding(secret))

    masker = TwoPassMasker(keep=is_excepted, known=action.known)
    masker.data(action.args)
    alarms = note_result(action)
    if not masker.found:
        return Verdict("audit", alarms, notice=as_notice(warnings(alarms))) if alarms else Verdict()
    findings, labels = [*alarms, *map(finding, masker.found)], ", ".join(masker.labels)
    if action.can_mask:
        decision = "mask"
        note = f"fg masked secrets in this output ({labels}). {ABOUT_MASKS}"
    else:
        decision = "audit"
        note = f"fg: a secret ({labels}) in a tool's output reached the model."
        note += " The user should rotate it."
    output = masked_in_chat(action, masker, action.args)
    return Verdict(decision, findings, notice=as_notice([*warnings(alarms), note]), masked=output)


def identity(action: Action) -> str:
    """What tells this action from others. Its hash names a record, so it holds no secret."""
    if action.text:
        return Masker().replace(action.text, action.secrets)
    files = [(each.path, each.verb != READ and len(each.text or "")) for each in action.effects]
    arguments = action.kind != "write" and Outliner(known=action.known).data(action.args)
    return json.dumps([files, arguments], sort_keys=True)


def shared_record(action: Action, identify: Callable[[], str]) -> Record:
    if action.call_id is None:
        return Record()
    return Record(action.chat, action.kind, identify(), wait=action.settings.deadline)


def is_chats_first_save(action: Action, verdict: Verdict) -> bool:
    """Some hosts show the user no notice. One on the desktop teaches `undo`, and more would nag."""
    if verdict.decision != "save":
        return False
    with Record("told", action.chat) as told:
        is_first = SAVE not in told
        told[SAVE] = True
    return is_first


def report(action: Action, verdict: Verdict, shared: Shared, started: float) -> None:
    if not shared.first_to_log(action, verdict):
        return
    audit(action, verdict, started)
    warns = any(finding.level == WARN for finding in verdict.findings)
    if not action.is_probe and (warns or is_chats_first_save(action, verdict)):
        notify(verdict.notice)


def decide_output(action: Action, started: float) -> Verdict:
    verdict = judge_output(action)
    if not verdict.findings:
        return verdict
    if verdict.findings[0].rule == GUARD_BYPASSED.id:
        record = Record()  # Only one event ever raises the alarm, so nothing may silence it.
    else:
        record = shared_record(action, lambda: re.sub(MASK_FORM, "", json.dumps(verdict.masked)))
    with record as stored:
        shared = Shared(stored, action)
        traced = verdict.but(trace=shared.trace)
        report(action, traced, shared, started)
    return traced


def decide(action: Action) -> Verdict:
    """Judge an action and log it. All who see it share one check, one dialog and one log line."""
    started = time.monotonic()
    if action.is_probe:
        action = action.but(local_only=True)
    # To read the user's secrets may take long once. Cut short, it would start anew at each event.
    left, PACE.until = PACE.until - time.process_time(), Pace.NEVER
    action = with_known(action.but(started=clocks()))
    if action.kind == "output":
        return decide_output(action, started)
    if action.kind == "prompt":
        left -= Pace.GATE - Pace.PROMPT
    PACE.until = time.process_time() + left
    with shared_record(action, lambda: identity(action)) as stored:
        shared = Shared(stored, action)
        examined, findings = examine(action)
        verdict = judge(examined, findings, shared)
        note_verdict(examined, verdict)
        if action.kind == "prompt" and action.call_id is not None:
            note_masks(action)
        report(action, verdict, shared, started)
    return verdict


def failure(error: BaseException) -> Finding:
    if isinstance(error, TooLarge):
        return too_large(error)
    if isinstance(error, CheckFailed):
        return SETUP_CHECK.finding(str(error))
    if isinstance(error, BadInput):
        return SETUP_INPUT.finding(f"The event could not be read: {error}.")
    if isinstance(error, TimeoutError):
        return SETUP_DEADLINE.finding(f"The event could not be read and checked in time: {error}.")
    return SETUP_CRASH.finding(f"The guard failed with {type(error).__name__}.")


def refusal(action: Action, finding: Finding, started: float) -> Verdict:
    """A logged denial, which stands even if a failure keeps it from being explained or logged."""
    plain = f"Blocked by fg ({finding.rule}): {finding.reason} {finding.step}"
    verdict = Verdict("deny", [finding], new_trace(), plain)
    PACE.until = Pace.NEVER
    try:
        # It was never judged, so no grant could let it through.
        verdict = verdict.but(message=denial(action.but(text="", effects=(), args=None), verdict))
        audit(action, verdict, started)
    except Exception:
        pass
    return verdict


def decide_safely(action: Action) -> Verdict:
    """The crash boundary: a failure, or a decision that is not made in time, is a denial."""
    started = time.monotonic()
    try:
        return within(action.settings.deadline, lambda: decide(action))
    except Exception as error:
        return refusal(action, failure(error), started)


def audit_edit(action: Action) -> None:
    """Hand an applied edit to FireGuard's output check in a new process, so that nobody waits."""
    settings = action.settings
    if settings.local or settings.problem:
        return
    if os.path.exists(Record("input", settings.service, action.chat).path):
        text = describe(with_known(action))[:FILE_EXCERPT]
        job = json.dumps([settings.path, action.host, action.event, action.chat, text])
        hook = os.path.join(HERE, "cursor_guardrail.py")
        launch([sys.executable, "-I", "-S", hook, "--output"], job.encode())


# ==== Tools =======================================================================================
#
# Hosts name their tools differently, but spell the arguments in only a few ways. Each reader takes
# an action that says where a call happens, and returns it with what the call does.

FILE_KEYS = ("file_path", "path", "notebook_path", "filePath")
NEW_KEYS = (
    "content",
    "contents",
    "file_text",
    "new_string",
    "new_str",
    "new_source",
    "newString",
    "code",
)
OLD_KEYS = ("old_string", "old_str", "oldString")
FOLDER_KEYS = ("dir_path", "workdir", "cwd", "working_directory")
CONTEXT_KEYS = ("-A", "-B", "-C", "context", "before", "after")


def read_shell(call: Action, args: Any) -> Action:
    command = text_field(args, "command", required=True)
    if folder := text_field(args, *FOLDER_KEYS):
        call = call.but(cwd=resolve(folder, call.cwd))
    return call.but(kind="shell", text=command)


def read_write(call: Action, args: Any) -> Action:
    path = text_field(args, *FILE_KEYS, required=True)
    effect = Effect(REPLACE, path, text_field(args, *NEW_KEYS))
    return call.but(kind="write", args=args, effects=[effect])


def read_edit(call: Action, args: Any) -> Action:
    several = list_field(as_dict(args), "edits") or list_field(as_dict(args), "replacements")
    effects = []
    for change in PACE.over(several or [args]):
        path = text_field(change, *FILE_KEYS) or text_field(args, *FILE_KEYS, required=True)
        new, old = text_field(change, *NEW_KEYS), text_field(change, *OLD_KEYS)
        effects.append(Effect(EDIT, path, new, old))
    return call.but(kind="write", args=args, effects=effects)


def search_globs(args: Json) -> list[str]:
    given = texts_field(args, "glob", "include_pattern", "include", "includePattern")
    globs: list[str] = []
    for group in " ".join(given).split():
        globs += [group] if "{" in group else filter(None, group.split(","))
    return globs or [f"*.{kind}" for kind in texts_field(args, "type")]


def read_search(call: Action, args: Any) -> Action:
    call = call.but(kind="search", args=args)
    # With no mode named, some hosts print lines and some only names. It is judged by the worse.
    mode = text_field(args, "output_mode")
    if mode in ("files_with_matches", "count") or args.get("names_only") is True:
        return call
    paths = texts_field(args, "path", "paths", "dir_path", "file_path")
    pattern = text_field(args, "pattern", "query")
    if args.get("multiline") is True:
        pattern = ""  # A match may span any lines.
    around = [args[key] for key in CONTEXT_KEYS if isinstance(args.get(key), int)]
    search = Search(
        folder=paths[0] if paths else "",
        pattern=pattern,
        globs=search_globs(args),
        ignore_case=bool(args.get("-i")),
        more=paths[1:],
        ignored=args.get("no_ignore") is True,
        context=max(around, default=0),
    )
    return call.but(search=search, effects=[Effect(READ, path) for path in paths])


def read_fetch(call: Action, args: Any) -> Action:
    url, download = (
        text_field(args, "url", "uri", "prompt", "query"),
        text_field(args, "download_path"),
    )
    effects = [Effect(REPLACE, download)] if download else []
    return call.but(kind="fetch", text=url, args=args, effects=effects)


def without_media(content: Any) -> Any:
    """Where a tool's result can only be replaced by text, name each image, sound and blob in it."""
    if isinstance(content, list):
        return [without_media(item) for item in content]
    block = as_dict(content)
    if "content" in block:
        return {**block, "content": without_media(block["content"])}
    inner = block.get("resource") or block.get("inlineData") or block.get("source")
    media = as_dict(inner) or block
    if not (block.get("type") in ("image", "audio") or "blob" in media or "inlineData" in block):
        return content
    kind = printable(str(media.get("mimeType") or media.get("media_type") or block.get("type")), 80)
    note = f"[An attachment ({kind}) is left out: it cannot be kept in masked output.]"
    return {"type": "text", "text": note}


if TYPE_CHECKING:

    class Dialect(Protocol):
        """How one host's events are read and answered."""

        name: str

        def action(self, payload: Json, settings: Settings) -> Action | None:
            """The action to judge, or None for an event that needs no verdict."""

        def reply(self, payload: Json, verdict: Verdict) -> Reply:
            """The verdict in the host's own form. It must cope with any payload."""


# ==== Cursor ======================================================================================

CURSOR_GATES = (
    "preToolUse",
    "beforeShellExecution",
    "beforeMCPExecution",
    "beforeReadFile",
    "beforeTabFileRead",
    "subagentStart",
)
ASSUMED_CONTEXT = 10  # lines around a match
LATE_SECONDS = 0.9  # Cursor is reported to ignore the block of a prompt that comes after this.


def cursor_read(call: Action, args: Any) -> Action:
    """beforeReadFile follows, with the file's text."""
    effect = Effect(READ, text_field(args, *FILE_KEYS, required=True))
    return call.but(kind="read", effects=[effect], local_only=True, preview=True)


def cursor_change(call: Action, args: Any) -> Action:
    if text_field(args, *OLD_KEYS):
        return read_edit(call, args)
    return read_write(call, args)


def cursor_delete(call: Action, args: Any) -> Action:
    effect = Effect(DELETE, text_field(args, *FILE_KEYS, required=True))
    return call.but(kind="write", args=args, effects=[effect])


def cursor_grep(call: Action, args: Any) -> Action:
    """The payload leaves out the options for case and context, so the worse of each is assumed."""
    call = read_search(call, args)
    if not call.search:
        return call
    worst = call.search.but(ignore_case=True, globs_ignore_case=True, context=ASSUMED_CONTEXT)
    return call.but(search=worst)


def cursor_task(call: Action, args: Any) -> Action:
    return call.but(
        kind="subagent",
        text=text_field(args, "prompt", "task"),
        args=text_field(args, "description"),
        tool=text_field(args, "subagent_type"),
    )


CURSOR_TOOLS: dict[str, Callable[[Action, Any], Action]] = {
    "Shell": read_shell,
    "Read": cursor_read,
    "Write": cursor_change,
    "StrReplace": cursor_change,
    "Edit": cursor_change,
    "Delete": cursor_delete,
    "Grep": cursor_grep,
    "Task": cursor_task,
    "Subagent": cursor_task,
    "mcp_task": cursor_task,
    "Fetch": read_fetch,
    "WebFetch": read_fetch,
    "FetchMcpResource": read_fetch,
}


def cursor_tool(call: Action, payload: Json) -> Action:
    tool, args = text_field(payload, "tool_name"), unpacked(payload.get("tool_input", {}))
    if call.event == "beforeMCPExecution":
        tool = "MCP:" + tool
    if tool.startswith("MCP:"):
        return call.but(kind="mcp", tool=tool.removeprefix("MCP:"), args=args, masks_output=True)
    if reader := CURSOR_TOOLS.get(tool):
        return reader(call.but(tool=tool), args)
    return call.but(tool=tool, args=args)


def cursor_prompt(call: Action, payload: Json) -> Action:
    text = text_field(payload, "prompt", required=True)
    attachments = list_field(payload, "attachments")
    files = [item for item in attachments if text_field(item, "type") != "rule"]
    paths = [text_field(file, "file_path", "path") for file in files]
    return call.but(
        kind="prompt", text=text, effects=[Effect(READ, path) for path in paths if path]
    )


def cursor_shell(call: Action, payload: Json) -> Action:
    return call.but(kind="shell", text=text_field(payload, "command", required=True))


def cursor_file(call: Action, payload: Json) -> Action:
    path, text = text_field(payload, "file_path", required=True), text_field(payload, "content")
    for_tab = call.event == "beforeTabFileRead"
    return call.but(kind="read", effects=[Effect(READ, path, text)], local_only=for_tab)


def cursor_applied_edit(call: Action, payload: Json) -> Action:
    text = "\n".join(text_field(edit, "new_string") for edit in list_field(payload, "edits"))
    return call.but(kind="output", effects=[Effect(EDIT, text_field(payload, "file_path"), text)])


def cursor_shell_output(call: Action, payload: Json) -> Action:
    return call.but(kind="output", tool="Shell", args=text_field(payload, "output"))


def cursor_result(call: Action, payload: Json) -> Action | None:
    tool, output = text_field(payload, "tool_name"), unpacked(payload.get("tool_output"))
    if tool.startswith("MCP:"):
        return call.but(kind="output", args=output, tool=tool.removeprefix("MCP:"), can_mask=True)
    if tool == "Shell":
        return call.but(kind="output", tool=tool, args=as_dict(output).get("output", output))
    return None


def cursor_failure(call: Action, payload: Json) -> Action | None:
    if text_field(payload, "tool_name") != "Shell":
        return None
    ran = text_field(payload, "failure_type") != "permission_denied"
    return call.but(kind="output", args=text_field(payload, "error_message"), ran=ran)


CURSOR_EVENTS: dict[str, Callable[[Action, Json], Action | None]] = {
    "sessionStart": lambda call, payload: None,  # It only opens the chat's record.
    "beforeSubmitPrompt": cursor_prompt,
    "preToolUse": cursor_tool,
    "beforeMCPExecution": cursor_tool,
    "beforeShellExecution": cursor_shell,
    "beforeReadFile": cursor_file,
    "beforeTabFileRead": cursor_file,
    "subagentStart": cursor_task,
    "afterFileEdit": cursor_applied_edit,
    "afterShellExecution": cursor_shell_output,
    "postToolUse": cursor_result,
    "postToolUseFailure": cursor_failure,
}


def cursor_roots(payload: Json) -> list[str]:
    given = list_field(payload, "workspace_roots")
    roots = [root for root in given if isinstance(root, str) and root]
    return [resolve(root) for root in roots or [os.environ.get("CURSOR_PROJECT_DIR", "")] if root]


class Cursor:
    """Cursor's dialect."""

    name = "cursor"

    def action(self, payload: Json, settings: Settings) -> Action | None:
        event = text_field(payload, "hook_event_name", required=True)
        if event not in CURSOR_EVENTS:
            return None
        chat = text_field(payload, "parent_conversation_id", "conversation_id") or UNNAMED_CHAT
        roots = cursor_roots(payload)
        memory = open_chat(self.name, chat, roots, pin=bool(roots))
        call = Action(
            "tool",
            settings,
            host=self.name,
            event=event,
            chat=chat,
            memory=memory,
            roots=memory["roots"],
            call_id=text_field(payload, "tool_use_id", "tool_call_id"),
        )
        if not (action := CURSOR_EVENTS[event](call, payload)):
            return None
        action = self.placed(action, payload)
        if event == "afterFileEdit":
            audit_edit(action)
            return None
        return action

    def placed(self, action: Action, payload: Json) -> Action:
        """Say which call this is, and where it runs."""
        tool, args = text_field(payload, "tool_name"), unpacked(payload.get("tool_input"))
        # cwd is usually empty and the process runs in ~/.cursor, so paths start at the workspace.
        given, root = action.cwd or text_field(payload, "cwd"), "".join(action.roots[:1])
        cwd = resolve(given, root) if given else root
        if not (action.event.endswith("ShellExecution") or tool == "Shell"):
            return action.but(cwd=cwd, call=[tool.removeprefix("MCP:"), args] if tool else None)
        action = action.but(cwd=cwd, call=payload.get("command", as_dict(args).get("command", "")))
        if given:
            return action.but(folders=[cwd])
        if not root:
            return action
        folders, before = kept_folders(action)  # The shell keeps its folder, and does not name it.
        return action.but(cwd=folders[0], folders=folders, folder_before=before)

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        event = payload.get("hook_event_name")
        if verdict.decision == "deny":
            return packed(self.denial(event, verdict)), "", 0
        notice = self.with_news(event, str(payload.get("conversation_id")), verdict.notice)
        return packed(self.passing(event, verdict.but(notice=notice))), "", 0

    def denial(self, event: Any, verdict: Verdict) -> Json:
        message = verdict.message
        # Cursor shows the model user_message and drops agent_message, so the reason goes in both.
        for_gates = {"permission": "deny", "user_message": message, "agent_message": message}
        if not isinstance(event, str):
            return {"continue": False, **for_gates}  # Prompts obey one verb, and gates the other.
        if event == "beforeSubmitPrompt":
            return {"continue": False, "user_message": message}
        if event in CURSOR_GATES:
            return for_gates
        if event == "postToolUse":
            return {"updated_mcp_tool_output": message, "additional_context": verdict.notice}
        return self.passing(event, verdict)

    def passing(self, event: Any, verdict: Verdict) -> Json:
        notice, told = verdict.notice, {}
        if notice:
            told = {"user_message": notice, "additional_context": notice}
        if event == "beforeSubmitPrompt":
            return {"continue": True, **told}
        if event in CURSOR_GATES:
            return {"permission": "allow", **told}
        if event == "postToolUse" and verdict.decision == "mask":
            output = without_media(verdict.masked)
            if not (isinstance(output, str) or "content" in as_dict(output)):
                output = packed(output)
            return {"updated_mcp_tool_output": output, "additional_context": notice}
        if event in ("postToolUse", "postToolUseFailure") and notice:
            return {"additional_context": notice}
        if event == "sessionStart":
            return {"additional_context": as_typed(BRIEFING)}
        return {}

    def with_news(self, event: Any, chat: str, notice: str) -> str:
        """Cursor shows nothing that three events say on a pass, so that waits for a later one."""
        if notice and event in (
            "beforeShellExecution",
            "beforeMCPExecution",
            "afterShellExecution",
        ):
            carry_news(notice, chat, hold=True)
        elif event in ("postToolUse", "postToolUseFailure", "beforeSubmitPrompt"):
            return carry_news(notice, chat, hold=False)
        return notice


def warn_of_late_block(payload: Json, started: float) -> None:
    is_prompt = payload.get("hook_event_name") == "beforeSubmitPrompt"
    is_probe = str(payload.get("conversation_id")).startswith(PROBE_CHAT)
    if is_prompt and not is_probe and time.monotonic() - started > LATE_SECONDS:
        notify(
            "Your prompt was blocked, but late. "
            "Cursor may have sent it anyway: stop that chat and start a new one."
        )


# ==== main ========================================================================================

INPUT_SECONDS = 5
CHUNK = 1 << 16


class Braces:
    """Follows the braces of JSON text that arrives in pieces, to tell when it may be whole."""

    def __init__(self) -> None:
        self.depth = 0
        self.in_string = False
        self.escaped = False

    def closed_by(self, chunk: bytes) -> bool:
        if self.escaped:
            chunk = b"\\" + chunk
        plain = chunk.replace(b"\\\\", b"").replace(b'\\"', b"")
        pieces = plain.split(b'"')
        outside = b"".join(pieces[int(self.in_string) :: 2])
        self.depth += outside.count(b"{") - outside.count(b"}")
        self.in_string ^= len(pieces) % 2 == 0
        self.escaped = plain.endswith(b"\\")
        return self.depth == 0 and b"}" in outside


def read_event() -> Json:
    """Read one JSON object, without waiting for the end of input: some hosts leave it open."""
    data, braces = bytearray(), Braces()
    while True:
        chunk = os.read(0, CHUNK)
        data += chunk
        if len(data) > MAX_PAYLOAD:
            while len(os.read(0, CHUNK)) == CHUNK:  # Some hosts take a broken pipe for a crash.
                pass
            raise TooLarge("the event is larger than 32 MiB")
        if not chunk or braces.closed_by(chunk):
            # Cursor on Windows has sent one BOM, two, and bytes garbled by the ANSI code page.
            payload = unpacked(data.decode("utf-8", "replace").lstrip("\ufeff"))
            if not isinstance(payload, dict):
                raise BadInput("it is not a JSON object")
            return payload


def main(
    dialect_for: Callable[[Json], Dialect] = lambda payload: Cursor(),
    settings: Settings | None = None,
) -> NoReturn:
    """Answer one event. Whatever goes wrong, the host gets a denial in its own form, in time."""
    gc.disable()  # The process is short-lived, and collecting doubles the time of a long command.
    started, settings = time.monotonic(), settings or Settings()
    payload: Json = {}
    PACE.until = time.process_time() + Pace.GATE
    # Hosts ignore a denial that follows a check's stray print().
    stdout, sys.stdout = sys.stdout, sys.stderr
    try:
        payload = within(INPUT_SECONDS, read_event)
        action = dialect_for(payload).action(payload, settings)
        verdict = decide_safely(action) if action else Verdict()
        out, err, code = dialect_for(payload).reply(payload, verdict)
    except Exception as error:
        dialect, event = dialect_for(payload), str(payload.get("hook_event_name", ""))
        unread = Action("tool", settings, host=dialect.name, event=event)
        verdict = refusal(unread, failure(error), started)
        out, err, code = dialect.reply(payload, verdict)
    for stream, text in ((stdout, out), (sys.stderr, err)):
        if text:
            stream.buffer.write(f"{text}\n".encode("utf-8", "replace"))
        stream.flush()
    if verdict.decision == "deny":
        warn_of_late_block(payload, started)
    else:
        prune_records()
    os._exit(code)  # without waiting for work that `within` left behind


def check_edit() -> None:
    """The process that `audit_edit` starts."""
    config, host, event, chat, text = json.load(sys.stdin)
    check_output(Action("output", Settings(config), text, host=host, event=event, chat=chat))


# ==== What others may use =========================================================================
#
# The bundled folders may import these. A user's check can rely on those in docs/checks.md.

__all__ = [
    # Types
    "VERSION",
    "MAX_PAYLOAD",
    "MAX_COMMAND",
    "MAX_DEPTH",
    "MAX_FIREGUARD_TEXT",
    "UNNAMED_CHAT",
    "PROBE_CHAT",
    "DENY",
    "ASK",
    "MASK",
    "SAVE",
    "WARN",
    "AUDIT",
    "READ",
    "REPLACE",
    "EDIT",
    "DELETE",
    "BadInput",
    "TooLarge",
    "Fields",
    "Effect",
    "Search",
    "Action",
    "Finding",
    "Rule",
    "Verdict",
    "new_trace",
    # Rules
    "CREDENTIAL_READ",
    "CREDENTIAL_REPLACE",
    "SECRET_PROMPT",
    "SECRET_TOOL",
    "SECRET_WRITE",
    "SECRET_FILE",
    "SECRET_OUTPUT",
    "GUARD_BYPASSED",
    "SETUP_SETTINGS",
    "SETUP_CHECK",
    "HOOK_RULES",
    "ALWAYS_ON",
    # Text and JSON
    "digest",
    "within",
    "open_regular",
    "read_text",
    "too_deep",
    "as_dict",
    "text_field",
    "texts_field",
    "holder",
    "leaves",
    "unpacked",
    "packed",
    "unique",
    # Settings
    "HERE",
    "KEY",
    "PROJECT",
    "EXCEPTIONS_FILE",
    "EXCEPTIONS_VERSION",
    "PROJECT_POLICY",
    "SYSTEM_POLICY",
    "RECEIPT",
    "safe_url",
    "split_setting",
    "SETTINGS",
    "ENTERPRISE",
    "setting_value",
    "Settings",
    "read_exceptions",
    # Paths
    "resolve",
    "spellings",
    "fold",
    "inside",
    "peek",
    "HOME",
    "STATE",
    "USER_FOLDER",
    "CLI_HOME",
    "LAUNCHER",
    # Credential files
    "CREDENTIAL_FILES",
    "SOURCE_ENDINGS",
    "ALWAYS",
    "name_words",
    "may_hold_credentials",
    "without_backup_ending",
    "credential_name",
    # The guard's own files
    "HOST_FOLDERS",
    "PROJECT_COPY",
    "CURSOR_RULES",
    "user_level",
    "is_guard",
    # Secrets
    "ANCHORS",
    "FOLLOWERS",
    "BARE",
    "MASK_FORM",
    "KEY_BEGIN",
    "PERSONAL",
    "SHORTEST_VALUE",
    "LABELS",
    "Secret",
    "letters",
    "looks_random",
    "Values",
    "Known",
    "as_label",
    "find_keys",
    "find_secrets",
    "is_made_up",
    # Masks
    "MaskNames",
    "Masker",
    "fingerprint",
    "printable",
    "visible",
    # State and audit
    "AUDIT_LOG",
    "AUDIT_FILES",
    "open_state",
    "lock",
    "Record",
    "prune_records",
    "carry_news",
    "audit",
    # Chats
    "open_chat",
    "ChatMasks",
    # FireGuard
    "NO_CREDITS",
    "REJECTED",
    "ServiceError",
    "Response",
    "fetch",
    "retry_delay",
    "check_input",
    "reply_findings",
    "pause_left",
    "check_output",
    # Desktop
    "which",
    "has_display",
    # Files that an action names
    "TEXT_KEYS",
    "mentions",
    "tool_words",
    "named_effects",
    "tool_effects",
    # Checks
    "too_large",
    "clocks",
    "laid_checks",
    "check_files",
    "known_of",
    "with_known",
    "Checks",
    # The path and secret rules
    "guard_change",
    "is_credential",
    "path_findings",
    "secret_findings",
    "file_findings",
    "rule_findings",
    # Local findings
    "Exceptions",
    "examine",
    # Allowing once
    "GRANTS",
    "DENIAL_VERSION",
    "GRANT_VERSION",
    "ALLOW_SECONDS",
    "blocking_of",
    "exception_rows",
    "grant_path",
    # Wording
    "BRIEFING",
    "ABOUT_MASKS",
    "PROJECT_COMMANDS",
    "as_typed",
    "cli_name",
    # Decision
    "denial_record",
    "failure",
    "refusal",
    "decide_safely",
    "audit_edit",
    # Tools
    "FILE_KEYS",
    "OLD_KEYS",
    "read_shell",
    "read_write",
    "read_edit",
    "read_search",
    "read_fetch",
    "without_media",
    # Cursor
    "CURSOR_GATES",
    "cursor_tool",
    "Cursor",
    # main
    "main",
]
if TYPE_CHECKING:
    __all__ += ["Dialect", "Json", "Reply"]


if __name__ == "__main__":
    # Checks import this module, which must not run twice.
    sys.modules["cursor_guardrail"] = sys.modules[__name__]
    if sys.argv[1:] == ["--output"]:
        check_edit()
    else:
        main()
