"""Commands that dump settings, with credentials among them. Where output is masked, most pass."""

from __future__ import annotations

import re

from cursor_guardrail import Action
from fg_rules.flow import DUMP, TOKEN, Cargo, dumped, printed
from fg_shell.command import Options
from fg_shell.forms import Call, Forms

# What these print cannot be seen beforehand.
MAY_HOLD_CREDENTIALS = Forms(
    "docker inspect !--type=image|--type=network|--type=volume|image|network|volume",
    "docker container|service inspect",
    "kubectl set env --list",
    "helm get values",
    "aws lambda get-function|get-function-configuration",
    "aws ecs describe-task-definition",
    "aws elasticbeanstalk describe-configuration-settings",
    "az webapp|functionapp config appsettings|connection-string list",
    "az staticwebapp appsettings list",
    "azd env get-values",
    "gcloud run services|jobs|revisions describe",
    "gcloud functions describe",
    "firebase functions:config:get",
    "eb printenv",
    "cf env",
    "dokku config|config:show|config:export",
    "serverless|sls print",
    "pm2 env|jlist|prettylist",
    "systemctl show-environment",
    "systemctl ... show ... environment",
    "systemctl show --property=Environment",
    "tmux show-environment|showenv",
    "ps e|eww|ewww|auxe|auxew|auxeww|auxwwe|axe|axeww|wwe",
    "php|sail artisan config:show database*|services*|mail*|app",
    "python|manage.py|django-admin ... diffsettings",
    "wp config list",
)
# These are where a service keeps an app's secrets.
HOLD_CREDENTIALS = Forms(
    "heroku config",
    "railway variables|variable|vars $ !--set",
    "netlify env:list --plain|--json",
    "conda config --show-sources",
    "stripe config --list",
)
# In these a secret has no name beside it, or is encoded, so masks would miss it.
HOLD_BARE_CREDENTIALS = Forms(
    "terraform output -json $",
    "terraform show -json",
    "helm get manifest|all",
)
PRINTS_COMPOSE = Forms(
    "docker compose ... config|convert !-q|--quiet|--services|--volumes|--images|--no-interpolate"
    "|--profiles|--networks|--hash|-o|--output|exec|run",
    "docker-compose ... config|convert !-q|--quiet|--services|--volumes|--images|--no-interpolate"
    "|--profiles|--networks|--hash|-o|--output|exec|run",
)
PRINTS_OWN_SETTINGS = Forms(
    "git remote -v|--verbose $",
    "git remote get-url|show *",
    "git ls-remote --get-url",
    "git config",
    "pip|pip3 config list|debug",
)
QUERY_OPTIONS = "-f --format --query"


def dumped_settings(call: Call, action: Action) -> list[Cargo]:
    what = f"settings from `{call.command.name}`"
    if call.does(MAY_HOLD_CREDENTIALS):
        return narrowed(call, dumped(DUMP, f"{what}, which may hold credentials"))
    if call.does(HOLD_CREDENTIALS):
        return [dumped(TOKEN, f"{what}, with credentials among them")]
    if call.does(HOLD_BARE_CREDENTIALS):
        return [printed(DUMP, f"{what}, with the sensitive ones in the clear", call)]
    if call.does(PRINTS_COMPOSE):
        return composed(call, action)
    if call.does(PRINTS_OWN_SETTINGS):
        from fg_rules.tool_settings import printed_settings

        return printed_settings(call, action.known)
    return []


def composed(call: Call, action: Action) -> list[Cargo]:
    from fg_rules.secret_variables import composed_secrets

    dump = dumped(TOKEN, "the secrets that Compose takes from .env", "list its `--services`")
    secrets = composed_secrets(call.command, action.known)
    lines = [f"      {name}: {value}" for name, value in secrets.items()]
    if not lines:
        return []
    from fg_workspace.excerpts import marked

    # A search is tried on these lines, though the others that it prints are not known.
    text = "\n".join(lines)
    return [dump.but(excerpt=marked(text, [(0, len(text))]).but(numbered=False))]


def narrowed(call: Call, dump: Cargo) -> list[Cargo]:
    """What is left of a dump after the command's own query."""
    from fg_rules.selections import after_query

    query = Options(call.command.words, QUERY_OPTIONS).value(QUERY_OPTIONS)
    if re.fullmatch("json|yaml|text|flattened|", query):
        return [dump]
    return after_query(query, dump)
