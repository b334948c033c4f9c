"""What a committed install needs: no key in it, all of it in git, and a clean `git status`."""

from __future__ import annotations

from pathlib import Path

from cursor_guardrail import KEY
from fg_cli import contents, files, settings_file, shared_copy
from fg_cli.errors import Problem
from fg_cli.places import Install
from fg_workspace.git import git

GIT_SECONDS = 60
# Many repositories ignore *.env. Without config.env, a teammate's copy would ask for a key that the
# team may not use.
IGNORE = f"# fg\n{shared_copy.IGNORED}!/config.env\n# end of fg\n"
UNIGNORE = "Change the rule that `git check-ignore -v` names for that file, and commit the guard."


def refuse_key(install: Install, text: str) -> None:
    if KEY in settings_file.values(text):
        raise Problem(
            f"{install.config} is meant to be committed, so it must hold no key. "
            f"Set {KEY} in the environment."
        )


def hidden_from_git(install: Install) -> str:
    """Say so if git ignores a part of it, as under `.claude/*` and `!.claude/settings.json`."""
    paths = [install.file, install.config, *install.companions]
    for folder, bundle in contents.in_use(install).items():
        paths += [folder / name for name in bundle]
    names = map(install.name_in_project, paths)
    # Git gives up with 128 at a path behind a symlink. What it has printed by then still holds.
    output = git(install.root, "check-ignore", *names, seconds=GIT_SECONDS, passing=(0, 128))
    if not output:
        return ""
    ignored = output.decode(errors="replace").splitlines()
    # Without either of these, the hook does not start at all.
    first_needs = (install.file, install.folder / install.host.scripts[0], *install.companions)
    effect = "be blocked"
    if any(install.name_in_project(path) in ignored for path in first_needs):
        effect = "not be guarded"
    return (
        f"Git ignores {len(ignored)} file(s) of the guard, such as {ignored[0]}, "
        f"so teammates would {effect}."
    )


def ignore_file(install: Install) -> Path:
    return install.folder / ".gitignore"


def ignore_block(text: str) -> str:
    """fg's rules, with the line ends of this text."""
    if "\r\n" in text:
        return IGNORE.replace("\n", "\r\n")
    return IGNORE


def add_ignore_rules(install: Install) -> None:
    path = ignore_file(install)
    old = files.read(path)
    if not old:
        files.write(path, IGNORE, 0o644)
    elif ignore_block(old) not in old:
        files.write(path, ignore_block(old) + old)


def remove_ignore_rules(install: Install) -> None:
    path = ignore_file(install)
    old = files.read(path) or ""
    block = ignore_block(old)
    if old == block:
        path.unlink()
    elif block in old:
        files.write(path, old.replace(block, ""))
