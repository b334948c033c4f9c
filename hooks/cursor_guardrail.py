#!/usr/bin/env python3
"""fg's hook: read one event from standard input, and answer it on standard output.

    payload -> dialect -> Action -> path and secret rules -> checks -> FireGuard -> human -> Verdict -> dialect -> reply
                                                                                                \\-> audit log

This file and a config.env beside it are a complete guard for Cursor. It also runs every check in fg_checks/ beside it.
A section uses only those above it. It starts anew at every event, so heavy imports sit where they are used and
patterns are compiled on first need.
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
from functools import cached_property, lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any, BinaryIO, NoReturn, TypeVar

    T = TypeVar("T")
    Json = dict[str, Any]
    Reply = tuple[str, str, int]  # standard output, standard error, exit code

# ==== Types ===========================================================================================================

MAX_PAYLOAD = 32 << 20
MAX_COMMAND = 1 << 20
MAX_DEPTH = 64
MAX_FIREGUARD_TEXT = 200_000
FILE_EXCERPT = 8_000
UNNAMED_CHAT = "fg-unnamed-chat"
PROBE_CHAT = "fg-probe-"  # Chats named so are the CLI's own probes: local rules only, and nothing on the desktop.

DENY, ASK, MASK, WARN, AUDIT = "deny", "ask", "mask", "warn", "audit"  # ASK: denied unless the human allows it once
READ, REPLACE, EDIT, DELETE = "read", "replace", "edit", "delete"  # EDIT: append, or change in place


class BadInput(Exception):
    """The event cannot be understood."""


class TooLarge(Exception):
    """The action is past a limit, so it cannot be checked. The message names the limit."""


class Damaged(Exception):
    """A part of the installed guard is missing or broken. The message names it."""


class Effect:
    """One thing done to one path. `text` is what is read or written, and `old` what an edit replaces, if known."""

    def __init__(self, verb: str, path: str, text: str | None = None, old: str = "") -> None:
        self.verb, self.path, self.text, self.old = verb, path, text, old


class Search:
    """A search that prints matching lines from a file or a folder. Globs are in ripgrep's form: ! excludes."""

    def __init__(self, folder: str, pattern: str, globs: Sequence[str] = (), ignore_case: bool = False) -> None:
        self.folder, self.pattern, self.globs, self.ignore_case = folder, pattern, globs, ignore_case
        self.more: Sequence[str] = ()  # further folders of the same search
        self.hidden = True  # looks in dot files
        self.ignored = False  # looks in files that git ignores
        self.tracked_only = False  # looks only in files that git tracks
        self.follows_links = False
        self.inverted = False  # prints the lines that do not match
        self.context = 0  # prints this many lines on each side of a match
        self.globs_ignore_case = False


class Action:
    """What an agent is about to do, in terms that no host owns."""

    def __init__(self, kind: str, settings: Settings, text: str = "", args: Any = None) -> None:
        self.kind = kind  # prompt, shell, read, search, write, mcp, fetch, subagent, tool or output
        self.settings = settings
        self.text = text  # the prompt, command, URL or task
        self.args = args  # a tool's arguments, or its output
        self.host = self.event = self.tool = self.cwd = ""
        self.chat = UNNAMED_CHAT
        self.memory: Json = {}  # the record of its chat, as it was when the event came
        self.roots: list[str] = []
        self.effects: list[Effect] = []
        self.search: Search | None = None
        self.call_id: str | None = None  # Set, even to "", where several events or installs may see this one action.
        self.can_mask = False  # The host honours a rewritten prompt, write or output.
        self.masks_output = False  # What this action prints is masked before the model sees it.
        self.call: Any = None  # What tells this call from others, where the host gives it no id.
        self.ran = True  # Of an output: the tool did start.
        self.commands: list[str] = []  # shell lines that the host runs unasked, as part of a prompt or a skill
        self.folders: list[str] = []  # where a shell that keeps its folder may be; `cwd` is the likeliest
        self.folder_before = ""  # where `cd -` would take that shell
        self.ends_in: list[str] = []  # where it may be afterwards, as the shell check works out
        self.local_only = False  # Neither FireGuard nor the human is asked.
        self.preview = False  # A later event brings this action in full, so a pass is not yet a decision.
        self.masked_findings: list[Finding] | None = None  # a proxy's own, in place of the path and secret rules
        self.withheld: list[tuple[int, int]] = []  # spans of `text` that are bound for a credential file

    @cached_property
    def secrets(self) -> list[Secret]:
        """Those in `text`, and in a prompt any personal data that the settings ask for."""
        return find_secrets(self.text, self.settings.personal and self.kind == "prompt")


class Finding:
    """One objection. An exception can name its `path`, or its `subject`: the digest of a secret or a command."""

    def __init__(
        self, rule: str, reason: str, step: str = "", level: str = DENY, path: str = "", subject: str = ""
    ) -> None:
        self.rule, self.reason, self.step, self.level = rule, reason, step, level
        self.path, self.subject = path, subject


class Verdict:
    """The outcome: allow, deny, override, mask or audit."""

    def __init__(self, decision: str = "allow", findings: Sequence[Finding] = ()) -> None:
        self.decision, self.findings = decision, list(findings)
        self.trace = os.urandom(4).hex()
        self.message = ""  # why it was denied
        self.notice = ""  # for the user and the model, when it was not
        self.masked: Any = None  # with "mask": the rewritten text of a prompt, or else the rewritten `args`
        self.fireguard = "skipped"  # or safe, cached, unsafe, failed, paused


def digest(*parts: str) -> str:
    """A quick hash. A password can be guessed from it, so one is never stored or shown this way."""
    from _blake2 import blake2b  # hashlib's own, without the cost of loading OpenSSL

    data = "\0".join(parts).encode("utf-8", "replace")
    return blake2b(data, digest_size=8, usedforsecurity=False).hexdigest()


def within(seconds: float, work: Callable[[], T]) -> T:
    """Return work(), or raise TimeoutError and leave it behind."""
    done, results, errors = _thread.allocate_lock(), [], []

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


def open_regular(path: str, flags: int) -> int:
    """Open a plain file, and never wait on a FIFO or a device that stands in its place."""
    fd = os.open(path, flags | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0), 0o600)
    if not stat.S_ISREG(os.fstat(fd).st_mode):
        os.close(fd)
        raise OSError(0, "not a regular file", path)
    return fd


def read_text(path: str) -> str:
    """A whole file. Only its start is read if that shows a large file to be binary."""
    with open(open_regular(path, os.O_RDONLY), encoding="utf-8-sig", errors="replace") as file:
        size = os.fstat(file.fileno()).st_size
        if size <= MAX_PAYLOAD:
            return file.read(size)
        start = file.read(8192)
    if "\0" not in start:
        raise TooLarge(f"the file {path} is larger than 32 MiB, and was not looked into")
    return start


def holder(fields: Json, key: str) -> str:
    """The name of the value under a key. In {"name": "DB_PASSWORD", "value": ...} it stands in a field of its own."""
    return str(fields.get("name") or fields.get("key") or key) if key == "value" else key


