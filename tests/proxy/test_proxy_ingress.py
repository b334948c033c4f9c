"""`fg ingress` in front of a stand-in for the model APIs."""

import contextlib
import gzip
import http.client
import itertools
import json
import resource
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cursor_guardrail import digest
from support import model_standin
from support.homes import Home, fake, wait_for
from support.model_standin import PATHS, Model, sse, stream
from support.proxies import Ingress, configure, limited, linux_only
from support.standins import Server, self_signed

TOKEN, OTHER, SEALED = fake("{{github_pat}}"), fake("{{github_pat}}", 2), fake("{{jwt}}")
MASK, CHAT = "[GITHUB_TOKEN_1]", PATHS["chat"]
ARGUMENTS = json.dumps({"command": f"deploy {TOKEN}"})
# Every TOKEN must be masked, and every SEALED must stay.
BODIES = {
    "chat": {
        "messages": [
            {"role": "system", "content": TOKEN},
            {
                "role": "user",
                "content": [
                    {"type": "text", "text": TOKEN},
                    {"image_url": {"url": f"https://a/?{SEALED}"}},
                ],
            },
            {
                "role": "assistant",
                "tool_calls": [
                    {
                        "id": SEALED,
                        "function": {"arguments": ARGUMENTS},
                        "extra_content": {"signature": SEALED},
                    }
                ],
            },
            {"role": "tool", "tool_call_id": SEALED, "content": TOKEN},
        ],
        "tools": [{"type": "function", "function": {"name": "f", "description": TOKEN}}],
    },
    "responses": {
        "instructions": TOKEN,
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": TOKEN}]},
            {"type": "reasoning", "summary": [{"text": SEALED}], "encrypted_content": SEALED},
            {"type": "compaction", "encrypted_content": SEALED},
            {"type": "function_call", "call_id": SEALED, "arguments": ARGUMENTS},
            {"type": "custom_tool_call", "input": TOKEN},
            {"type": "shell_call", "action": {"commands": [TOKEN]}},
            {"type": "apply_patch_call", "operation": {"diff": TOKEN}},
            {"type": "function_call_output", "output": TOKEN},
            {"type": "custom_tool_call_output", "output": [{"type": "input_text", "text": TOKEN}]},
            {"type": "shell_call_output", "output": [{"stdout": TOKEN, "stderr": TOKEN}]},
        ],
        "tools": [{"type": "mcp", "authorization": SEALED}],
    },
    "messages": {
        "system": [
            {"type": "text", "text": "cc_version=2; cch=1a2b;"},
            {"type": "text", "text": f"é {TOKEN} b"},
        ],
        "messages": [
            {
                "role": "user",
                "content": [{"type": "document", "source": {"type": "text", "data": TOKEN}}],
            },
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": SEALED, "signature": SEALED},
                    {"type": "redacted_thinking", "data": SEALED},
                    {
                        "type": "tool_use",
                        "id": SEALED,
                        "input": {"type": "thinking", "signature": [TOKEN]},
                    },
                ],
            },
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "content": TOKEN},
                    {"type": "tool_result", "content": [{"type": "text", "text": TOKEN}]},
                    {"type": "image", "source": {"type": "base64", "data": SEALED}},
                ],
            },
        ],
        "metadata": {"user_id": SEALED},
    },
    "gemini": {
        "systemInstruction": {"parts": [{"text": TOKEN}]},
        "contents": [
            {"parts": [{"text": TOKEN}, {"inlineData": {"data": SEALED}}]},
            {
                "role": "model",
                "parts": [{"functionCall": {"args": {"a": TOKEN}}, "thoughtSignature": SEALED}],
            },
            {
                "role": "user",
                "parts": [{"function_response": {"response": {"any": {"key": TOKEN}}}}],
            },
        ],
    },
}


HISTORY_KEYS = {
    "chat": "messages",
    "responses": "input",
    "messages": "messages",
    "gemini": "contents",
}


def conversation(api, *texts):
    """A request in which the user and the model take turns."""
    if api == "gemini":
        turns = zip(itertools.cycle(["user", "model"]), texts)
        return {"contents": [{"role": role, "parts": [{"text": text}]} for role, text in turns]}
    turns = zip(itertools.cycle(["user", "assistant"]), texts)
    items = [{"role": role, "content": text} for role, text in turns]
    return {"model": "m", HISTORY_KEYS[api]: items}


def streamed(api, *texts):
    """The path and the body of a request for a stream."""
    body = conversation(api, *texts)
    if api == "gemini":
        return PATHS[api].replace(":generateContent", ":streamGenerateContent?alt=sse"), body
    return PATHS[api], {**body, "stream": True}


