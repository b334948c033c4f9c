"""The ways out of a false alarm: `fg check`, `fg allow` and FG_DISABLE."""

import json
import re
import shutil
import time

import pytest

from cursor_guardrail import digest
from support.allowing import allow
from support.homes import PYTHON, Home, denied, fake
from support.installing import said

# Each denied action, and a neighbour that must stay denied after its exception.
ACTIONS = {
    "path": (
        lambda h: h.read("it's here/.env", fake("A={{stripe_key}}")),
        lambda h: h.read(".env"),
    ),
    "odd path": (lambda h: h.read(fake("`a`\x1b\n{{npm_token}}/.env")), lambda h: h.read(".env")),
    "prompt": (
        lambda h: h.prompt(fake("{{npm_token}} {{jwt}} @.env")),
        lambda h: h.prompt(fake("{{npm_token}}")),
    ),
    "file": (
        lambda h: h.read("a.py", fake("{{npm_token}}")),
        lambda h: h.read("a.py", fake("{{jwt}}")),
    ),
    "search": (lambda h: h.tool("Grep", {"pattern": "API_KEY"}), lambda h: h.read(".env")),
    "write": (
        lambda h: h.tool("Write", {"file_path": "a", "content": fake("{{jwt}}")}),
        lambda h: h.shell(fake("{{jwt}}")),
    ),
    "delete": (
        lambda h: h.tool("Delete", {"file_path": ".env"}),
        lambda h: h.tool("Delete", {"file_path": ".env.local"}),
    ),
    "shell read": (lambda h: h.shell("cat .env"), lambda h: h.shell("cat .env.local")),
    "destructive": (
        lambda h: h.shell("git push --force"),
        lambda h: h.shell("git push --force origin main"),
    ),
    "print": (
        lambda h: h.shell("gh auth token"),
        lambda h: h.shell("gcloud auth print-access-token"),
    ),
}


@pytest.mark.parametrize("name", ACTIONS)
def test_following_the_advice_works_and_opens_nothing_else(guarded, name):
    act, neighbour = ACTIONS[name]
    allow(guarded, act(guarded))
    assert not denied(act(guarded))
    allow(guarded, act(guarded), "--always")
    assert not denied(act(guarded)) and not denied(act(guarded))
    assert denied(neighbour(guarded))


def test_the_advice_names_the_launcher_in_full_when_it_is_not_on_path(guarded):
    env = {"PATH": "/usr/bin:/bin"}
    [command] = re.findall("`(.+)`$", guarded.read(".env", env=env)["user_message"])
    assert guarded.run(["/bin/sh", "-c", command], env=env).returncode == 0
    assert not denied(guarded.read(".env"))


def test_add_list_and_remove(guarded):
    assert guarded.fg("allow", "credential.read", "--path", "fixtures").returncode == 0
    assert guarded.fg("allow", "credential.print", "--command", "gh auth token").returncode == 0
    assert not denied(guarded.read("fixtures/a/.env"))
    assert not denied(guarded.shell("gh auth token"))
    assert denied(guarded.read("fixtures/../.env"))
    assert denied(guarded.shell("gh auth token; true"))
    assert (
        f"credential.read --path '{guarded.workspace}/fixtures'"
        in guarded.fg("allow", "--list").stdout
    )
    assert guarded.fg("allow", "--remove", "credential.read").returncode == 0
    assert denied(guarded.read("fixtures/a/.env"))
    assert not denied(guarded.shell("gh auth token"))
    assert guarded.fg("allow", "--remove", "credential.read").returncode == 1


def test_a_link_in_an_excepted_folder_does_not_open_its_target(guarded):
    guarded.fg("allow", "credential.read", "--path", "src")
    (guarded.workspace / "src" / "link").symlink_to("../.env")
    assert denied(guarded.read("src/link"))


@pytest.mark.parametrize(
    "args",
    [
        ["credential.read"],
        ["credential", "--path", "a"],
        ["credential.raed", "--path", "a"],
        ["credential.read", "--path", ""],
        ["credentail.read", "--path", "a"],
        ["credential.read", "--path", "*.pem"],
        ["credential.read", "--path", "a", "--always"],
        ["credential.read", "--path", "a", "--workspace", "nowhere"],
        ["destructive.database", "--path", "a"],
        ["secret.prompt", "--path", "."],
        ["secret.prompt", "--command", "ls"],
        ["ingress.token", "--command", "ls"],
        ["policy.deny", "--command", "ls"],
        ["credential.print", "--command", "echo {{github_pat}}"],
        ["fireguard.violation", "--command", "ls"],
        ["secret.tool", "--fingerprint", "{{github_pat}}"],
        ["secret.tool", "--command", "echo {{github_pat}}"],
    ],
)
def test_an_exception_that_is_idle_too_wide_or_holds_a_secret_is_refused(guarded_once, args):
    result = guarded_once.fg("allow", *map(fake, args))
    assert result.returncode == 2
    assert "ghp_" not in result.stderr
    assert not (guarded_once.hooks / "fg_exceptions.json").exists()