def leaves(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield every string in a JSON value with the key that holds it, and look inside strings that are JSON."""
    if depth > MAX_DEPTH:
        raise TooLarge(f"it is nested more than {MAX_DEPTH} levels deep")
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
        self.spelling = spelling


DECODER = json.JSONDecoder(parse_float=Number)


def unpacked(value: Any) -> Any:
    """Hosts send structures either as they are or as a JSON string."""
    try:
        return DECODER.decode(value) if isinstance(value, str) else value
    except ValueError:
        return value
    except RecursionError:
        raise TooLarge(f"it is nested more than {MAX_DEPTH} levels deep") from None


def packed(value: Any, ensure_ascii: bool = True) -> str:
    """The JSON text of a value, with its numbers as they were written."""
    if isinstance(value, Number):
        return value.spelling
    if isinstance(value, list):
        return "[" + ", ".join(packed(item, ensure_ascii) for item in value) + "]"
    if isinstance(value, dict):
        members = (f"{packed(key, ensure_ascii)}: {packed(item, ensure_ascii)}" for key, item in value.items())
        return "{" + ", ".join(members) + "}"
    return json.dumps(value, ensure_ascii=ensure_ascii)


# ==== Settings ========================================================================================================

HERE = os.path.dirname(os.path.abspath(__file__))
KEY, PROJECT = "FIRERAVEN_GUARDRAILS_API_KEY", "FIRERAVEN_PROJECT_ID"
EXCEPTIONS_FILE, EXCEPTIONS_VERSION = "fg_exceptions.json", 2
RECEIPT = "fg_install.receipt"  # not .json: Copilot loads every such file in its hooks folder
SWITCH = {"on": "on", "true": "on", "yes": "on", "1": "on", "off": "off", "false": "off", "no": "off", "0": "off"}
# Name: (default, form). A form is a choice of words, a range of seconds, or one of the kinds in setting_value.
SETTINGS: dict[str, tuple[str, str | tuple[float, float]]] = {
    KEY: ("", "token"),
    PROJECT: ("", "token"),
    "FIRERAVEN_API_URL": ("https://api.fireraven.ai", "url"),
    "FIRERAVEN_EXECUTION_MODE": ("normal", "normal or fast"),
    "FIRERAVEN_REQUEST_TIMEOUT_SEC": ("15", (0.01, 240)),
    "FIRERAVEN_FAIL_MODE": ("open", "open or closed"),
    "FG_BACKEND": ("fireguard", "fireguard or local"),
    "FG_OVERRIDE_TIMEOUT_SEC": ("60", (0, 300)),
    "FG_CACHE_SEC": ("60", (0, 86400)),
    "FG_MASK_PERSONAL_DATA": ("off", "on or off"),
    "FG_CLIPBOARD": ("on", "on or off"),
    "FG_AUDIT": ("on", "on or off"),
    "FG_WRITE_SECRETS": ("deny", "deny or redact"),
    "FG_ADVISORIES": ("", "sources"),
    "FG_OSV_URL": ("https://api.osv.dev", "url"),
    "FG_WELLWORN_URL": ("https://mcp.wellworn.dev", "url"),
    "FG_DISABLE": ("", "rules"),
    "FG_PRESET": ("none", "none or enterprise"),
}
ENTERPRISE = {"FIRERAVEN_FAIL_MODE": "closed", "FG_MASK_PERSONAL_DATA": "on", "FG_AUDIT": "on", "FG_DISABLE": ""}
QUOTES = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019"}


def url_host(url: str) -> str:
    place = url.lower().partition("://")[2].partition("/")[0]
    host, _, port = place.rpartition(":")
    return host if port.isdecimal() else place


def is_loopback(host: str) -> bool:
    numeric = host.startswith("127.") and host.count(".") == 3 and host.replace(".", "").isdecimal()
    return numeric or host in ("localhost", "[::1]")


def safe_url(url: str) -> bool:
    """The key may travel only over TLS, or stay on this machine."""
    scheme, host = url.lower().partition("://")[0], url_host(url)
    plain = url.isascii() and url.isprintable() and host != "" and not set(url) & set(' @?#\\<>"')
    return plain and (scheme == "https" or (scheme == "http" and is_loopback(host)))


def split_setting(line: str) -> tuple[str, str, str] | None:
    """Return a line's name, value and trailing comment; None if it is blank or a comment. Errors never quote it."""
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


def setting_value(name: str, value: str) -> str:
    """Return a value in its plain form, or raise ValueError saying what it must be."""
    form, words = SETTINGS[name][1], value.lower().replace(",", " ").split()
    if isinstance(form, tuple):
        valid = value.replace(".", "", 1).isdecimal() and form[0] <= float(value) <= form[1]
        form = f"a number of seconds from {form[0]} to {form[1]}"
    elif form == "token":
        valid = value.isascii() and value.isprintable() and " " not in value and value[:1] not in "$<#"
        form = "the value itself: plain ASCII, with no space, placeholder or $VARIABLE"
    elif form == "url":
        valid, form = safe_url(value), "an https URL, or http on loopback"
        value = value.rstrip("/").removesuffix("/public/fireguard/v1")
    elif form == "sources":
        words = [] if words in (["off"], ["none"]) else ["osv", "wellworn"] if words in (["both"], ["on"]) else words
        valid, form, value = set(words) <= {"osv", "wellworn"}, "osv, wellworn or both", ",".join(words)
    elif form == "rules":
        valid = all(word.replace(".", "_").replace("-", "_").isidentifier() for word in words)
        form, value = "rule ids or groups, separated by commas", ",".join(words)
    else:
        value = SWITCH.get(value.lower(), value.lower())
        valid = value in form.split(" or ")
    if not valid:
        raise ValueError(f"{name} must be {form}")
    return value


class Settings:
    """A config.env, read once. A fault goes in `problem`, which blocks every gate; the rest keeps its defaults."""

    def __init__(self, path: str = os.path.join(HERE, "config.env"), **overrides: str) -> None:
        self.path, self.problem = path, ""
        self.values = values = {name: default for name, (default, _) in SETTINGS.items()}
        self.unknown: list[str] = []
        try:
            for number, line in enumerate(read_text(path).split("\n"), 1):
                self.take(line, f"{path}, line {number}")
        except TooLarge:
            self.problem = f"{path} is too large to be a file of settings."
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                self.problem = f"{path} cannot be read: {error.strerror}."
        values.update(overrides)
        self.local = values["FG_BACKEND"] == "local"
        # A cloned repository can set variables, so the environment fills these two gaps and changes nothing else.
        for name in (KEY, PROJECT):
            if not values[name] and not self.local:
                self.take(f"{name}={os.environ.get(name, '')}", "The environment")
        self.missing = [name for name in (KEY, PROJECT) if not values[name] and not self.local]
        if self.missing and not self.problem:
            self.problem = f"{' and '.join(self.missing)} must be set in {path} (or FG_BACKEND=local, for no account)."
        self.enterprise = values["FG_PRESET"] == "enterprise"
        values.update(ENTERPRISE if self.enterprise else {})
        self.request_timeout = float(values["FIRERAVEN_REQUEST_TIMEOUT_SEC"])
        self.dialog_timeout = float(values["FG_OVERRIDE_TIMEOUT_SEC"])
        self.deadline = self.request_timeout + self.dialog_timeout + 10
        self.fails_open = values["FIRERAVEN_FAIL_MODE"] == "open"
        self.personal, self.mode = values["FG_MASK_PERSONAL_DATA"] == "on", values["FIRERAVEN_EXECUTION_MODE"]
        self.patience = f"{self.fails_open} {self.request_timeout} {values['FG_CACHE_SEC']}"
        self.exceptions_path = os.path.join(os.path.dirname(path), EXCEPTIONS_FILE) if path else ""

    @property
    def service(self) -> str:
        return digest(self.values["FIRERAVEN_API_URL"], self.values[PROJECT], self.values[KEY])

    def take(self, line: str, place: str) -> None:
        try:
            name, value, _ = split_setting(line) or ("", "", "")
            if name in SETTINGS and value:
                self.values[name] = setting_value(name, value)
            elif name and name not in SETTINGS:
                self.unknown.append(name)
        except ValueError as error:
            self.problem = self.problem or f"{place}: {error}."

    def exceptions(self) -> list[dict[str, str]]:
        """The user's exceptions. A damaged file excepts nothing, and doctor names it."""
        try:
            return [] if self.enterprise else read_exceptions(self.exceptions_path)
        except (OSError, ValueError):
            return []


def read_exceptions(path: str) -> list[dict[str, str]]:
    """The rows of an exceptions file. Raises ValueError if it is damaged, or from a newer fg."""
    stored = unpacked(read_text(path))
    if not isinstance(stored, dict) or stored.setdefault("version", 1) not in (1, EXCEPTIONS_VERSION):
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


# ==== Paths ===========================================================================================================


def resolve(path: str, cwd: str = "") -> str:
    """Give a POSIX, Windows or file:// path one spelling, with forward slashes. `..` waits for symlinks: see forms."""
    if path[:7].lower() == "file://":
        from urllib.parse import unquote

        path = unquote(path[7:].removeprefix("localhost"))
    if not path.isascii():
        # Python spells a name's stray bytes as U+DC80 to U+DCFF. No name holds any other surrogate.
        path = re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", path)
    path = path.replace("\0", "").replace("\\", "/").removeprefix("//?/")
    if path[:1] == "/" and path[2:3] == ":":
        path = path[1:]
    if path == "~" or path.startswith("~/"):
        path = os.path.expanduser(path).replace("\\", "/")
    return path if not cwd or path[:1] == "/" or path[1:2] == ":" else f"{resolve(cwd).rstrip('/')}/{path}"


@lru_cache(maxsize=1 << 12)
def real_path(path: str) -> str:
    """Where an absolute path leads. The paths of one action share most of their folders."""
    folder, _, name = path.rpartition("/")
    ordinary = name not in ("", ".", "..") and folder.startswith("/") and path.count("/") < MAX_DEPTH
    if sys.platform == "win32" or not ordinary or os.path.islink(path):
        return resolve(os.path.realpath(path))
    return f"{real_path(folder).rstrip('/')}/{name}"


@lru_cache(maxsize=1 << 12)
def forms(path: str) -> tuple[str, ...]:
    """A resolved path as it is written, then where it leads. The process's own folder is never consulted."""
    written = posixpath.normpath(path)
    real = real_path(path) if os.path.isabs(path) and len(path) < 4096 else written
    return (written,) if real == written else (written, real)


@lru_cache(maxsize=1 << 12)
def fold(path: str) -> str:
    """The form in which paths are compared. Windows ignores case, a stream's name, and final dots and spaces."""
    folder, slash, name = path.lower().rpartition("/")
    return folder + slash + (name.partition(":")[0].rstrip(". ") if folder or name[1:2] != ":" else name)


def inside(path: str, folder: str) -> bool:
    return bool(folder) and (fold(path) + "/").startswith(fold(folder).rstrip("/") + "/")


def peek(path: str) -> str:
    """The whole text of a file, or nothing if there is none to read."""
    try:
        return read_text(path) if os.path.isabs(path) else ""
    except OSError:
        return ""


HOME = posixpath.normpath(resolve("~"))
if sys.platform == "win32":
    STATE = resolve(os.environ.get("LOCALAPPDATA") or "~/AppData/Local") + "/fg"
elif sys.platform == "darwin":
    STATE = HOME + "/Library/Application Support/fg"
else:
    STATE = resolve("fg", os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    STATE = STATE if os.path.isabs(STATE) else HOME + "/.local/state/fg"
CLI_HOME = HOME + "/.local/share/fg"
LAUNCHER = HOME + "/.local/bin/fg-hooks" + (".cmd" if sys.platform == "win32" else "")


def words(text: str, before: str = "") -> tuple[str, ...]:
    return tuple(before + word.replace("+", " ") for word in text.split())


# A credential file is known by its whole name or by the last parts of its path; "+" stands for a space.
CREDENTIAL_FILES = words(
    """.netrc _netrc .pgpass pgpass.conf .my.cnf .mylogin.cnf .pypirc .git-credentials .vault-token .htpasswd .s3cfg
    .boto .dockercfg .databrickscfg .terraformrc .dev.vars .secrets .authinfo .credentials.json credentials.json
    credentials.tfrc.json kubeconfig secring.gpg key3.db key4.db logins.json cookies.sqlite login+data wallet.dat
    .aws/credentials .kube/config .docker/config.json containers/auth.json gh/hosts.yml github+cli/hosts.yml
    glab-cli/config.yml .config/hub git/credentials .cargo/credentials .cargo/credentials.toml gem/credentials
    .gem/credentials huggingface/token gcloud/credentials.db gcloud/access_tokens.db .azure/accesstokens.json
    .azure/msal_token_cache.json .azure/service_principal_entries.json age/keys.txt rclone/rclone.conf .rclone.conf
    composer/auth.json .codex/auth.json doctl/config.yaml github-copilot/apps.json github-copilot/hosts.json
    .fly/config.yml .kaggle/kaggle.json .wrangler/config/default.toml configstore/firebase-tools.json hcloud/cli.toml
    netlify/config.json .config/stripe/config.toml solana/id.json .snowflake/connections.toml .cloudflared/cert.pem
    .m2/settings-security.xml default/cookies network/cookies cookies.binarycookies etc/shadow
    etc/gshadow k3s/k3s.yaml serviceaccount/token rootkey.csv .huggingface/token huggingface/stored_tokens
    .azure/msal_token_cache.bin .composer/auth.json pypoetry/auth.toml opencode/auth.json .gemini/oauth_creds.json
    com.vercel.cli/auth.json kubeconfig.yaml kubeconfig.yml secrets.json secrets.yml secrets.yaml secrets.toml""",
    "/",
)
CREDENTIAL_FOLDERS = words(
    """.ssh/ private-keys-v1.d/ .password-store/ .aws/sso/cache/ .aws/cli/cache/ gcloud/legacy_credentials/
    library/keychains/ share/keyrings/ etc/ssl/private/ /run/secrets/ /var/run/secrets/ microsoft/credentials/
    microsoft/usersecrets/ .ethereum/keystore/ etc/wireguard/""",
    "/",
)
CREDENTIAL_ENDINGS = words(
    """.env .env.local .env.production .p12 .pfx .p8 .jks .keystore .ppk .kdbx .keychain .keychain-db .keytab .tfstate
    .kubeconfig .agekey -credentials.json _credentials.json _credentials.csv _accesskeys.csv"""
)
CREDENTIAL_STARTS = words(".env. .env- .env_ .env+ id_rsa id_dsa id_ecdsa id_ed25519 .vault_pass .vault-pass")
TOOL_FOLDER = r"/(\.config|\.local/share|appdata/\w+|library/application support|\.[\w.-]+)(?!/bin/)(/[^/]+){1,2}$"
LOGIN_WORDS = set(words("credential credentials creds token tokens secret secrets auth apikey password"))
DATA_ENDINGS = words(".json .yml .yaml .toml .ini .conf .cfg .txt .db .bin .xml")
SSH_PUBLIC = words("config known_hosts authorized_keys allowed_signers")
KEY_WORDS = {"key", "privkey", "private", "privatekey", "priv", "secret", "secrets"}
BY_CONTENT = words(
    """.pem .asc .tfvars .tfvars.json /.npmrc /.yarnrc.yml /.envrc /.flaskenv /credentials /auth.json /token.json
    /gradle.properties /.m2/settings.xml /local.settings.json /wp-config.php _history"""
)
TEMPLATE_WORDS = set(words("example examples sample template tmpl tpl dist defaults schema pub public"))
SOURCE_ENDINGS = words(".py .js .mjs .cjs .ts .tsx .go .rs .rb .java .kt .c .h .cpp .cs .swift .md .rst .html .j2")
BACKUP_ENDINGS = words(".bak .backup .old .orig .save .copy .fg-backup ~")


ALWAYS, IF_SECRET = "always", "content"
SEPARATORS = str.maketrans("-_.~:", "     ")


class PathRule:
    """One way to know a credential file. Every field that is given must fit, by any one of its choices."""

    def __init__(
        self,
        kind: str,
        tails: tuple[str, ...] = (),
        starts: tuple[str, ...] = (),
        endings: tuple[str, ...] = (),
        words: Iterable[str] = (),
        parent: str = "",
        under: str = "",
        where: Callable[[str], bool] | None = None,
    ) -> None:
        self.kind, self.tails, self.starts, self.endings = kind, tails, starts, endings
        self.words, self.parent, self.under, self.where = set(words), parent, under, where

    def fits(self, path: str, folder: str, name: str) -> bool:
        return (
            path.endswith(self.tails or "")
            and name.startswith(self.starts or "")
            and name.endswith(self.endings or "")
            and (not self.words or not self.words.isdisjoint(name_words(name)))
            and folder.endswith(self.parent)
            and self.under in path
            and (self.where is None or self.where(path))
        )

    def hints(self) -> set[str]:
        """Words of which each name that fits has one. A rule for a certain folder needs none."""
        names = [tail.rpartition("/")[2] for tail in self.tails] or self.starts or self.endings
        return set() if self.parent or self.under else self.words or {name_words(name)[0] for name in names}


def name_words(name: str) -> list[str]:
    return name.translate(SEPARATORS).split()


def is_tool_login(path: str) -> bool:
    """Tools keep their logins near the top of their own folder in a home, in data files."""
    name = path.rpartition("/")[2]
    below = re.search(TOOL_FOLDER, path) if name.endswith(DATA_ENDINGS) or "." not in name else None
    return below is not None and in_home(path[1:], below[0][1:])


def names_a_service(path: str) -> bool:
    return "service" in name_words(path.rpartition("/")[2])


PATH_RULES = (
    PathRule(ALWAYS, tails=CREDENTIAL_FILES),
    PathRule(ALWAYS, endings=CREDENTIAL_ENDINGS),
    PathRule(ALWAYS, starts=CREDENTIAL_STARTS),
    PathRule(ALWAYS, words=LOGIN_WORDS, where=is_tool_login),
    PathRule(ALWAYS, words=KEY_WORDS, endings=(".pem", ".key", ".asc", ".der", ".tfvars")),
    PathRule(ALWAYS, words=LOGIN_WORDS, endings=(".txt",), parent="/secrets/"),
    PathRule(ALWAYS, starts=("config",), parent="/.kube/"),
    PathRule(ALWAYS, endings=DATA_ENDINGS, parent="/.kube/"),
    PathRule(ALWAYS, words=["account"], endings=(".json",), where=names_a_service),
    PathRule(ALWAYS, words=["serviceaccountkey", "adminsdk"], endings=(".json",)),
    PathRule(ALWAYS, starts=("client_secret",), endings=(".json",)),
    PathRule(ALWAYS, starts=("ssh_host_",), endings=("_key",)),
    PathRule(ALWAYS, endings=(".conf",), under="/etc/kubernetes/"),
    PathRule(ALWAYS, tails=("/cookies",), under="/profile "),
    PathRule(ALWAYS, tails=("/environ",), under="//proc/"),
    PathRule(ALWAYS, tails=("/.npmrc",), where=lambda path: in_home(path[1:], ".npmrc")),
    PathRule(IF_SECRET, tails=BY_CONTENT),
)


@lru_cache(maxsize=1)
def name_hints() -> set[str]:
    return {hint for rule in PATH_RULES for hint in rule.hints()}


@lru_cache(maxsize=1 << 12)
def is_telling_folder(folder: str) -> bool:
    marks = (*CREDENTIAL_FOLDERS, *(rule.parent or rule.under for rule in PATH_RULES if rule.parent or rule.under))
    return any(map(f"/{folder.lower()}".__contains__, marks))


def may_hold_credentials(folder: str, names: str) -> bool:
    """A quick test that spares most paths the rules. `folder` ends in a slash, and `names` may be many."""
    return is_telling_folder(folder) or not name_hints().isdisjoint(name_words(names.lower()))


def without_backup_ending(path: str) -> str:
    while path.endswith(BACKUP_ENDINGS):
        path = path[:-1] if path[-1] == "~" else path.rpartition(".")[0]
        stem, _, number = path.rpartition(".")
        if number.isdecimal() and not stem.endswith("/"):  # NAME.2.fg-backup
            path = stem
    return path


def credential_name(path: str) -> str:
    """Return ALWAYS for a credential file's name, IF_SECRET if only its text can tell, and otherwise ""."""
    folder, slash, name = path.rpartition("/")
    if not may_hold_credentials(folder + slash, name):
        return ""
    path = without_backup_ending("/" + fold(path))
    name = path.rpartition("/")[2]
    wording = (name.endswith(".json") and "/locales/" in path) or "/templates/secrets." in path  # translations, charts
    if name.endswith((".pub", *SOURCE_ENDINGS)) or wording:
        return ""
    if any(folder in path for folder in CREDENTIAL_FOLDERS):
        return "" if path.rpartition("/.ssh/")[2].startswith(SSH_PUBLIC) else ALWAYS
    if TEMPLATE_WORDS.intersection(name_words(name)):
        return IF_SECRET if name.endswith((".pem", ".key")) else ""
    return next((rule.kind for rule in PATH_RULES if rule.fits(path, path.removesuffix(name), name)), "")


def in_home(path: str, tail: str) -> bool:
    """Is a folded path `tail` right inside this user's home, or in what looks like another's?"""
    home = path.removesuffix("/" + tail)
    known = home in (HOME.lower(), "/root") or posixpath.dirname(home.rpartition(":")[2]) in ("/home", "/users")
    return home != path and known


HOST_FOLDERS = words(".cursor .claude .gemini .codex .copilot .codeium/windsurf .windsurf .devin .github")
HOST_FOLDERS += words(".config/devin appdata/roaming/devin")
HOOK_FOLDERS = [f"/{host}/hooks/" for host in HOST_FOLDERS]
GUARD_NAMES = words("fg_ .fg- cursor_guardrail agent_guardrail run_cursor_guardrail __pycache__ config.env")


def user_level(folder: str) -> bool:
    return any(in_home(fold(folder), host) for host in HOST_FOLDERS)


def is_guard_name(name: str) -> bool:
    """Would a file or folder by this name in a hooks folder be the guard's, or be loaded in place of a part of it?"""
    module = name.partition(".")[0]
    if name.startswith(GUARD_NAMES):
        return True
    # A script's own folder comes before the standard library, where Python starts without -I.
    in_library = os.path.join(os.path.dirname(os.__file__), module)
    loadable = module and (name == module or name.endswith((".py", ".pyc", ".pyw", ".pyd", ".so")))
    return bool(loadable) and (os.path.isfile(in_library + ".py") or os.path.isfile(in_library + "/__init__.py"))


class GuardPlaces:
    """The guard's own places, folded, each with a final slash."""

    def __init__(self, config: str) -> None:
        self.here = fold(forms(resolve(HERE))[-1]) + "/"
        shared = [fold(path) + "/" for path in (STATE, CLI_HOME, LAUNCHER)]
        beside = [config, *(os.path.join(os.path.dirname(config), name) for name in (EXCEPTIONS_FILE, "fg_checks"))]
        self.owned = (*shared, *(fold(forms(resolve(path))[-1]) + "/" for path in beside if config))
        self.holders = {folder for path in (*shared, self.here) for folder in folders_down_to(path)}
        self.above_home = set(folders_down_to(fold(HOME) + "/"))


def folders_down_to(path: str) -> list[str]:
    return [path[: at + 1] for at, char in enumerate(path) if char == "/"]


guard_places = lru_cache(maxsize=8)(GuardPlaces)


def forget_disk() -> None:
    """A proxy lives on while links change, so what was seen holds for one action only."""
    real_path.cache_clear()
    forms.cache_clear()
    guard_places.cache_clear()


def in_hooks_folder(low: str, here: str) -> bool:
    homes = [here] if low.startswith(here) else []
    if "/hooks/" in low:
        homes += [low.partition(mark)[0] + mark for mark in HOOK_FOLDERS if mark in low]
    return any(is_guard_name(low[len(home) :].partition("/")[0]) for home in homes)


def is_guard(path: str, verb: str, settings: Settings) -> bool:
    """Is this one of the guard's files under any host, its state, Cursor's list of hooks, or a folder holding them?"""
    low, places = fold(path), guard_places(settings.path)
    as_folder = low.rstrip("/") + "/"
    if as_folder.startswith(places.owned) or in_hooks_folder(low, places.here):
        return True
    if low.endswith("hooks.json") and (in_home(low, ".cursor/hooks.json") or "cursor_guardrail.py" in peek(path)):
        return True
    if verb == EDIT or as_folder in places.above_home:
        return False
    if (host := low.removesuffix("/hooks")).endswith(HOST_FOLDERS):
        if user_level(host) or os.path.isfile(path[: len(host)] + "/hooks/cursor_guardrail.py"):
            return True
    return as_folder in places.holders


# ==== Secrets =========================================================================================================

# Label, text that every such value contains, pattern. @ is a letter or digit, & adds _ and -, and % is lower-case hex.
FORMATS = r"""
AWS_ACCESS_KEY AKIA,ASIA A[KS]IA[A-Z2-7]{16}(?!@)
AWS_BEDROCK_KEY ABSKQmVk ABSKQmVk[A-Za-z0-9+/]{100,}=*
GOOGLE_API_KEY AIzaSy AIzaSy&{33}
GOOGLE_OAUTH_SECRET GOCSPX- GOCSPX-&{24,}
GOOGLE_ACCESS_TOKEN ya29. ya29\.[\w.-]{40,}
AZURE_CLIENT_SECRET Q~ [\w~.]{3}\dQ~[\w~.-]{31,34}
ALIBABA_KEY LTAI LTAI@{20}(?!@)
DIGITALOCEAN_TOKEN _v1_ do[opr]_v1_%{64}
HEROKU_KEY HRKU- HRKU-&{36,}
DATABRICKS_TOKEN dapi dapi%{32}(-\d)?(?!@)
TERRAFORM_TOKEN .atlasv1. @{14}\.atlasv1\.&{60,}
VAULT_TOKEN hvs.,hvb. hv[sb]\.&{24,}
PULUMI_TOKEN pul- pul-%{40}
DOPPLER_TOKEN dp. dp\.(pt|st|sa|ct)\.([a-z0-9_-]{1,35}\.)?@{40,}
TAILSCALE_KEY tskey- tskey-[a-z]{3,8}-&{24,}
FLY_TOKEN fo1_,fm2_ (fo1|fm2)_[\w+/=-]{43,}
NETLIFY_TOKEN nfp_ nfp_@{36,}
SUPABASE_KEY sbp_,sb_secret_ sbp_%{40}|sb_secret_&{30,}
PLANETSCALE_TOKEN pscale_ pscale_(tkn|pw|oauth)_&{32,}
ONEPASSWORD_TOKEN ops_eyJ ops_eyJ[\w+/=-]{100,}
GITHUB_TOKEN ghp_,gho_,ghs_,ghu_,ghr_,github_pat_ gh[opsur]_@{36,}|github_pat_@{22}_@{40,}
GITLAB_TOKEN glpat-,glrt-,gldt-,glptt-,glcbt- gl(pat|rt|dt|ptt|cbt)-&{20,}(\.\w\w\.\w{9})?
NPM_TOKEN npm_ npm_@{36,}
PYPI_TOKEN pypi-AgE pypi-AgE&{50,}
RUBYGEMS_KEY rubygems_ rubygems_%{48}
DOCKER_TOKEN dckr_ dckr_[op]at_&{27,}
JFROG_TOKEN AKCp AKCp@{69}
SONAR_TOKEN squ_,sqp_,sqa_ sq[upa]_%{40}
ANTHROPIC_KEY sk-ant- sk-ant-[a-z]{3,5}\d\d-&{40,}
OPENROUTER_KEY sk-or- sk-or-v1-%{64}
OPENAI_KEY sk- sk-((proj|svcacct|admin)-&{40,}|@{32,})
HUGGINGFACE_TOKEN hf_ hf_@{34,}
PERPLEXITY_KEY pplx- pplx-@{40,}
GROQ_KEY gsk_ gsk_@{48,}
XAI_KEY xai- xai-@{70,}
REPLICATE_TOKEN r8_ r8_@{37,}
LANGSMITH_KEY lsv2_ lsv2_(pt|sk)_%{32}_%{10}
PINECONE_KEY pcsk_ pcsk_\w{60,}
FIREGUARD_KEY fg_ fg_@{32,}
SLACK_TOKEN xox,xapp- (xox[abeprs]|xapp)-\d[A-Za-z0-9-]{20,}
SLACK_WEBHOOK hooks.slack. hooks\.slack\.com/(services|workflows|triggers)/[\w/]{40,}
DISCORD_WEBHOOK /webhooks/ webhooks/\d{17,20}/&{60,}
TELEGRAM_TOKEN :AA (bot)?\d{8,11}:AA&{33}
STRIPE_KEY k_live_,k_test_ [sr]k_(live|test)_@{24,}
STRIPE_WEBHOOK_SECRET whsec_ whsec_[A-Za-z0-9+/]{32,}=*
SQUARE_TOKEN sq0 sq0(atp|csp)-&{22,}
SHOPIFY_TOKEN shp shp(at|ca|pa|ss)_%{32}
SENDGRID_KEY SG. SG\.&{22}\.&{43}
BREVO_KEY xkeysib- xkeysib-%{64}-@{16}
RESEND_KEY re_ re_@{8}_@{24}(?!&)
MAILCHIMP_KEY -us %{32}-us\d\d?(?!&)
TWILIO_KEY SK SK%{32}(?!@)
SENTRY_TOKEN sntry sntryu_%{64}|sntrys_[\w+/=]{60,}
GRAFANA_TOKEN glsa_,glc_ glsa_@{32}_%{8}|glc_[A-Za-z0-9+/]{32,}=*
NEW_RELIC_KEY NRAK- NRAK-[A-Z0-9]{27}
LINEAR_KEY lin_api_ lin_api_@{40}
NOTION_TOKEN ntn_ ntn_\d{11}@{35}
FIGMA_TOKEN figd_ figd_&{40,}
POSTMAN_KEY PMAK- PMAK-%{24}-%{34}
ATLASSIAN_TOKEN ATATT3 ATATT3[\w=-]{100,}
AGE_KEY AGE-SECRET- AGE-SECRET-KEY-1[A-Z0-9]{58}
PRIVATE_KEY LS0tLS1CRUdJTiB LS0tLS1CRUdJTiB(SU0EgUFJJ|FQyBQUklW|QUklWQVRF|PUEVOU1NI)[A-Za-z0-9+/]{99,}=*
JWT .eyJ eyJ&{8,8000}\.eyJ&{8,}\.&{20,}
"""
FORMAT_ROWS = [row.split() for row in FORMATS.strip().split("\n")]
ANCHORS = [(anchor, label, pattern) for label, anchors, pattern in FORMAT_ROWS for anchor in anchors.split(",")]
# A value starts a word, or follows an escape: \n in JSON, %3D in a URL, a colour code in a terminal.
WORD_START = r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[0-9\[][mK]))"
TOKEN_BYTES = bytes(120 if chr(code).isalnum() or chr(code) in "_-.~:+/=" else 32 for code in range(128)) + b" " * 128
# The last three belong to the sample keys in the manuals of Stripe, jwt.io and Azurite.
DOCUMENTATION = words("EXAMPLE example xxxxx XXXXX 00000000 1234567 abcdefg ABCDEFG your- your_ YOUR_ REDACTED")
DOCUMENTATION += words("4eC39HqLyjW SflKxwRJSMe Eby8vdM02xN")
PLACEHOLDER_WORDS = words(
    """example sample placeholder change your dummy fake test mock xxxx **** ... redacted secret passw p@ss token
    insert replace hash encod encrypt 12345 abc123"""
)
NOT_SECRET_STARTS = words(
    "$ % < { [ ( ~/ ./ ../ arn: h1: SHA256: sha256 sha384- sha512- pbkdf2 pk_ pk. phc_ AAAA iVBOR"
)
NOT_SECRET_NAMES = words(
    """pub+key cache+key site+key idempotency+key partition+key primary+key object+key gpg+key host+key page+token
    next+token starting+token pagination+token continuation+token idempotency+token csrf+token xsrf+token"""
)
KEY_NAMES = words(
    """api access secret private account auth master encryption signing license app application client service
    subscription admin shared storage consumer"""
)
NAME_WORDS = b"pass pw secret token key credential auth bearer basic identified sig= cookie:".split()
NOT_SECRET_ENDINGS = "ID|UUID|NAME|FILE|PATH|DIR|UR[LI]|ARN|REF|HASH|SHA|DIGEST|CHECK|FINGER|PUB|ADDR|VERSION|SALT"
BARE = r"[!#-%*+\--:=?-Z^_a-z|~]"  # printable, less the quotes, brackets and separators that end a value in code
NAMED_VALUE = rf"""(?aix)
    (?P<word> pass(word|wd|phrase|wort|e)? | pwd? | (?<!\d:)secret | token | key | credentials? | auth(orization)?
        | bearer | basic | sig | identified | cookie:[ ][\w.-]{{0,30}}?(sess|sid)\w{{0,9}} )
    ( [_-]?(base|value|prod|production|live|staging|dev|\d\d?)                  # a qualifier that leaves it a secret
    | (?-i:(_(?!{NOT_SECRET_ENDINGS})[A-Z0-9]{{1,12}}){{1,3}}) )?
    (\\?["'`]\]? | \*\* | [ ]\(\w+\) | :[ ]str(ing)?(?=[ ]?=))?                 # a closing quote, a remark or a type
    ( [,\s]{{1,20}}["']?value["']?[=:][ ]? | [ ](--body|--value|\||-)[ ]        # the value as the next field,
    | (,[ ]? | [ ](\|\||\?\?)[ ] | (?<=word)\()(?=["'])                         # as an argument or a default,
    | (?P<sign> [ \t]{{0,20}}(:=|=>|:\*\*|[=:>])[ \t]{{0,20}} | :\s{{1,20}}     # assigned, or in a sentence
        | ([ ](for|of|on)[ ][\w .@-]{{1,40}}?)? ([ ](is|was|to|by|should[ ]be):? | :)\s | 's[ ] | [ \t] ) )
    ( \\?["'`](?P<quoted>[!#-&(-\[\]-_a-~]{{6,}}) | (?P<bare>{BARE}{{6,}}(&(?![\w.-]{{1,40}}[=;]){BARE}+)?) )"""
ARGUMENT = r"""["']?((?:[^\s"'\\]|\\(?![\s"'\\nrt])){8,})"""  # An escape ends it, so JSON text stays whole.
# Passwords with no name beside them: the mark that every such place has, its pattern, and the programs it holds for.
# No pattern starts with a space, which source text has so many of that the search would be several times slower.
PASSWORD_PLACES = [
    ("://", r"""://[\w.%+~@-]{0,64}:([^\s/@"'\\,()]{6,})@""", ""),
    ("-p", f"-p(?<= -p) ?{ARGUMENT}", r"mysql|mariadb|sshpass|mongo|login\b"),
    ("-P", f"-P(?<= -P) ?{ARGUMENT}", r"sqlcmd|\b(un)?zip "),
    ("-a ", f"-a(?<= -a) {ARGUMENT}", "redis-cli "),
    ("-u", rf"""-(?<= -)(?:u|-user)[ =]?["']?[\w.@-]{{1,64}}:{ARGUMENT}""", r"(curl|http)\b"),
    ("--password-stdin", rf"""echo {ARGUMENT}["']? ?\|[^|\n]{{0,200}}--password-stdin""", ""),
    ("-SecureString ", f"-SecureString (?:-String )?{ARGUMENT}", ""),
    ("password", rf"""se {ARGUMENT}["']? (?:as|for) [\w ]{{0,30}}password""", r"(?i)\bus$"),
    *((word, rf"{word} ?[:：=是は] ?[\"']?([!#-&(-\[\]-~]{{8,}})", "") for word in ("密码", "パスワード", "пароль")),
]
MEDIA_KEYS = ("data", "base64", "blob")
MASK_FORM = r"\[([A-Z_]{3,30})_(\d{1,9})\]"
BLOB_BYTES = bytes(120 if chr(code).isalnum() or chr(code) in "_-+/" else 32 for code in range(128)) + b" " * 128
BLOB_LENGTH, BLOB_HEAD = 1000, 100
KEY_BEGIN = "-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
KEY_END = "-----END [A-Z0-9 ]{1,40}-----"
KEY_LINE = r"(?<!\\)(?:[A-Za-z0-9+/]|\\/){20,}=*"
LINE_BREAK = r"\\n[^\w\n]{0,9}\n|\\n|\n"  # real, escaped, or both, as at the end of a line of source code
PERSONAL = {
    "CARD": r"(?<![\w.-])(?:4\d|5[1-5]|2[2-7]|3[47]|6[05])\d\d(?:\d{11,12}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{5})\b",
    "IBAN": r"\b[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)\b",
    "SSN": r"(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])",
    "EMAIL": r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?!\dx\.)(?:[\w-]{1,63}\.){1,5}[A-Za-z]{2,24}\b",
    "PHONE": r"(?<![\w+.-])(?:\+[1-9](?:[ ().-]{0,2}\d){9,13}|(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4})\b",
}
LABELS = {"PASSWORD", "SECRET", *PERSONAL, *(row[0] for row in FORMAT_ROWS)}