HELLO = conversation("chat", "hello")


@pytest.fixture(scope="module")
def shared_model():
    with Model() as model:
        yield model


@pytest.fixture(scope="module")
def shared_ingress(tmp_path_factory, shared_model):
    with Ingress(Home(tmp_path_factory.mktemp("ingress") / "home"), shared_model.url) as running:
        yield running


@pytest.fixture
def model(shared_model):
    shared_model.requests.clear()
    yield shared_model
    for name in ("says", "answer"):
        vars(shared_model).pop(name, None)


@pytest.fixture
def ingress(shared_ingress):
    """One ingress with local rules, for the tests that change nothing in it."""
    (shared_ingress.home.state / "audit.jsonl").unlink(missing_ok=True)
    return shared_ingress


@pytest.fixture
def checked(home, model, fireguard):
    with Ingress(home, model.url, configure(home, **fireguard.settings)) as running:
        yield running


# ---- Requests


@pytest.mark.parametrize("api", PATHS)
def test_all_text_is_masked_and_every_other_byte_stays(ingress, model, api):
    sent = json.dumps({**BODIES[api], "temperature": 1}, indent=3).replace('": 1\n', '": 1.50\n')
    assert ingress.fetch(PATHS[api] + "?beta=true", sent.encode()).status == 200
    assert model.requests[0].raw.decode() == sent.replace(TOKEN, MASK)
    assert [(line["host"], line["decision"], line["rule"]) for line in ingress.home.log()] == [
        ("ingress", "mask", "secret.prompt")
    ]


@pytest.mark.parametrize(
    ("api", "item"),
    [
        ("responses", {"type": "program_output", "call_id": SEALED, "result": TOKEN}),
        ("responses", {"type": "program", "code": TOKEN, "fingerprint": SEALED}),
        ("responses", {"type": "image_generation_call", "result": SEALED, "revised_prompt": TOKEN}),
        (
            "responses",
            {"type": "new", "data": TOKEN, "rows": [{"display_name": TOKEN}], "fileIds": [SEALED]},
        ),
        (
            "responses",
            {"type": "new", "db_url": f"ftp://a/{TOKEN}", "file_url": f"https://a/?{SEALED}"},
        ),
        (
            "messages",
            {
                "role": "user",
                "content": [{"type": "editor_result", "content": {"type": "a", "lines": [TOKEN]}}],
            },
        ),
        (
            "messages",
            {"role": "user", "content": [{"type": "new", "note": TOKEN, "encrypted_note": SEALED}]},
        ),
        (
            "messages",
            {"content": [{"type": "new", "plan": {"steps": [SEALED]}, "signature": SEALED}, TOKEN]},
        ),
        (
            "chat",
            {
                "reasoning_content": TOKEN,
                "content": [{"input_audio": {"data": SEALED, "format": "wav"}}],
            },
        ),
        ("chat", {"content": TOKEN, "reasoning_text": SEALED, "reasoning_opaque": SEALED}),
        (
            "chat",
            {
                "content": TOKEN,
                "reasoning_details": [{"type": "reasoning.text", "text": SEALED, "signature": "s"}],
            },
        ),
        (
            "gemini",
            {
                "parts": [
                    {"newResult": {"value": TOKEN}},
                    {"fileData": {"fileUri": f"gs://a/{SEALED}"}},
                ]
            },
        ),
    ],
    ids=[
        "a call's id",
        "a fingerprint",
        "a generated image",
        "a list of ids",
        "links",
        "nested lines",
        "an encrypted field",
        "beside a signature",
        "audio",
        "opaque reasoning",
        "signed reasoning",
        "a file's address",
    ],
)
def test_an_unknown_field_is_masked_unless_it_is_signed_or_opaque(ingress, model, api, item):
    sent = json.dumps({HISTORY_KEYS[api]: [item]})
    ingress.fetch(PATHS[api], sent.encode())
    assert model.requests[0].raw.decode() == sent.replace(TOKEN, MASK)


def test_fields_outside_the_conversation_are_masked_but_for_the_apis_own_credentials(
    ingress, model
):
    schema = {"properties": {"api_key": {"description": TOKEN}, "note": {"default": TOKEN}}}
    tools = [
        {"input_schema": schema},
        {"headers": {"X-Team": SEALED}, "server_url": f"https://a/?{SEALED}"},
    ]
    fields = {
        "documents": [{"body": TOKEN}],
        "mcp_servers": [{"authorization_token": SEALED}],
        "api_key": SEALED,
    }
    sent = json.dumps({**HELLO, "tools": tools, **fields})
    ingress.fetch(CHAT, sent.encode())
    assert model.requests[0].raw.decode() == sent.replace(TOKEN, MASK)


