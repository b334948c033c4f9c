"""Tell the values that anyone may know, such as words, hosts and paths, from made-up ones.

It compiles no pattern, as it runs at every event.
"""

from __future__ import annotations

from cursor_guardrail import FOLLOWERS

# Defaults and placeholders are put together from these.
COMMON_WORDS = (
    *("a", "abc", "access", "admin", "an", "and", "api", "app", "at", "auth", "be", "bar", "cat"),
    *("change", "changed", "characters", "chars", "ci", "client", "database", "db", "default"),
    *("demo", "dev", "development", "disabled", "django", "do", "docker", "dummy", "elastic"),
    *("empty", "enabled", "enter", "example", "fake", "false", "foo", "for", "generate", "goes"),
    *("guest", "here", "in", "insecure", "insert", "is", "it", "jwt", "key", "keyboard"),
    *("keycloak", "least", "local", "localhost", "long", "mariadb", "me", "minio", "mock"),
    *("mongo", "mongodb", "must", "my", "mysql", "neo4j", "none", "not", "null", "only"),
    *("optional", "pass", "passwd", "password", "placeholder", "please", "postgres", "postgresql"),
    *("prod", "production", "put", "rabbit", "rabbitmq", "random", "real", "redacted", "redis"),
    *("replace", "required", "root", "sample", "secret", "secure", "session", "set", "some"),
    *("staging", "string", "strong", "super", "test", "testing", "the", "this", "to", "todo"),
    *("token", "top", "true", "undefined", "unused", "use", "user", "username", "value", "very"),
    *("with", "your", "1", "123", "1234", "12345", "123456", "12345678", "123456789", "32"),
    *("administrator", "elasticsearch", "localstack", "opensearch", "wordpress"),
)
UNFILLED_STARTS = (
    *("your_", "your-", "your ", "replace_", "changeme", "change_me", "change-me"),
    *("!changeme", "!changethis"),  # Symfony's
)
UNFILLED_WORDS = {"fake", "dummy", "example", "sample", "insecure", "placeholder", "changeme"}
REFERENCE_STARTS = (
    *("$(", "${", "{{", "<%", "%kernel.", "%env(", "op://", "vault:", "arn:", "ENC[", "encrypted:"),
)
TOP_FOLDERS = {
    *("app", "bin", "data", "dev", "etc", "home", "mnt", "nix", "opt", "private", "root", "run"),
    *("srv", "tmp", "usr", "var", "workspace", "Applications", "Library", "Users", "Volumes"),
}
KEY_FILE_ENDINGS = ("json", "pem", "key", "p12", "txt")
PATH_STARTS = ("./", "../", "~/", ".\\", "$HOME/", "$PWD/")
JOINTS = str.maketrans("_-./:,@\\()[]\"'", " " * 14)
OPERATORS = str.maketrans("=+*;", "    ")
BOOLEANS = ("true", "false", "yes", "no", "on", "off", "null", "none")
LONGEST_CODE = 7  # of letters with digits, as in utf8mb4


def is_common(value: str) -> bool:
    """Is it a default or a placeholder, such as postgres, secret123 or your-key-here?"""
    joined = value.lower().translate(JOINTS).replace(" ", "")
    if is_unfilled(value):
        return True
    if len(joined) > 80 or not joined.isalnum():
        return False
    reached = {0}
    for at in range(len(joined)):
        if at in reached:
            reached.update(at + len(word) for word in COMMON_WORDS if joined.startswith(word, at))
    return len(joined) in reached


def is_unfilled(value: str) -> bool:
    """A real password may well contain "secret" or "test", so only a clear placeholder counts."""
    low = value.lower()
    if len(set(low)) <= 2 or low.startswith(UNFILLED_STARTS) or "xxxxx" in low:
        return True
    if value.startswith("<") and value.endswith(">"):
        return is_words(value[1:-1])
    words = low.translate(JOINTS).split()
    return not UNFILLED_WORDS.isdisjoint(words) and "".join(words).isalpha() and is_words(value)


def is_reference(value: str) -> bool:
    """Does it only say where the value is?"""
    name = value.removeprefix("$") if value[:1] == "$" else value.strip("%")
    is_variable = name != value and name.isidentifier() and name.isupper() and is_words(name)
    return is_variable or value.startswith(REFERENCE_STARTS)


