"""The one copy of the guard that all the hosts of a project share.

A host's own folder keeps its settings, the user's checks and the scripts that its entries name. So
an entry works on every branch that has the guard, in whichever layout.
"""

from __future__ import annotations

import functools
from pathlib import Path

from cursor_guardrail import PROJECT_COMMANDS, PROJECT_COPY
from fg_cli import files, imports, payload
from fg_hosts.catalogue import NAMES
from fg_hosts.host import Host
from fg_hosts.starts import LOADER_MARK

HOOK = "cursor_guardrail.py"
# What is loaded by a name that is put together at run time, or is started as a program.
STARTS = (
    HOOK,
    "fg_checks/",
    "fg_advisories/read_",
    "fg_workspace/read_",
    "fg_proxy/shell_filter.py",
    "fg_cli/teammate.py",
    *(f"fg_cli/{command}.py" for command in PROJECT_COMMANDS),
    *(f"fg_hosts/{name}{part}.py" for name in NAMES for part in ("", "_setup")),
)
STATUS = "fg_cli/status.py"  # for a bare `fg-hooks`, which teammate.py answers itself
IGNORED = f"__pycache__/\n*{files.BACKUP_SUFFIX}\n.fg-*\n"
MARKS = {
    ".gitattributes": "* linguist-vendored linguist-generated -diff\n",
    ".gitignore": IGNORED,
    ".ignore": "*\n",  # for ripgrep and the searches that are built on it
}
ENTRY = """import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from fg_cli.teammate import main

sys.exit(main())
"""
LOADER = f'''{LOADER_MARK}
"""fg's hook is in {PROJECT_COPY}, for all hosts. This loads it, with the settings here."""

import functools
import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
hooks = here.partition(os.sep + "{payload.STAGE_PREFIX}")[0]  # An upgrade runs this from a stage.
sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(here)]
sys.path.append(os.path.normpath(os.path.join(hooks, "../../{PROJECT_COPY}")))
sys.modules.pop("cursor_guardrail", None)
hook = __import__("cursor_guardrail")
hook.main = functools.partial(hook.main, settings=hook.Settings(os.path.join(here, "config.env")))
if __name__ == "__main__":
    hook.main()
'''


def folder(root: str) -> Path:
    return Path(root, PROJECT_COPY)


@functools.cache
def bundle() -> payload.Bundle:
    """What an event can load, and the commands that a denial or a notice can ask for."""
    sources = dict(payload.bundle(payload.PACKAGES))
    del sources[STATUS]
    needed = imports.reached((name for name in sources if name.startswith(STARTS)), sources)
    texts = {name: text.encode() for name, text in {**MARKS, "fg": ENTRY}.items()}
    return {**texts, **{name: sources[name] for name in sorted(needed)}}


def hosts_bundle(host: Host) -> payload.Bundle:
    """What is left in a host's own folder."""
    scripts = {name: payload.bundle()[name] for name in host.scripts}
    return {**scripts, HOOK: LOADER.encode()}
