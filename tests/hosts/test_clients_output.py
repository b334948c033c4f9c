"""What programs print, on the real clients: no secret gets by, and nothing else changes."""

import json
import random
import re

import pytest

from cursor_guardrail import EXCEPTIONS_FILE, EXCEPTIONS_VERSION, digest
from support.clients import CLIENTS, MODULES, drive, shell
from support.homes import PYTHON, ROOT, Home, fake, need
from support.hostkit import config_of

RANDOM = random.Random(13)
VALUES = {
    "DB_PASSWORD": "".join(RANDOM.choices("bcdfghjkmnpqrstvwxz", k=12)),
    "SESSION_SECRET": "-".join("".join(RANDOM.sample("aeioulmnrst", 5)) for _ in range(3)),
    "MAIL_PASS": "".join(RANDOM.choices("abcdefgh23456789", k=6)) + "!% &x",
}
PASSWORD = VALUES["DB_PASSWORD"]
TOKEN, OTHER = fake("{{linear_key}}"), fake("{{linear_key}}", seed=2)
# No gate can foresee what a program prints.
APP = f"""#!{PYTHON}
import sys
values = [line.split("=", 1)[1].strip('"\\n') for line in open(".env")]
if sys.argv[1:]:
    raise ConnectionError(" | ".join(values))
print("connected with", " | ".join(values))
"""
MASKED = "[DB_PASSWORD_1] | [SESSION_SECRET_1] | [MAIL_PASS_1]"
FAILS = "./app fail"


def furnished(home):
    lines = [f'{name}="{value}"\n' for name, value in VALUES.items()]
    home.furnish().write("app/.env", "".join(lines))
    home.write("app/app", APP).chmod(0o755)
    return home


@pytest.fixture
def app(home):
    return furnished(home)


def bash(*commands):
    return [shell("claude", command) for command in commands]


def settings(home, **fields):
    return home.write(".claude/settings.json", json.dumps(fields))


def hook(command):
    return [{"hooks": [{"type": "command", "command": command}]}]


def leaked(text):
    return [name for name, value in VALUES.items() if value in text]


@pytest.mark.parametrize("host", CLIENTS)
def test_shapeless_values_reach_neither_the_model_nor_the_disk(app, host):
    app.install("--agent", host)
    run = drive(app, host, calls=[shell(host, "./app"), shell(host, FAILS)])
    assert f"connected with {MASKED}" in run.received
    assert f"ConnectionError: {MASKED}" in run.received
    assert leaked(run.received) == []
    assert [line["secrets"] for line in app.log() if line["decision"] == "mask"] == [[*VALUES]] * 2
    folders = [app.state, config_of(app, host).parent, app.path / ".local/share/fg"]
    folders += [app.path / ".config/fg", app.path / ".claude/session-env"]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert app.state / "audit.jsonl" in files
    assert [path for path in files if leaked(path.read_text("latin-1"))] == []


# ---- Claude Code


EVERYDAY = [
    *bash(
        "echo out; echo error >&2; echo out; printf 'no line end'",
        "echo before; exit 42",
        "grep -q absent src/index.ts",
        "no-such-program",
        "if then",
        "set -e; false; echo after",
        "cd src",
        "basename $PWD; cd .. && false",
        "basename $PWD; cd ..",
        "greet; echo $FROM_A_HOOK $#; ls -1 /dev/fd/ | wc -l; env | grep -ci fg_",
        "trap 'echo cleaning up' EXIT; echo working",
        "exec printf 'replaced\\n'",
        "test $$ = $(exec sh -c 'echo $PPID') && echo the same shell",
        "timeout -s INT 0.2 sleep 5; echo $?; timeout --preserve-status 0.2 sleep 5",
        "cat <<'END'\n# é $HOME \\ 'quoted'\nEND",
        "cat; printf '\\377\\n'; seq 3000 | tail -n 1",
        "sleep 9 & kill %%; wait $! 2>/dev/null; echo $?",
        "sleep 1 & sleep 0.1; ps -o pgid= -p $! | grep -cw $!; wait",
        "(sleep 1; echo late; touch survived) & echo started",
        "sleep 0.1 & wait; until test -e survived; do sleep 0.1; done; echo it survived",
    ),
    ("Bash", {"command": "echo begun; sleep 3", "timeout": 2000}),
    ("Bash", {"command": "echo behind", "run_in_background": True}),
    *bash("until grep -hs ^behind $TMPDIR/claude-*/*/*/tasks/* | grep .; do sleep 0.1; done"),
]


