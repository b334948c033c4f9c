"""What an agent calls by itself: `fg mcp-server`, and the two Python functions."""

import json
import os
import re

import pytest

from support.advisory_standins import Advisories
from support.homes import PYTHON, ROOT, fake, wait_for
from support.proxies import MODERN, call, configure, fg, request, text_of

TOKEN = fake("{{github_pat}}")


@pytest.fixture
def server(home):
    with fg(home.furnish(), "mcp-server", *configure(home, FG_BACKEND="local")) as running:
        yield running


def test_the_server_speaks_old_and_new_revisions(server):
    started = server.ask(request(1, "initialize", protocolVersion="2025-03-26"))["result"]
    assert started["protocolVersion"] == "2025-03-26" and "advice" in started["instructions"]
    server.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
    old, new = (
        reply["result"]
        for reply in server.ask([request(2, "tools/list"), request(3, "tools/list", **MODERN)])
    )
    assert [tool["name"] for tool in old["tools"]] == [
        "mask_text",
        "check_action",
        "package_advisories",
    ]
    assert ("resultType" in old, new["resultType"]) == (False, "complete")
    assert (server.finish(), server.process.returncode) == (b"", 0)


@pytest.mark.parametrize("method", ["server/discover", "tools/list", "tools/call", "ping"])
def test_the_server_refuses_a_revision_that_it_does_not_know(server, method):
    def error(version):
        meta = {"io.modelcontextprotocol/protocolVersion": version}
        return server.ask(request(1, method, _meta=meta))["error"]

    data = {"supported": ["2026-07-28"], "requested": "2099-01-01"}
    assert error("2099-01-01") == {
        "code": -32022,
        "message": "Unsupported protocol version",
        "data": data,
    }
    assert (error("2025-11-25")["code"], error(2099)["code"]) == (-32022, -32602)


def test_masks_tell_values_apart_from_call_to_call(home, server):
    values = [TOKEN, fake("{{github_pat}}", 2), TOKEN]
    masks = ["[GITHUB_TOKEN_1]", "[GITHUB_TOKEN_2]", "[GITHUB_TOKEN_1]"]
    assert [text_of(server.ask(call(1, "mask_text", text=value))) for value in values] == masks
    code = f"from fg_proxy.sdk import mask; print(*map(mask, {values!r}))"
    assert python(home, code).split() == masks


def test_masking_works_on_a_fips_python(home):
    code = f"""import hashlib
real = hashlib.blake2b
def blake2b(*args, usedforsecurity=True, **options):
    if usedforsecurity:
        raise ValueError("disabled for FIPS")
    return real(*args, **options)
hashlib.blake2b = blake2b
from fg_proxy.sdk import mask
print(mask({TOKEN!r}))"""
    assert python(home, code) == "[GITHUB_TOKEN_1]\n"


@pytest.mark.parametrize(
    "command",
    [
        ["mcp-server", "--local"],
        ["mcp-proxy", "--local", "--", "cat"],
        ["ingress", "--local", "--upstream", "https://model.invalid", "--port", 0],
    ],
    ids=lambda command: command[0],
)
def test_expired_records_are_cleared_with_no_request(home, command):
    old, new = (home.write(home.state / "records" / name, "") for name in ("old", "new"))
    os.utime(old, (0, 0))
    with fg(home, *command):
        wait_for(lambda: not old.exists())
    assert new.exists()


def still_serves(server):
    return text_of(server.ask(call(9, "mask_text", text=f"a {TOKEN}"))) == "a [GITHUB_TOKEN_1]"


@pytest.mark.parametrize(
    ("message", "code"),
    [
        pytest.param(b"{oops\n", -32700, id="not JSON"),
        pytest.param(b"[]\n", -32600, id="an empty batch"),
        pytest.param(request(1, "nothing"), -32601, id="no such method"),
        pytest.param(request(1, ["ping"]), -32601, id="a list as the method"),
        pytest.param(call(2, "nothing"), -32602, id="no such tool"),
    ],
)
def test_the_server_survives_a_bad_message(server, message, code):
    assert server.ask(message)["error"]["code"] == code
    assert still_serves(server)


@pytest.mark.parametrize(
    "message",
    [
        pytest.param(call(1, "mask_text"), id="missing"),
        pytest.param(call(1, "mask_text", text=1), id="not text"),
        pytest.param(call(1, "check_action", kind="x", value=""), id="no such kind"),
    ],
)
def test_the_server_survives_a_bad_argument(server, message):
    assert server.ask(message)["result"]["isError"]
    assert still_serves(server)


@pytest.mark.parametrize(
    ("kind", "refused", "twin", "extra"),
    [
        pytest.param("shell", "cat .env", "touch made.txt", {}, id="shell"),
        pytest.param("read", "credentials", "config", {"cwd": "~/.aws"}, id="read"),
        pytest.param("write", "made.txt", ".env.new", {"content": TOKEN}, id="write"),
        pytest.param("delete", ".env", "build/app.js", {}, id="delete"),
        pytest.param("prompt", TOKEN, "hello", {}, id="prompt"),
    ],
)
def test_the_server_checks_actions_and_carries_none_out(home, server, kind, refused, twin, extra):
    def advice(value):
        return text_of(server.ask(call(1, "check_action", kind=kind, value=value, **extra)))

    refusal = advice(refused)
    assert json.loads(refusal)["decision"] == "deny"
    assert TOKEN not in refusal
    assert json.loads(advice(twin))["decision"] == "allow"
    assert not (home.workspace / "made.txt").exists()
    assert (home.workspace / "build/app.js").exists()


