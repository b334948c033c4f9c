"""`fg mcp-proxy` around a scripted server."""

import json
import signal
import subprocess
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cursor_guardrail import digest
from fg_proxy import wire
from support.homes import PYTHON, fake, wait_for
from support.proxies import MODERN, McpProxy, call, configure, fg, request, text_of

TOKEN, PASSWORD = fake("{{github_pat}}"), fake("{{password}}")
CANCEL = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}


@pytest.fixture
def proxy(home):
    with McpProxy(home) as running:
        yield running


def result(**fields):
    return {"jsonrpc": "2.0", "id": 1, "result": fields}


def text(value):
    return [{"type": "text", "text": value}]


def write(id, path, content="{}"):
    return call(id, "write_file", path=path, content=content)


def decisions(home):
    return [(line["decision"], line["rule"]) for line in home.log()]


# ---- Transparency


ODD_LINES = [
    b'{ "jsonrpc" : "2.0", "id": "a", "method": "initialize", '
    b'"params": {"n": 1.50, "big": 1e400} }\r\n',
    b'{"id":2,"method":"tools/call","params":{"name":"e",'
    + '"arguments":{"t":"clé 秘密\u2028\\u00e9\\ud800"}}}\n'.encode(),
    b'{"id":3,"method":"tools/call","params":{"name":"echo","arguments":{"t":"\xff\xfe"}}}\n',
    b'[ {"id":4,"method":"tools/call","params":{"name":"echo"}} , '
    b'{"method":"notifications/progress"} ]\n',
    b'\xef\xbb\xbf{"id":5,"method":"server/discover","params":{"_meta":{}}}\n',
    b'{"id":6,"result":{"roots":[]}}\n',
    b"\n",
    b"[]\n",
    b"plain words\n",
    b'{"id":7,"method":"tools/call","params":{"name":"echo","arguments":{"t":"'
    + b"word " * 400_000
    + b'"}}}\n',
    b'{"id":8,"method":"ping"}',
]


@pytest.mark.parametrize(
    "line", [b"".join(ODD_LINES[:-2]) + ODD_LINES[-1], ODD_LINES[-2]], ids=["odd", "large"]
)
def test_clean_traffic_passes_byte_for_byte_both_ways(home, line):
    with fg(home, "mcp-proxy", "--local", "--", "cat") as proxy:
        proxy.send(line)
        assert sorted(proxy.finish().splitlines(True)) == sorted(line.splitlines(True))
        assert proxy.process.returncode == 0


def test_pipelined_calls_keep_their_order(proxy):
    proxy.ask(call(0))
    for number in range(1, 41):
        proxy.send(call(number) if number % 2 else request(number, "ping"))
    assert [json.loads(line)["id"] for line in proxy.finish().splitlines()] == list(range(1, 41))


