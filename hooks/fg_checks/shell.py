"""Stop shell commands that leak a credential, destroy work or change the guard.

See docs/shell.md. This is also where a line is read, for all checks.
"""

from __future__ import annotations

from cursor_guardrail import Action, Finding, as_dict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.reading import Line, Step

# No table of the rules is about these, which make up most of what agents run. A line of them alone
# that touches no file need not wait for the rules to load. A test holds them against the tables.
EVERYDAY_PROGRAMS = {
    *("ls", "cd", "pwd", "|", "mkdir", "which", "sleep", "true", "head", "tail", "wc", "sort"),
    *("grep", "make", "pytest", "ruff", "mypy", "tsc", "eslint", "prettier", "jest", "vitest"),
}
EVERYDAY_SUBCOMMANDS = {
    "git": ("status", "diff", "log", "show", "add", "commit", "fetch", "pull", "rev-parse"),
    "go": ("build", "test", "vet"),
    "cargo": ("build", "test", "check", "clippy", "fmt"),
    "npm": ("test", "run", "ci", "install"),
}
# The arguments in which database servers take statements, in lower case and without any _.
SQL_ARGUMENTS = (
    *("sql", "query", "queries", "statement", "statements"),
    *("sqlquery", "sqlstatement", "sqlstatements"),
)


def read_action(action: Action) -> Action:
    """The hook calls this before any check."""
    for_a_server = action.kind == "mcp" and {"command", "cmd"} & as_dict(action.args).keys()
    if not (action.kind == "shell" or for_a_server or action.commands):
        return action
    from fg_shell.reading import with_lines

    action = with_lines(action)
    if not any(line.writes_credentials for line in action.lines):
        return action
    from fg_rules.withhold import withhold

    return withhold(action)


def is_everyday(step: Step) -> bool:
    command = step.command
    if step.effects or step.limit:
        return False
    subcommand = "".join(command.words[1:2])
    return command.name in EVERYDAY_PROGRAMS or subcommand in EVERYDAY_SUBCOMMANDS.get(
        command.name, ()
    )


def is_harmless(line: Line) -> bool:
    may_hold_a_mask = "[" in line.text
    return not (may_hold_a_mask or line.unfinished) and all(map(is_everyday, line.steps))


def sql_findings(action: Action) -> list[Finding]:
    names = {
        name for name in as_dict(action.args) if name.lower().replace("_", "") in SQL_ARGUMENTS
    }
    if not names:
        return []
    from fg_rules.sql import call_wipes

    if not call_wipes(action, names):
        return []
    from fg_rules.catalogue import DESTRUCTIVE_DATABASE

    return [DESTRUCTIVE_DATABASE.finding("This would destroy a table or all of its rows.")]


def check(action: Action) -> list[Finding]:
    findings = sql_findings(action) if action.kind == "mcp" else []
    if all(map(is_harmless, action.lines)):
        return findings
    from fg_rules.line import line_findings

    return findings + line_findings(action)
