"""Commands that print a credential that is in no file: login tools, stores and the environment."""

from __future__ import annotations

import re

from fg_rules.flow import TOKEN, Cargo, printed
from fg_shell.forms import Call, Forms
from fg_shell.wrappers import INTERPRETERS

PRINTS_SECRET = Forms(
    "gh auth token",
    "gh|glab auth status -t|--show-token",
    "gh|glab config get ... oauth_token|token",
    "gh auth git-credential get",
    "git credential fill",
    "git credential-* get",
    "git config ... github.token|github.oauth-token $",
    "gcloud ... auth ... print-*",
    "gcloud ... secrets versions access !--out-file",
    "gcloud config config-helper",
    "az account get-access-token !--query=expires*|--query=tenant",
    "az keyvault secret show",
    "az acr credential show",
    "az ad sp create-for-rbac",
    "az ad * credential reset",
    "az storage account keys list",
    "az acr login -t|--expose-token",
    "az storage account show-connection-string",
    "az cosmosdb keys list",
    "az redis list-keys",
    "az aks get-credentials --file=-",
    "aws configure get aws_secret_access_key|aws_session_token",
    "aws configure export-credentials",
    "aws sts get-session-token|get-federation-token|assume-role*",
    "aws ecr|ecr-public get-login*|get-authorization-token",
    "aws secretsmanager get-secret-value|batch-get-secret-value",
    "aws ssm get-parameter* --with-decryption",
    "aws iam create-access-key",
    "aws eks get-token",
    "aws codeartifact get-authorization-token",
    "aws sso get-role-credentials",
    "aws rds generate-db-auth-token",
    "aws kms decrypt",
    "aws-vault export",
    "kubectl config view --raw|--flatten",
    "kubectl create token",
    "kubectl whoami -t|--show-token",
    "kubectl view-secret *",
    "kubectl get secret|secrets|secret/*|secrets/* -o|--output|--template "
    "!-o=name|-o=wide|--output=name|--output=wide",
    "security find-generic-password|find-internet-password -w|-g",
    "security dump-keychain -d",
    "security export",
    "secret-tool lookup|search",
    "keyring get",
    "pass show !-c|--clip",
    "gopass show|cat",
    "lpass show",
    "bw get|export",
    "bw list items",
    "op read !-o|--out-file",
    "op item get --reveal|--fields|--format",
    "op document get",
    "op signin --raw",
    "keepassxc-cli show",
    "vault|bao kv get",
    "vault|bao read",
    "vault|bao print token",
    "vault|bao token create|lookup",
    "doppler secrets !--only-names $",
    "doppler secrets get|download",
    "doppler configure get token",
    "infisical secrets $",
    "infisical secrets get",
    "infisical export",
    "chamber read|env|export",
    "dotenvx get",
    "dotenv list|get",
    "direnv export|dump",
    "sops -d|--decrypt !-i|--in-place|--output",
    "sops decrypt !-i|--output",
    "ansible-vault view",
    "rails credentials:show",
    "gpg|gpg2 --export-secret-keys|--export-secret-subkeys|--export-secret-key",
    "git-credential-manager get",
    "heroku auth:token|config|pg:credentials:url|redis:credentials",
    "heroku config:get ... database_url|redis_url",
    "npm token create",
    "fly auth token",
    "fly tokens create",
    "railway variables $",
    "netlify env:list --plain|--json",
    "doctl auth token",
    "firebase login:ci|functions:secrets:access",
    "supabase projects api-keys",
    "wrangler auth token",
    "rclone config show|dump",
    "pulumi ... * --show-secrets",
    "terraform state pull",
    "conda config --show-sources",
    "hf|huggingface-cli auth token",
    "docker-credential-desktop|docker-credential-osxkeychain get",
    "docker-credential-pass|docker-credential-wincred get",
    "nmcli --show-secrets",
    "wg showconf",
    "get-secret -asplaintext",
    "get-azaccesstoken",
    "get-azkeyvaultsecret -asplaintext",
)
# These print the one value that their last operand names.
PRINTS_NAMED = Forms(
    "heroku config:get *",
    "netlify env:get *",
    "npm|pnpm|yarn|pip config get *",
    "launchctl getenv *",
    "terraform output * -raw|-json",
    "aws configure get *",
)
PRINTS_ENVIRONMENT = Forms(
    "env|printenv|set $",
    "export $",
    "declare|typeset !-f|-F $",
)
PRINTS_COMPOSE = Forms(
    "docker compose ... config !-q|--quiet|--services|--volumes|--images|--no-interpolate",
    "docker-compose ... config !-q|--quiet|--services|--volumes|--images|--no-interpolate",
)
PRINTS_VARIABLES = Forms("printenv", "declare|typeset -p")
AWK_VARIABLE = r'print[^;}]{0,80}ENVIRON\["(\w+)"'
ALL_VARIABLES = ""  # in place of a name


def printed_credentials(call: Call) -> list[Cargo]:
    """What a login tool or a secret store prints."""
    if call.does(PRINTS_SECRET) or (call.does(PRINTS_NAMED) and names_a_secret(call)):
        return [printed(TOKEN, f"a credential from `{call.command.name}`")]
    if call.does(PRINTS_COMPOSE):
        from fg_rules.secret_variables import composes_secrets

        if composes_secrets(call.command):
            return [printed(TOKEN, "the secrets that Compose takes from .env")]
    return []


def names_a_secret(call: Call) -> bool:
    from fg_rules.secret_variables import is_secret_name

    return is_secret_name(call.operands[-1])


def printed_names(call: Call) -> list[str]:
    """The environment variables that a command prints."""
    command = call.command
    names: list[str] = []
    sets_options = command.name == "set" and len(command.words) > 1
    if call.matches(PRINTS_ENVIRONMENT) and not sets_options:
        names = [ALL_VARIABLES]
    elif call.matches(PRINTS_VARIABLES):
        names = call.options.operands
    elif command.name.endswith("awk"):
        names = re.findall(AWK_VARIABLE, " ".join(command.words))
    elif command.name in INTERPRETERS:
        from fg_shell.inline import printed_variables

        names = printed_variables(command)
    if names and call.only_looks:
        return []
    return names
