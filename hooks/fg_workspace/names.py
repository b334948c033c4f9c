"""What the name of a setting says about its value."""

from __future__ import annotations

from functools import lru_cache

from cursor_guardrail import as_label, find_keys
from fg_workspace.pieces import own_key
from fg_workspace.plain_values import is_words

SECRET = "secret"  # whatever it looks like
TELLING = "telling"  # a secret, unless it is plain words
PLAIN = "plain"  # an ordinary setting, unless it looks generated
IDENTIFIER = "identifier"  # an ordinary setting, even then
PUBLIC = "public"  # made to be published, even if it is called a key
UNTOLD = "untold"
ORDINARY = PLAIN, IDENTIFIER

PUBLIC_STARTS = (
    *("NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_", "PUBLIC_", "VITE_", "REACT_APP_"),
    *("VUE_APP_", "GATSBY_", "STORYBOOK_"),
)
PUBLIC_ENDINGS = ("PUBLICKEY", "PUBKEY", "PUBLISHABLEKEY", "ANONKEY", "SITEKEY", "GPGKEY")
# A name's words are joined before these are sought, so that PGPASSWORD and apiKey fit too.
SECRET_ENDINGS = (
    *("PASSWORD", "PASSWD", "PASSPHRASE", "SSHPASS", "DBPASS", "SECRET", "TOKEN", "CREDENTIAL"),
    *("CREDENTIALS", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "MASTERKEY", "AUTHKEY"),
    *("ENCRYPTIONKEY", "SIGNINGKEY", "LICENSEKEY", "APPKEY", "MNEMONIC", "SEEDPHRASE", "PASSCODE"),
)
SECRET_WORDS = {"PASS", "PWD", "PW", "PIN", "PSK", "PAT", "OTP", "SALT", "PEPPER"}
TELLING_WORDS = {
    *("KEY", "KEYS", "AUTH", "AUTHORIZATION", "BEARER", "JWT", "COOKIE", "PRIVATE", "SECRETS"),
    *("PASSWORDS", "CREDS", "SIG", "SIGNATURE", "HMAC", "SEED", "CODE"),
}
SECRET_IDS = ("SECRETID", "ACCESSKEYID")
# These may follow the word that tells.
QUALIFIERS = {
    *("BASE", "VALUE", "DATA", "PROD", "PRODUCTION", "LIVE", "STAGING", "DEV", "TEST", "LOCAL"),
    *("OLD", "NEW", "PREVIOUS", "B64", "BASE64", "HEX", "JSON"),
}
# What these name is no secret, however random it looks.
IDENTIFIER_ENDINGS = {
    *("HOST", "HOSTS", "HOSTNAME", "DOMAIN", "SERVER", "ADDR", "ADDRESS", "BUCKET", "NAME", "USER"),
    *("USERNAME", "EMAIL", "DB", "DATABASE", "NAMESPACE", "ORG", "PROJECT", "ID", "IDS", "ARN"),
    *("FILE", "PATH", "DIR", "FOLDER", "HOME", "SOCK", "VERSION", "TAG", "IMAGE", "SHA", "COMMIT"),
    *("BRANCH", "MODEL", "AUDIENCE", "PATTERN", "REGEX", "FINGERPRINT", "CERT", "CERTIFICATE"),
    *("AUTHORITY", "SID", "CHANNEL", "CONTRACT", "BROKER", "BROKERS", "FROM", "TO", "SENDER"),
}
PLAIN_ENDINGS = {
    *IDENTIFIER_ENDINGS,
    *("IP", "PORT", "ORIGIN", "ORIGINS", "ENDPOINT", "URL", "URI", "REGION", "ZONE", "SCHEMA"),
    *("TABLE", "QUEUE", "TOPIC", "PROFILE", "ENV", "MODE", "LEVEL", "TYPE", "FORMAT", "ALGORITHM"),
    *("METHOD", "PROVIDER", "DRIVER", "PREFIX", "HEADER", "ISSUER", "SCOPE", "SCOPES", "LOCALE"),
    *("LANG", "TZ", "TIMEZONE", "ENABLED", "REQUIRED", "TTL", "TIMEOUT", "EXPIRY", "EXPIRATION"),
    *("LIFETIME", "IN", "MS", "SECONDS", "MINUTES", "DAYS", "LENGTH", "SIZE", "LIMIT", "COUNT"),
    *("ROUNDS", "OPTIONS", "OPTS", "FLAGS", "COLOR", "CRON", "SCHEDULE", "TITLE", "DESCRIPTION"),
    *("ENGINE", "BACKEND", "DIALECT", "CIPHER", "ALG", "ALGORITHMS", "PROFILES", "MODULE", "CLASS"),
}
SEPARATORS = str.maketrans("_-./: ", "      ")
DIGITS = "0123456789"
LONGEST_NAME = 120


def words_of(name: str) -> list[str]:
    """In capitals, whether they were written db_host, DB_HOST or dbHost."""
    if not (name.isupper() or name.islower()):
        name = "".join(
            " " + char if char.isupper() and before.islower() else char
            for before, char in zip(" " + name, name)
        )
    return name.upper().translate(SEPARATORS).split()


@lru_cache(maxsize=1 << 12)
def meaning_of(name: str) -> str:
    words = words_of(own_key(name))
    if "_".join(words).startswith(PUBLIC_STARTS):
        return PUBLIC
    while words and (words[-1] in QUALIFIERS or words[-1].isdigit()):
        words.pop()
    joined, last = "".join(words).rstrip(DIGITS), "".join(words[-1:]).rstrip(DIGITS)
    if joined.endswith(PUBLIC_ENDINGS):
        return PUBLIC
    if joined.endswith(SECRET_ENDINGS) or last in SECRET_WORDS:
        return SECRET
    if last in PLAIN_ENDINGS and not joined.endswith(SECRET_IDS):
        return IDENTIFIER if last in IDENTIFIER_ENDINGS else PLAIN
    return TELLING if any(map(tells, words_of(name))) else UNTOLD


def tells(word: str) -> bool:
    return word in TELLING_WORDS or word in SECRET_WORDS or word.endswith(SECRET_ENDINGS)


def label_of(name: str) -> str:
    """The name as a mask spells it."""
    return as_label("_".join(words_of(own_key(name))) if is_name(own_key(name)) else "")


def is_name(text: str) -> bool:
    """A key may be a token, and a stray line of base64 reads as NAME=."""
    if len(text) > LONGEST_NAME or "://" in text and "@" in text or find_keys(text):
        return False
    words = text.translate(SEPARATORS).split()
    if text.isupper() and text.isidentifier() and max(map(len, words)) < 16:
        return True
    return not any(map(is_scrambled, words))


def is_scrambled(word: str) -> bool:
    word = word.strip("@\"'").rstrip(DIGITS)
    return len(word) > 5 and not is_words(word)