@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_list_of_lines_is_masked_as_one_text(ingress, model, ending):
    key = fake("{{rsa_private_key}}").split("\n")
    lines = ["a", *key, "", "password:", "  " + fake("{{password}}"), "b"]
    masked = ["a", *["[PRIVATE_KEY_1]"] * len(key), "", "password:", "  [PASSWORD_1]", "b"]
    for _ in range(2):
        ingress.fetch(
            CHAT, {"messages": [{"type": "result", "lines": [line + ending for line in lines]}]}
        )
        assert model.requests[-1].body["messages"][0]["lines"] == [line + ending for line in masked]


def test_the_same_history_gets_the_same_masks_whatever_came_before(ingress, model):
    body = conversation(
        "chat", f"a {TOKEN}", f"b {TOKEN}", "DB_PASSWORD=postgres1", "postgres1 postgres16"
    )
    for sent in (body, conversation("chat", OTHER, f"b {TOKEN}", "postgres1 postgres16"), body):
        ingress.fetch(CHAT, {"zone": OTHER, **sent})
    first, other, again = (
        [item["content"] for item in sent.body["messages"]] for sent in model.requests
    )
    assert first == [
        f"a {MASK}",
        f"b {MASK}",
        "DB_PASSWORD=[PASSWORD_1]",
        "[PASSWORD_1] postgres16",
    ]
    assert again == first
    assert other == [MASK, "b [GITHUB_TOKEN_2]", "postgres1 postgres16"]


@pytest.mark.parametrize(
    "form",
    ['{"a": "%s", "b": "cut', "[" * 70 + '"%s"' + "]" * 70, ' {"a": "%s", "a": 1}'],
    ids=["cut short", "too deep", "a key twice"],
)
def test_escapes_hide_nothing_in_json_that_cannot_be_parsed(ingress, model, form):
    ingress.fetch(CHAT, conversation("chat", form % TOKEN.replace("ghp_", "\\u0067hp_")))
    assert model.requests[0].body["messages"][0]["content"] == form % MASK


def test_a_clean_request_and_its_headers_are_forwarded_unchanged(ingress, model):
    message = '{"role":"user","content":"clé \\u00e9 explain @.env"}'.encode()
    sent = b'{ "messages" :[%b], "top_p": 1e0 }\n' % message
    headers = {
        "x-api-key": OTHER,
        "anthropic-beta": "a,b",
        "Sec-Fetch-Mode": "cors",
        "Connection": "x-hop",
        "x-hop": "1",
    }
    assert ingress.fetch("/v1/messages?beta=true", sent, headers).status == 200
    got = model.requests[0]
    assert got.raw == sent
    assert got.query == {"beta": "true"}
    assert got.headers["Host"] == model.url.removeprefix("http://")
    assert got.headers["x-api-key"] == OTHER
    assert got.headers["anthropic-beta"] == "a,b"
    assert "x-hop" not in got.headers
    assert [line["decision"] for line in ingress.home.log()] == ["allow"]


def test_a_history_keeps_its_masks_as_it_grows_and_across_restarts(home, ingress, model):
    password = fake("{{password}}")
    texts = [
        f"first {OTHER} {password}",
        "ok",
        fake("{{github_pat}} password=", 3) + password,
        "ok",
        password,
    ]
    ingress.fetch(PATHS["messages"], {**conversation("messages", texts[0]), "system": TOKEN})
    with Ingress(home, model.url) as restarted:
        restarted.fetch(PATHS["messages"], {**conversation("messages", *texts), "system": TOKEN})
    short, long = (request.body for request in model.requests)
    assert short["system"] == long["system"] == MASK and short["messages"] == long["messages"][:1]
    assert [item["content"] for item in long["messages"][2::2]] == [
        "[GITHUB_TOKEN_3] password=[PASSWORD_1]",
        "[PASSWORD_1]",
    ]


def test_tool_arguments_stay_json_and_escapes_hide_nothing(ingress, model):
    arguments = {
        "a": fake('sh -c "mysql -p{{password}}"'),
        "b": fake("{{pem_private_key}}"),
        "c": TOKEN,
    }
    item = {
        "type": "function_call",
        "arguments": json.dumps(arguments).replace("ghp_", "\\u0067hp_"),
    }
    ingress.fetch(PATHS["responses"], {"input": [item]})
    got = json.loads(model.requests[0].body["input"][0]["arguments"])
    assert got == {"a": 'sh -c "mysql -p[PASSWORD_1]"', "b": "[PRIVATE_KEY_1]", "c": MASK}


