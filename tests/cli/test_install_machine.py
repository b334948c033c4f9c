"""The machine around an install: its agents, its home folder and its Pythons."""

import json
import os
import shutil
import sysconfig
from pathlib import Path

import pytest

from fg_cli import interpreter
from support.homes import PYTHON, ROOT
from support.installing import (
    FILES,
    KEY,
    PROJECT,
    assert_guards,
    commands_in,
    named_command,
    on_terminal,
    said,
    text,
    tree,
)

# ---- Agents


@pytest.mark.parametrize("sign", ["folder", "program"])
def test_an_agent_that_is_found_and_unguarded_is_named_with_its_command(home, sign):
    (home.path / ".claude").mkdir() if sign == "folder" else home.program("claude", "")
    install, doctor = said(home.fg("install", "--local")), said(home.fg("doctor"))
    for output in (install, doctor):
        assert "Claude Code is on this machine, and is not guarded" in output
    assert doctor.endswith("No agent that was found on this machine is guarded: Claude Code.\n")
    checks = json.loads(said(home.fg("doctor", "--json")))["checks"]
    (row,) = (row for row in checks if row["check"] == "unguarded")
    assert row["status"] == "warning" and row["fix"] in install
    said(home.run(named_command(row["fix"], "install")))
    assert_guards(home, "claude")
    assert said(home.fg("doctor")).endswith("Found no problem.\n")


def test_only_the_unguarded_are_named_and_what_uninstall_leaves_is_no_agent(home):
    for name in ("claude", "codex", "gemini"):
        home.program(name, "")
    assert (
        "--agent claude`" in said(home.fg("doctor"), 1).partition("not installed")[2].split("\n")[1]
    )
    home.install("--agent", "claude,cursor,copilot")
    said(home.fg("uninstall", "--agent", "cursor,copilot"))
    assert said(home.fg("doctor")).endswith(
        "What is installed works. Not guarded: Gemini CLI, Codex.\n"
    )
    output = said(home.fg("install", "--project", "--local", "--agent", "gemini"))
    assert output.count("is not guarded") == 1
    assert "`fg-hooks install --agent codex --project`" in output


def test_an_answer_on_the_terminal_changes_no_host_that_has_its_key(home):
    said(home.fg("install", "--agent", "cursor,claude"))
    config = home.write(".claude/hooks/config.env", before := f"{KEY}=key-1\n{PROJECT}=p\n")
    assert on_terminal(home, ["install"], ["\n"])[0] == 0
    assert "FG_BACKEND=local" in text(home.config) and text(config) == before


# ---- The home folder

COMMANDS = [
    "install --local",
    "install --local --project",
    "uninstall",
    "configure FG_AUDIT=on",
    "doctor",
    "check ls",
    "allow credential.read --path .env",
    "log",
    "mask",
    "mcp-wrap --local mcp.json",
    "mcp-proxy --local -- true",
    "mcp-server --local",
]
# Runs fg with no HOME, as an account whose folder is the first argument. With none, it has no
# passwd entry.
ACCOUNT = """import os, pwd, runpy, sys, types
folder = sys.argv.pop(1)
pwd.getpwuid = lambda uid: types.SimpleNamespace(pw_dir=folder) if folder else {}[uid]
del sys.argv[0], os.environ["HOME"]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.parametrize("case", ["no account", "no folder", "", ".", "~", "dev/home"])
def test_without_a_home_every_command_refuses_before_any_write(home, tmp_path, case):
    home.write("app/mcp.json", '{"mcpServers": {"a": {"command": "cat"}}}')
    before = tree(tmp_path), sorted(tmp_path.rglob("*"))
    accounts = {"no account": "", "no folder": tmp_path / "nonexistent"}
    start = [PYTHON, "-c", ACCOUNT, accounts[case]] if case in accounts else [PYTHON]
    for command in COMMANDS:
        result = home.run([*start, ROOT / "fg", *command.split()], env={"HOME": case})
        assert "Set it to your home folder's full path" in said(result, 1)
    assert (tree(tmp_path), sorted(tmp_path.rglob("*"))) == before
    assert "usage" in said(home.run([*start, ROOT / "fg", "install", "--help"], env={"HOME": case}))


def test_with_no_variable_the_accounts_folder_is_the_home(home):
    for command in ("install --local", "doctor"):
        said(home.run([PYTHON, "-c", ACCOUNT, home.path, ROOT / "fg", *command.split()]))
    assert_guards(home, "cursor")
    assert not list(home.workspace.iterdir())


@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9"), "back\\slash"])
def test_a_home_that_a_hosts_file_cannot_name_is_refused(home, tmp_path, name):
    odd = tmp_path / "users" / name
    odd.mkdir(parents=True)
    home.write("app/mcp.json", '{"mcpServers": {"a": {"command": "cat"}}}')
    before = tree(tmp_path), sorted(tmp_path.rglob("*"))
    for command in ("install --local --agent " + ",".join(FILES), "mcp-wrap --local mcp.json"):
        assert "fg cannot use the path" in said(
            home.fg(*command.split(), env={"HOME": str(odd)}), 1
        )
    assert (tree(tmp_path), sorted(tmp_path.rglob("*"))) == before
    for command in COMMANDS:
        result = home.fg(*command.split(), env={"HOME": str(odd)})
        assert result.returncode in (0, 1) and "Traceback" not in result.stderr
    assert list(odd.parent.iterdir()) == [odd]
    (tmp_path / "plain").symlink_to(odd)  # as the message says
    said(home.fg("install", "--local", env={"HOME": str(tmp_path / "plain")}))


def test_a_hosts_folder_that_is_not_utf8_is_refused(home):
    env = {"CLAUDE_CONFIG_DIR": str(home.path / os.fsdecode(b"caf\xe9"))}
    assert "must be UTF-8" in said(home.fg("install", "--local", "--agent", "claude", env=env), 1)
    assert not tree(home.path)


# ---- Pythons


def python_with(folder, module, code):
    """A Python like this one, but for some code at the end of one module of its library."""
    library = Path(sysconfig.get_path("stdlib"))
    copy = folder / library.parent.name / library.name
    copy.mkdir(parents=True)
    for source, target in ((library, copy), (library.parent, copy.parent)):
        for path in source.iterdir():
            if path.name not in (module, "__pycache__", library.name):
                (target / path.name).symlink_to(path)
    (copy / module).write_text(
        (library / module).read_text(encoding="utf-8") + code, encoding="utf-8"
    )
    (folder / "bin").mkdir()
    return shutil.copy(PYTHON, folder / "bin" / "python3")


@pytest.fixture
def rootless(tmp_path):
    """Like python.org's for macOS, it looks for its roots in a file that is not there yet."""
    roots = tmp_path / "python" / "cert.pem"
    code = f"\nos.environ.update(SSL_CERT_FILE={str(roots)!r}, SSL_CERT_DIR={str(roots)!r})\n"
    return str(python_with(tmp_path / "python", "ssl.py", code))


