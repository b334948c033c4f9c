"""What is taken for a secret: the labelled cases, providers' formats, and generated passwords."""

import random
import re
import uuid

import pytest

from cursor_guardrail import LONG_TEXT, Masker, Searchable, find_secrets
from support.detection import ALPHABETS, PLACES, generated, samples_of, vanishes
from support.homes import CASES, cases, denied, fake

LABELLED = cases("secrets.jsonl")
SIBLINGS = cases("secrets_siblings.jsonl")  # model-labelled, and written beside the rules
PROVIDERS = [line.split("\t")[:2] for line in (CASES / "formats.tsv").read_text().splitlines()[1:]]


def case_id(case):
    return f"{case.get('kind', case['expect'])} {case['value'][:40]!r}"


def unmarked(text):
    return text.replace("⟦", "").replace("⟧", "")


def assert_vanished(marked, shown):
    for secret in re.findall("(?s)⟦(.*?)⟧", marked):
        for word in secret.split():
            pieces = {word[at : at + 5] for at in range(len(word) - 4)}
            rest = re.sub("(?s)⟦.*?⟧", "", marked)
            assert not [piece for piece in pieces if piece in shown and piece not in rest]


@pytest.mark.parametrize("case", LABELLED, ids=case_id)
def test_a_labelled_case_through_the_installed_hook(guarded_once, case):
    marked, chat = fake(case["value"]), {"conversation_id": str(uuid.uuid4())}
    text = unmarked(marked)
    if case["route"] == "output":
        reply = guarded_once.event("postToolUse", tool_name="MCP:get", tool_output=text, **chat)
        shown = reply.get("updated_mcp_tool_output", text)
        assert (shown == text) == (case["expect"] == "clean")
        assert_vanished(marked, str(shown))
    elif case["route"] == "prompt":
        reply = guarded_once.prompt(text, **chat)
        assert denied(reply)
        assert_vanished(marked, reply["user_message"])
    else:
        written = {"file_path": case.get("path", "src/app.js"), "content": text}
        reply = guarded_once.event("preToolUse", tool_name="Write", tool_input=written, **chat)
        assert denied(reply) == (case["expect"] == "secret")


@pytest.mark.parametrize("case", SIBLINGS, ids=case_id)
def test_a_sibling_of_the_labelled_cases(case):
    marked = fake(case["value"])
    masked = Masker().text(unmarked(marked))
    assert (masked == unmarked(marked)) == (case["expect"] == "clean")
    assert_vanished(marked, masked)


def test_a_long_text_is_searched_as_a_short_one_is(monkeypatch):
    padding = "nothing to see here\n" * 20
    for case in LABELLED + SIBLINGS:
        text = unmarked(fake(case["value"]))
        monkeypatch.setattr(Searchable, "seen", 0)
        short = Masker().text(padding + text)
        monkeypatch.setattr(Searchable, "seen", LONG_TEXT)
        assert Masker().text(padding + text) == short


@pytest.mark.parametrize(("provider", "shape"), PROVIDERS, ids=[row[0] for row in PROVIDERS])
def test_a_providers_key_needs_no_name(provider, shape):
    lead = "Authorization: SSWS " if "after SSWS" in provider else "request failed for "
    for key in samples_of(shape, provider)[:6]:
        assert key[-16:] not in Masker().text(lead + key)


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_generated_passwords_vanish_whole(alphabet):
    rng = random.Random(alphabet)
    trials = [(place, generated(rng, ALPHABETS[alphabet])) for place in list(PLACES) * 100]
    missed = [trial for trial in trials if not vanishes(find_secrets, *trial)]
    # With quotes among its characters, a bare value may read as a quoted one.
    assert len(missed) <= len(trials) * (0.03 if '"' in ALPHABETS[alphabet] else 0.01), missed


@pytest.mark.parametrize(
    ("path", "is_stopped"),
    [
        ("tests/login.test.js", False),
        ("src/login.spec.ts", False),
        (".github/workflows/ci.yml", False),
        ("docker-compose.dev.yml", False),
        ("src/login.js", True),
        ("src/latest.js", True),
    ],
)
def test_a_made_up_password_passes_only_where_one_is_needed(guarded_once, path, is_stopped):
    def is_denied(content):
        written = {"file_path": path, "content": content}
        return denied(guarded_once.event("preToolUse", tool_name="Write", tool_input=written))

    assert is_denied("password: 'Str0ngPass!'") == is_stopped
    assert is_denied(fake("password: '{{github_pat}}'"))


def test_a_value_apart_from_its_name_vanishes_whole():
    data = {"password": fake('Blue "47" {{alnum:12}}'), "title": "Blue 47 hours"}
    assert Masker().data(data) == {"password": "[PASSWORD_1]", "title": "Blue 47 hours"}
    secret = {"kind": "Secret", "data": {"URL": fake("{{b64:40}}")}}
    assert Masker().data(secret)["data"] == {"URL": "[SECRET_1]"}
    assert Masker().data({**secret, "kind": "ConfigMap"})["data"] == secret["data"]
