"""`fg mcp-wrap` on the configs that people really keep."""

import json

import pytest

from fg_cli.jsonc import Document
from support.homes import PYTHON
from support.proxies import ECHO_SERVER, Program, call, text_of

SERVERS = {
    "files": {
        "command": "npx",
        "args": ["-y", "files", "--", "${workspaceFolder}"],
        "env": {"A": "é"},
    },
    "bare": {"command": "C:\\tools\\server.exe"},
    "empty": {"args": [], "type": "stdio", "command": "server"},
}
CONFIG = {"mcpServers": SERVERS}
FORMS = {
    "indented": json.dumps(CONFIG, indent=2) + "\n",
    "compact": json.dumps(CONFIG, separators=(",", ":")),
    "windows": "\ufeff" + json.dumps(CONFIG, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
    "by hand": """// mine
{ "mcpServers": {
    "files": { "command": "np\\u0078", /* why */ "args": [ // first
        "-y", "files", "--", "${workspaceFolder}", ], "env": {"A": "é"} },
    "bare": {
        "command": "C:\\\\tools\\\\server.exe" // no args
    },
    "empty": { "args": [ ], "type": "stdio", "command": "server", },
}}""",
}


def wrap(home, *args, code=0):
    result = home.fg("mcp-wrap", *args)
    assert result.returncode == code, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.mark.parametrize("form", FORMS)
def test_wrapping_is_repeatable_and_undo_gives_back_the_same_bytes(home, form):
    path = home.write(".cursor/mcp.json", FORMS[form])
    assert wrap(home, "--local").count(": wrapped") == 3
    wrapped = path.read_bytes()
    launcher = str(home.path / ".local/bin/fg-hooks")
    assert Document(wrapped.decode()).get(["mcpServers"]) == {
        name: {
            **entry,
            "command": launcher,
            "args": ["mcp-proxy", "--local", "--", entry["command"], *entry.get("args", [])],
        }
        for name, entry in SERVERS.items()
    }
    assert wrap(home, "--local").count("already wrapped") == 3 and path.read_bytes() == wrapped
    assert wrap(home, "--undo").count("unwrapped") == 3
    assert path.read_bytes() == FORMS[form].encode()


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ({"url": "https://mcp.invalid/"}, "remote"),
        ({"command": "npx -y files"}, "holds arguments"),
        ({"command": "a", "args": "b"}, "not a list"),
        (None, 'no "command"'),
        ({"command": "fg-hooks", "args": ["mcp-server"]}, "fg itself"),
    ],
)
def test_it_says_which_server_it_left_and_why(home, entry, why):
    text = json.dumps({"servers": {"mine": entry}})
    path = home.write("app/.vscode/mcp.json", text)
    line = wrap(home, path, "--local").splitlines()[1]
    assert "mine" in line and "left alone" in line and why in line
    assert path.read_text() == text


def test_every_host_is_found_and_a_broken_file_stops_only_itself(home):
    claude = home.write(".claude.json", json.dumps({"projects": {"/app": CONFIG}, "other": 1}))
    names = [
        ".gemini/settings.json",
        ".copilot/mcp-config.json",
        ".codeium/windsurf/mcp_config.json",
    ]
    good = [claude, *(home.write(name, FORMS["indented"]) for name in names)]
    broken = home.write(".cursor/mcp.json", '{"mcpServers": {"a" {}}}')
    home.write(".codex/config.toml", '[mcp_servers.a]\ncommand = "a"\n')
    said = wrap(home, "--agent", "all", "--local", code=1)
    assert "mcp.json:1:21: expected a colon" in said and "config.toml: left alone" in said
    assert [path.read_text().count("mcp-proxy") for path in (broken, *good)] == [0, 3, 3, 3, 3]


def test_nothing_changes_in_a_dry_run_or_without_settings(home):
    path = home.write(".cursor/mcp.json", FORMS["indented"])
    assert "files: wrapped" in wrap(home, "--local", "--dry-run")
    assert "not installed" in wrap(home, code=1)
    assert "does not exist" in wrap(home, "missing.json", "--undo", code=1)
    assert [file for file in home.path.rglob("*") if file.is_file()] == [path]
    assert path.read_text() == FORMS["indented"]


def test_a_repository_of_dot_files_at_home_is_not_the_project(home):
    (home.path / ".git").mkdir()
    users = home.write(".cursor/mcp.json", FORMS["compact"])
    projects = home.write("app/.cursor/mcp.json", FORMS["compact"])
    wrap(home, "--project", "--local")
    assert users.read_text() == FORMS["compact"] and "mcp-proxy" in projects.read_text()
    assert not list(home.path.rglob("*backup*"))


def test_a_wrapped_server_runs_guarded_and_uninstall_restores_it(home):
    entry = {"command": PYTHON, "args": [str(ECHO_SERVER), str(home.path / "received.txt")]}
    text = json.dumps({"mcpServers": {"echo": entry}})
    target = home.furnish().install().write("dotfiles/mcp.json", text)
    link = home.workspace / ".mcp.json"
    link.symlink_to(target)
    wrap(home, "--agent", "claude", "--project")
    entry = json.loads(link.read_text())["mcpServers"]["echo"]
    with Program(home, [entry["command"], *entry["args"]], {"PATH": "/usr/bin:/bin"}) as server:
        assert text_of(server.ask(call(1))) == "done"
        assert "credential.read" in text_of(server.ask(call(2, "read_file", path=".env")))
    assert home.fg("uninstall").returncode == 0
    assert link.is_symlink()
    assert target.read_text() == text
    assert not list(home.workspace.glob("*backup*"))
