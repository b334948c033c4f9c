"""Start the hook named on the command line from its cached bytecode.

    fg_start.py PATH/cursor_guardrail.py

Python compiles a script anew at every start, but an imported module only once. That halves the time
Cursor waits.
"""

import gc
import os
import sys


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


def refuse(folder: str, error: Exception) -> None:
    import json

    flags = scope_flags(folder)
    message = (
        f"Blocked by fg (setup.damaged): {sys.argv[1]} is missing or damaged "
        f"({type(error).__name__}). The user can run `fg-hooks install{flags}` to mend it, "
        f"or `fg-hooks uninstall{flags}` to remove the guard."
    )
    if flags == " --project":  # A teammate may have no fg-hooks.
        message += f" Or restore {folder} and .fg from git, and delete their __pycache__ folders."
    reply = {
        "continue": False,
        "permission": "deny",
        "user_message": message,
        "agent_message": message,
    }
    print(json.dumps(reply))


if __name__ == "__main__":
    # Exit 1 blocks under failClosed, but does not lock out a teammate whose old Python runs a
    # project's entry.
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("fg needs Python 3.9 or newer.")
    folder, file = os.path.split(os.path.abspath(sys.argv[1]))
    sys.path.append(folder)
    gc.disable()  # Loading makes many objects and no garbage.
    try:
        main = __import__(file.removesuffix(".py")).main
    except Exception as error:
        refuse(folder, error)
    else:
        main()