def test_a_damaged_exceptions_file_excepts_nothing_and_is_not_overwritten(guarded):
    path = guarded.write(".cursor/hooks/fg_exceptions.json", '{"exceptions": [')
    assert "credential.read" in guarded.read(".env")["user_message"]
    assert guarded.fg("allow", "credential.read", "--path", ".env").returncode == 1
    assert path.read_text() == '{"exceptions": ['
    path.write_text('{"exceptions": [\n{"rule": "credential.read", "path": "a",}\n]}')
    assert "line 2: it must be plain JSON" in guarded.fg("allow", "--list").stderr


def test_disable_takes_rules_and_groups_and_enterprise_ignores_both(guarded):
    guarded.set(FG_DISABLE="Secret.Prompt, destructive")
    guarded.fg("allow", "credential.read", "--path", ".env")

    def replies():
        return [guarded.prompt(fake("{{jwt}}")), guarded.shell("git push -f"), guarded.read(".env")]

    assert not any(map(denied, replies()))
    assert denied(guarded.shell(fake("echo {{jwt}}")))
    guarded.set(FG_PRESET="enterprise")
    assert all(map(denied, replies()))
    assert ["fg-hooks allow" in each["user_message"] for each in replies()] == [False, True, False]
    assert guarded.prompt("mail billing@shop.invalid")["user_message"].endswith("mail [EMAIL_1]")
    assert guarded.fg("allow", "credential.read", "--path", "x").returncode == 1


@pytest.mark.parametrize(
    "args, rule",
    [
        ("-- cat .env", "credential.read"),
        ("--path .env", "credential.read"),
        ("--prompt -", "secret.prompt"),
        ("--write a.py", "secret.write"),
        ("--delete .env", "credential.replace"),
    ],
)
def test_check_names_the_rule_and_the_way_out(connected, fireguard, args, rule):
    result = connected.fg("check", *args.split(), stdin=fake("{{github_pat}}"))
    assert result.returncode == 1
    assert f"deny ({rule})" in result.stdout
    assert f"fg-hooks allow {rule}" in result.stdout
    assert "ghp_" not in result.stdout
    assert not fireguard.requests and not connected.log()


def test_check_explains_without_running_sending_or_logging(connected, fireguard):
    assert connected.fg("check", "touch marker").returncode == 0
    assert connected.fg("check", "--path", ".env.example").returncode == 0
    assert json.loads(connected.fg("check", "--json", "cat .env").stdout)["decision"] == "deny"
    assert connected.fg("check").returncode == 2
    assert fireguard.requests == []
    assert connected.log() == []
    assert not (connected.workspace / "marker").exists()


def test_a_use_that_would_do_nothing_says_so(guarded):
    assert "use --path" in guarded.fg("check", ".env").stdout
    guarded.set(FG_DISABLE="credential")
    assert "no effect yet" in said(guarded.fg("allow", "credential.read", "--path", ".env"))


def test_check_needs_no_install(home):
    assert home.fg("check", "--path", ".env").returncode == 1
    assert "credential.read" in home.fg("check", "--path", ".env").stdout


def test_nothing_shown_or_stored_lets_a_password_be_guessed_cheaply(guarded):
    password, prompt = "Harbor2031", "my password is Harbor2031"
    message = guarded.prompt(prompt)["user_message"]
    allow(guarded, message, "--always")
    assert not denied(guarded.prompt(prompt))
    guarded.event(
        "postToolUse", tool_name="MCP:get", tool_output=json.dumps({"password": password})
    )
    files = [
        path
        for folder in (guarded.state, guarded.hooks)
        for path in folder.rglob("*")
        if path.is_file()
    ]
    seen = message + "".join(f"{path.name} {path.read_text(errors='replace')}" for path in files)
    for quick in (password, digest(password), digest(prompt), digest("chat-1", "prompt", prompt)):
        assert quick not in seen


def test_version_1_is_honoured_and_loses_its_quick_hashes_at_the_next_change(guarded):
    rows = [{"rule": "secret.prompt", "fingerprint": digest("Harbor2031")}]
    path = guarded.write(
        ".cursor/hooks/fg_exceptions.json", json.dumps({"version": 1, "exceptions": rows})
    )
    assert not denied(guarded.prompt("my password is Harbor2031"))
    guarded.fg("allow", "credential.read", "--path", "fixtures")
    assert rows[0]["fingerprint"] not in path.read_text()
    assert json.loads(path.read_text())["version"] == 2
    assert not denied(guarded.prompt("my password is Harbor2031"))
    assert denied(guarded.prompt("my password is Harbor2032"))


def in_workspace(home, name, command):
    return home.shell(command, conversation_id=name, workspace_roots=[str(home.path / name)])


