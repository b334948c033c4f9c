"""Stop shell commands that leak a credential, destroy work or change the guard.

See docs/shell.md. This is also where a line is read, for all checks.
"""

from __future__ import annotations

from cursor_guardrail import Action, Finding, as_dict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fg_shell.reading import Line

# No rule is about these, so a line of them alone need not wait for the rules to load.
HARMLESS = ("ls", "cd", "pwd", "|")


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


def is_harmless(line: Line) -> bool:
    may_hold_a_mask = "[" in line.text
    return not may_hold_a_mask and all(command.name in HARMLESS for command in line.commands)


def check(action: Action) -> list[Finding]:
    if all(map(is_harmless, action.lines)):
        return []
    from fg_rules.line import line_findings

    return line_findings(action)
