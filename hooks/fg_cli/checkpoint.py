"""A way back for an install that cannot prove itself."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from fg_cli import bytecode, files, payload
from fg_cli.errors import Problem
from fg_cli.installs import Install
from fg_cli.receipt import RECEIPT, Receipt


@dataclass
class Content:
    data: bytes
    mode: int


def content(path: Path) -> Content | None:
    try:
        data = files.read_bytes(path)
    except Problem:
        return None  # Install moves it aside, or stops before it writes there.
    return None if data is None else Content(data, path.stat().st_mode & 0o777)


class Checkpoint:
    """All that an install may change before its proof. The host's file waits for that."""

    def __init__(self, install: Install) -> None:
        self.install, folder = install, install.folder
        self.receipt = Receipt.load(folder)
        names = [*payload.bundle(), *payload.written(folder), RECEIPT]
        self.code = {name: content(folder / name) for name in names}
        settings = (install.config, install.exceptions, folder / ".gitignore")
        self.settings = {path: content(path) for path in settings}
        self.absent = [path for path in settings if not path.exists()]
        self.backups = {backup for name in names for backup in files.backups(folder / name)}
        self.new_folders = [path for path in (folder, *folder.parents) if not path.exists()]

    def restore(self) -> None:
        self.restore_settings()
        entries = [old.data for name, old in self.code.items() if old and name in payload.ENTRIES]
        self.restore_code(bridged=bool(entries))
        if not any(
            map(payload.is_forwarder, entries)
        ):  # An upgrade that was killed still needs its stage.
            payload.tidy(self.install.folder)
        files.remove_empty(*self.new_folders)
        if self.install.scope == "system" and Path(self.receipt.python).is_file():
            names = list(self.receipt.laid)
            bytecode.precompile(
                self.install.folder, self.install.live_folder, names, self.receipt.python
            )

    def restore_settings(self) -> None:
        for path, old in self.settings.items():
            if old:
                files.write(path, old.data, old.mode)
            elif path in self.absent:
                path.resolve().unlink(missing_ok=True)

    def restore_code(self, bridged: bool) -> None:
        folder = self.install.folder
        changed = [name for name, old in self.code.items() if content(folder / name) != old]
        if changed and bridged:
            payload.bridge(folder, payload.bundle())
        for name in payload.in_order(self.code):
            path, old = folder / name, self.code[name]
            if content(path) == old:
                continue
            if old is None:
                payload.delete(folder, name)
                continue
            files.swap_in(path, old.data, old.mode)
            bytecode.forget(path)
        for name, old in self.code.items():
            for backup in set(files.backups(folder / name)) - self.backups:
                if old and files.holds(backup, old.data):
                    backup.unlink()
