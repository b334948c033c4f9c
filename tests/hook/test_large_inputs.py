"""Large texts get their true verdict, and those that are built to be slow get a denial."""

import base64
import random

import pytest

from cursor_guardrail import Masker, find_secrets, printable
from support.homes import denied, fake

LOG = "GET /health 200 in 12 ms\n" * 40_000
# To search any of these to its end takes ten times what a gate may spend, or more.
SLOW = {
    "prompt": lambda home: home.prompt('key="' * 2_000_000),
    "mentions": lambda home: home.prompt("".join(f"@src/{n}.py " for n in range(1_000_000))),
    "write": lambda home: home.tool(
        "Write", {"path": "a.txt", "content": "PASSWORD='" * 2_500_000}
    ),
    "arguments": lambda home: home.tool("MCP:put", {"rows": [f"row {n:9}" for n in range(10**6)]}),
}


@pytest.mark.parametrize("kind", SLOW)
def test_a_search_that_would_not_end_in_time_is_denied_by_name(guarded_once, kind):
    reply = SLOW[kind](guarded_once)
    assert denied(reply) and "(limit.size)" in reply["user_message"]


def test_a_long_prompt_is_judged_to_its_end(guarded_once):
    token = fake("{{github_pat}}")
    assert not denied(guarded_once.prompt(LOG))
    message = guarded_once.prompt(LOG + token)["user_message"]
    assert "(secret.prompt)" in message and message.endswith(LOG + "[GITHUB_TOKEN_1]")


def test_an_output_is_masked_however_long_that_takes(guarded_once):
    token, rows = fake("{{github_pat}}"), 'key="' * 150_000
    reply = guarded_once.event("postToolUse", tool_name="MCP:get", tool_output=f"{rows} {token}")
    assert reply["updated_mcp_tool_output"] == f"{rows} [GITHUB_TOKEN_1]"


def test_a_warning_about_a_limit_does_not_keep_fireguard_from_being_asked(connected, fireguard):
    check = (
        "from cursor_guardrail import WARN, Finding\n"
        "check = lambda action: [Finding('limit.size', 'It is large.', level=WARN)]\n"
    )
    connected.write(".cursor/hooks/fg_checks/large.py", check)
    assert not denied(connected.shell("ls"))
    assert len(fireguard.checks) == 1


def test_the_ends_of_a_long_text_are_shown_masked_with_a_true_count():
    token = fake("{{github_pat}}")
    shown = printable(f"{token} {LOG} {token}", 90)
    assert shown.startswith("[GITHUB_TOKEN_1] GET") and shown.endswith(" [GITHUB_TOKEN_1]")
    assert f"[... {len(LOG) + 2 * len('[GITHUB_TOKEN_1] ') - 90} more characters ...]" in shown


def test_a_key_that_runs_on_as_a_blob_vanishes_whole():
    body = base64.b64encode(random.Random(1).randbytes(30_000)).decode()
    head = base64.b64encode(b'{"auths":').decode()
    assert Masker().text(f"value {head}{body} end") == "value [DOCKER_LOGINS_1] end"
    assert Masker().text(f"value {body} end") == f"value {body} end"


def test_a_row_that_was_clean_is_masked_once_its_value_is_named():
    value, masker = fake("{{alnum:20}}"), Masker()
    assert masker.text(value) == value
    assert masker.text(value, "password") == masker.text(value) == "[PASSWORD_1]"


def test_a_comparison_in_a_bundle_is_no_assignment():
    assert find_secrets("if(a.token===tn&&gr.owner.isCurrent()&&mR(q,Z9))return") == []
    assert find_secrets(fake("token=={{alnum:30}}"))


@pytest.mark.parametrize("start", ["", "//", "a:b:"])
def test_a_login_is_found_in_a_line_of_many_urls(start):
    password = start + fake("{{alnum:20}}")
    others = "https://example.com/a/1," * 5000
    text = f"{others}postgres://app:{password}@db.internal:5432/app,{others}"
    assert [secret.value for secret in find_secrets(text)] == [password]
