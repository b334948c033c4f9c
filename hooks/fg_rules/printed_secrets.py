"""Commands that print a credential without reading a file: login tools, secret stores and the environment."""

from __future__ import annotations

import os

from cursor_guardrail import find_secrets, peek
from fg_shell.command import UNKNOWN, Command

PRINTS_SECRET = """
gh auth token; gh|glab auth status -t|--show-token; gh|glab config get ... oauth_token|token; gh auth git-credential get
git credential fill; git credential-* get; git config ... github.token|github.oauth-token $
gcloud ... auth ... print-*; gcloud ... secrets versions access !--out-file; gcloud config config-helper
az account get-access-token !--query=expires*|--query=tenant; az keyvault secret show; az acr credential show
az ad sp create-for-rbac; az ad * credential reset; az storage account keys list; az acr login -t|--expose-token
az storage account show-connection-string; az cosmosdb keys list; az redis list-keys; az aks get-credentials --file=-
aws configure get aws_secret_access_key|aws_session_token; aws configure export-credentials
aws sts get-session-token|get-federation-token|assume-role*; aws ecr|ecr-public get-login*|get-authorization-token
aws secretsmanager get-secret-value|batch-get-secret-value; aws ssm get-parameter* --with-decryption
aws iam create-access-key; aws eks get-token; aws codeartifact get-authorization-token; aws sso get-role-credentials
aws rds generate-db-auth-token; aws kms decrypt; aws-vault export
kubectl config view --raw|--flatten; kubectl create token; kubectl whoami -t|--show-token; kubectl view-secret *
kubectl get secret|secrets|secret/*|secrets/* -o|--output|--template !-o=name|-o=wide|--output=name|--output=wide
security find-generic-password|find-internet-password -w|-g; security dump-keychain -d; security export
secret-tool lookup|search; keyring get; pass show !-c|--clip; gopass show|cat; lpass show; bw get|export; bw list items
op read !-o|--out-file; op item get --reveal|--fields|--format; op document get; op signin --raw; keepassxc-cli show
vault|bao kv get; vault|bao read; vault|bao print token; vault|bao token create|lookup
doppler secrets $ !--only-names; doppler secrets get|download; doppler configure get token; infisical secrets $
infisical secrets get; infisical export; chamber read|env|export; dotenvx get; dotenv list|get; direnv export|dump
sops -d|--decrypt !-i|--in-place|--output; sops decrypt !-i|--output; ansible-vault view; rails credentials:show
gpg|gpg2 --export-secret-keys|--export-secret-subkeys|--export-secret-key; git-credential-manager get
heroku auth:token|config|pg:credentials:url|redis:credentials; heroku config:get ... database_url|redis_url
npm token create
fly auth token; fly tokens create; railway variables $; netlify env:list --plain|--json; doctl auth token
firebase login:ci|functions:secrets:access; supabase projects api-keys; wrangler auth token; rclone config show|dump
pulumi ... * --show-secrets; terraform state pull; conda config --show-sources; hf|huggingface-cli auth token
docker-credential-desktop|docker-credential-osxkeychain|docker-credential-pass|docker-credential-wincred get
nmcli --show-secrets; wg showconf; get-secret -asplaintext; get-azaccesstoken; get-azkeyvaultsecret -asplaintext
"""
# These print the one value that their last operand names.
PRINTS_NAMED = """heroku config:get *; netlify env:get *; npm|pnpm|yarn|pip config get *; launchctl getenv *
    terraform output * -raw|-json; aws configure get *"""
PRINTS_ENVIRONMENT = "env|printenv|set $; export $; declare|typeset $ !-f|-F"
PRINTS_COMPOSE = """docker compose ... config !-q|--quiet|--services|--volumes|--images|--no-interpolate
    docker-compose ... config !-q|--quiet|--services|--volumes|--images|--no-interpolate"""
# These put their last operand into a credential file of their own.
STORES_SECRET = "dotenv|dotenvx set; aws configure set; kubectl config set-credentials; htpasswd -b"
SECRET_WORDS = frozenset(
    [
        "TOKEN",
        "AUTHTOKEN",
        "SECRET",
        "PASSWORD",
        "PASSWD",
        "PASS",
        "PASSPHRASE",
        "APIKEY",
        "PAT",
        "CREDENTIALS",
        "PGPASSWORD",
        "SSHPASS",
        "JWT",
        "KEY",
    ]
)
PLAIN_WORDS = frozenset(
    [
        "PUBLIC",
        "PUBLISHABLE",
        "PUB",
        "CACHE",
        "PRIMARY",
        "PARTITION",
        "SORT",
        "OBJECT",
        "S3",
        "SSH",
        "GPG",
        "PROJECT",
        "ISSUE",
        "IDEMPOTENCY",
        "PAGE",
        "NEXT",
        "MAX",
        "HAS",
        "USE",
        "IS",
        "PAD",
        "EOS",
        "BOS",
        "APPLICATION",
    ]
)


def secret_name(name: str) -> bool:
    parts = name.upper().removesuffix("_BASE").rstrip("_0123456789").replace(":", "_").split("_")
    if parts[-1] == "PWD":
        return len(parts) > 1
    if parts[-1] in ("KEY", "PASS") and len(parts) == 1:
        return False
    return parts[-1] in SECRET_WORDS and (
        "PRIVATE" in parts or "SECRET" in parts or PLAIN_WORDS.isdisjoint(parts)
    )


def holds_secret(name: str, value: str) -> bool:
    return UNKNOWN not in value and bool(find_secrets(f"{name}={value}"))


def env_file(path: str) -> dict[str, str]:
    pairs = (line.strip().removeprefix("export ").partition("=") for line in peek(path).split("\n"))
    return {
        name.strip(): value
        for name, equals, value in pairs
        if equals and name.strip().isidentifier()
    }


def environment(command: Command) -> dict[str, str]:
    """The variables that a command would really have, as far as the hook's own and any sourced files tell."""
    values = {} if command.remote else dict(os.environ)
    loads_dotenv = any("dotenv" in word for word in command.words[1:])
    for path in [*command.loaded, *[command.path(".env")] * loads_dotenv]:
        values.update(env_file(path))
    return values


def composes_secrets(command: Command) -> bool:
    names = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
    text = "".join(peek(command.path(name)) for name in names)
    used = [
        (name, value)
        for name, value in env_file(command.path(".env")).items()
        if name in text or "env_file" in text
    ]
    return any(holds_secret(name, value) for name, value in used)


def is_secret_variable(name: str, command: Command) -> bool:
    """Go by the name, or else by the value. Tools such as direnv put the folder's .env into the agent's shell."""
    if not name.isidentifier():
        return False
    if name.isupper() and secret_name(name):
        return True
    values = (env_file(path).get(name, "") for path in (command.path(".env"), *command.loaded))
    return any(holds_secret(name, value) for value in (os.environ.get(name, ""), *values) if value)
