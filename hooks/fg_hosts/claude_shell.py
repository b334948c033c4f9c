"""Mask what Claude Code's shell commands print, as no hook can replace a failed command's output.

Claude Code puts the text of CLAUDE_ENV_FILE, which a SessionStart hook may add to, in front of each
command, in the same `-c` string. fg's line there runs the rest of that string in a pipeline.

CLAUDE_CODE_SHELL_PREFIX would serve too, but hooks and MCP servers start through it as well: once
its program is gone, every prompt is blocked.
"""

from __future__ import annotations

import os
import re
import sys
from shlex import quote

from cursor_guardrail import HERE, SECRET_OUTPUT, Action, digest, peek

FILTER = "fg_proxy/shell_filter.py"
START_FILTER = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from fg_proxy.shell_filter import main; main(*sys.argv[2:])"
)
# For bash and zsh, with the user's aliases and options in force. It only words the pipeline: run
# from a file or a function, a command's errors would name that. Wherever it cannot do its work it
# fails, and the command runs as it would have.
SCRIPT = r"""# fg masks the output of this session's commands.
[ -z "${FG_MASKED_@KEY@-}" ] && [ -x @PYTHON@ ] && [ -r @FILTER@ ] || return
__fg_line=${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}}
case $__fg_line in *"# fg @KEY@"*) ;; *) return 1 ;; esac
__fg_rest=${__fg_line#*"# fg @KEY@"}
( \eval "__fg_parses() { $__fg_rest
}" ) 2>/dev/null || return

# In a subshell $$ names another process, and zsh's %2 another job. These get a shell of their own.
case $__fg_rest in
  *'$$'* | *'${$}'* | *' %'[0-9%+]*)
    __fg_code='FG_MASKED_@KEY@=1 "${BASH:-$ZSH_ARGZERO}" -c "$__fg_line"' ;;
  *) __fg_code='\eval "$__fg_rest"' ;;
esac
# A subshell drops job control, by which each job has its own process group.
case ${BASH_VERSION+$-} in *m*) __fg_code="\set -m; $__fg_code" ;; esac

__fg_filter() { \trap '' HUP INT TERM; @START@ "$PWD" || \command cat; }
__fg_end() { \printf '\036@KEY@\036'; return "$1"; }
__fg_pipe() {
  __fg_code="{ ( $__fg_code ) $1 && __fg_end 0 || __fg_end \$?; } | __fg_filter $2"
  __fg_code="$__fg_code"'; \exit "${PIPESTATUS[0]-${pipestatus[1]}}"'
}
if [ /dev/fd/1 -ef /dev/fd/2 ]; then
  __fg_pipe '2>&1' ''
else
  __fg_pipe '2>&1 >&9 9>&-' '9>&-'
  __fg_pipe '9>&1 >&2' ''
fi
"""


def script_for(place: Action, key: str) -> str:
    start = [sys.executable, "-I", "-S", "-c", START_FILTER, HERE]
    start += [place.settings.path, place.host, place.chat, place.roots[0], key]
    parts = {
        "KEY": key,
        "PYTHON": quote(sys.executable),
        "FILTER": quote(os.path.join(HERE, FILTER)),
        "START": " ".join(map(quote, start)),
    }
    return re.sub("@([A-Z]+)@", lambda name: parts[name[1]], SCRIPT)


def mask_commands(place: Action) -> None:
    """Do so for the session that is starting. If that fails, the hook still sees each output."""
    settings = place.settings
    env_file = os.environ.get("CLAUDE_ENV_FILE", "")
    if not env_file or sys.platform == "win32":
        return
    key = digest(env_file, HERE)[:12]
    # In a file of its own, so that `pkill -f python` does not match every shell.
    script = os.path.join(os.path.dirname(env_file), f"fg-{key}")
    path = quote(script)
    line = f'[ -s {path} ] && . {path} && \\eval "$__fg_code" || : # fg {key}\n'
    is_wanted = settings.masks_shell and not settings.disables(SECRET_OUTPUT.id)
    try:
        with open(script, "wb") as file:
            file.write(os.fsencode(script_for(place, key) if is_wanted else ""))
        if is_wanted and f"# fg {key}" not in peek(env_file):
            with open(env_file, "ab") as file:
                file.write(os.fsencode("\n" + line))
    except OSError:
        pass
