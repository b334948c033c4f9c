"""Python's cache of compiled files. It trusts any whose header is right, even one cut short."""

from __future__ import annotations

import contextlib
import importlib.util
import marshal
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

HEADER_BYTES = 16
# Apple's Python caches there, not beside the source.
APPLE_CACHE = "Library/Caches/com.apple.python"


def cached(sources: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each source with each file that any Python has cached for it."""
    by_folder: dict[Path, dict[str, Path]] = {}
    for source in sources:
        if source.suffix == ".py":
            by_folder.setdefault(source.parent, {})[source.stem] = source
    for folder, by_stem in by_folder.items():
        for cache in (folder / "__pycache__", Path.home().joinpath(APPLE_CACHE, *folder.parts[1:])):
            for file in list(cache.glob("*.*.pyc")):
                if (stem := file.name.partition(".")[0]) in by_stem:
                    yield by_stem[stem], file


def forget(*sources: Path) -> None:
    for _, file in cached(sources):
        # Root may have left it. The proof shows whether it matters.
        with contextlib.suppress(OSError):
            file.unlink()


def is_damaged(file: Path) -> bool:
    """Only the Python that wrote a file can read it, so another's counts as whole."""
    try:
        data = file.read_bytes()
        if len(data) >= HEADER_BYTES and data.startswith(importlib.util.MAGIC_NUMBER):
            marshal.loads(data[HEADER_BYTES:])
    except OSError:
        return False  # Python compiles the source instead.
    except (EOFError, ValueError, TypeError):
        return True
    return False


def damaged(sources: list[Path]) -> list[Path]:
    """Those of these source files whose bytecode cannot be loaded."""
    return sorted({source for source, file in cached(sources) if is_damaged(file)})


def precompile(folder: Path, live_folder: Path, names: Iterable[str], python: str) -> None:
    """Users cannot write bytecode beside root's files."""
    # This kind is checked by hash, as packaging changes dates.
    options = ["-q", "--invalidation-mode=checked-hash", "-s", str(folder), "-p", str(live_folder)]
    paths = [str(folder / name) for name in names if name.endswith(".py")]
    if paths:  # With none, compileall would compile all of Python's own library.
        command = [python, "-I", "-m", "compileall", *options, *paths]
        subprocess.run(command, stdin=subprocess.DEVNULL, check=False)
