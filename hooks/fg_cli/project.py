"""What a project install needs because it is committed: no key in it, and a clean `git status`."""

from __future__ import annotations

from cursor_guardrail import KEY
from fg_cli import files, settings_file
from fg_cli.errors import Problem
from fg_cli.installs import Install

# Many repositories ignore *.env. Without config.env, a teammate's copy would ask for a key that the team may not use.
IGNORE = f"""# fg
__pycache__/
*{files.BACKUP_SUFFIX}
.fg-*
!/config.env
# end of fg
"""


def refuse_key(install: Install, text: str) -> None:
    if KEY in settings_file.values(text):
        raise Problem(
            f"{install.config} is meant to be committed, so it must hold no key. Set {KEY} in the environment."
        )


def ignore_rules(install: Install, wanted: bool) -> None:
    path = install.folder / ".gitignore"
    old = files.read(path) or ""
    block = IGNORE.replace("\n", "\r\n") if "\r\n" in old else IGNORE
    if wanted and block not in old:
        files.write(path, block + old, None if old else 0o644)
    elif not wanted and old == block:
        path.unlink()
    elif not wanted and block in old:
        files.write(path, old.replace(block, ""))
