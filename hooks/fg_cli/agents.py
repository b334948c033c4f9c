"""The agents that are in use on this machine, and those of them that no install guards."""

from __future__ import annotations

import os

from cursor_guardrail import which
from fg_cli import files
from fg_cli.installs import exists, installed, shared_installs
from fg_cli.places import Install
from fg_hosts.catalogue import HOSTS, plugin
from fg_hosts.host import Host


def in_use(host: Host) -> bool:
    """A host's folder is no sign of it when all that is in there came from fg."""
    install = Install(host)
    if not host.found():
        return False
    if which(*host.programs) or not os.path.exists(install.config):
        return True
    ours = {install.folder.name, *(backup.name for backup in files.backups(install.file))}
    if exists(install):
        ours.add(install.file.name)
    return bool(set(os.listdir(host.home())) - ours)


def found() -> list[Host]:
    return [host for host in HOSTS.values() if in_use(host)]


def nearest_install(host: Host, scope: str, root: str) -> Install:
    """In this scope if the host has it, and else the user's."""
    if scope in host.scopes:
        return Install(host, scope, root)
    return Install(host)


def unguarded(scope: str, root: str) -> list[Install]:
    """The installs that would guard them."""
    if scope == "system" and root:
        return []  # A stage is for other machines.
    guarded = [install.host for install in (*installed(), *shared_installs())]
    if plugin.is_enabled():
        guarded.append(plugin.HOST)
    hosts = [host for host in found() if host not in guarded]
    return [nearest_install(host, scope, root) for host in hosts]
