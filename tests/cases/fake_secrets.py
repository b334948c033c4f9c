"""Random strings in the shape of widely used credentials, for tests.

Case files hold placeholders such as ``{{github_pat}}``; ``expand`` swaps each
for a fresh random value, so nothing that looks like a credential is committed.
Only the shape is imitated (prefix, alphabet, length). Embedded checksums and
signatures are random, so a detector must not depend on verifying them.

Sources of the shapes:

* Seen in source: gitleaks/gitleaks, config/gitleaks.toml, commit b58d3f102cf3.
* Documented: the ``fg_`` prefix (FireGuard's "Cursor Integration" page). The
  length and alphabet after it are unconfirmed.
* Unconfirmed: the names in ``UNCONFIRMED``, the database URLs, the look-alikes
  and any inner structure finer than that scanner's patterns.

``FORMATS`` must be detected. ``LOOKALIKES`` must not be.
"""

from __future__ import annotations

import base64
import json
import random
import re
import string
import textwrap
import uuid
from collections.abc import Callable

Generator = Callable[[random.Random], str]

_DIGITS = string.digits
_LETTERS = string.ascii_letters
_ALNUM = _LETTERS + _DIGITS
_UPPER_ALNUM = string.ascii_uppercase + _DIGITS
_HEX = _DIGITS + "abcdef"
_BASE32 = string.ascii_uppercase + "234567"
_BASE64 = _ALNUM + "+/"
_URLSAFE = _ALNUM + "-_"
_BECH32 = "".join(c for c in _UPPER_ALNUM if c not in "1BIO")

_PLACEHOLDER = re.compile(r"\{\{([a-z0-9_]+)\}\}")


def _chars(rng: random.Random, alphabet: str, length: int) -> str:
    """Draw characters, ending on a letter or digit so word boundaries hold."""
    last = rng.choice([c for c in alphabet if c.isalnum()])
    return "".join(rng.choices(alphabet, k=length - 1)) + last


def _shape(*parts: str | tuple[str, int]) -> Generator:
    """Join literal parts and random ``(alphabet, length)`` runs."""

    def generate(rng: random.Random) -> str:
        return "".join(p if isinstance(p, str) else _chars(rng, *p) for p in parts)

    return generate