def everyday_results(folder, program, guarded):
    home = furnished(Home(folder / "home"))
    for name in (".bashrc", ".zshrc"):
        home.write(name, "greet() { echo hello; }\nalias printf='printf' tee=false\n")
    start = hook('echo "export FROM_A_HOOK=kept" >>"$CLAUDE_ENV_FILE"')
    settings(home, hooks={"SessionStart": start})
    if guarded:
        home.install("--agent", "claude")
    run = drive(home, "claude", calls=[*EVERYDAY, *bash(FAILS)], env={"SHELL": need(program)})
    particular = rf"{re.escape(str(folder))}\S*|ID: \w+|line \d+: "
    return [re.sub(particular, "", result) for result in run.results]


@pytest.mark.parametrize("program", ["bash", "zsh"])
def test_commands_behave_as_without_fg(tmp_path, program):
    *plain, plain_failure = everyday_results(tmp_path / "plain", program, guarded=False)
    *guarded, failure = everyday_results(tmp_path / "guarded", program, guarded=True)
    assert len(guarded) == len(plain) == len(EVERYDAY)
    assert [(old, new) for old, new in zip(plain, guarded) if old != new] == []
    assert leaked(plain_failure) and MASKED in failure and not leaked(failure)


def test_permission_rules_judge_the_command_that_the_model_wrote(app):
    settings(app, permissions={"allow": ["Bash(./app *)", "Bash(touch a*)"], "deny": ["Bash(id)"]})
    calls = bash("touch allowed", "touch unasked", "id", "ls src", FAILS)
    run = drive(app.install("--agent", "claude"), "claude", calls=calls, approve=False)
    assert (app.workspace / "allowed").exists() and not (app.workspace / "unasked").exists()
    assert "denied" in run.results[2] and run.results[3] == "index.ts"
    assert MASKED in run.results[4]


def test_what_runs_in_the_background_or_in_a_subagent_is_masked(app):
    subagent = {"description": "d", "prompt": "p", "run_in_background": False}
    calls = [
        ("Bash", {"command": f"{FAILS}; touch a", "run_in_background": True}),
        ("Bash", {"command": "(sleep 0.5; ./app; touch b) & sleep 3", "timeout": 2000}),
        ("Monitor", {"command": f"./app; {FAILS}; touch c", "description": "d"}),
        *bash("until test -e a -a -e b -a -e c; do sleep 0.1; done; sleep 1"),
        ("Agent", subagent),
        *bash(FAILS),
    ]
    app.install("--agent", "claude")
    run = drive(app, "claude", calls=calls, flags=["--allowedTools=Monitor"])
    outputs = "".join(path.read_text() for path in app.path.parent.glob("tmp/**/tasks/b*.output"))
    assert outputs.count(MASKED) >= 3 and leaked(outputs + run.received) == []
    assert f"ConnectionError: {MASKED}" in run.received


@pytest.mark.parametrize("place", ["settings", "environment"])
def test_a_users_prefix_hooks_and_mcp_servers_are_left_alone(app, place):
    app.program("prefix", 'printf "%s\\n" "$1" >>~/prefixed; exec bash -c "$1"')
    variable = {"CLAUDE_CODE_SHELL_PREFIX": str(app.bin / "prefix")}
    # A hook's reply would show a mask, had it passed through the filter.
    reply = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": TOKEN}}
    hooks = {"SessionStart": hook(f"cat {app.write('reply', json.dumps(reply))}")}
    file = settings(app, hooks=hooks, env=variable if place == "settings" else {})
    before = file.read_bytes()
    script = MODULES / "@modelcontextprotocol/server-filesystem/dist/index.js"
    server = {"command": need("node"), "args": [str(script), str(app.workspace)]}
    servers = app.write("mcp.json", json.dumps({"mcpServers": {"demo": server}}))
    run = drive(
        app.install("--agent", "claude"),
        "claude",
        calls=[*bash(FAILS), ("mcp__demo__read_text_file", {"path": "src/index.ts"})],
        flags=[f"--mcp-config={servers}"],
        env=variable if place == "environment" else {},
    )
    assert MASKED in run.results[0] and "total = 1" in run.results[1] and TOKEN in run.received
    assert FAILS in (app.path / "prefixed").read_text()
    doctor = app.fg("doctor", env=variable if place == "environment" else {})
    assert doctor.returncode == 0 and "CLAUDE_CODE_SHELL_PREFIX is set" in doctor.stdout
    assert app.fg("uninstall").returncode == 0 and file.read_bytes() == before