class Secret:
    """A secret's place in a text. `certain` means that its own shape gives it away, without a telling name."""

    def __init__(self, label: str, text: str, start: int, end: int, certain: bool = True) -> None:
        self.label, self.value, self.start, self.end, self.certain = label, text[start:end], start, end, certain


def looks_random(value: str) -> bool:
    """Tell a generated value from an identifier, by how little of it reads as words."""
    if len(value) < 16 or len(set(value[-16:])) < 5 or any(mark in value for mark in DOCUMENTATION):
        return False
    if not value.strip("0123456789abcdefABCDEF-."):
        return len(value) >= 20 and any(map(str.isalpha, value))
    value = value[:200]
    if re.fullmatch(r"\w{1,22}(\.\w{1,22})+|.*(Key|[Tt]oken|[Ss]ecret|[Pp]assword)s?(\W.*)?", value):
        return False
    pieces = re.findall("[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])|[A-Z][a-z]{2}", value)
    wordy = sum(len(piece) for piece in pieces if not re.search("(?i)[^aeiouy]{4}|^[^aeiouy]+$", piece))
    mixed = any(map(str.isdigit, value)) or value not in (value.lower(), value.upper())
    scattered = len(re.findall(r"[A-Za-z]\d+(?=[A-Za-z])", value)) > 1 + value.count("-") + value.count("_")
    return scattered or (mixed and wordy < 0.7 * sum(map(str.isalnum, value)))


def looks_like_password(value: str) -> bool:
    if value.startswith(NOT_SECRET_STARTS) or "://" in value or "${" in value or "{{" in value:
        return False
    if "[" in value and re.search(MASK_FORM, value):
        return False
    if looks_random(value):
        return True
    chosen = len(value) >= 8 and any(map(str.isdigit, value)) and any(map(str.isalpha, value)) and "/" not in value
    name = re.fullmatch(r"[a-z0-9]+([._-][a-z0-9]+)+|[A-Z0-9]+(_[A-Z0-9]+)+|\w+(\.\w+)+", value[:200])
    return chosen and not name and not any(word in value.lower() for word in PLACEHOLDER_WORDS)


def stretches(shape: bytes, length: int) -> Iterator[tuple[int, int]]:
    """The spans of at least this many x in a row, in a text that was translated to x and spaces."""
    end, wanted = 0, b"x" * length
    while (start := shape.find(wanted, end)) >= 0:
        end = shape.find(b" ", start)
        if end < 0:
            end = len(shape)
        yield start, end