def python_of(home, name):
    return commands_in(home.path / FILES[name], name)[0].split()[0]


def test_a_python_with_roots_is_preferred_only_where_a_service_is_used(monkeypatch, rootless):
    monkeypatch.setattr(interpreter, "STEADY", (rootless, PYTHON))
    assert [interpreter.lasting_python(tls=tls) for tls in (False, True)] == [rootless, PYTHON]
    monkeypatch.setattr(interpreter, "candidates", lambda: [rootless])
    assert interpreter.lasting_python(tls=True) == rootless


@pytest.mark.parametrize("service", ["fireguard", "advisories"])
def test_a_python_with_no_roots_is_named_and_replaced_once_a_service_is_used(
    home, fireguard, rootless, service
):
    home.install("--python", rootless).install()
    assert python_of(home, "cursor") == rootless and "certificates" not in said(home.fg("doctor"))
    settings = (
        fireguard.settings
        if service == "fireguard"
        else {"FG_ADVISORIES": "osv", "FG_OSV_URL": fireguard.url}
    )
    home.set(**settings)
    assert "Install Certificates.command" in said(home.fg("configure", "FG_AUDIT=on"))
    assert "Install Certificates.command" in said(home.fg("doctor"), 1)
    said(home.fg("install"))
    assert python_of(home, "cursor") != rootless
    said(home.fg("doctor"))


def test_codex_keeps_its_trusted_command_and_is_told_how_to_change_it(home, rootless):
    home.install("--agent", "codex", "--python", rootless)
    output = said(home.fg("install", "--agent", "codex", "--advisories"))
    assert python_of(home, "codex") == rootless
    assert "no root certificates" not in said(home.run(named_command(output, "install --python")))
    assert python_of(home, "codex") != rootless


FIPS = """
def _restricted(make):
    def checked(*args, usedforsecurity=True, **options):
        if usedforsecurity:
            raise ValueError("[digital envelope routines] unsupported")
        return make(*args, **options)
    return checked
md5, sha1, blake2b, blake2s = map(_restricted, (md5, sha1, blake2b, blake2s))
import _blake2
_blake2.blake2b, _blake2.blake2s = blake2b, blake2s
"""


def test_a_fips_python_runs_every_command(home, tmp_path):
    python = python_with(tmp_path / "python", "hashlib.py", FIPS)
    assert "unsupported" in home.run([python, "-c", "import hashlib; hashlib.md5()"]).stderr
    home.write("app/mcp.json", '{"mcpServers": {"a": {"command": "cat"}}}')
    said(
        home.run(
            [
                python,
                ROOT / "fg",
                "install",
                "--local",
                "--agent",
                "cursor,gemini",
                "--python",
                python,
            ]
        )
    )
    for command in [*COMMANDS[3:], "uninstall"]:
        said(home.run(["fg-hooks", *command.split()]))
