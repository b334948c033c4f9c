"""Lay the guard's own files down in a folder, upgrade them, and take them away."""

from __future__ import annotations

import functools
import os
import re
import shutil
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cursor_guardrail import EXCEPTIONS_FILE, HERE, RECEIPT, unique
from fg_cli import bytecode, files
from fg_cli.errors import Problem
from fg_cli.receipt import Receipt, fingerprint
from fg_hosts.starts import FORWARDER_MARK, STARTER

Bundle = dict[str, bytes]  # by name within the folder

SOURCE = Path(HERE)  # hooks/ in a clone, site-packages from a wheel, or the CLI's own copy
SCRIPTS = ("cursor_guardrail.py", "agent_guardrail.py", "fg_start.py", "run_cursor_guardrail.ps1")
# A release has whichever of these folders it needs.
HOOK_PACKAGES = ("fg_checks", "fg_hosts", "fg_workspace", "fg_shell", "fg_rules", "fg_advisories")
# What masks the output of Claude Code's commands.
FILTER_FILES = (
    "beginnings.py",
    "coding.py",
    "known.py",
    "live.py",
    "memory.py",
    "notices.py",
    "output_masks.py",
    "pipes.py",
    "relay.py",
    "shell_filter.py",
    "stream.py",
)
PACKAGES = (*HOOK_PACKAGES, "fg_cli", "fg_proxy")
# Each may import those after it.
ENTRIES = ("fg", "fg_start.py", "agent_guardrail.py", "cursor_guardrail.py")
SETTINGS_FILES = ("config.env", EXCEPTIONS_FILE)
STAGE_PREFIX = ".fg-next-"
MARKS = (".gitattributes", ".gitignore", ".ignore")  # of a project's copy
STAGE_CONTENTS = {*SCRIPTS, *ENTRIES, *PACKAGES, *SETTINGS_FILES, *MARKS, RECEIPT, "__pycache__"}
FORWARDER = """import os, runpy, sys
here = os.path.dirname(os.path.abspath(__file__))
stage = os.path.join(here, {stage!r})
sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(here)]
if __name__ == "__main__":
    sys.argv[0] = __file__
    sys.argv[:{paths}] = [os.path.join(stage, os.path.basename(at)) for at in sys.argv[:{paths}]]
    runpy.run_path(sys.argv[0], run_name="__main__")
else:  # A project's loader imports the hook.
    sys.path.append(stage)
    del sys.modules[__name__]
    __import__(__name__)
"""


@functools.cache  # An upgrade that runs from a stage removes that stage before it ends.
def bundle(packages: tuple[str, ...] = HOOK_PACKAGES) -> Bundle:
    paths = [SOURCE / name for name in SCRIPTS]
    paths += [SOURCE / "fg_proxy" / name for name in FILTER_FILES]
    paths += [path for package in packages for path in sorted((SOURCE / package).glob("[!.]*.py"))]
    return {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in paths}


@functools.cache
def example_settings() -> str:
    for path in (SOURCE / "fg_cli" / "config.env.example", SOURCE.parent / "config.env.example"):
        if text := files.read(path):
            return text
    raise Problem(f"config.env.example is missing from the copy of fg in {SOURCE}. Fetch fg again.")


@dataclass
class Damage:
    missing: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)


def damage(folder: Path, laid: dict[str, str]) -> Damage:
    found = Damage()
    for name, mark in laid.items():
        data = files.read_bytes(folder / name)
        if data is None:
            found.missing.append(name)
        elif fingerprint(data) != mark:
            found.changed.append(name)
    return found


def fingerprints(wanted: Bundle) -> dict[str, str]:
    return {name: fingerprint(data) for name, data in wanted.items()}


def sources(folder: Path) -> list[Path]:
    """All the Python that the guard in a folder may load, the user's own checks too."""
    inner = [path for package in PACKAGES for path in sorted((folder / package).glob("*.py"))]
    return [*(folder / name for name in SCRIPTS if name.endswith(".py")), *inner]


def verify_source() -> None:
    """The CLI's own copy must be whole, or an install would take a lost check for a dropped one."""
    found = damage(SOURCE, Receipt.load(SOURCE).laid)
    fix = "Install from a fresh copy of fg. Nothing was changed."
    if found.missing:
        raise Problem(f"{SOURCE / found.missing[0]} is missing. {fix}")
    if found.changed:
        raise Problem(f"{SOURCE / found.changed[0]} has changed. {fix}")


def as_content(data: bytes) -> files.Content:
    return files.Content(data, 0o755 if data.startswith(b"#!") else 0o644)


def put_all(folder: Path, wanted: Bundle) -> None:
    """Write our own files. A symlink there is replaced: a project's may lead anywhere."""
    files.swap_all_in({folder / name: as_content(wanted[name]) for name in stale(folder, wanted)})


def put(path: Path, data: bytes) -> None:
    put_all(path.parent, {path.name: data})


def stale(folder: Path, wanted: Bundle) -> list[str]:
    return [name for name, data in wanted.items() if files.read_bytes(folder / name) != data]


def is_stage(path: Path) -> bool:
    """A stage is named by a fingerprint, and has only fg's names in it."""
    if not re.fullmatch("[0-9a-f]{16}", path.name.removeprefix(STAGE_PREFIX)):
        return False
    if not path.is_dir() or path.is_symlink():
        return False
    others = set(os.listdir(path)) - STAGE_CONTENTS
    return all(name.startswith(files.TEMPORARY_PREFIX) for name in others)