def test_the_server_looks_up_advisories_only_when_they_are_on(home, server):
    def advice(name):
        return text_of(server.ask(call(1, "package_advisories", ecosystem="npm", name=name)))

    with Advisories() as services:
        configure(home, **{**services.settings, "FG_ADVISORIES": "off"})
        assert "FG_ADVISORIES" in advice("evil-pkg") and not services.asked
        configure(home, **services.settings)
        assert "known malware" in advice("evil-pkg") and "No advisory" in advice("fine-pkg")


def python(home, code):
    result = home.run([PYTHON, "-c", code], env={"PYTHONPATH": str(ROOT / "hooks")})
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_documented_example_runs(home):
    page = (ROOT / "docs" / "proxies.md").read_text(encoding="utf-8")
    home.furnish().write("app/notes.txt", f"Deploy with {TOKEN}\n")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    notes, refusal = python(home, example).split("\n\n")
    assert notes == "Deploy with [GITHUB_TOKEN_1]"
    assert refusal.startswith("Blocked by fg (credential.read)")
    assert [(line["host"], line["decision"]) for line in home.log()] == [
        ("sdk", name) for name in ("allow", "mask", "deny")
    ]


def checked(home, name, arguments, **options):
    """The decision of check_tool_call, in a process of its own."""
    code = f"""import json
from fg_proxy.sdk import check_tool_call
decision = check_tool_call({name!r}, {arguments!r}, **{options!r})
print(json.dumps({{"truth": bool(decision), **vars(decision)}}))"""
    return json.loads(python(home, code))


@pytest.mark.parametrize(
    ("name", "arguments", "rule"),
    [
        ("bash", {"command": "cat .env"}, "credential.read"),
        ("runShellCommand", '{"cmd": "cat credentials", "cwd": "~/.aws"}', "credential.read"),
        ("local_shell", {"command": ["cat", ".env"]}, "credential.read"),
        ("shell", {"commands": ["ls", "cat .env"]}, "credential.read"),
        ("terminal", "cat .env", "credential.read"),
        ("read_file", {"file_path": ".env"}, "credential.read"),
        ("str_replace_based_edit_tool", {"command": "view", "path": ".env"}, "credential.read"),
        ("post", {"body": {"note": TOKEN}}, "secret.tool"),
        ("bash", {"command": [1]}, "setup.crash"),
        ("bash", {"command": 1}, "setup.input"),
        ("bash", {"command": "cat .env.example"}, ""),
        ("read_file", {"file_path": "src/index.ts"}, ""),
        ("now", None, ""),
    ],
)
def test_a_tool_call_is_judged_by_what_it_does(guarded_once, name, arguments, rule):
    decision = checked(guarded_once, name, arguments, local=True)
    assert decision["rule"] == rule
    assert decision["truth"] == (not rule)


def test_a_tool_call_runs_in_the_folder_that_its_caller_names(guarded_once):
    decision = checked(guarded_once, "bash", {"command": "cat credentials"}, cwd="~/.aws")
    assert decision["rule"] == "credential.read"


def test_a_tool_call_is_refused_without_settings(home):
    assert "The guard is not installed" in checked(home, "now", {})["message"]


@pytest.mark.parametrize(
    "lost",
    [[], ["fg_install.receipt"], ["fg_install.receipt", "fg_start.py", "cursor_guardrail.py"]],
    ids=["whole", "no receipt", "only registered"],
)
def test_the_installed_settings_apply_while_any_of_the_install_is_left(guarded, lost):
    guarded.set(FG_DISABLE="credential")
    for name in lost:
        (guarded.hooks / name).unlink()
    assert checked(guarded, "read_file", {"path": ".env"})["allowed"]


def test_the_settings_that_uninstall_keeps_do_not_apply(guarded):
    assert guarded.fg("uninstall").returncode == 0
    assert guarded.config.exists()
    assert "The guard is not installed" in checked(guarded, "now", {})["message"]


def test_mask_keeps_the_shape_and_follows_the_settings(home):
    config = configure(home, FG_MASK_PERSONAL_DATA="on")[1]
    code = f"""from fg_proxy.sdk import mask
value = {{1: ({TOKEN!r}, None), "to": ["ann@mail.invalid"]}}
print(mask(value), mask(value, config={str(config)!r})["to"], value[1][0] == {TOKEN!r})
try:
    mask(b"bytes")
except TypeError as error:
    print(error)"""
    assert python(home, code).splitlines() == [
        "{1: ('[GITHUB_TOKEN_1]', None), 'to': ['ann@mail.invalid']} ['[EMAIL_1]'] True",
        "Only strings, lists and dicts can be masked, not bytes.",
    ]
