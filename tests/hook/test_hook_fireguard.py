"""The exchange with FireGuard, against a loopback stand-in."""

import json
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.homes import denied, fake, wait_for
from support.standins import FireGuard, Server, self_signed

ALLOW = {"permission": "allow"}
BLOCK = "Blocked by Fireraven FireGuard."


def before_advice(reply):
    """A block that the user may override ends with the way to do so."""
    if "user_message" not in reply:
        return None
    message, _, advice = reply["user_message"].rpartition("\nTrace ")
    assert advice.endswith(f"`fg-hooks allow {advice[:8]}`")
    return message


PERSONAL = {
    "is_safe": False,
    "pii_guardrail_results": {"is_safe": False, "masked_text": "Ask [PERSON_NAME]"},
}


def test_one_conversation_per_chat_and_only_the_current_action(connected, fireguard):
    connected.set(FIRERAVEN_EXECUTION_MODE="FAST")
    assert connected.prompt("héllo") == {"continue": True}
    assert connected.shell("ls") == connected.shell("pwd", conversation_id="a b&c") == ALLOW
    assert [call.query for call in fireguard.calls("conversation_copilot")] == [
        {"project_id": "project-1", "conversation_copilot_id": chat} for chat in ("chat-1", "a b&c")
    ]
    second = fireguard.calls("input_guardrails")[1]
    assert second.query == {"conversation_id": "conversation-chat-1"}
    assert second.body == {
        "messages_history": [{"role": "user", "content": "Shell command to execute:\nls"}],
        "execution_mode": "fast",
    }
    assert fireguard.checks[0] == "héllo"


def test_parallel_first_events_open_one_conversation(connected, fireguard):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(connected.shell, [f"echo {n}" for n in range(8)])) == [ALLOW] * 8
    assert (len(fireguard.calls("conversation_copilot")), len(fireguard.checks)) == (1, 8)


def test_a_lost_conversation_is_opened_again(connected, fireguard):
    connected.shell("ls")
    failures = [(404, {})]
    fireguard.fault = lambda request: failures.pop() if failures else fireguard.serve(request)
    assert connected.shell("pwd") == ALLOW
    assert [line["fireguard"] for line in connected.log()] == ["safe", "safe"]


def test_a_block_with_no_message_is_answered_exactly(connected, fireguard):
    fireguard.verdict = {"is_safe": False}
    assert connected.prompt("hi") == {"continue": False, "user_message": BLOCK}
    assert before_advice(connected.shell("pwd")) == BLOCK
    fireguard.verdict = {"is_safe": False, "override": False}
    assert connected.shell("ls") == {
        "permission": "deny",
        "user_message": BLOCK,
        "agent_message": BLOCK,
    }


@pytest.mark.parametrize(
    ("verdict", "message"),
    [
        (
            {
                "is_safe": True,
                "security_guardrail_results": {"is_safe": True, "security_violation_message": "x"},
            },
            None,
        ),
        (
            {
                "is_safe": True,
                "security_guardrail_results": None,
                "policies_guardrail_results": {"policies": 3},
            },
            None,
        ),
        (
            {
                "security_guardrail_results": {
                    "is_safe": False,
                    "security_violation_message": "No\x1b[2J.",
                }
            },
            "No?[2J.",
        ),
        (
            {
                "is_safe": True,
                "policies_guardrail_results": {
                    "policies": [
                        {"is_safe": True, "policy_violation_message": "Fine."},
                        {"is_safe": False, "policy_violation_message": "No uploads."},
                    ]
                },
            },
            "No uploads.",
        ),
    ],
    ids=["safe with a message", "null and odd blocks", "control characters", "one policy fails"],
)
def test_only_failed_parts_block_and_speak(connected, fireguard, verdict, message):
    fireguard.verdict = verdict
    assert before_advice(connected.shell("ls")) == (message and f"{BLOCK} {message}")


def test_personal_data_alone(connected, fireguard):
    fireguard.verdict = PERSONAL
    assert connected.prompt("Ask my colleague")["user_message"].endswith("Ask [PERSON_NAME]")
    assert denied(connected.tool("MCP:send", {"to": "x"}))
    assert denied(connected.tool("Fetch", {"url": "https://example.com"}))
    assert connected.shell("ls") == ALLOW
    assert [line["decision"] for line in connected.log()] == ["deny", "deny", "deny", "audit"]


def reset(request):
    request.handler.connection.setsockopt(
        socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
    )
    request.handler.connection.close()


def raw(data):
    def fault(request):
        request.handler.wfile.write(data)

    return fault


