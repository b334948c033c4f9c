"""Which values are known as secrets, and which would only raise false alarms. Model-labelled."""

import random
import string

import pytest

from fg_workspace.names import is_secret_name
from fg_workspace.secret_values import secrets_in
from fg_workspace.view import is_plain

HARMLESS = """
NODE_ENV=production
AWS_REGION=ap-southeast-2
ASSETS=my-company-assets-prod
LLM=claude-3-5-sonnet-20241022
CHAT_DEFAULT=gpt-4o-mini
EMBEDDINGS=text-embedding-3-small
CHARSET=utf8mb4_unicode_ci
LC_ALL=en_US.UTF-8
WHEN=America/Argentina/Buenos_Aires
CACHE=redis-12345.c9.us-east-1-2.ec2.cloud.example.com:12345
UPSTREAM=192.168.10.20:8080
ADMINS=ann@example.com,bob@example.org
MAIL_FROM=Acme Support <support@example.com>
SITE=https://www.example.com/docs/getting-started?ref=home
CALLBACK=http://localhost:3000/api/auth/callback/google
TOKEN_URL=https://login.example.com/oauth2/v2.0/token
PROFILE_PAGE=https://social.example.com:8443/@someone/posts
DATABASE_URL=postgresql://postgres:postgres@localhost:5432/app_development
DATABASE_URL=postgres://app:${DB_PASSWORD}@db/app
DATABASE_URL=file:./dev.db
DATABASE_URL=sqlite:///db.sqlite3
SENTRY_DSN=https://0f3a9c1e5b7d48a2b6c4d8e0f1a3b5c7@o1.ingest.sentry.io/42
UPLOADS=/var/lib/app/uploads
PYTHONPATH=./src:./tests
TOOLS=C:\\Program Files\\Tools
GOOGLE_APPLICATION_CREDENTIALS=/home/me/keys/proj-4f9a2c81d7e3.json
SSL_KEY=./certs/server.key
PRIVATE_KEY=keys/private.pem
DJANGO_SETTINGS_MODULE=config.settings.local
LOGGER=Microsoft.AspNetCore.Hosting
DEBUG=app:*,express:router
RUST_LOG=info,sqlx=warn
BACKUPS=0 */6 * * *
JAVA_OPTS=-Xmx512m -Xms256m
GREETING=Welcome back, friend!
MAX_UPLOAD=10485760
SINCE=2024-01-15T10:30:00Z
RELEASE=v1.24.3-beta.2
GOOGLE_CLIENT_ID=1234-k3j4h5g6f7d8s9a0.apps.googleusercontent.com
TENANT_ID=7c9e6679-7425-40de-944b-e07fc1f90ae7
NEXT_PUBLIC_API_KEY=Zk39dkfjeu38dkfj
VITE_MAP_TOKEN=Zk39dkfjeu38dkfj
SUPABASE_ANON_KEY=Zk39dkfjeu38dkfj
DB_PASSWORD=postgres
DB_PASSWORD=password
DB_PASSWORD=password123
DB_PASSWORD=$OTHER_PASSWORD
MINIO_SECRET=minioadmin
JWT_SECRET=changeme
JWT_SECRET=dev-secret-change-in-production
API_KEY=your_api_key_here
API_KEY=<your key>
API_KEY=sk-xxxxxxxxxxxxxxxx
API_KEY=op://vault/item/field
TOKEN_STRATEGY=database
AUTH_BACKEND=django.contrib.auth.backends.ModelBackend
UPLOADS=acme-user-uploads-prod
BASE=node:bookworm-slim
STACK=worker,mailhog,pgadmin
NODE_OPTIONS=--max-old-space-size=4096
CLUSTER=kafka1:9092,kafka2:9092
EMBED=sentence-transformers/all-MiniLM-L6-v2
SQL=postgresql+asyncpg
SMS=+15551234567
ALERTS=#deploy-alerts
CSP=default-src 'self'; img-src *
STAMP=%Y-%m-%d %H:%M:%S
LDAP_BIND=cn=admin,dc=example,dc=org
SMTP_PASS=fake_mail_password
CACHE_KEY=user-profile
PASSWORD_MIN_LENGTH=00000012
ADMIN_PASSWORD=administrator
SUPABASE_PROJECT_REF=qwkzjxhvbnmplrtsdfgc
THEME=#1a2b3cff
FILES=storages.backends.s3boto3.S3Boto3Storage
TOKEN_SERVER=login.example.com
HINT=Enter your password carefully
REDIS_FLAGS=--requirepass ${REDIS_PASSWORD} --appendonly yes
DATABASE_URL=postgresql://app:!ChangeMe!@127.0.0.1:5432/app
JWT_SECRET_KEY=%kernel.project_dir%/config/jwt/private.pem
CORS_ALLOW_ORIGIN=^https?://localhost(:[0-9]+)?$
JIRA_PROJECT_KEY=PLATFORM2
JWT_REFRESH=604800000
AUTH_BYPASS=readonly
""".strip().split("\n")
# What stands between the brackets must be known.
SECRET = """
DB_PASSWORD=⟦sunshine⟧
DB_PASSWORD=⟦correct horse battery staple⟧
SMTP_PASS=⟦83920174⟧
dbPassword=⟦Summer2024!⟧
SECRET_KEY_BASE=⟦opensesame⟧
API_KEY_PROD_2=⟦opensesame⟧
PASSWORD=⟦$uperM4n!x⟧
PASSWORD=⟦/Zk39dkf+jeu38/dkfjQ⟧
PASSWORD=⟦a=b;c=9Xk2⟧
PASSWORD=⟦blue.falcon.tango⟧
WIDGET=⟦Tr0ub4dor&3⟧
WIDGET=⟦hunter2hunter2⟧
WIDGET=⟦correct-horse-battery-staple⟧
WIDGET=⟦7c9e6679-7425-40de-944b-e07fc1f90ae7⟧
WIDGET=⟦correct horse battery staple⟧
UPSTREAM_HEADER=⟦k3j4h5g6f7d8s9a0⟧
BASIC_AUTH=admin:⟦sunshine⟧
DB_URL=app:⟦sunshine⟧@db:5432/app
WIDGET=⟦plum-otter-4817⟧
WIDGET=⟦acme_k3j4h5g6⟧
WIDGET=⟦acme-qzxkvbnmwr⟧
VAULT_SECRET_ID=⟦7c9e6679-7425-40de-944b-e07fc1f90ae7⟧
DATABASE_URL=postgres://app:⟦sunshine⟧@db:5432/app
DATABASE_URL=postgres://app:⟦a/b#c@d?e9⟧@db/app
DATABASE_URL=postgres://app:a%40b%2Fc%23d9x⟦⟧@db/app
REDIS_URL=redis://:⟦k3j4h5g6f7⟧@cache
REPO=https://⟦k3j4h5g6f7d8s9a0⟧@git.example.com/a.git
FEED=https://api.example.com/v1?format=json&api_key=⟦k3j4h5g6f7⟧
ALERTS=https://chat.example.com/hooks/⟦k3j4h5g6f7d8s9a0⟧
DB=jdbc:sqlserver://db;user=sa;password=⟦Xk2!sunny⟧;encrypt=true
DB=Server=db;User Id=sa;Password=⟦Xk2 sunny⟧;
DB=host=db user=app password=⟦sunshine⟧
DB=app:⟦sunshine⟧@tcp(db:3306)/app
LOGIN_JSON={"user": "app", "password": "⟦sunshine⟧"}
AUTHORIZATION=Bearer ⟦k3j4h5g6f7⟧
SMTPPASS=⟦sunshine⟧
ROOTPW=⟦sunshine⟧
PASSWORD_FOR_DB=⟦k3j4h5g6f7⟧
API_KEY_EMAIL=⟦k3j4h5g6f7⟧
NEO4J_AUTH=neo4j/⟦k3j4h5g6f7⟧
WALLET=0x⟦25b8dd9d27591e5cff6df2bb⟧
REDIS_FLAGS=--requirepass ⟦sunshine⟧ --appendonly yes
JAVA_TOOL_OPTIONS=-Xmx1g -Dspring.datasource.password=⟦sunshine⟧
KAFKA_JAAS=a.b.PlainLoginModule required username="app" password="⟦sunshine⟧";
OTEL_EXPORTER_OTLP_HEADERS=x-honeycomb-team=⟦k3j4h5g6f7d8s9a0⟧,x-dataset=web
""".strip().split("\n")
ALPHABETS = {
    "letters and digits": string.ascii_letters + string.digits,
    "hex": "0123456789abcdef",
    "base64": string.ascii_letters + string.digits + "+/",
    "url-safe": string.ascii_letters + string.digits + "-_",
    "any": string.ascii_letters + string.digits + string.punctuation,
    "letters": string.ascii_letters,
    "lower case": string.ascii_lowercase,
}


