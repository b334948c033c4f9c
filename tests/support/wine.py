"""A Windows profile under Wine, which runs the product with a real CPython for Windows.

Every Wine process has a network namespace with nothing in it. Wine's own `powershell` is a stub,
and it has no `py`, so programs made from windows_standins.py take those names.
"""

import contextlib
import copy
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.homes import ROOT, TOOLS, Home, denied, fake, need
from support.proxies import ECHO_SERVER, Program

# The suite runs on the oldest Python and on a current one, and so does its Windows part.
OLDEST, CURRENT = TOOLS / "conda-windows-oldest", TOOLS / "conda-windows-current"
PYTHON_FOLDER = OLDEST if sys.version_info < (3, 10) else CURRENT
PYTHON = r"C:\Python\python.exe"
FG = (PYTHON, "-I", "-S", r"C:\clone\fg")
SPACED_PYTHON = r"C:\Program Files\Zoë's $Python\python.exe"
# With `--dist loadgroup`, all tests that have this mark go to one worker, and share its prefix.
under_wine = pytest.mark.xdist_group("wine")
# Or Wine offers to download Mono and Gecko, writes menu entries, and waits after a crash.
SWITCHED_OFF = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
# Wine would put these keys' values over the variables that make a profile.
PROFILE_KEYS = (r"HKCU\Volatile Environment", r"HKCU\Environment")


def offline(*command):
    """Debian's Wine reserves no addresses ahead, so a random layout may take one that it needs."""
    as_root = [] if os.geteuid() == 0 else ["-r"]
    return [need("unshare"), *as_root, "-n", need("setarch"), "-R", *map(str, command)]


