"""`fg-hooks allow TRACE`: once, for a while, or always, and only that action in that workspace."""

import json
import random
import re
import shutil
import subprocess
import time

import pytest

from cursor_guardrail import digest
from support.allowing import allow, trace_of
from support.homes import Home, denied, fake
from support.hostkit import FILES, Agent
from support.installing import own, said, text
from support.proxies import McpProxy, call, text_of
from support.stakes import furnish, saved_trace

DROP = "dropdb app_test"


def elsewhere(home, command):
    (other := home.path / "other").mkdir(exist_ok=True)
    return home.shell(command, conversation_id="chat-2", workspace_roots=[str(other)])


def bare_trace(reply):
    assert "fg-hooks allow" not in reply["user_message"]
    return re.search(r"Trace (\w+)", reply["user_message"])[1]


def grant_files(home):
    return list(home.path.glob(".config/fg/allowed/*"))


def test_once_means_that_action_in_that_workspace_one_time(guarded):
    reply = guarded.shell(DROP)
    assert reply["user_message"].endswith(f"`fg-hooks allow {trace_of(reply)}`")
    assert "(guard.command)" in guarded.shell(f"fg-hooks allow {trace_of(reply)}")["user_message"]
    shown = allow(guarded, reply)
    assert all(part in shown for part in (DROP, str(guarded.workspace), "destructive.database"))
    assert denied(guarded.shell("dropdb app")) and denied(guarded.shell(f"{DROP}; dropdb app"))
    assert denied(elsewhere(guarded, DROP))
    assert guarded.fg("check", DROP).returncode == 1
    assert not denied(guarded.shell(DROP))
    assert denied(guarded.shell(DROP))
    overrides = [line for line in guarded.log() if line["decision"] == "override"]
    assert [line["rule"] for line in overrides] == ["destructive.database"]
    assert not (guarded.hooks / "fg_exceptions.json").exists()


def test_a_scripts_command_is_shown_and_an_edited_script_is_another_action(guarded):
    guarded.write("app/job.sh", "dropdb test\n")
    assert "The command: dropdb test" in allow(guarded, guarded.shell("sh job.sh"), "--for", "1h")
    assert not denied(guarded.shell("sh job.sh"))
    guarded.write("app/job.sh", "dropdb live\n")
    assert denied(guarded.shell("sh job.sh"))


def test_always_in_the_home_folder_allows_nothing_in_a_project_below_it(guarded):
    at_home = {"cwd": str(guarded.path), "workspace_roots": [str(guarded.path)]}
    allow(guarded, guarded.shell("dropdb test", **at_home), "--always")
    assert not denied(guarded.shell("dropdb test", **at_home))
    assert denied(guarded.shell("dropdb test"))


def test_every_host_names_a_trace_that_works(home):
    home.install("--agent", ",".join(FILES))
    for host in FILES:
        agent = Agent(home, host)
        allow(home, agent.shell(DROP).reason)
        assert [bool(agent.shell(DROP).reason) for _ in range(2)] == [False, True], host


def test_the_snapshot_is_still_taken(home):
    furnish(home, "dirty")
    notes = home.workspace / "src/draft/idea.ts"
    for flags in ([], ["--always"]):
        allow(home, home.shell("rm -r src"), *flags)
        reply = home.shell("rm -r src")
        assert not denied(reply) and saved_trace(reply)
    shutil.rmtree(home.workspace / "src")
    said(home.fg("undo", saved_trace(reply)))
    assert text(notes) == "export const idea = 3\n"


def test_for_lasts_until_its_time_and_can_be_taken_back(guarded):
    reply = guarded.shell(DROP)
    allow(guarded, reply, "--for", "1h30m", "--reason", "the migration")
    assert not any(denied(guarded.shell(DROP)) for _ in range(2))
    assert denied(elsewhere(guarded, DROP))
    listing = said(guarded.fg("allow", "--list"))
    assert all(part in listing for part in (trace_of(reply), DROP, "until", "the migration"))
    said(guarded.fg("allow", "--remove", trace_of(reply)))
    assert denied(guarded.shell(DROP))

    allow(guarded, reply, "--for", "1h")
    [file] = grant_files(guarded)
    grant = json.loads(text(file))
    assert 3000 < grant["until"] - time.time() <= 3600
    file.write_text(json.dumps(grant | {"until": time.time() - 1}))
    assert denied(guarded.shell(DROP)) and DROP not in said(guarded.fg("allow", "--list"))
    allow(guarded, guarded.shell("dropdb other"))
    assert not file.exists()


def test_always_holds_in_that_workspace_for_each_host_and_is_listed_once(home):
    home.install("--agent", "cursor,claude")
    reply = home.shell(DROP)
    for _ in range(2):
        allow(home, reply, "--always", "--reason", "a throw-away database")
    assert not denied(home.shell(DROP)) and not Agent(home, "claude").shell(DROP).reason
    assert denied(elsewhere(home, DROP)) and denied(home.shell("dropdb app"))
    listing = said(home.fg("allow", "--list"))
    parts = (DROP, str(home.workspace), time.strftime("%Y-"), "a throw-away database")
    assert [listing.count(part) for part in parts] == [1] * 4
    said(home.fg("allow", "--remove", trace_of(reply)))
    assert denied(home.shell(DROP)) and Agent(home, "claude").shell(DROP).reason


def start_hook(home, file, payload):
    command = ["sh", "-c", "exec " + own(file)[0]["command"]]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen(command, cwd=home.workspace, env=home.env, **streams)
    process.stdin.write(json.dumps(payload).encode())
    process.stdin.close()
    return process


