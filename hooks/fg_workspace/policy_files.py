"""Find the policy files that bear on an action, and open none.

This runs at every event, so it lies in a folder that is loaded by then.
"""

from __future__ import annotations

import os
import posixpath
import sys
from functools import lru_cache

from cursor_guardrail import (
    PROJECT_POLICY,
    SYSTEM_POLICY,
    USER_FOLDER,
    Action,
    Settings,
    resolve,
    spellings,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

SYSTEM, USER, REPOSITORY, TRIAL = "system", "user", "repository", "trial"
USER_POLICY = USER_FOLDER + "/policy.json"
ON_TRIAL: list[str] = []

# Where each host's system install is. Loading the hosts would be slow, so a test holds this list.
HOST_HOMES = {
    "linux": ("/etc/cursor", "/etc/claude-code", "/etc/gemini-cli", "/etc/windsurf")
    + ("/etc/codex", "/etc/github-copilot", "/etc/opencode", "/etc/qwen-code"),
    "darwin": (
        "/Library/Application Support/Cursor",
        "/Library/Application Support/ClaudeCode",
        "/Library/Application Support/GeminiCli",
        "/Library/Application Support/Windsurf",
        "/etc/codex",
        "/etc/github-copilot",
        "/Library/Application Support/opencode",
        "/Library/Application Support/QwenCode",
    ),
    "win32": (
        "C:/ProgramData/Cursor",
        "C:/Program Files/ClaudeCode",
        "C:/ProgramData/gemini-cli",
        "C:/ProgramData/Windsurf",
        "C:/ProgramData/OpenAI/Codex",
        "C:/ProgramData/GitHub/Copilot",
        "C:/ProgramData/opencode",
        "C:/ProgramData/qwen-code",
    ),
}
SYSTEM_FOLDERS = [home + "/hooks" for home in HOST_HOMES.get(sys.platform, HOST_HOMES["linux"])]


def policy_files(action: Action) -> dict[str, str]:
    """The scope of each file, by its path. A link that leads nowhere counts, and is a fault."""
    files = dict(replayed_files(action.settings)) if action.past else own_files(action.settings)
    files.update(dict.fromkeys(repository_files(action), REPOSITORY))
    files.update(dict.fromkeys(ON_TRIAL, TRIAL))
    return files


def own_files(settings: Settings) -> dict[str, str]:
    """The system's and the user's."""
    places = dict.fromkeys(system_places(settings), SYSTEM)
    places[USER_POLICY] = USER
    return {path: scope for path, scope in places.items() if os.path.lexists(path)}


# A replay of past actions looks once for all of them.
replayed_files = lru_cache(maxsize=1)(own_files)
replayed_lexists = lru_cache(maxsize=1 << 12)(os.path.lexists)


def staging_root(settings: Settings) -> str | None:
    """What stands before a system install's folder: nothing, once it is live. Else None."""
    own = posixpath.dirname(resolve(settings.path))
    for folder in SYSTEM_FOLDERS:
        if own.endswith(folder):
            return own.removesuffix(folder)
    return None


def system_places(settings: Settings) -> list[str]:
    """One file serves every host, whichever host's system install it lies in."""
    root = staging_root(settings) or ""
    folders = [root + folder for folder in SYSTEM_FOLDERS]
    if settings.path:
        folders.append(posixpath.dirname(resolve(settings.path)))
    return [f"{folder}/{SYSTEM_POLICY}" for folder in folders]


def workspace_of(action: Action) -> list[str]:
    return [spellings(resolve(root))[-1] for root in action.roots or [action.cwd] if root]


def reached(action: Action) -> set[str]:
    """The folders that an action works in, and the paths that it names."""
    paths = {resolve(effect.path, action.cwd) for effect in action.effects}
    for command in (command for line in action.lines for command in line.commands):
        paths.add(folder := command.cwd)
        for option, value in zip(command.words, command.words[1:]):
            if option == "-C":  # as in git and make
                paths.add(folder := resolve(value, folder))
    return {resolve(action.cwd), *paths}


def folders_around(paths: Iterable[str]) -> Iterator[str]:
    seen = set()
    for path in paths:
        if not os.path.isabs(path) or len(path) > 4096:
            continue
        for folder in spellings(path):
            while folder and folder not in seen:
                seen.add(folder)
                yield folder
                folder = folder.rpartition("/")[0]


def repository_files(action: Action) -> list[str]:
    """Those at the root of the workspace, and of each repository around what the action reaches."""
    roots = workspace_of(action)
    lexists = replayed_lexists if action.past else os.path.lexists
    files = set()
    for folder in folders_around({*roots, *reached(action)}):
        if action.lines:  # A line may name more paths than there is time for.
            action.lines[0].budget.spend(0)
        if lexists(f"{folder}/{PROJECT_POLICY}"):
            real = spellings(folder)[-1]
            if real in roots or lexists(real + "/.git"):
                files.add(f"{real}/{PROJECT_POLICY}")
    return sorted(files)
