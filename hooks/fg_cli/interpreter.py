"""Find a Python that works now and will stay: no version manager's shim or virtual environment."""

from __future__ import annotations

import functools
import json
import os
import stat
import subprocess
import sys
from pathlib import Path

from cursor_guardrail import unique
from fg_cli.errors import Problem

# These belong to the system or its package manager, and keep their names across upgrades.
SYSTEM_PYTHON = "/usr/bin/python3"
STEADY = (SYSTEM_PYTHON, "/opt/homebrew/bin/python3", "/usr/local/bin/python3")
APPLE_TOOLS = ("/Library/Developer/CommandLineTools/usr/bin/python3", "/Applications/Xcode.app")
QUESTION = """import _blake2, json, ssl, sys
assert sys.version_info >= (3, 9)
virtual = sys.prefix != sys.base_prefix
print(json.dumps([sys.executable, virtual, getattr(sys, "_base_executable", "")]))"""
# OpenSSL loads a file of roots at once, but looks in a folder of them only on need.
ROOTS_QUESTION = """import glob, os, ssl
paths = ssl.get_default_verify_paths()
folders = os.environ.get(paths.openssl_capath_env, paths.openssl_capath).split(os.pathsep)
in_folder = any(glob.glob(os.path.join(glob.escape(folder), "*.0")) for folder in folders if folder)
print(in_folder or ssl.create_default_context().cert_store_stats()["x509"] > 0)"""


def output_of(*command: str) -> bytes:
    """Nothing, if the program does not work."""
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=True
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return b""
    return result.stdout


@functools.cache
def ask(program: str, *options: str) -> str:
    """Run a Python, and return the lasting one behind it, or nothing if it does not work."""
    try:
        executable, virtual, base = json.loads(output_of(program, *options, "-I", "-c", QUESTION))
    except ValueError:
        return ""
    if not virtual:
        return program if program in STEADY else str(executable)
    for outside in (base, os.path.realpath(executable)):
        if outside and outside != executable:
            return ask(outside)
    return ""


@functools.cache
def lacks_roots(python: str) -> bool:
    """Has it no root certificates when it is started as the hook is?

    One that does not work at all does not count, as other checks name that.
    """
    return output_of(python, "-I", "-S", "-c", ROOTS_QUESTION).strip() == b"False"


def candidates() -> list[str]:
    name = "python.exe" if sys.platform == "win32" else "python3"
    on_path = [os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder)]
    others = [sys.executable, *on_path]
    if sys.platform == "win32":
        return others
    if sys.platform != "darwin":
        return [*STEADY, *others]
    packaged = [path for path in STEADY if path != SYSTEM_PYTHON]
    # Apple's Python needs the developer tools, which an OS upgrade removes, so it comes late.
    # Without them it only opens a window that offers to fetch them.
    if any(map(os.path.exists, APPLE_TOOLS)):
        return [*packaged, SYSTEM_PYTHON, *others]
    return [path for path in (*packaged, *others) if path != SYSTEM_PYTHON]


def is_roots_alone(path: Path) -> bool:
    """Root owns it, and others may run or enter it but not change it."""
    status = path.stat()
    others_may = status.st_mode & (stat.S_IWOTH | stat.S_IXOTH)
    return status.st_uid == 0 and others_may == stat.S_IXOTH


def shared_safely(python: str) -> bool:
    """Can every user run it, and only root replace it?"""
    path = Path(python)
    if sys.platform == "win32":
        return not path.is_relative_to(Path.home())
    target = path.resolve()
    return all(map(is_roots_alone, [path, *path.parents, target, *target.parents]))


def lasting_python(earlier: str = "", shared: bool = False, tls: bool = False) -> str:
    """`earlier` is kept while it works. `shared` is for a system install.

    With `tls`, one that has root certificates goes before any that has none.
    """
    rootless = []
    for path in filter(os.path.isfile, unique([earlier, *candidates()])):
        python = ask(path)
        if not python or (shared and not shared_safely(python)):
            continue
        if not (tls and lacks_roots(python)):
            return python
        rootless.append(python)
    if rootless:
        return rootless[0]
    kind = "outside a virtual environment"
    if shared:
        kind = "that every user can run and only root can change"
    raise Problem(
        f"Found no working Python 3.9 or newer {kind}. Install one, or name one with --python PATH."
    )


def named_python(path: str) -> str:
    if not (python := ask(path)):
        raise Problem(f"{path} is not a working Python 3.9 or newer with the ssl module.")
    return python
