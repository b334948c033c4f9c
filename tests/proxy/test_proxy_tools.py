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
        return server.ask(
            request(1, method, _meta={"io.modelcontextprotocol/protocolVersion": version})
        )["error"]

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
    assert (
        python(home, f"from fg_proxy.sdk import mask; print(*map(mask, {values!r}))").split()
        == masks
    )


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


def test_the_server_survives_bad_input(server):
    bad = [b"{oops\n", b"[]\n", request(1, "nothing"), call(2, "nothing")]
    assert [server.ask(message)["error"]["code"] for message in bad] == [
        -32700,
        -32600,
        -32601,
        -32602,
    ]
    for message in (
        call(3, "mask_text"),
        call(4, "mask_text", text=1),
        call(5, "check_action", kind="x", value=""),
    ):
        assert server.ask(message)["result"]["isError"]
    assert text_of(server.ask(call(6, "mask_text", text=f"a {TOKEN}"))) == "a [GITHUB_TOKEN_1]"


def test_the_server_checks_actions_and_carries_none_out(home, server):
    for kind, refused, twin, extra in [
        ("shell", "cat .env", "touch made.txt", {}),
        ("read", "credentials", "config", {"cwd": "~/.aws"}),
        ("write", "made.txt", ".env.new", {"content": TOKEN}),
        ("delete", ".env", "build/app.js", {}),
        ("prompt", TOKEN, "hello", {}),
    ]:
        texts = [
            text_of(server.ask(call(1, "check_action", kind=kind, value=value, **extra)))
            for value in (refused, twin)
        ]
        assert [json.loads(text)["decision"] for text in texts] == [
            "deny",
            "allow",
        ] and TOKEN not in texts[0]
    assert not (home.workspace / "made.txt").exists() and (home.workspace / "build/app.js").exists()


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
    notes, refusal = python(home, re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]).split(
        "\n\n"
    )
    assert notes == "Deploy with [GITHUB_TOKEN_1]" and refusal.startswith(
        "Blocked by fg (credential.read)"
    )
    assert [(line["host"], line["decision"]) for line in home.log()] == [
        ("sdk", name) for name in ("allow", "mask", "deny")
    ]


def test_tool_calls_are_judged_by_what_they_do(home):
    calls = {
        "credential.read": [
            ("bash", {"command": "cat .env"}),
            ("runShellCommand", '{"cmd": "cat credentials", "cwd": "~/.aws"}'),
            ("local_shell", {"command": ["cat", ".env"]}),
            ("shell", {"commands": ["ls", "cat .env"]}),
            ("terminal", "cat .env"),
            ("read_file", {"file_path": ".env"}),
            ("str_replace_based_edit_tool", {"command": "view", "path": ".env"}),
        ],
        "secret.tool": [("post", {"body": {"note": TOKEN}})],
        "setup.crash": [("bash", {"command": [1]})],
        "": [
            ("bash", {"command": "cat .env.example"}),
            ("read_file", {"file_path": "src/index.ts"}),
            ("now", None),
        ],
    }
    code = f"""from fg_proxy.sdk import check_tool_call
for rule, rows in {calls!r}.items():
    for name, arguments in rows:
        decision = check_tool_call(name, arguments, local=True)
        assert (decision.rule, bool(decision)) == (rule, not rule), (name, decision)
print(check_tool_call("now", {{}}).message)"""
    assert "The guard is not installed" in python(home.furnish(), code)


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
