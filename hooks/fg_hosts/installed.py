"""The settings in use: those of a named file, or else those of an install on this machine."""

from __future__ import annotations

import os

from cursor_guardrail import RECEIPT, Settings, as_dict, peek, unique, unpacked
from fg_hosts.catalogue import HOSTS, plugin
from fg_hosts.configs import load, script_path
from fg_hosts.host import Host
from fg_hosts.starts import STARTER, is_fg_hook, lies_in, started


class Problem(Exception):
    """There are no usable settings. The message says where, and what to do next."""


def has_files(host: Host, folder: str) -> bool:
    if "laid" in as_dict(unpacked(peek(os.path.join(folder, RECEIPT)))):
        return True
    has_starter = os.path.exists(os.path.join(folder, STARTER))
    return has_starter and is_fg_hook(os.path.join(folder, host.script))


def has_entry(host: Host, scope: str) -> bool:
    """Does the host still call on this install? Other tools use the same script names."""
    folder = host.folder(scope)
    script = os.path.join(folder, host.script)
    if os.path.lexists(script) and not is_fg_hook(script):
        return False
    for handler in host.handlers(load(host, host.file(scope))):
        start = started(host.command(handler.body))
        if start and host.fits(start) and lies_in(script_path(host, start, scope, ""), folder):
            return True
    return False


def configs_in(scope: str) -> list[str]:
    """Settings alone make no install, since uninstall keeps those."""
    configs = []
    for host in HOSTS.values():
        if scope not in host.scopes:
            continue
        folder = host.folder(scope)
        if has_files(host, folder) or has_entry(host, scope):
            configs.append(os.path.join(folder, "config.env"))
    if scope == "user" and plugin.installed_root():
        configs.append(plugin.config())
    return unique(configs)


def installed_configs() -> list[str]:
    """The config.env of every user-level install, Cursor's first, or else of every system one."""
    return configs_in("user") or configs_in("system")


def config_in_use(config: str | os.PathLike[str] | None, local: bool) -> str:
    if config is not None:
        if not os.path.isfile(config):
            raise Problem(f"{os.fspath(config)} is not a file.")
        return os.path.abspath(config)
    if configs := installed_configs():
        return configs[0]
    if not local:
        raise Problem(
            "The guard is not installed. Run `fg-hooks install`, or pass --config FILE or --local."
        )
    return ""


def is_only_the_plugins(config: str) -> bool:
    return config == plugin.own_config() and not has_files(plugin.HOST, os.path.dirname(config))


def settings_in_use(config: str | os.PathLike[str] | None, local: bool) -> Settings:
    """`local` needs no install, and keeps all but the backend of one that exists."""
    path = config_in_use(config, local)
    settings = Settings(path, FG_BACKEND="local") if local else Settings(path)
    if settings.missing and config is None and is_only_the_plugins(path):
        settings = plugin.settings()
    if settings.problem:
        raise Problem(settings.problem)
    return settings