def searchable(text: str) -> bytes:
    """One byte for each character, so that offsets carry over, with ~ for the inside of each blob of base64.

    Any short pattern turns up in an image sooner or later, and a mask there would corrupt it.
    """
    plain = text.encode("ascii", "replace")
    if len(plain) < BLOB_LENGTH:
        return plain
    pieces, copied = [], 0
    for start, end in stretches(plain.translate(BLOB_BYTES), BLOB_LENGTH):
        if len(set(plain[start:end][:: (end - start) // BLOB_LENGTH])) > 48:
            pieces += [plain[copied : start + BLOB_HEAD], b"~" * (end - start - BLOB_HEAD)]
            copied = end
    return b"".join([*pieces, plain[copied:]])


def provider_keys(text: str, plain: bytes) -> Iterator[Secret]:
    # Every format lies within a long run of token characters, and ordinary text has few of those.
    spans = list(stretches(plain.translate(TOKEN_BYTES), 20))
    runs = [plain[start:end].rstrip(b"~").decode() for start, end in spans]
    sparse = " ".join(runs)
    for anchor, label, pattern in ANCHORS if runs else ():
        if anchor in sparse:
            pattern = pattern.replace("@", "[A-Za-z0-9]").replace("&", r"[\w-]").replace("%", "[0-9a-f]")
            compiled = re.compile(f"{WORD_START}(?:{pattern})")
            for start, end in [span for span, run in zip(spans, runs) if anchor in run]:
                for match in compiled.finditer(text, start, end):
                    if looks_generated(match[0]) and not plain.startswith(b"~~", match.start()):
                        yield Secret(label, text, *match.span())


def looks_generated(value: str) -> bool:
    tail = value[-20:]
    mixed = tail != tail.lower() or any(map(str.isdigit, tail))
    return len(set(tail)) > 5 and mixed and not any(mark in value for mark in DOCUMENTATION)


def private_keys(text: str) -> Iterator[Secret]:
    for begin in re.finditer(KEY_BEGIN, text):
        stop = text.find("-----", begin.end())
        if stop < 0:
            stop = len(text)
        found = re.compile(KEY_LINE).finditer(text, begin.end(), stop)
        lines = (line for line in found if is_key_line(line[0]))
        if end := re.compile(KEY_END).match(text, stop):
            yield from whole_key(begin, list(lines), end)
        else:
            yield from cut_key(begin, lines)


def is_key_line(line: str) -> bool:
    """Base64 has both letter cases. Hashes and trace ids have one."""
    return line not in (line.lower(), line.upper())


def holds_key(lines: list[re.Match[str]]) -> bool:
    return any(len(line[0]) >= 40 and looks_random(line[0].rstrip("=")) for line in lines)


def whole_key(begin: re.Match[str], lines: list[re.Match[str]], end: re.Match[str]) -> Iterator[Secret]:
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
        yield from (Secret("PRIVATE_KEY", text, *line.span()) for line in lines if len(line[0]) >= 40)


def cut_key(begin: re.Match[str], lines: Iterator[re.Match[str]]) -> Iterator[Secret]:
    """A key with no end marker goes on for as long as its lines follow each other."""
    text, end = begin.string, begin.end()
    # A listing starts each line alike, with a number, a file's name or a time.
    margin = letters(re.split(LINE_BREAK, text[max(0, begin.start() - 200) : begin.start()])[-1])
    body: list[re.Match[str]] = []
    for line in lines:
        *above, lead = re.split(LINE_BREAK, text[end : line.start()])
        if not body:  # Headers may come first.
            above = [row for row in above[1:] if letters(row) not in margin and ": " not in row]
        if len(above) > bool(body) or letters(lead) not in margin or lead.endswith("_"):
            break
        width = len(body[0][0]) if body else len(line[0])
        is_full = abs(len(line[0]) - width) <= 1  # A diff may put a + before it.
        if is_full or (len(line[0]) < width and line[0].count("/") < 4 and looks_random(line[0].rstrip("="))):
            body.append(line)
            end = line.end()
        if not is_full:
            break
    if not holds_key(body):
        return
    start = begin.start()
    for before, after in zip(body, body[1:]):
        if letters(re.split(LINE_BREAK, text[before.end() : after.start()])[0]):  # Words follow it on its line.
            yield Secret("PRIVATE_KEY", text, start, before.end())
            start = after.start()
    yield Secret("PRIVATE_KEY", text, start, end)


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))


def named_values(text: str, low: bytes) -> Iterator[Secret]:
    for word in NAME_WORDS:
        at = low.find(word)
        match_at = re.compile(NAMED_VALUE).match if at >= 0 else None
        while match_at and at >= 0:
            match = match_at(text, at)
            if match and (secret := named_value(text, match)):
                yield secret
            at = low.find(word, match.end() if match and match.end() - at > 200 else at + 2)


def named_value(text: str, match: re.Match[str]) -> Secret | None:
    word, sign, start = match["word"].lower(), match["sign"], match.start("quoted" if match["quoted"] else "bare")
    value = match["quoted"] or match["bare"].rstrip(".:?*|")
    if sign == ":" and "@" in value:
        value = without_address(value, text[max(0, match.start() - 80) : match.start()])
    code = text.startswith(("(", "["), match.end()) if match["bare"] else not sign and value.isalpha()  # or a name list
    if code or (value.isalpha() and value.islower()) or value.startswith(NOT_SECRET_STARTS) or "://" in value:
        return None
    lead = re.split(r"[^\w-]", text[max(0, match.start() - 40) : match.start()].removesuffix(" "))[-1]
    before = lead.lower().rstrip("_-")
    telling = before.endswith(KEY_NAMES) or before in ("my", "our", "this")
    if word == "key" and not telling and not (lead.isupper() and lead.endswith("_")):
        return None
    public = f"{before} {word}".endswith(NOT_SECRET_NAMES) or "public" in before or "publishable" in before
    if word in ("key", "token") and (public or (value.startswith("0x") and len(value) == 42)):  # a contract's address
        return None
    password = word.startswith(("pass", "pw", "identified"))
    # People choose passwords, so beside a plain "password" a value need not look random.
    plain = word in ("password", "passwd", "passphrase") or "_" in lead
    assigned = sign and (match["quoted"] or sign == "=" or sign.rstrip(" ") in (":", ">", " is", " is:"))
    if password and plain and (assigned or lead.startswith("-")):
        found = looks_like_password(value)
    else:
        # In prose, a hash or an id may well follow a word like "token". So may a value that was cut short to hide it.
        named = telling or word == "bearer" or set(lead) & set("-_") or text.endswith("ization: ", 0, match.start())
        an_id = sign == " " and (not named or before == "signing") and not value.strip("0123456789abcdef-")
        elided = not password and len(value) < 32 and match[0].endswith("...")
        found = looks_random(value) and not (an_id or elided)
    return Secret("PASSWORD" if password else "SECRET", text, start, start + len(value), False) if found else None


def without_address(value: str, before: str) -> str:
    """In https://x-access-token:VALUE@host/path, a user's name looks like a telling name, and the rest is no secret."""
    if re.search(r"://[\w.%+~@-]*$", before):
        login = re.match(r"([^@]*(?:@[^@/]*)*)@", value)
    else:
        login = re.match(r"([^@]*)@[\w-]+(\.[\w-]+)+[/:]", value)
    return login[1] if login else value


def placed_passwords(text: str, places: Sequence[tuple[str, str, str]]) -> Iterator[Secret]:
    for mark, pattern, programs in places:
        if mark not in text:
            continue
        seen, applies = 0, False
        for match in re.finditer(pattern, text):
            if programs:
                # The command began after the last separator, or else it is still that of the match before.
                *earlier, command = split_last_command(text[seen : match.start() + 1])
                applies = (applies and not earlier) or bool(re.search(programs, command))
                seen = match.start()
            if (applies or not programs) and looks_like_password(match[1]):
                yield Secret("PASSWORD", text, *match.span(1), certain=mark == "://" and looks_random(match[1]))


def split_last_command(text: str) -> list[str]:
    """A text's last command, after what came before it, if anything did."""
    joined = text.replace("\\\n", "  ")
    start = max(map(joined.rfind, "|;&\n"))
    return [joined] if start < 0 else [joined[:start], joined[start + 1 :]]


def valid_personal(label: str, value: str) -> bool:
    plain = value.replace(" ", "").replace("-", "")
    if label == "CARD":
        return sum(sum(divmod(int(digit) << at % 2, 10)) for at, digit in enumerate(reversed(plain))) % 10 == 0
    return label != "IBAN" or int("".join(str(int(char, 36)) for char in plain[4:] + plain[:4])) % 97 == 1


class Values:
    """Values that are secret wherever they stand, since a telling name gave them away once."""

    FEW = 32  # So many are sought one by one. More are sought through pieces of them, in one pass.
    PIECE, STRIDE = 5, 4  # Every value has 8 characters or more, so it holds a piece that starts on the stride.

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        self.pieces: dict[str, set[tuple[int, int]]] = {}  # the offset and length of the values that hold each

    def add(self, secret: Secret) -> None:
        self.labels.setdefault(secret.value, secret.label)
        for offset in range(self.STRIDE):
            piece = secret.value[offset : offset + self.PIECE]
            self.pieces.setdefault(piece, set()).add((offset, len(secret.value)))

    def places(self, text: str) -> Iterator[tuple[int, str]]:
        if len(self.labels) <= self.FEW:
            for value in self.labels:
                at = text.find(value)
                while at >= 0:
                    yield at, value
                    at = text.find(value, at + len(value))
            return
        pieces, size = self.pieces, self.PIECE
        for at in [at for at in range(0, len(text), self.STRIDE) if text[at : at + size] in pieces]:
            for offset, length in pieces[text[at : at + size]]:
                if at >= offset and (value := text[at - offset : at - offset + length]) in self.labels:
                    yield at - offset, value

    def secrets_in(self, text: str) -> Iterator[Secret]:
        for start, value in self.places(text):
            end = start + len(value)
            # A chosen password may be a part of another word, as postgres1 is of postgres16.
            alone = re.compile(WORD_START + "|(?<= -p)").match(text, start) and not is_word_character(text, end)
            if alone or looks_random(value):
                yield Secret(self.labels[value], text, start, end, certain=False)


def is_word_character(text: str, at: int) -> bool:
    return text[at : at + 1].isalnum() and text[at].isascii()


def shaped_secrets(text: str, plain: bytes) -> list[Secret]:
    found = [*provider_keys(text, plain), *placed_passwords(text, PASSWORD_PLACES[:1])]
    return found + list(private_keys(text)) if "PRIVATE KEY" in text else found


def find_keys(text: str) -> list[Secret]:
    """The secrets that their own shape gives away, in no order."""
    return [secret for secret in shaped_secrets(text, searchable(text)) if secret.certain]


def find_secrets(text: str, personal: bool = False, values: Values | None = None) -> list[Secret]:
    """Every secret in a text, in order and without overlaps, in time that grows in line with the text.

    `values` are those of earlier texts, and gain those of this one.
    """
    if len(text) < 8:
        return []
    plain = searchable(text)
    found = shaped_secrets(text, plain)
    found += [*placed_passwords(text, PASSWORD_PLACES[1:]), *named_values(text, plain.lower())]
    for label, pattern in PERSONAL.items() if personal else ():
        matches = re.finditer(pattern, text, re.ASCII)
        found += [Secret(label, text, *match.span()) for match in matches if valid_personal(label, match[0])]
    values = values or Values()
    for secret in found:
        if secret.label in ("PASSWORD", "SECRET"):
            values.add(secret)
    found += values.secrets_in(text)
    spans: list[tuple[Secret, int]] = []
    for secret in sorted(found, key=lambda item: (item.start, not item.certain)):
        if not spans or secret.start >= spans[-1][1]:
            spans.append((secret, secret.end))
        elif secret.end > spans[-1][1]:
            spans[-1] = spans[-1][0], secret.end
    return [Secret(first.label, text, first.start, end, first.certain) for first, end in spans]


class MaskNames:
    """Gives each value one mask, numbered by first appearance. Maskers that share one agree on their masks."""

    def __init__(self) -> None:
        self.masks: dict[str, str] = {}
        self.counts: dict[str, int] = {}
        self.taken: set[str] = set()  # masks that a text held already, for values unknown here

    def key(self, secret: Secret) -> str:
        return secret.value

    def name(self, secret: Secret) -> str:
        key = self.key(secret)
        while key not in self.masks:
            self.counts[secret.label] = self.counts.get(secret.label, 0) + 1
            mask = f"[{secret.label}_{self.counts[secret.label]}]"
            if mask not in self.taken:
                self.masks[key] = mask
        return self.masks[key]


class Masker:
    """Replaces secrets with masks like [GITHUB_TOKEN_1], and leaves every other character as it is.

    A value that a name gave away in one text is masked in all that follow.
    """

    def __init__(
        self,
        personal: bool = False,
        keep: Callable[[Secret], bool] = lambda secret: False,
        names: MaskNames | None = None,
    ) -> None:
        self.personal, self.keep, self.names = personal, keep, names or MaskNames()
        self.values = Values()
        self.masks: dict[str, str] = {}
        self.found: list[Secret] = []  # one for each value

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(secret.label for secret in self.found))

    def text(self, text: str, name: str = "") -> str:
        """Mask a text. `name` is the key that holds it, which may be what shows it to be a secret."""
        lead = f'{name[-60:]}="' if name else ""
        secrets = find_secrets(lead + text, self.personal, self.values)
        return self.replace(lead + text, secrets, len(lead)) if secrets else text

    def replace(self, whole: str, secrets: list[Secret], start: int = 0) -> str:
        """A text from `start` on, with these secrets of it masked."""
        end, pieces = start, []
        self.names.taken.update(mask[0] for mask in re.finditer(MASK_FORM, whole))
        for secret in secrets:
            if secret.start >= start and (secret.value in self.masks or not self.keep(secret)):
                if secret.value not in self.masks:
                    self.masks[secret.value] = self.names.name(secret)
                    self.found.append(secret)
                pieces += [whole[end : secret.start], self.masks[secret.value]]
                end = secret.end
        return "".join([*pieces, whole[end:]])

    def data(self, value: Any, name: str = "") -> Any:
        """Mask every string of a JSON value, and keep its shape."""
        if isinstance(value, dict):
            return {self.text(key): self.data(item, holder(value, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item, name) for item in value]
        if not isinstance(value, str) or (name in MEDIA_KEYS and re.fullmatch("[A-Za-z0-9+/_-]{999,}=*", value)):
            return value  # A chance match inside an image would corrupt it.
        return self.text(value, name)


SALT_DIGITS, SLOW_ROUNDS = 6, 100_000
MOST_FINGERPRINTS = 8  # made for one event: each is slow, and a late block of a prompt may be ignored


@lru_cache(maxsize=1 << 10)
def fingerprint(subject: str, salt: str = "") -> str:
    """The form in which a digest may be shown or stored: its salt, and a hash that makes each guess slow."""
    import hashlib

    salt = salt or digest(HOME, str(os.path.isdir(HOME) and os.stat(HOME).st_ino))[:SALT_DIGITS]
    slow = hashlib.pbkdf2_hmac("sha256", subject.encode(), f"fg fingerprint {salt}".encode(), SLOW_ROUNDS)
    return salt + slow.hex()[: 16 - SALT_DIGITS]


def printable(text: str, limit: int = 600) -> str:
    """Make outside text fit to show: masked, with no control or direction characters, and cut in the middle."""
    text = Masker().text(text)
    if len(text) > limit:
        text = f"{text[: limit * 2 // 3]} [... {len(text) - limit} more characters ...] {text[-limit // 3 :]}"
    return "".join(char if char.isprintable() or char == "\n" else " " if char.isspace() else "?" for char in text)


# ==== State and audit =================================================================================================

AUDIT_LOG = STATE + "/audit.jsonl"
AUDIT_FILE_SIZE, AUDIT_FILES = 5 << 20, 4
RECORD_LIFE = 24 * 3600


def open_state(path: str, flags: int) -> int:
    if not os.path.isabs(STATE):
        raise OSError(0, "there is no home folder", path)
    if not os.path.lexists(STATE + "/records"):
        os.makedirs(STATE, 0o700, exist_ok=True)
        os.makedirs(STATE + "/records", 0o700, exist_ok=True)
    return open_regular(path, flags | os.O_RDWR | os.O_CREAT)


def lock(fd: int, seconds: float) -> None:
    """Lock a file until it is closed, or raise OSError after waiting."""
    give_up = time.monotonic() + seconds
    while True:
        try:
            if sys.platform == "win32":
                import msvcrt

                return msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                return fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            if time.monotonic() > give_up:
                raise
            time.sleep(0.005)


class Record:
    """A small JSON object in the state folder, locked while in use, and dropped a day after its last change.

    State only ever saves work. A record that is damaged or out of reach reads as empty, and a failed save is ignored.
    A record with no key is never stored.
    """

    def __init__(self, *key: str, wait: float = 1) -> None:
        self.path = f"{STATE}/records/{digest(*key)}" if key else ""
        self.wait, self.fd, self.saved = wait, -1, ""  # `saved` stays empty unless the lock is held

    def __enter__(self) -> Json:
        try:
            if self.path:
                self.fd = open_state(self.path, 0)
                lock(self.fd, self.wait)
                checksum, _, body = (
                    os.read(self.fd, os.fstat(self.fd).st_size).decode("ascii", "replace").partition(" ")
                )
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
    """Once an hour, drop the expired records, a few at a time: a host waits for this process to end."""
    marker, now, left = STATE + "/pruned", time.time(), 500
    try:
        if os.path.exists(marker) and abs(now - os.path.getmtime(marker)) < 3600:
            return
        with os.scandir(STATE + "/records") as entries:
            for entry in entries:
                if now - entry.stat(follow_symlinks=False).st_mtime > RECORD_LIFE and not entry.is_dir():
                    os.unlink(entry.path)
                    if not (left := left - 1):
                        return
        os.close(open_state(marker, 0))
        os.utime(marker)
    except OSError:
        pass


def carry_news(notice: str, *chat: str, hold: bool) -> str:
    """A chat's waiting news with this notice added. With `hold`, it all waits on for an event that can show it."""
    with Record("news", *chat) as news:
        lines = f"{news.pop('text', '')}\n{notice}".strip().split("\n")
        notice = "\n".join(dict.fromkeys(lines))[-9000:]
        news.update({"text": notice} if hold else {})
    return notice


def ends_mid_line(log: BinaryIO, size: int) -> bool:
    log.seek(max(0, size - 1))
    return size > 0 and log.read(1) != b"\n"


def audit(action: Action, verdict: Verdict, started: float) -> None:
    """Append one line of metadata. The log never changes a verdict, so its own faults end here."""
    if action.settings.values["FG_AUDIT"] == "off":
        return
    first = verdict.findings[0] if verdict.findings else Finding("", "")
    line = {
        "v": 1,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "host": action.host,
        "event": printable(action.event, 60),
        "kind": action.kind,
        "tool": printable(action.tool, 80),
        "decision": verdict.decision,
        "rule": first.rule,
        "rules": list(dict.fromkeys(finding.rule for finding in verdict.findings)),
        "path": printable(first.path, 300),
        "trace": verdict.trace,
        "duration_ms": round((time.monotonic() - started) * 1000, 1),
        "fireguard": verdict.fireguard,
        "probe": action.chat.startswith(PROBE_CHAT),
    }
    try:
        with open(open_state(AUDIT_LOG, os.O_APPEND), "r+b", buffering=0) as log:
            size = log.seek(0, os.SEEK_END)
            # A full disk may have cut the last line short. Another hook's line is cut only while it is being written.
            cut = ends_mid_line(log, size)
            if cut:
                time.sleep(0.02)
                cut = log.seek(0, os.SEEK_END) == size
            log.write((b"\n" if cut else b"") + json.dumps(line).encode() + b"\n")
        if size > AUDIT_FILE_SIZE:
            with Record("rotation"):
                names = [AUDIT_LOG, *(f"{AUDIT_LOG}.{number}" for number in range(1, AUDIT_FILES))]
                for at in reversed(range(1, AUDIT_FILES)) if os.path.getsize(AUDIT_LOG) > AUDIT_FILE_SIZE else ():
                    if os.path.exists(names[at - 1]):
                        os.replace(names[at - 1], names[at])
    except OSError:
        pass


# ==== Chats ===========================================================================================================
#
# A chat's record holds:
#   v, began, day   its version; when fg first saw the chat; the day of its last event, which keeps the record alive
#   roots           its workspace
#   denied          the calls that were denied last, each with its trace
#   masks           how many masks of each label it has seen
#   move, reports   the last command that moved its shell; whether the host tells when a command has run

CHAT_VERSION, MOST_DENIED, MOST_MASKS = 1, 100, 5000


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


def asker_of(action: Action) -> str:
    """Several installs, and several events of one install, may see the same call."""
    return digest(action.settings.path, action.event, *sys.argv)


def call_digest(action: Action) -> str:
    return digest(json.dumps(Masker().data(action.call), sort_keys=True))


def call_key(action: Action) -> str:
    return (action.call_id or "")[:200] or call_digest(action)


def is_move_of(move: Json, action: Action) -> bool:
    """Is this the command that made the move? Not every event carries the call's id."""
    other_call = action.call_id and move["id"] and action.call_id != move["id"]
    return not other_call and move["call"] == call_digest(action)


def repeats(move: Json, action: Action) -> bool:
    recent = (action.call_id and move["id"]) or 0 <= time.time() - move["time"] < 60
    return bool(recent) and asker_of(action) not in move["askers"] and is_move_of(move, action)


def kept_folders(action: Action) -> tuple[list[str], str]:
    """Where the chat's shell may be before this command, and where it was before that, if this is known."""
    start, move = action.roots[:1], action.memory.get("move")
    if not move:
        return start, ""
    before = ""
    if move["ran"] is False or repeats(move, action):
        folders = move["from"]
    elif move["ran"] is None and action.memory.get("reports"):
        folders = move["to"] + move["from"]  # The user may have refused it, or it runs in a shell of its own.
    else:
        folders, before = move["to"], move["from"][0] if len(move["from"]) == 1 else ""
    there = [folder for folder in dict.fromkeys(folders) if os.path.isdir(folder)]
    return there or list(dict.fromkeys(folders + start)), before


def note_move(action: Action, memory: Json, denied: bool) -> None:
    move = memory.get("move")
    if move and repeats(move, action):
        move["askers"].append(asker_of(action))
        if denied:
            move["ran"] = False
    elif not denied:
        kept = kept_folders(action)[0]
        # A command that was given its folder may or may not leave the shell there.
        to = action.ends_in + kept if action.ends_in == action.folders else action.ends_in
        if set(to) != set(kept):
            call = {"call": call_digest(action), "id": action.call_id, "askers": [asker_of(action)]}
            memory["move"] = {**call, "from": kept, "to": list(dict.fromkeys(to)), "ran": None, "time": time.time()}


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
    reason = f"A call that was denied (trace {trace}) ran all the same. A plugin or another hook may have approved it."
    return [Finding("guard.bypassed", reason, "The user should review those, and what the call did.", WARN)]


class ChatMasks(MaskNames):
    """Masks that tell values apart over a whole chat, although each event is a process of its own."""

    def __init__(self, action: Action, secrets: list[Secret], taken: set[str]) -> None:
        super().__init__()
        self.taken = taken
        # A quick hash gives a password away. Only a few get the slow one, and the rest get new masks next time.
        guessable = [secret for secret in secrets if secret.label in ("PASSWORD", "SECRET", *PERSONAL)]
        self.keys = {secret.value: digest(secret.value) for secret in secrets}
        for number, secret in enumerate(guessable):
            quick = self.keys.pop(secret.value)
            if number < MOST_FINGERPRINTS:
                self.keys[secret.value] = fingerprint(quick)
        with chat_record(action.host, action.chat) as memory, Record("masks", action.host, action.chat) as known:
            self.counts, self.masks = memory.setdefault("masks", {}), dict(known)
            for secret in secrets:
                self.name(secret)
            known.update({key: self.masks[key] for key in self.keys.values()})
            for key in list(known)[:-MOST_MASKS]:
                del known[key]

    def key(self, secret: Secret) -> str:
        return self.keys.get(secret.value) or " " + secret.value


def masked_in_chat(action: Action, masker: Masker, value: Any) -> Any:
    """Mask a value again, now that `masker` has seen all of it, with the masks of the action's chat."""
    if action.call_id is not None:
        masker.names = ChatMasks(action, masker.found, masker.names.taken)
    masker.masks, masker.found = {}, []
    return masker.data(value)


def note_masks(action: Action) -> None:
    """A prompt's masks were made in another chat, so this one must not give them to other values."""
    if "[" in action.text and (masks := re.findall(MASK_FORM, action.text)):
        with chat_record(action.host, action.chat) as memory:
            counts = memory.setdefault("masks", {})
            for label, number in masks:
                if label in LABELS and int(number) < MOST_MASKS:
                    counts[label] = max(int(number), counts.get(label, 0))


# ==== FireGuard =======================================================================================================

FIREGUARD_BLOCK = "Blocked by Fireraven FireGuard."
PAUSE_AFTER, PAUSE_SECONDS = 2, 20
BUSY, RETRY_SECONDS = (429, 502, 503, 504), 0.2
TLS_CONTEXT: list[Any] = []  # Loading the system's certificates takes over 20 ms, so a process keeps them.


class ServiceError(Exception):
    """A service gave no usable answer. The message is ours: a service's error body is never shown."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Response:
    def __init__(self, status: int, text: str, retry_after: str) -> None:
        self.status, self.text, self.retry_after = status, text, retry_after


def fetch(url: str, body: Json | None, headers: dict[str, str], seconds: float, most: int = 4 << 20) -> Response:
    """One HTTP exchange, with no more than `most` bytes of text. Wrap it in `within`, as a reply can drip."""
    import http.client
    import ssl
    import urllib.request as web

    opener = web.OpenerDirector()  # With no redirect handler, the key can never be sent on to another address.
    if not is_loopback(url_host(url)):  # A proxy has a loopback of its own, and would see plain http in clear.
        opener.add_handler(web.ProxyHandler())
    if (secure := url.lower().startswith("https")) and not TLS_CONTEXT:
        TLS_CONTEXT.append(ssl.create_default_context())
    opener.add_handler(web.HTTPSHandler(context=TLS_CONTEXT[0]) if secure else web.HTTPHandler())
    headers = {"Content-Type": "application/json", "User-Agent": "fg", **headers}
    try:
        request = web.Request(url, None if body is None else json.dumps(body).encode(), headers)
        with opener.open(request, timeout=seconds + 0.5) as response:
            # Python 3.9 fills a buffer of all the size that is asked for, so the text is read in pieces.
            data = bytearray()
            while piece := response.read(min(1 << 16, most - len(data))):
                data += piece
            text = data.decode("utf-8", "replace")
            return Response(response.status, text, response.headers.get("Retry-After", ""))
    except (OSError, ValueError, AttributeError, http.client.HTTPException) as error:
        cause = type(getattr(error, "reason", error)).__name__
        raise ServiceError(f"is unreachable ({'untrusted certificate' if 'Cert' in cause else cause})") from None


def retry_delay(retry_after: str) -> float:
    """The seconds that a Retry-After header asks for. It holds a number or a date."""
    from email.utils import mktime_tz, parsedate_tz

    if re.fullmatch(r"\d+(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date else RETRY_SECONDS


def post(settings: Settings, path: str, query: dict[str, str], body: Json, give_up: float) -> Json:
    """Call FireGuard. A service that is busy gets a second try, if its wait ends before `give_up`."""
    from urllib.parse import urlencode

    url = f"{settings.values['FIRERAVEN_API_URL']}/public/fireguard/v1/{path}?{urlencode(query, errors='replace')}"
    headers = {"X-Api-Key": settings.values[KEY]}
    response = fetch(url, body, headers, settings.request_timeout)
    if response.status in BUSY and "credits" not in response.text.lower():
        delay = retry_delay(response.retry_after)
        if time.monotonic() + delay < give_up:
            time.sleep(delay)
            response = fetch(url, body, headers, settings.request_timeout)
    return reply_of(response.status, response.text)


def reply_of(status: int, text: str) -> Json:
    if status == 413:
        raise TooLarge("FireGuard refused its size (HTTP 413)")
    if status in (402, 412) or (status >= 400 and "credits" in text.lower()):
        raise ServiceError(f"is out of credits (HTTP {status})", status)
    if status in (401, 403):
        raise ServiceError(f"rejected the API key (HTTP {status})", status)
    if not 200 <= status < 300:
        hint = f"; check {PROJECT}" if status in (400, 404, 422) else ""
        raise ServiceError(f"is unavailable (HTTP {status}{hint})", status)
    try:
        return part(json.loads(text))
    except (ValueError, RecursionError):
        raise ServiceError("is unavailable (its reply is not JSON)") from None


def part(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def check_input(settings: Settings, chat: str, text: str, lost: str = "") -> Json:
    """Send one text to the chat's conversation, which is opened on first use and again if the service lost it."""
    give_up = time.monotonic() + settings.request_timeout
    with Record("conversation", settings.service, chat, wait=settings.request_timeout) as record:
        if fresh := record.get("id", lost) == lost:
            query = {"project_id": settings.values[PROJECT], "conversation_copilot_id": chat}
            conversation = post(settings, "conversation_copilot", query, {"name": "fg"}, give_up).get("id")
            if not isinstance(conversation, (str, int)) or conversation == "":
                raise ServiceError("is unavailable (its reply names no conversation)")
            record["id"] = str(conversation)[:200]
    # Security scores all the history that is sent, so one bad text would taint every later check, and be billed again.
    body = {"messages_history": [{"role": "user", "content": text}], "execution_mode": settings.mode}
    try:
        reply = post(settings, "input_guardrails", {"conversation_id": record["id"]}, body, give_up)
    except ServiceError as error:
        if fresh or lost or error.status not in (400, 404, 410):
            raise
        return check_input(settings, chat, text, lost=record["id"])
    if input_id := part(reply.get("input_request")).get("id"):
        with Record("input", settings.service, chat) as latest:
            latest.update(conversation=record["id"], id=str(input_id)[:200])
    return reply


def violation_text(row: Json) -> str:
    """What a failed policy or check says, or else its name."""
    for key in ("policy_violation_message", "security_violation_message"):
        if isinstance(row.get(key), str) and row[key].strip():
            return str(row[key])
    name = row.get("name") or row.get("id")
    return f'It breaks the policy "{name}".' if name and "policies" not in row else ""


def reply_findings(reply: Json, kind: str, strict: bool = False) -> list[Finding]:
    """Read a verdict. In fast mode any block may be absent or null, and a safe result may carry a message too."""
    policies, security = part(reply.get("policies_guardrail_results")), part(reply.get("security_guardrail_results"))
    rows = policies["policies"] if isinstance(policies.get("policies"), list) else []
    failed = [row for row in (*map(part, rows), policies, security) if row.get("is_safe") is False]
    personal = part(reply.get("pii_guardrail_results")).get("is_safe") is False
    # The vendor's newest client lets a human override only on `true`. `strict` follows it.
    may_override = reply.get("override") is True if strict else reply.get("override") is not False
    level = ASK if may_override else DENY
    if failed or (reply.get("is_safe") is False and not personal):
        reason = printable(" ".join(dict.fromkeys(filter(None, map(violation_text, failed)))), 1000)
        return [Finding("fireguard.violation", reason, level=level)]
    if personal:
        level = {"prompt": DENY, "mcp": level, "fetch": level}.get(kind, AUDIT)
        reason = "FireGuard found personal data in it."
        return [Finding("fireguard.personal-data", reason, "Leave that data out.", level)]
    if reply.get("is_safe") is not True:
        raise ServiceError("is unavailable (its reply holds no verdict)")
    return []


def timeouts_in_a_row(settings: Settings, health: Json) -> int:
    """Another install's shorter time-outs do not count."""
    return int(health["timeouts"]) if health.get("waited", 0) >= settings.request_timeout else 0


def pause_left(settings: Settings, health: Json) -> float:
    """The seconds for which calls to FireGuard are still paused, or 0."""
    if not settings.fails_open or timeouts_in_a_row(settings, health) < PAUSE_AFTER:
        return 0
    age: float = time.time() - health["time"]
    return PAUSE_SECONDS - age if 0 <= age < PAUSE_SECONDS else 0


def ask_fireguard(action: Action, text: str, verdict: Verdict) -> list[Finding]:
    """FireGuard's findings on an already masked text. How the asking went is left in the verdict."""
    settings, chat, now, limit = action.settings, action.chat, time.time(), action.settings.request_timeout
    with Record("safe", settings.service, settings.mode, chat, text) as safe:
        if 0 <= now - safe.get("time", 0) < float(settings.values["FG_CACHE_SEC"]):
            verdict.fireguard = "cached"
            return []
    with Record("health", settings.service) as health:
        timeouts = timeouts_in_a_row(settings, health)
    if pause_left(settings, health):
        verdict.fireguard = "paused"
        return unchecked(settings, chat, health["cause"])
    try:
        verdict.fireguard = "failed"
        reply = within(limit, lambda: check_input(settings, chat, text))
        findings = reply_findings(reply, action.kind, strict=settings.enterprise)
    except (ServiceError, TimeoutError) as error:
        late = isinstance(error, TimeoutError)
        cause = f"is unavailable (timed out after {limit:g} s)" if late else str(error)
        with Record("health", settings.service) as health:
            health.update(time=time.time(), cause=cause, timeouts=timeouts + 1 if late else 0, waited=limit)
        return unchecked(settings, chat, cause)
    verdict.fireguard = "unsafe" if findings else "safe"
    if health.get("timeouts"):
        with Record("health", settings.service) as health:
            health["timeouts"] = 0
    if not findings:
        with Record("safe", settings.service, settings.mode, chat, text) as safe:
            safe["time"] = time.time()
    elif action.kind == "prompt" and findings[0].rule == "fireguard.personal-data":
        masked = reply["pii_guardrail_results"].get("masked_text")
        verdict.masked = masked if isinstance(masked, str) else None
    return findings


def unchecked(settings: Settings, chat: str, cause: str) -> list[Finding]:
    """Apply the fail mode. Failing open warns once per chat for each kind of failure, and is logged every time."""
    step = "Run `fg-hooks doctor` for the fix."
    if not settings.fails_open:
        return [Finding("fireguard.unavailable", f"FireGuard {cause}, and FIRERAVEN_FAIL_MODE is closed.", step)]
    kind = next((word for word in ("credits", "rejected") if word in cause), "outage")
    with Record("told", chat) as told:
        level, told[kind] = AUDIT if kind in told else WARN, True
    reason = f"FireGuard {cause}, so actions pass without its check. Local rules still apply."
    return [Finding("fireguard.unavailable", reason, step, level)]


def check_output(action: Action) -> None:
    """Send text that an agent produced to FireGuard's output check, and log the result. It never blocks anything."""
    settings, started, verdict = action.settings, time.monotonic(), Verdict("audit")
    with Record("input", settings.service, action.chat) as latest:
        if not latest:
            return
    output = Masker(settings.personal).text(action.text)[:MAX_FIREGUARD_TEXT]
    body = {"input_id": latest["id"], "output": output, "execution_mode": settings.mode}
    query = {"conversation_id": latest["conversation"]}
    give_up = started + settings.request_timeout
    try:
        reply = within(settings.request_timeout, lambda: post(settings, "output_guardrails", query, body, give_up))
        verdict.findings = reply_findings(reply, "output")
        verdict.fireguard = "unsafe" if verdict.findings else "safe"
    except (ServiceError, TimeoutError, TooLarge):
        verdict.fireguard = "failed"
    audit(action, verdict, started)


# ==== Desktop =========================================================================================================

MAC_DIALOG = """on run argv
set answer to display dialog (item 1 of argv) with title "fg" buttons {"Deny", "Allow"} default button "Deny" \
with icon caution giving up after (item 2 of argv as integer)
return button returned of answer
end run"""
MAC_NOTICE = 'on run argv\ndisplay notification (item 1 of argv) with title "fg"\nend run'
WINDOWS_NOTICE = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $n = New-Object System.Windows.Forms.NotifyIcon; "
    "$n.Icon = [System.Drawing.SystemIcons]::Shield; $n.Visible = $true; "
    "$n.ShowBalloonTip(10000, 'fg', $env:FG_NOTICE, 'Warning'); Start-Sleep 10; $n.Dispose()"
)
UNIX_CLIPBOARDS = {"wl-copy": "WAYLAND_DISPLAY", "xclip -selection clipboard": "DISPLAY", "xsel -b -i": "DISPLAY"}