JSON_VALUES = st.recursive(
    st.none() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@given(JSON_VALUES, JSON_VALUES, st.booleans(), st.sampled_from([None, 2]))
def test_a_rewrite_changes_only_the_changed_string(before, after, ascii_only, indent):
    old, new = (
        json.dumps([before, word, after], ensure_ascii=ascii_only, indent=indent)
        for word in ("old", "new")
    )
    assert wire.rewrite(old, [before, "new", after]) == new
    assert list(map(json.loads, wire.elements(old))) == [before, "old", after]


@given(st.text() | st.text('\\"/u\n'))
def test_escapes_are_decoded_for_searching(value):
    assert wire.unescaped(json.dumps([value])) == f'["{value}"]'


# ---- Calls


@pytest.mark.parametrize(
    ("refused", "twin", "rule"),
    [
        (
            call(1, "read_file", path=".env"),
            call(2, "read_file", path=".env.example"),
            "credential.read",
        ),
        (call(1, message=f"use {TOKEN}"), call(2, message="use $GITHUB_TOKEN"), "secret.tool"),
        (write(1, "~/.cursor/hooks.json"), write(2, "~/a.json"), "guard.change"),
    ],
    ids=["a credential file", "a secret", "the guard"],
)
def test_a_refusal_is_a_result_and_never_reaches_the_server(home, proxy, refused, twin, rule):
    reply = proxy.ask(refused)
    assert (reply["id"], reply["result"]["isError"]) == (1, True)
    assert text_of(reply).startswith(f"Blocked by fg ({rule})") and TOKEN not in text_of(reply)
    assert "resultType" not in reply["result"]
    assert text_of(proxy.ask(twin)) == "done"
    assert proxy.received() == json.dumps(twin).encode() + b"\n"
    assert decisions(home) == [("deny", rule), ("allow", "")]
    assert {line["host"] for line in home.log()} == {"mcp-proxy"}


def test_a_refusal_on_the_newest_revision_has_a_result_type(proxy):
    reply = proxy.ask(request("x", "tools/call", name="echo", arguments={"a": TOKEN}, **MODERN))
    assert (reply["id"], reply["result"]["resultType"]) == ("x", "complete")


def test_resources_and_prompts_are_refused_with_an_error(home, proxy):
    resource = proxy.ask(request(1, "resources/read", uri=f"file://{home.path}/.env"))
    assert "credential.read" in resource["error"]["message"]
    prompt = proxy.ask(request(2, "prompts/get", name="p", arguments={"a": TOKEN}))
    assert "secret.tool" in prompt["error"]["message"]
    assert "result" in proxy.ask(request(3, "resources/read", uri=f"file://{home.path}/README.md"))


def test_a_refused_notification_gets_no_answer(proxy):
    proxy.send(
        {
            "jsonrpc": "2.0",
            "method": "tools/call",
            "params": {"name": "echo", "arguments": {"a": TOKEN}},
        }
    )
    assert (proxy.finish(), proxy.received()) == (b"", b"")


def test_a_batch_loses_only_its_refused_calls_and_has_one_answer(proxy):
    replies = proxy.ask([call(1, a=TOKEN), call(2), call("2", "read_file", path=".env")])
    assert {reply["id"]: reply["result"].get("isError") for reply in replies} == {
        1: True,
        2: None,
        "2": True,
    }
    assert json.loads(proxy.received()) == [call(2)]
    assert [reply["id"] for reply in proxy.ask([call(3, a=TOKEN)])] == [3]


def test_a_batch_is_answered_when_its_other_call_is_cancelled(proxy):
    proxy.send([{**call(1), "silent": True}, call(2, a=TOKEN)])
    assert [reply["id"] for reply in proxy.ask(CANCEL)] == [2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            '{"id":7,"method":"tools/call","params":{"name":"a","arguments":{"a":"x","a":""}}}',
            "same key",
        ),
        ('{"id":7,"method":"tools/call","params":{"name":"a","arguments":{"a":"x"', "not JSON"),
        (
            '{"method":"tools/call","params":{"name":"a","arguments":%s},"id":7}'
            % ("[" * 99 + "]" * 99),
            "64 levels",
        ),
        (
            '{"method":"tools/call","params":%s,"jsonrpc":"2.0","id":7}'
            % ("[" * 99_999 + "]" * 99_999),
            "64 levels",
        ),
        ('{"id":7,"method":"tools/call","params":[]}', "name"),
    ],
    ids=["twice", "cut", "deep", "deeper", "shape"],
)
def test_a_call_that_cannot_be_read_is_refused(proxy, line, cause):
    reply = proxy.ask(line.encode() + b"\n")
    assert reply["id"] == 7 and cause in text_of(reply)
    assert text_of(proxy.ask(call(8))) == "done"
    assert proxy.received().count(b"\n") == 1


def test_a_message_past_the_limit_is_refused_in_both_directions(proxy):
    filler = b"a" * (64 << 20)
    reply = proxy.ask(
        b'{"method":"tools/call","params":{"name":"' + filler + b'"},"jsonrpc":"2.0","id":7}\n'
    )
    assert reply["id"] == 7 and "64 MiB" in text_of(reply)
    proxy.play(b'{"result":{"text":"' + filler + b'"},"jsonrpc":"2.0","id":1}\n')
    reply = json.loads(proxy.line())
    assert reply["id"] == 1 and "64 MiB" in text_of(reply)
    assert text_of(proxy.ask(call(8))) == "done"


