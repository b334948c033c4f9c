"""Put one command of a line to the tables: what it destroys, switches off or prints."""

from __future__ import annotations

from cursor_guardrail import Action, Finding, cli_name
from fg_rules.destructive import destructive_findings
from fg_rules.flow import TOKEN, Cargo, Trail, printed
from fg_rules.printed_secrets import ALL_VARIABLES, printed_credentials, printed_names
from fg_rules.tampering import guard_findings
from fg_shell.forms import Call
from fg_shell.reading import Line
from fg_shell.wrappers import names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# The programs of dumps.py, which is loaded only for a line that names one
DUMPERS = names(
    "docker docker-compose kubectl helm terraform aws az azd gcloud firebase eb cf dokku heroku",
    "railway netlify serverless sls stripe pm2 systemctl tmux ps git pip pip3 conda",
    "php sail python manage.py django-admin wp",
)


def table_findings(call: Call, line: Line) -> Iterator[Finding]:
    yield from destructive_findings(call)
    if call.name == "cmd":
        from fg_rules.cmd_quotes import misquoted_findings

        yield from misquoted_findings(call.command, line.text)
    yield from guard_findings(call)


def traced_secrets(call: Call, action: Action) -> list[Cargo]:
    """A shell that traces prints each line of a file that it sources."""
    from fg_rules.secret_variables import sourced_secrets

    if not (found := sourced_secrets(call.command, action.known)):
        return []
    step = f"Put `set +x` before the `source`, or start that shell with `{cli_name()} run --`."
    finding = printed(TOKEN, f"the secret in ${found[0]}, as the shell traces").finding
    return [Cargo(TOKEN, finding.but(step=step), maskable=True)]


def made_by(call: Call, action: Action, trail: Trail) -> list[Cargo]:
    """The credentials that a command prints, and that come from no file."""
    cargo = printed_credentials(call)
    if call.name in DUMPERS:
        from fg_rules.dumps import dumped_settings

        cargo += dumped_settings(call, action)
    if call.command.traced and call.name in ("source", "."):
        cargo += traced_secrets(call, action)
    for name in printed_names(call):
        if name == ALL_VARIABLES:
            cargo += trail.in_environment(call.command)
        else:
            cargo += trail.in_named_variable(name, call.command)
    return cargo
