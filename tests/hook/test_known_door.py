"""A check may give the hook known values."""

from support.homes import denied, fake

VAULT = """
def known_values(action):
    return {{{!r}: "VAULT_VALUE"}}
"""


def test_a_users_check_can_give_known_values(guarded):
    value = fake("{{alnum:14}}")
    guarded.write(".cursor/hooks/fg_checks/vault.py", VAULT.format(value))
    assert "(VAULT_VALUE)" in guarded.shell(f"echo {value}")["user_message"]
    assert not denied(guarded.shell(f"echo {value[::-1]}"))
    reply = guarded.event("postToolUse", tool_name="MCP:get", tool_output=f"at {value}")
    assert reply["updated_mcp_tool_output"] == "at [VAULT_VALUE_1]"


def test_an_output_gets_the_values_of_a_door_that_a_check_only_imports(guarded):
    value = fake("{{alnum:14}}")
    guarded.write(".cursor/hooks/fg_checks/_vault.py", VAULT.format(value))
    guarded.write(".cursor/hooks/fg_checks/team.py", "from fg_checks._vault import *\n")
    reply = guarded.event("postToolUse", tool_name="MCP:get", tool_output=f"at {value}")
    assert reply["updated_mcp_tool_output"] == "at [VAULT_VALUE_1]"


def test_a_check_that_fails_to_give_them_is_named(guarded):
    guarded.write(".cursor/hooks/fg_checks/vault.py", "def known_values(action):\n    1 / 0\n")
    assert "vault.py failed with ZeroDivisionError" in guarded.shell("ls")["user_message"]


def test_a_known_value_in_a_denied_path_is_not_stored(guarded):
    value = fake("{{alnum:14}}")
    guarded.write("app/.env", f"MAIL_PASSWORD={value}\n")
    assert denied(guarded.read(f"{value}/.env"))
    stored = [path.read_bytes() for path in guarded.state.rglob("*") if path.is_file()]
    assert stored and not any(value.encode() in data for data in stored)