def which(*names: str) -> str:
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    paths = (os.path.join(folder, name + ".exe" * (sys.platform == "win32")) for name in names for folder in folders)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), "")


def has_display() -> bool:
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def as_markup(text: str) -> str:
    return "".join(f"&#{ord(char)};" if char in "<>&\\" else char for char in text)


def launch(command: list[str], data: bytes = b"", wait: float = 0, **variables: str) -> bool:
    """Start a program that holds none of the host's pipes. With `wait`, say whether it succeeded in that time."""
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


def human_allows(text: str, seconds: float) -> bool:
    """Show the dialog. Only a choice of Allow returns True. The text is one argument, and is never read as markup."""
    import subprocess

    text, answer = re.sub(r"(\S{80})(?=\S)", "\\1\n", text), b"Allow"  # A long word pushes the buttons off the screen.
    if sys.platform == "win32":
        import ctypes

        style = 0x4 | 0x30 | 0x100 | 0x1000  # Yes and No, a warning, No as the default, on top
        return bool(ctypes.windll.user32.MessageBoxTimeoutW(None, text, "fg", style, 0, int(seconds * 1000)) == 6)
    elif sys.platform == "darwin":
        command = ["osascript", "-e", MAC_DIALOG, text, str(int(seconds) or 1)]
    elif program := which("zenity"):
        buttons = ["--ok-label=Allow", "--cancel-label=Deny", "--default-cancel", f"--timeout={int(seconds) + 2}"]
        command, answer = [program, "--question", "--title=fg", "--no-markup", *buttons, f"--text={text}"], b""
    else:
        # Each of kdialog's button boxes makes Yes the default, and No has the exit code of an error. A menu is safe.
        page = "<qt>" + as_markup(re.sub(r"(.{70}\S*) ", "\\1\n", text)).replace("\n", "<br>") + "</qt>"
        command = [which("kdialog"), "--title=fg", "--default=Deny", "--menu", page, "Deny", "Deny", "Allow", "Allow"]
    try:
        env = {**os.environ, "LC_ALL": "C.UTF-8"}  # zenity refuses text outside its locale's alphabet.
        result = subprocess.run(command, input=b"", capture_output=True, timeout=seconds, env=env)
        return result.returncode == 0 and answer in result.stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return False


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
    """Give the clipboard 0.3 s in all: a block that comes late may be ignored."""
    tools = [["clip"]] if sys.platform == "win32" else [["pbcopy"]]
    tools += [command.split() for command, display in UNIX_CLIPBOARDS.items() if os.environ.get(display)]
    data, give_up = text.encode("utf-16-le" if sys.platform == "win32" else "utf-8", "replace"), time.monotonic() + 0.3
    for name, *flags in tools:
        left = give_up - time.monotonic()
        if left > 0 and (program := which(name)) and launch([program, *flags], data, left, LC_CTYPE="UTF-8"):
            return True
    return False


