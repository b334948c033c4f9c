"""Start the hook named on the command line from its cached bytecode: fg_start.py PATH/cursor_guardrail.py

Python compiles a script anew at every start, but an imported module only once. That halves the time Cursor waits.
"""

import os
import sys

if __name__ == "__main__":
    # Exit 1 blocks under failClosed, but does not lock out a teammate whose old Python runs a project's entry.
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("fg needs Python 3.9 or newer.")
    folder, file = os.path.split(os.path.abspath(sys.argv[1]))
    sys.path.append(folder)
    try:
        main = __import__(file.removesuffix(".py")).main
    except Exception as error:
        import json

        message = (
            f"Blocked by fg (setup.damaged): {sys.argv[1]} is missing or damaged ({type(error).__name__}). "
            "The user can run `fg-hooks install` to mend it, or `fg-hooks uninstall` to remove the guard."
        )
        print(json.dumps({"continue": False, "permission": "deny", "user_message": message, "agent_message": message}))
    else:
        main()
