"""Masking changes the secret and nothing else."""

import base64
import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cursor_guardrail import MASK_FORM, Masker, find_secrets
from support.homes import fake

KEY_LINES = fake("{{rsa_private_key}}").split("\n")
TOKEN, PASSWORD = fake("{{github_pat}} {{password}}").split()
# Each holds one secret, between ⟦ and ⟧.
SECRETS = [
    f"⟦{TOKEN}⟧",
    f"password: ⟦{PASSWORD}⟧",
    f'"api_key": "⟦{PASSWORD}⟧"',
    f"mysql -u root -p⟦{PASSWORD}⟧",
    f"postgres://app:⟦{PASSWORD}⟧@db.invalid/app?ssl=1",
    *(
        f"https://{user}:⟦{TOKEN}⟧@git.invalid/o/r.git@main"
        for user in ("x-access-token", "oauth2", "gitlab-ci-token")
    ),
    f"https://gitlab-ci-token:⟦{PASSWORD}⟧@git.invalid:8443/@o/r.git",
    f"x-access-token:⟦{TOKEN}⟧@git.invalid/o/r.git",
    "⟦" + "\n".join(KEY_LINES).strip() + "⟧",
    "⟦" + "\n".join(KEY_LINES[:3]) + "⟧",
    "POSTGRES_PASSWORD=⟦postgres1⟧",
]
PLAIN = [
    "",
    "done",
    "image: postgres16",
    "x" * 70,
    "naïve ☃\t\r",
    fake("12:00:01 INFO request trace={{md5}}"),
    fake("{{sha256}}  a.tar"),
    fake("integrity id={{aws_secret}}"),
    "-----",
    '{"a": [1.10, "b\\n"]}',
    "/usr/local/lib/NodeModules/SomeLongPackageName/dist/index",
]
LINES = st.lists(st.sampled_from(SECRETS) | st.sampled_from(PLAIN), max_size=8)


def unmarked(text):
    return text.replace("⟦", "").replace("⟧", "")


def alike(masked):
    return re.sub(MASK_FORM, "■", masked)


@settings(max_examples=400)
@given(LINES)
def test_only_the_secrets_change_and_only_once(lines):
    marked = "\n".join(lines)
    masked = Masker().text(unmarked(marked))
    assert alike(masked) == re.sub("(?s)⟦.*?⟧", "■", marked)
    assert Masker().text(masked) == masked


@settings(max_examples=200)
@given(LINES)
def test_json_text_stays_json_and_keeps_all_else(lines):
    lines = [line for line in lines if line != SECRETS[2]]
    masked = Masker().text(
        json.dumps({"lines": list(map(unmarked, lines)), "text": unmarked("\n".join(lines))})
    )
    expected = [re.sub("(?s)⟦.*?⟧", "■", line) for line in lines]
    assert json.loads(alike(masked)) == {"lines": expected, "text": "\n".join(expected)}


NOISE = [
    "password",
    "token",
    "=",
    ":",
    ": ",
    '"',
    "\n",
    " ",
    "://",
    "@",
    "/",
    " -p",
    "mysql",
    "Ab3dEf9h",
    TOKEN,
    "&",
    "\\",
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(NOISE), max_size=10))
def test_in_any_text_every_byte_outside_the_reported_spans_stays(pieces):
    text = "".join(pieces)
    masked = Masker().text(text)
    for secret in reversed(find_secrets(text)):
        text = text[: secret.start] + "■" + text[secret.end :]
    assert alike(masked) == text
    assert Masker().text(masked) == masked


def test_a_cut_key_takes_no_log_line_with_it():
    logs = [fake(f"line {number} trace={{{{md5}}}}", number) for number in range(500)]
    assert Masker().text("\n".join(KEY_LINES[:3] + logs)).split("\n") == ["[PRIVATE_KEY_1]", *logs]
    mixed = Masker().text("\n".join(KEY_LINES[:3] + logs + KEY_LINES[3:]))
    assert set(logs) <= set(mixed.split("\n"))
    assert not any(line in mixed for line in KEY_LINES[1:-3])


def mcp_reply(home, output):
    reply = home.event("postToolUse", tool_name="MCP:get", tool_input={}, tool_output=output)
    return reply["updated_mcp_tool_output"]


def test_numbers_keep_their_digits(guarded):
    output = f'{{"token": "{TOKEN}", "sum": 12345678901234567.89, "far": 1e400, "cents": [1.10]}}'
    assert mcp_reply(guarded, output) == output.replace(TOKEN, "[GITHUB_TOKEN_1]")


@pytest.mark.parametrize("key", ["data", "payload"])
def test_a_blob_stays_although_a_format_turns_up_in_it(guarded, key):
    noise = base64.urlsafe_b64encode(random.Random(1).randbytes(30_000)).decode()
    blob = f"{noise}-{fake('{{openai_key}}')}-{noise}"
    assert json.loads(mcp_reply(guarded, json.dumps({key: blob, "token": TOKEN})))[key] == blob


def test_an_image_that_cannot_be_kept_is_named(guarded):
    image = {
        "type": "image",
        "mimeType": "image/png",
        "data": base64.b64encode(b"\x89PNG" * 9000).decode(),
    }
    output = json.dumps({"content": [{"type": "text", "text": TOKEN}, image]})
    text, named = mcp_reply(guarded, output)["content"]
    assert text == {"type": "text", "text": "[GITHUB_TOKEN_1]"}
    assert named["type"] == "text" and "image/png" in named["text"] and len(named["text"]) < 200


def test_words_after_a_line_of_a_cut_key_stay():
    begin, *body, _ = fake("{{openssh_private_key}}").split("\n")
    masked = Masker().text("\n".join([begin, body[0], body[1] + " was printed here", body[2]]))
    assert " was printed here\n" in masked
    assert not any(line in masked for line in body[:3])
