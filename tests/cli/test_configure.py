"""`fg configure`."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fg_cli import settings_file
from support.homes import denied, fake
from support.installing import KEY, PROJECT, on_terminal, own, said, text, tree

SECRET = fake("{{fireguard_key}}")


def test_values_change_in_place_and_comments_stay(home):
    home.install().config.write_bytes(
        "\ufeffexport FG_BACKEND=local\r\n# mine\r\n"
        "fireraven_fail_mode = 'open' # why\r\nFG_AUDIT=\"on\r\n"
        "# FG_CACHE_SEC=60\r\nOTHER=1".encode()
    )
    said(
        home.fg(
            "configure",
            "FIRERAVEN_FAIL_MODE=CLOSED",
            "fg_audit=no",
            "FG_CACHE_SEC=5",
            "--project-id",
            "p",
        )
    )
    assert text(home.config) == (
        "\ufeffexport FG_BACKEND=local\r\n# mine\r\n"
        "fireraven_fail_mode =closed # why\r\nFG_AUDIT=off\r\n"
        f"# FG_CACHE_SEC=60\r\nFG_CACHE_SEC=5\r\nOTHER=1\r\n{PROJECT}=p\r\n"
    )


LINES = [
    "# note",
    "",
    "FG_AUDIT=on",
    "export fg_audit = 'x' # c",
    "FG_AUDIT",
    "# FG_AUDIT=on",
    "FG_AUDIT_X=1",
    "A=b",
]


@given(
    st.lists(st.sampled_from(LINES)),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_the_hook_reads_what_was_set_and_other_lines_stay(rows, newline, bom):
    after = settings_file.with_value(bom + newline.join(rows), "FG_AUDIT", "off")
    settings = settings_file.as_settings(after + "\nFG_BACKEND=local", Path("config.env"))
    assert (settings.by_name["FG_AUDIT"], settings.problem) == ("off", "")
    others = [row for row in rows if row and row not in LINES[2:5]]
    assert [row for row in after.lstrip(bom).splitlines() if row and "=off" not in row] == others
    assert settings_file.with_value(after, "FG_AUDIT", "off") == after


def test_a_piped_key_switches_every_host_to_fireguard(home, fireguard):
    home.install("--agent", "cursor,claude")
    flags = ["--key-stdin", "--project-id", "project-1", f"FIRERAVEN_API_URL={fireguard.url}"]
    assert fireguard.key not in said(
        home.fg("configure", *flags, stdin=f"\ufeff{fireguard.key}\r\n")
    )
    assert not denied(home.shell("ls")) and len(fireguard.checks) == 1
    assert text(home.path / ".claude/hooks/config.env") == text(home.config)
    said(home.fg("configure", "--agent", "claude", "FG_CACHE_SEC=7"))
    listing = said(home.fg("configure", "--list"))
    assert listing.count("FG_CACHE_SEC=7") == 1
    assert f"{KEY}=(set)" in listing
    assert fireguard.key not in listing
    assert home.config.stat().st_mode & 0o777 == 0o600


def test_a_terminal_is_asked(home):
    code, screen = on_terminal(home.install(), ["configure"], [SECRET + "\n", "\n"], piped=False)
    assert code == 0
    assert SECRET not in screen
    assert f"blocked until this is mended: {PROJECT}" in screen
    assert f"{KEY}={SECRET}\n" in text(home.config)


def test_without_an_install_the_way_to_one_is_named(home):
    assert "fg-hooks install" in said(home.fg("configure", "FG_AUDIT=off"), 1)


BAD_INPUT = {
    "the key as a setting": ([f"{KEY}={SECRET}"], "never taken as an argument"),
    "the key after a flag": ([f"--api-key={SECRET}"], "never taken as an argument"),
    "the key for the project": (["--project-id", SECRET], "looks like a key"),
    "the bare key": ([SECRET], "expected NAME=value"),
    "a bad value": (["FG_AUDIT=off", "FIRERAVEN_FAIL_MODE=shut"], "open or closed"),
    "a bad name": (["FAIL_MODE=open"], "Did you mean FIRERAVEN_FAIL_MODE"),
    "two lines": (["FG_DISABLE=a\nFG_AUDIT=off"], "expected NAME=value"),
    "a change with --list": (["--list", "FG_AUDIT=off"], "only shows"),
    "nothing": ([], "Nothing to set"),
}


@pytest.mark.parametrize("case", BAD_INPUT)
def test_bad_input_changes_nothing_and_a_key_is_never_echoed(home, case):
    args, message = BAD_INPUT[case]
    before = tree(home.install().path)
    output = said(home.fg("configure", *args), 2)
    assert message in output and SECRET not in output
    assert tree(home.path) == before


def test_a_value_that_the_preset_overrides_is_named(home):
    output = said(
        home.install().fg(
            "configure", "FG_PRESET=enterprise", "FIRERAVEN_FAIL_MODE=open", "FG_AUDIT=on"
        )
    )
    assert "FIRERAVEN_FAIL_MODE has no effect" in output and "FG_AUDIT has" not in output


@pytest.mark.parametrize("seconds, timeout", [(200, 230), (0, 90)])
def test_cursors_timeout_keeps_ahead_of_the_dialog(home, seconds, timeout):
    said(home.install().fg("configure", f"FG_OVERRIDE_TIMEOUT_SEC={seconds}"))
    assert own(home.hooks_json)[0]["timeout"] == timeout
