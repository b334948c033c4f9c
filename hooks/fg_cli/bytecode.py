"""Python's cache of compiled files. It trusts any whose header is right, even one cut short."""

from __future__ import annotations

import contextlib
import glob
import importlib.util
import marshal
import subprocess
from collections.abc import Iterable
from pathlib import Path

HEADER_BYTES = 16
# Apple's Python caches there, not beside the source.
APPLE_CACHE = "Library/Caches/com.apple.python"


def cached(source: Path) -> list[Path]:
    """What any Python has cached for a source file."""
    usual = source.parent / "__pycache__"
    apple = Path.home().joinpath(APPLE_CACHE, *source.parent.parts[1:])
    pattern = glob.escape(source.stem) + ".*.pyc"
    return [*usual.glob(pattern), *apple.glob(pattern)]


def forget(source: Path) -> None:
    if source.suffix != ".py":
        return
    for file in cached(source):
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
    return [source for source in sources if any(map(is_damaged, cached(source)))]


def precompile(folder: Path, live_folder: Path, names: Iterable[str], python: str) -> None:
    """Users cannot write bytecode beside root's files."""
    # This kind is checked by hash, as packaging changes dates.
    options = ["-q", "--invalidation-mode=checked-hash", "-s", str(folder), "-p", str(live_folder)]
    paths = [str(folder / name) for name in names if name.endswith(".py")]
    if paths:  # With none, compileall would compile all of Python's own library.
        command = [python, "-I", "-m", "compileall", *options, *paths]
        subprocess.run(command, stdin=subprocess.DEVNULL, check=False)
