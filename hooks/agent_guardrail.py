#!/usr/bin/env python3
"""fg's hook for every host but Cursor: agent_guardrail.py HOST [EVENT]

The guard is cursor_guardrail.py. This file only gives it the host's dialect from fg_hosts/.
"""

import gc
import os
import sys

PLUGIN = "claude_plugin"  # in place of a host's name, from .claude-plugin/start.sh


def scope_flags(folder: str) -> str:
    """The flags by which fg-hooks finds this install."""
    import re
    import shlex

    if sys.argv[0] == "-c":  # Only a project's entry starts a script so.
        return " --project"
    managed = r"(?:C:)?(.*)/(etc|Library/Application Support|ProgramData|Program Files)/[^.]+/hooks"
    match = re.fullmatch(managed, folder.replace("\\", "/"))
    if not match or match[1] == os.path.expanduser("~"):
        return ""
    if not match[1]:
        return " --system"
    return f" --system --root {shlex.quote(match[1])}"


def way_out(host: str, folder: str) -> str:
    if host == PLUGIN:
        return (
            "The user can type `/plugin uninstall fg@fg` to remove it, "
            "and then `/plugin install fg@fg` to mend it."
        )
    flags = scope_flags(folder)
    advice = (
        f"The user can run `fg-hooks install --agent {host}{flags}` to mend it, "
        f"or `fg-hooks uninstall --agent {host}{flags}` to remove it."
    )
    if flags == " --project":  # A teammate may have no fg-hooks.
        advice += " Or restore that folder and .fg from git, and delete their __pycache__ folders."
    return advice


def refuse(host: str, folder: str, error: Exception) -> int:
    """Block with no help from any other file: most hosts carry on past a crash."""
    import json

    message = (
        f"Blocked by fg (setup.damaged): the guard for '{host}' in {folder} is incomplete "
        f"or damaged ({type(error).__name__}). {way_out(host, folder)}"
    )
    # Claude Code's form, which most hosts obey. Only one that does not needs a line here.
    reply = {"decision": "block", "reason": message}
    code = 2
    if host == "gemini":
        reply["decision"] = "deny"
    elif host == "copilot":
        reply.update(permissionDecision="deny", permissionDecisionReason=message)
        code = 0  # After exit 2, Copilot still sends a prompt.
    print(json.dumps(reply), file=sys.__stdout__)  # `main` points sys.stdout at standard error.
    print(message, file=sys.stderr)
    return code


def argument(position: int) -> str:
    return sys.argv[position] if position < len(sys.argv) else ""


if __name__ == "__main__":
    # A teammate whose old Python runs a project's entry is told so, and is not locked out.
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("fg needs Python 3.9 or newer.")
    host = argument(1)
    event = argument(2)
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path.append(folder)
    gc.disable()  # Loading makes many objects and no garbage.
    try:
        from cursor_guardrail import main

        module = __import__(f"fg_hosts.{host}", fromlist=["DIALECT"])
        dialect = module.DIALECT(event)
        if host == PLUGIN:
            main(dialect.caller, dialect.settings())
        main(dialect.caller)
    except Exception as error:
        sys.exit(refuse(host, folder, error))