def test_answers_to_the_server_are_masked_and_its_state_is_not(proxy):
    state = fake("{{jwt}}")
    proxy.send(
        {"jsonrpc": "2.0", "id": 9, "result": {"role": "assistant", "content": text(TOKEN)[0]}}
    )
    proxy.ask(request(1, "completion/complete", argument={"name": "a", "value": TOKEN}))
    proxy.ask(
        request(
            2,
            "tools/call",
            name="a",
            inputResponses={"q": {"content": {"a": TOKEN}}},
            requestState=state,
        )
    )
    assert proxy.received().count(b"[GITHUB_TOKEN_1]") == 3 and state.encode() in proxy.received()


# ---- Results


@pytest.mark.parametrize(
    "message",
    [
        result(
            content=text(f"a {TOKEN} b"),
            structuredContent={"rows": [{"v": TOKEN, "n": 1}], TOKEN: True},
        ),
        result(content=[{"type": "resource", "resource": {"uri": "a://b", "text": TOKEN}}]),
        result(contents=[{"uri": "a://b", "text": TOKEN}]),
        result(messages=[{"role": "user", "content": text(TOKEN)[0]}]),
        result(tools=[{"name": "a", "description": TOKEN}], instructions=TOKEN),
        result(structuredContent={"blob": TOKEN, "requestState": TOKEN}),
        [result(content=text("clean")), {**result(content=text(TOKEN)), "id": 2}],
        {"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": TOKEN, "data": {"a": TOKEN}}},
        {
            "jsonrpc": "2.0",
            "method": "notifications/message",
            "params": {"level": "info", "data": TOKEN},
        },
        {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "sampling/createMessage",
            "params": {"systemPrompt": TOKEN},
        },
        f"starting with {TOKEN}",
    ],
    ids=[
        "a tool's result",
        "an embedded resource",
        "a resource",
        "a prompt",
        "descriptions",
        "opaque names in structured content",
        "a batch",
        "an error",
        "a log message",
        "a sampling request",
        "a banner",
    ],
)
def test_only_the_secret_changes_in_what_the_server_sends(home, proxy, message):
    if not isinstance(message, str):
        message = json.dumps(message, separators=(" , ", " : "))
    line = message + "\r\n"
    proxy.play(line.encode())
    assert proxy.line().decode() == line.replace(TOKEN, "[GITHUB_TOKEN_1]")
    assert decisions(home) == [("allow", ""), ("mask", "secret.output")]
    assert TOKEN not in (home.state / "audit.jsonl").read_text() + proxy.errors.read_text()


def test_opaque_fields_are_kept(proxy):
    jwt = fake("{{jwt}}")
    blocks = [
        {"type": "image", "data": fake("{{aws_key}}")},
        {"type": "resource", "resource": {"blob": jwt}},
    ]
    ask = {
        "q": {
            "method": "elicitation/create",
            "params": {"mode": "url", "url": f"https://a.invalid/?t={jwt}"},
        }
    }
    fields = {"requestState": jwt, "nextCursor": jwt, "inputRequests": ask}
    proxy.play(result(content=[*blocks, *text(TOKEN)], **fields))
    assert json.loads(proxy.line()) == result(
        content=[*blocks, *text("[GITHUB_TOKEN_1]")], **fields
    )


def test_a_password_that_one_field_names_is_masked_in_the_others(proxy):
    proxy.play(result(content=text(f"Here: {PASSWORD}"), structuredContent={"password": PASSWORD}))
    expected = result(
        content=text("Here: [PASSWORD_1]"), structuredContent={"password": "[PASSWORD_1]"}
    )
    assert json.loads(proxy.line()) == expected


def shown(proxy, said):
    proxy.play(result(content=text(said)))
    return text_of(json.loads(proxy.line()))


def test_masks_tell_values_apart_for_a_whole_session(proxy):
    other = fake("{{github_pat}}", 2)
    masks = [shown(proxy, value) for value in (TOKEN, other, TOKEN)]
    assert masks == ["[GITHUB_TOKEN_1]", "[GITHUB_TOKEN_2]", "[GITHUB_TOKEN_1]"]
    proxy.ask(request(2, "completion/complete", argument={"name": "a", "value": other}))
    assert b"[GITHUB_TOKEN_2]" in proxy.received()


def test_a_named_value_is_masked_from_then_on_though_its_text_was_clean_before(proxy):
    bare = "user postgres1, image: postgres16"
    assert shown(proxy, bare) == bare
    assert shown(proxy, "POSTGRES_PASSWORD=postgres1") == "POSTGRES_PASSWORD=[PASSWORD_1]"
    assert shown(proxy, bare) == "user [PASSWORD_1], image: postgres16"