def reply_of(process):
    with process:
        return json.loads(process.stdout.read() or "null")


def test_one_command_covers_the_users_install_and_the_projects(home):
    home.furnish().install().install("--project")
    files = (home.hooks_json, home.workspace / ".cursor/hooks.json")

    def both():
        payload = home.payload("beforeShellExecution", command="cat .env", cwd="")
        return list(map(reply_of, [start_hook(home, file, payload) for file in files]))

    replies = both()
    assert trace_of(replies[0]) == trace_of(replies[1])
    allow(home, replies[0])
    assert not any(map(denied, both()))
    assert all(map(denied, replies := both()))
    assert "Commit" in allow(home, replies[1], "--always")
    assert not any(map(denied, both()))
    assert str(home.path) not in text(home.workspace / ".cursor/hooks/fg_exceptions.json")


@pytest.mark.parametrize("chats, killed", [(1, 0), (8, 0), (1, 4), (8, 4)])
def test_hooks_that_race_use_a_grant_only_once(guarded, chats, killed):
    allow(guarded, guarded.shell(DROP))
    dice = random.Random(chats)
    payloads = [
        guarded.payload("beforeShellExecution", command=DROP, conversation_id=f"c{n % chats}")
        for n in range(8)
    ]
    hooks = [start_hook(guarded, guarded.hooks_json, payload) for payload in payloads]
    for hook in dice.sample(hooks, killed):
        time.sleep(dice.uniform(0, 0.3))
        hook.kill()
    replies = [*filter(None, map(reply_of, hooks)), guarded.shell(DROP)]
    passes = sum(not denied(reply) for reply in replies)
    assert passes == 1 or (killed and passes == 0)  # One that was killed may have used it.
    assert not grant_files(guarded)
    allow(guarded, guarded.shell(DROP))
    assert not denied(guarded.shell(DROP))


def test_an_old_or_unknown_trace_is_refused(guarded):
    reply = guarded.shell(DROP)
    assert "no recent denial" in said(guarded.fg("allow", "0123abcd"), 1)
    assert "8 hex digits" in said(guarded.fg("allow", trace_of(reply)[:6]), 2)
    record = guarded.state / "records" / digest("denial", trace_of(reply))
    kept = json.loads(text(record).partition(" ")[2])
    for minutes, code in ((31, 1), (29, 0)):
        assert not grant_files(guarded)
        body = json.dumps(kept | {"time": time.time() - minutes * 60})
        record.write_text(f"{digest(body)} {body}")
        assert ("30 minutes" in allow(guarded, reply, code=code)) == bool(code)
    said(guarded.fg("allow", trace_of(reply).upper() + "."))


@pytest.mark.parametrize(
    "flags",
    [
        "--for 0m",
        "--for 5",
        "--for 99d",
        "--for 1h --always",
        "--path .env",
        "--everywhere",
        "--list --always",
        "--reason {{github_pat}}",
    ],
)
def test_flags_that_do_not_fit_a_trace_are_refused(guarded_once, flags):
    assert "ghp_" not in allow(guarded_once, guarded_once.shell(DROP), *fake(flags).split(), code=2)
    assert not grant_files(guarded_once)


def test_what_nothing_could_lift_is_refused_with_the_cause(connected, fireguard):
    trace = bare_trace(connected.shell("rm ~/.cursor/hooks/config.env"))
    assert "outside the agent" in said(connected.fg("allow", trace), 1)

    fireguard.verdict = {"is_safe": False, "override": False}
    connected.shell("make deploy")
    assert "forbids overrides" in said(connected.fg("allow", connected.log()[-1]["trace"]), 1)
    assert not grant_files(connected)

    fireguard.verdict = {"is_safe": False}
    reply = connected.shell("make release")
    assert "No exception can cover" in allow(connected, reply, "--always", code=1)
    allow(connected, reply)
    assert not denied(connected.shell("make release"))


def test_enterprise_allows_only_what_the_dialog_could_and_only_once(guarded):
    guarded.set(FG_PRESET="enterprise")
    assert "enterprise" in said(guarded.fg("allow", bare_trace(guarded.shell("cat .env"))), 1)
    reply = guarded.shell(DROP)
    for flags in (["--for", "1h"], ["--always"]):
        assert "enterprise" in allow(guarded, reply, *flags, code=1)
    allow(guarded, reply)
    assert [denied(guarded.shell(DROP)) for _ in range(2)] == [False, True]


def test_what_is_shown_and_stored_holds_no_secret_and_no_control_character(tmp_path):
    home, token = Home(tmp_path / "home").install(), fake("{{github_pat}}")
    reply = home.shell(f"echo '\x1b[2J\x07' {token}\n{DROP}")
    shown = allow(home, reply, "--for", "1h", "--reason", "a\x1b[1m\nb")
    shown += allow(home, reply, "--always") + said(home.fg("allow", "--list"))
    assert "[GITHUB_TOKEN_1]" in shown and not set(shown) & set("\x1b\x07")
    files = [*grant_files(home), home.hooks / "fg_exceptions.json"]
    assert token not in shown + "".join(map(text, files))


def test_a_proxys_denial_is_allowed_in_the_same_way(guarded):
    with McpProxy(guarded) as proxy:
        answers = (text_of(proxy.ask(call(n, "read_file", path=".env"))) for n in range(3))
        allow(guarded, next(answers))
        assert next(answers) == "done" and "(credential.read)" in next(answers)
