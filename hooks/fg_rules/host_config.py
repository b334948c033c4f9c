"""The hosts' own settings files, which register the guard and can switch hooks off."""

from __future__ import annotations

import re

from cursor_guardrail import (
    DELETE,
    HOST_FOLDERS,
    REPLACE,
    Action,
    Effect,
    Finding,
    as_dict,
    fold,
    guard_change,
    peek,
    resolve,
    spellings,
    unpacked,
    user_level,
)
from fg_rules import opencode_config
from fg_rules.catalogue import GUARD_PLUGIN

MANAGED_FOLDERS = (
    "cursor",
    "claude-code",
    "claudecode",
    "gemini-cli",
    "geminicli",
    "codex",
    "windsurf",
    "devin",
    "github-copilot",
    "copilot",
    "qwen-code",
    "qwencode",
)
FOLDERS = tuple(
    "/" + name for name in (*HOST_FOLDERS, *MANAGED_FOLDERS, "policy.d", "managed-settings.d")
)
NAMES = (
    "hooks.json",
    "hooks.v1.json",
    "settings.json",
    "settings.local.json",
    "config.json",
    "config.local.json",
    "config.toml",
    "managed-settings.json",
    "requirements.toml",
    "fg.json",
)
PLUGIN_FOLDERS = (
    "/.claude/plugins/",
    "/.gemini/extensions/",
    "/.qwen/extensions/",
    *opencode_config.PLUGIN_FOLDERS,
    "/.codex/plugins/",
    "/.copilot/installed-plugins/",
    "/.cursor/plugins/",
)
OFF_SWITCH = (
    r"(?i)(disableAllHooks|allow_?managed_?hooks_?only)\W{1,8}true"
    r"|\bfg@[\w.-]{1,64}\W{1,8}false"
    r"|\bhooks\s{0,9}=\s{0,9}false|trusted_hash"
    r"|hooksConfig(?:(?!hooksConfig)[^}])*?(enabled\W{1,8}false|disabled\W{1,20}fg)"
)
PLUGIN_REASON = (
    "This would add or change a plugin of a coding agent, "
    "and a plugin can approve what the guard denies."
)


def config_findings(action: Action, effect: Effect) -> list[Finding]:
    """Judge one change to a file."""
    places = spellings(resolve(effect.path, action.cwd))
    # Where the new text is unknown, as in most shell commands, the command stands in.
    text = action.text if effect.text is None else effect.text
    if any(harms_guard(place, effect, text) for place in places):
        return [guard_change(places[0])]
    if any(opencode_config.holds_guard(place, effect) for place in places):
        return [guard_change(places[0])]
    if any(opencode_config.names_plugin(place, effect, text) for place in places):
        return [plugin_finding(places[0])]
    if any(adds_plugin(place, effect, text) for place in places):
        return [plugin_finding(places[0])]
    return []


def plugin_finding(path: str = "") -> Finding:
    return GUARD_PLUGIN.finding(PLUGIN_REASON, path=path)


def adds_plugin(path: str, effect: Effect, text: str) -> bool:
    low = fold(path)
    if effect.verb != DELETE and any(mark in low + "/" for mark in PLUGIN_FOLDERS):
        return True
    folder, _, name = low.rpartition("/")
    if name not in NAMES or not folder.endswith(FOLDERS):
        return False
    before = peek(path)
    after = before.replace(effect.old, text) if effect.old else text
    if new := enabled_plugins(after):
        old = enabled_plugins(before)
        return any(enabled and not old.get(plugin) for plugin, enabled in new.items())
    return effect.text is None and "enabledPlugins" in text


def enabled_plugins(settings: object) -> dict[str, object]:
    return as_dict(as_dict(unpacked(settings)).get("enabledPlugins"))


def harms_guard(path: str, effect: Effect, text: str) -> bool:
    folder, _, name = fold(path).rpartition("/")
    if name not in NAMES:
        return False
    before = peek(path)
    is_users_list = name in ("hooks.json", "settings.json") and user_level(folder)
    registers = is_users_list or "_guardrail.py" in before or enables_own_plugin(before)
    if not registers and not folder.removesuffix("/hooks").endswith(FOLDERS):
        return False
    old = unpacked(before or "{}")
    new = unpacked(text_after(before, effect, text))
    if count_switches(new) > count_switches(old) or moves_own_plugin(old, new):
        return True
    # A file that holds the user's other settings too may change, if its hooks provably stay.
    holds_more = name.startswith(("settings", "config"))
    return registers and not (holds_more and effect.text is not None and same_hooks(old, new))


def text_after(before: str, effect: Effect, text: str) -> str:
    if effect.old and effect.old in before:
        return before.replace(effect.old, text)
    if effect.verb == REPLACE:
        return text
    # Some tools match `old` loosely, so where it is not there to the letter the result is unknown.
    return f"{before} (then) {text}"


def count_switches(settings: object) -> int:
    """The parsed file shows a switch however its JSON spells it."""
    return len(re.findall(OFF_SWITCH, str(settings)))


def same_hooks(old: object, new: object) -> bool:
    return isinstance(old, dict) and isinstance(new, dict) and old.get("hooks") == new.get("hooks")


def enables_own_plugin(settings: object) -> bool:
    plugins = enabled_plugins(settings)
    return any(name.startswith("fg@") and enabled for name, enabled in plugins.items())


def moves_own_plugin(old: object, new: object) -> bool:
    """Would Claude Code no longer load fg's plugin, or fetch it from another place?"""
    if enables_own_plugin(old) and not enables_own_plugin(new):
        return True
    sources = [as_dict(as_dict(each).get("extraKnownMarketplaces")) for each in (old, new)]
    return sources[0].get("fg") != sources[1].get("fg")
