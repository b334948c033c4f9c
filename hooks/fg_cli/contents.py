"""The folders that hold an install's code, and what this release puts in each."""

from __future__ import annotations

from pathlib import Path

from fg_cli import payload, shared_copy
from fg_cli.payload import Bundle
from fg_cli.places import Install
from fg_hosts.starts import code_folder


def own(install: Install) -> Bundle:
    """What goes in the host's own folder."""
    if install.in_project:
        return shared_copy.hosts_bundle(install.host)
    return payload.bundle()


def wanted(install: Install) -> dict[Path, Bundle]:
    """The host's own folder comes last, as it may need the other."""
    if install.in_project:
        shared = shared_copy.folder(install.root)
        return {shared: shared_copy.bundle(), install.folder: own(install)}
    return {install.folder: own(install)}


def in_use(install: Install) -> dict[Path, Bundle]:
    """An earlier release gave each of a project's hosts a whole copy."""
    used = (install.folder, Path(code_folder(str(install.folder))))
    return {folder: bundle for folder, bundle in wanted(install).items() if folder in used}


def sources(install: Install) -> list[Path]:
    return [source for folder in in_use(install) for source in payload.sources(folder)]