def test_a_secret_that_only_escapes_hide_is_masked(ingress, model):
    output = json.dumps({"a": TOKEN}).replace("ghp_", "\\u0067hp_")
    ingress.fetch(
        PATHS["responses"], {"input": [{"type": "function_call_output", "output": output}]}
    )
    assert model.requests[0].body["input"][0]["output"] == json.dumps({"a": MASK})


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/responses", {"input": TOKEN}),
        ("/v1/messages/count_tokens", conversation("messages", TOKEN)),
        (
            "/v1beta/models/m%3AcountTokens",
            {"generateContentRequest": conversation("gemini", TOKEN)},
        ),
        ("/v1beta/models/m:generateContent", {"system_instruction": {"parts": {"text": TOKEN}}}),
    ],
)
def test_other_forms_of_a_request_are_masked(ingress, model, path, body):
    data = json.dumps(body).encode()
    ingress.fetch(path, iter([data[:9], data[9:]]))  # sent in chunks
    assert model.requests[0].raw.decode() == json.dumps(body).replace(TOKEN, MASK)


@pytest.mark.parametrize(
    ("status", "path", "body", "headers"),
    [
        (400, CHAT, b"messages=" + TOKEN.encode(), {}),
        (400, CHAT, b"[]", {}),
        (400, CHAT, {"text": TOKEN}, {}),
        (400, CHAT, json.dumps(HELLO).encode("utf-16"), {}),
        (400, CHAT, b'{"messages":["%b"],"messages":[]}' % TOKEN.encode(), {}),
        (400, CHAT, b"{}", {"Content-Length": "-2"}),
        (400, CHAT, b"{}", {"Content-Length": "2", "Transfer-Encoding": "chunked"}),
        (400, "/v1/embeddings", {"input": TOKEN}, {}),
        (413, CHAT, b'{"messages":' + b"[" * 99 + b"]" * 99 + b"}", {}),
        (413, CHAT, b"{}", {"Content-Length": str((64 << 20) + 1)}),
        (415, CHAT, gzip.compress(b" " * (8 << 20), 0), {"Content-Encoding": "gzip"}),
        (426, "/v1/responses", None, {"Upgrade": "websocket", "Connection": "Upgrade"}),
        (403, CHAT, HELLO, {"Origin": "https://page.invalid"}),
        (403, CHAT, HELLO, {"Origin": "null"}),
        (403, "/v1/models", None, {"Sec-Fetch-Site": "cross-site"}),
        (403, "/v1/models", None, {"Host": "rebound.invalid:8080"}),
        (400, "/v1/%2e%2e/admin", None, {}),
    ],
    ids=[
        "a form",
        "a list",
        "no messages",
        "UTF-16",
        "a key twice",
        "a negative length",
        "two lengths",
        "another path",
        "too deep",
        "too long",
        "compressed",
        "a WebSocket",
        "a page's origin",
        "a null origin",
        "cross-site",
        "a rebound name",
        "dot dot",
    ],
)
def test_refusals_never_reach_the_upstream(ingress, model, status, path, body, headers):
    reply = ingress.fetch(path, body, headers)
    assert (reply.status, model.requests) == (status, [])
    assert reply.body["error"]["message"].startswith("Blocked by fg")
    assert TOKEN.encode() not in reply.raw
    assert [line["decision"] for line in ingress.home.log()] == ["deny"]


def test_it_serves_only_its_upstream(ingress, model):
    with Server(lambda request: (200, {})) as other:
        assert ingress.fetch(other.url + CHAT, HELLO).status == 400
        assert ingress.fetch(other.url.removeprefix("http://"), method="CONNECT").status == 400
        assert ingress.fetch(
            "/v1/models", headers={"Host": other.url.removeprefix("http://")}
        ).body == {"data": []}
        assert other.requests == []


@pytest.mark.parametrize(
    ("prefix", "sent", "received"),
    [("/v1", CHAT, CHAT), ("/v1/", "/chat/completions", CHAT), ("/api", CHAT, "/api" + CHAT)],
)
def test_the_upstream_may_have_a_path(home, model, prefix, sent, received):
    with Ingress(home, model.url + prefix) as ingress:
        ingress.fetch(sent, HELLO)
    assert model.requests[0].path == received


