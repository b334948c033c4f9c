"""The hosts' own settings files, which register the guard and hold the switches that turn hooks off."""

from __future__ import annotations

import re

from cursor_guardrail import (
    ASK,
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
    "/.codex/plugins/",
    "/.copilot/installed-plugins/",
    "/.cursor/plugins/",
)
OFF_SWITCH = (
    r"(?i)(disableAllHooks|allow_?managed_?hooks_?only)\W{1,8}true|\bhooks\s{0,9}=\s{0,9}false|trusted_hash"
    r"|hooksConfig(?:(?!hooksConfig)[^}])*?(enabled\W{1,8}false|disabled\W{1,20}fg)"
)


def config_findings(action: Action, effect: Effect) -> list[Finding]:
    """Judge one change to a file. Where its text is unknown, as in most shell commands, the command stands in."""
    places = spellings(resolve(effect.path, action.cwd))
    if any(harms_guard(place, effect, action.text) for place in places):
        return [guard_change(places[0])]
    if any(adds_plugin(place, effect, action.text) for place in places):
        return [plugin_finding(places[0])]
    return []


def plugin_finding(path: str = "") -> Finding:
    reason = "This would add or change a plugin of a coding agent, and a plugin can approve what the guard denies."
    return Finding(
        "guard.plugin",
        reason,
        "Ask the user to review the plugin and add it themselves.",
        ASK,
        path,
    )


def adds_plugin(path: str, effect: Effect, command: str) -> bool:
    low = fold(path)
    if effect.verb != DELETE and any(mark in low + "/" for mark in PLUGIN_FOLDERS):
        return True
    folder, _, name = low.rpartition("/")
    if name not in NAMES or not folder.endswith(FOLDERS):
        return False
    before, text = peek(path), command if effect.text is None else effect.text
    after = before.replace(effect.old, text) if effect.old else text
    old, new = (
        as_dict(as_dict(unpacked(whole)).get("enabledPlugins")) for whole in (before, after)
    )
    if new:
        return any(enabled and not old.get(plugin) for plugin, enabled in new.items())
    return effect.text is None and "enabledPlugins" in text


def harms_guard(path: str, effect: Effect, command: str) -> bool:
    folder, _, name = fold(path).rpartition("/")
    if name not in NAMES:
        return False
    before, text = peek(path), command if effect.text is None else effect.text
    registers = "_guardrail.py" in before or (
        name in ("hooks.json", "settings.json") and user_level(folder)
    )
    if not registers and not folder.removesuffix("/hooks").endswith(FOLDERS):
        return False
    # Some tools match `old` loosely, so where it is not there to the letter the result is unknown.
    exact = bool(effect.old) and effect.old in before
    after = (
        before.replace(effect.old, text)
        if exact
        else text
        if effect.verb == REPLACE
        else f"{before} (then) {text}"
    )
    old, new = unpacked(before or "{}"), unpacked(after)
    # The parsed file shows a switch however its JSON spells it.
    if len(re.findall(OFF_SWITCH, str(new))) > len(re.findall(OFF_SWITCH, str(old))):
        return True
    # A file that holds the user's other settings too may change, if its hooks provably stay as they are.
    known = effect.text is not None and isinstance(old, dict) and isinstance(new, dict)
    return registers and not (
        known and name.startswith(("settings", "config")) and old.get("hooks") == new.get("hooks")
    )
