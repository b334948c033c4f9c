"""Stop shell commands that leak a credential, destroy work or change the guard.

See docs/shell.md. This is also where a line is read, for all checks.
"""

from __future__ import annotations

from cursor_guardrail import Action, Finding, as_dict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.command import Command
    from fg_shell.reading import Line, Step

# No table of the rules is about these, which make up most of what agents run. They need not wait
# for the tables to load, nor for any rule if they touch no file. A test holds them against those.
EVERYDAY_PROGRAMS = {
    *("ls", "cd", "pwd", "mkdir", "which", "sleep", "true", "echo", "printf", "date", "tree"),
    *("cat", "head", "tail", "nl", "wc", "sort", "uniq", "cut", "tr", "sed", "jq", "diff"),
    *("grep", "rg", "find", "xargs", "file", "stat", "du", "|", ">"),
    *("make", "pytest", "ruff", "mypy", "tsc", "eslint", "prettier", "jest", "vitest"),
}
EVERYDAY_SUBCOMMANDS = {
    "git": ("status", "diff", "log", "show", "add", "commit", "fetch", "pull", "rev-parse"),
    "go": ("build", "test", "vet"),
    "cargo": ("build", "test", "check", "clippy", "fmt"),
    "npm": ("test", "run", "ci", "install"),
    **dict.fromkeys(("pnpm", "yarn"), ("test", "run", "build", "lint", "install")),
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


def is_everyday(command: Command) -> bool:
    if command.name == "python":
        return list(command.words[1:3]) == ["-m", "pytest"]
    if command.name in EVERYDAY_SUBCOMMANDS:
        return "".join(command.words[1:2]) in EVERYDAY_SUBCOMMANDS[command.name]
    return command.name in EVERYDAY_PROGRAMS


def may_meet_a_rule(step: Step) -> bool:
    if step.limit or not is_everyday(step.command):
        return True
    if any(effect.path != "/dev/null" for effect in step.effects):
        return True
    echoed = step.command.words if step.command.name in ("echo", "printf") else ()
    return any(getattr(word, "variables", ()) or "%" in word for word in echoed)


def is_harmless(action: Action, line: Line) -> bool:
    from fg_shell.effects import prints_changes

    if not action.masks_output and any(map(prints_changes, line.commands)):
        return False
    may_hold_a_mask = "[" in line.text
    return not (may_hold_a_mask or line.unfinished or any(map(may_meet_a_rule, line.steps)))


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
    if all(is_harmless(action, line) for line in action.lines):
        return findings
    from fg_rules.line import line_findings

    return findings + line_findings(action, is_everyday)
