"""Find a Python that works now and will stay: no version manager's shim, and no virtual environment."""

from __future__ import annotations

import functools
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from fg_cli.errors import Problem

# These belong to the system or its package manager, and keep their names across upgrades.
STEADY = ("/usr/bin/python3", "/opt/homebrew/bin/python3", "/usr/local/bin/python3")
APPLE_TOOLS = ("/Library/Developer/CommandLineTools/usr/bin/python3", "/Applications/Xcode.app")
QUESTION = """import _blake2, json, ssl, sys
assert sys.version_info >= (3, 9)
print(json.dumps([sys.executable, sys.prefix != sys.base_prefix, getattr(sys, "_base_executable", "")]))"""
# OpenSSL loads a file of roots at once, but looks in a folder of them only on need.
ROOTS_QUESTION = """import glob, os, ssl
paths = ssl.get_default_verify_paths()
folders = os.environ.get(paths.openssl_capath_env, paths.openssl_capath).split(os.pathsep)
in_folder = any(glob.glob(os.path.join(glob.escape(folder), "*.0")) for folder in folders if folder)
print(in_folder or ssl.create_default_context().cert_store_stats()["x509"] > 0)"""


@functools.cache
def ask(*command: str) -> str:
    """Run a Python, and return the lasting one behind it, or nothing if it does not work."""
    try:
        result = subprocess.run(
            [*command, "-I", "-c", QUESTION],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
            check=True,
        )
        executable, virtual, base = json.loads(result.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""
    if not virtual:
        return command[0] if command[0] in STEADY else str(executable)
    outside = [path for path in (base, os.path.realpath(executable)) if path and path != executable]
    return ask(outside[0]) if outside else ""


@functools.cache
def lacks_roots(python: str) -> bool:
    """Has it no root certificates when it is started as the hook is?"""
    command = [python, "-I", "-S", "-c", ROOTS_QUESTION]
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=True
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return False  # It does not work at all, which other checks name.
    return result.stdout.strip() == b"False"


def candidates() -> Iterator[str]:
    # Without Apple's developer tools, /usr/bin/python3 only opens a window that offers to fetch them.
    stub = sys.platform == "darwin" and not any(map(os.path.exists, APPLE_TOOLS))
    name = "python.exe" if sys.platform == "win32" else "python3"
    on_path = [os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder)]
    steady = (
        (*STEADY[1:], STEADY[0]) if sys.platform == "darwin" else STEADY
    )  # An OS upgrade removes those tools.
    yield from (
        path for path in (*steady, sys.executable, *on_path) if not (stub and path == STEADY[0])
    )


def shared_safely(python: str) -> bool:
    """Can every user run it, and only root replace it?"""
    if sys.platform == "win32":
        return not Path(python).is_relative_to(Path.home())
    places = [
        place for path in (Path(python), Path(python).resolve()) for place in (path, *path.parents)
    ]
    return all(
        (status := place.stat()).st_uid == 0 and status.st_mode & 0o003 == 0o001 for place in places
    )


def lasting_python(earlier: str = "", shared: bool = False, tls: bool = False) -> str:
    """`earlier` is kept while it works. `shared` is for a system install.

    With `tls`, one that has root certificates goes before any that has none.
    """
    rootless = ""
    for path in dict.fromkeys([earlier, *candidates()]):
        if os.path.isfile(path) and (python := ask(path)) and (not shared or shared_safely(python)):
            if not (tls and lacks_roots(python)):
                return python
            rootless = rootless or python
    if rootless:
        return rootless
    kind = (
        "that every user can run and only root can change"
        if shared
        else "outside a virtual environment"
    )
    raise Problem(
        f"Found no working Python 3.9 or newer {kind}. Install one, or name one with --python PATH."
    )


def named_python(path: str) -> str:
    if not (python := ask(path)):
        raise Problem(f"{path} is not a working Python 3.9 or newer with the ssl module.")
    return python
