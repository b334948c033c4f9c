"""`fg doctor`: each fault is found and comes with a fix, and following the fix mends it."""

import json
import re
import shutil
import ssl

import pytest

from support.homes import Home, fake, need
from support.installing import FILES, KEY, named_command, said, text
from support.standins import FireGuard


def report(home, *args, code=0, **options):
    result = json.loads(said(home.fg("doctor", "--json", *args, **options), code))
    assert result["ok"] == (code == 0)
    assert all(row["fix"] for row in result["checks"] if row["status"] != "ok")
    return result["checks"]


def rows(checks, status):
    return {row["check"]: row["message"] for row in checks if row["status"] == status}


def swap(path, old, new, count=1):
    path.write_text(re.sub(old, new, text(path), count=count))


@pytest.fixture(scope="module")
def every_host(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("doctor") / "home").install("--agent", ",".join(FILES))


@pytest.fixture(scope="module")
def every_check(every_host):
    return report(every_host, code=1)


@pytest.mark.parametrize("host", FILES)
def test_every_guard_is_probed(every_check, host):
    passed = rows([row for row in every_check if row["host"] == host], "ok")
    assert set(passed) >= {"prompt", "masked-resend", "read", "shell", "write", "mcp", "log"}
    assert "destructive" in passed


def test_after_a_fresh_install_only_codexs_trust_is_lacking(every_host, every_check):
    problems = [(row["host"], row["check"]) for row in every_check if row["status"] == "problem"]
    assert problems == [("codex", "active")]
    assert "no display" in rows(every_check, "warning")["dialog"] and not every_host.log()


def test_no_install_is_a_problem_and_another_unguarded_host_is_not(home):
    assert "fg-hooks install" in said(home.fg("doctor"), 1)
    home.install().write(FILES["claude"], "{broken")
    assert "none yet" in said(home.fg("doctor"))
    home.shell("ls")
    assert "Last event seen: beforeShellExecution" in said(home.fg("doctor"))
    assert "Claude Code is not guarded" in said(home.fg("doctor", "--agent", "claude"), 1)


MENDED_BY_INSTALL = {
    "Missing from": lambda home: (home.hooks / "fg_checks/shell.py").unlink(),
    "missing or damaged": lambda home: (home.hooks / "cursor_guardrail.py").unlink(),
    "exit code 2": lambda home: shutil.rmtree(home.hooks),
    "Changed since": lambda home: (home.hooks / "fg_start.py").write_text("print('{}')"),
    "hooks.json is missing": lambda home: home.hooks_json.unlink(),
    "BOM": lambda home: swap(home.hooks_json, "^", "\ufeff"),
    "trailing comma": lambda home: swap(home.hooks_json, "true", "true,"),
    '"version" must be': lambda home: swap(home.hooks_json, '"version": 1,', ""),
    "not registered: subagentStart": lambda home: swap(home.hooks_json, "subagentStart", "stop"),
    "lacks failClosed": lambda home: swap(home.hooks_json, "failClosed", "other"),
    "has a matcher": lambda home: swap(home.hooks_json, '"timeout"', '"matcher": "x", "timeout"'),
    "no timeout above the 225 s": lambda home: home.set(FG_OVERRIDE_TIMEOUT_SEC=200),
    "exit code 49": lambda home: swap(home.hooks_json, r'"\S+ -I', '"python3 -I', 0),
    "should be 0600": lambda home: home.config.chmod(0o644),
}


@pytest.mark.parametrize("message", MENDED_BY_INSTALL)
def test_a_fault_that_install_mends(home, message):
    home.install().program("python3", "exit 49")
    MENDED_BY_INSTALL[message](home)
    output = said(home.fg("doctor"), 1)
    assert message in output and "Fix: " in output
    said(home.install().fg("doctor"))


