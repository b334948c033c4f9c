"""Choose the reader for a credential file. Known values and the view both come from its pieces."""

from __future__ import annotations

from cursor_guardrail import fold, spellings, without_backup_ending

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from fg_workspace.pieces import Piece

ENV, INI, JSON, YAML, TOML = WITH_A_VIEW = "env", "ini", "json", "yaml", "toml"
# These are also the names of their readers in read_logins.py.
NETRC, POSTGRES, GIT_URLS, TOKEN = "netrc", "pgpass", "git_urls", "token"
# How a path ends, in lower case. The first format that fits counts.
ENDINGS = {
    GIT_URLS: ("/.git-credentials", "/git/credentials", ".git/config", "/.gitconfig"),
    NETRC: ("/.netrc", "/_netrc", "/.authinfo"),
    POSTGRES: ("/.pgpass", "/pgpass.conf"),
    TOKEN: ("token", ".vault_pass", ".vault-pass"),
    JSON: (".json", ".jsonc", ".tfstate", "/.dockercfg"),
    YAML: (".yml", ".yaml", "kubeconfig", "/.kube/config", "/.config/hub", "gem/credentials"),
    TOML: (".toml", "/.cargo/credentials", ".tfvars"),
    INI: (
        *(".ini", ".cfg", ".cnf", "rclone.conf", ".properties", "/credentials", "/.npmrc"),
        *("/.pypirc", "/.s3cfg", "/.boto", "/.databrickscfg"),
    ),
    ENV: (".env", "/.envrc", "/.flaskenv", "/.dev.vars", "/.secrets"),
}
ENV_MARKS = (".env.", ".env-", ".env_", ".env ")
ENV_PLACES = ("/.envs/", "/.kamal/secrets")
ONE_VALUE_ENDINGS = (".key", ".txt")  # as Rails' master.key and Compose's secrets have


def format_of(path: str) -> str:
    """The format of a file by its name, or by where it leads. Nothing, if there is no reader."""
    for spelling in reversed(spellings(path)):
        low = without_backup_ending(fold("/" + spelling))
        for form, endings in ENDINGS.items():
            if low.endswith(endings):
                return form
        folder, _, name = low.rpartition("/")
        if any(mark in name for mark in ENV_MARKS) or any(place in low for place in ENV_PLACES):
            return ENV
        if name.endswith(ONE_VALUE_ENDINGS) or folder.endswith("/secrets"):
            return TOKEN
    return ""


def pieces_of(form: str, text: str) -> list[Piece]:
    """Only the reader that is needed is loaded."""
    if not form:
        return []
    module, reader = (form, "pieces") if form in WITH_A_VIEW else ("logins", form)
    read = getattr(__import__(f"fg_workspace.read_{module}", fromlist=[reader]), reader)
    if text.startswith("\ufeff"):
        text = " " + text[1:]
    return named_apart(read(text))


def named_apart(pieces: Iterable[Piece]) -> list[Piece]:
    """In {"name": "DB_PASSWORD", "value": ...}, the value takes the name beside it."""
    found, given = list(pieces), ""
    for piece in found:
        if piece.name.endswith(("/name", "/key")):
            given = piece.text
        elif piece.name.endswith("/value") and given:
            piece.name, given = given, ""
    return found


def is_handwritten(path: str) -> bool:
    """Is it an env or a secrets file? A tool's own files are full of harmless ids and hashes."""
    form = format_of(path)
    return form == ENV or (form in WITH_A_VIEW and "secrets" in path.rpartition("/")[2].lower())