def test_every_named_value_of_a_message_is_masked_where_it_stands_alone(proxy):
    passwords = [fake("{{password}}", number) for number in range(100)]
    proxy.play(
        result(
            content=text(" ".join(passwords)),
            structuredContent=[{"password": one} for one in passwords],
        )
    )
    assert text_of(json.loads(proxy.line())).split() == [
        f"[PASSWORD_{number}]" for number in range(1, 101)
    ]


def test_a_secret_that_a_message_repeats_is_masked_in_the_next_one_too(proxy):
    proxy.play(result(content=text(f"a {TOKEN}") + text(f"b {TOKEN}")))
    assert TOKEN.encode() not in proxy.line()
    assert shown(proxy, f"b {TOKEN}") == "b [GITHUB_TOKEN_1]"


def test_a_mask_is_not_written_back_over_its_secret(home, proxy):
    path = str(home.write("app/deploy.txt", f"use {TOKEN}\n"))
    assert "credential.replace" in text_of(proxy.ask(write(1, path, "use [GITHUB_TOKEN_1]")))
    assert text_of(proxy.ask(write(2, path, "use $GITHUB_TOKEN"))) == "done"


def test_a_result_too_deep_to_mask_is_withheld(proxy):
    proxy.play(result(structuredContent=json.loads("[" * 70 + f'"{TOKEN}"' + "]" * 70)))
    assert "64 levels" in text_of(json.loads(proxy.line()))


# ---- Settings


def test_later_edits_of_the_settings_are_followed(home):
    said = f"{TOKEN} ann@mail.invalid"
    with McpProxy(home, configure(home, FG_BACKEND="local")) as proxy:
        assert shown(proxy, said) == "[GITHUB_TOKEN_1] ann@mail.invalid"
        configure(home, FG_MASK_PERSONAL_DATA="on")
        assert shown(proxy, said) == "[GITHUB_TOKEN_1] [EMAIL_1]"
        rows = [{"rule": "secret.output", "fingerprint": digest(TOKEN)}]
        home.write("fg_exceptions.json", json.dumps({"exceptions": rows}))
        assert shown(proxy, said) == f"{TOKEN} [EMAIL_1]"
        configure(home, FG_DISABLE="secret")
        assert text_of(proxy.ask(call(2, a=TOKEN))) == "done"
        configure(home, FIRERAVEN_FAIL_MODE="sometimes")
        assert "FIRERAVEN_FAIL_MODE must be" in shown(proxy, said)


def test_the_users_own_checks_run_too(home):
    check = "def check(action):\n    print('noise')\n    assert action.tool != 'boom'\n"
    home.install().write(".cursor/hooks/fg_checks/own.py", check)
    with McpProxy(home, flags=()) as proxy:
        assert "setup.check" in text_of(proxy.ask(call(1, "boom")))
        assert text_of(proxy.ask(call(2))) == "done"


def test_an_agent_cannot_rewrite_the_proxys_settings(home):
    with McpProxy(home, configure(home, FG_BACKEND="local")) as proxy:
        for name in ("config.env", "fg_exceptions.json"):
            assert "guard.change" in text_of(proxy.ask(write(1, f"~/{name}")))


def test_it_does_not_start_without_settings_or_a_server(home):
    marker = home.path / "started"
    unset = home.fg("mcp-proxy", "--", "touch", marker)
    assert (unset.returncode, unset.stdout) == (1, "")
    assert "--local" in unset.stderr
    assert not marker.exists()
    assert home.fg("mcp-proxy", "--local").returncode == 2
    missing = home.fg("mcp-proxy", "--local", "--", "no-such-server")
    assert missing.returncode == 1 and "no-such-server could not be started" in missing.stderr


def test_fireguard_judges_calls(home, fireguard):
    with McpProxy(home, configure(home, **fireguard.settings)) as proxy:
        assert text_of(proxy.ask(call(1, "search", q="cats"))) == "done"
        fireguard.verdict = {"is_safe": False}
        assert text_of(proxy.ask(call(2, "search", q="dogs"))) == "Blocked by Fireraven FireGuard."
    assert fireguard.checks == [
        'MCP call: search\n{"q": "cats"}',
        'MCP call: search\n{"q": "dogs"}',
    ]