def test_masks_agree_with_the_hooks_and_an_excepted_value_stays(app):
    app.write("app/first.txt", OTHER)
    app.write("app/second.txt", TOKEN)
    app.write("app/show", "#!/bin/sh\ncat second.txt; echo; cat first.txt; exit 1").chmod(0o755)
    app.install("--agent", "claude").set(config_of(app, "claude"), FG_DISABLE="secret.file")
    row = {"rule": "secret.output", "digest": digest(PASSWORD)}
    exceptions = json.dumps({"version": EXCEPTIONS_VERSION, "exceptions": [row]})
    config_of(app, "claude").with_name(EXCEPTIONS_FILE).write_text(exceptions)
    first = ("Read", {"file_path": str(app.workspace / "first.txt")})
    second = ("Read", {"file_path": str(app.workspace / "second.txt")})
    run = drive(app, "claude", calls=[first, *bash("./show"), second, *bash(FAILS)])
    assert "[LINEAR_KEY_1]" in run.results[0] and "[LINEAR_KEY_2]" in run.results[2]
    assert "[LINEAR_KEY_2]\n[LINEAR_KEY_1]\nfg masked secrets" in run.results[1]
    assert leaked(run.received) == ["DB_PASSWORD"]


@pytest.mark.parametrize("setting", [{"FG_DISABLE": "secret.output"}, {"FG_MASK_SHELL": "off"}])
def test_it_can_be_switched_off(app, setting):
    app.install("--agent", "claude").set(config_of(app, "claude"), **setting)
    run = drive(app, "claude", calls=bash(FAILS))
    assert PASSWORD in run.results[0]
    assert ("should rotate it" in run.received) == ("FG_MASK_SHELL" in setting)


def test_a_resumed_session_is_masked_once(app):
    drive(app.install("--agent", "claude"), "claude")
    run = drive(app, "claude", calls=bash(FAILS), flags=["--continue"])
    assert MASKED in run.results[0] and run.results[0].count("fg masked") == 1


@pytest.mark.parametrize("scopes", ["project", "system", "system user project"])
def test_every_scope_masks_and_a_projects_switch_is_only_its_own(app, scopes):
    stage = app.path.parent / "stage"
    flags = {"user": [], "project": ["--project"], "system": ["--system", "--root", stage]}
    (stage / "etc").mkdir(parents=True)
    for scope in scopes.split():
        app.install("--agent", "claude", *flags[scope])
    if "user" in scopes:
        app.set(app.workspace / ".claude/hooks/config.env", FG_DISABLE="secret.output")
    calls = bash(FAILS, f"cd src; echo $$ >/dev/null; (cd ..; {FAILS})", "cd src", "basename $PWD")
    run = drive(app, "claude", calls=calls, etc=stage / "etc")
    for result in run.results[:2]:
        assert result.startswith("Exit code 1") and MASKED in result
    assert run.results[3] == "src" and leaked(run.received) == []
    assert [line["decision"] for line in app.log()].count("mask") == 2


MISHAPS = {
    "the filter is gone": "rm .fg/hooks/fg_proxy/shell_filter.py",
    "the filter is damaged": "echo 'broken(' >.fg/hooks/fg_proxy/relay.py",
    "the script is gone": "rm ~/.claude/session-env/*/fg-*",
    "its Python is gone": "rm ~/../bin/python3",
}


def after_a_mishap(app, mishap):
    """The user's own hook brings it about, between two commands."""
    once = f"if test -e now; then rm now; {mishap}; fi >/dev/null"
    hooks = {"hooks": {"PostToolBatch": hook(once)}}
    app.write("app/.claude/settings.local.json", json.dumps(hooks))
    run = drive(app, "claude", calls=bash(FAILS, "touch now", "echo still here; exit 9"))
    assert MASKED in run.results[0] and not (app.workspace / "now").exists()
    return run.results[2]


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_in_mid_session_locks_nobody_out(app, mishap):
    (app.bin / "python3").symlink_to(PYTHON)
    result = after_a_mishap(app.install("--agent", "claude", "--project"), MISHAPS[mishap])
    assert result.startswith("Exit code 9") and "still here" in result


def test_an_uninstall_in_mid_session_locks_nobody_out(app):
    # Claude Code takes a moment to notice that its settings have changed.
    uninstall = f"{PYTHON} {ROOT}/fg uninstall; sleep 3"
    result = after_a_mishap(app.install("--agent", "claude"), uninstall)
    assert result == "Exit code 9\nstill here"
    assert not (app.path / ".claude/hooks/fg_proxy").exists()


# ---- Codex


def test_run_masks_a_command_that_is_still_running(app):
    call = ("exec_command", {"cmd": "~/.local/bin/fg-hooks run -- ./serve", "yield_time_ms": 3000})
    app.write("app/serve", "#!/bin/sh\n./app; sleep 60\n").chmod(0o755)
    run = drive(app.install("--agent", "codex"), "codex", calls=[call])
    assert "Process running" in run.received and MASKED in run.received