FOR_THE_USER = {
    "hooks.json:1:2: expected": lambda home: swap(home.hooks_json, "{", "{,"),
    'no event "onSave"': lambda home: swap(
        home.hooks_json, '"hooks": {', '"hooks": {"onSave": [],'
    ),
    "must be open or closed": lambda home: home.set(FIRERAVEN_FAIL_MODE="shut"),
    "Did you mean FIRERAVEN_FAIL_MODE": lambda home: home.set(FIRERAVEN_FAILMODE="closed"),
    "key is set but unused": lambda home: home.set(**{KEY: fake("{{fireguard_key}}")}),
    f"{KEY} and": lambda home: home.set(FG_BACKEND="fireguard"),
    "fg_exceptions.json is damaged": lambda home: home.write(
        ".cursor/hooks/fg_exceptions.json", "{"
    ),
    "mine.py failed": lambda home: home.write(".cursor/hooks/fg_checks/mine.py", "1 / 0"),
    "Other users can change": lambda home: home.hooks.chmod(0o777),
    "did not reach": lambda home: (shutil.rmtree(home.state), home.state.write_text("")),
    "login profile": lambda home: (
        home.write(".profile", "echo hello"),
        home.env.update(SHELL="/bin/sh"),
    ),
}


@pytest.mark.parametrize("message", FOR_THE_USER)
def test_a_fault_that_the_user_must_mend(home, message):
    FOR_THE_USER[message](home.install())
    output = json.dumps(report(home, code=1)).replace('\\"', '"')
    assert message in output and fake("{{fireguard_key}}") not in output


def test_a_neighbours_entry_that_voids_claudes_file_is_named(home):
    file = home.install("--agent", "claude").path / FILES["claude"]
    swap(file, r'"PreToolUse": \[', '"PreToolUse": [{"matcher": {}, "hooks": []},')
    assert "PreToolUse[0].matcher" in said(home.fg("doctor"), 1)


def test_what_the_user_chose_is_only_a_warning(home):
    home.install().set(FG_DISABLE="secret.write", FG_AUDIT="off", FIRERAVEN_UPDATE_CHECK=0)
    warnings = rows(report(home), "warning")
    assert {"write", "log"} <= set(warnings)
    assert "FG_DISABLE switches off secret.write" in warnings["settings"]


def test_fireguard_is_called_once_for_all_hosts(home, fireguard):
    home.install().set(**fireguard.settings)
    said(home.fg("install", "--agent", "claude"))
    assert not fireguard.requests
    assert "fireguard" in rows(report(home), "ok") and len(fireguard.checks) == 1


@pytest.mark.parametrize(
    "status, fix",
    [(401, "Set a valid"), (402, "Add credits"), (404, "right project"), (503, "network")],
)
def test_each_fireguard_fault_has_its_own_fix(home, fireguard, status, fix):
    home.install().set(**fireguard.settings)
    fireguard.fault = lambda request: (status, {"message": fireguard.key})
    output = said(home.fg("doctor"), 1)
    assert fix in output and fireguard.key not in output


def test_an_untrusted_certificate_has_its_own_fix(home, tmp_path):
    key = tmp_path / "key"
    certificate = tmp_path / "certificate"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    said(home.run([need("openssl"), *request, "-keyout", key, "-out", certificate]))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with FireGuard(tls=context) as server:
        home.install().set(**server.settings)
        assert "SSL_CERT_FILE" in said(home.fg("doctor"), 1)


def test_the_fixes_for_a_system_install_change_that_install(home, fireguard, tmp_path):
    flags, config = (
        ["--system", "--root", tmp_path / "stage"],
        tmp_path / "stage/etc/cursor/hooks/config.env",
    )
    home.install().install(*flags).set(
        config, **{**fireguard.settings, KEY: "revoked"}, FG_AUDIT="off"
    )
    fixes = {row["check"]: row["fix"] for row in report(home, *flags, code=1)}
    said(home.run(named_command(fixes["fireguard"], "configure"), fireguard.key))
    said(home.run(named_command(fixes["log"], "configure")))
    assert {"fireguard", "log"} <= set(rows(report(home, *flags), "ok"))


def test_a_recent_fail_open_and_the_pause_are_shown(home, fireguard):
    home.install().set(**fireguard.settings, FIRERAVEN_REQUEST_TIMEOUT_SEC=0.2)
    fireguard.fault = lambda request: fireguard.closing.wait(5) and None
    for command in ("ls", "pwd", "date"):
        home.shell(command)
    warnings = rows(report(home, code=1), "warning")
    assert "3 action(s)" in warnings["fail-open"]
    assert "timed out" in warnings["fail-open"]
    assert "pause" in warnings