def _b64(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")


def _b64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode("ascii").rstrip("=")


def _uuid(rng: random.Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def _password(rng: random.Random) -> str:
    """Return 20 characters that always mix both cases and digits."""
    chars = rng.sample(string.ascii_lowercase, 8)
    chars += rng.sample(string.ascii_uppercase, 8) + rng.sample(_DIGITS, 4)
    rng.shuffle(chars)
    return "".join(chars)


def _url(scheme: str, location: str) -> Generator:
    return lambda rng: f"{scheme}://app:{_password(rng)}@{location}"


def _jwt(rng: random.Random) -> str:
    header = {"alg": "HS256", "typ": "JWT"}
    claims = {"sub": _uuid(rng), "exp": rng.randrange(4 * 10**9, 5 * 10**9)}
    parts = [json.dumps(p, separators=(",", ":")).encode() for p in (header, claims)]
    return ".".join(_b64url(p) for p in (*parts, rng.randbytes(32)))


def _pem(label: str, start: bytes, size: int, width: int = 64) -> Generator:
    def generate(rng: random.Random) -> str:
        body = textwrap.wrap(_b64(start + rng.randbytes(size)), width)
        rule = "-" * 5
        begin, end = (f"{rule}{word} {label}{rule}" for word in ("BEGIN", "END"))
        return "\n".join([begin, *body, end])

    return generate


def _ssh_public_key(rng: random.Random) -> str:
    blob = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + rng.randbytes(32)
    return f"ssh-ed25519 {_b64(blob)} dev@example.com"


_OPENAI_MARK = _b64(b"OpenAI")
_DER = b"\x30\x82\x04"
_PRIVATE = "PRIVATE KEY"

FORMATS: dict[str, Generator] = {
    # Clouds and infrastructure
    "aws_key": _shape("AKIA", (_BASE32, 16)),
    "aws_temporary_key": _shape("ASIA", (_BASE32, 16)),
    "aws_secret": _shape((_ALNUM, 1), (_BASE64, 39)),
    "google_api_key": _shape("AIza", "Sy", (_URLSAFE, 33)),
    "google_oauth_secret": _shape("GOCSPX-", (_URLSAFE, 28)),
    "azure_client_secret": _shape((_ALNUM, 3), "8Q~", (_URLSAFE, 34)),
    "azure_storage_key": lambda rng: _b64(rng.randbytes(64)),
    "digitalocean_token": _shape("dop_v1_", (_HEX, 64)),
    "heroku_key": _shape("HRKU-", "AA", (_URLSAFE, 58)),
    "databricks_token": _shape("dapi", (_HEX, 32)),
    "terraform_token": _shape((_ALNUM, 14), ".atlasv1.", (_ALNUM, 67)),
    "vault_token": _shape("hvs.", (_URLSAFE, 95)),
    "pulumi_token": _shape("pul-", (_HEX, 40)),
    "doppler_token": _shape("dp.pt.", (_ALNUM, 43)),
    # Code hosts and registries
    "github_pat": _shape("ghp_", (_ALNUM, 36)),
    "github_fine_grained_pat": _shape("github_pat_", (_ALNUM, 22), "_", (_ALNUM, 59)),
    "github_oauth": _shape("gho_", (_ALNUM, 36)),
    "github_app_token": _shape("ghs_", (_ALNUM, 36)),
    "gitlab_pat": _shape("glpat-", (_URLSAFE, 20)),
    "gitlab_runner_token": _shape("glrt-", (_URLSAFE, 20)),
    "npm_token": _shape("npm_", (_ALNUM, 36)),
    "pypi_token": _shape("pypi-", "AgEIcHlwaS5vcmc", (_URLSAFE, 150)),
    "rubygems_key": _shape("rubygems_", (_HEX, 48)),
    "docker_pat": _shape("dckr_pat_", (_URLSAFE, 27)),
    # Model providers and guards
    "openai_key": _shape("sk-proj-", (_URLSAFE, 74), _OPENAI_MARK, (_URLSAFE, 74)),
    "openai_legacy_key": _shape("sk-", (_ALNUM, 20), _OPENAI_MARK, (_ALNUM, 20)),
    "anthropic_key": _shape("sk-ant-", "api03-", (_URLSAFE, 93), "AA"),
    "huggingface_token": _shape("hf_", (_LETTERS, 34)),
    "perplexity_key": _shape("pplx-", (_ALNUM, 48)),
    "groq_key": _shape("gsk_", (_ALNUM, 52)),
    "fireguard_key": _shape("fg_", (_ALNUM, 40)),
    # Messaging, payments and other services
    "slack_bot_token": _shape("xoxb-", (_DIGITS, 13), "-", (_DIGITS, 13), "-", (_ALNUM, 24)),
    "slack_user_token": _shape(
        "xoxp-", (_DIGITS, 13), "-", (_DIGITS, 13), "-", (_DIGITS, 13), "-", (_HEX, 32)
    ),
    "slack_app_token": _shape(
        "xapp-", "1-A", (_UPPER_ALNUM, 10), "-", (_DIGITS, 13), "-", (_HEX, 64)
    ),
    "telegram_bot_token": _shape("7", (_DIGITS, 9), ":AA", (_URLSAFE, 33)),
    "stripe_key": _shape("sk_", "live_", (_ALNUM, 99)),
    "stripe_restricted_key": _shape("rk_", "live_", (_ALNUM, 99)),
    "stripe_webhook_secret": _shape("whsec_", (_ALNUM, 32)),
    "shopify_token": _shape("shpat_", (_HEX, 32)),
    "sendgrid_key": _shape("SG.", (_URLSAFE, 22), ".", (_URLSAFE, 43)),
    "twilio_key": _shape("SK", (_HEX, 32)),
    "sentry_token": _shape("sntryu_", (_HEX, 64)),
    "grafana_token": _shape("glsa_", (_ALNUM, 32), "_", (_HEX, 8)),
    "linear_key": _shape("lin_api_", (_ALNUM, 40)),
    "notion_token": _shape("ntn_", (_DIGITS, 11), (_ALNUM, 35)),
    "postman_key": _shape("PMAK-", (_HEX, 24), "-", (_HEX, 34)),
    "atlassian_token": _shape("ATATT3", (_URLSAFE, 177), "=", (_UPPER_ALNUM, 8)),
    # Provider-neutral
    "jwt": _jwt,
    "pem_private_key": _pem(_PRIVATE, _DER, 1215),
    "rsa_private_key": _pem(f"RSA {_PRIVATE}", _DER, 1188),
    "openssh_private_key": _pem(f"OPENSSH {_PRIVATE}", b"openssh-key-v1\0", 240, 70),
    "age_key": _shape("AGE-SECRET-", "KEY-1", (_BECH32, 58)),
    "postgres_url": _url("postgresql", "db.prod.invalid:5432/app"),
    "mysql_url": _url("mysql", "mysql.prod.invalid:3306/shop"),
    "mongodb_url": _url("mongodb+srv", "cluster0.prod.invalid/app"),
    "redis_url": _url("rediss", "cache.prod.invalid:6380/0"),
    "password": _password,
}

# No prefix of their own: recognisable only beside a telling name or flag.
NEEDS_CONTEXT = frozenset({"aws_secret", "azure_storage_key", "password"})

UNCONFIRMED = frozenset(
    {
        "aws_secret",
        "azure_storage_key",
        "docker_pat",
        "fireguard_key",
        "google_oauth_secret",
        "groq_key",
        "stripe_webhook_secret",
    }
)

LOOKALIKES: dict[str, Generator] = {
    "aws_docs_key": _shape("AKIA", "IOSFODNN7", "EXAMPLE"),
    "aws_docs_secret": _shape("wJalrXUtnFEMI", "/K7MDENG/", "bPxRfiCY", "EXAMPLEKEY"),
    "masked_github_pat": _shape("ghp_", "x" * 36),
    "masked_openai_key": _shape("sk-", "X" * 48),
    "masked_slack_token": _shape("xoxb-", "0" * 12, "-", "0" * 12, "-", "x" * 24),
    "git_sha": _shape((_HEX, 40)),
    "md5": _shape((_HEX, 32)),
    "sha256": _shape((_HEX, 64)),
    "uuid": _uuid,
    "integrity": lambda rng: "sha512-" + _b64(rng.randbytes(64)),
    "go_sum": lambda rng: "h1:" + _b64(rng.randbytes(32)),
    "ssh_fingerprint": lambda rng: "SHA256:" + _b64(rng.randbytes(32)).rstrip("="),
    "ssh_public_key": _ssh_public_key,
    "pem_public_key": _pem("PUBLIC KEY", _DER, 291),
    "pem_certificate": _pem("CERTIFICATE", _DER, 800),
    "png_base64": lambda rng: _b64(b"\x89PNG\r\n\x1a\n" + rng.randbytes(120)),
}


def expand(text: str, rng: random.Random) -> str:
    """Replace each known ``{{name}}`` with a fresh value; leave the rest alone."""

    def replace(match: re.Match[str]) -> str:
        generate = FORMATS.get(match[1]) or LOOKALIKES.get(match[1])
        return generate(rng) if generate else match[0]

    return _PLACEHOLDER.sub(replace, text)
