"""Installed is not active: why a host would skip a hook that is registered in a file which it can read."""

from __future__ import annotations

import json
import os
import re

from cursor_guardrail import as_dict, inside, peek, resolve
from fg_hosts.catalogue import HOSTS, Host
from fg_hosts.configs import live_handlers, load, strict, without_comments
from fg_workspace.roots import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cursor_guardrail import Json

TOML_KEY = r"""(?:[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*')"""
ROOT_ONLY = ("gemini", "copilot")  # These check who owns a managed file.


class Inactive:
    """One reason, and its fix. A warning is a limit that the user should know of, not a fault."""

    def __init__(self, reason: str, fix: str, warning: bool = False) -> None:
        self.reason, self.fix, self.warning = reason, fix, warning


def inactive(host: Host, scope: str = "user", root: str = "", cwd: str = "") -> list[Inactive]:
    """Why an install would not run in a session that starts in `cwd`. `root` is as for Host.file."""
    cwd = os.path.abspath(cwd or (root if scope == "project" else ""))
    found = list(REASONS[host.name](host, scope, root, cwd)) if host.name in REASONS else []
    file = host.file(scope, root)
    if (
        (scope, root) == ("system", "")
        and host.name in ROOT_ONLY
        and os.path.exists(file)
        and os.stat(file).st_uid
    ):
        reason = f"{host.title} ignores {file}, because root does not own it."
        found.append(Inactive(reason, f"Run `sudo chown -R root {host.home(scope)}`."))
    return found


def settings(path: str) -> Json:
    return as_dict(strict(without_comments(peek(path)))[0])


def lookup(paths: list[str], *keys: str) -> tuple[Any, str]:
    """A setting's value in the first of these files that has it, and that file."""
    for path in paths:
        value: Any = settings(path)
        for key in keys:
            value = as_dict(value).get(key)
        if value is not None:
            return value, path
    return None, ""


def switched_off(switch: str, path: str) -> Inactive:
    return Inactive(f"{switch} in {path} switches the guard off.", "Remove that setting.")


def system_file(host: Host, scope: str, root: str, name: str) -> str:
    return os.path.join(host.home("system", root if scope == "system" else ""), name)


def project_files(cwd: str, folder: str) -> list[str]:
    return [
        os.path.join(project_root(cwd), folder, name)
        for name in ("settings.local.json", "settings.json")
    ]


def claude(host: Host, scope: str, root: str, cwd: str) -> Iterator[Inactive]:
    drop_ins = system_file(host, scope, root, "managed-settings.d")
    names = sorted(os.listdir(drop_ins), reverse=True) if os.access(drop_ins, os.R_OK) else []
    managed = [os.path.join(drop_ins, name) for name in names if name.endswith(".json")]
    managed.append(system_file(host, scope, root, "managed-settings.json"))
    own = [os.path.join(cwd, ".claude", name) for name in ("settings.local.json", "settings.json")]
    others = [] if scope == "system" else [*own, *project_files(cwd, ".claude"), host.file()]
    switches = {
        "disableAllHooks": managed + others,
        "allowManagedHooksOnly": [] if scope == "system" else managed,
    }
    for switch, paths in switches.items():
        value, path = lookup(paths, switch)
        if value is True:
            yield switched_off(switch, path)


def copilot(host: Host, scope: str, root: str, cwd: str) -> Iterator[Inactive]:
    paths = [*project_files(cwd, ".github/copilot"), *project_files(cwd, ".claude")]
    for path in [host.file(scope, root), *([] if scope == "system" else paths)]:
        if settings(path).get("disableAllHooks") is True:
            yield switched_off("disableAllHooks", path)
    if scope != "system" and settings(path := os.path.join(host.home(), "settings.json")).get(
        "disableAllHooks"
    ):
        # Copilot CLI 1.0.102 still ran the user's hooks.
        yield Inactive(
            f"disableAllHooks in {path} may switch the guard off.",
            "Remove that setting.",
            warning=True,
        )
    if scope == "project":
        fix = "Trust the folder when Copilot CLI asks."
        yield Inactive(
            "Copilot CLI skips a project's hooks until its folder is trusted.", fix, warning=True
        )