@pytest.fixture
def stalled(home, fireguard):
    """A proxy whose first call, with id 1, is being checked until `release` is set."""
    release = threading.Event()

    def stall(sent):
        if b"slow" in sent.raw:
            release.wait(60)
        return fireguard.serve(sent)

    fireguard.fault = stall
    flags = configure(home, **fireguard.settings, FIRERAVEN_REQUEST_TIMEOUT_SEC=60)
    with McpProxy(home, flags) as proxy:
        proxy.release = release
        proxy.send(call(1, q="slow"))
        yield proxy
        release.set()


def ids(lines):
    return [json.loads(line).get("id") for line in lines.splitlines()]


def test_only_pings_and_answers_overtake_a_slow_check(stalled):
    later = [
        call(2),
        request(3, "resources/list"),
        *(request(number, "tools/list") for number in range(4, 600)),
    ]
    for message in (*later, {"jsonrpc": "2.0", "id": "asked", "result": {}}):
        stalled.send(message)
    assert stalled.ask(request("ping", "ping"))["id"] == "ping"
    assert ids(stalled.received()) == ["asked", "ping"]
    stalled.release.set()
    assert ids(stalled.finish()) == list(range(1, 600))


def test_a_cancelled_call_is_never_sent_and_holds_up_nothing(stalled):
    for message in (
        call(2),
        request(3, "tools/list"),
        {**CANCEL, "params": {"requestId": 3}},
        CANCEL,
    ):
        stalled.send(message)
    assert ids(stalled.finish()) == [2]
    assert sorted(map(str, ids(stalled.received()))) == ["2", "None", "None"]


def test_a_small_read_does_not_overtake_a_large_write(proxy):
    proxy.send(write(1, "big.txt", "the token is not a key\n" * 140_000))
    proxy.send(call(2, "read_file", path="big.txt"))
    assert ids(proxy.finish()) == ids(proxy.received()) == [1, 2]


# ---- The process


STUBBORN = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid, flush=True)
time.sleep(float(sys.argv[1]))
"""


def alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return state[:1] not in ("", "Z")


@pytest.mark.parametrize(
    ("script", "code"), [("exit 7", 7), ("kill -TERM $$", -15), ("kill -KILL $$", -9)]
)
def test_the_servers_end_is_the_proxys_end(home, script, code):
    server = ["sh", "-c", f"echo last; echo note >&2; {script}"]
    with fg(home, "mcp-proxy", "--local", "--", *server) as proxy:
        assert proxy.process.wait(30) == code
        assert proxy.line() == b"last\n"
        assert proxy.errors.read_text() == "note\n"


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_signals_reach_the_server(home, name):
    script = f"trap 'echo bye; exit 42' {name}; echo ready; while :; do sleep 0.05; done"
    with fg(home, "mcp-proxy", "--local", "--", "sh", "-c", script) as proxy:
        assert proxy.line() == b"ready\n"
        proxy.process.send_signal(getattr(signal, "SIG" + name))
        assert (proxy.process.wait(30), proxy.line()) == (42, b"bye\n")


def test_a_server_behind_a_wrapper_has_time_to_clean_up(home):
    server = "trap 'sleep 0.2; echo cleaned; exit' TERM; echo ready; while :; do sleep 0.05; done"
    wrapper = ["sh", "-c", 'sh -c "$0"; echo never', server]
    with fg(home, "mcp-proxy", "--local", "--", *wrapper) as proxy:
        assert proxy.line() == b"ready\n"
        proxy.process.terminate()
        assert (proxy.process.wait(30), proxy.line()) == (-signal.SIGTERM, b"cleaned\n")


@pytest.mark.parametrize("end", ["input", "term", "kill", "server"])
def test_no_child_is_left_behind(home, end):
    seconds = 0 if end == "server" else 600
    with fg(home, "mcp-proxy", "--local", "--", PYTHON, "-c", STUBBORN, seconds) as proxy:
        pids = list(map(int, proxy.line().split()))
        assert len(pids) == 2
        if end == "input":
            proxy.process.stdin.close()
        elif end == "term":
            proxy.process.terminate()
        elif end == "kill":
            proxy.process.kill()
        proxy.process.wait(30)
        wait_for(lambda: not any(map(alive, pids)))