def is_path(value: str) -> bool:
    if value[1:3] in (":\\", ":/") or value.startswith(PATH_STARTS):
        return is_words(value[2:].translate(JOINTS).strip().partition(" ")[0])
    if value.startswith("/"):  # as base64 may
        first = value[1:].partition("/")[0]
        return first in TOP_FOLDERS or (first.isalpha() and first.islower() and is_words(value))
    stem, dot, ending = value.rpartition(".")
    return bool(dot) and ending in KEY_FILE_ENDINGS and is_words(stem)


def is_figures(value: str) -> bool:
    """A date, a phone number, a colour, or the format of a date."""
    if len(value) == len("#rrggbbaa") and value.lower().rstrip("0123456789abcdef") == "#":
        return True
    is_format = value.startswith(("%Y", "%d", "%m", "%H")) and value.count("%") > 1
    return is_format or not value.strip("0123456789-:.+TZ() ")


def is_pattern(value: str) -> bool:
    return value.startswith("^http") and value.endswith("$")


def is_host(value: str) -> bool:
    """A dotted name or an IPv4 address, perhaps with a port."""
    host, _, port = value.partition(":")
    *labels, last = host.split(".")
    if not labels or host != host.lower() or not (port.isdecimal() or ":" not in value):
        return False
    if not all(label.replace("-", "").isalnum() for label in labels):
        return False
    return (last.isalpha() and len(last) <= 8) or (len(labels) == 3 and last.isdecimal())


def is_address(value: str) -> bool:
    """A host or an email address, or a list of them."""
    parts = [part.strip() for part in value.split(",")]
    return all(is_host(part.rpartition("@")[2]) or has_port(part) for part in parts)


def has_port(value: str) -> bool:
    host, _, port = value.partition(":")
    return port.isdecimal() and len(port) <= 5 and is_words(host)


def is_words(value: str, slips: int = 1) -> bool:
    """Is it made of words, numbers and a short code at most, like us-east-1 or gpt-4o-mini?

    It may have so many `slips`, pairs of letters that are rare in words, and more if it is long.
    """
    pairs = odd_pairs = code_length = 0
    for chunk in value.translate(JOINTS).split():
        if chunk.isdecimal():
            continue
        if not chunk.isalnum():
            return False
        if not chunk.isalpha():
            code_length += len(chunk)
            if not (chunk.islower() or chunk.isupper()):
                return False
        elif chunk.isascii():
            for word in camel_words(chunk):
                pairs += len(word) - 1
                odd_pairs += count_odd_pairs(word)
    return code_length <= LONGEST_CODE and odd_pairs <= slips + pairs // 16


def is_technical(value: str) -> bool:
    """Is it a real word among abbreviations and versions, like postgresql+asyncpg or --level=2?"""
    chunks = value.lstrip("#+").translate(JOINTS).translate(OPERATORS).split()
    stems = [chunk.rstrip("0123456789") for chunk in chunks]
    is_one_case = value.islower() or "/" in value or "." in value
    if len(chunks) < 2 or not is_one_case:
        return False
    if not all(stem.isalpha() or len(stem) <= 2 for stem in stems):
        return False
    return has_a_real_word(
        [word for stem in filter(str.isalpha, stems) for word in camel_words(stem)]
    )


def is_dotted_name(value: str) -> bool:
    """A class by its module, such as storages.backends.s3boto3.S3Boto3Storage."""
    parts = value.split(".")
    if len(parts) < 3 or not all(part.isidentifier() for part in parts):
        return False
    package = "".join(parts[:2])
    return package.islower() and is_words(".".join(parts[:2])) and not is_generated(parts[-1])


def has_a_real_word(words: list[str]) -> bool:
    """The others may be abbreviations, but not random letters."""
    odd_pairs = [count_odd_pairs(word) for word in words]
    has_word = any(len(word) >= 4 and odd <= len(word) // 9 for word, odd in zip(words, odd_pairs))
    return has_word and sum(odd_pairs) <= 1 + len("".join(words)) // 5


def camel_words(chunk: str) -> list[str]:
    if chunk.islower() or chunk.isupper():
        return [chunk.lower()]
    return "".join(" " + char if char.isupper() else char for char in chunk).lower().split()


def count_odd_pairs(word: str) -> int:
    """A lone letter counts as one, since letters of mixed case fall into many."""
    if len(word) == 1:
        return 1
    return sum(after not in FOLLOWERS.get(letter, after) for letter, after in zip(word, word[1:]))


def is_generated(value: str) -> bool:
    """Is it long, and unlike anything that a person would type?"""
    longest = max(value.translate(JOINTS).split(), key=len, default="")
    return len(value) >= 16 and len(longest) >= 8 and not (is_words(value) or is_words(longest))