def gemini(host: Host, scope: str, root: str, cwd: str) -> Iterator[Inactive]:
    paths = [
        system_file(host, scope, root, "settings.json"),
        host.file("project", cwd),
        host.file(),
    ]
    enabled, path = lookup(paths, "hooksConfig", "enabled")
    if enabled is False:
        yield switched_off("hooksConfig.enabled", path)
    for path in dict.fromkeys(paths):
        names = lookup([path], "hooksConfig", "disabled")[0]
        if isinstance(names, list) and host.fixed["name"] in names:
            yield Inactive(
                f"hooksConfig.disabled in {path} names fg.", "Run `/hooks enable fg` in Gemini CLI."
            )
    trusted = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if (
        trusted == "true"
        or lookup([paths[0], paths[2]], "security", "folderTrust", "enabled")[0] is False
    ):
        return
    path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or os.path.join(
        host.home(), "trustedFolders.json"
    )
    rules, level = settings(path), ""
    for folder in sorted(rules, key=len):  # The longest rule that covers the folder wins.
        covered = os.path.realpath(
            os.path.dirname(folder) if rules[folder] == "TRUST_PARENT" else folder
        )
        level = rules[folder] if inside(resolve(os.path.realpath(cwd)), resolve(covered)) else level
    fix = "If you trust the folder, say so when Gemini CLI asks, or with `/permissions` there."
    if level == "DO_NOT_TRUST" or trusted == "false":
        yield Inactive(f"Gemini CLI runs no hook in the untrusted folder {cwd}.", fix)
    elif not level:
        yield Inactive(
            f"Gemini CLI runs no hook in an untrusted folder, and {cwd} is not trusted yet.",
            fix,
            True,
        )
    if others := [folder for folder in rules if rules[folder] == "DO_NOT_TRUST" and folder != cwd]:
        yield Inactive(
            f"Gemini CLI runs no hook in these untrusted folders: {', '.join(others)}.", fix, True
        )


def toml_values(path: str) -> dict[tuple[str, ...], str]:
    """The plain values of a TOML file by their whole keys. Python has no reader for it before 3.11."""

    def keys(text: str) -> tuple[str, ...]:
        return tuple(
            strict(key)[0] if key[0] == '"' else key.strip("'")
            for key in re.findall(TOML_KEY, text)
        )

    dotted, values, table = rf"{TOML_KEY}(?:\s*\.\s*{TOML_KEY})*", {}, keys("")
    pair = rf"""({dotted})\s*=\s*["']?([\w:{{-]*)"""
    for line in map(str.strip, peek(path).split("\n")):
        if header := re.match(rf"\[\[?\s*({dotted})\s*\]", line):
            table = keys(header[1])
        elif first := re.match(pair, line):
            values[table + keys(first[1])] = first[2]
            for key, value in (
                re.findall(pair, line.partition("{")[2]) if first[2][:1] == "{" else ()
            ):
                values[table + keys(first[1]) + keys(key)] = value
    return values


def trust_hash(event: str, handler: Json, command: str) -> str:
    """What Codex saves when the user approves a hook: a hash of its definition."""
    import hashlib

    plain = {
        "async": False,
        "command": command,
        "timeout": handler.get("timeout", 600),
        "type": "command",
    }
    plain.update({key: handler[key] for key in ("onFailure", "statusMessage") if key in handler})
    text = json.dumps(
        {"event_name": event, "hooks": [plain]},
        sort_keys=True,
        separators=(",", ":"),
        ensure_ascii=False,
    )
    return "sha256:" + hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()


def codex(host: Host, scope: str, root: str, cwd: str) -> Iterator[Inactive]:
    config, requirements = (
        os.path.join(host.home(), "config.toml"),
        system_file(host, scope, root, "requirements.toml"),
    )
    project = os.path.join(project_root(cwd), ".codex", "config.toml")
    for path in dict.fromkeys(
        [requirements, project, config, system_file(host, scope, root, "config.toml")]
    ):
        values = toml_values(path)
        if values.get(("allow_managed_hooks_only",)) == "true" and scope != "system":
            yield switched_off("allow_managed_hooks_only", path)
        if switch := values.get(("features", "hooks")) or values.get(("features", "codex_hooks")):
            yield from (
                [switched_off("hooks = false under [features]", path)] if switch == "false" else []
            )
            break
    if scope == "system":
        return
    file, state, waiting = host.file(scope, root), toml_values(config), []
    for (_, event, group, _, at), handler in live_handlers(host, load(host, file), scope, root):
        name = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
        keys = [
            ("hooks", "state", f"{path}:{name}:{group}:{at}")
            for path in (file, os.path.realpath(file))
        ]
        if any(state.get((*key, "enabled")) == "false" for key in keys):
            yield Inactive(
                f"fg's {event} hook is switched off in {config}.",
                "Switch it on with `/hooks` in Codex.",
            )
        elif trust_hash(name, handler, host.command(handler)) not in [
            state.get((*k, "trusted_hash")) for k in keys
        ]:
            waiting.append(event)
    if waiting:
        reason = (
            f"Codex skips fg's hooks until you trust them. These await trust: {', '.join(waiting)}."
        )
        yield Inactive(reason, "Start `codex`, run `/hooks`, and review and trust fg's entries.")


def windsurf(host: Host, scope: str, root: str, cwd: str) -> Iterator[Inactive]:
    devin = HOSTS["devin"]
    if any(live_handlers(devin, load(devin, devin.file()))):
        return
    reason = "Windsurf 3.9.19 is reported to have replaced Cascade with Devin Local, which reads other hooks."
    yield Inactive(
        reason, "On such a build, run `fg-hooks install --agent devin` too.", warning=True
    )


REASONS = {
    "claude": claude,
    "codex": codex,
    "copilot": copilot,
    "gemini": gemini,
    "windsurf": windsurf,
}
