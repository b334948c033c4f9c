"""A user's own checks, as docs/checks.md shows them, in the installed hook.

Every command here is data, and is never run.
"""

import re
import uuid

import pytest

from support.homes import ROOT, Home, denied

PAGE = (ROOT / "docs" / "checks.md").read_text(encoding="utf-8")
NO_PUBLISH, CUSTOMER_DATA = re.findall(r"(?s)```python\n(.*?)```", PAGE)
FILE = "data/customers/list.csv"


def add_check(home, name, source):
    home.write(f".cursor/hooks/fg_checks/{name}.py", source)


def shell(home, command, **fields):
    return home.shell(command, conversation_id=str(uuid.uuid4()), **fields)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("team") / "home").furnish().install()
    home.write(f"app/{FILE}", "name\n")
    (home.workspace / "shortcut").symlink_to(FILE)
    add_check(home, "no_publish", NO_PUBLISH)
    add_check(home, "customer_data", CUSTOMER_DATA)
    return home


def test_the_check_on_commands(team):
    assert "(team.publish)" in shell(team, "cd web && sudo npm publish")["user_message"]
    assert not denied(shell(team, "git commit -m 'npm publish'"))
    assert not denied(team.read("src/index.ts"))


def test_a_users_rule_can_be_disabled(guarded):
    add_check(guarded, "no_publish", NO_PUBLISH)
    guarded.set(FG_DISABLE="team")
    assert not denied(guarded.shell("npm publish"))


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Write", {"file_path": FILE, "content": "x"}),
        ("Read", {"file_path": FILE}),
        ("MCP:run", {"command": f"rm {FILE}"}),
    ],
    ids=["Write", "Read", "MCP shell"],
)
def test_the_check_on_paths_stops_a_tool(team, tool, args):
    assert "(team.customers)" in team.tool(tool, args)["user_message"]


@pytest.mark.parametrize(
    "command",
    [
        f"rm {FILE}",
        f"sed -i s/a/b/ {FILE}",
        f"mv {FILE} list.csv",
        f"mv src/index.ts {FILE}",
        f"echo x > {FILE}",
        f"cat {FILE}",
        f"grep name {FILE}",
        "cat shortcut",
        "rm data/*/*.csv",
        "cd data && sudo rm -rf customers",
        "git -C data rm -r customers",
    ],
)
def test_the_check_on_paths_stops_a_command(team, command):
    assert "(team.customers)" in shell(team, command)["user_message"]


@pytest.mark.parametrize(
    "command",
    [
        "ls data/customers",
        "rm data/samples/list.csv",
        f"echo {FILE}",
        f"ssh box rm /srv/{FILE}",
        f"docker exec app cat /srv/{FILE}",
        f"scp box:/srv/{FILE} .",
    ],
)
def test_the_check_on_paths_passes_a_command(team, command):
    assert not denied(shell(team, command))


COUNTS_WALKS = """
from fg_shell.walker import Walker

walks = []
begin = Walker.__init__
Walker.__init__ = lambda *args, **named: walks.append(begin(*args, **named))

def check(action):
    pass
"""
TELLS_THE_COUNT = """
from cursor_guardrail import Finding
from fg_checks._shell_walk import commands
from fg_checks.a_count import walks

def check(action):
    commands(action)
    yield Finding("team.count", f"{len(walks)} walks from {len(action.folders)} folders.")
"""


@pytest.mark.parametrize(("before", "folders"), [("pwd", 1), ("make || cd src", 2)])
def test_a_line_is_parsed_once_for_each_folder_that_it_may_start_in(guarded, before, folders):
    assert not denied(guarded.shell(before))
    add_check(guarded, "a_count", COUNTS_WALKS)
    add_check(guarded, "no_publish", NO_PUBLISH)
    add_check(guarded, "z_tell", TELLS_THE_COUNT)
    message = guarded.shell("echo A=1 >> .env; rm -r build; grep x README.md")["user_message"]
    assert f"{folders} walks from {folders} folders." in message


LISTS_MODULES = """
import sys
from cursor_guardrail import Finding

def check(action):
    if any(name.startswith("fg_rules") for name in sys.modules):
        yield Finding("team.loaded", "The rules were loaded.")
"""


def test_a_harmless_line_loads_no_rules(guarded):
    add_check(guarded, "z_modules", LISTS_MODULES)
    assert not denied(guarded.shell("pwd; ls -la; git status && npm test | tail -5"))
    assert denied(guarded.shell("terraform plan"))