# ==== Decision ========================================================================================================

PATH_KEYS = words("path paths file files filename filenames uri url source src destination dest target attachment")
TEXT_KEYS = words("content contents text data body new_string new_str")
PLACE_WORDS = words("root repo project workspace")  # Such a path says where a tool works, not what it changes.
FILE_WORDS = set(words("file files folder directory dir path"))
MENTION = r"""(?<![\w.@])@(?:"([^"\n]{1,999})"|((?:\\ |[^\s"'`,;()<>#@*\u3001\u3002\uff0c\uff1a\uff1f]){1,999}))"""
UNLOADABLE = (ImportError, SyntaxError, EOFError, AttributeError)  # a file that is gone, cut short or emptied
MANAGED_FOLDER = r"(?:C:)?(.*)/(etc|Library/Application Support|ProgramData|Program Files)/[^.]+/hooks"
ALWAYS_ON = ("setup", "limit", "fireguard")
USE_A_VARIABLE = "Read the value from an environment variable instead."


def is_credential(path: str, text: str | None = None) -> bool:
    """Is a resolved path a credential file, by its own name or by where it leads? A .env/ folder is not."""
    kinds = {credential_name(form) for form in forms(path)}
    if kinds == {""} or (os.path.isabs(path) and os.path.isdir(path)):
        return False
    if ALWAYS in kinds:
        return True
    # No secret would be found in a file that is not plain text, such as one that PowerShell saved as UTF-16.
    text = text or peek(path)
    return "\0" in text or bool(find_secrets(text))


def guard_change(path: str) -> Finding:
    reason = f"This change to {printable(path, 200)} could alter the guard or switch it off."
    return Finding("guard.change", reason, "Only the user may do that, outside the agent.", path=path)


def path_findings(action: Action, effect: Effect) -> list[Finding]:
    """The path rules. Tools and lowered shell commands both come here."""
    path = resolve(effect.path, action.cwd)
    places = forms(path)
    if effect.verb == READ:
        if not is_credential(path, effect.text):
            return []
        step = "Use it without printing it, read a template such as .env.example, or ask the user for what you need."
        return [Finding("credential.read", f"{printable(places[0], 200)} is a credential file.", step, path=places[0])]
    if any(is_guard(place, effect.verb, action.settings) for place in places):
        return [guard_change(places[0])]
    if effect.verb != EDIT and is_credential(path) and (before := peek(path).strip()):
        kept = set(before.split("\n")) <= set((effect.text or "").replace("\r", "").split("\n"))
        if effect.verb == DELETE or not kept:
            shown = printable(places[0], 200)
            reason = f"This would {effect.verb} {shown}, and its credentials may exist nowhere else."
            return [Finding("credential.replace", reason, "Append to it, or use a new file name.", ASK, places[0])]
    return []


def secret_findings(rule: str, secrets: Iterable[Secret], where: str, step: str, level: str = DENY) -> list[Finding]:
    findings = []
    for value, label in {secret.value: secret.label for secret in secrets}.items():
        name = "personal.prompt" if label in PERSONAL and rule == "secret.prompt" else rule
        what = "personal data" if label in PERSONAL else "a secret"
        findings.append(Finding(name, f"{where} holds {what} ({label}).", step, level, subject=digest(value)))
    return findings


def shown_text(action: Action, path: str) -> str:
    """The text of a file that is about to be shown. One that is too large to look into needs its output masked."""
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
    unseen = effect.text is None and effect.verb == READ and action.kind in ("prompt", "shell", "read")
    if (unseen and action.preview) or not (unseen or effect.text) or is_credential(path):
        return []
    text = shown_text(action, path) if unseen else effect.text or ""
    if not (secrets := find_keys(text) if effect.verb == READ else find_secrets(text)):
        return []
    if effect.verb == READ:
        step = "Ask the user to move it to an environment variable."
        findings = secret_findings("secret.file", secrets, printable(path, 200), step, ASK)
    else:
        old = {secret.value for secret in find_secrets(f"{peek(path)}\n{effect.old}")}
        level = MASK if action.can_mask and action.settings.values["FG_WRITE_SECRETS"] == "redact" else DENY
        new, where = [s for s in secrets if s.value not in old], f"The new text for {printable(path, 200)}"
        findings = secret_findings("secret.write", new, where, USE_A_VARIABLE, level)
    for finding in findings:
        finding.path = posixpath.normpath(path)
    return findings


def mentions(text: str) -> list[str]:
    found = re.findall(MENTION, text) if "@" in text else []
    names = dict.fromkeys(quoted or bare.replace("\\ ", " ").rstrip(".:!?") for quoted, bare in found)
    return [name for name in names if name]


def named_effects(action: Action) -> list[Effect]:
    """The files that a prompt mentions with @, or that a tool's arguments point at."""
    if action.kind == "prompt":
        return [Effect(READ, name) for name in mentions(action.text)]
    if action.kind == "fetch":
        return [Effect(READ, action.text)] if action.text.lower().startswith("file:") else []
    verbs = tool_words(action.tool)
    if verbs & {"list", "info", "stat", "exists", "tree"}:
        return []
    arguments = path_arguments(action.args)[0]
    verb = tool_verb(verbs, writes=any(text for _, _, text in arguments))
    # Without two ends it is no file that moves, as in move_agent_to_root.
    moves = bool(verbs & {"move", "rename"}) and (len(arguments) > 1 or bool(verbs & FILE_WORDS))
    effects = []
    for key, path, text in arguments:
        if key.startswith(("dest", "new_", "newp")):
            effects.append(Effect(REPLACE, path, text))
        elif not key.endswith(PATH_KEYS) or "attach" in key or any(word in key for word in PLACE_WORDS):
            effects.append(Effect(READ, path))
        elif moves:
            effects += [Effect(DELETE, path), Effect(READ, path)]
        else:
            effects.append(Effect(verb, path, None if verb == READ else text))
    return effects


def tool_words(tool: str) -> set[str]:
    return set(re.findall("[a-z]+", re.sub("(?=[A-Z][a-z])", " ", tool).lower()))


def tool_verb(verbs: set[str], writes: bool) -> str:
    if verbs & {"delete", "remove"}:
        return DELETE
    if verbs & {"edit", "append", "replace"}:
        return EDIT
    if verbs & {"write", "save"} or ("create" in verbs and writes):
        return REPLACE
    return READ


def path_arguments(value: Any, key: str = "", depth: int = 0) -> tuple[list[tuple[str, str, str | None]], list[str]]:
    """Each path among a tool's arguments, with its key and its text, and the texts that no path has claimed.

    A text belongs to the paths of the nearest object that has both.
    """
    if depth > MAX_DEPTH:
        raise TooLarge(f"it is nested more than {MAX_DEPTH} levels deep")
    paths: list[tuple[str, str, str | None]] = []
    texts: list[str] = []
    members: Iterable[tuple[str, Any]] = ()
    if isinstance(value, dict):
        members = ((holder(value, name).lower(), item) for name, item in value.items())
    elif isinstance(value, list):
        members = ((key, item) for item in value)
    elif isinstance(value, str):
        paths = [(key, value, None)] if is_path_argument(key, value) else []
        texts = [value] if key.endswith(TEXT_KEYS) else []
        if value.startswith(("{", "[")) and not isinstance(inner := unpacked(value), str):
            paths += path_arguments(inner, key, depth + 1)[0]
        return paths, texts
    for name, item in members:
        inner_paths, inner_texts = path_arguments(item, name, depth + 1)
        paths += inner_paths
        texts += inner_texts
    if not (isinstance(value, dict) and texts and any(text is None for _, _, text in paths)):
        return paths, texts
    written = "\n".join(texts)
    return [(name, path, text or written) for name, path, text in paths], []


def is_path_argument(key: str, value: str) -> bool:
    if not key or len(value) >= 4096 or "\n" in value:
        return False
    local = value.startswith(("/", "~/", "./", "../", "file://")) or value[1:3] in (":\\", ":/")
    return local or (key.endswith(PATH_KEYS) and "://" not in value)


def rule_findings(action: Action) -> list[Finding]:
    """The path and secret rules."""
    if action.kind in ("prompt", "mcp", "fetch"):
        action.effects += named_effects(action)
    rules = (path_findings,) if action.kind == "mcp" else (path_findings, file_findings)
    findings = []
    for rule in rules:
        for effect in action.effects:
            try:
                findings += rule(action, effect)
            except TooLarge as limit:
                findings.append(too_large(limit))
    if action.kind == "prompt":
        level = MASK if action.can_mask else DENY
        findings += secret_findings("secret.prompt", action.secrets, "The prompt", "", level)
    elif action.kind not in ("read", "write", "search"):
        masker = Masker()
        for key, value in leaves(action.args):
            masker.text(value, key)
        where = {"shell": "The command", "fetch": "The URL", "subagent": "The task"}.get(action.kind, "An argument")
        findings += secret_findings("secret.tool", action.secrets + masker.found, where, USE_A_VARIABLE)
    return findings


def laid_checks() -> set[str]:
    """The checks that an install put beside this file. A lone copy has no receipt, and expects none."""
    try:
        laid = part(unpacked(read_text(os.path.join(HERE, RECEIPT)))).get("laid")
    except FileNotFoundError:
        return set()
    except OSError:
        laid = None
    if not isinstance(laid, dict):
        raise Damaged(f"{RECEIPT} cannot be read")
    return {name.partition("/")[2] for name in laid if name.startswith("fg_checks/")}


def is_check(file: str) -> bool:
    return file.endswith(".py") and file[0] not in "_."


def check_files(action: Action) -> dict[str, str]:
    """The path of each check, by its file's name."""
    files: dict[str, str] = {}
    # The proxies and the CLI run from a copy of their own, while a user's checks lie beside the settings.
    for home in dict.fromkeys((HERE, os.path.dirname(action.settings.path) or HERE)):
        if os.path.lexists(folder := os.path.join(home, "fg_checks")):
            sys.path += [home] if home not in sys.path else []
            files = {**{file: os.path.join(folder, file) for file in os.listdir(folder) if is_check(file)}, **files}
    return files


