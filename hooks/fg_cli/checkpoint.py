"""A way back for an install that cannot prove itself."""

from __future__ import annotations

from pathlib import Path

from cursor_guardrail import RECEIPT
from fg_cli import bytecode, contents, files, payload, project
from fg_cli.errors import Problem
from fg_cli.files import Content
from fg_cli.places import Install
from fg_cli.receipt import Receipt


def content(path: Path) -> Content | None:
    try:
        data = files.read_bytes(path)
    except Problem:
        return None  # Install moves it aside, or stops before it writes there.
    if data is None:
        return None
    return Content(data, files.permissions(path))


class Code:
    """fg's own files in one folder, as they were."""

    def __init__(self, folder: Path, wanted: payload.Bundle) -> None:
        self.folder = folder
        self.wanted = wanted
        names = [*wanted, *payload.written(folder), RECEIPT]
        self.old = {name: content(folder / name) for name in names}
        self.backups = set(folder.rglob("*" + files.BACKUP_SUFFIX))
        self.new_folders = [path for path in (folder, *folder.parents) if not path.exists()]

    def restore(self) -> None:
        entries = [old.data for name, old in self.old.items() if old and name in payload.ENTRIES]
        self.restore_files(bridged=bool(entries))
        self.drop_new_backups()
        # An upgrade that was killed still needs its stage.
        if not any(map(payload.is_forwarder, entries)):
            payload.tidy(self.folder)
        files.remove_empty(*self.new_folders)

    def restore_files(self, bridged: bool) -> None:
        folder = self.folder
        changed = [name for name, old in self.old.items() if content(folder / name) != old]
        if changed and bridged:
            payload.bridge(folder, self.wanted)
        for name in payload.in_order(self.old):
            path = folder / name
            old = self.old[name]
            if content(path) == old:
                continue
            if old is None:
                payload.delete(folder, name)
                continue
            files.swap_in(path, old.data, old.mode)
            bytecode.forget(path)

    def drop_new_backups(self) -> None:
        """Those that only repeat a file which is back in its place."""
        for name, old in self.old.items():
            for backup in set(files.backups(self.folder / name)) - self.backups:
                if old and files.holds(backup, old.data):
                    backup.unlink()


class Checkpoint:
    """All that an install may change before its proof. The host's file waits for that."""

    def __init__(self, install: Install) -> None:
        self.install = install
        self.receipt = Receipt.load(install.folder)
        self.code = [Code(*part) for part in contents.wanted(install).items()]
        settings = (install.config, install.exceptions, project.ignore_file(install))
        self.settings = {path: content(path) for path in settings}
        self.absent = [path for path in settings if not path.exists()]

    def restore(self) -> None:
        install = self.install
        self.restore_settings()
        for code in reversed(self.code):
            code.restore()
        python = self.receipt.python
        if install.is_system and Path(python).is_file():
            bytecode.precompile(install.folder, install.live_folder, self.receipt.laid, python)

    def restore_settings(self) -> None:
        for path, old in self.settings.items():
            if old:
                files.write(path, old.data, old.mode)
            elif path in self.absent:
                path.resolve().unlink(missing_ok=True)