class Prefix:
    """A throw-away Wine installation."""

    def __init__(self, folder, screen):
        self.folder = folder
        self.drive = folder / "drive_c"
        self.env = {
            **screen,
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "PATH": "/usr/bin:/bin",
            "WINEPREFIX": str(folder),
            "WINEDEBUG": "-all,err+virtual",
            "WINEDLLOVERRIDES": SWITCHED_OFF,
        }

    def call(self, *command):
        """Wine's services inherit the output and stay, so it cannot be a pipe."""
        with open(self.folder / "setup.log", "ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            subprocess.run(offline(*command), env=self.env, check=True, timeout=300, **streams)

    def set_up(self):
        self.call("wine", "wineboot", "--init")
        self.call("wine", "winecfg", "-v", "win10")
        for key in PROFILE_KEYS:
            self.call("wine", "reg", "delete", key, "/f")
        for python in (PYTHON, SPACED_PYTHON):
            self.link_python(self.drive / python[3:].replace("\\", "/"))
        (self.drive / "tools").mkdir()
        shutil.copy(ECHO_SERVER, self.drive / "tools")
        shutil.copy(TOOLS / "windows-git" / "git.exe", self.drive / "tools")
        for name in ("powershell", "py"):
            (self.drive / "tools" / f"{name}.exe").write_bytes(stand_in(name))
        shutil.copytree(ROOT / "hooks", self.drive / "clone" / "hooks")
        for name in ("fg", "config.env.example"):
            shutil.copy(ROOT / name, self.drive / "clone")
        give_git_time(self.drive / "clone" / "hooks")

    def link_python(self, program):
        """The program itself is a copy, so that it takes this folder for its own."""
        program.parent.mkdir()
        shutil.copy(PYTHON_FOLDER / program.name, program)
        libraries = (PYTHON_FOLDER / "Library" / "bin").glob("*.dll")
        parts = [PYTHON_FOLDER / "Lib", PYTHON_FOLDER / "DLLs", *PYTHON_FOLDER.glob("*.dll")]
        for name, part in {part.name: part for part in [*libraries, *parts]}.items():
            (program.parent / name).symlink_to(part)


def give_git_time(hooks):
    """Wine starts a program slowly, so on a busy machine the guard would give up on git and ask."""
    for name in ("git", "repository", "snapshots"):
        module = hooks / "fg_workspace" / f"{name}.py"
        source, found = re.subn(r"(?m)^SECONDS = \d+", "SECONDS = 20", module.read_text())
        assert found, module
        module.write_text(source)


def stand_in(name):
    """A Windows program as pip makes them: its launcher, a #! line, and a zipped script."""
    launcher = CURRENT / "Lib/site-packages/pip/_vendor/distlib/t64.exe"
    source = Path(__file__).with_name("windows_standins.py").read_text()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("__main__.py", f"{source}\nsys.exit({name}(sys.argv[1:]))\n")
    return launcher.read_bytes() + f"#!{PYTHON} -I -S\n".encode() + archive.getvalue()


@contextlib.contextmanager
def running_prefix(folder, screen):
    for program in ("wine", OLDEST / "python.exe", CURRENT / "python.exe"):
        need(program)
    need(TOOLS / "windows-git" / "git.exe")
    prefix = Prefix(folder, screen)
    prefix.call("wineserver", "--persistent")
    try:
        prefix.set_up()
        yield prefix
    finally:
        prefix.call("wineserver", "--kill")  # only this prefix's
        prefix.call("wineserver", "--wait")
        shutil.rmtree(folder)  # It takes 700 MB.


class Profile(Home):
    """A user's folder on drive C. Its attributes are Linux paths, and `spelled` gives Windows's."""

    def __init__(self, prefix, name):
        super().__init__(prefix.drive / "users" / name)
        self.prefix = prefix
        local = self.path / "AppData" / "Local"
        self.state = local / "fg"
        self.env = {
            **prefix.env,
            "USERNAME": name,
            "USERPROFILE": self.spelled(self.path),
            "APPDATA": self.spelled(self.path / "AppData" / "Roaming"),
            "LOCALAPPDATA": self.spelled(local),
            "WINEPATH": r"C:\tools;C:\Python;" + self.spelled(self.path / ".local" / "bin"),
        }

    def spelled(self, path):
        return "C:\\" + str(path.relative_to(self.prefix.drive)).replace("/", "\\")

    def run(self, command, *args, **options):
        return super().run(offline("wine", *command), *args, **options)

    def start(self, *command):
        """A program that stays. Under Wine, Python cannot start with a Linux file as its stderr."""
        return Program(
            self, ["bash", "-c", 'exec "$@" 2> >(cat >&2)', "bash", *offline("wine", *command)]
        )

    def fg(self, *args, **options):
        return self.run([*FG, *args], **options)

    def git(self, *args):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        result = self.run(["git", *author, *args])
        assert result.returncode == 0, result.stderr
        return result.stdout

    def registered(self, event="beforeShellExecution"):
        return json.loads(self.hooks_json.read_text())["hooks"][event][0]["command"]

    def command(self, event):
        """The hook by its starter, which is much quicker than through both stand-ins."""
        scripts = [self.hooks / "fg_start.py", self.hooks / "cursor_guardrail.py"]
        return [PYTHON, "-I", "-S", *map(self.spelled, scripts)]

    def payload(self, event, **fields):
        """Cursor spells a workspace as /c:/Users/NAME/app."""
        root = "/c:/" + str(self.workspace.relative_to(self.prefix.drive))
        usual = {"workspace_roots": [root], "conversation_id": self.workspace.name}
        return super().payload(event, **{**usual, **fields})

    def in_new_repository(self, name):
        """This profile in a repository with one commit, and an ignored .env with its `password`."""
        user = copy.copy(self)
        user.workspace = self.path / name
        user.password = fake("{{password}}", seed=name)
        user.save(".gitignore", ".env*\r\n")
        user.save("src/app.py", "total = 1\r\n")
        user.save(".env", f"PORT=3000\r\nDB_PASSWORD={user.password}\r\n")
        user.git("init", "-q", "-b", "main")
        user.git("add", ".")
        user.git("commit", "-q", "-m", "Start")
        return user

    def save(self, name, text):
        """Write a file in the workspace."""
        return self.write(self.workspace / name, text)

    def broken_rules(self, commands):
        """The first rule that each command breaks, or nothing. A few hooks run at a time."""
        with ThreadPoolExecutor(4) as pool:
            return dict(zip(commands, map(rule_of, pool.map(self.shell, commands))))


def rule_of(reply):
    if not denied(reply):
        return ""
    return re.search(r"\(([\w.-]+)\)", reply["user_message"])[1]
