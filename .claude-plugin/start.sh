#!/bin/sh
# Starts fg's hook as Claude Code's plugin: start.sh EVENT
#
# No installer has chosen a Python, so the first event does. The choice is kept, because a shim is
# slow, and may give another Python in each repository.

folder=$HOME/.local/share/fg
kept=$folder/plugin-python
own_path='import os, sys
if sys.version_info >= (3, 9):
    sys.stdout.buffer.write(os.fsencode(os.path.realpath(sys.executable).replace(os.sep, "/")))'

choose_python() {
    for name in "$python" python3 python py /usr/bin/python3 /opt/homebrew/bin/python3; do
        found=$(cd / && "$name" -I -S -c "$own_path" </dev/null 2>/dev/null)
        [ -x "$found" ] || continue
        if [ "$found" != "$python" ]; then
            python=$found
            { mkdir -p "$folder" && printf '%s\n' "$found" >"$kept"; } 2>/dev/null
        fi
        return 0
    done
    return 1
}

python=
[ -f "$kept" ] && IFS= read -r python <"$kept"
if [ "$1" = SessionStart ] || [ ! -x "$python" ]; then
    choose_python || {
        echo "Blocked by fg (setup.damaged): its plugin needs Python 3.9 or newer on PATH." \
            "The user can install that, or type /plugin disable fg@fg to work unguarded." >&2
        exit 2
    }
fi
exec "$python" -I -S "${0%/*}/../hooks/agent_guardrail.py" claude_plugin "$1"