def test_an_exception_holds_in_the_repository_where_it_was_made(guarded):
    def passes():
        return [not denied(in_workspace(guarded, name, "gh auth token")) for name in ("app", "web")]

    (guarded.path / "web").mkdir()
    add = ["allow", "credential.print", "--command", "gh auth token"]
    for flags, folder, expected in [
        ([], "app/src", [True, False]),
        (["--workspace", "../web"], "app", [False, True]),
        (["--everywhere"], "app", [True, True]),
        ([], "", [True, True]),
    ]:
        output = said(guarded.fg(*add, *flags, cwd=guarded.path / folder))
        assert passes() == expected and ("in every workspace" in output) == all(expected)
        said(guarded.fg(*add, "--remove"))
    assert passes() == [False, False]


def test_the_list_names_each_once_with_an_id_that_removes_it(guarded):
    guarded.install("--agent", "claude")
    old = {"rule": "credential.read", "path": "/srv/fixtures"}
    guarded.write(".claude/hooks/fg_exceptions.json", json.dumps({"exceptions": [old]}))
    said(guarded.fg("allow", "credential.read", "--path", ".env", "--reason", "made-up values"))
    listing = said(guarded.fg("allow", "--list"))
    assert listing.count("/.env'") == listing.count("made-up values") == 1
    assert f"in {guarded.workspace}, since {time.strftime('%Y-')}" in listing
    assert "in every workspace, for Claude Code\n" in listing
    for name in re.findall(r"(?m)^  ([0-9a-f]{8})  ", listing):
        said(guarded.fg("allow", "--remove", name))
    assert "no exceptions" in said(guarded.fg("allow")) and denied(guarded.read(".env"))


def test_a_projects_exceptions_work_in_a_teammates_clone(home, tmp_path):
    home.furnish().install("--project")
    stored = home.workspace / ".cursor/hooks/fg_exceptions.json"
    old = {"rule": "credential.read", "path": f"{home.workspace}/.env.local"}
    stored.write_text(json.dumps({"version": 2, "exceptions": [old]}))
    home.install("--project")
    assert str(home.path) not in stored.read_text()
    paths = ["--path", "fixtures", "--path", "~/.aws/credentials"]
    said(home.fg("allow", "credential.read", *paths, cwd=home.workspace / "src"))
    rows = json.loads(stored.read_text())["exceptions"]
    assert [row["path"] for row in rows] == [".env.local", "src/fixtures", "~/.aws/credentials"]
    assert str(home.path) not in stored.read_text()

    mate = Home(tmp_path / "mate" / "home")
    shutil.copytree(home.workspace, mate.workspace, dirs_exist_ok=True)
    hook = [PYTHON, mate.workspace / ".cursor/hooks/cursor_guardrail.py"]
    for name, is_denied in ((".env.local", False), ("src/fixtures/.env", False), (".env", True)):
        payload = mate.payload("beforeReadFile", file_path=name, content="")
        assert denied(json.loads(mate.run(hook, json.dumps(payload)).stdout)) == is_denied
    said(mate.fg("allow", "--project", "--remove", "credential.read", "--path", ".env.local"))


OWN_CHECK = """
from cursor_guardrail import Finding

def check(action):
    if action.text == "npm publish":
        yield Finding("team.publish", "Releases come from CI.")
    if action.text.startswith("deploy "):
        yield Finding(f"site.{action.text[7:]}", "Not from here.")
"""


def test_the_ids_of_the_users_own_checks_are_known(guarded):
    assert "is not a rule" in said(guarded.fg("allow", "team.publish", "--command", "a"), 2)
    guarded.write(".cursor/hooks/fg_checks/team.py", OWN_CHECK)
    for rule, command in (("team.publish", "npm publish"), ("site.eu", "deploy eu")):
        assert denied(guarded.shell(command))
        said(guarded.fg("allow", rule, "--command", command))
        assert not denied(guarded.shell(command))
    assert "mean `team.publish`" in said(guarded.fg("allow", "team.publsh", "--command", "a"), 2)
    said(guarded.fg("configure", "FG_DISABLE=team,team.publish,site.eu"))


def test_a_misspelt_switch_is_refused_and_reported_and_locks_nobody_out(guarded):
    before = guarded.config.read_text()
    output = said(guarded.fg("configure", "FG_DISABLE=secret.file,destrutive"), 2)
    assert "mean `destructive`" in output and guarded.config.read_text() == before
    assert "cannot be" in said(guarded.fg("configure", "FG_DISABLE=limit"), 2)
    guarded.set(FG_DISABLE="destrutive")
    assert "mean `destructive`" in said(guarded.fg("doctor"), 1)
    assert "mean `destructive`" in said(guarded.fg("install"))
    assert denied(guarded.shell("dropdb app")) and not denied(guarded.shell("ls"))
    said(guarded.fg("configure", "FG_CACHE_SEC=0"))
    said(guarded.fg("configure", "FG_DISABLE=destructive"))
    assert not denied(guarded.shell("dropdb app"))