def test_harmless_values_are_not_known():
    assert [line for line in HARMLESS if secrets_in(*line.split("=", 1))] == []


@pytest.mark.parametrize("line", SECRET)
def test_a_secret_is_known(line):
    secret = line.partition("⟦")[2].partition("⟧")[0] or "a@b/c#d9x"
    assert secret in secrets_in(*line.replace("⟦", "").replace("⟧", "").split("=", 1))


@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize(
    ("name", "length", "share"),
    [("DB_PASSWORD", 8, 0.998), ("DB_PASSWORD", 20, 1), ("WIDGET", 8, 0.88), ("WIDGET", 16, 0.99)],
)
def test_generated_values_are_known(alphabet, name, length, share):
    rng = random.Random(alphabet)
    values = ["".join(rng.choices(ALPHABETS[alphabet], k=length)) for _ in range(1000)]
    missed = [value for value in values if value not in secrets_in(name, value)]
    assert len(missed) <= round(1000 * (1 - share)), missed[:20]


def test_the_view_shows_words_but_hardly_any_random_letters():
    words = "production database meilisearch debug mysql postgres verbose".split()
    assert [word for word in words if not is_plain("WIDGET", word)] == []
    rng = random.Random(8)
    values = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(1000)]
    assert sum(is_plain("WIDGET", value) for value in values) <= 25
    assert is_plain("NOTE", "shop-staging-eu") and not is_plain("NOTE", "canary-in-the-env-file")
    assert not is_plain("PASS_DB", "sunshine") and not is_plain("VITE_PASSWORD", "sunshine")


def test_a_name_alone_may_give_a_secret_away():
    secret = "GITHUB_TOKEN STRIPE_KEY SSH_PASSWORD SECRET_KEY_BASE MYSQL_PWD API_KEY_PROD".split()
    plain = "PWD OLDPWD PATH CACHE_KEY NEXT_TOKEN TOKEN_URL GOOGLE_APPLICATION_CREDENTIALS".split()
    assert list(filter(is_secret_name, secret + plain)) == secret
