"""The audit log, and `fg log`."""

import csv
import io
import json
import os
import pty
import re
import stat
import subprocess

from cursor_guardrail import AUDIT_FILE_SIZE
from support.homes import PYTHON, ROOT, fake
from support.logs import append, entry, version_1


def test_one_private_line_of_metadata_per_decision(guarded):
    guarded.shell("echo unremarkable")
    trace = re.search(r"Trace (\w+)", guarded.read(".env")["user_message"])[1]
    passed, stopped = guarded.log()
    assert "unremarkable" not in json.dumps(passed)
    assert (passed["v"], passed["host"], passed["event"]) == (2, "cursor", "beforeShellExecution")
    assert (passed["decision"], passed["rule"], passed["fireguard"]) == ("allow", "", "skipped")
    assert stopped["decision"] == "deny"
    assert stopped["rule"] == "credential.read"
    assert stopped["trace"] == trace
    assert stat.S_IMODE((guarded.state / "audit.jsonl").stat().st_mode) == 0o600
    full = guarded.fg("log", trace).stdout
    assert f"{guarded.workspace}/.env" in full
    assert "A credential file would be read." in full
    assert guarded.fg("log", "0000").returncode == 1


def test_the_log_can_be_switched_off_but_not_under_the_enterprise_preset(guarded):
    guarded.set(FG_AUDIT="OFF")
    guarded.shell("ls")
    assert guarded.log() == []
    guarded.set(FG_PRESET="enterprise")
    guarded.shell("ls")
    assert len(guarded.log()) == 1


def test_many_secrets_leave_a_small_clean_log(guarded):
    for seed in range(20):
        guarded.shell(fake("echo {{github_pat}} " * 50, seed))
    text = (guarded.state / "audit.jsonl").read_text()
    assert "ghp_" not in text
    assert max(map(len, text.splitlines())) < 600


def test_filters_and_summary(guarded):
    guarded.shell("ls")
    guarded.read(".env")
    guarded.prompt(fake("{{npm_token}}"))

    def rules(*flags):
        return [
            json.loads(line)["rule"]
            for line in guarded.fg("log", "--json", *flags).stdout.splitlines()
        ]

    assert (
        rules()
        == rules("--since", "1h")
        == rules("--host", "cursor")
        == ["", "credential.read", "secret.prompt"]
    )
    assert rules("--limit", "1") == rules("--rule", "secret") == ["secret.prompt"]
    assert rules("--decision", "deny", "--event", "beforeReadFile") == ["credential.read"]
    assert rules("--limit", "0") == rules("--since", "2999-01-01") == []
    assert guarded.fg("log", "--since", "01/02/2026").returncode == 2
    assert "2  deny" in guarded.fg("log", "--summary").stdout
    head, *rows = guarded.fg("log").stdout.splitlines()
    assert [row[head.index("DECISION") :].split()[0] for row in rows] == ["allow", "deny", "deny"]


def columns(text):
    return [re.split(r"  +", row) for row in text.splitlines()]


def test_the_table_shows_old_and_new_lines_side_by_side(guarded):
    old = entry("deny", "credential.read", tool="Read", path=f"{guarded.path}/old/.env")
    append(guarded, [version_1(old)])
    guarded.read(".env")
    guarded.prompt(fake("{{npm_token}}"))
    head, *rows = columns(guarded.fg("log", env={"TZ": "WEST8"}).stdout)
    assert head == ["WHEN", "PROJECT", "TOOL", "DECISION", "RULE", "PATH"]
    assert rows[0] == ["2026-11-01 16:00", "-", "Read", "deny", "credential.read", "~/old/.env"]
    assert rows[1][1:] == ["app", "read", "deny", "credential.read", ".env"]
    assert rows[2][1:] == ["app", "prompt", "deny", "secret.prompt", "(NPM_TOKEN)"]
    wide = columns(guarded.fg("log", "--wide").stdout)
    assert wide[1][5:9] == ["claude", "PreToolUse", "skipped", old["trace"]]
    assert "credential.read" in guarded.fg("log", old["trace"]).stdout
    assert "1  NPM_TOKEN" in guarded.fg("log", "--summary").stdout
    sheet = list(csv.reader(io.StringIO(guarded.fg("log", "--csv").stdout)))
    assert sheet[0][11:] == ["duration_ms", "workspace", "chat", "secrets"]
    assert (sheet[1][12:], sheet[3][14]) == (["", "", ""], "NPM_TOKEN")


def test_a_project_or_a_chat_can_be_picked_out(guarded):
    append(guarded, [entry("ask", workspace="/elsewhere/app"), entry(workspace="/work/site")])
    guarded.read(".env")

    def decisions(*flags):
        return [row[3] for row in columns(guarded.fg("log", *flags).stdout)[1:]]

    assert decisions("--project", "app") == ["ask", "deny"]
    assert decisions("--project", ".") == decisions("--project", "../app/") == ["deny"]
    assert decisions("--chat", guarded.log()[-1]["chat"]) == ["deny"]
    assert decisions("--decision", "ask") == ["ask"]


def test_on_a_terminal_the_table_has_colour_and_fits(home):
    path = "/work/\u65e5\u672c/" + "deep/" * 40 + ".env"
    wide_name = entry("deny", "credential.read", workspace="/work/\u65e5\u672c", path=path)
    append(home, [entry(tool="\x1b[2J"), wide_name])
    screen, terminal = pty.openpty()
    command = [PYTHON, ROOT / "fg", "log"]
    subprocess.run(command, stdout=terminal, env={**home.env, "COLUMNS": "90"}, check=True)
    os.close(terminal)
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    assert "\x1b[31mdeny" in shown and "\x1b[2J" not in shown
    head, _, row = re.sub(r"\x1b\[\d+m", "", shown).replace("\u65e5\u672c", "wide").splitlines()
    assert (len(row), row.index("deny")) == (90, head.index("DECISION"))
    assert row.endswith("deep/.env")
    assert "\x1b" not in home.fg("log").stdout


def test_outside_text_stays_text_in_a_terminal_and_a_spreadsheet(guarded):
    for name in ('=HYPERLINK("x")', " @SUM(1)", "a;+1", "\x1b[2Jx\ny"):
        guarded.tool("MCP:" + name, {})
    rows = list(csv.DictReader(io.StringIO(guarded.fg("log", "--csv").stdout)))
    assert [row["tool"] for row in rows] == ['\'=HYPERLINK("x")', "' @SUM(1)", "a;'+1", "?[2Jx y"]


def test_rotation_bounds_the_log_and_the_reader_spans_its_files(guarded):
    for _ in range(5):
        with open(guarded.state / "audit.jsonl", "a") as log:
            # As a line cut short, which must not swallow the next one.
            log.write("x" * (AUDIT_FILE_SIZE + 1))
        guarded.shell("ls")
    guarded.shell("ls")
    assert sorted(path.suffix for path in guarded.state.glob("audit.*")) == [
        ".1",
        ".2",
        ".3",
        ".jsonl",
    ]
    assert len(guarded.fg("log", "--json").stdout.splitlines()) == 4


def test_an_event_that_cannot_be_read_is_logged_under_its_name(guarded):
    guarded.event("beforeReadFile", file_path=3)
    assert [(line["event"], line["rule"]) for line in guarded.log()] == [
        ("beforeReadFile", "setup.input")
    ]