def test_later_edits_of_the_settings_are_followed(home, model):
    def forwarded():
        ingress.fetch(CHAT, conversation("chat", f"{TOKEN} ann@mail.invalid"))
        return model.requests[-1].body["messages"][0]["content"]

    with Ingress(home, model.url, configure(home, FG_BACKEND="local")) as ingress:
        assert forwarded() == f"{MASK} ann@mail.invalid"
        configure(home, FG_MASK_PERSONAL_DATA="on")
        rows = [{"rule": "secret.prompt", "fingerprint": digest(TOKEN)}]
        home.write("fg_exceptions.json", json.dumps({"exceptions": rows}))
        assert forwarded() == f"{TOKEN} [EMAIL_1]"
        configure(home, FG_DISABLE="personal")
        assert forwarded() == f"{TOKEN} ann@mail.invalid"
        assert ingress.fetch("/healthz").body == {"status": "ok"}
        configure(home, FG_AUDIT="maybe")
        assert "FG_AUDIT must be" in ingress.fetch(CHAT, HELLO).body["error"]["message"]
        assert (ingress.fetch("/healthz").status, len(model.requests)) == (503, 3)


# ---- FireGuard


@pytest.mark.parametrize("api", PATHS)
def test_fireguard_checks_the_newest_turn_and_audits_the_reply(checked, model, fireguard, api):
    model.says = f"Use {OTHER} now."
    for number, (path, body) in enumerate(
        [(PATHS[api], conversation(api, "old", "ok", f"new {TOKEN}")), streamed(api, "next")]
    ):
        assert checked.fetch(path, body).status == 200
        output = wait_for(lambda: fireguard.calls("output_guardrails")[number:])[0].body  # noqa: B023
        assert (output["output"], output["input_id"]) == (f"Use {MASK} now.", f"input-{number + 1}")
    assert fireguard.checks == [f"new {MASK}", "next"]
    audited = [line for line in checked.home.log() if line["rule"] == "secret.output"]
    assert [line["decision"] for line in audited] == ["audit", "audit"]


BLOCK = "Blocked by Fireraven FireGuard."
OPENAI_ERROR = {"message": BLOCK, "type": "invalid_request_error", "param": None, "code": "blocked"}
REFUSALS = {
    "chat": {"error": OPENAI_ERROR},
    "responses": {"error": OPENAI_ERROR},
    "messages": {"type": "error", "error": {"type": "invalid_request_error", "message": BLOCK}},
    "gemini": {"error": {"code": 400, "message": BLOCK, "status": "INVALID_ARGUMENT"}},
}


@pytest.mark.parametrize("api", PATHS)
def test_a_violation_is_refused_in_each_apis_own_shape(checked, model, fireguard, api):
    fireguard.verdict = {"is_safe": False}
    reply = checked.fetch(*streamed(api, "bad"))
    assert (reply.status, reply.body) == (400, REFUSALS[api])
    assert reply.headers["x-should-retry"] == "false"
    assert model.requests == []


def test_personal_data_blocks_a_prompt_but_not_a_tools_result(checked, fireguard):
    fireguard.verdict = {
        "is_safe": False,
        "pii_guardrail_results": {"is_safe": False, "masked_text": "Ask [NAME]"},
    }
    refusal = checked.fetch(CHAT, conversation("chat", "Ask Ann"))
    assert "Ask [NAME]" in refusal.body["error"]["message"]
    assert [checked.fetch(PATHS[api], BODIES[api]).status for api in PATHS] == [200] * 4
    assert all(
        MASK in text and TOKEN not in text and SEALED not in text for text in fireguard.checks[1:]
    )


def test_an_outage_follows_the_fail_mode(home, checked, model, fireguard):
    fireguard.fault = lambda request: (500, {})
    assert checked.fetch(CHAT, conversation("chat", TOKEN)).status == 200
    assert TOKEN.encode() not in model.requests[0].raw
    assert "FireGuard is unavailable" in checked.errors.read_text()
    configure(home, FIRERAVEN_FAIL_MODE="closed")
    assert "fireguard.unavailable" in checked.fetch(CHAT, HELLO).body["error"]["message"]


# ---- Replies


def test_a_reply_streams_through_as_it_arrives(ingress, model):
    first_seen = threading.Event()
    model.answer = lambda request: stream(
        request, (b"data: %d\n\n" % n for n in (1, 2) if n == 1 or first_seen.wait(60))
    )
    with ingress.connect() as connection:
        connection.request("POST", CHAT, json.dumps(HELLO))
        reply = connection.getresponse()
        assert reply.read1() == b"data: 1\n\n"
        first_seen.set()
        assert reply.read() == b"data: 2\n\n"


