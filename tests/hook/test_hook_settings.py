"""config.env as people type it."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cursor_guardrail import SETTINGS, Settings, split_setting
from support.homes import ROOT, denied


@pytest.mark.parametrize(
    "text",
    [
        "FIRERAVEN_FAIL_MODE=CLOSED",
        "\ufeffFIRERAVEN_FAIL_MODE=closed\r\n\r\n",
        "# note\rFIRERAVEN_FAIL_MODE=closed\r",
        "  export\tFIRERAVEN_FAIL_MODE = 'Closed'  # it's safer",
        'fireraven_fail_mode="closed"# note',
        "FIRERAVEN_FAIL_MODE=closed\t# note",
        "FIRERAVEN_FAIL_MODE\xa0=\xa0\u201cclosed\u201d",
        "FIRERAVEN_FAIL_MODE=open\nFIRERAVEN_UPDATE_CHECK=1\n"
        "FIRERAVEN_FAIL_MODE=closed\nFG_AUDIT= # default",
    ],
)
def test_forms_that_people_type(home, text):
    settings = Settings(str(home.write("config.env", text)), FG_BACKEND="local")
    assert settings.problem == ""
    expected = Settings("", FG_BACKEND="local", FIRERAVEN_FAIL_MODE="closed")
    assert settings.by_name == expected.by_name


@pytest.mark.parametrize(
    "line",
    [
        "FIRERAVEN_FAIL_MODE=close",
        "FIRERAVEN_FAIL_MODE closed",
        'FIRERAVEN_FAIL_MODE="closed',
        "FIRERAVEN_REQUEST_TIMEOUT_SEC=nan",
        "FIRERAVEN_REQUEST_TIMEOUT_SEC=0",
        "FG_OVERRIDE_TIMEOUT_SEC=-1",
        "FG_CACHE_SEC=1,5",
        "FIRERAVEN_API_URL=http://example.com",
        "FIRERAVEN_API_URL=http://127.0.0.1.example.com",
        "FIRERAVEN_API_URL=http://localhost@example.com",
        "FIRERAVEN_GUARDRAILS_API_KEY=two hidden-words",
        "FIRERAVEN_GUARDRAILS_API_KEY=${KEY}",
        "hidden-words",
        "FG_ADVISORIES=snyk",
    ],
)
def test_an_invalid_value_blocks_and_names_its_line(guarded, line):
    guarded.config.write_text(f"FG_BACKEND=local\n\n{line}\n")
    reply = guarded.shell("ls")
    assert denied(reply)
    assert f"{guarded.config}, line 3" in reply["user_message"]
    assert "hidden-words" not in reply["user_message"].lower()
    assert guarded.event("afterFileEdit", file_path="a", edits=[]) == {}


def test_a_file_saved_as_utf16_is_named_as_the_cause(guarded):
    guarded.config.write_text("FG_BACKEND=local\n", encoding="utf-16")
    assert "save it as UTF-8" in guarded.shell("ls")["user_message"]


def test_a_fifo_in_place_of_the_file_blocks_at_once(guarded):
    guarded.config.unlink()
    os.mkfifo(guarded.config)
    assert "not a regular file" in guarded.shell("ls")["user_message"]


@pytest.mark.parametrize("name", ["FIRERAVEN_GUARDRAILS_API_KEY", "FIRERAVEN_PROJECT_ID"])
def test_a_missing_key_or_project_blocks_unless_the_environment_has_it(guarded, fireguard, name):
    guarded.config.write_text("")
    guarded.set(**{**fireguard.settings, name: ""})
    for reply in (guarded.prompt("hi"), guarded.shell("ls")):
        assert denied(reply)
        assert f"{name} must be set in {guarded.config}" in reply["user_message"]
    assert fireguard.requests == []
    assert guarded.shell("ls", env={name: fireguard.settings[name]}) == {"permission": "allow"}


def test_the_environment_cannot_loosen_or_redirect(connected, fireguard):
    fireguard.verdict = {"is_safe": False}
    env = {
        "FG_BACKEND": "local",
        "FG_DISABLE": "credential",
        "FIRERAVEN_GUARDRAILS_API_KEY": "other",
    }
    assert denied(connected.shell("ls", env=env))
    assert "credential.read" in connected.read(".env", env=env)["user_message"]


def test_the_example_lists_every_setting_with_its_default():
    lines = [
        line.removeprefix("# ") for line in (ROOT / "config.env.example").read_text().splitlines()
    ]
    listed = dict(
        split_setting(line)[:2] for line in lines if line.startswith(("FG_", "FIRERAVEN_"))
    )
    assert listed == {name: setting.default for name, setting in SETTINGS.items()}


LINES = st.tuples(
    st.sampled_from([*SETTINGS, "", "export "]),
    st.sampled_from(["=", ' = "', ""]),
    st.text(max_size=12),
)


@given(st.lists(LINES.map("".join), max_size=4))
def test_any_text_gives_usable_settings_or_a_named_line(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "fuzzed.env"
    path.write_bytes("\n".join(lines).encode())
    settings = Settings(str(path), FG_BACKEND="local")
    assert 10 < settings.deadline < 600
    assert not settings.problem or settings.problem.startswith(f"{path}, line ")
