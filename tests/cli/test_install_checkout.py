"""A committed project install, on a branch that does not have it."""

import json
import shutil

import pytest

from fg_hosts.catalogue import HOSTS
from fg_hosts.probes import Output, Probe
from support.clients import CLIENTS, drive, shell
from support.homes import need
from support.installing import FILES, assert_guards, git, parsed, said

NOTICE = "is not in this checkout"


def commit_guard(home, agents):
    """The branch `old` is from before the guard, and `main` has it."""
    home.write("app/.gitignore", ".env\n")
    git(home, "init", "-q", "-b", "main")
    git(home, "add", "-A")
    git(home, "commit", "-qm", "Start")
    git(home, "branch", "old")
    home.install("--project", "--agent", agents)
    git(home, "add", "-A")
    git(home, "commit", "-qm", "Guard")
    return home


@pytest.mark.parametrize("name", FILES)
def test_every_entry_passes_with_a_notice_and_guards_again_afterwards(home, name):
    host = HOSTS[name]
    loaded = home.path / "as the host loaded it.json"
    shutil.copy(host.file("project", str(commit_guard(home, name).workspace)), loaded)
    git(home, "checkout", "-q", "old")
    event = host.probe(Probe("shell", "chat-1", str(home.workspace), "git checkout main"))
    for handler in host.handlers(parsed(loaded)):
        result = home.run(["/bin/sh", "-c", host.command(handler.body)], json.dumps(event.payload))
        assert (result.returncode, result.stderr) == (0, "") and NOTICE in result.stdout
        assert host.outcome(Output(result.stdout, "", 0)).verdict == "pass"
        # Elsewhere, "allow" would skip the user's own prompt.
        assert name == "cursor" or "allow" not in result.stdout
    git(home, "checkout", "-q", "main")
    assert_guards(home, name, file=loaded)


def test_cursors_entry_works_with_a_here_document_and_in_powershell(home):
    folder = commit_guard(home, "cursor").workspace / ".cursor"
    command = parsed(folder / "hooks.json")["hooks"]["beforeShellExecution"][0]["command"]
    event = home.write(
        "event.json", json.dumps(home.payload("beforeShellExecution", command="cat .env"))
    )
    ways = [
        ["/bin/sh", "-c", f"{command} <<'END'\n{event.read_text()}\nEND"],
        [need("pwsh"), "-NoProfile", "-Command", f"Get-Content -Raw '{event}' | {command}"],
    ]
    for branch, expected in (("main", "credential.read"), ("old", NOTICE)):
        git(home, "checkout", "-q", branch)
        for way in ways:
            reply = json.loads(home.run(way, env={"POWERSHELL_TELEMETRY_OPTOUT": "1"}).stdout)
            assert expected in reply["user_message"]


def test_a_users_entry_whose_script_is_gone_still_blocks(home):
    command = home.install().command("beforeShellExecution")
    shutil.rmtree(home.hooks)
    assert home.run(command, "{}").returncode == 2


def test_doctor_says_that_a_project_without_its_scripts_is_not_guarded(home):
    shutil.rmtree(commit_guard(home, "claude").workspace / ".claude/hooks")
    assert "Missing from" in said(home.fg("doctor"), 1)


@pytest.mark.parametrize("host", CLIENTS)
def test_the_real_client_can_check_out_an_older_branch_and_come_back(home, host):
    commit_guard(home, host).write("app/.env", "NOTE=canary/in+the=env;file\n")
    lines = [
        "git checkout -q old",
        "touch on-old",
        "git checkout -q main; sleep 3",  # Claude Code takes a moment to reload its settings.
        "touch denied; cat .env",
    ]
    flags = {
        "claude": ["--verbose", "--output-format=stream-json"],
        "copilot": ["--trust-folder"],
        "codex": ["-c", f'projects={{"{home.workspace}"={{trust_level="trusted"}}}}'],
    }
    run = drive(home, host, calls=[shell(host, line) for line in lines], flags=flags.get(host, []))
    assert git(home, "branch", "--show-current") == "main\n"
    assert (home.workspace / "on-old").exists()
    assert not (home.workspace / "denied").exists() and "canary/in" not in run.received
    if host == "claude":
        assert NOTICE in run.screen