@pytest.mark.parametrize(
    ("api", "event"),
    [
        (
            "chat",
            lambda p: {
                "choices": [{"delta": {"tool_calls": [{"index": 1, "function": {"arguments": p}}]}}]
            },
        ),
        (
            "responses",
            lambda p: {
                "type": "response.function_call_arguments.delta",
                "output_index": 0,
                "delta": p,
            },
        ),
        (
            "messages",
            lambda p: {"type": "content_block_delta", "index": 1, "delta": {"partial_json": p}},
        ),
    ],
)
def test_a_secret_cut_across_a_tool_calls_pieces_is_audited(ingress, model, api, event):
    chunks = [
        sse(event(piece)).replace(b"\n", b"\r\n") for piece in model_standin.pieces(ARGUMENTS)
    ]
    model.answer = lambda request: stream(request, chunks)
    assert ingress.fetch(*streamed(api, "hi")).raw == b"".join(chunks)
    wait_for(lambda: [line["decision"] for line in ingress.home.log()] == ["allow", "audit"])


PROSE = "The quick brown fox reads the build log. " * 25


def long_reply(form, count):
    """So many kilobytes of prose, and then a secret that is cut in two."""
    texts = itertools.chain(itertools.repeat(PROSE, count), [TOKEN[:9], TOKEN[9:]])
    if form == "events":
        return (sse({"choices": [{"delta": {"content": text}}]}) for text in texts)
    if form == "array":
        events = (
            json.dumps({"candidates": [{"content": {"parts": [{"text": text}]}}]}) + ",\r\n"
            for text in texts
        )
        return map(str.encode, itertools.chain("[", events, ["{}]"]))
    return map(
        str.encode, itertools.chain(['{"choices": [{"message": {"content": "'], texts, ['"}}]}'])
    )


@linux_only
@pytest.mark.parametrize("form", ["events", "array", "plain"])
def test_a_very_long_reply_is_audited_to_its_end_in_flat_memory(home, model, form):
    model.answer = lambda request: stream(request, long_reply(form, 68_000))
    api = "gemini" if form == "array" else "chat"
    with Ingress(home, model.url) as ingress:
        received = len(ingress.fetch(*streamed(api, "hi")).raw)
        assert received == sum(map(len, long_reply(form, 68_000))) > 66 << 20
        wait_for(lambda: [line["decision"] for line in home.log()] == ["allow", "audit"])
        assert ingress.peak_megabytes() < 66


@pytest.mark.parametrize(("count", "calls", "rules"), [(300, 2, []), (2000, 5, ["limit.size"])])
def test_fireguard_gets_a_long_reply_in_parts_or_the_log_says_so(
    checked, model, fireguard, count, calls, rules
):
    model.answer = lambda request: stream(request, long_reply("events", count))
    checked.fetch(*streamed("chat", "hi"))
    checked.process.terminate()
    checked.finish()
    outputs = [request.body["output"] for request in fireguard.calls("output_guardrails")]
    assert (len(outputs), "".join(outputs)) == (calls, (PROSE * count + MASK)[:1_000_000])
    assert [line["rule"] for line in checked.home.log() if line["rule"]] == [
        "secret.output",
        *rules,
    ]


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"HTTP/1.1 200 OK\r\n\r\ndata: 1\n\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n",
    ],
    ids=["nothing", "unsized", "chunked"],
)
def test_a_client_that_hangs_up_ends_the_exchange_with_a_silent_upstream(ingress, model, sent):
    asked, closed = threading.Event(), threading.Event()

    def answer(request):
        request.handler.wfile.write(sent)
        asked.set()
        with contextlib.suppress(ConnectionResetError):
            request.handler.connection.recv(1)
        closed.set()

    model.answer = answer
    with ingress.connect() as connection:
        connection.request("POST", CHAT, json.dumps(HELLO))
        assert asked.wait(60)
        if sent:
            with connection.getresponse() as reply:
                assert reply.read1()
        assert not closed.is_set()
    assert closed.wait(60)


def answer_with(status, body, **headers):
    def answer(request):
        request.handler.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            request.handler.send_header(name.replace("_", "-"), value)
        request.handler.end_headers()
        request.handler.wfile.write(body)

    return answer


@pytest.mark.parametrize("status", [400, 401, 429, 529])
def test_upstream_errors_pass_unchanged(ingress, model, status):
    model.answer = answer_with(status, b"<p> busy \xff", Retry_After="7")
    reply = ingress.fetch(CHAT, HELLO)
    assert (reply.status, reply.raw) == (status, b"<p> busy \xff")
    assert reply.headers["Retry-After"] == "7"


