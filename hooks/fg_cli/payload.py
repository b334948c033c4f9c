"""Lay the guard's own files down in a folder, upgrade them, and take them away."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from cursor_guardrail import EXCEPTIONS_FILE, HERE
from fg_cli import files
from fg_cli.errors import Problem
from fg_cli.receipt import RECEIPT, Receipt, fingerprint
from fg_hosts._configs import FORWARDER_MARK

Bundle = dict[str, bytes]  # by name within the folder

SOURCE = Path(HERE)  # hooks/ in a clone, site-packages from a wheel, or the CLI's own copy
SCRIPTS = ("cursor_guardrail.py", "agent_guardrail.py", "fg_start.py", "run_cursor_guardrail.ps1")
PACKAGES = ("fg_checks", "fg_hosts", "fg_cli", "fg_proxy")
ENTRIES = ("fg", "fg_start.py", "agent_guardrail.py", "cursor_guardrail.py")  # each may import those after it
STAGE_PREFIX = ".fg-next-"
FORWARDER = """import os, runpy, sys
here = os.path.dirname(os.path.abspath(__file__))
stage = os.path.join(here, {stage!r})
sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(here)]
sys.argv[:{paths}] = [os.path.join(stage, os.path.basename(path)) for path in [__file__, *sys.argv[1:{paths}]]]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@functools.cache  # An upgrade that runs from a stage removes that stage before it ends.
def bundle(packages: tuple[str, ...] = PACKAGES[:2]) -> Bundle:
    paths = [SOURCE / name for name in SCRIPTS]
    paths += [path for package in packages for path in sorted((SOURCE / package).glob("[!.]*.py"))]
    return {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in paths}


@functools.cache
def example_settings() -> str:
    for path in (SOURCE / "fg_cli" / "config.env.example", SOURCE.parent / "config.env.example"):
        if text := files.read(path):
            return text
    raise Problem(f"config.env.example is missing from the copy of fg in {SOURCE}. Fetch fg again.")


def damage(folder: Path, laid: dict[str, str]) -> tuple[list[str], list[str]]:
    """Those of these files that are missing, and those that have changed."""
    found = {name: files.read_bytes(folder / name) for name in laid}
    changed = [name for name, data in found.items() if data is not None and fingerprint(data) != laid[name]]
    return [name for name, data in found.items() if data is None], changed


def verify_source() -> None:
    """The CLI's own copy must be whole, or an install from it would take a check for one that was dropped."""
    if missing := damage(SOURCE, Receipt.load(SOURCE).laid)[0]:
        raise Problem(f"{SOURCE / missing[0]} is missing. Install from a fresh copy of fg. Nothing was changed.")


def put(path: Path, data: bytes) -> None:
    """Write one of our own files. A symlink in its place is replaced, since a project's may lead anywhere."""
    if files.read_bytes(path) != data:
        files.swap_in(path, data, 0o755 if data.startswith(b"#!") else 0o644)


def stale(folder: Path, wanted: Bundle) -> list[str]:
    return [name for name, data in wanted.items() if files.read_bytes(folder / name) != data]


def save_foreign(folder: Path, names: list[str], receipt: Receipt) -> list[Path]:
    """Back up those of these files that fg did not write, or that were edited since."""
    saved = []
    for name in names:
        data = files.read_bytes(folder / name)
        if data and fingerprint(data) != receipt.laid.get(name) and not data.startswith(FORWARDER_MARK.encode()):
            saved.append(files.back_up(folder / name, data, 0o600))
    return saved


def bridge(folder: Path, wanted: Bundle) -> None:
    """Send every entry to a whole copy of the new release, so that no event ever meets a mix of two releases."""
    stage = folder / (STAGE_PREFIX + fingerprint(b"".join(wanted.values())))
    laid = Receipt.load(folder).laid
    own_checks = [path.relative_to(folder).as_posix() for path in (folder / "fg_checks").glob("*")]
    for name in ("config.env", EXCEPTIONS_FILE, *own_checks):
        if name not in wanted and name not in laid and (folder / name).is_file():
            files.write(stage / name, (folder / name).read_bytes(), (folder / name).stat().st_mode & 0o777)
    for name, data in wanted.items():
        put(stage / name, data)
    for name in (name for name in ENTRIES if name in wanted):
        forwarder = FORWARDER.format(stage=stage.name, paths=2 if name == "fg_start.py" else 1)
        put(folder / name, (FORWARDER_MARK + forwarder).encode())


def lay_down(folder: Path, wanted: Bundle, receipt: Receipt) -> list[Path]:
    """Make a folder hold this release, and list it in the receipt. Return the backups that were made."""
    dropped = [name for name in receipt.laid if name not in wanted]
    changed = stale(folder, wanted) + dropped
    saved = save_foreign(folder, changed, receipt)
    if len(changed) > 1 and any((folder / name).exists() for name in ENTRIES):
        bridge(folder, wanted)
    for name in dropped:
        delete(folder, name)
    for name in sorted(wanted, key=lambda name: -ENTRIES.index(name) if name in ENTRIES else -len(ENTRIES)):
        if name in changed:
            delete_bytecode(folder / name)  # Python would keep it, were the size and the second the same.
        put(folder / name, wanted[name])
    receipt.laid = {name: fingerprint(data) for name, data in wanted.items()}
    tidy(folder)
    return saved


def delete_bytecode(path: Path) -> None:
    for cached in (path.parent / "__pycache__").glob(path.stem + ".*.pyc"):
        cached.unlink(missing_ok=True)


def delete(folder: Path, name: str) -> None:
    path = folder / name
    if path.parent.resolve() == folder.resolve() / os.path.dirname(name):  # not through a link to someone's clone
        path.unlink(missing_ok=True)
        delete_bytecode(path)


def tidy(folder: Path) -> None:
    for stage in folder.glob(STAGE_PREFIX + "*"):
        shutil.rmtree(stage, ignore_errors=True)
    for part in (folder, *(folder / package for package in PACKAGES)):
        files.sweep_folder(part)


def take_away(folder: Path, wanted: Bundle, spared: Collection[str] = ()) -> list[Path]:
    """Remove fg's files and no others. Return the backups of those that had been edited."""
    receipt = Receipt.load(folder)
    receipt.laid = {name: mark for name, mark in receipt.laid.items() if name not in spared}
    saved = save_foreign(folder, list(receipt.laid), receipt)
    differing = stale(folder, wanted)
    for name in {**receipt.laid, **wanted}:
        if name in receipt.laid or name not in differing:
            delete(folder, name)
    tidy(folder)
    (folder / RECEIPT).unlink(missing_ok=True)
    parts = [*(folder / package for package in PACKAGES), folder]
    files.remove_empty(*(path for part in parts for path in (part / "__pycache__", part)))
    return saved


def precompile(folder: Path, live_folder: Path, names: list[str], python: str) -> None:
    """Users cannot write bytecode beside root's files. This kind is checked by hash, as packaging changes dates."""
    options = ["-q", "--invalidation-mode=checked-hash", "-s", str(folder), "-p", str(live_folder)]
    paths = [str(folder / name) for name in names if name.endswith(".py")]
    subprocess.run([python, "-I", "-m", "compileall", *options, *paths], stdin=subprocess.DEVNULL, check=False)