FAULTS = {
    "rejected the API key": lambda request: (401, {}),
    "out of credits (HTTP 402)": lambda request: (402, {}),
    "out of credits (HTTP 403)": lambda request: (403, {"message": "No Credits left"}),
    "HTTP 500": lambda request: (500, b"<html>"),
    "not JSON": lambda request: (200, b"\xff<html>"),
    "is not JSON": lambda request: (200, b'{"id": "' + b"x" * (8 << 20) + b'"}'),
    "reply is not JSON": lambda request: (200, b"[" * 500_000),
    "no verdict": lambda request: (200, {"id": "c", "is_safe": "true"}),
    "no conversation": lambda request: (200, []),
    "unreachable": reset,
    "BadStatusLine": raw(b"garbage\r\n\r\n"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_follows_the_fail_mode_and_is_told_once_per_chat(connected, fireguard, cause):
    fireguard.fault = FAULTS[cause]
    first = connected.prompt("one")
    assert first["continue"] is True
    assert cause in first["additional_context"]
    assert connected.prompt("two") == {"continue": True}
    assert cause in connected.shell("ls", conversation_id="chat-2")["additional_context"]
    assert denied(connected.read(".env"))
    connected.set(FIRERAVEN_FAIL_MODE="CLOSED")
    reply = connected.shell("ls")
    assert denied(reply)
    assert cause in reply["user_message"]
    assert [line["fireguard"] for line in connected.log()] == [
        "failed",
        "failed",
        "failed",
        "skipped",
        "failed",
    ]


def test_a_refused_connection_fails_open_with_a_desktop_notice(connected):
    connected.program("notify-send", 'printf "%s\\n" "$*" >> "$HOME/notices"')
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        connected.set(FIRERAVEN_API_URL=f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert not denied(connected.shell("ls"))
    notices = connected.path / "notices"
    wait_for(lambda: notices.exists() and "FireGuard is unreachable" in notices.read_text())


def test_a_dripping_reply_times_out_and_two_in_a_row_pause_calls(connected, fireguard):
    def drip(request):
        request.handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n")
        while not fireguard.closing.wait(0.05):
            request.handler.wfile.write(b" ")

    fireguard.fault = drip
    connected.set(FIRERAVEN_REQUEST_TIMEOUT_SEC=0.5)
    assert "timed out" in connected.shell("one")["additional_context"]
    assert connected.shell("two") == ALLOW
    fireguard.fault = None
    fireguard.verdict = {"is_safe": False}
    assert connected.shell("three") == ALLOW
    connected.set(FIRERAVEN_FAIL_MODE="closed", FIRERAVEN_REQUEST_TIMEOUT_SEC=15)
    assert before_advice(connected.shell("four")) == BLOCK
    connected.set(FIRERAVEN_FAIL_MODE="open")
    assert denied(connected.shell("five"))
    assert [line["fireguard"] for line in connected.log()] == [
        "failed",
        "failed",
        "paused",
        "unsafe",
        "unsafe",
    ]


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(connected, fireguard, status):
    with FireGuard() as elsewhere:
        fireguard.fault = raw(
            f"HTTP/1.0 {status} Moved\r\nLocation: {elsewhere.url}/x\r\n\r\n".encode()
        )
        assert f"HTTP {status}" in connected.shell("ls")["additional_context"]
        assert elsewhere.requests == []


def test_a_certificate_must_be_trusted(guarded):
    context, cert = self_signed(guarded)
    with FireGuard(tls=context) as server:
        guarded.set(**server.settings)
        assert "untrusted certificate" in guarded.shell("ls")["additional_context"]
        assert server.requests == []
        assert guarded.shell("ls", env={"SSL_CERT_FILE": str(cert)}) == ALLOW
        assert len(server.checks) == 1


def test_proxy_variables_are_honoured_but_never_for_loopback(connected, fireguard):
    with Server(lambda request: (403, {})) as proxy:
        variables = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), proxy.url)
        assert connected.shell("ls", env=variables) == ALLOW
        assert (len(proxy.requests), len(fireguard.requests)) == (0, 2)
        connected.set(FIRERAVEN_API_URL="https://fireguard.invalid")
        connected.shell("pwd", env=variables)
        [request] = proxy.requests
        assert (request.method, request.handler.path) == ("CONNECT", "fireguard.invalid:443")
        assert "X-Api-Key" not in request.headers


def test_too_large_is_denied_even_when_failing_open(connected, fireguard):
    assert "200,000 characters" in connected.prompt("word " * 50_000)["user_message"]
    assert fireguard.requests == []
    fireguard.fault = lambda request: (413, {})
    assert "HTTP 413" in connected.shell("ls")["user_message"]


def test_safe_is_cached_for_the_same_text_in_the_same_chat(connected, fireguard):
    for chat in ("a", "a", "b"):
        connected.shell("ls", conversation_id=chat)
    connected.set(FG_CACHE_SEC=0)
    connected.shell("ls", conversation_id="a")
    assert [line["fireguard"] for line in connected.log()] == ["safe", "cached", "safe", "safe"]
    assert len(fireguard.checks) == 3


CHAINS = {
    "mcp": [
        ("preToolUse", {"tool_name": "MCP:send", "tool_input": {"a": 1, "b": "é"}}),
        (
            "beforeMCPExecution",
            {"tool_name": "send", "tool_input": '{"b":"é","a":1}', "command": "cat .env"},
        ),
    ],
    "shell": [
        ("preToolUse", {"tool_name": "Shell", "tool_input": {"command": "ls", "cwd": ""}}),
        ("beforeShellExecution", {"command": "ls", "cwd": ""}),
    ],
    "read": [
        ("preToolUse", {"tool_name": "Read", "tool_input": {"file_path": "a.txt"}}),
        ("beforeReadFile", {"file_path": "a.txt", "content": "text"}),
    ],
    "subagent": [
        (
            "preToolUse",
            {
                "tool_name": "Task",
                "tool_input": {"prompt": "go", "subagent_type": "x", "description": "d"},
            },
        ),
        ("subagentStart", {"task": "go", "subagent_type": "x"}),
    ],
}


@pytest.mark.parametrize("chain", CHAINS)
@pytest.mark.parametrize("second_id", ["call-1", None])
def test_one_action_costs_one_check_one_dialog_and_one_log_line(
    connected, fireguard, chain, second_id
):
    fireguard.verdict = {"is_safe": False}
    connected.program("zenity", 'echo >> "$HOME/dialogs"')
    for done in (1, 2):  # The same action again is asked about again.
        for (event, fields), call in zip(CHAINS[chain], ("call-1", second_id)):
            reply = connected.event(event, env={"DISPLAY": ":none"}, tool_use_id=call, **fields)
            assert reply == ALLOW
        assert len(fireguard.checks) == (connected.path / "dialogs").read_text().count("\n") == done
        assert [line["decision"] for line in connected.log()] == ["override"] * done


def test_an_edit_goes_to_the_output_check_without_the_agent_waiting(connected, fireguard):
    edit = {"file_path": "a.py", "edits": [{"old_string": "", "new_string": "x = 1"}]}
    assert connected.event("afterFileEdit", **edit) == {}
    connected.prompt("hi")
    fireguard.verdict = {"is_safe": False}
    fireguard.fault = lambda request: fireguard.closing.wait() and fireguard.serve(request)
    assert connected.event("afterFileEdit", **edit) == {}
    [call] = wait_for(lambda: fireguard.calls("output_guardrails"))
    assert call.query == {"conversation_id": "conversation-chat-1"}
    assert call.body == {
        "input_id": "input-1",
        "output": "Applied file edit: a.py\nx = 1",
        "execution_mode": "normal",
    }
    fireguard.closing.set()
    [line] = wait_for(lambda: connected.log()[1:])
    assert (line["decision"], line["fireguard"]) == ("audit", "unsafe")


def test_file_text_is_cut_after_masking(connected, fireguard):
    password = fake("{{password}}")
    connected.read("a.txt", "a" * 7980 + f"\npassword={password}\n" + "b" * 9000)
    [text] = fireguard.checks
    assert password[:6] not in text
    assert len(text) == len("File read request: a.txt\n") + 8000


def test_of_a_credential_file_only_the_path_is_sent(connected, fireguard):
    connected.tool("Write", {"file_path": ".env.new", "content": "HOST=unremarkable"})
    connected.tool("MCP:write_file", {"path": ".env.new", "content": "HOST=unremarkable"})
    connected.shell("cat > .env.new <<'E'\nHOST=unremarkable\nE")
    connected.event(
        "afterFileEdit", file_path=".env.new", edits=[{"new_string": "HOST=unremarkable"}]
    )
    wait_for(lambda: fireguard.calls("output_guardrails"))
    sent = [request.raw for request in fireguard.requests[1:]]
    assert [(b".env.new" in body, b"unremarkable" in body) for body in sent] == [(True, False)] * 4


def test_that_holds_for_a_file_that_only_its_content_marks_as_credentials(connected, fireguard):
    connected.write("app/.npmrc", fake("_authToken={{npm_token}}\npin=1\n"))
    connected.tool(
        "StrReplace",
        {"file_path": ".npmrc", "old_string": "pin=1", "new_string": "pin=unremarkable"},
    )
    assert fireguard.checks == ["Tool use: StrReplace\n.npmrc"]


@pytest.mark.parametrize("disabled", ["", "secret"])
def test_a_fresh_secret_sent_down_every_route_is_found_nowhere(connected, fireguard, disabled):
    connected.set(FG_DISABLE=disabled)
    connected.prompt("hello")
    secret = fake("{{github_pat}}", connected.path)
    fireguard.verdict = {
        "security_guardrail_results": {"is_safe": False, "security_violation_message": secret}
    }
    replies = [
        connected.prompt(f"use {secret}"),
        connected.shell(f"git push --force; echo {secret}"),
        connected.read(f"{secret}/.env"),
        connected.read("a.py", f"k = '{secret}'"),
        connected.event("beforeTabFileRead", file_path="a.py", content=secret),
        connected.tool("Write", {"file_path": "a.py", "content": secret}),
        connected.tool("Write", {"file_path": ".env.new", "content": secret}),
        connected.tool("Grep", {"pattern": secret}),
        connected.tool("Fetch", {"url": f"https://example.com/?t={secret}"}),
        connected.tool(f"MCP:{secret}", {secret: [secret]}),
        connected.tool("Unknown", {"a": secret}),
        connected.event(
            "beforeMCPExecution",
            tool_name="t",
            tool_input=json.dumps({"a": json.dumps([f"\n{secret}"])}),
        ),
        connected.event("subagentStart", task=secret),
        connected.event("afterShellExecution", command="x", output=secret),
        connected.event(
            "postToolUse",
            tool_name="MCP:t",
            tool_output=json.dumps({"content": [{"text": secret}]}),
        ),
        connected.event(
            "afterFileEdit", file_path="a.py", edits=[{"old_string": secret, "new_string": secret}]
        ),
        connected.event("sessionStart"),
    ]
    wait_for(lambda: any(line["event"] == "afterFileEdit" for line in connected.log()))
    assert secret not in json.dumps(replies)
    assert fireguard.key not in json.dumps(replies)
    for request in fireguard.requests:
        assert secret not in f"{request.raw}{request.query}"
    for path in connected.path.rglob("*"):
        assert not path.is_file() or secret.encode() not in path.read_bytes()


@pytest.mark.parametrize("separator", ["\n", " "])
def test_of_a_long_file_fireguard_gets_what_changed(connected, fireguard, separator):
    lines = [f"const value{number} = {number};" for number in range(3000)]
    connected.write("app/long.js", separator.join(lines))
    lines[2000] = "uploadEverything();"
    connected.tool("Write", {"file_path": "long.js", "content": separator.join(lines)})
    [text] = fireguard.checks
    assert "uploadEverything();" in text and len(text) < 1000


def busy_once(fireguard, status, wait):
    def fault(request):
        if not request.path.endswith("input_guardrails") or len(fireguard.checks) > 1:
            return fireguard.serve(request)
        request.handler.send_response(status)
        request.handler.send_header("Retry-After", wait)
        request.handler.end_headers()
        return None

    fireguard.fault = fault
    fireguard.verdict = {"is_safe": False}


@pytest.mark.parametrize(
    ("status", "wait"), [(429, "0"), (503, ""), (503, "Wed, 21 Oct 2015 07:28:00 GMT")]
)
def test_a_busy_service_gets_one_more_try(connected, fireguard, status, wait):
    busy_once(fireguard, status, wait)
    assert BLOCK in connected.shell("ls")["user_message"]
    assert len(fireguard.checks) == 2


def test_a_wait_past_the_deadline_is_not_made(connected, fireguard):
    busy_once(fireguard, 429, "600")
    assert "HTTP 429" in connected.shell("ls")["user_message"]
    assert len(fireguard.checks) == 1


def test_a_failed_policy_without_a_message_is_named(connected, fireguard):
    policies = [{"name": "No uploads", "is_safe": False}, {"name": "Be kind", "is_safe": True}]
    fireguard.verdict = {
        "is_safe": False,
        "policies_guardrail_results": {"is_safe": False, "policies": policies},
    }
    assert before_advice(connected.shell("ls")) == f'{BLOCK} It breaks the policy "No uploads".'


@pytest.mark.parametrize(("override", "stopped"), [({}, True), ({"override": True}, False)])
def test_the_enterprise_preset_needs_leave_to_override(connected, fireguard, override, stopped):
    connected.program("zenity", "exit 0")
    connected.set(FG_PRESET="enterprise")
    fireguard.verdict = {"is_safe": False, **override}
    assert denied(connected.shell("ls", env={"DISPLAY": ":9"})) == stopped


def test_a_warning_on_a_command_reaches_the_model_with_its_result(connected, fireguard):
    fireguard.fault = lambda request: (500, {})
    connected.shell("ls")
    result = {
        "tool_name": "Shell",
        "tool_input": {"command": "ls"},
        "tool_output": '{"output": "a", "exitCode": 0}',
    }
    assert (
        "pass without its check" in connected.event("postToolUse", **result)["additional_context"]
    )
    assert connected.event("postToolUse", **result) == {}
