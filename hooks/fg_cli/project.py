"""What a project install needs because it is committed: no key in it, all of it in git, and a clean `git status`."""

from __future__ import annotations

import subprocess

from cursor_guardrail import KEY, which
from fg_cli import commands, files, payload, settings_file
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
UNIGNORE = "Change the rule that `git check-ignore -v` names for that file, and commit the guard."


def refuse_key(install: Install, text: str) -> None:
    if KEY in settings_file.values(text):
        raise Problem(
            f"{install.config} is meant to be committed, so it must hold no key. Set {KEY} in the environment."
        )


def hidden_from_git(install: Install) -> str:
    """Say so if git ignores a part of the install, as under the rules `.claude/*` and `!.claude/settings.json`."""
    if not (git := which("git")):
        return ""
    paths = [install.file, install.config, *(install.folder / name for name in payload.bundle())]
    names = [path.relative_to(install.root).as_posix() for path in paths]
    result = subprocess.run(
        [git, "check-ignore", *names], cwd=install.root, capture_output=True, check=False
    )
    if not (ignored := result.stdout.decode(errors="replace").splitlines()):
        return ""
    script = (install.folder / commands.scripts(install)[0]).relative_to(install.root).as_posix()
    effect = "not be guarded" if {names[0], script} & set(ignored) else "be blocked"
    return f"Git ignores {len(ignored)} file(s) of the guard, such as {ignored[0]}, so teammates would {effect}."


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
