"""OpenCode's plugins. One of them is the guard, and another could change a call that it passed."""

from __future__ import annotations

import os
import re

from cursor_guardrail import DELETE, EDIT, Effect, fold, peek

FOLDERS = ("/.opencode", "/.config/opencode")
PLUGIN_FOLDERS = tuple(f"{folder}/{name}/" for folder in FOLDERS for name in ("plugin", "plugins"))
SETTINGS = ("/opencode.json", "/opencode.jsonc")
PLUGIN_LIST = r'"plugin"\s*:\s*\[([^\]]*)'


def holds_guard(path: str, effect: Effect) -> bool:
    """Is it fg's plugin, or the folder that holds it?"""
    low = fold(path)
    if low.endswith(("/opencode/plugins/fg.js", "/.opencode/plugins/fg.js")):
        return True
    is_folder = (low + "/").endswith(PLUGIN_FOLDERS)
    return is_folder and effect.verb != EDIT and os.path.exists(path + "/fg.js")


def listed_plugins(settings: str) -> set[str]:
    return set(re.findall(r'"([^"]+)"', " ".join(re.findall(PLUGIN_LIST, settings))))


def names_plugin(path: str, effect: Effect, text: str) -> bool:
    """Would OpenCode's settings list a plugin that they do not list now?"""
    if effect.verb == DELETE or not fold(path).endswith(SETTINGS):
        return False
    before = peek(path)
    after = before.replace(effect.old, text) if effect.old else text
    return bool(listed_plugins(after) - listed_plugins(before))
