"""What the tests of install, uninstall, configure and doctor share."""

import json
import os
import pty
import select
import shutil
import subprocess

from fg_cli.jsonc import Document
from support import PYTHON, ROOT

KEY, PROJECT = "FIRERAVEN_GUARDRAILS_API_KEY", "FIRERAVEN_PROJECT_ID"
FILES = {
    "cursor": ".cursor/hooks.json",
    "claude": ".claude/settings.json",
    "gemini": ".gemini/settings.json",
    "windsurf": ".codeium/windsurf/hooks.json",
    "devin": ".config/devin/config.json",
    "codex": ".codex/hooks.json",
    "copilot": ".copilot/hooks/fg.json",
}


def said(result, code=0):
    output = result.stdout + result.stderr
    assert result.returncode == code and "Traceback" not in output, output
    return output


def text(path):
    return path.read_bytes().decode()


def parsed(path):
    return Document(text(path)).get()


def own(path, event="beforeShellExecution"):
    return [entry for entry in parsed(path)["hooks"].get(event, []) if "fg_start.py" in entry.get("command", "")]


def tree(folder):
    """Every file's bytes and mode, apart from bytecode and state."""
    paths = [path for path in folder.rglob("*") if path.is_file() and not {"__pycache__", "state"} & set(path.parts)]
    return {path.relative_to(folder).as_posix(): (path.read_bytes(), path.stat().st_mode) for path in paths}


def answer(home, command, shell="cat .env", **options):
    """What a registered Cursor command says to a shell command."""
    payload = json.dumps(home.payload("beforeShellExecution", command=shell))
    return json.loads(home.run(["/bin/sh", "-c", command], payload, **options).stdout)


def release(folder):
    """A copy of the source, to be changed into another release."""
    shutil.copytree(ROOT / "hooks", folder / "hooks", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("fg", "config.env.example"):
        shutil.copy(ROOT / name, folder)
    return folder


def on_terminal(home, args, answers, piped=True):
    """Run fg with a terminal of its own, type each answer at a question, and return the exit code and the screen."""
    ours, theirs = pty.openpty()
    adopt = "import fcntl, os, sys, termios; fcntl.ioctl(1, termios.TIOCSCTTY); os.execv(sys.argv[1], sys.argv[1:])"
    streams = {"stdin": subprocess.DEVNULL if piped else theirs, "stdout": theirs, "stderr": theirs}
    command = [PYTHON, "-c", adopt, PYTHON, ROOT / "fg", *args]
    screen, answers = "", list(answers)
    with subprocess.Popen(command, env=home.env, cwd=home.workspace, start_new_session=True, **streams) as process:
        os.close(theirs)
        try:
            while select.select([ours], [], [], 60)[0] and (chunk := os.read(ours, 4096)):
                screen += chunk.decode()
                if screen.endswith("): "):
                    os.write(ours, answers.pop(0).encode())
        except OSError:  # Linux ends a terminal's output with an error.
            process.wait(60)
        finally:
            os.close(ours)
    return process.returncode, screen
