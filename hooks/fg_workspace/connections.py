"""The parts of a URL or a connection string, and the secrets among them."""

from __future__ import annotations

from fg_workspace.file_state import percent_decoded
from fg_workspace.names import SECRET, TELLING, meaning_of
from fg_workspace.plain_values import is_generated, is_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

HOOK_WORDS = ("hook", "rpc", "infura", "alchemy", "/bot", "ping")  # Their URLs are their keys.
MYSQL_PLACES = ("@tcp(", "@unix(")  # Go's driver has no scheme.


class Url:
    """scheme://login@host rest. People leave all kinds of punctuation raw in a password."""

    def __init__(self, value: str) -> None:
        self.scheme, _, after = value.partition("://")
        self.login, _, place = after.rpartition("@")
        if is_no_login(self.login):
            first = after.replace("?", "/").partition("/")[0]
            self.login = first.rpartition("@")[0]
            place = after[len(self.login) :].removeprefix("@")
        self.host = place
        for mark in "/?#; ":
            self.host = self.host.partition(mark)[0]
        self.rest = place[len(self.host) :]


def is_no_login(text: str) -> bool:
    """Is this text, which an @ follows, a host with the start of a path or query?"""
    head, slash, _ = text.replace("?", "/").replace(";", "/").partition("/")
    _, colon, port = head.rpartition("@")[2].partition(":")
    is_host = not colon or (port.isdecimal() and len(port) <= 5)
    return bool(slash) and is_host and ("@" not in head or "=" in text[len(head) :])


def is_url(value: str) -> bool:
    scheme, mark, _ = value[:40].partition("://")
    return bool(mark) and scheme.translate(str.maketrans("", "", "+-.:")).isalnum()


def urls_in(value: str) -> list[str]:
    """Those of a list, or else the one URL, which may have commas of its own."""
    parts = value.split(",")
    return parts if all(map(is_url, parts)) else [value]


def url_secrets(name: str, value: str) -> Iterator[str]:
    url = Url(value)
    user, _, password = url.login.partition(":")
    yield password
    if "%" in password:
        yield percent_decoded(password)
    # A token may stand in the user's place. Sentry's is sent to every browser.
    if (
        is_generated(user)
        and password in ("", "x-oauth-basic")
        and "sentry" not in (name + value).lower()
    ):
        yield user
    path, _, query = url.rest.partition("?")
    is_key = any(word in (name + url.host + path).lower() for word in HOOK_WORDS)
    if is_key or meaning_of(name) in (SECRET, TELLING):
        yield from filter(is_generated, path.split("/"))
    for secret in field_secrets(query.replace("&", ";")) + field_secrets(path):
        yield from (secret, percent_decoded(secret))


def field_secrets(text: str) -> list[str]:
    """Those of `Server=db;Password=...`, or of `host=db password=...`."""
    secrets = []
    for field in text.split(";" if ";" in text else " "):
        key, _, value = field.partition("=")
        meaning = meaning_of(key.strip()[-60:]) if value else ""
        if meaning == SECRET or (meaning == TELLING and is_generated(value)):
            secrets.append(value.strip().strip("'\""))
    return secrets


def option_secrets(value: str) -> list[str]:
    """Those in a program's options, as `--requirepass ...` and `-Ddb.password=...` are."""
    if is_url(value) or is_field_list(value):
        return []
    words = value.replace(";", " ").split()
    joined = [
        f"{word}={after}"
        for word, after in zip(words, words[1:])
        if word.startswith("--") and "=" not in word and not after.startswith("-")
    ]
    return field_secrets(" ".join([*words, *joined]))


def is_field_list(value: str) -> bool:
    fields = [field for field in value.split(";" if ";" in value else " ") if field.strip()]
    keys = [field.partition("=")[0].replace(" ", "") for field in fields if "=" in field]
    return len(keys) >= max(2, len(fields) - 1) and all(key.isidentifier() for key in keys)


def inner_secrets(name: str, value: str) -> list[str] | None:
    """The secrets inside a URL or a connection string, or None if the value is neither."""
    if is_url(value):
        return [secret for url in urls_in(value) for secret in url_secrets(name, url)]
    for place in MYSQL_PLACES:
        if place in value:
            return [value.rpartition(place)[0].partition(":")[2]]
    login, _, place = value.rpartition("@")
    user, _, password = login.partition(":")
    host = place.partition("/")[0]
    if password and user.isidentifier() and (is_host(host) or host.partition(":")[2].isdecimal()):
        return [password] if user != "mailto" else []
    return field_secrets(value) if is_field_list(value) else None