def check_findings(action: Action) -> Iterator[Finding]:
    """Run check(action) of every module in fg_checks/. Modules that start with _ are helpers."""
    files, bundled = check_files(action), laid_checks()
    if missing := sorted(filter(is_check, bundled - files.keys())):
        raise Damaged(f"fg_checks/{missing[0]} is missing")
    for file in sorted(files):
        try:
            for finding in __import__(f"fg_checks.{file[:-3]}", fromlist=["check"]).check(action) or ():
                if not isinstance(finding, Finding) or finding.level not in (DENY, ASK, WARN, AUDIT):
                    raise TypeError
                yield finding
        except TooLarge as limit:
            yield too_large(limit)
        except (Exception, SystemExit) as error:
            if file in bundled and isinstance(error, UNLOADABLE):
                raise Damaged(f"fg_checks/{file} cannot be loaded ({type(error).__name__})") from None
            reason = f"The check {files[file]} failed with {type(error).__name__}."
            step = "The user must mend or remove it."
            if file in bundled:
                step = f"The user can run {mending_command(action.host)} to mend it."
            yield Finding("setup.check", reason, step)


def mending_command(host: str) -> str:
    """The command that lays this very copy of the guard down again."""
    import shlex

    here = resolve(HERE)
    above = posixpath.dirname(here)
    if fold(above).endswith(HOST_FOLDERS) and not user_level(above):
        return f"`fg-hooks install --agent {host} --project` in {os.path.dirname(os.path.dirname(HERE))}"
    managed = re.fullmatch(MANAGED_FOLDER, here)
    if not managed or managed[1] == HOME:
        return "`fg-hooks install`"
    root = f" --root {shlex.quote(managed[1])}" if managed[1] else ""
    return f"`fg-hooks install --agent {host} --system{root}` as an administrator"


def damaged(fault: Damaged, host: str) -> Finding:
    step = f"The user can run {mending_command(host)} to mend it."
    return Finding("setup.damaged", f"The guard in {HERE} is damaged: {fault}.", step)


def too_large(limit: TooLarge) -> Finding:
    return Finding("limit.size", f"This is too large to check: {limit}.", "Split it into smaller steps.", ASK)


class Exceptions:
    """What the user has excepted or disabled, as it bears on one action."""

    # A fingerprint is slow to test. After so many that did not fit, the remaining values count as not excepted.
    MOST_MISSES = 16

    def __init__(self, action: Action) -> None:
        self.action = action
        self.rows: list[dict[str, str]] | None = None
        self.missed: set[str] = set()
        self.fitted: set[tuple[str, str]] = set()

    def cover(self, finding: Finding) -> bool:
        group = finding.rule.partition(".")[0]
        if group in ALWAYS_ON:
            return False
        if {finding.rule, group} & set(self.action.settings.values["FG_DISABLE"].split(",")):
            return True
        if self.rows is None:
            self.rows = self.action.settings.exceptions()
        rows = [row for row in self.rows if row.get("rule") == finding.rule]
        if not rows:
            return False
        return self.name_command(rows) or self.name_path(rows, finding.path) or self.name_subject(rows, finding)

    def name_command(self, rows: list[dict[str, str]]) -> bool:
        return self.action.kind == "shell" and any(row.get("command") == self.action.text.strip() for row in rows)

    def name_path(self, rows: list[dict[str, str]], path: str) -> bool:
        folders = [form for row in rows if row.get("path") for form in forms(row["path"])]
        return bool(path) and all(any(inside(place, folder) for folder in folders) for place in forms(path))

    def name_subject(self, rows: list[dict[str, str]], finding: Finding) -> bool:
        subject = finding.subject
        if (finding.rule, subject) in self.fitted or any(row.get("digest") == subject for row in rows if subject):
            return True
        stored = [row["fingerprint"] for row in rows if row.get("fingerprint")]
        if not (subject and stored) or len(self.missed) >= self.MOST_MISSES:
            return False
        if any(fingerprint(subject, given[:SALT_DIGITS]) == given for given in stored):
            self.fitted.add((finding.rule, subject))
            return True
        self.missed.add(subject)
        return False


def local_findings(action: Action) -> list[Finding]:
    """All that the rules and checks object to, less what the user excepted or disabled."""
    if action.settings.problem:
        step = "The user can mend this in an editor, or with `fg-hooks configure`."
        return [Finding("setup.settings", action.settings.problem, step)]
    forget_disk()
    try:
        findings = list(rule_findings(action) if action.masked_findings is None else action.masked_findings)
        oversized = action.kind == "shell" and len(action.text) > MAX_COMMAND
        findings += [too_large(TooLarge("the command is longer than 1 MiB"))] if oversized else check_findings(action)
    except TooLarge as limit:
        return [too_large(limit)]
    except Damaged as fault:
        return [damaged(fault, action.host)]
    line = digest(action.text.strip()) if findings and action.kind == "shell" else ""
    for finding in findings:
        if action.kind == "shell" and not finding.path:
            finding.subject = finding.subject or line
        elif printable(finding.path).replace("\n", "").replace("`", "") != finding.path:  # It cannot go in the advice.
            finding.subject = finding.subject or digest(finding.path)
    exceptions = Exceptions(action)
    return [finding for finding in findings if not exceptions.cover(finding)]


def excerpt_of(effect: Effect, path: str, masker: Masker) -> str:
    """The start of a file's text, masked. Where a long file is written anew, all that changes in it."""
    text = effect.text or ""
    if effect.verb == REPLACE and len(text) > FILE_EXCERPT and (old := peek(path)):
        # Masks come first: a changed line may hold only a part of a secret.
        return changes(Masker(masker.personal, names=masker.names).text(old), masker.text(text))
    # The whole of a secret that straddles the cut must be seen, to be masked.
    return masker.text(text[: FILE_EXCERPT + 24_000])[:FILE_EXCERPT]


def changes(old: str, new: str) -> str:
    """What differs between two texts, with a little of what stands around it."""
    old, new = old.replace("\r", ""), new.replace("\r", "")
    head, tail = (len(os.path.commonprefix([old[::step], new[::step]])) for step in (1, -1))
    lines = new[max(0, head - 200) : max(head, len(new) - tail) + 200].split("\n")
    known = set(old.split("\n"))
    near = {at + step for at, line in enumerate(lines) if line not in known for step in (-1, 0, 1)}
    return "\n".join(line for at, line in enumerate(lines) if at in near or not near)


def describe(action: Action) -> str:
    """The action as FireGuard and the dialog see it: masked, with files cut short and credential files only named."""
    masker, text, files, private = Masker(action.settings.personal), action.text, [], False
    for start, end in sorted(set(action.withheld), reverse=True):
        text = text[:start] + "[WITHHELD]" + text[end:]
    if action.kind in ("prompt", "shell", "subagent"):
        label = {"prompt": "", "shell": "Shell command to execute:\n", "subagent": f"Subagent start ({action.tool}):\n"}
        return masker.text(label[action.kind] + text)
    for effect in action.effects:
        path = resolve(effect.path, action.cwd)
        excerpt = excerpt_of(effect, path, masker)
        if is_credential(path) or is_credential(path, effect.text):
            excerpt, private = "", private or effect.verb != READ
        files.append(f"{masker.text(effect.path)}\n{excerpt}".rstrip("\n"))
    if action.kind in ("read", "output"):
        return ("File read request: " if action.kind == "read" else "Applied file edit: ") + "\n".join(files)
    head = masker.text(f"{'MCP call' if action.kind == 'mcp' else 'Tool use'}: {action.tool}")
    if private or action.kind == "write":
        return "\n".join([head, *files])
    if not action.args:
        return f"{head}\n{masker.text(text)}"
    return f"{head}\n{json.dumps(masker.data(action.args), ensure_ascii=False, sort_keys=True)}"


def fireguard_findings(action: Action, verdict: Verdict, shared: Json) -> list[Finding]:
    settings, text = action.settings, describe(action)
    # Any install may reuse FireGuard's own answer. A time-out or a cached pass holds only under the same settings.
    answered = digest(settings.service, str(settings.enterprise), text)
    unanswered = digest(answered, settings.patience)
    if known := shared.get(answered) or shared.get(unanswered):
        verdict.fireguard, rows = known
        return [Finding(*row) for row in rows]
    try:
        if len(text) > MAX_FIREGUARD_TEXT:
            raise TooLarge(f"FireGuard takes at most {MAX_FIREGUARD_TEXT:,} characters")
        findings = ask_fireguard(action, text, verdict) if text.strip() else []
    except TooLarge as limit:
        findings = [too_large(limit)]
    rows = [(found.rule, found.reason, found.step, AUDIT if found.level == WARN else found.level) for found in findings]
    shared[answered if verdict.fireguard in ("safe", "unsafe") else unanswered] = verdict.fireguard, rows
    return findings


def way_out(findings: list[Finding], settings: Settings) -> str:
    """The narrowest thing that the user can do about a false alarm, as a command that really works here."""
    import shlex

    if any(found.rule.partition(".")[0] in (*ALWAYS_ON, "guard") for found in findings):
        return ""
    cases = dict.fromkeys((found.rule, found.subject, "" if found.subject else found.path) for found in findings)
    folder = os.path.dirname(settings.path)
    if settings.enterprise or not os.access(folder, os.W_OK) or len(cases) > 20:
        return ""
    if sum(bool(subject) for _, subject, _ in cases) > MOST_FINGERPRINTS:
        return ""
    flags: dict[str, list[str]] = {}
    for rule, subject, path in cases:
        if not (subject or path):
            return ""
        flag = f"--fingerprint {fingerprint(subject)}" if subject else f"--path {shlex.quote(path)}"
        flags.setdefault(rule, []).append(flag)
    if not os.path.exists(LAUNCHER):
        return f"If this is a false alarm, the user can add {','.join(flags)} to FG_DISABLE in {settings.path}."
    cli = "fg-hooks" if os.path.dirname(LAUNCHER) in map(resolve, os.get_exec_path()) else "~" + LAUNCHER[len(HOME) :]
    config = "" if user_level(resolve(os.path.dirname(folder))) else f" --config {shlex.quote(settings.path)}"
    commands = " and ".join(f"`{cli} allow {rule} {' '.join(named)}{config}`" for rule, named in flags.items())
    return f"If this is a false alarm, the user can run {commands} in their own terminal."


def reasons(findings: Sequence[Finding], most: int = 5) -> list[str]:
    lines = list(dict.fromkeys(f"({found.rule}): {found.reason} {found.step}".strip() for found in findings))
    more = [f"and {len(lines) - most} more."] if len(lines) > most else []
    return [printable(line, 1200) for line in lines[:most]] + more


def denial(verdict: Verdict, settings: Settings) -> str:
    blocking = [finding for finding in verdict.findings if finding.level in (DENY, ASK)]
    local = [finding for finding in blocking if finding.rule != "fireguard.violation"]
    lines = ["Blocked by fg " + "\n".join(reasons(local))] if local else []
    lines += [f"{FIREGUARD_BLOCK} {said.reason}".strip() for said in blocking if said.rule == "fireguard.violation"]
    lines += [f"{way_out(blocking, settings)} Trace {verdict.trace}.".strip()] if local else []
    return "\n".join(lines)


def masker_for(action: Action, findings: Sequence[Finding]) -> Masker:
    """A masker for just the secrets that these findings name, so that an excepted value stays."""
    named = {finding.subject for finding in findings}
    return Masker(action.settings.personal, lambda secret: digest(secret.value) not in named)


def masked_offer(action: Action, verdict: Verdict) -> str:
    """A prompt that the host cannot rewrite is handed back masked, to be sent again."""
    masked = verdict.masked or masker_for(action, verdict.findings).replace(action.text, action.secrets)
    if masked == action.text:
        return ""
    # A blocked prompt is reported to stay in its chat's history, and to reach the model with the next one.
    if action.settings.values["FG_CLIPBOARD"] == "on" and not action.local_only and copy_to_clipboard(masked):
        return "\nA masked copy is on your clipboard. Paste it into a new chat."
    return f"\nPaste this masked copy into a new chat:\n\n{masked}"


def overridden(action: Action, findings: list[Finding], shared: Json) -> bool:
    """Ask the human once, showing every finding. Never for a prompt, whose block may be ignored if it comes late."""
    if action.kind == "prompt" or action.local_only or not action.settings.dialog_timeout or not has_display():
        return False
    why = "\n\n".join(reasons([finding for finding in findings if finding.level == ASK], 20))
    if digest(why) not in shared:
        deed = f"{action.kind} {action.tool} {action.text}" if findings[0].rule == "limit.size" else describe(action)
        deed = printable(deed.replace("\n", " \u21b5 "), 900)  # As one paragraph, it cannot pose as the reason.
        text = f"fg stopped this action:\n\n{deed}\n\n{why}\n\nAllow it once?"
        shared[digest(why)] = human_allows(text, action.settings.dialog_timeout)
    return bool(shared[digest(why)])


def judge(action: Action, verdict: Verdict, shared: Json) -> None:
    findings = verdict.findings = local_findings(action)
    stopped = any(finding.level == DENY or finding.rule == "limit.size" for finding in findings)
    if not (stopped or action.settings.local or action.local_only):
        findings += fireguard_findings(action, verdict, shared)
    findings.sort(key=lambda finding: (DENY, ASK, MASK, WARN, AUDIT).index(finding.level))
    level = findings[0].level if findings else ""
    notes = [printable(f"fg: {found.reason} {found.step}".strip(), 2000) for found in findings if found.level == WARN]
    if level == DENY or (level == ASK and not overridden(action, findings, shared)):
        verdict.decision, verdict.message = "deny", denial(verdict, action.settings)
        verdict.message += masked_offer(action, verdict) if action.kind == "prompt" else ""
    elif masks := [finding for finding in findings if finding.level == MASK]:
        verdict.decision = "mask"
        if action.masked_findings is None:
            masker, value = masker_for(action, masks), action.text if action.kind == "prompt" else action.args
            masker.data(value)
            verdict.masked = masked_in_chat(action, masker, value)
        notes.append(f"fg replaced {len(masks)} sensitive value(s) with masks such as [SECRET_1]. {masks[0].step}")
    elif level == ASK or verdict.fireguard == "unsafe":
        verdict.decision = "override" if level == ASK else "audit"
    verdict.notice = "\n".join(notes).strip()[:9000]


def judge_output(action: Action, verdict: Verdict) -> Any:
    """Mask what a tool returned, and return that. Where the host cannot, say plainly that the value got through."""
    exceptions = Exceptions(action)

    def finding(secret: Secret) -> Finding:
        return secret_findings("secret.output", [secret], "The output", "", MASK if action.can_mask else WARN)[0]

    masker = Masker(keep=lambda secret: exceptions.cover(finding(secret)))
    masked = masker.data(action.args)
    labels = ", ".join(masker.labels)
    verdict.findings = note_result(action)
    notes = [f"fg: {alarm.reason} {alarm.step}" for alarm in verdict.findings]
    verdict.findings += map(finding, masker.found)
    if masker.found:
        masked = masked_in_chat(action, masker, action.args)
    if masker.found and action.can_mask:
        verdict.decision, verdict.masked = "mask", masked
        notes.append(f"fg masked secrets in this output ({labels}). Never write a mask back into a file.")
    elif masker.found:
        verdict.decision = "audit"
        notes.append(f"fg: a secret ({labels}) in a tool's output reached the model. The user should rotate it.")
    elif notes:
        verdict.decision = "audit"
    verdict.notice = "\n".join(notes)
    return masked


def identity(action: Action) -> str:
    """What tells this action from others. Its hash names a record, so it holds no secret."""
    if action.text:
        return Masker().replace(action.text, action.secrets)
    files = [(effect.path, effect.verb != READ and len(effect.text or "")) for effect in action.effects]
    return json.dumps([files, action.kind != "write" and Masker().data(action.args)], sort_keys=True)


