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
    *("PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "CREDENTIAL"),
    *("CREDENTIALS", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "MASTERKEY", "AUTHKEY"),
    *("ENCRYPTIONKEY", "SIGNINGKEY", "LICENSEKEY", "APPKEY", "MNEMONIC", "SEEDPHRASE", "PASSCODE"),
    *("PASSWORT", "CONTRASENA", "MOTDEPASSE", "SENHA", "PSWD"),
)
SECRET_WORDS = {"PSW", "PIN", "PSK", "PAT", "OTP", "SALT", "PEPPER", "CVV"}
SHORT_ENDINGS = ("PASS", "PWD", "PW")  # of one word, as in SMTPPASS, but for these:
LOOKALIKES = ("BYPASS", "COMPASS", "ASKPASS", "LOWPASS", "HIGHPASS", "OLDPWD")
TELLING_WORDS = {
    *("KEY", "KEYS", "AUTH", "AUTHORIZATION", "BEARER", "JWT", "COOKIE", "PRIVATE", "SECRETS"),
    *("PASSWORDS", "CREDS", "SIG", "SIGNATURE", "HMAC", "SEED", "CODE", "OAUTH"),
    *("LOGIN", "ANSWER"),
}
SECRET_IDS = ("SECRETID", "ACCESSKEYID", "ACCESSID")
# After a secret's name these say whose it is, as in PASSWORD_FOR_DB.
OWNERS = {"DB", "DATABASE", "USER", "EMAIL", "HOST", "SERVER", "BROKER", "PROJECT", "ORG", "TEAM"}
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
    *("REF", "REVISION", "RELEASE", "DEPLOYMENT", "TENANT", "SUBSCRIPTION", "WORKSPACE", "SPACE"),
    *("TEAM", "MEASUREMENT", "SLUG", "STACK", "AMI", "VPC", "POOL", "LLM"),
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
    *("COLLATION", "CHARSET", "ENCODING", "PLATFORM", "STORAGE", "SUBNET", "CIDR", "ARCH"),
    *("STORE", "ADAPTER", "MAILER", "FEATURES", "REQUIREMENTS"),
}
PLAIN_PHRASES = ("LANGUAGECODE", "COUNTRYCODE", "CURRENCYCODE", "PROJECTKEY", "PARTITIONKEY")
# Where no value can be seen, one of these makes a name an ordinary one, as in PARTITION_KEY,
EXCUSING_WORDS = {
    *("PUBLIC", "PUBLISHABLE", "PUB", "CACHE", "PRIMARY", "PARTITION", "SORT", "OBJECT", "S3"),
    *("SSH", "GPG", "PROJECT", "ISSUE", "IDEMPOTENCY", "PAGE", "NEXT", "MAX", "HAS", "USE", "IS"),
    *("PAD", "EOS", "BOS", "APPLICATION"),
}
# unless it also has one of these.
DAMNING_WORDS = {"PRIVATE", "SECRET", "PASSWORD"}
# The address of one of these often has a password in it.
SERVICES = {
    *("DATABASE", "DB", "POSTGRES", "POSTGRESQL", "PG", "MYSQL", "MONGO", "MONGODB", "REDIS"),
    *("AMQP", "RABBITMQ", "BROKER", "SMTP", "DIRECT", "DATASOURCE", "WEBHOOK"),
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


def stem_of(name: str) -> list[str]:
    """Its words up to the one that tells: API_KEY_PROD_2 is an API_KEY."""
    words = words_of(own_key(name))
    while words and (words[-1] in QUALIFIERS or words[-1].isdigit()):
        words.pop()
    return [*words[:-1], "".join(words[-1:]).rstrip(DIGITS)]


def ends_as_a_secret(words: list[str]) -> bool:
    last = words[-1]
    if last.endswith(SHORT_ENDINGS):
        return not last.endswith(LOOKALIKES)
    return last in SECRET_WORDS or "".join(words).endswith(SECRET_ENDINGS)


@lru_cache(maxsize=1 << 12)
def meaning_of(name: str) -> str:
    words = stem_of(name)
    joined, last = "".join(words), words[-1]
    if "_".join(words).startswith(PUBLIC_STARTS) or joined.endswith(PUBLIC_ENDINGS):
        return PUBLIC
    if ends_as_a_secret(words):
        return SECRET
    if last in OWNERS and any(ends_as_a_secret(words[:end]) for end in range(1, len(words))):
        return TELLING
    if joined.endswith(PLAIN_PHRASES):
        return PLAIN
    if last in PLAIN_ENDINGS and not joined.endswith(SECRET_IDS):
        return IDENTIFIER if last in IDENTIFIER_ENDINGS else PLAIN
    return TELLING if any(map(tells, words_of(name))) else UNTOLD


def is_secret_name(name: str) -> bool:
    """Does a name alone give a secret away, with no value to bear it out?"""
    words = stem_of(name)
    if words in (["PWD"], ["KEY"], ["PASS"], ["PIN"]):
        return False
    if not (ends_as_a_secret(words) or words[-1] in ("KEY", "JWT")):
        return False
    return not DAMNING_WORDS.isdisjoint(words) or EXCUSING_WORDS.isdisjoint(words)


def is_connection_name(name: str) -> bool:
    words = words_of(name)
    if words[-1:] == ["DSN"] or words[-2:] == ["CONNECTION", "STRING"]:
        return True
    return words[-1:] in (["URL"], ["URI"]) and not SERVICES.isdisjoint(words)


def tells(word: str) -> bool:
    return word in TELLING_WORDS or ends_as_a_secret([word])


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