def stages(folder: Path) -> list[Path]:
    """The copies that upgrades made here."""
    return [path for path in folder.glob(STAGE_PREFIX + "*") if is_stage(path)]


def written(folder: Path) -> dict[str, set[str]]:
    """The fingerprints of what fg put here, by name. An upgrade that was killed counts too."""
    known: dict[str, set[str]] = {}
    for place in (folder, *stages(folder)):
        for name, mark in Receipt.load(place).laid.items():
            known.setdefault(name, set()).add(mark)
    return known


def is_forwarder(data: bytes | None) -> bool:
    return data is not None and data.startswith(FORWARDER_MARK.encode())


def save_foreign(folder: Path, names: Iterable[str]) -> list[Path]:
    """Back up those of these files that fg did not write, or that were edited since."""
    known = written(folder)
    saved = []
    for name in names:
        data = files.read_bytes(folder / name)
        if data and fingerprint(data) not in known.get(name, ()) and not is_forwarder(data):
            saved.append(files.back_up(folder / name, data, files.PRIVATE))
    return saved


def clear_the_way(folder: Path, wanted: Bundle) -> list[Path]:
    """Rename what has one of fg's names and cannot be read, such as a folder in a file's place."""
    paths = [folder / name for name in wanted]
    parents = unique(path.parent for path in paths if path.parent != folder)
    obstacles = [path for path in parents if os.path.lexists(path) and not path.is_dir()]
    obstacles += [path for path in paths if path.exists() and not files.is_readable(path)]
    if Receipt.is_damaged(folder):
        obstacles.append(folder / RECEIPT)
    return [files.move_aside(path) for path in obstacles]


def users_files(folder: Path, wanted: Bundle) -> list[str]:
    """What the hook needs there besides a release: the settings, and the user's own checks."""
    ours = {*wanted, *written(folder)}
    checks = [path.relative_to(folder).as_posix() for path in (folder / "fg_checks").glob("*")]
    names = [name for name in (*SETTINGS_FILES, *checks) if name not in ours]
    return [name for name in names if (folder / name).is_file()]


def forwarder(entry: str, stage: Path) -> bytes:
    paths = 2 if entry == STARTER else 1  # The starter's argument is a path in the folder too.
    return (FORWARDER_MARK + FORWARDER.format(stage=stage.name, paths=paths)).encode()


def bridge(folder: Path, wanted: Bundle) -> None:
    """Send every entry to a whole copy of the new release, so that no event meets a mix of two."""
    stage = folder / (STAGE_PREFIX + fingerprint(b"".join(wanted.values())))
    for name in users_files(folder, wanted):
        original = folder / name
        files.write(stage / name, original.read_bytes(), files.permissions(original))
    bytecode.forget(*(stage / name for name in wanted))
    put_all(stage, wanted)
    Receipt(laid=fingerprints(wanted)).save(stage)
    for entry in ENTRIES:
        if entry in wanted:
            put(folder / entry, forwarder(entry, stage))
            bytecode.forget(folder / entry)


def in_order(names: Iterable[str]) -> list[str]:
    """The order in which to replace a folder's files behind a bridge.

    The hook denies if its receipt lists a check that is missing. So the receipt follows the checks,
    and the entries, which bring events back to the folder, come last.
    """
    last = [RECEIPT, *reversed(ENTRIES)]
    given = list(names)
    return [name for name in given if name not in last] + [name for name in last if name in given]


def lay_down(folder: Path, wanted: Bundle, receipt: Receipt) -> list[Path]:
    """Make a folder hold this release and its receipt, and return the backups. `tidy` follows."""
    saved = clear_the_way(folder, wanted)
    if not Receipt.is_in(folder):
        receipt.save(folder)  # so that uninstall finds what a killed install leaves
    dropped = [name for name in written(folder) if name not in wanted]
    changed = stale(folder, wanted) + dropped
    saved += save_foreign(folder, changed)
    if changed and any((folder / name).exists() for name in ENTRIES):
        bridge(folder, wanted)
    delete(folder, *dropped)
    # Bytecode may be damaged, and Python would keep it for a source of the same size and second.
    bytecode.forget(*sources(folder))
    receipt.laid = fingerprints(wanted)
    put_all(folder, {name: data for name, data in wanted.items() if name not in ENTRIES})
    receipt.save(folder)
    put_all(folder, {name: wanted[name] for name in in_order(wanted) if name in ENTRIES})
    return saved


def delete(folder: Path, *names: str) -> None:
    # A way through a link may lead to someone's clone.
    inner = {os.path.dirname(name) for name in names}
    linked = {name for name in inner if (folder / name).resolve() != folder.resolve() / name}
    paths = [folder / name for name in names if os.path.dirname(name) not in linked]
    for path in paths:
        path.unlink(missing_ok=True)
    bytecode.forget(*paths)


def tidy(folder: Path) -> None:
    """Remove what only an upgrade needed, and the folders that it left empty."""
    for stage in stages(folder):
        shutil.rmtree(stage, ignore_errors=True)
    for part in (*(folder / package for package in PACKAGES), folder):
        files.sweep_folder(part)
        files.remove_empty(part / "__pycache__", part)


def take_away(folder: Path, wanted: Bundle, spared: Collection[str] = ()) -> list[Path]:
    """Remove fg's files and no others. Return the backups of those that had been edited."""
    laid = [name for name in written(folder) if name not in spared]
    saved = save_foreign(folder, laid)
    differing = stale(folder, wanted)
    delete(folder, *laid, *(name for name in wanted if name not in differing))
    tidy(folder)
    (folder / RECEIPT).unlink(missing_ok=True)
    files.remove_empty(folder)
    return saved
