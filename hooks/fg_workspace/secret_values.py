"""Which values of a credential file, or of the environment, are worth knowing as secrets."""

from __future__ import annotations

from cursor_guardrail import SHORTEST_VALUE, leaves, unique, unpacked
from fg_workspace.connections import inner_secrets, is_url, option_secrets
from fg_workspace.names import IDENTIFIER, PLAIN, PUBLIC, SECRET, TELLING, label_of, meaning_of
from fg_workspace.plain_values import (
    COMMON_WORDS,
    is_address,
    is_common,
    is_dotted_name,
    is_figures,
    is_generated,
    is_path,
    is_pattern,
    is_reference,
    is_technical,
    is_words,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

LONGEST_VALUE = 1 << 14
PUBLIC_STARTS = (
    *("pk_live_", "pk_test_", "pk.eyJ", "phc_", "sb_publishable_", "price_", "prod_", "sha256:"),
    *("ssh-rsa ", "ssh-ed25519 ", "-----BEGIN CERTIFICATE", "-----BEGIN PUBLIC"),
)
# A program may print a value without these.
PREFIXES = ("Bearer ", "Basic ", "Token ", "base64:", "0x", "neo4j/")
BETWEEN_PARTS = str.maketrans(",;\"'", "    ")
PASSPHRASE_WORDS = 4


def secrets_in(name: str, value: str, told_only: bool = False) -> list[str]:
    """The secrets in one value. With `told_only`, a name or a place in a URL must tell of them."""
    value = value.strip()
    if not SHORTEST_VALUE <= len(value) <= LONGEST_VALUE or meaning_of(name) == PUBLIC:
        return []
    found = unique([*candidates(name, value, told_only), *option_secrets(value)])
    return [secret for secret in found if len(secret) >= SHORTEST_VALUE and not is_harmless(secret)]


def variable_secrets(name: str, value: str) -> tuple[dict[str, str], str | None]:
    """The secrets in a variable of the environment, which a desktop fills with harmless ids.

    With them comes what may be kept for the next event: the label if it is one secret, and
    nothing if its name rules that out. None says that only the value can tell.
    """
    found = dict.fromkeys(secrets_in(name, value, told_only=True), label_of(name))
    if list(found) == [value]:
        return found, found[value]
    return found, None if found or meaning_of(name) in (SECRET, TELLING) else ""


def candidates(name: str, value: str, told_only: bool) -> Iterator[str]:
    meaning = meaning_of(name)
    if (inner := inner_secrets(name, value)) is not None:
        yield from inner
        if meaning == SECRET and not (inner or is_url(value)):
            yield value
    elif is_structure(value):
        for key, text in leaves(unpacked(value)):
            if key:
                yield from secrets_in(key, text, told_only)
    elif (meaning in (SECRET, TELLING) or not told_only) and is_secret(meaning, value):
        yield value
        yield from parts_of(value)


def is_structure(value: str) -> bool:
    is_shallow = value.startswith("{") and value.count("{") + value.count("[") < 20
    return is_shallow and isinstance(unpacked(value), dict)


def is_secret(meaning: str, value: str) -> bool:
    if meaning == SECRET:
        return True
    if meaning == IDENTIFIER or (meaning == PLAIN and not is_generated(value)):
        return False
    if value.isdecimal():  # A round number is a size or a time.
        return meaning == TELLING and not value.endswith("000")
    if password_of(value):
        return meaning == TELLING or not is_words(value)
    plain_kinds = is_words, is_technical, is_dotted_name, is_address, is_figures, is_prose
    return is_passphrase(value) or not any(is_plain(value) for is_plain in plain_kinds)


def password_of(value: str) -> str:
    """That of user:password, if the value has this form."""
    user, _, password = value.partition(":")
    is_login = user.isidentifier() and password[:1].isalnum() and set(password).isdisjoint(":/, ")
    return password if is_login and not password.isdecimal() else ""


def is_passphrase(value: str) -> bool:
    """Four words, or two and a number. Unlike a name, it has no short word and few like "prod"."""
    parts = value.replace(" ", "-").replace("_", "-").split("-")
    words = [part for part in parts if part.isalpha() and len(part) > 2]
    common = sum(word.lower() in COMMON_WORDS for word in words)
    if len(words) == len(parts) >= PASSPHRASE_WORDS:
        is_sentence = " " in value and not value.islower()
        return common * PASSPHRASE_WORDS < len(words) - 1 and not (is_sentence or "_" in value)
    return not common and " " not in value and is_numbered(parts)


def is_numbered(parts: list[str]) -> bool:
    words = [part for part in parts if part.isalpha() and len(part) > 3]
    numbers = [part for part in parts if part.isdecimal() and 2 <= len(part) <= 6]
    return len(numbers) == 1 and len(words) == len(parts) - 1 >= 2


def is_prose(value: str) -> bool:
    """A sentence, a list, a command line or a schedule, in which no word is a token."""
    words = value.replace(",", " ").split()
    bare = [word.strip("<>!?*;&|+%").replace("=", " ") for word in words]
    return len(words) > 1 and is_words(" ".join(word for word in bare if not is_address(word)))


def parts_of(value: str) -> list[str]:
    """A program may print one line of a value, one key of a list, or a token with no scheme."""
    if value.startswith(PREFIXES):
        return [value.removeprefix(prefix) for prefix in PREFIXES if value.startswith(prefix)]
    if password := password_of(value):
        return [password]
    if "PRIVATE KEY" in value:
        return []  # Its lines are known by their shape.
    parts = map(without_key, value.translate(BETWEEN_PARTS).split())
    return [part for part in parts if part != value and is_generated(part)]


def without_key(field: str) -> str:
    """The value of `key=value`. Base64 ends in the same sign."""
    key, _, value = field.partition("=")
    return value if value.strip("=") and not is_generated(key) else field


def is_harmless(value: str) -> bool:
    kinds = is_reference, is_path, is_pattern, is_common
    value = value.removeprefix("Bearer ")  # as in Bearer ${TOKEN}
    return value.startswith(PUBLIC_STARTS) or any(is_kind(value) for is_kind in kinds)
