"""A host lives in its own files: HOST.py, HOST_setup.py, and one row in the catalogue."""

import ast
import json
import re
import shutil

import pytest

from cursor_guardrail import HOST_FOLDERS
from fg_hosts.catalogue import HOSTS
from support.homes import PYTHON, ROOT
from support.installing import parsed, release, said

HOOKS = ROOT / "hooks"
HOST_NAME = re.compile(rf"(?<![a-z])({'|'.join(HOSTS)})(?![a-z]|_guardrail|_version|: pointer)")


def is_shared(path):
    return path.stem != "catalogue" and path.stem.partition("_")[0] not in HOSTS


SHARED = sorted([*HOOKS.glob("fg_cli/*.py"), *filter(is_shared, HOOKS.glob("fg_hosts/*.py"))])
each_shared_file = pytest.mark.parametrize(
    "path", SHARED, ids=lambda path: path.relative_to(HOOKS).as_posix()
)


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, kind)]


def texts(path):
    """Its strings, but for the docstrings."""
    prose = [node.value.value for node in nodes(path, ast.Expr) if type(node.value) is ast.Constant]
    values = [node.value for node in nodes(path, ast.Constant)]
    return [value for value in values if isinstance(value, str) and value not in prose]


@each_shared_file
def test_a_shared_file_spells_no_hosts_name(path):
    assert [text for text in texts(path) if HOST_NAME.search(text)] == []


@each_shared_file
def test_a_shared_file_imports_no_hosts_own_file(path):
    if path.name == "guests.py":
        return  # It knows each caller by its payload, and then loads that one's files.
    imports = [ast.unparse(node) for node in nodes(path, (ast.Import, ast.ImportFrom))]
    own = re.compile(rf"fg_hosts(\.| import .*\b)({'|'.join(HOSTS)})")
    assert [line for line in imports if own.search(line)] == []


@pytest.mark.parametrize("name", HOSTS)
def test_a_setup_bears_the_name_of_its_row(name):
    assert HOSTS[name].name == name


@pytest.mark.parametrize("name", HOSTS)
@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_a_lone_copy_of_the_hook_protects_the_hosts_folders(monkeypatch, name, platform):
    monkeypatch.setattr("os.environ", {})
    host = HOSTS[name]
    assert host.user_home(platform).removeprefix("~/").lower() in HOST_FOLDERS
    assert host.project_folder in HOST_FOLDERS


# ---- The recipe, followed for a made-up host

EVENTS = """
from fg_hosts import tools
from fg_hosts.stages import Staged
from cursor_guardrail import read_write


class Acme(Staged):
    name = "acme"
    TOOLS = {"Bash": tools.read_command, "Read": tools.read_file, "Write": read_write}


DIALECT = Acme
"""
SETUP = """
from fg_hosts.host import Host


class AcmeHost(Host):
    name = "acme"
    title = "Acme"
    user_folder = ".acme"
    project_folder = ".acme"
    files = {"user": "hooks.json", "project": "hooks.json"}
    mcp_file = "mcp.json"


HOST = AcmeHost()
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    source = release(tmp_path_factory.mktemp("acme"))
    hosts = source / "hooks" / "fg_hosts"
    (hosts / "acme.py").write_text(EVENTS)
    (hosts / "acme_setup.py").write_text(SETUP)
    catalogue = hosts / "catalogue.py"
    catalogue.write_text(catalogue.read_text().replace(",\n)\n", ',\n    "acme",\n)\n', 1))
    return source


@pytest.fixture
def acme(home, source):
    said(home.run([PYTHON, source / "fg", "install", "--local", "--agent", "acme"]))
    return home


def test_doctor_proves_every_guard_of_a_new_host(acme):
    checks = json.loads(said(acme.run(["fg-hooks", "doctor", "--json"])))["checks"]
    passed = {row["check"] for row in checks if row["host"] == "acme" and row["status"] == "ok"}
    assert passed >= {"registration", "prompt", "read", "shell", "write", "mcp", "log"}


def test_a_new_hosts_servers_are_wrapped_and_uninstall_undoes_all(acme):
    before = '{"mcpServers": {"demo": {"command": "cat"}}}'
    servers = acme.write(".acme/mcp.json", before)
    assert "demo: wrapped" in said(acme.run(["fg-hooks", "mcp-wrap", "--agent", "acme"]))
    said(acme.run(["fg-hooks", "uninstall"]))
    assert servers.read_text() == before
    assert not (acme.path / ".acme/hooks.json").exists()


def test_the_last_resort_denial_serves_a_new_host(acme):
    (group,) = parsed(acme.path / ".acme/hooks.json")["hooks"]["PreToolUse"]
    shutil.rmtree(acme.path / ".acme/hooks/fg_hosts")
    result = acme.run(["/bin/sh", "-c", group["hooks"][0]["command"]], "{}")
    assert result.returncode == 2
    assert json.loads(result.stdout)["decision"] == "block"
    assert "`fg-hooks install --agent acme`" in result.stderr