def join_action(action: Action, shared: Json) -> None:
    """Keep what an earlier event or another install decided only if it was about this very action."""
    asker, call = asker_of(action), (action.call_id or "")[:200]
    # The same install raising the same event again is a new action, even if it reads the same.
    again = asker in shared.get("askers", [asker]) or (call and shared["call"] not in ("", call))
    if again or not 0 <= time.time() - shared["time"] < 60:
        shared.clear()
    shared.update(askers=[*shared.get("askers", []), asker], call=call, time=time.time())


def decide(action: Action) -> Verdict:
    """Judge an action and log it. Events and installs that see the same action share one check, dialog and log line."""
    started, verdict, probe = time.monotonic(), Verdict(), action.chat.startswith(PROBE_CHAT)
    action.local_only |= probe
    key: tuple[str, ...] = ()
    if action.kind == "output":
        masked = judge_output(action, verdict)
        if not verdict.findings:
            return verdict
        if action.call_id is not None and verdict.findings[0].rule != "guard.bypassed":
            key = (action.chat, action.kind, re.sub(MASK_FORM, "", json.dumps(masked)))
    elif action.call_id is not None:
        key = (action.chat, action.kind, identity(action))
    with Record(*key, wait=action.settings.deadline) as shared:
        join_action(action, shared)
        verdict.trace = shared.setdefault("trace", verdict.trace)
        if action.kind != "output":
            judge(action, verdict, shared)
            note_verdict(action, verdict)
        if action.kind == "prompt" and key:
            note_masks(action)
        if not shared.get(verdict.decision) and not (action.preview and verdict.decision == "allow"):
            audit(action, verdict, started)
            shared.update({verdict.decision: action.settings.values["FG_AUDIT"] == "on", "time": time.time()})
            if not probe and any(finding.level == WARN for finding in verdict.findings):
                notify(verdict.notice)
    return verdict


def audit_edit(action: Action) -> None:
    """Hand an applied edit to FireGuard's output check in a process of its own, so that the agent never waits."""
    settings, hook = action.settings, os.path.join(HERE, "cursor_guardrail.py")
    if not (settings.local or settings.problem) and os.path.exists(Record("input", settings.service, action.chat).path):
        job = [settings.path, action.host, action.event, action.chat, describe(action)[:FILE_EXCERPT]]
        launch([sys.executable, "-I", "-S", hook, "--output"], json.dumps(job).encode())


BRIEFING = """fg guards this session. It blocks reading credential files (.env, keys, cloud logins), secrets in \
prompts, commands and new file text, destructive commands, and changes to the guard itself.
Refer to secrets by environment variable. A mask such as [GITHUB_TOKEN_1] stands for a hidden value.
When blocked, follow the step in the message or ask the user. Do not look for a way around it."""

# ==== Cursor ==========================================================================================================

ASSUMED_CONTEXT = 10  # lines around a match


def without_media(content: Any) -> Any:
    """Where a tool's result can only be replaced by text, name each image, sound and blob in it."""
    if isinstance(content, list):
        return [without_media(item) for item in content]
    block = part(content)
    if "content" in block:
        return {**block, "content": without_media(block["content"])}
    media = part(block.get("resource") or block.get("inlineData") or block.get("source")) or block
    if block.get("type") in ("image", "audio") or "blob" in media or "inlineData" in block:
        kind = printable(str(media.get("mimeType") or media.get("media_type") or block.get("type")), 80)
        return {"type": "text", "text": f"[An attachment ({kind}) is left out: it cannot be kept in masked output.]"}
    return content


def field(source: Any, *names: str, required: bool = False) -> str:
    """The first of these keys that is there, which must hold text."""
    if not isinstance(source, dict):
        raise BadInput(f"expected an object with {names[0]}")
    value = next((source[name] for name in names if source.get(name) is not None), None if required else "")
    if not isinstance(value, str):
        raise BadInput(f"{names[0]} is missing or is not text")
    return value


def items(source: Json, name: str) -> list[Any]:
    value = source.get(name) or []
    if not isinstance(value, list):
        raise BadInput(f"{name} is not a list")
    return value


class Cursor:
    """Cursor's dialect, and the shape of every other: `action` reads a payload, and `reply` words a verdict."""

    name = "cursor"
    GATES = words("preToolUse beforeShellExecution beforeMCPExecution beforeReadFile beforeTabFileRead subagentStart")

    def action(self, payload: Json, settings: Settings) -> Action | None:
        event = field(payload, "hook_event_name", required=True)
        action = self.read(event, payload, settings)
        if not action and event != "sessionStart":
            return None
        chat = field(payload, "parent_conversation_id", "conversation_id") or UNNAMED_CHAT
        # cwd is usually empty, and the process runs in ~/.cursor, so relative paths start at the workspace.
        roots = [root for root in items(payload, "workspace_roots") if isinstance(root, str) and root]
        roots = [resolve(root) for root in roots or [os.environ.get("CURSOR_PROJECT_DIR", "")] if root]
        memory = open_chat(self.name, chat, roots, pin=bool(roots))
        if action:
            action.host, action.event, action.chat, action.memory = self.name, event, chat, memory
            action.call_id, action.roots = field(payload, "tool_use_id", "tool_call_id"), memory["roots"]
            self.place(action, payload)
        if action and event == "afterFileEdit":
            audit_edit(action)
            return None
        return action

    def place(self, action: Action, payload: Json) -> None:
        """Say which call this is, and where it runs. Cursor's shell keeps its folder, and does not name it."""
        tool, args = field(payload, "tool_name").removeprefix("MCP:"), unpacked(payload.get("tool_input"))
        in_shell = action.event.endswith("ShellExecution") or payload.get("tool_name") == "Shell"
        if in_shell:
            action.call = payload.get("command", part(args).get("command", ""))
        elif tool:
            action.call = [tool, args]
        cwd, root = action.cwd or field(payload, "cwd"), action.roots[0] if action.roots else ""
        action.cwd = resolve(cwd, root) if cwd else root
        if in_shell and cwd:
            action.folders = [action.cwd]
        elif in_shell and root:
            action.folders, action.folder_before = kept_folders(action)
            action.cwd = action.folders[0]

    def read(self, event: str, payload: Json, settings: Settings) -> Action | None:
        tool = field(payload, "tool_name")
        if event in ("preToolUse", "beforeMCPExecution"):
            tool = tool if event == "preToolUse" else "MCP:" + tool
            return self.read_tool(tool, unpacked(payload.get("tool_input", {})), settings)
        if event == "beforeSubmitPrompt":
            action = Action("prompt", settings, field(payload, "prompt", required=True))
            files = [item for item in items(payload, "attachments") if field(item, "type") != "rule"]
            action.effects = [Effect(READ, path) for item in files if (path := field(item, "file_path", "path"))]
        elif event == "beforeShellExecution":
            action = Action("shell", settings, field(payload, "command", required=True))
        elif event in ("beforeReadFile", "beforeTabFileRead"):
            action = Action("read", settings)
            action.effects = [Effect(READ, field(payload, "file_path", required=True), field(payload, "content"))]
            action.local_only = event == "beforeTabFileRead"
        elif event == "subagentStart":
            return self.read_tool("Task", payload, settings)
        elif event == "afterFileEdit":
            action = Action("output", settings)
            text = "\n".join(field(edit, "new_string") for edit in items(payload, "edits"))
            action.effects = [Effect(EDIT, field(payload, "file_path"), text)]
        elif event == "afterShellExecution":
            action = Action("output", settings, args=field(payload, "output"))
        elif event == "postToolUse" and tool.startswith("MCP:"):
            action = Action("output", settings, args=unpacked(payload.get("tool_output")))
            action.tool, action.can_mask = tool[4:], True
        elif event == "postToolUse" and tool == "Shell":
            output = unpacked(payload.get("tool_output"))
            action = Action("output", settings, args=part(output).get("output", output))
        elif event == "postToolUseFailure" and tool == "Shell":
            action = Action("output", settings, args=field(payload, "error_message"))
            action.ran = field(payload, "failure_type") != "permission_denied"
        else:
            return None
        return action

    def read_tool(self, tool: str, args: Any, settings: Settings) -> Action:
        if tool.startswith("MCP:"):
            action, tool = Action("mcp", settings, args=args), tool[4:]
            action.masks_output = True
        elif tool == "Shell":
            action = Action("shell", settings, field(args, "command", required=True))
            action.cwd = field(args, "cwd", "working_directory")
        elif tool == "Read":
            action = Action("read", settings)
            action.effects = [Effect(READ, field(args, "file_path", "path", required=True))]
            action.local_only = action.preview = True  # beforeReadFile follows, with the file's text
        elif tool in ("Write", "StrReplace", "Edit", "Delete"):
            action, old = Action("write", settings), field(args, "old_string")
            verb = DELETE if tool == "Delete" else EDIT if old else REPLACE
            text = None if verb == DELETE else field(args, "content", "contents", "new_string")
            action.effects = [Effect(verb, field(args, "file_path", "path", required=True), text, old)]
        elif tool == "Grep":
            action, path = Action("search", settings, args=args), field(args, "file_path", "path")
            if field(args, "output_mode") not in ("files_with_matches", "count"):
                action.search = Search(path, field(args, "pattern"), field(args, "glob").split(), ignore_case=True)
                # The payload leaves out the options for case and context, so the worse of each is assumed.
                action.search.globs_ignore_case, action.search.context = True, ASSUMED_CONTEXT
                action.effects = [Effect(READ, path)] if path else []
        elif tool in ("Task", "Subagent", "mcp_task"):
            action = Action("subagent", settings, field(args, "prompt", "task"), field(args, "description"))
            tool = field(args, "subagent_type")
        elif tool in ("Fetch", "WebFetch", "FetchMcpResource"):
            action = Action("fetch", settings, field(args, "url", "uri"), args)
            action.effects = [Effect(REPLACE, path) for path in [field(args, "download_path")] if path]
        else:
            action = Action("tool", settings, args=args)
        action.tool = tool
        return action

    def reply(self, payload: Json, verdict: Verdict) -> Reply:
        return packed(self.answer(payload, verdict)), "", 0

    def answer(self, payload: Json, verdict: Verdict) -> Json:
        event, denied = payload.get("hook_event_name"), verdict.decision == "deny"
        # Cursor shows the model user_message and drops agent_message, so the reason goes in both.
        refusal = {"permission": "deny", "user_message": verdict.message, "agent_message": verdict.message}
        if not denied:
            verdict.notice = self.with_news(payload, verdict.notice)
        notice = {"user_message": verdict.notice, "additional_context": verdict.notice} if verdict.notice else {}
        if not isinstance(event, str):
            return {"continue": False, **refusal}  # Prompts obey one verb, and gates the other.
        if event == "beforeSubmitPrompt":
            return {"continue": False, "user_message": verdict.message} if denied else {"continue": True, **notice}
        if event in self.GATES:
            return refusal if denied else {"permission": "allow", **notice}
        if event == "postToolUse" and (denied or verdict.decision == "mask"):
            output = verdict.message if denied else without_media(verdict.masked)
            output = output if isinstance(output, str) or "content" in part(output) else packed(output)
            return {"updated_mcp_tool_output": output, "additional_context": verdict.notice}
        if event in ("postToolUse", "postToolUseFailure") and verdict.notice:
            return {"additional_context": verdict.notice}
        return {"additional_context": BRIEFING} if event == "sessionStart" else {}

    def with_news(self, payload: Json, notice: str) -> str:
        """Cursor shows nothing that these three events say on a pass, so it waits for the call's result or a prompt."""
        event, chat = payload.get("hook_event_name"), str(payload.get("conversation_id"))
        if event in ("beforeShellExecution", "beforeMCPExecution", "afterShellExecution") and notice:
            carry_news(notice, chat, hold=True)
        elif event in ("postToolUse", "postToolUseFailure", "beforeSubmitPrompt"):
            return carry_news(notice, chat, hold=False)
        return notice


# ==== main ============================================================================================================

INPUT_SECONDS = 5


class Braces:
    """Follows the braces of JSON text that arrives in pieces, to tell when its object may be whole."""

    def __init__(self) -> None:
        self.depth, self.in_string, self.escaped = 0, False, False

    def closed_by(self, chunk: bytes) -> bool:
        plain = (b"\\" * self.escaped + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        pieces = plain.split(b'"')
        outside = b"".join(pieces[self.in_string :: 2])
        self.depth += outside.count(b"{") - outside.count(b"}")
        self.in_string ^= len(pieces) % 2 == 0
        self.escaped = plain.endswith(b"\\")
        return self.depth == 0 and b"}" in outside


def read_event() -> Json:
    """Read one JSON object, without waiting for the end of input: some hosts leave the pipe open."""
    data, braces = bytearray(), Braces()
    while True:
        data += (chunk := os.read(0, 1 << 16))
        if len(data) > MAX_PAYLOAD:
            while len(os.read(0, 1 << 16)) == 1 << 16:  # Some hosts take a broken pipe for a failed hook.
                pass
            raise TooLarge("the event is larger than 32 MiB")
        if not chunk or braces.closed_by(chunk):
            # Cursor on Windows has sent one BOM, two, and bytes garbled by the ANSI code page.
            payload = unpacked(data.decode("utf-8", "replace").lstrip("\ufeff"))
            if not isinstance(payload, dict):
                raise BadInput("it is not a JSON object")
            return payload


def failure(error: BaseException) -> Finding:
    step = "Try again. If it persists, the user can run `fg-hooks doctor`."
    if isinstance(error, TooLarge):
        return too_large(error)
    if isinstance(error, BadInput):
        return Finding("setup.input", f"The event could not be read: {error}.", step)
    if isinstance(error, TimeoutError):
        return Finding("setup.deadline", f"The event could not be read and checked in time: {error}.", step)
    return Finding("setup.crash", f"The guard failed with {type(error).__name__}.", step)


def refuse(action: Action, error: BaseException, started: float) -> Verdict:
    """The denial for a failure, which stands even if the failure also keeps it from being explained or logged."""
    verdict = Verdict("deny", [finding := failure(error)])
    verdict.message = f"Blocked by fg ({finding.rule}): {finding.reason} {finding.step}"
    try:
        verdict.message = denial(verdict, action.settings)
        audit(action, verdict, started)
    except Exception:
        pass
    return verdict


def main(dialect_for: Callable[[Json], Cursor] = lambda payload: Cursor()) -> NoReturn:
    """Answer one event. Whatever goes wrong, the host gets a denial in its own form before its time-out."""
    gc.disable()  # The process is short-lived, and collecting doubles the time that a very long command takes.
    started, settings, action = time.monotonic(), Settings(), None
    payload: Json = {}
    stdout, sys.stdout = sys.stdout, sys.stderr  # Hosts ignore a denial that follows a check's stray print().
    try:
        payload = within(INPUT_SECONDS, read_event)
        action = dialect_for(payload).action(payload, settings)
        verdict = within(settings.deadline, lambda: decide(action) if action else Verdict())
        out, err, code = dialect_for(payload).reply(payload, verdict)
    except Exception as error:
        action = action or Action("tool", settings)
        action.host, action.event = dialect_for(payload).name, action.event or str(payload.get("hook_event_name", ""))
        verdict = refuse(action, error, started)
        out, err, code = dialect_for(payload).reply(payload, verdict)
    for stream, text in ((stdout, out), (sys.stderr, err)):
        stream.buffer.write((text and text + "\n").encode("utf-8", "replace"))
        stream.flush()
    late = time.monotonic() - started > 0.9 and verdict.decision == "deny"
    if late and action and (action.host, action.kind) == ("cursor", "prompt") and not action.local_only:
        notify("Your prompt was blocked, but late. Cursor may have sent it anyway: stop that chat and start a new one.")
    if verdict.decision != "deny":
        prune_records()
    os._exit(code)  # without waiting for work that `within` left behind


if __name__ == "__main__":
    sys.modules["cursor_guardrail"] = sys.modules[__name__]  # Checks import this module, which must not run twice.
    if sys.argv[1:] == ["--output"]:
        config, *facts = json.load(sys.stdin)
        edit = Action("output", Settings(config))
        edit.host, edit.event, edit.chat, edit.text = facts
        check_output(edit)
    else:
        main()