def test_a_compressed_reply_passes_and_is_audited(ingress, model):
    body = gzip.compress(json.dumps(model_standin.chat(TOKEN, False)).encode())
    model.answer = answer_with(200, body, Content_Encoding="gzip")
    assert ingress.fetch(CHAT, HELLO).raw == body
    wait_for(lambda: [line["decision"] for line in ingress.home.log()] == ["allow", "audit"])


def test_a_redirect_cannot_take_a_secret_around_the_masks(ingress, model):
    model.answer = answer_with(307, b"", Location=model.url + "/elsewhere")
    assert ingress.fetch(CHAT, HELLO).status == 307
    assert ingress.fetch(CHAT, conversation("chat", TOKEN)).status == 400
    assert [request.path for request in model.requests] == [CHAT, CHAT]


@pytest.mark.parametrize(
    "framing", [b"Content-Length: 99\r\n\r\nab", b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n"]
)
def test_a_reply_that_is_cut_short_does_not_look_whole(ingress, model, framing):
    def answer(request):
        request.handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + framing)

    model.answer = answer
    with pytest.raises(http.client.IncompleteRead):
        ingress.fetch(CHAT, HELLO)


def test_one_connection_serves_many_requests_though_the_upstream_hangs_up(ingress, model):
    def answer(request):
        request.handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
        request.handler.connection.shutdown(socket.SHUT_RDWR)
        hung_up.release()

    hung_up = threading.Semaphore(0)
    model.answer = answer
    with ingress.connect() as connection:
        for _ in range(3):
            connection.request("POST", CHAT, json.dumps(HELLO))
            assert connection.getresponse().read() == b"{}" and hung_up.acquire(timeout=60)


def test_an_open_upstream_connection_is_used_again(ingress, model):
    def answer(request):
        request.handler.close_connection = False
        request.handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")

    model.answer = answer
    with ingress.connect() as connection:
        for _ in range(3):
            connection.request("POST", CHAT, json.dumps(HELLO))
            assert connection.getresponse().read() == b"{}"
    assert len({request.handler.client_address for request in model.requests}) == 1


def test_a_hundred_parallel_streams_lose_nothing(ingress, model):
    together = threading.Barrier(100, timeout=60)

    def chunks(name):
        return [sse({"choices": [{"delta": {"content": f"{name} {n}"}}]}) for n in range(20)]

    def answer(request):
        together.wait()
        stream(request, chunks(request.body["messages"][0]["content"]))

    model.answer = answer
    with ThreadPoolExecutor(100) as pool:
        replies = pool.map(lambda n: ingress.fetch(*streamed("chat", str(n))).raw, range(100))
        assert list(replies) == [b"".join(chunks(n)) for n in range(100)]
    assert len(ingress.home.log()) == 100


# ---- The process


def test_an_upstream_that_fails_is_a_502_and_no_key_is_logged(home):
    with Server(lambda request: None) as silent, Ingress(home, silent.url) as ingress:
        key = "plain-words-that-no-rule-knows"
        reply = ingress.fetch(
            f"{PATHS['gemini']}?key={key}", conversation("gemini", "hi"), {"x-goog-api-key": key}
        )
        assert (reply.status, reply.body["error"]["status"]) == (502, "UNAVAILABLE")
        ingress.fetch(f"/v1/files?key={key}", b"x", {"Authorization": f"Bearer {key}"})
        ingress.process.terminate()
        assert key not in ingress.finish().decode()
        assert key not in ingress.errors.read_text()
        assert key not in json.dumps(home.log())


def test_an_https_upstream_is_verified(home):
    tls, certificate = self_signed(home)
    with Model(tls=tls) as model:
        for env, status in (({}, 502), ({"SSL_CERT_FILE": str(certificate)}, 200)):
            with Ingress(home, model.url, env=env) as ingress:
                assert ingress.fetch(CHAT, HELLO).status == status


def test_an_https_upstream_is_reached_through_the_users_web_proxy(home):
    with Server(lambda request: (403, {})) as web_proxy:
        env = {"HTTPS_PROXY": web_proxy.url.replace("//", "//a:b@")}
        with Ingress(home, "https://model.invalid", env=env) as ingress:
            assert ingress.fetch(CHAT, HELLO).status == 502
        assert [(r.method, r.headers["Proxy-Authorization"]) for r in web_proxy.requests] == [
            ("CONNECT", "Basic YTpi")
        ]


