"""What the tests of install, uninstall, configure and doctor share."""

import io
import json
import os
import pty
import re
import select
import shlex
import shutil
import subprocess
import tarfile
from typing import NamedTuple

import pytest

from fg_cli.jsonc import Document
from fg_hosts.catalogue import HOSTS
from fg_hosts.codex_setup import trust_hash
from fg_hosts.probes import Output, Probe
from support.homes import PYTHON, ROOT, need

FIRST_RELEASE = "6dc704c23fb3ad4b5d902a10653614a34d5fc3c5"  # 0.1.0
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
ADOPT_TERMINAL = """import fcntl, os, sys, termios
fcntl.ioctl(1, termios.TIOCSCTTY)
os.execv(sys.argv[1], sys.argv[1:])
"""


class Reply(NamedTuple):
    verdict: str
    text: str


def said(result, code=0):
    output = result.stdout + result.stderr
    assert result.returncode == code and "Traceback" not in output, output
    return output


def text(path):
    return path.read_bytes().decode()


def parsed(path):
    return Document(text(path)).get()


def own(path, event="beforeShellExecution"):
    return [
        entry
        for entry in parsed(path)["hooks"].get(event, [])
        if "fg_start.py" in entry.get("command", "")
    ]


def tree(folder):
    """Every file's bytes and mode, apart from bytecode and state."""
    paths = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not {"__pycache__", "state"} & set(path.parts)
    ]
    return {
        path.relative_to(folder).as_posix(): (path.read_bytes(), path.stat().st_mode)
        for path in paths
    }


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


def first_release(folder):
    """0.1.0, from the repository's history. Without that a test skips, or in CI fails."""
    command = [need("git"), "-c", "safe.directory=*", "-C", ROOT, "archive", FIRST_RELEASE]
    result = subprocess.run(command, capture_output=True, check=False)
    if result.returncode:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(
            f"needs commit {FIRST_RELEASE[:7]} in this repository's history: git fetch --unshallow"
        )
    with tarfile.open(fileobj=io.BytesIO(result.stdout)) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


def git(home, *args, **options):
    author = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    return said(home.run([need("git"), *author, *args], **options))


def hooks_of(home, name):
    """A user install's folder."""
    return (home.path / FILES[name].removesuffix("/fg.json")).parent / "hooks"


def register(home, name, commands):
    """Write a host's file as other tools would, with these commands on one of its gates."""
    host = HOSTS[name]
    handlers = [{"type": "command", host.command_key: command} for command in commands]
    config = {"version": host.version} if host.version else {}
    config["hooks"] = {host.gates[1]: [host.entry(handler) for handler in handlers]}
    return home.write(FILES[name], json.dumps(config, indent=2))


def commands_in(file, name):
    return [HOSTS[name].command(handler.body) for handler in HOSTS[name].handlers(parsed(file))]


def verdict(home, name, kind, what, file=None, stage=""):
    """What the host makes of its last entry's reply to a prompt, a command or a path."""
    host = HOSTS[name]
    subject = {"path" if kind == "read" else "text": what}
    event = host.probe(Probe(kind, "chat-1", str(home.workspace), **subject))
    handlers = host.handlers(parsed(file or home.path / FILES[name]))
    last = [handler for handler in handlers if handler.event == event.name][-1]
    command = host.command(last.body).replace(" /etc/", f" {stage}/etc/")
    result = home.run(["/bin/sh", "-c", command], json.dumps(event.payload))
    outcome = host.outcome(Output(result.stdout, result.stderr, result.returncode))
    return Reply(outcome.verdict, outcome.text)


def assert_guards(home, name, **place):
    assert verdict(home, name, "shell", "ls", **place).verdict == "pass"
    assert "(credential.read)" in verdict(home, name, "shell", "cat .env", **place).text


def trust_codex(home):
    """Save what Codex saves when the user approves every hook."""
    file = home.path / FILES["codex"]
    lines = []
    for handler in HOSTS["codex"].handlers(parsed(file)):
        event = re.sub("(?<=[a-z])(?=[A-Z])", "_", handler.event).lower()
        mark = trust_hash(event, handler.body, handler.body["command"])
        lines.append(f'[hooks.state."{file}:{event}:{handler.entry_at}:{handler.at}"]')
        lines.append(f'trusted_hash = "{mark}"')
    home.write(".codex/config.toml", "\n".join(lines) + "\n")


def named_command(message, verb):
    """The words of the first `fg-hooks VERB` that a message tells the user to run."""
    return shlex.split(re.search(f"`(fg-hooks {verb}[^`]*)`", message)[1])


def on_terminal(home, args, answers, piped=True):
    """Run fg on a terminal of its own, and type the answers. Return its exit code and screen."""
    ours, theirs = pty.openpty()
    streams = {"stdin": subprocess.DEVNULL if piped else theirs, "stdout": theirs, "stderr": theirs}
    command = [PYTHON, "-c", ADOPT_TERMINAL, PYTHON, ROOT / "fg", *args]
    screen = ""
    answers = list(answers)
    with subprocess.Popen(
        command, env=home.env, cwd=home.workspace, start_new_session=True, **streams
    ) as process:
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