@pytest.mark.parametrize(
    "origin", ["http://127.0.0.1", "https://127.0.0.1", "https://LOCALHOST", "https://127.1"]
)
def test_a_loopback_upstream_is_never_reached_through_a_web_proxy(home, model, origin):
    with Server(lambda request: (403, {})) as web_proxy:
        env = dict.fromkeys(
            ["http_proxy", "https_proxy", "HTTPS_PROXY", "ALL_PROXY"], web_proxy.url
        )
        with Ingress(home, model.url.replace("http://127.0.0.1", origin), env=env) as ingress:
            # The stand-in speaks no TLS.
            assert ingress.fetch(CHAT, HELLO).status == (502 if origin.startswith("https") else 200)
        assert web_proxy.requests == []


def test_callers_wait_their_turn_when_descriptors_are_few(home, model):
    with (
        Ingress(home, model.url, through=limited("-n 40")) as ingress,
        ThreadPoolExecutor(60) as pool,
    ):
        with contextlib.ExitStack() as idle:
            for _ in range(60):
                idle.enter_context(socket.create_connection(("127.0.0.1", ingress.port)))
            replies = [
                pool.submit(ingress.fetch, CHAT, conversation("chat", TOKEN)) for _ in range(60)
            ]
        assert [reply.result().status for reply in replies] == [200] * 60
    assert (home.state / "audit.jsonl").read_text().count('"mask"') == 60


@linux_only
def test_with_no_descriptor_left_it_waits_and_then_serves(home, model):
    with Ingress(home, model.url) as ingress, ingress.connect() as connection:
        pid, files = ingress.process.pid, resource.RLIMIT_NOFILE
        usual = resource.prlimit(pid, files)
        resource.prlimit(pid, files, (3, usual[1]))
        connection.request("POST", CHAT, json.dumps(HELLO))
        before = ingress.cpu_seconds()
        time.sleep(1)
        assert ingress.cpu_seconds() - before < 0.25  # A loop that spins takes all that it can get.
        resource.prlimit(pid, files, usual)
        assert connection.getresponse().status == 200


def test_a_token_is_checked_and_never_sent_on(home, model):
    token = home.write("token.txt", f"\ufeff{SEALED}\r\n")
    with Ingress(home, model.url, ["--local", "--token-file", token]) as ingress:
        assert ingress.fetch(CHAT, HELLO, {"X-FG-Token": ""}).status == 401
        assert ingress.fetch(CHAT, HELLO, {"X-FG-Token": "é"}).status == 401
        assert ingress.fetch(CHAT, HELLO, {"X-FG-Token": SEALED}).status == 200
        assert ingress.fetch("/healthz").status == 200
    assert [request.headers["X-FG-Token"] for request in model.requests] == [None]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        pytest.param(["--host", "0.0.0.0"], "needs a token", id="open to others"),
        pytest.param(["--token-file", "empty.txt"], "16 or more", id="an empty token"),
        pytest.param(["--upstream", "api.invalid"], "https://", id="no scheme"),
        pytest.param(["--upstream", "https://api.invalid:x"], "https://", id="no number"),
        pytest.param(["--upstream", f"https://a:{TOKEN}@api.invalid"], "no login", id="a login"),
        pytest.param(["--port", "70000"], "65535", id="no port"),
    ],
)
def test_bad_usage_names_its_cause(home, model, flags, cause):
    home.write("app/empty.txt", "\n")
    result = home.fg("ingress", "--local", "--upstream", model.url, "--port", 0, *flags)
    assert result.returncode == 2
    assert cause in result.stderr
    assert TOKEN not in result.stderr


def test_a_port_that_is_taken_is_named_as_the_cause(home, ingress, model):
    result = home.fg("ingress", "--local", "--upstream", model.url, "--port", ingress.port)
    assert result.returncode == 1
    assert "Cannot listen" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_it_finishes_a_stream_and_stops_cleanly(home, model, number):
    signalled = threading.Event()
    model.answer = lambda request: stream(
        request, (b"%d" % n for n in (1, 2) if n == 1 or signalled.wait(60))
    )
    with Ingress(home, model.url) as ingress, ingress.connect() as connection:
        connection.request("POST", CHAT, json.dumps(HELLO))
        reply = connection.getresponse()
        ingress.process.send_signal(number)
        threading.Timer(0.5, signalled.set).start()
        assert reply.read() == b"12"
        assert ingress.process.wait(30) == 0
        assert ingress.errors.read_text() == ""
